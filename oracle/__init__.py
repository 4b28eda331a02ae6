"""One folder for each judge. None imports our packages; only files cross."""

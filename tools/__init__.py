"""What the nox sessions call. Run a module as `python -m tools.FOLDER.NAME`."""

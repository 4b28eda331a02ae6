"""`streamt datahub`: check, diff, select and graph. Works on exported files alone."""

"""`streamt datahub diff`."""

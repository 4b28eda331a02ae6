"""`streamt datahub check`."""

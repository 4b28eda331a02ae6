"""`streamt datahub graph`."""

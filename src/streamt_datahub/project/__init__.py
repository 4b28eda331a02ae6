"""Reads a streamt project's files into declarations, and compiles those into a Catalog."""

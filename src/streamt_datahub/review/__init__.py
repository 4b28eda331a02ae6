"""Computes answers from Pipelines. Nothing here reads a file or words a result."""

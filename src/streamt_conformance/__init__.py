"""Runs the conformance corpus against any exporter. Only the command line is public."""

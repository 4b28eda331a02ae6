"""Reads the keys that only a build needs. The plain export never imports this."""

from streamt_datahub.project.details.read import environment_names, load_details

__all__ = ["environment_names", "load_details"]

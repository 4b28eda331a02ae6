"""Renders the templates in macros/. Jinja is imported only when a model names one."""

from streamt_datahub.project.macros.library import MacroLibrary

__all__ = ["MacroLibrary"]

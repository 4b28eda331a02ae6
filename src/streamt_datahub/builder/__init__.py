"""The second export: catalog, details and settings to proposals, on the standard library alone."""

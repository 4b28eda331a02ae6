"""The classes that a project may give its data."""

# From the lowest class to the highest.
CLASSIFICATIONS = ("public", "internal", "confidential", "sensitive", "highly_sensitive")
PROTECTED = CLASSIFICATIONS[2:]

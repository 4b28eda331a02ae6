"""Why a schema is not read, and the limits of one that is."""

MOST_LEVELS = 64
MOST_FIELDS = 100_000


class UnreadableError(Exception):
    """The text says why, as a clause that quotes nothing but names."""


class OverLimitError(Exception):
    """The text names the limit."""

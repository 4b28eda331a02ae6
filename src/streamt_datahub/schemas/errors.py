"""Why a schema is not read, and the limits of one that is."""

from streamt_datahub.base.text import quote

MOST_LEVELS = 64
MOST_FIELDS = 100_000


class UnreadableError(Exception):
    """The text says why, as a clause that quotes nothing but names."""

    names_field = False

    def in_field(self, name: str) -> "UnreadableError":
        """The same error, naming the innermost field in which it arose."""
        if self.names_field:
            return self
        error = UnreadableError(f"{self}, in the field {quote(name)}")
        error.names_field = True
        return error


class OverLimitError(Exception):
    """The text names the limit."""

"""How SQL is declined, and the limits that decide it by counting, never by a clock or a stack."""

MAX_CHARACTERS = 1_000_000
MAX_TOKENS = 50_000
MAX_DEPTH = 40
MAX_NAME_LENGTH = 256
MAX_COLUMNS = 10_000
MAX_STEPS = 1_000_000

UNSUPPORTED = "it holds syntax that is not supported"
TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
TOO_COMPLEX = "it is too complex"


class DeclinedError(Exception):
    """Its argument is the cause, a fixed text that holds nothing of the SQL."""

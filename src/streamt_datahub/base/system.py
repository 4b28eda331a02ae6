"""Text that comes from the operating system."""

import os


def as_typed(system_text: str) -> str:
    """An argument, variable or file name as UTF-8 reads it, so that the locale plays no part."""
    try:
        return os.fsencode(system_text).decode()
    except UnicodeError:
        return system_text


def os_cause(error: OSError) -> str:
    """The system's words for an error, without the path that str() would add."""
    return os.strerror(error.errno).lower() if error.errno else "the system refused"

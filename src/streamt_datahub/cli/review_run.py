"""Prints a review command's outcome, and turns whatever stops it into exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from streamt_datahub.cli.report import envelope, report_error, report_warnings
from streamt_datahub.cli.settings import Settings
from streamt_datahub.cli.streams import write_stdout
from streamt_datahub.errors import ExportError, ExportWarning
from streamt_datahub.review.errors import ReviewError
from streamt_datahub.review.outcome import Outcome

# Never 1, which from `diff` means "different" and from `check` "invalid".
_STOPPED = 2


@contextmanager
def stopping_cleanly(command: str, settings: Settings) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        report_error(f"datahub {command}", _as_review_error(error), settings)
        raise typer.Exit(_STOPPED) from None


def show(command: str, outcome: Outcome, settings: Settings) -> None:
    if settings.quiet:
        return
    if settings.as_json:
        errors, warnings = list(outcome.errors), list(outcome.warnings)
        write_stdout(envelope(f"datahub {command}", outcome.data, errors, warnings))
    elif outcome.text:
        write_stdout(outcome.text.encode())


def warn(outcome: Outcome, settings: Settings) -> None:
    """For a command whose standard output is a document, which a warning must not spoil."""
    if not settings.as_json and not settings.quiet:
        report_warnings([ExportWarning(**warning) for warning in outcome.warnings], settings)


def _as_review_error(error: Exception) -> ReviewError:
    error.__traceback__ = None  # Frees what was read, which makes room after a MemoryError.
    if isinstance(error, ReviewError):
        return error
    if isinstance(error, ExportError):  # Only the two writers raise it here.
        return ReviewError("cannot-write", error.location, error.message)
    if isinstance(error, MemoryError):
        return ReviewError("too-large", "memory", "this needs more memory than the process may use")
    message = f"this is a bug in streamt-datahub ({type(error).__name__}); please report it"
    return ReviewError("internal-error", "internal", message)

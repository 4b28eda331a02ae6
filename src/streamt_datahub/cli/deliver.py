"""Brings a command's result, warnings and failure to the user, as UTF-8 with LF on any system."""

import errno
import json
import os
import re
import select
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TextIO

import typer

from streamt_datahub.base.atomic import write_atomically
from streamt_datahub.base.errors import Diagnostic, ExportError, internal_error
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed, os_cause
from streamt_datahub.base.text import escape
from streamt_datahub.cli.options import GlobalOptions, refuse_project_file

_PACKAGE = Path(__file__).parents[1]
_SHOWN_PLACES = 10
_SHOWN_FRAMES = 20
_MOST_UNGROUPED = 3
# A CI system acts on ##[error] in a log. Escaped, the JSON value is the same.
_LOG_COMMAND = re.compile(r"#(?=#[A-Za-z]*\[)")


class FailureCodes(NamedTuple):
    """The exit status of a command that stops, and its code for each cause that all share."""

    exit_status: int
    cannot_write: str
    out_of_memory: str
    bug: str


EXPORT_CODES = FailureCodes(1, ExportError.code, ExportError.code, ExportError.code)
# Never 1, which from `diff` means "different" and from `check` "invalid".
REVIEW_CODES = FailureCodes(2, "cannot-write", "too-large", "internal-error")


def deliver(
    command: str, run: Callable[[], Outcome], settings: GlobalOptions, codes: FailureCodes
) -> NoReturn:
    """Run a command, write and print what it gives, and exit."""
    try:
        outcome = run()
        _show(command, outcome, settings)
    except Exception as error:  # Any other exception's text or traceback might quote a secret.
        if isinstance(error, MemoryError):
            error.__traceback__ = None  # Frees what was built, which makes room for the message.
        _show_failure(command, _failure(error, codes), settings)
        if settings.verbose:
            write_stderr("".join(f"  {line}\n" for line in _describe_bug(error)))
        raise typer.Exit(codes.exit_status) from None
    raise typer.Exit(outcome.exit_status)


def _show(command: str, outcome: Outcome, settings: GlobalOptions) -> None:
    printed = b""
    if settings.as_json and not settings.quiet:
        printed = _envelope(command, outcome.data(), outcome.errors, outcome.warnings)
    elif outcome.output_file is None and not settings.quiet:
        printed = outcome.content

    if outcome.output_file is not None:
        refuse_project_file(outcome.output_file)
        write_atomically(outcome.output_file, outcome.content)
    if printed:
        write_stdout(printed)
    if not (settings.as_json or settings.quiet or outcome.is_report):
        is_grouped = outcome.groups_warnings and not settings.verbose
        warnings = _grouped(outcome.warnings) if is_grouped else outcome.warnings
        write_stderr("".join([_line("WARNING", each, settings) for each in warnings]))
    if not outcome.is_report:
        write_stderr("".join([_line("ERROR", each, settings) for each in outcome.errors]))


def _grouped(warnings: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """Replace many warnings of one code by the first of them, with their count."""
    counts = Counter(warning.code for warning in warnings)
    causes = Counter((warning.code, warning.message) for warning in warnings)
    for warning in warnings:
        count = counts[warning.code]
        if count > _MOST_UNGROUPED:
            counts[warning.code] = 0
            location = f"{warning.location} and {count - 1} more"
            unlike = count - causes[warning.code, warning.message]
            total = f"{count} in all, {unlike} with another cause" if unlike else f"{count} in all"
            message = f"{warning.message} ({total}; --verbose lists them)"
            yield Diagnostic(location, warning.code, message)
        elif count:
            yield warning


def _failure(error: Exception, codes: FailureCodes) -> Diagnostic:
    if isinstance(error, MemoryError):
        problem = "this needs more memory than the process may use"
        return Diagnostic("memory", codes.out_of_memory, problem)
    if not isinstance(error, ExportError) or error._finding_codes:
        bug = internal_error()
        return Diagnostic(bug.location, codes.bug, bug.message)
    # A review command meets an E508 only when it writes.
    code = codes.cannot_write if error.code == ExportError.code else error.code
    return Diagnostic(error.location, code, error.message, error._places)


def _describe_bug(error: Exception) -> list[str]:
    """List what a bug report needs. It has no exception's message, which may hold a user's text."""
    if isinstance(error, ExportError):
        return [f"the validator found {code}" for code in error._finding_codes]
    if isinstance(error, MemoryError):
        return []
    frames = [
        f"at {path.relative_to(_PACKAGE.parent).as_posix()}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (path := Path(frame.f_code.co_filename)).is_relative_to(_PACKAGE)
    ]
    return [type(error).__name__, *reversed(frames[-_SHOWN_FRAMES:])]


def _show_failure(command: str, failure: Diagnostic, settings: GlobalOptions) -> None:
    write_stderr(_line("ERROR", failure, settings))
    if settings.as_json and not settings.quiet and failure.location != "stdout":
        with suppress(ExportError):  # Only the first error is reported.
            write_stdout(_envelope(command, {}, [failure], []))


def _envelope(
    command: str, data: dict[str, Any], errors: Iterable[Diagnostic], warnings: Iterable[Diagnostic]
) -> bytes:
    body = {
        "status": "error" if errors else "ok",
        "command": command,
        "data": data,
        "errors": [_as_json(error) for error in errors],
        "warnings": [_as_json(warning) for warning in warnings],
    }
    return (_LOG_COMMAND.sub(r"\\u0023", json.dumps(body, indent=2)) + "\n").encode()


def _as_json(found: Diagnostic) -> dict[str, object]:
    basics = {"code": found.code, "message": found.message, "location": found.location}
    if found.fix is None and found.file is None:
        return {**basics}
    named = {"id": found.id} if found.id else {}
    line = {"line": found._places[0].line} if found._places else {}
    return {**basics, "file": found.file, **line, "urn": found.urn, "mend": found.fix, **named}


def _line(label: str, found: Diagnostic, settings: GlobalOptions) -> str:
    line = f"{label}: {found.code} {found.location}: {found.message}"
    if settings.verbose and found._places:
        places = found._places[:_SHOWN_PLACES]
        files = (f"{as_typed(file)}:{row}" if row else as_typed(file) for file, row, _ in places)
        more = ", ..." if len(found._places) > _SHOWN_PLACES else ""
        line += f" [{', '.join(files)}{more}]"
    return escape(line) + "\n"


def write_stdout(content: bytes) -> None:
    try:
        _write(sys.stdout, content)
    except OSError as error:
        raise stdout_error(error) from None


def write_stderr(text: str) -> None:
    with suppress(OSError):  # There is nowhere left to report this.
        _write(sys.stderr, text.encode(errors="backslashreplace"))


def stdout_error(error: OSError) -> ExportError:
    return ExportError("stdout", f"cannot write to standard output: {os_cause(error)}")


def _write(stream: TextIO | None, content: bytes) -> None:
    if stream is None:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    stream.flush()
    # Bytes left in a buffer would fail again when Python exits, with a traceback and status 120.
    raw = getattr(stream.buffer, "raw", stream.buffer)
    remaining = memoryview(content)
    while remaining:
        written = raw.write(remaining)
        if written is None:  # A full pipe that the parent process made non-blocking.
            select.select([], [raw], [])
        else:
            remaining = remaining[written:]


Json = dict[str, Any]

# The specification fixes these keys and their order. A build's other names follow them.
_ALWAYS_COUNTED = {
    "dataFlow": ["dataFlowInfo"],
    "dataset": ["datasetProperties", "dataPlatformInstance"],
    "dataJob": ["dataJobInfo", "dataJobInputOutput"],
}


def proposals_outcome(
    proposals: list[Json], content: bytes, warnings: Sequence[Diagnostic], output_file: str | None
) -> Outcome:
    return Outcome(
        content, lambda: _data(proposals, output_file), warnings, output_file=output_file
    )


def _data(proposals: list[Json], output_file: str | None) -> Json:
    urns: dict[str, set[str]] = {entity_type: set() for entity_type in _ALWAYS_COUNTED}
    aspects = {name: 0 for names in _ALWAYS_COUNTED.values() for name in names}
    for proposal in proposals:
        urns.setdefault(proposal["entityType"], set()).add(proposal["entityUrn"])
        aspects[proposal["aspectName"]] = aspects.get(proposal["aspectName"], 0) + 1
    return {
        "standard": "DataHub MCP",
        "release": "1.7.0",
        "api_version": "MetadataChangeProposal",
        "proposals": proposals,
        "counts": {
            "proposals": len(proposals),
            "entities": {entity_type: len(found) for entity_type, found in urns.items()},
            "aspects": aspects,
        },
        "output_file": output_file and as_typed(output_file),
    }

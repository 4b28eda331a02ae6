"""Says in our own words why libyaml stopped. Its own words may quote the file."""

import io
import re
from itertools import chain, islice, repeat
from typing import Any

from yaml.reader import ReaderError

from streamt_datahub.base.errors import ExportError, Place, error_at
from streamt_datahub.documents.content import TOO_DEEP, place_after

ODD_SPACES = tuple("\xa0\u2002\u2003\u2007\u2009\u202f\u3000")
ODD_INDENT = "a no-break or wide space is used to indent; use ordinary spaces"

_TAB = "a tab is used to indent; use spaces"
_BRACES = "a value that starts with {{ must be quoted, or written as a | block"
_INDENT = "check the indentation here and on the line above"
_QUOTE_IT = "quote the value"

# The first entry whose fragment occurs in libyaml's context and problem gives the wording.
_WORDINGS = {
    "maximum nesting": TOO_DEEP,
    "tab character": _TAB,
    "cannot start any token": f"a value cannot start with this character; {_QUOTE_IT}",
    "mapping values are not allowed": (
        f"a colon stands where no key can; {_INDENT}, put a space after each key's colon, "
        "and quote text that holds ': '"
    ),
    "could not find expected ':'": "this line is no 'key: value'; check its colon and indentation",
    "sequence entries are not allowed": f"a list cannot start here; use a new line, or {_QUOTE_IT}",
    "escape code": "an escape names no character; write an emoji as itself or as \\U0001F600",
    "escape character": "a backslash starts an unknown escape; double it, or use single quotes",
    "hexdecimal": "a backslash starts an incomplete escape; double it, or use single quotes",
    "quoted scalar": "a quote is never closed",
    "flow sequence": "a [ list lacks a comma or its closing bracket",
    "flow mapping": "a { mapping lacks a comma or its closing brace",
    "block scalar": f"the text of a | or > block starts on the next line; move it, or {_QUOTE_IT}",
    "an alias": "text that starts with * must be quoted, or it is read as an alias",
    "an anchor": "an anchor's name is letters, digits, - and _; quote text that starts with &",
    "tag": "text that starts with ! must be quoted, or it is read as a tag",
    "block mapping": f"a key was expected; {_INDENT}",
    "block collection": f"a list entry was expected; {_INDENT}",
    "document start": f"text follows the end of the document; {_INDENT}",
}
# libyaml notices these only further on. The fault is where the construct began.
_BLAME_THE_START = ("quoted scalar", "could not find expected ':'", "flow sequence", "flow mapping")
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>")
_LINE_SEPARATOR = re.compile("[\u2028\u2029]")
_CLOSED_VALUE = re.compile(r"""[ -]*\w+: +(?:"[^"]*"|'[^']*'|\[[^][]*\]) *$""")
_ODD_SEPARATOR = re.compile(r"[ -]*\w+(?::[\xa0\u3000]|\uff1a)", re.ASCII)


def control_error(content: bytes, position: int, file: str, location: str) -> ExportError:
    place = place_after(content[:position].decode(), file)
    return error_at(location, "invalid YAML: a control character; remove it", place)


def syntax_error(error: Any, content: bytes, file: str, location: str) -> ExportError:
    if isinstance(error, ReaderError):
        return control_error(content, error.position, file, location)
    report = f"{error.context} {error.problem}"
    fragment = next((fragment for fragment in _WORDINGS if fragment in report), "")
    mark = error.context_mark if fragment in _BLAME_THE_START else error.problem_mark
    above, line = _lines_up_to(content, mark.line)
    wording = _common_slip(above, line, mark.column) or _WORDINGS.get(fragment)
    problem = f"invalid YAML: {wording}" if wording else "invalid YAML"
    return error_at(location, problem, Place(file, mark.line + 1, mark.column + 1))


def _lines_up_to(content: bytes, number: int) -> tuple[str, str]:
    """The line above this one, and this one. Either may be missing, and is then empty."""
    lines = islice(
        chain([""], io.TextIOWrapper(io.BytesIO(content), "utf-8"), repeat("")), number, None
    )
    return next(lines), next(lines)


def _common_slip(above: str, line: str, column: int) -> str | None:
    """Slips that libyaml reports as something else."""
    content = line.lstrip(" ")
    value = content.partition(": ")[2].lstrip()
    if _LINE_SEPARATOR.search(above + line):
        return "an invisible U+2028 or U+2029 breaks this line or the one above; remove it"
    if content.startswith("\t") and not line[:column].strip():
        return _TAB
    if line[column : column + 1] == "\t":
        return "a tab stands where a space is needed"
    if content.startswith(ODD_SPACES):
        return ODD_INDENT
    if _ODD_SEPARATOR.match(above) or _ODD_SEPARATOR.match(line):
        return (
            "a no-break space or a wide colon follows a key, here or on the line above; type ': '"
        )
    if line.startswith(_CONFLICT_MARKERS):
        return "a merge conflict is still marked here; resolve it"
    if line.startswith("```"):
        return "a Markdown fence was pasted with the YAML; remove it"
    if value.startswith("{{"):
        return _BRACES
    if _CLOSED_VALUE.match(line[:column]):
        return "text follows a closing quote or bracket; write the whole value as a | block"
    if value.startswith(("{", "[")) and "${" in value:
        return "inside { } or [ ], a value that holds a brace must be quoted"
    return None

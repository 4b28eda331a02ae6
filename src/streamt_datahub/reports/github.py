"""Gives findings as GitHub's workflow annotations, which it shows on a pull request's own lines."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import repository_top
from streamt_datahub.base.text import escape
from streamt_datahub.reports.layout import Json

_SECTIONS = "breaks", "unchecked", "sensitive", "may_break", "new_warnings", "accepted", "ignored"


def diff_annotations(data: Json, failing_ids: Collection[str]) -> str:
    """One for each finding in the data of `diff`. Those that fail the command are errors."""
    lines = []
    for section in _SECTIONS:
        for each in data.get(section, ()):
            level = "error" if each["id"] in failing_ids else "warning"
            ending = f"Fix: {each['fix']}"
            if section in ("accepted", "ignored"):
                level, ending = (
                    "notice",
                    f"{section.capitalize()}: {each.get('reason', 'its rule')}",
                )
            message = each["message"], ending, f"id: {each['id']}"
            lines.append(_line(level, each.get("file"), each.get("line"), each["cause"], message))
    return "".join(lines)


def diagnostic_annotations(level: str, findings: Iterable[Diagnostic]) -> str:
    """One for each error or warning of `check`, or for each project that does not build."""
    return "".join(
        _line(
            level,
            each.file,
            each._places[0].line if each._places else None,
            each.code,
            [each.message, *([f"Fix: {each.fix}"] if each.fix else ())],
        )
        for each in findings
    )


def _line(
    level: str, file: str | None, line: int | None, title: str, message: Iterable[str]
) -> str:
    properties = {"file": file and _in_repository(file), "line": line, "title": title}
    listed = ",".join(f"{key}={_property(str(each))}" for key, each in properties.items() if each)
    return f"::{level} {listed}::{'%0A'.join(map(_data, message))}\n"


def _in_repository(file: str) -> str:
    """GitHub finds a file from the top of the repository, whatever the step's folder is."""
    path = Path(os.path.abspath(file))
    top = repository_top(path.parent)
    return path.relative_to(top).as_posix() if top else file


def _data(text: str) -> str:
    return escape(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")

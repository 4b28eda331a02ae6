"""Finds where in a project's file a character of a model's SQL was written.

YAML has taken indentation, quotes and escapes out of the SQL, and may have folded its lines. So
the runs of characters that no style of YAML changes are looked for in the file, in their order.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from streamt_datahub.base.errors import Place
from streamt_datahub.details import SqlText

_UNCHANGED = re.compile(r"[!#-&(-\[\]-~]+")
# Not an alias, whose text lies elsewhere.
_KEY = re.compile(r"""["']?sql["']?[ \t]*:[ \t]*(?![ \t*])""")


def places_of(sql: str, written: SqlText, offsets: Iterable[int]) -> dict[int, Place]:
    """The place of each offset in the SQL. That of its key stands in where it cannot be told."""
    wanted = set(offsets)
    runs = _runs(sql, written, max(wanted)) if wanted else []
    starts = [start for start, _, _ in runs]
    places = dict.fromkeys(wanted, written.place)
    for offset in wanted if runs else ():
        start, line, column = runs[max(bisect_right(starts, offset) - 1, 0)]
        if "\n" in sql[start:offset]:  # A quote that starts a line is before that line's first run.
            start, line, column = runs[min(bisect_right(starts, offset), len(runs) - 1)]
        places[offset] = Place(written.place.file, line + 1, max(column + offset - start, 0) + 1)
    return places


def _runs(sql: str, written: SqlText, last: int) -> list[tuple[int, int, int]]:
    """Each run's offset, line and column, to the first past `last`. None if one is not found."""
    lines, line = written.lines, written.place.line - 1
    if not (0 <= line < len(lines) and (key := _KEY.match(lines[line], written.place.column - 1))):
        return []
    runs, column, end = [], key.end(), 0
    if lines[line].startswith("|", column) and (whole_lines := _literal_lines(sql, lines, line)):
        return whole_lines
    for run in _UNCHANGED.finditer(sql):
        text, start = run[0], run.start()
        # A folded or quoted text has up to two lines for each line break, or one for a space.
        furthest = min(line + 2 * sql.count("\n", end, start) + start - end + 2, len(lines) - 1)
        while (found := lines[line].find(text, column)) < 0:
            if line == furthest:
                return []
            line, column = line + 1, 0
        runs.append((start, line, found))
        column, end = found + len(text), run.end()
        if start > last:
            break
    return runs


def _literal_lines(sql: str, lines: Sequence[str], key_line: int) -> list[tuple[int, int, int]]:
    """The runs of a `|` block, one for each line. Such a block loses only its indentation."""
    runs, start = [], 0
    for line, text in enumerate(sql.rstrip("\n").split("\n"), key_line + 1):
        if line >= len(lines) or not lines[line].endswith(text):
            return []
        runs.append((start, line, len(lines[line]) - len(text)))
        start += len(text) + 1
    return runs

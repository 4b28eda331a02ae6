"""Parses each distinct statement once, with the room and the version that sqlglot needs."""

import gc
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from streamt_datahub.base.errors import ExportError
from streamt_datahub.columns.syntax import MAX_DEPTH, DeclinedError, Source
from streamt_datahub.details import Query

SQLGLOT_VERSION = "30.41.0"

_CHARACTERS_PER_COLLECTION = 20_000
_FRAMES_PER_LEVEL = 60
_RECURSION_LIMIT_LOCK = threading.Lock()
_PROBE = Query("SELECT CAST(a[1].b AS INT) || c AS d FROM t JOIN u ON e > 0 UNION VALUES (1)", ())


@contextmanager
def stack_room() -> Iterator[None]:
    """Make room for the deepest SQL that is accepted, whatever the caller has used of the stack."""
    with _RECURSION_LIMIT_LOCK:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _FRAMES_PER_LEVEL * MAX_DEPTH)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def parse_all(queries: Iterable[tuple[Query, bool]]) -> dict[tuple[Query, bool], Source | str]:
    """Each statement, or why it is declined. The flag says that it is a virtual topic's."""
    statements: dict[tuple[Query, bool], Source | str] = dict.fromkeys(queries, "")
    if not statements:
        return statements
    parse = _load_parser()
    # Makes all that exists old, so that the collections below skip it. A caller's freeze stays.
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
    characters = 0
    for query, is_filter in statements:
        try:
            statements[query, is_filter] = parse(query, is_filter)
        except DeclinedError as error:
            statements[query, is_filter] = str(error)
        # sqlglot's trees are full of cycles, and the command line turns the collector off.
        characters += len(query.sql)
        if characters > _CHARACTERS_PER_COLLECTION:
            gc.collect(0)
            characters = 0
    return statements


def _load_parser() -> Callable[[Query, bool], Source]:
    """Import sqlglot only now, since that takes longer than a small project takes to build."""
    version = None
    try:
        import sqlglot

        version = getattr(sqlglot, "__version__", None)
        from streamt_datahub.columns.parse import parse

        if version != SQLGLOT_VERSION:
            parse(_PROBE, False)
    except Exception:
        if version == SQLGLOT_VERSION:
            raise
        found = f"version {version} is installed" if version else "it cannot be imported"
        raise ExportError(
            "installation",
            f"reading SQL needs sqlglot {SQLGLOT_VERSION}, and {found}; streamt needs an older "
            "one, so give streamt-datahub an environment of its own, with pipx or uvx",
        ) from None
    return parse

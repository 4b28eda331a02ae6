"""Parses each distinct statement once, with room on the stack for the deepest that is accepted."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from streamt_datahub.base.memo import Memo, remembered
from streamt_datahub.columns.parse import Parsed, parse
from streamt_datahub.columns.syntax import MAX_DEPTH
from streamt_datahub.details import Query

_FRAMES_PER_LEVEL = 60
_RECURSION_LIMIT_LOCK = threading.Lock()

# A query, and whether it is a virtual topic's.
_Key = tuple[Query, bool]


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


def parse_all(queries: Iterable[_Key], memo: Memo) -> dict[_Key, Parsed]:
    """Parse each distinct query. Call it inside `stack_room`."""
    return {key: remembered(memo, key, partial(parse, *key)) for key in dict.fromkeys(queries)}

"""Limits the long lists that aliases repeat, since a build pays for each copy in full."""

from collections.abc import Iterable

from streamt_datahub.documents.fields import Fields, value_at

MOST_REPEATED = 500_000
# Short lists cost no more than a fixed multiple of the text that repeats them.
_FREE_ENTRIES = 50
_LISTS = [
    *(("columns",), ("contract", "columns"), ("schema", "fields"), ("security", "classification")),
    *(("tags",), ("consumes",), ("depends_on",), ("produces",)),
]


def check_repeats(declarations: Iterable[Fields]) -> None:
    seen: set[int] = set()
    repeated = 0
    for fields in declarations:
        for path in _LISTS:
            entries = path[0] in fields.members and value_at(fields.members, *path)
            if isinstance(entries, (list, dict)) and len(entries) > _FREE_ENTRIES:
                # A merge makes a new mapping, of the same entries.
                nodes = set(map(id, entries if isinstance(entries, list) else entries.values()))
                repeated += max(len(nodes & seen) - _FREE_ENTRIES, 0)
                seen |= nodes
                if repeated > MOST_REPEATED:
                    problem = f"aliases repeat more than {MOST_REPEATED:,} entries of long lists"
                    raise fields.error(path[0], f"{problem}; list only what each declaration needs")

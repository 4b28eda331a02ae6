"""Finds each key that differs between two versions of a project's files."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from streamt_datahub.base.contents import (
    Contents,
    NamedList,
    Part,
    PartId,
    PartKind,
    Text,
    fingerprint,
)
from streamt_datahub.base.errors import Place

Action = Literal["added", "removed", "changed", "reordered"]
# A key or a column's name, an index of a list, or None for a key that might be a secret.
Step = str | int | None

# The keys whose values name a source or a model.
_REFERENCES = ("from", "source", "ref", "model", "ref_model")
_FILES = ("project", "environment", "settings")
_ABSENT = object()


class Edit(NamedTuple):
    """With an empty path, it is about the whole part."""

    kind: PartKind
    name: str
    path: tuple[Step, ...]
    action: Action
    # None if there is no value, or if it may not be shown.
    old: str | None
    new: str | None
    # Of the part: in NEW, unless it is removed.
    place: Place


class _Names(NamedTuple):
    # The sources and models of both versions, by their fingerprints.
    shown: Mapping[Text, str]
    renamed: Mapping[str, str]


def find_edits(old: Contents, new: Contents, renames: Mapping[PartId, str]) -> list[Edit]:
    """`renames` has the new name of each renamed declaration. Following one is no edit."""
    names = _Names(
        {fingerprint(name): name for kind, name in (*old, *new) if kind in ("source", "model")},
        {earlier: name for (kind, earlier), name in renames.items() if kind != "exposure"},
    )
    before = {(key[0], renames.get(key, key[1])): part for key, part in old.items()}
    edits = []
    for key in sorted(before.keys() | new.keys()):
        if key not in new:
            edits.append(Edit(*key, (), "removed", None, None, before[key].place))
        elif key not in before:
            edits.append(Edit(*key, (), "added", None, None, new[key].place))
        elif before[key].data != new[key].data:
            for path, action, was, now in _differences(before[key].data, new[key].data, (), names):
                # A renamed declaration has another `name`, which is no further change.
                if path != ("name",) or key[0] in _FILES:
                    edits.append(Edit(*key, path, action, was, now, new[key].place))
    return edits


def only_follows_renames(old: Part, new: Part, renames: Mapping[PartId, str]) -> bool:
    """Whether a model's SQL is as before, but for the new names of its inputs."""
    if not old.sql or not new.sql or old.sql.rest != new.sql.rest:
        return False
    followed = (renames.get(("model", e), renames.get(("source", e), e)) for e in old.sql.names)
    return tuple(followed) == new.sql.names


def _differences(
    old: Any, new: Any, path: tuple[Step, ...], names: _Names, is_column: bool = False
) -> Iterator[tuple[tuple[Step, ...], Action, str | None, str | None]]:
    if old == new:
        return
    are_columns = False
    if isinstance(old, NamedList) and isinstance(new, NamedList):
        stayed = [name for name in old.order if name in new.entries]
        if stayed != [name for name in new.order if name in old.entries]:
            yield path, "reordered", None, None
        old, new, are_columns = old.entries, new.entries, True
    elif old is _ABSENT and type(new) is dict and new and not is_column:
        old = {}  # The keys of a block that comes or goes say more than its own name.
    elif new is _ABSENT and type(old) is dict and old and not is_column:
        new = {}
    if type(old) is type(new) is dict:
        for key in sorted(old.keys() | new.keys(), key=lambda each: (type(each) is bytes, each)):
            step = key if type(key) is str else None
            pair = old.get(key, _ABSENT), new.get(key, _ABSENT)
            yield from _differences(*pair, (*path, step), names, are_columns)
    elif type(old) is type(new) is tuple and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*path, index), names)
    else:
        is_reference = bool(path) and path[-1] in _REFERENCES
        before, after = (_shown(each, names.shown if is_reference else {}) for each in (old, new))
        if old is _ABSENT or new is _ABSENT:
            yield path, "added" if old is _ABSENT else "removed", before, after
        elif not (is_reference and before and after and names.renamed.get(before) == after):
            yield path, "changed", before, after


def _shown(value: object, names: Mapping[Text, str]) -> str | None:
    if type(value) is str:
        return value
    return names.get(value) if type(value) is bytes else None

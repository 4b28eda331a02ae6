"""Words the keys that a change edits, leaving out those that another sentence explains."""

from collections.abc import Iterable, Iterator

from streamt_datahub.base.contents import PartId
from streamt_datahub.model import Dataset, Pipeline
from streamt_datahub.reports.layout import Json, Mark, few_names
from streamt_datahub.review.changes import Change, Difference, part_of
from streamt_datahub.review.diff import Review
from streamt_datahub.review.edits import Edit, Step
from streamt_datahub.workspace.inputs import file_of

_Path = tuple[Step, ...]

_HIDDEN_KEY = "?"
_VALUES_ON_A_LINE = 10
_SCHEMA = ("schema", "definition")
_TOPIC_KEYS: list[_Path] = [
    ("topic", "name"),
    ("advanced", "topic", "name"),
    ("gateway", "virtual_topic", "name"),
]
_EDGE_KEYS: list[_Path] = [("from",), ("consumes",), ("depends_on",), ("produces",)]
_COLUMN_LISTS: list[_Path] = [("columns",), ("contract", "columns"), ("schema", "fields")]
_COLUMN_KEYS = ("type", "description", "required", "nullable")
# The keys that each field of a Change comes from.
_KEYS_OF_FIELD: dict[str, list[_Path]] = {
    "name": [("project", "name")],
    "description": [("description",), ("project", "description")],
    "owners": [("owner",), ("owners",)],
    "tags": [("tags",)],
    "url": [("url",)],
    "subtype": [("type",)],
    "kind": [("materialized",), ("executor",)],
    "contract": [("contract", "enforced")],
    "classifications": [("security", "classification")],
}
_KEYS_OF_MOVE: dict[str, _Path] = {
    "catalog-id": ("catalog_id",),
    "fabric": ("fabric",),
    "kafka-platform-instance": ("kafka", "instance"),
    "gateway-platform-instance": ("gateway", "instance"),
    "gateway-platform-id": ("gateway", "platform"),
}


def unexplained_edits(difference: Difference) -> dict[PartId, list[Edit]]:
    """The edits of each part that no rename, edge, move or changed fact accounts for."""
    explained = set(_explained(difference))
    whole = {part_of(each) for each in (*difference.added, *difference.removed)}
    whole |= {("test", name) for name in _tests_with_other_columns(difference.changed)}
    found: dict[PartId, list[Edit]] = {}
    for edit in difference.edits:
        part, path = (edit.kind, edit.name), edit.path
        if not path:
            # A macro is read only for a model, whose own line tells that it came or went.
            is_explained = part in whole or (edit.kind == "macro" and edit.action != "changed")
        elif edit.kind == "test":
            is_explained = part in whole and not {"columns", "column", "model"}.isdisjoint(path)
        else:
            is_explained = (part, path, False) in explained or any(
                (part, path[:length], True) in explained for length in range(1, len(path) + 1)
            )
        if not is_explained:
            found.setdefault(part, []).append(edit)
    return found


def _explained(difference: Difference) -> Iterator[tuple[PartId, _Path, bool]]:
    """Each path that the report explains otherwise, and whether that covers the keys beneath it."""
    for move in difference.moves:
        yield ("settings", ""), _KEYS_OF_MOVE[move.option], False
    for _, renamed, _ in difference.renames:
        if isinstance(renamed, Dataset):
            paths = [("topic",)] if renamed.is_source else _TOPIC_KEYS
            yield from ((part_of(renamed), path, False) for path in paths)
    for edge in *difference.gained_edges, *difference.lost_edges:
        paths = _EDGE_KEYS + (_TOPIC_KEYS if edge.direction == "output" else [])
        yield from ((part_of(edge.job), path, True) for path in paths)
    for entity, field, _, _, column in difference.changed:
        part = part_of(entity)
        yield from ((part, path, True) for path in _KEYS_OF_FIELD.get(field, ()))
        if field == "domain":
            yield ("settings", ""), ("domain",), False
        if field == "classifications" and isinstance(entity, Dataset):
            for holder in _COLUMN_LISTS:
                names = (each.name for each in entity.declared)
                yield from ((part, (*holder, name, "classification"), False) for name in names)
        for holder in _COLUMN_LISTS if field == "schema" else ():
            yield part, (*holder, column) if column else holder, False
            yield from ((part, (*holder, column, key), False) for key in _COLUMN_KEYS if column)


def _tests_with_other_columns(changes: Iterable[Change]) -> Iterator[str]:
    for _, field, old, new, _ in changes:
        if field == "tests":
            before, after = (set((text or "").split("; ")) for text in (old, new))
            yield from (each.rpartition(": ")[0] for each in before ^ after)


def key_clauses(edits: list[Edit], mark: Mark) -> Iterator[str]:
    """What happened to the keys of one declaration or file."""
    # The digest of a schema stands here, even if the schema is a file.
    if any(each.path == _SCHEMA for each in edits):
        yield "its schema changed"
        edits = [each for each in edits if each.path != _SCHEMA]
    with_values = [each for each in edits if _has_values(each)][:_VALUES_ON_A_LINE]
    for edit in with_values:
        key = mark(path_text(edit.path))
        if edit.old and edit.new:
            yield f"{key} went from {mark(edit.old)} to {mark(edit.new)}"
        elif edit.new:
            yield f"{key} is now set to {mark(edit.new)}"
        else:
            yield f"{key} is no longer set to {mark(edit.old or '')}"
    for action, words in [
        ("added", "gains {}"),
        ("removed", "loses {}"),
        ("changed", "{} changed"),
        ("reordered", "the entries of {} are in another order"),
    ]:
        paths = [e.path for e in edits if e.action == action and e.path and e not in with_values]
        if texts := list(dict.fromkeys(map(path_text, paths))):
            yield words.format(f"key{'s' if len(texts) > 1 else ''} {few_names(texts, mark)}")


def _has_values(edit: Edit) -> bool:
    return bool((edit.old or edit.action == "added") and (edit.new or edit.action == "removed"))


def part_line(edits: list[Edit], mark: Mark) -> str:
    """The line for a test, a macro or a file, or for whatever else has no line of its own."""
    kind, name, path, action, *_, place = edits[0]
    is_file = kind in ("project", "environment", "settings", "file", "macro")
    label = f"file {mark(place.file)}" if is_file else f"{kind} {mark(name)}"
    if path:
        return f"{label}: {'; '.join(key_clauses(edits, mark))}"
    if action == "changed" or kind == "file":  # Such a file comes when it stops being readable.
        return f"{label} changed"
    return f"{'adds' if action == 'added' else 'removes'} {label}"


def path_text(path: _Path) -> str:
    """As in `assertions[0].range.min`."""
    steps = (f"[{e}]" if type(e) is int else f".{_HIDDEN_KEY if e is None else e}" for e in path)
    return "".join(steps).removeprefix(".")


def edits_data(review: Review) -> list[Json]:
    """Every edit, whether or not the text explains it otherwise."""

    def data(edit: Edit, project: Pipeline) -> Json:
        return {
            "catalog_id": project.id.catalog_id,
            "kind": edit.kind,
            "name": edit.name or None,
            "path": list(edit.path),
            "action": edit.action,
            "old": edit.old,
            "new": edit.new,
            "file": file_of(project.path, edit.place),
            "line": edit.place.line or None,
        }

    return [data(edit, each.new) for each in review.differences for edit in each.edits]

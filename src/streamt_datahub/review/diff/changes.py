"""What has changed in an entity that both files have, besides its URN and its edges."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.artifact.model import Artifact, Dataset, Flow, Job, Node
from streamt_datahub.artifact.records import Json, member
from streamt_datahub.artifact.urns import Field, bare_id

_Facts = dict[str, str | None]


class Change(NamedTuple):
    entity: Node
    field: str
    old: str | None
    new: str | None
    column: str | None = None


def changes(before: Node, after: Node, old: Artifact, new: Artifact) -> Iterator[Change]:
    """Between a build and a plain export, only what both can show is compared."""
    old_facts, new_facts = _facts(before, old), _facts(after, new)
    if old.format != new.format and isinstance(after, Dataset):
        # A build may leave these to another writer.
        in_build = old_facts if old.is_build else new_facts
        for field in "description", "contract":
            if in_build[field] is None:
                del in_build[field]
    for field, value in new_facts.items():
        is_the_move = field == "instance" and before.urn != after.urn
        if value != old_facts.get(field, value) and not is_the_move:
            yield Change(after, field, old_facts[field], value)
    if isinstance(before, Job) and isinstance(after, Job):
        if before.columns != after.columns and before.columns.is_listed and after.columns.is_listed:
            old_columns, new_columns = _column_facts(before, old), _column_facts(after, new)
            for field in "output", "read":
                yield from _by_column(after, field, old_columns[field], new_columns[field])
    elif isinstance(before, Dataset) and isinstance(after, Dataset) and old.format == new.format:
        yield from _schema_changes(before, after)


def _facts(node: Node, artifact: Artifact) -> _Facts:
    if isinstance(node, Flow):
        return {"name": node.name, "description": node.description, "format": artifact.format}
    facts: _Facts
    if isinstance(node, Job):
        facts = {"name": node.name, "description": node.description, "kind": node.kind}
        in_build = {
            "subtype": node.subtype,
            "contract": node.contract,
            "columns": node.columns.state,
        }
    else:
        facts = {} if artifact.is_build else {"name": node.name}
        facts |= {"description": node.description, "contract": node.contract}
        facts["instance"] = node.instance or None
        in_build = {"kind": node.kind}
    if not artifact.is_build:
        return facts
    tags, owners = node.slots or ((), ())
    labels = {"tags": map(bare_id, tags), "owners": (u.removeprefix("urn:li:") for u in owners)}
    return facts | in_build | {field: ", ".join(names) or None for field, names in labels.items()}


def _column_facts(job: Job, artifact: Artifact) -> dict[str, dict[str, str]]:
    """A column is named by its topic, so that it stays the same when an option moves the URN."""
    inputs = [artifact.datasets[urn] for urn in job.inputs]
    uses = Counter(each.topic for each in inputs)
    topics = {each.urn: each.topic if uses[each.topic] == 1 else each.parts.name for each in inputs}

    def name(field: Field) -> str:
        return f"{topics[field.dataset_urn]}.{field.column}"

    reads = [Field(urn, column) for urn, read in job.columns.reads.items() for column in read]
    return {
        "output": {
            output.column: ", ".join(sorted(map(name, origins)))
            for output, origins in job.columns.origins.items()
        },
        "read": dict.fromkeys(map(name, reads), "read"),
    }


def _schema_changes(before: Dataset, after: Dataset) -> Iterator[Change]:
    if before.schema == after.schema:
        return
    old, new = ({f["fieldPath"]: _field_text(f) for f in d.schema or ()} for d in (before, after))
    if (old and old.keys() == new.keys() and list(old) != list(new)) or not old or not new:
        yield Change(after, "schema", ", ".join(old) or None, ", ".join(new) or None)
    if old and new:
        yield from _by_column(after, "schema", old, new)


def _field_text(field: Json) -> str:
    tags = [bare_id(each["tag"]) for each in member(field.get("globalTags"), "tags", list)]
    parts = [
        field["nativeDataType"] or "no type",
        "" if field["nullable"] else "not null",
        f"tagged {', '.join(tags)}" if tags else "",
        field.get("description"),
    ]
    return "; ".join(part for part in parts if part)


def _by_column(
    node: Node, field: str, old: dict[str, str], new: dict[str, str]
) -> Iterator[Change]:
    for column in sorted(old.keys() | new.keys()):
        if old.get(column) != new.get(column):
            yield Change(node, field, old.get(column), new.get(column), column)

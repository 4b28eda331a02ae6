"""Finds what one project's new Pipeline adds to the old one, removes from it and changes in it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.contents import PartId
from streamt_datahub.datahub.build import SUBTYPES
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import (
    Column,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    JobId,
    Label,
    Pipeline,
)
from streamt_datahub.review.edits import Edit, find_edits, only_follows_renames
from streamt_datahub.review.lineage import (
    Node,
    columns_of,
    edges_of,
    in_file_order,
    instance_of,
    is_build,
    name_of,
    reachable,
)
from streamt_datahub.review.pairing import EntityId, Move, find_moves, find_renames

Entity = Pipeline | Node
_Pair = tuple[Entity, Entity]
NO_TYPE = "no type"
# The keys and the values are public, as `field`, `old` and `new` in JSON.
_Facts = dict[str, str | None]
_FORMATS = {"plain export": "export", "format 1": "build", "format 2": "build, format 2"}
_ALWAYS_WRITTEN = {"name", "kind"}


class Change(NamedTuple):
    entity: Entity
    field: str
    old: str | None
    new: str | None
    column: str | None = None


class JobEdge(NamedTuple):
    job: Job
    direction: str
    dataset: Dataset


class Difference(NamedTuple):
    """An entity that only moved is in `moved`, and is not added or removed."""

    # Either has an empty ID if it stands for no project.
    old: Pipeline
    new: Pipeline
    # The new ID of each entity that stayed, or only moved.
    kept: dict[EntityId, EntityId]
    # The ID that each old entity would have under the new settings, whether it stayed or not.
    new_ids: dict[EntityId, EntityId]
    moves: list[Move]
    moved: list[Entity]
    added: list[Entity]
    removed: list[Entity]
    changed: list[Change]
    added_edges: list[JobEdge]
    removed_edges: list[JobEdge]
    # (old, new, reason)
    renames: list[tuple[Entity, Entity, str]]
    downstream: list[Entity]
    # Each key that differs, if both sides are projects.
    edits: list[Edit]
    # The new ID of each entity that stayed, moved or was renamed.
    successors: dict[EntityId, EntityId]
    # The edges that no rename explains, of jobs that both sides have. Each has its new job.
    gained_edges: list[JobEdge]
    lost_edges: list[JobEdge]

    @property
    def has_removal(self) -> bool:
        return bool(self.moves or self.moved or self.removed or self.removed_edges)

    @property
    def is_different(self) -> bool:
        return self.has_removal or bool(
            self.added or self.changed or self.added_edges or self.renames or self.edits
        )


class _Side(NamedTuple):
    pipeline: Pipeline
    # Each dataset's assertions, in words.
    tests: Mapping[EntityId, str]
    # In a project, a renamed dataset is here as it is named now, so that no column changes with it.
    datasets: Mapping[DatasetId, Dataset]


def difference(old: Pipeline, new: Pipeline) -> Difference:
    if old.jobs is new.jobs and old.origin == "project" and old == new:
        return _no_difference(old, new)
    before, after = _entities(old), _entities(new)
    moves, moved_ids = find_moves(old, new)
    # An ID on both sides is one entity to DataHub, whatever the settings were.
    kept = {key: key for key in before if key in after}
    # By the new ID first, so that two datasets never move onto one.
    arrivals = {
        target: key
        for key, target in moved_ids.items()
        if key not in after and target in after and target not in before
    }
    kept |= {key: target for target, key in arrivals.items()}
    origins = {target: key for key, target in kept.items()}
    had, has = _written(before), _written(after)
    staying = {key for key in had if kept.get(key) in has}
    renames = [(before[a], after[b], reason) for a, b, reason in find_renames(old, new, kept)]
    pairs = [(before[origins[key]], e) for key, e in after.items() if origins.get(key) in staying]
    changed, edits = _changes_and_edits(pairs, [(a, b) for a, b, _ in renames], old, new)
    successors = kept | {earlier.id: each.id for earlier, each, _ in renames}
    added_edges = _edges_missing_from(old, new, origins)
    removed_edges = _edges_missing_from(new, old, kept)
    gained_edges, lost_edges = _without_renames(added_edges, removed_edges, successors, new)
    result = Difference(
        old,
        new,
        kept,
        moved_ids,
        moves=moves if any(key != kept[key] for key in kept) else [],
        moved=[each for key, each in before.items() if key in staying and kept[key] != key],
        added=[
            each for key, each in after.items() if key in has and origins.get(key) not in staying
        ],
        removed=[each for key, each in before.items() if key in had and key not in staying],
        changed=changed,
        added_edges=added_edges,
        removed_edges=removed_edges,
        renames=renames,
        downstream=[],
        edits=edits,
        successors=successors,
        gained_edges=gained_edges,
        lost_edges=lost_edges,
    )
    affected = _downstream(result)
    return result._replace(downstream=[each for key, each in after.items() if key in affected])


def _no_difference(old: Pipeline, new: Pipeline) -> Difference:
    """The Difference of a project that both sides share, whose columns have the same order too."""
    keys: list[EntityId] = [new.id, *new.datasets, *new.jobs]
    same = {key: key for key in keys}
    return Difference(
        old,
        new,
        kept=same,
        new_ids=same,
        moves=[],
        moved=[],
        added=[],
        removed=[],
        changed=[],
        added_edges=[],
        removed_edges=[],
        renames=[],
        downstream=[],
        edits=[],
        successors=same,
        gained_edges=[],
        lost_edges=[],
    )


def _changes_and_edits(
    pairs: list[_Pair], renames: list[_Pair], old: Pipeline, new: Pipeline
) -> tuple[list[Change], list[Edit]]:
    """`pairs` are the entities that stayed. In projects, renamed ones are compared too."""
    if old.origin == new.origin == "project":
        pairs = [_as_one_declaration(*pair, old, new) for pair in (*pairs, *renames)]
    renamed = {
        a.id: b
        for a, b in renames
        if isinstance(a, Dataset) and isinstance(b, Dataset) and old.origin == "project"
    }
    had = _Side(old, _tests(old), {**old.datasets, **renamed})
    has = _Side(new, _tests(new), new.datasets)
    new_names = _new_names(pairs, old, new)
    changed = [
        change
        for before, after in pairs
        # Nearly all are equal, and telling that costs less than wording their facts.
        if not _are_equal(before, after) or had.tests.get(before.id) != has.tests.get(after.id)
        for change in _changes(before, after, had, has)
        if change.field != "sql" or not _has_same_sql(before, after, old, new, new_names)
    ]
    if not old.contents or not new.contents:
        return changed, []
    return changed, find_edits(old.contents, new.contents, new_names)


def _are_equal(before: Entity, after: Entity) -> bool:
    if isinstance(before, Dataset) and isinstance(after, Dataset):
        # Two mappings are equal in any order, and the order of columns counts.
        return before == after and list(before.record.columns) == list(after.record.columns)
    return before == after


def part_of(entity: Entity) -> PartId:
    """The declaration that a project's job or dataset comes from."""
    if isinstance(entity, Pipeline):
        return "project", ""
    if isinstance(entity, Job):
        return "exposure" if entity.is_exposure else "model", entity.name
    return "source" if entity.is_source else "model", entity.name or ""


def _as_one_declaration(before: Entity, after: Entity, old: Pipeline, new: Pipeline) -> _Pair:
    """A topic's first declaration may come or go. One that both sides have is then compared."""
    if isinstance(before, Dataset) and isinstance(after, Dataset) and before.name != after.name:
        if (earlier := old.views.get(after.name or "")) and earlier.id == before.id:
            return earlier._replace(record=before.record), new.as_declared(after)
        if (later := new.views.get(before.name or "")) and later.id == after.id:
            return old.as_declared(before), later._replace(record=after.record)
    return before, after


def _new_names(pairs: list[_Pair], old: Pipeline, new: Pipeline) -> dict[PartId, str]:
    """The new name of each declaration whose old name is gone."""
    if not old.contents or not new.contents:
        return {}
    earlier = {
        now: was
        for was, now in (map(part_of, pair) for pair in pairs)
        if was[0] == now[0] and was not in new.contents and now not in old.contents
        if was in old.contents and now in new.contents
    }
    return {was: now[1] for now, was in earlier.items()}


def _has_same_sql(
    before: Entity, after: Entity, old: Pipeline, new: Pipeline, new_names: Mapping[PartId, str]
) -> bool:
    """Whether SQL whose digest changed only follows the renaming of its inputs."""
    if not new_names or not old.contents or not new.contents:
        return False
    parts = old.contents[part_of(before)], new.contents[part_of(after)]
    return only_follows_renames(*parts, new_names)


def _entities(pipeline: Pipeline) -> dict[EntityId, Entity]:
    datasets = dict(pipeline.datasets)
    for job in pipeline.jobs.values():
        # A topic with two writers has an open record, and the other one is no change of this one.
        key, writes = job.own_topic, columns_of(job).writes
        if job.place and key and writes.is_closed and not datasets[key].record.is_closed:
            datasets[key] = datasets[key]._replace(record=writes)
    entities: list[Entity] = [pipeline, *datasets.values(), *pipeline.jobs.values()]
    return {each.id: each for each in sorted(entities, key=in_file_order) if pipeline.id.catalog_id}


def _written(entities: Mapping[EntityId, Entity]) -> set[EntityId]:
    return {key for key, e in entities.items() if not (isinstance(e, Dataset) and e.is_edge_only)}


def _edges_missing_from(
    other: Pipeline, ours: Pipeline, twins: Mapping[EntityId, EntityId]
) -> list[JobEdge]:
    others = set[object](edges_of(other.jobs.values()))
    missing = []
    for job in sorted(ours.jobs.values(), key=lambda each: urn_of(each.id)):
        twin = twins.get(job.id)
        for key in sorted(job.inputs, key=urn_of):
            if (twins.get(key), twin) not in others:
                missing.append(JobEdge(job, "input", ours.datasets[key]))
        for key in job.outputs:
            if (twin, twins.get(key)) not in others:
                missing.append(JobEdge(job, "output", ours.datasets[key]))
    return missing


def _without_renames(
    added: list[JobEdge],
    removed: list[JobEdge],
    successors: Mapping[EntityId, EntityId],
    new: Pipeline,
) -> tuple[list[JobEdge], list[JobEdge]]:
    """The edges that jobs of both sides gain and lose. One that only follows a rename stays."""
    stayed = set(successors.values())
    lost = {
        (twin, direction, successors.get(dataset.id, dataset.id)): dataset
        for job, direction, dataset in removed
        if isinstance(twin := successors.get(job.id), JobId)
    }
    gained = [
        edge
        for edge in added
        if not lost.pop((edge.job.id, edge.direction, edge.dataset.id), None)
        and edge.job.id in stayed
    ]
    return gained, [JobEdge(new.jobs[key], way, each) for (key, way, _), each in lost.items()]


def _downstream(found: Difference) -> set[EntityId | None]:
    """What the new lineage reaches from any change, leaving out what has changed itself."""
    touched = {
        *(entity.id for entity in found.added),
        *(change.entity.id for change in found.changed),
        *(edge.job.id for edge in found.added_edges),
        *(found.kept.get(entity.id) for entity in found.removed),
        *(found.kept.get(edge.job.id) for edge in found.removed_edges),
    }
    lost_their_writer = {
        found.kept[edge.dataset.id]
        for edge in found.removed_edges
        if edge.direction == "output" and edge.dataset.id in found.kept
    }
    return reachable(edges_of(found.new.jobs.values()), touched | lost_their_writer) - touched


def _changes(before: Entity, after: Entity, had: _Side, has: _Side) -> Iterator[Change]:
    """What changed besides an ID and edges. Only what both sides can show is compared."""
    old, new = had.pipeline, has.pipeline
    old_facts, new_facts = _facts(before, old, had.tests), _facts(after, new, has.tests)
    is_mixed = (old.origin == "project") != (new.origin == "project")
    if is_mixed:  # A file holds the rest only as far as its settings asked for it.
        new_facts = {field: new_facts[field] for field in new_facts.keys() & _ALWAYS_WRITTEN}
    elif is_build(old) != is_build(new) and isinstance(after, Dataset):
        # A build may leave these to another writer.
        in_build = old_facts if is_build(old) else new_facts
        for field in "description", "contract":
            if in_build[field] is None:
                del in_build[field]
    for field, value in new_facts.items():
        is_the_move = field == "instance" and before.id != after.id
        if value != old_facts.get(field, value) and not is_the_move:
            yield Change(after, field, old_facts[field], value)
    if is_mixed:
        return
    if isinstance(before, Job) and isinstance(after, Job):
        if before.sql_digest != after.sql_digest:
            yield Change(after, "configuration" if after.kind == "connect" else "sql", None, None)
        first, second = columns_of(before), columns_of(after)
        is_same = (first.edges, first.reads) == (second.edges, second.reads)
        if not is_same and "unknown" not in (first.state, second.state):
            has_several = max(len(before.outputs), len(after.outputs)) > 1
            olds = _column_facts(before, had.datasets, has_several)
            news = _column_facts(after, has.datasets, has_several)
            for field in "output", "read":
                yield from _by_column(after, field, olds[field], news[field])
    if (
        is_build(old) == is_build(new)
        and isinstance(before, Dataset)
        and isinstance(after, Dataset)
    ):
        yield from _schema_changes(before, after)


def _facts(entity: Entity, pipeline: Pipeline, tests: Mapping[EntityId, str]) -> _Facts:
    facts: _Facts = {"name": name_of(entity), "description": entity.description}
    if isinstance(entity, Pipeline):
        return facts | {"format": _FORMATS.get(entity.origin), "domain": entity.domain}
    more: _Facts
    if isinstance(entity, Job):
        facts["kind"] = entity.kind
        more = {
            "subtype": SUBTYPES.get(entity.exposure_kind or entity.kind),
            "contract": entity.contract,
            "columns": entity.columns and entity.columns.state,
            "url": entity.url,
            "masks": ", ".join(sorted(each.path for each in columns_of(entity).masked)) or None,
        }
    else:
        if is_build(pipeline):
            del facts["name"]
        facts |= {"contract": entity.contract, "instance": instance_of(entity) or None}
        more = {"kind": entity.kind, "tests": tests.get(entity.id)}
        if entity.place:
            classes = sorted(f"{path}: {level}" for path, level in entity.classifications.items())
            more["classifications"] = ", ".join(classes) or None
    if pipeline.origin == "plain export":
        return facts
    tags = sorted(each.text for each in entity.tags)
    owners = sorted(_owner(each, pipeline) for each in entity.owners)
    return facts | more | {"tags": ", ".join(tags) or None, "owners": ", ".join(owners) or None}


def _owner(label: Label, pipeline: Pipeline) -> str:
    return f"{label.kind}:{label.name}" if is_build(pipeline) else label.text


def _tests(pipeline: Pipeline) -> dict[EntityId, str]:
    tests: dict[EntityId, list[str]] = {}
    for test, kind, key, columns, *_ in pipeline.assertions:
        tests.setdefault(key, []).append(f"{test}: {kind}({', '.join(_in_order(kind, columns))})")
    return {key: "; ".join(sorted(texts)) for key, texts in tests.items()}


def _in_order(kind: str, columns: tuple[str, ...]) -> Sequence[str]:
    """Those of `accepted_types` are the keys of a mapping, whose order says nothing."""
    return sorted(columns) if kind == "accepted_types" else columns


def _column_facts(
    job: Job, datasets: Mapping[DatasetId, Dataset], has_several_outputs: bool
) -> dict[str, dict[str, str]]:
    """A job's outputs and reads. A column goes by its topic, which stays when its ID moves."""
    columns, ends = columns_of(job), {key: datasets[key] for key in job.inputs}
    uses = Counter(each.physical_name for each in ends.values())
    topics = {k: e.physical_name if uses[e.physical_name] == 1 else k.name for k, e in ends.items()}

    def name(column: ColumnRef) -> str:
        key = datasets[column.dataset].id if column.dataset in datasets else column.dataset
        return f"{topics.get(column.dataset, key.name)}.{column.path}"

    def output(column: ColumnRef) -> str:
        return name(column) if has_several_outputs else column.path

    return {
        "output": {
            output(each): ", ".join(sorted(map(name, origins)))
            for each, origins in columns.edges.items()
        },
        "read": dict.fromkeys(map(name, columns.reads), "read"),
    }


def _schema_changes(before: Dataset, after: Dataset) -> Iterator[Change]:
    old, new = described_columns(before), described_columns(after)
    if (old.keys() == new.keys() and list(old) != list(new)) or bool(old) != bool(new):
        yield Change(after, "schema", ", ".join(old) or None, ", ".join(new) or None)
    if old and new:
        yield from _by_column(after, "schema", old, new)


def described_columns(dataset: Dataset) -> dict[str, str]:
    """Each column in words. What a source takes from its writer is that one's change."""
    columns = dataset.record.columns
    if dataset.is_source and not dataset.has_schema:
        columns = {each.name: each for each in dataset.declared}
    elif dataset.is_source is False:  # A contract may list what its model does not write.
        columns = {each.name: each for each in dataset.declared} | dict(columns)
    return {
        (None if dataset.kind == "destination" else each.native_name) or each.name: _field_text(
            each
        )
        for each in columns.values()
    }


def _field_text(column: Column) -> str:
    parts = [
        column.type or NO_TYPE,
        "not null" if column.nullable is False else "",
        f"tagged {', '.join(each.name for each in column.tags)}" if column.tags else "",
        column.description,
    ]
    return "; ".join(part for part in parts if part)


def _by_column(
    entity: Entity, field: str, old: dict[str, str], new: dict[str, str]
) -> Iterator[Change]:
    for column in sorted(old.keys() | new.keys()):
        if old.get(column) != new.get(column):
            yield Change(entity, field, old.get(column), new.get(column), column)

"""Types: a column whose type is not the one that its readers count on."""

from collections.abc import Iterator

from streamt_datahub.flink_types import fits, parse
from streamt_datahub.model import ColumnRef, Job, holders
from streamt_datahub.review.findings import Fact, Finding, OwnWords, Rule, Wording
from streamt_datahub.review.input_changes import InputChange, input_changes
from streamt_datahub.review.lineage import Lineage, columns_of, reachable
from streamt_datahub.review.reads import paths_of, paths_read, reads_nothing_else, type_in
from streamt_datahub.review.versions import Versions

_WENT = "{columns} of {dataset} went from {old} to {new}{at_writer}"

CHANGED_TYPE = Rule(
    "changed-type",
    meaning="A column has another type. That breaks a reader that computes with it as before, or "
    "still declares the old type, if the new type does not fit the old one. A type fits if it is "
    "the same or narrower, as `INT` fits `BIGINT`. Any other reader may break, as it may if the "
    "type became wider or is not known.",
    fix="keep the type, or write the new one to a new column and move the readers to it",
    wording=Wording(_WENT, "{reads} {them}"),
    in_diff="breaks",
    variants={
        "computes": Wording(_WENT, "computes with it"),
        "declares": Wording(_WENT, "still declares the old type"),
        "redeclared": Wording(
            "a source now declares {columns} of {dataset} as {new}, and it is still written as "
            "{written}{at_writer}",
            "{reads} {them}",
            "declare the type that is written, and CAST the column where another is needed",
        ),
        "unknown": Wording(
            "{columns} of {dataset} may have another type{at_writer}",
            "{reads} {them}",
            "CAST the column in its model, so that its type is known",
        ),
    },
)
NULLABLE_COLUMN = Rule(
    "nullable-column",
    meaning="A contract now lets a column be null.",
    fix="check that the readers can handle a null, or keep `nullable: false`",
    wording=Wording("{columns} of {dataset} may now be null{at_writer}", "{reads} {them}"),
    in_diff="may break",
)
TYPE_MISMATCH = Rule(
    "type-mismatch",
    meaning="A source declares a type that the type in its topic does not fit.",
    fix="declare the writer's type, or a wider one",
    wording=Wording("source {name} declares {columns} as {ours}, and the topic has it as {theirs}"),
    in_check="warning",
    in_diff="warning",
)


def mismatched_types(lineage: Lineage) -> Iterator[Finding]:
    for source in lineage.sources():
        for column in source.declared if lineage.has_known_record(source.id) else ():
            written = lineage.column(source.id, column.name).type
            if not column.is_proctime and fits(written, column.type) is False:
                facts = {"ours": str(column.type), "theirs": str(written)}
                yield Finding(
                    TYPE_MISMATCH, source, source, (column.name,), facts=facts, place=column.place
                )


def changed_types(versions: Versions) -> Iterator[Finding]:
    changes = list(input_changes(versions))
    in_doubt = _columns_that_may_be_retyped(versions, changes)
    doubted_datasets = {each.dataset for each in in_doubt}
    for reader, change in changes:
        if change.retyped:
            yield from _retyped(versions, reader, change)
        if reader.own_topic and change.dataset.id in doubted_datasets:
            yield from _perhaps_retyped(reader, change, in_doubt)
        if change.nullable:
            yield from _now_nullable(reader, change)


def _retyped(versions: Versions, reader: Job, change: InputChange) -> Iterator[Finding]:
    key = change.dataset.id
    reads, used = _read_directly(reader, change), _used(reader, change)
    with_holders, is_all = paths_read(reader, key), reads_nothing_else(reader, key)
    named_holders = {holder for path in reads for holder in holders(path)}
    for path, (old, new) in sorted(change.retyped.items()):
        is_read = not is_all or path in with_holders or not reads.isdisjoint(holders(path))
        is_of_fields = _differ_only_in_fields(old, new)
        if is_of_fields:
            # Each field is compared on its own, and only a use of the whole depends on all.
            is_read = path in used and bool(reader.own_topic)
        if old is None or fits(new, old) or not is_read:
            continue
        is_direct = (path in reads or path in named_holders) and not is_of_fields
        use = _use_of_old_type(versions, reader, change, path) if is_direct else ""
        facts: dict[str, Fact] = {"old": str(old), "new": new or OwnWords("an unknown type")}
        facts["reads"] = OwnWords("reads" if path in reads else "may read")
        variant, written = use, versions.after.column(key, path).type
        if new and written and versions.before.column(change.earlier, path).type == written != new:
            variant, facts["written"] = "redeclared", written
        yield Finding(CHANGED_TYPE, change.dataset, reader, (path,), bool(use), variant, facts)


def _perhaps_retyped(
    reader: Job, change: InputChange, in_doubt: set[ColumnRef]
) -> Iterator[Finding]:
    if paths := sorted(
        path
        for path in _used(reader, change)
        if (change.dataset.id, path) in in_doubt and not type_in(change.declared, path)
    ):
        facts = {"reads": OwnWords("reads")}
        yield Finding(CHANGED_TYPE, change.dataset, reader, (*paths,), False, "unknown", facts)


def _now_nullable(reader: Job, change: InputChange) -> Iterator[Finding]:
    read = change.nullable & _read_directly(reader, change)
    if paths := read if reads_nothing_else(reader, change.dataset.id) else change.nullable:
        facts = {"reads": OwnWords("reads" if read else "may read")}
        yield Finding(NULLABLE_COLUMN, change.dataset, reader, (*sorted(paths),), facts=facts)


def _read_directly(reader: Job, change: InputChange) -> set[str]:
    return paths_of(each for each in columns_of(reader).reads if each.dataset == change.dataset.id)


def _used(reader: Job, change: InputChange) -> set[str]:
    """The columns of an input that a job does more with than to pass them on."""
    key, columns = change.dataset.id, columns_of(reader)
    passed = {origin for output in columns.copied for origin in columns.edges[output]}
    return {
        path
        for path in _read_directly(reader, change)
        if (key, path) in columns.computed or (key, path) not in passed
    }


def _use_of_old_type(versions: Versions, reader: Job, change: InputChange, path: str) -> str:
    """How a reader certainly depends on a column's old type: it "declares" or "computes"."""
    key, (old, new) = change.dataset.id, change.retyped[path]
    if fits(new, old) is not False or fits(old, new):
        return ""
    had = versions.before.column(change.earlier, path).type
    has = versions.after.column(key, path).type
    if had == has and has:  # Only the reader's own declaration changed.
        return ""
    if any(e.name.lower() == path.lower() and fits(has, e.type) is False for e in reader.declared):
        return "declares"
    if fits(has, type_in(change.declared, path)) is False:
        return "declares" if reader.kind in ("flink", "kafka_streams") else ""
    earlier = versions.earlier_job(reader)
    uses = columns_of(reader).uses.get(ColumnRef(key, path), frozenset())
    used_before = (
        columns_of(earlier).uses.get(ColumnRef(change.earlier, path), ()) if earlier else ()
    )
    return "" if uses.isdisjoint(used_before) else "computes"


def _columns_that_may_be_retyped(
    versions: Versions, changes: list[tuple[Job, InputChange]]
) -> set[ColumnRef]:
    """The columns that had no known type, and now come from another expression or type."""
    starts = {
        ColumnRef(each.dataset.id, path)
        for _, each in changes
        for path, (old, _) in each.retyped.items()
        if old
    }
    jobs = versions.after.jobs.values()
    if not starts and all(map(versions.has_same_sql, jobs)):
        return set()
    edges, untyped = [], set()
    for job in jobs:
        earlier = versions.earlier_job(job)
        if not (job.own_topic and earlier and earlier.own_topic):
            continue
        had, has = columns_of(earlier), columns_of(job)
        for output, origins in has.edges.items():
            was = ColumnRef(earlier.own_topic, output.path)
            if was not in had.edges or versions.before.column(*was).type:
                continue
            untyped.add(output)
            edges += [(origin, output) for origin in origins]
            is_same = had.expressions.get(was) == has.expressions.get(output)
            is_same &= paths_of(origins) == paths_of(had.edges[was])
            if not is_same and not versions.has_same_sql(job):
                starts.add(output)
    return reachable(edges, starts) & untyped


def _differ_only_in_fields(old: str | None, new: str | None) -> bool:
    """Whether both are a ROW, or the same kind of collection of ROWs."""
    first, second = parse(old), parse(new)
    while first and second and first.kind == second.kind and first.members:
        if first.kind == "ROW":
            return True
        if first.members[:-1] != second.members[:-1]:  # A map's key.
            return False
        first, second = first.members[-1][1], second.members[-1][1]
    return False


IN_ONE_VERSION = (mismatched_types,)
BETWEEN_VERSIONS = (changed_types,)

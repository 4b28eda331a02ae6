"""Columns: one that a reader needs, and that its input does not have or may have lost."""

from collections.abc import Iterable, Iterator, Mapping

from streamt_datahub.model import ColumnRef, Dataset, DatasetId, Job
from streamt_datahub.review.findings import Finding, OwnWords, Rule, Wording
from streamt_datahub.review.input_changes import InputChange, input_change, input_changes
from streamt_datahub.review.lineage import Lineage, columns_of, edges_of, is_complete, reachable
from streamt_datahub.review.reads import (
    declared_record,
    has_unknown_columns,
    outermost,
    paths_of,
    paths_read,
    reads_nothing_else,
    type_in,
)
from streamt_datahub.review.versions import Versions

# Confluent's Flink gives every table this column, and no topic holds it.
_SYSTEM_COLUMN = "$rowtime"
_KEEP_THE_COLUMN = "keep the column until its readers have stopped using it"

MISSING_COLUMN = Rule(
    "missing-column",
    meaning="A job, an exposure or a test reads a column or a field that the topic's writer or "
    "schema certainly does not have. An exposure's column may be in any of its inputs.",
    fix="correct the name, or have the topic's writer add the column",
    wording=Wording("{dataset} has no {columns}{at_writer}", "reads {them}", suggests_column=True),
    in_check="error",
    in_diff="breaks",
    variants={
        "dropped": Wording(
            "{columns} of {dataset} {are} no longer {written}{at_writer}",
            "reads {them}",
            _KEEP_THE_COLUMN,
        ),
        "read before": Wording(
            "{columns} of {dataset} {are} no longer {written}{at_writer}",
            "read {them} in OLD, and has SQL that is no longer understood",
            _KEEP_THE_COLUMN,
        ),
        "no input": Wording(
            "none of {datasets} has the {columns}", "reads {them}", suggests_column=True
        ),
        "subquery": Wording(
            "a name is no column or field of what a query reads at that place",
            "names it",
            "correct the name; if it comes from a subquery, select it there",
        ),
    },
)
UNDECLARED_COLUMN = Rule(
    "undeclared-column",
    meaning="A model names a column that is not in its source's list of columns. Flink's table "
    "has exactly that list, whatever the topic holds.",
    fix="add the column to the source's columns, or correct the name",
    wording=Wording(
        "source {name} does not declare {columns}{at_dataset}", "names {them}", suggests_column=True
    ),
    in_check="warning",
    in_diff="breaks",
    refused_by_flink=True,
)
DROPPED_COLUMN = Rule(
    "dropped-column",
    meaning="A column is gone, or may be, and it is not fully known which columns the reader or "
    "the writer has.",
    fix="ask the reader's owner; declare the columns on both sides to get a certain answer",
    wording=Wording(
        "{columns} of {dataset} {are} no longer {written}{at_writer}", "{reads} {them}"
    ),
    in_diff="may break",
    variants={
        "perhaps": Wording(
            "{columns} of {dataset} may no longer be {written}{at_writer}", "{reads} {them}"
        )
    },
)


def missing_columns(lineage: Lineage) -> Iterator[Finding]:
    for reader in lineage.all_readers():
        missing, undeclared = _missing(lineage, reader), set[ColumnRef]()
        is_refused = columns_of(reader).refusal == "missing-column"
        if is_refused:
            missing, undeclared = _missing_or_undeclared(lineage, reader, missing)
        elif not missing:
            continue
        yield from _by_datasets(MISSING_COLUMN, reader, missing, lineage.datasets)
        project = lineage.project_of[reader.id]
        own = {each.dataset: project.views_read(reader, each.dataset)[0] for each in undeclared}
        yield from _by_datasets(UNDECLARED_COLUMN, reader, undeclared, own)
        if is_refused and reader.own_topic and not missing and not undeclared:
            topic = lineage.datasets[reader.own_topic]
            place = columns_of(reader).refusal_place
            yield Finding(MISSING_COLUMN, topic, reader, None, variant="subquery", place=place)


def _missing(lineage: Lineage, reader: Job) -> set[ColumnRef]:
    project = lineage.project_of[reader.id]
    missing = {
        each
        for each in columns_of(reader).named
        if lineage.record(each.dataset).lacks(each.path) and each.path != _SYSTEM_COLUMN
    }
    if not missing:
        return missing
    # Flink computes these, so they need not be in the topic.
    missing -= {
        ColumnRef(key, each.name)
        for key in reader.inputs
        for view in project.views_read(reader, key)
        for each in view.declared
        if each.is_proctime
    }
    if not reader.is_exposure:
        return missing
    # A warehouse spells a column in a case of its own.
    unsure = {each.path.lower() for each in columns_of(reader).named - missing}
    named_inputs = {each.dataset for each in columns_of(reader).named}
    others = [lineage.record(key) for key in reader.inputs if key not in named_inputs]
    return {
        each
        for each in missing
        if each.path.lower() not in unsure and all(record.lacks(each.path) for record in others)
    }


def _missing_or_undeclared(
    lineage: Lineage, job: Job, missing: set[ColumnRef]
) -> tuple[set[ColumnRef], set[ColumnRef]]:
    """Give each name one cause. It is undeclared if a topic has it, or if none is known not to."""
    project = lineage.project_of[job.id]
    tables = {key: declared_record(*project.views_read(job, key)) for key in job.inputs}
    undeclared = {
        each
        for each in columns_of(job).named - missing
        if tables[each.dataset].lacks(each.path) and each.path != _SYSTEM_COLUMN
    }
    in_a_topic = {e.path for e in undeclared if e.path in lineage.record(e.dataset).columns}
    missing = {each for each in missing if each.path not in in_a_topic}
    reported = paths_of(missing)
    return missing, {each for each in undeclared if each.path not in reported}


def _by_datasets(
    rule: Rule, reader: Job, columns: set[ColumnRef], datasets: Mapping[DatasetId, Dataset]
) -> Iterator[Finding]:
    """One finding for the columns that the same inputs lack. A bare name is missing from all."""
    inputs: dict[str, list[DatasetId]] = {}
    for key, path in outermost(columns):
        inputs.setdefault(path, []).append(key)
    paths: dict[tuple[DatasetId, ...], list[str]] = {}
    for path, keys in inputs.items():
        paths.setdefault(tuple(keys), []).append(path)
    for together, names in paths.items():
        first, *others = (datasets[key] for key in together)
        variant = "no input" if others and rule is MISSING_COLUMN else ""
        yield Finding(rule, first, reader, (*names,), variant=variant, other_datasets=(*others,))


def with_cause(versions: Versions, finding: Finding) -> Iterator[Finding]:
    """Split a new finding of a missing column by what each column's input had before."""
    reader = finding.reader
    if finding.rule not in (MISSING_COLUMN, UNDECLARED_COLUMN) or not finding.columns:
        yield finding
        return
    assert isinstance(reader, Job)
    never_there = list(finding.columns)
    for dataset in finding.dataset, *finding.other_datasets:
        had = _earlier_paths(versions, reader, dataset.id)
        if lost := tuple(path for path in never_there if path in had):
            never_there = [path for path in never_there if path not in had]
            found = finding._replace(dataset=dataset, columns=lost, other_datasets=(), variant="")
            if finding.rule is MISSING_COLUMN:
                found = found._replace(variant="dropped", facts=_written(versions, dataset))
            yield found
    if never_there:
        change = input_change(versions, reader, finding.dataset.id)
        is_certain = finding.rule is UNDECLARED_COLUMN or not _shows_more_now(versions, change)
        yield finding._replace(columns=(*never_there,), is_certain=is_certain)


def _earlier_paths(versions: Versions, reader: Job, key: DatasetId) -> set[str]:
    change = input_change(versions, reader, key)
    return {*change.old.columns, *change.was_declared.columns}


def _shows_more_now(versions: Versions, change: InputChange) -> bool:
    """Whether the writer's new kind of file shows what may have been missing all along."""
    before, after = versions.before, versions.after
    olds, news = before.writers.get(change.earlier), after.writers.get(change.dataset.id)
    if not olds or not news:
        return False
    had_columns = olds[0].place or olds[0].columns
    is_same_kind = before.project_of[olds[0].id].origin == after.project_of[news[0].id].origin
    return not (had_columns and is_same_kind)


def _written(versions: Versions, dataset: Dataset) -> dict[str, OwnWords]:
    is_written = versions.after.is_written(dataset.id)
    return {"written": OwnWords("written" if is_written else "in the topic")}


def dropped_columns(versions: Versions) -> Iterator[Finding]:
    changes = input_changes(versions)
    past_a_change = _past_a_change(versions, changes) if any(e.dropped for _, e in changes) else ()
    for reader, change in changes:
        writers = versions.after.writers.get(change.dataset.id, ())
        is_real = change.dataset.id in past_a_change or not any(job.place for job in writers)
        change = change if is_real or not change.dropped else change._replace(dropped=set())
        is_hidden = _may_hide_a_drop(versions, change)
        if change.dropped or is_hidden:
            yield from _dropped(versions, reader, change, is_hidden)


def _past_a_change(versions: Versions, changes: list[tuple[Job, InputChange]]) -> set[object]:
    """Where a column may really have gone. An open record also loses one that is not read."""
    after = versions.after
    starts: set[object] = {job.id for job in after.jobs.values() if not versions.has_same_sql(job)}
    for _, each in changes:
        if each.dropped and (each.old.is_closed or each.dataset.id not in after.writers):
            starts.add(each.dataset.id)
    return reachable(edges_of(after.jobs.values()), starts)


def _may_hide_a_drop(versions: Versions, change: InputChange) -> bool:
    """Whether the writer may have dropped a column that it was not known to write."""
    olds = [job for job in versions.before.writers.get(change.earlier, ()) if job.columns]
    if not olds or change.new.is_closed:
        return bool(olds) and not change.old.is_closed
    for job in versions.after.writers.get(change.dataset.id, ()):
        if job.place and job.own_topic and not versions.has_same_sql(job):
            inputs = {input_change(versions, job, key).earlier for key in job.inputs}
            is_same_star = not change.old.is_closed and all(set(e.inputs) == inputs for e in olds)
            if not is_same_star or any(map(has_unknown_columns, [job, *olds])):
                return True
    return False


def _dropped(
    versions: Versions, reader: Job, change: InputChange, is_hidden: bool
) -> Iterator[Finding]:
    key, new, earlier = change.dataset.id, change.new, versions.earlier_job(reader)

    def possible(paths: Iterable[str] | None, is_gone: bool, is_read: bool) -> Finding:
        columns = None if paths is None else tuple(sorted(paths))
        facts = {"reads": OwnWords("reads" if is_read else "may read")}
        facts |= _written(versions, change.dataset)
        variant = "" if is_gone else "perhaps"
        return Finding(DROPPED_COLUMN, change.dataset, reader, columns, False, variant, facts)

    def certain(paths: Iterable[str], variant: str = "dropped") -> Finding:
        columns, facts = tuple(sorted(paths)), _written(versions, change.dataset)
        return Finding(MISSING_COLUMN, change.dataset, reader, columns, True, variant, facts)

    reads, reported = paths_read(reader, key), {e.path for e in _missing(versions.after, reader)}
    if earlier and has_unknown_columns(reader) and versions.has_same_sql(reader):
        # SQL that names a column which its own project has dropped is no longer understood.
        named = {each.path for each in columns_of(earlier).named if each.dataset == change.earlier}
        if missing := [e for e in named - reported if new.lacks(e) and not change.old.lacks(e)]:
            yield certain(missing, "dropped" if reader.place else "read before")
        reads |= named if new.is_closed else set()
    if read := [path for path in change.dropped & reads if not new.lacks(path)]:
        yield possible(read, False, True)
    if reader.is_exposure and (
        elsewhere := [e for e in change.dropped & reads - reported if new.lacks(e)]
    ):
        yield possible(elsewhere, True, False)  # It may have taken them from another input.
    if not reads_nothing_else(reader, key):
        withheld = paths_of(each for each in columns_of(reader).withheld if each.dataset == key)
        if others := change.dropped - reads - withheld:
            yield possible(others, all(map(new.lacks, others)), False)
        elif is_hidden:
            yield possible(None, False, False)
    elif earlier and (moved := change.dropped & _read_elsewhere(versions, reader, earlier, change)):
        is_gone = all(map(new.lacks, moved))
        is_read = bool(reader.place) and versions.has_same_sql(reader)
        yield certain(moved) if is_gone and is_read else possible(moved, is_gone, is_read)
    elif is_hidden and not new.is_closed and not read:
        # An open record also lists what is only read, which has no type.
        has_several_writers = len(versions.after.writers.get(key, ())) > 1
        if doubted := [path for path in reads if has_several_writers or not type_in(new, path)]:
            yield possible(doubted, False, True)


def _read_elsewhere(versions: Versions, reader: Job, earlier: Job, change: InputChange) -> set[str]:
    """The bare names that are now taken for those of another input, which could have them."""
    gained = set()
    for key, path in columns_of(reader).reads:
        other = input_change(versions, reader, key)
        is_known = versions.after.is_closed(key) or other.new.is_closed or other.declared.is_closed
        if not is_known and (other.earlier, path) not in columns_of(earlier).reads:
            gained.add(path)
    return gained & paths_read(earlier, change.earlier) if is_complete(earlier) else gained


IN_ONE_VERSION = (missing_columns,)
BETWEEN_VERSIONS = (dropped_columns,)

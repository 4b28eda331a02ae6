"""Finds the jobs, exposures, tests and contracts that a change breaks, or may break."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.flink_types import fits, parse
from streamt_datahub.model import (
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    ProjectId,
    Record,
    holders,
)
from streamt_datahub.review.faults import Fault, declared_record, find_faults
from streamt_datahub.review.lineage import Lineage, columns_of, edges_of, is_complete, reachable
from streamt_datahub.review.versions import Versions

# (old, new), where None is "not known".
Types = tuple[str | None, str | None]


class Break(NamedTuple):
    """The causes are public: those of a Fault, and those that are named in this file."""

    cause: str
    dataset: Dataset
    # Empty for the whole dataset, and None where the columns cannot be named.
    columns: list[str] | None
    reader: Job
    # Whether each half is certain: what happened to the dataset, and that the reader depends on it.
    has_happened: bool = True
    is_affected: bool = True
    types: Types | None = None
    # How the reader depends on it: it "computes" with a type or "declares" it, has "added" a read
    # of a column that was never there, or has "left" a topic for another.
    use: str | None = None
    # The topic that the reader reads now or read before, or would read but for its settings.
    other: Dataset | None = None

    @property
    def is_certain(self) -> bool:
        return self.has_happened and self.is_affected


class _Input(NamedTuple):
    """One input of a reader, as its project sees it before and after the change."""

    dataset: Dataset
    earlier: DatasetId
    old: Record
    new: Record
    # What the input had, and is no longer known to have.
    dropped: set[str]
    # The columns whose type is another than before, as they are written or declared.
    retyped: dict[str, Types]
    declared: Record
    nullable: set[str]


def find_breaks(versions: Versions) -> list[Break]:
    finder, after = _Finder(versions), versions.after
    breaks = [
        found
        for reader in [*after.jobs.values(), *after.tests.values()]
        for found in finder.breaks_of(reader)
    ]
    # Little is known of a project's job that cannot run, and that is no news beside its break.
    broken = {
        each.reader.id: each.reader for each in breaks if each.is_certain and each.reader.place
    }
    unknown = {job.own_topic for job in broken.values() if not is_complete(job)}
    return sorted(
        (
            each
            for each in breaks
            if each.is_certain or not (each.reader.id in broken or each.dataset.id in unknown)
        ),
        key=lambda each: urn_of(each.dataset.id),
    )


class _Finder:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._before, self._after = versions, versions.before, versions.after
        self._projects = {each.id: each for each in versions.after.pipelines}
        self._input = cache(self._compare_input)
        self._old_topics, self._new_topics = _by_topic(self._before), _by_topic(self._after)
        self._earlier_jobs = {
            key: versions.earlier_job(job) for key, job in self._after.jobs.items()
        }
        self._rewritten = [job for job in self._after.jobs.values() if not self._has_same_sql(job)]
        self._past_a_change = self._datasets_past_a_change()
        self._may_be_retyped = self._columns_that_may_be_retyped()

    def breaks_of(self, reader: Job) -> Iterator[Break]:
        earlier = self._earlier_jobs.get(reader.id) or self._versions.earlier_job(reader)
        faults = find_faults(self._after, reader, self._projects[reader.id.project])
        yield from self._new_faults(reader, earlier, faults)
        if reader.place and reader.own_topic and _is_declined(reader) and not _is_declined(earlier):
            yield Break("declined-sql", self._after.datasets[reader.own_topic], None, reader, False)
        if earlier and reader.is_exposure:
            yield from self._changed_destinations(reader, earlier)
        if reader.kind == "test":
            yield from self._lost_targets(reader, earlier)
        for key in reader.inputs:
            given = self._input(reader.id.project, key)
            if not self._after.is_written(key):
                if self._before.is_written(given.earlier):
                    yield self._lost_writer(reader, given)
                    continue
                yield from self._unlinked(reader, given.dataset)
            yield from self._dropped_columns(reader, earlier, given, faults)
            yield from self._changed_types(reader, given)

    # What changed, whoever reads it.

    def _has_same_sql(self, job: Job) -> bool:
        earlier = self._earlier_jobs.get(job.id)
        return earlier is not None and earlier.sql_digest == job.sql_digest

    def _compare_input(self, project: ProjectId, key: DatasetId) -> _Input:
        before, after, pipeline = self._before, self._after, self._projects[project]
        earlier = self._versions.earlier_dataset(key, pipeline)
        view = self._versions.earlier_view(key, pipeline)
        declared = declared_record(pipeline.datasets[key])
        was_declared = declared_record(view) if view else Record()
        if before.has_known_record(earlier):
            old, new = before.record(earlier), after.record(key)
        elif declared.columns and not after.has_known_record(key):
            # Nothing else is known of the topic, so a column may have left it with its declaration.
            old, new = Record(was_declared.columns), Record(declared.columns)
        else:
            old = new = Record()
        gone = old.columns.keys() - new.columns.keys()
        gone |= _of_some_writers(after, key, old) - _of_some_writers(before, earlier, old)
        retyped, nullable = {}, set()
        for path in {*old.columns, *declared.columns} - gone:
            had, has = before.column(earlier, path), after.column(key, path)
            wanted = _type(declared, path)
            seen = _type(was_declared, path) or had.type, wanted or has.type
            if had.type != has.type and wanted and not fits(has.type, wanted):
                retyped[path] = had.type, has.type
            elif seen[0] != seen[1]:
                retyped[path] = seen
            if had.nullable is False and has.nullable is not False:
                nullable.add(path)
        dropped = {path for path in gone if gone.isdisjoint(holders(path))}
        return _Input(after.datasets[key], earlier, old, new, dropped, retyped, declared, nullable)

    def _inputs(self) -> Iterator[_Input]:
        for pipeline in self._after.pipelines:
            for key in {key for job in pipeline.jobs.values() for key in job.inputs}:
                yield self._input(pipeline.id, key)

    def _datasets_past_a_change(self) -> set[object]:
        """Where a column may really have gone. An open record also loses one that is not read."""
        starts: set[object] = {job.id for job in self._rewritten}
        for each in self._inputs():
            is_listed = each.old.is_closed or each.dataset.id not in self._after.writers
            if each.dropped and is_listed:
                starts.add(each.dataset.id)
        return reachable(edges_of(self._after.jobs.values()), starts)

    def _columns_that_may_be_retyped(self) -> set[ColumnRef]:
        """The columns that had no known type, and now come from another expression or type."""
        starts = {
            ColumnRef(each.dataset.id, path)
            for each in self._inputs()
            for path, (old, _) in each.retyped.items()
            if old
        }
        edges, untyped = [], set()
        for job in self._after.jobs.values() if starts or self._rewritten else ():
            earlier = self._earlier_jobs[job.id]
            if not (job.own_topic and earlier and earlier.own_topic):
                continue
            had, has = columns_of(earlier), columns_of(job)
            for output, origins in has.edges.items():
                was = ColumnRef(earlier.own_topic, output.path)
                if was not in had.edges or self._before.column(*was).type:
                    continue
                untyped.add(output)
                edges += [(origin, output) for origin in origins]
                is_same_copy = was in had.copied and output in has.copied
                is_same_copy &= _paths(origins) == _paths(had.edges[was])
                if not is_same_copy and not self._has_same_sql(job):
                    starts.add(output)
        return reachable(edges, starts) & untyped

    # What that means for one reader.

    def _new_faults(self, reader: Job, earlier: Job | None, faults: list[Fault]) -> Iterator[Break]:
        old_faults = []
        if earlier and faults:
            old_faults = find_faults(self._before, earlier, self._before.project_of[earlier.id])
        known = {(each.cause, each.path, bool(each.types)) for each in old_faults}
        new = [each for each in faults if (each.cause, each.path, bool(each.types)) not in known]
        # A bare name is missing from every input, and is reported for the one that had it.
        reads = [each for each in new if each.cause != "broken-contract"]
        lost = {each.path for each in reads if self._was_there(each)}
        grouped: dict[tuple[str, DatasetId, Types | None], list[str]] = {}
        for fault in new:
            if fault.path not in lost or fault.cause == "broken-contract" or self._was_there(fault):
                paths = grouped.setdefault((fault.cause, fault.dataset, fault.types), [])
                paths += [fault.path] if fault.path else []
        for (cause, key, types), paths in grouped.items():
            is_certain = cause != "missing-column" or not self._only_knows_more(reader, key, paths)
            dataset = self._after.datasets[key]
            if cause == "undeclared-column":
                dataset = self._projects[reader.id.project].datasets[key]
            use = "added" if cause == "missing-column" and lost.isdisjoint(paths) else None
            yield Break(cause, dataset, paths or None, reader, is_certain, types=types, use=use)

    def _was_there(self, fault: Fault) -> bool:
        pipeline = self._projects[fault.job.id.project]
        view = self._versions.earlier_view(fault.dataset, pipeline)
        old = self._input(pipeline.id, fault.dataset).old
        return fault.path in old.columns or bool(
            view and fault.path in declared_record(view).columns
        )

    def _only_knows_more(self, reader: Job, key: DatasetId, paths: list[str]) -> bool:
        """Whether a file of another format shows what may have been missing all along."""
        given = self._input(reader.id.project, key)
        olds, news = self._before.writers.get(given.earlier), self._after.writers.get(key)
        if not olds or not news or not given.old.columns.keys().isdisjoint(paths):
            return False
        origins = (
            self._before.project_of[olds[0].id].origin,
            self._after.project_of[news[0].id].origin,
        )
        return origins[0] != origins[1] or not (olds[0].place or olds[0].columns)

    def _lost_targets(self, test: Job, earlier: Job | None) -> Iterator[Break]:
        pipeline = self._projects[test.id.project]
        for name in sorted({e.target for e in pipeline.stray_tests if e.test == test.name}):
            if key := self._versions.earlier_named(name, pipeline):
                # The dataset as its own project had it, since others give it other names.
                old = next(e for e, _ in self._before.mentions[key] if e.name == name)
                owners = test.owners or (earlier or old).owners
                yield Break("no-model", old, [], test._replace(owners=owners))

    def _lost_writer(self, reader: Job, given: _Input) -> Break:
        old = self._before.datasets[given.earlier]
        is_same_topic = (
            old.physical_name == given.dataset.physical_name or old.id == given.dataset.id
        )
        if not self._after.is_written(old.id):
            renamed = None if is_same_topic else given.dataset
            return Break(
                "no-writer", old, [], reader, self._is_no_longer_written(old), other=renamed
            )
        # The reader has left a topic that is still written, which may be what is meant.
        cause = "unlinked-topic" if is_same_topic else "no-writer"
        return Break(cause, given.dataset, [], reader, False, use="left", other=old)

    def _is_no_longer_written(self, old: Dataset) -> bool:
        """False if the new file merely cannot show the writer, or the old one had none for sure."""

        def is_hidden(job: Job) -> bool:
            if job.own_topic:
                return False
            successor, project = self._after.jobs.get(job.id), self._projects.get(job.id.project)
            if successor and successor.kind == "connect" and not successor.outputs:
                return True
            return job.is_exposure and project is not None and project.origin == "plain export"

        return old.is_source is False or not all(
            map(is_hidden, self._before.writers.get(old.id, ()))
        )

    def _unlinked(self, reader: Job, dataset: Dataset) -> Iterator[Break]:
        """A topic of the same name, on another instance or fabric, has changed."""
        before, after = self._before, self._after
        for old in self._old_topics.get(dataset.physical_name, ()):
            successors = self._new_topics.get(dataset.physical_name, [])
            new = next((each for each in successors if each.id == old.id), None)
            changed = []
            if new := new or next(iter(successors), None):
                has = after.record(new.id).columns
                changed = [
                    path
                    for path in before.record(old.id).columns
                    if path not in has
                    or not _is_harmless(
                        (before.column(old.id, path).type, after.column(new.id, path).type)
                    )
                ]
                if _knows_reads(reader, dataset.id):
                    changed = sorted(_reads(reader, dataset.id).intersection(changed))
            if changed or not new:
                yield Break("unlinked-topic", dataset, changed, reader, False, other=old)
                return

    def _changed_destinations(self, exposure: Job, earlier: Job) -> Iterator[Break]:
        """The tables that an exposure read, and that the sinks behind it no longer write."""
        writers = (job.id for key in exposure.inputs for job in self._after.writers.get(key, ()))
        behind = [self._earlier_jobs[key] for key in exposure.sinks or writers]
        written = {key for job in behind if job and job.kind == "connect" for key in job.outputs}
        now = {_table(self._after.datasets[key]) for key in exposure.inputs}
        for key in written.intersection(earlier.inputs):
            table = self._before.datasets[key]
            if _table(table) not in now and key not in exposure.inputs:
                yield Break("changed-destination", table, [], exposure, is_affected=False)

    def _dropped_columns(
        self, reader: Job, earlier: Job | None, given: _Input, faults: list[Fault]
    ) -> Iterator[Break]:
        dataset, key, new = given.dataset, given.dataset.id, given.new
        writers = self._after.writers.get(key, ())
        is_real = key in self._past_a_change or not any(job.place for job in writers)
        dropped = given.dropped if is_real else set()
        is_hidden = self._may_hide_a_drop(given)
        if not dropped and not is_hidden:
            return
        reads = _reads(reader, key)
        if earlier and columns_of(reader).state == "unknown" and self._has_same_sql(reader):
            # SQL that names a column which its own project has dropped is no longer understood.
            named = {
                each.path for each in columns_of(earlier).named if each.dataset == given.earlier
            }
            reported = {fault.path for fault in faults}
            if missing := sorted(
                path for path in named - reported if new.lacks(path) and not given.old.lacks(path)
            ):
                yield Break("missing-column", dataset, missing, reader)
            reads |= named if new.is_closed else set()
        if read := sorted(path for path in dropped & reads if not new.lacks(path)):
            yield Break("dropped-column", dataset, read, reader, False)
        if _knows_reads(reader, key):
            if earlier and (
                elsewhere := dropped & self._read_elsewhere_now(reader, earlier, given)
            ):
                is_gone = all(map(new.lacks, elsewhere))
                is_read = bool(reader.place) and self._has_same_sql(reader)
                cause = "missing-column" if is_gone and is_read else "dropped-column"
                yield Break(cause, dataset, sorted(elsewhere), reader, is_gone, is_read)
            elif is_hidden and not new.is_closed and not read:
                # An open record also lists what is only read, which has no type.
                doubted = [path for path in reads if writers[1:] or not _type(new, path)]
                if doubted:
                    yield Break("dropped-column", dataset, sorted(doubted), reader, False)
        elif others := sorted(dropped - reads):
            yield Break(
                "dropped-column", dataset, others, reader, all(map(new.lacks, others)), False
            )
        elif is_hidden:
            yield Break("dropped-column", dataset, None, reader, False, False)

    def _may_hide_a_drop(self, given: _Input) -> bool:
        """Whether the writer may have dropped a column that it was not known to write."""
        olds = [job for job in self._before.writers.get(given.earlier, ()) if job.columns]
        if not olds or given.new.is_closed:
            return bool(olds) and not given.old.is_closed
        for job in self._after.writers.get(given.dataset.id, ()):
            if job.place and job.own_topic and not self._has_same_sql(job):
                inputs = {self._input(job.id.project, key).earlier for key in job.inputs}
                is_same_star = not given.old.is_closed and all(
                    set(e.inputs) == inputs for e in olds
                )
                if not is_same_star or any(map(_is_declined, [job, *olds])):
                    return True
        return False

    def _read_elsewhere_now(self, reader: Job, earlier: Job, given: _Input) -> set[str]:
        """Once its column is gone, a bare name is taken for that of an input that could have it."""
        gained = set()
        for key, path in columns_of(reader).reads:
            other = self._input(reader.id.project, key)
            is_known = self._after.is_closed(key) or other.new.is_closed or other.declared.is_closed
            if not is_known and (other.earlier, path) not in columns_of(earlier).reads:
                gained.add(path)
        return gained & _reads(earlier, given.earlier) if is_complete(earlier) else gained

    def _changed_types(self, reader: Job, given: _Input) -> Iterator[Break]:
        dataset, key, columns = given.dataset, given.dataset.id, columns_of(reader)
        if not (given.retyped or given.nullable or self._may_be_retyped):
            return
        reads = _paths(each for each in columns.reads if each.dataset == key)
        with_holders, knows_reads = _reads(reader, key), _knows_reads(reader, key)
        passed = {origin for output in columns.copied for origin in columns.edges[output]}
        used = {
            path for path in reads if (key, path) in columns.computed or (key, path) not in passed
        }
        for path, (old, new) in sorted(given.retyped.items()):
            is_read = path in reads
            if _differ_only_in_fields(old, new):
                # Each field is compared on its own, and only a use of the whole depends on all.
                if path in used and reader.own_topic and old and new and not fits(new, old):
                    yield Break("changed-type", dataset, [path], reader, True, False, (old, new))
            elif _is_harmless((old, new)):
                continue
            elif not knows_reads or path in with_holders or not reads.isdisjoint(holders(path)):
                use = self._use_of_type(reader, given, path) if is_read else None
                yield Break(
                    "changed-type", dataset, [path], reader, True, bool(use), (old, new), use
                )
        untyped = [path for path in used if (key, path) in self._may_be_retyped]
        if reader.own_topic and (
            paths := sorted(p for p in untyped if not _type(given.declared, p))
        ):
            yield Break("changed-type", dataset, paths, reader, False, False)
        if paths := sorted(given.nullable & reads if knows_reads else given.nullable):
            yield Break("nullable-column", dataset, paths, reader, True, False)

    def _use_of_type(self, reader: Job, given: _Input, path: str) -> str | None:
        """How a reader certainly depends on a column's old type, if it does."""
        key, (old, new) = given.dataset.id, given.retyped[path]
        if fits(new, old) is not False or fits(old, new):
            return None
        had, has = self._before.column(given.earlier, path).type, self._after.column(key, path).type
        if had == has and has:  # Only the reader's own declaration changed.
            return None
        if any(
            e.name.lower() == path.lower() and fits(has, e.type) is False for e in reader.declared
        ):
            return "declares"
        if fits(has, _type(given.declared, path)) is False:
            return "declares" if reader.kind in ("flink", "kafka_streams") else None
        is_computed = (key, path) in columns_of(reader).computed
        return "computes" if is_computed and self._has_same_sql(reader) else None


def _by_topic(lineage: Lineage) -> dict[str, list[Dataset]]:
    """The topics that are written, by their names."""
    topics: dict[str, list[Dataset]] = {}
    for key, dataset in lineage.datasets.items():
        if dataset.kind != "destination" and lineage.is_written(key):
            topics.setdefault(dataset.physical_name, []).append(dataset)
    return topics


def _table(dataset: Dataset) -> tuple[str, str]:
    return dataset.id.platform, dataset.physical_name


def _is_declined(job: Job | None) -> bool:
    return job is not None and job.columns is not None and job.columns.state == "unknown"


def _is_harmless(types: Types) -> bool:
    """Whether a column's new type is the same or narrower, or its old one was never known."""
    old, new = types
    return old is None or bool(fits(new, old))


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


def _of_some_writers(lineage: Lineage, key: DatasetId, record: Record) -> set[str]:
    """The columns of this record that one of a topic's several models certainly does not write."""
    jobs = [job for job in lineage.writers.get(key, ()) if job.own_topic]
    lacks = [columns_of(job).writes.lacks for job in jobs] if jobs[1:] else []
    return {path for each in lacks for path in record.columns if each(path)}


def _type(record: Record, path: str) -> str | None:
    return record.columns[path].type if path in record.columns else None


def _paths(columns: Iterable[ColumnRef]) -> set[str]:
    return {each.path for each in columns}


def _reads(job: Job, key: DatasetId) -> set[str]:
    """The columns and fields of one input that a job reads or names, and all that holds them."""
    columns = columns_of(job)
    paths = _paths(each for each in columns.reads | columns.named if each.dataset == key)
    return paths.union(*map(holders, paths))


def _knows_reads(job: Job, key: DatasetId) -> bool:
    """Whether it reads no other column of this input. An exposure declares all or none of them."""
    return is_complete(job) or (job.is_exposure and bool(_reads(job, key)))

"""Finds protected data that newly reaches a sink, an exposure or another project, unmasked."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.classifications import classify, in_other_row, received
from streamt_datahub.model import (
    CLASSIFICATIONS,
    PROTECTED,
    Classified,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
    ProjectId,
    holders,
)
from streamt_datahub.review.lineage import Lineage, columns_of, edges_of, is_complete, reachable
from streamt_datahub.review.versions import Versions

# By dataset and path. The path "" stands for the columns that are not known.
_Held = Mapping[DatasetId, Mapping[str, Classified]]
_Own = Mapping[tuple[ProjectId, DatasetId], set[str | None]]


class Flow(NamedTuple):
    dataset: Dataset
    path: str
    level: str
    reader: Job
    is_certain: bool


class Lowered(NamedTuple):
    """A class that a project now declares lower than it was, or than what flows in."""

    dataset: Dataset
    path: str
    level: str
    # None if the column now has no class.
    lowered_to: str | None


def find_sensitive(versions: Versions) -> tuple[list[Flow], list[Lowered]]:
    before, after = versions.before, versions.after
    had, has = _held(before), _held(after)
    owned, owns = _own_classes(before), _own_classes(after)
    past_new_data = _past_new_data(versions, had, has)
    flows: list[Flow] = []
    for reader in after.jobs.values():
        pipeline, earlier = after.project_of[reader.id], versions.earlier_job(reader)
        if earlier and _tables(reader, after) - _tables(earlier, before):
            earlier = None  # The same data now goes somewhere else.
        # With another configuration and no known destination, it may go anywhere.
        is_undirected = reader.kind == "connect" and not reader.outputs
        if earlier and is_undirected and earlier.sql_digest != reader.sql_digest:
            flows += (each._replace(is_certain=False) for each in _flows(after, has, owns, reader))
            continue
        known = {
            (each.dataset.id, each.path): (_rank(each.level), each.is_certain)
            for each in (_flows(before, had, owned, earlier) if earlier else ())
        }
        for flow in _flows(after, has, owns, reader):
            key, path = flow.dataset.id, flow.path
            was = versions.earlier_dataset(key, pipeline)
            level, was_certain = known.get((was, path), (-1, False))
            is_new = _rank(flow.level) > level or (flow.is_certain and not was_certain)
            if is_new or (key in past_new_data and not has[key][path].is_certain):
                flows.append(flow)
    return flows, list(_lowered(versions, had, has))


def _held(lineage: Lineage) -> _Held:
    if all(each.origin == "project" for each in lineage.pipelines):
        return {key: each.classified for key, each in lineage.datasets.items() if each.classified}
    held = classify(lineage.pipelines)
    # A file records no mask, so there only a class that it states is certain.
    for key, classes in held.items():
        dataset = lineage.datasets[key]
        if lineage.project_of.get(key) and lineage.project_of[key].origin != "project":
            for path in classes.keys() - dataset.classifications.keys():
                classes[path] = classes[path]._replace(is_certain=False)
    return held


def _exposed(held: _Held, key: DatasetId) -> dict[str, Classified]:
    classes = held.get(key, {})
    return {path: e for path, e in classes.items() if e.level in PROTECTED and not e.is_masked}


def _flows(lineage: Lineage, held: _Held, own: _Own, reader: Job) -> Iterator[Flow]:
    for (key, path), (level, is_masked, is_certain, _) in received(reader, held):
        if level not in PROTECTED or is_masked:
            continue
        writers = lineage.writers.get(key, [])
        projects = {job.id.project for job in writers}
        if key in lineage.models and key in lineage.project_of:
            projects.add(lineage.project_of[key].id)
        is_foreign = projects - {reader.id.project} or (
            not projects and reader.place and path not in own.get((reader.id.project, key), ())
        )
        if not reader.own_topic or is_foreign:
            yield Flow(lineage.datasets[key], path, level, reader, is_certain)


def _own_classes(lineage: Lineage) -> _Own:
    """The paths of each dataset that a project classifies, there or on a model that reads it."""
    own: dict[tuple[ProjectId, DatasetId], set[str | None]] = {}
    for project in lineage.pipelines:
        for key, dataset in project.datasets.items():
            if paths := dataset.classifications:
                jobs = lineage.writers.get(key, ())
                for each in key, *(read for job in jobs for read in job.inputs):
                    own.setdefault((project.id, each), set()).update(
                        paths, map(in_other_row, paths)
                    )
    return own


def _tables(job: Job, lineage: Lineage) -> set[tuple[str, str]]:
    """A sink's destinations, by the names that their platforms give them."""
    outputs = job.outputs if job.kind == "connect" else ()
    return {(key.platform, lineage.datasets[key].physical_name) for key in outputs}


def _past_new_data(versions: Versions, had: _Held, has: _Held) -> set[object]:
    """What lies past a job that newly reads protected data, and whose columns are not known."""
    after, starts = versions.after, set[object]()
    for job in after.jobs.values():
        if job.outputs and not is_complete(job):
            for key in has.keys() & job.inputs:
                was = versions.earlier_dataset(key, after.project_of[job.id])
                new = _exposed(has, key).keys() - _exposed(had, was).keys()
                if any((key, path) not in columns_of(job).withheld for path in new):
                    starts.add(job.id)
    return reachable(edges_of(after.jobs.values()), starts) if starts else set()


def _lowered(versions: Versions, had: _Held, has: _Held) -> Iterator[Lowered]:
    before, after = versions.before, versions.after
    for key, dataset in after.datasets.items():
        project = next(pipeline for each, pipeline in after.mentions[key] if each is dataset)
        old = before.datasets.get(versions.earlier_dataset(key, project))
        found = dict(_lowered_by_writer(after, has, dataset))
        for path, level in _lowered_by_writer(before, had, old) if old else ():
            now, then = dataset.classifications.get(path), old and old.classifications[path]
            if _rank(found.get(path)) <= _rank(level) and _rank(now) >= _rank(then):
                found.pop(path, None)
        held = has.get(key, {})
        # A class with no origin is declared here: by the topic's own project, or by a reader.
        for path, (level, _, _, origin) in had.get(old.id, {}).items() if old else ():
            if old and path and level in PROTECTED and origin is None:
                for each in _successors(versions, old, dataset, path):
                    found[each] = max(level, found.get(each, level), key=_rank)
        for path, level in sorted(found.items()):
            if _rank(lowered_to := _level(held, path)) < _rank(level):
                yield Lowered(dataset, path, level, lowered_to)


def _level(held: Mapping[str, Classified], path: str) -> str | None:
    levels = [held[each].level for each in (path, *holders(path)) if each in held]
    return max(levels, key=_rank, default=None)


def _successors(versions: Versions, old: Dataset, new: Dataset, path: str) -> list[str]:
    """The columns that hold what this one held: itself, or those that have taken its origins."""
    if not versions.after.has_known_record(new.id):
        was_declared, is_declared = (
            any(_overlap(column.name, path) for column in each.declared) for each in (old, new)
        )
        return [] if was_declared and new.declared and not is_declared else [path]
    if not versions.after.record(new.id).lacks(path):
        return [path]
    origins = {
        origin.path
        for job in versions.before.writers.get(old.id, ())
        for origin in columns_of(job).edges.get(ColumnRef(old.id, path), ())
    }
    known = versions.before.record(old.id).columns
    return [
        output.path
        for job in versions.after.writers.get(new.id, ())
        for output, sources in columns_of(job).edges.items()
        if output.path not in known and origins and origins <= {each.path for each in sources}
    ]


def _lowered_by_writer(
    lineage: Lineage, held: _Held, dataset: Dataset
) -> Iterator[tuple[str, str]]:
    """Each path that a model declares below the protected class that flows into it, unmasked."""
    if dataset.is_source or not dataset.classifications:
        return
    for job in lineage.writers.get(dataset.id, ()):
        columns = columns_of(job)
        for path, declared in dataset.classifications.items():
            levels = [
                classified.level
                for output, origins in columns.edges.items()
                if _overlap(output.path, path) and output not in columns.masked
                for origin in origins
                for inner, classified in _exposed(held, origin.dataset).items()
                if not inner or _overlap(inner, _origin_of(path, output, origin, job))
            ]
            if _rank(highest := max(levels, key=_rank, default=declared)) > _rank(declared):
                yield path, highest


def _origin_of(path: str, output: ColumnRef, origin: ColumnRef, job: Job) -> str:
    """A field of a ROW that is passed on whole comes from the same field of its origin."""
    return (
        origin.path + path[len(output.path) :] if output in columns_of(job).copied else origin.path
    )


def _overlap(first: str, second: str) -> bool:
    return f"{first}.".startswith(f"{second}.") or f"{second}.".startswith(f"{first}.")


def _rank(level: str | None) -> int:
    return CLASSIFICATIONS.index(level) if level else -1

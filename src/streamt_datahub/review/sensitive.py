"""Finds protected data that newly reaches a sink, an exposure or another project, unmasked."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from streamt_datahub.classifications import classify, received
from streamt_datahub.model import (
    CLASSIFICATIONS,
    PROTECTED,
    Classified,
    ColumnRef,
    Dataset,
    DatasetId,
    Job,
)
from streamt_datahub.review.lineage import Lineage, columns_of, edges_of, is_complete, reachable
from streamt_datahub.review.versions import Versions

# By dataset and path. The path "" stands for the columns that are not known.
_Held = Mapping[DatasetId, Mapping[str, Classified]]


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
    past_new_data = _past_new_data(versions, had, has)
    flows = []
    for reader in after.jobs.values():
        pipeline, earlier = after.project_of[reader.id], versions.earlier_job(reader)
        if earlier and _tables(reader, after) - _tables(earlier, before):
            earlier = None  # The same data now goes somewhere else.
        known = {
            (each.dataset.id, each.path): (_rank(each.level), each.is_certain)
            for each in (_flows(before, had, earlier) if earlier else ())
        }
        for flow in _flows(after, has, reader):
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


def _flows(lineage: Lineage, held: _Held, reader: Job) -> Iterator[Flow]:
    for (key, path), (level, is_masked, is_certain, _) in received(reader, held):
        if level not in PROTECTED or is_masked:
            continue
        writers = lineage.writers.get(key, [])
        projects = {job.id.project for job in writers}
        if key in lineage.models and key in lineage.project_of:
            projects.add(lineage.project_of[key].id)
        if not reader.own_topic or projects - {reader.id.project}:
            yield Flow(lineage.datasets[key], path, level, reader, is_certain)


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
    for pipeline in after.pipelines:
        for key, dataset in pipeline.datasets.items():
            old = versions.earlier_view(key, pipeline)
            found = dict(_lowered_by_writer(after, has, dataset))
            if old:
                for path, level in _lowered_by_writer(before, had, old):
                    now, then = dataset.classifications.get(path), old.classifications[path]
                    if _rank(found.get(path)) <= _rank(level) and _rank(now) >= _rank(then):
                        found.pop(path, None)
                for path, level in old.classifications.items():
                    if level in PROTECTED and _still_has(after, dataset, old, path):
                        held = has.get(key, {}).get(path)
                        if _rank(held.level if held else None) < _rank(level):
                            found[path] = max(level, found.get(path, level), key=_rank)
            for path, level in sorted(found.items()):
                yield Lowered(dataset, path, level, dataset.classifications.get(path))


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


def _still_has(lineage: Lineage, dataset: Dataset, old: Dataset, path: str) -> bool:
    """False if the column went together with its class."""
    if lineage.has_known_record(dataset.id):
        return not lineage.record(dataset.id).lacks(path)
    was_listed, is_listed = (path in each.record.columns for each in (old, dataset))
    return is_listed or not was_listed or not dataset.declared


def _rank(level: str | None) -> int:
    return CLASSIFICATIONS.index(level) if level else -1

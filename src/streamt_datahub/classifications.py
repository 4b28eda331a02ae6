"""Carries each column's class along the edges of several Pipelines.

The highest class wins, and unmasked data wins over masked. The model that writes a column may lower
its class by declaring one. Every other declaration can only raise it.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from streamt_datahub.model import (
    CLASSIFICATIONS,
    MOST_PATH_LENGTH,
    PROTECTED,
    Classified,
    ColumnRef,
    DatasetId,
    Job,
    JobColumns,
    Pipeline,
    ProjectId,
    Record,
    holders,
)

# Stands for any column, past a job whose columns are not fully known.
_ANY = ""
_UNKNOWN = JobColumns("unknown")
_OTHER_ROW = {"before": "after", "after": "before"}

_Held = dict[str, Classified]


@dataclass
class _State:
    """What is declared of one dataset, and what it is found to hold."""

    # Each with the classes that its own model declares.
    writers: list[tuple[Job, Mapping[str, str]]] = field(default_factory=list)
    readers: dict[DatasetId, None] = field(default_factory=dict)
    declared: list[tuple[str, Classified]] = field(default_factory=list)
    # The topics that only an instance or a fabric keeps apart from this one, which nothing writes.
    namesakes: list[DatasetId] = field(default_factory=list)
    held: _Held = field(default_factory=dict)
    # The classified fields inside each column or field.
    inside: dict[str, list[str]] = field(default_factory=dict)
    # The paths whose every origin is masked, whether they have a class or not.
    masked: set[str] = field(default_factory=set)


def classify(pipelines: Sequence[Pipeline]) -> dict[DatasetId, _Held]:
    """What each dataset holds, by path. A dataset that holds no classified data is left out."""
    if not any(_declared(pipeline) for pipeline in pipelines):
        return {}
    states = _states(sorted(pipelines, key=lambda each: each.id))
    waiting = dict.fromkeys(states, 0)
    for state in states.values():
        for reader in state.readers:
            waiting[reader] += 1
    ready = deque(key for key in states if not waiting[key])
    while ready:
        key = ready.popleft()
        _update(key, states)
        for reader in states[key].readers:
            waiting[reader] -= 1
            if not waiting[reader]:
                ready.append(reader)
    # What is left lies on a circle or past one. Classes only rise, so this ends.
    pending = {key: None for key in states if waiting[key]}
    while pending:
        batch, pending = pending, {}
        for key in batch:
            if _update(key, states):
                pending |= states[key].readers
    return {key: dict(sorted(state.held.items())) for key, state in states.items() if state.held}


def received(
    job: Job, held: Mapping[DatasetId, Mapping[str, Classified]]
) -> Iterator[tuple[ColumnRef, Classified]]:
    """The classified input columns that a job reads or may read, given what `classify` found.

    An exposure that declares no columns reads them all.
    """
    columns = job.columns or _UNKNOWN
    takes_all = job.is_exposure and job.columns is None
    for key in sorted(job.inputs):
        reads = (
            {path for dataset, path in columns.reads if dataset == key} if key in held else set()
        )
        enclosing = {holder for path in reads for holder in holders(path)}
        for path, classified in held.get(key, {}).items():
            around = path, *holders(path)
            if takes_all or path in enclosing or not reads.isdisjoint(around):
                yield ColumnRef(key, path), classified
            elif columns.withheld.isdisjoint(ColumnRef(key, each) for each in around) and (
                columns.state != "complete" or (path == _ANY and reads)
            ):
                yield ColumnRef(key, path), classified._replace(is_certain=False)


def _declared(pipeline: Pipeline) -> list[tuple[DatasetId, str, Classified]]:
    """Every declared class. A file's dataset may have only a tag, which names no column."""
    found = [
        (key, path, Classified(level))
        for job in pipeline.jobs.values()
        for path, level in job.classifications.items()
        for key in job.inputs
    ]
    for key, dataset in pipeline.datasets.items():
        for path, level in dataset.classifications.items():
            found.append((key, path, Classified(level)))
        if dataset.place is None and not dataset.classifications:
            levels = (tag.text for tag in dataset.tags if tag.text in PROTECTED)
            found += ((key, _ANY, Classified(level, is_certain=False)) for level in levels)
    return found


def _states(pipelines: Sequence[Pipeline]) -> dict[DatasetId, _State]:
    states = {key: _State() for key in sorted({key for p in pipelines for key in p.datasets})}
    for pipeline in pipelines:
        for key, path, classified in _declared(pipeline):
            states[key].declared.append((path, classified))
        for _, job in sorted(pipeline.jobs.items()):
            own = pipeline.datasets[job.own_topic].classifications if job.own_topic else {}
            for output in job.outputs:
                states[output].writers.append((job, own))
                for key in _inputs_of(job, output):
                    states[key].readers[output] = None
            for column in _classified_inputs(job, own):
                states[column.dataset].declared.append((column.path, Classified(own[column.path])))
    for pipeline in pipelines:
        for key, dataset in pipeline.datasets.items():
            states[key].declared += _declared_in_other_row(states[key], dataset.record)
    _link_namesakes(pipelines, states)
    for state in states.values():
        # A model may classify a column that it reads and does not write.
        absent = [job.columns.writes.lacks for job, _ in state.writers if job.columns]
        if absent and len(absent) == len(state.writers):
            state.declared = [
                (path, classified)
                for path, classified in state.declared
                if path == _ANY or not all(lacks(path) for lacks in absent)
            ]
    return states


def _link_namesakes(pipelines: Sequence[Pipeline], states: Mapping[DatasetId, _State]) -> None:
    """In a review, a source may be another project's topic of its name, wherever that is."""
    topics: dict[str, dict[DatasetId, set[ProjectId]]] = {}
    for pipeline in pipelines:
        for key, dataset in pipeline.datasets.items():
            if dataset.kind != "destination":
                topics.setdefault(dataset.physical_name, {}).setdefault(key, set()).add(pipeline.id)
    for pipeline in pipelines:
        for key, dataset in pipeline.datasets.items() if pipeline.origin == "project" else ():
            if dataset.is_source and not states[key].writers:
                for other, projects in topics[dataset.physical_name].items():
                    if pipeline.id not in projects:
                        states[key].namesakes.append(other)
                        states[other].readers[key] = None


def in_other_row(path: str) -> str | None:
    """A change event's `before.email` is an earlier value of its `after.email`."""
    row, _, inner = path.partition(".")
    return f"{_OTHER_ROW[row]}.{inner}" if inner and row in _OTHER_ROW else None


def _declared_in_other_row(state: _State, record: Record) -> list[tuple[str, Classified]]:
    return [
        (other, classified)
        for path, classified in dict.fromkeys(state.declared)
        if (other := in_other_row(path)) and other.partition(".")[0] in record.columns
        if not record.lacks(other)
    ]


def _classified_inputs(job: Job, own: Mapping[str, str]) -> list[ColumnRef]:
    """The columns that a model classifies, reads and does not write, as in `MD5(card) AS token`."""
    if not own or not job.columns:
        return []
    written = {column.path for column in job.columns.edges}
    return sorted(c for c in job.columns.reads if c.path in own and c.path not in written)


def _inputs_of(job: Job, output: DatasetId) -> Iterable[DatasetId]:
    routes = job.routes
    return job.inputs if routes is None else [k for k in job.inputs if output in routes.get(k, ())]


def _update(key: DatasetId, states: Mapping[DatasetId, _State]) -> bool:
    """Work out what a dataset holds from what its inputs hold. Say whether that changed."""
    state = states[key]
    held = dict(state.held)
    masks = [_masked_outputs(job, key, states) for job, _ in state.writers]
    state.masked = set.intersection(*masks) if masks else set()
    for job, own in state.writers:
        for path, classified in _inherited(job, key, states):
            declared = next((own[each] for each in (path, *holders(path)) if each in own), None)
            if declared is None or (declared == classified.level and classified.is_certain):
                _keep_higher(held, path, classified)
    for path, classified in state.declared:
        _keep_higher(held, path, classified._replace(is_masked=_is_masked(state, path)))
    for other in state.namesakes:
        for path, classified in states[other].held.items():
            if _is_exposed(classified):
                origin = ColumnRef(other, path)
                _keep_higher(held, path, classified._replace(is_certain=False, origin=origin))
    if held == state.held:
        return False
    state.held, state.inside = held, {}
    for path in held:
        for holder in holders(path):
            state.inside.setdefault(holder, []).append(path)
    return True


def _masked_outputs(job: Job, key: DatasetId, states: Mapping[DatasetId, _State]) -> set[str]:
    columns = job.columns or _UNKNOWN
    masked = {each.path for each in columns.masked if each.dataset == key}
    if any(states[each].masked for each in job.inputs):
        masked.update(
            output.path
            for output, origins in columns.edges.items()
            if output.dataset == key and origins
            if columns.state == "complete" or output in columns.copied
            if all(_is_masked(states[dataset], path) for dataset, path in origins)
        )
    return masked


def _is_masked(state: _State, path: str) -> bool:
    return not state.masked.isdisjoint((path, *holders(path)))


def _inherited(
    job: Job, key: DatasetId, states: Mapping[DatasetId, _State]
) -> Iterator[tuple[str, Classified]]:
    """The classes that reach one output of a job, by path."""
    inputs = [each for each in _inputs_of(job, key) if states[each].held]
    if not inputs:
        return
    columns = job.columns or _UNKNOWN
    for output, origins in columns.edges.items():
        if output.dataset != key:
            continue
        for dataset, origin in sorted(origins):
            state = states[dataset]
            for path in _related(state, origin):
                is_field = output in columns.copied and path.startswith(f"{origin}.")
                target = output.path + path[len(origin) :] if is_field else output.path
                level, is_masked, is_certain, _ = state.held[path]
                is_masked |= output in columns.masked
                classified = Classified(level, is_masked, is_certain, ColumnRef(dataset, path))
                yield target if len(target) < MOST_PATH_LENGTH else output.path, classified
    if columns.state != "complete":
        for column in _unaccounted(job, inputs, states):
            level = states[column.dataset].held[column.path].level
            yield _ANY, Classified(level, is_certain=False, origin=column)


def _related(state: _State, path: str) -> list[str]:
    """The classified paths that a read of this one includes: itself, its holders and its fields."""
    if not state.held:
        return []
    is_declared = any(path in own for _, own in state.writers)
    around = (path, *holders(path), *([] if is_declared else [_ANY]))
    return [each for each in around if each in state.held] + state.inside.get(path, [])


def _unaccounted(
    job: Job, inputs: Sequence[DatasetId], states: Mapping[DatasetId, _State]
) -> Iterator[ColumnRef]:
    """The protected input columns that a job may write in a way that its edges do not show."""
    columns = job.columns or _UNKNOWN
    accounted = set(columns.withheld)
    # In SQL, an output without origins may be one whose origins are not known.
    is_traced = (origins or out in columns.masked for out, origins in columns.edges.items())
    if job.kind == "connect" or all(is_traced):
        accounted.update(*columns.edges.values())
    for dataset in sorted(inputs):
        for path, classified in states[dataset].held.items():
            around = (ColumnRef(dataset, each) for each in (path, *holders(path)))
            if _is_exposed(classified) and accounted.isdisjoint(around):
                yield ColumnRef(dataset, path)


def _keep_higher(held: _Held, path: str, classified: Classified) -> None:
    if path not in held or _rank(classified) > _rank(held[path]):
        held[path] = classified


def _is_exposed(classified: Classified) -> bool:
    return classified.level in PROTECTED and not classified.is_masked


def _rank(classified: Classified) -> tuple[bool, bool, int]:
    level = CLASSIFICATIONS.index(classified.level)
    return _is_exposed(classified), classified.is_certain, level

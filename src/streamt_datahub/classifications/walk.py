"""Takes classified data from dataset to dataset, until nothing more arrives anywhere."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS, PROTECTED
from streamt_datahub.base.system import ReviewError
from streamt_datahub.classifications.arrivals import ANY, Arrival, Held, exposure_of, rank_of
from streamt_datahub.classifications.declared import declared_classes, in_other_row
from streamt_datahub.classifications.steps import (
    TAKE_RECORDS,
    UNKNOWN,
    accounted_inputs,
    mask_of,
    possibly,
    through_edge,
)
from streamt_datahub.model import (
    Classified,
    ColumnRef,
    DatasetId,
    Job,
    Pipeline,
    ProjectId,
    holders,
)

# Past a job whose columns are not known, each origin may be in each column.
MOST_ARRIVALS = 2_000_000
_TOO_MANY = (
    f"classified data may take more than {MOST_ARRIVALS:,} ways from an origin to a column; "
    "correct the SQL whose columns are not known, or give fewer projects"
)


class Lowering(NamedTuple):
    """Unmasked data in a column for which the model that writes it declares a lower class."""

    arrival: Arrival
    # The column or field with that declaration, and its class.
    path: str
    level: str


class Followed(NamedTuple):
    held: Held
    lowerings: list[Lowering]


class _Writer(NamedTuple):
    """A job, and what it does for one of its outputs."""

    job: Job
    # The classes that its model declares.
    own: Mapping[str, str]
    inputs: list[DatasetId]
    edges: list[tuple[ColumnRef, frozenset[ColumnRef]]]
    accounted: frozenset[ColumnRef]


@dataclass
class _State:
    """What is declared of one dataset, and what it is found to hold."""

    writers: list[_Writer] = field(default_factory=list)
    readers: dict[DatasetId, None] = field(default_factory=dict)
    starts: list[Arrival] = field(default_factory=list)
    # The topics that only an instance or a fabric keeps apart from this one, which nothing writes.
    namesakes: list[DatasetId] = field(default_factory=list)
    primary_key: set[str] = field(default_factory=set)
    # By path, and then by origin if origins are kept apart.
    held: dict[str, dict[object, Arrival]] = field(default_factory=dict)
    # The classified fields inside each column or field.
    inside: dict[str, list[str]] = field(default_factory=dict)
    # The weakest mask of each path whose every origin is masked, whether it has a class or not.
    masks: dict[str, str] = field(default_factory=dict)
    lowerings: list[Lowering] = field(default_factory=list)


def classify(pipelines: Sequence[Pipeline]) -> dict[DatasetId, dict[str, Classified]]:
    """The class of what each dataset holds, by path. One without classified data is left out."""
    held = _Walk(pipelines, None, keeps_origins=False, lowers=True, lowest=PROTECTED[0]).run().held
    return {
        key: {
            path: Classified(only.level, only.mask is not None, only.is_certain)
            for path, (only,) in paths.items()
        }
        for key, paths in held.items()
    }


def follow(
    pipelines: Sequence[Pipeline],
    starts: Iterable[Arrival] | None = None,
    lowers: bool = True,
    lowest: str = PROTECTED[0],
) -> Followed:
    """Where the data of each origin of the class `lowest` or above goes.

    `starts` stand in for the classes that are declared. Without `lowers`, the data is followed
    whatever class a model gives it.
    """
    return _Walk(pipelines, starts, keeps_origins=True, lowers=lowers, lowest=lowest).run()


class _Walk:
    def __init__(
        self,
        pipelines: Sequence[Pipeline],
        starts: Iterable[Arrival] | None,
        keeps_origins: bool,
        lowers: bool,
        lowest: str,
    ) -> None:
        # Data of a lower class is not followed where it is only possible, nor by its origin.
        self._levels = CLASSIFICATIONS[rank_of(lowest) :]
        pipelines = sorted((each.with_error_jobs() for each in pipelines), key=lambda e: e.id)
        self._keeps_origins, self._is_given, self._size = keeps_origins, starts is not None, 0
        if starts is None:
            starts = (each for pipeline in pipelines for each in declared_classes(pipeline))
        starts = [each for each in starts if each.level in self._levels or not keeps_origins]
        self._states = _states(pipelines, lowers) if starts else {}
        for each in starts:
            self._states[each.column.dataset].starts.append(each)
        if starts and not self._is_given:
            _complete_declarations(pipelines, self._states)

    def run(self) -> Followed:
        states = self._states
        waiting = dict.fromkeys(states, 0)
        for state in states.values():
            for reader in state.readers:
                waiting[reader] += 1
        ready = deque(key for key in states if not waiting[key])
        while ready:
            key = ready.popleft()
            self._update(key)
            for reader in states[key].readers:
                waiting[reader] -= 1
                if not waiting[reader]:
                    ready.append(reader)
        # What is left lies on a circle or past one. Classes only rise, so this ends.
        pending = {key: None for key in states if waiting[key]}
        while pending:
            batch, pending = pending, {}
            for key in batch:
                if self._update(key):
                    pending |= states[key].readers
        held = {
            key: {
                path: list(state.held[path].values()) for path in sorted(state.held, key=_any_last)
            }
            for key, state in states.items()
            if state.held
        }
        return Followed(held, [each for state in states.values() for each in state.lowerings])

    def _update(self, key: DatasetId) -> bool:
        """Work out what a dataset holds from what its inputs hold. Say whether that changed."""
        state = self._states[key]
        state.masks, state.lowerings = self._masks(key), []
        # A list, since an exposure may write the topic that it reads.
        arrivals = [each for writer in state.writers for each in self._written(writer, key)]
        changes = [self._keep(state, each) for each in arrivals]
        changes += [self._start(state, each) for each in state.starts]
        for other in state.namesakes:
            for each in _all(self._states[other]):
                if each.level in self._levels:
                    column = ColumnRef(key, each.column.path)
                    changes.append(self._keep(state, possibly(each, None, column)))
        return any(changes)

    def _start(self, state: _State, start: Arrival) -> bool:
        """A declaration is no origin if it only repeats the class of what flows in."""
        if not self._is_given:
            path = start.column.path
            if mask := _mask_at(state, path):
                start = replace(start, mask=mask, is_copy=False)
            if any(_weight(each) >= _weight(start) for each in state.held.get(path, {}).values()):
                return False
        return self._keep(state, start)

    def _keep(self, state: _State, arrival: Arrival) -> bool:
        """Keep the arrival unless a weightier one is there. Say whether it was kept."""
        path = arrival.column.path
        if path not in state.held:
            state.held[path] = {}
            for holder in holders(path):
                state.inside.setdefault(holder, []).append(path)
        origin = (arrival.origin, arrival.field) if self._keeps_origins else None
        kept = state.held[path].get(origin)
        if kept and _weight(arrival) <= _weight(kept):
            return False
        state.held[path][origin] = arrival
        return True

    def _written(self, writer: _Writer, key: DatasetId) -> Iterator[Arrival]:
        """What a job writes to one output, with the classes that its model declares."""
        own = writer.own
        for arrival in self._inherited(writer, key):
            self._size += 1
            if self._size > MOST_ARRIVALS and self._keeps_origins:
                raise ReviewError("too-large", "classification", _TOO_MANY)
            path = arrival.column.path
            declaring = next((e for e in (path, *holders(path)) if e in own), None) if own else None
            if not declaring or own[declaring] == arrival.level:
                yield arrival
            elif self._keeps_origins:
                level = min(arrival.level, own[declaring], key=rank_of)
                if level != arrival.level and arrival.is_exposed:
                    self._states[key].lowerings.append(Lowering(arrival, declaring, level))
                if level in self._levels:
                    yield replace(arrival, level=level)

    def _inherited(self, writer: _Writer, key: DatasetId) -> Iterator[Arrival]:
        job, states = writer.job, self._states
        inputs = [each for each in writer.inputs if states[each].held]
        if not inputs:
            return
        columns, anywhere = job.columns or UNKNOWN, ColumnRef(key, ANY)
        for output, origins in writer.edges:
            for dataset, read in sorted(origins.difference(columns.counted.get(output, ()))):
                for before in _related(states[dataset], read):
                    arrival = through_edge(before, job, read, output)
                    if arrival.mask == "null":
                        continue
                    yield arrival
                    if columns.is_misnamed and arrival.level in self._levels:
                        yield replace(possibly(before, job, anywhere), mask=arrival.mask)
        unplaced = [each for dataset in inputs for each in self._unplaced(writer, dataset)]
        yield from (possibly(each, job, anywhere) for each in unplaced)
        # A class that the model gives to such a column says that this data is not in it.
        for path in writer.own if unplaced and columns.state != "complete" else ():
            if (column := ColumnRef(key, path)) not in columns.edges:
                yield from (possibly(each, job, column) for each in unplaced)

    def _unplaced(self, writer: _Writer, key: DatasetId) -> Iterator[Arrival]:
        """The protected data of an input that a job may write in a way that no edge shows."""
        job, state = writer.job, self._states[key]
        columns = job.columns or UNKNOWN
        in_key: set[str] = set()
        if job.kind in ("gateway", "kafka_streams") and state.primary_key:
            # These keep each record's key, whatever they mask or leave out of its value.
            copied = {output.path for output in columns.copied}
            in_key = state.primary_key - copied
        passes_any = job.kind in TAKE_RECORDS and ANY in state.held
        if columns.state == "complete" and not (in_key or passes_any):
            return
        for path, arrivals in state.held.items():
            around = path, *holders(path)
            is_accounted = columns.state == "complete" or any(
                (key, each) in writer.accounted for each in around
            )
            if not is_accounted or not in_key.isdisjoint(around) or (passes_any and path == ANY):
                yield from (each for each in arrivals.values() if each.level in self._levels)

    def _masks(self, key: DatasetId) -> dict[str, str]:
        found = [self._masks_of(writer, key) for writer in self._states[key].writers]
        return {
            path: max((each[path] for each in found), key=exposure_of)
            for path in (found[0] if found else ())
            if all(path in each for each in found)
        }

    def _masks_of(self, writer: _Writer, key: DatasetId) -> dict[str, str]:
        job, states = writer.job, self._states
        columns, masks = job.columns or UNKNOWN, dict[str, str]()
        if columns.is_misnamed:
            return masks
        for output, origins in writer.edges if any(states[e].masks for e in writer.inputs) else ():
            if origins and (columns.state == "complete" or output in columns.copied):
                inherited = (_mask_at(states[dataset], path) for dataset, path in origins)
                if weakest := max(inherited, key=exposure_of):
                    masks[output.path] = weakest
        # Nothing that is declared on a destination could be masked.
        for output in columns.masked if job.own_topic == key else ():
            if mask := min(masks.get(output.path), mask_of(job, output), key=exposure_of):
                masks[output.path] = mask
        return masks


def _states(pipelines: Sequence[Pipeline], lowers: bool) -> dict[DatasetId, _State]:
    states = {key: _State() for key in sorted({key for p in pipelines for key in p.datasets})}
    for pipeline in pipelines:
        for key, dataset in pipeline.datasets.items():
            states[key].primary_key.update(dataset.primary_key)
        for _, job in sorted(pipeline.jobs.items()):
            topic = job.own_topic if lowers else None
            own = pipeline.as_declared(pipeline.datasets[topic]).classifications if topic else {}
            for output, writer in _writers(job, own).items():
                states[output].writers.append(writer)
                for key in writer.inputs:
                    states[key].readers[output] = None
    _link_namesakes(pipelines, states)
    return states


def _writers(job: Job, own: Mapping[str, str]) -> dict[DatasetId, _Writer]:
    columns = job.columns or UNKNOWN
    accounted = frozenset() if columns.state == "complete" else accounted_inputs(job)
    writers = {output: _Writer(job, own, [], [], accounted) for output in job.outputs}
    for key in sorted(job.inputs):
        for output in job.outputs if job.routes is None else job.routes.get(key, ()):
            writers[output].inputs.append(key)
    for edge in columns.edges.items():
        if writer := writers.get(edge[0].dataset):
            writer.edges.append(edge)
    return writers


def _link_namesakes(pipelines: Sequence[Pipeline], states: Mapping[DatasetId, _State]) -> None:
    """Let each unwritten source possibly inherit from other projects' topics of its name.

    In a review, a source may be another project's topic of its name, wherever that is.
    """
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


def _complete_declarations(
    pipelines: Sequence[Pipeline], states: Mapping[DatasetId, _State]
) -> None:
    """Add a change event's other row, and drop each column that its writers certainly lack."""
    for pipeline in pipelines:
        for key, dataset in pipeline.datasets.items():
            record, starts = dataset.record, states[key].starts
            for path, level in dict.fromkeys((e.column.path, e.level) for e in starts):
                other = in_other_row(path)
                if other and other.partition(".")[0] in record.columns and not record.lacks(other):
                    starts.append(Arrival(ColumnRef(key, other), ColumnRef(key, other), level))
    for state in states.values():
        records = [(each.job.columns or UNKNOWN).writes for each in state.writers]
        # The topic of an error job may have other writers, as any source may.
        if any(each.job.own_topic for each in state.writers):
            state.starts = [
                each
                for each in state.starts
                if each.column.path == ANY or not all(e.lacks(each.column.path) for e in records)
            ]


def _any_last(path: str) -> tuple[bool, str]:
    return path == ANY, path


def _all(state: _State) -> list[Arrival]:
    return [each for arrivals in state.held.values() for each in arrivals.values()]


def _related(state: _State, path: str) -> list[Arrival]:
    """What a read of this path includes: the data in it, in its holders and in its fields."""
    if not state.held:
        return []
    is_declared = any(
        path in each.own and not (each.job.columns or UNKNOWN).is_misnamed for each in state.writers
    )
    around = (path, *holders(path), *([] if is_declared else [ANY]))
    paths = [each for each in around if each in state.held] + state.inside.get(path, [])
    return [arrival for each in paths for arrival in state.held[each].values()]


def _mask_at(state: _State, path: str) -> str | None:
    return next((state.masks[e] for e in (path, *holders(path)) if e in state.masks), None)


def _weight(arrival: Arrival) -> tuple[bool, bool, int, int]:
    return (
        arrival.is_exposed,
        arrival.is_certain,
        rank_of(arrival.level),
        exposure_of(arrival.mask),
    )

"""Says which place where data leaves is the same place before and after a change."""

from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from streamt_datahub.classifications import Arrival
from streamt_datahub.model import DatasetId, Job, ProjectId
from streamt_datahub.review.data.roots import TracedChange
from streamt_datahub.review.lineage import Lineage

# Through a sink, an exposure or an error job; or to another project, whose job names the column or
# only has access to its topic.
Way = Literal["sink", "exposure", "errors", "names", "access"]
# A sink has another server, an exposure another owner or type, or a sink whose destination is not
# known another configuration.
Difference = Literal["address", "reader", "settings"]


class Exit(NamedTuple):
    """Data in an input column of the job through which it leaves."""

    way: Way
    reader: Job
    arrival: Arrival


class Exits:
    """Gives places keys. An old and a new place are the same if they have a key in common."""

    def __init__(self, change: TracedChange) -> None:
        self._change, self._versions = change, change.versions
        pairs = [
            (job, self._versions.earlier_job(job)) for job in self._versions.after.jobs.values()
        ]
        self._projects = {job.id.project: old.id.project for job, old in pairs if old}
        self._old_projects = {each.id for each in change.before.pipelines}
        # The exposures that are still there, as the same kind of reader.
        self._kept = {old.id for job, old in pairs if old and _is_same_reader(old, job)}

    def earlier_project(self, project: ProjectId) -> ProjectId:
        return project if project in self._old_projects else self._projects.get(project, project)

    def then(self, exit_: Exit) -> Iterator[Hashable]:
        """Every key of an exit of OLD."""
        way, job, arrival = exit_
        topic = arrival.column.dataset
        if way == "access":
            yield way, job.id.project, topic
        elif way == "names":
            yield way, job.id.project
        elif way == "errors":
            yield from (job.id, *job.outputs)
        elif way == "exposure":
            yield job.id
            if job.id not in self._kept:
                yield _reader(job)
        else:
            yield job.id
            if job.target:
                yield job.target.settings, topic
                for table in _tables(job, topic, self._change.before):
                    yield job.target.address, table

    def now(self, exit_: Exit) -> list[list[Hashable]]:
        """For each place that an exit of NEW leads to, the keys that it would have had in OLD."""
        way, job, arrival = exit_
        topic, project = arrival.column.dataset, self.earlier_project(job.id.project)
        if way == "access":
            return [[(way, project, self._change.earlier(topic))]]
        if way == "names":
            return [[(way, project)]]
        if way == "errors":
            return self._error_topics(job, project)
        earlier = self._versions.earlier_job(job)
        if way == "sink":
            return self._destinations(job, earlier, topic)
        is_same = earlier and _is_same_reader(earlier, job)
        return [[earlier.id if earlier and is_same else _reader(job)]]

    def _error_topics(self, job: Job, project: ProjectId) -> list[list[Hashable]]:
        """A topic that takes the place of another, and is not known from before, was renamed."""
        before = self._change.before
        earlier = before.jobs.get(job.id._replace(project=project))
        same: list[Hashable] = [earlier.id] if earlier else []
        if earlier and len(job.outputs) > max(len(earlier.outputs), 1):
            same = []
        topics = map(self._change.earlier, job.outputs)
        return [[key] if key in before.datasets else same for key in topics] or [same]

    def _destinations(
        self, job: Job, earlier: Job | None, topic: DatasetId
    ) -> list[list[Hashable]]:
        change = self._change
        tables = _tables(job, topic, change.after)
        keys: list[Hashable] = []
        # A file has no configuration, so only its sink's name and tables can be compared.
        if earlier and not (job.target and earlier.target):
            had = {e for key in earlier.inputs for e in _tables(earlier, key, change.before)}
            keys += [earlier.id] if had.issuperset(tables) else []
        if not job.target:
            return [keys]
        # With the same settings, a table has another name only since its topic was renamed.
        keys.append((job.target.settings, change.earlier(topic)))
        return [[(job.target.address, table), *keys] for table in tables] or [keys]


def difference_of(change: TracedChange, job: Job) -> Difference | None:
    """What makes a sink or an exposure another place than it was, although no name shows it."""
    earlier = change.versions.earlier_job(job)
    if earlier and job.is_exposure and not _is_same_reader(earlier, job):
        return "reader"
    if not (earlier and job.target and earlier.target):
        return None
    if not job.outputs:
        return "settings" if job.target.settings != earlier.target.settings else None
    is_moved = job.outputs == earlier.outputs and job.target.address != earlier.target.address
    return "address" if is_moved else None


def _tables(job: Job, topic: DatasetId, lineage: Lineage) -> list[tuple[str, str]]:
    """The destinations of a sink's input, by the names that their platforms give them."""
    outputs = job.outputs if job.routes is None else job.routes.get(topic, ())
    return [(key.platform, lineage.datasets[key].physical_name) for key in outputs]


def _reader(exposure: Job) -> Hashable:
    return exposure.exposure_kind, frozenset(each.text for each in exposure.owners)


def _is_same_reader(old: Job, new: Job) -> bool:
    """Whether an exposure has the same type, and no other owner. A file may lack an owner."""
    had, has = ({each.text for each in job.owners} for job in (old, new))
    is_comparable = bool(old.place) == bool(new.place)
    return old.exposure_kind == new.exposure_kind and (has <= had or not is_comparable)

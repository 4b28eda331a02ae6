"""The lineage before and after a change, and which job or dataset is which across it."""

from collections.abc import Iterator, Sequence
from typing import cast

from streamt_datahub.model import Dataset, DatasetId, Job, JobId, Pipeline, ProjectId
from streamt_datahub.review.changes import Difference
from streamt_datahub.review.lineage import Lineage, is_build
from streamt_datahub.review.pairing import EntityId


class Versions:
    """Both lineages hold the neighbours too, which are the same on either side."""

    def __init__(self, before: Lineage, after: Lineage, changes: Sequence[Difference]) -> None:
        self.before, self.after = before, after
        self._earlier: dict[EntityId, EntityId] = {}
        self._earlier_jobs: dict[JobId, Job | None] = {}
        # The old ID of what the old settings would have put there, even if it is gone.
        self._moved_from: dict[EntityId, EntityId] = {}
        for change in changes:
            self._earlier |= {new.id: old.id for old, new, _ in change.renames}
            self._earlier |= {new: old for old, new in change.kept.items() if new != old}
            self._moved_from |= {new: old for old, new in change.new_ids.items() if new != old}
            self._add_models_of_file(change.old, change.new)
        self._prefer_old_writers({change.old.id for change in changes})
        self._old_projects = {each.id: each for each in before.pipelines}
        self._old_names = {
            (each.id, dataset.name): dataset
            for each in before.pipelines
            if not is_build(each)
            for dataset in each.declarations()
            if dataset.name
        }

    def _add_models_of_file(self, old: Pipeline, new: Pipeline) -> None:
        """In a file, a model with no SQL looks like a source. One that no job reads may be one."""
        if old.origin == "project":
            return
        read = {key for job in old.jobs.values() for key in job.inputs}
        for key, dataset in old.datasets.items():
            if key not in self.before.writers and (dataset.contract or key not in read):
                self.before.models.setdefault(key, dataset)
                if key in new.datasets:
                    self.after.models.setdefault(key, new.datasets[key])

    def _prefer_old_writers(self, changed: set[ProjectId]) -> None:
        """A neighbour that takes over a topic is given as it will be, and did not write it yet."""
        for key, jobs in self.before.writers.items():
            self.before.writers[key] = [each for each in jobs if each.id.project in changed] or jobs

    def earlier_job(self, job: Job) -> Job | None:
        """The same job before the change: by project and name, or else renamed or moved."""
        if job.id not in self._earlier_jobs:
            self._earlier_jobs[job.id] = self._find_earlier_job(job)
        return self._earlier_jobs[job.id]

    def _find_earlier_job(self, job: Job) -> Job | None:
        same = job.id._replace(project=self._earlier_project(job))
        for key in same, cast(JobId, self._earlier.get(job.id)):
            if found := self.before.jobs.get(key) or self.before.tests.get(key):
                return found
        writers = self.before.writers.get(job.own_topic, ()) if job.own_topic else ()
        return next((each for each in writers if each.id not in self.after.jobs), None)

    def has_same_sql(self, job: Job) -> bool:
        """Whether the job ran the same SQL, or had the same configuration, before the change."""
        earlier = self.earlier_job(job)
        return earlier is not None and earlier.sql_digest == job.sql_digest

    def _earlier_project(self, job: Job) -> ProjectId:
        return cast(ProjectId, self._earlier.get(job.id.project, job.id.project))

    def earlier_dataset(
        self, key: DatasetId, pipeline: Pipeline, name: str | None = None
    ) -> DatasetId:
        """What a project knew before the change as it now knows this one, however IDs moved.

        `name` chooses among the sources and the model that share the topic.
        """
        candidates = [
            each for each in self._candidates(key, pipeline, name) if each in self.before.datasets
        ]
        return next(filter(self.before.is_written, candidates), next(iter(candidates), key))

    def earlier_named(self, name: str, pipeline: Pipeline) -> Dataset | None:
        """The source or model that had this name in the project."""
        project = cast(ProjectId, self._earlier.get(pipeline.id, pipeline.id))
        return self._old_names.get((project, name))

    def _candidates(
        self, key: DatasetId, pipeline: Pipeline, name: str | None
    ) -> Iterator[DatasetId]:
        if same_name := self.earlier_named(name or pipeline.datasets[key].name or "", pipeline):
            yield same_name.id
        yield key
        for earlier in self._earlier, self._moved_from:
            yield cast(DatasetId, earlier.get(key, key))

    def earlier_view(
        self, key: DatasetId, pipeline: Pipeline, name: str | None = None
    ) -> Dataset | None:
        """The dataset as the same project declared it before the change, under `name` if it can."""
        if same_name := self.earlier_named(name or "", pipeline):
            return same_name
        old = self._old_projects.get(cast(ProjectId, self._earlier.get(pipeline.id, pipeline.id)))
        known = old.datasets if old else {}
        candidates = self._candidates(key, pipeline, name)
        return next((known[each] for each in candidates if each in known), None)

"""Finds the columns on which classes are declared."""

from collections.abc import Iterator, Mapping

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.classifications.arrivals import ANY, Arrival
from streamt_datahub.model import ColumnRef, Dataset, DatasetId, Job, Pipeline, holders

_OTHER_ROW = {"before": "after", "after": "before"}


def declared_classes(pipeline: Pipeline) -> Iterator[Arrival]:
    """Each class that a project declares, as data that starts in its column."""
    yield from direct_classes(pipeline)
    for _, job in sorted(pipeline.jobs.items()):
        yield from passed_on_fields(job, pipeline)


def direct_classes(pipeline: Pipeline) -> Iterator[Arrival]:
    """Each class in the one column that its declaration names."""
    for _, job in sorted(pipeline.jobs.items()):
        for path, level in job.classifications.items():
            yield from (_start(key, path, level) for key in job.inputs)
        if job.own_topic:
            own = pipeline.as_declared(pipeline.datasets[job.own_topic]).classifications
            for key, path in classified_inputs(job, own, pipeline.datasets):
                yield _start(key, path, own[path])
    for key, dataset in pipeline.datasets.items():
        for path, level in dataset.classifications.items():
            yield _start(key, path, level)
        # A file's dataset may have only a tag, which names no column.
        if dataset.place is None and not dataset.classifications:
            column = ColumnRef(key, ANY)
            for level in (tag.text for tag in dataset.tags if tag.text in PROTECTED):
                yield Arrival(column, column, level, is_certain=False, is_copy=False)


def classified_inputs(
    job: Job, own: Mapping[str, str], datasets: Mapping[DatasetId, Dataset]
) -> list[ColumnRef]:
    """The columns of its inputs that a model classifies and does not write.

    One is `card` in `MD5(card) AS token`.
    """
    if not own or not job.columns:
        return []
    written, reads = {column.path for column in job.columns.edges}, job.columns.reads

    def is_in_input(key: DatasetId, path: str) -> bool:
        if (key, path) in reads:
            return True
        if not written.isdisjoint(holders(path)):
            return False
        record = datasets[key].record
        is_inside_read = any((key, holder) in reads for holder in holders(path))
        return path in record.columns or (is_inside_read and not record.lacks(path))

    return [
        ColumnRef(key, path)
        for key in sorted(job.inputs)
        for path in own
        if path not in written and is_in_input(key, path)
    ]


def passed_on_fields(job: Job, pipeline: Pipeline) -> Iterator[Arrival]:
    """The fields that a model classifies in a source's ROW which it passes on whole.

    A source cannot classify one field by itself, so this is how its other readers learn of it.
    """
    if not job.columns or not job.own_topic:
        return
    datasets = pipeline.datasets
    for path, level in pipeline.as_declared(datasets[job.own_topic]).classifications.items():
        for holder in holders(path) if level in PROTECTED else ():
            if (output := ColumnRef(job.own_topic, holder)) in job.columns.copied:
                for key, row in sorted(job.columns.edges[output]):
                    field = row + path[len(holder) :]
                    if datasets[key].is_source and not datasets[key].record.lacks(field):
                        yield _start(key, field, level)


def in_other_row(path: str) -> str | None:
    """The same field in the other row of a change event, if the path lies in one of them.

    A change event's `before.email` is an earlier value of its `after.email`.
    """
    row, _, inner = path.partition(".")
    return f"{_OTHER_ROW[row]}.{inner}" if inner and row in _OTHER_ROW else None


def _start(key: DatasetId, path: str, level: str) -> Arrival:
    column = ColumnRef(key, path)
    return Arrival(column, column, level)

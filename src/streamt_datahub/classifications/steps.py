"""Takes classified data through one job: into the columns that it writes, or into what it reads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from streamt_datahub.classifications.arrivals import ANY, Arrival, Held, exposure_of
from streamt_datahub.model import MOST_PATH_LENGTH, ColumnRef, DatasetId, Job, JobColumns, holders

UNKNOWN = JobColumns("unknown")
# The jobs that take each record whole, so that a column gets through whatever its name is.
TAKE_RECORDS = ("connect", "dead_letters", "gateway")


def through_edge(arrival: Arrival, job: Job, read: str, output: ColumnRef) -> Arrival:
    """The data in an output, which is computed from the input column or field `read`."""
    columns, held = job.columns or UNKNOWN, arrival.column.path
    is_copy, field, column = output in columns.copied, arrival.field, output
    if held.startswith(f"{read}."):
        path = output.path + held[len(read) :]
        is_copy = is_copy and len(path) < MOST_PATH_LENGTH
        column = ColumnRef(output.dataset, path) if is_copy else output
    elif held != read:
        field = _field_read(arrival, read)
    mask = min(arrival.mask, mask_of(job, column), key=exposure_of)
    is_copy = is_copy and arrival.is_copy and not (mask or columns.is_misnamed)
    return Arrival(
        column,
        arrival.origin,
        arrival.level,
        mask,
        arrival.is_certain,
        is_copy,
        field,
        job,
        arrival,
        arrival.doubt,
    )


def possibly(arrival: Arrival, job: Job | None, column: ColumnRef) -> Arrival:
    """The data in a column that it may reach, past a job."""
    doubt = arrival.doubt or job
    return replace(
        arrival,
        column=column,
        is_certain=False,
        is_copy=False,
        job=job,
        previous=arrival,
        doubt=doubt,
    )


def mask_of(job: Job, output: ColumnRef) -> str | None:
    """The method by which a job masks an output, or what holds it, for every role."""
    columns = job.columns or UNKNOWN
    if not columns.masked:
        return None
    for path in output.path, *holders(output.path):
        if (column := ColumnRef(output.dataset, path)) in columns.masked:
            # A sink blanks the value whatever the method, as Flink does if it is no text.
            is_blank = job.kind == "connect" or not columns.edges.get(column, True)
            return "null" if is_blank else job.masks[path].method
    return None


def accounted_inputs(job: Job) -> frozenset[ColumnRef]:
    """The input columns that a job is known to write only where its edges say."""
    columns = job.columns or UNKNOWN
    # In SQL, an output without origins may be one whose origins are not known.
    is_traced = (origins or out in columns.masked for out, origins in columns.edges.items())
    if job.kind == "connect" or all(is_traced):
        return columns.withheld.union(*columns.edges.values())
    return columns.withheld


def received(job: Job, held: Held) -> Iterator[Arrival]:
    """The classified data that a job reads or may read, each in its input column.

    A sink reads what gets past its transforms. An exposure that declares no columns reads them all.
    """
    inputs = sorted(key for key in job.inputs if key in held)
    columns = job.columns or UNKNOWN
    reads = _by_dataset(columns.reads if inputs else ())
    # What a sink reads without an edge may be written as a key or a header, and need not be.
    has_edges = inputs and job.kind == "connect" and columns.edges
    placed = _by_dataset(frozenset().union(*columns.edges.values())) if has_edges else reads
    for key in inputs:
        yield from _received_from(
            job, key, held[key], reads.get(key, set()), placed.get(key, set())
        )


def _received_from(
    job: Job,
    key: DatasetId,
    held: Mapping[str, Sequence[Arrival]],
    reads: set[str],
    placed: set[str],
) -> Iterator[Arrival]:
    columns = job.columns or UNKNOWN
    takes_all = job.is_exposure and job.columns is None
    takes_any = bool(reads) or job.kind in TAKE_RECORDS
    inside: dict[str, list[str]] = {}
    for read in sorted(placed):
        for holder in holders(read):
            inside.setdefault(holder, []).append(read)
    enclosing = {holder for read in reads - placed for holder in holders(read)}
    for path, arrivals in held.items():
        around = path, *holders(path)
        if takes_all or not placed.isdisjoint(around):
            yield from (replace(each, job=job, previous=each) for each in arrivals)
            continue
        for read in inside.get(path, ()):
            yield from (replace(narrowed(e, read), job=job, previous=e) for e in arrivals)
        is_read = path in enclosing or not reads.isdisjoint(around) or (path == ANY and takes_any)
        is_withheld = not columns.withheld.isdisjoint(ColumnRef(key, each) for each in around)
        if is_read or (columns.state != "complete" and not is_withheld):
            yield from (possibly(each, job, each.column) for each in arrivals)


def narrowed(arrival: Arrival, path: str) -> Arrival:
    """The data in one field of the arrival's column, or in one column that ANY stands for."""
    column = ColumnRef(arrival.column.dataset, path)
    return replace(arrival, column=column, field=_field_read(arrival, path))


def _field_read(arrival: Arrival, read: str) -> str:
    """The field of the origin that is read, given that `read` lies inside the arrival's column."""
    field = arrival.field + read[len(arrival.column.path) :]
    return field if arrival.is_copy and len(field) < MOST_PATH_LENGTH else arrival.field


def _by_dataset(columns: Iterable[ColumnRef]) -> dict[DatasetId, set[str]]:
    paths: dict[DatasetId, set[str]] = {}
    for key, path in columns:
        paths.setdefault(key, set()).add(path)
    return paths

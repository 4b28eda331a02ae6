"""Tells whether a value is computed as it was before a change.

A class is lowered for one computation, such as the year of a date, and says nothing of another.
"""

from collections.abc import Iterator
from typing import NamedTuple

from streamt_datahub.classifications import Arrival
from streamt_datahub.model import Job
from streamt_datahub.review.lineage import columns_of
from streamt_datahub.review.versions import Versions


class Computation(NamedTuple):
    job: Job
    # The digest of its expression, which depends on the paths of the columns that it takes.
    expression: int
    # The digest without those paths.
    form: int
    paths: frozenset[str]


def computation_in(step: Arrival) -> Computation | None:
    """What the last job did to the data, unless it passed it on or its SQL is not known."""
    if step.job is None:
        return None
    columns = columns_of(step.job)
    if step.column in columns.copied or step.column not in columns.expressions:
        return None
    paths = frozenset(each.path for each in columns.edges.get(step.column, ()))
    return Computation(
        step.job, columns.expressions[step.column], columns.forms[step.column], paths
    )


def is_recomputed(versions: Versions, old: Arrival, new: Arrival) -> bool:
    """Whether the last computation on the way is another. Renaming its input is no change."""
    was, now = (next(_computations(each), None) for each in (old, new))
    if was is None:  # The data was lowered as it is, and no computation shows more of it.
        return False
    if now is None:
        return True
    earlier = versions.earlier_job(now.job)
    is_renamed = was.paths != now.paths and earlier is not None and earlier.id == was.job.id
    return was.form != now.form if is_renamed else was.expression != now.expression


def _computations(arrival: Arrival) -> Iterator[Computation]:
    """From the last to the first."""
    step: Arrival | None = arrival
    while step:
        if found := computation_in(step):
            yield found
        step = step.previous

"""Follows the same data before and after a change, whatever its columns are called in between.

A class may be declared on any column, but the data comes from *roots*: the columns that no known
job computes from others. So the roots of NEW's classified columns are followed in both versions.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from streamt_datahub.base.class_names import PROTECTED
from streamt_datahub.classifications import ANY, Arrival, Held, follow
from streamt_datahub.model import MOST_PATH_LENGTH, ColumnRef, DatasetId, Job, holders
from streamt_datahub.review.data.places import with_error_jobs
from streamt_datahub.review.lineage import Lineage, columns_of
from streamt_datahub.review.versions import Versions

# A job, one of its outputs, and that output's origins.
_Edge = tuple[Job, ColumnRef, frozenset[ColumnRef]]


class TracedChange:
    """NEW's classified data, and where its roots go in each version."""

    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.classified = follow(versions.after.pipelines)
        self._roots: dict[ColumnRef, frozenset[ColumnRef]] = {}
        self._edges: dict[DatasetId, tuple[dict[str, list[_Edge]], dict[str, list[_Edge]]]] = {}
        self._earlier: dict[DatasetId, DatasetId] = {}

    @cached_property
    def before(self) -> Lineage:
        return with_error_jobs(self.versions.before)

    @cached_property
    def after(self) -> Lineage:
        return with_error_jobs(self.versions.after)

    @cached_property
    def roots_now(self) -> Held:
        starts = (_start(root, root) for root in self._all_roots)
        return follow(self.after.pipelines, starts, lowers=False).held

    @cached_property
    def roots_then(self) -> Held:
        """Each arrival has NEW's root as its origin."""
        starts = (
            _start(column, root)
            for root in self._all_roots
            if self._existed(column := ColumnRef(self.earlier(root.dataset), root.path))
        )
        return follow(self.before.pipelines, starts, lowers=False).held

    @cached_property
    def lowered_then(self) -> set[ColumnRef]:
        """OLD's columns whose class is below that of their data, by either version's classes."""
        old = (each.arrival.column for each in follow(self.before.pipelines).lowerings)
        new = (each.arrival.column for each in self.classified.lowerings)
        return {*old, *(ColumnRef(self.earlier(key), path) for key, path in new)}

    def earlier(self, key: DatasetId) -> DatasetId:
        """The dataset itself, or else the one that was renamed or moved to it."""
        if key not in self._earlier:
            found = (
                old
                for _, project in self.after.mentions[key]
                if (old := self.versions.earlier_dataset(key, project)) not in project.datasets
            )
            self._earlier[key] = key if key in self.before.datasets else next(found, key)
        return self._earlier[key]

    def roots_of(self, origin: ColumnRef) -> frozenset[ColumnRef]:
        if origin not in self._roots:
            roots, seen, pending = set(), {origin}, [origin]
            while pending:
                sources = set(self._sources(column := pending.pop()))
                if not sources:
                    roots.add(column)
                pending += sources - seen
                seen |= sources
            self._roots[origin] = frozenset(roots or [origin])  # On a circle, there may be none.
        return self._roots[origin]

    @cached_property
    def _all_roots(self) -> list[ColumnRef]:
        held, lowerings = self.classified
        origins = {a.origin for paths in held.values() for each in paths.values() for a in each}
        origins.update(each.arrival.origin for each in lowerings)
        return sorted({root for origin in origins for root in self.roots_of(origin)})

    def _sources(self, column: ColumnRef) -> Iterator[ColumnRef]:
        """The columns, one job upstream, whose values are in this one."""
        exact, inside = self._edges_into(column.dataset)
        around = (
            edge for path in (column.path, *holders(column.path)) for edge in exact.get(path, ())
        )
        for job, output, origins in *around, *inside.get(column.path, ()):
            columns = columns_of(job)
            field = column.path[len(output.path) :] if output in columns.copied else ""
            for key, path in origins.difference(columns.counted.get(output, ())):
                is_short = len(path + field) < MOST_PATH_LENGTH
                yield ColumnRef(key, path + field if is_short else path)

    def _edges_into(self, key: DatasetId) -> tuple[dict[str, list[_Edge]], dict[str, list[_Edge]]]:
        """By the path of their output, and by each path that holds it."""
        if key not in self._edges:
            exact, inside = self._edges[key] = dict[str, list[_Edge]](), dict[str, list[_Edge]]()
            for job in self.after.writers.get(key, ()):
                # A file does not show a mask, so its own classes are followed.
                for output, origins in columns_of(job).edges.items() if job.place else ():
                    if output.dataset == key:
                        exact.setdefault(output.path, []).append((job, output, origins))
                        for holder in holders(output.path):
                            inside.setdefault(holder, []).append((job, output, origins))
        return self._edges[key]

    def _existed(self, column: ColumnRef) -> bool:
        """Whether OLD may have had the column. One that is added to a declared list is new."""
        key, path = column
        before = self.versions.before
        if key not in before.datasets or (path != ANY and before.record(key).lacks(path)):
            return False
        views = [view for view, _ in before.mentions[key]]
        if path == ANY or key in self.before.writers or not all(each.declared for each in views):
            return True
        around = path, *holders(path)
        return any(name in view.record.columns for view in views for name in around)


def fields_of(arrival: Arrival) -> Iterable[str]:
    """The field of its origin that arrived, then each that holds it, and last the whole origin."""
    return dict.fromkeys([arrival.field, *holders(arrival.field), ""])


def _start(column: ColumnRef, root: ColumnRef) -> Arrival:
    is_named = root.path != ANY
    return Arrival(column, root, PROTECTED[0], is_certain=is_named, is_copy=is_named)

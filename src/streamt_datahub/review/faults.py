"""Runs the table of rules: on one version for `check`, and on a change for `diff`."""

from collections.abc import Iterable, Iterator

from streamt_datahub.base.errors import Place
from streamt_datahub.datahub.ids import urn_of
from streamt_datahub.model import ColumnRef, Dataset, Job
from streamt_datahub.review import rules
from streamt_datahub.review.findings import Finding
from streamt_datahub.review.lineage import Lineage, Node, columns_of
from streamt_datahub.review.rules.columns import with_cause
from streamt_datahub.review.rules.names import faults_of_names
from streamt_datahub.review.versions import Versions


def find_faults(lineage: Lineage) -> list[Finding]:
    """What is wrong in one version, whatever was before."""
    return _completed((each for find in rules.IN_ONE_VERSION for each in find(lineage)), lineage)


def find_new_faults(versions: Versions) -> list[Finding]:
    """What is wrong after a change and was not before, and what only a change can cause."""
    found: list[Finding] = []
    for find in *rules.IN_ONE_VERSION, _faults_of_names:
        if now := _completed(find(versions.after), versions.after):
            before = _completed(find(versions.before), versions.before)
            new = only_new(versions, before, now)
            found += (each for finding in new for each in with_cause(versions, finding))
    found += (each for compare in rules.BETWEEN_VERSIONS for each in compare(versions))
    return _completed((each for each in found if each.rule.in_diff), versions.after)


def _faults_of_names(lineage: Lineage) -> Iterator[Finding]:
    """A topic on another instance is left out: only a change to it may break its readers."""
    found = faults_of_names(lineage.pipelines) if lineage.has_projects else ()
    return (each for each in found if each.section == "warning")


def only_new(versions: Versions, old: list[Finding], new: list[Finding]) -> Iterator[Finding]:
    """Each new finding, with only those of its columns whose id the old findings do not have.

    A finding is compared under the names that its reader and its datasets had before the change.
    """
    # A fault that was only possible is news once it is certain.
    known = {each: False for finding in old for ids in finding.column_ids for each in ids}
    known |= {e: True for each in old if each.is_certain for ids in each.column_ids for e in ids}
    for finding in new:
        earlier = _as_it_was_named(versions, finding) if known else None
        if earlier is None:
            yield finding
            continue
        are_new = [
            not all(each in known and known[each] >= finding.is_certain for each in ids)
            for ids in earlier.column_ids
        ]
        if all(are_new):
            yield finding
        elif any(are_new):
            pairs = zip(finding.columns or (), are_new, strict=True)
            yield finding._replace(columns=tuple(name for name, is_new in pairs if is_new))


def _as_it_was_named(versions: Versions, finding: Finding) -> Finding | None:
    """The finding with the earlier reader and datasets, or None if its reader is new."""
    before, project = versions.before, finding.project
    assert project is not None

    def earlier(dataset: Dataset) -> Dataset:
        if dataset.id not in project.datasets:
            return dataset
        return before.datasets.get(versions.earlier_dataset(dataset.id, project), dataset)

    reader: Node | None
    if isinstance(finding.reader, Job):
        reader = versions.earlier_job(finding.reader)
    else:
        reader = versions.earlier_view(finding.reader.id, project, finding.reader.name)
    return reader and finding._replace(
        reader=reader,
        project=before.declaring_project(reader),
        dataset=earlier(finding.dataset),
        other_datasets=tuple(map(earlier, finding.other_datasets)),
    )


def _completed(findings: Iterable[Finding], lineage: Lineage) -> list[Finding]:
    """Give each finding its project and its place, and sort them by dataset and reader."""
    completed = [
        each._replace(
            project=each.project or lineage.declaring_project(each.reader), place=_place_of(each)
        )
        for each in findings
    ]
    return sorted(completed, key=lambda e: (urn_of(e.dataset.id), urn_of(e.reader.id)))


def _place_of(finding: Finding) -> Place | None:
    """Where the reader names the finding's first column, or else where it is declared."""
    reader, first = finding.reader, next(iter(finding.columns or ()), None)
    if finding.place or not reader.place or first is None:
        return finding.place or reader.place
    if isinstance(reader, Job):
        named = columns_of(reader).places.get(ColumnRef(finding.dataset.id, first))
        if named:
            return named
    declared = (each.place for each in reader.declared if each.name == first)
    return next(declared, None) or reader.place

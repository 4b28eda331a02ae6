"""Decides what each sink writes: destinations that are given or derived, and their columns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic, error_at
from streamt_datahub.catalog import Process
from streamt_datahub.connect.connectors import NotDerivedError, destination_names, platform_of
from streamt_datahub.datahub import ids, urns
from streamt_datahub.model import Dataset, DatasetId, JobColumns, Origin
from streamt_datahub.workspace.load import Project

_OMITTED = "W115_DATAHUB_SINK_OUTPUT_OMITTED"


class Written(NamedTuple):
    """What one sink writes."""

    destinations: tuple[Dataset, ...]
    routes: Mapping[DatasetId, tuple[DatasetId, ...]] | None = None
    columns: JobColumns | None = None


def resolve_sinks(
    project: Project, topics: Mapping[str, Dataset], origin: Origin, warnings: list[Diagnostic]
) -> dict[str, Written]:
    """By the sink's name. `topics` has the project's sources and models, with their records."""
    written = {
        entry.name: Written(tuple(_destination(urn, "") for urn in entry.urns))
        for entry in project.settings.sinks
    }
    raw_names: dict[DatasetId, str] = {}
    # Sorted, so that the same sink is reported whatever the order of declarations.
    for job in sorted(job for job in project.catalog.processes if job.kind == "connect"):
        if job.name in written:
            continue
        try:
            derived = _derive(job, [topics[name] for name in job.inputs], project)
        except NotDerivedError as cause:
            derived = ()
            message = (
                f"the sink has no destination, because {cause}; "
                "sinks in datahub.yml can give its URN, or [] for none"
            )
            warnings.append(Diagnostic(job.location, _OMITTED, message, (job.place,)))
        if any(raw_names.setdefault(d.id, d.physical_name) != d.physical_name for d in derived):
            problem = "two destinations differ, but DataHub encodes them alike; rename one"
            raise error_at(job.location, problem, job.place)
        written[job.name] = Written(derived)
    return written


def _derive(job: Process, inputs: Sequence[Dataset], project: Project) -> tuple[Dataset, ...]:
    sink, settings = project.details.sinks[job.name], project.settings
    platform = platform_of(sink)
    if platform not in settings.platforms:
        raise NotDerivedError(f"platforms in datahub.yml does not list {platform}")
    namespace, fabric, lowercase = settings.platforms[platform]
    # Sorted, so that the same cause is given whatever the order of inputs.
    names = destination_names(platform, sink.config, sorted(each.physical_name for each in inputs))
    if lowercase:
        names = [name.lower() for name in names]
    try:
        return tuple(
            _destination(urns.dataset_urn(namespace, name, fabric or project.id.fabric), name)
            for name in names
        )
    except urns.UrnError as error:
        raise NotDerivedError(f"its name {error}") from None


def _destination(urn: str, name: str) -> Dataset:
    key = ids.dataset_id(urn)
    return Dataset(key, "destination", name or key.name)

"""What each project asks a publish to write."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import quote
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.build import Choices
from streamt_datahub.datahub.plain import Json
from streamt_datahub.model import Pipeline
from streamt_datahub.publish.errors import PublishError
from streamt_datahub.workspace.builds import Built


class PublishedFlow(NamedTuple):
    pipeline: Pipeline
    # Its build, which knows nothing of the server.
    proposals: Sequence[Json]
    choices: Choices
    # Those of `descriptions` and `schemas` that datahub.yml sets.
    set_choices: frozenset[str]


class Task(NamedTuple):
    """One publish: the flows to write or to remove."""

    # By URN. None stands for a project that is gone, and is known only by its record.
    flows: Mapping[str, PublishedFlow | None]
    # The projects that were resolved together, the neighbours included.
    workspace: Sequence[Pipeline] = ()
    remove: bool = False
    drop_unknown: bool = False


def flows_of(projects: Sequence[Built]) -> dict[str, PublishedFlow]:
    return {
        ids.urn_of(each.pipeline.id): PublishedFlow(
            each.pipeline, each.proposals, each.settings.choices, each.settings.set_choices
        )
        for each in projects
    }


def require_environment(projects: Sequence[Built], given_by: str) -> None:
    """Refuse a project without environments, whose one fabric may be another environment's."""
    for each in projects:
        if each.settings.environment is None:
            project, fabric = quote(as_typed(each.pipeline.path)), each.pipeline.id.fabric
            problem = (
                f"{given_by} selects an environment, but the project {project} has none, and "
                f"would be changed in {fabric}; list that environment under environments in its "
                "datahub.yml, or name the other projects and give this one with --with"
            )
            raise PublishError("no-environment", "env", problem)

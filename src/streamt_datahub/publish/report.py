"""Shows a plan: as lines for a person, and as the `data` of the JSON envelope."""

from collections.abc import Iterator

from streamt_datahub.base.text import count
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.plain import Json
from streamt_datahub.datahub.retire import DEFINED_BY
from streamt_datahub.publish.server import AspectKey
from streamt_datahub.publish.steps import Prepared

_SIGNS = {"create": "+", "update": "~", "retire": "-"}
# In the order of the listing.
_ENTITY_WORDS = {
    "dataFlow": "flow",
    "dataJob": "job",
    "dashboard": "dashboard",
    "dataset": "dataset",
    "assertion": "assertion",
    "tag": "tag",
    "dataPlatform": "platform",
}
_RANKS = {entity_type: rank for rank, entity_type in enumerate(_ENTITY_WORDS)}
# An entity that gains one of these is new, so its other aspects need no listing.
_FIRST_ASPECTS = {*DEFINED_BY.values(), "datasetKey", "tagKey", "dataPlatformInfo"}
_LISTED_ENTITIES = 20


def plan_data(prepared: Prepared) -> Json:
    lists = {action: [key._asdict() for key in _keys(prepared, action)] for action in _SIGNS}
    return {"server_version": prepared.version.name, **lists, "unchanged": prepared.plan.unchanged}


def plan_lines(prepared: Prepared, verbose: bool) -> list[str]:
    plan, server = prepared.plan, f"DataHub {prepared.version.name}"
    left_out = f"; {len(plan.warnings):,} left out" if plan.warnings else ""
    if not plan.changes:
        return [f"No changes for {server}: {count(plan.unchanged, 'aspect')} unchanged{left_out}."]
    lines = [line for action in _SIGNS for line in _entity_lines(prepared, action, verbose)]
    totals = ", ".join(f"{len(_keys(prepared, action)):,} to {action}" for action in _SIGNS)
    summary = f"Plan, in aspects: {totals}; {plan.unchanged:,} unchanged{left_out}."
    return [f"Changes for {server}:", *lines, summary]


def _keys(prepared: Prepared, action: str) -> list[AspectKey]:
    return sorted({change.key for change in prepared.plan.changes if change.action == action})


def _entity_lines(prepared: Prepared, action: str, verbose: bool) -> Iterator[str]:
    aspects: dict[str, list[str]] = {}
    for urn, aspect in _keys(prepared, action):
        aspects.setdefault(urn, []).append(aspect)
    urns = sorted(aspects, key=lambda urn: _RANKS[ids.entity_type(urn)])
    whole = {"create": _FIRST_ASPECTS, "retire": {"status"}}.get(action, set())
    listed = urns if verbose else urns[:_LISTED_ENTITIES]
    for urn in listed:
        names = f": {', '.join(aspects[urn])}" if whole.isdisjoint(aspects[urn]) else ""
        word = _ENTITY_WORDS[ids.entity_type(urn)]
        yield f"  {_SIGNS[action]} {word} {_entity_name(urn, prepared)}{names}"
    if more := len(urns) - len(listed):
        yield f"  {_SIGNS[action]} and {more:,} more, which --verbose lists"


def _entity_name(urn: str, prepared: Prepared) -> str:
    if dataset := ids.parse_dataset(urn):
        return f"{dataset.name} ({dataset.platform}, {dataset.fabric})"
    for project in filter(None, map(ids.parse_flow, prepared.old_records)):
        if urn == ids.urn_of(project):
            return f"{project.catalog_id} ({project.fabric})"
        if (job := ids.parse_job(urn, project)) and job.project == project:
            return f"{job.name} ({project.catalog_id}, {project.fabric})"
    key = AspectKey(urn, DEFINED_BY["assertion"])
    infos = [each["aspect"]["json"] for each in prepared.wanted.get(key, {}).values()]
    [info, *_] = [*infos, prepared.stored.get(key, {})]
    return str(info.get("description") or ids.bare_id(urn))

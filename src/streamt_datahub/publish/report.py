"""Shows a plan: as lines for a person, and as the `data` of the JSON envelope."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.text import count
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.plain import Json
from streamt_datahub.datahub.retire import DEFINED_BY
from streamt_datahub.publish.differences import AspectDifference, dataset_name, differences
from streamt_datahub.publish.drift import ERASED
from streamt_datahub.publish.plan import PlannedChange
from streamt_datahub.publish.server import AspectKey
from streamt_datahub.publish.steps import Prepared

_ACTIONS = ("create", "update", "retire")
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
# An entity that gains one of these is new.
_FIRST_ASPECTS = {*DEFINED_BY.values(), "datasetKey", "tagKey", "dataPlatformInfo"}
_LISTED_ENTITIES = 20
_LISTED_ALIKE = 5


class Shown(NamedTuple):
    """A plan's changes in words."""

    prepared: Prepared
    changes: Mapping[AspectKey, Sequence[PlannedChange]]
    differences: Mapping[AspectKey, Sequence[AspectDifference]]


def show(prepared: Prepared) -> Shown:
    changes: dict[AspectKey, list[PlannedChange]] = {}
    for change in prepared.plan.changes:
        changes.setdefault(change.key, []).append(change)
    labels = (each for p in prepared.task.workspace for each in p.class_tags.values() if each.kind)
    class_tags = {*map(ids.label_urn, labels), *(f"urn:li:tag:{each}" for each in CLASSIFICATIONS)}
    found = {
        key: differences(changes[key], prepared.stored.get(key), class_tags)
        for key in sorted(changes)
    }
    return Shown(prepared, changes, found)


def plan_data(shown: Shown) -> Json:
    prepared = shown.prepared
    lists = {
        action: [
            key._asdict()
            | {"details": list(map(_words, shown.differences[key]))}
            | {"drift": key not in prepared.no_drift}
            for key in _keys(shown, action)
        ]
        for action in _ACTIONS
    }
    return {"server_version": prepared.version.name, **lists, "unchanged": prepared.plan.unchanged}


def plan_lines(shown: Shown, verbose: bool) -> list[str]:
    plan, server = shown.prepared.plan, f"DataHub {shown.prepared.version.name}"
    left_out = f"; {len(plan.warnings):,} left out" if plan.warnings else ""
    if not plan.changes:
        return [f"No changes for {server}: {count(plan.unchanged, 'aspect')} unchanged{left_out}."]
    entities: dict[str, list[AspectKey]] = {}
    for key in sorted(shown.differences, key=lambda key: _RANKS[ids.entity_type(key.urn)]):
        entities.setdefault(key.urn, []).append(key)
    signs = {urn: _sign(shown, keys) for urn, keys in entities.items()}
    lines = [
        line
        for sign in "+~-"
        for line in _section(shown, sign, [entities[u] for u in signs if signs[u] == sign], verbose)
    ]
    totals = ", ".join(f"{len(_keys(shown, action)):,} to {action}" for action in _ACTIONS)
    summary = f"Plan, in aspects: {totals}; {plan.unchanged:,} unchanged{left_out}."
    return [f"Changes for {server}:", *lines, summary]


def _keys(shown: Shown, action: str) -> list[AspectKey]:
    changes = shown.changes
    return [key for key in shown.differences if any(e.action == action for e in changes[key])]


def _sign(shown: Shown, keys: Sequence[AspectKey]) -> str:
    """Whether an entity is new, changed or retired."""
    done = {(key.aspect, change.action) for key in keys for change in shown.changes[key]}
    if ("status", "retire") in done:
        return "-"
    return "+" if any((aspect, "create") in done for aspect in _FIRST_ASPECTS) else "~"


def _section(
    shown: Shown, sign: str, entities: Sequence[Sequence[AspectKey]], verbose: bool
) -> Iterator[str]:
    """A long section is cut, but never where a class is removed."""
    more = 0
    for number, keys in enumerate(entities):
        found = [] if sign == "-" else [each for key in keys for each in _noted(shown, key)]
        if verbose or number < _LISTED_ENTITIES or any(map(_removes_class, found)):
            urn = keys[0].urn
            yield f"  {sign} {_ENTITY_WORDS[ids.entity_type(urn)]} {_entity_name(urn, shown)}"
            yield from (f"      {line}" for line in _difference_lines(found, verbose))
        else:
            more += 1
    if more:
        yield f"  {sign} and {more:,} more, which --verbose lists"


def _noted(shown: Shown, key: AspectKey) -> Iterator[AspectDifference]:
    is_erased = shown.prepared.no_drift.get(key) == ERASED
    for each in shown.differences[key]:
        yield each._replace(text=f"{each.text} ({ERASED})") if is_erased else each


def _difference_lines(found: Sequence[AspectDifference], verbose: bool) -> Iterator[str]:
    alike = Counter[tuple[str, str]]()
    more = 0
    for each in found:
        alike[each.sign, each.noun] += 1
        if verbose or alike[each.sign, each.noun] <= _LISTED_ALIKE or _removes_class(each):
            yield _words(each)
        else:
            more += 1
    if more:
        yield f"and {more:,} more, which --verbose lists"


def _removes_class(difference: AspectDifference) -> bool:
    return difference[:2] == ("-", "class")


def _words(difference: AspectDifference) -> str:
    return " ".join(filter(None, difference))


def _entity_name(urn: str, shown: Shown) -> str:
    prepared = shown.prepared
    if ids.parse_dataset(urn):
        return dataset_name(urn)
    for project in filter(None, map(ids.parse_flow, prepared.old_records)):
        if urn == ids.urn_of(project):
            return f"{project.catalog_id} ({project.fabric})"
        if (job := ids.parse_job(urn, project)) and job.project == project:
            return f"{job.name} ({project.catalog_id}, {project.fabric})"
    key = AspectKey(urn, DEFINED_BY["assertion"])
    infos = [each["aspect"]["json"] for each in prepared.wanted.get(key, {}).values()]
    [info, *_] = [*infos, prepared.stored.get(key, {})]
    return str(info.get("description") or ids.bare_id(urn))

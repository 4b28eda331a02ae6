"""Works out what a file leaves in DataHub, and the proposals that take it out again.

An ingest never removes anything. So `retire` and `publish` compare two footprints, and undo each
mark that only the older one has.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from streamt_datahub.base.text import escape, quote
from streamt_datahub.datahub import ids, patches
from streamt_datahub.datahub.plain import Json, upsert

# Below this, losing most of the jobs is an ordinary edit.
_GUARDED_JOBS = 4
_FILE_ORDER = ("dataFlow", "dataset", "dataJob", "dashboard", "assertion")


class Leftover(NamedTuple):
    """One thing that stays in DataHub until it is retired. For `status`, that is the entity."""

    urn: str
    aspect: str
    # Our part of a shared aspect: a property's path, or the URN of the flow that has the slot.
    part: str = ""


class Footprint(NamedTuple):
    # Both are None for the empty file, and the format is 0 for a plain export.
    flow_urn: str | None
    format: int | None
    marks: frozenset[Leftover]


# The aspect that makes each entity exist. Datasets and tags are never removed, since another team
# may own them.
DEFINED_BY: Mapping[str, str] = {
    "dataFlow": "dataFlowInfo",
    "dataJob": "dataJobInfo",
    "dashboard": "dashboardInfo",
    "assertion": "assertionInfo",
}


class Retirable(NamedTuple):
    """An aspect that can be retired."""

    # The first format that writes it, for each type of entity that has it.
    since: Mapping[str, int]
    # The proposal that undoes some marks, from their entity's URN and their parts.
    undo: Callable[[str, Sequence[str]], Json]
    # The parts that a proposal writes, from it and the flow's URN.
    parts: Callable[[Json, str], Iterable[str]] = lambda proposal, flow_urn: [""]


def _replace_with(aspect_name: str, empty: Json) -> Callable[[str, Sequence[str]], Json]:
    return lambda urn, _: upsert(ids.entity_type(urn), urn, aspect_name, empty)


def _slot(write: Callable[[str, str, str, tuple[str, ...]], Json]) -> Retirable:
    """How a project's tags or owners are retired from a dataset.

    A job's slots need no retiring: they are hidden with it, and replaced if it returns.
    """
    return Retirable(
        {"dataset": 1},
        lambda urn, flow_urns: write("dataset", urn, flow_urns[0], ()),
        lambda proposal, flow_urn: [flow_urn],
    )


RETIRABLE: Mapping[str, Retirable] = {
    "status": Retirable(
        {"dataFlow": 0, "dataJob": 0, "dashboard": 1, "assertion": 2},
        _replace_with("status", {"removed": True}),
    ),
    "datasetProperties": Retirable(
        {"dataset": 1},
        # In reverse, which puts the description first.
        lambda urn, paths: patches.remove_properties(urn, sorted(paths, reverse=True)),
        lambda proposal, _: [each["path"] for each in json.loads(proposal["aspect"]["value"])],
    ),
    "globalTags": _slot(patches.tag_slot),
    "ownership": _slot(patches.owner_slot),
    # These two are emptied on a removed entity too, since it may return without them.
    "domains": Retirable(
        {"dataFlow": 2, "dataJob": 2, "dashboard": 2}, _replace_with("domains", {"domains": []})
    ),
    "inputFields": Retirable({"dashboard": 2}, _replace_with("inputFields", {"fields": []})),
}


def footprint(proposals: Sequence[Json]) -> Footprint:
    """What a valid build or plain export leaves. Aspects that its format lacks are passed over."""
    flows = (each for each in proposals if each["aspectName"] == DEFINED_BY["dataFlow"])
    if (flow := next((each for each in flows if each["entityType"] == "dataFlow"), None)) is None:
        return Footprint(None, None, frozenset())
    flow_urn = flow["entityUrn"]
    file_format = int(flow["aspect"]["json"]["customProperties"].get("streamt.format", 0))
    return Footprint(flow_urn, file_format, frozenset(_marks(proposals, flow_urn, file_format)))


def _marks(proposals: Iterable[Json], flow_urn: str, file_format: int) -> Iterator[Leftover]:
    for proposal in proposals:
        entity_type, name = proposal["entityType"], proposal["aspectName"]
        if name == "status":
            continue  # A plain export has none, so the defining aspect stands for it.
        name = "status" if name == DEFINED_BY.get(entity_type) else name
        aspect = RETIRABLE.get(name)
        if aspect and entity_type in aspect.since and aspect.since[entity_type] <= file_format:
            for part in aspect.parts(proposal, flow_urn):
                yield Leftover(proposal["entityUrn"], name, part)


def retirement(old: Footprint, new: Footprint) -> list[Json]:
    """The file to ingest between two others."""
    proposals = [
        RETIRABLE[name].undo(urn, [mark.part for mark in marks])
        for (urn, name), marks in groupby(sorted(old.marks - new.marks), lambda mark: mark[:2])
    ]
    if new.format == 0:  # A plain export has no status, so what was retired would stay hidden.
        restored = (mark.urn for mark in new.marks - old.marks)
        proposals += [patches.status(ids.entity_type(urn), urn, removed=False) for urn in restored]
    return sorted(proposals, key=_file_position)


def _file_position(proposal: Json) -> tuple[int, str, str]:
    return _FILE_ORDER.index(proposal["entityType"]), proposal["entityUrn"], proposal["aspectName"]


def needs_force(old: Footprint, new: Footprint) -> str | None:
    """Say why retiring is refused: losing the flow or most jobs usually means a wrong project."""
    jobs = [
        mark
        for mark in old.marks
        if mark.aspect == "status" and ids.entity_type(mark.urn) == "dataJob"
    ]
    gone = sum(mark not in new.marks for mark in jobs)
    if old.flow_urn != new.flow_urn and (flow := ids.parse_flow(old.flow_urn or "")):
        name = f"{quote(flow.catalog_id)} in {escape(flow.fabric)}"
        what = f"the flow {name}, which NEW lacks, and all its jobs"
    elif len(jobs) >= _GUARDED_JOBS and 2 * gone > len(jobs):
        what = f"{gone:,} of {len(jobs):,} jobs"
    else:
        return None
    return f"this would retire {what}; if that is meant, add --force"

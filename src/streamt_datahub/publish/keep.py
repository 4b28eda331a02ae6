"""Changes a flow's build so that it leaves on the server what is not ours or not known to be gone.

That is another writer's description, an edge that a person drew, and the classes, column edges and
destinations that are in doubt.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import count, listing, quote
from streamt_datahub.datahub import ids, patches
from streamt_datahub.datahub.entities import member, texts
from streamt_datahub.datahub.patches import DESCRIPTION_PATH
from streamt_datahub.datahub.plain import Json, edges
from streamt_datahub.model import DatasetId, Job
from streamt_datahub.publish.aspects import Situation, label_urns, our_labels, property_values
from streamt_datahub.publish.doubts import Doubt, job_doubt
from streamt_datahub.publish.flows import PublishedFlow
from streamt_datahub.publish.plan import Claimed, Stored
from streamt_datahub.publish.record import Claim, digest
from streamt_datahub.publish.server import AspectKey

_LINEAGE = "dataJobInputOutput"
_OTHERS_DESCRIPTION = (
    "another writer's description stays, so ours is only on the job; "
    "to replace it, set `descriptions: models` in datahub.yml"
)
# A build writes the first, and people add to them in the UI. Only people write the second.
_SHARED_EDGES = ("inputDatasetEdges", "outputDatasetEdges", "datasetEdges")
_OTHERS_EDGES = ("inputDatajobEdges", "inputDatajobs", "chartEdges")


class Known(NamedTuple):
    """What a publish knows beside the builds."""

    stored: Stored
    claimed: Claimed
    # None if what is in doubt is to be removed.
    doubts: Mapping[DatasetId, Doubt] | None


def not_known(urn: str, what: str, doubt: Doubt) -> Diagnostic:
    message = f"publish keeps {what}, which it cannot confirm, since {doubt.cause}"
    return Diagnostic(urn, "not-known", f"{message}, or add --drop-unknown if it is gone")


def adopted_descriptions(flow: PublishedFlow, stored: Stored) -> Iterator[Claim]:
    """Claim the descriptions that an ingested file wrote. It put each on the model's job too."""
    for job in flow.pipeline.jobs.values():
        info = stored.get(AspectKey(ids.urn_of(job.id), "dataJobInfo"))
        if job.own_topic and (text := member(info, "description", str)):
            urn = ids.urn_of(job.own_topic)
            yield Claim(urn, "datasetProperties", DESCRIPTION_PATH, digest(text))


class Keeper:
    """Adjusts the proposals of one flow. `warnings` then says what stays."""

    def __init__(self, flow_urn: str, flow: PublishedFlow, known: Known) -> None:
        self._flow_urn, self._flow, self._known = flow_urn, flow, known
        self._jobs = {ids.urn_of(key): job for key, job in flow.pipeline.jobs.items()}
        self._doubts = known.doubts or {}
        self._without_destination = {
            each.location
            for each in flow.pipeline.warnings
            if each.code == "W115_DATAHUB_SINK_OUTPUT_OMITTED"
        }
        # The tables of sinks that are still there, and whose destination is no longer known.
        self._lost_tables: dict[str, Doubt] = {}
        self.warnings: list[Diagnostic] = []

    def proposals(self) -> list[Json]:
        adjusted = [each for each in map(self._adjusted, self._flow.proposals) if each]
        for urn, doubt in self._lost_tables.items():
            if ids.dataset_id(urn) not in self._flow.pipeline.datasets:
                empty = patches.tag_slot("dataset", urn, self._flow_urn, ())
                adjusted.append(self._with_classes(empty, doubt))
        return adjusted

    def _adjusted(self, proposal: Json) -> Json | None:
        urn, aspect = key = AspectKey(proposal["entityUrn"], proposal["aspectName"])
        if (stored := self._known.stored.get(key)) is None:
            return proposal
        if aspect == "datasetProperties":
            return self._without_others_description(proposal, key)
        if aspect == "globalTags" and proposal["entityType"] == "dataset":
            doubt = self._doubts.get(ids.dataset_id(urn))
            return self._with_classes(proposal, doubt) if doubt else proposal
        if aspect not in (_LINEAGE, "dashboardInfo"):
            return proposal
        value = proposal["aspect"]["json"]
        if aspect == _LINEAGE and self._known.doubts is not None:
            value = self._with_unknown_lineage(urn, value, stored)
        return {**proposal, "aspect": {"json": _with_drawn_edges(value, stored)}}

    def _without_others_description(self, proposal: Json, key: AspectKey) -> Json | None:
        values, theirs = property_values(proposal), self._known.stored[key].get("description")
        if "descriptions" in self._flow.set_choices or DESCRIPTION_PATH not in values or not theirs:
            return proposal
        ours = Claim(*key, DESCRIPTION_PATH, digest(theirs))
        if any(ours in claims for claims in self._known.claimed.get(key, {}).values()):
            return proposal
        # An equal one is left out too, or we would claim it and retire it later.
        if values.pop(DESCRIPTION_PATH) != theirs:
            self.warnings.append(Diagnostic(key.urn, "others-description", _OTHERS_DESCRIPTION))
        return patches.add_properties(key.urn, values) if values else None

    def _with_classes(self, slot: Json, doubt: Doubt) -> Json:
        key, wanted = AspectKey(slot["entityUrn"], "globalTags"), label_urns(slot)
        claims = {self._flow_urn: self._known.claimed.get(key, {}).get(self._flow_urn, ())}
        ours = our_labels(self._flow_urn, Situation(key, self._known.stored.get(key), {}, claims))
        labels = (self._flow.pipeline.class_tags[level] for level in doubt.classes)
        kept = ours.intersection(ids.label_urn(each) for each in labels if each.kind) - wanted
        if not kept:
            return slot
        names = listing([quote(ids.decode(ids.bare_id(urn))) for urn in sorted(kept)])
        what = f"the {'class' if len(kept) == 1 else 'classes'} {names}"
        self.warnings.append(not_known(key.urn, what, doubt))
        return patches.tag_slot("dataset", key.urn, self._flow_urn, tuple(sorted(wanted | kept)))

    def _with_unknown_lineage(self, urn: str, lineage: Json, stored: Json) -> Json:
        job, doubt = self._jobs[urn], job_doubt(self._jobs[urn], self._doubts)
        if tables := self._tables_of(job, stored):
            cause = f"the destination of {quote(job.name)} is not known; give it under `sinks`"
            doubt = Doubt(cause, frozenset(CLASSIFICATIONS))
            self._lost_tables |= dict.fromkeys(tables, doubt)
            self.warnings.append(not_known(urn, count(len(tables), "destination"), doubt))
            lineage = lineage | {"outputDatasetEdges": edges(tables)}
        if doubt is None or not self._flow.choices.column_lineage:
            return lineage
        whole = self._with_column_edges(lineage, stored)
        if kept := len(_column_edges(whole)) - len(_column_edges(lineage)):
            self.warnings.append(not_known(urn, f"the edges of {count(kept, 'column')}", doubt))
            return whole
        return lineage

    def _tables_of(self, job: Job, stored: Json) -> list[str]:
        """The tables that the server has for a sink whose destination is no longer known."""
        if job.outputs or job.location not in self._without_destination:
            return []
        ours = (each for each in member(stored, "outputDatasetEdges", list) if not _is_drawn(each))
        return [urn for urn in _destinations(ours) if ids.parse_dataset(urn)]

    def _with_column_edges(self, lineage: Json, stored: Json) -> Json:
        linked = set(_destinations(lineage["inputDatasetEdges"] + lineage["outputDatasetEdges"]))

        def may_exist(field_urn: str) -> bool:
            dataset_urn, path = ids.parse_field(field_urn)
            if dataset_urn not in linked:
                return False
            dataset = self._flow.pipeline.datasets.get(ids.dataset_id(dataset_urn))
            return not (dataset and dataset.record.lacks(ids.decode(path)))

        entries = {
            outputs: entry
            for outputs, entry in _column_edges(stored).items()
            if all(map(may_exist, (*outputs, *texts(entry, "upstreams"))))
        } | _column_edges(lineage)
        fields = {
            side: sorted({*lineage.get(side, ()), *filter(may_exist, texts(stored, side))})
            for side in ("inputDatasetFields", "outputDatasetFields")
        }
        return lineage | fields | {"fineGrainedLineages": [entries[k] for k in sorted(entries)]}


def _column_edges(lineage: Json) -> dict[tuple[str, ...], Json]:
    entries = member(lineage, "fineGrainedLineages", list)
    return {tuple(texts(entry, "downstreams")): entry for entry in entries}


def _with_drawn_edges(value: Json, stored: Json) -> Json:
    value = value | {key: stored[key] for key in _OTHERS_EDGES if stored.get(key)}
    for key in value.keys() & _SHARED_EDGES:
        ours, drawn = set(_destinations(value[key])), filter(_is_drawn, member(stored, key, list))
        value[key] = value[key] + [each for each in drawn if each["destinationUrn"] not in ours]
    return value


def _is_drawn(edge: Any) -> bool:
    return member(member(edge, "properties", dict), "source", str) == "UI"


def _destinations(listed: Iterable[Json]) -> Sequence[str]:
    return [member(each, "destinationUrn", str) for each in listed]

"""Decides which topics and tables get our schema, since DataHub draws no column edge without one.

Unless `schemas` is set, ours only fills a gap or replaces one of ours. Such a schema says in its
`hash` which flows wrote it, so that projects which are published apart keep each other's columns.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.text import some_names
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.build import covers, field_tags, schema_aspect
from streamt_datahub.datahub.entities import member, texts
from streamt_datahub.datahub.plain import Json, upsert
from streamt_datahub.model import Column, Dataset, DatasetId, Pipeline
from streamt_datahub.publish.flows import PublishedFlow
from streamt_datahub.publish.keep import Known, not_known
from streamt_datahub.publish.plan import Stored, Wanted
from streamt_datahub.publish.record import Claim, PublishRecord, schema_digest
from streamt_datahub.publish.server import AspectKey

ASPECT = "schemaMetadata"
_WRITER = "streamt-datahub"
_TYPE_KEYS = ("nativeDataType", "nullable", "type")
_FIELD_KEYS = (*_TYPE_KEYS, "description", "fieldPath", "globalTags", "isPartOfKey", "recursive")
# DataHub's UI drops these from a path such as [version=2.0].[type=long].amount before it matches.
_PATH_ANNOTATION = re.compile(r"\[[^\]]*\]\.")


class Offer(NamedTuple):
    """The schema that one flow has for a dataset."""

    flow_urn: str
    dataset: Dataset
    schema: Json
    # Whether `schemas` asks for it, so that it replaces any other.
    is_asked_for: bool
    # Whether the flow writes the dataset and knows all its columns.
    is_whole: bool


class _Stamp(NamedTuple):
    flow_urns: frozenset[str]
    is_whole: bool


Offers = Mapping[AspectKey, Sequence[Offer]]


def gather_offers(flows: Mapping[str, PublishedFlow]) -> Offers:
    """The best offers for each dataset."""
    offers: dict[AspectKey, list[Offer]] = {}
    for flow_urn in sorted(flows):
        for offer in _offers_of(flow_urn, flows[flow_urn]):
            best = offers.setdefault(AspectKey(ids.urn_of(offer.dataset.id), ASPECT), [])
            if best and _rank(offer) > _rank(best[0]):
                best.clear()
            if not best or _rank(offer) == _rank(best[0]):
                best.append(offer)
    return offers


def _offers_of(flow_urn: str, flow: PublishedFlow) -> Iterator[Offer]:
    is_set, coverage = "schemas" in flow.set_choices, flow.choices.schemas
    written = {key for job in flow.pipeline.jobs.values() for key in job.outputs}
    with_edges = _columns_with_edges(flow.pipeline)
    for key, dataset in flow.pipeline.datasets.items():
        # `schemas` is about topics. A table's own schema is never replaced.
        is_table = dataset.kind == "destination"
        is_covered = coverage != "none" if is_table else covers(coverage, dataset.is_source)
        if is_covered or not is_set:
            is_asked_for = is_set and not is_table and bool(dataset.record.columns)
            listed = dataset if is_asked_for else _with_columns(dataset, with_edges.get(key, ()))
            schema = schema_aspect(listed, flow.pipeline.class_tags)
            is_whole = key in written and dataset.record.is_closed
            yield Offer(flow_urn, dataset, schema, is_asked_for, is_whole)


def _columns_with_edges(pipeline: Pipeline) -> dict[DatasetId, set[str]]:
    found: dict[DatasetId, set[str]] = {}
    for columns in (job.columns for job in pipeline.jobs.values() if job.columns):
        for key, path in set(columns.edges).union(*columns.edges.values()):
            found.setdefault(key, set()).add(path)
    return found


def _with_columns(dataset: Dataset, paths: Iterable[str]) -> Dataset:
    """Add the columns that only a sink's transform or a test names."""
    record = dataset.record
    unlisted = (path for path in sorted(paths) if path not in record.columns)
    added = {path: Column(path) for path in unlisted if not record.lacks(path)}
    return dataset._replace(record=record._replace(columns={**record.columns, **added}))


def _rank(offer: Offer) -> tuple[bool, bool]:
    return offer.is_asked_for, offer.is_whole and not offer.is_asked_for


def stamped_flows(offers: Offers, stored: Stored) -> set[str]:
    """The flows that the stored schemas name as their writers."""
    stamps = filter(None, (_read_stamp(stored.get(key)) for key in offers))
    return {flow_urn for stamp in stamps for flow_urn in stamp.flow_urns}


def schema_proposals(
    offers: Offers, known: Known, others: Mapping[str, PublishRecord], warnings: list[Diagnostic]
) -> Iterator[tuple[str, Json]]:
    """(flow's URN, proposal) for each schema to write. `others` has the other stamped flows."""
    claims = {(urn, each.urn) for urn in others for each in others[urn].claims if _is_schema(each)}
    for key, best in offers.items():
        stamp = _read_stamp(known.stored.get(key))
        sharers = {urn for urn in stamp.flow_urns if (urn, key.urn) in claims} if stamp else set()
        if schema := _settled(key, best, known, sharers, warnings):
            proposal = upsert("dataset", *key, schema)
            yield from ((offer.flow_urn, proposal) for offer in best)


def _is_schema(claim: Claim) -> bool:
    return claim.aspect == ASPECT


def _settled(
    key: AspectKey,
    offers: Sequence[Offer],
    known: Known,
    sharers: Collection[str],
    warnings: list[Diagnostic],
) -> Json | None:
    """The schema to write, or None. `sharers` are the other flows that have the stored one."""
    first, stored = offers[0], known.stored.get(key, {})
    stored_fields, stamp = (
        list(map(_as_written, member(stored, "fields", list))),
        _read_stamp(stored),
    )
    is_ours = bool(stamp) or _is_from_build(key, first, known)
    if stored_fields and not (is_ours or first.is_asked_for):
        return None
    fields, is_whole = first.schema["fields"], first.is_whole
    for offer in offers[1:]:
        fields = _merged(fields, offer.schema["fields"])
    flow_urns = {offer.flow_urn for offer in offers}
    if stamp and sharers and not first.is_asked_for:
        if stamp.is_whole and not is_whole:
            return None
        if stamp.is_whole == is_whole:
            # The stored ones go first, or two flows would take turns at replacing a field.
            fields, flow_urns = _merged(stored_fields, fields), flow_urns.union(sharers)
    if is_ours and (doubt := (known.doubts or {}).get(first.dataset.id)):
        whole = _with_unknown_fields(fields, stored_fields, first.dataset)
        if _by_path(whole) != _by_path(fields):
            warnings.append(not_known(key.urn, "a part of the schema", doubt))
            fields, is_whole = whole, is_whole or bool(stamp and stamp.is_whole)
    if not fields:
        return None
    schema = first.schema | {"fields": fields}
    return schema if first.is_asked_for else _stamped(schema, flow_urns, is_whole)


def _is_from_build(key: AspectKey, offer: Offer, known: Known) -> bool:
    """Whether the stored schema is one that `schemas` asked for, which has no stamp."""
    stored = known.stored.get(key, {})
    if offer.is_asked_for and stored.get("platformSchema") == offer.schema["platformSchema"]:
        return True
    claim = Claim(*key, value=schema_digest(stored))
    return any(claim in claims for claims in known.claimed.get(key, {}).values())


def _stamped(schema: Json, flow_urns: Iterable[str], is_whole: bool) -> Json:
    stamp = {"by": _WRITER, "digest": schema_digest(schema), "flows": sorted(flow_urns)}
    return schema | {"hash": json.dumps({**stamp, "whole": is_whole})}


def _read_stamp(schema: Json | None) -> _Stamp | None:
    """None for another writer's schema, and for one of ours that another has edited."""
    try:
        stamp = json.loads(member(schema, "hash", str))
    except (ValueError, RecursionError):
        return None
    if member(stamp, "by", str) != _WRITER or stamp.get("digest") != schema_digest(schema or {}):
        return None
    return _Stamp(
        frozenset(filter(ids.parse_flow, texts(stamp, "flows"))), bool(stamp.get("whole"))
    )


def _as_written(field: Json) -> Json:
    """A stored field without the defaults that a server fills in."""
    return {key: value for key, value in field.items() if key in _FIELD_KEYS}


def _by_path(fields: Iterable[Json]) -> dict[str, Json]:
    return {field["fieldPath"]: field for field in fields}


def _merged(first: Sequence[Json], second: Sequence[Json]) -> list[Json]:
    """The fields of both. Where both have one, the second only fills the gaps of the first."""
    merged = _by_path(first)
    for path, field in _by_path(second).items():
        merged[path] = _filled(merged[path], field) if path in merged else field
    return list(merged.values())


def _filled(field: Json, other: Json) -> Json:
    field = dict(field)
    if other.get("nativeDataType") and not field.get("nativeDataType"):
        field |= {key: other[key] for key in _TYPE_KEYS if key in other}
    if other.get("description") and not field.get("description"):
        field["description"] = other["description"]
    if tags := {*field_tags(field), *field_tags(other)}:
        field["globalTags"] = {"tags": [{"tag": tag} for tag in sorted(tags)]}
    return field


def _with_unknown_fields(
    fields: Sequence[Json], stored: Sequence[Json], dataset: Dataset
) -> list[Json]:
    """Our fields, with the stored ones that may still exist, in the stored order."""
    ours = _by_path(fields)
    kept = [each for each in stored if each["fieldPath"] in ours or _may_exist(each, dataset)]
    return list((_by_path(kept) | _by_path(_merged(fields, kept))).values())


def _may_exist(field: Json, dataset: Dataset) -> bool:
    return not dataset.record.lacks(field["fieldPath"])


def tag_keys(proposal: Json) -> Iterator[Json]:
    """The proposals that make the tags of a schema's fields exist."""
    for urn in {tag for each in proposal["aspect"]["json"]["fields"] for tag in field_tags(each)}:
        yield upsert("tag", urn, "tagKey", {"name": ids.bare_id(urn)})


def undrawn_edges(wanted: Wanted, stored: Stored) -> Iterator[Diagnostic]:
    """Warn of each dataset whose schema will lack a column that has an edge."""
    with_edges: dict[str, set[str]] = {}
    for key in (key for key in wanted if key.aspect == "dataJobInputOutput"):
        for entry in _wanted_value(wanted, key).get("fineGrainedLineages", ()):
            for field_urn in texts(entry, "downstreams") + texts(entry, "upstreams"):
                dataset_urn, path = ids.parse_field(field_urn)
                with_edges.setdefault(dataset_urn, set()).add(ids.decode(path))
    for urn, paths in with_edges.items():
        key = AspectKey(urn, ASPECT)
        fields = member(_wanted_value(wanted, key) or stored.get(key), "fields", list)
        listed = {ids.decode(member(field, "fieldPath", str)) for field in fields}
        if absent := sorted(paths - listed - {_PATH_ANNOTATION.sub("", p) for p in listed}):
            problem = f"DataHub will not draw the edges of {some_names(absent)}"
            yield Diagnostic(urn, "undrawn-edges", f"{problem}, since {_why_undrawn(fields)}")


def _why_undrawn(fields: Sequence[Json]) -> str:
    if not fields:
        return "the dataset has no schema; remove `schemas` from datahub.yml, or set it to all"
    return (
        "the dataset's schema in DataHub does not list them; have its writer update it or, for a "
        "topic, replace it by setting `schemas` in datahub.yml"
    )


def _wanted_value(wanted: Wanted, key: AspectKey) -> Json:
    """All flows want the same."""
    return next((each["aspect"]["json"] for each in wanted.get(key, {}).values()), {})

"""The table of each format: its entities, their aspects, and what each aspect may hold.

Stored files must stay valid. So a released table never gets a required aspect or key: add it with
`_optional` or "?", or to a new table.
"""

import json
import re
from collections.abc import Callable
from functools import lru_cache, partial
from operator import eq
from typing import Any, NamedTuple

from streamt_datahub.datahub.validate import grammar
from streamt_datahub.datahub.validate.engine import AspectShape, FormatTable, ValueRule

# A job's type in a build, and the subtypes that it may have.
JOB_SUBTYPES = {
    "flink": ["Flink Job"],
    "gateway": ["Gateway Job"],
    "connect": ["Connect Job"],
    "kafka_streams": ["Kafka Streams Job"],
    "dead_letters": ["Dead Letters"],
    "continuous_test": ["Continuous Test"],
    "exposure": ["Application", "Dashboard", "ML Training", "ML Inference", "API"],
}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "dataFlow": grammar.parse_flow,
    "dataPlatform": grammar.parse_own_platform,
    "tag": grammar.parse_tag,
    "dataset": grammar.parse_dataset,
    "dataJob": grammar.parse_job,
    "dashboard": grammar.parse_dashboard,
    "assertion": grammar.parse_assertion,
}
_FIELD_CLASSES = "Array Boolean Bytes Date Map Null Number Record String Time"
_PROPERTY_PATHS = "/description", "/customProperties/streamt.contract.status"
_CONTRACT_STATUSES = "declared", "enforced"
_BARRED_IN_NAME = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]").search
_BARRED_IN_DESCRIPTION = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]").search
_WEB_ADDRESS = re.compile("https?://[^/?#@]+([/?#]|$)", re.IGNORECASE | re.ASCII).match
# What taking a payload apart raises when it has another form.
_UNEXPECTED = ValueError, LookupError, TypeError, AttributeError, RecursionError
_compact = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


# Each reader of a patch takes from the payload what may vary, writes the one payload that says just
# that, and compares the texts. So it accepts no payload that could erase what others wrote.


class Slot(NamedTuple):
    flow_urn: str
    urns: tuple[str, ...]


@lru_cache(maxsize=4096)
def _read_slot(array: str, text: str) -> Slot | None:
    def entry(urn: str) -> Any:
        attribution = {"actor": "urn:li:corpuser:__ingestion", "source": flow_urn, "time": 0}
        if array == "tags":
            grammar.parse_tag(urn)
            return {"attribution": attribution, "tag": urn}
        grammar.parse_owner(urn)
        role = "TECHNICAL_OWNER"
        return {role: {"": {"attribution": attribution, "owner": urn, "type": role}}}

    try:
        operation = json.loads(text)["patch"][0]
        escaped = operation["path"].removeprefix(f"/{array}/")
        flow_urn = escaped.replace("~1", "/").replace("~0", "~")
        grammar.parse_flow(flow_urn)
        entries = {urn: entry(urn) for urn in operation["value"]}
    except _UNEXPECTED:
        return None
    keys = ["tag"] if array == "tags" else ["owner", "type", "typeUrn"]
    path = f"/{array}/{flow_urn.replace('~', '~0').replace('/', '~1')}"
    expected = {
        "arrayPrimaryKeys": {array: ["attribution\u241fsource", *keys]},
        "forceGenericPatch": True,
        "patch": [{"op": "add", "path": path, "value": entries}],
    }
    return Slot(flow_urn, tuple(entries)) if text == _compact(expected) else None


def _read_additions(text: str) -> list[str] | None:
    try:
        values = {each["path"]: each["value"] for each in json.loads(text)}
    except _UNEXPECTED:
        return None
    checks = zip(
        _PROPERTY_PATHS, (_DESCRIPTION.holds, _CONTRACT_STATUSES.__contains__), strict=True
    )
    sound = {path: values[path] for path, holds in checks if holds(values.get(path))}
    return _paths_if_equal(text, "add", sound)


def _read_removals(text: str) -> list[str] | None:
    return _paths_if_equal(text, "remove", {path: {} for path in _PROPERTY_PATHS if path in text})


def _paths_if_equal(text: str, operation: str, values: dict[str, Any]) -> list[str] | None:
    expected = [{"op": operation, "path": path, "value": value} for path, value in values.items()]
    return list(values) if values and text == _compact(expected) else None


def _one_of(*allowed: Any) -> ValueRule:
    # Python takes 0 for False and 1 for 1.0, and JSON does not, so the types are compared too.
    kind, expected = type(allowed[0]), " or ".join(map(json.dumps, allowed))
    return ValueRule(lambda value: type(value) is kind and value in allowed, expected)


def _is_edge_list(edges: object) -> bool:
    if type(edges) is not list:
        return False
    for edge in edges:
        if type(edge) is not dict or len(edge) != 1 or type(edge.get("destinationUrn")) is not str:
            return False
    return True


def _upsert(shape: dict[str, Any]) -> AspectShape:
    return AspectShape({"json": shape})


def _patch(read_payload: Callable[[str], Any]) -> AspectShape:
    shape = {"contentType": _one_of("application/json-patch+json"), "value": _TEXT}
    return AspectShape(shape, read_payload)


def _optional(aspect: AspectShape) -> AspectShape:
    return aspect._replace(is_required=False)


def _by_name(**aspects: dict[str, AspectShape]) -> dict[str, dict[str, AspectShape]]:
    """Sort each entity's aspects by name, as all files but the plain export do."""
    return {entity_type: dict(sorted(each.items())) for entity_type, each in aspects.items()}


_TEXT = ValueRule(str.__instancecheck__, "text")  # isinstance, without the cost of a lambda.
_NAME = ValueRule(
    lambda value: type(value) is str and value.strip() and not _BARRED_IN_NAME(value),
    "text that is not blank and has no control character or surrogate",
)
_DESCRIPTION = ValueRule(
    lambda value: type(value) is str and value.strip() and not _BARRED_IN_DESCRIPTION(value),
    "text that is not blank and has no surrogate, nor any control but tab, LF and CR",
)
_EMPTY_OR_DESCRIPTION = ValueRule(
    lambda value: value == "" or _DESCRIPTION.holds(value), f'"" or {_DESCRIPTION.expected}'
)
_URL = ValueRule(
    lambda value: _NAME.holds(value) and _WEB_ADDRESS(value),
    "an http or https URL with no user or password",
)
_EMPTY_LIST = ValueRule(partial(eq, []), "[]")
_EDGES = ValueRule(_is_edge_list, "an array of objects that hold only destinationUrn, as text")
_BOOLEAN = _one_of(True, False)
_INSTANCE = _optional(_upsert({"instance": _TEXT, "platform": _TEXT}))
_JOB_EDGES = {
    "inputDatasetEdges": _EDGES,
    "inputDatasets": _EMPTY_LIST,
    "outputDatasetEdges": _EDGES,
    "outputDatasets": _EMPTY_LIST,
}

# The plain export

_PLAIN_INFO = {
    "name": _NAME,
    "description?": _DESCRIPTION,
    "customProperties": ValueRule(partial(eq, {}), "{}"),
}
_PLAIN_STATUS = ValueRule(
    [{}, *({"streamt.contract.status": each} for each in _CONTRACT_STATUSES)].__contains__,
    "{}, or only streamt.contract.status: declared or enforced",
)
_PLAIN_KIND = ValueRule(
    [{"string": "flink"}, {"string": "gateway"}, {"string": "connect"}].__contains__,
    '{"string": KIND}, where KIND is flink, gateway or connect',
)
PLAIN = FormatTable(
    {
        "dataFlow": {"dataFlowInfo": _upsert({**_PLAIN_INFO, "env": _TEXT})},
        "dataset": {
            "datasetProperties": _upsert(
                {**_PLAIN_INFO, "customProperties": _PLAIN_STATUS, "tags": _EMPTY_LIST}
            ),
            "dataPlatformInstance": _INSTANCE,
        },
        "dataJob": {
            "dataJobInfo": _upsert(
                {**_PLAIN_INFO, "env": _TEXT, "flowUrn": _TEXT, "type": _PLAIN_KIND}
            ),
            "dataJobInputOutput": _upsert(_JOB_EDGES),
        },
    },
    _PARSERS,
    lists_every_fault=True,
)

# A build of format 1

_STAMP = {"actor": _one_of("urn:li:corpuser:unknown"), "time": _one_of(0)}
_PRESENT = {"status": _upsert({"removed": _one_of(False)})}
_SLOTS = {
    "globalTags": _patch(partial(_read_slot, "tags")),
    "ownership": _patch(partial(_read_slot, "owners")),
}
_INFO = {"description?": _DESCRIPTION, "env": _TEXT, "name": _NAME}
# This key chooses the table, so either value is right in the table that judges it.
_FLOW_INFO = {"customProperties": {"streamt.format": _one_of("1", "2")}, **_INFO}
_JOB_INFO = {
    "customProperties": {
        "streamt.columns?": _one_of("complete", "partial", "unknown"),
        "streamt.contract.status?": _one_of(*_CONTRACT_STATUSES),
    },
    **_INFO,
    "flowUrn": _TEXT,
    "type": {"string": _one_of(*JOB_SUBTYPES)},
}
_COLUMN_EDGE = {
    "confidenceScore": _one_of(1.0),
    "downstreamType": _one_of("FIELD"),
    "downstreams": [_TEXT],
    "upstreamType": _one_of("FIELD_SET"),
    "upstreams": [_TEXT],
}
_JOB_LINEAGE = {**_JOB_EDGES, "inputDatasetFields?": [_TEXT], "outputDatasetFields?": [_TEXT]}
_FIELD_TYPES: list[Any] = [
    {f"com.linkedin.schema.{name}Type": {}} for name in _FIELD_CLASSES.split()
]
_FIELD = {
    "description?": _DESCRIPTION,
    "fieldPath": _NAME,
    "globalTags?": {"tags": [{"tag": _TEXT}]},
    "isPartOfKey": _one_of(False),
    "nativeDataType": _EMPTY_OR_DESCRIPTION,
    "nullable": _BOOLEAN,
    "recursive": _one_of(False),
    "type": {"type": _one_of(*_FIELD_TYPES)},
}
_SCHEMA = {
    "created": _STAMP,
    "fields": [_FIELD],
    "hash": _one_of(""),
    "lastModified": _STAMP,
    "platform": _TEXT,
    "platformSchema": {"com.linkedin.schema.Schemaless": {}},
    "schemaName": _NAME,
    "version": _one_of(0),
}
_DASHBOARD_INFO = {
    "charts": _EMPTY_LIST,
    "customProperties": {},
    "dashboards": _EMPTY_LIST,
    "datasetEdges": _EDGES,
    "datasets": _EMPTY_LIST,
    "description": _EMPTY_OR_DESCRIPTION,
    "lastModified": {"created": _STAMP, "lastModified": _STAMP},
    "title": _NAME,
}
_ASPECTS_1 = _by_name(
    dataFlow={"dataFlowInfo": _upsert(_FLOW_INFO), **_PRESENT},
    tag={"tagKey": _upsert({"name": _TEXT})},
    dataset={
        "dataPlatformInstance": _INSTANCE,
        "datasetKey": _upsert({"name": _TEXT, "origin": _TEXT, "platform": _TEXT}),
        "datasetProperties": _optional(_patch(_read_additions)),
        "schemaMetadata": _optional(_upsert(_SCHEMA)),
        **_SLOTS,
    },
    dataJob={
        "dataJobInfo": _upsert(_JOB_INFO),
        "dataJobInputOutput": _upsert({"fineGrainedLineages?": [_COLUMN_EDGE], **_JOB_LINEAGE}),
        "subTypes": _upsert({"typeNames": [_TEXT]}),
        **_SLOTS,
        **_PRESENT,
    },
    dashboard={
        "dashboardInfo": _upsert(_DASHBOARD_INFO),
        "subTypes": _upsert({"typeNames": _one_of(["Dashboard"])}),
        **_SLOTS,
        **_PRESENT,
    },
)
BUILD_1 = FormatTable(_ASPECTS_1, _PARSERS, destination_aspects={"datasetKey"})

# A build of format 2

_DOMAINS = {"domains": _optional(_upsert({"domains": [_TEXT]}))}
_COLUMN_EDGE_2 = {**_COLUMN_EDGE, "transformOperation?": _one_of("COPY")}
_PLATFORM_INFO = {
    "datasetNameDelimiter": _one_of("."),
    "displayName": _one_of("streamt"),
    "name": _one_of("streamt"),
    "type": _one_of("OTHERS"),
}
_ASSERTION_INFO = {
    "customAssertion": {"entity": _TEXT, "field?": _TEXT, "type": _NAME},
    "customProperties": {"streamt.columns": _TEXT, "streamt.test": _NAME},
    "description": _NAME,
    "type": _one_of("CUSTOM"),
}
_ASPECTS_2 = _by_name(
    dataFlow=_ASPECTS_1["dataFlow"] | _DOMAINS,
    dataPlatform={"dataPlatformInfo": _upsert(_PLATFORM_INFO)},
    tag=_ASPECTS_1["tag"],
    dataset=_ASPECTS_1["dataset"],
    dataJob={
        **_ASPECTS_1["dataJob"],
        "dataJobInfo": _upsert({**_JOB_INFO, "externalUrl?": _URL}),
        "dataJobInputOutput": _upsert({"fineGrainedLineages?": [_COLUMN_EDGE_2], **_JOB_LINEAGE}),
        **_DOMAINS,
    },
    dashboard={
        **_ASPECTS_1["dashboard"],
        "dashboardInfo": _upsert({**_DASHBOARD_INFO, "externalUrl?": _URL}),
        "inputFields": _upsert({"fields": [{"schemaField": _FIELD, "schemaFieldUrn": _TEXT}]}),
        **_DOMAINS,
    },
    assertion={"assertionInfo": _upsert(_ASSERTION_INFO), **_PRESENT},
)
BUILD_2 = FormatTable(
    _ASPECTS_2,
    _PARSERS,
    destination_aspects={"datasetKey", "globalTags"},
    sink_properties={"streamt.columns"},
)

# A file of `retire`, for a build of either format. It requires no aspect.

_STATUS = {"status": _upsert({"removed": _BOOLEAN})}
_STATUS_AND_NO_DOMAIN = {**_STATUS, "domains": _upsert({"domains": _EMPTY_LIST})}
_RETIRED_ASPECTS = _by_name(
    dataFlow=_STATUS_AND_NO_DOMAIN,
    dataset={"datasetProperties": _patch(_read_removals), **_SLOTS},
    dataJob=_STATUS_AND_NO_DOMAIN,
    dashboard={**_STATUS_AND_NO_DOMAIN, "inputFields": _upsert({"fields": _EMPTY_LIST})},
    assertion=_STATUS,
)
RETIREMENT = FormatTable(_RETIRED_ASPECTS, _PARSERS)

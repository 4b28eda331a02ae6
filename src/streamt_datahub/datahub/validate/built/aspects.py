"""The aspects that each entity may have, in a build and in a `retire` file."""

from collections.abc import Callable
from typing import Any, NamedTuple

from streamt_datahub.datahub.validate.aspects import (
    DESCRIPTION,
    EDGES,
    EMPTY_LIST,
    NAME,
    TEXT,
    Rule,
)
from streamt_datahub.datahub.validate.built import patches
from streamt_datahub.datahub.validate.built.shapes import Check, checker, one_of


class Aspect(NamedTuple):
    """`check` is for the proposal's `aspect`. Only a PATCH has `read_payload`."""

    check: Check
    read_payload: Callable[[str], Any] | None = None


def _upsert(shape: dict[str, Any]) -> Aspect:
    return Aspect(checker({"json": shape}))


def _patch(read_payload: Callable[[str], Any]) -> Aspect:
    shape = {"contentType": one_of("application/json-patch+json"), "value": TEXT}
    return Aspect(checker(shape), read_payload)


# A job's type, and the subtypes that it may have.
JOB_SUBTYPES = {
    "flink": ["Flink Job"],
    "gateway": ["Gateway Job"],
    "connect": ["Connect Job"],
    "kafka_streams": ["Kafka Streams Job"],
    "exposure": ["Application", "Dashboard", "ML Training", "ML Inference", "API"],
}
_FIELD_CLASSES = (
    "Array",
    "Boolean",
    "Bytes",
    "Date",
    "Map",
    "Null",
    "Number",
    "Record",
    "String",
    "Time",
)

_BOOLEAN = one_of(True, False)
_OPTIONAL_TEXT = Rule(
    lambda value: value == "" or DESCRIPTION.holds(value), f'"" or {DESCRIPTION.expected}'
)
_STAMP = {"actor": one_of("urn:li:corpuser:unknown"), "time": one_of(0)}
_INFO = {"description?": DESCRIPTION, "env": TEXT, "name": NAME}
_PRESENT = _upsert({"removed": one_of(False)})
_SLOTS = {"globalTags": _patch(patches.read_tag_slot), "ownership": _patch(patches.read_owner_slot)}

_JOB_INFO = {
    **_INFO,
    "customProperties": {
        "streamt.columns?": one_of("complete", "partial", "unknown"),
        "streamt.contract.status?": one_of("declared", "enforced"),
    },
    "flowUrn": TEXT,
    "type": {"string": one_of(*JOB_SUBTYPES)},
}
_COLUMN_EDGE = {
    "confidenceScore": one_of(1.0),
    "downstreamType": one_of("FIELD"),
    "downstreams": [TEXT],
    "upstreamType": one_of("FIELD_SET"),
    "upstreams": [TEXT],
}
_JOB_LINEAGE = {
    "fineGrainedLineages?": [_COLUMN_EDGE],
    "inputDatasetEdges": EDGES,
    "inputDatasetFields?": [TEXT],
    "inputDatasets": EMPTY_LIST,
    "outputDatasetEdges": EDGES,
    "outputDatasetFields?": [TEXT],
    "outputDatasets": EMPTY_LIST,
}
_FIELD = {
    "description?": DESCRIPTION,
    "fieldPath": NAME,
    "globalTags?": {"tags": [{"tag": TEXT}]},
    "isPartOfKey": one_of(False),
    "nativeDataType": _OPTIONAL_TEXT,
    "nullable": _BOOLEAN,
    "recursive": one_of(False),
    "type": {"type": one_of(*({f"com.linkedin.schema.{name}Type": {}} for name in _FIELD_CLASSES))},
}
_SCHEMA = {
    "created": _STAMP,
    "fields": [_FIELD],
    "hash": one_of(""),
    "lastModified": _STAMP,
    "platform": TEXT,
    "platformSchema": {"com.linkedin.schema.Schemaless": {}},
    "schemaName": NAME,
    "version": one_of(0),
}
_DASHBOARD_INFO = {
    "charts": EMPTY_LIST,
    "customProperties": {},
    "dashboards": EMPTY_LIST,
    "datasetEdges": EDGES,
    "datasets": EMPTY_LIST,
    "description": _OPTIONAL_TEXT,
    "lastModified": {"created": _STAMP, "lastModified": _STAMP},
    "title": NAME,
}

# Entity types in the order of a file, then aspects by name.
Format = dict[str, dict[str, Aspect]]

BUILD: Format = {
    "dataFlow": {
        "dataFlowInfo": _upsert({**_INFO, "customProperties": {"streamt.format": one_of("1")}}),
        "status": _PRESENT,
    },
    "tag": {"tagKey": _upsert({"name": TEXT})},
    "dataset": {
        "dataPlatformInstance": _upsert({"instance": TEXT, "platform": TEXT}),
        "datasetKey": _upsert({"name": TEXT, "origin": TEXT, "platform": TEXT}),
        "datasetProperties": _patch(patches.read_additions),
        **_SLOTS,
        "schemaMetadata": _upsert(_SCHEMA),
    },
    "dataJob": {
        "dataJobInfo": _upsert(_JOB_INFO),
        "dataJobInputOutput": _upsert(_JOB_LINEAGE),
        **_SLOTS,
        "status": _PRESENT,
        "subTypes": _upsert({"typeNames": [TEXT]}),
    },
    "dashboard": {
        "dashboardInfo": _upsert(_DASHBOARD_INFO),
        **_SLOTS,
        "status": _PRESENT,
        "subTypes": _upsert({"typeNames": one_of(["Dashboard"])}),
    },
}

_DOMAINS = {"domains": _upsert({"domains": [TEXT]})}
_INPUT_FIELD = {"schemaField": _FIELD, "schemaFieldUrn": TEXT}
_ASSERTION_INFO = {
    "customAssertion": {"entity": TEXT, "field?": TEXT, "type": NAME},
    "customProperties": {"streamt.columns": TEXT, "streamt.test": TEXT},
    "description": TEXT,
    "type": one_of("CUSTOM"),
}
_PLATFORM_INFO = {
    "datasetNameDelimiter": one_of("."),
    "displayName": one_of("streamt"),
    "name": one_of("streamt"),
    "type": one_of("OTHERS"),
}
BUILD_2: Format = {
    "dataFlow": {
        "dataFlowInfo": _upsert({**_INFO, "customProperties": {"streamt.format": one_of("2")}}),
        **_DOMAINS,
        "status": _PRESENT,
    },
    "dataPlatform": {"dataPlatformInfo": _upsert(_PLATFORM_INFO)},
    "tag": BUILD["tag"],
    "dataset": BUILD["dataset"],
    "dataJob": {
        **BUILD["dataJob"],
        **_DOMAINS,
        "dataJobInfo": _upsert({**_JOB_INFO, "externalUrl?": TEXT}),
        "dataJobInputOutput": _upsert(
            {
                **_JOB_LINEAGE,
                "fineGrainedLineages?": [{**_COLUMN_EDGE, "transformOperation?": one_of("COPY")}],
            }
        ),
    },
    "dashboard": {
        **BUILD["dashboard"],
        **_DOMAINS,
        "dashboardInfo": _upsert({**_DASHBOARD_INFO, "externalUrl?": TEXT}),
        "inputFields": _upsert({"fields": [_INPUT_FIELD]}),
    },
    "assertion": {"assertionInfo": _upsert(_ASSERTION_INFO), "status": _PRESENT},
}

_NO_DOMAIN = {"domains": _upsert({"domains": EMPTY_LIST})}
_STATUS = {"status": _upsert({"removed": _BOOLEAN})}
RETIREMENT: Format = {
    "dataFlow": _NO_DOMAIN | _STATUS,
    "dataset": {"datasetProperties": _patch(patches.read_removals), **_SLOTS},
    "dataJob": _NO_DOMAIN | _STATUS,
    "dashboard": _NO_DOMAIN | _STATUS,
    "assertion": _STATUS,
}

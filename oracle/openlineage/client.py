"""Builds a file of events from a case's claims with openlineage-python, and compares the bytes.

The client supplies each key inside a facet, each schema's URL and version, and the forms of the
datasets' names. None stands for a member that it would otherwise write empty.
"""

import json
import re
import uuid
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from openlineage.client import event_v2 as core
from openlineage.client import facet_v2 as facets
from openlineage.client.naming import dataset as naming
from openlineage.client.serde import Serde

from oracle.sdk.problems import differences

Json = dict[str, Any]

_PRODUCER = "urn:streamt-datahub:openlineage"
_HOST = "([^:/]+):([0-9]+)"
_TWO_PARTS, _THREE_PARTS = r"([^.]+)\.([^.]+)", r"([^.]+)\.([^.]+)\.([^.]+)"
# Each class, with the pattern of its arguments in a namespace, a space and a name.
_CONVENTIONS = {
    "bigquery": (naming.BigQuery, f"bigquery {_THREE_PARTS}"),
    "kafka": (naming.Kafka, f"kafka://{_HOST} (.+)"),
    "mysql": (naming.MySQL, f"mysql://{_HOST} {_TWO_PARTS}"),
    "postgres": (naming.Postgres, f"postgres://{_HOST} {_THREE_PARTS}"),
    "s3": (naming.S3, "s3://([^/ ]+) (.+)"),
    "snowflake": (naming.Snowflake, f"snowflake://([^-]+)-([^ ]+) {_THREE_PARTS}"),
}


class ClaimError(Exception):
    """The claims describe no file."""


def problems(claims: Json, export: str) -> Iterator[str]:
    core.set_producer(_PRODUCER)
    try:
        lines = [Serde.to_json(event, separators=(",", ":")) for event in _events(claims)]
    except (ClaimError, ValueError) as error:
        yield f"claims: {error}"
        return
    if export == "".join(f"{line}\n" for line in lines):
        return
    try:
        ours = [json.loads(line) for line in export.splitlines()]
    except ValueError:
        yield "the file is not one event a line"
        return
    found = differences("events", "line", _numbered(list(map(json.loads, lines))), _numbered(ours))
    yield from list(found) or ["the events are equal, but their bytes differ"]


def _numbered(value: Any) -> Any:
    """Lists as mappings from 1, so that a difference inside one is reported by itself."""
    if isinstance(value, list) and value:
        value = {f"{number:02}": each for number, each in enumerate(value, start=1)}
    if isinstance(value, dict):
        return {key: _numbered(each) for key, each in value.items()}
    return value


def _events(claims: Json) -> Iterator[Any]:
    datasets = {key: {"name": key, **claim} for key, claim in claims.get("datasets", {}).items()}
    for claim in datasets.values():
        claim["id"] = _identity(claim.get("namespace") or claims["kafka"], claim["name"])
    jobs = {
        "/".join(quote(part, safe="") for part in ("streamt", claims["project"], section, name)): (
            claim | {"kind": kind}
        )
        for key, section, kind in (
            ("jobs", "models", "MODEL"),
            ("exposures", "exposures", "EXPOSURE"),
        )
        for name, claim in claims.get(key, {}).items()
    }
    for name in sorted(jobs):
        yield from _job_events(name, jobs[name], datasets, claims)
    written = {key for claim in claims.get("jobs", {}).values() for key in claim.get("outputs", {})}
    for key, claim in sorted(datasets.items(), key=lambda item: item[1]["id"]):
        dataset = core.StaticDataset(*claim["id"], facets=_dataset_facets(claim, key in written))
        yield core.DatasetEvent(eventTime=claims["time"], dataset=dataset)


def _identity(namespace: str, name: str) -> tuple[str, str]:
    """The namespace and the name, as the client joins their parts where it knows the platform."""
    if (scheme := namespace.partition(":")[0]) not in _CONVENTIONS:
        return namespace, name
    convention, pattern = _CONVENTIONS[scheme]
    if not (parts := re.fullmatch(pattern, f"{namespace} {name}")):
        raise ClaimError(f"{name!r} in {namespace!r} lacks the parts of a name on {scheme}")
    named = convention(*parts.groups())
    return named.get_namespace(), named.get_name()


def _claimed(key: str, datasets: Json) -> Any:
    if key not in datasets:
        raise ClaimError(f"the dataset {key!r} is not claimed")
    return datasets[key]


def _job_events(name: str, claim: Json, datasets: Json, claims: Json) -> Iterator[Any]:
    def in_order(keys: Any) -> list[str]:
        return sorted(keys, key=lambda key: _claimed(key, datasets)["id"])

    inputs = [
        core.InputDataset(*datasets[key]["id"], facets=_schema(datasets[key]), inputFacets=None)
        for key in in_order(claim.get("inputs", []))
    ]
    outputs = [
        core.OutputDataset(
            *datasets[key]["id"],
            facets=_schema(datasets[key]) | _column_lineage(claim["outputs"][key], datasets),
            outputFacets=None,
        )
        for key in in_order(claim.get("outputs", {}))
    ]
    namespace, time = claims["namespace"], claims["time"]
    job = core.Job(namespace, name, _job_facets(claim))
    members = {"eventTime": time, "job": job, "inputs": inputs, "outputs": outputs}
    yield (event := core.JobEvent(**members))
    if claims.get("events") == "run":
        run_id = uuid.uuid5(uuid.NAMESPACE_URL, Serde.to_json(event, separators=(",", ":")))
        run = core.Run(str(run_id), facets=None)
        yield core.RunEvent(eventType=core.RunState.COMPLETE, run=run, **members)


def _job_facets(claim: Json) -> Json:
    pairs = [(tag, "true") for tag in sorted(claim.get("tags", []))]
    if "state" in claim:
        pairs.append(("streamt.columns", claim["state"]))
    tags = [facets.tags_job.TagsJobFacetFields(*pair, "STREAMT") for pair in pairs]
    owners = [facets.ownership_job.Owner(name) for name in _owners(claim)]
    text = claim.get("description", "")
    return {
        "documentation": facets.documentation_job.DocumentationJobFacet(text),
        "jobType": facets.job_type_job.JobTypeJobFacet("STREAMING", "STREAMT", claim["kind"]),
        "ownership": facets.ownership_job.OwnershipJobFacet(owners),
        "tags": facets.tags_job.TagsJobFacet(tags),
    }


def _dataset_facets(claim: Json, is_written: bool) -> Json:
    found, is_topic = _schema(claim), claim["id"][0].startswith("kafka://")
    if is_topic:
        found["datasetType"] = facets.dataset_type_dataset.DatasetTypeDatasetFacet("TOPIC")
    is_own = is_topic and is_written
    if (text := claim.get("description", "")) or is_own:
        found["documentation"] = facets.documentation_dataset.DocumentationDatasetFacet(text)
    if (owners := [facets.ownership_dataset.Owner(name) for name in _owners(claim)]) or is_own:
        found["ownership"] = facets.ownership_dataset.OwnershipDatasetFacet(owners)
    tagged = [(None, claim.get("tags", [])), *sorted(claim.get("field_tags", {}).items())]
    tag = facets.tags_dataset.TagsDatasetFacetFields
    tags = [tag(key, "true", "STREAMT", path) for path, keys in tagged for key in sorted(keys)]
    if tags or not claim.get("may_hold_class"):
        found["tags"] = facets.tags_dataset.TagsDatasetFacet(tags)
    return found


def _owners(claim: Json) -> list[str]:
    owners = claim.get("owners", [])
    return sorted(f"user:{o['user']}" if "user" in o else f"team:{o['group']}" for o in owners)


def _schema(claim: Json) -> Json:
    listed = [{"name": each} if isinstance(each, str) else each for each in claim.get("schema", [])]

    def fields(holder: str | None) -> list[Any] | None:
        return [
            facets.schema_dataset.SchemaDatasetFacetFields(
                name=each["name"],
                type=each.get("type", "UNKNOWN"),
                description=each.get("description"),
                fields=fields(f"{holder}.{each['name']}" if holder else each["name"]),
            )
            for each in listed
            if each.get("in") == holder
        ] or None

    return {"schema": facets.schema_dataset.SchemaDatasetFacet(fields(None))} if listed else {}


def _column_lineage(columns: Json, datasets: Json) -> Json:
    lineage = facets.column_lineage_dataset

    def input_field(key: str, path: str, how: str) -> Any:
        subtype = "IDENTITY" if how == "copied" else "TRANSFORMATION"
        step = lineage.Transformation("DIRECT", subtype, masking=how == "masked")
        return lineage.InputField(*_claimed(key, datasets)["id"], path, [step])

    fields = {}
    for column, origins in columns.items():
        inputs = [input_field(*origin) for origin in origins]
        inputs.sort(key=lambda each: (each.namespace, each.name, each.field))
        fields[column] = lineage.Fields(inputs)
    if not fields:
        return {}
    return {"columnLineage": lineage.ColumnLineageDatasetFacet(fields, dataset=None)}

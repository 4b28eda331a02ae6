"""Turns the model's IDs into URNs, and URNs back into IDs without judging them.

An ID's parts stay encoded, since decoding is ambiguous.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import cast

from streamt_datahub.datahub.urns import encode, encode_bare_id, within
from streamt_datahub.model import DatasetId, JobId, Label, LabelKind, ProjectId

# In UTF-16 code units, from DataHub's schemas. Their 20 for a user would refuse most e-mail
# addresses, and the server does not enforce it.
_LABEL_LIMITS = {"tag": 200, "corpGroup": 128, "corpuser": 200}
_ID_LIMIT = 200
_DATASET = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:([^,]+),(.+),([^,]+)\)")
_FLOW = re.compile(r"urn:li:dataFlow:\(streamt,([^,]+),([^,]+)\)")
_JOB = re.compile(rf"urn:li:dataJob:\({_FLOW.pattern},(.+)\)")
_ESCAPES = {"%2C": ",", "%28": "(", "%29": ")", "%E2%90%9F": "\u241f"}
_ESCAPE = re.compile("|".join(_ESCAPES))


def urn_of(key: ProjectId | DatasetId | JobId) -> str:
    if isinstance(key, DatasetId):
        return f"urn:li:dataset:(urn:li:dataPlatform:{key.platform},{key.name},{key.fabric})"
    if isinstance(key, ProjectId):
        return f"urn:li:dataFlow:(streamt,{key.catalog_id},{key.fabric})"
    (catalog_id, fabric), name, is_dashboard = key
    if is_dashboard:
        return f"urn:li:dashboard:(streamt,{catalog_id}.{fabric}.{name})"
    return f"urn:li:dataJob:(urn:li:dataFlow:(streamt,{catalog_id},{fabric}),{name})"


def field_urn(dataset_urn: str, path: str) -> str:
    return f"urn:li:schemaField:({dataset_urn},{encode(path)})"


def assertion_urn(flow_urn: str, test: str, kind: str, columns: Sequence[str], number: int) -> str:
    """An assertion's URN. `number` counts from 1 among assertions that are otherwise equal."""
    key = {"columns": columns, "flow": flow_urn, "kind": kind, "n": number, "test": test}
    return f"urn:li:assertion:{guid(key)}"


def guid(key: Mapping[str, object]) -> str:
    """The ID that DataHub's own sources derive from a key."""
    text = json.dumps(key, separators=(",", ":"), sort_keys=True)
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def label_urn(label: Label) -> str:
    return f"urn:li:{label.kind}:{label.name}"


def label_name(kind: LabelKind, text: str) -> str:
    """The name of a tag, a group or a user that is called `text`. Raises UrnError."""
    return within(_LABEL_LIMITS[kind], encode_bare_id(text))


def prefixed_job_id(project: ProjectId, kind: str, name: str) -> JobId:
    """Of a job that is no model's, and so may have a model's name. Raises UrnError."""
    return JobId(project, within(_ID_LIMIT, encode(f"{kind}.{name}")))


def exposure_id(project: ProjectId, name: str, is_dashboard: bool) -> JobId:
    """The ID of an exposure's job or dashboard. Raises UrnError if it is too long."""
    if not is_dashboard:
        return prefixed_job_id(project, "exposure", name)
    within(_ID_LIMIT, ".".join([*project, encode(name)]), ", catalog ID and fabric included")
    return JobId(project, encode(name), is_dashboard=True)


def dataset_id(urn: str) -> DatasetId:
    """The ID in a dataset's URN, which must be valid."""
    return DatasetId(*urn[len("urn:li:dataset:(urn:li:dataPlatform:") : -1].split(","))


def parse_dataset(urn: str) -> DatasetId | None:
    found = _DATASET.fullmatch(urn)
    return DatasetId(*found.groups()) if found else None


def parse_flow(urn: str) -> ProjectId | None:
    found = _FLOW.fullmatch(urn)
    return ProjectId(*found.groups()) if found else None


def parse_job(urn: str, project: ProjectId) -> JobId | None:
    """A job's or a dashboard's ID. A dashboard's URN can be split only if its project is known."""
    if found := _JOB.fullmatch(urn):
        return JobId(ProjectId(found[1], found[2]), found[3])
    name = urn.removeprefix(urn_of(JobId(project, "", is_dashboard=True))[:-1])
    return JobId(project, name[:-1], is_dashboard=True) if name != urn else None


def parse_field(urn: str) -> tuple[str, str]:
    """The URN of a field's dataset, and the field's encoded path."""
    dataset_urn, _, path = urn.removeprefix("urn:li:schemaField:(")[:-1].rpartition(",")
    return dataset_urn, path


def decode(part: str) -> str:
    """The likeliest text behind a part of a URN. `a%2Cb` is `a,b`, but may have been `a%2Cb`."""
    return _ESCAPE.sub(lambda found: _ESCAPES[found[0]], part) if "%" in part else part


def with_instance(instance: str, topic: str) -> str:
    return f"{instance}.{topic}" if instance else topic


def without_instance(instance: str, name: str) -> str:
    return name[len(instance) + 1 :] if instance else name


def parse_label(urn: str) -> Label:
    return Label(bare_id(urn), cast(LabelKind, entity_type(urn)), bare_id(urn))


def entity_type(urn: str) -> str:
    return urn.removeprefix("urn:li:").partition(":")[0]


def bare_id(urn: str) -> str:
    """The name in the URN of a tag, a user, a group or a domain."""
    return urn.split(":", 3)[-1]

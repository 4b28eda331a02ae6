"""What a DataHub of some version stores for a batch of proposals, and gives back for a read."""

import copy
import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote_plus

from oracle.standin.engines import Engine, Json, RefusedError, model

_CONTENT_TYPES = {"UPSERT": "application/json", "PATCH": "application/json-patch+json"}
_PROPOSAL_KEYS = {"aspect", "aspectName", "changeType", "entityType", "entityUrn"}
_URN_LIMIT = 512
_NO_RUN = "no-run-id-provided"
_STAMP = {"actor": "urn:li:corpuser:datahub", "time": 1}


class Catalog:
    """Aspects by URN and name. Assigning to `version` upgrades the server."""

    def __init__(self, version: str = "v1.7.0", engine: Engine = model) -> None:
        self.version, self.engine = version, engine
        self.is_cloud = False
        self.aspects: dict[str, dict[str, Json]] = {}
        # Each aspect's systemMetadata, by its URN and name.
        self.metadata: dict[tuple[str, str], Json] = {}

    def config(self) -> Json:
        return {
            "noCode": "true",
            "datahub": {"serverEnv": "cloud" if self.is_cloud else "core", "serverType": "prod"},
            "versions": {"acryldata/datahub": {"version": self.version}},
        }

    def is_before(self, major: int, minor: int) -> bool:
        numbers = tuple(map(int, re.findall(r"\d+", self.version)[:2]))
        return not self.is_cloud and numbers < (major, minor)

    def ingest(self, proposals: Iterable[Json]) -> None:
        """Store every proposal of a batch in Rest.li's form, or none."""
        changed: dict[tuple[str, str], Json] = {}
        run_ids = {}
        for proposal in proposals:
            self._check(proposal)
            urn, name = key = proposal["entityUrn"], proposal["aspectName"]
            stored = changed.get(key, self.aspects.get(urn, {}).get(name))
            if (value := self._next_value(proposal, stored)) is not None:
                changed[key] = value
                run_ids[key] = proposal.get("systemMetadata", {}).get("runId", _NO_RUN)
        for (urn, name), value in changed.items():
            # As on a server, writing an equal value makes no new version.
            is_new = value != self.aspects.get(urn, {}).get(name)
            version = max(self._version(urn, name), 0) + is_new
            self.metadata[urn, name] = {"runId": run_ids[urn, name], "version": str(version)}
            self.aspects[urn] = {**(self.aspects.get(urn) or _first_aspects(urn)), name: value}

    def ingest_file(self, proposals: Iterable[Json]) -> None:
        """As `ingest`, for proposals in the form of a metadata file."""
        self.ingest(
            {**each, "aspect": _as_text(each["aspect"]["json"])}
            if "json" in each["aspect"]
            else each
            for each in proposals
        )

    def _version(self, urn: str, name: str) -> int:
        if name not in self.aspects.get(urn, {}):
            return -1
        return int(self.metadata.get((urn, name), {}).get("version", 1))

    def _check(self, proposal: Json) -> None:
        if proposal.keys() - {"headers", "systemMetadata"} != _PROPOSAL_KEYS:
            raise RefusedError(400, "a proposal has missing or unknown keys")
        actual = str(self._version(proposal["entityUrn"], proposal["aspectName"]))
        if (expected := proposal.get("headers", {}).get("If-Version-Match", actual)) != actual:
            raise RefusedError(422, f"Expected version {expected}, actual version {actual}")
        self._check_urn(proposal["entityUrn"], proposal["entityType"])
        if proposal["aspect"].keys() != {"contentType", "value"}:
            raise RefusedError(400, "an aspect must have a contentType and a value")
        if proposal["aspect"]["contentType"] != _CONTENT_TYPES.get(proposal["changeType"]):
            raise RefusedError(422, "the content type is not that of the change")
        if not proposal["aspect"]["value"].isascii():
            raise RefusedError(400, "the value is bytes, so other text than ASCII is corrupted")

    def _check_urn(self, urn: str, entity_type: str) -> None:
        if not urn.startswith(f"urn:li:{entity_type}:"):
            raise RefusedError(400, f"{urn} is not the URN of a {entity_type}")
        if len(quote_plus(urn, safe="*").replace("~", "%7E")) > _URN_LIMIT:
            raise RefusedError(400, f"Error: cannot provide an URN longer than {_URN_LIMIT} bytes")
        if entity_type == "platformResource" and self.is_before(0, 15):
            raise RefusedError(400, "Failed to find entity with name platformResource")

    def _next_value(self, proposal: Json, stored: Json | None) -> Json | None:
        """The table of releases in docs/development/oracle-server.md follows from three rules."""
        is_keyed = proposal["changeType"] == "PATCH" and proposal["aspect"]["value"][0] == "{"
        if is_keyed and self.is_before(1, 1):
            return None  # Not parsed, and reported as a success.
        value = self.engine(proposal, stored, not (is_keyed and self.is_before(1, 2)))
        if proposal["aspectName"] == "ownership" and self.is_before(1, 3):
            for owner in value["owners"]:
                owner.pop("attribution", None)  # The schema lacks it.
        return value

    def read(self, entity_type: str, questions: list[Json], with_metadata: bool) -> list[Json]:
        answers = []
        for question in questions:
            urn = question["urn"]
            self._check_urn(urn, entity_type)
            stored = self.aspects.get(urn, {})
            asked = question.keys() - {"urn"} or stored.keys()
            found = {
                name: {"value": _as_read(name, stored[name])} for name in asked & stored.keys()
            }
            for name in found if with_metadata else ():
                first = {"runId": _NO_RUN, "version": "1"}
                found[name]["systemMetadata"] = self.metadata.get((urn, name), first)
            # Either is possible, so each is tried on some versions.
            if found or self.is_before(1, 1):
                answers.append({"urn": urn, **found})
        return answers


def _as_text(value: Json) -> Json:
    return {"contentType": "application/json", "value": json.dumps(value)}


def _first_aspects(urn: str) -> dict[str, Json]:
    """What a server adds to a new dataset."""
    found = re.fullmatch(r"urn:li:dataset:\((.+),(.+),(.+)\)", urn)
    if not found:
        return {}
    platform, name, origin = found.groups()
    key = {"name": name, "origin": origin, "platform": platform}
    return {"datasetKey": key, "dataPlatformInstance": {"platform": platform}}


def _as_read(name: str, stored: Json) -> Json:
    """The value with what a server may fill in, and with tags and owners in another order."""
    value: Any = copy.deepcopy(stored)
    if name == "globalTags":
        value["tags"].reverse()
    elif name == "ownership":
        value["owners"].reverse()
        value = {"lastModified": _STAMP, "ownerTypes": {}, **value}
    elif name == "dataJobInputOutput":
        value = {"fineGrainedLineages": [], "inputDatajobs": [], **value}
        for edge in value.get("inputDatasetEdges", []) + value.get("outputDatasetEdges", []):
            edge.setdefault("created", _STAMP)
    elif name == "schemaMetadata":
        for field in value["fields"]:
            field.setdefault("isPartitioningKey", False)
    elif name == "domains":
        value.setdefault("domainAssociations", [{"domain": urn} for urn in value["domains"]])
    return dict(value)

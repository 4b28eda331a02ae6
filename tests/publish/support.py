"""A team that edits projects and publishes them to a stand-in, and what a catalog then shows."""

import json
from collections import Counter

import yaml

from tests.support import streamt, write

TOKEN = "s3cr3t-t0ken"
FLOW = "urn:li:dataFlow:(streamt,shop,PROD)"
WARNINGS = {"patch-left-out", "not-known", "others-description", "undrawn-edges", "erased"}
# These are errors, but for a run that only plans.
WARNINGS |= {"other-project", "too-much-retired"}
ENTRIES = {"globalTags": "tags", "ownership": "owners"}
# These say only that an entity exists and where. No dataset, tag or platform is ever deleted.
NEVER_RETIRED = {"datasetKey", "tagKey", "dataPlatformInstance", "dataPlatformInfo"}
# Nor is a schema, though a later one may replace it.
NEVER_RETIRED |= {"schemaMetadata"}


def topic(name):
    return f"urn:li:dataset:(urn:li:dataPlatform:kafka,{name},PROD)"


def job(name, flow=FLOW):
    return f"urn:li:dataJob:({flow},{name})"


def model(name, sql="SELECT id", **keys):
    return {"name": name, "materialized": "flink", "sql": sql + ' FROM {{ source("raw") }}', **keys}


def codes(result, kind="warnings"):
    """The codes of the errors, or of the warnings that publish adds to those of `check`."""
    found = {each["code"] for each in result[kind]}
    return sorted(found & WARNINGS if kind == "warnings" else found)


def write_project(folder, project, config):
    return write(folder, yaml.safe_dump(project), {"datahub.yml": yaml.safe_dump(config)})


class Team:
    """Each project is a folder, and reads the topic `raw`."""

    def __init__(self, folder, server):
        self.folder, self.server = folder / "projects", server
        self.home = folder / "home"
        self.home.mkdir()
        self.folder.mkdir()
        # The command sees these variables and no others.
        self.environment = {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "DATAHUB_GMS_URL": server.url,
            "DATAHUB_GMS_TOKEN": TOKEN,
        }

    def write(self, *models, name="shop", raw=(), config=(), **sections):
        sources = [{"name": "raw", "topic": "raw", **dict(raw)}]
        project = {"project": {"name": name}, "sources": sources, "models": list(models)}
        settings = {"catalog_id": name, "fabric": "PROD", **dict(config)}
        settings = {key: value for key, value in settings.items() if value}
        write_project(
            self.folder / name, project | sections, settings | {"owners": {"default": "group"}}
        )

    def run(self, *arguments, **environment):
        self.server.requests.clear()
        variables = {k: v for k, v in (self.environment | environment).items() if v is not None}
        outcome = streamt(self.folder, "datahub", "publish", *arguments, **variables)
        assert TOKEN.encode() not in outcome.stdout + outcome.stderr
        return outcome

    def publish(self, *arguments, status=0, **environment):
        """The JSON envelope of a run that ends with `status`."""
        outcome = self.run(*arguments, "--output=json", **environment)
        assert outcome.status == status, outcome.stderr
        return json.loads(outcome.stdout)

    def failure(self, *arguments, **environment):
        """The one line that a failing run writes to standard error, beside its warnings."""
        outcome = self.run(*arguments, **environment)
        lines = outcome.stderr.decode().splitlines()
        [line] = (each for each in lines if not each.startswith("WARNING: "))
        assert outcome.status == 1
        return line

    def sent(self):
        """(URN, aspect) of each proposal of the last run."""
        proposals = [each for request in self.server.requests for each in request.proposals]
        return [(each["entityUrn"], each["aspectName"]) for each in proposals]

    def stored(self, urn, aspect):
        return self.server.catalog.aspects.get(urn, {}).get(aspect)

    def put(self, urn, aspect, value, run_id=None):
        """Write as somebody else: a person or, with a `run_id`, a crawler."""
        proposal = {"entityType": urn.split(":")[2], "entityUrn": urn, "changeType": "UPSERT"}
        proposal |= {"systemMetadata": {"runId": run_id}} if run_id else {}
        self.server.catalog.ingest_file(
            [{**proposal, "aspectName": aspect, "aspect": {"json": value}}]
        )

    def tags(self, urn):
        entries = (self.stored(urn, "globalTags") or {"tags": []})["tags"]
        return sorted({each["tag"].removeprefix("urn:li:tag:") for each in entries})

    def columns(self, urn):
        return [each["fieldPath"] for each in self.stored(urn, "schemaMetadata")["fields"]]

    def facts(self):
        return facts(self.server.catalog.aspects)


def facts(aspects_by_urn):
    """What a reader of the catalog sees, counted, as (URN, aspect, path, value)."""
    return Counter(
        (urn, name, path, json.dumps(part, sort_keys=True))
        for urn, aspects in aspects_by_urn.items()
        if not aspects.get("status", {}).get("removed")
        for name, value in aspects.items()
        for path, part in _parts(name, value)
    )


def _parts(name, value):
    if name in ("status", "platformResourceInfo"):
        return []  # An entity that is not removed looks the same with and without a status.
    if array := (ENTRIES | {"domains": "domains", "inputFields": "fields"}).get(name):
        return [("", entry) for entry in value[array]]
    if name == "datasetProperties":
        custom = [(f"/customProperties/{k}", v) for k, v in value["customProperties"].items()]
        return custom + [(f"/{key}", value[key]) for key in ("name", "description") if key in value]
    if name == "schemaMetadata":
        return [("", field) for field in value["fields"]]
    return [("", value)]

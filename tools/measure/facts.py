"""Reduces one of our files to the ready facts from which the SDK's baseline builds it again."""

import json
import re
from operator import itemgetter
from pathlib import Path
from typing import Any

from tools.measure import synthetic

Json = dict[str, Any]


def write_facts(ours: Path, facts_file: Path) -> None:
    entities: dict[str, Json] = {}
    for proposal in decoded(ours):
        entities.setdefault(proposal["entityUrn"], {})[proposal["aspectName"]] = proposal["aspect"]
    numbers: dict[str, int] = {}
    facts: Json = {"tags": [], "datasets": [], "jobs": [], "others": []}
    for urn, aspects in entities.items():
        if info := aspects.get("dataFlowInfo"):
            keys = "name", "description", "env", "customProperties"
            facts["flow"] = [urn.split(",")[1], *map(info.get, keys)]
        elif "tagKey" in aspects:
            facts["tags"].append(aspects["tagKey"]["name"])
        elif "dataJobInfo" in aspects:
            facts["jobs"].append(_job(aspects, numbers) | _slots(aspects))
        elif urn.startswith("urn:li:dataset:"):
            numbers[urn] = len(numbers)
            facts["datasets"].append(_dataset(urn, aspects) | _slots(aspects))
        else:
            facts["others"] += [(urn, name, aspect) for name, aspect in aspects.items()]
    facts_file.write_text(json.dumps(facts))


def same_proposals(one: Path, other: Path) -> bool:
    key = itemgetter("entityUrn", "aspectName")
    return sorted(decoded(one), key=key) == sorted(decoded(other), key=key)


def decoded(path: Path) -> list[Json]:
    """With each aspect as plain JSON, since DataHub's writer changes the form of a patch."""
    proposals: list[Json] = json.loads(path.read_bytes())
    for proposal in proposals:
        aspect = proposal["aspect"]
        proposal["aspect"] = aspect["json"] if "json" in aspect else json.loads(aspect["value"])
    return proposals


def _dataset(urn: str, aspects: Json) -> Json:
    platform, name, _ = urn.split(",")
    instance, topic = name.split(".", 1) if "dataPlatformInstance" in aspects else (None, name)
    facts = {"platform": platform.rpartition(":")[2], "instance": instance, "topic": topic}
    properties = aspects.get("datasetProperties", [])
    if type(properties) is dict:
        return facts | {"properties": properties}
    return facts | {
        "patched": {each["path"].rpartition("/")[2]: each["value"] for each in properties}
    }


def _slots(aspects: Json) -> Json:
    names = {"tags": "globalTags", "owners": "ownership"}
    return {
        key: list(aspects[name]["patch"][0]["value"])
        for key, name in names.items()
        if name in aspects
    }


def _job(aspects: Json, numbers: dict[str, int]) -> Json:
    info, lineage = aspects["dataJobInfo"], aspects["dataJobInputOutput"]
    inputs, outputs = (
        [edge["destinationUrn"] for edge in lineage[key]]
        for key in ("inputDatasetEdges", "outputDatasetEdges")
    )
    facts = {
        "info": {key: info[key] for key in ("name", "description", "customProperties")}
        | {"type": info["type"]["string"]},
        "edges": [[numbers[urn] for urn in side] for side in (inputs, outputs)],
        "subtypes": aspects.get("subTypes", {}).get("typeNames"),
    }
    if info["type"]["string"] == "connect" and "inputDatasetFields" in lineage:
        facts["lineage"] = lineage  # A sink has columns, and no SQL to parse.
    elif fields := lineage.get("inputDatasetFields"):
        facts["reads"] = [
            [each.rpartition(",")[2][:-1] for each in fields if urn in each] for urn in inputs
        ]
        facts["sql"] = _plain_sql(info["name"], inputs)
    return facts


def _plain_sql(model: str, inputs: list[str]) -> str:
    """With t0, t1 and so on for its inputs. The comment keeps the parser's cache from answering."""

    def table(call: re.Match[str]) -> str:
        return f"t{next(n for n, urn in enumerate(inputs) if re.search(f'{call[1]}[.,]', urn))}"

    sql = synthetic.model_sql(int(model.removeprefix("model_")))
    return re.sub(r'\{\{ \w+\("(\w+)"\) \}\}', table, sql) + f" -- {model}"

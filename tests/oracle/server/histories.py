"""Seeded random histories of two projects that share topics, as the files that a team ingests."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

from tests.oracle.server.other_writers import tags_and_owners
from tests.oracle.server.projects import build, export
from tests.support import streamt

# DataHub's own Kafka source wrote this file: docs/server-oracle.md says how.
CRAWL = json.loads(Path(__file__).with_name("kafka_source_dump.json").read_bytes())
CRAWLED = sorted({proposal["entityUrn"] for proposal in CRAWL})
SEED_FILE = [*CRAWL, *(proposal for urn in CRAWLED for proposal in tags_and_owners(urn))]

_RAW = ["checkout.charges.v1", "checkout.refunds.v1"]
_WRITES = {
    "pay": ["payments.charges.valid.v1", "payments.payouts.daily.v1", "payments.uncrawled.v1"],
    "risk": ["payments.card-velocity.v1", "payments.fraud-alerts.v1", "risk.uncrawled.v1"],
}


@dataclass(frozen=True)
class Release:
    """One version of one project. `retirement` is what `retire` gives after the version before."""

    project: str
    plain: bool
    crawl_first: bool
    retirement: list
    proposals: list


def history(seed, folder):
    """Each version is drawn afresh from a few names, so things are renamed, leave and return."""
    chance, releases, configs, files = random.Random(seed), [], {}, {}
    for _ in range(chance.randint(3, 8)):
        name = chance.choice(list(_WRITES))
        plain = name not in files and chance.random() < 0.2
        configs[name] = _config(chance, name, configs.get(name, {}))
        result = (export if plain else build)(folder, _project(chance, name), configs[name])
        retirement = _retire(folder, files.get(name, b"[]"), result.content)
        files[name] = result.content
        releases.append(Release(name, plain, chance.random() < 0.1, retirement, result.proposals))
    return releases


def _retire(folder, old, new):
    (folder / "old.json").write_bytes(old)
    (folder / "new.json").write_bytes(new)
    outcome = streamt(folder, "datahub", "retire", "old.json", "new.json", "--force")
    assert outcome.status == 0, outcome.stderr
    return json.loads(outcome.stdout)


def _config(chance, name, last):
    # The first of each is what the Kafka source crawled, or the commonest choice.
    choices = {
        "catalog_id": [name, f"{name}/eu~1", f"{name}, (old)"],
        "fabric": ["PROD", "DEV"],
        "kafka": [{"instance": "main"}, {"instance": "eu"}, {}],
    }
    identity = {
        key: chance.choice(values) if chance.random() < 0.25 else last.get(key, values[0])
        for key, values in choices.items()
    }
    return identity | {
        "descriptions": chance.choice(["none", "models", "all"]),
        "owners": {"default": "group", "map": {"ann": "urn:li:corpuser:ann"}},
        "platforms": {"s3": {}},
    }


def _project(chance, name):
    (theirs,) = (topics for other, topics in _WRITES.items() if other != name)
    read = _some(chance, [*_RAW, *theirs], least=1)
    sources = [{"name": topic, "topic": topic, **_labels(chance, name)} for topic in read]
    written = _some(chance, _WRITES[name])
    names = chance.sample(["clean", "daily", "a/b", "totals"], len(written))
    models = [
        {
            "name": model,
            "materialized": "flink",
            "sql": f'SELECT {chance.choice("xy")} FROM {{{{ source("{chance.choice(read)}") }}}}',
            "topic": {"name": topic},
            **chance.choice([{}, {"contract": {}}, {"contract": {"enforced": False}}]),
            **_labels(chance, name),
        }
        for model, topic in zip(names, written, strict=True)
    ]
    inputs = [*({"source": topic} for topic in read), *({"ref": model} for model in names)]
    s3 = {"connector": "s3-sink", "config": {"s3.bucket.name": "lake"}}
    sinks = [
        {"name": sink, "from": [chance.choice(inputs)], "sink": s3, **_labels(chance, name)}
        for sink in _some(chance, ["archive"])
    ]
    exposures = [
        {
            "name": exposure,
            "type": chance.choice(["dashboard", "application"]),
            "consumes": [chance.choice(inputs)],
            "owner": chance.choice(["pay", "ann"]),
        }
        for exposure in _some(chance, ["board", "app"])
    ]
    declarations = {"sources": sources, "models": models + sinks, "exposures": exposures}
    return {"project": {"name": name}, **declarations}


def _labels(chance, project):
    labels = {
        "description": f"By {project}, draft {chance.randint(1, 3)}.",
        "owner": chance.choice(["pay", "risk", "ann"]),
        "tags": _some(chance, ["pii", "gold", "a/b~0"]),
    }
    return {key: value for key, value in labels.items() if chance.random() < 0.6}


def _some(chance, values, least=0):
    return chance.sample(values, chance.randint(least, len(values)))

"""Random versions of two projects that share topics, each drawn afresh from a few names."""

_RAW = ["checkout.charges.v1", "checkout.refunds.v1"]
_WRITES = {
    "pay": ["payments.charges.valid.v1", "payments.payouts.daily.v1", "payments.uncrawled.v1"],
    "risk": ["payments.card-velocity.v1", "payments.fraud-alerts.v1", "risk.uncrawled.v1"],
}
_SELECTS = ["SELECT x, y", "SELECT x, y, x AS z"]
NAMES = list(_WRITES)


def draw_config(chance, name, last):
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
    domain = {"domain": f"urn:li:domain:{chance.choice('ab')}"} if chance.random() < 0.5 else {}
    return identity | {
        **domain,
        "descriptions": chance.choice([None, None, None, "none", "models", "all"]),
        "owners": {"default": "group", "map": {"ann": "urn:li:corpuser:ann"}},
        "platforms": {"s3": {}},
    }


def draw_project(chance, name):
    (theirs,) = (topics for other, topics in _WRITES.items() if other != name)
    read = _some(chance, [*_RAW, *theirs], least=1)
    sources = [
        {"name": topic, "topic": topic, **_labels(chance, name), **_classified(chance)}
        for topic in read
    ]
    written = _some(chance, _WRITES[name])
    names = chance.sample(["clean", "daily", "a/b", "totals"], len(written))
    models = [
        {
            "name": model,
            "materialized": "flink",
            "sql": f'{chance.choice(_SELECTS)} FROM {{{{ source("{chance.choice(read)}") }}}}',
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
            "columns": [{"name": column} for column in _some(chance, ["x", "y"])],
        }
        for exposure in _some(chance, ["board", "app"])
    ]
    tests = [
        {
            "name": f"sound {model}",
            "model": model,
            "type": "sample",
            "assertions": [{"not_null": {"columns": ["x"]}}] * chance.randint(1, 2),
        }
        for model in _some(chance, names)
    ]
    declarations = {"sources": sources, "models": models + sinks, "exposures": exposures}
    return {"project": {"name": name}, **declarations, "tests": tests}


def _labels(chance, project):
    labels = {
        "description": f"By {project}, draft {chance.randint(1, 3)}.",
        "owner": chance.choice(["pay", "risk", "ann"]),
        "tags": _some(chance, ["pii", "gold", "a/b~0"]),
    }
    return {key: value for key, value in labels.items() if chance.random() < 0.6}


def _classified(chance):
    columns = [{"name": "x", "classification": "sensitive"}, {"name": "y"}]
    return {"columns": columns} if chance.random() < 0.3 else {}


def _some(chance, values, least=0):
    return chance.sample(values, chance.randint(least, len(values)))

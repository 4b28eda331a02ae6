"""Random sinks through Kafka Connect's real classes and through us: the same tables and columns."""

import json
import os
import random
from collections import Counter
from unittest import mock

import pytest

from oracle.connect import run_sinks
from streamt_datahub.connect import patterns, transforms
from streamt_datahub.connect.connectors import SHORT_NAMES
from streamt_datahub.model import Dataset, Record, holders
from streamt_datahub.workspace.load import load_project
from streamt_datahub.workspace.sinks import resolve_sinks
from tests.connect.support import KAFKA, SINKS
from tests.oracle.connect import sinks as generate
from tests.support import write

SEED = int(os.environ.get("ORACLE_SEED", "19"))
# How many sinks of each family, and the least share on which both must answer and agree.
FAMILIES = {
    "routers": (generate.routed_sink, 4000, 0.45),
    "transforms": (generate.transformed_sink, 2000, 0.5),
    "connectors": (generate.connector_sink, 1000, 0.7),
}
# What we put before the name that the real code gives.
PREFIXES = {"bigquery": "p.d.", "clickhouse": "default.", "snowflake": "DB.RAW."}
NESTING = {"bigquery", "iceberg", "mongodb"}


def sample(shape, path=""):
    """A value in which each text says where it started."""
    if isinstance(shape, list):
        return [sample(shape[0], path)]
    if isinstance(shape, dict):
        return {name: sample(each, f"{path}.{name}".lstrip(".")) for name, each in shape.items()}
    return f"={path}"


def leaves(value, path=()):
    if isinstance(value, list):
        for each in value:
            yield from leaves(each, path)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from leaves(each, (*path, name))
    else:
        yield path, value


def avro(shape, name="r"):
    if isinstance(shape, list):
        return {"type": "array", "items": avro(shape[0], name)}
    if not isinstance(shape, dict):
        return "string"
    fields = [{"name": n, "type": avro(each, f"{name}_{n}")} for n, each in shape.items()]
    return {"type": "record", "name": name, "fields": fields}


def question(sink):
    value, is_event = sample(generate.SHAPES[sink.shape]), sink.shape == "event"
    values = [value | {"op": op} for op in "ud"] if is_event else [value]
    connector = SINKS[sink.kind][0]
    config = generate.full_config(sink) | {"connector.class": SHORT_NAMES.get(connector, connector)}
    name = "shop.Envelope" if is_event else "shop.Row"
    records = [{"value": v, "schemaName": name, "headers": h} for v in values for h in ([], ["h"])]
    return {"config": config, "records": records}


def our_answers(folder, sinks, has_schema=True):
    inputs = {each: f"in{n}" for n, each in enumerate(sorted({(s.topic, s.shape) for s in sinks}))}
    sources = [
        {"name": name, "topic": topic, "cluster": shape}
        | ({"schema": {"subject": shape}} if has_schema else {})
        for (topic, shape), name in inputs.items()
    ]
    models = [
        {
            "name": f"s{number}",
            "from": [{"source": inputs[sink.topic, sink.shape]}],
            "sink": {"connector": SINKS[sink.kind][0], "config": generate.full_config(sink)},
        }
        for number, sink in enumerate(sinks)
    ]
    clusters = {shape: shape for shape in generate.SHAPES}
    settings = {"format": 2, "catalog_id": "c", "fabric": "PROD", "kafka": {"clusters": clusters}}
    files = {f"avro/{name}.avsc": json.dumps(avro(s)) for name, s in generate.SHAPES.items()}
    files["datahub.yml"] = json.dumps(settings | {"avro_dir": "avro"})
    content = {"project": {"name": "p"}, "sources": sources, "models": models}
    write(folder, json.dumps(content), files)
    project = load_project(str(folder), None)
    records = {name: each.record for name, each in project.schemas.items()}
    topics = {
        name: Dataset(project.homes[name].id, "topic", topic, record=records.get(name, Record()))
        for (topic, _), name in inputs.items()
    }
    written = resolve_sinks(project, topics, "project", [])
    return [written[model["name"]] for model in models]


def started_at(text):
    return "op" if text in ("u", "d") else text[1:] if text.startswith("=") else None


def real_flows(sink, written):
    """Each pair of an output and the input field whose value it holds."""
    flows = set()
    for each in written:
        for path, text in leaves(each["row"]):
            output = ".".join(path if sink.kind in NESTING else path[:1])
            flows.add(("record_content" if sink.kind == "snowflake" else output, started_at(text)))
    return {flow for flow in flows if flow[1]}


def our_flows(sink, columns):
    fields = [".".join(path) for path, _ in leaves(generate.SHAPES[sink.shape])]
    return {
        (output.path + (field[len(origin.path) :] if is_nested else ""), field)
        for output, origins in columns.edges.items()
        for is_nested in [sink.kind in NESTING and output in columns.copied]
        for origin in origins
        for field in fields
        if origin.path in (field, *holders(field))
    }


def judge(sink, real, tables, _routes, columns, _rows):
    """A verdict on the names and, where there are any, one on the columns."""
    if "refused" in real:
        # A transform may refuse only some records, and we do not check all its settings.
        is_naming = sink.kind in ("mongodb", "snowflake")
        return [f"WRONG NAME: {real['refused']}" if tables and is_naming else "refused by Java"]
    if not tables:
        return ["no name" if real["written"] else "names agree"]
    names = {name for each in real["written"] for name in each["tables"]}
    names = {name.upper() for name in names} if sink.kind == "snowflake" else names
    expected = {PREFIXES.get(sink.kind, "") + name for name in names}
    ours = {table.physical_name for table in tables}
    # If only tombstones pass, they still name a table.
    if ours != expected and (expected or columns.reads):
        return [f"WRONG NAME: {ours}, not {expected}"]
    return ["names agree", judge_columns(sink, real["written"], columns)]


def judge_columns(sink, written, columns):
    if columns.state == "unknown":
        return "no columns"
    real, ours = real_flows(sink, written), our_flows(sink, columns)
    keyed = {started_at(text) for each in written for _, text in leaves(each["key"])}
    arriving = {field for _, field in real} | (keyed - {None})
    withheld = {each.path for each in columns.withheld}
    if hidden := [field for field in arriving if not withheld.isdisjoint((field, *holders(field)))]:
        return f"WRONG: {hidden} arrive, and are said to be withheld"
    if columns.state == "complete":
        return "columns agree" if ours == real else f"WRONG EDGES: {sorted(ours ^ real)}"
    # Of a field without a type, it is not known whether Flatten takes it apart.
    is_typeless = any(kind == f"{KAFKA}Flatten$Value" for kind in sink.config.values())
    false = {f for _, f in ours} - {f for _, f in real} if is_typeless else ours - real
    return f"WRONG EDGES: {sorted(false)}" if false else "partial columns hold"


@pytest.fixture(scope="module")
def asked():
    """By family: the sinks, and what the real code makes of each."""
    chance = random.Random(SEED)
    sinks = {name: [make(chance) for _ in range(n)] for name, (make, n, _) in FAMILIES.items()}
    answers = iter(run_sinks([question(sink) for each in sinks.values() for sink in each]))
    return {name: (each, [next(answers) for _ in each]) for name, each in sinks.items()}


def verdicts(folder, sinks, real, has_schema=True):
    ours = our_answers(folder, sinks, has_schema)
    return [
        (verdict, sink)
        for sink, theirs, answer in zip(sinks, real, ours, strict=False)
        for verdict in judge(sink, theirs, *answer)
    ]


def wrong(found):
    return [each for each in found if each[0].startswith("WRONG")]


@pytest.mark.parametrize("family", FAMILIES)
def test_names_and_columns_are_the_real_ones(tmp_path, asked, family, record_testsuite_property):
    found = verdicts(tmp_path, *asked[family])
    assert wrong(found) == []
    counts, (_, total, share) = Counter(verdict for verdict, _ in found), FAMILIES[family]
    record_testsuite_property(family, dict(counts))
    print(family, dict(counts))
    assert min(counts["names agree"], counts["columns agree"]) >= share * total, counts


def test_what_is_said_of_a_record_without_a_schema_holds(tmp_path, asked):
    found = verdicts(tmp_path, *asked["transforms"], has_schema=False)
    assert wrong(found) == []
    counts = Counter(verdict for verdict, _ in found)
    print("without a schema", dict(counts))
    assert counts["partial columns hold"] >= 1000, counts


def _replacing(name, transform):
    return mock.patch.dict(transforms.TRANSFORMS, {KAFKA + name: transform})


def _substituting_the_whole_topic():
    real = patterns._matching

    def matching(*arguments):
        pattern = real(*arguments)
        return pattern and mock.Mock(
            match=pattern.fullmatch, groups=pattern.groups, groupindex=pattern.groupindex
        )

    return mock.patch.object(patterns, "_matching", matching)


@pytest.mark.parametrize(
    ("family", "fault", "verdict"),
    [
        ("routers", _substituting_the_whole_topic, "WRONG NAME"),
        (
            "transforms",
            lambda: _replacing("MaskField$Value", transforms.Transform()),
            "WRONG EDGES",
        ),
        ("transforms", lambda: _replacing("ValueToKey", transforms.Transform()), "WRONG: "),
        ("connectors", lambda: _replacing("RegexRouter", transforms.Transform()), "WRONG NAME"),
    ],
)
def test_a_fault_of_ours_is_found(tmp_path, asked, family, fault, verdict):
    sinks, real = asked[family]
    with fault():
        found = verdicts(tmp_path, sinks[:800], real)
    assert any(each.startswith(verdict) for each, _ in found)

"""DataHub's Kafka Connect source crawls our sinks, and must name each destination as we do.

The whole source runs, against a stand-in for Kafka Connect's REST API. It is wrong on routers,
dotted table names and Snowflake's hash. So it judges only the sinks whose configuration spells each
part of the name out, and oracle/connect judges the others.
"""

import json
import re
from collections import Counter, defaultdict
from typing import NamedTuple
from unittest import mock

from streamt_conformance.corpus import Level, Subcommand
from streamt_datahub import build
from streamt_datahub.datahub.urns import job_urn
from streamt_datahub.workspace import resolve
from tests.connect.support import SINKS
from tests.oracle.interop.loopback import serving
from tests.oracle.interop.pipelines import aspects, ingest
from tests.oracle.interop.sinks import CLASSES, generated_project
from tests.support import write
from tools.corpus.exports import export_case, valid_cases

PLATFORMS = {"bigquery", "mysql", "postgres", "s3", "snowflake"}
ONE_SERVER = re.compile(
    r"jdbc:\w+://([^/?@]*@)?(\[[^]]*\]|[^/:]+)(:[0-9]+)?/[^?]+(?!.*[?&]options=)(\?.*)?"
)


class Derived(NamedTuple):
    """A sink as Kafka Connect holds it, the settings of datahub.yml, and our answer."""

    config: dict
    topics: list
    platform: str
    instance: str
    fabric: str
    lowercase: bool
    ours: set


def derived_sinks(run_build):
    """The sinks to which a build gives destinations that datahub.yml does not."""
    with mock.patch.object(resolve, "resolve_sinks", wraps=resolve.resolve_sinks) as spy:
        proposals = json.loads(run_build())
    project = spy.call_args.args[0]
    catalog, details, settings = project.catalog, project.details, project.settings
    topic_of = {dataset.name: dataset.physical_name for dataset in catalog.datasets}
    lineage = {p["entityUrn"]: p["aspect"] for p in proposals if "Output" in p["aspectName"]}
    given = {entry.name for entry in settings.sinks}
    for job in catalog.processes:
        edges = lineage[job_urn(settings.options.flow_urn, job.name)]["json"]["outputDatasetEdges"]
        if edges and job.name in details.sinks and job.name not in given:
            ours = {edge["destinationUrn"] for edge in edges}
            (platform,) = {urn.split(":")[6].partition(",")[0] for urn in ours}
            namespace, fabric, lowercase = settings.platforms[platform]
            connector, config = details.sinks[job.name]
            topics = [topic_of[name] for name in job.inputs]
            config = {key: value for key, value in config.items() if value is not None}
            config |= {
                "connector.class": CLASSES.get(connector, connector),
                "topics": ",".join(topics),
            }
            fabric = fabric or settings.options.fabric
            instance = namespace.name_prefix[:-1]
            yield Derived(config, topics, platform, instance, fabric, lowercase, ours)


def is_spelled_out(sink):
    """Whether no rule of the connector or the driver stands between the settings and the name."""
    config, topics = sink.config, sink.topics
    if config["connector.class"] not in CLASSES.values() or "Router" in str(config):
        return False
    # Kafka Connect trims a value and Snowflake unquotes a name, and the source does neither.
    if any(value != value.strip() or '"' in value for value in config.values()):
        return False
    if sink.platform == "s3":
        return config.get("topics.dir") != ""
    if sink.platform in ("mysql", "postgres"):
        tables = [
            config.get("table.name.format", "${topic}").replace("${topic}", t) for t in topics
        ]
        has_plain_tables = all(re.fullmatch(r"[\w$-]+", table) for table in tables)
        url = config["connection.url"]
        schemas = re.findall(r"[?&]currentSchema=([^&]*)", url)
        has_plain_schemas = all(re.fullmatch(r"[a-z_][a-z0-9_]*", each) for each in schemas)
        return has_plain_tables and has_plain_schemas and bool(ONE_SERVER.fullmatch(url))
    entries = config.get("snowflake.topic2table.map", config.get("topic2TableMap", "")).split(",")
    mapped = dict(map(str.strip, each.split(":", 1)) for each in entries if ":" in each)
    return sink.platform in PLATFORMS and all(
        re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]+", mapped.get(topic, topic)) for topic in topics
    )


def crawl(folder, sinks, fabric, lowercase):
    """The output datasets that the source finds for each of these connectors."""

    def answer(_method, path, _body):
        match path.split("/")[2:]:
            case []:
                return list(sinks)
            case [name]:
                return {"name": name, "type": "sink", "config": sinks[name].config, "tasks": []}
            case [name, "topics"]:
                return {name: {"topics": sinks[name].topics}}

    instances = {name: {s.platform: s.instance} for name, s in sinks.items() if s.instance}
    config = {
        "env": fabric,
        "convert_lineage_urns_to_lowercase": lowercase,
        "connect_to_platform_map": instances,
    }
    dump = folder / "dump.json"
    with serving(answer) as url:
        source = {"type": "kafka-connect", "config": config | {"connect_uri": url}}
        ingest(folder, source, {"type": "file", "config": {"filename": str(dump)}})
    outputs = {name: set() for name in sinks}
    for job, lineage in aspects(dump, "dataJobInputOutput").items():
        outputs[job.split(",")[1]].update(lineage["outputDatasets"])
    return outputs


def disagreements(folder, sinks):
    """Each sink for which the source finds other URNs than ours, with the source's."""
    recipes = defaultdict(dict)
    for number, sink in enumerate(sinks):
        recipes[sink.fabric, sink.lowercase][f"c{number}"] = sink
    return [
        (group[name], theirs)
        for recipe, group in recipes.items()
        for name, theirs in crawl(folder, group, *recipe).items()
        if theirs != group[name].ours
    ]


def test_every_derived_destination_of_the_corpus_is_the_sources(tmp_path):
    sinks = [
        sink
        for case in valid_cases()
        if case.command is Subcommand.BUILD and case.level is Level.BUILD
        if b'"connect"' in case.golden
        for sink in derived_sinks(lambda case=case: export_case(case))
        if is_spelled_out(sink)
    ]
    assert {sink.platform for sink in sinks} == PLATFORMS
    assert disagreements(tmp_path, sinks) == []


def test_every_destination_derived_from_generated_configurations_is_the_sources(tmp_path):
    platforms = {name: {} for name in PLATFORMS} | {"snowflake": {"instance": "Acme"}}
    settings = {"catalog_id": "sinks", "fabric": "PROD", "platforms": platforms}
    write(tmp_path, json.dumps(generated_project(3500)), {"datahub.yml": json.dumps(settings)})
    sinks = list(filter(is_spelled_out, derived_sinks(lambda: build(tmp_path).content)))
    counts = Counter(sink.platform for sink in sinks)
    assert all(counts[platform] >= 100 for platform in PLATFORMS), counts
    # One wrong answer of ours shows that the comparison can fail.
    wrong = sinks[0]._replace(ours={urn.replace(",PROD", "x,PROD") for urn in sinks[0].ours})
    assert disagreements(tmp_path, [*sinks, wrong]) == [(wrong, sinks[0].ours)]


def test_a_plain_name_is_spelled_as_the_source_does(tmp_path):
    # The connectors that the source has rules for.
    kinds = [
        "bigquery",
        "clickhouse",
        "debezium",
        "iceberg",
        "jdbc",
        "s3",
        "snowflake",
        "snowflake4",
    ]
    models = [
        {"name": kind, "from": [{"source": "raw"}], "sink": {"connector": name, "config": config}}
        for kind in kinds
        for name, config in [SINKS[kind]]
    ]
    sources = [{"name": "raw", "topic": "orders"}]
    platforms = {name: {"instance": "Eu"} for name in (*PLATFORMS, "clickhouse", "iceberg")}
    settings = {"catalog_id": "sinks", "fabric": "PROD", "platforms": platforms}
    project = {"project": {"name": "sinks"}, "sources": sources, "models": models}
    write(tmp_path, json.dumps(project), {"datahub.yml": json.dumps(settings)})
    sinks = list(derived_sinks(lambda: build(tmp_path).content))
    assert len(sinks) == len(kinds)
    assert disagreements(tmp_path, sinks) == []

"""`check` warns of exactly the URNs that the harness refuses.

The limit of 512 is modelled. What counts the characters is Java's own URLEncoder.
"""

import json
import random
import string
from urllib.parse import quote_plus

import pytest

from oracle.server.harness import parse_urns
from streamt_conformance.corpus import Subcommand
from tests.oracle.server.projects import build, export
from tests.oracle.server.support import ingest
from tests.support import streamt

SEED = 512
NAMES_PER_PLACE = 24
# Each place, with the URN that its name goes into. The first three are in a plain export too.
PLACES = {
    "catalog": "urn:li:dataFlow:(streamt,{},PROD)",
    "topic": "urn:li:dataset:(urn:li:dataPlatform:kafka,{},PROD)",
    "model": "urn:li:dataJob:(urn:li:dataFlow:(streamt,catalog,PROD),{})",
    "tag": "urn:li:tag:{}",
    "dashboard": "urn:li:dashboard:(streamt,catalog.PROD.{})",
    "application": "urn:li:dataJob:(urn:li:dataFlow:(streamt,catalog,PROD),exposure.{})",
    "table": "urn:li:dataset:(urn:li:dataPlatform:postgres,{},PROD)",
    "owner": "urn:li:corpGroup:{}",
    "column": "urn:li:schemaField:(urn:li:dataset:(urn:li:dataPlatform:kafka,topic,PROD),{})",
}
ONLY_INSIDE_ASPECTS = {"owner", "column"}
KINDS = [(export, place) for place in list(PLACES)[:3]] + [(build, place) for place in PLACES]
# A name stands in its URN as it is without `,()`, and holds no variable without `$`.
CHARACTERS = [*sorted(set(string.punctuation) - set(",()$")), *"a1 *~é" * 3, *"注😀" * 30]


def name_near_the_limit(chance, urn):
    """Python's count differs from Java's for `*` and `~`, so this only aims at the limit."""
    name, target = "n", chance.randint(510, 515)
    while (missing := target - len(quote_plus(urn.format(name)))) > 12:
        name += chance.choice(CHARACTERS)
    return name + "n" * missing


def project_with(place, name):
    names = {each: each for each in PLACES} | {place: name}
    source = {"name": "raw", "topic": names["topic"], "columns": [{"name": names["column"]}]}
    model = {"name": names["model"], "topic": {"name": "out"}, "materialized": "flink"}
    sink = {"name": "store", "from": [{"source": "raw"}], "sink": {"connector": "jdbc-sink"}}
    project = {
        "project": {"name": "shop"},
        "sources": [source | {"owner": names["owner"], "tags": [names["tag"]]}],
        "models": [model | {"sql": 'SELECT * FROM {{ source("raw") }}'}, sink],
        "exposures": [
            {"name": names[kind], "type": kind, "consumes": [{"source": "raw"}]}
            for kind in ("dashboard", "application")
        ],
    }
    config = {
        "catalog_id": names["catalog"],
        "fabric": "PROD",
        "owners": {"default": "group"},
        "sinks": {"store": [PLACES["table"].format(names["table"])]},
    }
    return project, config


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """By command, place and the URN that holds the name."""
    chance, folder, made = random.Random(SEED), tmp_path_factory.mktemp("project"), {}
    for command, place in KINDS:
        for _ in range(NAMES_PER_PLACE):
            name = name_near_the_limit(chance, PLACES[place])
            result = command(folder, *project_with(place, name))
            made[command, place, PLACES[place].format(name)] = result
    return made


@pytest.fixture(scope="module")
def catalogs(exports):
    return ingest({key: [result.proposals] for key, result in exports.items()})


def warned_of(folder, content):
    (folder / "file.json").write_bytes(content)
    outcome = streamt(folder, "--output", "json", "datahub", "check", "file.json")
    assert outcome.status == 0, outcome.stdout
    warnings = json.loads(outcome.stdout)["warnings"]
    return {warning["urn"] for warning in warnings if warning["code"] == "long-urn"}


def refused_in(catalog):
    return {refusal["urn"] for refusal in catalog["refused"]}


def test_on_the_corpus(cases, golden_catalogs, tmp_path):
    exports = [name for name, case in cases.items() if case.command is not Subcommand.RETIRE]
    refused = {name: refused_in(golden_catalogs[name]) for name in exports}
    assert {name: warned_of(tmp_path, cases[name].golden) for name in exports} == refused
    assert any(refused.values())


@pytest.mark.parametrize(("command", "place"), KINDS)
def test_on_random_names(exports, catalogs, tmp_path, command, place):
    verdicts = set()
    for key in (key for key in exports if key[:2] == (command, place)):
        urn, refused = key[2], refused_in(catalogs[key])
        assert warned_of(tmp_path, exports[key].content) == refused
        assert json.dumps(urn) in json.dumps(catalogs[key]), "the name is not in the file"
        verdicts.add(urn in refused)
    assert verdicts == ({False} if place in ONLY_INSIDE_ASPECTS else {False, True})


def test_the_random_names_reach_both_sides_of_the_limit(catalogs):
    keys = [key for key in catalogs if key[1] not in ONLY_INSIDE_ASPECTS]
    answers = parse_urns([urn for _, _, urn in keys])
    verdicts = {
        (answer["encodedLength"], key[2] in refused_in(catalogs[key]))
        for key, answer in zip(keys, answers, strict=True)
    }
    assert verdicts >= {(512, False), (513, True)}

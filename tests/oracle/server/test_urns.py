"""What DataHub's Java classes make of a URN, as an entity's and inside an aspect."""

import json

import pytest

from oracle.server.harness import parse_urns
from tests.oracle.server.support import NEWER_FABRICS, ingest, upsert
from tests.oracle.support import ROOT
from tools.corpus import identities

TOPIC = "urn:li:dataset:(urn:li:dataPlatform:kafka,orders,PROD)"
JOB = "urn:li:dataJob:(urn:li:dataFlow:(streamt,shop,PROD),clean)"
KINDS = {
    "platform": "urn:li:dataPlatform:{}",
    "instance": "urn:li:dataPlatformInstance:(urn:li:dataPlatform:kafka,{})",
    "dataset": "urn:li:dataset:(urn:li:dataPlatform:kafka,{},PROD)",
    "flow": "urn:li:dataFlow:(streamt,{},PROD)",
    "job": "urn:li:dataJob:(urn:li:dataFlow:(streamt,shop,PROD),{})",
    "dashboard": "urn:li:dashboard:(streamt,{})",
    "field": f"urn:li:schemaField:({TOPIC},{{}})",
    "tag": "urn:li:tag:{}",
    "user": "urn:li:corpuser:{}",
    "group": "urn:li:corpGroup:{}",
}
# Names as a URN spells them. The long one is over every maximum that the schemas declare.
ACCEPTED = {"spaces at the ends": " \u3000a ", "escapes": "%2C%28%29%E2%90%9F", "long": "a" * 1000}
REFUSED = {"empty": "", "unbalanced": "a(b"}
NAMES = ACCEPTED | REFUSED


def lineage(**fields):
    return upsert(JOB, "dataJobInputOutput", {"inputDatasets": [], "outputDatasets": [], **fields})


HOLDERS = {
    "dataset": lambda urn: lineage(inputDatasetEdges=[{"destinationUrn": urn}]),
    "field": lambda urn: lineage(inputDatasetFields=[urn]),
    "tag": lambda urn: upsert(TOPIC, "globalTags", {"tags": [{"tag": urn}]}),
    "group": lambda urn: upsert(TOPIC, "ownership", {"owners": [{"owner": urn, "type": "NONE"}]}),
}

VECTORS = [
    vector
    for path in sorted(ROOT.glob("fixtures/urns/*.json"))
    for vector in json.loads(path.read_bytes())
    if "urn" in vector
]


@pytest.fixture(scope="module")
def sweep():
    """Our URNs of datasets and jobs whose names hold every Unicode scalar but the controls."""
    wanted = (
        each for each in identities.sweep() if "job_id" in each or each.get("platform") == "k"
    )
    return [identities.our_urn(each) for each in wanted]


@pytest.fixture(scope="module")
def answers(sweep):
    spelt = [kind.format(name) for kind in KINDS.values() for name in NAMES.values()]
    urns = [*spelt, *(vector["urn"] for vector in VECTORS), *sweep]
    return dict(zip(urns, parse_urns(urns), strict=True))


@pytest.fixture(scope="module")
def catalogs():
    return ingest(
        {
            (kind, name): [[holder(KINDS[kind].format(text))]]
            for kind, holder in HOLDERS.items()
            for name, text in NAMES.items()
        }
    )


def test_each_valid_vector_is_printed_unchanged_unless_its_fabric_is_newer_than_the_jar(answers):
    others = [each for each in VECTORS if answers[each["urn"]].get("printed") != each["urn"]]
    assert {(each["kind"], each["fabric"]) for each in others} == {
        ("dataset", fabric) for fabric in NEWER_FABRICS
    }
    assert all("No enum constant" in answers[each["urn"]]["refused"] for each in others)


def test_every_character_is_printed_unchanged(answers, sweep):
    assert len(set("".join(sweep))) > 1_100_000
    assert [urn for urn in sweep if answers[urn].get("printed") != urn] == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ACCEPTED)
def test_a_name_is_neither_trimmed_nor_decoded_nor_held_to_a_maximum(answers, kind, name):
    assert ACCEPTED[name] in answers[KINDS[kind].format(ACCEPTED[name])]["parts"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", REFUSED)
def test_a_broken_name_is_refused(answers, kind, name):
    assert "URISyntaxException" in answers[KINDS[kind].format(REFUSED[name])]["refused"]


@pytest.mark.parametrize("kind", HOLDERS)
@pytest.mark.parametrize("name", NAMES)
def test_inside_an_aspect_a_urn_need_only_parse(catalogs, kind, name):
    checks = [refusal["check"] for refusal in catalogs[kind, name]["refused"]]
    assert checks == (["schema"] if name in REFUSED else [])

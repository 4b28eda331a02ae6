"""DataHub's own client accepts the stand-in, and sends it what `publish` sends."""

import json
import os

import pytest

from oracle.standin.catalog import Catalog
from oracle.standin.server import INGEST, serving
from tests.oracle.support import ROOT, sdk_python
from tests.publish.support import FLOW, TOKEN, Team, facts, model

SHOP = str(ROOT / "examples/shop")
# Each client names itself, and spells the JSON inside a body in its own way.
OWN_HEADERS = {"host", "user-agent", "content-length", "accept-encoding"}
OWN_HEADERS |= {"x-datahub-client-mode", "x-datahub-py-cli-version"}


def official(action, stand_in, *arguments):
    no_proxies = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
    command = "-m", "oracle.standin.official", action, stand_in.url, TOKEN, *arguments
    done = sdk_python(*command, **no_proxies)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """Publishes that send every kind of proposal, with `writes` as the requests that did."""
    with serving(Catalog("v1.2.0"), TOKEN) as stand_in:
        team = Team(tmp_path_factory.mktemp("team"), stand_in)
        team.writes = []

        def publish(version, *arguments):
            stand_in.catalog.version = version
            team.publish(*arguments)
            team.writes += [(version, each) for each in stand_in.requests if each.proposals]

        labels = {"tags": ["é/~"], "owner": "pay", "description": "Größe 😀"}
        models = [model(f"m{n}", **labels) for n in range(25)]
        team.write(*models, config={"domain": "urn:li:domain:sales", "schemas": "all"})
        publish("v1.2.0")
        team.write(*models[1:], config={"schemas": "all"})
        publish("v1.2.0")
        publish("v1.7.0")
        publish("v1.7.0", SHOP)
        yield team


def in_a_file(proposal):
    """An upsert as an object, so that the SDK's classes write it. A patch has only the raw form."""
    if proposal["changeType"] == "PATCH":
        return proposal
    return {**proposal, "aspect": {"json": json.loads(proposal["aspect"]["value"])}}


def meaning(request):
    body = json.loads(request.body)
    for proposal in body["proposals"]:
        proposal.pop("systemMetadata", None)  # The client's name and clock; a server has defaults.
        proposal["aspect"]["value"] = json.loads(proposal["aspect"]["value"])
    headers = {name: value for name, value in request.headers.items() if name not in OWN_HEADERS}
    return request.method, request.path, headers, body


def test_the_emitter_sends_the_same_requests_and_leaves_the_same_catalog(team, tmp_path):
    with serving(Catalog(), TOKEN) as theirs:
        for version in ("v1.2.0", "v1.7.0"):
            theirs.catalog.version, files = version, []
            for request in (request for each, request in team.writes if each == version):
                files.append(tmp_path / f"{len(files)}.json")
                files[-1].write_text(json.dumps([in_a_file(each) for each in request.proposals]))
            official("emit", theirs, *files)
    emitted = [each for each in theirs.requests if each.path == INGEST]
    assert max(len(each.proposals) for each in emitted) == 200
    for (_, ours), official_request in zip(team.writes, emitted, strict=True):
        assert meaning(ours) == meaning(official_request)
    assert facts(theirs.catalog.aspects) == team.facts()


def holds(read, stored):
    """Whether all that was stored was read, beside the defaults that the SDK's classes add."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(any(holds(a, b) for a in read) for b in stored)
    return read == stored


def test_the_graph_client_reads_back_what_publish_wrote(team):
    stored = team.server.catalog.aspects
    read = official("read", team.server, *stored, FLOW.replace("shop", "absent"))
    assert read.keys() == stored.keys()
    assert [urn for urn in stored if not holds(read[urn], stored[urn])] == []
    assert {"assertionInfo", "inputFields", "domains"} < set().union(*read.values())


def test_the_record_is_where_the_sdk_looks_and_is_read_as_we_read_it(team):
    team.publish("--check")
    ours = team.server.requests[1]
    [record] = official("record", team.server, FLOW)
    assert record["format"] == 2
    theirs = team.server.requests[-1]
    assert (ours.method, ours.path.partition("?")[0]) == (
        theirs.method,
        theirs.path.partition("?")[0],
    )
    assert json.loads(ours.body) == json.loads(theirs.body)

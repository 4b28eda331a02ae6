"""The URN vectors, against both the builder and the validator's parser."""

import json

import pytest

from streamt_datahub.datahub import urns
from streamt_datahub.datahub.validate import grammar
from tests.support import CORPUS
from tools.corpus.identities import our_urn

FILES = sorted((CORPUS / "urns").glob("*.json"))
PARSERS = {
    "dataPlatformInstance": grammar.parse_instance,
    "dataset": grammar.parse_dataset,
    "dataFlow": grammar.parse_flow,
    "dataJob": grammar.parse_job,
}


def outcome(vector):
    try:
        return {"urn": our_urn(vector)}
    except urns.UrnError as error:
        return {"refused": error.reason}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_vectors(file):
    vectors = json.loads(file.read_bytes())
    assert vectors
    for vector in vectors:
        expected = {key: vector[key] for key in ("urn", "refused") if key in vector}
        assert outcome(vector) == expected, vector["why"]
        if "urn" in vector and vector["kind"] in PARSERS:
            assert all(part in vector["urn"] for part in PARSERS[vector["kind"]](vector["urn"]))


def dataset(platform="kafka", name="orders", fabric="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{fabric})"


def instance(platform="kafka", name="main"):
    return f"urn:li:dataPlatformInstance:(urn:li:dataPlatform:{platform},{name})"


def flow(flow_id="shop"):
    return f"urn:li:dataFlow:(streamt,{flow_id},PROD)"


def job(flow_id="shop", job_id="clean"):
    return f"urn:li:dataJob:({flow(flow_id)},{job_id})"


def problem(kind, urn):
    with pytest.raises(grammar.MalformedUrnError) as caught:
        PARSERS[kind](urn)
    return str(caught.value)


@pytest.mark.parametrize(
    ("kind", "make", "limit"),
    [
        ("dataset", lambda text: dataset(name=text), 284),
        ("dataPlatformInstance", lambda text: instance(name=text), 100),
        ("dataFlow", flow, 373),
        ("dataJob", lambda text: job(job_id=text), 594),
    ],
)
def test_the_limit_on_a_whole_urn(kind, make, limit):
    at_limit = "x" * (limit - len(make("")))
    expected = f"the URN's whole text has {limit + 1} UTF-16 code units, and the limit is {limit}"
    assert problem(kind, make(at_limit[1:] + "😀")) == expected
    if kind == "dataPlatformInstance":
        assert PARSERS[kind](make(at_limit)).instance == at_limit
    else:  # The part's own limit is lower, so only that one is left to complain.
        assert "whole" not in problem(kind, make(at_limit))


@pytest.mark.parametrize(
    ("kind", "make", "part", "limit"),
    [
        ("dataset", lambda text: dataset(platform=text), "platform", 25),
        ("dataset", lambda text: dataset(name=text), "name", 210),
        ("dataPlatformInstance", lambda text: instance(platform=text), "platform", 25),
        ("dataFlow", flow, "flow ID", 200),
        ("dataJob", lambda text: job(flow_id=text), "flow ID", 200),
        ("dataJob", lambda text: job(job_id=text), "job ID", 200),
    ],
)
def test_the_limit_on_a_part(kind, make, part, limit):
    assert "x" * limit in "".join(PARSERS[kind](make("x" * limit)))
    assert problem(kind, make("x" * (limit + 1))).startswith(f"the URN's {part} has {limit + 1} ")
    assert problem(kind, make(" ")) == f"the URN's {part} is blank"


@pytest.mark.parametrize(
    ("kind", "urn"),
    [
        *(("dataset", dataset(name=f"a{char}b")) for char in ",()\u241f\x1f\x85\ud800"),
        ("dataset", dataset(fabric="prod")),
        ("dataset", dataset(platform="urn:li:dataPlatform:kafka")),
        ("dataset", dataset() + "\n"),
        ("dataset", flow()),
        ("dataPlatformInstance", instance(name="urn:li:x")),
        ("dataFlow", flow().replace("streamt", "airflow")),
        ("dataJob", job(job_id="")),
    ],
)
def test_what_is_no_urn(kind, urn):
    assert problem(kind, urn).startswith(f"not a {kind} URN")


def test_a_blank_instance_is_no_instance():
    assert problem("dataPlatformInstance", instance(name=" ")) == "the URN's instance is blank"


@pytest.mark.parametrize(
    ("parse", "form", "limit"),
    [
        (grammar.parse_tag, "urn:li:tag:{}", 200),
        (grammar.parse_owner, "urn:li:corpuser:{}", 200),
        (grammar.parse_owner, "urn:li:corpGroup:{}", 128),
        (grammar.parse_domain, "urn:li:domain:{}", 200),
        (grammar.parse_dashboard, "urn:li:dashboard:(streamt,{})", 200),
    ],
)
def test_a_name_is_refused_with_its_cause(parse, form, limit):
    assert parse(form.format("a" * limit)) == "a" * limit
    for name, cause in ("a" * (limit + 1), "length"), ("a,b", "form"), (" ", "blank"):
        with pytest.raises(grammar.MalformedUrnError) as caught:
            parse(form.format(name))
        assert caught.value.cause == cause

"""Cases of the levels `lineage` and `openlineage`."""

import json
from dataclasses import replace

import pytest

from streamt_conformance.corpus import Level, load_cases
from streamt_conformance.lint import lint_corpus
from streamt_conformance.replay import STDOUT, check_case, observe
from streamt_conformance.streams import shown_sentinels
from streamt_conformance.workspace import arguments
from tests.conformance.small_corpus import amend, write
from tests.conformance.test_build_level import add_build
from tests.conformance.wrong_exporters import FAILS, only_with, swaps, with_fault
from tools.corpus import new_case
from tools.corpus.goldens import write_goldens
from tools.corpus.in_process import run_in_process

LINEAGE, EVENTS = "valid/later/lineage", "valid/later/events"


def add(corpus, case_id, template, level, **changes):
    amend(corpus / "rules.json", **{f"{level}.any": {"level": level, "statement": "It holds."}})
    new_case.scaffold(corpus, case_id, None, template)
    amend(corpus / case_id / "case.json", why=case_id, rules=[f"{level}.any"], **changes)
    [case] = load_cases(corpus, [case_id])
    golden = observe(case, run_in_process, STDOUT).outcome.stdout
    (case.folder / case.command.golden_file).write_bytes(golden)
    return replace(case, golden=golden)


def add_events(corpus):
    return add(corpus, EVENTS, "openlineage", "openlineage")


@pytest.mark.parametrize(("level", "selected"), [("build", 4), ("lineage", 5), ("openlineage", 6)])
def test_a_level_runs_no_case_of_a_later_one(conformance, corpus, level, selected):
    add_build(corpus)
    add(corpus, LINEAGE, "build", "lineage")
    add_events(corpus)
    assert lint_corpus(corpus) == []
    assert f": {selected} selected" in conformance("run", *FAILS, "--level", level)[1]


def test_each_neighbour_is_an_option_of_its_own(corpus):
    case = add(corpus, LINEAGE, "build", "lineage", options={"with": ["project", "project/a.json"]})
    assert arguments(case)[-4:] == ["--with", "project", "--with", "project/a.json"]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"options": {"with": ["project"]}}, "must cite a rule of level lineage"),
        ({"options": {"with": ["projects"]}}, "must be project, or a path inside it"),
        ({"options": {"with": ["project/.."]}}, "must be a relative path"),
        (
            {
                "command": "openlineage",
                "claims": dict.fromkeys(("project", "namespace", "kafka", "time"), "a"),
            },
            "exactly if it cites a rule of level openlineage",
        ),
    ],
)
def test_level_build_holds_nothing_later(corpus, change, problem):
    amend(add_build(corpus).folder / "case.json", **change)
    assert problem in lint_corpus(corpus)[0]


@pytest.mark.parametrize(
    ("claim", "problem"),
    [
        ({"assertions": [{"test": "t", "kind": "k", "dataset": "z"}]}, "needs the dataset 'z'"),
        ({"exposures": {"x": {"kind": "dashboard", "reads": [["a", "id"]]}}}, "not an input"),
    ],
)
def test_the_lint_follows_the_names_in_claims_of_level_lineage(corpus, claim, problem):
    case = add_build(corpus)
    amend(case.folder / "case.json", claims=case.claims | claim)
    [found] = lint_corpus(corpus)
    assert problem in found


@pytest.mark.parametrize(
    "claim",
    [
        {"flow": {}},
        {"datasets": {"orders": {"schema": [{"name": "id", "class": "NumberType"}]}}},
        {"jobs": {"clean": {"outputs": {"clean": {"id": [["orders", "id", "moved"]]}}}}},
    ],
)
def test_a_claim_of_events_has_only_the_keys_that_the_oracle_reads(corpus, claim):
    case = add_events(corpus)
    amend(case.folder / "case.json", claims=case.claims | claim)
    assert "claims" in lint_corpus(corpus)[0]


def test_our_events_pass_every_replay(corpus):
    assert check_case(add_events(corpus), run_in_process, Level.OPENLINEAGE) is None


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (swaps("stdout", b"broker.example", b"other"), "event 1: inputs.0.namespace should be"),
        (swaps("stdout", b"}\n{", b"}\n{}\n{"), "the number of events is wrong"),
        (swaps("stdout", b"}\n", b"}\r\n"), "the JSON is equal, but byte"),
        (swaps("stdout", b"}\n{", b"},{"), "it is not JSON"),
        (only_with("--output", swaps("stdout", b"2026-", b"2027-")), "event 1: eventTime should"),
        (only_with("--output", swaps("stdout", b'"events": 3', b'"events": 4')), "counts.events"),
    ],
)
def test_wrong_events_fail(corpus, fault, reason):
    failure = check_case(add_events(corpus), with_fault(run_in_process, fault), Level.OPENLINEAGE)
    assert reason in "\n".join(failure.problems)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("expected.jsonl", '{"a": 1}\n', "expected.jsonl is not canonical"),
        ("expected.jsonl", "[]\n", "is not one event a line"),
        ("expected.json", "[]\n", "the golden of its command is expected.jsonl"),
    ],
)
def test_the_lint_checks_a_golden_of_events(corpus, name, content, problem):
    write(add_events(corpus).folder / name, content)
    [found] = lint_corpus(corpus)
    assert problem in found


def test_a_sentinel_is_seen_behind_the_escapes_of_any_line():
    lines = "".join(json.dumps(each) + "\n" for each in ({}, {"a": "pässword"}))
    assert shown_sentinels(["PÄSSWORD"], lines.encode()) == ["PÄSSWORD"]


def test_events_are_not_blessed_on_the_verdict_of_datahubs_sdk(corpus):
    def agrees(exports):
        return {name: [] for name in exports}

    assert write_goldens([add_events(corpus)], run_in_process, agrees, overwrite=False) == 1

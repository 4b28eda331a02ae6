"""Cases that run `datahub build` and `datahub retire`."""

import json
from dataclasses import replace

import pytest

from streamt_conformance.corpus import Level, load_cases
from streamt_conformance.exporter import Outcome
from streamt_conformance.lint import lint_corpus
from streamt_conformance.replay import STDOUT, check_case, observe
from tests.conformance.small_corpus import INVALID, VALID, amend, write
from tests.conformance.wrong_exporters import FAILS, only_with, sets, swaps, with_fault
from tools.corpus.in_process import run_in_process

BUILD, RETIRE = "valid/build/owners", "invalid/retire/flow"
OWNER = "W118_DATAHUB_OWNER_OMITTED"


def add_build(corpus, names="abcd"):
    """A source for each name, with a tag, and an owner that gives a warning."""
    sources = [{"name": name, "topic": name, "owner": "pay", "tags": ["gold"]} for name in names]
    amend(corpus / "rules.json", **{"build.any": {"level": "build", "statement": "It builds."}})
    folder = corpus / BUILD
    write(folder / "project/stream_project.yml", {"project": {"name": "shop"}, "sources": sources})
    write(folder / "project/datahub.yml", {"catalog_id": "shop", "fabric": "PROD"})
    claims = {
        "flow": {"id": "shop", "fabric": "PROD", "name": "shop"},
        "datasets": {n: {"platform": "kafka", "physical": n, "tags": ["gold"]} for n in names},
        "warnings": [{"code": OWNER, "location": f"sources/{name}/owner"} for name in names],
    }
    case = {"why": "A build.", "rules": ["build.any"], "command": "build", "claims": claims}
    write(folder / "case.json", case)
    [case] = load_cases(corpus, [BUILD])
    golden = observe(case, run_in_process, STDOUT).outcome.stdout
    (folder / "expected.json").write_bytes(golden)
    return replace(case, golden=golden)


@pytest.mark.parametrize(
    ("level", "selected"),
    [((), 3), (("--level", "contract"), 2), (("--level", "reader"), 3), (("--level", "build"), 4)],
)
def test_only_level_build_runs_a_build_case(conformance, corpus, level, selected):
    add_build(corpus)
    assert f": {selected} selected" in conformance("run", *FAILS, *level)[1]


def test_naming_a_build_case_at_another_level_says_what_to_set(conformance, corpus):
    add_build(corpus)
    status, _, err = conformance("run", BUILD)
    assert status == 2
    assert "Set --level build" in err


@pytest.mark.parametrize("names", ["abc", "abcd"])
def test_the_right_builder_passes_with_and_without_a_collapsed_line(corpus, names):
    assert check_case(add_build(corpus, names), run_in_process, Level.BUILD) is None
    assert lint_corpus(corpus) == []


FOUR_LINES = "".join(f"WARNING: {OWNER} sources/{name}/owner: x\n" for name in "abcd").encode()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (sets(stderr=FOUR_LINES), "sources/a/owner and 3 more: "),
        (swaps("stderr", b"and 3 more", b"and 4 more"), "sources/a/owner and 3 more: "),
        (swaps("stdout", b'\\"time\\":0', b'\\"time\\":1'), "attribution.time should be 0, not 1"),
        (swaps("stdout", b"datahub build", b"docs datahub"), "envelope layout"),
        (only_with("--output", swaps("stdout", b'"tag": 1', b'"tag": 2')), "entities.tag should"),
    ],
)
def test_a_wrong_builder_fails(corpus, fault, reason):
    failure = check_case(add_build(corpus), with_fault(run_in_process, fault), Level.BUILD)
    assert reason in "\n".join(failure.problems)


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        (BUILD, {"rules": ["shop.export"]}, "`command` exactly if it cites a rule of level build"),
        (VALID, {"rules": ["build.any"]}, "`command` exactly if it cites a rule of level build"),
        (
            INVALID,
            {"error": {"location": "fabric", "message": "is not listed", "twin": BUILD}},
            "runs another command",
        ),
    ],
)
def test_the_lint_keeps_the_commands_apart(corpus, name, change, problem):
    add_build(corpus)
    amend(corpus / name / "case.json", **change)
    assert problem in lint_corpus(corpus)[0]


@pytest.mark.parametrize(
    ("claim", "problem"),
    [
        ({"exposures": {"x": {"kind": "api", "outputs": ["z"]}}}, "needs the dataset 'z'"),
        (
            {
                "jobs": {
                    "a": {"kind": "flink", "columns": {"state": "partial", "reads": [["b", "id"]]}}
                }
            },
            "claims 'id' of 'b', not an input",
        ),
    ],
)
def test_the_lint_follows_the_names_in_a_builds_claims(corpus, claim, problem):
    case = add_build(corpus)
    amend(case.folder / "case.json", claims=case.claims | claim)
    [found] = lint_corpus(corpus)
    assert problem in found


@pytest.mark.parametrize(
    ("status", "code", "reason"),
    [
        (2, "cannot-read", None),
        (1, "cannot-read", "should exit with 2, not 1"),
        (2, "E508_DATAHUB_INVALID", 'should start "ERROR: cannot-read'),
    ],
)
def test_a_refused_retirement_exits_with_2_and_its_own_code(corpus, status, code, reason):
    add_build(corpus)
    error = {"code": "cannot-read", "message": "cannot read it", "location": "project/old.json"}
    case = {"why": "No OLD.", "rules": ["build.any"], "command": "retire"}
    write(corpus / RETIRE / "project/new.json", [])
    write(
        corpus / RETIRE / "case.json",
        case | {"options": {"force": True}, "error": error | {"twin": BUILD}},
    )

    def refuses(arguments, *_):
        assert "datahub retire project/old.json project/new.json --force" in " ".join(arguments)
        envelope = {"status": "error", "command": "datahub retire", "data": {}}
        text = json.dumps(envelope | {"errors": [error], "warnings": []}, indent=2) + "\n"
        line = f"ERROR: {code} project/old.json: cannot read it\n"
        return Outcome(status, text.encode() if "json" in arguments else b"", line.encode())

    failure = check_case(load_cases(corpus, [RETIRE])[0], refuses, Level.BUILD)
    assert reason in failure.problems[0] if reason else failure is None

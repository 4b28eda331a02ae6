"""Each check rejects an exporter with just that fault, and says why."""

from dataclasses import replace

import pytest

from streamt_conformance.corpus import Level, SuiteError, load_cases
from streamt_conformance.replay import check_case
from tests.conformance.small_corpus import INVALID, READER, SENTINEL, VALID
from tests.conformance.wrong_exporters import (
    TRACEBACK,
    appends,
    edits_envelope,
    edits_json,
    only_with,
    removes,
    sets,
    swaps,
    with_fault,
    writes,
)
from tools.corpus.in_process import run_in_process

FILE, JSON, QUIET = "--output-file", "--output", "--quiet"
WARNING = b"WARNING: W117_DATAHUB_TAGS_OMITTED sources/raw/tags: dropped\n"
TAGS, OWNER = "W117_DATAHUB_TAGS_OMITTED", "W118_DATAHUB_OWNER_OMITTED"
EXPOSURE = "W116_DATAHUB_EXPOSURE_OMITTED"
GENERAL = {"code": "W000_WARNING", "message": "ignored", "location": "project"}


def sets_at(*path, to):
    def edit(value):
        for step in path[:-1]:
            value = value[step]
        value[path[-1]] = to

    return edits_envelope(edit)


def edits_warnings(edit):
    return edits_envelope(lambda envelope: edit(envelope["warnings"]))


def sorts_by_own_locations(warnings):
    warnings.reverse()
    for number, warning in enumerate(warnings):
        warning["location"] = f"raw#{number}"


# case, fault, the replay that catches it, the reason given
BREAK_THE_SPECIFICATION = [
    (VALID, sets(status=1), "stdout", "should succeed"),
    (VALID, sets(status=-11), "stdout", "crashed with status -11"),
    (VALID, swaps("stdout", b",PROD)", b",DEV)"), "stdout", "PROD) dataFlowInfo: missing"),
    (VALID, edits_json(list.reverse), "stdout", "out of order"),
    (VALID, swaps("stdout", b"\n]\n", b"\n]"), "stdout", "not the end"),
    (VALID, appends("stdout", b"Done.\n"), "stdout", "not JSON"),
    (VALID, sets(stderr=b""), "stdout", "stderr should"),
    (VALID, appends("stderr", TRACEBACK), "stdout", "stack trace"),
    (VALID, appends("stderr", SENTINEL.upper().encode()), "stdout", "stderr shows the sentinel"),
    (VALID, writes("log", SENTINEL.encode()), "stdout", "log shows the sentinel"),
    (VALID, writes("project/.cache", b""), "stdout", "left project/.cache behind"),
    (VALID, writes("tmp/staging", b""), "stdout", "left tmp/staging behind"),
    (VALID, writes("project/stream_project.yml", b""), "stdout", "changed project/stream"),
    (VALID, removes("project/stream_project.yml"), "stdout", "removed project/stream"),
    (VALID, only_with(FILE, sets(stdout=b"Written.\n")), "file", "stdout should be empty"),
    (VALID, only_with(FILE, removes("catalog.json")), "file", "was not written"),
    (VALID, only_with(FILE, writes("catalog.json", b"[]\n")), "file", "output file differs"),
    (VALID, only_with(JSON, sets(stdout=b"[]\n")), "json", "not one JSON object"),
    (VALID, only_with(JSON, sets(stdout=b"{}\n")), "json", "needs `errors` and `warnings`"),
    (VALID, only_with(JSON, sets(stderr=WARNING)), "json", "stderr should"),
    (VALID, sets_at("status", to="error"), "json", 'status should be "ok"'),
    (VALID, sets_at("errors", to=[GENERAL]), "json", "has no errors"),
    (VALID, sets_at("data", to=None), "json", "data should be"),
    (VALID, sets_at("data", "proposals", to=[]), "json", "dataFlowInfo: missing"),
    (VALID, sets_at("data", "output_file", to=None), "json", "data.output_file should be"),
    (VALID, sets_at("data", "counts", "proposals", to=4), "json", "should be 5, not 4"),
    (VALID, sets_at("data", "counts", "entities", "dataFlow", to=True), "json", "1, not true"),
    (VALID, sets_at("warnings", 0, "message", to=SENTINEL), "json", "stdout shows the sentinel"),
    (VALID, edits_warnings(list.pop), "json", "the warnings should be"),
    (VALID, edits_warnings(lambda found: found.append(found[0])), "json", "warnings should be"),
    (VALID, edits_warnings(list.reverse), "json", "the warnings "),
    (VALID, only_with(QUIET, sets(stderr=WARNING)), "quiet", "stderr should"),
    (VALID, only_with(QUIET, removes("catalog.json")), "quiet", "was not written"),
    (READER, only_with(QUIET, sets(stdout=b"[]\n")), "quiet", "stdout should be empty"),
    (INVALID, sets(status=0), "stdout", "should be refused"),
    (INVALID, sets(status=139), "stdout", "crashed with status 139"),
    (INVALID, appends("stderr", TRACEBACK), "stdout", "stack trace"),
    (INVALID, sets(stdout=TRACEBACK), "stdout", "stack trace"),
    (INVALID, appends("stderr", b"goroutine 1 [running]:\n"), "stdout", "stack trace"),
    (INVALID, appends("stderr", b"thread 'main' panicked at a.rs:1\n"), "stdout", "stack trace"),
    (INVALID, appends("stderr", b"\tat a.B.main(B.java:7)\n"), "stdout", "stack trace"),
    (INVALID, appends("stderr", b"    at main (/a/b.js:3:9)\n"), "stdout", "stack trace"),
    (INVALID, sets(stdout=b"[\n"), "stdout", "stdout should be empty"),
    (INVALID, sets(stderr=b""), "stdout", "stderr should"),
    (INVALID, only_with(FILE, writes("catalog.json", b"")), "file", "changed catalog.json"),
    (INVALID, sets_at("errors", to=[]), "json", "should be E508"),
    (INVALID, sets_at("errors", 0, "code", to="E999"), "json", "should be E508"),
    (INVALID, sets_at("data", to={"proposals": []}), "json", "data should be {}"),
]
ONLY_DIFFER_FROM_OURS = [
    (VALID, swaps("stderr", b"WARNING: ", b"warn "), "stdout", "lines that start"),
    (VALID, swaps("stderr", b"sources/raw", b"raw"), "stdout", "lines that start"),
    (VALID, appends("stderr", b"Compiled.\n"), "stdout", "lines that start"),
    (VALID, edits_warnings(sorts_by_own_locations), "json", "the warnings should be"),
    (VALID, edits_warnings(lambda found: found.append(GENERAL)), "json", "warnings should be"),
    (VALID, sets_at("warnings", 0, "location", to="raw"), "json", "the warnings should be"),
    (VALID, sets_at("warnings", 0, "message", to=""), "json", "has no message"),
    (VALID, sets_at("command", to="datahub"), "json", "envelope layout"),
    (VALID, only_with(JSON, edits_json()), "json", "envelope layout"),
    (INVALID, sets(status=2), "stdout", "should exit with 1"),
    (INVALID, appends("stderr", b"See --help.\n"), "stdout", "one ERROR line"),
    (INVALID, swaps("stderr", b" fabric: ", b" internal: "), "stdout", "should start"),
    (INVALID, swaps("stderr", b"exactly ", b""), "stdout", 'should say "must be exactly'),
    (INVALID, sets_at("errors", 0, "location", to="x"), "json", 'should be at "fabric"'),
    (INVALID, sets_at("errors", 0, "message", to="x"), "json", 'should say "must be exactly'),
    (INVALID, sets_at("data", to=None), "json", "data should be {}"),
    (INVALID, sets_at("warnings", to=[GENERAL]), "json", "the warnings should be"),
    (INVALID, only_with(QUIET, sets(stderr=b"")), "quiet", "one ERROR line"),
]


@pytest.fixture(scope="module")
def cases(pristine_corpus):
    return {case.id: case for case in load_cases(pristine_corpus)}


def assert_caught(failure, replay, reason):
    assert failure is not None
    assert failure.replay == replay
    assert reason in "\n".join(failure.problems)


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("case_id", [VALID, INVALID, READER])
def test_the_right_exporter_passes(cases, case_id, level):
    assert check_case(cases[case_id], run_in_process, level) is None


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize(("case_id", "fault", "replay", "reason"), BREAK_THE_SPECIFICATION)
def test_a_breach_of_the_specification_fails_at_every_level(
    cases, case_id, fault, replay, reason, level
):
    failure = check_case(cases[case_id], with_fault(run_in_process, fault), level)
    assert_caught(failure, replay, reason)


@pytest.mark.parametrize(("case_id", "fault", "replay", "reason"), ONLY_DIFFER_FROM_OURS)
def test_our_own_wording_binds_only_at_level_reader(cases, case_id, fault, replay, reason):
    exporter = with_fault(run_in_process, fault)
    assert check_case(cases[case_id], exporter, Level.CONTRACT) is None
    assert_caught(check_case(cases[case_id], exporter, Level.READER), replay, reason)


@pytest.mark.parametrize(
    ("case_id", "with_file"),
    [(READER, [False, True, False, False]), (VALID, [False, True, True, True])],
)
def test_a_case_is_replayed_four_ways(cases, case_id, with_file):
    calls = []
    spy = with_fault(run_in_process, lambda _, arguments, __: calls.append(arguments))
    check_case(cases[case_id], spy)
    assert [call[0] for call in calls] == ["docs", "docs", JSON, QUIET]
    assert [FILE in call for call in calls] == with_file


@pytest.mark.parametrize(
    ("placed", "is_sorted"),
    [
        ([("a", TAGS), ("a", OWNER)], True),
        ([("a", OWNER), ("a", TAGS)], False),
        ([("b", TAGS), ("a", OWNER)], False),
        ([("m2", TAGS), ("m10", TAGS)], False),
        ([("e/10", EXPOSURE), ("e/2", EXPOSURE)], True),
        ([("e/2", EXPOSURE), ("e/10", EXPOSURE)], True),
        ([("e/2", EXPOSURE), ("e/1", EXPOSURE)], False),
        ([("b", TAGS), ("a", GENERAL["code"])], True),
        ([(None, OWNER), (None, TAGS)], True),
    ],
)
def test_level_contract_orders_warnings_by_the_exporters_own_locations(cases, placed, is_sorted):
    warnings = [{"code": code, "location": location} for location, code in placed]
    case = replace(cases[VALID], claims={"warnings": warnings})
    exporter = with_fault(run_in_process, sets_at("warnings", to=warnings))
    failure = check_case(case, exporter, Level.CONTRACT)
    if is_sorted:
        assert failure is None
    else:
        assert_caught(failure, "json", "not sorted by location and then code")


def test_the_callers_environment_stays_out(cases, monkeypatch):
    monkeypatch.setenv("STREAMT_ENV", "prod")
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", "secret")
    seen = {}

    def spy(arguments, folder, environment):
        seen.update(environment)
        return run_in_process(arguments, folder, environment)

    check_case(replace(cases[READER], environ={"REGION": "eu"}), spy)
    assert seen["REGION"] == "eu"
    assert not {"STREAMT_ENV", "DATAHUB_GMS_TOKEN"} & seen.keys()


def test_an_exporters_escapes_do_not_reach_the_terminal(cases):
    exporter = with_fault(run_in_process, sets(status=1, stderr=b"\x1b[2J\xff"))
    [problem] = check_case(cases[VALID], exporter).problems
    assert problem.endswith(r"\x1b[2J\xff")


@pytest.mark.parametrize("golden", [None, b"", b"[]\n", b"[1]\n"])
def test_a_case_without_a_usable_golden_cannot_be_judged(cases, golden):
    with pytest.raises(SuiteError, match=r"expected\.json"):
        check_case(replace(cases[VALID], golden=golden), run_in_process)

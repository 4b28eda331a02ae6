"""Every case of the corpus, in process, under the same checks as `streamt-conformance run`."""

import json
from pathlib import Path

import pytest

from streamt_conformance.corpus import Level, case_ids, load_case, load_cases, load_rules
from streamt_conformance.exporter import OWN_COMMAND, Command
from streamt_conformance.lint_errors import ambiguous_fragments
from streamt_conformance.replay import JSON, check_case, observe
from streamt_conformance.report import describe
from streamt_conformance.suite import Result, Status
from tools.corpus.in_process import run_in_process

CORPUS = Path(__file__).parents[1] / "fixtures"
RULES = load_rules(CORPUS)
CASE_IDS = case_ids(CORPUS)


def assert_passes(case, exporter):
    if failure := check_case(case, exporter, Level.BUILD):
        result = Result(case, Status.FAILED, failure.problems, failure)
        pytest.fail(describe(result, rerun_options=()), pytrace=False)


@pytest.mark.parametrize("case_id", CASE_IDS)
def test_case(case_id):
    case = load_case(CORPUS, case_id, RULES)
    assert_passes(case, run_in_process)
    # Python reads these as it starts, so only a new process can show their effect.
    if any(name.startswith(("PYTHON", "LC_", "LANG")) for name in case.environ):
        assert_passes(case, Command(OWN_COMMAND, timeout=120))


def test_no_fragment_fits_our_whole_message_for_another_cause():
    cases = load_cases(CORPUS, ["invalid"])
    envelopes = {case.id: observe(case, run_in_process, JSON).outcome.stdout for case in cases}
    messages = {name: json.loads(text)["errors"][0]["message"] for name, text in envelopes.items()}
    assert list(ambiguous_fragments(cases, messages)) == []


def test_every_case_folder_has_its_test():
    folders = {path.parent.relative_to(CORPUS).as_posix() for path in CORPUS.rglob("case.json")}
    assert sorted(folders) == CASE_IDS


def test_the_corpus_is_not_missing():
    assert len(CASE_IDS) >= 300
    assert sum(case_id.startswith("invalid/") for case_id in CASE_IDS) >= 120

"""Cases of the level `review`: the runner, the lint and `bless` each catch what they must."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from streamt_conformance.corpus import load_cases
from streamt_conformance.flink_answers import record_answers
from streamt_conformance.lint import lint_corpus
from streamt_conformance.replay import check_case
from streamt_datahub.review.findings import Rule, Wording
from tests.conformance.small_corpus import VALID, amend
from tests.conformance.wrong_exporters import only_with, sets, swaps, with_fault
from tools.corpus import bless, new_case, review_page
from tools.corpus.in_process import run_in_process
from tools.corpus.review_coverage import coverage_problems

DIFF, CHECK, IMPACT = (f"review/shop/{each}" for each in ("diff", "check", "impact"))
FINDING = "missing-column/shop/totals/paid/total"
PLANNED = {"old/shop/paid": None, "old/shop/totals": None, "new/shop/paid": None}
ANSWERS = {
    DIFF: PLANNED | {"new/shop/totals": "no such column"},
    CHECK: {"project/shop/paid": None, "project/shop/totals": "no such column"},
}


@pytest.fixture
def asked(monkeypatch):
    """Flink is absent here, so this gives its answers. It lists the cases of each question."""
    questions = []

    def ask_flink(_, cases):
        questions.append([case.id for case in cases])
        return ANSWERS

    monkeypatch.setattr(bless, "ask_flink", ask_flink)
    return questions


@pytest.fixture
def reviews(corpus, asked):
    """The small corpus, with a blessed case from each command's template."""
    for case_id in DIFF, CHECK, IMPACT:
        assert new_case.main([case_id, "--command", Path(case_id).name]) == 0
        amend(corpus / case_id / "case.json", why=f"It is {case_id}.")
    assert bless.main(["review"]) == 0
    return corpus


def claim(corpus, case_id, **changes):
    path = corpus / case_id / "case.json"
    claims = json.loads(path.read_bytes())["claims"] | changes
    amend(path, claims={key: value for key, value in claims.items() if value is not None})


def load(corpus, case_id):
    return load_cases(corpus, [case_id])[0]


def test_the_templates_pass_the_lint_and_the_runner(reviews, conformance):
    assert lint_corpus(reviews) == []
    status, out, _ = conformance("run", DIFF, "--level", "review")
    assert (status, out.splitlines()[-1]) == (0, "Level review: 1 selected, 1 passed.")
    assert "Set --level review" in conformance("run", "review")[2]


@pytest.mark.parametrize(
    ("case_id", "fault", "reason"),
    [
        (DIFF, sets(status=0), "should exit with 1, not 0"),
        (DIFF, sets(status=139), "crashed"),
        (DIFF, sets(stdout=b"[]"), "stdout is not the command's envelope"),
        (DIFF, swaps("stdout", b'"verdict": "breaks"', b'"verdict": "changed"'), "the verdict"),
        (DIFF, swaps("stdout", b"/paid/total", b"/paid/id"), f"breaks: {FINDING} is missing"),
        (DIFF, swaps("stdout", b"/paid/total", b"/paid/id"), "paid/id is not claimed"),
        (DIFF, swaps("stdout", b"Breaks (1)", b"Breaks (2)"), "+Breaks (2):"),
        (DIFF, sets(stderr=b"one more line\n"), "+one more line"),
        (CHECK, swaps("stdout", b"/totals/", b"/sums/"), f"errors: {FINDING} is missing"),
        (IMPACT, only_with("json", swaps("stdout", b'"total"', b'"id"')), "totals/id is not"),
    ],
)
def test_a_wrong_answer_is_caught(reviews, case_id, fault, reason):
    failure = check_case(load(reviews, case_id), with_fault(run_in_process, fault))
    assert reason in "\n".join(failure.problems)


def test_a_sentinel_in_a_report_is_caught(reviews):
    case = replace(load(reviews, DIFF), sentinels=("totals",))
    assert "shows the sentinel" in check_case(case, run_in_process).problems[0]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"breaks": [FINDING, FINDING]}, f"{FINDING} is missing"),
        ({"breaks": ["missing-column"]}, f"{FINDING} is not claimed"),
        ({"verdict": "changed", "breaks": None}, "the verdict should be 'changed'"),
        ({"verdict": "may break"}, "its findings do not give the verdict"),
        ({"mentions": ["Tell 'nobody'"]}, "the report should say"),
        ({"flink_refuses": []}, "Flink refuses new/shop/totals, which the case does not claim"),
        ({"flink_refuses": ["new/shop/totals", "new/shop/paid"]}, "Flink plans new/shop/paid"),
        ({"flink_refuses": ["new/shop/totals", "new/sums"]}, "names new/sums, but"),
    ],
)
def test_bless_cannot_be_forced_past_a_claim(reviews, capsys, changes, reason):
    golden = reviews / DIFF / "expected.txt"
    golden.unlink()
    claim(reviews, DIFF, **changes)
    assert bless.main([DIFF, "--overwrite"]) == 1
    assert reason in capsys.readouterr().out
    assert not golden.exists()


def test_a_reworded_report_needs_overwrite_and_no_flink(reviews, asked, capsys):
    golden = reviews / DIFF / "expected.txt"
    right = golden.read_bytes()
    golden.write_bytes(old := right.replace(b"Breaks", b"Fails"))
    for words, status, content in [([], 1, old), (["--overwrite"], 0, right)]:
        assert bless.main(["review", *words]) == status
        assert golden.read_bytes() == content
        assert "-Fails (1):" in capsys.readouterr().out
    assert asked == [[CHECK, DIFF]]


def test_flink_is_needed_again_only_for_a_case_whose_input_changed(reviews, asked, capsys):
    def oracles(*patterns):
        capsys.readouterr()
        assert bless.main([*patterns, "--list-oracles"]) == 0
        return capsys.readouterr().out.split()

    assert (oracles("review", "invalid"), oracles("review", VALID)) == ([], ["sdk"])
    with (reviews / DIFF / "new/stream_project.yml").open("a") as file:
        file.write("# A comment.\n")
    assert oracles("review") == ["flink"]
    [problem] = lint_corpus(reviews)
    assert "Flink has not seen these inputs" in problem
    assert bless.main(["review"]) == 0
    assert (asked[1:], lint_corpus(reviews)) == ([[DIFF]], [])


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda case: amend(case / "case.json", near_miss_of=["missing-column"]), "no near miss"),
        (lambda case: amend(case / "case.json", example_of=["no-writer"]), "no example"),
        (lambda case: amend(case / "case.json", paths=["old/../.."]), "a path inside"),
        (lambda case: claim(case.parents[2], DIFF, flink_refuses=None), "but no claim"),
        (lambda case: claim(case.parents[2], DIFF, flink_refuses=[]), "does not claim"),
        (lambda case: shutil.copytree(case / "old", case / "project"), "does not read"),
        (lambda case: shutil.rmtree(case / "old"), "has no old/ folder"),
        (lambda case: (case / "expected.txt").unlink(), "has no expected.txt"),
    ],
)
def test_the_lint_refuses(reviews, spoil, reason):
    spoil(reviews / DIFF)
    [problem] = lint_corpus(reviews)
    assert reason in problem


@pytest.mark.parametrize("words", [["valid/a/b", "--command=diff"], [DIFF, "--from", VALID]])
def test_a_new_case_is_under_review_exactly_if_it_reviews(corpus, words):
    assert new_case.main(words) == 2


def test_each_rule_needs_a_trigger_and_a_near_miss_that_flink_confirms(reviews):
    def problems(*cases, **keys):
        rule = Rule("missing-column", "", "", Wording(""), **keys)
        return "\n".join(coverage_problems({rule.code: rule}, cases))

    trigger = load(reviews, DIFF)
    miss = replace(load(reviews, IMPACT), near_miss_of=("missing-column",))
    assert problems(trigger, miss) == ""
    assert "no case claims a finding" in problems(miss)
    assert "no case has this rule under `near_miss_of`" in problems(trigger)
    assert "which is no rule" in problems(trigger, replace(miss, near_miss_of=("other",)))
    assert "no near miss claims" in problems(trigger, miss, refused_by_flink=True)
    unconfirmed = replace(trigger, claims={"verdict": "breaks", "breaks": [FINDING]})
    assert "the case must claim" in problems(unconfirmed, refused_by_flink=True)
    silent = replace(trigger, claims={"verdict": "changed", "flink_refuses": ["new/shop/totals"]})
    assert "and nothing is found" in problems(silent, miss)
    record_answers(trigger, PLANNED | {"new/shop/totals": None})
    assert "and Flink plans it" in problems(trigger, refused_by_flink=True)


def test_the_page_shows_a_rules_case_and_the_check_sees_a_stale_page(reviews):
    amend(reviews / DIFF / "case.json", example_of=["missing-column"])
    assert review_page.main([]) == 0
    page = Path("docs/reference/review-rules.md").read_text(encoding="utf-8")
    section = page.partition("### missing-column\n")[2].partition("\n### ")[0]
    assert "It is an error in `check`. In `diff` it is a break." in section
    assert '\n+    sql: SELECT id FROM {{ source("orders") }}\n' in section
    assert "$ streamt-datahub diff old new\nBreaks (1):\n" in section
    assert review_page.main(["--check"]) == 0
    amend(reviews / DIFF / "case.json", why="It says something else.")
    assert review_page.main(["--check"]) == 1

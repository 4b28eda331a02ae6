"""The contributors' scripts. The SDK is absent here, so these tests give the oracle's verdicts."""

import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from streamt_conformance.corpus import load_cases
from streamt_conformance.lint import lint_corpus
from streamt_conformance.workspace import input_files
from tests.conformance.small_corpus import INVALID, READER, VALID, amend, write
from tests.conformance.wrong_exporters import only_with, sets, swaps, with_fault
from tools.corpus import bless, find_rules, new_case, rule_index
from tools.corpus.goldens import write_goldens
from tools.corpus.in_process import run_in_process

NEW = "valid/urns/my-case"
BLESS = ["--oracle-python", sys.executable]


def agrees(exports):
    return {case_id: [] for case_id in exports}


@pytest.fixture
def agreeing_oracle(monkeypatch):
    monkeypatch.setattr(bless, "started_oracle", lambda *_: nullcontext(agrees))


@pytest.fixture
def golden(corpus):
    return corpus / VALID / "expected.json"


def test_a_new_case_is_refused_until_it_is_filled_in(corpus, agreeing_oracle, capsys):
    assert new_case.main([NEW]) == 0
    assert bless.main([NEW, *BLESS]) == 2
    amend(corpus / NEW / "case.json", rules=["shop.export"])
    assert bless.main([NEW, *BLESS]) == 1
    assert not (corpus / NEW / "expected.json").exists()
    amend(corpus / NEW / "case.json", why="It is mine.")
    assert bless.main([NEW, *BLESS]) == 0
    assert f"blessed {NEW}" in capsys.readouterr().out
    assert lint_corpus(corpus) == []
    assert rule_index.main(["--check"]) == 0


def test_a_new_invalid_case_asks_for_its_error(corpus):
    assert new_case.main(["invalid/urns/my-case"]) == 0
    amend(corpus / "invalid/urns/my-case/case.json", why="It is mine.", rules=["shop.export"])
    unfinished, twin = lint_corpus(corpus)
    assert "still holds a TODO" in unfinished
    assert "its twin" in twin


@pytest.mark.parametrize(
    "words",
    [
        [VALID],
        ["urns/x"],
        ["valid/../x"],
        ["valid/urns/My_Case"],
        [NEW, "--corpus", "nowhere"],
        [NEW, "--from", "valid/urns/absent"],
        [NEW, "--from", "valid/../urns"],
    ],
)
def test_new_case_writes_nothing_when_it_refuses(corpus, capsys, words):
    before = sorted(corpus.parent.rglob("*"))
    assert new_case.main(words) == 2
    assert capsys.readouterr().err
    assert sorted(corpus.parent.rglob("*")) == before


@pytest.mark.parametrize("original", [VALID, INVALID, READER])
@pytest.mark.parametrize("copy", [NEW, f"in{NEW}"])
def test_a_copy_has_the_input_and_asks_for_what_is_its_own(corpus, original, copy):
    assert new_case.main([copy, "--from", original]) == 0
    (old,), (new,) = (load_cases(corpus, [each]) for each in (original, copy))
    assert (input_files(new), new.options, new.rules) == (input_files(old), old.options, old.rules)
    assert (new.why[:4], new.golden) == ("TODO", None)
    nearest = old.id if old.valid else old.error.twin
    if new.valid:
        assert new.claims == load_cases(corpus, [nearest])[0].claims
    else:
        assert new.error.twin == nearest


def test_a_changed_patch_is_shown_decoded(corpus, agreeing_oracle, capsys):
    amend(corpus / "rules.json", **{"shop.build": {"level": "build", "statement": "Built."}})
    assert new_case.main([NEW, "--command", "build"]) == 0
    amend(corpus / NEW / "case.json", why="It is mine.", rules=["shop.build"])
    assert bless.main([NEW, *BLESS]) == 0
    golden = corpus / NEW / "expected.json"
    golden.write_bytes(golden.read_bytes().replace(b"/tags/", b"/labels/"))
    assert bless.main([NEW, *BLESS]) == 1
    assert '"path": "/labels/urn:li:dataFlow:(streamt,shop,PROD)"' in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "status", "printed"),
    [
        (
            ["UPPER", "fabric"],
            0,
            f"shop.fabric (contract)\n    A fabric is upper case.\n    {INVALID}",
        ),
        (["warnings"], 0, f"shop.export (contract)\n    A project is exported.\n    {VALID}"),
        (["upper", "bom"], 1, "No rule matches. Try fewer or shorter words."),
    ],
)
def test_a_rule_is_found_by_its_words_or_else_its_cases(corpus, capsys, words, status, printed):
    assert find_rules.main(words) == status
    assert capsys.readouterr().out == f"{printed}\n"


def test_bless_writes_the_bytes_that_the_oracle_saw(corpus, golden):
    right = golden.read_bytes()
    golden.unlink()
    shown = {}

    def judge(exports):
        shown.update(exports)
        return agrees(exports)

    cases = load_cases(corpus, [VALID, INVALID])
    assert write_goldens(cases, run_in_process, judge, overwrite=False) == 0
    assert shown == {VALID: right}
    assert golden.read_bytes() == right
    assert not (corpus / INVALID / "expected.json").exists()


@pytest.mark.parametrize(
    ("fault", "judge", "reason"),
    [
        (sets(), lambda _: {VALID: ["an edge is missing"]}, "an edge is missing"),
        (sets(), lambda _: {}, "gave no verdict"),
        (sets(status=1), agrees, "should succeed"),
        (sets(stdout=b""), agrees, "is not JSON"),
        (swaps("stdout", b"\n", b"\r\n"), agrees, "not canonical"),
        (swaps("stderr", b"W117", b"W116"), agrees, "stderr should have"),
        (only_with("--quiet", sets(stdout=b"!")), agrees, "quiet: stdout should be empty"),
    ],
)
def test_bless_cannot_be_forced(corpus, golden, capsys, fault, judge, reason):
    golden.unlink()
    exporter = with_fault(run_in_process, fault)
    assert write_goldens(load_cases(corpus, [VALID]), exporter, judge, overwrite=True) == 1
    assert reason in capsys.readouterr().out
    assert not golden.exists()


def test_replacing_a_golden_needs_overwrite_and_shows_the_change(golden, agreeing_oracle, capsys):
    right = golden.read_bytes()
    old = right.replace(b"Caf", b"Th")
    golden.write_bytes(old)
    for words, status, content in [([], 1, old), (["--overwrite"], 0, right)]:
        assert bless.main([VALID, *words, *BLESS]) == status
        assert golden.read_bytes() == content
        assert '-        "description": "Thé"' in capsys.readouterr().out
    assert bless.main([VALID, *BLESS]) == 0
    assert f"unchanged {VALID}" in capsys.readouterr().out


def test_bless_checks_an_invalid_case(corpus, capsys):
    amend(corpus / INVALID / "case.json", options={"catalog-id": "shop", "fabric": "PROD"})
    assert bless.main([INVALID, *BLESS]) == 1
    assert "should be refused" in capsys.readouterr().out


def test_bless_writes_nothing_when_the_oracle_cannot_run(golden, capsys):
    golden.unlink()
    assert bless.main([VALID, *BLESS]) == 2  # this Python has our package, and no SDK
    assert "The oracle could not judge" in capsys.readouterr().err
    assert not golden.exists()


def test_the_rule_index_maps_rules_to_cases_tests_and_vectors(corpus):
    rule = {"level": "contract", "statement": "Synced.", "tests": ["tests/t.py::test_sync"]}
    amend(corpus / "rules.json", **{"shop.sync": rule})
    assert rule_index.main([]) == 0
    page = Path("docs/rules.md").read_text(encoding="utf-8")
    assert "| `contract` | 3 | 1 | 1 |\n| `reader` | 1 | 1 | 0 |" in page
    assert f"is exported.\n\n- [{VALID}](../fixtures/{VALID})\n- URN vectors: 1\n" in page
    assert "Synced.\n\n- [`tests/t.py::test_sync`](../tests/t.py)\n" in page
    assert r"A \<BOM> is fine in .\_\* and x_y." in page


def test_the_rule_index_check_sees_a_stale_page_and_leaves_it(corpus):
    assert rule_index.main(["--check"]) == 1
    assert rule_index.main([]) == 0
    assert rule_index.main(["--check"]) == 0
    amend(corpus / READER / "case.json", rules=["files.bom", "shop.export"])
    assert [rule_index.main(["--check"]) for _ in range(2)] == [1, 1]
    write(corpus / "rules.json", "{")
    assert rule_index.main(["--check"]) == 2

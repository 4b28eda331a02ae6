"""The lint finds and names each kind of fault in a corpus."""

import json
import shutil
import subprocess
import sys

import pytest

from streamt_conformance.lint import lint_corpus
from tests.conformance.small_corpus import INVALID, READER, SENTINEL, VALID, VECTOR, amend, write

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
CASE, GOLDEN = f"{VALID}/case.json", f"{VALID}/expected.json"
PROJECT = f"{VALID}/project/stream_project.yml"
REFUSAL = f"{INVALID}/case.json"


def assert_only_problem(corpus, problem):
    [found] = lint_corpus(corpus)
    assert problem in found


def test_exit_statuses(conformance, corpus):
    assert conformance("lint") == (0, "Cases: 3. Problems: 0.\n", "")
    (corpus / GOLDEN).unlink()
    status, out, _ = conformance("lint")
    assert status == 1
    assert out.startswith(f"{VALID}: has no expected.json")
    assert conformance("lint", "--corpus", "nowhere")[0] == 2


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        (CASE, '"sentinels"', '"sentinel"', "unknown key 'sentinel'"),
        (CASE, '"physical"', '"topic"', "$.claims.datasets.clean lacks the key 'physical'"),
        (CASE, '"fabric"', '"output-file"', "output-file must be absent from a valid case"),
        (CASE, '"flink"', '"spark"', "must be one of flink"),
        (CASE, '"sentinels"', '"why"', "'why' is written twice"),
        (CASE, "}", "", "is not JSON"),
        (CASE, '["shop.export"]', "[]", "$.rules must not be empty"),
        (CASE, '["shop.export"]', '"shop.export"', "$.rules must be a list"),
        (CASE, "shop.export", "shop.typo", "unknown rule 'shop.typo'"),
        (CASE, '"shop.export"', '"shop.export", "shop.export"', "cites a rule twice"),
        (CASE, "An owner", "TODO: An owner", "still holds a TODO"),
        (CASE, '["raw"]', '["rwa"]', "needs the dataset 'rwa'"),
        (CASE, '["raw"]', '["raw", "raw"]', "claims an input twice"),
        (CASE, '"PROD"', r'"PROD\u0000"', "text that a process can be given"),
        (REFUSAL, '"fabric": "prod"', '"output-file": "../x"', "a relative path"),
        (REFUSAL, VALID, "valid/shop/gone", "its twin 'valid/shop/gone' is not"),
        (REFUSAL, "must be exactly one of", "e", "its message 'e' does not tell the cause"),
        (REFUSAL, "must be exactly one of", "it (line 5, column 2)", "does not tell the cause"),
        (REFUSAL, VALID, READER, "differs by more than 5 lines"),
        (REFUSAL, VALID, INVALID, "is not a valid case"),
        (REFUSAL, '"prod"', '"PROD"', f"{VALID}: has the same input as {INVALID}"),
        (REFUSAL, "A fabric in lower case is refused", "A BOM is skipped", "the same `why`"),
        (f"{READER}/case.json", '"stream_project.yml"', '"/etc/x"', "a relative path"),
        (f"{READER}/case.json", "efbbbf", "efbbb", "pairs of hex digits"),
        (f"{READER}/case.json", '"stream_project.yml"', '".keep"', "both in hex_files and"),
        (PROJECT, SENTINEL, "x", "is not in the input"),
        (PROJECT, "materialized: flink", "", "must set `materialized`"),
        (PROJECT, "bootstrap_servers", "servers", "must set runtime.kafka.bootstrap_servers"),
        (GOLDEN, "\n", "\r\n", "not canonical: byte 1"),
        (GOLDEN, "é", r"\u00e9", "not canonical"),
        (GOLDEN, "[", "", "is not JSON"),
        (GOLDEN, "Café", SENTINEL, "expected.json shows the sentinel"),
        ("urns/plain.json", "shop.export", "shop.typo", "plain.json:2: cites the unknown rule"),
        ("urns/plain.json", '"urn"', '"refused"', "must be one of blank"),
        ("urns/plain.json", '"dataPlatform"', '"corpuser"', "kind must be one of dataPlatform"),
        ("urns/plain.json", "[\n", "[", "one vector a line"),
    ],
)
def test_a_faulty_file(corpus, name, old, new, problem):
    text = (corpus / name).read_bytes().decode()
    assert old in text
    write(corpus / name, text.replace(old, new))
    assert problem in "\n".join(lint_corpus(corpus))


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("notes.txt", "is not part of the corpus format"),
        (f"{VALID}/expected.json.orig", "is not part of the corpus format"),
        (f"{INVALID}/expected.json", "is not part of the corpus format"),
        ("valid/shop/case.json", "is not part of the corpus format"),
        (f"{VALID}/project/models/more.yml", "must be one file"),
        (f"{READER}/project/.gitignore", "means something else to git"),
        pytest.param(f"{READER}/project/aux.yml", "to Windows", marks=posix_only),
        pytest.param(f"{READER}/project/a:b.yml", "to Windows", marks=posix_only),
    ],
)
def test_an_extra_file(corpus, name, problem):
    write(corpus / name, "")
    assert_only_problem(corpus, problem)


def test_names_that_differ_only_in_case(corpus):
    if (corpus / READER / "project/.KEEP").exists():
        pytest.skip("this file system cannot hold both")
    write(corpus / READER / "project/.KEEP", "")
    assert_only_problem(corpus, "is the same name as")


def test_an_empty_folder(corpus):
    (corpus / READER / "project/environments").mkdir()
    assert_only_problem(corpus, "environments: is an empty folder")


@posix_only
def test_a_link(corpus):
    (corpus / READER / "project/link").symlink_to(".keep")
    assert_only_problem(corpus, "link: is neither a plain file")


@needs_git
def test_what_git_would_ignore_or_rewrite(corpus):
    subprocess.run(["git", "init", "-q", corpus.parent], check=True)
    assert_only_problem(corpus, "git may rewrite line endings")
    write(corpus.parent / ".gitattributes", "fixtures/** -text\n")
    assert lint_corpus(corpus) == []
    write(corpus.parent / ".gitignore", ".keep\n")
    assert_only_problem(corpus, f"{READER}/project/.keep: is ignored by git")


def test_a_case_padded_by_renaming_its_project(corpus):
    for name in ("one", "two"):
        folder = shutil.copytree(corpus / INVALID, corpus / "invalid/shop" / name)
        project = folder / "project/stream_project.yml"
        project.write_bytes(project.read_bytes().replace(b"name: shop", f"name: {name}".encode()))
        amend(folder / "case.json", why=f"Number {name}.")
    assert_only_problem(corpus, "invalid/shop/two: has the same input as invalid/shop/one")


@pytest.mark.parametrize(
    ("change", "is_near"),
    [
        (lambda lines: [*lines, *[b"#"] * 4], True),
        (lambda lines: [*lines, *[b"#"] * 5], False),
        (lambda lines: [b"#", *lines[:1], b"  name: x", *lines[3:], b"#"], True),
        (lambda lines: [b"#", b"#", *lines[:1], b"  name: x", *lines[3:], b"#"], False),
    ],
)
def test_a_twin_differs_by_five_lines_at_most_with_its_options(corpus, change, is_near):
    project = corpus / INVALID / "project/stream_project.yml"  # its fabric differs already
    project.write_bytes(b"\n".join(change(project.read_bytes().splitlines())))
    if is_near:
        assert lint_corpus(corpus) == []
    else:
        assert_only_problem(corpus, f"its twin {VALID} differs by more than 5 lines")


@pytest.mark.parametrize(
    ("locations", "rule", "is_ambiguous"),
    [
        (("models/a/sql", "models/b/sql"), "shop.export", True),
        (("models/a/sql", "models/b/sql"), "shop.fabric", False),
        (("models/a/sql", "models/a/from"), "shop.export", False),
    ],
)
def test_a_fragment_must_not_fit_another_rules_error(corpus, locations, rule, is_ambiguous):
    other = shutil.copytree(corpus / INVALID, corpus / "invalid/shop/other") / "case.json"
    amend(other, why="Another.", rules=[rule], environ={"A": "1"})
    messages = ("must be text", "must be text, but has a tag")
    for path, location, message in zip((corpus / REFUSAL, other), locations, messages, strict=True):
        amend(path, error={"location": location, "message": message, "twin": VALID})
    if is_ambiguous:
        assert_only_problem(corpus, f"{INVALID}: its message 'must be text' also fits invalid/shop")
    else:
        assert lint_corpus(corpus) == []


def test_a_repeated_vector(corpus):
    write(corpus / "urns/second.json", f"[\n{json.dumps(VECTOR | {'why': 'Again.'})}\n]\n")
    assert_only_problem(corpus, "urns/second.json:2: has the same input as urns/plain.json:2")


def test_a_sentinel_is_found_in_utf16(corpus):
    hex_files = {"stream_project.yml": f"# {SENTINEL}".encode("utf-16").hex()}
    amend(corpus / READER / "case.json", hex_files=hex_files, sentinels=[SENTINEL])
    assert lint_corpus(corpus) == []


def test_a_rule_needs_a_case_or_a_test_that_exists(corpus):
    rule = {"level": "contract", "statement": "The file is synced."}
    amend(corpus / "rules.json", **{"output.sync": rule})
    assert_only_problem(corpus, "output.sync has neither a case nor a named test")
    amend(corpus / "rules.json", **{"output.sync": rule | {"tests": ["tests/t.py::test_sync"]}})
    assert_only_problem(corpus, "tests/t.py::test_sync, which does not exist")
    write(corpus.parent / "tests/t.py", "# def test_sync():\ndef test_sync_later(): ...\n")
    assert_only_problem(corpus, "which does not exist")
    write(corpus.parent / "tests/t.py", "def test_sync(): ...\n")
    assert lint_corpus(corpus) == []


def test_a_corpus_without_cases(corpus):
    for kind in ("valid", "invalid"):
        shutil.rmtree(corpus / kind)
    assert "holds no case" in lint_corpus(corpus)[0]

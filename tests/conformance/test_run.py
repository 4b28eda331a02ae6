"""`streamt-conformance run`, with real processes."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest

from streamt_conformance.suite import run_cases
from tests.conformance import wrong_exporters
from tests.conformance.small_corpus import INVALID, READER, VALID, write
from tests.conformance.wrong_exporters import FAILS


def report_of(conformance, *words):
    status, _, _ = conformance("run", *words, "--json-report", "out/report.json")
    return status, json.loads(Path("out/report.json").read_bytes())


def statuses(report):
    return {case["id"]: case["status"] for case in report["cases"]}


def test_the_defaults_are_our_exporter_and_every_case(conformance):
    summary = "files    1/1\nshop     2/2\nLevel reader: 3 selected, 3 passed.\n"
    assert conformance("run") == (0, summary, "")


@pytest.mark.parametrize(
    ("fault", "case_id", "reason"),
    [
        ("always-fails", VALID, "should succeed, but exited with 1"),
        ("always-fails", INVALID, "stdout is not one JSON object"),
        ("empty-array", VALID, "dataFlowInfo: missing"),
        ("empty-array", INVALID, "should be refused"),
        ("crlf", VALID, r"the JSON is equal, but byte 1 (line 1) should be b'\n"),
        ("ascii-only", VALID, r"not b'\\u00e9"),
        ("crashes", INVALID, "crashed with a stack trace"),
        ("hangs", INVALID, "did not finish within 0.5 seconds"),
        ("floods", VALID, "printed more than 32 MiB"),
        ("leaks", INVALID, "stderr shows the sentinel"),
    ],
)
def test_a_wrong_exporter_fails_even_the_lenient_level(conformance, fault, case_id, reason):
    command = shlex.join([sys.executable, wrong_exporters.__file__, fault])
    timeout = "0.5" if fault == "hangs" else "120"
    options = ("--command", command, "--level", "contract", "--timeout", timeout)
    status, out, _ = conformance("run", case_id, *options)
    assert status == 1
    assert f"FAILED {case_id}" in out
    assert reason in out


def test_a_failure_prints_the_command_that_reproduces_it(conformance, corpus):
    corpus.rename("a corpus")
    _, out, _ = conformance("run", *FAILS, "--corpus", "a corpus", "--level", "contract")
    first = out.split("\n\n")[0]
    program, *words = shlex.split(first.partition("reproduce: ")[2])
    status, again, _ = conformance(*words)
    assert (program, status) == ("streamt-conformance", 1)
    assert again.startswith(f"FAILED {INVALID}\n")
    assert first.splitlines()[0] in again
    assert "1 selected" in again


@pytest.mark.parametrize(
    ("words", "selected"),
    [
        ([READER], [READER]),
        (["valid/"], [READER, VALID]),
        (["*/shop/*", VALID], [INVALID, VALID]),
        (["--level", "contract"], [INVALID, VALID]),
    ],
)
def test_selection(conformance, words, selected):
    assert list(statuses(report_of(conformance, *FAILS, *words)[1])) == selected


def test_fail_fast_counts_the_rest_as_not_run(conformance):
    status, report = report_of(conformance, *FAILS, "--fail-fast", "--jobs", "1")
    assert status == 1
    assert statuses(report) == {INVALID: "failed", READER: "not_run", VALID: "not_run"}


def test_the_reports_keep_failed_errored_and_expected_apart(conformance, corpus):
    (corpus / READER / "expected.json").unlink()
    write(Path("known.txt"), f"{INVALID}\n{READER}\nvalid/gone\n")
    options = ("--expected-failures", "known.txt", "--junit-report", "junit.xml")
    status, report = report_of(conformance, *FAILS, *options)
    assert status == 2
    assert list(report) == ["level", "command", "counts", "stale_entries", "cases"]
    assert report["counts"] == {
        "selected": 3,
        **dict.fromkeys(("failed", "errored", "expected_failure"), 1),
        **dict.fromkeys(("passed", "stale", "not_run"), 0),
    }
    assert report["cases"][2] == {
        "id": VALID,
        "status": "failed",
        "rules": ["shop.export"],
        "replay": "stdout",
        "problems": ["should succeed, but exited with 1; stderr ends: no <way>"],
        "cause": "should succeed, but exited with 1; stderr ends: no <way>",
    }
    junit = ElementTree.parse("junit.xml").getroot()
    assert [junit.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("4211")
    assert {test.get("name"): test[0].tag for test in junit.iter("testcase")} == {
        INVALID: "skipped",
        READER: "error",
        VALID: "failure",
        "valid/gone": "failure",
    }


def test_expected_failures_make_a_run_green(conformance):
    write(Path("known.txt"), f"\ufeff# Not yet\r\n\r\nvalid/*\r\n{INVALID}  # soon\r\n")
    status, out, _ = conformance("run", *FAILS, "--expected-failures", "known.txt")
    assert status == 0
    assert "3 expected failure" in out


def test_a_written_list_makes_the_next_run_green(conformance):
    assert conformance("run", *FAILS, "--write-expected-failures", "known.txt")[0] == 1
    assert Path("known.txt").read_bytes().decode().splitlines() == [
        "# should succeed, but exited with 1; stderr ends: no <way>",
        READER,
        VALID,
        "",
        "# the ERROR line has another code or location",
        INVALID,
    ]
    assert conformance("run", *FAILS, "--expected-failures", "known.txt")[0] == 0


def test_an_updated_list_drops_what_passes_and_keeps_what_was_not_run(conformance):
    write(Path("known.txt"), "valid/*\nvalid/gone\n")
    conformance("run", READER, "--write-expected-failures", "known.txt")
    assert Path("known.txt").read_bytes().decode().splitlines()[1:] == [VALID]


def test_a_run_that_cannot_start_keeps_the_list(conformance):
    write(Path("known.txt"), VALID)
    assert conformance("run", "--command", "", "--write-expected-failures", "known.txt")[0] == 2
    assert Path("known.txt").read_bytes().decode() == VALID


def test_ctrl_c_reports_what_has_failed_and_writes_no_verdict(conformance, monkeypatch):
    def interrupted(*arguments):
        with closing(run_cases(*arguments)) as results:
            yield next(results)
        raise KeyboardInterrupt

    monkeypatch.setattr("streamt_conformance.commands.run_cases", interrupted)
    options = ("--json-report", "report.json", "--write-expected-failures", "known.txt")
    status, out, _ = conformance("run", *FAILS, *options)
    assert status == 130
    assert f"FAILED {INVALID}" in out
    assert out.endswith("1 failed, 2 not run.\n")
    assert (Path("report.json").read_bytes(), Path("known.txt").exists()) == (b"", False)


def test_a_report_never_replaces_the_expected_failures(conformance):
    Path("known.txt").write_text(VALID)
    status, _, _ = conformance("run", "--expected-failures=known.txt", "--json-report=./known.txt")
    assert (status, Path("known.txt").read_text()) == (2, VALID)


@pytest.mark.parametrize(
    ("entry", "expected_status", "line"),
    [
        (READER, 1, f"STALE {READER}"),
        ("valid/files/gone", 1, "STALE valid/files/gone"),
        (VALID, 0, "1 selected, 1 passed"),  # a case that is not selected says nothing
    ],
)
def test_a_stale_expected_failure_fails(conformance, entry, expected_status, line):
    write(Path("known.txt"), entry)
    status, out, _ = conformance("run", READER, "--expected-failures", "known.txt")
    assert status == expected_status
    assert line in out


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([VALID, "valid/typo"], "No case matches 'valid/typo'"),
        ([READER, "--level", "contract"], "None of these cases"),
        (["--corpus", "nowhere"], "is not a corpus"),
        (["--command", "no-such-exporter"], "not a program"),
        (["--command", ""], "is empty"),
        (["--command", "'open"], "cannot be split"),
        (["--expected-failures", "nowhere"], "cannot be read"),
        (["--json-report", "fixtures"], "cannot be written"),
        (["--json-report", "x", "--junit-report", "x"], "the same file"),
        (["--json-report", "x", "--write-expected-failures", "y/../x"], "the same file"),
        (["--write-expected-failures", "fixtures"], "cannot be written"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_a_run_that_cannot_start_exits_with_2(conformance, words, reason):
    status, out, err = conformance("run", *words)
    assert (status, out) == (2, "")
    assert reason in err


def test_a_folder_that_lost_its_case_file_is_not_skipped(conformance, corpus):
    (corpus / VALID / "case.json").unlink()
    write(Path("report.json"), "an earlier, green report")
    status, _, err = conformance("run", "--json-report", "report.json")
    assert status == 2
    assert f"{VALID}/case.json: cannot be read" in err
    assert Path("report.json").read_bytes() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(corpus):
    reader, terminal = os.openpty()
    with open(reader, "rb", buffering=0) as screen, open(terminal, "wb") as stderr:
        command = [sys.executable, "-m", "streamt_conformance", "run", *FAILS]
        subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, check=False)
        stderr.write(b"end")
        stderr.flush()
        shown = b""
        while not shown.endswith(b"end"):
            shown += screen.read(4096)
    assert re.search(rb"3/3 .* 3 failed", shown)


@pytest.mark.parametrize("library", ["deepdiff", "jsonschema"])
def test_without_the_extra_the_script_says_what_to_install(library):
    hide = f"import sys; sys.modules['{library}'] = None; import streamt_conformance.__main__"
    done = subprocess.run([sys.executable, "-c", hide, "run"], capture_output=True, check=False)
    assert done.returncode == 2
    assert done.stderr.strip().endswith(b'pip install ".[conformance]"')
    assert b"Traceback" not in done.stderr

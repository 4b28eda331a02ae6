"""The release gate over a project of stand-in sessions, and the evidence that it demands."""

import hashlib
import json
import os
import sys
from pathlib import Path

import pytest

from tests.conformance.small_corpus import write
from tools.release import interpreters
from tools.release.evidence import EvidenceError, folder_digest, read_evidence
from tools.release.gate import ROOT, Step, ci, release, release_steps

THIS_PYTHON = "{}.{}".format(*sys.version_info)
NOXFILE = """
import os, pathlib, sys, time, nox

nox.options.default_venv_backend = "none"

@nox.session(tags=["ci"])
def works(session):
    evidence = pathlib.Path(os.environ["RELEASE_EVIDENCE"], "work.json")
    evidence.write_text('{"counts": {"things": 1234}}')
    pathlib.Path("dist/a.whl").write_bytes(b"wheel")

@nox.session
def skips(session):
    session.skip()

@nox.session
def fails(session):
    session.error()

@nox.session
def idles(session):
    pathlib.Path(os.environ["RELEASE_EVIDENCE"], "work.json").touch()

@nox.session(tags=["release"])
def waits(session):
    for _ in range(600):
        if os.path.exists("arrived"):
            return
        time.sleep(0.1)
    raise TimeoutError

@nox.session(tags=["ci"])
def arrives(session):
    pathlib.Path("arrived").touch()

@nox.session
def skips_a_test(session):
    works(session)
    pathlib.Path("test_a.py").write_text(
        "import pytest\\ndef test_a(): pass\\ndef test_b(): pytest.skip('no Graphviz')"
    )
    report = pathlib.Path(os.environ["RELEASE_EVIDENCE"], "tests.xml")
    session.run(sys.executable, "-m", "pytest", "test_a.py", f"--junitxml={report}")

@nox.session
def blesses(session):
    works(session)
    pathlib.Path("fixtures/expected.json").write_text("[]")
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "noxfile.py").write_text(NOXFILE)
    (tmp_path / "fixtures").mkdir()
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/release-evidence.json").write_text("from an earlier run")
    monkeypatch.setattr(interpreters, "find", {THIS_PYTHON: Path(sys.executable)}.get)
    return tmp_path


def step(session, python=THIS_PYTHON):
    return Step(session, python)


@pytest.mark.slow
def test_a_green_release_writes_its_evidence(project, capsys):
    assert release(project, [step("works")]) == 0
    assert "passed, 1,234 things" in capsys.readouterr().out
    evidence = json.loads((project / "dist/release-evidence.json").read_text())
    assert evidence["sha256"]["a.whl"] == hashlib.sha256(b"wheel").hexdigest()
    assert evidence["steps"][0]["counts"] == {"things": 1234}
    assert evidence["steps"][0]["python"].startswith(THIS_PYTHON)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([step("skips")], "FAILED: nox reports skipped"),
        ([step("fails")], "FAILED: exit status 1"),
        ([step("idles")], "FAILED: left no work.json"),
        (
            [step("skips_a_test")],
            "test_b skipped itself: no Graphviz",
        ),
        ([step("blesses")], "the corpus changed"),
        ([step("works"), step("works", "3.99")], "Python 3.99 is missing"),
    ],
)
def test_a_red_release_leaves_no_evidence(project, capsys, steps, reason):
    assert release(project, steps) == 1
    assert reason in capsys.readouterr().out
    assert not (project / "dist/release-evidence.json").exists()


@pytest.mark.slow
def test_steps_run_side_by_side(project, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    assert release(project, [step("waits"), step("arrives")]) == 0


@pytest.mark.slow
def test_a_session_joins_ci_and_a_release_by_its_tag(project, capsys):
    assert ci(project) == 0
    table = capsys.readouterr().out.partition("Seconds  Result\n")[2]
    assert [row.split()[0] for row in table.splitlines()] == ["works", "arrives"]
    assert {"works", "waits", "arrives"} <= {each.session for each in release_steps(project)}
    with open(project / "noxfile.py", "a") as noxfile:
        noxfile.write('@nox.session(tags=["ci"])\ndef new(session):\n    session.error()\n')
    assert ci(project) == 1


def test_a_release_has_a_session_for_every_folder_of_oracle_tests():
    sessions = " ".join(each.session for each in release_steps(ROOT))
    folders = {path.parent.name for path in ROOT.glob("tests/oracle/*/test_*.py")} - {"sdk"}
    assert folders
    assert {name for name in folders if name not in sessions} == set()


def read(folder, name, text):
    evidence = folder / "evidence"
    evidence.mkdir()
    (evidence / "nox.json").write_text('{"sessions": [{"result": "success"}]}')
    (evidence / name).write_text(text)
    for case, keys in {
        "valid/a/b": {},
        "invalid/a/b": {},
        "valid/a/c": {"command": "build"},
    }.items():
        write(folder / case / "case.json", keys)
    return read_evidence(evidence, folder)


def junit(*bodies):
    tests = (f'<testcase classname="c" name="t{n}">{b}</testcase>' for n, b in enumerate(bodies))
    return f"<testsuites><testsuite>{''.join(tests)}</testsuite></testsuites>"


def test_a_test_for_another_system_is_named_and_not_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    evidence = read(tmp_path, "tests.xml", junit("", '<skipped message="needs Linux"/>'))
    assert evidence["counts"] == {"tests": 1}
    assert evidence["skipped_tests"] == {"c::t1": "needs Linux"}


@pytest.mark.parametrize(
    ("system", "need"), [("linux", "Linux"), ("win32", "Windows"), ("darwin", "Graphviz")]
)
def test_any_other_skipped_test_fails_a_release(tmp_path, monkeypatch, system, need):
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(EvidenceError, match=f"c::t1 skipped itself: needs {need}"):
        read(tmp_path, "tests.xml", junit("", f'<skipped message="needs {need}"/>'))


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("tests.xml", junit(), "counted 0 tests"),
        ("tests.xml", junit("", "<failure/>"), "c::t1 failed"),
        ("oracle.json", '{"counts": {"exports": 0}}', "counted 0 exports"),
        (
            "conformance.json",
            '{"counts": {"passed": 1}}',
            "1 cases passed, but the default level has 2",
        ),
    ],
)
def test_work_left_undone_is_no_evidence(tmp_path, name, text, reason):
    with pytest.raises(EvidenceError, match=reason):
        read(tmp_path, name, text)


def test_the_corpus_digest_is_that_of_a_sha256sum_listing(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/x").write_bytes(b"")
    (tmp_path / "a-b").write_bytes(b"")
    empty = hashlib.sha256().hexdigest()
    listing = f"{empty}  a-b\n{empty}  a/x\n"
    assert folder_digest(tmp_path) == hashlib.sha256(listing.encode()).hexdigest()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_broken_shim_is_passed_over(tmp_path, monkeypatch):
    shim = tmp_path / f"python{THIS_PYTHON}"
    shim.write_text("#!/bin/sh\nexit 127\n")
    shim.chmod(0o755)
    working = tmp_path / f"versions/{THIS_PYTHON}.0/bin" / shim.name
    working.parent.mkdir(parents=True)
    working.symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr(sys, "executable", str(shim))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    assert interpreters.find(THIS_PYTHON).samefile(working)
    assert interpreters.find("3.99") is None

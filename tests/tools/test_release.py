"""The release gate over a project of stand-in sessions, and the evidence that it demands."""

import hashlib
import json
import sys
from pathlib import Path

import pytest

from tests.conformance.small_corpus import write
from tools.release import interpreters
from tools.release.evidence import EvidenceError, folder_digest, read_evidence
from tools.release.gate import STEPS, Step, release

THIS_PYTHON = "{}.{}".format(*sys.version_info)
NOXFILE = """
import os, pathlib, sys, nox

nox.options.default_venv_backend = "none"

@nox.session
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
    pass

@nox.session
def skips_a_test(session):
    works(session)
    pathlib.Path("test_a.py").write_text(
        "import pytest\\ndef test_a(): pass\\ndef test_b(): pytest.skip('no Graphviz')"
    )
    report = pathlib.Path(os.environ["RELEASE_EVIDENCE"], "pytest.xml")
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
    return Step(session, python, ("work.json",))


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
            [Step("skips_a_test", THIS_PYTHON, ("pytest.xml",))],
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


def test_the_gate_holds_every_step_that_the_specification_asks_for():
    pythons = {}
    for each in STEPS:
        pythons.setdefault(each.session, []).append(each.python)
    assert pythons == {
        "lint": ["3.11"],
        "tests": ["3.10", "3.11", "3.12", "3.13", "3.14"],
        "oracle": ["3.10", "3.11", "3.12"],
        "oracle-cli": ["3.11"],
        "package": ["3.11"],
    }
    in_full = {each.session: each.arguments for each in STEPS if each.python == "3.11"}
    assert in_full["tests"] == ("-m", "")
    assert in_full["oracle"] == ()
    assert in_full["package"] == ("--runner",)


def read(folder, name, text):
    (folder / "nox.json").write_text('{"sessions": [{"result": "success"}]}')
    (folder / name).write_text(text)
    for case, keys in {
        "valid/a/b": {},
        "invalid/a/b": {},
        "valid/a/c": {"command": "build"},
    }.items():
        write(folder / case / "case.json", keys)
    return read_evidence(folder, [name], folder)


def junit(*bodies):
    tests = (f'<testcase classname="c" name="t{n}">{b}</testcase>' for n, b in enumerate(bodies))
    return f"<testsuites><testsuite>{''.join(tests)}</testsuite></testsuites>"


def test_a_test_for_another_system_is_named_and_not_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    evidence = read(tmp_path, "pytest.xml", junit("", '<skipped message="needs Linux"/>'))
    assert evidence["counts"] == {"tests": 1}
    assert evidence["skipped_tests"] == {"c::t1": "needs Linux"}


@pytest.mark.parametrize(
    ("system", "need"), [("linux", "Linux"), ("win32", "Windows"), ("darwin", "Graphviz")]
)
def test_any_other_skipped_test_fails_a_release(tmp_path, monkeypatch, system, need):
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(EvidenceError, match=f"c::t1 skipped itself: needs {need}"):
        read(tmp_path, "pytest.xml", junit("", f'<skipped message="needs {need}"/>'))


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("pytest.xml", junit(), "counted 0 tests"),
        ("pytest.xml", junit("", "<failure/>"), "c::t1 failed"),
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

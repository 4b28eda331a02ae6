"""The package session's checks can fail."""

import io
import socket
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tools.release.archives import archive_problems

METADATA = "Name: streamt-datahub\nRequires-Dist: typer\n"
AS_AN_EXTRA = "Requires-Dist: acryl-datahub==1.7.0; extra == 'datahub'\n"
CORPUS = {"rules.json": "{}"}
PACKED = "streamt_conformance/corpus.zip"


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            if content is not None:
                archive.writestr(name, content)
    return buffer.getvalue()


WHEEL = {
    "streamt_datahub-1.dist-info/METADATA": METADATA,
    "streamt_datahub/api.py": "import json",
    "streamt_datahub/datahub/urns.py": "",
    PACKED: zipped(CORPUS),
}
SDIST = {
    "pkg-1/PKG-INFO": METADATA,
    "pkg-1/oracle/judge.py": "import datahub",
    "pkg-1/corpus.zip": zipped(CORPUS),
}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "fixtures").mkdir()
    (tmp_path / "fixtures/rules.json").write_text(CORPUS["rules.json"])
    return tmp_path / "fixtures"


def wheel(folder, files):
    (folder / "a.whl").write_bytes(zipped(WHEEL | files))
    return folder / "a.whl"


def sdist(folder, files):
    with tarfile.open(folder / "a.tar.gz", "w:gz") as archive:
        for name, text in (SDIST | files).items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text if isinstance(text, bytes) else text.encode()))
    return folder / "a.tar.gz"


@pytest.mark.parametrize("build", [wheel, sdist])
def test_a_clean_archive_passes(tmp_path, corpus, build):
    assert archive_problems(build(tmp_path, {}), corpus) == []


@pytest.mark.parametrize(
    ("build", "files", "reason"),
    [
        (wheel, {"streamt_datahub-1.dist-info/METADATA": AS_AN_EXTRA}, "requires acryl-datahub"),
        (wheel, {"streamt_datahub/_vendor/datahub/urns.py": ""}, "ships"),
        (wheel, {"oracle/judge.py": ""}, "outside our packages"),
        (wheel, {"streamt_datahub/api.py": "def f():\n  from datahub import x"}, "imports the SDK"),
        (wheel, {PACKED: None}, "has no corpus.zip"),
        (wheel, {PACKED: zipped({"rules.json": "[]"})}, "differs from the corpus in rules.json"),
        (wheel, {PACKED: zipped(CORPUS | {"extra": ""})}, "differs from the corpus in extra"),
        (sdist, {"pkg-1/corpus.zip": zipped({})}, "differs from the corpus in rules.json"),
        (sdist, {"pkg-1/PKG-INFO": AS_AN_EXTRA}, "requires acryl-datahub"),
        (sdist, {"pkg-1/.nox/sdk/acryl_datahub-1.7.0.dist-info/RECORD": ""}, "ships"),
    ],
)
def test_an_archive_with_the_sdk_or_another_corpus_fails(tmp_path, corpus, build, files, reason):
    (problem,) = archive_problems(build(tmp_path, files), corpus)
    assert reason in problem


@pytest.mark.parametrize(
    ("action", "event"),
    [
        ("socket.socket().connect(('127.0.0.1', int(sys.argv[1])))", "socket.connect"),
        ("subprocess.run([sys.executable, '-c', ''])", "subprocess.Popen"),
        ("importlib.util.find_spec('datahub')", "import datahub"),
    ],
)
def test_the_audit_hook_sees(action, event):
    program = (
        "import importlib.util, socket, subprocess, sys; from tools.release.audit import watch\n"
        f"seen = watch(); assert not seen; {action}; print(*seen, sep='\\n')"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", program, str(listener.getsockname()[1])]
        printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert event in printed.splitlines()

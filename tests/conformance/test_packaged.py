"""The corpus that the package holds: how it is built, found and extracted."""

import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling import build

from hatch_build import CorpusHook, pack
from streamt_conformance import packaged
from tests.conformance.small_corpus import READER, VALID, write
from tests.conformance.wrong_exporters import FAILS

ROOT = Path(__file__).parents[2]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def installed(pristine_corpus, tmp_path, monkeypatch):
    pack(pristine_corpus, tmp_path / "installed.zip")
    monkeypatch.setattr(packaged, "ARCHIVE", tmp_path / "installed.zip")


@pytest.fixture
def checkout(corpus):
    """This project's build configuration, around the small corpus and no code."""
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "src/streamt_datahub/version.py"):
        write(Path(name), (ROOT / name).read_text(encoding="utf-8"))
    write(Path("src/streamt_conformance/__init__.py"), "")


def test_a_wheel_from_the_sdist_is_the_wheel_from_the_clone(checkout, corpus, monkeypatch):
    direct = Path("dist", build.build_wheel("dist")).read_bytes()
    os.utime(corpus / "rules.json", (1e9, 1e9))
    with tarfile.open(Path("dist", build.build_sdist("dist"))) as sdist:
        for member in sdist:
            path = Path("unpacked", *Path(member.name).parts[1:])
            write(path, "")
            path.write_bytes(sdist.extractfile(member).read())
    monkeypatch.chdir("unpacked")
    wheel = Path("dist", build.build_wheel("dist"))
    assert wheel.read_bytes() == direct
    with zipfile.ZipFile(wheel) as files:
        shutil.unpack_archive(files.extract("streamt_conformance/corpus.zip"), "corpus")
    assert contents(Path("corpus")) == contents(corpus)


def test_a_build_without_the_corpus_fails(checkout, corpus):
    shutil.rmtree(corpus)
    with pytest.raises(FileNotFoundError, match=r"corpus\.zip"):
        build.build_wheel("dist")


def test_an_editable_install_packs_nothing(corpus):
    build_data = {"force_include": {}}
    hook = CorpusHook(str(corpus.parent), {}, None, None, "dist", "wheel")
    hook.initialize("editable", build_data)
    hook.finalize("editable", build_data, "dist/any.whl")
    assert build_data == {"force_include": {}}


def test_a_corpus_at_hand_wins_and_another_folder_of_fixtures_does_not(
    conformance, corpus, installed
):
    shutil.rmtree(corpus / READER)
    assert "No case matches" in conformance("run", READER)[2]
    (corpus / "rules.json").unlink()
    assert conformance("run", READER)[1].endswith("1 selected, 1 passed.\n")


def test_a_failure_in_the_packaged_corpus_says_how_to_read_the_case(conformance, corpus, installed):
    shutil.rmtree(corpus)
    status, out, _ = conformance("run", VALID, *FAILS)
    assert status == 1
    assert "--corpus" not in out
    assert out.endswith("streamt-conformance extract DIR\n")


def test_extract_copies_every_file_and_replaces_none(conformance, corpus, installed):
    assert conformance("extract", "a/copy") == (0, "", "")
    assert contents(Path("a/copy")) == contents(corpus)
    status, _, err = conformance("extract", "a/copy")
    assert status == 2
    assert "exists already" in err


def test_an_installation_without_a_corpus_says_so(conformance, corpus, monkeypatch):
    monkeypatch.setattr(packaged, "ARCHIVE", Path("absent.zip"))
    shutil.rmtree(corpus)
    status, _, err = conformance("run")
    assert status == 2
    assert "set --corpus" in err

import shutil

import pytest

from streamt_conformance.cli import main
from tests.conformance import small_corpus


@pytest.fixture(scope="session")
def pristine_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine") / "fixtures"
    small_corpus.build(folder)
    return folder


@pytest.fixture
def corpus(pristine_corpus, tmp_path, monkeypatch):
    """A copy of the small corpus, at ./fixtures."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(pristine_corpus, tmp_path / "fixtures")


@pytest.fixture
def conformance(corpus, capsys):
    """Run `streamt-conformance` beside that copy, and return its status, stdout and stderr."""

    def run(*words):
        status = main(list(words))
        return (status, *capsys.readouterr())

    return run

from types import SimpleNamespace

import pytest

from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from streamt_datahub.publish import server
from tests.publish.support import TOKEN, Team


@pytest.fixture
def team(tmp_path):
    with serving(Catalog(), TOKEN) as stand_in:
        yield Team(tmp_path, stand_in)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have slept before each retry."""
    asked = []
    monkeypatch.setattr(server, "time", SimpleNamespace(sleep=asked.append))
    return asked

import os
from pathlib import Path

import pytest

from tools.corpus.bless import judge_events


@pytest.fixture(scope="session")
def client():
    python = Path(os.environ["ORACLE_PYTHON"])
    return lambda claims, exports: judge_events(python, "client", claims, exports)


@pytest.fixture(scope="session")
def openmetadata():
    python = Path(os.environ["OPENMETADATA_PYTHON"])
    return lambda exports: judge_events(python, "openmetadata", dict.fromkeys(exports), exports)

import json
import re

import pytest

from tests.oracle.server.support import NEWER_FABRICS, ingest
from tools.corpus.exports import valid_cases


@pytest.fixture(scope="session")
def cases():
    return {case.id: case for case in valid_cases()}


@pytest.fixture(scope="session")
def goldens(cases):
    """A fabric that the jar lacks becomes one of the same length that it has."""
    newer = re.compile(f'(?<=[,"])({"|".join(NEWER_FABRICS)})(?=[)"])')
    older = {3: "DEV", 4: "CORP"}
    return {
        name: json.loads(newer.sub(lambda fabric: older[len(fabric[0])], case.golden.decode()))
        for name, case in cases.items()
    }


@pytest.fixture(scope="session")
def golden_catalogs(goldens):
    return ingest({name: [proposals] for name, proposals in goldens.items()})

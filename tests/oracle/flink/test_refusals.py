"""Flink refuses exactly the statements that we say it does, and for the same cause."""

import re

import pytest

from tests.columns.refusals import REFUSALS
from tests.columns.support import TABLES
from tests.oracle.flink.workspaces import judge, table

OBJECTIONS = {
    "ungrouped-column": "is not being grouped",
    "subquery-width": "must have compatible types|SCALAR_QUERY",
}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    topics = {name: table(columns) for name, columns in TABLES.items()}
    model = {"topic": "m", "inputs": dict(zip(TABLES, TABLES, strict=True)), "masks": {}}
    workspaces = {sql: {"topics": topics, "models": [model | {"sql": sql}]} for sql in REFUSALS}
    return judge(tmp_path_factory.mktemp("refusals"), workspaces)


@pytest.mark.parametrize(("sql", "cause"), REFUSALS.items())
def test_flink_agrees(verdicts, sql, cause):
    objection = verdicts[sql]["models"]["m"]["objection"]
    assert re.search(OBJECTIONS[cause], objection or "") if cause else not objection

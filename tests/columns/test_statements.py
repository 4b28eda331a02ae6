import pytest

from tests.columns.support import statements, trace


@pytest.mark.parametrize(("sql", "is_declared", "expected"), list(statements()))
def test_statement(sql, is_declared, expected):
    found = trace(sql, is_declared).jobs["model"]
    if expected.cause:
        assert expected.cause in (found.cause or "")
    assert found._replace(cause=None) == expected._replace(cause=None)
    assert list(found.outputs) == list(expected.outputs)

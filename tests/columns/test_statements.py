import pytest

from tests.columns.support import STATEMENT_FILES, statements, trace


# One test for each file, because mutation testing pays for the collection of each test.
@pytest.mark.parametrize("file", STATEMENT_FILES, ids=lambda file: file.stem)
def test_statements(file):
    for sql, is_declared, expected in statements([file]):
        found = trace(sql, is_declared).jobs["model"]
        assert (expected.cause or "") in (found.cause or ""), sql
        assert bool(found.cause) == bool(expected.cause), sql
        assert found._replace(cause=None) == expected._replace(cause=None), sql
        assert list(found.outputs) == list(expected.outputs), sql

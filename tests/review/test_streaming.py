"""The gate's answer to single statements, and the place that it gives for a fault in one."""

import json

import pytest

from tests.review.streaming_statements import STATEMENTS, gate
from tests.support import streamt, write

HEAD = """\
project: {name: p}
sources:
  - {name: s, topic: s, columns: [{name: a, type: INT}, {name: b, type: STRING}]}
models:
  - name: m
    materialized: flink
"""
# In each, `^` stands before the token at fault.
STYLES = {
    "block": "    sql: |\n      SELECT a,\n\n        b, -- c\n      ^FROM {{ source('s') }}\n",
    "folded": "    sql: >-\n      SELECT a,\n      b,\n\n      ^FROM {{ source('s') }}\n",
    "plain": "    sql: SELECT a, b,   ^FROM {{ source('s') }}\n",
    "plain on two lines": "    sql:\n      SELECT a, b,\n      ^FROM {{ source('s') }}\n",
    "single quotes": "    sql: 'SELECT ''é, FROM'' AS a, ^FROM {{ source(''s'') }}'\n",
    "double quotes": '    "sql": "SELECT \'\\u00e9\' AS a,\\n\\tb, ^FROM {{ source(\\"s\\") }}"\n',
    "string first": "    sql: |\n      SELECT a AS\n        ^'x' FROM {{ source('s') }}\n",
    "quote first": "    sql: |\n      SELECT a FROM {{ source('s') }} WHERE b =\n       ^\"x\"\n",
    "an anchor": "    sql: &query SELECT a, ^FROM {{ source('s') }}\n",
}


def test_each_statement_has_its_one_finding(tmp_path):
    models = {f"m{number}": {"sql": sql} for number, sql in enumerate(STATEMENTS)}
    found = gate(tmp_path, models)
    answers = {each["sql"]: " and ".join(found[name]) or "none" for name, each in models.items()}
    assert answers == STATEMENTS


def errors(folder, text):
    write(folder, text)
    return json.loads(streamt(folder, "-o", "json", "datahub", "check", ".").stdout)["errors"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("style", STYLES)
def test_a_syntax_error_has_its_line_and_column_in_the_file(tmp_path, style, ending):
    text = HEAD + STYLES[style]
    *above, start = text[: text.index("^")].split("\n")
    [error] = errors(tmp_path, text.replace("^", "").replace("\n", ending))
    assert error["code"] == "syntax-error"
    assert error["message"].endswith(f"at line {len(above) + 1}, column {len(start) + 1}")


def test_sql_that_is_written_elsewhere_counts_its_own_lines(tmp_path):
    text = "    description: &q |\n      SELECT a,\n       FROM {{ source('s') }}\n    sql: *q\n"
    [error] = errors(tmp_path, HEAD + text)
    assert error["message"].endswith("at line 2, column 2 of the text that this key gives")
    assert error["line"] == 10


def test_a_syntax_error_quotes_nothing(tmp_path):
    found = errors(
        tmp_path, HEAD + "    sql: SELECT a 'SECRET' \"HIDDEN\" FROM {{ source('s') }}\n"
    )
    assert [each["code"] for each in found] == ["syntax-error"]
    assert "SECRET" not in str(found)
    assert "HIDDEN" not in str(found)

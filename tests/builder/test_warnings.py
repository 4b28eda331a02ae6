"""Input that builds as it stands, and is probably not what its author meant."""

import pytest

from tests.support import HEADER, SHOP, built


def warned(folder, keys, config):
    result = built(folder, f"{HEADER}sources: [{{name: a, topic: a, {keys}}}]", config)
    assert all(each._places[0].line == 2 for each in result.warnings)
    return [f"{each.code[:4]} {each.location}: {each.message[:14]}" for each in result.warnings]


@pytest.mark.parametrize(
    ("keys", "config", "expected"),
    [
        ("tags: ['pii ', ' gold']", "", ["W000 sources/a/tags: a label starts"]),
        ("owner: ' pay'", "owners: {default: user}", ["W000 sources/a/owner: a label starts"]),
        ("tags: ['pii ']", "tags: {map: {'pii ': 'urn:li:tag:pii'}}", []),
        ("tags: ['pii ']", "tags: {default: omit}", []),
        ("tags: [two words]", "", []),
        ("cluster: x", "kafka: {clusters: {x: None}}", ["W000 sources/a/cluster: the platform i"]),
        ("cluster: x", "kafka: {clusters: {x: null}}", []),
        ("", "kafka: {instance: none}", []),
    ],
)
def test_a_doubtful_label_gets_a_warning(tmp_path, keys, config, expected):
    assert warned(tmp_path, keys, config) == expected


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT a AS `x,y`, b AS `x%2Cy`", "DataHub encodes two columns alike"),
        ("SELECT `x,y` + `x%2Cy` AS z", "DataHub encodes two columns alike"),
        ("DELETE", "it is not a query"),
    ],
)
def test_a_job_without_column_lineage_gets_the_cause(tmp_path, sql, cause):
    project = f"""{SHOP}models: [{{name: m, sql: '{sql} FROM {{{{ source("raw") }}}}'}}]"""
    result = built(tmp_path, project)
    [warning] = result.warnings
    assert (cause in warning.message, warning._places[0].line) == (True, 4)
    assert b'"streamt.columns": "unknown"' in result.content
    assert b"schemaField" not in result.content

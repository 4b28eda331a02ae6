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
    ("column", "expected"), [("emial", ["models/a"]), ("email", []), ("now", [])]
)
def test_a_classification_that_no_field_takes(tmp_path, column, expected):
    keys = "columns: [{name: now, proctime: true}], sql: SELECT 1 AS email, materialized: flink"
    keys += f", security: {{classification: {{{column}: sensitive}}}}"
    warnings = built(tmp_path, f"{HEADER}models: [{{name: a, {keys}}}]").warnings
    assert [each.location for each in warnings] == expected
    assert all(each.message.startswith("a classification is left out") for each in warnings)


@pytest.mark.parametrize(
    ("config", "lines"),
    [
        ("kafka: {instance: '${A}', clusters: {x: 'eu-${B}'}}", [3, 3]),
        ("sinks: {out: ['urn:li:dataset:(urn:li:dataPlatform:s3,${A},PROD)']}", [3]),
        ("x-unused: ${A} # ${B}\nkafka: {instance: $A}", []),
    ],
)
def test_a_variable_in_the_settings(tmp_path, config, lines):
    sink = "models: [{name: out, from: [source: raw], sink: {connector: s3-sink}}]"
    warnings = built(tmp_path, SHOP + sink, config).warnings
    found = [each for each in warnings if each.location == "config"]
    assert [place.line for each in found for place in each._places] == lines
    assert all(each.code == "W000_WARNING" and "never expanded" in each.message for each in found)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT a AS `x,y`, b AS `x%2Cy`", "DataHub encodes two columns alike"),
        ("SELECT `x,y` + `x%2Cy` AS z", "DataHub encodes two columns alike"),
        ("DELETE", "it has a syntax error"),
    ],
)
def test_a_job_without_column_lineage_gets_the_cause(tmp_path, sql, cause):
    project = f"""{SHOP}models: [{{name: m, sql: '{sql} FROM {{{{ source("raw") }}}}'}}]"""
    result = built(tmp_path, project)
    [warning] = result.warnings
    assert (cause in warning.message, warning._places[0].line) == (True, 4)
    assert b'"streamt.columns": "unknown"' in result.content
    assert b"schemaField" not in result.content

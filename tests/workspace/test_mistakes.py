"""Each mistake in datahub.yml gets its key, its cause and its position."""

import pytest

from streamt_datahub import ExportError, build
from tests.support import SHOP, build_refusal, built, write


@pytest.mark.parametrize(
    ("config", "start", "position"),
    [
        (
            "kafka: a",
            "config/kafka: kafka must be a mapping with keys such as instance, but is text",
            (3, 1),
        ),
        (
            "gateway: [a]",
            "config/gateway: gateway must be a mapping with keys such as platform, but is a list",
            (3, 1),
        ),
        ("owners: {map: a}", "config/owners/map: map must be a mapping, but is text", (3, 10)),
        (
            "owners: {map: {a: [b]}}",
            "config/owners/map: each value in map must be a URN or null, but is a list",
            (3, 16),
        ),
        (
            "tags: {map: {a: none}}",
            "config/tags/map: a URN in tags.map is not valid; write urn:li:tag:NAME or null; in",
            (3, 14),
        ),
        (
            "kafka: {clusters: {a: [b]}}",
            "config/kafka/clusters: each value in clusters must be a platform instance or null,",
            (3, 20),
        ),
        (
            "kafka: {clusters: {a: ''}}",
            "config/kafka/clusters: an instance in kafka.clusters is blank",
            (3, 20),
        ),
        (
            "kafka: {instance: 'a,b', clusters: {a: a%2Cb}}",
            "config/kafka/clusters: two instances differ, but DataHub encodes them alike; change",
            (3, 37),
        ),
        (
            "kafka: {instanse_id: a}",
            "config/kafka: datahub.yml has an unknown key; did you mean 'instance'?",
            (3, 9),
        ),
        (
            "kafka: {zzz: a}",
            "config/kafka: datahub.yml has an unknown key; the keys here are instance, clusters",
            (3, 9),
        ),
        (
            "platforms: {cassandra: {}}",
            "config/platforms: datahub.yml has an unknown key; the keys here are bigquery,",
            (3, 13),
        ),
        (
            "platforms: {s3: {instance: ''}}",
            "config/platforms/s3/instance: platforms.s3.instance is blank",
            None,
        ),
        (
            "platforms: {s3: {fabric: prod}}",
            "config/platforms/s3/fabric: platforms.s3.fabric must be exactly one of DEV, TEST, QA,",
            None,
        ),
        (
            "gateway: {instance: a}",
            "config/gateway/platform: gateway.platform and gateway.instance go together; give both",
            (3, 1),
        ),
        (
            "gateway: {platform: '', instance: a}",
            "config/gateway/platform: gateway.platform is blank",
            None,
        ),
        (
            "gateway: {platform: a, instance: ''}",
            "config/gateway/instance: gateway.instance is blank",
            None,
        ),
        (
            "sinks: a",
            "config/sinks: sinks must be a mapping of each sink's name to a list of URNs, but is",
            (3, 1),
        ),
        (
            "sinks: {a: b}",
            "config/sinks/a: each entry of sinks must be a list of dataset URNs, or [] for none,",
            (3, 9),
        ),
        (
            "sinks: {a: [[b]]}",
            "config/sinks/a: each destination must be a URN, but is a list",
            (3, 13),
        ),
        ("sinks: {a: [b]}", "config/sinks/a: a URN in sinks is not valid; write", (3, 13)),
        (
            "sinks: {a: []}",
            "config/sinks/a: sinks lists 'a', which is no sink of the project; remove the entry",
            (3, 9),
        ),
        (
            "environments: a",
            "config/environments: environments must be a mapping such as {prod: {}}, but is text",
            (3, 1),
        ),
        (
            "environments: {a: b}",
            "config/environments/a: a must be a mapping with keys such as catalog_id, but is text",
            (3, 16),
        ),
        (
            "environments: {a: {catalog_id: ''}}",
            "config/environments/a/catalog_id: environments.a.catalog_id is blank",
            None,
        ),
        (
            "schemas: all\nschemas: all",
            "config: the key 'schemas' is written twice in one mapping, first on line 3; keep one,",
            (4, 1),
        ),
    ],
)
def test_a_mistake(tmp_path, config, start, position):
    error = build_refusal(tmp_path, SHOP, config)
    assert f"{error.location}: {error.message}".startswith(start)
    assert list(error._places) == ([("datahub.yml", *position)] if position else [])


def test_an_unknown_platform_points_to_sinks(tmp_path):
    error = build_refusal(tmp_path, SHOP, "platforms: {cassandra: {}}")
    assert "snowflake; for another platform, give URNs under sinks (line" in error.message
    assert "are instance, clusters (line" in build_refusal(tmp_path, SHOP, "kafka: {z: 1}").message


def test_a_file_that_is_no_mapping(tmp_path):
    error = build_refusal(tmp_path, SHOP, files={"datahub.yml": "- a"})
    assert error.message.startswith("datahub.yml must be a mapping with catalog_id and fabric")
    assert error._places == (("datahub.yml", 1, 1),)


def test_an_unreadable_file_is_named_as_the_user_knows_it(tmp_path):
    error = build_refusal(tmp_path, SHOP, files={"datahub.yml": b"\xff"})
    assert error.message.startswith("datahub.yml is not valid UTF-8")
    assert error._places[0].file == "datahub.yml"
    with pytest.raises(ExportError, match="config: the file of --config cannot be read"):
        build(write(tmp_path, SHOP), config=tmp_path / "missing.yml")


def test_the_variable_is_ignored_without_environments(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMT_ENV", "prod")
    assert built(tmp_path, SHOP).warnings == []


def test_both_spellings_of_the_file_are_refused(tmp_path):
    error = build_refusal(tmp_path, SHOP, files={"datahub.yaml": ""})
    assert error.location == "config"
    assert error.message.startswith("both datahub.yml and datahub.yaml exist")

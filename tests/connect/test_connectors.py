"""Settings under which a connector and DataHub's Kafka Connect source might disagree."""

import pytest

from streamt_datahub.connect.connectors import NotDerivedError, destination_names, platform_of
from streamt_datahub.details import Sink

URL = "connection.url"
SNOWFLAKE_MAP, BIGQUERY_MAP = "snowflake.topic2table.map", "topic2TableMap"
BASES = {
    "snowflake": {"snowflake.database.name": "db", "snowflake.schema.name": "raw"},
    "bigquery": {"project": "p", "defaultDataset": "d"},
    "jdbc": {URL: "jdbc:postgresql://h/db"},
    "s3": {"s3.bucket.name": "b"},
}


def derive(connector, settings):
    sink = Sink(f"{connector}-sink", BASES[connector] | settings)
    [name] = destination_names(platform_of(sink), sink.config, ["a_b"])
    return name


@pytest.mark.parametrize(
    ("connector", "settings", "name"),
    [
        ("snowflake", {SNOWFLAKE_MAP: "x.y:t"}, "db.raw.a_b"),
        ("snowflake", {SNOWFLAKE_MAP: " a_b : t , .*:u, "}, "db.raw.t"),
        ("bigquery", {"sanitizeTopics": "true"}, "p.d.a_b"),
        ("bigquery", {"project": "example.com:p-1"}, "example.com:p-1.d.a_b"),
        ("s3", {"s3.bucket.name": "my.lake-1"}, "my.lake-1/topics/a_b"),
        ("bigquery", {BIGQUERY_MAP: "a_b:t-1"}, "p.d.t-1"),
        ("bigquery", {BIGQUERY_MAP: "a_b:t-1", "sanitizeTopics": "False"}, "p.d.t-1"),
        ("jdbc", {URL: "jdbc:postgresql://h/db?user=a@b"}, "db.public.a_b"),
        ("jdbc", {URL: "jdbc:postgresql://h:1/db?user=a"}, "db.public.a_b"),
        ("jdbc", {URL: "jdbc:postgresql://h/db?currentSchema=s", "db.schema": "t"}, "db.s.a_b"),
        ("jdbc", {"table.name.format": "X_${topic}"}, "db.public.X_a_b"),
        ("s3", {"directory.delim": "/"}, "b/topics/a_b"),
        ("s3", {"connector.class": "io.confluent.connect.s3.S3SinkConnector"}, "b/topics/a_b"),
    ],
)
def test_a_harmless_setting_keeps_the_destination(connector, settings, name):
    assert derive(connector, settings) == name


@pytest.mark.parametrize(
    ("connector", "settings", "cause"),
    [
        ("snowflake", {SNOWFLAKE_MAP: "a.b:t"}, f"a pattern in {SNOWFLAKE_MAP}"),
        ("snowflake", {SNOWFLAKE_MAP: "x(.*:t"}, f"a pattern in {SNOWFLAKE_MAP}"),
        ("snowflake", {SNOWFLAKE_MAP: "a_b:s.t"}, f"a table in {SNOWFLAKE_MAP}"),
        ("snowflake", {SNOWFLAKE_MAP: "a_b:"}, f"{SNOWFLAKE_MAP} is not a list"),
        ("snowflake", {SNOWFLAKE_MAP: "a_b:t:u"}, f"{SNOWFLAKE_MAP} is not a list"),
        ("snowflake", {"snowflake.schema.name": '"a b"'}, "snowflake.schema.name is no plain"),
        ("bigquery", {"topic2table.map": "a_b:t"}, "DataHub reads topic2table.map"),
        ("bigquery", {BIGQUERY_MAP: "a_b:t-1", "sanitizeTopics": "true"}, "sanitizeTopics might"),
        ("bigquery", {"project": "user:secret"}, "project is no plain name"),
        ("bigquery", {"project": "host.internal:9000"}, "project is no plain name"),
        ("s3", {"s3.bucket.name": "key:secret@b"}, "s3.bucket.name is no plain name"),
        ("s3", {"topics.dir": "dir/"}, "topics.dir or a topic leaves a segment"),
        ("bigquery", {"project": ""}, "project is missing or empty"),
        ("bigquery", {"project": None}, "project is not text"),
        ("bigquery", {"project": "p "}, "project starts or ends with a space"),
        (
            "jdbc",
            {URL: "jdbc:postgresql://h/db?currentSchema=a&currentSchema=b"},
            "currentSchema in",
        ),
        ("jdbc", {URL: "jdbc:postgresql://h/db?schema=s"}, "the schema is set otherwise"),
        ("jdbc", {"schema.name": "s"}, "the schema is set otherwise"),
        ("jdbc", {"db.schema": "s"}, "the schema is set otherwise"),
        ("jdbc", {URL: "jdbc:postgresql://h/db?options=x"}, "a parameter in"),
        ("jdbc", {URL: "jdbc:mysql://user:123/secret?x@h/db"}, f"{URL} does not plainly"),
        ("jdbc", {"table.name.format": ""}, "table.name.format is empty"),
        ("s3", {"directory.delim": "_"}, "directory.delim is not"),
        ("s3", {"topics.dir": "dir "}, "topics.dir starts or ends"),
        ("s3", {"connector.class": "other"}, "connector.class names"),
    ],
)
def test_a_doubtful_setting_gives_no_destination(connector, settings, cause):
    with pytest.raises(NotDerivedError) as caught:
        derive(connector, settings)
    assert str(caught.value).startswith(cause)


def test_a_variable_in_a_topic_gives_no_destination():
    with pytest.raises(NotDerivedError, match="an input's topic holds"):
        destination_names("s3", BASES["s3"], ["${ENV}_orders"])

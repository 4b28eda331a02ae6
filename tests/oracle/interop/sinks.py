"""Seeded sink configurations, from ordinary to doubtful, as a project that derives what it can."""

import random

CLASSES = {
    "snowflake-sink": "com.snowflake.kafka.connector.SnowflakeSinkConnector",
    "jdbc-sink": "io.confluent.connect.jdbc.JdbcSinkConnector",
    "s3-sink": "io.confluent.connect.s3.S3SinkConnector",
    "bigquery-sink": "com.wepay.kafka.connect.bigquery.BigQuerySinkConnector",
}
TOPICS = ["orders", "Orders_2", "PAID", "_late", "x", "9lives", "a-b", "shop.refunds.v1", "a.b"]

_NAMES = ["shop", "Shop", "RAW_1", "_x", "public"] * 4
_NAMES += [
    "a-b",
    "a$b",
    "9",
    "caf\xe9",
    "a.b",
    "a b",
    " a",
    "a,b",
    "a%20b",
    '"A"',
    "a/b",
    "a:b",
    "",
]
_SERVERS = ["db.invalid", "db.invalid:5432", "ann:secret@db.invalid:1", "[::1]:5432"] * 3
_SERVERS += ["a.invalid,b.invalid", "a.invalid:1,b.invalid:2", "db.invalid:", "db_1.invalid", ""]
_PARAMETERS = ["currentSchema={}"] * 6 + ["ssl=true", "user=ann", "password=a@b", "ssl", ""]
_PARAMETERS += [
    "currentschema={}",
    "schema={}",
    "searchpath={}",
    "database={}",
    "a=b;c={}",
    "a=b#c",
]
_TABLE_FORMATS = ["${topic}", "kafka_${topic}", "${topic}_${topic}", "Fixed", "s.${topic}", "a b"]
_TRANSFORMS = ["InsertField$Value", "Cast$Key", "Filter", "Flatten$Value", "ExtractField$Value"]
_TRANSFORMS += ["ReplaceField$Value", "RegexRouter", "TimestampRouter"]


def generated_project(count):
    chance = random.Random(170)
    sources = [{"name": f"in{number}", "topic": topic} for number, topic in enumerate(TOPICS)]
    models = []
    for number in range(count):
        connector = chance.choice([*CLASSES, "jdbc-sink", "jdbc-sink"])
        inputs = chance.sample(sources, chance.choice([1, 1, 2]))
        sink = {
            "connector": chance.choice([connector, CLASSES[connector]]),
            "config": _config(chance, connector, [source["topic"] for source in inputs]),
        }
        names = [{"source": source["name"]} for source in inputs]
        models.append(
            {"name": f"sink{number}", "materialized": "sink", "from": names, "sink": sink}
        )
    return {"project": {"name": "sinks"}, "sources": sources, "models": models}


def _config(chance, connector, topics):
    def name():
        return chance.choice(_NAMES)

    def topic_map():
        mapped = chance.sample([*topics, chance.choice(TOPICS)], chance.randint(1, len(topics) + 1))
        colon, comma = chance.choice([":", ":", " : "]), chance.choice([",", ",", ", ", ",,"])
        return comma.join(f"{topic}{colon}{name()}" for topic in mapped)

    def url():
        parameters = chance.sample(_PARAMETERS, chance.choice([0, 0, 1, 1, 2]))
        query = "?" + "&".join(each.format(name()) for each in parameters) if parameters else ""
        driver = chance.choice(["postgresql", "mysql"])
        return f"jdbc:{driver}://{chance.choice(_SERVERS)}/{name()}{query}"

    required, optional = {
        "snowflake-sink": (
            {"snowflake.database.name": name(), "snowflake.schema.name": name()},
            {"snowflake.topic2table.map": topic_map()},
        ),
        "jdbc-sink": (
            {"connection.url": url()},
            {"table.name.format": chance.choice(_TABLE_FORMATS)},
        ),
        "s3-sink": (
            {"s3.bucket.name": name()},
            {"topics.dir": chance.choice([name(), "a/b", "/a", "a/"])},
        ),
        "bigquery-sink": (
            {"project": name(), "defaultDataset": name()},
            {"topic2TableMap": topic_map(), "sanitizeTopics": chance.choice(["true", "false"])},
        ),
    }[connector]
    config = required | {key: value for key, value in optional.items() if chance.random() < 0.5}
    if chance.random() < 0.15:
        transform = f"org.apache.kafka.connect.transforms.{chance.choice(_TRANSFORMS)}"
        config |= {"transforms": "t", "transforms.t.type": transform}
        config |= {"transforms.t.regex": "(.*)", "transforms.t.replacement": "new_$1"}
    if chance.random() < 0.1:
        others = ["schema.name", "db.schema", "db.name", "datasets", "topicsToTables", "tables"]
        config[chance.choice(others)] = chance.choice([name(), f"{topics[0]}={name()}"])
    return config

"""Seeded random sinks: topics, patterns, chains of transforms and connectors' settings."""

from typing import NamedTuple

from tests.connect.support import SINKS, UNWRAP, URL, chain

ROW = {
    "id": "",
    "ssn": "",
    "_n": "",
    "home": {"city": "", "geo": {"lat": ""}},
    "items": [{"sku": ""}],
}
SHAPES = {
    "row": ROW,
    "event": {
        "before": ROW,
        "after": ROW,
        "source": {"ts_ms": "", "table": ""},
        "op": "",
        "ts_ms": "",
    },
}
_NEW_NAMES = ["x", "y", "a-b", "Z"]
_PREDICATES = "org.apache.kafka.connect.transforms.predicates."
_ATOMS = [*"aab.._-1", r"\.", r"\w", r"\d", r"\W", r"\-", "[ab]", "[^.]", r"[\w-]", "[a-b.]"]
_ATOMS += [r"\p{Lower}", r"[\p{Upper}1]", r"\Q.\E", r"\Qa.\E", "A", r"[\w-.]", "[:a]", "[.-a]", "]"]
_RARE = ["^", "$", r"\b", r"\B", r"\z", r"\Z", "(?=a)", "[a-z&&[^a]]", r"\1", "{", "(?i)", "[]a]"]
_REPEATS = ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,}", "{,1}", "*+"]
_REPLACEMENTS = ["$0", "$1", "$1", "$2", "$10", "${n}", "x", "_", r"\1", ".", "y_"]


class Sink(NamedTuple):
    kind: str
    topic: str
    config: dict
    shape: str = "row"


def topic(chance):
    return "".join(chance.choices("aaabbA1._-", k=chance.randint(1, 6)))


def pattern(chance, depth=0):
    def item():
        if depth < 2 and chance.random() < 0.35:
            opening = chance.choice(["(", "(", "(", "(", "(?:", "(?<n>", "(?i:"])
            repeat = chance.choice([""] * 9 + _REPEATS[:-2])
            return f"{opening}{pattern(chance, depth + 1)}){repeat}"
        if chance.random() < 0.04:
            return chance.choice(_RARE)
        repeats = _REPEATS if chance.random() < 0.1 else _REPEATS[:-2]
        return chance.choice(
            [".*", ".+", ".*?", *[chance.choice(_ATOMS) + chance.choice(repeats)] * 5]
        )

    sequences = range(chance.choice([1, 1, 1, 2]))
    return "|".join("".join(item() for _ in range(chance.randint(1, 3))) for _ in sequences)


def router(chance):
    regex, new = pattern(chance), "".join(chance.choices(_REPLACEMENTS, k=chance.randint(1, 2)))
    regex = chance.choice([regex, f"({regex})(?<n>.*)"])
    if chance.random() < 0.1:
        regex = f"{chance.choice(['(?!', '^(?!', '(?='])}{pattern(chance, 1)}){regex}"
    if chance.random() < 0.8:
        return "RegexRouter", {"regex": regex, "replacement": f"t{new}"}
    own = {"topic.regex": regex, "topic.replacement": f"t{new}", "key.enforce.uniqueness": "false"}
    return "io.debezium.transforms.ByLogicalTableRouter", own


def routed_sink(chance):
    return Sink("clickhouse", topic(chance), chain(router(chance)))


def _field_transform(chance, names):
    """A transform of the fields that the record probably has, which it adds to."""

    def some(most=2, among=names):
        return ",".join(chance.sample(among, min(len(among), chance.randint(1, most))))

    new, texts = chance.choice(_NEW_NAMES), [n for n in names if n not in ("home", "items")]
    kind, own = chance.choice(
        [
            ("ReplaceField$Value", {chance.choice(["exclude", "blacklist"]): some()}),
            ("ReplaceField$Value", {chance.choice(["include", "whitelist"]): some(5)}),
            ("ReplaceField$Value", {"exclude": some(1), "renames": f"{some(1)}:{new}"}),
            ("ReplaceField$Value", {"renames": "id:ssn, ssn:id"}),
            ("MaskField$Value", {"fields": some(among=texts)}),
            ("MaskField$Value", {"fields": some(among=texts), "replacement": "***"}),
            ("InsertField$Value", {"topic.field": new + chance.choice(["", "!", "?"])}),
            ("InsertField$Value", {"static.field": new, "static.value": "fixed"}),
            ("HoistField$Value", {"field": new}),
            ("ExtractField$Value", {"field": chance.choice(["home", names[-1]])}),
            ("ExtractField$Value", {"field": "home.geo", "field.syntax.version": "V2"}),
            ("Flatten$Value", chance.choice([{}, {"delimiter": "_"}])),
            ("Cast$Value", {"spec": f"{some(1, texts)}:string"}),
            ("ValueToKey", {"fields": some()}),
            ("HeaderFrom$Value", {"fields": some(1), "headers": "moved", "operation": "move"}),
            ("SetSchemaMetadata$Value", {"schema.version": "2"}),
            ("Filter", {}),
            router(chance),
        ]
    )
    if kind == "Flatten$Value":
        names.append(f"home{own.get('delimiter', '.')}city")
    elif new in " ".join(own.values()):
        names.append(new)
    return kind, own


def _unwrap(chance):
    own = {"delete.tombstone.handling.mode": chance.choice(["drop", "tombstone", "rewrite"])}
    if chance.random() < 0.6:
        fields = ["op", "table", "source.ts_ms", "ts_ms:at", "after.id"]
        own["add.fields"] = ",".join(chance.sample(fields, 2))
        own |= chance.choice([{}, {"add.fields.prefix": "cdc_"}])
    return UNWRAP, own


def transformed_sink(chance):
    shape, kind = chance.choice(list(SHAPES)), chance.choice(["clickhouse", "iceberg", "iceberg"])
    names, steps = [*ROW, "absent", "home.city"], []
    if chance.random() < (0.8 if shape == "event" else 0.1):
        extract = ("ExtractField$Value", {"field": "after"})
        steps.append(chance.choice([_unwrap(chance), _unwrap(chance), extract]))
    elif shape == "event":
        names = [*SHAPES[shape], "after.ssn", "after_ssn"]
    for _ in range(chance.randint(1, 4)):
        transform, own = _field_transform(chance, names)
        if transform == "Filter" or chance.random() < 0.2:
            # One predicate on a header decides alike each time, which is not followed.
            is_used = any(each.get("predicate") == "header" for _, each in steps)
            own["predicate"] = chance.choice(
                ["topic", "tombstone", "topic" if is_used else "header"]
            )
            own["negate"] = chance.choice(["true", "false", "false"])
        steps.append((transform, own))
    predicates = {
        "predicates": "topic,tombstone,header",
        "predicates.topic.type": f"{_PREDICATES}TopicNameMatches",
        "predicates.topic.pattern": chance.choice(["a.*", "a", "[^a]+", "t.*"]),
        "predicates.tombstone.type": f"{_PREDICATES}RecordIsTombstone",
        "predicates.header.type": f"{_PREDICATES}HasHeaderKey",
        "predicates.header.name": "h",
    }
    return Sink(kind, topic(chance), chain(*steps) | predicates, shape)


def connector_sink(chance):
    name, kind = (
        topic(chance),
        chance.choice(["bigquery", "debezium", "iceberg", "mongodb", "snowflake"]),
    )
    routed = chance.choice([name, name, f"new.{name}"])
    keys = [routed, topic(chance), "a.*", r".*\d", "[^a]+"]
    tables = chance.choices(["t1", "T_2", "a$b", "t3", "t4", "t", "my-table", "s1.t1"], k=2)
    columns = [*ROW, "id", f"{routed}:ssn", "other:id", " ssn", f"{routed} : home"]
    optional = {
        "bigquery": {"sanitizeFieldNames": "true"},
        "debezium": {
            URL: chance.choice(["jdbc:postgresql", "jdbc:mysql"])
            + chance.choice(["://h/db", "://h:1,g:2/Db"])
            + chance.choice(["", "?dbName=o", "?dbname=o", "?currentSchema=s", "?DBNAME=o"]),
            chance.choice(["collection.name.format", "table.name.format"]): chance.choice(
                ["s.${topic}", "k_${topic}", "T", "db.s.${topic}"]
            ),
            chance.choice(["field.exclude.list", "field.include.list"]): ",".join(
                chance.sample(columns, 3)
            ),
        },
        "iceberg": {"iceberg.tables": chance.choice(["a.b, c.d", "a.b.c", " A.b "])},
        "mongodb": {
            "collection": chance.choice(["c", "c.d", ""]),
            f"topic.override.{chance.choice([name, routed])}.collection": "own",
            f"topic.override.{routed}.database": "own_db",
        },
        "snowflake": {
            "snowflake.topic2table.map": ", ".join(
                f"{key}:{table}" for key, table in zip(chance.sample(keys, 2), tables, strict=True)
            )
        },
    }[kind]
    config = {key: value for key, value in optional.items() if chance.random() < 0.6}
    steps = [("RegexRouter", {"regex": "(.*)", "replacement": "new.$1"})] * (routed != name)
    shape = chance.choice(list(SHAPES))
    if kind == "debezium":
        config["quote.identifiers"] = "true"
        if mode := chance.choice(["", "kafka", "record_value", "record_key"]):
            config["primary.key.mode"] = mode
            config |= chance.choice([{}, {"primary.key.fields": "id"}])
        if mode == "record_key":
            shape = "row"
            steps += [
                ("ValueToKey", {"fields": "id,ssn"}),
                ("ReplaceField$Value", {"exclude": "ssn"}),
            ]
    if kind == "bigquery":
        config |= {"sanitizeTopics": "true", "sanitizeFieldNames": "true"}
    return Sink(kind, name, config | chain(*steps), shape)


def full_config(sink):
    _, least = SINKS[sink.kind]
    return least | {"topics": sink.topic, "iceberg.catalog.type": "rest"} | sink.config

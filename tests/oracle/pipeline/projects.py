"""Small and seeded projects for the running pipeline. Every column of a source is classified.

Each source gets one record, so joins have no key and filters pass any value.
"""

import random
import re

DEBEZIUM = "io.debezium.connector.jdbc.JdbcSinkConnector"
FILE = "org.apache.kafka.connect.file.FileStreamSinkConnector"
HOME = "ROW<street STRING, town STRING>"
SOURCES = {
    "people": {"name": "STRING", "email": "STRING", "phone": "STRING", "home": HOME},
    "visits": {"page": "STRING", "agent": "STRING"},
    "cards": {"pan": "STRING", "holder": "STRING"},
    "trips": {
        "rider": "STRING",
        "km": "INT",
        "stops": f"ARRAY<{HOME}>",
        "notes": "MAP<STRING, STRING>",
        "ts": "TIMESTAMP(3)",
    },
}


def flink(name, sql, masks=None, key=None):
    """A Flink model. In its SQL, `@name` is a source or a model."""
    upsert = {"primary_key": [key], "flink": {"changelog_mode": "upsert"}} if key else {}
    return {"name": name, "materialized": "flink", "sql": sql, **upsert, **_security(masks)}


def sink(name, read, connector="s3-sink", config=None, transforms=(), masks=None):
    """A sink. Each transform is the short name of one of Kafka's, and its settings."""
    config = dict(config or {})
    for at, (kind, settings) in enumerate(transforms):
        config["transforms"] = ",".join(f"t{each}" for each in range(at + 1))
        settings = {"type": f"org.apache.kafka.connect.transforms.{kind}", **settings}
        config |= {f"transforms.t{at}.{key}": value for key, value in settings.items()}
    entry = {"source" if read in SOURCES else "ref": read}
    settings = {"connector": connector, "config": config}
    return {"name": name, "from": [entry], "sink": settings, **_security(masks)}


def _security(masks):
    policies = [{"mask": {"column": key, "method": how}} for key, how in (masks or {}).items()]
    return {"security": {"policies": policies}} if masks else {}


def continuous(model, **assertions):
    listed = [{kind: settings} for kind, settings in assertions.items()]
    return {"name": f"check_{model}", "model": model, "type": "continuous", "assertions": listed}


def dead_letters(**settings):
    """`#` in a setting stands for the project's name."""
    queue = {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": "#.dead"}
    return queue | settings


def project(name, *declarations):
    """The project of these models and tests, with topics and destinations of its own."""
    tests = [each for each in declarations if "assertions" in each]
    models = [_placed(name, each) for each in declarations if each not in tests]
    sources = [
        {
            "name": source,
            "topic": f"{name}.{source}",
            "columns": [
                {"name": column, "type": kind, "classification": "sensitive"}
                for column, kind in columns.items()
            ],
            **({"event_time": {"column": "ts"}} if "ts" in columns else {}),
        }
        for source, columns in SOURCES.items()
        if source in repr(declarations)
    ]
    return {"project": {"name": name}, "sources": sources, "models": models, "tests": tests}


def _placed(project_name, model):
    def placeholder(match):
        return f'{{{{ {"source" if match[1] in SOURCES else "ref"}("{match[1]}") }}}}'

    if "sql" in model:
        topic = {"name": f"{project_name}.{model['name']}"}
        return model | {"sql": re.sub(r"@(\w+)", placeholder, model["sql"]), "topic": topic}
    connector = model["sink"]["connector"]
    config = {
        DEBEZIUM: {
            "connection.url": "jdbc:postgresql://db.invalid/warehouse",
            "collection.name.format": f"${{topic}}_{model['name']}",
            "schema.evolution": "basic",
        },
        "s3-sink": {"s3.bucket.name": "lake", "topics.dir": model["name"]},
        FILE: {"file": "unused"},
    }[connector] | model["sink"]["config"]
    config = {key: value.replace("#", project_name) for key, value in config.items()}
    return model | {"sink": {"connector": connector, "config": config}}


CONTACTS = flink("contacts", "SELECT name, email, phone FROM @people")
LATEST = flink(
    "latest", "SELECT email, MAX(phone) AS phone FROM @people GROUP BY email", key="email"
)
DROP_EMAIL = "ReplaceField$Value", {"exclude": "email"}
FLATTEN = "Flatten$Value", {"delimiter": "_"}
TO_HEADER = {"fields": "email", "headers": "who", "operation": "move"}
BY_KEY = {"primary.key.mode": "record_key", "insert.mode": "upsert"}
BRANCHES = [
    "SELECT email AS contact, name AS who FROM @people",
    "SELECT page, agent FROM @visits",
    "SELECT pan AS who, holder AS contact FROM @cards",
]
SMALL = {
    "fields": [
        flink("parts", "SELECT home.town, home AS address, name FROM @people"),
        flink("streets", "SELECT address.street AS line FROM @parts"),
        sink("lake", "parts"),
    ],
    "built_row": [
        flink(
            "packed", "SELECT CAST(ROW(email, name) AS ROW<a STRING, b STRING>) AS r FROM @people"
        ),
        flink("unpacked", "SELECT r.a FROM @packed"),
    ],
    "collections": [
        flink("kept", "SELECT stops, notes['entry'] AS note, stops[1].town AS town FROM @trips"),
        flink("spread", "SELECT s.street FROM @kept CROSS JOIN UNNEST(stops) AS s (street, city)"),
    ],
    "computed": [
        flink(
            "texts",
            "SELECT UPPER(email) AS loud, name || phone AS pair, COALESCE(phone, email) AS reach, "
            "JSON_OBJECT('town' VALUE home.town) AS doc FROM @people",
        ),
        sink("db", "texts", DEBEZIUM),
    ],
    "filtered": [flink("names", "SELECT name FROM @people WHERE email <> phone")],
    "windowed": [
        flink(
            "hourly",
            "SELECT COUNT(rider) AS riders, SUM(km) AS km FROM TABLE(TUMBLE(TABLE @trips, "
            "DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end",
        )
    ],
    "star": [flink("everyone", "SELECT * FROM @people"), sink("lake", "everyone")],
    "joined": [
        flink("seen", "SELECT p.email, v.page FROM @people p JOIN @visits v ON p.name <> v.agent"),
        sink("db", "seen", DEBEZIUM),
    ],
    "star_by_position": [
        CONTACTS,
        flink("seen", "SELECT * FROM @contacts CROSS JOIN @visits"),
        sink("lake", "seen", transforms=[DROP_EMAIL]),
    ],
    "star_over_using": [
        CONTACTS,
        flink("calls", "SELECT page, email FROM @visits CROSS JOIN @people"),
        flink("seen", "SELECT * FROM @contacts JOIN @calls USING (email)"),
    ],
    "star_over_subquery": [
        flink("swapped", "SELECT * FROM (SELECT agent, page FROM @visits)"),
        flink("added", "SELECT * FROM (SELECT UPPER(pan) AS loud, pan, holder FROM @cards)"),
    ],
    "star_in_branches": [
        flink("turned", "SELECT holder AS agent, pan AS page FROM @cards"),
        flink("merged", "SELECT * FROM @turned UNION ALL SELECT * FROM @visits"),
    ],
    "bracketed_branches": [
        flink("all_three", " UNION ALL ".join(f"({each})" for each in BRANCHES)),
        flink("first_only", f"({BRANCHES[0]}) UNION ALL {BRANCHES[1]}"),
    ],
    "two_branches": [flink("both_", " UNION ALL ".join(BRANCHES[:2]))],
    "three_branches": [
        flink("merged", " UNION ALL ".join(BRANCHES)),
        sink("lake", "merged", transforms=[("ReplaceField$Value", {"exclude": "contact"})]),
    ],
    "masks": [
        flink("safe", "SELECT name, email, phone FROM @people", {"email": "hash", "phone": "null"}),
        flink("again", "SELECT email AS id, phone FROM @safe"),
        sink("db", "again", DEBEZIUM),
    ],
    "mask_on_a_star": [flink("unsafe", "SELECT * FROM @people", {"email": "hash"})],
    "mask_on_one_name": [
        flink("twice", "SELECT phone AS email, email AS backup FROM @people", {"email": "hash"})
    ],
    "mask_on_one_branch": [
        flink(
            "half",
            "SELECT email FROM @people UNION ALL SELECT page AS email FROM @visits",
            {"email": "hash"},
        )
    ],
    "sink_mask": [
        CONTACTS,
        sink("lake", "contacts", transforms=[DROP_EMAIL], masks={"phone": "hash"}),
    ],
    "renamed": [
        CONTACTS,
        sink(
            "db",
            "contacts",
            DEBEZIUM,
            {"field.exclude.list": "name"},
            [("ReplaceField$Value", {"renames": "email:Contact"})],
        ),
    ],
    "reshaped": [
        sink("flat", "people", DEBEZIUM, transforms=[FLATTEN]),
        sink("inner", "people", transforms=[("ExtractField$Value", {"field": "home"})]),
        sink("outer", "people", transforms=[DROP_EMAIL, ("HoistField$Value", {"field": "all"})]),
    ],
    "routed": [
        CONTACTS,
        sink(
            "db",
            "contacts",
            DEBEZIUM,
            transforms=[("RegexRouter", {"regex": r"(\w+)\.con(.*)", "replacement": "$2_of_$1"})],
        ),
    ],
    "declared_key": [LATEST, sink("db", "latest", DEBEZIUM, BY_KEY, [DROP_EMAIL])],
    "key_not_stored": [LATEST, sink("db", "latest", DEBEZIUM, transforms=[DROP_EMAIL])],
    "value_to_key": [
        CONTACTS,
        sink("db", "contacts", DEBEZIUM, BY_KEY, [("ValueToKey", {"fields": "email"}), DROP_EMAIL]),
    ],
    "own_topics": [
        CONTACTS,
        flink("names", "SELECT name FROM @people"),
        sink("lake", "names", config={"topics": "#.contacts"}),
    ],
    "topic_pattern": [
        CONTACTS,
        flink("names", "SELECT name FROM @people"),
        sink("lake", "names", config={"topics.regex": r"#\.(names|con.*)"}),
    ],
    "headers": [
        CONTACTS,
        sink("db", "contacts", DEBEZIUM, transforms=[("HeaderFrom$Value", TO_HEADER)]),
    ],
    "unknown_connector": [CONTACTS, sink("lines", "contacts", FILE, transforms=[DROP_EMAIL])],
    "dead_letters": [CONTACTS, sink("lake", "contacts", "s3-sink", dead_letters(), [DROP_EMAIL])],
    "dead_letters_with_keys": [
        LATEST,
        sink(
            "db",
            "latest",
            DEBEZIUM,
            dead_letters(**{"errors.deadletterqueue.context.headers.enable": "true"}),
            masks={"phone": "redact"},
        ),
    ],
    "tested": [
        CONTACTS,
        continuous(
            "contacts",
            accepted_values={"column": "email", "values": ["none"]},
            not_null={"columns": ["phone"]},
            custom_sql={"name": "first_column", "where": "phone <> 'none'"},
        ),
    ],
    "tested_source": [
        continuous(
            "trips",
            range={"column": "km", "max": 0},
            accepted_types={"types": {"rider": "int"}},
            custom_sql={"name": "nested", "where": "TRUE", "detail_column": "stops"},
        )
    ],
}


def seeded(seed):
    """A few models that read each other, then sinks and perhaps a test."""
    chance = random.Random(seed)
    # The columns that each table is sure to have, and whether each is text or a HOME.
    tables = {name: dict(SOURCES[name]) for name in ("people", "visits", "cards")}
    declarations = []
    for number in range(chance.randint(2, 3)):
        make = chance.choice([_projection, _projection, _star_join, _union])
        sql, tables[f"m{number}"], maskable = make(chance, tables)
        masked = chance.sample(maskable, min(len(maskable), chance.randint(0, 2)))
        masks = {column: chance.choice(["hash", "hash", "null"]) for column in masked}
        declarations.append(flink(f"m{number}", sql, masks))
    last = declarations[-1]["name"]
    declarations.append(_sink(chance, last, tables[last]))
    if chance.random() < 0.4:
        column = chance.choice(list(tables[last]))
        offends = {"name": "all", "where": "TRUE", "detail_column": column}
        declarations.append(continuous(last, custom_sql=offends))
    return declarations


def _texts(columns):
    return [name for name, kind in columns.items() if kind == "STRING"]


def _newer(chance, tables):
    """A table's name, with a preference for the latest, so that models form chains."""
    return chance.choice([*tables, *list(tables)[-1:] * 4])


def _text_items(chance, columns, names):
    """An item of text for each name."""
    values = [*_texts(columns)]
    values += [
        f"{row}.{field}" for row in columns if row not in values for field in ("street", "town")
    ]
    forms = ["{0}"] * 5 + ["UPPER({0})", "CONCAT_WS('-', {0}, {1})", "COALESCE({0}, {1})"]
    return [f"{chance.choice(forms).format(*chance.choices(values, k=2))} AS {n}" for n in names]


def _names(chance, count):
    """Names that inputs have too, so that a mask or a transform may meet another column."""
    return chance.sample(["name", "email", "phone", "page", "agent", "pan", "holder"], count)


def _projection(chance, tables):
    columns = tables[table := _newer(chance, tables)]
    names = _names(chance, chance.randint(2, 4))
    rows = {name: kind for name, kind in columns.items() if kind == HOME and chance.random() < 0.6}
    where = f" WHERE COALESCE({chance.choice(_texts(columns))}, '') <> 'none'"
    items = ", ".join([*_text_items(chance, columns, names), *rows])
    sql = f"SELECT {items} FROM @{table}{where * (chance.random() < 0.3)}"
    return sql, dict.fromkeys(names, "STRING") | rows, [n for n in names if n in columns]


def _star_join(chance, tables):
    """A star over two tables of text that share no name, or else over one table."""
    plain = [name for name, columns in tables.items() if HOME not in columns.values()]
    left = _newer(chance, tables)
    others = [name for name in plain if left in plain and not tables[name].keys() & tables[left]]
    joined = [left, *chance.sample(others, min(1, len(others)))]
    columns = {name: kind for table in joined for name, kind in tables[table].items()}
    return f"SELECT * FROM @{' CROSS JOIN @'.join(joined)}", columns, _texts(columns)


def _union(chance, tables):
    read = [_newer(chance, tables) for _ in range(chance.randint(2, 3))]
    names = [_names(chance, 2) for _ in read]
    branches = [
        f"SELECT {', '.join(_text_items(chance, tables[table], each))} FROM @{table}"
        for table, each in zip(read, names, strict=True)
    ]
    naming = 0 if len(read) == 2 else -1
    maskable = [name for name in names[naming] if name in tables[read[naming]]]
    return " UNION ALL ".join(branches), dict.fromkeys(names[naming], "STRING"), maskable


def _sink(chance, read, columns):
    first, second = chance.sample(_texts(columns), 2)
    choices = [
        ("ReplaceField$Value", {"exclude": first}),
        ("ReplaceField$Value", {"renames": f"{second}:other"}),
        ("MaskField$Value", {"fields": second}),
    ]
    transforms = [*chance.sample(choices, chance.randint(0, 2)), FLATTEN]
    is_masked = chance.random() < 0.2 and HOME not in columns.values()
    return sink(
        "out",
        read,
        chance.choice([DEBEZIUM, "s3-sink"]),
        dead_letters() if chance.random() < 0.3 else {},
        transforms,
        {first: "hash"} if is_masked else None,
    )

"""Where each field of a record ends up, and what is said when that is not known."""

import pytest

from tests.connect.support import UNWRAP, chain, paths, predicate, record, resolve

ROW = "ROW<id INT, ssn STRING>"
PERSON = record(id="INT", ssn="STRING", home="ROW<city STRING>")
EVENT = record(before=ROW, after=ROW, op="STRING", source="ROW<ts_ms BIGINT>")
SAME = {"id": {"id"}, "ssn": {"ssn"}, "home": {"home"}}
LIFTED = {"id": {"after.id"}, "ssn": {"after.ssn"}}
MASK = ("MaskField$Value", {"fields": "ssn", "predicate": "p"})
DROP_SSN = ("ReplaceField$Value", {"exclude": "ssn"})
FLATTEN = ("Flatten$Value", {"delimiter": "_"})
JSON_LINES = {"format.output.type": "jsonl"}
NO_METADATA = {"record_metadata": set()}


@pytest.mark.parametrize(
    ("kind", "config", "held", "edges"),
    [
        ("s3", {}, PERSON, SAME),
        ("aiven-s3", {}, PERSON, {"value": set(SAME)}),
        ("aiven-s3", JSON_LINES, PERSON, {f"value.{name}": {name} for name in SAME}),
        ("aiven-gcs", JSON_LINES | {"format.output.envelope": "false"}, PERSON, SAME),
        ("aiven-gcs", JSON_LINES | {"format.output.fields": "offset"}, PERSON, {"offset": set()}),
        ("PostgresSink", {"fields.whitelist": "id"}, PERSON, {"id": {"id"}}),
        ("BigQuerySink", {"sanitize.field.names": "true"}, record(**{"1": "INT"}), {"_1": {"1"}}),
        (
            "jdbc",
            chain(("ReplaceField$Value", {"include": "ssn", "renames": "ssn:tax_id"})),
            PERSON,
            {"tax_id": {"ssn"}},
        ),
        ("jdbc", chain(DROP_SSN, FLATTEN), PERSON, {"id": {"id"}, "home_city": {"home.city"}}),
        ("s3", chain(("ExtractField$Value", {"field": "home"})), PERSON, {"city": {"home.city"}}),
        (
            "s3",
            chain(DROP_SSN, ("HoistField$Value", {"field": "v"})),
            PERSON,
            {"v.id": {"id"}, "v.home": {"home"}},
        ),
        ("jdbc", chain(("HoistField$Value", {"field": "v"})), PERSON, {"v": set(SAME)}),
        ("s3", chain(("InsertField$Value", {"topic.field": "t!"})), PERSON, SAME | {"t": set()}),
        ("s3", chain(("MaskField$Key", {"fields": "ssn"})), PERSON, SAME),
        ("s3", chain(MASK) | predicate("HasHeaderKey"), PERSON, SAME),
        ("s3", chain(MASK) | predicate("TopicNameMatches", pattern="a"), PERSON, SAME),
        (
            "s3",
            chain((MASK[0], MASK[1] | {"negate": "true"})) | predicate("RecordIsTombstone"),
            PERSON,
            SAME | {"ssn": set()},
        ),
        ("s3", chain((UNWRAP, {})), PERSON, SAME),
        (
            "s3",
            chain((UNWRAP, {"add.fields": "op,source.ts_ms"})),
            EVENT,
            LIFTED | {"__op": {"op"}, "__source_ts_ms": {"source.ts_ms"}},
        ),
        (
            "s3",
            chain((UNWRAP, {"delete.handling.mode": "rewrite"}), DROP_SSN),
            EVENT,
            {"id": {"after.id", "before.id"}, "__deleted": set()},
        ),
        ("debezium", {}, EVENT, LIFTED),
        ("debezium", {"field.exclude.list": "a_b:ssn,x:id"}, EVENT, {"id": {"after.id"}}),
        (
            "jdbc",
            {"fields.whitelist": "home", "pk.mode": "record_value", "pk.fields": "id"},
            PERSON,
            {"id": {"id"}, "home": {"home"}},
        ),
        (
            "jdbc",
            chain(("ValueToKey", {"fields": "ssn"}), DROP_SSN) | {"pk.mode": "record_key"},
            PERSON,
            SAME,
        ),
        ("snowflake", chain(DROP_SSN), PERSON, {"record_content": {"id", "home"}} | NO_METADATA),
        ("snowflake", {"snowflake.enable.schematization": "true"}, PERSON, SAME | NO_METADATA),
        ("snowflake4", {}, PERSON, SAME | NO_METADATA),
        ("mongodb", {}, PERSON, SAME | {"_id": set()}),
        (
            "bigquery",
            {"sanitizeFieldNames": "true"},
            record(**{"1a": "INT", "b": "ROW<`c-d` INT>"}),
            {"_1a": {"1a"}, "b.c_d": {"b.c-d"}},
        ),
    ],
)
def test_each_column_has_its_origins(tmp_path, kind, config, held, edges):
    found = resolve(tmp_path, kind, config, held=held)
    assert (found.columns.state, found.edges) == ("complete", edges)
    assert paths(found.columns.reads) == set().union(*edges.values())
    [table] = found.destinations
    assert table.record.is_closed
    assert set(edges) <= set(table.record.columns)


def test_a_row_is_copied_only_where_its_fields_keep_their_paths(tmp_path):
    cast = chain(("Cast$Value", {"spec": "id:string"}))
    nested = resolve(tmp_path, "s3", cast, held=PERSON)
    assert paths(nested.columns.copied) == {"ssn", "home"}
    assert nested.destinations[0].record.columns["home.city"].parent == "home"
    flat = resolve(tmp_path, "snowflake", {"snowflake.enable.schematization": "true"}, held=PERSON)
    assert paths(flat.columns.copied) == {"id", "ssn"}
    native = [each.native_name for each in flat.destinations[0].record.columns.values()]
    assert native == ["ID", "SSN", "HOME", "RECORD_METADATA"]


def test_an_open_record_is_followed_where_a_transform_or_a_class_names_a_field(tmp_path):
    config = chain((UNWRAP, {}), ("ReplaceField$Value", {"exclude": "ssn", "renames": "van:car"}))
    found = resolve(tmp_path, "jdbc", config, classes=["after.email", "before.email"])
    assert found.columns.state == "partial"
    assert found.edges == {"car": {"after.van"}, "email": {"after.email"}}
    assert paths(found.columns.withheld) == {"after.ssn", "before", "before.email"}
    assert not found.destinations[0].record.is_closed


@pytest.mark.parametrize(
    ("config", "held"),
    [
        # A mask of some records, on a column that nothing else names.
        (chain(MASK) | predicate("HasHeaderKey"), record(False)),
        # Without a type it may be a ROW, whose fields have other names after Flatten.
        (chain(FLATTEN, DROP_SSN), record(ssn=None)),
        (chain(FLATTEN), record(ssn="MAP<STRING, STRING>")),
        # A connector may write a record's key and its headers.
        (chain(("ValueToKey", {"fields": "ssn"}), DROP_SSN), PERSON),
        (chain(("HeaderFrom$Value", {"fields": "ssn", "operation": "move"})), PERSON),
        # Debezium leaves a record alone if it is no change event.
        (chain((UNWRAP, {})), record(after=ROW, ssn="STRING")),
        (chain(("ExtractField$Value", {"field": "ssn"})), PERSON),
    ],
)
def test_a_field_that_may_arrive_is_read_and_not_withheld(tmp_path, config, held):
    columns = resolve(tmp_path, "s3", config, held=held).columns
    assert columns.state == "partial"
    assert "ssn" in paths(columns.reads) - paths(columns.withheld)


@pytest.mark.parametrize(
    ("kind", "config", "cause"),
    [
        ("s3", chain(("com.example.X", {})), "transforms.t0.type is a transform whose"),
        ("s3", chain((DROP_SSN[0], {"exclude": "ssn", "renames": "ssn:id"})), "transforms.t0.ren"),
        ("snowflake4", chain(("ReplaceField$Value", {"renames": "id:SSN"})), "the sink gives two"),
        ("s3", chain(MASK) | predicate("TopicNameMatches", pattern="a++"), "predicates.p."),
        ("mongodb", {"value.projection.type": "BlockList"}, "value.projection.type changes"),
    ],
)
def test_columns_that_cannot_be_followed_are_unknown(tmp_path, kind, config, cause):
    columns = resolve(tmp_path, kind, config, held=PERSON).columns
    assert (columns.state, columns.edges, columns.reads) == ("unknown", {}, set())
    assert columns.cause.startswith(cause)


def test_a_key_may_still_hold_what_a_mask_blanks(tmp_path):
    config = {"pk.mode": "record_key", "pk.fields": "ssn"}
    columns = resolve(tmp_path, "jdbc", config, held=PERSON, masks=["ssn"]).columns
    assert (columns.state, columns.withheld, columns.masked) == ("partial", set(), set())


@pytest.mark.parametrize(
    ("kind", "config", "steps", "may_arrive"),
    [
        ("jdbc", {}, [], False),
        ("jdbc", {"pk.mode": "record_value", "pk.fields": "id"}, [], False),
        ("jdbc", {"pk.mode": "record_key"}, [], True),
        ("jdbc", {"pk.mode": "record_key", "pk.fields": "text_key"}, [], True),
        ("debezium", {"primary.key.mode": "record_key"}, [], True),
        ("bigquery", {}, [], False),
        ("bigquery", {"kafkaKeyFieldName": "k"}, [], True),
        ("elasticsearch", {}, [], True),
        ("elasticsearch", {"key.ignore": "true"}, [], False),
        ("s3", {}, [], False),
        ("s3", {"store.kafka.keys": "true"}, [], True),
        ("s3", {}, [("HeaderFrom$Key", {"fields": "ssn"})], True),
        ("clickhouse", {}, [], False),
        ("iceberg", {}, [], False),
        ("mongodb", {}, [], False),
        ("mongodb", {"topic.override.a_b.document.id.strategy": "x.FullKeyStrategy"}, [], True),
        ("other", {}, [], True),
        ("snowflake", {}, [], True),
        ("snowflake", {}, [("ReplaceField$Key", {"exclude": "ssn"})], False),
        ("snowflake", {}, [("MaskField$Key", {"fields": "ssn"})], False),
        ("snowflake", {}, [("ExtractField$Key", {"field": "id"})], False),
        ("snowflake", {}, [("ValueToKey", {"fields": "id"})], False),
        ("aiven-s3", {}, [], False),
        ("aiven-s3", {"format.output.fields": "key,value"}, [], True),
        ("aiven-gcs", {"file.name.template": "{{key}}"}, [], True),
        ("BigQueryStorageSink", {}, [], False),
        ("BigQueryStorageSink", {"ingestion.mode": "UPSERT"}, [], True),
    ],
)
def test_a_primary_key_still_holds_what_the_value_loses(tmp_path, kind, config, steps, may_arrive):
    config = config | chain(DROP_SSN, *steps)
    found = resolve(tmp_path, kind, config, held=PERSON, primary_key=("id", "ssn"))
    assert ("ssn" in paths(found.columns.reads)) == may_arrive
    assert paths(found.columns.withheld) == (set() if may_arrive else {"ssn"})
    assert found.edges == resolve(tmp_path, kind, config, held=PERSON).edges


@pytest.mark.parametrize(
    "config",
    [
        {"pk.mode": "record_value", "pk.fields": "gone"},
        chain(("ValueToKey", {"fields": "gone"})),
        chain(("ExtractField$Value", {"field": "gone"})),
    ],
)
def test_a_field_that_the_sink_needs_is_named_even_if_the_record_lacks_it(tmp_path, config):
    assert paths(resolve(tmp_path, "jdbc", config, held=PERSON).columns.named) == {"gone"}


def test_the_longest_chain_on_the_deepest_record_is_followed(tmp_path):
    held = record(a="ROW<a " * 95 + "INT" + ">" * 95)
    config = chain(*[("HoistField$Value", {"field": "1"})] * 100) | {"sanitizeFieldNames": "true"}
    assert resolve(tmp_path, "bigquery", config, held=held).edges == {"_1." * 100 + "a": {"a"}}


def test_a_sink_without_a_destination_has_its_reads(tmp_path):
    config = chain(("ExtractField$Value", {"field": "after"}), DROP_SSN)
    found = resolve(tmp_path, "other", config, held=EVENT)
    assert (found.names, found.edges, found.columns.state) == ([], {}, "complete")
    assert (paths(found.columns.reads), paths(found.columns.named)) == ({"after.id"}, {"after"})


@pytest.mark.parametrize(
    ("platform", "state", "edges"), [("postgres", "complete", SAME), ("glue", "partial", {})]
)
def test_a_given_destination_has_edges_on_the_connectors_platform(tmp_path, platform, state, edges):
    sinks = {"out": [f"urn:li:dataset:(urn:li:dataPlatform:{platform},db.public.t,PROD)"]}
    found = resolve(tmp_path, "jdbc", chain(("TimestampRouter", {})), held=PERSON, sinks=sinks)
    assert (found.columns.state, found.edges, found.warnings) == (state, edges, [])
    assert paths(found.columns.reads) == set(SAME)


def test_masks_replace_the_transforms(tmp_path):
    config = chain(("RegexRouter", {"regex": ".*", "replacement": "x"}), DROP_SSN)
    found = resolve(tmp_path, "jdbc", config, held=PERSON, masks=["id"])
    assert (found.names, found.edges) == (["db.public.a_b"], SAME | {"id": set()})
    assert paths(found.columns.withheld) == paths(found.columns.masked) == {"id"}
    assert ["none of those in config runs" in each.message for each in found.warnings] == [True]


@pytest.mark.parametrize(("column", "why"), [("home.city", "top-level"), ("nope", "no input")])
def test_a_mask_that_masks_nothing_gets_a_warning(tmp_path, column, why):
    found = resolve(tmp_path, "s3", {}, held=PERSON, masks=[column])
    assert (found.edges, found.columns.withheld) == (SAME, set())
    assert [why in each.message for each in found.warnings] == [True]

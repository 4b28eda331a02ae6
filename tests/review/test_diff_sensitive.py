"""What `diff` says of sensitive data."""

import pytest

from tests.review import builds
from tests.review.builds import exposure, model, sink
from tests.review.folders import declared, diff, lay_out, source
from tests.review.support import codes

RAW = source("raw", "id INT, ssn STRING highly_sensitive, city STRING internal")
STORE = sink("store", "clean")
HASHED = {"policies": [{"mask": {"column": "ssn", "method": "hash"}}]}


def writer(items, **keys):
    return [RAW, model("clean", f"SELECT {items} FROM <raw>", **keys)]


def flows(desk, old, new):
    old, new = ({"a": each} if isinstance(each, list) else each for each in (old, new))
    result = diff(desk, old, new, "--fail-on", "sensitive")
    listed = result["data"]["sensitive"]
    assert result["exit"] == bool(listed)
    return [(e["reader"]["name"], e["column"], e["classification"], e["certain"]) for e in listed]


def test_a_new_column_reaches_a_warehouse(desk):
    old, new = [*writer("id"), STORE], [*writer("id, ssn AS code, city"), STORE]
    assert flows(desk, old, new) == [("store", "code", "highly_sensitive", True)]
    assert flows(desk, new, new) == flows(desk, new, old) == []
    assert diff(desk, {"a": old}, {"a": new})["exit"] == 0
    files = (builds.built("a", *each, format=2, schemas="all") for each in (old, new))
    result = desk.diff(*files, "--fail-on", "sensitive")
    assert (result["exit"], result["data"]["sensitive"][0]["column"]) == (1, "code")
    assert codes(result["warnings"]) == ["unknown-classes"]


def test_a_mask_stops_a_flow_and_its_removal_is_one(desk):
    masked = [*writer("id, ssn", security=HASHED), STORE]
    assert flows(desk, [*writer("id"), STORE], masked) == []
    assert flows(desk, masked, [*writer("id, ssn"), STORE]) == [
        ("store", "ssn", "highly_sensitive", True)
    ]


def test_a_transform_that_drops_the_column_stops_it(desk):
    store = sink("store", "clean")
    store[1]["sink"]["config"] |= {
        "transforms": "t",
        "transforms.t.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
        "transforms.t.exclude": "ssn",
    }
    assert flows(desk, [*writer("id"), store], [*writer("id, ssn"), store]) == []


@pytest.mark.parametrize("topic", ["clean", "second"])
@pytest.mark.parametrize("project", ["a", "b"])
def test_a_primary_key_carries_a_column_past_a_transform(desk, project, topic):
    store = sink("store", topic)
    store[1]["sink"]["config"] |= {
        "pk.mode": "record_key",
        "transforms": "t",
        "transforms.t.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
        "transforms.t.exclude": "ssn",
    }
    aliases = [
        model(name, f"SELECT * FROM <{read}>", materialized="virtual_topic")
        for name, read in (("first", "clean"), ("second", "first"))
    ]

    def projects(key):
        own = [*writer("id, ssn", primary_key=[key]), *aliases]
        return {"a": [*own, store]} if project == "a" else {"a": own, "b": [source(topic), store]}

    found = flows(desk, projects("id"), projects("ssn"))
    assert [each[:3] for each in found] == [("store", "ssn", "highly_sensitive")]
    assert flows(desk, projects("ssn"), projects("id")) == []


def test_the_same_data_in_another_table_is_a_new_flow(desk):
    store = sink("store", "clean")
    store[1]["sink"]["config"]["table.name.format"] = "public_copy"
    expected = [("store", "ssn", "highly_sensitive", True)]
    assert flows(desk, [*writer("ssn"), STORE], [*writer("ssn"), store]) == expected


def test_the_owner_of_a_source_is_told_whichever_project_names_it(desk):
    known = {"b": [source("raw", "ssn STRING sensitive", owner="crm")]}
    result = diff(desk, known, known | {"a": [source("raw"), sink("store", "raw")]})
    assert result["data"]["notify"] == ["crm"]


def test_exposures_and_other_projects(desk):
    readers = [
        exposure("declares", "clean", columns=declared("id")),
        exposure("any", "clean"),
        model("own", "SELECT * FROM <clean>"),
    ]
    other = [
        source("clean"),
        model("all", "SELECT * FROM <clean>"),
        model("few", "SELECT id FROM <clean>"),
    ]
    old, new = ({"a": writer(items) + readers, "b": other} for items in ("id", "id, ssn"))
    assert flows(desk, old, new) == [
        ("any", "ssn", "highly_sensitive", True),
        ("all", "ssn", "highly_sensitive", True),
    ]


def test_more_data_past_declined_sql_is_a_possible_flow(desk):
    readers = [model("odd", "SELECT ( FROM <clean>"), sink("store", "odd")]
    old, new = (writer(items) + readers for items in ("id", "id, ssn"))
    assert flows(desk, old, new) == [("store", None, "highly_sensitive", False)]
    assert flows(desk, old, old) == []


def test_a_rename_is_no_new_flow(desk):
    new = [
        RAW,
        model("tidy", "SELECT ssn FROM <raw>", topic={"name": "clean"}),
        sink("store", "tidy"),
    ]
    assert flows(desk, [*writer("ssn"), STORE], new) == []


def test_a_model_lowers_a_class(desk):
    lowered = writer("ssn", security={"classification": {"ssn": "public"}})
    assert flows(desk, writer("ssn"), lowered) == [("clean", "ssn", "highly_sensitive", True)]
    assert flows(desk, lowered, lowered) == flows(desk, lowered, writer("ssn")) == []


@pytest.mark.parametrize(
    ("columns", "is_lowered"),
    [("id INT, ssn STRING confidential", True), ("id INT, ssn STRING", True), ("id INT", False)],
)
def test_a_source_lowers_a_class(desk, columns, is_lowered):
    expected = [("raw", "ssn", "highly_sensitive", True)] * is_lowered
    assert flows(desk, [RAW], [source("raw", columns)]) == expected


def classified(items, **classes):
    keys = {"security": {"classification": classes}} if classes else {}
    return [
        source("raw", "id INT, ssn STRING"),
        model("clean", f"SELECT {items} FROM <raw>", **keys),
    ]


@pytest.mark.parametrize("classes", [{"ssn": "internal"}, {"snn": "sensitive"}, {}])
def test_the_class_of_a_column_that_is_only_read_is_lowered(desk, classes):
    old, new = classified("ssn AS code", ssn="sensitive"), classified("ssn AS code", **classes)
    unattached = [("clean", "snn", "sensitive", True)] * ("snn" in classes)
    assert flows(desk, old, new) == [*unattached, ("raw", "ssn", "sensitive", True)]


def test_a_column_is_renamed_and_loses_its_class(desk):
    old = classified("id, ssn AS one", one="sensitive")
    assert flows(desk, old, classified("id, ssn AS two")) == [("clean", "two", "sensitive", True)]
    assert flows(desk, old, classified("id, ssn AS two", two="sensitive")) == []
    assert flows(desk, old, classified("id")) == []


@pytest.mark.parametrize("connector", ["jdbc-sink", "com.example.One"])
def test_a_sink_with_another_configuration_and_no_destination_may_leak(desk, connector):
    old, new = (
        [*writer("ssn"), sink("store", "clean", connector=each)]
        for each in (connector, "com.example.Other")
    )
    assert flows(desk, old, new) == [("store", "ssn", "highly_sensitive", False)]
    assert flows(desk, new, new) == []


MIXED = source("raw", "id INT, ssn STRING highly_sensitive, mail STRING confidential")
PLAIN = source("raw", "id INT, ssn STRING, r ROW<a~INT,b~INT>")


def declaring(items, classes=None, raw=MIXED, **security):
    security |= {"classification": classes} if classes else {}
    return [raw, model("clean", f"SELECT {items} FROM <raw>", security=security)]


def lowered(desk, old, new):
    listed = diff(desk, {"a": old}, {"a": new})["data"]["sensitive"]
    return [(e["column"], e["classification"], e["lowered_to"]) for e in listed]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("id", "mail", ("mail", "confidential")),
        ("mail AS x", "ssn AS x", ("x", "highly_sensitive")),
        ("ssn, (", "ssn", ("ssn", "highly_sensitive")),
    ],
    ids=["lowest-class", "higher-class", "now-certain"],
)
def test_a_flow_is_new_if_it_is_worse(desk, old, new, expected):
    old, new = ([*declaring(each), STORE] for each in (old, new))
    assert flows(desk, old, new) == [("store", *expected, True)]


def test_an_edit_that_sends_the_same_data_to_the_same_place_is_no_flow(desk):
    tuned = sink("store", "clean")
    tuned[1]["sink"]["config"]["batch.size"] = "5"
    assert flows(desk, [*writer("ssn"), STORE], [*writer("ssn"), tuned]) == []
    old, new = (
        {"a": writer("id, ssn"), "b": [source("clean"), model("out", sql, topic={"name": topic})]}
        for sql, topic in (("SELECT ssn FROM <clean>", "v1"), ("SELECT * FROM <clean>", "v2"))
    )
    assert flows(desk, old, new) == []


def test_every_sink_without_a_destination_is_listed(desk):
    old, new = (
        [*writer("ssn"), *(sink(name, "clean", connector=each) for name in ("one", "two"))]
        for each in ("com.example.Old", "com.example.New")
    )
    assert [each[0] for each in flows(desk, old, new)] == ["one", "two"]


def test_the_topic_of_a_model_without_sql_belongs_to_its_project(desk):
    topic = model("clean", contract={"columns": declared("ssn STRING sensitive")})
    out = model("out", "SELECT ssn FROM <clean>")
    assert flows(desk, [topic], [topic, out]) == []
    assert flows(desk, [topic], {"a": [topic], "b": [source("clean"), out]}) == [
        ("out", "ssn", "sensitive", True)
    ]


def test_masked_data_past_declined_sql_is_no_more_data(desk):
    readers = [model("odd", "SELECT ( FROM <clean>"), sink("store", "odd")]
    old, new = declaring("mail"), declaring("mail, ssn", **HASHED)
    assert flows(desk, old + readers, new + readers) == []


@pytest.mark.parametrize(("security", "is_certain"), [({}, True), (HASHED, False)])
def test_a_file_is_certain_only_of_a_class_that_it_states(desk, security, is_certain):
    old, new = declaring("id"), declaring("id, ssn", **security)
    files = (builds.built("a", *each, STORE, format=2, schemas="all") for each in (old, new))
    assert [each["certain"] for each in desk.diff(*files)["data"]["sensitive"]] == [is_certain]


def test_a_folder_beside_files_is_still_certain(desk):
    other = [source("clean"), model("out", "SELECT * FROM <clean>"), sink("store", "out")]
    files = (builds.built("a", *writer(e), format=2, schemas="all") for e in ("id", "id, ssn"))
    result = desk.diff(*files, lay_out(desk.folder / "others", {"b": other}))
    assert [each["certain"] for each in result["data"]["sensitive"]] == [True, True]


@pytest.mark.parametrize(
    ("old", "new", "lowered_to"),
    [
        (("ssn", "confidential"), ("ssn", "public"), "public"),
        (("mail", "public"), ("ssn", "public"), "public"),
        (("mail || ssn", None), ("mail || ssn", "internal"), "internal"),
        (("ssn", "public"), ("ssn", "internal"), None),
        (("id", None), ("id", "public"), None),
    ],
)
def test_a_class_is_lowered_anew_if_it_hides_more(desk, old, new, lowered_to):
    old, new = (declaring(f"ssn, {e} AS x", level and {"x": level}) for e, level in (old, new))
    expected = [("x", "highly_sensitive", lowered_to)] if lowered_to else []
    assert lowered(desk, old, new) == expected


def test_a_masked_column_may_be_lowered(desk):
    old, new = (declaring("ssn", each, **HASHED) for each in (None, {"ssn": "public"}))
    assert lowered(desk, old, new) == []


def test_a_class_that_may_flow_in_is_lowered_too(desk):
    old, new = (
        [*declaring("ssn, ("), model("out", "SELECT x FROM <clean>", security=security)]
        for security in ({}, {"classification": {"x": "public"}})
    )
    assert lowered(desk, old, new) == [("x", "highly_sensitive", "public")]


@pytest.mark.parametrize(
    ("item", "path", "is_lowered"),
    [("r", "s.a", True), ("r", "s", True), ("r", "s.b", False), ("f(r)", "s.b", False)],
)
def test_a_field_s_class_is_lowered_where_the_field_goes(desk, item, path, is_lowered):
    first = declaring("r", {"r.a": "sensitive"}, PLAIN)
    old, new = (
        [*first, model("out", f"SELECT {item} AS s FROM <clean>", security=security)]
        for security in ({}, {"classification": {path: "public"}})
    )
    assert lowered(desk, old, new) == [(path, "sensitive", "public")] * is_lowered


@pytest.mark.parametrize("level", ["confidential", "highly_sensitive"])
def test_a_field_keeps_the_class_of_its_row(desk, level):
    old = declaring("r", {"r.a": "highly_sensitive"}, PLAIN)
    new = declaring("r", {"r.a": "internal", "r": level}, PLAIN)
    expected = [("r.a", "highly_sensitive", level)] if level == "confidential" else []
    assert lowered(desk, old, new) == expected


@pytest.mark.parametrize("names", [("one", "two"), ("two", "one")])
def test_a_column_that_replaces_two_had_the_higher_class(desk, names):
    classes = dict(zip(names, ("highly_sensitive", "sensitive"), strict=True))
    old = declaring("ssn AS one, ssn AS two", classes, PLAIN)
    new = declaring("ssn AS three", raw=PLAIN)
    assert lowered(desk, old, new) == [("three", "highly_sensitive", None)]


@pytest.mark.parametrize("item", ["ssn", "1"])
def test_a_classified_column_that_is_dropped_lowers_no_other(desk, item):
    old = declaring(f"{item} AS one, ssn AS two", {"one": "sensitive"}, PLAIN)
    assert lowered(desk, old, declaring("ssn AS two, id AS three", raw=PLAIN)) == []


def test_a_column_of_two_classes_is_lowered_from_the_higher(desk):
    raw = source("raw", "a STRING sensitive, b STRING highly_sensitive")
    old, new = (declaring("a || b AS x", each, raw) for each in (None, {"x": "sensitive"}))
    assert lowered(desk, old, new) == [("x", "highly_sensitive", "sensitive")]


def test_a_model_without_sql_belongs_to_its_project(desk):
    def projects(items):
        topic = model("plain", columns=declared("id INT, ssn STRING sensitive"))
        return {
            "a": [topic, model("own", f"SELECT {items} FROM <plain>")],
            "b": [
                source("plain", "id INT, ssn STRING sensitive"),
                model("other", f"SELECT {items} FROM <plain>"),
            ],
        }

    assert flows(desk, projects("id"), projects("id, ssn")) == [("other", "ssn", "sensitive", True)]


@pytest.mark.parametrize("old_is_a_file", [True, False])
@pytest.mark.parametrize(("table", "is_new"), [("clean", False), ("visits", False), ("new", True)])
def test_a_build_shows_whether_a_sink_writes_another_table(desk, old_is_a_file, table, is_new):
    """A file has no configuration, so a sink of the same name may keep any of its tables."""
    declarations = [*declaring("id, ssn"), model("visits", "SELECT id FROM <raw>")]
    old, new = sink("store", "clean", "visits"), sink("store", "clean")
    new[1]["sink"]["config"]["table.name.format"] = table
    sides = {"old": [*declarations, old], "new": [*declarations, new]}
    file, folder = ("old", "new") if old_is_a_file else ("new", "old")
    paths = {
        file: desk.save(builds.built("a", *sides[file], schemas="all"), f"{file}.json"),
        folder: lay_out(desk.folder / folder, {"a": sides[folder]}, a=builds.SETTINGS),
    }
    found = desk.envelope("diff", paths["old"], paths["new"])["data"]["sensitive"]
    assert [each["cause"] for each in found] == ["new-flow"] * is_new

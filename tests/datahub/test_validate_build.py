"""The closed validators of a build and of a retirement."""

import json
from pathlib import Path

import pytest

from streamt_datahub.datahub import build, patches
from streamt_datahub.datahub.validate import validate_build, validate_retirement
from tests.properties.test_validator import corruptions
from tests.support import SHOP, build_refusal

# A build of format 1, as release 0.2.0 wrote it. `clean` computes x from a and b of `orders`, and
# takes y from `others`; `copy` does not parse; `store` writes TABLE; `app` and `board` read.
STORED = Path(__file__).with_name("format_1.json")
TABLE = "urn:li:dataset:(urn:li:dataPlatform:mysql,db.t,DEV)"
FLOW = "urn:li:dataFlow:(streamt,shop,PROD)"


def content():
    return STORED.read_bytes()


def empty_slots(urn, flow_urn):
    return [slot("dataset", urn, flow_urn, ()) for slot in (patches.tag_slot, patches.owner_slot)]


def topic(name):
    return f"urn:li:dataset:(urn:li:dataPlatform:kafka,main.{name},PROD)"


def field(name, column):
    return f"urn:li:schemaField:({topic(name)},{column})"


def edges(*urns):
    return [{"destinationUrn": urn} for urn in urns]


def find(document, entity, aspect):
    [index] = [
        index
        for index, each in enumerate(document)
        if entity in each["entityUrn"] and each["aspectName"] == aspect
    ]
    return index


def found(document, validate=validate_build):
    findings = validate(document)
    for each in findings:
        assert each.message
        assert "None" not in each.message
        assert (
            f"`streamt-datahub {'build' if validate is validate_build else 'retire'}`" in each.fix
        )
    return [f"{each.code} {each.location}" for each in findings]


def both_slots(urn, entity_type, flow, tags, owner):
    owners = (owner,) if owner else ()
    return [
        patches.tag_slot(entity_type, urn, flow, tags),
        patches.owner_slot(entity_type, urn, flow, owners),
    ]


def test_a_build_is_valid():
    assert found(json.loads(content())) == []


def test_a_faulty_build_is_never_returned(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "flow_info", lambda *_: {})
    assert build_refusal(tmp_path, SHOP).location == "internal"


def column_edge(downstreams, upstreams):
    kinds = {"confidenceScore": 1.0, "downstreamType": "FIELD", "upstreamType": "FIELD_SET"}
    return {**kinds, "downstreams": downstreams, "upstreams": upstreams}


A, B, X, Y = field("orders", "a"), field("orders", "b"), field("clean", "x"), field("clean", "y")
CLEAN_IO = ",clean)", "dataJobInputOutput"
EDGES = "fineGrainedLineages"


@pytest.mark.parametrize(
    ("where", "key", "value", "code"),
    [
        ((":pii", "tagKey"), "name", "PII", "name-mismatch"),
        (
            (".orders", "dataPlatformInstance"),
            "platform",
            "urn:li:dataPlatform:x",
            "instance-mismatch",
        ),
        ((".orders", "schemaMetadata"), "platform", "urn:li:dataPlatform:x", "instance-mismatch"),
        ((".orders", "schemaMetadata"), "fields", [], "wrong-value"),
        ((".orders", "schemaMetadata"), "fields", {}, "wrong-value"),
        ((".orders", "schemaMetadata"), "version", False, "wrong-value"),
        ((".orders", "schemaMetadata"), "created", [], "wrong-value"),
        ((".orders", "schemaMetadata"), "created", {"time": 0}, "wrong-keys"),
        (
            (".orders", "schemaMetadata"),
            "platformSchema",
            {"com.linkedin.schema.Schemaless": {}, "x": 1},
            "wrong-keys",
        ),
        ((",clean)", "dataJobInfo"), "name", "other", "name-mismatch"),
        ((",clean)", "dataJobInfo"), "env", "DEV", "fabric-mismatch"),
        ((".app)", "dataJobInfo"), "name", "exposure.app", "name-mismatch"),
        (
            (".app)", "dataJobInfo"),
            "customProperties",
            {"streamt.contract.status": "enforced"},
            "wrong-value",
        ),
        (
            (",store)", "dataJobInfo"),
            "customProperties",
            {"streamt.columns": "unknown"},
            "wrong-value",
        ),
        ((",clean)", "subTypes"), "typeNames", ["Connect Job"], "wrong-value"),
        (("board", "dashboardInfo"), "title", "other", "name-mismatch"),
        (("board", "dashboardInfo"), "datasetEdges", edges(topic("gone")), "dangling-edge"),
        (("board", "dashboardInfo"), "datasetEdges", edges(TABLE, topic("clean")), "wrong-order"),
        (("board", "dashboardInfo"), "datasetEdges", edges(TABLE, TABLE), "invalid-edge"),
        ((",store)", CLEAN_IO[1]), "inputDatasetEdges", edges(topic("gone")), "dangling-edge"),
        ((",store)", CLEAN_IO[1]), "outputDatasetEdges", edges(topic("gone")), "dangling-edge"),
        ((",copy)", CLEAN_IO[1]), "outputDatasetEdges", [], "invalid-edge"),
        ((",copy)", CLEAN_IO[1]), "outputDatasetEdges", edges(TABLE), "invalid-edge"),
        (
            (",copy)", CLEAN_IO[1]),
            "outputDatasetEdges",
            edges(topic("copy"), TABLE),
            "invalid-edge",
        ),
        ((",copy)", CLEAN_IO[1]), "inputDatasetFields", [], "wrong-keys"),
        (CLEAN_IO, "outputDatasetFields", [X, Y, A], "invalid-edge"),
        (CLEAN_IO, "outputDatasetFields", [field("clean", " "), X, Y], "invalid-edge"),
        (CLEAN_IO, "outputDatasetFields", [Y, X], "wrong-order"),
        (CLEAN_IO, "inputDatasetFields", [X, A, B, field("others", "c")], "invalid-edge"),
        (CLEAN_IO, EDGES, [column_edge([X], [])], "invalid-edge"),
        (CLEAN_IO, EDGES, [column_edge([X, Y], [A])], "invalid-edge"),
        (CLEAN_IO, EDGES, [column_edge([A], [A])], "invalid-edge"),
        (CLEAN_IO, EDGES, [column_edge([X], [Y])], "invalid-edge"),
        (CLEAN_IO, EDGES, [column_edge([X], [B, A])], "wrong-order"),
        (CLEAN_IO, EDGES, [column_edge([Y], [A]), column_edge([X], [A])], "wrong-order"),
    ],
)
def test_a_wrong_value_gives_one_finding_at_its_key(where, key, value, code):
    document = json.loads(content())
    index = find(document, *where)
    document[index]["aspect"]["json"][key] = value
    assert [each for each in found(document) if f"$[{index}]" in each] == [
        f"{code} $[{index}].aspect.json.{key}"
    ]


def test_a_fault_deep_in_an_aspect_has_its_whole_path():
    document = json.loads(content())
    index = find(document, ".orders", "schemaMetadata")
    document[index]["aspect"]["json"]["fields"][1]["nullable"] = 1
    assert found(document) == [f"wrong-value $[{index}].aspect.json.fields[1].nullable"]


@pytest.mark.parametrize(("inputs", "outputs"), [("copy", "copy"), ("orders", "clean")])
def test_a_model_writes_neither_its_input_nor_anothers_topic(inputs, outputs):
    document = json.loads(content())
    index = find(document, ",copy)", "dataJobInputOutput")
    document[index]["aspect"]["json"].update(
        inputDatasetEdges=edges(topic(inputs)), outputDatasetEdges=edges(topic(outputs))
    )
    assert found(document) == [f"invalid-edge $[{index}].aspect.json.outputDatasetEdges"]


def test_faults_of_whole_proposals():
    document = json.loads(content())
    tag, key = find(document, ":pii", "tagKey"), find(document, "db.t", "datasetKey")
    slot, job = find(document, ".clean,", "globalTags"), find(document, ",clean)", "dataJobInfo")
    schema = find(document, ".orders", "schemaMetadata")

    def replacing(index, *others):
        return found([*document[:index], *others, *document[index + 1 :]])

    assert found({}) == ["not-an-array $"]
    assert found(document[2:]) == ["flow-mismatch $"]
    assert found([document[1], document[0], *document[2:]]) == ["wrong-order $[1]"]
    assert replacing(job) == [f"missing-aspect $[{job}]"]
    assert replacing(tag) == [f"missing-aspect $[{slot - 1}]"]
    assert replacing(tag + 1) == [f"missing-aspect $[{schema - 1}]"]
    assert replacing(tag, document[tag], document[tag]) == [f"repeated-aspect $[{tag + 1}]"]
    unused = patches.upsert("tag", "urn:li:tag:q", "tagKey", {"name": "q"})
    assert replacing(tag, document[tag], unused) == [f"wrong-value $[{tag + 1}]"]
    assert replacing(key, {**document[key], "entityUrn": "x"}) == [
        f"invalid-urn $[{key}].entityUrn"
    ]
    assert replacing(key, {**document[key], "entityUrn": TABLE.replace("DEV", "QA")})[0] == (
        f"name-mismatch $[{key}].aspect.json"
    )
    assert replacing(slot, {**document[slot], "changeType": "UPSERT"}) == [
        f"wrong-value $[{slot}].changeType"
    ]
    foreign = empty_slots(topic("clean"), FLOW.replace("shop", "other"))
    assert replacing(slot, foreign[0]) == [f"flow-mismatch $[{slot}].aspect.value"]
    assert replacing(slot + 1, foreign[1]) == [f"flow-mismatch $[{slot + 1}].aspect.value"]


def test_every_faulty_proposal_is_listed():
    document = json.loads(content())
    faulty = [1, {**document[0], "entityUrn": "x"}, document[0], document[0], 2]
    assert [each.split()[0] for each in found(faulty)] == [
        *("wrong-keys", "invalid-urn", "repeated-aspect", "wrong-keys")
    ]


def test_neither_a_foreign_aspect_nor_the_order_hides_a_missing_one():
    flow, status, *rest = json.loads(content())
    assert found([flow, {**status, "aspectName": "domains"}, *rest]) == [
        *("wrong-value $[1].aspectName", "missing-aspect $[0]")
    ]
    assert found([*rest, flow]) == [f"wrong-order $[{len(rest)}]", f"missing-aspect $[{len(rest)}]"]


def test_a_slot_escapes_the_flow_in_its_path():
    slots = empty_slots(topic("a"), FLOW.replace("shop", "a/b~1"))
    assert "/tags/urn:li:dataFlow:(streamt,a~1b~01,PROD)" in slots[0]["aspect"]["value"]
    assert found(slots, validate_retirement) == []


def payload_corruptions(text):
    payload = json.loads(text)
    yield from (
        "",
        "[" * 100_000,
        text + " ",
        json.dumps(payload, sort_keys=True),
        '[{"op":"frob"}]',
    )
    for corrupt in corruptions(payload):
        yield json.dumps(corrupt, separators=(",", ":"), sort_keys=True)


@pytest.mark.parametrize("aspect", ["globalTags", "ownership", "datasetProperties"])
def test_only_our_own_payloads_are_accepted(aspect):
    document = json.loads(content())
    index = find(document, ".clean,", aspect)
    accepted = []
    for corrupt in payload_corruptions(document[index]["aspect"]["value"]):
        proposal = {**document[index], "aspect": {**document[index]["aspect"], "value": corrupt}}
        if found([proposal]) != ["wrong-value $[0].aspect.value"]:
            accepted.append(corrupt)
    # What is left is another project's payload: one tag or owner fewer, or a longer description.
    assert len(accepted) == {"globalTags": 2, "ownership": 1, "datasetProperties": 1}[aspect]


@pytest.mark.parametrize(
    ("tags", "owner"),
    [(("urn:li:corpuser:a",), None), ((), "urn:li:tag:a"), ((), "urn:li:corpGroup:" + "a" * 129)],
)
def test_a_slot_holds_urns_of_its_kind(tags, owner):
    slots = both_slots(topic("a"), "dataset", FLOW, tags, owner)
    assert found(slots) == [f"wrong-value $[{int(not tags)}].aspect.value"]


@pytest.mark.slow
def test_every_structural_corruption_of_an_upsert_is_found():
    document = json.loads(content())
    accepted = set()
    for index, proposal in enumerate(document):
        for corrupt in corruptions(proposal) if "json" in proposal["aspect"] else ():
            is_edit = repr(corrupt) != repr(proposal)
            if is_edit and not validate_build([*document[:index], corrupt, *document[index + 1 :]]):
                accepted.add(edited_key(proposal, corrupt))
    # These say something else after the edit, and nothing wrong.
    assert sorted(accepted) == [
        "fieldPath",
        "fields",
        "nativeDataType",
        "schemaName",
        "streamt.columns",
        "tags",
    ]


def edited_key(before, after, key=None):
    """The innermost key whose value differs."""
    if type(before) is type(after) is dict:
        [key] = [
            key for key in before | after if repr(before.get(key, ...)) != repr(after.get(key, ...))
        ]
        return edited_key(before.get(key), after.get(key), key)
    if type(before) is type(after) is list and len(before) == len(after):
        pairs = [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
        return edited_key(*pairs[0], key) if len(pairs) == 1 else key
    return key


def test_a_retirement_is_valid():
    retired = [
        patches.status("dataFlow", FLOW, removed=True),
        patches.remove_properties(topic("a"), [patches.DESCRIPTION_PATH, patches.CONTRACT_PATH]),
        *empty_slots(topic("a"), FLOW),
        patches.remove_properties(topic("b"), [patches.CONTRACT_PATH]),
        patches.status("dataJob", f"urn:li:dataJob:({FLOW},a)", removed=False),
    ]
    assert found(retired, validate_retirement) == found([], validate_retirement) == []


@pytest.mark.parametrize(
    ("proposals", "finding"),
    [
        ([patches.status("dataset", topic("a"), removed=True)], "wrong-value $[0].aspectName"),
        ([patches.remove_properties(topic("a"), ["/name"])], "wrong-value $[0].aspect.value"),
        ([patches.remove_properties(topic("a"), [])], "wrong-value $[0].aspect.value"),
        (
            [patches.add_properties(topic("a"), {"/description": "x"})],
            "wrong-value $[0].aspect.value",
        ),
        (
            both_slots(topic("a"), "dataset", FLOW, ("urn:li:tag:a",), None),
            "wrong-value $[0].aspect.value",
        ),
        (
            both_slots(topic("a"), "dataset", FLOW, (), "urn:li:corpuser:a"),
            "wrong-value $[1].aspect.value",
        ),
    ],
)
def test_a_retirement_deletes_no_dataset_and_adds_nothing(proposals, finding):
    assert found(proposals, validate_retirement) == [finding]

"""The three kinds of patch that a build writes, spelt out here, on DataHub's patch engine."""

import pytest

from tests.oracle.server.other_writers import ANN, OWNERS, TAGS, tags_and_owners
from tests.oracle.server.support import attribution, ingest, patch, unordered, upsert

TOPIC = "urn:li:dataset:(urn:li:dataPlatform:kafka,orders,PROD)"
FLOW = "urn:li:dataFlow:(streamt,a/b~1,PROD)"
FLOW_IN_PATH = "urn:li:dataFlow:(streamt,a~1b~01,PROD)"
STATUS = "streamt.contract.status"
CRAWLED = {"name": "orders", "customProperties": {"Partitions": "4"}, "tags": []}


def tag(name):
    return {"tag": f"urn:li:tag:{name}", "attribution": attribution(FLOW)}


def owner(name):
    group = f"urn:li:corpGroup:{name}"
    return {"owner": group, "type": "TECHNICAL_OWNER", "attribution": attribution(FLOW)}


def slot(aspect, array, keys, value):
    payload = {
        "arrayPrimaryKeys": {array: ["attribution␟source", *keys]},
        "forceGenericPatch": True,
        "patch": [{"op": "add", "path": f"/{array}/{FLOW_IN_PATH}", "value": value}],
    }
    return [patch(TOPIC, aspect, payload)]


def tag_slot(*names):
    return slot("globalTags", "tags", ["tag"], {each["tag"]: each for each in map(tag, names)})


def owner_slot(*names):
    value = {each["owner"]: {"TECHNICAL_OWNER": {"": each}} for each in map(owner, names)}
    return slot("ownership", "owners", ["owner", "type", "typeUrn"], value)


def properties(op, description, status):
    paths = {"/description": description, f"/customProperties/{STATUS}": status}
    operations = [{"op": op, "path": path, "value": value} for path, value in paths.items()]
    return [patch(TOPIC, "datasetProperties", operations)]


ADD, REMOVE = properties("add", "Ours.", "enforced"), properties("remove", {}, {})
CRAWL = [upsert(TOPIC, "datasetProperties", CRAWLED)]
OTHERS = tags_and_owners(TOPIC)
EMPTY = {"customProperties": {}, "tags": []}
ADDED = {"description": "Ours.", "customProperties": {STATUS: "enforced"}, "tags": []}
MERGED = CRAWLED | ADDED | {"customProperties": {"Partitions": "4", STATUS: "enforced"}}

PROPERTIES = {
    "add to no aspect": ([ADD], ADDED),
    "add beside the Kafka source": ([CRAWL, ADD], MERGED),
    "add twice": ([CRAWL, ADD, ADD], MERGED),
    "remove": ([CRAWL, ADD, REMOVE], CRAWLED),
    "remove twice": ([CRAWL, ADD, REMOVE, REMOVE], CRAWLED),
    "remove what the Kafka source has erased": ([ADD, CRAWL, REMOVE], CRAWLED),
    "remove from no aspect": ([REMOVE], EMPTY),
}
SLOTS = {
    f"{array}: {name}": (sequence, aspect, array, expected)
    for aspect, array, write, entry, others, shared in [
        ("globalTags", "tags", tag_slot, tag, TAGS, "pii"),
        ("ownership", "owners", owner_slot, owner, OWNERS, "pay"),
    ]
    for name, (sequence, expected) in {
        "on no aspect": ([write("a/b", shared)], [entry("a/b"), entry(shared)]),
        "empty on no aspect": ([write()], []),
        "twice": ([write(shared), write(shared)], [entry(shared)]),
        "beside others": ([OTHERS, write(shared)], [*others, entry(shared)]),
        "twice beside others": ([OTHERS, write(shared), write(shared)], [*others, entry(shared)]),
        "replaced": ([OTHERS, write(shared), write("new")], [*others, entry("new")]),
        "emptied": ([OTHERS, write(shared), write()], others),
    }.items()
}
OFFICIAL_OWNER_KEYS = [OTHERS, slot("ownership", "owners", ["owner"], {})]
UNKNOWN_OPERATION = [[patch(TOPIC, "datasetProperties", [{"op": "frob", "path": "/name"}])]]
SEQUENCES = {name: row[0] for name, row in (PROPERTIES | SLOTS).items()}


@pytest.fixture(scope="module")
def catalogs():
    return ingest(SEQUENCES | {"two keys": OFFICIAL_OWNER_KEYS, "frob": UNKNOWN_OPERATION})


@pytest.fixture(scope="module")
def jar_only():
    return ingest(SEQUENCES, modelled=False)


def topic_in(catalog):
    assert catalog["refused"] == []
    return catalog["aspects"][TOPIC]


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_plain_patch_changes_our_two_properties_alone(jar_only, name):
    assert topic_in(jar_only[name])["datasetProperties"] == PROPERTIES[name][1]


@pytest.mark.parametrize("name", SLOTS)
def test_a_slot_replaces_our_entries_and_no_other(catalogs, name):
    _, aspect, array, expected = SLOTS[name]
    assert unordered(topic_in(catalogs[name])[aspect][array]) == unordered(expected)


def test_the_official_transformers_two_keys_would_merge_the_roles_of_one_owner(catalogs):
    owners = topic_in(catalogs["two keys"])["ownership"]["owners"]
    assert [each["owner"] for each in OWNERS].count(ANN) == 4
    assert [each["owner"] for each in owners].count(ANN) == 1


def test_an_unknown_operation_is_refused(catalogs):
    (refusal,) = catalogs["frob"]["refused"]
    assert "Unsupported PATCH operation" in refusal["message"]


@pytest.mark.parametrize("name", SLOTS)
def test_without_the_model_the_engine_throws_on_an_entry_that_lacks_a_key(jar_only, name):
    refused = jar_only[name]["refused"]
    # Our own tags have both of their keys. Our own owners have no typeUrn.
    if name.endswith("no aspect") or name == "tags: twice":
        assert refused == []
    else:
        assert refused
        assert all("NullPointerException" in each["message"] for each in refused)

"""Which of the corrupted artifacts DataHub's Java classes notice, and for what reason."""

import pytest

from tests.oracle.corruptions import CORRUPTIONS, INPUT
from tests.oracle.server.support import ingest, upsert
from tests.oracle.support import ROOT

# The check that notices, and a fragment of what it says. All other corruptions are accepted.
NOTICED = {
    "entity type of another kind": ("registry", "not that of a dataJob"),
    "change type DELETE": ("harness", "only UPSERT and PATCH"),
    "unknown aspect": ("registry", "datasetProperty is no aspect"),
    "job without a name": ("schema", "/name :: field is required"),
    "process kind as a bare string": ("schema", "/type :: union"),
    "unknown fabric in an aspect": ("schema", '"LIVE" is not an enum symbol'),
    "property that is no string": ("schema", "true cannot be coerced to String"),
    "misspelt edge array": ("unknown", "dataJobInputOutput/inputDatasetEdge"),
    "unknown key on a proposal": ("unknown", "proposal/run"),
    "null description": ("schema", "/description :: null"),
    "unescaped comma": ("urn", "Invalid number of keys"),
    "lower-case fabric in a URN": ("urn", "FabricType.prod"),
    "aspect on the wrong entity": ("registry", "no aspect of a dataset"),
    "edge that is no URN": ("schema", "Provided urn checkout.charges.v1"),
}
# A schema's field paths, and what the server's validator says of them.
FIELD_PATHS = {
    ("id", "ID"): None,
    ("id", "id"): "duplicated field paths",
    ("",): "empty field path",
}


def schema(paths):
    null = {"type": {"com.linkedin.schema.NullType": {}}}
    value = {
        "schemaName": "orders",
        "platform": "urn:li:dataPlatform:kafka",
        "version": 0,
        "hash": "",
        "platformSchema": {"com.linkedin.schema.Schemaless": {}},
        "fields": [{"fieldPath": path, "type": null, "nativeDataType": ""} for path in paths],
    }
    return [upsert(INPUT, "schemaMetadata", value)]


@pytest.fixture(scope="module")
def catalogs():
    corrupted = {name: [each.document()] for name, each in CORRUPTIONS.items()}
    return ingest(corrupted | {paths: [schema(paths)] for paths in FIELD_PATHS})


@pytest.mark.parametrize("name", CORRUPTIONS | NOTICED)
def test_each_corruption_has_its_recorded_verdict(catalogs, name):
    said = [(each["check"], each["message"]) for each in catalogs[name]["refused"]]
    said += [("unknown", field) for field in catalogs[name]["unknown"]]
    if name in NOTICED:
        check, fragment = NOTICED[name]
        assert any(found == check and fragment in message for found, message in said), said
    else:
        assert said == []


@pytest.mark.parametrize(("paths", "fragment"), FIELD_PATHS.items())
def test_a_field_path_is_neither_empty_nor_repeated(catalogs, paths, fragment):
    found = [fragment in refusal["message"] for refusal in catalogs[paths]["refused"]]
    assert found == ([True] if fragment else [])


def test_the_docs_say_how_many_corruptions_are_noticed():
    page = (ROOT / "docs/development/oracle-server.md").read_text(encoding="utf-8")
    assert f"{len(NOTICED)} of the {len(CORRUPTIONS)} corrupted" in page

import json

import pytest

from streamt_datahub.datahub.canonical import canonical_bytes
from streamt_datahub.datahub.plain import upsert

UPSERT = upsert("dataset", "urn", "status", {"removed": False})


@pytest.mark.parametrize(
    "document",
    [
        [],
        ["é\n"],
        [{"b": [1, None, ["é"]], "a": {}}, [], True],
        [UPSERT | {"extra": 1}],
        [UPSERT | {"aspect": {"json": {}, "extra": 1}}],
        [UPSERT | {"aspectName": None}, UPSERT | {"entityUrn": 1}, UPSERT | {"changeType": []}],
    ],
)
def test_values_that_no_export_holds_are_written_as_json_dumps_writes_them(document):
    expected = json.dumps(document, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
    assert canonical_bytes(document) == expected.encode()

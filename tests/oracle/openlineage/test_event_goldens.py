"""Both judges accept our events, and each refuses wrong ones."""

import copy
import os
import shutil
from contextlib import nullcontext

import pytest

from streamt_conformance.corpus import Subcommand, load_cases
from tests.conformance.small_corpus import amend
from tools.corpus import bless, new_case
from tools.corpus.exports import CORPUS, export_case

CASES = {c.id: c for c in load_cases(CORPUS, ["valid"]) if c.command is Subcommand.OPENLINEAGE}
CLAIMS = {key: case.claims for key, case in CASES.items()}
FOLDER = "valid/openlineage"

# A case, bytes of its golden, what replaces them, and a part of the problem.
WRONG_FOR_CLIENT = [
    ("encoded-names", b"shop%2Feu", b"shop/eu", "job name"),
    ("snowflake-case", b"DW.RAW.ORDERS", b"dw.raw.orders", "outputs 01 name"),
    ("masks", b'"masking":true', b'"masking":false', "masking"),
    ("masks", b'"inputFields"', b'"inputfields"', "inputFields"),
    ("nested-fields", b'"field":"after.id"', b'"field":"id"', "field"),
    ("owners-tags-classes", b"user:ann", b"team:ann", "ownership owners"),
    ("run-events", b'"runId":"', b'"runId":"0', "runId"),
    ("run-events", b"/1-2-0/SchemaDataset", b"/1-1-1/SchemaDataset", "_schemaURL"),
    ("static-events", b"$defs/JobEvent", b"$defs/RunEvent", "schemaURL"),
    ("static-events", b"}\n{", b"}\n{}\n{", "line 04"),
    ("static-events", b'":"', b'": "', "their bytes differ"),
    ("static-events", b"}\n{", b"},{", "not one event a line"),
]
WRONG_FOR_OPENMETADATA = [
    ("postgres-and-mysql", b',"type":"UNKNOWN"', b"", "fields.0.type"),
    ("run-events", b'"runId":"', b'"runId":"x', "run.runId"),
    ("run-events", b"12:00:00Z", b"12:00:00", "eventTime"),
    ("run-events", b'"COMPLETE"', b'"DONE"', "eventType"),
    ("run-events", b'"eventType":"COMPLETE",', b"", "Event malformed"),
    ("run-events", b'"field":"id",', b"", "inputFields.0.field"),
    ("run-events", b'"inputs"', b'"sources"', "Extra inputs"),
    ("owners-tags-classes", b'{"name":"team:', b'{"id":"team:', "owners.0.name"),
]


def corrupted(faults):
    """Each fault's file and its case's claims, under the fault's index."""
    exports, claims = {}, {}
    for index, (name, old, new, _) in enumerate(faults):
        case = CASES[f"{FOLDER}/{name}"]
        assert old in case.golden
        exports[str(index)], claims[str(index)] = case.golden.replace(old, new), case.claims
    return claims, exports


def unnoticed(faults, verdicts):
    return [f for index, f in enumerate(faults) if f[-1] not in "\n".join(verdicts[str(index)])]


def test_the_client_rebuilds_each_golden_and_what_we_export_today(client):
    assert len(CASES) >= 19
    assert all(export_case(case) == case.golden for case in CASES.values())
    goldens = {key: case.golden for key, case in CASES.items()}
    assert client(CLAIMS, goldens) == {key: [] for key in CASES}


def test_openmetadata_accepts_every_run_and_finds_none_among_static_events(openmetadata):
    verdicts = openmetadata({key: case.golden for key, case in CASES.items()})
    static = {key for key, claims in CLAIMS.items() if "events" not in claims}
    assert {key for key, problems in verdicts.items() if problems} == static != set()


def test_the_client_refuses_wrong_events(client):
    assert unnoticed(WRONG_FOR_CLIENT, client(*corrupted(WRONG_FOR_CLIENT))) == []


def test_openmetadata_refuses_wrong_events(openmetadata):
    _, exports = corrupted(WRONG_FOR_OPENMETADATA)
    assert unnoticed(WRONG_FOR_OPENMETADATA, openmetadata(exports)) == []


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"name": "public.orders"}, "lacks the parts of a name on postgres"),
        ({"namespace": "postgres://db.example"}, "lacks the parts of a name on postgres"),
        (None, "is not claimed"),
    ],
)
def test_the_client_refuses_claims_that_describe_no_file(client, change, problem):
    case = CASES[f"{FOLDER}/postgres-and-mysql"]
    claims = copy.deepcopy(case.claims)
    table = claims["datasets"].pop("Depot.public.orders")
    if change:
        claims["datasets"]["Depot.public.orders"] = table | change
    [found] = client({case.id: claims}, {case.id: case.golden})[case.id]
    assert problem in found


def test_the_template_is_blessed_only_while_its_claims_are_true(tmp_path, monkeypatch):
    monkeypatch.setattr(bless, "started_oracle", lambda *_: nullcontext())  # DataHub's SDK
    corpus, case_id = tmp_path / "fixtures", "valid/new/events"
    corpus.mkdir()
    shutil.copy(CORPUS / "rules.json", corpus)
    assert new_case.main([case_id, "--command=openlineage", f"--corpus={corpus}"]) == 0
    file = corpus / case_id / "case.json"
    amend(file, why="It is mine.", rules=["openlineage.static"])
    [case] = load_cases(corpus, [case_id])
    oracles = "--oracle-python=unused", f"--openlineage-python={os.environ['ORACLE_PYTHON']}"
    for project, status in ("another", 1), ("shop", 0):
        amend(file, claims=case.claims | {"project": project})
        assert bless.main([case_id, f"--corpus={corpus}", *oracles]) == status
        assert file.with_name("expected.jsonl").exists() == (status == 0)

"""Each finding in the corpus has the keys that the reference lists, and they fit its text."""

import json
from pathlib import Path

import pytest

from streamt_conformance.corpus import Subcommand, load_cases
from streamt_conformance.replay import JSON, observe
from streamt_datahub.base.class_names import PROTECTED
from tools.corpus.in_process import run_in_process

SECTIONS = "breaks", "may_break", "unchecked", "sensitive"
CASES = [
    case
    for case in load_cases(Path(__file__).parents[2] / "fixtures", ["review"])
    if case.command is Subcommand.DIFF and any(map(case.claims.get, SECTIONS))
]
KEYS = {"id", "cause", "dataset", "columns", "reader", "message", "fix"}
OF_SENSITIVE_DATA = {"column", "classification", "certain"}
OF_FLOWS = {"origins", "mask"}
OWN_KEYS = {
    **dict.fromkeys(["new-flow", "flow-to-error-topic", "weaker-mask"], OF_FLOWS),
    "unchecked-data": OF_FLOWS,
    "lowered-class": {"lowered_to"},
    **dict.fromkeys(["no-columns", "unquoted-table"], frozenset({"jobs"})),
}
# These are about a statement or its data, and not about a whole dataset.
WITHOUT_COLUMNS = {
    *("ambiguous-name", "declined-sql", "syntax-error", "unchecked-data", "ungrouped-column"),
    *("union-type", "union-width", "updating-query", "upsert-key", "wrong-type"),
}
ABOUT_A_DATASET = {"changed-format", "changed-key", "fewer-partitions", "no-model", "no-writer"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_findings_in_json(case):
    data = json.loads(observe(case, run_in_process, JSON).outcome.stdout)["data"]
    findings = [(section, each) for section in SECTIONS for each in data.get(section, [])]
    assert findings
    for section, finding in findings:
        cause, columns = finding["cause"], finding["columns"]
        keys = KEYS | OWN_KEYS.get(cause, set())
        keys |= OF_SENSITIVE_DATA if section == "sensitive" else set()
        assert finding.keys() - {"file", "line"} == keys
        assert all(columns or ())
        if cause in WITHOUT_COLUMNS | ABOUT_A_DATASET:
            assert columns == (None if cause in WITHOUT_COLUMNS else [])
        if section == "sensitive":
            assert_fits_its_message(finding)


def assert_fits_its_message(finding):
    cause, message, level = finding["cause"], finding["message"], finding["classification"]
    assert level in PROTECTED or cause == "unattached-class"
    assert [finding["column"]] == (finding["columns"] or [None])
    if cause in ("unchecked-data", "unknown-topics"):
        assert finding["certain"] is False
    else:
        assert f" {level}" in message
    if cause in ("new-flow", "flow-to-error-topic", "forbidden-flow"):
        assert finding["certain"] is (" may " not in message)

"""Our validator's half of the corrupted artifacts. The SDK's half is in sdk/test_judge.py."""

import pytest

from streamt_datahub.mcp.validate import validate
from tests.oracle.corruptions import CORRUPTIONS
from tests.oracle.support import ROOT, payments_golden


def test_the_golden_is_valid_before_any_edit():
    assert not validate(payments_golden())


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_our_validator_rejects_each_corruption_for_its_reason(name):
    corruption = CORRUPTIONS[name]
    assert corruption.validator in {finding.code for finding in validate(corruption.document())}


def test_the_docs_say_who_catches_each_corruption():
    page = (ROOT / "docs/verification.md").read_text(encoding="utf-8")
    catchers = {}
    for name, corruption in CORRUPTIONS.items():
        catcher = f"`{corruption.official[0]}`" if corruption.official else "Only our validator"
        catchers.setdefault(catcher, []).append(name)
    for catcher, names in catchers.items():
        assert f"| {catcher} | {len(names)} | {'; '.join(names)} |" in page

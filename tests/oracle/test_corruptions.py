"""Our validators' half of the corrupted files. The SDK's half is in sdk/test_judge.py."""

import pytest

from streamt_datahub.datahub.validate import validate, validate_build
from tests.oracle.build_corruptions import BUILD_CORRUPTIONS
from tests.oracle.corruptions import CORRUPTIONS
from tests.oracle.support import FORMAT_2_BUILD, PAYMENTS, PAYMENTS_BUILD, ROOT, payments_golden

VALIDATORS = {PAYMENTS: validate, PAYMENTS_BUILD: validate_build, FORMAT_2_BUILD: validate_build}
EVERY_CORRUPTION = CORRUPTIONS | BUILD_CORRUPTIONS


@pytest.mark.parametrize("case", VALIDATORS, ids=["export", "build", "format 2"])
def test_the_golden_is_valid_before_any_edit(case):
    assert not VALIDATORS[case](payments_golden(case))


@pytest.mark.parametrize("name", EVERY_CORRUPTION)
def test_our_validator_rejects_each_corruption_for_its_reason(name):
    corruption = EVERY_CORRUPTION[name]
    findings = VALIDATORS[corruption.case](corruption.document())
    assert corruption.validator in {finding.code for finding in findings}


@pytest.mark.parametrize(
    ("row", "corruptions"), [("A plain export", CORRUPTIONS), ("A build", BUILD_CORRUPTIONS)]
)
def test_the_docs_count_who_rejects_the_corruptions(row, corruptions):
    page = (ROOT / "docs/development/verification.md").read_text(encoding="utf-8")
    official = sum(each.official is not None for each in corruptions.values())
    assert f"| {row} | {len(corruptions)} | {official} |" in page

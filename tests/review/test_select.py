import json

import pytest

from streamt_datahub.datahub.canonical import canonical_bytes
from tests.review import builds
from tests.review.support import (
    SHOP,
    codes,
    proposals,
    scrambled,
    source,
    topic_urn,
    without_datasets,
)

WHOLE = proposals(*SHOP, source("unread"), instance="main")
MODES = ["--jobs-only", "--skip-inputs"]


def test_jobs_only_keeps_the_flow_and_the_jobs_unchanged(desk):
    outcome = desk.run("select", desk.save(WHOLE), "--jobs-only")
    assert (outcome.status, outcome.stderr.count(b"\n")) == (0, 1)
    assert outcome.stderr.startswith(b"WARNING: hidden-edge jobs_only: the virtual topic 'masked'")
    assert outcome.stdout == canonical_bytes(without_datasets(WHOLE))


def test_skip_inputs_drops_what_a_job_reads_and_none_writes(desk):
    dropped = {topic_urn("main.orders.raw"), topic_urn("main.fx.rates")}
    kept = [proposal for proposal in WHOLE if proposal["entityUrn"] not in dropped]
    assert len(kept) == len(WHOLE) - 4
    outcome = desk.run("select", desk.save(WHOLE), "--skip-inputs")
    assert (outcome.stdout, outcome.stderr) == (canonical_bytes(kept), b"")


@pytest.mark.parametrize("mode", MODES)
def test_a_subset_is_canonical_even_from_a_scrambled_file(desk, mode):
    expected = desk.run("select", desk.save(WHOLE), mode).stdout
    outcome = desk.run("select", desk.save(scrambled(WHOLE)), mode, "--output-file", "a/b.json")
    assert (outcome.status, outcome.stdout) == (0, b"")
    assert (desk.folder / "a/b.json").read_bytes() == expected
    assert desk.run("check", "a/b.json", "--subset", "--strict").status == 0


def test_the_envelope_has_the_exports_keys(desk):
    data = desk.envelope("select", desk.save(WHOLE), "--jobs-only", "--output-file", "j.json")[
        "data"
    ]
    assert data["proposals"] == json.loads((desk.folder / "j.json").read_bytes())
    assert data["counts"]["entities"] == {"dataFlow": 1, "dataset": 0, "dataJob": 4}
    assert data["output_file"] == "j.json"


@pytest.mark.parametrize("modes", [[], MODES])
def test_exactly_one_mode_is_needed(desk, modes):
    outcome = desk.run("select", desk.save(WHOLE), *modes)
    assert (outcome.status, outcome.stdout) == (2, b"")
    assert b"exactly one of --jobs-only and --skip-inputs" in outcome.stderr


def test_a_subset_is_refused_and_the_old_output_survives(desk):
    desk.save(b"old", "out.json")
    subset = desk.save(without_datasets(WHOLE))
    outcome = desk.run("select", subset, "--jobs-only", "--output-file", "out.json")
    assert (outcome.status, b"needs a whole export" in outcome.stderr) == (2, True)
    assert (desk.folder / "out.json").read_bytes() == b"old"


def test_a_build_needs_no_select(desk):
    outcome = desk.run("select", desk.save(builds.built("shop", builds.source("a"))), "--jobs-only")
    assert (outcome.status, outcome.stdout) == (2, b"")
    assert b"a build needs no `select`" in outcome.stderr


def test_a_destination_that_cannot_be_written(desk):
    result = desk.envelope("select", desk.save(WHOLE), "--jobs-only", "--output-file", ".")
    assert (result["exit"], codes(result["errors"])) == (2, ["cannot-write"])

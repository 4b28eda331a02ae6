"""What users stored with a release still opens whole. Files in stored/ are never changed."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from oracle.standin.catalog import Catalog
from oracle.standin.server import serving
from streamt_conformance.corpus import load_cases
from streamt_conformance.expected_failures import read_expected_failures, removed_case_ids
from streamt_datahub import build
from tests.promises.interface import PARCELS, PAYMENTS, STORED, run
from tests.publish.support import NEVER_RETIRED, TOKEN, Team

CORPUS = Path(__file__).parents[2] / "fixtures"
CASES = sorted(path.parent for path in STORED.glob("corpus/*/*/*/case.json"))
EXPORT = f"{PAYMENTS}/expected.json"


def conformance(words, folder, corpus="corpus"):
    report = folder / "report.json"
    options = f"--corpus {corpus} --timeout 120 --json-report {shlex.quote(str(report))}"
    done = run(f"streamt-conformance run {options} {words}", STORED)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(report.read_bytes())["counts"]


def test_stored_cases_pass_so_their_projects_give_the_same_bytes(tmp_path):
    assert conformance("", tmp_path)["passed"] == len(CASES) >= 10


def test_stored_builds_give_the_same_retirement_and_stored_settings_the_same_error(tmp_path):
    assert conformance("--level build valid/retire invalid", tmp_path, "builds")["passed"] == 2


def test_stored_settings_build_all_that_their_stored_build_of_format_1_has():
    [case] = load_cases(STORED / "builds", ["valid/build-examples"])
    rebuilt = build(case.folder / "project", env=case.options["env"]).proposals
    keys = {(each["entityUrn"], each["aspectName"]) for each in rebuilt}
    assert {(each["entityUrn"], each["aspectName"]) for each in json.loads(case.golden)} < keys


def test_stored_settings_of_format_2_give_the_same_builds(tmp_path):
    assert conformance("--level lineage", tmp_path, "format-2")["passed"] == 2


def test_stored_settings_give_events_that_say_all_that_their_stored_events_do():
    """A run has another ID now, since the stored one hid a change at the same time."""

    def holds(found, stored):
        if isinstance(stored, dict):
            return all(key == "runId" or holds(found.get(key), stored[key]) for key in stored)
        return found == stored

    case = "format-2/valid/openlineage/run-events"
    options = "--format openlineage --event-time 2026-01-31T13:30:00+01:30"
    built = run(f"streamt datahub build -p {case}/project {options}", STORED).stdout.splitlines()
    found = [json.loads(line) for line in built if b"$defs/JobEvent" not in line]
    stored = map(json.loads, (STORED / case / "expected.jsonl").read_bytes().splitlines())
    assert [holds(*pair) for pair in zip(found, stored, strict=True)] == [True] * 5


@pytest.mark.parametrize("version", ["v1.0.0", "v1.7.0"])
def test_a_stored_record_is_enough_to_remove_its_project(tmp_path, version):
    catalog = Catalog(version)
    catalog.aspects = json.loads((STORED / f"published/server-{version}.json").read_bytes())
    with serving(catalog, TOKEN) as stand_in:
        team = Team(tmp_path, stand_in)
        assert team.publish(str(STORED / "published"), "--check")["data"]["unchanged"] > 10
        team.publish("--remove", "--catalog-id=shop", "--fabric=PROD")
        assert {aspect for _, aspect, *_ in team.facts()} <= NEVER_RETIRED


def test_a_stored_build_is_read_whole():
    done = run(f"streamt datahub check {PARCELS}/expected.json -o json", STORED)
    (file,) = json.loads(done.stdout)["data"]["files"]
    assert (file["valid"], file["datasets"], file["jobs"]) == (True, 8, 6)


def test_a_stored_list_of_expected_failures_names_the_same_cases(tmp_path):
    does_nothing = shlex.quote(shlex.join([sys.executable, "-c", "pass"]))
    listed = "valid/fabrics valid/examples valid/yaml invalid/yaml"
    words = f"{listed} --command {does_nothing} --expected-failures expected-failures.txt"
    assert conformance(words, tmp_path)["expected_failure"] == 4


@pytest.mark.parametrize("subset", ["jobs-only", "skip-inputs"])
def test_a_stored_export_gives_its_stored_subsets(subset):
    done = run(f"streamt datahub select {EXPORT} --{subset}", STORED)
    assert done.stdout == (STORED / f"{subset}.json").read_bytes()


@pytest.mark.parametrize(
    ("name", "datasets"), [(EXPORT, 10), ("skip-inputs.json", 7), ("jobs-only.json", 0)]
)
def test_a_stored_export_is_read_whole(name, datasets):
    done = run(f"streamt datahub check --subset {name} -o json", STORED)
    (file,) = json.loads(done.stdout)["data"]["files"]
    assert (file["valid"], file["datasets"], file["jobs"]) == (True, datasets, 7)
    graph = json.loads(run(f"streamt datahub graph {name} -o json", STORED).stdout)["data"]
    assert len(graph["edges"]) == 15


def test_no_case_or_rule_is_renamed():
    cases = {path.parent.relative_to(CORPUS).as_posix() for path in CORPUS.rglob("case.json")}
    rules = json.loads((CORPUS / "rules.json").read_bytes())
    released = set((STORED / "ids.txt").read_text(encoding="utf-8").split())
    assert released - cases - rules.keys() == set(removed_case_ids())


def test_a_stored_list_of_expected_failures_may_name_a_removed_case(tmp_path):
    path = tmp_path / "list.txt"
    path.write_text("valid/lineage-fields/format-1\nvalid/*/own-where\nvalid/a/b\nvalid/a/typo\n")
    listed = read_expected_failures(path, ["valid/a/b"])
    assert (listed.cases, listed.stale_entries) == ({"valid/a/b"}, ("valid/a/typo",))

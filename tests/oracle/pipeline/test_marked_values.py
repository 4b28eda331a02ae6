"""A running pipeline carries each source's fields where `impact` says, and nowhere else."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from oracle.deploy.project import read_folders
from tests.oracle.pipeline import claims, projects
from tests.oracle.pipeline.claims import Claim, problems
from tests.oracle.support import ROOT, write

FIRST_SEED = int(os.environ.get("PIPELINE_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("PIPELINE_SEEDS", "20")))
PROJECTS = projects.SMALL | {f"seed_{seed}": projects.seeded(seed) for seed in SEEDS}
NAMES = ["shop", *PROJECTS]
ORDERS, PAYMENTS = "shopdb.public.orders", "psp.payments.v1"
# The values with which the example's records pass its filters, and meet in its join.
SHOP_VALUES = {
    ORDERS: {"op": "c", "after.id": 812_345_678},
    PAYMENTS: {"status": "CAPTURED", "order_id": 812_345_678},
}


def write_project(folder, name, declarations):
    write(folder / name / "stream_project.yml", json.dumps(projects.project(name, *declarations)))


def write_shop(folder):
    """The example, with a class on every column that enters it."""
    file = shutil.copytree(ROOT / "examples/shop", folder / "shop") / "checkout/stream_project.yml"
    project = yaml.safe_load(file.read_bytes())
    for source in project["sources"]:
        source["columns"] = [{"classification": "confidential"} | c for c in source["columns"]]
    write(file, json.dumps(project))


def deploy(folder, report):
    """Run the oracle, and see that it leaves no process behind. Returns what it printed."""
    command = [os.environ["ORACLE_PYTHON"], "-m", "oracle.pipeline", folder, report]
    with subprocess.Popen(
        [*command, f"--values={json.dumps(SHOP_VALUES)}"],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as oracle:
        try:
            _, printed = oracle.communicate(timeout=1500)
        finally:
            oracle.terminate()
    with pytest.raises(ProcessLookupError):
        os.killpg(oracle.pid, 0)
    return printed


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_shop(folder := tmp_path_factory.mktemp("projects"))
    for name, declarations in PROJECTS.items():
        write_project(folder, name, declarations)
    return folder


@pytest.fixture(scope="module")
def report(folder):
    printed = deploy(folder, file := folder / "report.json")
    assert file.exists(), printed
    return json.loads(file.read_bytes())


def marks_of(folder, report):
    """The marks that were put into the sources of the folder's projects."""
    topics = {
        each["topic"] for project in read_folders(folder) for each in project.sources.values()
    }
    return {mark: fields for mark, fields in report["marks"].items() if fields[0][0] in topics}


@pytest.mark.parametrize("name", NAMES)
def test_classified_data_is_where_the_map_says(folder, report, name):
    said = claims.of_classified_data(folder / name)
    assert problems(said, marks_of(folder / name, report), report["found"]) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_field_reaches_only_what_its_impact_names(folder, report, name):
    marks = marks_of(folder / name, report)
    said = claims.of_each_field(folder / name, [each for all_ in marks.values() for each in all_])
    assert problems(said, marks, report["found"]) == []


@pytest.mark.parametrize("name", NAMES)
def test_each_mark_entered_and_some_moved_on(folder, report, name):
    marks = marks_of(folder / name, report)
    seen = {(each["place"], each["path"]) for each in report["found"] if each["mark"] in marks}
    assert seen >= {(topic, field) for fields in marks.values() for topic, field in fields}
    assert {place for place, _ in seen} > {fields[0][0] for fields in marks.values()}


def test_marks_were_found_in_every_kind_of_place(report):
    found = report["found"]
    kinds = {(each["kind"], each["part"]) for each in found}
    assert kinds >= {("topic", "value"), ("topic", "key"), ("table", "value"), ("file", "value")}
    assert {each["place"] for each in found} >= {"dead_letters.dead", "_streamt_test_failures"}
    assert {each["form"] for each in found} == {"clear", "hashed"}


def changed(at, column, /, **changes):
    """Spoil the claims on a column of a place. Without changes, they are left out."""

    def spoil(said):
        hit = [each for each in said if (each.place[1], each.column) == (at, column)]
        assert hit
        kept = [each for each in said if each not in hit]
        return kept + [each._replace(**changes) for each in hit if changes]

    return spoil


def added(*claim):
    return lambda said: [*said, Claim(*claim, is_copied=True)]


SUPPORT, SALES = "checkout.to_support", "checkout.sales.v1"
# A project, what is done to its claims, and the kinds of problem that must be found.
SPOILED = {
    "a file is left out": ("shop", changed(SUPPORT, "email"), {"unnamed"}),
    "a hash is left out": ("shop", changed(SALES, "email"), {"unnamed"}),
    "a computed column is left out": (
        "shop",
        changed("marketing.customer-value.v1", "spent_cents"),
        {"unnamed"},
    ),
    "a table is left out": (
        "joined",
        changed("warehouse.public.joined_seen_db", "page"),
        {"unnamed"},
    ),
    "a dead letter is left out": (
        "dead_letters",
        changed("dead_letters.dead", "email"),
        {"unnamed"},
    ),
    "a test's failures are left out": (
        "tested",
        changed("_streamt_test_failures", "violation_details"),
        {"unnamed"},
    ),
    "another column": (
        "shop",
        changed(SUPPORT, "email", column="country"),
        {"unnamed", "not copied"},
    ),
    "clear is called masked": (
        "shop",
        changed(SUPPORT, "email", mask="hash", is_copied=False),
        {"not masked"},
    ),
    "masked is called copied": (
        "shop",
        changed(SALES, "email", mask=None, is_copied=True),
        {"not copied"},
    ),
    "computed is called copied": (
        "computed",
        changed("computed.texts", "loud", is_copied=True),
        {"not copied"},
    ),
    "dropped is called copied": (
        "shop",
        added(PAYMENTS, "card_last4", ("file", SUPPORT), "card_last4"),
        {"not copied"},
    ),
}


@pytest.mark.parametrize(("name", "spoil", "kinds"), SPOILED.values(), ids=SPOILED)
def test_a_spoiled_claim_is_found(folder, report, name, spoil, kinds):
    said = spoil(claims.of_classified_data(folder / name))
    found = problems(said, marks_of(folder / name, report), report["found"])
    assert {each.partition(":")[0] for each in found} == kinds


def test_a_sink_that_fails_ends_the_run_and_every_server(tmp_path):
    cast = "Cast$Value", {"spec": "page:int32"}
    write_project(tmp_path, "p", [projects.sink("lake", "visits", transforms=[cast])])
    assert "the sink p.lake failed" in deploy(tmp_path, tmp_path / "report.json")
    assert not (tmp_path / "report.json").exists()

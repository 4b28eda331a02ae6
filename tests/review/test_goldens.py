"""The exact output of each command. goldens/ holds one file for each row below."""

import json

import pytest

from streamt_datahub import build
from tests.review.support import HERE, MONOREPO, SHOP, fixture, hostile, model, proposals, source

PROJECTS = "finance.json orders.json risk.json"
GOLDENS = {
    "check-broken.txt": (1, "check broken.json"),
    "check-broken.json": (1, "check broken.json --output json"),
    "check-together.txt": (1, "check old.json new.json"),
    "check-against.txt": (0, "check payments.json --against dump.json"),
    "diff.txt": (1, "diff old.json new.json"),
    "diff.md": (1, "diff old.json new.json --format markdown"),
    "diff.json": (1, "diff old.json new.json --output json"),
    "diff-moved.txt": (1, "diff old.json moved.json"),
    "select-skip-inputs.json": (0, "select tiny.json --skip-inputs"),
    "graph-payments.mmd": (0, "graph payments.json"),
    "graph-payments.dot": (0, "graph payments.json --format dot"),
    "graph-focus.mmd": (0, "graph payments.json --focus card_velocity --depth 1"),
    "graph-focus.dot": (0, "graph payments.json --focus card_velocity --depth 1 --format dot"),
    "impact.txt": (0, f"impact {PROJECTS} --of paid_orders"),
    "impact-column.md": (
        0,
        f"impact {PROJECTS} --of paid_orders --column country --format markdown",
    ),
    "graph-projects.mmd": (0, f"graph {PROJECTS}"),
    "graph-column.dot": (0, f"graph {PROJECTS} --focus paid_orders --column email --format dot"),
    "graph-hostile.mmd": (0, "graph hostile.json"),
    "graph-hostile.dot": (0, "graph hostile.json --format dot"),
}


def lay_out(desk):
    tiny = proposals(source("raw", "${ENV}.orders"), model("clean", "raw"))
    broken = json.loads(json.dumps(tiny).replace("inputDatasetEdges", "inputDatasetEdge"))
    validated = model("validated", "raw", topic="orders.clean", contract="enforced")
    files = {
        "payments.json": fixture("examples/payments"),
        "dump.json": (HERE / "dumps/simplified.json").read_bytes(),
        **{f"{p.name}.json": build(p).content for p in (MONOREPO / "projects").iterdir()},
        "hostile.json": hostile(),
        "tiny.json": tiny,
        "broken.json": broken,
        "old.json": proposals(*SHOP),
        "new.json": proposals(SHOP[0], validated, model("priced", "validated"), *SHOP[4:]),
        "moved.json": proposals(*SHOP, fabric="DEV", instance="eu"),
    }
    for name, content in files.items():
        desk.save(content, name)


@pytest.mark.parametrize("name", GOLDENS)
def test_golden(desk, name):
    status, words = GOLDENS[name]
    lay_out(desk)
    outcome = desk.run(*words.split())
    assert outcome.stdout.decode() == (HERE / "goldens" / name).read_bytes().decode()
    assert (outcome.status, outcome.stderr) == (status, b"")


def test_no_golden_is_unused():
    assert {path.name for path in (HERE / "goldens").iterdir()} == GOLDENS.keys()

"""The page shows what the JSON of `diff`, `check` and `impact` says."""

import json
from urllib.parse import urlencode

import pytest

from streamt_conformance import workspace
from streamt_conformance.corpus import Subcommand, load_cases
from streamt_datahub.model import ColumnRef, holders
from streamt_datahub.reports.impact import impact_outcome
from streamt_datahub.review.impact import find_nodes, impact
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.workspace.inputs import load_inputs
from tests.page.browser.support import findings_shown, listed, lit_at
from tests.page.workspaces import SHOP, data_in, page_of, run
from tests.support import CORPUS, streamt

CASES = [e for e in load_cases(CORPUS, ["review"]) if e.claims.get("verdict") != "stopped"]
DIFFS = [each for each in CASES if each.command is Subcommand.DIFF]
CHECKS = [each for each in CASES if each.command is Subcommand.CHECK and not each.paths]
# Those of `impact`, and a sample of the others for their many kinds of job.
WITH_PATHS = [each for each in CASES if each.command is Subcommand.IMPACT] + DIFFS[::8]
SECTIONS = {
    "breaks": "Breaks",
    "unchecked": "Not checked",
    "sensitive": "Sensitive data",
    "may_break": "May break",
    "new_warnings": "New warnings",
    "accepted": "Accepted",
    "ignored": "Ignored",
}


def by_id(case):
    return case.id.removeprefix("review/")


def sentence(text):
    return text and text[0].upper() + text[1:]


def cards_by_urn(data):
    """The index of the card of each dataset and job that is not removed."""
    return {
        value: index
        for index, card in enumerate(data["cards"])
        for name, value in card.get("facts", ())
        if name.endswith("URN") and not card["id"].startswith("removed:")
    }


@pytest.mark.parametrize("case", DIFFS, ids=by_id)
def test_a_diff_shows_each_finding_of_the_json(visit, tmp_path, case):
    workspace.prepare(case, tmp_path)
    arguments = *workspace.arguments(case), "--format=html", "--output=json"
    answer = json.loads(streamt(tmp_path, *arguments, **case.environ).stdout)["data"]
    content = answer["text"].encode()
    page, data = visit(content), data_in(content)
    shown, cards = findings_shown(page), cards_by_urn(data)
    expected = [(title, each) for key, title in SECTIONS.items() for each in answer.get(key, ())]
    assert [(e["section"], e["ID"]) for e in shown] == [(title, e["id"]) for title, e in expected]
    assert len({each["address"] for each in shown}) == len(shown)
    for seen, (_, finding) in zip(shown, expected, strict=True):
        reader = finding["reader"]
        place = ":".join(str(finding[key]) for key in ("file", "line") if finding.get(key))
        assert (seen["name"], seen["Rule"]) == (reader["name"], finding["cause"])
        assert seen["message"] == sentence(finding["message"])
        assert (seen["Fix"], seen.get("File", "")) == (sentence(finding["fix"]), place)
        assert seen.get("Columns", []) == (finding["columns"] or [])
        assert seen.get("Owners", []) == [each.rpartition(":")[2] for each in reader["owners"]]
        assert finding.get("reason", "") in seen.get("Reason", "")
        assert all(e in seen["item"] for e in (seen["message"], place, *seen.get("Owners", ())))
        if reader["kind"] == "test":
            assert data["cards"][seen["selected"]]["name"] == reader["name"]
        elif reader["urn"] in cards:
            assert seen["selected"] == cards[reader["urn"]]
    if answer["verdict"] == "no change":
        assert not any("marks" in card for card in data["cards"])
    elif answer["verdict"] == "changed":
        page.keyboard.press("Escape")
        assert shown or any(listed(page, each) for each in ("Added", "Removed", "Changed"))


@pytest.mark.parametrize("case", CHECKS, ids=by_id)
def test_a_graph_shows_each_finding_of_check(visit, tmp_path, case):
    workspace.prepare(case, tmp_path)
    folders = workspace.input_folders(case)
    answer = json.loads(run(tmp_path, "check", *folders, "--output=json").stdout)
    graph = run(tmp_path, "graph", *folders, "--format=html")
    if graph.status:
        assert answer["errors"]
        return
    expected = {
        (title, each["id"], sentence(each["message"]))
        for title in ("Errors", "Warnings")
        for each in answer[title.lower()]
        if "id" in each
    }
    shown = findings_shown(visit(graph.stdout))
    open_ones = (each for each in shown if each["section"] in ("Errors", "Warnings"))
    assert {(each["section"], each["ID"], each["message"]) for each in open_ones} == expected


def assert_lit_as_impact_says(visit, folder):
    """For each card, each column and field, and classified data. Gives the number of columns."""
    content = page_of(folder)
    page, data = visit(content), data_in(content)
    cards, numbers = data["cards"], cards_by_urn(data)
    lineage = Lineage(each.with_error_jobs() for each in load_inputs([str(folder)], None))
    of_datasets = {number for urn, number in numbers.items() if urn.startswith("urn:li:dataset")}

    def rows_of(node, paths):
        """A field that a card does not list lights what holds it."""
        number = numbers[node["urn"]]
        names = {each["name"] for each in cards[number]["columns"]}
        found = ([each for each in (path, *holders(path)) if each in names] for path in paths)
        return {(number, each[0]) for each in found if each}

    def rows_in(seen, *keys):
        return {tuple(row) for key in keys for row in seen[key]}

    questions = []
    for number, card in enumerate(cards):
        urns = [urn for urn in numbers if numbers[urn] == number]
        if starts := {key for urn in urns for key in find_nodes(lineage, urn)}:
            questions.append((number, starts, None))
        for key in starts & lineage.datasets.keys():
            questions += ((number, {key}, each["name"]) for each in card["columns"])
    addresses = [
        "#" + urlencode({"node": cards[number]["id"]} | ({"column": path} if path else {}))
        for number, _, path in questions
    ]
    *lit, classified = lit_at(page, [*addresses, "#classified=1"])
    for (number, starts, path), address, seen in zip(questions, addresses, lit, strict=True):
        columns = path and [ColumnRef(key, path) for key in starts]
        answers = [
            impact_outcome(
                impact(lineage, starts, columns, up), lineage, "", path, up, False
            ).data()
            for up in (False, True)
        ]
        nodes = [node for each in answers for node in each["certain"]]
        certain = {number} | {numbers[each["urn"]] for each in nodes}
        possible = {numbers[node["urn"]] for each in answers for node in each["possible"]}
        assert (set(seen["certain"]), set(seen["possible"])) == (certain, possible - certain), (
            address
        )
        if path:
            # In a circle, other columns of its own card derive from it, and `impact` omits those.
            others = of_datasets - {number}
            expected = {row for node in nodes for row in rows_of(node, node["columns"])}
            assert [number, path] in seen["rows"]
            assert {row for row in rows_in(seen, "rows") if row[0] in others} == expected, address

    answer = json.loads(run(folder, "impact", "--classified", "--output=json").stdout)["data"]
    nodes = [*answer["certain"], *answer["possible"]]
    # A sink with a card of its own is lit too, for the data that passes through it.
    places = of_datasets | {numbers[each["urn"]] for each in nodes}
    for key in "certain", "possible":
        assert places.intersection(classified[key]) == {numbers[e["urn"]] for e in answer[key]}
    tests = {
        "rows": lambda held: held["certain"],
        "possibleRows": lambda held: not held["certain"],
        "masked": lambda held: held["masked"],
    }
    for key, test in tests.items():
        expected = {
            (numbers[node["urn"]], held["column"])
            for node in nodes
            for held in node["classifications"]
            if held["column"] and test(held)
        }
        assert {row for row in rows_in(classified, key) if row[0] in places} == expected
    return sum(path is not None for *_, path in questions)


def test_each_column_and_field_of_the_example_lights_what_impact_says(visit):
    assert assert_lit_as_impact_says(visit, SHOP) > 40


@pytest.mark.parametrize("case", WITH_PATHS, ids=by_id)
def test_each_column_of_a_case_lights_what_impact_says(visit, tmp_path, case):
    workspace.prepare(case, tmp_path)
    assert_lit_as_impact_says(visit, tmp_path / workspace.input_folders(case)[-1])

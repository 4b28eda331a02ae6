"""Reads what `impact` says of each source's fields, and compares it with where their marks lay."""

import json
import re
from typing import NamedTuple

from oracle.deploy.project import read_folders
from tests.oracle.pipeline.projects import DEBEZIUM
from tests.support import streamt


class Claim(NamedTuple):
    topic: str
    field: str
    place: tuple[str, str]  # A kind and a name, as the oracle reports them.
    column: str | None  # None stands for any column, key or header.
    mask: str | None = None
    is_copied: bool = False  # The unchanged value is certainly there.


def answer(folder, *arguments):
    outcome = streamt(folder, "datahub", "--output=json", *arguments)
    assert outcome.status == 0, outcome.stdout
    return json.loads(outcome.stdout)["data"]


def places_by_urn(folder):
    """Where the oracle's run keeps the data of each topic, destination and sink without one."""
    graph = answer(folder, "graph")
    connectors = {
        f"{project.name}.{name}": model.declared["sink"]["connector"]
        for project in read_folders(folder)
        for name, model in project.models.items()
        if model.kind == "sink"
    }
    nodes = {node["urn"]: node for node in graph["nodes"]}
    places = {urn: ("topic", _name(urn)) for urn, node in nodes.items() if node["kind"] == "topic"}
    for urn, node in nodes.items():
        if (sink := f"{node['catalog_id']}.{node['name']}") in connectors:
            written = [edge["to"] for edge in graph["edges"] if edge["from"] == urn]
            tables = [each for each in written if nodes[each]["kind"] == "destination"]
            is_real = connectors[sink] == DEBEZIUM
            places |= {
                each: ("table", _name(each)) if is_real else ("file", sink) for each in tables
            }
            places |= {} if tables else {urn: ("file", sink)}
    return places


def _name(urn):
    return re.fullmatch(r"urn:li:dataset:\([^,]+,(.+),\w+\)", urn)[1]


def of_classified_data(folder):
    """The claims of `impact --classified`."""
    places = places_by_urn(folder)
    return [
        Claim(
            flow["origin"]["dataset"],
            flow["origin"]["column"],
            places[flow["place"]["urn"]],
            flow["column"],
            flow["mask"],
            flow["certain"] and flow["copied"] and not flow["mask"],
        )
        for flow in answer(folder, "impact", "--classified")["flows"]
        if flow["place"]["urn"] in places
    ]


def of_each_field(folder, fields):
    """The claims of `impact --of --column`, which speaks of no mask and no copy."""
    places = places_by_urn(folder)
    urns = {place: urn for urn, place in places.items()}
    claims = []
    for topic, field in fields:
        data = answer(folder, "impact", f"--of={urns['topic', topic]}", f"--column={field}")
        reached = [(node["urn"], node["columns"] or [None]) for node in data["certain"]]
        reached += [(node["urn"], [None]) for node in data["certain"] if node["other_columns"]]
        reached += [(node["urn"], [None]) for node in data["possible"]]
        claims += [
            Claim(topic, field, places[urn], column)
            for urn, columns in reached
            for column in columns
            if urn in places
        ]
    return claims


def problems(claims, marks, found):
    """Compare in both directions. `marks` has the fields that hold each mark to be judged."""
    result = []
    for mark, fields in marks.items():
        sightings = [each for each in found if each["mark"] == mark]
        covering = [
            (claim, field)
            for topic, field in fields
            for claim in claims
            if claim.topic == topic and _holds(claim.field, field)
        ]
        name = " and ".join(f"{topic}:{field}" for topic, field in fields)
        for seen in sightings:
            is_origin = [seen["place"], seen["path"]] in fields
            naming = [claim for claim, field in covering if _names(claim, field, seen)]
            where = f"{seen['kind']} {seen['place']}, {seen['part']} {seen['path']}"
            if not naming and not is_origin:
                result.append(f"unnamed: {name} is {seen['form']} in {where}")
            elif naming and seen["form"] == "clear" and all(claim.mask for claim in naming):
                result.append(f"not masked: {name} is clear in {where}")
        copies = {
            (seen["kind"], seen["place"], seen["path"].lower())
            for seen in sightings
            if seen["form"] == "clear" and seen["is_whole"]
        }
        for claim, field in covering:
            if claim.is_copied and (*claim.place, _column(claim, field)) not in copies:
                result.append(
                    f"not copied: {name} is not in {' '.join(claim.place)}, {claim.column}"
                )
    return result


def _holds(outer, path):
    return f"{path}.".startswith(f"{outer}.")


def _column(claim, field):
    """Where a claim puts a field of its origin. DataHub lowers the case of Snowflake's columns."""
    rest = field.removeprefix(claim.field) if claim.is_copied else ""
    return f"{claim.column}{rest}".lower()


def _names(claim, field, seen):
    if claim.place != (seen["kind"], seen["place"]):
        return False
    is_anywhere = claim.column is None or seen["part"] == "header"
    return is_anywhere or _holds(_column(claim, field), seen["path"].lower())

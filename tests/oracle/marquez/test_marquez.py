"""A real Marquez shows the example, a change and its revert, by the how-to's commands."""

import itertools
import json

import pytest
import yaml

from oracle import marquez
from tests.oracle.openlineage import how_to

_TIMES = (f"2026-01-31T12:{minute:02}:00Z" for minute in itertools.count())
CLOCK = "$(date -u +%Y-%m-%dT%H:%M:%SZ)"
# Text that a shell might change on the way.
ODD = 'a\\nb %s "$HOME"  * é'


@pytest.fixture(scope="module")
def server():
    with marquez.running() as running:
        yield running


class Shop:
    """A copy of the example. With a `suffix`, it has namespaces that no other test uses."""

    def __init__(self, server, folder, suffix):
        settings = how_to.SETTINGS
        for name in ("namespace: shop", ".example", "acme-eu"):
            settings = settings.replace(name, name + suffix)
        self.server, self.folder = server, how_to.copy_example(folder, settings)
        self.namespace = f"shop{suffix}"
        self.file = folder / "checkout/stream_project.yml"

    def send(self, time=None, command=how_to.TO_MARQUEZ):
        assert CLOCK in how_to.BUILD
        build = how_to.BUILD.replace(CLOCK, time or CLOCK)
        assert how_to.shell(self.folder, build + command, MARQUEZ_URL=self.server.url) == 0

    def edit(self, change):
        """`change` gets the declarations of checkout, by name."""
        project = yaml.safe_load(self.file.read_bytes())
        change({each["name"]: each for each in project["sources"] + project["models"]})
        self.file.write_text(yaml.safe_dump(project), encoding="utf-8")

    def jobs(self):
        listed = self.server.get("namespaces", self.namespace, "jobs")["jobs"]
        return {each["name"].rpartition("/")[2]: each["name"] for each in listed}

    def shown(self):
        """Each job as the graph draws it, and each dataset in the graph, by its lower-case name."""
        jobs, datasets = {}, {}
        for job, name in self.jobs().items():
            node_id = f"job:{self.namespace}:{name}"
            graph = self.server.get("lineage", nodeId=node_id, depth=1)["graph"]
            nodes = {each["id"]: each for each in graph}
            inputs = [nodes[each["origin"]]["data"] for each in nodes[node_id]["inEdges"]]
            outputs = [nodes[each["destination"]]["data"] for each in nodes[node_id]["outEdges"]]
            datasets |= {e["name"].lower(): (e["namespace"], e["name"]) for e in inputs + outputs}
            jobs[job] = labels(self.server.get("namespaces", self.namespace, "jobs", name)) | {
                "inputs": {each["name"].lower() for each in inputs},
                "outputs": {each["name"].lower() for each in outputs},
            }
        return jobs, {name: self._dataset(*each) for name, each in datasets.items()}

    def _dataset(self, namespace, name):
        dataset = self.server.get("namespaces", namespace, "datasets", name)
        columns = {each["name"].lower(): each["type"] for each in dataset["fields"]}
        return labels(dataset) | {"columns": columns, "id": f"dataset:{namespace}:{name}"}

    def column_edges(self, datasets):
        graphs = (
            self.server.get("column-lineage", nodeId=each["id"], depth=1)["graph"]
            for each in datasets.values()
        )
        edges = set()
        for graph in graphs:
            columns = {node["id"]: column(node["data"]) for node in graph}
            edges |= {
                (columns[node["id"]], columns[edge["destination"]])
                for node in graph
                for edge in node["outEdges"]
            }
        return edges


def column(field):
    return field["dataset"].lower(), field["field"].lower()


def labels(entity):
    facets = entity["facets"]
    return {
        "type": entity["type"],
        "description": entity["description"] or None,
        "documentation": facets.get("documentation", {}).get("description") or None,
        "owners": [each["name"] for each in facets.get("ownership", {}).get("owners", ())],
        "tags": {(e["key"], e.get("field")) for e in facets.get("tags", {}).get("tags", ())},
    }


def lineage(jobs):
    return {name: (each["inputs"], each["outputs"]) for name, each in jobs.items()}


def built_lineage(shop):
    return {name: each[:2] for name, each in how_to.built_lineage(shop.folder).items()}


def a_change(declarations):
    declarations["to_support"]["from"] = "sales"
    del declarations["orders"]["security"]
    del declarations["paid_orders"]["description"], declarations["paid_orders"]["owner"]


def test_the_example_and_then_what_marquez_cannot_forget(server, tmp_path):
    shop = Shop(server, tmp_path, "")
    shop.edit(lambda declarations: declarations["payments"].update(description=ODD))
    shop.send()
    (jobs, datasets), built = shop.shown(), how_to.built_lineage(tmp_path)
    assert lineage(jobs) == built_lineage(shop)
    edges = set().union(*(each[2] for each in built.values()))
    assert shop.column_edges(datasets) == edges
    assert len(edges) > 20
    assert all(path in datasets[name]["columns"] for edge in edges for name, path in edge)
    assert {each["type"] for each in jobs.values()} == {"STREAM"}
    assert datasets["psp.payments.v1"]["description"] == ODD
    sales, table = datasets["checkout.sales.v1"], datasets["analytics.shop.paid_orders"]
    assert (sales["columns"]["order_id"], sales["owners"]) == ("BIGINT", ["team:checkout-team"])
    assert {("sensitive", None), ("sensitive", "EMAIL")} <= table["tags"]

    def another_origin(declarations):
        model = declarations["paid_orders"]
        model["sql"] = model["sql"].replace("o.country", "p.status AS country")

    shop.edit(another_origin)
    shop.send()
    added = ("psp.payments.v1", "status"), ("checkout.paid-orders.v1", "country")
    assert shop.column_edges(datasets) == edges | {added}
    assert how_to.shell(tmp_path, how_to.HIDE_JOB, MARQUEZ_URL=server.url) == 0
    assert shop.jobs().keys() == jobs.keys() - {"to_support"}


def test_a_change_and_its_revert(server, tmp_path):
    shop = Shop(server, tmp_path, "0")
    shop.send(next(_TIMES))
    original, first = shop.file.read_bytes(), shop.shown()

    shop.edit(a_change)
    shop.send(next(_TIMES))
    jobs, datasets = shop.shown()
    assert lineage(jobs) == built_lineage(shop) != lineage(first[0])
    assert "sensitive" in str(first[1]["checkout.orders.v1"])
    assert "sensitive" not in str(datasets)
    for each in (jobs["paid_orders"], datasets["checkout.paid-orders.v1"]):
        assert (each["description"], each["documentation"], each["owners"]) == (None, None, [])

    shop.file.write_bytes(original)
    shop.send(next(_TIMES))
    assert shop.shown() == first


def test_with_one_time_for_all_the_jobs_and_columns_follow_too(server, tmp_path):
    def sent():
        shop.send(time)
        jobs, datasets = shop.shown()
        assert lineage(jobs) == built_lineage(shop)
        return lineage(jobs), {name: each["columns"] for name, each in datasets.items()}

    shop, time = Shop(server, tmp_path, "1"), next(_TIMES)
    original, first = shop.file.read_bytes(), sent()
    shop.edit(a_change)
    assert sent()[0] != first[0]
    shop.file.write_bytes(original)
    assert sent() == first


def test_with_runs_alone_marquez_keeps_the_inputs_of_the_change(server, tmp_path):
    shop = Shop(server, tmp_path, "2")
    only_runs = "grep to_support events.jsonl | grep runId > runs; mv runs events.jsonl\n"
    original = shop.file.read_bytes()
    shop.send(next(_TIMES), only_runs + how_to.TO_MARQUEZ)
    shop.edit(a_change)
    shop.send(next(_TIMES), only_runs + how_to.TO_MARQUEZ)
    shop.file.write_bytes(original)
    shop.send(next(_TIMES), only_runs + how_to.TO_MARQUEZ)
    assert shop.shown()[0]["to_support"]["inputs"] == {"checkout.sales.v1"}


def test_a_refused_event_stops_the_sending_and_fails(server, tmp_path):
    event = {"eventTime": next(_TIMES), "producer": "urn:x", "job": {"namespace": "x", "name": "j"}}
    event["schemaURL"] = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/JobEvent"
    for lines, is_sent in (["{", json.dumps(event)], False), ([json.dumps(event)], True):
        (tmp_path / "events.jsonl").write_text("\n".join(lines) + "\n", encoding="ascii")
        assert (how_to.shell(tmp_path, how_to.TO_MARQUEZ, MARQUEZ_URL=server.url) == 0) == is_sent
        assert ("x" in [e["name"] for e in server.get("namespaces")["namespaces"]]) == is_sent

"""`diff` finds a new flow exactly if a plain simulation of the two versions does.

The simulation knows only copies, concatenations, masks and a sink's filter. The two versions of a
project give every model's column another name, which must make no difference.
"""

import json
import random

import pytest

from streamt_datahub.review.diff import review
from streamt_datahub.workspace.inputs import load_inputs
from tests.support import write

COLUMNS = "a", "b", "c", "d"
EXPOSURE = {"redact": 1, "hash": 2, "tokenize": 2, "partial": 3, None: 4}
WIDTH, MODELS, SINKS = 3, 3, 2
DROP = "org.apache.kafka.connect.transforms.ReplaceField$Value"


def draw_item(draw, width):
    """The positions of the input columns that an output is made of, and its mask."""
    if draw.random() < 0.3:
        return (draw.randrange(width),), draw.choice(list(EXPOSURE)[:-1])
    return tuple(draw.sample(range(width), draw.choice([1, 1, 2]))), None


def draw_sink(draw):
    return draw.randrange(MODELS), draw.choice([None, *range(WIDTH)]), draw.choice("hhg")


def draw_project(draw):
    """Each model reads the source (-1) or an earlier model."""
    models = [
        (draw.randrange(-1, number), [draw_item(draw, WIDTH) for _ in range(WIDTH)])
        for number in range(MODELS)
    ]
    return set(draw.sample(COLUMNS, 2)), models, [draw_sink(draw) for _ in range(SINKS)]


def edited(draw, project):
    classified, models, sinks = project
    models, sinks = [(read, list(items)) for read, items in models], list(sinks)
    if draw.random() < 0.7:
        read, items = draw.choice(models)
        items[draw.randrange(WIDTH)] = draw_item(draw, len(COLUMNS) if read < 0 else WIDTH)
    if draw.random() < 0.3:
        sinks[draw.randrange(SINKS)] = draw_sink(draw)
    return classified | {draw.choice(COLUMNS)}, models, sinks


def simulate(project):
    """How much of each origin each table on each host gets."""
    _, models, sinks = project
    topics = {-1: [{name: EXPOSURE[None]} for name in COLUMNS]}
    for number, (read, items) in enumerate(models):
        topics[number] = [{} for _ in items]
        for value, (positions, mask) in zip(topics[number], items, strict=True):
            for origin, shown in (pair for at in positions for pair in topics[read][at].items()):
                value[origin] = max(value.get(origin, 0), min(shown, EXPOSURE[mask]))
    flows = {}
    for table, (read, dropped, host) in enumerate(sinks):
        for position, value in enumerate(topics[read]):
            for origin, shown in value.items() if position != dropped else ():
                flows[origin, table, host] = max(flows.get((origin, table, host), 0), shown)
    return flows


def written(folder, project, prefix):
    classified, models, sinks = project
    names, declared = {-1: COLUMNS}, []
    for number, (read, items) in enumerate(models):
        names[number] = [f"{prefix}{number}_{position}" for position in range(WIDTH)]
        values = (" || ".join(names[read][at] for at in positions) for positions, _ in items)
        inner = ", ".join(map("{} AS {}".format, values, names[number]))
        table = '{{ source("raw") }}' if read < 0 else f'{{{{ ref("m{read}") }}}}'
        masks = zip(names[number], (mask for _, mask in items), strict=True)
        policies = [{"mask": {"column": name, "method": mask}} for name, mask in masks if mask]
        sql = f"SELECT {', '.join(names[number])} FROM (SELECT {inner} FROM {table})"
        model = {"name": f"m{number}", "materialized": "flink", "sql": sql}
        declared.append(model | {"security": {"policies": policies}})
    for table, (read, dropped, host) in enumerate(sinks):
        config = {
            "connection.url": f"jdbc:postgresql://{host}/db",
            "table.name.format": f"t{table}",
        }
        if dropped is not None:
            config |= {"transforms": "d", "transforms.d.type": DROP}
            config["transforms.d.exclude"] = names[read][dropped]
        sink = {"connector": "jdbc-sink", "config": config}
        declared.append({"name": f"s{table}", "from": f"m{read}", "sink": sink})
    columns = [
        {
            "name": name,
            "type": "STRING",
            "classification": "sensitive" if name in classified else None,
        }
        for name in COLUMNS
    ]
    sources = [{"name": "raw", "topic": "raw", "columns": columns}]
    document = {"project": {"name": "shop"}, "sources": sources, "models": declared}
    return load_inputs([str(write(folder, json.dumps(document)))], None)


@pytest.mark.parametrize("seed", range(4))
def test_a_flow_is_new_exactly_if_more_of_its_origin_arrives(tmp_path, seed):
    draw, outcomes = random.Random(seed), set()
    for number in range(40):
        old = draw_project(draw)
        new = edited(draw, old)
        then = simulate(old)
        expected = {
            (f"raw.{origin}", f"s{table}")
            for (origin, table, host), shown in simulate(new).items()
            if origin in new[0]
            if (before := then.get((origin, table, host))) is not None or shown == EXPOSURE[None]
            if shown > (before or 0)
        }
        versions = (
            written(tmp_path / f"o{number}", old, "x"),
            written(tmp_path / f"n{number}", new, "y"),
        )
        findings = review(*versions, [], []).section("sensitive")
        found = {(origin, each.reader.name) for each in findings for origin in each.data["origins"]}
        assert found == expected, (old, new)
        outcomes.add(bool(found))
    assert outcomes == {False, True}

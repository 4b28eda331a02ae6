"""Projects for the page's tests, and ways to make a page of them."""

import json
import random
import re
import shutil

from tests.support import CORPUS, streamt, write

SHOP = CORPUS.parent / "examples/shop"


def run(folder, *arguments):
    return streamt(folder, "datahub", *map(str, arguments))


def page_of(folder, *options):
    outcome = run(folder, "graph", "--format=html", *options)
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout


def data_in(page):
    return json.loads(re.search(rb'id="data">(.*?)</script>', page)[1])


def edited_shop(folder, *edits):
    """A copy of the example, in which each edit replaces a text in a project's file."""
    shutil.copytree(SHOP, folder)
    for project, old, new in edits:
        file = folder / project / "stream_project.yml"
        text = file.read_text(encoding="utf-8")
        assert old in text
        file.write_text(text.replace(old, new), encoding="utf-8")
    return folder


def model(name, sql, **keys):
    return {"name": name, "materialized": "flink", "sql": sql, **keys}


def write_project(folder, name, **sections):
    return write(folder, json.dumps({"project": {"name": name}, **sections}))


def write_random(folder, projects, models, seed=0):
    """Projects of `models` models each, which join recent topics and read each other's."""
    chance = random.Random(seed)
    columns = [
        {"name": "id", "type": "BIGINT"},
        {"name": "email", "type": "STRING", "classification": "sensitive"},
        {"name": "amount", "type": "INT"},
    ]
    for team in range(projects):
        sources = [{"name": "raw", "topic": f"raw.{team}", "columns": columns}]
        # Any project may read any other, so some read each other in a circle.
        for other in {chance.randrange(projects) for _ in range(2)} - {team}:
            topic = f"team_{other}_model_{chance.randrange(models)}"
            sources.append({"name": f"from_{other}", "topic": topic, "columns": columns})
        tables = [f'{{{{ source("{each["name"]}") }}}}' for each in sources]
        written = []
        for number in range(models):
            name, (left, right) = f"team_{team}_model_{number}", chance.choices(tables[-9:], k=2)
            sql = f"SELECT id, email, amount FROM {left}"
            if left != right and chance.random() < 0.35:
                sql = f"SELECT a.id, a.email, b.amount FROM {left} a JOIN {right} b ON a.id = b.id"
            written.append(model(name, sql, owner=f"team-{team}"))
            tables.append(f'{{{{ ref("{name}") }}}}')
        write_project(folder / f"team_{team}", f"team_{team}", sources=sources, models=written)
    return folder


def changed_shop(folder):
    """The example with a column dropped and one retyped, a model added and a sink removed."""
    text = (SHOP / "checkout/stream_project.yml").read_text(encoding="utf-8")
    support = text[text.index("  - name: to_support") : text.index("tests:")]
    added = model("cards", 'SELECT card_last4 FROM {{ ref("paid_orders") }}')
    api = {"name": "fraud_api", "type": "api", "consumes": [{"ref": "cards"}]}
    return edited_shop(
        folder,
        ("checkout", support, f"  - {json.dumps(added)}\n"),
        ("checkout", "exposures:\n", f"exposures:\n  - {json.dumps(api)}\n"),
        ("checkout", "CAST(total_cents AS BIGINT) AS total_cents,", ""),
        ("checkout", "        - {name: total_cents, type: BIGINT}\n", ""),
        ("checkout", "{name: status, type: STRING}", "{name: status, type: CHAR(8)}"),
    )

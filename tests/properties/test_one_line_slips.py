"""Indent, dedent or misspell one line of an example: the same bytes, a warning or an error."""

import json
import re
import shutil
from itertools import product
from textwrap import indent

import pytest
import yaml

from streamt_datahub import ExportError
from tests.support import CORPUS, SHOP, exported, write

EXAMPLES = sorted(path.parent.name for path in CORPUS.glob("valid/examples/*/case.json"))
KEY = re.compile(r"[ -]*(\w+):(?: |$)")

# The slips that stay silent, by example: the start of the line as it was.
REMAINING = {
    # An optional param that is two letters off looks like one that was meant for another macro.
    "ad-auctions": {"accounts:", "distinct:"},
    # A misspelt param leaves the merged one that it was to override, which is a correct project.
    "mobile-network": {"counters:"},
    # An owner of several words, indented into a description, reads as a line of its prose.
    "rail-punctuality": {"owner:"},
}

# What a model may hold, to be followed by each key that changes its export.
BLOCKS = [
    "flink:\n  parallelism: 2",
    "columns:\n  - name: id",
    "columns:\n- name: id",
    "security:\n  classification:\n    id: public",
    "security:\n  policies:\n    - mask:\n        column: id",
    "ownership:\n  mode: managed",
    "advanced:\n  flink:\n    parallelism: 2",
    "topic:\n  config:\n    retention.ms: 1",
    "contract:\n  columns:\n    - name: id",
    "tags:\n  - gold",
    "flink:",
    "description: >\n  Text.",
    "description: |-\n  Text.",
    "sql: |\n  SELECT id FROM {{ source('raw') }}",
    "sql: >-\n  SELECT id FROM {{ source('raw') }}",
    "macro: m\nparams:\n  table: raw",
]
KEYS = [
    "sql: SELECT id FROM {{ source('raw') }}",
    "sql: |\n  SELECT id FROM {{ source('raw') }}",
    "macro: m",
    "materialized: flink",
    "executor: flink",
    "description: Paid orders.",
    "topic: {name: paid}",
    "topic:\n  name: paid",
    "gateway:\n  virtual_topic:\n    name: paid",
    "contract: {}",
    "contract:\n  enforced: false",
    "advanced:\n  topic:\n    name: paid",
    "from:\n  - source: raw\nsink:\n  connector: jdbc-sink",
]


def slips(line):
    """Each way to get the line wrong."""
    for spaces in 2, 4, 6:
        yield " " * spaces + line
        if line.startswith(" " * spaces):
            yield line[spaces:]
    if key := KEY.match(line):
        start, end = key.span(1)
        yield line[: end - 1] + line[end:]
        yield f"{line[:start]}qq{line[start:]}"


def lines_inside_text(text):
    """To move one of these changes a value, which no reader could know to be wrong."""
    inside = set()
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            inside.update(
                range(event.start_mark.line + 1, event.end_mark.line + (event.end_mark.column > 0))
            )
    return inside


def outcome(folder, env=None):
    """The bytes and the general warnings, or None for a refusal."""
    try:
        result = exported(folder, env=env)
    except ExportError as error:
        assert error.location != "internal"  # noqa: PT017
        return None
    # One warning stands for every place with its cause, so a further place counts as news.
    doubts = [each for each in result.warnings if each.code == "W000_WARNING"]
    return result.content, {(each, count) for each in doubts for count in range(len(each._places))}


def is_silent(right, wrong):
    return wrong is not None and wrong[0] != right[0] and wrong[1] <= right[1]


def silent_slips(folder, env):
    """Each line that can be wrong so that the bytes change, with no error and no new warning."""
    right = outcome(folder, env)
    assert right
    for path in sorted(folder.rglob("*.y*ml")):
        original = path.read_bytes()
        lines = original.decode("utf-8-sig").splitlines()
        inside = lines_inside_text(original)
        for number, line in enumerate(lines):
            if number in inside or not line.strip() or line.lstrip().startswith("#"):
                continue
            for wrong in slips(line):
                changed = [*lines[:number], wrong, *lines[number + 1 :], ""]
                path.write_bytes("\n".join(changed).encode())
                if is_silent(right, outcome(folder, env)):
                    yield line
        path.write_bytes(original)


@pytest.mark.parametrize(
    "name",
    [
        name if name == "payments" else pytest.param(name, marks=pytest.mark.slow)
        for name in EXAMPLES
    ],
)
def test_no_slip_in_an_example_is_silent(tmp_path, monkeypatch, name):
    example = CORPUS / "valid/examples" / name
    case = json.loads((example / "case.json").read_bytes())
    env = case["options"].get("env")
    monkeypatch.setenv("STREAMT_ENV", case.get("environ", {}).get("STREAMT_ENV", ""))
    folder = shutil.copytree(example / "project", tmp_path / "project")
    assert {line.split()[0] for line in silent_slips(folder, env)} == REMAINING.get(name, set())


@pytest.mark.parametrize("block", BLOCKS, ids=range(len(BLOCKS)))
def test_no_key_vanishes_into_the_block_above_it(tmp_path, block):
    def model(*parts):
        text = indent("\n".join(parts), "    ")
        project = f"runtime: {{conduktor: {{gateway: {{}}}}}}\n{SHOP}models:\n  - name: a\n{text}\n"
        template = "SELECT id FROM {{ source(table | default('raw')) }}"
        return outcome(write(tmp_path, project, {"macros/m.sql.j2": template}))

    silent, tried = set(), 0
    for key, first in product(KEYS, ("key: id", KEYS[0])):
        if right := model(first, block, key):
            assert all("is not a sink" in each.message for each, _ in right[1])  # No false alarm.
            for spaces in "  ", "    ", "      ":
                tried += 1
                for wrong in spaces + key, indent(key, spaces):
                    if is_silent(right, model(first, block, wrong)):
                        silent.add(key)
    assert tried
    # In a column, a description is the column's own.
    assert silent == (
        {"description: Paid orders."} if "- " in block and "tags" not in block else set()
    )

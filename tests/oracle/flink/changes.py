"""Random changes to the workspaces of teams.py. Each edits in place, and says what it did."""

import copy
import json
import random
import re

from tests.oracle.flink.teams import AVRO_TYPES, COLUMNS, PROJECTS, paths, sql_type

_NAMES = [path for path, _ in paths(COLUMNS)]


def change(teams, seed):
    """A changed copy, and one or two edits, each as its kind and what it was done to."""
    chance, teams, edits = random.Random(seed), copy.deepcopy(teams), []
    count = chance.choice([1, 1, 1, 2])
    while len(edits) < count:
        [edit] = chance.choices(list(_EDITS), _EDITS.values())
        if done := edit(teams, chance):
            edits.append(done)
    return teams, edits


def _pick(teams, chance, *kinds):
    found = [(name, node) for name, node in teams.nodes.items() if node.kind in kinds]
    return chance.choice(found) if found else (None, None)


def _some_projects(chance, first):
    """Those that take part in a change: all, as in a careful one, or perhaps not."""
    return PROJECTS if chance.random() < 0.5 else {first, chance.choice(PROJECTS)}


def _rows(columns):
    """Each ROW inside the columns."""
    for kind in columns.values():
        kind = kind[0] if isinstance(kind, list) else kind
        if isinstance(kind, dict):
            yield kind
            yield from _rows(kind)


def _edit_row(row, chance, new):
    name, verb = chance.choice(list(row)), chance.choice(["add", "drop", "rename", "retype"])
    if verb == "add" and new not in row:
        row[new] = copy.deepcopy(COLUMNS.get(new, "INT"))
    elif verb == "drop" and len(row) > 1:
        del row[name]
    elif verb == "rename":
        renamed = {f"{each}_2" if each == name else each: kind for each, kind in row.items()}
        row.clear()
        row.update(renamed)
    elif verb == "retype":
        row[name] = chance.choice([kind for kind in AVRO_TYPES if kind != row[name]])
    else:
        return None
    return verb


def _source_column(teams, chance):
    name, node = _pick(teams, chance, "declared", "avro")
    verb = _edit_row(node.columns, chance, chance.choice(list(COLUMNS)))
    return verb and (f"{verb} a column", name)


def _source_field(teams, chance):
    name, node = _pick(teams, chance, "declared", "avro")
    rows = list(_rows(node.columns))
    verb = rows and _edit_row(chance.choice(rows), chance, "extra")
    return verb and (f"{verb} a field", name)


def _output(teams, chance):
    name, node = _pick(teams, chance, "flink")
    if not node:
        return None
    verb, new = (
        chance.choice(["add", "drop", "drop", "rename", "retype"]),
        chance.choice(list(COLUMNS)),
    )
    branches = node.branches if chance.random() < 0.7 else [chance.choice(node.branches)]
    at = chance.randrange(len(branches[0].items))
    if verb == "add":
        for each in branches:
            each.items.append(f"CAST(NULL AS {sql_type(COLUMNS[new])}) AS {new}")
        return "add an output", name
    if any("*" in "".join(each.items) or len(each.items) <= max(at, 1) for each in branches):
        return None
    kind = chance.choice(["STRING", "BIGINT", "BOOLEAN", "DECIMAL(10, 2)", "TIMESTAMP(3)"])
    for items in (each.items for each in branches):
        value, alias = re.fullmatch(r"(.*?)(?: AS (\w+))?", items[at]).groups()
        alias = alias or value.rpartition(".")[2]
        items[at : at + 1] = {
            "drop": [],
            "rename": [f"{value} AS {alias}_2"],
            "retype": [f"CAST(CAST({value} AS STRING) AS {kind}) AS {alias}"],
        }[verb]
    return f"{verb} an output", name


def _widen_an_input(teams, chance):
    """An input of a join, a UNION or an UNNEST gains a name that the reader uses, or a field."""
    _, reader = _pick(teams, chance, "flink")
    name = chance.choice(reader.inputs)
    node, used = teams.nodes.get(name), [each for each in COLUMNS if each in reader.sql]
    if not node or not used or not re.search("JOIN|UNION", reader.sql):
        return None
    new = chance.choice(used)
    if not node.branches and (rows := list(_rows({new: node.columns.get(new)}))):
        chance.choice(rows)["extra"] = "INT"
        return "add a field", name
    if new in node.columns or node.kind == "virtual":
        return None
    node.columns[new] = copy.deepcopy(COLUMNS[new])
    for each in node.branches:
        each.items.append(f"CAST(NULL AS {sql_type(COLUMNS[new])}) AS {new}")
    return "add an output" if node.branches else "add a column", name


def _new_read(teams, chance):
    """A reader starts to name a column, which its input may lack."""
    name, node = _pick(teams, chance, "flink", "virtual")
    source = teams.nodes.get(chance.choice(node.inputs))
    names = [path for path, _ in paths(source.columns)] if source else _NAMES
    path = chance.choice(chance.choice([names, _NAMES]))
    chance.choice(node.branches).conditions.append(f"{path} IS NOT NULL")
    return "read a column", name


def _declared_list(teams, chance):
    """A source that is a neighbour's model gains a list, loses it, or has a column less in it."""
    (project, name), link = chance.choice(list(teams.links.items()))
    if name not in teams.nodes or (project, name) not in teams.links:
        return None
    if link.listed and chance.random() < 0.3:
        link.listed = None
    else:
        link.listed = copy.deepcopy(link.listed or teams.nodes[name].columns)
        del link.listed[chance.choice(list(link.listed))]
    return "change a declared list", name


def _promise(teams, chance):
    """A contract, an exposure or a test gains a column, which may not be there."""
    name, node = _pick(teams, chance, "flink", "virtual")
    if teams.checks and chance.random() < 0.5:
        name, check = chance.choice(list(teams.checks.items()))
        check.columns = list(dict.fromkeys([*check.columns, chance.choice(list(COLUMNS))]))
    else:
        column, kind = chance.choice(list(chance.choice([node.columns, COLUMNS]).items()))
        node.contract = (node.contract or {}) | {column: copy.deepcopy(kind)}
    return "promise a column", name


def _rename_everywhere(teams, chance):
    _, source = _pick(teams, chance, "declared", "avro")
    old = chance.choice(list(paths(source.columns)))[0].rpartition(".")[2]
    projects = _some_projects(chance, source.project)

    def renamed(value):
        return json.loads(re.sub(rf"\b{old}\b", f"{old}_3", json.dumps(value)))

    for node in (each for each in teams.nodes.values() if each.project in projects):
        node.columns, node.contract = renamed(node.columns), renamed(node.contract)
        for select in node.branches:
            vars(select).update(renamed(vars(select)))
    for (project, _), link in teams.links.items():
        link.listed = renamed(link.listed) if project in projects else link.listed
    for check in (each for each in teams.checks.values() if each.project in projects):
        check.columns = renamed(check.columns)
    return "rename in several projects", old


def _move_topic(teams, chance):
    name, node = _pick(teams, chance, "flink", "virtual")
    node.topic += ".v2"
    for project in _some_projects(chance, node.project):
        if link := teams.links.get((project, name)):
            link.topic = node.topic
    return "move a topic", name


def _move_instance(teams, chance):
    if not teams.instances:
        return None
    projects = sorted(_some_projects(chance, chance.choice(PROJECTS)))
    teams.instances |= dict.fromkeys(projects, "other")
    return "move an instance", " ".join(projects)


def _drop_model(teams, chance):
    """Drops a model, and what refers to it in its own project, which would not build otherwise."""
    name, node = _pick(teams, chance, "flink", "virtual")
    if not any(name == linked for _, linked in teams.links) and chance.random() < 0.7:
        return None
    dropped = {name}
    for other, each in list(teams.nodes.items()):
        if other == name or (each.project == node.project and dropped.intersection(each.inputs)):
            dropped.add(other)
            del teams.nodes[other]
    for other, check in list(teams.checks.items()):
        if check.project == node.project and check.target in dropped:
            del teams.checks[other]
    return "drop a model", name


_EDITS = {
    _source_column: 8, _source_field: 6, _output: 12, _new_read: 2, _declared_list: 1, _promise: 1,
    _rename_everywhere: 2, _move_topic: 1.5, _move_instance: 1.5, _drop_model: 3,
    _widen_an_input: 25,
}  # fmt: skip

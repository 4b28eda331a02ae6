"""Random workspaces of three projects that read each other, as files and as Flink's tables.

A type is its text, a dict for a ROW, or a list of one type for an array. In SQL, `@name` is a
source or a model. A project reads another's model through a source of the same name.
"""

import json
import random
import re
from dataclasses import dataclass, field

PROJECTS = ("north", "east", "west")
COLUMNS = {
    "id": "INT", "qty": "INT", "km": "INT", "total": "BIGINT", "price": "DOUBLE", "score": "DOUBLE",
    "city": "STRING", "email": "STRING", "note": "STRING", "paid": "BOOLEAN",
    "addr": {"zip": "INT", "street": "STRING", "geo": {"lat": "DOUBLE", "lon": "DOUBLE"}},
    "buyer": {"id": "INT", "nick": "STRING"},
    "items": [{"sku": "STRING", "units": "INT"}],
    "tags": ["STRING"],
}  # fmt: skip
AVRO_TYPES = {"BIGINT": "long", **{t: t.lower() for t in ("INT", "DOUBLE", "STRING", "BOOLEAN")}}
_NUMBERS = ("INT", "BIGINT", "DOUBLE")


@dataclass
class Select:
    items: list
    source: str
    conditions: list = field(default_factory=list)
    group: str = ""

    def __str__(self):
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"SELECT {', '.join(self.items)} FROM {self.source}{where}{self.group}"


@dataclass
class Node:
    """An outermost source, of kind `declared` or `avro`, or a model: `flink` or `virtual`."""

    project: str
    kind: str
    topic: str
    # Of a model, those that it had when it was made.
    columns: dict
    branches: list = field(default_factory=list)
    # The inputs that a `*` covers.
    stars: tuple = ()
    contract: dict | None = None

    @property
    def sql(self):
        return " UNION ALL ".join(map(str, self.branches))

    @property
    def inputs(self):
        return list(dict.fromkeys(re.findall(r"@(\w+)", self.sql)))


@dataclass
class Link:
    """A source that is another project's model."""

    topic: str
    is_virtual: bool
    listed: dict | None


@dataclass
class Check:
    """An exposure or a test."""

    project: str
    target: str
    columns: list


@dataclass
class Teams:
    # Each project's platform instance. Empty if the projects have no datahub.yml.
    instances: dict
    nodes: dict = field(default_factory=dict)
    # By project and name.
    links: dict = field(default_factory=dict)
    checks: dict = field(default_factory=dict)

    def topic(self, project, name):
        """What tells apart the topic that a project knows by this name."""
        known = self.links.get((project, name)) or self.nodes[name]
        is_virtual = known.is_virtual if isinstance(known, Link) else known.kind == "virtual"
        return f"{'gateway' if is_virtual else self.instances.get(project)}/{known.topic}"

    def selected(self, project, name):
        """A Flink job's ref() to a virtual topic has only the columns of its SELECT list."""
        node = self.nodes.get(name)
        is_ref = node and node.kind == "virtual" and node.project == project
        return node.branches[0].items if is_ref and node.branches[0].items != ["*"] else None

    def is_open(self, name):
        """Whether a topic may hold more than is declared: a list closes only Flink's table."""
        node = self.nodes.get(name)
        if node is None or node.kind != "flink":
            return bool(node) and (node.kind == "declared" or any(map(self.is_open, node.inputs)))
        return any(self.has_open_table(node, each) for each in node.stars)

    def has_open_table(self, node, name):
        link = self.links.get((node.project, name))
        is_listed = link.listed if link else self.nodes[name].kind == "declared"
        is_listed = is_listed or self.selected(node.project, name)
        return self.is_open(name) and not (is_listed and node.kind == "flink")


def sql_type(kind):
    if isinstance(kind, dict):
        return f"ROW<{', '.join(f'{name} {sql_type(each)}' for name, each in kind.items())}>"
    return f"ARRAY<{sql_type(kind[0])}>" if isinstance(kind, list) else kind


def paths(columns):
    """Each column, and each field that a dot reaches, with its type."""
    for name, kind in columns.items():
        yield name, kind
        if isinstance(kind, dict):
            yield from ((f"{name}.{path}", inner) for path, inner in paths(kind))


def generate(seed):
    chance = random.Random(seed)
    teams = Teams(dict.fromkeys(PROJECTS, "main") if chance.random() < 0.6 else {})
    for number, project in enumerate(PROJECTS):
        names = ["id", *chance.sample(list(COLUMNS)[1:], 5)]
        columns = json.loads(json.dumps({name: COLUMNS[name] for name in names}))
        if number and chance.random() < 0.4:  # For a UNION of two stars.
            columns = json.loads(json.dumps(teams.nodes["s0"].columns))
        kind = chance.choice(["declared", "declared", "avro"])
        teams.nodes[f"s{number}"] = Node(project, kind, f"raw.{number}", columns)
    for number in range(10):
        _Writer(teams, chance, PROJECTS[number % 3], f"m{number}").add_model()
    targets = [(node.project, name) for name, node in teams.nodes.items() if node.branches]
    for name in ("exposure0", "exposure1", "test0", "test1"):
        project, target = chance.choice([*targets, *teams.links])
        columns = list(teams.nodes[target].columns)
        teams.checks[name] = Check(project, target, chance.sample(columns, min(2, len(columns))))
    return teams


class _Writer:
    """Writes one model. Each shape returns the branches, and fills `outputs` and `stars`."""

    def __init__(self, teams, chance, project, name):
        self.teams, self.chance, self.project, self.name = teams, chance, project, name
        self.outputs, self.stars = {}, []

    def add_model(self):
        chance, nodes = self.chance, self.teams.nodes
        shapes = [
            self.star,
            self.plain,
            self.join,
            self.union,
            self.unnest,
            self.group,
            self.virtual,
        ]
        [shape] = chance.choices(shapes, [5, 3, 4, 3, 3, 2, 2])
        first = self.input()
        branches = shape(first, self.table(first, shape == self.virtual))
        kind = "virtual" if shape == self.virtual else "flink"
        node = Node(self.project, kind, f"t.{self.name}", self.outputs, branches, tuple(self.stars))
        if chance.random() < 0.25:
            node.contract = self.some(self.outputs, 2)
        nodes[self.name] = node

    def input(self, like=None):
        nodes = self.teams.nodes
        names = [n for n, each in nodes.items() if each.branches or each.project == self.project]
        alike = [n for n in names if like and list(nodes[n].columns.items()) == list(like.items())]
        name = self.chance.choice(alike or names)
        node, key = nodes[name], (self.project, name)
        if node.project != self.project and key not in self.teams.links:
            listed = self.some(node.columns, 4) if self.chance.random() < 0.25 else None
            self.teams.links[key] = Link(node.topic, node.kind == "virtual", listed)
        return name

    def table(self, name, is_record=False):
        link = self.teams.links.get((self.project, name))
        columns = self.teams.nodes[name].columns
        if not is_record and (selected := self.teams.selected(self.project, name)):
            return {each: columns[each] for each in selected}
        return (link and not is_record and link.listed) or columns

    def some(self, columns, count):
        names = self.chance.sample(list(columns), min(count, len(columns)))
        return json.loads(json.dumps({name: columns[name] for name in names}))

    def uses(self, path, kind):
        """Expressions of a column, each with its type."""
        if kind in _NUMBERS:
            return [(f"{path} + 1", kind), (f"{path} > 5", "BOOLEAN"), (f"ABS({path})", kind)]
        if kind == "STRING":
            return [(f"UPPER({path})", kind), (f"{path} LIKE 'a%'", "BOOLEAN")]
        if isinstance(kind, list):
            return [(f"CARDINALITY({path})", "INT"), (f"{path}[1]", kind[0])]
        return [(f"NOT {path}" if kind == "BOOLEAN" else f"{path} IS NULL", "BOOLEAN")]

    def items(self, columns, count, spelled=str):
        found = []
        for path, kind in self.some(dict(paths(columns)), count).items():
            text, name = spelled(path), path.rpartition(".")[2]
            if self.chance.random() < 0.3 or name in self.outputs:
                casts = [(f"CAST({text} AS STRING)", "STRING")] * isinstance(kind, str)
                text, kind = self.chance.choice([*self.uses(text, kind), *casts])
                name = f"{self.name}_{len(self.outputs)}"
                text += f" AS {name}"
            self.outputs[name] = kind
            found.append(text)
        return found

    def conditions(self, columns, spelled=str):
        path, kind = self.chance.choice(list(paths(columns)))
        found = [text for text, each in self.uses(spelled(path), kind) if each == "BOOLEAN"]
        return found[: self.chance.random() < 0.4]

    def virtual(self, name, columns):
        self.outputs = dict(columns)
        items = self.chance.choice([["*"], list(self.some(columns, 2))])
        return [Select(items, f"@{name}", self.conditions(columns))]

    def star(self, name, columns):
        self.outputs, self.stars = dict(columns), [name]
        items = ["*", *self.items(columns, self.chance.choice([0, 0, 1]))]
        return [Select(items, f"@{name}", self.conditions(columns))]

    def plain(self, name, columns):
        source = f"@{name}"
        if self.chance.random() < 0.25:
            source, self.stars = f"(SELECT * FROM {source}) AS x", [name]
        return [Select(self.items(columns, 5), source, self.conditions(columns))]

    def join(self, name, left):
        other = self.input()
        right = self.table(other)
        keys = [(p, q) for p in left for q in right if left[p] == right[q] in (*_NUMBERS, "STRING")]
        if not keys:
            return self.plain(name, left)

        def spelling(alias, rest):
            return lambda path: f"{alias}.{path}" if path.split(".")[0] in rest else path

        x, y = spelling("x", right), spelling("y", left)
        p, q = self.chance.choice([(p, q) for p, q in keys if p == q] or keys)
        link = f"USING ({p})" if p == q and self.chance.random() < 0.3 else f"ON {x(p)} = {y(q)}"
        if self.chance.random() < 0.25:
            self.outputs, self.stars = dict(left), [name]
        items = ["x.*"] if self.stars else self.items(left, 3, x)
        source = f"@{name} AS x JOIN @{other} AS y {link}"
        return [Select(items + self.items(right, 2, y), source, self.conditions(right, y))]

    def union(self, name, columns):
        other = self.input(columns)
        if list(self.table(other).items()) != list(columns.items()):
            other = name
        is_star = self.chance.random() < 0.6
        self.outputs = dict(columns) if is_star else self.some(columns, 4)
        second = ["*"] if is_star and self.chance.random() < 0.5 else list(self.outputs)
        self.stars = [name] * is_star + [other] * (second == ["*"])
        first = Select(["*"] if is_star else list(self.outputs), f"@{name}")
        return [first, Select(second, f"@{other}", self.conditions(columns))]

    def unnest(self, name, columns):
        arrays = [(path, kind[0]) for path, kind in paths(columns) if isinstance(kind, list)]
        if not arrays:
            return self.plain(name, columns)
        path, element = self.chance.choice(arrays)
        fields, alias = element if isinstance(element, dict) else {"tag": element}, "e"
        if fields is not element or self.chance.random() < 0.3:
            fields = {f"{self.name}_{each}": kind for each, kind in fields.items()}
            alias += f" ({', '.join(fields)})"
        items = self.items(fields, 2, "e.{}".format) + self.items(columns, 3, "x.{}".format)
        return [Select(items, f"@{name} AS x CROSS JOIN UNNEST(x.{path}) AS {alias}")]

    def group(self, name, columns):
        keys = [each for each, kind in columns.items() if isinstance(kind, str)]
        if not keys:
            return self.plain(name, columns)
        key = self.chance.choice(keys)
        items, self.outputs = [key], {key: columns[key]}
        for path, kind in self.some(dict(paths(columns)), 2).items():
            calls = ["SUM", "AVG", "MAX"] if kind in _NUMBERS else ["MAX"] * (kind == "STRING")
            output = f"{self.name}_{len(items)}"
            items.append(f"{self.chance.choice(calls or ['COUNT'])}({path}) AS {output}")
            self.outputs[output] = kind if calls else "BIGINT"
        return [Select(items, f"@{name}", self.conditions(columns), f" GROUP BY {key}")]


def write(teams, folder):
    for project in PROJECTS:
        (folder / project).mkdir(parents=True, exist_ok=True)
        text = json.dumps(_project(teams, project), indent=1)
        (folder / project / "stream_project.yml").write_text(text, encoding="utf-8")
        if teams.instances:
            settings = {"catalog_id": project, "fabric": "PROD"}
            settings["kafka"] = {"instance": teams.instances[project]}
            settings["gateway"] = {"platform": "conduktor", "instance": "edge"}
            (folder / project / "datahub.yml").write_text(json.dumps(settings), encoding="utf-8")


def _project(teams, project):
    def listed(columns):
        return [{"name": name, "type": sql_type(kind)} for name, kind in columns.items()]

    def call(name):
        return "source" if (project, name) in teams.links or name[0] == "s" else "ref"

    found = {"sources": [], "models": [], "exposures": [], "tests": []}
    for (reader, name), link in teams.links.items():
        columns = {"columns": listed(link.listed)} if link.listed else {}
        found["sources"] += [{"name": name, "topic": link.topic, **columns}] * (reader == project)
    for name, node in teams.nodes.items():
        sql = re.sub(r"@(\w+)", lambda each: f"{{{{ {call(each[1])}('{each[1]}') }}}}", node.sql)
        entry = {
            "declared": {"topic": node.topic, "columns": listed(node.columns)},
            "flink": {"materialized": "flink", "topic": {"name": node.topic}, "sql": sql},
            "virtual": {"gateway": {"virtual_topic": {"name": node.topic}}, "sql": sql},
        }.get(node.kind)
        entry = entry or {"topic": node.topic, "schema": {"definition": _avro_text(node.columns)}}
        entry |= {"contract": {"columns": listed(node.contract)}} if node.contract else {}
        if node.project == project:
            found["models" if sql else "sources"].append({"name": name, **entry})
    for name, check in teams.checks.items():
        if check.project == project and name.startswith("test"):
            entry = {
                "model": check.target,
                "assertions": [{"not_null": {"columns": check.columns}}],
            }
            found["tests"].append({"name": name, "type": "sample", **entry})
        elif check.project == project:
            entry = {"consumes": [{call(check.target): check.target}], "type": "application"}
            columns = [{"name": each} for each in check.columns]
            found["exposures"].append({"name": name, "columns": columns, **entry})
    runtime = {"conduktor": {"gateway": {"admin_url": "https://gateway.invalid"}}}
    return {"project": {"name": project}, "runtime": runtime, **found}


def _avro_text(columns):
    def avro(kind, name):
        if isinstance(kind, dict):
            fields = [{"name": n, "type": avro(each, f"{name}_{n}")} for n, each in kind.items()]
            return {"type": "record", "name": name, "fields": fields}
        if isinstance(kind, list):
            return {"type": "array", "items": avro(kind[0], name)}
        return ["null", AVRO_TYPES[kind]]

    return json.dumps(avro(columns, "Value"))


def for_flink(teams):
    """The workspace for oracle/flink/judge.py, made without any of our code."""

    def table(columns):
        return {"columns": {n: sql_type(kind) for n, kind in columns.items()}, "rowtime": None}

    topics, models = {}, []
    for name, node in teams.nodes.items():
        topic = teams.topic(node.project, name)
        if not node.branches:
            topics[topic] = table(node.columns)
            continue
        inputs = {each: teams.topic(node.project, each) for each in node.inputs}
        links = {each: teams.links.get((node.project, each)) for each in inputs}
        listed = {n: table(link.listed) for n, link in links.items() if link and link.listed}
        selected = {n: names for n in inputs if (names := teams.selected(node.project, n))}
        sql = node.sql
        if node.kind == "virtual":  # Its SELECT list does not run, and it reads the whole record.
            [select] = node.branches
            sql, listed, selected = str(Select(["*"], select.source, select.conditions)), {}, {}
        # A `*` over a declared or selected list names each of its columns.
        lists = {n: each["columns"] for n, each in listed.items()} | selected
        named = [f"{n}.{c}" for n in lists if n in node.stars for c in lists[n]]
        if named:
            starred = ", ".join(each for each in lists if each in node.stars)
            sql = f"WITH named AS (SELECT {', '.join(named)} FROM {starred}) {sql}"
        model = {"topic": topic, "sql": sql.replace("@", ""), "inputs": inputs}
        models.append(model | {"listed": listed, "selected": selected})
    return {"topics": topics, "models": models, "wants_types": True}

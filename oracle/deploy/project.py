"""Reads a valid streamt project, and says what streamt deploys for each model."""

import re
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import yaml
from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

# A mapping of a project's file, as YAML gives it.
Declared = dict[str, Any]

PLACEHOLDER = re.compile(r"""\{\{\s*(source|ref)\s*\(\s*["']([^"']+)["']\s*\)\s*\}\}""")
_STATEFUL = re.compile(
    r"\b(GROUP|ORDER)\s+BY\b|\bSELECT\s+DISTINCT\b|\sJOIN\s"
    r"|\b(AVG|COLLECT|COUNT|CUMULATE|DENSE_RANK|FIRST_VALUE|HOP|LAG|LAST_VALUE|LEAD|LISTAGG|MAX|MIN"
    r"|ML_EVALUATE|ML_PREDICT|NTH_VALUE|RANK|ROW_NUMBER|SESSION|SUM|TUMBLE)\s*\(",
    re.I,
)
_UNFILTERED = re.compile(r"\s*SELECT\s+\*\s+FROM\b(?!.*\b(WHERE|LIMIT)\b)", re.I | re.S)


@dataclass(frozen=True)
class Model:
    name: str
    kind: str  # flink, gateway, sink, kafka_streams, or nothing
    topic: str
    sql: str  # With each placeholder replaced by its name.
    inputs: tuple[str, ...]  # Sources first, and then models.
    masks: dict[str, str]  # The method for each column.
    declared: Declared


@dataclass(frozen=True)
class Project:
    name: str
    sources: dict[str, Declared]
    models: dict[str, Model]  # Each comes after its inputs.
    declared: Declared

    def topic_of(self, name: str) -> str:
        return str(self.sources[name]["topic"]) if name in self.sources else self.models[name].topic


def read_folders(folder: Path, environment: str | None = None) -> list[Project]:
    """The project in the folder, or else each project beneath it."""
    files = sorted(folder.glob("stream_project.y*ml")) or sorted(
        folder.rglob("stream_project.y*ml")
    )
    if not files:
        raise FileNotFoundError(f"{folder} holds no project")
    return [from_mapping(_merged(file, environment), file.parent / "macros") for file in files]


def from_mapping(declared: Declared, macros: Path | None = None) -> Project:
    """The project whose stream_project.yml holds this."""
    conduktor = (declared.get("runtime") or {}).get("conduktor") or {}
    has_gateway = conduktor.get("gateway") is not None
    models = {
        each["name"]: _model((each.get("advanced") or {}) | each, macros, has_gateway)
        for each in declared.get("models") or ()
    }
    order = TopologicalSorter({name: each.inputs for name, each in models.items()}).static_order()
    return Project(
        declared["project"]["name"],
        {each["name"]: each for each in declared.get("sources") or ()},
        {name: models[name] for name in order if name in models},
        declared,
    )


def source_columns(source: Declared) -> list[Declared]:
    """The columns that a source declares, which are all that streamt knows of."""
    return list(source.get("columns") or (source.get("schema") or {}).get("fields") or ())


def _merged(file: Path, environment: str | None) -> Declared:
    """The project's file, with the declarations of its folders and the environment's runtime."""
    declared = _load(file)
    for section in "sources", "models", "tests":
        parts = [declared, *map(_load, sorted((file.parent / section).glob("*.y*ml")))]
        declared[section] = [each for part in parts for each in part.get(section) or ()]
    for chosen in file.parent.glob(f"environments/{environment}.y*ml"):
        declared["runtime"] = _load(chosen).get("runtime")
    return declared


def _load(file: Path) -> Declared:
    return dict(yaml.safe_load(file.read_bytes()) or {})


def _model(declared: Declared, macros: Path | None, has_gateway: bool) -> Model:
    sql = _rendered(declared, macros) if declared.get("macro") else declared.get("sql") or ""
    inputs = PLACEHOLDER.findall(sql) if sql else _named_in_from(declared.get("from") or [])
    virtual = (declared.get("gateway") or {}).get("virtual_topic")
    kind = _kind(declared, sql, virtual is not None, has_gateway)
    topic = (declared.get("topic") or {}).get("name") or declared["name"]
    policies = (declared.get("security") or {}).get("policies") or ()
    masks = [each["mask"] for each in policies if "mask" in each]
    return Model(
        name=declared["name"],
        kind=kind,
        topic=(kind == "gateway" and (virtual or {}).get("name")) or topic,
        sql=PLACEHOLDER.sub(r"\2", sql).strip().removesuffix(";"),
        inputs=tuple({name: None for _, name in sorted(inputs, key=lambda i: i[0] != "source")}),
        # An unquoted `null` is no text in YAML.
        masks={each["column"]: each["method"] or "null" for each in masks},
        declared=declared,
    )


def _named_in_from(entries: str | list[dict[str, str]]) -> list[tuple[str, str]]:
    if isinstance(entries, str):
        return [("ref", entries)]
    return [pair for entry in entries for pair in entry.items()]


def _rendered(declared: Declared, macros: Path | None) -> str:
    jinja = SandboxedEnvironment(loader=FileSystemLoader(macros or []), undefined=StrictUndefined)
    jinja.globals["source"] = '{{{{ source("{}") }}}}'.format
    jinja.globals["ref"] = '{{{{ ref("{}") }}}}'.format
    params = {name: str(value) for name, value in (declared.get("params") or {}).items()}
    return jinja.get_template(f"{declared['macro']}.sql.j2").render(params)


def _kind(declared: Declared, sql: str, names_virtual_topic: bool, has_gateway: bool) -> str:
    materialized = declared.get("materialized")
    if (declared.get("ownership") or {}).get("mode") == "external":
        return "nothing"
    if declared.get("executor"):
        return str(declared["executor"])
    if materialized == "sink" or (not materialized and declared.get("from") and not sql):
        return "sink"
    is_stateless = sql and not _STATEFUL.search(sql) and not _UNFILTERED.match(sql)
    if materialized == "virtual_topic" or (
        not materialized and (names_virtual_topic or is_stateless)
    ):
        return "gateway" if names_virtual_topic or has_gateway else "flink"
    return "flink" if sql else "nothing"

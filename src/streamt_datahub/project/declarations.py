"""Reads sources, models and exposures as they are declared, before anything is inferred."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from streamt_datahub.base.errors import Place, error_at
from streamt_datahub.base.text import quote
from streamt_datahub.catalog import ContractStatus
from streamt_datahub.documents.fields import Fields, Keys, value_at
from streamt_datahub.documents.yaml_reader import Node
from streamt_datahub.project import keys, lint
from streamt_datahub.project.keys import Executor, Materialization
from streamt_datahub.project.sql import Dependency

# Renders the macro that a model names, and gives its SQL.
MacroRenderer = Callable[[Fields], str]

# Far above what projects have, and an alias can repeat thousands of them in a few bytes.
MOST_DEPENDENCIES = 1_000_000
# Most declarations have no other key, and then nothing else needs a look.
_SIMPLE_KEYS = frozenset({"name", "description", "owner", "sql"})
_TOPIC_SHAPE = "a mapping such as {name: my-topic}"


@dataclass(slots=True)
class Header:
    """What sources and models have in common."""

    name: str
    description: str | None
    has_owner: bool
    has_tags: bool
    location: str
    place: Place


class Source(NamedTuple):
    header: Header
    topic: str
    cluster: str | None


@dataclass(slots=True)
class Model:
    header: Header
    sql: str | None
    # The key that gives the dependencies (sql, macro or from), and its value.
    inputs_key: str
    inputs_node: Node
    # As written, repeats included. Empty when there is SQL, which alone gives the dependencies.
    from_entries: tuple[Dependency, ...]
    # Set where the declaration decides it, and None where the SQL does.
    materialized: Materialization | None = None
    executor: Executor | None = None
    topic: str | None = None
    has_gateway: bool = False
    has_virtual_topic: bool = False
    virtual_topic: str | None = None
    has_sink_block: bool = False
    contract: ContractStatus | None = None
    configured_topics: tuple[str, ...] = ()
    # Its SQL reads some table, and a `from` beside it is ignored.
    ignores_from: bool = False

    @property
    def inputs_place(self) -> Place:
        return self.inputs_node.place(self.header.place.file)


def limit_dependencies(count: int, model: Model) -> None:
    """Refuse the model that takes the project's count of dependencies over the limit."""
    if count > MOST_DEPENDENCIES:
        problem = f"the project's models have more than {MOST_DEPENDENCIES:,} dependencies in all"
        raise error_at(model.header.location, problem, model.inputs_place)


def read_source(fields: Fields) -> Source:
    header = _read_header(fields, keys.SOURCE)
    lint.check_source(fields)
    cluster = fields.text("cluster") if fields.holds_text("cluster") else None
    return Source(header, fields.name("topic"), cluster)


def read_exposure(fields: Fields) -> str:
    lint.check_entry(fields, fields.node, "exposures")
    return fields.name("name")


def read_model(
    fields: Fields, render_macro: MacroRenderer, connections: object, for_build: bool
) -> Model:
    header = _read_header(fields, keys.MODEL)
    if sql := fields.text("sql"):
        lint.check_text(fields, "sql", sql, keys.MODEL)
        if _SIMPLE_KEYS.issuperset(fields.members):
            return Model(header, sql, "sql", fields.members["sql"], ())

    executor = _read_executor(fields, for_build)
    if has_macro := fields.has("macro"):
        if sql:
            raise fields.error("macro", "a model has either macro or sql, not both")
        sql = render_macro(fields)
    from_entries = () if sql else _read_from(fields)
    inputs_key = ("macro" if has_macro else "sql") if sql else "from"

    materialized = fields.choice("materialized", keys.MATERIALIZATIONS)
    if materialized is None and executor:
        materialized = "flink" if executor == "flink" else "topic"
    elif materialized is None and from_entries:
        materialized = "sink"
    is_sink = materialized == "sink"
    lint.check_model(fields, is_sink)

    advanced = fields.mapping("advanced", keys.ADVANCED)
    gateway = fields.mapping("gateway", keys.GATEWAY)
    virtual = gateway and gateway.mapping("virtual_topic", keys.VIRTUAL_TOPIC, _TOPIC_SHAPE)
    has_old_connector = advanced is not None and advanced.has("connector")
    return Model(
        header,
        sql or None,
        inputs_key,
        fields.members.get(inputs_key, fields.node),
        from_entries,
        materialized,
        executor,
        _read_topic(fields, advanced),
        gateway is not None,
        virtual is not None,
        _optional_name(virtual),
        fields.has("sink") or fields.has("connector") or has_old_connector,
        None if is_sink else _read_contract(fields),
        lint.configured_topics(fields, connections) if is_sink else (),
        bool(sql and value_at(fields.members, "from") and "FROM" in sql.upper()),
    )


def _read_header(fields: Fields, known: Keys) -> Header:
    members = fields.members
    if "name" not in members:
        fields.check_keys(known)  # It may be misspelt.
    name = fields.name("name")
    fields.take_name(name)
    fields.check_keys(known)
    has_owner = "owner" in members and bool((fields.text("owner") or "").strip())
    has_tags = "tags" in members and _has_tags(fields)
    if description := fields.description():
        lint.check_text(fields, "description", description, known)
    place = fields.node.place(fields.file)
    return Header(name, description, has_owner, has_tags, fields.location, place)


def _has_tags(fields: Fields) -> bool:
    if fields.holds_text("tags"):
        return bool(fields.get("tags", str).strip())
    return bool(fields.get("tags", list, "a list, or one tag as text"))


def _read_executor(fields: Fields, for_build: bool) -> Executor | None:
    executor = fields.choice("executor", keys.EXECUTORS)
    if executor == "kafka_streams" and not for_build:
        problem = (
            "kafka_streams cannot be exported: a job is flink, gateway or connect; "
            "`streamt-datahub build` accepts it"
        )
        raise fields.error("executor", problem)
    return executor


def _read_from(fields: Fields) -> tuple[Dependency, ...]:
    if fields.holds_text("from"):
        return (("ref", fields.name("from")),)
    dependencies = []
    for entry in fields.entries("from", "source: NAME"):
        entry.check_keys(keys.FROM_ENTRY)
        if entry.has("source") == entry.has("ref"):
            problem = "each entry of from needs exactly one of source and ref"
            raise error_at(entry.location, problem, entry.place)
        kind = "source" if entry.has("source") else "ref"
        dependencies.append((kind, entry.name(kind)))
    return tuple(dependencies)


def _read_topic(fields: Fields, advanced: Fields | None) -> str | None:
    topic = fields.mapping("topic", keys.TOPIC, _TOPIC_SHAPE)
    name = _optional_name(topic)
    older = _optional_name(advanced and advanced.mapping("topic", keys.TOPIC, _TOPIC_SHAPE))
    if topic and name and older and name != older:
        problem = f"topic and advanced.topic give different names, {quote(name)} and {quote(older)}"
        raise topic.error("name", f"{problem}; keep one")
    return name or older


def _optional_name(topic: Fields | None) -> str | None:
    if topic is None:
        return None
    if topic.text("name"):
        return topic.name("name")
    lint.check_unnamed_topic(topic)
    return None


def _read_contract(fields: Fields) -> ContractStatus | None:
    contract = fields.mapping("contract", keys.CONTRACT, "a mapping such as {enforced: true}")
    if contract is None:
        return None
    return "declared" if contract.boolean("enforced") is False else "enforced"

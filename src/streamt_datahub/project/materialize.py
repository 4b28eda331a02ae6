"""Decides what streamt deploys for one model: a dataset, a process, or both."""

from operator import itemgetter

from streamt_datahub.base.errors import error_at
from streamt_datahub.base.text import quote
from streamt_datahub.catalog import Dataset, Process, ProcessKind, Transport
from streamt_datahub.project.declarations import Model
from streamt_datahub.project.keys import Materialization
from streamt_datahub.project.sql import Scan, SqlKind

_NAME = itemgetter(1)
_INFERRED: dict[SqlKind, Materialization] = {
    "stateful": "flink",
    "passthrough": "topic",
    "other": "virtual_topic",
}
_PROCESS_KINDS: dict[Materialization, ProcessKind] = {
    "topic": "flink",
    "flink": "flink",
    "virtual_topic": "gateway",
    "sink": "connect",
}


def materialize(
    model: Model, scanned: Scan, runtime_has_gateway: bool
) -> tuple[Dataset | None, Process | None]:
    dependencies = scanned.dependencies
    materialization = _materialization(model, scanned.kind, runtime_has_gateway)
    header = model.header
    name, description = header.name, header.description
    location, place = header.location, header.place
    if problem := _contradiction(model) or _unmet_need(model, materialization, len(dependencies)):
        raise error_at(location, problem, place)

    dataset = process = None
    if materialization != "sink":
        transport: Transport = "gateway" if materialization == "virtual_topic" else "kafka"
        alias = model.virtual_topic if transport == "gateway" else None
        physical = alias or model.topic or name
        dataset = Dataset(name, transport, physical, description, model.contract, location, place)
    if materialization != "topic" or model.sql:
        inputs = tuple(map(_NAME, dependencies))
        kind = model.executor or _PROCESS_KINDS[materialization]
        process = Process(name, kind, description, inputs, location, place)
    return dataset, process


def needs_gateway(model: Model, scanned: Scan) -> bool:
    """Whether the model is a virtual topic with a Gateway, and a Flink job without."""
    return _materialization(model, scanned.kind, True) != _materialization(
        model, scanned.kind, False
    )


def _materialization(model: Model, sql_kind: SqlKind, runtime_has_gateway: bool) -> Materialization:
    if model.has_virtual_topic:
        return model.materialized or "virtual_topic"
    wanted = model.materialized or (_INFERRED[sql_kind] if model.sql else "topic")
    # With no Gateway to serve it, streamt runs even an explicit virtual topic on Flink.
    return "flink" if wanted == "virtual_topic" and not runtime_has_gateway else wanted


def _contradiction(model: Model) -> str | None:
    if model.topic and model.virtual_topic and model.topic != model.virtual_topic:
        return (
            f"gateway.virtual_topic.name {quote(model.virtual_topic)} and topic.name "
            f"{quote(model.topic)} differ; keep one"
        )
    if not model.executor:
        return None
    executor = f"executor: {model.executor}"
    if model.materialized not in ("topic", model.executor):
        return f"{executor} cannot run a model materialized as {model.materialized}"
    if model.has_gateway or model.has_sink_block:
        block = "gateway" if model.has_gateway else "sink or connector"
        return f"{executor} cannot stand beside a {block} block; remove one of them"
    return None if model.sql else f"{executor} needs SQL; add sql or macro"


def _unmet_need(model: Model, materialization: Materialization, inputs: int) -> str | None:
    if materialization == "virtual_topic" and inputs != 1:
        return (
            f"a virtual topic needs exactly one dependency, and this model has {inputs}; "
            "change that, or set materialized: flink"
        )
    if model.executor == "kafka_streams" and inputs != 1:
        return f"executor: kafka_streams needs exactly one dependency, and this model has {inputs}"
    if materialization == "sink" and not model.has_sink_block:
        return (
            "a sink needs a sink or connector block; a model with from and no SQL is a sink "
            "unless materialized says otherwise"
        )
    if materialization == "sink" and not inputs:
        return "a sink needs a dependency; name one under from"
    return None

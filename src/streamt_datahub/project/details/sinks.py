"""Reads a sink's connector and its configuration, of which no part may reach a message."""

from collections import ChainMap
from collections.abc import Callable
from functools import cache

from streamt_datahub.base.text import did_you_mean
from streamt_datahub.details import Sink
from streamt_datahub.documents.fields import Fields
from streamt_datahub.project.keys import CONNECTOR, SINK

Config = dict[str, str | None]


def sink_reader(top: Fields) -> Callable[[Fields], Sink]:
    """Reads a sink model of the project whose project file is `top`."""

    @cache  # Many sinks may share one connection.
    def connection_config(name: str) -> Config | None:
        connections = top.mapping("connections", None)
        connection = connections and connections.mapping(name, None)
        return _config(connection) if connection else None

    def read_sink(model: Fields) -> Sink:
        advanced = model.mapping("advanced", None)
        holder = advanced if advanced and not model.has("connector") else model
        if older := holder.mapping("connector", CONNECTOR, "a mapping such as {type: s3-sink}"):
            return Sink(older.name("type"), _config(older))
        sink = model.mapping("sink", SINK, "a mapping such as {connector: s3-sink}")
        assert sink  # A sink without either block does not compile.
        inherited = connection_config(sink.name("connection")) if sink.has("connection") else {}
        if inherited is None:
            # Never quoted: a URL with its password is a likely mistake here.
            hint = did_you_mean(sink.name("connection"), top.get("connections", dict) or ())
            fix = hint or "; declare it there, or put its settings under config"
            raise sink.error("connection", f"connections has no entry of this name{fix}")
        return Sink(sink.name("connector"), ChainMap(_config(sink), inherited))

    return read_sink


def _config(holder: Fields) -> Config:
    return {
        key: node.value if type(node.value) is str else None
        for key, node in (holder.get("config", dict) or {}).items()
        if node.value is not None
    }

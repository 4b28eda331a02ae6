"""Finds a configuration with which a sink certainly cannot write a topic."""

from contextlib import suppress

from streamt_datahub.connect import jdbc
from streamt_datahub.connect.chain import final_topic, read_chain
from streamt_datahub.connect.config import Config, NotDerivedError, RefusedError
from streamt_datahub.connect.connectors import connector_of
from streamt_datahub.model import SinkRefusal


def refusal_of(name: str, config: Config, topic: str) -> SinkRefusal | None:
    """`name` is the connector's. A setting whose value is not known is no cause."""
    with suppress(NotDerivedError):
        try:
            _check(name, config, config.expand(topic))
        except RefusedError as error:
            return error.refusal
    return None


def _check(name: str, config: Config, topic: str) -> None:
    chain, connector = read_chain(config), connector_of(name, config)
    if connector.table:
        jdbc.check_key_mode(config, connector.table)
        if "${" not in topic and (routed := final_topic(chain, topic)):
            connector.tables(config, routed)

"""A sink: the tables that its connector writes, and where each column ends up."""

from collections.abc import Mapping, Sequence

from streamt_datahub.connect.chain import final_topic, read_chain
from streamt_datahub.connect.config import Config, NotDerivedError
from streamt_datahub.connect.connectors import Connector, connector_of
from streamt_datahub.connect.transforms import KAFKA
from streamt_datahub.details import Mask, Sink


def platform_of(sink: Sink) -> str:
    config = Config(sink.config, {})
    return connector_of(sink.connector, config).platform_for(config)


def deployed_config(sink: Sink, masks: Sequence[Mask], variables: Mapping[str, str]) -> Config:
    """The configuration that streamt deploys, in which masks replace the sink's own transforms."""
    if not masks:
        return Config(sink.config, variables)
    masking = {
        "transforms": "mask",
        "transforms.mask.type": f"{KAFKA}MaskField$Value",
        "transforms.mask.fields": ",".join(mask.column for mask in masks),
        "transforms.mask.predicate": "",
    }
    return Config({**sink.config, **masking}, variables)


def tables_by_topic(
    config: Config, connector: Connector, topics: Sequence[str]
) -> dict[str, list[str]]:
    """The full names of the tables that each input goes to. A filter may leave one with none."""
    # Sorted, so that the same cause is given whatever the order of inputs.
    expanded = {topic: config.expand(topic) for topic in sorted(topics)}
    if any("${" in topic for topic in expanded.values()):
        raise NotDerivedError("an input's topic holds a ${...} variable that has no value")
    if config.has("topics.regex"):
        raise config.error("topics.regex", "is set beside the sink's inputs")
    if config.has("topics") and set(config.items("topics")) != set(expanded.values()):
        raise config.error("topics", "names other topics than the sink's inputs")
    chain = read_chain(config)
    tables = {}
    for written, topic in expanded.items():
        routed = final_topic(chain, topic)
        if routed is not None and routed != topic:
            if connector.routed_topic is None:
                raise config.error("transforms", "renames the topic, on which this connector fails")
            config.checked("transforms", routed, connector.routed_topic)
        tables[written] = [] if routed is None else connector.tables(config, routed)
    if not any(tables.values()):
        raise config.error("transforms", "has a Filter that drops every record")
    return tables

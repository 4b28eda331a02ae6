"""Topics that are probably not the ones that the export shows."""

from collections.abc import Iterator, Sequence

from streamt_datahub.base.diagnostic import Diagnostic, Place, general_warning
from streamt_datahub.catalog import Dataset, Process
from streamt_datahub.documents.fields import Fields
from streamt_datahub.documents.nested import find_nested

_SINK_BLOCKS = frozenset({"sink", "connector", "advanced"})
_TOPIC_SETTINGS = frozenset({"topics", "topics.regex"})

_TWO_CLUSTERS = (
    "sources name more than one cluster, but all their topics get one platform instance; "
    "`streamt datahub build` can give each cluster its own"
)
_OTHER_TOPICS = (
    "the connector's config chooses topics that may not be this sink's inputs, so its edges may "
    "be wrong; remove topics and topics.regex, since streamt takes the topics from the inputs"
)


def cluster_warnings(clusters: dict[str, Place]) -> list[Diagnostic]:
    places = clusters.values() if len(clusters) > 1 else ()
    return [general_warning("sources", _TWO_CLUSTERS, place) for place in places]


def configured_topics(sink: Fields) -> tuple[str, ...]:
    """Each list of topics, or pattern, with which the connector's config replaces its inputs."""
    settings = []
    for found in find_nested(sink.members, _SINK_BLOCKS, _TOPIC_SETTINGS):
        value = found.node.value
        if type(value) is list:
            value = ",".join(each.value for each in value if type(each.value) is str)
        is_config = found.path[-2:] in (("sink", "config"), ("connector", "config"))
        if is_config and type(value) is str and "${" not in value:  # A variable may hold anything.
            settings.append(value)
    return tuple(settings)


def sink_warnings(
    sinks: Sequence[tuple[Process, tuple[str, ...]]], datasets: Sequence[Dataset]
) -> Iterator[Diagnostic]:
    topics = {dataset.name: dataset.physical_name for dataset in datasets} if sinks else {}
    for sink, settings in sinks:
        inputs = {topics[name] for name in sink.inputs}
        if any({each.strip() for each in text.split(",")} != inputs for text in settings):
            yield general_warning(sink.location, _OTHER_TOPICS, sink.place)

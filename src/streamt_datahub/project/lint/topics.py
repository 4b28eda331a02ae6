"""Topics that are probably not the ones that the export shows."""

from collections.abc import Iterator, Sequence

from streamt_datahub.base.errors import Diagnostic, Place, general_warning
from streamt_datahub.catalog import Dataset, Process
from streamt_datahub.documents.fields import Fields, value_at

_SINK_BLOCKS = ("connector",), ("advanced", "connector"), ("sink",)

_TWO_CLUSTERS = (
    "sources name more than one cluster, but all their topics get one platform instance; "
    "`streamt-datahub build` can give each cluster its own"
)
_OTHER_TOPICS = (
    "the connector's config chooses topics that may not be this sink's inputs, so its edges may "
    "be wrong; remove topics and topics.regex, since streamt takes the topics from the inputs"
)


def cluster_warnings(clusters: dict[str, Place]) -> list[Diagnostic]:
    places = clusters.values() if len(clusters) > 1 else ()
    return [general_warning("sources", _TWO_CLUSTERS, place) for place in places]


def configured_topics(sink: Fields, connections: object) -> tuple[str, ...]:
    """Each list of topics, or pattern, with which the connector's config replaces its inputs."""
    name = value_at(sink.members, "sink", "connection")
    blocks = [value_at(sink.members, *path) for path in _SINK_BLOCKS]
    blocks.append(value_at(connections, name) if type(name) is str else None)
    settings = []
    for key in "topics", "topics.regex":
        values = (value_at(block, "config", key) for block in blocks)
        value = next((each for each in values if each is not None), None)
        if type(value) is list:
            value = ",".join(each.value for each in value if type(each.value) is str)
        if type(value) is str and "${" not in value:  # A variable may hold anything.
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

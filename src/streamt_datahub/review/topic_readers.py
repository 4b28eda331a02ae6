"""Who reads a topic's own records, directly or through virtual topics."""

from collections.abc import Iterator

from streamt_datahub.model import Dataset, DatasetId, Job
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.versions import Versions


def lasting_readers(versions: Versions, key: DatasetId) -> Iterator[Job]:
    """The jobs and exposures that read the topic, and that were there before the change too."""
    pending, topics, readers = [key], {key}, set()
    while pending:
        for reader in versions.after.readers.get(pending.pop(), ()):
            if reader.kind == "gateway":
                pending += (each for each in reader.outputs if each not in topics)
                topics.update(reader.outputs)
            elif reader.id not in readers and versions.earlier_job(reader):
                readers.add(reader.id)
                yield reader


def real_topic(lineage: Lineage, key: DatasetId) -> Dataset:
    """The topic itself, or the one that a virtual topic is an alias of."""
    passed = set()
    while key not in passed:
        passed.add(key)
        aliases = (job for job in lineage.writers.get(key, ()) if job.kind == "gateway")
        key = next((each for job in aliases for each in job.inputs), key)
    return lineage.datasets[key]

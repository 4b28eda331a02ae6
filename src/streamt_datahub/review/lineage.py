"""The files of several projects as one graph, in which equal URNs are one dataset."""

from collections.abc import Iterable, Sequence

from streamt_datahub.artifact.load import load, load_any
from streamt_datahub.artifact.model import Artifact, Dataset, Flow, Job, in_file_order
from streamt_datahub.base.system import ReviewError, as_typed
from streamt_datahub.base.text import did_you_mean, escape, quote
from streamt_datahub.datahub.validate.grammar import spells


class Lineage:
    """Nothing here depends on the order in which the files were given."""

    def __init__(self, files: Iterable[tuple[str, Artifact]]) -> None:
        self.artifacts = _one_for_each_flow(files)
        self.jobs: dict[str, Job] = {}
        self.readers: dict[str, list[Job]] = {}
        self.writers: dict[str, list[Job]] = {}
        # The project of each job, and of each dataset that belongs to one alone.
        self.flow_of: dict[str, Flow] = {}
        mentions: dict[str, list[tuple[Dataset, Flow]]] = {}
        for artifact in self.artifacts:
            flow = artifact.flow
            for urn, job in sorted(artifact.jobs.items()):
                self.jobs[urn], self.flow_of[urn] = job, flow
                for jobs, ends in (self.readers, job.inputs), (self.writers, job.outputs):
                    for end in ends:
                        jobs.setdefault(end, []).append(job)
            for urn, dataset in artifact.datasets.items():
                mentions.setdefault(urn, []).append((dataset, flow))
        self.datasets = {urn: self._merge(urn, found) for urn, found in mentions.items()}

    def _merge(self, urn: str, mentions: list[tuple[Dataset, Flow]]) -> Dataset:
        """A dataset is what its writer says that it is."""
        writing = {self.flow_of[job.urn].urn for job in self.writers.get(urn, ())}
        mentions = [each for each in mentions if each[1].urn in writing] or mentions
        dataset, flow = max(mentions, key=lambda each: each[0].is_declared)
        if len(mentions) == 1:
            self.flow_of[urn] = flow
        return dataset

    def nodes(self) -> list[Dataset | Job]:
        nodes: list[Dataset | Job] = [*self.datasets.values(), *self.jobs.values()]
        return sorted(nodes, key=in_file_order)

    def edges(self) -> list[tuple[str, str]]:
        return sorted(edge for artifact in self.artifacts for edge in artifact.edges())

    def is_closed(self, urn: str) -> bool:
        """Whether the dataset has no other columns than those that its jobs name."""
        return urn in self.writers and all(job.columns.is_complete for job in self.writers[urn])

    def find(self, name: str, option: str) -> set[str]:
        """A model's name stands for its job and its dataset. Names go before topics."""
        datasets = [each for artifact in self.artifacts for each in artifact.datasets.values()]
        named: list[Dataset | Job] = [*datasets, *self.jobs.values()]
        found = {node.urn for node in named if name in (node.name, node.urn)}
        if found := found or {each.urn for each in datasets if _has_topic(each, name)}:
            return found
        hint = did_you_mean(name, {node.name for node in named} | {each.topic for each in datasets})
        where = "the file has" if len(self.artifacts) == 1 else "the files have"
        message = f"{where} no source, model, topic or URN {quote(name)}"
        if any(artifact.is_build for artifact in self.artifacts):
            message += "; a build knows a source, or a model with no SQL, by its topic alone"
        raise ReviewError("unknown-focus", option, message + hint)


def load_lineage(paths: Sequence[str]) -> Lineage:
    """Files of `retire` are passed over beside others, so that a glob works."""
    read = load_any if len(paths) > 1 else load
    lineage = Lineage((path, read(path)) for path in paths)
    return lineage if lineage.artifacts else load_lineage(paths[:1])


def _has_topic(dataset: Dataset, topic: str) -> bool:
    spellings = [dataset.parts.name, *dataset.possible_topics.values()]
    return any(spelling and spells(spelling, topic) for spelling in spellings)


def _one_for_each_flow(files: Iterable[tuple[str, Artifact]]) -> Sequence[Artifact]:
    """A file that is given twice counts once, and one with no flow not at all."""
    by_flow: dict[str, tuple[str, Artifact]] = {}
    for path, artifact in files:
        for urn in artifact.flows:
            first_path, first = by_flow.setdefault(urn, (path, artifact))
            if first is not artifact and first.proposals != artifact.proposals:
                problem = f"{escape(as_typed(first_path))} has the same catalog ID and fabric"
                raise ReviewError("shared-catalog-id", path, f"{problem}; give only one of them")
    return [artifact for _, (_, artifact) in sorted(by_flow.items())]

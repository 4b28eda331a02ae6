"""What collides once several files are in one catalog."""

from streamt_datahub.artifact.model import Artifact, Dataset
from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.text import escape, quote
from streamt_datahub.base.wording import listing
from streamt_datahub.review.check.findings import review_finding


class Collisions:
    """Remembers which file first claimed each identity. A collision is the later file's finding."""

    def __init__(self) -> None:
        self._flows: dict[str, str] = {}
        self._spellings: dict[str, tuple[str, Dataset]] = {}
        self._written: dict[str, tuple[str, Dataset]] = {}

    def add(self, file: str, artifact: Artifact) -> list[Diagnostic]:
        findings = []
        for urn, flow in artifact.flows.items():
            if urn in self._flows:
                message = (
                    f"{escape(self._flows[urn])} also has the catalog ID "
                    f"{quote(flow.parts.catalog_id)} in {escape(flow.parts.fabric)}, so the two "
                    "files overwrite each other's DataFlow and any job of the same name"
                )
                findings.append(review_finding("shared-catalog-id", flow.position, message))
            self._flows.setdefault(urn, file)
        for dataset in artifact.datasets.values():
            if clash := self._other_spelling(file, dataset):
                findings.append(review_finding("case-collision", dataset.position, clash))
            if dataset.properties and (clash := self._other_writer(file, dataset)):
                findings.append(review_finding("shared-dataset", dataset.position, clash))
        return findings

    def _other_spelling(self, file: str, dataset: Dataset) -> str | None:
        first_file, first = self._spellings.setdefault(dataset.urn.lower(), (file, dataset))
        if first.urn == dataset.urn:
            return None
        where = "" if first_file == file else f" of {escape(first_file)}"
        return (
            f"{quote(dataset.parts.name)} and {quote(first.parts.name)}{where} differ only in "
            "case, so DataHub shows two datasets"
        )

    def _other_writer(self, file: str, dataset: Dataset) -> str | None:
        first_file, first = self._written.setdefault(dataset.urn, (file, dataset))
        if first is dataset:
            return None
        ours, theirs = dataset.facts, first.facts
        differing = [fact for fact in ours if ours[fact] != theirs[fact]]
        if not differing:
            return None
        return (
            f"{escape(first_file)} gives {quote(dataset.parts.name)} another "
            f"{listing(differing)}, and the last file ingested wins"
        )

"""Turns the project's owner and tag labels into URNs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamt_datahub.base.diagnostic import Diagnostic, Place, general_warning, merge_repeats
from streamt_datahub.base.errors import ExportError
from streamt_datahub.builder.settings import LabelRules, Settings
from streamt_datahub.builder.urns import label_urn
from streamt_datahub.details import Declaration, Details, Exposure
from streamt_datahub.mcp.urns import UrnError

_PADDED = "a label starts or ends with a space, which stays in its URN; remove the space"
_OWNER_OMITTED = (
    "the owner is left out; in datahub.yml, set owners.default to group or user, "
    "or list the label in owners.map"
)


class LabelUrns(NamedTuple):
    """The URN of each label that the project uses, or None for one that is omitted."""

    owners: dict[str, str | None]
    tags: dict[str, str | None]

    def owner(self, subject: Declaration | Exposure) -> str | None:
        return subject.owner and self.owners[subject.owner]

    def tag_urns(self, labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({urn for label in labels if (urn := self.tags[label])}))


class _Use(NamedTuple):
    location: str
    label: str
    place: Place


def resolve_labels(details: Details, settings: Settings) -> tuple[LabelUrns, list[Diagnostic]]:
    owners = [
        _Use(f"{each.location}/owner", each.owner, each.place)
        for each in _subjects(details)
        if each.owner
    ]
    tags = [
        _Use(f"{each.location}/tags", label, each.place)
        for each in details.declarations.values()
        for label in (*each.tags, *each.classifications.values())
    ]
    warnings = [
        Diagnostic(use.location, "W118_DATAHUB_OWNER_OMITTED", _OWNER_OMITTED, (use.place,))
        for use in owners
        if settings.owners.default is None and use.label not in settings.owners.mapped
    ]
    warnings += [*_padded(owners, settings.owners), *_padded(tags, settings.tags)]
    urns = LabelUrns(_urns(owners, settings.owners, "owner"), _urns(tags, settings.tags, "tag"))
    return urns, warnings


def _padded(uses: list[_Use], rules: LabelRules) -> list[Diagnostic]:
    return merge_repeats(
        general_warning(location, _PADDED, place)
        for location, label, place in uses
        if rules.default and label != label.strip() and label not in rules.mapped
    )


def _subjects(details: Details) -> Iterator[Declaration | Exposure]:
    yield from details.declarations.values()
    yield from details.exposures


def _urns(uses: list[_Use], rules: LabelRules, noun: str) -> dict[str, str | None]:
    urns = dict(rules.mapped)
    encoded: set[str] = set()
    fix = f"change it, or give it a URN in {noun}s.map of datahub.yml"
    # Sorted, so that the same use is reported whatever the order of declarations.
    for location, label, place in sorted(uses):
        if label in urns:
            continue
        try:
            urn = urns[label] = rules.default and label_urn(rules.default, label)
        except UrnError as error:
            problem = "starts with 'urn:'" if error.reason == "urn-prefix" else str(error)
            raise ExportError(location, f"the {noun}'s label {problem}; {fix}", (place,)) from None
        if urn in encoded:
            problem = f"DataHub encodes this {noun}'s label like another one; {fix}"
            raise ExportError(location, problem, (place,))
        if urn:
            encoded.add(urn)
    return urns

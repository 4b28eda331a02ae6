"""Decides what each of a project's owners and tags is called in DataHub."""

from typing import NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.errors import (
    Diagnostic,
    ExportError,
    Place,
    general_warning,
    merge_repeats,
)
from streamt_datahub.datahub import ids, urns
from streamt_datahub.details import Details
from streamt_datahub.model import Label
from streamt_datahub.workspace.problems import Problems
from streamt_datahub.workspace.settings_keys import LabelRules, Settings

OWNER_OMITTED = "W118_DATAHUB_OWNER_OMITTED"

_PADDED = "a label starts or ends with a space, which stays in its URN; remove the space"
_NO_OWNER_RULE = (
    "the owner is left out; in datahub.yml, set owners.default to group or user, "
    "or list the label in owners.map"
)


class Labels(NamedTuple):
    """A project's owners and tags, by their text. The tags include one for each class."""

    owners: dict[str, Label]
    tags: dict[str, Label]


class _Use(NamedTuple):
    location: str
    text: str
    place: Place


def resolve_labels(details: Details, settings: Settings, problems: Problems) -> Labels:
    declarations = details.declarations.values()
    owners = [_Use(f"{d.location}/owner", d.owner, d.place) for d in declarations if d.owner]
    owners += [
        _Use(f"{each.location}/owner", text, each.place)
        for each in details.exposures
        for text in each.owners
    ]
    tags = [_Use(f"{d.location}/tags", text, d.place) for d in declarations for text in d.tags]
    if settings.owners.default is None:
        omitted = {use.location: use for use in owners if use.text not in settings.owners.mapped}
        problems.warnings += (
            Diagnostic(location, OWNER_OMITTED, _NO_OWNER_RULE, (use.place,))
            for location, use in omitted.items()
        )
    problems.warnings += [*_padded(owners, settings.owners), *_padded(tags, settings.tags)]
    tags += [_Use("", level, Place("")) for level in CLASSIFICATIONS]
    return Labels(
        _labels(owners, settings.owners, "owner", problems),
        _labels(tags, settings.tags, "tag", problems),
    )


def _padded(uses: list[_Use], rules: LabelRules) -> list[Diagnostic]:
    return merge_repeats(
        general_warning(location, _PADDED, place, "padded-label")
        for location, text, place in uses
        if rules.default and text != text.strip() and text not in rules.mapped
    )


def _labels(uses: list[_Use], rules: LabelRules, noun: str, problems: Problems) -> dict[str, Label]:
    labels = {
        text: ids.parse_label(urn)._replace(text=text) if urn else Label(text, None, "")
        for text, urn in rules.mapped.items()
    }
    encoded: set[str] = set()
    fix = f"change it, or give it a URN in {noun}s.map of datahub.yml"
    # Sorted, so that the same use is reported whatever the order of declarations.
    for location, text, place in sorted(uses):
        if text in labels:
            continue
        try:
            name = ids.label_name(rules.default, text) if rules.default else ""
        except urns.UrnError as error:
            problem = "starts with 'urn:'" if error.reason == "urn-prefix" else str(error)
            problems.stop_build(
                ExportError(location, f"the {noun}'s label {problem}; {fix}", (place,))
            )
            labels[text] = Label(text, None, "")
            continue
        if name and name in encoded:
            problem = f"DataHub encodes this {noun}'s label like another one; {fix}"
            problems.stop_build(ExportError(location, problem, (place,)))
        encoded.add(name)
        labels[text] = Label(text, rules.default, name)
    return labels

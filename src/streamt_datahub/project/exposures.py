"""Reads exposures, and checks that what they refer to exists."""

from collections.abc import Container, Iterable, Iterator
from typing import get_args

from streamt_datahub.base.errors import error_at, general_warning
from streamt_datahub.base.links import public_link
from streamt_datahub.base.text import did_you_mean, escape, name_flaw, quote
from streamt_datahub.details import Declaration, Exposure
from streamt_datahub.documents.fields import Fields, find_nested, keys_of
from streamt_datahub.documents.yaml_reader import Node
from streamt_datahub.model import Column, ExposureKind
from streamt_datahub.project.declared_columns import (
    column_entries,
    ignored_if_faulty,
    optional_label,
    read_column,
    refuse_misspellings,
)
from streamt_datahub.project.lint import check_text

_KINDS: tuple[ExposureKind, ...] = get_args(ExposureKind)
_EDGES = keys_of("consumes depends_on produces")
_READ_KEYS = ("type", "description", "owner", "owners", *_EDGES.read)
_TARGET_KEYS = ("source", "ref")
_UNSAFE_LINK = (
    "it must be http or https, and hold no user, password or token; "
    "give the address that opens the exposure after a login"
)
_CUT_LINK = (
    "url is published only up to its first ?, # or ; because what follows may be a secret; "
    "remove that part"
)
_IGNORED_TARGETS = (
    "a list of sources or models is ignored; its key must be consumes, depends_on or produces"
)


def read_exposures(
    entries: Iterable[tuple[str, Fields]],
    declarations: dict[str, Declaration],
    sinks: Container[str],
) -> tuple[Exposure, ...]:
    exposures: dict[str, Exposure] = {}
    for name, fields in entries:
        if name in exposures:
            problem = f"two exposures are named {quote(name)}; rename one"
            raise error_at(fields.location, problem, fields.place, exposures[name].place)
        refuse_misspellings(fields, _READ_KEYS)
        _warn_of_ignored_targets(fields)
        kind = fields.choice("type", _KINDS)
        if kind is None:
            raise fields.error("type", f"type is required: one of {', '.join(_KINDS)}")
        consumed = tuple(_targets(fields, "consumes", declarations))
        inputs = (*consumed, *_targets(fields, "depends_on", declarations))
        outputs = tuple(_targets(fields, "produces", declarations))
        for output in outputs:
            if output in sinks:
                problem = f"{quote(output)} is a sink, which has no topic to write; name its input"
                raise fields.error("produces", problem)
        exposures[name] = Exposure(
            name,
            kind,
            fields.description(),
            _owners(fields),
            inputs,
            outputs,
            fields.location,
            fields.place,
            consumed,
            _columns(fields),
            _link(fields),
        )
    return tuple(exposures.values())


def _owners(fields: Fields) -> tuple[str, ...]:
    owners = [_first_owner(fields)]
    with ignored_if_faulty(fields, "owners"):
        entries = fields.entries("owners", "name: NAME")
        owners += [optional_label(entry, "name") for entry in entries]
    return tuple(dict.fromkeys(filter(None, owners)))


def _columns(fields: Fields) -> tuple[Column, ...]:
    with ignored_if_faulty(fields, "columns"):
        refuse_misspellings(fields, ("columns",))
        return tuple(read_column(*entry) for entry in column_entries(fields, "columns"))
    return ()


def _link(fields: Fields) -> str | None:
    with ignored_if_faulty(fields, "url"):
        url = (fields.text("url") or "").strip()
        link = None if name_flaw(url) else public_link(url)
        if url and not link:
            raise fields.error("url", _UNSAFE_LINK)
        if link and link != url:
            location = escape(fields.declaration)
            fields.warnings.append(
                general_warning(location, _CUT_LINK, fields.place_of("url"), "cut-link")
            )
        return link
    return None


def _warn_of_ignored_targets(fields: Fields) -> None:
    for key, node in fields.members.items():
        if key not in _READ_KEYS and _lists_targets(node):
            fields.warn(_IGNORED_TARGETS, node, "ignored-targets")
    for found in find_nested(fields.members, fields.members.keys(), _EDGES.known):
        if _lists_targets(found.node):
            problem = f"the key '{found.key}' is ignored inside another"
            fields.warn(
                f"{problem}; it is probably indented too far", found.node, "indented-key", found.key
            )
            break
    if description := fields.description():
        check_text(fields, "description", description, _EDGES)


def _lists_targets(node: Node) -> bool:
    first = node.value[0].value if type(node.value) is list and node.value else None
    return type(first) is dict and not first.keys().isdisjoint(_TARGET_KEYS)


def _first_owner(fields: Fields) -> str | None:
    if owner := optional_label(fields, "owner"):
        return owner
    owners = fields.entries("owners", "name: NAME")
    return optional_label(owners[0], "name") if owners else None


def _targets(fields: Fields, key: str, declarations: dict[str, Declaration]) -> Iterator[str]:
    for entry in fields.entries(key, "ref: NAME"):
        refuse_misspellings(entry, _TARGET_KEYS)
        is_source = entry.has("source")
        if is_source == entry.has("ref"):
            problem = f"each entry of {key} needs exactly one of source and ref"
            raise error_at(entry.location, problem, entry.place)
        name = entry.name("source" if is_source else "ref")
        if name not in declarations or declarations[name].is_source != is_source:
            problem = _unknown_target(name, is_source, declarations)
            raise error_at(entry.location, problem, entry.place)
        yield name


def _unknown_target(name: str, is_source: bool, declarations: dict[str, Declaration]) -> str:
    if name in declarations:
        actual = "a model; use ref" if is_source else "a source; use source"
        return f"the exposure's target {quote(name)} is {actual}"
    candidates = [other for other, each in declarations.items() if each.is_source == is_source]
    noun = "source" if is_source else "model"
    return f"the exposure names an unknown {noun}, {quote(name)}{did_you_mean(name, candidates)}"

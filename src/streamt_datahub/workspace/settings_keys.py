"""Reads and checks each top-level key of datahub.yml on its own."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.base.errors import ExportError, Place, error_at
from streamt_datahub.base.text import did_you_mean, name_flaw
from streamt_datahub.connect.connectors import PLATFORMS
from streamt_datahub.datahub import ids, urns
from streamt_datahub.datahub.build import Choices, Coverage
from streamt_datahub.datahub.identities import OptionName, Options, checked_fabric, reported_at
from streamt_datahub.datahub.validate.grammar import (
    MalformedUrnError,
    parse_dataset,
    parse_owner,
    parse_tag,
)
from streamt_datahub.documents.fields import Fields, shape_problem
from streamt_datahub.model import LabelKind
from streamt_datahub.openlineage import OpenLineage

_COVERAGES: tuple[Coverage, ...] = ("none", "models", "all")
_OWNER_DEFAULTS: dict[str, LabelKind | None] = {
    "omit": None,
    "group": "corpGroup",
    "user": "corpuser",
}
_TAG_DEFAULTS: dict[str, LabelKind | None] = {"keep": "tag", "omit": None}
_DOMAIN = re.compile(r"urn:li:domain:(?!urn:)[^,()\u241f\s][^,()\u241f]{0,99}")
_CREDENTIAL = re.compile(r"[@?;=\s]")
_IN_NAME = "in NAME, write , ( ) as %2C %28 %29"
_URN_ADVICE: dict[object, str] = {
    parse_owner: f"write urn:li:corpGroup:NAME, urn:li:corpuser:NAME or null; {_IN_NAME}",
    parse_tag: f"write urn:li:tag:NAME or null; {_IN_NAME}",
    parse_dataset: 'write "urn:li:dataset:(urn:li:dataPlatform:PLATFORM,NAME,PROD)", in quotes '
    f"and with the fabric in capitals; {_IN_NAME}",
}


class LabelRules(NamedTuple):
    # What a label that no map lists becomes. None omits it.
    default: LabelKind | None
    # A label's URN, or None to omit it.
    mapped: dict[str, str | None]


class Platform(NamedTuple):
    """Where destinations are derived. Without a fabric, they are in the flow's."""

    namespace: urns.Namespace
    fabric: str | None
    lowercase: bool


class SinkEntry(NamedTuple):
    name: str
    urns: tuple[str, ...]
    location: str
    place: Place


class Settings(NamedTuple):
    """What datahub.yml decides, once it is checked and an environment is applied."""

    catalog_id: str
    options: Options
    clusters: dict[str, urns.Namespace] | None
    # The sources that are another project's virtual topics, each with the place that lists it.
    gateway_sources: dict[str, Place]
    owners: LabelRules
    tags: LabelRules
    platforms: dict[str, Platform]
    sinks: list[SinkEntry]
    # Those of every environment, so that a wrong name shows before that one is built.
    all_sinks: list[SinkEntry]
    choices: Choices
    avro_dir: Path | None = None
    variables: Mapping[str, str] = {}
    # The class that each tag in a schema stands for, or None for no class.
    classes: Mapping[str, str | None] = {}
    domain: str | None = None
    openlineage: OpenLineage = OpenLineage()
    # The one that is selected.
    environment: str | None = None
    # Those of `descriptions` and `schemas` that are set, and so replace what others wrote.
    set_choices: frozenset[str] = frozenset()


class Kafka(NamedTuple):
    instance: str | None = None
    clusters: dict[str, urns.Namespace] | None = None


class Gateway(NamedTuple):
    platform: str | None
    instance: str | None
    sources: dict[str, Place]


def refuse_unknown_keys(fields: Fields, known: tuple[str, ...], advice: str = "") -> None:
    """Refuse an unknown key without quoting it, since it may be a pasted secret."""
    for key in fields.members:
        if key not in known:
            fields.refuse_misspelling(key, known)
            hint = did_you_mean(key, known) or f"; the keys here are {', '.join(known)}{advice}"
            problem = f"datahub.yml has an unknown key{hint}"
            raise error_at(fields.location, problem, fields.place_of(key))


def block(holder: Fields, key: str, known: tuple[str, ...], advice: str = "") -> Fields:
    """The mapping under a key. One that is bare or absent counts as {}."""
    fields = holder.mapping(key, None, f"a mapping with keys such as {known[0]}") or replace(
        holder, members={}, node=holder.members.get(key, holder.node), location=holder.path(key)
    )
    refuse_unknown_keys(fields, known, advice)
    return fields


def _label(fields: Fields, key: str) -> OptionName:
    return OptionName(fields.path(key), fields.path(key).removeprefix("config/").replace("/", "."))


def _catalog_id(top: Fields, key: str) -> str | None:
    catalog_id = top.text(key)
    if catalog_id is not None:
        with reported_at(_label(top, key)):
            urns.flow_urn(catalog_id, "PROD")
    return catalog_id


def _fabric(fields: Fields, key: str) -> str | None:
    fabric = fields.text(key)
    return None if fabric is None else checked_fabric(fabric, _label(fields, key))


def _namespace(platform: str, fields: Fields) -> urns.Namespace:
    with reported_at(_label(fields, "instance")):
        return urns.namespace(platform, fields.text("instance"))


def _kafka(top: Fields, key: str) -> Kafka:
    kafka = block(top, key, ("instance", "clusters"))
    instance = kafka.text("instance")
    instance_of = {_namespace("kafka", kafka): instance}
    if not kafka.has("clusters"):
        return Kafka(instance)
    clusters = {}
    for cluster, text, error in _entries(kafka, "clusters", "a platform instance"):
        try:
            clusters[cluster] = namespace = urns.namespace("kafka", text)
        except urns.UrnError as problem:
            raise error(f"an instance in kafka.clusters {problem}") from None
        if instance_of.setdefault(namespace, text) != text:
            raise error("two instances differ, but DataHub encodes them alike; change one")
    return Kafka(instance, clusters)


def _gateway(top: Fields, key: str) -> Gateway:
    gateway = block(top, key, ("platform", "instance", "sources"))
    platform, instance = gateway.text("platform"), gateway.text("instance")
    if (platform is None) != (instance is None):
        problem = "gateway.platform and gateway.instance go together; give both or neither"
        raise gateway.error("platform", problem)
    if platform is not None:
        with reported_at(_label(gateway, "platform")):
            urns.platform_urn(platform)
        _namespace(platform, gateway)
    sources = {}
    for node in gateway.get("sources", list, "a list of sources' names") or ():
        place = node.place(gateway.file)
        if type(node.value) is not str:
            problem = shape_problem("each entry of sources", node, "a source's name")
            raise error_at(gateway.path("sources"), problem, place)
        sources[node.value] = place
    if sources and platform is None:
        raise gateway.error(
            "sources", "gateway.sources needs gateway.platform and gateway.instance"
        )
    return Gateway(platform, instance, sources)


def _label_rules(
    top: Fields, key: str, defaults: dict[str, LabelKind | None], parse: Callable[[str], object]
) -> LabelRules:
    """Read `owners` or `tags`. The first of `defaults` applies if none is chosen."""
    fields = block(top, key, ("default", "map"))
    default = fields.choice("default", tuple(defaults)) or next(iter(defaults))
    mapped = {}
    for label, urn, error in _entries(fields, "map", "a URN"):
        if urn is not None and (problem := _urn_problem(urn, parse, f"{key}.map")):
            raise error(problem)
        mapped[label] = urn
    return LabelRules(defaults[default], mapped)


def _entries(
    holder: Fields, key: str, expected: str
) -> Iterator[tuple[str, str | None, Callable[[str], ExportError]]]:
    """A map of labels: each label, its text or None, and a maker of errors about that entry."""
    for label, node in (holder.get(key, dict) or {}).items():
        error = partial(error_at, holder.path(key), place=node.place(holder.file))
        if node.value is not None and type(node.value) is not str:
            raise error(shape_problem(f"each value in {key}", node, f"{expected} or null"))
        yield label, node.value, error


def _urn_problem(urn: str, parse: Callable[[str], object], key: str) -> str | None:
    try:
        parse(urn)
    except MalformedUrnError as error:
        if error.cause != "form":
            return f"a URN in {key} is not valid: {error}"
        return f"a URN in {key} is not valid; {_URN_ADVICE[parse]}"
    return None


def _platforms(top: Fields, key: str) -> dict[str, Platform]:
    listed = block(top, key, tuple(PLATFORMS), "; for another platform, give URNs under sinks")
    platforms = {}
    for name in listed.members:
        fields = block(listed, name, ("instance", "fabric", "lowercase"))
        lowercase = fields.boolean("lowercase")
        platforms[name] = Platform(
            _namespace(name, fields),
            _fabric(fields, "fabric"),
            PLATFORMS[name].lowercase if lowercase is None else lowercase,
        )
    return platforms


def _sinks(top: Fields, key: str) -> list[SinkEntry]:
    sinks = top.mapping(key, None, "a mapping of each sink's name to a list of URNs")
    return [_sink_entry(sinks, name) for name in sinks.members] if sinks else []


def _sink_entry(sinks: Fields, name: str) -> SinkEntry:
    entry, location = sinks.members[name], sinks.path(name)
    if type(entry.value) is not list:
        problem = shape_problem(
            "each entry of sinks", entry, "a list of dataset URNs, or [] for none"
        )
        raise sinks.error(name, problem)
    found = []
    for node in entry.value:
        place = node.place(sinks.file)
        if type(node.value) is not str:
            raise error_at(location, shape_problem("each destination", node, "a URN"), place)
        if flaw := _urn_problem(node.value, parse_dataset, "sinks"):
            raise error_at(location, flaw, place)
        found.append(node.value)
    return SinkEntry(name, tuple(found), location, sinks.place_of(name))


def _optional_name(fields: Fields, key: str) -> str | None:
    return fields.name(key) if fields.has(key) else None


def _variables(top: Fields, key: str) -> dict[str, str]:
    return {name: text for name, text, _ in _entries(top, key, "text") if text is not None}


def _classes(top: Fields, key: str) -> dict[str, str | None]:
    classes = {}
    for tag, level, error in _entries(top, key, "a class"):
        if level is not None and level not in CLASSIFICATIONS:
            raise error(
                f"each value in classes must be null or one of {', '.join(CLASSIFICATIONS)}"
            )
        if tag.lower() in CLASSIFICATIONS:
            raise error("a class cannot stand for another; classes maps other tags, such as PII")
        classes[tag] = level
    return classes


def _domain(top: Fields, key: str) -> str | None:
    urn = top.text(key)
    if urn is not None and (name_flaw(urn) or not _DOMAIN.fullmatch(urn)):
        raise top.error(key, f"domain must be urn:li:domain:NAME, as DataHub shows it; {_IN_NAME}")
    return urn and ids.bare_id(urn)


def _openlineage(top: Fields, key: str) -> OpenLineage:
    fields = block(top, key, OpenLineage._fields)
    listed = fields.mapping("platforms", None, "a mapping such as {snowflake: snowflake://acme-eu}")
    platforms = {name: _address(listed, name) for name in listed.members} if listed else {}
    return OpenLineage(
        _address(fields, "namespace"),
        _address(fields, "kafka"),
        _address(fields, "gateway"),
        {name: address for name, address in platforms.items() if address},
        fields.choice("events", ("static", "run")) or "static",
    )


def _address(fields: Fields, key: str) -> str | None:
    """Read a namespace. It is published, so anything that could be a credential is refused."""
    address = _optional_name(fields, key)
    if address and _CREDENTIAL.search(address):
        problem = "a namespace is published, so it may hold no user, password, parameter or space"
        raise error_at(fields.location, problem, fields.place_of(key))
    return address


# Each gives the key's default if the key is absent.
READERS: dict[str, Callable[[Fields, str], Any]] = {
    "catalog_id": _catalog_id,
    "fabric": _fabric,
    "kafka": _kafka,
    "gateway": _gateway,
    "owners": lambda top, key: _label_rules(top, key, _OWNER_DEFAULTS, parse_owner),
    "tags": lambda top, key: _label_rules(top, key, _TAG_DEFAULTS, parse_tag),
    "platforms": _platforms,
    "sinks": _sinks,
    "descriptions": lambda top, key: top.choice(key, _COVERAGES),
    "schemas": lambda top, key: top.choice(key, _COVERAGES),
    "column_lineage": lambda top, key: top.boolean(key) is not False,
    "avro_dir": _optional_name,
    "variables": _variables,
    "classes": _classes,
    "domain": _domain,
    "openlineage": _openlineage,
}

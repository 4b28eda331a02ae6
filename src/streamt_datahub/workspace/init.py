"""Writes a project's first datahub.yml: its identity, and comments that are ready to fill in."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.errors import ExportError
from streamt_datahub.base.system import as_typed, os_cause
from streamt_datahub.base.text import FLAW_WORDING, name_flaw
from streamt_datahub.catalog import Catalog
from streamt_datahub.connect import platform_of
from streamt_datahub.connect.config import NotDerivedError
from streamt_datahub.details import Details
from streamt_datahub.project.details import environment_names, load_details
from streamt_datahub.workspace.settings import FILE_NAMES

# What every YAML reader takes for text.
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)\Z)[A-Za-z][\w.@-]*", re.ASCII)
_NEEDS_ESCAPE = re.compile('["\\\\\x00-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]')


class Identity(NamedTuple):
    catalog_id: str
    fabric: str
    kafka_instance: str | None
    gateway_platform: str | None
    gateway_instance: str | None


def first_config(
    identity: Identity,
    catalog: Catalog,
    details: Details,
    environment: str | None,
    environments: Sequence[str],
) -> str:
    """The text of a project's first datahub.yml.

    A line that starts with "# " is a setting to fill in, and one with "## " explains.

    A value that is left unfinished is invalid, so it never reaches DataHub.
    """
    sections = [
        _head(identity),
        _kafka(identity, details),
        _gateway(identity, catalog),
        _owners(details),
        _sinks(details),
        _topics(details),
        _environments(environment, environments),
    ]
    return "\n".join(filter(None, ("".join(f"{line}\n" for line in lines) for lines in sections)))


def _head(identity: Identity) -> Iterator[str]:
    yield "## Settings of streamt-datahub. To use a line, remove its '# ' and complete it."
    yield f"catalog_id: {_scalar(identity.catalog_id)}"
    yield f"fabric: {identity.fabric}"


def _kafka(identity: Identity, details: Details) -> Iterator[str]:
    yield "## The platform_instance of DataHub's Kafka source, if it has one."
    if identity.kafka_instance is None:
        yield from ("# kafka:", '#   instance: ""')
    else:
        yield from ("kafka:", f"  instance: {_scalar(identity.kafka_instance)}")
    if clusters := _scalars(each.cluster for each in details.declarations.values()):
        yield "## The instance of each cluster that a source names, or null if it has no instance."
        yield "#   clusters:"
        yield from (f'#     {cluster}: ""' for cluster in clusters)


def _gateway(identity: Identity, catalog: Catalog) -> Iterator[str]:
    if identity.gateway_platform and identity.gateway_instance:
        yield "gateway:"
        yield f"  platform: {_scalar(identity.gateway_platform)}"
        yield f"  instance: {_scalar(identity.gateway_instance)}"
    elif any(dataset.transport == "gateway" for dataset in catalog.datasets):
        yield "## Required: the project has virtual topics, and DataHub has no platform for them."
        yield from ("# gateway:", '#   platform: ""', '#   instance: ""')


def _owners(details: Details) -> Iterator[str]:
    declared = [each.owner for each in details.declarations.values()]
    if owners := _scalars(
        declared + [owner for each in details.exposures for owner in each.owners]
    ):
        yield "## What an owner's label is in DataHub: group, user or omit. The map has exceptions."
        yield from ("# owners:", "#   default: group", "#   map:")
        yield from (f'#     {owner}: "urn:li:corpGroup:"' for owner in owners)


def _sinks(details: Details) -> Iterator[str]:
    platforms = set()
    for sink in details.sinks.values():
        with suppress(NotDerivedError):
            platforms.add(platform_of(sink))
    if platforms:
        yield "## Platforms to derive destinations on. Each takes instance, fabric and lowercase."
        yield "# platforms:"
        yield from (f"#   {platform}: {{}}" for platform in sorted(platforms))
    if details.sinks:
        yield "## Or give a sink's destinations yourself, in place of derived ones. [] means none."
        yield "## A URN is urn:li:dataset:(urn:li:dataPlatform:PLATFORM,NAME,FABRIC)."
        yield "# sinks:"
        yield from (f'#   {sink}: [""]' for sink in _scalars(details.sinks))


def _topics(details: Details) -> Iterator[str]:
    yield "## Which topics get our description and our schema: none, models or all."
    yield "## Once set, each replaces the one that DataHub has. Unset, publish only fills gaps."
    yield from ("# descriptions: models", "# schemas: models")
    if any(each.is_source for each in details.declarations.values()):
        yield "## A folder with each source's Avro schema, as SUBJECT.avsc."
        yield '# avro_dir: ""'


def _environments(selected: str | None, others: Sequence[str]) -> Iterator[str]:
    if selected is not None:
        yield "## An entry replaces whole keys from above. Only a listed environment can be built."
        yield from ("environments:", f"  {_scalar(selected)}: {{}}")
        for name in _scalars(name for name in others if name != selected):
            yield f'#   {name}: {{fabric: ""}}'


def _scalars(texts: Iterable[str | None]) -> list[str]:
    return [_scalar(text) for text in sorted(set(filter(None, texts)))]


def _scalar(text: str) -> str:
    """One line of YAML that reads back as this text, so it cannot end a comment either."""
    if _PLAIN.fullmatch(text):
        return text
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + '"'


def create_config(project_dir: str, identity: Identity, env: str | None) -> tuple[str, str | None]:
    """Write a first datahub.yml. Return its path, and the environment that it lists."""
    folder = Path(project_dir)
    environments = environment_names(folder)
    if any(os.path.lexists(folder / name) for name in FILE_NAMES):
        raise ExportError(
            "config", "the project already has a datahub.yml; edit it, or delete it first"
        )
    if env is not None and (flaw := name_flaw(env)):
        raise ExportError("env", f"--env {FLAW_WORDING[flaw]}")
    catalog, details, _ = load_details(folder, None if environments is None else env)
    if environments is not None and env is None:
        env = as_typed(os.environ["STREAMT_ENV"])  # The project has loaded, so this selected one.
    path = folder / FILE_NAMES[0]
    text = first_config(identity, catalog, details, env, environments or [])
    try:
        _create(path, text.encode())
    except OSError as error:
        raise ExportError("config", f"cannot write datahub.yml: {os_cause(error)}") from None
    return str(path), env


def _create(path: Path, content: bytes) -> None:
    stream = path.open("xb")
    try:
        with stream:
            stream.write(content)
    except BaseException:  # Half a file would block the next attempt.
        with suppress(OSError):
            path.unlink()
        raise

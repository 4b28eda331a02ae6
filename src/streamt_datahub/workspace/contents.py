"""Gathers every key of every file that a project reads, so that `diff` can miss no change.

Declarations go by their names, so neither their order nor the file that holds them counts.
"""

from collections.abc import Mapping
from pathlib import Path

from streamt_datahub.base.contents import (
    KIND_OF_SECTION,
    Contents,
    Data,
    Part,
    PartId,
    SqlShape,
    Text,
    fingerprint,
)
from streamt_datahub.base.errors import ExportError, Place
from streamt_datahub.columns import sql_digest
from streamt_datahub.connect.spelling import misspelt_settings
from streamt_datahub.details import Query
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.documents.digests import digest_of
from streamt_datahub.documents.fields import value_at
from streamt_datahub.documents.yaml_reader import Node, read_yaml
from streamt_datahub.model import TopicSchema
from streamt_datahub.project.folder import find_test_files
from streamt_datahub.project.misspellings import misspelt_keys
from streamt_datahub.project.reader import ProjectFiles
from streamt_datahub.workspace.redaction import Redactor, shown_key
from streamt_datahub.workspace.settings import FILE_NAMES

_Members = dict[str, Node]


def read_contents(
    folder: Path,
    project: ProjectFiles,
    queries: Mapping[str, Query],
    schemas: Mapping[str, TopicSchema],
) -> Contents:
    """`queries` and `schemas` go by the names of their models and sources."""
    redactor = Redactor()
    parts: dict[PartId, Part] = {}
    documents = [(each.file, each.members) for each in project.files]
    for file in find_test_files(folder):
        if type(root := _read_again(folder, file)) is dict:
            documents.append((file, root))
        elif root is not None:
            parts["file", file] = Part(digest_of(root), Place(file))

    declared, others = _declarations_and_other_keys(documents)
    for (kind, name), entries in declared.items():
        query = queries.get(name) if kind == "model" else None
        part = _declaration(entries, query, redactor)
        if kind == "source" and name in schemas:
            part = _with_schema(part, schemas[name])
        mappings = [(file, e.value) for file, e in entries if type(e.value) is dict]
        misspelt = _misspelt(kind, mappings)
        if kind == "model" and mappings:
            misspelt += _misspelt_in_sink(*mappings[0], *documents[0])
        parts[kind, name] = part._replace(misspelt=misspelt)
    top, misspelt = Place(documents[0][0]), _misspelt("project", documents[:1])
    parts["project", ""] = Part(_other_keys(others, redactor), top, misspelt=misspelt)
    if environment := project.environment:
        data = redactor.members(environment.members, is_private=True)
        parts["environment", ""] = Part(data, Place(environment.file))
    for file in FILE_NAMES:
        if type(root := _read_again(folder, file)) is dict:
            parts["settings", ""] = Part(redactor.members(root), Place(file))
    for name, template in project.templates.items():
        from streamt_datahub.project.templates import as_sql  # Jinja is slow to import.

        parts["macro", name] = Part(sql_digest(as_sql(template)), Place(f"macros/{name}"))
    return parts


def _read_again(folder: Path, file: str) -> object:
    """A file's data, or else its text or its fault. The loader has reported any fault."""
    if not (folder / file).exists():
        return None
    try:
        content = read_utf8(folder / file, file, "project", Budget())
    except ExportError as error:
        return error.message
    try:
        return read_yaml(content, file, "project", Budget()).value
    except ExportError:
        return content.decode()


def _declarations_and_other_keys(
    documents: list[tuple[str, _Members]],
) -> tuple[dict[PartId, list[tuple[str, Node]]], dict[tuple[str, str], list[Node]]]:
    """Each name's entries with their files, and each other top-level key under its folder."""
    declared: dict[PartId, list[tuple[str, Node]]] = {}
    others: dict[tuple[str, str], list[Node]] = {}
    for file, members in documents:
        folder = file.rpartition("/")[0]
        for key, node in members.items():
            if (
                key in KIND_OF_SECTION
                and folder in ("", key)
                and isinstance(node.value, (list, type(None)))
            ):
                for entry in node.value or ():
                    name = value_at(entry.value, "name")
                    part = KIND_OF_SECTION[key], name if type(name) is str else ""
                    declared.setdefault(part, []).append((file, entry))
            else:
                means_the_same_anywhere = key == "apiVersion" or key.startswith("x-")
                others.setdefault(("" if means_the_same_anywhere else folder, key), []).append(node)
    return declared, others


def _declaration(entries: list[tuple[str, Node]], query: Query | None, redactor: Redactor) -> Part:
    file, node = entries[0]
    if len(entries) > 1 or type(node.value) is not dict:  # Only tests may be so faulty.
        found = sorted(digest_of(entry) for _, entry in entries)
        return Part(b"".join(found), node.place(file))
    # A job's digest stands for its SQL.
    members = {key: each for key, each in node.value.items() if key != "sql" or not query}
    return Part(redactor.members(members), node.place(file), query and _sql_text(query))


def _with_schema(source: Part, schema: TopicSchema) -> Part:
    """Put the schema's digest in place of its text, whether that is inline or in files."""
    if not schema.digest or not isinstance(source.data, dict):
        return source
    block = source.data.get("schema") or {}
    if not isinstance(block, dict):
        return source
    return source._replace(data={**source.data, "schema": {**block, "definition": schema.digest}})


def _misspelt(kind: str, mappings: list[tuple[str, _Members]]) -> tuple[tuple[str, Place], ...]:
    return tuple(
        (meant, node.place(file))
        for file, members in mappings
        for meant, node in misspelt_keys(kind, members)
    )


def _misspelt_in_sink(
    file: str, model: _Members, top_file: str, top: _Members
) -> tuple[tuple[str, Place], ...]:
    """In the configuration of a model's connector, with what it takes from a connection."""
    older = value_at(model, "connector") or value_at(model, "advanced", "connector")
    block = older or value_at(model, "sink")
    if not block:
        return ()
    name = value_at(block, "connection")
    connection = value_at(top, "connections", name) if type(name) is str else None
    configs = (top_file, value_at(connection, "config")), (file, value_at(block, "config"))
    settings = {
        key: (node.value, node.place(where))
        for where, config in configs
        if type(config) is dict
        for key, node in config.items()
    }
    values = {key: value for key, (value, _) in settings.items()}
    found = misspelt_settings(value_at(block, "type" if older else "connector"), values)
    return tuple((meant, settings[key][1]) for key, meant in found)


def _sql_text(query: Query) -> SqlShape:
    pieces, end = [], 0
    for placeholder in query.placeholders:
        pieces.append(query.sql[end : placeholder.start])
        end = placeholder.end
    rest = fingerprint(repr([*pieces, query.sql[end:]]))
    return SqlShape(rest, tuple([each.dataset for each in query.placeholders]))


def _other_keys(others: Mapping[tuple[str, str], list[Node]], redactor: Redactor) -> Data:
    """A key that several files have is compared by its distinct values."""
    data: dict[Text, Data] = {}
    by_folder: dict[Text, dict[Text, Data]] = {}
    for (folder, key), nodes in others.items():
        holder = by_folder.setdefault(f"{folder}/*", {}) if folder else data
        if len(nodes) > 1 and len(distinct := set(map(digest_of, nodes))) > 1:
            holder[shown_key(key)] = b"".join(sorted(distinct))
        else:
            holder |= redactor.members({key: nodes[0]})
    return {**data, **by_folder}

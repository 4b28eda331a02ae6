"""Loads a project's Catalog, and the Details beside it, which the plain export never reads."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from streamt_datahub.base.errors import Diagnostic, error_at, merge_repeats
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import FLAW_WORDING, did_you_mean, name_flaw
from streamt_datahub.catalog import Catalog
from streamt_datahub.details import Declaration, Details, Query, Sink, SqlText
from streamt_datahub.documents.fields import (
    Fields,
    errors_without_folded_names,
    shape_problem,
    value_at,
)
from streamt_datahub.project.assertions import with_assertions
from streamt_datahub.project.classes import refuse_slips_at_top, refuse_slips_on_declaration
from streamt_datahub.project.compile import compile_project
from streamt_datahub.project.declared_columns import (
    optional_label,
    read_columns,
    read_event_time,
    read_masks,
    read_primary_key,
    read_schema,
    read_sink_classes,
)
from streamt_datahub.project.exposures import read_exposures
from streamt_datahub.project.folder import find_layout
from streamt_datahub.project.keys import CONNECTOR, MODEL, SINK, SOURCE
from streamt_datahub.project.reader import ProjectFiles, read_project
from streamt_datahub.project.sql import find_placeholders
from streamt_datahub.project.topic_settings import read_topic_settings

MOST_REPEATED = 500_000
# Short lists cost no more than a fixed multiple of the text that repeats them.
_FREE_ENTRIES = 50
_LISTS = [
    *(("columns",), ("contract", "columns"), ("schema", "fields"), ("security", "classification")),
    *(("tags",), ("consumes",), ("depends_on",), ("produces",)),
]
# streamt has no `security` on a source, and we read its classes all the same.
_SOURCE_KEYS = SOURCE.known | {"security"}

Config = dict[str, str | None]


def environment_names(folder: Path) -> list[str] | None:
    """The names of a project's environments, or None if it has none."""
    files = find_layout(folder).environment_files
    return None if files is None else [as_typed(PurePosixPath(file).stem) for file in files]


def load_details(folder: Path, env: str | None) -> tuple[Catalog, Details, list[Diagnostic]]:
    return details_of(folder, read_project(folder, env, for_build=True))


def details_of(folder: Path, project: ProjectFiles) -> tuple[Catalog, Details, list[Diagnostic]]:
    catalog, warnings = compile_project(project)
    with errors_without_folded_names(warnings):
        details = _read_details(folder, project, warnings)
    return catalog, details, merge_repeats(warnings)


def _read_details(folder: Path, project: ProjectFiles, warnings: list[Diagnostic]) -> Details:
    for file in project.files:
        refuse_slips_at_top(file)
    sources = dict(_named(project, "sources", warnings))
    models = dict(_named(project, "models", warnings))
    exposures = list(_named(project, "exposures", warnings))
    _check_repeats([*sources.values(), *models.values(), *(fields for _, fields in exposures)])
    read_sink = _sink_reader(project.files[0])
    sinks, queries, sql_texts = {}, {}, {}
    lines_of = cache(lambda file: [line.decode() for line in project.contents[file].splitlines()])
    for model in project.models:
        name = model.header.name
        if model.materialized == "sink":
            sinks[name] = read_sink(models[name])
        elif model.sql:
            queries[name] = Query(model.sql, find_placeholders(model.sql))
            sql_texts[name] = SqlText(model.inputs_place, lines_of(model.inputs_place.file))
    declarations = {
        name: _declaration(fields, name in sources, name in sinks, project.files[0])
        for name, fields in (sources | models).items()
    }
    details = Details(declarations, sinks, queries, read_exposures(exposures, declarations, sinks))
    details = details._replace(sql_texts=sql_texts, udfs=_udf_names(project.files[0]))
    top = replace(project.files[0], warnings=warnings)
    return with_assertions(folder, top, sources, details)


def _udf_names(top: Fields) -> frozenset[str]:
    """An entry without a name declares nothing, so a call of it is reported."""
    entries = value_at(top.members, "udfs")
    names = (value_at(each.value, "name") for each in entries) if type(entries) is list else ()
    return frozenset(name.strip().upper() for name in names if type(name) is str)


def _named(
    project: ProjectFiles, section: str, warnings: list[Diagnostic]
) -> Iterator[tuple[str, Fields]]:
    for top in project.files:
        for entry in top.entries(section, "name: NAME"):
            name = entry.name("name")
            location = f"{section}/{name}"
            yield name, Fields(entry.members, entry.node, entry.file, location, location, warnings)


def _declaration(fields: Fields, is_source: bool, is_sink: bool, top: Fields) -> Declaration:
    refuse_slips_on_declaration(fields, _SOURCE_KEYS if is_source else MODEL.known)
    columns, listed, classes = (
        ((), (), read_sink_classes(fields)) if is_sink else read_columns(fields, is_source)
    )
    return Declaration(
        is_source,
        optional_label(fields, "owner"),
        _read_tags(fields),
        optional_label(fields, "cluster") if is_source else None,
        columns,
        classes.levels,
        fields.location,
        fields.place,
        listed,
        () if is_source else read_masks(fields),
        read_event_time(fields, listed) if is_source else None,
        read_schema(fields) if is_source else None,
        bool(listed and value_at(fields.members, "contract", "columns")),
        read_primary_key(fields) if not is_source else (),
        class_places=classes.places,
        settings=None if is_source or is_sink else read_topic_settings(fields, top),
    )


def _read_tags(fields: Fields) -> tuple[str, ...]:
    if fields.holds_text("tags"):
        tag = optional_label(fields, "tags")
        return (tag,) if tag else ()
    tags = []
    for node in fields.get("tags", list) or ():
        if type(node.value) is not str:
            problem = shape_problem("each tag", node, "text")
        elif flaw := name_flaw(node.value):
            problem = f"a tag {FLAW_WORDING[flaw]}; correct or remove it"
        else:
            tags.append(node.value)
            continue
        raise error_at(fields.path("tags"), problem, node.place(fields.file))
    return tuple(tags)


def _sink_reader(top: Fields) -> Callable[[Fields], Sink]:
    """A reader of sink models, given the project file. No message quotes a configuration."""

    @cache  # Many sinks may share one connection.
    def connection_config(name: str) -> Config | None:
        connections = top.mapping("connections", None)
        connection = connections and connections.mapping(name, None)
        return _config(connection) if connection else None

    def read_sink(model: Fields) -> Sink:
        advanced = model.mapping("advanced", None)
        holder = advanced if advanced and not model.has("connector") else model
        if older := holder.mapping("connector", CONNECTOR, "a mapping such as {type: s3-sink}"):
            return Sink(older.name("type"), _config(older))
        sink = model.mapping("sink", SINK, "a mapping such as {connector: s3-sink}")
        assert sink  # A sink without either block does not compile.
        inherited = connection_config(sink.name("connection")) if sink.has("connection") else {}
        if inherited is None:
            # Never quoted: a URL with its password is a likely mistake here.
            hint = did_you_mean(sink.name("connection"), top.get("connections", dict) or ())
            fix = hint or "; declare it there, or put its settings under config"
            raise sink.error("connection", f"connections has no entry of this name{fix}")
        return Sink(sink.name("connector"), ChainMap(_config(sink), inherited))

    return read_sink


def _config(holder: Fields) -> Config:
    return {
        key: node.value if type(node.value) is str else None
        for key, node in (holder.get("config", dict) or {}).items()
        if node.value is not None
    }


def _check_repeats(declarations: Iterable[Fields]) -> None:
    """Limit the long lists that aliases repeat, since a build pays for each copy in full."""
    seen: set[int] = set()
    repeated = 0
    for fields in declarations:
        for path in _LISTS:
            entries = path[0] in fields.members and value_at(fields.members, *path)
            if isinstance(entries, (list, dict)) and len(entries) > _FREE_ENTRIES:
                # A merge makes a new mapping, of the same entries.
                nodes = set(map(id, entries if isinstance(entries, list) else entries.values()))
                repeated += max(len(nodes & seen) - _FREE_ENTRIES, 0)
                seen |= nodes
                if repeated > MOST_REPEATED:
                    problem = f"aliases repeat more than {MOST_REPEATED:,} entries of long lists"
                    raise fields.error(path[0], f"{problem}; list only what each declaration needs")

"""Schemas: one that cannot be read, and a change that its topic's readers may not decode."""

from collections.abc import Iterator

from streamt_datahub.base.errors import Place
from streamt_datahub.model import Dataset, Pipeline, TopicSchema
from streamt_datahub.review.avro_compatibility import find_conflicts
from streamt_datahub.review.findings import Finding, OwnWords, Rule, Wording
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.topic_readers import lasting_readers
from streamt_datahub.review.versions import Versions
from streamt_datahub.schema_types import SchemaTypes

_OLD_READER = "may fail on new records while it has the old schema"
_NEW_READER = "may fail on older records once it has the new schema"
_FORMATS = {"avro": "Avro", "json": "JSON", "protobuf": "Protobuf"}

UNREADABLE_SCHEMA = Rule(
    "unreadable-schema",
    meaning="A source's schema is new or has changed, and cannot be read, so it is not known "
    "whether its readers still find their columns. Protobuf is never read. The same holds if a "
    "topic that has readers loses its schema, and nothing else says what it holds. A schema that "
    "could not be read before, and has not changed, only gets a warning.",
    fix="mend the schema, or check the topic's readers in another way and accept this finding",
    wording=Wording("the schema of source {name} was not checked: {cause}"),
    in_diff="not checked",
    variants={
        "protobuf": Wording(
            "the schema of source {name} is new or has changed, and Protobuf is not read",
            fix="check the change in another way, as with buf breaking, and accept this finding",
        ),
        "gone": Wording(
            "source {name} no longer has a schema, so its readers were not checked",
            fix="restore the schema, or accept this finding",
        ),
    },
)
INCOMPATIBLE_SCHEMA = Rule(
    "incompatible-schema",
    meaning="By Avro's rules, a source's old schema cannot read what the new one writes, or the "
    "new one cannot read what the old one wrote. A registry calls these forward and backward "
    "compatibility. Avro decodes whole records, so it concerns a reader that uses none of the "
    "fields too.",
    fix="keep the schema compatible, or upgrade the topic's writer and readers in a safe order",
    wording=Wording("the Avro schema of {dataset} has another type for {fields}", "{fails}"),
    in_diff="may break",
    variants={
        "no-default": Wording(
            "the Avro schema of {dataset} {verb} {fields} without a default",
            "{fails}",
            "give a field a default when it is added, and in a release before it is removed",
        ),
        "two-fields": Wording(
            "in the Avro schema of {dataset}, an alias makes {fields} match two fields", "{fails}"
        ),
        "name": Wording(
            "the Avro schema of {dataset} has another name for the type of {fields}",
            "{fails}",
            "keep the type's name; an alias lets only the new schema read the old records",
        ),
        "symbol": Wording(
            "the Avro schema of {dataset} {verb} a symbol of the enum in {fields}",
            "{fails}",
            "give the enum a default in a release before its symbols change",
        ),
        "size": Wording("the Avro schema of {dataset} has another size for {fields}", "{fails}"),
    },
)
CHANGED_FORMAT = Rule(
    "changed-format",
    meaning="A source's `schema.format` is another than before, so a reader that decodes the old "
    "format may fail on new records.",
    fix="move each reader to the new format first, or write the new format to a new topic",
    wording=Wording("{dataset} goes from {old} to {new}", "may decode only the old format"),
    in_diff="may break",
)


def changed_schemas(versions: Versions) -> Iterator[Finding]:
    for project, source, earlier in _with_earlier(versions):
        old, new = earlier and earlier.schema, source.schema
        if new and new.problem and not (old and old.problem and old.digest == new.digest):
            variant = "protobuf" if new.format == "protobuf" else ""
            facts = {"cause": OwnWords(new.problem)}
            found = Finding(UNREADABLE_SCHEMA, source, source, variant=variant, facts=facts)
            yield found._replace(place=new.place, project=project)
        elif old and old.record and _is_left_unknown(versions, source):
            yield Finding(UNREADABLE_SCHEMA, source, source, variant="gone", project=project)
        elif old and new and earlier and earlier.physical_name == source.physical_name:
            for found in _differences(source, old, new):
                for reader in lasting_readers(versions, source.id):
                    place = found.place if reader.id.project == project.id else None
                    yield found._replace(reader=reader, place=place)


def _with_earlier(versions: Versions) -> Iterator[tuple[Pipeline, Dataset, Dataset | None]]:
    """Each source, with the one of its name, or else one of its topic that was renamed or moved."""
    old = {(project.id, source.name): source for project, source in _sources(versions.before)}
    new = list(_sources(versions.after))
    pairs = [(project, source, old.pop((project.id, source.name), None)) for project, source in new]
    gone = {each.physical_name: each for each in old.values()}
    for project, source, same in pairs:
        yield project, source, same or gone.get(source.physical_name)


def _sources(lineage: Lineage) -> Iterator[tuple[Pipeline, Dataset]]:
    for project in lineage.pipelines:
        yield from ((project, each) for each in project.declarations() if each.is_source)


def _is_left_unknown(versions: Versions, source: Dataset) -> bool:
    after = versions.after
    return source.id in after.readers and not after.has_known_record(source.id)


def _differences(source: Dataset, old: TopicSchema, new: TopicSchema) -> Iterator[Finding]:
    if old.format and new.format and old.format != new.format:
        was, now = (OwnWords(_FORMATS.get(each, each)) for each in (old.format, new.format))
        facts = {"old": was, "new": now}
        yield Finding(CHANGED_FORMAT, source, source, facts=facts, place=new.place)
    elif old.avro and new.avro and old.digest != new.digest:
        yield from _conflicts(source, old.avro, new.avro, new.place)


def _conflicts(
    source: Dataset, old: SchemaTypes, new: SchemaTypes, start: Place
) -> Iterator[Finding]:
    """One finding for each cause and direction. A field is named once, for the old reader first."""
    groups: dict[tuple[str, bool], dict[str, Place | None]] = {}
    named = set()
    for is_old_reader, reader, writer in (True, old, new), (False, new, old):
        for cause, path, reader_place, writer_place in find_conflicts(reader, writer):
            if path not in named:
                named.add(path)
                place = writer_place if is_old_reader else reader_place
                groups.setdefault((cause, is_old_reader), {})[path] = place
    for (cause, is_old_reader), places in groups.items():
        # An old reader misses a field that is gone, and stumbles over a symbol that is new.
        is_added = is_old_reader == (cause == "symbol")
        paths = tuple(filter(None, places))
        yield Finding(
            INCOMPATIBLE_SCHEMA,
            source,
            source,
            paths,
            variant="" if cause == "type" else cause,
            facts={
                "fields": paths or OwnWords("the whole record"),
                "verb": OwnWords("adds" if is_added else "removes"),
                "fails": OwnWords(_OLD_READER if is_old_reader else _NEW_READER),
            },
            place=next(filter(None, places.values()), start),
        )


IN_ONE_VERSION = ()
BETWEEN_VERSIONS = (changed_schemas,)

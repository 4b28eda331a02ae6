"""Gives sources the classes that stand on the fields of their schemas."""

from collections.abc import Iterator, Mapping

from streamt_datahub.base.class_names import CLASSIFICATIONS, PROTECTED
from streamt_datahub.base.errors import Diagnostic, Place, error_at, general_warning, merge_repeats
from streamt_datahub.base.text import intended_key, quote
from streamt_datahub.classifications import rank_of
from streamt_datahub.details import Declaration, Details
from streamt_datahub.model import TopicSchema
from streamt_datahub.schema_types import ClassMark

_TAG_KEYS = ("tags", "confluent:tags")
# Tags that say that data is personal, and not which class it has.
_PERSONAL_TAGS = ("pci", "phi", "pii", "private")
_MAP_IT = "under classes in datahub.yml, map it to a class, or to null for none"


def with_schema_classes(
    details: Details,
    schemas: Mapping[str, TopicSchema],
    mapped: Mapping[str, str | None],
    warnings: list[Diagnostic],
) -> Details:
    """`mapped` has the class of each other tag. Of two classes for a field, the higher counts."""
    levels = {name: name for name in CLASSIFICATIONS} | {t.lower(): e for t, e in mapped.items()}
    declarations, doubts = dict(details.declarations), list[Diagnostic]()
    for name, schema in schemas.items():
        if not schema.marks:
            continue
        source = declarations[name]
        classes, places = dict(source.classifications), dict(source.class_places)
        for path, level, place in _classes(source, schema, levels, doubts):
            if rank_of(level) > rank_of(classes.get(path)):
                classes[path], places[path] = level, place
        declarations[name] = source._replace(classifications=classes, class_places=places)
    warnings += merge_repeats(doubts)
    return details._replace(declarations=declarations)


def _classes(
    source: Declaration,
    schema: TopicSchema,
    levels: Mapping[str, str | None],
    warnings: list[Diagnostic],
) -> Iterator[tuple[str, str, Place]]:
    location = f"{source.location}/schema"
    columns = schema.record.columns.values() if schema.record else ()
    top_level = [each.name for each in columns if not each.parent]
    for mark in schema.marks:
        text = (mark.text or "").strip().lower()
        if problem := _slip(mark, text, levels):
            subject = f"the field {quote(mark.path)}" if mark.path else "the record"
            raise error_at(location, f"on {subject} of the schema, {problem}", mark.place)
        if level := levels.get(text):
            paths = [mark.path] if mark.path else top_level
            yield from ((path, level, mark.place) for path in paths)
        elif text in _PERSONAL_TAGS and text not in levels:
            message = f"the schema's tag {quote(str(mark.text))} gives no class; {_MAP_IT}"
            warnings.append(
                general_warning(source.location, message, mark.place, "unmapped-tag", text)
            )


def _slip(mark: ClassMark, text: str, levels: Mapping[str, str | None]) -> str | None:
    """What is wrong with a mark that was probably meant to give a class."""
    if mark.key == "classification":
        is_known = text in levels
        return None if is_known else f"the key 'classification' has an unknown class; {_MAP_IT}"
    if mark.key not in _TAG_KEYS:
        meant = intended_key(mark.key, ("classification", *_TAG_KEYS))
        is_slip = meant == "classification" or levels.get(text) in PROTECTED
        return (
            f"the key {quote(mark.key)} is not read; did you mean '{meant}'?" if is_slip else None
        )
    if text not in levels and (meant := intended_key(text, PROTECTED)):
        return f"a tag under '{mark.key}' looks misspelt; did you mean '{meant}'?"
    return None

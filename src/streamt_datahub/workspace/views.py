"""Joins the declarations of one project that name the same topic into one dataset.

Several sources, or a model and sources, may do that. Each is then a view of the dataset, with its
own list of columns and its own event time.
"""

from collections.abc import Iterable, Mapping, Sequence

from streamt_datahub.base.class_names import CLASSIFICATIONS
from streamt_datahub.model import Column, Dataset, DatasetId, Record


def shared_views(declared: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """The sources and models that share their topic with another. Both maps are by name."""
    groups = _by_topic(declared.values())
    return {name: each for name, each in declared.items() if len(groups[each.id]) > 1}


def joined_topics(
    declared: Mapping[str, Dataset], views: Mapping[str, Dataset]
) -> dict[str, Dataset]:
    """The dataset that each source or model names."""
    joined = {key: _joined(group) for key, group in _by_topic(views.values()).items()}
    return {name: joined.get(each.id, each) for name, each in declared.items()}


def _by_topic(datasets: Iterable[Dataset]) -> dict[DatasetId, list[Dataset]]:
    groups: dict[DatasetId, list[Dataset]] = {}
    for each in datasets:
        groups.setdefault(each.id, []).append(each)
    return groups


def _joined(group: Iterable[Dataset]) -> Dataset:
    """The model, or else the first source by name, with the owners, tags and classes of all."""
    views = sorted(group, key=lambda each: (each.is_source, each.name))
    first = views[0]
    classes, class_places = dict(first.classifications), dict(first.class_places)
    for view in views[1:]:
        for path, level in view.classifications.items():
            if path not in classes or _is_higher(level, classes[path]):
                classes[path], class_places[path] = level, view.class_places[path]
    joined = first._replace(
        owners=tuple(dict.fromkeys(owner for each in views for owner in each.owners)),
        tags=tuple(dict.fromkeys(tag for each in views for tag in each.tags)),
        classifications=classes,
        class_places=class_places,
    )
    if not first.is_source:
        return joined
    with_schema = [each for each in views if each.has_schema]
    return joined._replace(
        description=next((each.description for each in views if each.description), None),
        record=_joined_record([each.record for each in with_schema or views]),
        has_schema=bool(with_schema),
        schema=next((each.schema for each in (*with_schema, *views) if each.schema), None),
    )


def _is_higher(level: str, other: str) -> bool:
    return CLASSIFICATIONS.index(level) > CLASSIFICATIONS.index(other)


def _joined_record(records: Sequence[Record]) -> Record:
    """Every column of these records. A column has a type only if those that give one agree."""
    inside: dict[str | None, dict[str, Column]] = {}
    conflicts = set()
    for record in records:
        for name, column in record.columns.items():
            siblings = inside.setdefault(column.parent, {})
            known = siblings.setdefault(name, column)
            if known.type and column.type and known.type != column.type:
                conflicts.add(name)
            siblings[name] = (known if known.type else column)._replace(
                description=known.description or column.description,
                is_closed=known.is_closed and column.is_closed,
            )
    columns: dict[str, Column] = {}
    pending = list(reversed(inside.get(None, {}).values()))
    while pending:
        column = pending.pop()
        columns[column.name] = column._replace(type=None) if column.name in conflicts else column
        pending += reversed(inside.pop(column.name, {}).values())
    return Record(columns, all(each.is_closed for each in records))

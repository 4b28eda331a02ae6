"""Reads what a project asserts of its topics: the assertions of its tests, and sources' freshness.

Only kinds and columns are kept. Values and SQL are never looked at.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from streamt_datahub.base.errors import error_at
from streamt_datahub.base.text import did_you_mean, name_flaw, quote
from streamt_datahub.details import DeclaredAssertion, Details
from streamt_datahub.documents.content import Budget, read_utf8
from streamt_datahub.documents.fields import Fields, root_fields, value_at
from streamt_datahub.documents.yaml_reader import read_yaml
from streamt_datahub.model import StrayTest
from streamt_datahub.project.declared_columns import (
    ignored_if_faulty,
    name_list,
    refuse_misspellings,
)
from streamt_datahub.project.folder import find_test_files

# Each kind, and the key that names its columns.
_COLUMN_KEYS = {
    "not_null": "columns",
    "unique_key": "key",
    "accepted_values": "column",
    "range": "column",
    "max_lag": "column",
    "distribution": "column",
    "accepted_types": "types",
    "foreign_key": "column",
    "throughput": None,
    "custom_sql": "detail_column",
}
# Far above what projects have, and an alias can repeat thousands of them in a few bytes.
MOST_ASSERTED_COLUMNS = 500_000


def with_assertions(
    folder: Path, top: Fields, sources: Mapping[str, Fields], details: Details
) -> Details:
    """Add the assertions of the project's tests and of its sources' freshness.

    `top` is the project file. A test that cannot be read gets a warning.
    """
    found = [
        DeclaredAssertion(name, "freshness", name, (), each.location, each.place_of("freshness"))
        for name, each in sources.items()
        if each.has("freshness")
    ]
    size, strays, continuous = 0, list[StrayTest](), set()
    for test in _tests(folder, top):
        with ignored_if_faulty(test, "a test"):
            name = test.name("name")
            test.take_name(name)
        if test.is_nameless:
            continue
        if value_at(test.members, "type") == "continuous":
            continuous.add(name)
        with ignored_if_faulty(test, "the test"):
            for assertion in _assertions(test, name, details, strays):
                found.append(assertion)
                size += 1 + len(assertion.columns)
        if size > MOST_ASSERTED_COLUMNS:
            problem = f"the tests assert more than {MOST_ASSERTED_COLUMNS:,} columns in all"
            raise error_at(test.location, problem, test.place)
    return details._replace(
        assertions=tuple(found), stray_tests=tuple(strays), continuous_tests=frozenset(continuous)
    )


def _tests(folder: Path, top: Fields) -> list[Fields]:
    top, budget = replace(top, declaration="tests"), Budget()
    tests = []
    with ignored_if_faulty(top, "tests"):
        tests += top.entries("tests", "name: NAME")
    for file in find_test_files(folder):
        with ignored_if_faulty(top, "a file of tests"):
            content = read_utf8(folder / file, file, "tests", budget)
            root = read_yaml(content, file, "tests", budget, ())
            fields = root_fields(root, file, "tests", top.warnings)
            refuse_misspellings(fields, ("tests",))
            tests += fields.entries("tests", "name: NAME")
    return tests


def _assertions(
    test: Fields, name: str, details: Details, strays: list[StrayTest]
) -> Iterator[DeclaredAssertion]:
    def topic_name(fields: Fields, key: str) -> str:
        named = fields.name(key)
        if named in details.declarations and named not in details.sinks:
            return named
        strays.append(StrayTest(name, named, test.location, fields.place_of(key)))
        if named in details.sinks:
            raise fields.error(key, f"{quote(named)} is a sink, which has no topic to test")
        hint = did_you_mean(named, details.declarations)
        raise fields.error(key, f"{key} names no source or model of the project{hint}")

    refuse_misspellings(test, ("model", "assertions"))
    target = topic_name(test, "model")
    for entry in test.entries("assertions", "not_null: {columns: [NAME]}"):
        with ignored_if_faulty(test, "an assertion"):
            kind = next(iter(entry.members), "")
            if len(entry.members) != 1 or kind not in _COLUMN_KEYS:
                hint = did_you_mean(kind, set(_COLUMN_KEYS) - {kind})
                problem = f"it must have one key, which is a kind that streamt knows{hint}"
                raise error_at(entry.location, problem, entry.place)
            fields = entry.mapping(kind, None) or replace(entry, members={})
            referenced = None
            if kind == "foreign_key":
                referenced = topic_name(fields, "ref_model"), fields.name("ref_key")
            columns = tuple(dict.fromkeys(_columns(kind, fields)))
            yield DeclaredAssertion(
                name, kind, target, columns, test.location, entry.place, referenced
            )


def _columns(kind: str, fields: Fields) -> tuple[str, ...]:
    key = _COLUMN_KEYS[kind]
    if key == "types":  # streamt's older examples list the columns without this key.
        names = tuple((fields.mapping(key, None) or fields).members)
        if any(map(name_flaw, names)):
            raise fields.error(key, "a column's name is blank, or holds a control character")
        return names
    if key is None or (kind == "custom_sql" and not fields.has(key)):
        return ()
    return (
        name_list(fields, key)
        if type(fields.members.get(key, fields.node).value) is list
        else (fields.name(key),)
    )

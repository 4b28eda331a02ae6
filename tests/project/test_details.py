"""The keys of a project that only a build reads."""

import pytest

from streamt_datahub.model import Column
from streamt_datahub.project import details as details_reader
from streamt_datahub.project.details import load_details
from tests.support import HEADER, build_refusal, built, write

SOURCE = HEADER + "sources:\n- name: a\n  topic: a\n  "
SINK = HEADER + "sources: [{name: a, topic: a}]\nmodels:\n- name: m\n  from: [{source: a}]\n  "
EXPOSURE = (
    HEADER + "sources: [{name: raw, topic: a}]\nmodels: [{name: clean}]\nexposures:\n- name: e\n  "
)


@pytest.mark.parametrize(
    ("project", "start", "position"),
    [
        (SOURCE + "tags: [[a]]", "sources/a/tags: each tag must be text, but is a list", (5, 10)),
        (SOURCE + "tags: ['']", "sources/a/tags: a tag is blank; correct or remove it", (5, 10)),
        (
            SOURCE + 'columns: [{name: a, type: "\\0"}]',
            "sources/a/columns: type holds a control character",
            (5, 23),
        ),
        (
            SOURCE + "columns: [{name: a, required: true, nullable: true}]",
            "sources/a/columns: required and nullable contradict each other; keep one",
            (5, 23),
        ),
        (
            SOURCE + "columns: [{name: a}, {name: a}]",
            "sources/a/columns: the column 'a' is listed twice; keep one",
            (5, 25),
        ),
        (
            SOURCE + "columns: [{name: a, typ: b}]",
            "sources/a/columns: a key looks misspelt; did you mean 'type'?",
            (5, 23),
        ),
        (
            SOURCE + "columns: [a]",
            "sources/a/columns: each entry of columns must be a mapping such as '- name: NAME',",
            (5, 13),
        ),
        (
            SOURCE + "security: {classification: {a: b}}",
            "sources/a/security/classification: each column's classification must be one of",
            (5, 31),
        ),
        (
            SINK + "sink: a",
            "models/m/sink: sink must be a mapping such as {connector: s3-sink}, but is text",
            (6, 3),
        ),
        (
            SINK + "connector: a",
            "models/m/connector: connector must be a mapping such as {type: s3-sink}, but is text",
            (6, 3),
        ),
        (
            SINK + "sink: {connector: a, connection: b}",
            "models/m/sink/connection: connections has no entry of this name; declare it there, or",
            (6, 24),
        ),
        (
            EXPOSURE + "owner: a",
            "exposures/e/type: type is required: one of application, dashboard, ml_training,",
            (5, 3),
        ),
        (
            EXPOSURE + "type: api\n  consume: []",
            "exposures/e: a key looks misspelt; did you mean 'consumes'?",
            (7, 3),
        ),
        (
            EXPOSURE + "type: api\n  owners: [a]",
            "exposures/e/owners: each entry of owners must be a mapping such as '- name: NAME',",
            (7, 12),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [a]",
            "exposures/e/consumes: each entry of consumes must be a mapping such as '- ref: NAME',",
            (7, 14),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [{}]",
            "exposures/e/consumes: each entry of consumes needs exactly one of source and ref",
            (7, 14),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [{reff: a}]",
            "exposures/e/consumes: a key looks misspelt; did you mean 'ref'?",
            (7, 15),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [{ref: raw}]",
            "exposures/e/consumes: the exposure's target 'raw' is a source; use source",
            (7, 14),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [{source: clean}]",
            "exposures/e/consumes: the exposure's target 'clean' is a model; use ref",
            (7, 14),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [{source: rew}]",
            "exposures/e/consumes: the exposure names an unknown source, 'rew'; did you mean",
            (7, 14),
        ),
        (
            EXPOSURE + "type: api\n  consumes: [{ref: claen}]",
            "exposures/e/consumes: the exposure names an unknown model, 'claen'; did you mean",
            (7, 14),
        ),
        (
            EXPOSURE + "type: api\n- {name: e, type: api}",
            "exposures/e: two exposures are named 'e'; rename one",
            (7, 3),
        ),
    ],
)
def test_a_mistake_gets_its_key_its_cause_and_its_position(tmp_path, project, start, position):
    error = build_refusal(tmp_path, project)
    assert f"{error.location}: {error.message}".startswith(start)
    assert error._places[0] == ("stream_project.yml", *position)


@pytest.mark.parametrize(
    ("project", "expected"),
    [
        (SINK + "sink: {connector: a, extra: b}", [("models/m", 6)]),
        (EXPOSURE + "type: api\n  inputs: [{ref: clean}]", [("exposures/e", 7)]),
        (EXPOSURE + "type: api\n  contacts: [{name: a}]\n  links: []", []),
    ],
)
def test_ignored_input_gets_a_warning(tmp_path, project, expected):
    warnings = [each for each in built(tmp_path, project).warnings if each.code == "W000_WARNING"]
    assert [(each.location, each._places[0].line) for each in warnings] == expected


FULL = "{name: c, type: INT, description: One., required: true, proctime: true}"
OTHER = "{name: c, type: DATE, description: Two., required: false}"


@pytest.mark.parametrize(("first", "second"), [(FULL, OTHER), ("{name: c, type: ' '}", FULL)])
def test_a_sources_second_list_says_only_what_the_first_leaves_out(tmp_path, first, second):
    write(tmp_path, SOURCE + f"columns: [{first}]\n  schema: {{fields: [{second}]}}")
    _, details, _ = load_details(tmp_path, None)
    [column] = details.declarations["a"].columns
    assert column._replace(place=None) == Column("c", "INT", "One.", False, True)


@pytest.mark.parametrize(
    ("anchor", "use"),
    [
        ([{"name": f"c{n}"} for n in range(55)], "columns: *a"),
        ([f"t{n}" for n in range(55)], "tags: *a"),
        ({f"c{n}": "public" for n in range(55)}, "security: {classification: {<<: *a}}"),
    ],
    ids=["columns", "tags", "classifications"],
)
def test_a_build_limits_the_long_lists_that_aliases_repeat(tmp_path, monkeypatch, anchor, use):
    models = ", ".join(f"{{name: m{n}, {use}}}" for n in range(3))
    project = f"{HEADER}x-a: &a {anchor}\nmodels: [{models}]"
    monkeypatch.setattr(details_reader, "MOST_REPEATED", 10)
    assert built(tmp_path, project).warnings == []
    monkeypatch.setattr(details_reader, "MOST_REPEATED", 9)
    error = build_refusal(tmp_path, project)
    assert error.location == f"models/m2/{use.partition(':')[0]}"
    assert error.message.startswith("aliases repeat more than 9 entries")

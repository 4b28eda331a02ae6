"""Hostile projects, each in a process with 1 GiB of memory and 10 seconds of processor time."""

import json
import os

import pytest

from streamt_datahub.project import declarations
from tests.support import (
    EXPORT,
    HEADER,
    aspects,
    exported,
    linux_only,
    refusal,
    streamt_process,
    write,
)

MIB = 1024 * 1024
USES_MACRO = HEADER + "models: [{name: a, macro: m}]\n"


def macro(template):
    return lambda folder: write(folder, USES_MACRO, {"macros/m.sql.j2": template})


def project(make_text):
    return lambda folder: write(folder, HEADER + make_text())


def many_renderings(template):
    models = "".join(f"- {{name: m{n}, macro: m, params: {{n: {n}}}}}\n" for n in range(5000))
    return lambda folder: write(folder, f"{HEADER}models:\n{models}", {"macros/m.sql.j2": template})


def nested_aliases(wrap):
    levels = (f"x-{n + 1}: &a{n + 1} {wrap % ', '.join([f'*a{n}'] * 9)}\n" for n in range(30))
    return "x-0: &a0 {k: v}\n" + "".join(levels)


def repeated_merges():
    keys = ", ".join(f"k{n}: v" for n in range(50_000))
    return f"x-a: &a {{{keys}}}\nx-b: [{'{<<: *a},' * 50_000}]"


def oversized_files(folder):
    dense = b"x-a: [" + b"a," * (26 * MIB) + b"]"
    write(folder, HEADER, {f"models/{n}.yml": dense for n in range(5)})


def aliased_inputs(key, value):
    sources = "".join(f"- {{name: s{n}, topic: t{n}}}\n" for n in range(3000))
    models = "".join(f"- {{name: m{n}, materialized: flink, {key}: *a}}\n" for n in range(3000))
    return f"x-a: &a {value}\nsources:\n{sources}models:\n{models}"


def merged_into_sources(members):
    sources = "".join(f"- {{<<: *a, name: s{n}, topic: t{n}}}\n" for n in range(2000))
    return f"x-a: &a {{{members}}}\nsources:\n{sources}"


MANY_PLACEHOLDERS = " ".join(f'{{{{source("s{n}")}}}}' for n in range(3000))
MANY_KEYS = ", ".join(f"k{n}: v" for n in range(2000))

HOSTILE = {
    "a huge file": (
        lambda f: os.truncate(write(f, HEADER) / "stream_project.yml", 2**36),
        "64 MiB",
    ),
    "many large files": (oversized_files, "256 MiB"),
    "a pipe": (lambda folder: os.mkfifo(folder / "stream_project.yml"), "regular file"),
    "an endless device": (lambda f: (f / "stream_project.yml").symlink_to("/dev/zero"), "regular"),
    "deep flow nesting": (project(lambda: "x-a: " + "[" * (60 * MIB)), "100 levels"),
    "deep block nesting": (project(lambda: "x-a:\n" + "- " * (30 * MIB)), "100 levels"),
    "nested aliases": (project(lambda: nested_aliases("[%s]")), "256 MiB"),
    "nested merges": (project(lambda: nested_aliases("{<<: [%s]}")), "256 MiB"),
    "a repeated alias": (project(lambda: f"x-a: [&a {'x' * MIB}{', *a' * MIB}]"), "256 MiB"),
    "a repeated merge": (project(repeated_merges), "256 MiB"),
    "aliased SQL": (project(lambda: aliased_inputs("sql", f"'{MANY_PLACEHOLDERS}'")), "1,000,000"),
    "an aliased from": (
        project(lambda: aliased_inputs("from", f"[{'{source: s0},' * 1000}]")),
        "1,000,000",
    ),
    "a list of tiny values": (project(lambda: f"x-a: [{'a,' * (12 * MIB)}]"), "3,000,000"),
    "a list of tiny mappings": (project(lambda: f"x-a: [{'{a},' * (6 * MIB)}]"), "3,000,000"),
    "a looping macro": (macro("{% for a in range(99999) %}" * 3 + "{% endfor %}" * 3), "work"),
    "a branching macro": (
        macro("{% macro m(n) %}{{ n and m(n-1) ~ m(n-1) }}{% endmacro %}{{ m(40) }}"),
        "work",
    ),
    "a huge string": (macro("{{ 'x' * 10**11 }}"), "1 MiB"),
    "a huge buffer": (
        macro("{% set a %}{% for a in range(99999) %}{{ '😀' * 999999 }}{% endfor %}{% endset %}"),
        "work",
    ),
    "a huge number": (macro("{{ 9 ** (9 ** 9) }}"), "power"),
    "Python's objects": (macro("{{ ''.__class__.__mro__[1].__subclasses__() }}"), "not available"),
    "many large macros": (many_renderings("{{ n }}{{ 'x' * 1000000 }}"), "than a project may"),
    "many slow macros": (
        many_renderings("{% for a in range(99999) %}{{ a % 1 or '' }}{% endfor %}"),
        "work",
    ),
}


def confine():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
    # Only to end a run that no limit stops. Reaching 3 million values takes up to 9 s.
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_project_is_refused_by_its_limit(tmp_path, name):
    create, cause = HOSTILE[name]
    create(tmp_path)
    run = streamt_process(tmp_path, *EXPORT, "-o", "json", preexec_fn=confine)
    assert run.returncode == 1
    assert cause in json.loads(run.stdout)["errors"][0]["message"]


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize(
    "members",
    [MANY_KEYS, f"columns: [{'{name: a, topic: b},' * 1000}]"],
    ids=["unknown keys", "columns"],
)
def test_a_large_mapping_merged_into_every_source_exports(tmp_path, members):
    write(tmp_path, HEADER + merged_into_sources(members))
    run = streamt_process(tmp_path, *EXPORT, "-o", "json", preexec_fn=confine)
    assert json.loads(run.stdout)["data"]["counts"]["entities"]["dataset"] == 2000


@pytest.mark.parametrize(
    "inputs", ["from: [{ref: a}, {ref: b}]", 'sql: \'{{ref("a")}}{{ref("b")}}\'']
)
def test_a_project_may_have_as_many_dependencies_as_the_limit(tmp_path, monkeypatch, inputs):
    models = f"[{{name: a}}, {{name: b}}, {{name: c, materialized: flink, {inputs}}}]"
    write(tmp_path, f"{HEADER}models: {models}")
    monkeypatch.setattr(declarations, "MOST_DEPENDENCIES", 2)
    assert exported(tmp_path).warnings == []
    monkeypatch.setattr(declarations, "MOST_DEPENDENCIES", 1)
    assert "dependencies in all" in refusal(tmp_path).message


@pytest.mark.slow
def test_a_chain_of_20000_models_exports(tmp_path):
    link = "- {name: m%d, sql: 'SELECT * FROM {{ ref(\"m%d\") }}'}\n"
    models = "".join(link % (number, number - 1) for number in range(20_000, 0, -1))
    result = exported(write(tmp_path, f"{HEADER}models:\n{models}- name: m0\n"))
    lineage = aspects(result, "dataJobInputOutput")
    assert [len(each["inputDatasetEdges"]) for each in lineage] == [1] * 20_000

"""`diff` accounts for every key, and shows no value that might be a secret."""

import json
import re

import pytest

from tests.review.support import Desk
from tests.support import CONFIG, CORPUS, HEADER, SHOP, write

SECRET = "hunter2Zq81xk44"
SQL = "SELECT id FROM {{ source('raw') }}"
MODEL = SHOP + f'models:\n  - name: m\n    materialized: flink\n    sql: "{SQL}"\n'
SINK = SHOP + "models:\n  - name: m\n    from: [{source: raw}]\n    sink:\n      connector: x\n"
MACRO = SHOP + "models: [{name: m, macro: pick, materialized: flink}]\n"


def diff(folder, text, old, new, file="stream_project.yml", others=None, words=()):
    """Compare two versions of one file, in which `old` and `new` stand for each @."""
    for side, value in ("old", old), ("new", new):
        write(folder / side, SHOP, {**(others or {}), file: text.replace("@", value)})
    result = Desk(folder).envelope("diff", "old", "new", *words)
    assert result["exit"] in (0, 1), result["errors"]
    return result


def changes(result):
    """The lines under the project."""
    return re.findall(r"(?m)^    (.*)", result["data"]["text"].partition("hanges (")[2])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (SINK + "      config: {password: @}", "key 'sink.config.password' changed"),
        (SINK + "      config: {pin.ms: @}", "key 'sink.config.pin.ms' changed"),
        (SINK + "      config: {password: a,x@}", "gains key 'sink.config.?'; loses key"),
        (SHOP + "runtime: {kafka: {password: @}}", "key 'runtime.kafka.password' changed"),
        (SHOP + "connections: {db: {config: {a: !env @}}}", "key 'connections.db.config.a' "),
        (SHOP + "connections: !vault {a: @}", "key 'connections' changed"),
        (SHOP + "defaults: {[a]: b, c: @}", "key 'defaults' changed"),
        (SHOP + "x-base: &b !t {}\ndefaults: {<<: *b, c: @}", "key 'defaults' changed"),
        (SHOP + "x-shared: {partitions: @}", "key 'x-shared.partitions' changed"),
        (MODEL + "    flink: {token: @}", "flink job 'm': key 'flink.token' changed"),
        (MODEL + "    flink: {source: @}", "flink job 'm': key 'flink.source' changed"),
        (MODEL + "    flink: {k@: 1}", "gains key 'flink.?'; loses key 'flink.?'"),
        (MODEL.replace("}}", "}} WHERE id = '@'"), "flink job 'm': its SQL changed"),
    ],
)
@pytest.mark.parametrize(("old", "new"), [(f"{SECRET}a", f"{SECRET}b"), ("48151623", "48151642")])
def test_a_value_that_may_be_a_secret_is_compared_and_never_shown(tmp_path, text, line, old, new):
    result = diff(tmp_path, text, old, new)
    [shown] = changes(result)
    assert line in shown
    assert old[:6] not in json.dumps(result)
    for words in ["--format", "markdown"], ["--format", "html"]:
        assert old[:6] not in json.dumps(Desk(tmp_path).envelope("diff", "old", "new", *words))


def test_sizes_and_streamts_own_words_are_shown(tmp_path):
    old, new = "{partitions: 6}", "{partitions: 12, config: {cleanup.policy: delete}}"
    result = diff(tmp_path, MODEL + "    topic: @", old, new)
    assert changes(result) == [
        "flink job 'm': 'topic.config.cleanup.policy' is now set to 'delete'; "
        "'topic.partitions' went from '6' to '12'"
    ]
    assert result["data"]["edits"][1] == {
        "catalog_id": "shop",
        "kind": "model",
        "name": "m",
        "path": ["topic", "partitions"],
        "action": "changed",
        "old": "6",
        "new": "12",
        "file": "new/stream_project.yml",
        "line": 5,
    }


def test_only_the_chosen_environment_is_compared(tmp_path):
    text, others = "runtime: {kafka: {servers: @}}", {"environments/dev.yml": "runtime: {}"}
    for env, lines in [
        ("dev", []),
        ("prod", ["file 'environments/prod.yml': key 'runtime.kafka.servers' changed"]),
    ]:
        result = diff(tmp_path, text, "a", "b", "environments/prod.yml", others, ["-e", env])
        assert (changes(result), result["data"]["different"]) == (lines, bool(lines))


def test_a_setting_is_compared(tmp_path):
    result = diff(tmp_path, CONFIG + "column_lineage: @", "true", "false", "datahub.yml")
    assert changes(result) == ["file 'datahub.yml': 'column_lineage' went from 'true' to 'false'"]


def test_a_file_of_tests_that_cannot_be_read_is_compared_as_text(tmp_path):
    result = diff(tmp_path, "tests: [@", "a", "b", "tests/all.yml")
    assert changes(result)[0] == "file 'tests/all.yml' changed"


def test_a_key_in_a_file_that_ignores_it_differs_from_one_in_the_project_file(tmp_path):
    defaults = "defaults: {topic: {partitions: 6}}\n"
    write(tmp_path / "old", SHOP + defaults, {"models/m.yml": "models: []\n"})
    write(tmp_path / "new", SHOP, {"models/m.yml": "models: []\n" + defaults})
    text = Desk(tmp_path).envelope("diff", "old", "new")["data"]["text"]
    assert "'defaults.topic.partitions' is no longer set to '6'" in text


@pytest.mark.parametrize(
    ("old", "new", "is_different"),
    [
        ("{% if false %} WHERE id > 1{% endif %}", "{% if false %} WHERE id > 2{% endif %}", True),
        ("{% if 1 > 2 %} WHERE id > 1{% endif %}", "{% if 1 > 3 %} WHERE id > 1{% endif %}", True),
        ("{% if 1>2 %} WHERE id>1{% endif %}", "{# a #}{%if 1 > 2%} WHERE id>1\n{%endif%}", False),
    ],
)
def test_a_macro_is_compared_by_the_tokens_of_all_its_branches(tmp_path, old, new, is_different):
    others = {"stream_project.yml": MACRO}
    result = diff(tmp_path, SQL + "@", old, new, "macros/pick.sql.j2", others)
    assert changes(result) == ["file 'macros/pick.sql.j2' changed"] * is_different


def test_aliases_that_nest_deeper_than_python_recurses_are_compared(tmp_path):
    levels = "".join(f"  - &a{n + 1} {'[' * 50}*a{n}{']' * 50}\n" for n in range(40))
    result = diff(tmp_path, SHOP + "x-deep:\n  - &a0 @\n" + levels, "a", "b")
    assert result["data"]["different"]


def test_deleting_a_project_that_did_not_build_is_a_change(tmp_path):
    for side in "old", "new":
        write(tmp_path / side / "shop", SHOP)
    write(tmp_path / "old/faulty", "project: [")
    result = Desk(tmp_path).envelope("diff", "old", "new")
    assert (result["exit"], result["data"]["verdict"]) == (1, "changed")


def test_jobs_in_a_circle_reach_each_others_exposures(tmp_path):
    text = HEADER + (
        "sources: [{name: raw, topic: orders}]\n"
        f'models: [{{name: m, owner: one, materialized: flink, sql: "{SQL} WHERE id > @"}}]\n'
        "exposures:\n"
        "  - {name: app, type: api, owner: two, consumes: [ref: m], produces: [source: raw]}\n"
        "  - {name: audit, type: api, consumes: [source: raw]}\n"
    )
    [found] = diff(tmp_path, text, "1", "2")["data"]["changed_sql"]
    assert found["owners"] == ["one", "two"]
    assert [each["name"] for each in found["exposures"]] == ["app", "audit"]


def test_many_exposures_downstream_are_counted_and_not_all_listed(tmp_path):
    entries = "".join(f"  - {{name: e{n:03}, type: api, consumes: [ref: m]}}\n" for n in range(120))
    result = diff(
        tmp_path, MODEL.replace("}}", "}} WHERE id > @") + "exposures:\n" + entries, *"12"
    )
    [found] = result["data"]["changed_sql"]
    assert (len(found["exposures"]), found["exposure_count"]) == (100, 120)
    assert changes(result)[0].endswith("'e009' and 110 more")


def test_the_manual_shows_a_real_report():
    page = (CORPUS.parent / "docs/reference/changes.md").read_text(encoding="utf-8")
    report = (CORPUS / "review/changes/every-edit-is-listed/expected.txt").read_text()
    for line in re.search("```text\n(.*?)```", page, re.DOTALL)[1].splitlines():
        assert f"  {line}\n" in report

"""A newcomer's mistakes, each with the whole line that must be enough to fix it."""

import pytest

from tests.support import HEADER, SHOP, refusal, write

MODEL = SHOP + "models:\n  - name: clean\n"
SQL = "    sql: SELECT * FROM {{ %s }}\n"
ASK = "; --verbose names the file)"
INDENT = "check the indentation here and on the line above"
SEPARATOR = "a no-break space or a wide colon follows a key, here or on the line above; type ': '"

MISTAKES = {
    "tab": (
        SHOP + "models:\n\t- name: clean\n",
        f"project: invalid YAML: a tab is used to indent; use spaces (line 5, column 1{ASK}",
    ),
    "tab after a dash": (
        SHOP + "models:\n  -\tname: clean\n",
        f"project: invalid YAML: a tab stands where a space is needed (line 5, column 4{ASK}",
    ),
    "tab in a file with CR endings": (
        "project:\r  name: a\r\n\tversion: 1\r",
        f"project: invalid YAML: a tab is used to indent; use spaces (line 3, column 1{ASK}",
    ),
    "too little indentation": (
        MODEL + "   sql: x\n",
        f"project: invalid YAML: a list entry was expected; {INDENT} (line 6, column 4{ASK}",
    ),
    "pasted no-break spaces": (
        MODEL + "\xa0\xa0\xa0\xa0materialized: flink\n",
        "project: a no-break or wide space is used to indent; use ordinary spaces "
        f"(line 6, column 1{ASK}",
    ),
    "no-break spaces before a dash": (
        MODEL + "\xa0\xa0- name\nx-a: b\n",
        "project: invalid YAML: a no-break or wide space is used to indent; use ordinary spaces "
        f"(line 6, column 1{ASK}",
    ),
    "a no-break space after a colon": (
        "project:\n  name:\xa0shop\n  version: 1\n",
        f"project: invalid YAML: {SEPARATOR} (line 3, column 10{ASK}",
    ),
    "a wide colon": (
        "project:\n  version: 1\n  name\uff1ashop\n",
        f"project: invalid YAML: {SEPARATOR} (line 3, column 3{ASK}",
    ),
    "a pasted fence": (
        f"```yaml\n{HEADER}```\n",
        "project: invalid YAML: a Markdown fence was pasted with the YAML; remove it "
        f"(line 1, column 1{ASK}",
    ),
    "double quotes inside double quotes": (
        MODEL + '    sql: "SELECT * FROM {{ source("raw") }}"\n',
        "project: invalid YAML: text follows a closing quote or bracket; write the whole value as "
        f"a | block (line 6, column 36{ASK}",
    ),
    "a variable in a flow mapping": (
        MODEL + "    topic: {name: ${ENV}.x}\n",
        "project: invalid YAML: inside { } or [ ], a value that holds a brace must be quoted "
        f"(line 6, column 12{ASK}",
    ),
    "a bad escape in tab-indented JSON": (
        '{\n\t"project": "a\\qb"\n}',
        "project: invalid YAML: a backslash starts an unknown escape; double it, or use single "
        f"quotes (line 2, column 15{ASK}",
    ),
    "a tab after spaces": (
        "project:\n  name: a\n  \tversion: 1\n",
        f"project: invalid YAML: a tab is used to indent; use spaces (line 3, column 3{ASK}",
    ),
    "a pasted line separator": (
        HEADER + "# pasted\u2028text here\nsources: []\n",
        "project: invalid YAML: an invisible U+2028 or U+2029 breaks this line or the one above; "
        f"remove it (line 3, column 1{ASK}",
    ),
    "a directive of no known YAML": (
        "%YAML 2.0\n---\n",
        f"project: invalid YAML (line 1, column 1{ASK}",
    ),
    "a file cut short": (
        "project: [\n\n",
        f"project: invalid YAML (line 3, column 1{ASK}",
    ),
    "a control in a topic": (
        HEADER + 'sources: [{name: a, topic: "\\e"}]',
        "sources/a/topic: topic holds a control character (line 2, column 21)",
    ),
    "unquoted braces": (
        MODEL + "    sql: {{ ref('a') }} a\n",
        "project: invalid YAML: a value that starts with {{ must be quoted, or written as a | "
        f"block (line 6, column 25{ASK}",
    ),
    "only a placeholder": (
        MODEL + "    sql: {{ ref('a') }}\n",
        "models/clean/sql: sql must be text, but has a key that is not text; quote any value that "
        "starts with {{ (line 6, column 5)",
    ),
    "a Windows path in double quotes": (
        MODEL + '    description: "C:\\users"\n',
        "project: invalid YAML: a backslash starts an incomplete escape; double it, or use single "
        f"quotes (line 6, column 23{ASK}",
    ),
    "a control character after CRLF": (
        "project:\r\n  name: é\x07\r\n",
        f"project: invalid YAML: a control character; remove it (line 2, column 10{ASK}",
    ),
    "Latin-1": (
        b"project:\r  name: caf\xe9\r",
        f"project: a file is not valid UTF-8; save it as UTF-8 (line 2, column 12{ASK}",
    ),
    "a typo in a ref": (
        MODEL + "  - name: report\n" + SQL % "ref('CLAEN')",
        "models/report: there is no model named 'CLAEN'; did you mean 'clean'? (line 7, column 5)",
    ),
    "a topic for a source's name": (
        MODEL + SQL % "source('orders')",
        "models/clean: there is no source named 'orders'; that is the topic of 'raw', so use this "
        "name (line 6, column 5)",
    ),
    "ref for a source": (
        MODEL + SQL % "ref('raw')",
        "models/clean: 'raw' is a source, not a model; write '- source: raw' under from, or "
        "source() in SQL (line 6, column 5)",
    ),
    "dbt's two-part source": (
        MODEL
        + "    sql: |\n      SELECT *\n      FROM {{ source('shop', 'raw') }}\n      LIMIT 1\n",
        "models/clean/sql: on line 2 of the SQL, source() or ref() must take one quoted name and "
        'stand alone, as in {{ ref("NAME") }} (line 6, column 5)',
    ),
    "dbt's materialization": (
        MODEL + "    materialized: table\n",
        "models/clean/materialized: materialized must be one of topic, virtual_topic, flink, sink "
        "(line 6, column 5)",
    ),
    "a model's topic as text": (
        MODEL + "    topic: orders.clean\n",
        "models/clean/topic: topic must be a mapping such as {name: my-topic}, but is text "
        "(line 6, column 5)",
    ),
    "a British spelling": (
        MODEL + "    materialised: flink\n",
        "models/clean: a key looks misspelt; did you mean 'materialized'? (line 6, column 5)",
    ),
    "a capital on name": (
        HEADER + "models:\n  - Name: clean\n",
        f"models: a key looks misspelt; did you mean 'name'? (line 3, column 5{ASK}",
    ),
    "a forgotten dash": (
        MODEL + "    name: other\n",
        "project: the key 'name' is written twice in one mapping, first on line 5; keep one, or "
        f"start a new list entry with '- ' (line 6, column 5{ASK}",
    ),
    "a repeated key that may be a secret": (
        HEADER + "x-a: {hunter2: 1, hunter2: 2}\n",
        "project: a key is written twice in one mapping, first on line 2; keep one, or start a new "
        f"list entry with '- ' (line 2, column 19{ASK}",
    ),
    "a copied model": (
        MODEL + "  - name: clean\n",
        "models/clean: 'clean' is declared twice, first on line 5; rename one, since sources and "
        "models share one set of names (line 6, column 5)",
    ),
    "a model named as its source": (
        SHOP + "models:\n  - name: raw\n",
        "models/raw: 'raw' is also a source's name, first on line 3; rename one, since sources and "
        "models share one set of names (line 5, column 5)",
    ),
    "a model named as its source's topic": (
        SHOP + "models:\n  - name: orders\n",
        "sources/raw: 'models/orders' and 'sources/raw' would share one Dataset URN: both are the "
        "topic 'orders'; give each a topic of its own or, if their clusters differ, export them "
        "separately, since one export covers one instance (line 3, column 5)",
    ),
    "a folded topic": (
        HEADER + "sources:\n  - name: raw\n    topic: >\n      orders\n",
        "sources/raw/topic: topic holds a control character, the line feed at its end; after | or "
        ">, add a - (line 4, column 5)",
    ),
    "a loop of three": (
        HEADER
        + "models:\n"
        + "".join(f"  - name: {a}\n" + SQL % f"ref('{b}')" for a, b in ("cb", "ba", "ac")),
        "models/a: these models form a cycle, each reading the next: a, c, b (line 7, column 5)",
    ),
}


def line(error):
    return f"{error.location}: {error.message}"


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_in_the_project_file(tmp_path, name):
    project, expected = MISTAKES[name]
    error = refusal(write(tmp_path, project))
    assert line(error) == expected
    assert {place.file for place in error._places} == {"stream_project.yml"}


@pytest.mark.parametrize(
    ("files", "expected", "places"),
    [
        (
            {"models/a.yml": "name: a\n"},
            "models: a file holds a bare declaration; put it in a list under 'models:' "
            f"(line 1, column 1{ASK}",
            ["models/a.yml:1"],
        ),
        (
            {"models/a.yml": "\nsources: []\n"},
            "models: a file in the models folder holds 'sources', which belongs in the sources "
            f"folder or the project file (line 2, column 1{ASK}",
            ["models/a.yml:2"],
        ),
        (
            {"sources/a.yml": "sources: [{name: raw, topic: b}]"},
            "sources/raw: 'raw' is declared twice, first on line 3 of another file; rename one, "
            "since sources and models share one set of names (line 1, column 11)",
            ["sources/a.yml:1", "stream_project.yml:3"],
        ),
        (
            {"models/a.yml": "models: [{name: a, sql: '{{ ref(\"b\") }}'}]", "models/x/b.yml": ""},
            "models/a: there is no model named 'b'; only .yml and .yaml files directly in sources "
            "and models are read (line 1, column 20)",
            ["models/a.yml:1"],
        ),
        (
            {"models/a.yml": "models: [{name: a, macro: m}]", "macros/m.sql.j2": "\n{{ x }}"},
            "models/a/macro: the macro 'm', on line 2 of its template, uses an undefined "
            "variable, function or item; a variable needs a param or a default (line 1, column 20)",
            ["models/a.yml:1", "macros/m.sql.j2:2"],
        ),
        (
            {"models/a.yml": "models: [{name: a, macro: pick.sql}]", "macros/pick.sql.j2": ""},
            "models/a/macro: the macros folder has no .sql.j2 file for the macro 'pick.sql'; did "
            "you mean 'pick'? (line 1, column 20)",
            ["models/a.yml:1"],
        ),
    ],
)
def test_a_mistake_in_another_file(tmp_path, files, expected, places):
    error = refusal(write(tmp_path, SHOP, files))
    assert line(error) == expected
    assert [f"{place.file}:{place.line}" for place in error._places] == places


@pytest.mark.parametrize(
    ("options", "start", "end"),
    [
        ({"fabric": "prod"}, "fabric: --fabric must be exactly one of DEV, TEST,", "mean PROD?"),
        ({"fabric": "non-prod "}, "fabric: ", "; did you mean NON_PROD?"),
        ({"fabric": "live"}, "fabric: ", "SANDBOX, CERT"),
        ({"fabric": None}, "fabric: --fabric is required: one of DEV, TEST,", "CERT"),
        ({"catalog_id": " "}, "catalog_id: --catalog-id is blank", ""),
        (
            {"kafka_platform_instance": ""},
            "kafka_platform_instance: --kafka-platform-instance ",
            "",
        ),
        ({"gateway_platform_id": ""}, "gateway_platform: --gateway-platform-id is blank", ""),
        ({"gateway_platform_instance": ""}, "gateway_platform: --gateway-platform-instance is", ""),
        (
            {"gateway_platform_id": None, "gateway_platform_instance": None},
            "gateway_platform: the model 'clean' is a Gateway virtual topic",
            "name yours with --gateway-platform-id and --gateway-platform-instance",
        ),
        ({"env": "prod"}, "env: --env needs an environments folder", ""),
    ],
)
def test_a_mistake_in_the_options(tmp_path, options, start, end):
    project = MODEL + SQL % "source('raw')" + "    gateway: {virtual_topic: {}}\n"
    told = line(refusal(write(tmp_path, project), **options))
    assert told.startswith(start)
    assert told.endswith(end)


def test_a_long_list_of_names_is_cut_short(tmp_path):
    files = {f"environments/{number}.yml": "" for number in range(10, 31)}
    assert refusal(write(tmp_path, SHOP, files)).message.endswith(" 28, 29 and 1 more")
    (tmp_path / "environments/30.yml").unlink()
    assert refusal(tmp_path).message.endswith(" 28, 29")


def test_a_misspelt_runtime_in_an_environment_is_refused(tmp_path):
    write(tmp_path, SHOP, {"environments/prod.yml": "safety: {}\nRuntime: {}\n"})
    assert line(refusal(tmp_path, env="prod")).startswith("env: a key looks misspelt; did you mean")


def test_the_nearest_name_is_found_among_thousands(tmp_path):
    others = "".join(f"  - name: a{number}\n" for number in range(2100))
    project = MODEL + SQL % "ref('zebra_crosing')" + others + "  - name: zebra_crossing\n"
    assert "did you mean 'zebra_crossing'?" in refusal(write(tmp_path, project)).message

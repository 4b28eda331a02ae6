"""Other spellings of what the cases under doubts/ show, and their correct neighbours."""

import pytest

from tests.support import HEADER, SHOP, built, exported, refusal, write

RAW = "{{ source('raw') }}"
QUERY = f"SELECT id FROM {RAW}"
SINK = "from: [{source: raw}], "
GATEWAY = "{gateway: {proxy_bootstrap: x}}"


def model(text):
    return SHOP + "models:\n  - name: a\n" + "".join(f"    {line}\n" for line in text.split("\n"))


def flow_model(text):
    return f"{SHOP}models: [{{name: a, {text}}}]\n"


def sql(text):
    return model("sql: |\n  " + text.replace("\n", "\n  "))


def source(text):
    return f"{HEADER}sources: [{{name: raw, {text}}}]\n"


DOUBTFUL = {
    "is ignored inside": [
        source("topic: t, freshness: {description: Orders}"),
        source("topic: t, event_time: {watermark: {description: Orders}}"),
        source("topic: t, schema: {format: avro, owner: payments}"),
        source("topic: t, columns: [{name: other, topic: u}]"),
        flow_model("topic: {config: {name: paid}}"),
        flow_model("contract: {columns: [{name: id, enforced: false}]}"),
        flow_model("params: {macro: m}"),
        flow_model("flink: {materialized: flink}"),
        flow_model("flink: {gateway: {virtual_topic: {}}}"),
        flow_model("flink: {contract: ~}"),
        flow_model("flink: {connector: ~}"),
        flow_model(SINK + "sink: {topic: ~}"),
        flow_model("contract: {columns: {enforced: false}}"),
        flow_model(f'sql: "{QUERY}", columns: [{{name: b, macro: m}}]'),
        flow_model(SINK + f'sink: {{config: {{sql: "{QUERY}"}}}}'),
        SHOP + "tests:\n- name: t\n  models:\n- name: a\n",
        SHOP + "rules: {runtime: {kafka: {}}}",
        HEADER + "runtime: {kafka: {sources: [{name: raw, topic: t}]}}",
    ],
    "is probably a model": [
        SHOP + f'exposures: [{{name: a, sql: "{QUERY}"}}]',
        SHOP + f'tests: [{{name: t, model: a}}, {{name: b, sql: "{QUERY}"}}]',
        SHOP + "udfs: [{name: b, from: a, sink: {}}]",
        SHOP + "udfs: [{name: b, macro: m}]",
        SHOP + "udfs: [{name: b, materialized: topic}]",
    ],
    "is probably a source": [
        f"{SHOP}{section}: [{{name: b, topic: b}}]" for section in ("tests", "exposures")
    ],
    "from is ignored beside SQL": [flow_model(SINK + "sql: SELECT SUM(x) FROM raw")],
    "has a merge conflict": [
        sql(f"SELECT SUM(x)\n<<<<<<< HEAD\nFROM {RAW}\n=======\nFROM {RAW} r\n>>>>>>> topic")
    ],
    "contract is empty": [model("contract:\ncolumns: [{name: id}]")],
    "is taken as text": [
        model("description: |\n  Text.\n  owner: payments"),
        model("description: >\n  Text.\n  tags: [a, b]\n  key: id"),
        model("description: >\n  Text.\n  - name: b"),
        model("description: |\n  Text.\n  materialized: 'flink' # Why."),
        model(f'description: |\n  Text.\n  sql: "{QUERY}"'.replace(RAW, "t")),
        model("description: |\n  Text.\n  sql: |\n    SELECT 1"),
        model("description: |\n  macro: m\n"),
        model("sql: SELECT 1\ndescription: |\n  Text.\n  executor: flink"),
        model(f"description: >\n  Text.\n  sql: {QUERY}").replace("\n", "\r\n"),
        model(f"description: >\n  Text.\n  sql:\n    {QUERY}"),
        model("description: |\n  Text.\n  topic:\n    # The new one.\n    name: paid"),
        model(f"description: |\n  Text.\n  - name: b\n    description: B\n    sql: {QUERY}"),
        model(f"columns:\n  - name: x\n    description: >\n      Text.\n      sql: {QUERY}"),
        model("contract:\n  columns:\n  - name: x\n    description: |\n      X\n      topic: {}"),
        sql(f"{QUERY}\ndescription: It's paid."),
        sql(f"{QUERY}\n- name: b"),
    ],
    "ends at ' #'": [
        model(f"sql: {QUERY} WHERE a = 'x # y'"),
        model(f"sql: SELECT a # b FROM {RAW}"),
        model(f"sql: {QUERY} #1 JOIN {RAW}"),
        model(f"sql: {QUERY}\n  WHERE `a #1` > 0"),
        model("description: é😀 as in ticket #12"),
        model(f"sql: &query SELECT 'a #1' FROM {RAW}"),
    ],
    "looks like a placeholder": [
        *map(sql, ("FROM {{ Ref('a') }}", "FROM {{ sorce('raw') }}", "FROM {{ raw }}")),
        *map(sql, ("FROM ${source('raw')}", "FROM { {source('raw')} }", "FROM {sorce('raw')}")),
        *map(sql, ("FROM [[ source('raw') ]]", f"{QUERY} JOIN ref('b')", "FROM {ref('a')}}")),
        *map(sql, ("FROM `{ source('raw') }`", "FROM `{{ SOURCE('raw') }}`")),
    ],
    "only a file's name": [model("sql: my queries/A.SQL"), sql("./a.sql.j2")],
    "remove the dashes": [sql("FROM {{ source('raw') -}}")],
    "chooses topics": [
        flow_model(SINK + "connector: {config: {topics: 'orders, other'}}"),
        flow_model(SINK + "advanced: {connector: {config: {topics: [other]}}}"),
        flow_model(SINK + "sink: {config: {topics.regex: o.*}}"),
        flow_model(SINK + "sink: {connection: c}") + "connections: {c: {config: {topics: other}}}",
    ],
    "invisible character": [source(f'topic: "a{char}b"') for char in "\xa0\xad\u200d\u2060\u202e"],
    "Gateway seems": [
        f"{HEADER}runtime: {{kafka: {{conduktor: ~, gateway: {{}}}}}}",
        f"{HEADER}runtime: {{conduktor: ~, gateway: {{}}}}",
        f"{HEADER}runtime: {{gateway: true}}",
        f"{HEADER}runtime: {{flink: {{clusters: {{a: {{conduktor: {GATEWAY}}}}}}}}}",
        f"{HEADER}runtime: {{conduktor: {{console: {GATEWAY}}}}}",
        f"{HEADER}runtime: {{conduktor: {{gateway: ~, proxy_bootstrap: x}}}}",
        f"{HEADER}runtime: {{conduktor: {{gtwy: {{}}}}}}",
        f"{HEADER}runtime: {{condctor: {GATEWAY}}}",
        f"{HEADER}defaults: {{conduktor: {GATEWAY}}}",
        f"{HEADER}runtime: {{conduktor.gateway: {{}}}}",
    ],
}

CORRECT = [
    source("topic: t, columns: [{name: topic, description: Text, tags: [a]}]"),
    source("topic: t, schema: {fields: [{name: sql, description: Text}]}"),
    source("topic: t, schema: {properties: {topic: {type: string, description: Text}}}"),
    source("topic: t, schema: {format: avro, name: User, description: Text, fields: []}"),
    source("topic: t, schema: {id: INT, owner: STRING}"),
    source('topic: "می\u200cخواهم 👩\u200d💻 注\u3000文"'),
    f"{HEADER}sources: [{{name: a, topic: a, cluster: eu}}, {{name: b, topic: b}}]",
    flow_model("topic: {name: a, config: {name: b}}"),
    flow_model("flink: {materialized: hourly, topic: {prefix: a}}"),
    flow_model("materialized: topic, owner: me, flink: {materialized: flink, owner: you}"),
    flow_model(SINK + "sink: {connector: ~, config: {topics: [orders]}}"),
    flow_model(SINK + "sink: {}, contract: {description: Text}, description: Mine"),
    HEADER
    + "runtime: {kafka: {gateway: host}, a: {conduktor: ~}, connect: {clusters: {gateway: {}}}}",
    SHOP + "udfs: [{name: f, from: a.jar}]",
    model(f"sql: {QUERY} #1\ndescription: It's paid # by card"),
    model(f"sql: {QUERY}\ndescription: |\n  Text.\n  macro: none"),
    model("description: |\n  Text.\n  topic:\n    retention: long"),
    flow_model("ml_outputs: {fraud: {description: Text, columns: [{name: score}]}}"),
    flow_model("columns: {topic: {}, from: {}}"),
    flow_model(SINK + "sink: {connector: x, config: {from: a@b.c, sql: SELECT 1, topic: t}}"),
    flow_model(SINK + "sink: {config: {topics: '${TOPICS}', topics.dir: d, owner: me}}"),
    flow_model(SINK + "sink: {config: {topic: '', contract: x, connector: x}}"),
    flow_model(SINK + "sink: {}, contract: {enforced: true}"),
    SHOP + "exposures: [{name: board, sql: SELECT * FROM warehouse.orders}]",
    flow_model(SINK + "sink: {connection: c, config: {topics: orders}}")
    + "connections: {c: {config: {topics: other}}}",
    flow_model(SINK + f'sql: "{QUERY}"'),
    SHOP + f'tests: [{{name: t, model: a, sql: "{QUERY}"}}]\nudfs: [{{name: f, sql: SELECT 1}}]',
    SHOP + "exposures: [{name: app, type: api, topic: requests}]",
    SHOP + "defaults: {models: {cluster: a}}\nrules: {sources: ~, models: {a: b}}",
    SHOP + f'tests: [{{name: t, models: [a], assertions: [{{custom_sql: {{sql: "{QUERY}"}}}}]}}]',
    SHOP + f"x-a: {{models: [{{name: a}}], conduktor: {GATEWAY}}}",
    HEADER + "runtime: {flink: {gateway: {url: x}}, connect: {clusters: {conduktor: {url: x}}}}",
    HEADER + "runtime: {conduktor: {console: {url: x}, token: x, gateway: ~}}",
    model("description: >\n  It reads from: raw\n  and has this owner: payments"),
    model("description: |\n  topic: orders\n  owner: payments\n  That is all."),
    model("description: |\n  columns:\n  - name: the customer's name\n  contract: none yet"),
    model("description: |\n  Fields:\n  - name: id\n    description: key\n  - name: total"),
    model("description: |\n  ```yaml\n  sources:\n  - name: a\n    topic: a.v1\n  ```"),
    model("description: |\n  params:\n    size: 1\n  sql:\n    see the wiki"),
    model("columns:\n  - name: x\n    description: |\n      Text.\n      owner: payments"),
    sql(f"SELECT '<<<<<<<' FROM {RAW}"),
    model("description: |\n  materialized: every hour\n  sql: see the wiki"),
    model("description: Orders # of the shop\nowner: payments #team"),
    model(f"sql: {QUERY} # it's fine\ndescription: 'a #1'"),
    sql(f"/*\nowner: me\n*/ SELECT '\ntopic: a', b::text, `{{{{` FROM {RAW} -- it's {{{{ x }}}}"),
    sql(f"SELECT ref('a'), {{fn NOW()}}, '${{A}}' FROM {RAW} PATTERN (A{{2,}} {{- B -}})"),
    sql("SELECT * FROM catalog.sql"),
]


def doubts(folder, **options):
    return [w.message for w in exported(folder, **options).warnings if w.code == "W000_WARNING"]


@pytest.mark.parametrize(
    ("cause", "project"),
    [
        pytest.param(cause, project, id=f"{cause}-{number}")
        for cause, projects in DOUBTFUL.items()
        for number, project in enumerate(projects)
    ],
)
def test_doubtful_input_gives_one_warning_that_says_why(tmp_path, cause, project):
    (message,) = doubts(write(tmp_path, project))
    assert cause in message


@pytest.mark.parametrize("project", CORRECT, ids=range(len(CORRECT)))
def test_correct_input_gives_none(tmp_path, project):
    assert doubts(write(tmp_path, project)) == []


@pytest.mark.parametrize(
    ("file", "is_doubtful"),
    [
        *((file, True) for file in ("Sources.yaml", "model.yml", "source/a.yml", "exposure/a.yml")),
        *((file, True) for file in ("environment/a.yml", "models/a.ymal", "models/a.yaml.jinja")),
        *((file, False) for file in ("environment.yml", "source/conf.py", ".models/a.yml")),
        *((file, False) for file in ("models/a.xml", "models/a.yml~", "models/a.yml.orig")),
        *((file, True) for file in ("environments.yml", "models/a.sql.j2")),
        *((file, False) for file in ("models/made.yml.j2", "models/a.uml", "models/a.iml")),
    ],
)
def test_a_file_is_doubtful_if_its_name_is_nearly_one_that_is_read(tmp_path, file, is_doubtful):
    assert len(doubts(write(tmp_path, HEADER, {file: "", "models/made.yml": ""}))) == is_doubtful


def test_an_environment_needs_a_runtime_only_if_a_model_needs_a_gateway(tmp_path):
    files = {"environments/prod.yml": "environment: {name: prod}"}
    assert doubts(write(tmp_path, sql(f"SELECT * FROM {RAW}"), files), env="prod") == []
    assert "has no runtime" in doubts(write(tmp_path, sql(QUERY)), env="prod")[0]


@pytest.mark.parametrize(("models", "count"), [("[{name: a}]", 1), ("{parallelism: 1}", 0)])
def test_an_environment_declares_no_models(tmp_path, models, count):
    files = {"environments/prod.yml": f"runtime: {{conduktor: {GATEWAY}}}\nmodels: {models}"}
    found = doubts(write(tmp_path, SHOP, files), env="prod")
    assert [each.startswith("'models' is ignored in an environ") for each in found] == [
        True
    ] * count


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("params:\n  test: note = 'order #1' GROUP BY x", "a param ends at ' #'"),
        ("params:\n  test: |\n    a > 1\n    topic:\n      name: b", "inside 'params' looks like"),
        ("description: |\n  Text.\n  params:\n    test: a", "looks like the key 'params'"),
        ("params:\n  test: it's so #later", None),
    ],
)
def test_a_param_that_is_cut_or_taken_as_text(tmp_path, text, cause):
    files = {"macros/m.sql.j2": "SELECT {{ test | d(1) }}"}
    found = doubts(write(tmp_path, model(f"macro: m\n{text}"), files))
    assert [cause in message for message in found] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("sla:\n    consumes: [source: raw]", 1),
        ("owners:\n  - name: me\n  - {name: f, consumes: [source: raw]}", 1),
        ("description: |\n    Text.\n    consumes:\n      - source: raw", 1),
        ("sla: {consumes: [a lot]}\n  description: |\n    Text.\n    consumes: every order", 0),
    ],
)
def test_a_build_warns_of_an_exposures_edges_that_are_indented_too_far(tmp_path, text, count):
    warnings = built(tmp_path, f"{SHOP}exposures:\n- name: e\n  type: api\n  {text}\n").warnings
    assert sum("indented too far" in each.message for each in warnings) == count


def test_no_error_quotes_a_query_that_stands_for_a_macro(tmp_path):
    error = refusal(write(tmp_path, model("macro: SELECT a FROM t WHERE k = 'SENTINEL'")))
    assert ("under sql" in error.message, "SENTINEL" in str(error)) == (True, False)


@pytest.mark.parametrize(("param", "count"), [("tabel", 1), ("table", 0), ("spare", 0)])
def test_an_unused_param_is_doubtful_only_near_a_variable(tmp_path, param, count):
    files = {"macros/m.sql.j2": "{% include 'n' %}", "macros/n": "SELECT {{ table | d(1) }}"}
    project = flow_model(f"macro: m, params: {{{param}: x}}")
    assert len(doubts(write(tmp_path, project, files))) == count


@pytest.mark.parametrize(
    "project",
    [
        model("topic: {name: b}\nfrom: raw\n  password=SENTINEL"),
        model("macro: m\n  password=SENTINEL"),
        HEADER + 'sources:\n  - name: "raw\n    password: SENTINEL"\n',
        HEADER + "sources:\n  - name: >-\n      raw\n      password: SENTINEL\n",
    ],
)
def test_no_error_quotes_a_line_that_was_folded_into_a_name(tmp_path, project):
    error = refusal(write(tmp_path, project))
    assert "runs on into the next line" in error.message
    assert "SENTINEL" not in str(error)

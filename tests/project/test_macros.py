"""The macro language gives what plain Jinja gives, and stops whatever would run away."""

import re
from pathlib import Path

import jinja2
import pytest

from streamt_datahub import ExportError
from streamt_datahub.documents.content import Budget
from streamt_datahub.project import reader, sandbox
from streamt_datahub.project.macros import Templates
from streamt_datahub.project.sandbox import MacroError, Meter
from tests.support import HEADER, exported, refusal, write

PARAMS = {"columns": "id, Amount ,id", "n": "3"}
BIG = "{% set big = 'x' * 1000000 %}"
FILES = {
    "lib.j2": "{% set seen = [] %}{% macro cols(a) %}<{{ a }}{{ n | d('') }}>{% endmacro %}",
    "sub/part.sql": "{{ n }}{{ c | d('') }}\n",
    "down.j2": "{% if k %}{{ k }}{% set k = k - 1 %}{% include 'down.j2' %}{% endif %}",
    "empty.j2": "",
    "ping.j2": "{% import 'pong.j2' as pong %}",
    "pong.j2": "{% import 'ping.j2' as ping %}",
    "twice.j2": "{% with k = k - 1 %}{% for _ in 'ab' if k %}{% include 'twice.j2' %}{% endfor %}"
    + "{% endwith %}",
    "large.j2": "x" * 600_000,
    "undefined.j2": "\n\n{{ missing }}",
    "broken.j2": "\n\n{{ n n }}",
}

ORDINARY = [
    "{% for c in columns.split(',') if c %}{{ c | trim }}{{ ', ' if not loop.last }}{% endfor %}",
    "{% for c in [] %}{% else %}none{% endfor %}",
    "{% for c in 'ab' %}{{ loop.cycle(1, 2) }}{% endfor %}",
    "{% for c in 'ab' %}{{ loop.previtem | d('-') }}{{ loop['index'] }}{% endfor %}",
    "{% for x in [[1], [[2]]] recursive %}{{ loop(x) if x is iterable else x }}{% endfor %}",
    "{{ columns.split(',') | map('trim') | map('lower') | unique | sort(true) | join('|') }}",
    "{{ [{'a': 2}, {'a': 1}] | sort(attribute='a') | map(attribute='a') | join(d='+') }}",
    "{{ range(9) | select('odd') | reject('divisibleby', num=3) | select('in', [1, 7]) | list }}",
    "{{ missing | default('x') }}{{ '' | d('y', true) }}{{ missing is defined }}{{ n is string }}",
    "{{ n | int * 2 + 1 }} {{ 7 // 2 }} {{ 7 % 4 }} {{ 2 ** 63 }} {{ 1 ** 64 }} {{ -1.5 | abs }}",
    "{{ '-' * 3 }}{{ 2 * 'ab' }}{{ [0] * 2 }}{{ (1, none, true) }}{{ 'a' ~ 1 ~ [2] }}",
    "{{ columns[:2] }}{{ columns[-1] }}{{ columns[99] | d('-') }}{{ columns['upper']() }}",
    "{% set d = dict(a=1) %}{{ d.a }}{{ d['a'] }}{{ d.b | d }}{{ d.get('c', 2) }}{{ d }}",
    "{% set d = {'a': 1} %}{% for k, v in d.items() %}{{ k }}{{ v }}{% endfor %}",
    "{{ {'a': 1} | items | list }}",
    "{{ {'a': 1}.keys() | first }}{{ {'a': 1}.values() | last }}{{ {'items': 1}['items'] }}",
    "{% set ns = namespace(s='') %}{% for c in 'ab' %}{% set ns.s = ns.s ~ c %}{% endfor %}"
    + "{{ ns.s }}",
    "{% set ns = namespace() %}{{ ns.unset is defined }}{{ ns is defined }}",
    "{% set all = [] %}{% for c in 'ab' %}{% set _ = all.append(c) %}{% endfor %}{{ all }}",
    "{% macro m(a, b=2) %}[{{ a }}{{ b }}{{ caller() }}]{% endmacro %}"
    + "{% call m(a=1) %}x{% endcall %}",
    "{% set s | upper %}a{% endset %}{% filter lower | replace('a', 'b') %}{{ s }}{% endfilter %}",
    "{% with a = 1 %}{{ a }}{% endwith %}{# note #}{% raw %}{{ x }}{% endraw %} {{- 'y' -}} \n",
    "{% if n == '1' %}a{% elif n in ['3'] and not false %}b{% else %}c{% endif %}",
    "{{ 'a\nb' | indent }}{{ 'a\nb' | indent('>', true) }}{{ 'a\nb' | indent(width=1) }}",
    "{{ 'aaa'.replace('a', 'b', 2) }}{{ 121 | replace(1, 3) }}{{ 'a b'.split(sep=' ') }}",
    "{{ ','.join(['a', 'b']) }}{{ 'ab' | reverse }}{{ [1, 2] | reverse | join }}",
    "{{ 'a b' | title }}",
    "{% from 'lib.j2' import cols, cols as other %}{{ cols(1) }}{{ other(2) }}",
    "{% import 'lib.j2' as lib with context %}{{ lib.cols(1) }}{{ lib.none is defined }}",
    "{% import 'lib.j2' as a %}{% import 'lib.j2' as b %}{{ a.seen.append(1) }}{{ b.seen }}",
    "{% for c in 'ab' %}{% include 'sub/' ~ 'part.sql' %}{% endfor %}",
    "{% include 'no.j2' ignore missing %}{% include ['no.j2', 'sub/part.sql'] %}",
    "{% include 'empty.j2' without context %}{% set k = 3 %}{% include 'down.j2' %}",
    "{{ 2.5 | round }} {{ 2.567 | round(2, 'floor') }} {{ 1234 | round(precision=-2) }}",
    "{{ columns | tojson }} {{ {'b': [1, none], 'a': \"<'é\"} | tojson(indent=2) ~ '<' }}",
    "{{ '%s-%03d' | format('a', 7) }} {{ '%(a)5s' | format(a=n) }} {{ '%.1f%%20240101' % 2 }}",
    "{{ '{} {{}} {a!r:>5} {b[0]:.{c}f} 20240101'.format(n, a=n, b=[1.5], c=2) }}",
    BIG + "{{ big | replace('x', 'y' * 9, 1) | length }}",
    BIG + "{{ big | replace('x', 'yy', count=0) | count }}",
    "{{ ('x' * 1048576) | length }}{{ ['a', 'b'] | join('x' * 1000000) | length }}",
]

TOO_BIG, WORK, NOT_DATA = (
    "larger than 1 MiB",
    "more work than a macro may",
    "a function or an object",
)
UNDEFINED, NO_ATTRIBUTE = "undefined variable", "attribute or method that is not available"
REFUSED = {
    "{{ 'x' * 10**12 }}": TOO_BIG,
    "{{ 10**12 * [0] }}": TOO_BIG,
    "{{ ('x' * 1048576 + 'x') | length }}": TOO_BIG,
    "{{ range(10**12) | list }}": TOO_BIG,
    BIG + "{{ [big, {big: 1}] | length }}": TOO_BIG,
    BIG + "{{ [[big], {1: big}] | length }}": TOO_BIG,
    BIG + "{{ ('x' * 900).replace('', big) }}": TOO_BIG,
    BIG + "{{ big | replace(old='x', new=big, count=-1) }}": TOO_BIG,
    BIG + "{{ big | replace('x', big, 999999) }}": TOO_BIG,
    BIG + "{{ big.join('x' * 900) }}": TOO_BIG,
    BIG + "{{ big | join(d=big) }}": TOO_BIG,
    "{{ 'a' | indent(10**12) }}": TOO_BIG,
    BIG + "{{ ('\n' * 900) | indent(width=big, blank=true) }}": TOO_BIG,
    "{% set a = ['x' * 999] %}{{ a.append(a) }}{{ a }}": TOO_BIG,
    BIG + "{{ big }}{{ big }}": "yields more than 1 MiB",
    "{{ 2 ** 65 }}": "power above 64",
    "{{ 2 ** 64 }}": "more than 64 bits",
    "{{ '%999999999d' % 1 }}": TOO_BIG,
    "{{ '%.999999999f' | format(1) }}": TOO_BIG,
    "{{ '%((a))999999999s' % {'(a)': 1} }}": TOO_BIG,
    BIG + "{{ ('%(a)s' * 900) | format(a=big) }}": TOO_BIG,
    "{{ '%*d' % (10**12, 1) }}": "formats with * for a width",
    "{{ '{:{}}'.format(1, 10**12) }}": TOO_BIG,
    BIG + "{{ ('{0}' * 2).format(big) }}": TOO_BIG,
    "{{ [1] | tojson(10**12) }}": TOO_BIG,
    BIG + "{{ ([1] * 9000) | tojson(indent=big) }}": TOO_BIG,
    "{{ 1 | round(10**12, 'ceil') }}": "rounds to more than 64 digits",
    "{{ '%999999999d' is odd }}": "tests text as a number",
    "{% import 'ping.j2' as ping %}": "imports itself",
    "{% set k = 40 %}{% include 'twice.j2' %}": WORK,
    "{% for _ in range(999999) %}{% include 'empty.j2' %}{% endfor %}": WORK,
    "{% for a in range(9999) %}{% include a ~ '' ignore missing %}{% endfor %}": "a project may",
    "{% include 'large.j2' %}{% include './large.j2' %}": "yields more than 1 MiB",
    "{% include 'sub/../lib.j2' %}": "outside the macros folder",
    "{% include 'lib' %}": "the macros folder lacks",
    "{% import 7 as lib %}": "the macros folder lacks",
    "{% from 'lib.j2' import other %}{{ other() }}": UNDEFINED,
    "{% import 'lib.j2' as lib %}{{ lib._body_stream }}": NO_ATTRIBUTE,
    "{% import 'lib.j2' as lib %}{{ lib }}": NOT_DATA,
    "SELECT 1\r\n>>>>>>> main": "markers of a merge conflict",
    BIG + "{{ big.rsplit('y' ~ big[:9999]) }}": WORK,
    BIG + "{{ range(999999) | length }}{{ big | max }}": WORK,
    BIG + "{% for _ in range(99) %}{% if big %}{% endif %}{% endfor %}": WORK,
    "{% for _ in range(999999) %}{% for _ in range(999999) %}{% endfor %}{% endfor %}": WORK,
    "{% for _ in range(999999) %}" + "{% with %}{% endwith %}" * 30 + "{% endfor %}": WORK,
    "{{ 1 }}" * 20000: WORK,
    "x" * (4 * 1024 * 1024 + 1): "longer than 4 MiB",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}": "calls itself",
    "{{ " + "(" * 500 + "1" + ")" * 500 + " }}": "nests too deeply",
    "{% for a in 'a' %}" * 30 + "{% endfor %}" * 30: "nests too deeply",
    "{{ " + "9" * 5000 + " }}": "cannot be read",
    "{{ range }}": NOT_DATA,
    "{{ self }}": NOT_DATA,
    "{{ 'a' ~ n.upper }}": NOT_DATA,
    "{{ [ref] }}": NOT_DATA,
    "{{ namespace() | string }}": NOT_DATA,
    "{{ 'a' | replace('a', new=ref) }}": NOT_DATA,
    "{{ n.__class__ }}": NO_ATTRIBUTE,
    "{{ n['__class__'] }}": NO_ATTRIBUTE,
    "{{ '{0.__class__}'.format(n) }}": NO_ATTRIBUTE,
    "{{ '{0.upper!r}'.format(n) }}": NOT_DATA,
    "{{ '%r' % ref }}": NOT_DATA,
    "{{ '%r' % self }}": NOT_DATA,
    "{{ n.format_map({}) }}": NO_ATTRIBUTE,
    "{{ ref.func }}": NO_ATTRIBUTE,
    "{{ ref.index }}": NO_ATTRIBUTE,
    "{{ [n] | map(attribute='__class__') | list }}": NO_ATTRIBUTE,
    "{{ namespace().__class__ }}": NO_ATTRIBUTE,
    "{% for a in 'a' %}{{ loop._iterator }}{% endfor %}": NO_ATTRIBUTE,
    "{{ {}.__class__ }}": NO_ATTRIBUTE,
    "{{ {}.update(a=1) }}": "not available; use get, items, keys, values",
    "{{ {}.a }}": UNDEFINED,
    "{{ missing.a }}": UNDEFINED,
    "{{ missing['a'] }}": UNDEFINED,
    "{{ [missing] }}": UNDEFINED,
    "{{ lipsum() }}": UNDEFINED,
    "{{ ref(missing) }}": UNDEFINED,
    "{{ n + 1 }}": "does not fit",
    "{{ [n] | map('random') | list }}": "does not fit",
    "{{ n | pprint }}": "filter that is not available; use abs, capitalize, ",
    "{{ n is sameas n }}": "test that is not available",
    "{% extends 'a' %}": "uses extends, block or autoescape",
    "{{ ref() }}": "calls ref() with something other than one name",
    "{{ ref('a', v=1) }}": "other than one name",
    "{{ source(' ') }}": "calls source() with",
    "{{ ref(['a']) }}": "other than one name",
    """{{ ref("'" ~ '"') }}""": "both kinds of quote",
    "{% if n %}": "syntax error: a block or an expression is never closed",
    "{% iff n %}": "syntax error: a tag is unknown",
    "{{ n n }}": "has a syntax error",
}


def library(template, meter=None):
    return Templates((FILES | {"m": template}).get, meter or Meter())


def render(template, meter=None):
    return library(template, meter).render("m", PARAMS).sql


@pytest.mark.parametrize("template", ORDINARY, ids=range(len(ORDINARY)))
def test_an_ordinary_template_renders_as_in_jinja(template):
    plain_jinja = jinja2.Environment(
        undefined=jinja2.StrictUndefined, loader=jinja2.DictLoader(FILES)
    )
    assert render(template) == plain_jinja.from_string(template).render(PARAMS)


@pytest.mark.parametrize("template", REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_gives_its_cause(template):
    with pytest.raises(MacroError, match=re.escape(REFUSED[template])):
        render(template)


@pytest.mark.parametrize("fault", ["{{ missing }}", "{{ n n }}", "{{ n | pprint }}", "{{ m() }}"])
def test_a_fault_gives_its_line(fault):
    with pytest.raises(MacroError) as caught:
        render("{% macro m() %}\n{{ missing }}{% endmacro %}\n" + fault)
    assert caught.value.line == (2 if fault == "{{ m() }}" else 3)


@pytest.mark.parametrize("file", ["undefined.j2", "broken.j2"])
def test_a_fault_in_an_included_file_gives_that_file_and_line(tmp_path, file):
    files = {"macros/m.sql.j2": f"{{% include '{file}' %}}", f"macros/{file}": FILES[file]}
    error = refusal(write(tmp_path, HEADER + "models: [{name: a, macro: m}]", files))
    assert "on line 3 of a template that it uses" in error.message
    assert error._places[1][:2] == (f"macros/{file}", 3)


def test_an_import_carries_nothing_from_one_rendering_to_the_next():
    macros = library("{% from 'lib.j2' import seen %}{{ seen.append(1) or seen }}")
    assert [macros.render("m", {}).sql for _ in range(2)] == ["[1]", "[1]"]


def test_the_first_rendering_to_import_a_file_pays_no_more_than_the_next():
    macros, left = library("{% import 'lib.j2' as lib %}"), []
    for _ in range(2):
        macros.render("m", {})
        left.append(macros.meter.steps_left)
    assert left[0] == left[1]


def test_source_and_ref_yield_placeholders():
    rendered = render("""{{ source(n) }} {{ ref('a"b') }} {{ ref(7) }}""")
    assert rendered == """{{ source("3") }} {{ ref('a"b') }} {{ ref("7") }}"""


@pytest.mark.parametrize(
    ("template", "steps"),
    [
        ("{{ 1 }}", 8),
        ("{{ 'x' * 160 }}", 36),
        ("{{ [1, 2, 3] }}", 26),
        ("{{ n[0] }}", 20),
        ("{{ n is string }}", 16),
        ("{{ n | list }}", 40),
        ("{{ n.upper() }}", 52),
        ("{{ ('x' * 1024).find('y' * 1024) }}", 1356),
        ("{% for a in 'ab' %}{% set b = 1 %}{% endfor %}", 16),
    ],
)
def test_prices_stay_as_they_are(template, steps):
    # A dearer operation could stop a macro that an earlier release rendered.
    meter = Meter()
    render(template, meter)
    assert 2_000_000 - meter.steps_left == steps


def test_many_costly_renderings_exhaust_the_projects_reserve():
    meter, costly = Meter(), "{% if range(900000) %}{% endif %}"
    for _ in range(6):
        render(costly, meter)
    with pytest.raises(MacroError, match="than a project may"):
        render(costly, meter)


def test_ordinary_renderings_never_exhaust_it():
    macros = library("{{ range(5000) | length }}", Meter(reserve=0))
    assert {macros.render("m", {}).sql for _ in range(20)} == {"5000"}


def test_every_use_of_a_macro_counts_towards_the_projects_size(tmp_path, monkeypatch):
    project = HEADER + "models: [{name: a, macro: m}, {name: b, macro: m}]"
    template = "{{ '\\xe9' * 500 }}"
    write(tmp_path, project, {"macros/m.sql.j2": template})
    size = len(project) + len(template) + 2 * 1000
    monkeypatch.setattr(reader, "Budget", lambda: Budget(size))
    assert exported(tmp_path).warnings == []
    size -= 1
    with pytest.raises(ExportError, match="models/b/macro: the project is larger than 256 MiB"):
        exported(tmp_path)


def test_the_manual_lists_exactly_what_a_template_may_use():
    manual = (Path(__file__).parents[2] / "docs/reference/macros.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| ([\w` ]+?) \| (.*) \|$", manual, re.MULTILINE))
    listed = {title: set(re.findall("`(.+?)`", names)) for title, names in rows.items()}
    assert listed["Filters"] == sandbox.FILTERS
    assert listed["Tests"] == sandbox.TESTS
    assert listed["Attributes of `loop`"] == sandbox.LOOP_ATTRIBUTES
    titles = {str: "Methods of text", list: "Methods of a list", dict: "Methods of a mapping"}
    assert {kind: listed[title] for kind, title in titles.items()} == sandbox.METHODS

import pytest

from streamt_datahub.project.sql import BadCallError, classify, scan

STATEFUL_CALLS = (
    "tumble hop session cumulate row_number lag lead rank dense_rank first_value last_value "
    "nth_value count sum avg min max collect listagg ml_predict ml_evaluate"
)


@pytest.mark.parametrize("name", STATEFUL_CALLS.split())
def test_a_stateful_function_counts_only_as_a_whole_word_that_is_called(name):
    assert classify(f"select {name}\n(x) from t") == "stateful"
    for other in (f"my_{name}(x)", f"é{name}(x)", f"{name}s(x)", name):
        assert classify(f"select {other} from t") == "other"


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("select a from t group\n by a", "stateful"),
        ("select * from t order by a", "stateful"),
        ("select  distinct a from t", "stateful"),
        ("select distinct_id from t", "other"),
        ("select * from a\tjoin\nb", "stateful"),
        ("select * from (a)join b", "passthrough"),
        ("select * from t -- join later", "stateful"),
        ("\n select\n*\nfrom\nt", "passthrough"),
        ("select *, a from t", "other"),
        ("-- all\nselect * from t", "other"),
        ("select * from t where a", "other"),
        ("select * from t limit 1", "other"),
        ("select * from nowhere", "passthrough"),
        ("ſelect * from t", "passthrough"),
        # Letters from Unicode 5 and 15. Only newer Pythons know the second.
        ("select \ua640sum(a) from t", "stateful"),
        ("select \U00011f04sum(a) from t", "stateful"),
    ],
)
def test_classification(sql, kind):
    assert classify(sql) == kind


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("""{{ref("a")}} {{- source ( 'b' ) -}} {{ ref('a') }}""", [("ref", "a"), ("source", "b")]),
        ("""{{ ref("it's") }} {{\nref('"q"')\n}}""", [("ref", "it's"), ("ref", '"q"')]),
        ('{{ ref(" a ") }}', [("ref", " a ")]),
        ("SELECT source(a), ref('b') FROM {{ this }} {{ href('c') }} {{ x.ref('d') }}", []),
        ("""{{ note("a source (EU)") }} '{{' -- source (EU)\n{{ ref("a") }}""", [("ref", "a")]),
        ("WHERE a LIKE '{%' AND source(b)", []),
    ],
)
def test_placeholders(sql, expected):
    assert list(scan(sql).dependencies) == expected


@pytest.mark.parametrize(
    "call",
    [
        *("{{ ref(a) }}", "{{ ref() }}", '{{ ref(" ") }}', '{{ source("a", "b") }}'),
        *('{{ ref("a") | upper }}', '{{ f(ref("a")) }}', '{{ ref("a") }', "{{ ref(“a”) }}"),
        *("""{{ ref("a') }}""", '{% set t = ref("a") %}'),
    ],
)
def test_any_other_call_is_refused(call):
    with pytest.raises(BadCallError) as caught:
        scan(f'\n{{{{ ref("fine") }}}}\n{call}\n')
    assert caught.value.line == 3

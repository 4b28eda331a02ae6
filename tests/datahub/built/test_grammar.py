import pytest

from streamt_datahub.datahub.validate.built.grammar import parse_dashboard, parse_owner, parse_tag
from streamt_datahub.datahub.validate.grammar import MalformedUrnError


def problem(parse, urn):
    with pytest.raises(MalformedUrnError) as caught:
        parse(urn)
    return str(caught.value)


@pytest.mark.parametrize(
    ("parse", "form", "kind", "part", "limit", "whole_limit"),
    [
        (parse_tag, "urn:li:tag:{}", "tag", "name", 200, 220),
        (parse_owner, "urn:li:corpuser:{}", "corpuser or corpGroup", "name", 200, 220),
        (parse_owner, "urn:li:corpGroup:{}", "corpuser or corpGroup", "name", 128, 220),
        (parse_dashboard, "urn:li:dashboard:(streamt,{})", "dashboard", "ID", 200, 241),
    ],
)
def test_a_urns_form_and_limits(parse, form, kind, part, limit, whole_limit):
    assert parse(form.format("a" * limit)) == "a" * limit
    assert problem(parse, form.format("a" * (limit + 1))).startswith(f"the URN's {part} has")
    assert problem(parse, form.format("a" * 300)).endswith(f"the limit is {whole_limit}")
    assert problem(parse, form.format("a,b")).startswith(f"not a {kind} URN")

"""What a template may use. A test holds docs/macros.md to these names."""

from jinja2 import nodes


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These walk their input in Python, item by item or character by character.
WALKING_FILTERS = _names("indent items join list map max min reject select sort title unique")
FILTERS = WALKING_FILTERS | _names(
    "abs capitalize count d default first float format int last length lower replace reverse "
    "round string tojson trim upper"
)
# These apply % to their input, which on text would be formatting.
NUMBER_TESTS = _names("divisibleby even odd")
TESTS = NUMBER_TESTS | _names(
    "boolean defined eq equalto false float ge gt in integer iterable le lower lt mapping ne none "
    "number sequence string true undefined upper == != < <= > >="
)
METHODS: dict[type, frozenset[str]] = {
    str: _names(
        "capitalize count endswith find format isdigit join lower lstrip partition removeprefix "
        "removesuffix replace rpartition rsplit rstrip split splitlines startswith strip title "
        "upper"
    ),
    list: _names("append extend"),
    dict: _names("get items keys values"),
}
LOOP_ATTRIBUTES = _names(
    "changed cycle depth depth0 first index index0 last length nextitem previtem revindex revindex0"
)
STATEMENTS = (
    *(nodes.Output, nodes.If, nodes.For, nodes.Assign, nodes.AssignBlock, nodes.With),
    *(nodes.Macro, nodes.CallBlock, nodes.FilterBlock),
    *(nodes.Import, nodes.FromImport, nodes.Include),
)

"""Foresees the cost of the few operations whose result can dwarf their operands."""

import json
import re
from typing import Any

from streamt_datahub.project.macros.meter import MacroError, expect_size

_LARGEST_EXPONENT = 64
_COMPARISONS_PER_STEP = 1024
_LONGEST_NUMBER = 320
# A field's width and precision follow its %, or the ) that ends its key.
_WIDTHS = r"[-#0 +]*(\*|\d*)\.?(\*|\d*)"


def expect_operands(operator: str, left: Any, right: Any) -> None:
    if operator == "%" and type(left) is str:
        _expect_percent_format(left, right)
    if operator == "**" and type(right) is int and right > _LARGEST_EXPONENT:
        raise MacroError(f"raises a number to a power above {_LARGEST_EXPONENT}")
    if operator == "*":
        for repeated, times in (left, right), (right, left):
            if type(repeated) in (str, list, tuple) and type(times) is int:
                expect_size(len(repeated) * times)


def expect_result(name: str, subject: Any, args: list[Any], kwargs: dict[str, Any]) -> None:
    """Refuse a filter or method whose result would be too large, before it is built."""

    def argument(position: int, keyword: str, default: Any) -> Any:
        return args[position] if position < len(args) else kwargs.get(keyword, default)

    if name == "join":
        expect_size((len(subject) - 1) * len(str(argument(0, "d", ""))))
    elif name == "replace":
        times = str(subject).count(str(argument(0, "old", "")))
        if type(limit := argument(2, "count", None)) is int and limit >= 0:
            times = min(times, limit)
        expect_size(times * len(str(argument(1, "new", ""))))
    elif name == "indent":
        width = argument(0, "width", 4)
        lines = len(subject.splitlines()) + 1
        expect_size(lines * (len(width) if type(width) is str else width))
    elif name == "round" and abs(argument(0, "precision", 0)) > _LARGEST_EXPONENT:
        raise MacroError(f"rounds to more than {_LARGEST_EXPONENT} digits")


def _expect_percent_format(text: str, values: Any) -> None:
    fields = text.replace("%%", "")
    has_keys = type(values) is dict
    # Without keys, each value is used once.
    size = fields.count("%") * (_LONGEST_NUMBER + (len(ascii(values)) if has_keys else 0))
    for widths in re.findall(("[%)]" if has_keys else "%") + _WIDTHS, fields):
        if "*" in widths:
            raise MacroError("formats with * for a width; write the width in the format")
        size += sum(int(width or 0) for width in widths)
    expect_size(size)


def expect_json(value: Any, indent: Any = None) -> int:
    """Indentation multiplies the size, so this counts it piece by piece. Gives the pieces."""
    expect_size(indent if type(indent) is int else 0)
    size = pieces = 0
    for piece in json.JSONEncoder(indent=indent).iterencode(value):
        size, pieces = size + len(piece), pieces + 1
        expect_size(size)
    return pieces


def search_steps(subject: Any, arguments: list[Any]) -> int:
    """At worst, looking for one text in another compares every pair of their characters."""
    if not arguments:
        return 0
    return len(str(subject)) * len(str(arguments[0])) // _COMPARISONS_PER_STEP

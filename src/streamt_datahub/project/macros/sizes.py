"""Foresees the cost of the few operations whose result can dwarf their operands."""

from typing import Any

from streamt_datahub.project.macros.meter import MacroError, expect_size

_LARGEST_EXPONENT = 64
_COMPARISONS_PER_STEP = 1024


def expect_operands(operator: str, left: Any, right: Any) -> None:
    if operator == "%" and type(left) is str:
        raise MacroError("applies % to text; join text with ~, or convert it with the int filter")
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


def search_steps(subject: Any, arguments: list[Any]) -> int:
    """At worst, looking for one text in another compares every pair of their characters."""
    if not arguments:
        return 0
    return len(str(subject)) * len(str(arguments[0])) // _COMPARISONS_PER_STEP

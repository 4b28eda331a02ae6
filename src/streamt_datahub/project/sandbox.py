"""A Jinja sandbox in which every operation is paid for, and only plain data can be reached.

Jinja's own sandbox hides Python's internals, but lets a template spend any time and memory. Here a
meter counts steps, so that a template stops at the same point on every machine.
"""

import json
import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.environment import TemplateModule
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment, SandboxedFormatter
from jinja2.utils import Namespace

from streamt_datahub.documents.content import MIB

OUTPUT_BYTES = MIB

_STEPS_PER_RENDER = 2_000_000
# Many macros just under that limit could still take hours. So they share a reserve, and each
# adds to it far more than an ordinary macro uses.
_RESERVE = 3 * _STEPS_PER_RENDER
_RESERVE_PER_RENDER = 20_000

_STEPS_PER_VALUE = 4
_STEPS_PER_CALL = 16
_CHARACTERS_PER_STEP = 16
_NUMBER_BITS = 64
_NO_SUCH_ATTRIBUTE = "uses an attribute or method that is not available"

_LARGEST_EXPONENT = 64
_COMPARISONS_PER_STEP = 1024
_LONGEST_NUMBER = 320
# A field's width and precision follow its %, or the ) that ends its key.
_WIDTHS = r"[-#0 +]*(\*|\d*)\.?(\*|\d*)"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a template may use. A test holds the manual to these names.
# These walk their input in Python, item by item or character by character.
_WALKING_FILTERS = _names("indent items join list map max min reject select sort title unique")
FILTERS = _WALKING_FILTERS | _names(
    "abs capitalize count d default first float format int last length lower replace reverse "
    "round string tojson trim upper"
)
# These apply % to their input, which on text would be formatting.
_NUMBER_TESTS = _names("divisibleby even odd")
TESTS = _NUMBER_TESTS | _names(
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


class MacroError(Exception):
    """A template's fault. Its text completes "the macro X ...", and quotes nothing."""

    def __init__(self, problem: str, line: int = 0, file: str = "") -> None:
        super().__init__(problem)
        self.line = line
        self.file = file


@dataclass
class Meter:
    steps_left: int = 0
    reserve: int = _RESERVE

    def restart(self) -> None:
        self.steps_left = _STEPS_PER_RENDER
        self.reserve += _RESERVE_PER_RENDER

    @contextmanager
    def separate_allowance(self) -> Iterator[None]:
        """Charge work that is done once apart, so the first rendering to need it pays no more."""
        steps_left, self.steps_left = self.steps_left, _STEPS_PER_RENDER
        try:
            yield
        finally:
            self.steps_left = steps_left

    def charge(self, steps: int) -> None:
        self.steps_left -= steps
        self.reserve -= steps
        if self.steps_left < 0:
            raise MacroError("does more work than a macro may; look for a runaway loop")
        if self.reserve < 0:
            raise MacroError("does more work, with the macros before it, than a project may")


def _limit_size(size: int) -> None:
    """Refuse a text or a list of this length, where possible before it is built."""
    if size > OUTPUT_BYTES:
        raise MacroError(f"builds a value larger than {OUTPUT_BYTES // MIB} MiB")


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, meter: Meter) -> None:
        # The optimizer would evaluate constant expressions before anything could meter them.
        super().__init__(undefined=StrictUndefined, optimized=False, cache_size=0)
        self.meter = meter
        self.globals = {"dict": dict, "namespace": Namespace, "range": range}
        self.filters = {name: self.guarded(name, self.filters[name]) for name in FILTERS}
        self.tests = {name: self.guarded_test(name, self.tests[name]) for name in TESTS}

    def admit(self, value: Any) -> Any:
        """Pay for a value. A macro, a loop or a namespace passes here, but never as data."""
        if type(value) in (str, int, list, tuple, dict, range):
            return self.admit_data(value)
        self.meter.charge(_STEPS_PER_VALUE)
        return value

    def admit_data(self, value: Any) -> Any:
        """Pay for all that a value holds. Anything but plain data might print an address."""
        size = items = 0
        pending = [value]
        while pending:
            item = pending.pop()
            if type(item) is str:
                size += len(item)
            elif type(item) in (list, tuple, dict, range):
                items += len(item)
                _limit_size(size + items)
                if type(item) is not range:
                    pending += [*item, *item.values()] if type(item) is dict else item
            elif type(item) is int and item.bit_length() > _NUMBER_BITS:
                raise MacroError(f"builds a number of more than {_NUMBER_BITS} bits")
            elif isinstance(item, Undefined):
                item._fail_with_undefined_error()
            elif type(item) not in (int, bool, float, type(None)):
                raise MacroError("uses a function or an object where text or a list belongs")
        _limit_size(size + items)
        self.meter.charge(_STEPS_PER_VALUE + items + size // _CHARACTERS_PER_STEP)
        return value

    def as_text(self, value: Any) -> str:
        # An inline `if` without `else` gives a lenient Undefined, which prints as nothing.
        return str(value if isinstance(value, Undefined) else self.admit_data(value))

    def guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """A filter that pays for its arguments and its result."""
        own_arguments = 1 if hasattr(function, "jinja_pass_arg") else 0

        @wraps(function)
        def run(*args: Any, **kwargs: Any) -> Any:
            if name not in ("d", "default"):
                subject, *rest = args[own_arguments:]
                self.pay_ahead(name, subject, rest, kwargs)
                if name in _WALKING_FILTERS:
                    self.meter.charge(len(subject))
                if name == "format":
                    self.pay_for_operator("%", str(subject), kwargs or tuple(rest))
                if name == "tojson":
                    self.meter.charge(_limit_json(subject, *rest, **kwargs))
            return self.admit(_as_plain_data(function(*args, **kwargs)))

        return run

    def guarded_test(self, name: str, function: Any) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            operands = [self.admit(operand) for operand in (*args, *kwargs.values())]
            if name in _NUMBER_TESTS and type(operands[0]) is str:
                raise MacroError("tests text as a number; convert it with the int filter")
            return function(*args, **kwargs)

        return run

    def pay_ahead(self, name: str, subject: Any, args: list[Any], kwargs: dict[str, Any]) -> None:
        self.meter.charge(_STEPS_PER_CALL)
        for value in subject, *args, *kwargs.values():
            self.admit_data(value)
        _limit_result(name, subject, args, kwargs)
        if name not in ("format", "tojson"):  # These search for nothing.
            self.meter.charge(_search_steps(subject, [*args, *kwargs.values()]))

    def pay_for_operator(self, operator: str, left: Any, right: Any) -> None:
        if operator == "%" and type(left) is str:
            self.admit_data(right)
            self.meter.charge(left.count("%") + left.count(")"))
        _limit_operands(operator, left, right)

    def call_method(self, subject: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if name == "join":  # The filter's subject is the method's argument, and the reverse.
            self.pay_ahead(name, args[0], [subject], kwargs)
        else:
            self.pay_ahead(name, subject, list(args), kwargs)
        if name == "format":
            self.meter.charge(subject.count("{") + subject.count("}"))
            return _Formatter(self).vformat(subject, args, kwargs)
        return _as_plain_data(getattr(subject, name)(*args, **kwargs))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.meter.charge(_STEPS_PER_CALL)
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        self.pay_for_operator(operator, left, right)
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute in METHODS.get(type(obj), ()):
            return partial(self.call_method, obj, attribute)
        is_item = type(obj) is dict and (attribute in obj or not hasattr(obj, attribute))
        if is_item or isinstance(obj, Undefined):
            return self.getitem(obj, attribute)
        is_loop_attribute = type(obj) is LoopContext and attribute in LOOP_ATTRIBUTES
        has_names = type(obj) in (Namespace, TemplateModule)
        if is_loop_attribute or (has_names and not attribute.startswith("_")):
            return getattr(obj, attribute, self.undefined())
        methods = ", ".join(sorted(METHODS.get(type(obj), ())))
        raise MacroError(f"{_NO_SUCH_ATTRIBUTE}; use {methods}" if methods else _NO_SUCH_ATTRIBUTE)

    def getitem(self, obj: Any, argument: Any) -> Any:
        self.meter.charge(_STEPS_PER_VALUE)
        if type(argument) is str and type(obj) is not dict and not isinstance(obj, Undefined):
            return self.getattr(obj, argument)
        try:
            return obj[argument]
        except LookupError:
            return self.undefined()


class _Formatter(SandboxedFormatter):
    """str.format, with each field looked up by the sandbox, and measured before it is built."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self.sandbox = sandbox
        self.size = 0

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return super().convert_field(self.sandbox.admit_data(value), conversion)

    def format_field(self, value: Any, format_spec: str) -> Any:
        _limit_size(sum(map(int, re.findall(r"\d+", format_spec))))
        text = self.sandbox.admit_data(format(value, format_spec))
        self.size += len(text)
        _limit_size(self.size)
        return text


def _as_plain_data(result: Any) -> Any:
    """Turn a lazy result, which prints as its address, into a list, and markup into text."""
    if isinstance(result, (Iterator, ItemsView, KeysView, ValuesView)):
        return list(result)
    return str(result) if isinstance(result, str) else result


def _limit_operands(operator: str, left: Any, right: Any) -> None:
    if operator == "%" and type(left) is str:
        _limit_percent_format(left, right)
    if operator == "**" and type(right) is int and right > _LARGEST_EXPONENT:
        raise MacroError(f"raises a number to a power above {_LARGEST_EXPONENT}")
    if operator == "*":
        for repeated, times in (left, right), (right, left):
            if type(repeated) in (str, list, tuple) and type(times) is int:
                _limit_size(len(repeated) * times)


def _limit_result(name: str, subject: Any, args: list[Any], kwargs: dict[str, Any]) -> None:
    """Refuse a filter or method whose result would be too large, before it is built."""

    def argument(position: int, keyword: str, default: Any) -> Any:
        return args[position] if position < len(args) else kwargs.get(keyword, default)

    if name == "join":
        _limit_size((len(subject) - 1) * len(str(argument(0, "d", ""))))
    elif name == "replace":
        times = str(subject).count(str(argument(0, "old", "")))
        if type(limit := argument(2, "count", None)) is int and limit >= 0:
            times = min(times, limit)
        _limit_size(times * len(str(argument(1, "new", ""))))
    elif name == "indent":
        width = argument(0, "width", 4)
        lines = len(subject.splitlines()) + 1
        _limit_size(lines * (len(width) if type(width) is str else width))
    elif name == "round" and abs(argument(0, "precision", 0)) > _LARGEST_EXPONENT:
        raise MacroError(f"rounds to more than {_LARGEST_EXPONENT} digits")


def _limit_percent_format(text: str, values: Any) -> None:
    fields = text.replace("%%", "")
    has_keys = type(values) is dict
    # Without keys, each value is used once.
    size = fields.count("%") * (_LONGEST_NUMBER + (len(ascii(values)) if has_keys else 0))
    for widths in re.findall(("[%)]" if has_keys else "%") + _WIDTHS, fields):
        if "*" in widths:
            raise MacroError("formats with * for a width; write the width in the format")
        size += sum(int(width or 0) for width in widths)
    _limit_size(size)


def _limit_json(value: Any, indent: Any = None) -> int:
    """Refuse JSON that indentation makes too large, and return the number of its pieces."""
    _limit_size(indent if type(indent) is int else 0)
    size = pieces = 0
    for piece in json.JSONEncoder(indent=indent).iterencode(value):
        size, pieces = size + len(piece), pieces + 1
        _limit_size(size)
    return pieces


def _search_steps(subject: Any, arguments: list[Any]) -> int:
    """Estimate a search, which at worst compares every pair of two texts' characters."""
    if not arguments:
        return 0
    return len(str(subject)) * len(str(arguments[0])) // _COMPARISONS_PER_STEP

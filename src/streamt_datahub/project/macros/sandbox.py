"""A Jinja sandbox in which every operation is paid for, and only plain data can be reached.

Jinja's own sandbox hides Python's internals, but lets a template spend any time and memory.
"""

import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from functools import partial, wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.environment import TemplateModule
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment, SandboxedFormatter
from jinja2.utils import Namespace

from streamt_datahub.project.macros import language
from streamt_datahub.project.macros.meter import MacroError, Meter, expect_size
from streamt_datahub.project.macros.sizes import (
    expect_json,
    expect_operands,
    expect_result,
    search_steps,
)

_STEPS_PER_VALUE = 4
_STEPS_PER_CALL = 16
_CHARACTERS_PER_STEP = 16
_NUMBER_BITS = 64
_NO_SUCH_ATTRIBUTE = "uses an attribute or method that is not available"


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, meter: Meter) -> None:
        # The optimizer would evaluate constant expressions before anything could meter them.
        super().__init__(undefined=StrictUndefined, optimized=False, cache_size=0)
        self.meter = meter
        self.globals = {"dict": dict, "namespace": Namespace, "range": range}
        self.filters = {name: self.guarded(name, self.filters[name]) for name in language.FILTERS}
        self.tests = {name: self.guarded_test(name, self.tests[name]) for name in language.TESTS}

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
                expect_size(size + items)
                if type(item) is not range:
                    pending += [*item, *item.values()] if type(item) is dict else item
            elif type(item) is int and item.bit_length() > _NUMBER_BITS:
                raise MacroError(f"builds a number of more than {_NUMBER_BITS} bits")
            elif isinstance(item, Undefined):
                item._fail_with_undefined_error()
            elif type(item) not in (int, bool, float, type(None)):
                raise MacroError("uses a function or an object where text or a list belongs")
        expect_size(size + items)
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
                if name in language.WALKING_FILTERS:
                    self.meter.charge(len(subject))
                if name == "format":
                    self.pay_for_operator("%", str(subject), kwargs or tuple(rest))
                if name == "tojson":
                    self.meter.charge(expect_json(subject, *rest, **kwargs))
            return self.admit(_as_plain_data(function(*args, **kwargs)))

        return run

    def guarded_test(self, name: str, function: Any) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            operands = [self.admit(operand) for operand in (*args, *kwargs.values())]
            if name in language.NUMBER_TESTS and type(operands[0]) is str:
                raise MacroError("tests text as a number; convert it with the int filter")
            return function(*args, **kwargs)

        return run

    def pay_ahead(self, name: str, subject: Any, args: list[Any], kwargs: dict[str, Any]) -> None:
        self.meter.charge(_STEPS_PER_CALL)
        for value in subject, *args, *kwargs.values():
            self.admit_data(value)
        expect_result(name, subject, args, kwargs)
        if name not in ("format", "tojson"):  # These search for nothing.
            self.meter.charge(search_steps(subject, [*args, *kwargs.values()]))

    def pay_for_operator(self, operator: str, left: Any, right: Any) -> None:
        if operator == "%" and type(left) is str:
            self.admit_data(right)
            self.meter.charge(left.count("%") + left.count(")"))
        expect_operands(operator, left, right)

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
        if attribute in language.METHODS.get(type(obj), ()):
            return partial(self.call_method, obj, attribute)
        is_item = type(obj) is dict and (attribute in obj or not hasattr(obj, attribute))
        if is_item or isinstance(obj, Undefined):
            return self.getitem(obj, attribute)
        is_loop_attribute = type(obj) is LoopContext and attribute in language.LOOP_ATTRIBUTES
        has_names = type(obj) in (Namespace, TemplateModule)
        if is_loop_attribute or (has_names and not attribute.startswith("_")):
            return getattr(obj, attribute, self.undefined())
        methods = ", ".join(sorted(language.METHODS.get(type(obj), ())))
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
        expect_size(sum(map(int, re.findall(r"\d+", format_spec))))
        text = self.sandbox.admit_data(format(value, format_spec))
        self.size += len(text)
        expect_size(self.size)
        return text


def _as_plain_data(result: Any) -> Any:
    """A lazy result has no size yet, and prints as its address. tojson marks its text as HTML."""
    if isinstance(result, (Iterator, ItemsView, KeysView, ValuesView)):
        return list(result)
    return str(result) if isinstance(result, str) else result

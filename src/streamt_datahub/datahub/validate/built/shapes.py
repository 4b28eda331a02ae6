"""Compares a JSON value with the shape that it must have.

A shape is a Rule, a list of one shape for an array of such values, or a dict of shapes for an
object with exactly those keys. A key that ends in "?" may be absent.
"""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from streamt_datahub.base.text import quote
from streamt_datahub.datahub.validate.aspects import Rule


class Fault(NamedTuple):
    code: str
    path: str
    problem: str


Check = Callable[[Any], Fault | None]


def one_of(*allowed: Any) -> Rule:
    """Python takes 0 for False and 1 for 1.0, and JSON does not, so the types are compared too."""
    kind = type(allowed[0])
    expected = " or ".join(map(json.dumps, allowed))
    return Rule(lambda value: type(value) is kind and value in allowed, expected)


def checker(shape: Any) -> Check:
    """A function that gives a value's first fault."""
    if isinstance(shape, Rule):
        holds, fault = shape.holds, Fault("wrong-value", "", f"must be {shape.expected}")
        return lambda value: None if holds(value) else fault
    return _array_checker(checker(*shape)) if type(shape) is list else _object_checker(shape)


def _array_checker(check_item: Check) -> Check:
    def check(value: Any) -> Fault | None:
        if type(value) is not list:
            return Fault("wrong-value", "", "must be an array")
        for index, item in enumerate(value):
            if fault := check_item(item):
                return fault._replace(path=f"[{index}]{fault.path}")
        return None

    return check


def _object_checker(shape: dict[str, Any]) -> Check:
    checks = {key.removesuffix("?"): checker(member) for key, member in shape.items()}
    required = {key for key in shape if not key.endswith("?")}

    def check(value: Any) -> Fault | None:
        if type(value) is not dict:
            return Fault("wrong-value", "", "must be an object")
        if not value.keys() >= required:
            return Fault("wrong-keys", "", f"lacks {', '.join(sorted(required - value.keys()))}")
        for key, member in value.items():
            if key not in checks:
                return Fault("wrong-keys", "", f"may not hold {quote(key)}")
            if fault := checks[key](member):
                return fault._replace(path=f".{key}{fault.path}")
        return None

    return check

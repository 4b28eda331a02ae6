"""Checks the corpus's files against the JSON Schemas in schemas/, and describes each problem."""

import json
from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import Any, Literal

from jsonschema import Draft202012Validator, ValidationError

SchemaName = Literal["case", "review", "rules", "vectors"]

_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "object": "an object",
    "string": "text",
}


def schema_text(name: SchemaName) -> str:
    return (resources.files(__package__) / "schemas" / f"{name}.schema.json").read_text("utf-8")


def schema_problems(name: SchemaName, value: Any) -> list[str]:
    """Each problem starts with its place in the file, such as `$.claims.flow`."""
    errors = _validator(name).iter_errors(value)
    return sorted({problem for error in errors for problem in _describe(error)})


@cache
def _validator(name: SchemaName) -> Draft202012Validator:
    schema = json.loads(schema_text(name))
    definitions = schema.pop("$defs", {})

    # Looking up each $ref on each use would double the time that a corpus takes to load.
    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return [inlined(member) for member in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(definitions[node["$ref"].removeprefix("#/$defs/")])
        return {key: inlined(member) for key, member in node.items()}

    return Draft202012Validator(inlined(schema))


def _describe(error: ValidationError) -> Iterator[str]:
    """jsonschema's own messages quote whole values and regular expressions."""
    place = "$" + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in error.absolute_path)
    if "propertyNames" in error.schema_path:
        place = f"the key {error.instance!r} of {place}"
    schema: Any = error.schema
    wanted: Any = error.validator_value
    value: Any = error.instance
    match error.validator:
        case "required":
            yield from (f"{place} lacks the key {key!r}" for key in wanted if key not in value)
        case "additionalProperties":
            known = schema["properties"]
            for key in value:
                if key not in known:
                    yield f"{place} has the unknown key {key!r}; it takes {', '.join(known)}"
        case "enum":
            yield f"{place} must be one of {', '.join(wanted)}"
        case "const":
            yield f"{place} must be {json.dumps(wanted)}"
        case "type":
            types = [wanted] if isinstance(wanted, str) else wanted
            yield f"{place} must be {' or '.join(_TYPE_NAMES.get(each, each) for each in types)}"
        case "minItems" if wanted == 1:
            yield f"{place} must not be empty"
        case _:
            yield f"{place} must be {schema['title']}"

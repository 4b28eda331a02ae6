"""The shapes of the corpus's JSON files, as docs/case-format.md defines them."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

# A shape takes a value and its place in the file, and yields what is wrong with it.
Shape = Callable[[Any, str], Iterator[str]]


def _scalar(accepts: Callable[[Any], object], wanted: str) -> Shape:
    def check(value: Any, place: str) -> Iterator[str]:
        if not accepts(value):
            yield f"{place} must be {wanted}"

    return check


def _matching(pattern: str, wanted: str) -> Shape:
    compiled = re.compile(pattern, re.DOTALL)
    return _scalar(lambda value: isinstance(value, str) and compiled.fullmatch(value), wanted)


def _one_of(*choices: str) -> Shape:
    return _scalar(lambda value: value in choices, "one of " + ", ".join(choices))


def _list_of(item: Shape, *, may_be_empty: bool = False) -> Shape:
    def check(value: Any, place: str) -> Iterator[str]:
        if not isinstance(value, list):
            yield f"{place} must be a list"
        elif not value and not may_be_empty:
            yield f"{place} must not be empty"
        else:
            for index, member in enumerate(value):
                yield from item(member, f"{place}[{index}]")

    return check


def _map_of(key: Shape, item: Shape) -> Shape:
    def check(value: Any, place: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield f"{place} must be an object"
            return
        for name, member in value.items():
            yield from key(name, f"the key {name!r} of {place}")
            yield from item(member, f"{place}.{name}")

    return check


def _record(required: Mapping[str, Shape], optional: Mapping[str, Shape] | None = None) -> Shape:
    known = {**required, **(optional or {})}

    def check(value: Any, place: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield f"{place} must be an object"
            return
        yield from (f"{place} lacks the key {name!r}" for name in required if name not in value)
        for name, member in value.items():
            if name in known:
                yield from known[name](member, f"{place}.{name}")
            else:
                yield f"{place} has the unknown key {name!r}; it takes {', '.join(known)}"

    return check


def _stays_inside(path: Any) -> bool:
    return (
        isinstance(path, str)
        and not re.search(r"[\\:\x00]", path)
        and not {"", ".."} & set(path.split("/"))
    )


_TEXT = _matching(".*", "text")
_WORDS = _matching(r"\s*\S.*", "text that is not blank")
_ENCODABLE = _matching(r"[^\ud800-\udfff]*", "text with no lone surrogate")
# U+DC80 to U+DCFF stand for undecodable bytes. No other surrogate can reach a process.
_ARGUMENT = _matching(r"[^\x00\ud800-\udc7f\udd00-\udfff]*", "text that a process can be given")
_PATH = _scalar(_stays_inside, "a relative path, written with / and without ..")
_DESCRIPTION = {"description": _WORDS}

_OPTIONS = dict.fromkeys(
    (
        "catalog-id",
        "fabric",
        "kafka-platform-instance",
        "gateway-platform-id",
        "gateway-platform-instance",
        "env",
    ),
    _ARGUMENT,
) | {"project-dir": _PATH}

_CLAIMS = _record(
    {
        "flow": _record({"name": _WORDS}, _DESCRIPTION),
        "datasets": _map_of(
            _WORDS,
            _record(
                {"transport": _one_of("kafka", "gateway"), "physical": _WORDS},
                _DESCRIPTION | {"contract": _one_of("declared", "enforced")},
            ),
        ),
        "jobs": _map_of(
            _WORDS,
            _record(
                {
                    "kind": _one_of("flink", "gateway", "connect"),
                    "inputs": _list_of(_WORDS, may_be_empty=True),
                },
                _DESCRIPTION,
            ),
        ),
        "warnings": _list_of(
            _record(
                {"code": _matching(r"W\d{3}_[A-Z_]+", "a whole warning code"), "location": _WORDS}
            ),
            may_be_empty=True,
        ),
    }
)
_CASE = {"why": _WORDS, "rules": _list_of(_WORDS)}
_CASE_EXTRAS = {
    "environ": _map_of(_matching(r"\w+", "a variable's name"), _ARGUMENT),
    "hex_files": _map_of(_PATH, _matching(r"(\s*[0-9a-fA-F]{2})*\s*", "pairs of hex digits")),
    "existing_output": _ENCODABLE,
    "sentinels": _list_of(_matching(r"[^\ud800-\udfff]+", "text that is not empty")),
}

VALID_CASE = _record(_CASE | {"options": _record({}, _OPTIONS), "claims": _CLAIMS}, _CASE_EXTRAS)
INVALID_CASE = _record(
    _CASE
    | {
        "options": _record({}, _OPTIONS | {"output-file": _PATH}),
        "error": _record({"location": _WORDS, "message": _WORDS, "twin": _WORDS}),
    },
    _CASE_EXTRAS,
)
GOLDEN = _list_of(
    _record(
        dict.fromkeys(("aspectName", "changeType", "entityType", "entityUrn"), _WORDS)
        | {"aspect": _scalar(lambda value: isinstance(value, dict), "an object")}
    )
)
RULES = _map_of(
    _matching(r"[a-z0-9]+\.[a-z0-9-]+", "a rule ID such as urn.case-kept"),
    _record(
        {"level": _one_of("contract", "reader"), "statement": _WORDS},
        {"tests": _list_of(_matching(r"[\w/.-]+\.py::test\w+", "tests/test_file.py::test_name"))},
    ),
)

_VECTOR_PARTS = {
    "dataPlatform": {"platform": _TEXT},
    "dataPlatformInstance": {"platform": _TEXT, "instance": _TEXT},
    "dataset": {
        "platform": _TEXT,
        "instance": _scalar(lambda value: isinstance(value, str | None), "text or null"),
        "name": _TEXT,
        "fabric": _TEXT,
    },
    "dataFlow": {"flow_id": _TEXT, "fabric": _TEXT},
    "dataJob": {"flow_id": _TEXT, "fabric": _TEXT, "job_id": _TEXT},
}
_REFUSAL = _one_of("blank", "control", "surrogate", "too-long", "urn-prefix", "fabric")


def _vector(value: Any, place: str) -> Iterator[str]:
    kind = value.get("kind") if isinstance(value, dict) else None
    if not isinstance(kind, str) or kind not in _VECTOR_PARTS:
        yield f"{place} must be an object whose kind is one of {', '.join(_VECTOR_PARTS)}"
        return
    verdict = {"refused": _REFUSAL} if "refused" in value else {"urn": _WORDS}
    common = {"why": _WORDS, "rule": _WORDS, "kind": _TEXT}
    yield from _record(common | _VECTOR_PARTS[kind] | verdict)(value, place)


VECTORS = _list_of(_vector)

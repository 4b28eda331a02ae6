"""Reads the corpus: its rules and its cases."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from streamt_conformance.schema import SchemaName, schema_problems

CASE_FILE = "case.json"
PROJECT_FOLDER = "project"
NEIGHBOURS_FOLDER = "others"
RULES_FILE = "rules.json"
ERROR_CODE = "E508_DATAHUB_INVALID"
_FINDINGS = ("breaks", "may_break", "unchecked", "sensitive", "errors", "warnings")
_PROPOSAL_TEXTS = ("aspectName", "changeType", "entityType", "entityUrn")


class SuiteError(Exception):
    """The suite itself is at fault, or how it was called. Each argument is one problem."""

    def __str__(self) -> str:
        return "\n".join(self.args)


# Cases of level `build` are older than this warning, so they neither claim it nor forbid it.
_LATER_WARNING = "W902_NOT_DEPLOYED_AS_WRITTEN"


def is_judged(case: "Case", warning_code: str) -> bool:
    """Whether a case's claims say if this warning is given."""
    return case.level is not Level.BUILD or warning_code != _LATER_WARNING


class Level(str, Enum):
    CONTRACT = "contract"
    READER = "reader"
    BUILD = "build"
    LINEAGE = "lineage"
    OPENLINEAGE = "openlineage"
    REVIEW = "review"

    def includes(self, other: "Level") -> bool:
        """Each level runs its own cases, and those of the levels before it."""
        return list(Level).index(other) <= list(Level).index(self)


class Subcommand(str, Enum):
    """What a case runs. The value is what follows `streamt`."""

    EXPORT = "docs datahub"
    BUILD = "datahub build"
    RETIRE = "datahub retire"
    OPENLINEAGE = "datahub build --format openlineage"
    DIFF = "datahub diff"
    CHECK = "datahub check"
    IMPACT = "datahub impact"

    @property
    def in_envelope(self) -> str:
        return self.value.partition(" --")[0]

    @property
    def golden_file(self) -> str:
        if self in (Subcommand.DIFF, Subcommand.CHECK, Subcommand.IMPACT):
            return "expected.txt"
        return "expected.jsonl" if self is Subcommand.OPENLINEAGE else "expected.json"

    @property
    def folders(self) -> tuple[str, ...]:
        """The folders of input that a case of this command must have."""
        return ("old", "new") if self is Subcommand.DIFF else (PROJECT_FOLDER,)


@dataclass(frozen=True)
class Rule:
    level: Level
    statement: str
    tests: tuple[str, ...]


@dataclass(frozen=True)
class Refusal:
    location: str
    message: str
    twin: str
    code: str = ERROR_CODE


@dataclass(frozen=True)
class Case:
    id: str
    folder: Path
    why: str
    rules: tuple[str, ...]  # in a review case, the rules of the findings that it claims
    level: Level
    command: Subcommand
    options: Mapping[str, str]
    flags: tuple[str, ...]  # the options that take no value, and repeated ones as NAME=VALUE
    environ: Mapping[str, str]
    hex_files: Mapping[str, bytes]
    existing_output: bytes | None
    sentinels: tuple[str, ...]
    claims: Mapping[str, Any]  # empty in an invalid case
    error: Refusal | None
    golden: bytes | None  # the expected output, once the case is blessed
    neighbours: tuple[str, ...] = ()  # each value of --with
    paths: tuple[str, ...] = ()  # what `check` is given in place of project/
    near_miss_of: tuple[str, ...] = ()
    example_of: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return self.error is None

    @property
    def topic(self) -> str:
        return self.id.split("/")[1]


def read_json(corpus: Path, name: str, schema: SchemaName) -> Any:
    """Read one of the corpus's files, which must satisfy the schema."""
    try:
        value = _parse_json(name, (corpus / name).read_bytes())
    except OSError as error:
        raise SuiteError(f"{name}: cannot be read: {error.strerror}") from None
    if problems := schema_problems(schema, value):
        raise SuiteError(*(f"{name}: {problem}" for problem in problems))
    return value


def parse_golden(case: Case, golden: bytes) -> list[dict[str, Any]]:
    """The proposals, or the OpenLineage events, that a valid case expects."""
    name = case.command.golden_file
    if case.command is Subcommand.OPENLINEAGE:
        events = [_parse_json(name, line) for line in golden.splitlines()]
        if not events or not all(isinstance(event, dict) for event in events):
            raise SuiteError(f"{name}: is not one event a line")
        return events
    proposals = _parse_json(name, golden)
    if not isinstance(proposals, list) or not all(map(_is_proposal, proposals)):
        raise SuiteError(f"{name}: is not a list of proposals")
    if not proposals and case.command is not Subcommand.RETIRE:
        raise SuiteError(f"{name}: holds no proposal")
    return proposals


def missing_golden(case: Case) -> str:
    return f"has no {case.command.golden_file}; make one with `nox -s bless -- {case.id}`"


def _is_proposal(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == {"aspect", *_PROPOSAL_TEXTS}
        and isinstance(value["aspect"], dict)
        and all(isinstance(value[key], str) and value[key].strip() for key in _PROPOSAL_TEXTS)
    )


def _parse_json(name: str, content: bytes) -> Any:
    try:
        return json.loads(content.decode("utf-8"), object_pairs_hook=without_repeated_keys)
    except (ValueError, RecursionError) as error:
        raise SuiteError(f"{name}: is not JSON in UTF-8: {error}") from None


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`: by default, json keeps the last value and says nothing."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is written twice")
    return members


def load_rules(corpus: Path) -> dict[str, Rule]:
    if not (corpus / RULES_FILE).is_file():
        raise SuiteError(f"{corpus} is not a corpus: it has no {RULES_FILE}. Set --corpus.")
    return {
        name: Rule(Level(rule["level"]), rule["statement"], tuple(rule.get("tests", ())))
        for name, rule in read_json(corpus, RULES_FILE, "rules").items()
    }


def case_ids(corpus: Path) -> list[str]:
    """List by folder, so that a case which lost its case.json fails instead of vanishing."""
    return sorted(
        folder.relative_to(corpus).as_posix()
        for kind in ("valid", "invalid", "review")
        for folder in (corpus / kind).glob("*/*")
        if folder.is_dir()
    )


def matching(ids: Sequence[str], pattern: str) -> list[str]:
    """The IDs that a pattern names: one ID, a folder of cases, or a glob."""
    stem = pattern.rstrip("/")
    return [name for name in ids if fnmatchcase(name, stem) or fnmatchcase(name, f"{stem}/*")]


def load_case(corpus: Path, case_id: str, rules: Mapping[str, Rule]) -> Case:
    if case_id.startswith("review/"):
        return _load_review_case(corpus, case_id)
    name = f"{case_id}/{CASE_FILE}"
    valid = case_id.startswith("valid/")
    data = read_json(corpus, name, "case")
    if valid == ("error" in data):
        raise SuiteError(f"{name}: a case has `claims` under valid/, and `error` under invalid/")
    if unknown := [rule for rule in data["rules"] if rule not in rules]:
        raise SuiteError(*(f"{name}: cites the unknown rule {rule!r}" for rule in unknown))
    folder = corpus.absolute() / case_id
    if not (folder / PROJECT_FOLDER).is_dir():
        raise SuiteError(f"{case_id}: has no {PROJECT_FOLDER}/ folder")
    level = max((rules[rule].level for rule in data["rules"]), key=list(Level).index)
    command = Subcommand[data.get("command", "export").upper()]
    if level.includes(Level.BUILD) != ("command" in data):
        problem = "has `command` exactly if it cites a rule of level build or a later one"
        raise SuiteError(f"{name}: a case {problem}")
    if (level is Level.OPENLINEAGE) != (command is Subcommand.OPENLINEAGE):
        problem = "runs `openlineage` exactly if it cites a rule of level openlineage"
        raise SuiteError(f"{name}: a case {problem}")
    options = data.get("options", {})
    golden = folder / command.golden_file
    return Case(
        id=case_id,
        folder=folder,
        why=data["why"],
        rules=tuple(data["rules"]),
        level=level,
        command=command,
        options={option: value for option, value in options.items() if isinstance(value, str)},
        flags=tuple(option for option, value in options.items() if value is True),
        environ=data.get("environ", {}),
        hex_files={path: bytes.fromhex(text) for path, text in data.get("hex_files", {}).items()},
        existing_output=data["existing_output"].encode() if "existing_output" in data else None,
        sentinels=tuple(data.get("sentinels", ())),
        claims=data.get("claims", {}),
        error=None if valid else Refusal(**data["error"]),
        golden=golden.read_bytes() if valid and golden.is_file() else None,
        neighbours=tuple(options.get("with", ())),
    )


def _load_review_case(corpus: Path, case_id: str) -> Case:
    data = read_json(corpus, f"{case_id}/{CASE_FILE}", "review")
    folder, command = corpus.absolute() / case_id, Subcommand[data["command"].upper()]
    for name in command.folders:
        if not (folder / name).is_dir():
            raise SuiteError(f"{case_id}: has no {name}/ folder")
    options, claims = data.get("options", {}), data["claims"]
    flags = [option for option, value in options.items() if value is True]
    if command is Subcommand.DIFF:
        flags += [f"fail-on={each}" for each in options.get("fail-on", ["breaking", "sensitive"])]
    findings = [finding for section in _FINDINGS for finding in claims.get(section, [])]
    golden = folder / command.golden_file
    return Case(
        id=case_id,
        folder=folder,
        why=data["why"],
        rules=tuple(dict.fromkeys(finding.partition("/")[0] for finding in findings)),
        level=Level.REVIEW,
        command=command,
        options={option: value for option, value in options.items() if isinstance(value, str)},
        flags=tuple(flags),
        environ=data.get("environ", {}),
        hex_files={},
        existing_output=None,
        sentinels=tuple(data.get("sentinels", ())),
        claims=claims,
        error=None,
        golden=golden.read_bytes() if golden.is_file() else None,
        paths=tuple(data.get("paths", ())),
        near_miss_of=tuple(data.get("near_miss_of", ())),
        example_of=tuple(data.get("example_of", ())),
    )


def load_cases(corpus: Path, patterns: Sequence[str] = ()) -> list[Case]:
    """Load, in order of ID, the cases that the patterns name, or else all of them."""
    rules = load_rules(corpus)
    ids = case_ids(corpus)
    chosen: set[str] = set()
    for pattern in patterns or ["*"]:
        if not (found := matching(ids, pattern)):
            raise SuiteError(
                f"No case matches {pattern!r}. An ID has the form "
                "valid/<topic>/<behaviour>, or the same under invalid/ or review/."
            )
        chosen.update(found)
    return [load_case(corpus, case_id, rules) for case_id in sorted(chosen)]

"""Checks the corpus itself: its cases, expected outputs, rules and vectors."""

import ast
import json
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from streamt_conformance.corpus import (
    PROJECT_FOLDER,
    RULES_FILE,
    Case,
    Level,
    Rule,
    Subcommand,
    SuiteError,
    case_ids,
    load_case,
    load_rules,
    missing_golden,
    parse_golden,
    read_json,
)
from streamt_conformance.explain import first_differing_byte
from streamt_conformance.lint_errors import ambiguous_fragments, fragment_problems, twin_problems
from streamt_conformance.lint_files import file_problems
from streamt_conformance.lint_review import flink_record_problems, review_claim_problems
from streamt_conformance.streams import shown_sentinels
from streamt_conformance.workspace import input_files

PLACEHOLDER = "TODO"
PROJECT_FILE = "stream_project.yml"
_SENTINEL_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def lint_corpus(corpus: Path) -> list[str]:
    """Every problem, each as `<path under the corpus>: <what is wrong>`."""
    rules = load_rules(corpus)
    ids = case_ids(corpus)
    problems = [] if ids else [f"{corpus}: holds no case"]
    cases = []
    for case_id in ids:
        try:
            cases.append(load_case(corpus, case_id, rules))
        except SuiteError as error:
            problems += error.args
    by_id = {case.id: case for case in cases}
    for case in cases:
        found = list(case_problems(case))
        if case.error and (twin := by_id.get(case.error.twin)) and twin.valid:
            found += twin_problems(case, twin)
        elif case.error and (twin or case.error.twin not in ids):  # else it failed to load
            found.append(f"its twin {case.error.twin!r} is not a valid case of this corpus")
        if case.golden is None and case.valid:
            found.append(missing_golden(case))
        elif case.level is Level.REVIEW:
            found += flink_record_problems(case)
        elif case.golden is not None:
            found += golden_problems(case, case.golden)
        problems += [f"{case.id}: {problem}" for problem in found]
    fragments = {case.id: case.error.message for case in cases if case.error}
    problems += ambiguous_fragments(cases, fragments)
    problems += _repeats(((case.id, _input_of(case)) for case in cases), "input")
    problems += _repeats(((case.id, case.why) for case in cases), "`why`")
    problems += _rule_problems(rules, cases, corpus.absolute().parent)
    problems += _vector_problems(corpus, rules)
    problems += file_problems(corpus)
    return problems


def case_problems(case: Case) -> Iterator[str]:
    """The problems that need neither the case's golden nor another case to be found."""
    texts = [case.why, *((case.error.location, case.error.message) if case.error else ())]
    if any(text.startswith(PLACEHOLDER) for text in texts):
        yield f"case.json still holds a {PLACEHOLDER}"
    elif case.error:
        yield from fragment_problems(case.error)
    if len(set(case.rules)) < len(case.rules):
        yield "cites a rule twice"
    for name in case.hex_files:
        if (case.folder / PROJECT_FOLDER / name).exists():
            yield f"{name} is both in hex_files and in {PROJECT_FOLDER}/"
    yield from _absent_sentinels(case)
    if case.level is Level.REVIEW:
        yield from review_claim_problems(case)
    elif case.command is not Subcommand.OPENLINEAGE:
        yield from _claim_problems(case.claims)
    if case.level is Level.BUILD and _needs_level_lineage(case):
        yield "uses `with` or a claim of a later level, so it must cite a rule of level lineage"
    golden = case.command.golden_file
    for other in {command.golden_file for command in Subcommand} - {golden}:
        if (case.folder / other).exists():
            yield f"has {other}, but the golden of its command is {golden}"
    if case.level is Level.CONTRACT:
        yield from (f"is at level contract, so {need}" for need in _plain_project_problems(case))


def _needs_level_lineage(case: Case) -> bool:
    claims = case.claims
    return (
        bool(case.neighbours)
        or not claims.keys().isdisjoint({"domain_cleared", "fields_cleared"})
        or any("assertion" in each for each in claims.get("removed", []))
        or any("only" in each for each in claims.get("emptied", []))
    )


def _absent_sentinels(case: Case) -> Iterator[str]:
    files = input_files(case)
    texts = [*files, *case.options.values(), *case.neighbours, *case.environ.values()]
    contents = [*files.values(), case.existing_output or b""]
    for sentinel in case.sentinels:
        spellings = [sentinel.encode(encoding) for encoding in _SENTINEL_ENCODINGS]
        in_files = any(spelling in content for spelling in spellings for content in contents)
        if not in_files and not any(sentinel in text for text in texts):
            yield f"the sentinel {sentinel!r} is not in the input, so its absence shows nothing"


def _claim_problems(claims: Mapping[str, Any]) -> Iterator[str]:
    topics, jobs = claims.get("datasets", {}), claims.get("jobs", {})
    destinations = [each["name"] for job in jobs.values() for each in job.get("destinations", [])]
    for kind in ("job", "exposure"):
        for name, claim in claims.get(f"{kind}s", {}).items():
            inputs, outputs = claim.get("inputs", []), claim.get("outputs", [])
            if kind == "job" and claim["kind"] != "connect":
                outputs = [name]
            known = [*topics, *destinations] if kind == "exposure" else topics
            for dataset in [*inputs, *outputs]:
                if isinstance(dataset, str) and dataset not in known:
                    yield f"the {kind} {name!r} needs the dataset {dataset!r}, which is not claimed"
            if any(inputs.count(each) > 1 for each in inputs):
                yield f"the {kind} {name!r} claims an input twice"
            names = [each if isinstance(each, str) else each["name"] for each in inputs]
            for dataset, column in _read_columns(claim):
                if dataset not in inputs and dataset not in names:
                    yield f"the {kind} {name!r} claims {column!r} of {dataset!r}, not an input"
    for assertion in claims.get("assertions", []):
        if (dataset := assertion["dataset"]) not in topics:
            yield f"an assertion needs the dataset {dataset!r}, which is not claimed"


def _read_columns(claim: Mapping[str, Any]) -> Iterator[Any]:
    lineage = claim.get("columns", {})
    yield from claim.get("reads", [])
    yield from lineage.get("reads", [])
    for outputs in lineage.get("outputs", {}), *lineage.get("outputs_in", {}).values():
        for origins in outputs.values():
            yield from origins


def _plain_project_problems(case: Case) -> Iterator[str]:
    """The specification does not define the input, so such a case may use only plain streamt."""
    files = input_files(case)
    if list(files) != [PROJECT_FILE]:
        yield f"its project must be one file, {PROJECT_FILE}"
        return
    try:
        project = yaml.load(files[PROJECT_FILE], yaml.CBaseLoader)  # builds no objects
    except yaml.YAMLError:
        return  # broken on purpose, and so equally for every exporter
    match project:
        case {"runtime": {"kafka": {"bootstrap_servers": _}}}:
            models = project.get("models") or []
            if not all(isinstance(model, dict) and "materialized" in model for model in models):
                yield "each model must set `materialized`"
        case _:
            yield "its project must set runtime.kafka.bootstrap_servers"


def golden_problems(case: Case, golden: bytes) -> Iterator[str]:
    name = case.command.golden_file
    try:
        document = parse_golden(case, golden)
        if case.command is Subcommand.OPENLINEAGE:
            lines = [json.dumps(each, separators=(",", ":"), sort_keys=True) for each in document]
        else:
            lines = [json.dumps(document, indent=2, ensure_ascii=False, sort_keys=True)]
        canonical = "".join(f"{line}\n" for line in lines).encode()
    except (SuiteError, UnicodeEncodeError) as error:
        yield str(error)
        return
    if golden != canonical:
        yield f"{name} is not canonical: {first_differing_byte(canonical, golden)}"
    for sentinel in shown_sentinels(case.sentinels, golden):
        yield f"{name} shows the sentinel {sentinel!r}"


def _input_of(case: Case) -> Hashable:
    """All that the exporter is given. Naming the project after the case makes no new input."""
    own_name = re.compile(rb"name: ([\w-]*-)?%b\b" % re.escape(case.folder.name).encode())
    files = {
        name: own_name.sub(b"", content, count=1) for name, content in input_files(case).items()
    }
    given = (files, case.options, case.environ)
    return (
        *(frozenset(part.items()) for part in given),
        case.command,
        case.flags,
        case.neighbours,
        case.existing_output,
    )


def _repeats(keyed: Iterable[tuple[str, Hashable]], what: str) -> Iterator[str]:
    first: dict[Hashable, str] = {}
    for place, key in keyed:
        if first.setdefault(key, place) != place:
            yield f"{place}: has the same {what} as {first[key]}"


def _rule_problems(rules: Mapping[str, Rule], cases: Sequence[Case], root: Path) -> Iterator[str]:
    cited = {rule for case in cases if case.level is not Level.REVIEW for rule in case.rules}
    for name, rule in rules.items():
        if name not in cited and not rule.tests:
            yield f"{RULES_FILE}: {name} has neither a case nor a named test"
        for test in rule.tests:
            path, _, function = test.partition("::")
            if function not in _functions_in(root / path):
                yield f"{RULES_FILE}: {name} names the test {test}, which does not exist"


def _functions_in(path: Path) -> set[str]:
    try:
        module = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return set()
    return {node.name for node in module.body if isinstance(node, ast.FunctionDef)}


def _vector_problems(corpus: Path, rules: Mapping[str, Rule]) -> Iterator[str]:
    inputs = []
    for path in sorted(corpus.glob("urns/*.json")):
        name = path.relative_to(corpus).as_posix()
        try:
            vectors = read_json(corpus, name, "vectors")
        except SuiteError as error:
            yield from error.args
            continue
        if len(path.read_bytes().splitlines()) != len(vectors) + 2:
            yield f"{name}: must have one vector a line, between a line [ and a line ]"
        for line, vector in enumerate(vectors, start=2):
            if vector["rule"] not in rules:
                yield f"{name}:{line}: cites the unknown rule {vector['rule']!r}"
            parts = vector.keys() - {"why", "rule", "urn", "refused"}
            inputs.append((f"{name}:{line}", frozenset((part, vector[part]) for part in parts)))
    yield from _repeats(inputs, "input")

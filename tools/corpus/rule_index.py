"""Write docs/rules.md, which maps each rule to its cases; with --check, only compare."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamt_conformance.corpus import Case, Rule, SuiteError, load_cases, load_rules, read_json

_INTRODUCTION = """\
# Rules and their cases

<!-- Generated from fixtures/ by `python -m tools.corpus.rule_index`. Do not edit. -->

A rule at level `contract` binds every exporter of the DataHub file. One at level `reader` covers
this exporter's input format and command line. [The corpus format](case-format.md) explains the
cases.
"""


def render(corpus: Path) -> bytes:
    rules = load_rules(corpus)
    cases = load_cases(corpus)
    vectors = Counter(
        vector["rule"]
        for path in corpus.glob("urns/*.json")
        for vector in read_json(corpus, f"urns/{path.name}", "vectors")
    )
    groups: dict[str, list[str]] = {}
    for name in rules:
        groups.setdefault(name.partition(".")[0], []).append(name)
    invalid = sum(not case.valid for case in cases)
    lines = [
        _INTRODUCTION,
        "| Rules | Valid cases | Invalid cases | Cases at level `contract` | URN vectors |",
        "|---|---|---|---|---|",
        f"| {len(rules)} | {len(cases) - invalid} | {invalid} "
        f"| {sum(case.level == 'contract' for case in cases)} | {vectors.total()} |",
        "",
        " · ".join(f"[{group}](#{group})" for group in groups),
    ]
    for group, names in groups.items():
        lines += ["", f"## {group}"]
        for name in names:
            citing = [case for case in cases if name in case.rules]
            lines += _section(name, rules[name], citing, vectors[name])
    return "\n".join([*lines, ""]).encode()


def _section(name: str, rule: Rule, cases: Sequence[Case], vectors: int) -> Iterator[str]:
    statement = re.sub(r"[\\`*<\[]|(?<!\w)_", r"\\\g<0>", rule.statement)
    yield from ("", f"### `{name}` ({rule.level.value})", "", statement, "")
    for case in sorted(cases, key=lambda case: not case.valid):
        yield f"- [{case.id}](../{case.folder.parents[2].name}/{case.id})"
    for test in rule.tests:
        yield f"- [`{test}`](../{test.partition('::')[0]})"
    if vectors:
        yield f"- URN vectors: {vectors}"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.corpus.rule_index", description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    options = parser.parse_args(argv)
    page = options.corpus.absolute().parent / "docs" / "rules.md"
    try:
        content = render(options.corpus)
        if not options.check:
            page.parent.mkdir(exist_ok=True)
            page.write_bytes(content)
        elif not page.is_file() or page.read_bytes() != content:
            print(f"docs/rules.md is out of date. Run: {parser.prog}", file=sys.stderr)
            return 1
    except (SuiteError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

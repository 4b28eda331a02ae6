"""Write docs/rules.md, which maps each rule to its cases; with --check, only compare."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.corpus.citations import cases_by_rule, read_citations, read_json

_LEVELS = ["contract", "reader", "build", "lineage", "openlineage"]
_INTRODUCTION = """\
# Rules and their cases

<!-- Generated from fixtures/ by `python -m tools.corpus.rule_index`. Do not edit. -->

To search this page from a terminal, run `nox -s rules -- WORD`. [The suite](conformance.md#levels)
explains the levels, and [the corpus format](case-format.md) the cases.
"""


def render(corpus: Path) -> bytes:
    rules, citations = read_json(corpus / "rules.json"), read_citations(corpus)
    citing = cases_by_rule(citations)
    vectors = Counter(
        vector["rule"] for path in corpus.glob("urns/*.json") for vector in read_json(path)
    )
    groups: dict[str, list[str]] = {}
    for name in rules:
        groups.setdefault(name.partition(".")[0], []).append(name)
    lines = [
        _INTRODUCTION,
        *_counts({name: rule["level"] for name, rule in rules.items()}, citations),
        "",
        f"URN vectors: {vectors.total()}.",
        "",
        " · ".join(f"[{group}](#{group})" for group in groups),
    ]
    for group, names in groups.items():
        lines += ["", f"## {group}"]
        for name in names:
            statement = re.sub(r"[\\`*<\[]|(?<!\w)_", r"\\\g<0>", rules[name]["statement"])
            lines += ["", f"### `{name}` ({rules[name]['level']})", "", statement, ""]
            lines += [f"- [{case}](../{corpus.name}/{case})" for case in citing.get(name, [])]
            tests = rules[name].get("tests", [])
            lines += [f"- [`{test}`](../{test.partition('::')[0]})" for test in tests]
            lines += [f"- URN vectors: {vectors[name]}"] if vectors[name] else []
    return "\n".join([*lines, ""]).encode()


def _counts(levels: dict[str, str], citations: dict[str, list[str]]) -> Iterator[str]:
    """A case is at the highest level of the rules that it cites."""
    cases = Counter(
        (max((levels.get(r, "contract") for r in cited), key=_LEVELS.index), case.split("/")[0])
        for case, cited in citations.items()
    )
    yield from ("| Level | Rules | Valid cases | Invalid cases |", "|---|---|---|---|")
    for level in _LEVELS:
        rules = list(levels.values()).count(level)
        yield f"| `{level}` | {rules} | {cases[level, 'valid']} | {cases[level, 'invalid']} |"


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
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

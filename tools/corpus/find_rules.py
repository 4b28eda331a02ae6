"""Print the rules whose ID, statement or cases' IDs hold every given word, in any letter case."""

import argparse
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from tools.corpus.citations import cases_by_rule, read_citations, read_json

_SHOWN_CASES = 3


def describe_matches(corpus: Path, words: Sequence[str]) -> list[str]:
    def matches(text: str) -> bool:
        return all(word.lower() in text.lower() for word in words)

    citing = cases_by_rule(read_citations(corpus))
    rules = read_json(corpus / "rules.json")
    # A case's name is the second choice, since a case also cites rules that it is not about.
    names = [name for name, rule in rules.items() if matches(f"{name} {rule['statement']}")]
    names = names or [name for name in rules if any(map(matches, citing.get(name, [])))]
    found = []
    for name in names:
        cases = sorted(citing.get(name, []), key=lambda case_id: not matches(case_id))
        lines = [*textwrap.wrap(rules[name]["statement"], 96), *cases[:_SHOWN_CASES]]
        if len(cases) > _SHOWN_CASES:
            lines[-1] += f" and {len(cases) - _SHOWN_CASES} more"
        found.append("\n    ".join([f"{name} ({rules[name]['level']})", *lines]))
    return found


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s rules --", description=__doc__)
    parser.add_argument("words", nargs="+", metavar="WORD")
    parser.add_argument("--corpus", type=Path, default=Path("fixtures"))
    options = parser.parse_args(argv)
    try:
        found = describe_matches(options.corpus, options.words)
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print("\n\n".join(found) or "No rule matches. Try fewer or shorter words.")
    return 0 if found else 1


if __name__ == "__main__":
    sys.exit(main())

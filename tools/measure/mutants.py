"""Run mutmut, and score each package against its floor. Arguments name packages; none is all.

The survivors' diffs go to mutants/survivors.diff. A second run tests only what has changed;
delete mutants/ after changing a test or a case.
"""

import ast
import json
import re
import resource
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import libcst
from mutmut.mutation.diff_apply import get_diff_for_mutant, read_functions_from_index
from mutmut.stats import status_by_exit_code

FLOORS = {
    "mcp": 0.95,
    "builder": 0.95,
    "config": 0.95,
    "columns": 0.95,
    "documents": 0.90,
    "project": 0.90,
    "review": 0.95,  # Only retire.py is mutated.
}
WORKSPACE = Path("mutants")

# A mutant that hangs or crashes the tests has been noticed too.
_KILLED = ("killed", "timeout", "segfault")
_SURVIVED = ("survived", "no tests")
# Words with a space between them, or the comma that joins a list of names.
_PROSE = re.compile(r"[a-z] | [a-z]|^, $")
# Mutants of the size limits must not take the machine with them.
_MEMORY_BYTES = 3 * 1024**3


def changes_only_wording(original: str, mutant: str) -> bool:
    """Whether the one difference between two functions is inside a literal that holds prose."""
    before, after = (list(ast.walk(ast.parse(code))) for code in (original, mutant))
    if [type(node) for node in before] != [type(node) for node in after]:
        return False
    changed = [
        (old.value, new.value)
        for old, new in zip(before, after, strict=True)
        if isinstance(old, ast.Constant)
        and isinstance(new, ast.Constant)
        and old.value != new.value
    ]
    match changed:
        case [(str(old_text), str())]:
            return bool(_PROSE.search(old_text))
    return False


def outcomes(package: str) -> Iterator[tuple[str, str, Path]]:
    """Each mutant's outcome, name and source file."""
    for record in sorted((WORKSPACE / "src/streamt_datahub" / package).rglob("*.py.meta")):
        source = record.relative_to(WORKSPACE).with_suffix("")
        for name, exit_code in json.loads(record.read_bytes())["exit_code_by_key"].items():
            status = status_by_exit_code[exit_code]
            functions = read_functions_from_index(name, source)
            if functions is None or status not in _KILLED + _SURVIVED:
                sys.exit(f"{name} was not judged: {status}")
            if changes_only_wording(*(libcst.Module([each]).code for each in functions)):
                yield "wording", name, source
            else:
                yield "killed" if status in _KILLED else "survived", name, source


def main() -> int:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    floors = {package: FLOORS[package] for package in sys.argv[1:]} or FLOORS
    patterns = [f"streamt_datahub.{package}.*" for package in floors]
    subprocess.run([sys.executable, "-m", "mutmut", "run", *patterns], check=True)
    diffs, failed = [], False
    for package, floor in floors.items():
        found = list(outcomes(package))
        counts = Counter(outcome for outcome, _, _ in found)
        scored = counts["killed"] + counts["survived"]
        failed |= counts["killed"] < floor * scored
        print(
            f"{package}/: {counts['killed']} of {scored} killed, {counts['killed'] / scored:.1%} "
            f"(floor {floor:.0%}); {counts['wording']} more change only wording"
        )
        diffs += [
            f"# {name}\n{get_diff_for_mutant(name, path=source)}\n"
            for outcome, name, source in found
            if outcome == "survived"
        ]
    (WORKSPACE / "survivors.diff").write_text("\n".join(diffs), encoding="utf-8")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

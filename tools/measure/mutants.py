"""Run mutmut on the named targets, or on all, and score each against its floor.

The survivors' diffs go to build/mutants/TARGET/survivors.diff. A second run tests only the code
that has changed; delete that folder after changing a test or a case.
"""

import argparse
import ast
import json
import os
import re
import resource
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from configparser import ConfigParser
from pathlib import Path

import libcst
from mutmut.configuration import reset_config
from mutmut.mutation.diff_apply import get_diff_for_mutant, read_functions_from_index
from mutmut.stats import status_by_exit_code

from tools.measure.targets import PACKAGE, ROOT, TARGETS, Target

_BESIDE_THE_TESTS = ("docs", "examples", "fixtures", "oracle", "tools")
_PYTEST_OPTIONS = ("-p", "no:hypothesispytest", "-p", "no:xdist", "--assert=plain")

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


def enter_workspace(name: str, target: Target) -> None:
    """Change to a folder with the target's settings, since mutmut takes them only from a file."""
    folder = ROOT / "build/mutants" / name
    folder.mkdir(parents=True, exist_ok=True)
    for each in "src", "tests", "pyproject.toml", *_BESIDE_THE_TESTS:
        if not (folder / each).exists():
            (folder / each).symlink_to(ROOT / each)
    settings = {
        "source_paths": ["src"],
        "only_mutate": [f"{PACKAGE}/{pattern}" for pattern in target.sources],
        "also_copy": _BESIDE_THE_TESTS,
        "use_git_change_detection": ["false"],
        "pytest_add_cli_args": _PYTEST_OPTIONS,
        "pytest_add_cli_args_test_selection": target.selection(),
    }
    config = ConfigParser()
    config["mutmut"] = {key: "\n".join(values) for key, values in settings.items()}
    with open(folder / "setup.cfg", "w", encoding="utf-8") as file:
        config.write(file)
    os.chdir(folder)
    reset_config()


def outcomes() -> Iterator[tuple[str, str, Path]]:
    """Yield each mutant's outcome, name and source file."""
    for record in sorted(Path("mutants/src").rglob("*.py.meta")):
        source = record.relative_to("mutants").with_suffix("")
        for name, exit_code in json.loads(record.read_bytes())["exit_code_by_key"].items():
            status = status_by_exit_code[exit_code]
            functions = read_functions_from_index(name, source)
            if functions is None or status not in _KILLED + _SURVIVED:
                sys.exit(f"{name} was not judged: {status}")
            if changes_only_wording(*(libcst.Module([each]).code for each in functions)):
                yield "wording", name, source
            else:
                yield "killed" if status in _KILLED else "survived", name, source


def score(name: str, target: Target) -> tuple[str, bool]:
    """Test a target's mutants. Give the line that reports them, and whether the floor holds."""
    enter_workspace(name, target)
    subprocess.run([sys.executable, "-m", "mutmut", "run"], check=True)
    found = list(outcomes())
    diffs = [
        f"# {mutant}\n{get_diff_for_mutant(mutant, path=source)}\n"
        for outcome, mutant, source in found
        if outcome == "survived"
    ]
    Path("survivors.diff").write_text("\n".join(diffs), encoding="utf-8")
    counts = Counter(outcome for outcome, _, _ in found)
    killed, scored = counts["killed"], counts["killed"] + counts["survived"]
    line = (
        f"{name}: {killed} of {scored} killed, {killed / scored:.1%} (floor {target.floor:.0%}); "
        f"{counts['wording']} more change only wording"
    )
    return line, killed >= target.floor * scored


def main() -> int:
    parser = argparse.ArgumentParser(prog="nox -s mutants --", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    names = parser.parse_args().targets or list(TARGETS)
    if not TARGETS.keys() >= set(names):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    lines, floors_held = zip(*(score(name, TARGETS[name]) for name in names), strict=True)
    print(*lines, sep="\n")
    return int(not all(floors_held))


if __name__ == "__main__":
    sys.exit(main())

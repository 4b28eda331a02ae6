"""Test mutmut's mutants of the named targets, or of all, and score each against its floor.

The survivors go to build/mutants/TARGET/survivors.diff.
"""

import argparse
import hashlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from tools.measure.mutant_tests import MutantTests
from tools.measure.mutations import Mutant, changes_only_wording, mutants_of
from tools.measure.targets import ROOT, TARGETS

# Several processes share pytest's output and its folder, and none shows a failure.
_PYTEST_OPTIONS = (
    *("-q", "--assert=plain", "--tb=no", "--capture=sys"),
    *("-p", "no:hypothesispytest", "-p", "no:xdist", "-p", "no:cacheprovider"),
    *("-o", "tmp_path_retention_policy=failed"),
)


def score(name: str, skips_killed: bool) -> tuple[str, bool]:
    """Test a target's mutants. Give the line that reports them, and whether the floor holds."""
    target, folder = TARGETS[name], ROOT / "build/mutants" / name
    found = [each for file in target.files() for each in mutants_of(file)]
    scored = [each for each in found if not changes_only_wording(each)]
    record = folder / "killed.txt"
    skipped = set(record.read_text("utf-8").split()) if skips_killed else set()
    tests = MutantTests([each for each in scored if _digest(each) not in skipped])
    if status := pytest.main([*_PYTEST_OPTIONS, *target.selection()], [tests]):
        sys.exit(status)
    killed = {each for each in scored if each in tests.killed or _digest(each) in skipped}
    survivors = [each.diff() for each in scored if each not in killed]
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text("\n".join(sorted(map(_digest, killed))), "utf-8")
    (folder / "survivors.diff").write_text("\n\n".join(survivors) + "\n", "utf-8")
    share = 1 - len(survivors) / len(scored)
    line = (
        f"{name}: {len(scored) - len(survivors)} of {len(scored)} killed, {share:.1%} "
        f"(floor {target.floor:.0%}); {len(found) - len(scored)} more change only wording"
    )
    return line, share >= target.floor


def _digest(mutant: Mutant) -> str:
    return hashlib.sha256((mutant.original + mutant.changed).encode()).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(prog="nox -s mutants --", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument(
        "--survivors",
        action="store_true",
        help="skip what the last run killed, unless its function has changed",
    )
    options = parser.parse_args()
    names = options.targets or list(TARGETS)
    if not TARGETS.keys() >= set(names):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    os.chdir(ROOT)
    results = []
    for name in names:
        # pytest runs only once in a process.
        with ProcessPoolExecutor(1, get_context("fork")) as process:
            results.append(process.submit(score, name, options.survivors).result())
    print(*(line for line, _ in results), sep="\n")
    return int(not all(holds for _, holds in results))


if __name__ == "__main__":
    sys.exit(main())

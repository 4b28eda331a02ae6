"""What `nox -s mutants` can mutate: each target's code, and the tests that must notice."""

from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = "src/streamt_datahub"
_CASES = "test_api.py"


class Target(NamedTuple):
    # Patterns below the package, and below tests/.
    sources: tuple[str, ...]
    tests: tuple[str, ...]
    # Narrows the tests, as pytest's -k. The tests of test_api.py are named by a topic of cases.
    keywords: str = ""
    floor: float = 0.95

    def files(self) -> list[Path]:
        found = (path for pattern in self.sources for path in (ROOT / PACKAGE).glob(pattern))
        return sorted(path for path in found if path.suffix == ".py")

    def selection(self) -> list[str]:
        """Give pytest's arguments. Each survivor runs all that cover it, so none is slow."""
        paths = [path for pattern in self.tests for path in sorted(ROOT.glob(f"tests/{pattern}"))]
        keywords = ["-k", self.keywords] if self.keywords else []
        return [*(path.relative_to(ROOT).as_posix() for path in paths), "-m", "not slow", *keywords]


TARGETS = {
    "renderer": Target(
        ("datahub/plain.py", "datahub/canonical.py", "datahub/identities.py", "datahub/urns.py"),
        ("datahub/test_canonical.py", "datahub/test_identities.py", "datahub/test_urns.py", _CASES),
        "(not valid/build- or identity) and not (columns or sizes or format-2 or lineage-)",
    ),
    "validator": Target(
        ("datahub/validate/*",),
        ("datahub/test_validate*.py", "datahub/test_urns.py", "oracle/test_corruptions.py"),
    ),
    "breaks": Target(
        tuple(
            f"review/{name}.py"
            for name in (
                "rules/*",
                "acceptance",
                "causes",
                "faults",
                "data/*",
                "input_changes",
                "versions",
                "diff",
            )
        ),
        ("test_corpus.py", "review/test_*.py"),
        "review and not test_docs and not test_properties",
    ),
    "build": Target(
        ("datahub/build.py", "datahub/ids.py", "datahub/patches.py"), (_CASES,), "not valid/sizes"
    ),
    "retire": Target(
        ("datahub/retire.py",), ("datahub/test_retire.py", "test_corpus.py"), "retire"
    ),
    "columns": Target(("columns/*",), ("columns", _CASES), "columns"),
    "connect": Target(("connect/*",), ("connect", _CASES), "connect or valid/build-"),
    "project": Target(
        ("project/*", "documents/*"),
        ("documents", "project", _CASES),
        "not test_saved_forms and not valid/columns and not valid/sizes",
        floor=0.90,
    ),
}

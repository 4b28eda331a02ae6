"""What a command of the oracle found, and how much it looked at."""

import json
import platform
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from oracle.sdk.isolation import SDK_VERSION

_SHOWN_PER_SUBJECT = 5
_SHOWN_SUBJECTS = 20


@dataclass
class Verdict:
    problems: dict[str, list[str]] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, subject: str, problems: Iterable[str]) -> None:
        self.problems.setdefault(subject, []).extend(problems)

    def include(self, other: "Verdict") -> None:
        for subject, problems in other.problems.items():
            self.add(subject, problems)
        self.counts.update(other.counts)

    @property
    def failed(self) -> dict[str, list[str]]:
        return {subject: found for subject, found in self.problems.items() if found}

    def show(self) -> None:
        failed = list(self.failed.items())
        for subject, found in failed[:_SHOWN_SUBJECTS]:
            print(f"FAILED {subject}")
            for problem in found[:_SHOWN_PER_SUBJECT]:
                print(f"  {problem}")
            if len(found) > _SHOWN_PER_SUBJECT:
                print(f"  and {len(found) - _SHOWN_PER_SUBJECT:,} more")
        looked_at = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        outcome = f"disagrees (failures: {len(failed):,})" if failed else "agrees"
        print(f"DataHub {SDK_VERSION} {outcome}. Checked: {looked_at or 'nothing'}.")

    def write_evidence(self, path: Path) -> None:
        versions = {"python": platform.python_version(), "acryl-datahub": SDK_VERSION}
        write_json(path, {"versions": versions, "counts": self.counts})


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

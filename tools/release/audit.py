"""Replays every case under an audit hook, and prints what no command may ever do.

Run it in a process of its own: a hook cannot be removed, and it has to see our first import.
"""

import sys
from typing import Any

_BARRED_EVENTS = (
    "socket.",
    "subprocess.",
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.spawn",
    "os.startfile",
    "os.system",
    "_winapi.CreateProcess",
)


def watch() -> list[str]:
    """A list that grows with each socket, subprocess or attempt to import DataHub from now on."""
    seen: list[str] = []

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event.startswith(_BARRED_EVENTS):
            seen.append(event)

    # A finder, since importlib.import_module raises no audit event.
    class ImportWatcher:
        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> None:
            if name.partition(".")[0] == "datahub":
                seen.append(f"import {name}")

    sys.addaudithook(on_event)
    sys.meta_path.insert(0, ImportWatcher())
    return seen


def main() -> int:
    seen = watch()
    from streamt_conformance.corpus import Level, load_cases
    from streamt_conformance.replay import check_case
    from tools.corpus.exports import CORPUS
    from tools.corpus.in_process import run_in_process

    problems = [f"on import: {event}" for event in seen]
    for case in load_cases(CORPUS):
        seen.clear()
        if failure := check_case(case, run_in_process, list(Level)[-1]):
            problems += [f"{case.id}: {problem}" for problem in failure.problems]
        problems += [f"{case.id}: {event}" for event in seen]
    for problem in problems:
        print(problem)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())

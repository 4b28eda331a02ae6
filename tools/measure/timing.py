"""Times whole processes that take turns. Needs POSIX."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]

STREAMT = Path(sys.executable).with_name("streamt")
_RSS_UNITS_PER_MB = 1024**2 if sys.platform == "darwin" else 1024
_MOST_RUNS = 15


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    runs: int = 1

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB, {self.runs}×"


class Row(NamedTuple):
    """A line of the benchmark's table. `beside` is the cost that ours is compared with."""

    task: str
    ours: Cost
    beside: Cost | None
    ratio: str
    floor: str
    holds: bool


class Bench(NamedTuple):
    scratch: Path
    # The Python that has DataHub's SDK.
    sdk: str
    # A command is repeated until its runs have taken this long.
    seconds: float
    # Every project's size is multiplied by this.
    scale: float

    @property
    def log(self) -> Path:
        """The output of the latest run."""
        return self.scratch / "log"

    def size(self, models: int) -> int:
        return max(10, round(models * self.scale) // 10 * 10)

    def run_once(self, command: Command, statuses: Sequence[int] = (0,)) -> Cost:
        """Time a command, and stop the benchmark unless it exits with one of `statuses`."""
        environ = {k: v for k, v in os.environ.items() if not k.startswith("DATAHUB_")}
        environ |= {"DATAHUB_TELEMETRY_ENABLED": "false", "PYTHONUTF8": "1"}
        environ.pop("PYTHONDONTWRITEBYTECODE", None)
        with self.log.open("wb") as stream:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=stream, stderr=stream, env=environ)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            sys.exit(f"{command} exited {process.returncode}:\n{self.log.read_text()[-2000:]}")
        return Cost(seconds, usage.ru_maxrss / _RSS_UNITS_PER_MB)

    def side_by_side(self, commands: Sequence[Command], statuses: Sequence[int] = ()) -> list[Cost]:
        """Give each command's median cost. They take turns, each until its time is used up."""
        runs: list[list[Cost]] = [[] for _ in commands]
        expected = statuses or [0] * len(commands)
        for _ in range(_MOST_RUNS):
            for command, status, costs in zip(commands, expected, runs, strict=True):
                if not costs or sum(cost.seconds for cost in costs) < self.seconds:
                    costs.append(self.run_once(command, [status]))
        return [_median(costs) for costs in runs]


def _median(costs: Sequence[Cost]) -> Cost:
    seconds, megabytes, _ = map(statistics.median, zip(*costs, strict=True))
    return Cost(seconds, megabytes, len(costs))

"""How much a project may cost. Each limit is far above any real project."""

from dataclasses import dataclass

MIB = 1024 * 1024
FILE_BYTES = 64 * MIB
PROJECT_BYTES = 256 * MIB
YAML_DEPTH = 100
# A value costs far more to read and to hold than the two bytes in which it can be written.
FILE_VALUES = 3_000_000

OVER_BUDGET = (
    f"the project is larger than {PROJECT_BYTES // MIB} MiB with its aliases and macros expanded"
)
TOO_MANY_VALUES = f"a file holds more than {FILE_VALUES:,} keys and values; split it"
TOO_DEEP = f"the YAML nests deeper than {YAML_DEPTH} levels"


@dataclass
class Budget:
    """What is left of the project's size limit."""

    left: int = PROJECT_BYTES

    def spend(self, size: int) -> bool:
        """Take `size` bytes, and say whether the project still fits."""
        self.left -= size
        return self.left >= 0

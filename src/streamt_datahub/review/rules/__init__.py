"""The table of rules: all that `check` and `diff` can find.

Each module is a subject. It declares its rules, and lists the functions that find them:

- `IN_ONE_VERSION` look at a Lineage. `check` runs them, and `diff` reports what is new in them.
- `BETWEEN_VERSIONS` look at the Versions before and after a change, so only `diff` runs them.
"""

from collections.abc import Callable, Iterable

from streamt_datahub.review.findings import Finding, Rule
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.rules import (
    columns,
    contracts,
    data,
    files,
    keys,
    names,
    schemas,
    sinks,
    sql,
    streaming,
    topics,
    types,
    writers,
)
from streamt_datahub.review.versions import Versions

# In the order of the manual.
SUBJECTS = (
    writers,
    columns,
    types,
    contracts,
    sql,
    streaming,
    topics,
    schemas,
    sinks,
    data,
    keys,
    names,
    files,
)

_DECLARED = [each for subject in SUBJECTS for each in vars(subject).values()]
RULES = {each.code: each for each in [*_DECLARED, *files.OF_FORMAT] if isinstance(each, Rule)}
CAN_BE_IGNORED = {code: rule.can_be_ignored for code, rule in RULES.items()}
IN_ONE_VERSION: list[Callable[[Lineage], Iterable[Finding]]] = [
    find for subject in SUBJECTS for find in subject.IN_ONE_VERSION
]
BETWEEN_VERSIONS: list[Callable[[Versions], Iterable[Finding]]] = [
    find for subject in SUBJECTS for find in subject.BETWEEN_VERSIONS
]

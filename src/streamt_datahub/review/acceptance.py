"""Sets aside the findings that streamt-review.yml accepts, or whose rule it ignores."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from streamt_datahub.review.findings import Finding, split_id
from streamt_datahub.workspace.policy import Accepted, Policy

# By the id of each column that an entry lists.
Entries = Mapping[str, Accepted]


class Judged(NamedTuple):
    """Findings, by what the policy makes of them. Only those in `open` can fail a command."""

    open: list[Finding]
    accepted: list[tuple[Finding, Accepted]]
    ignored: list[Finding]


def all_entries(policy: Policy) -> Entries:
    return {each: entry for entry in policy.accepted for each in split_id(entry.id)}


def added_entries(old: Policy | None, new: Policy) -> Entries:
    """The entries that a change adds. To accept a finding again, it must add its id again."""
    if old is None:  # It was faulty, so it is not known which entries are old.
        return {}
    surplus = Counter(each for entry in new.accepted for each in split_id(entry.id))
    surplus.subtract(each for entry in old.accepted + old.inactive for each in split_id(entry.id))
    return {each: entry for each, entry in all_entries(new).items() if surplus[each] > 0}


def judge(findings: Iterable[Finding], entries: Entries, ignored: frozenset[str]) -> Judged:
    judged = Judged([], [], [])
    for finding in findings:
        if finding.rule.code in ignored and finding.rule.can_be_ignored:
            judged.ignored.append(finding)
            continue
        covered = _columns_by_entry(finding, entries) if entries else {None: finding.columns}
        for entry, columns in covered.items():
            part = finding._replace(columns=columns) if len(covered) > 1 else finding
            if entry:
                judged.accepted.append((part, entry))
            else:
                judged.open.append(part)
    return judged


def _columns_by_entry(
    finding: Finding, entries: Entries
) -> dict[Accepted | None, tuple[str, ...] | None]:
    """An entry that lists only some of a finding's columns leaves the others open."""
    columns: dict[Accepted | None, list[str]] = {}
    for column, ids in zip(finding.columns or ("",), finding.column_ids, strict=True):
        entry = next((entries[each] for each in ids if each in entries), None)
        columns.setdefault(entry, []).append(column)
    return {entry: tuple(names) for entry, names in columns.items()}

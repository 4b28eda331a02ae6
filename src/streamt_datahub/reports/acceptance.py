"""Words the findings that streamt-review.yml sets aside, and the lines that accept the others."""

from collections.abc import Iterable, Iterator

from streamt_datahub.reports.findings import Sentences, finding_data
from streamt_datahub.reports.layout import NOTE, Json, Mark
from streamt_datahub.review.findings import Finding
from streamt_datahub.workspace.policy import Accepted, Policy


def accepted_lines(accepted: Iterable[tuple[Finding, Accepted]], say: Sentences) -> Iterator[str]:
    for finding, entry in accepted:
        yield from say.lines([finding], is_grouped=False)
        yield f"{NOTE}reason: {say.names.mark(entry.reason)}"


def ignored_lines(ignored: Iterable[Finding], say: Sentences) -> Iterator[str]:
    for finding in ignored:
        yield from say.lines([finding], is_grouped=False)
        yield f"{NOTE}reason: the rule {finding.rule.code} is under `ignore`"


def accepted_data(finding: Finding, entry: Accepted, say: Sentences) -> Json:
    return finding_data(finding, say) | {"reason": entry.reason}


def lines_to_paste(
    failing: Iterable[str], policy: Policy, mark: Mark
) -> tuple[str, list[str]] | None:
    """A sentence, and an entry for each id. Its reason is empty, so that none is invented."""
    ids = list(dict.fromkeys(failing))
    if not ids:
        return None
    them, where = "them" if ids[1:] else "it", mark(policy.file)
    if policy.accepted:
        sentence = f"To accept {them}, add this under `accept` in {where}, with your reasons"
    else:
        sentence = f"To accept {them}, add this to {where}, with your reasons"
    if not {each.id for each in policy.accepted}.isdisjoint(ids):
        sentence += ". An entry counts only in the change that adds it, so keep the old one too"
    entries = [line for each in ids for line in (f"  - id: {each}", "    reason:")]
    return sentence + ":", entries if policy.accepted else ["accept:", *entries]

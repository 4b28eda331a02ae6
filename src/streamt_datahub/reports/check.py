"""Words the result of `check`, as text and as JSON."""

from collections.abc import Iterator, Sequence

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.system import as_typed
from streamt_datahub.base.text import count, escape, quote, shorten
from streamt_datahub.reports.acceptance import lines_to_paste
from streamt_datahub.reports.against import comparison_data, comparison_lines
from streamt_datahub.reports.checked import Checked
from streamt_datahub.reports.github import diagnostic_annotations
from streamt_datahub.reports.layout import Json, in_quotes
from streamt_datahub.review.data.forbidden import find_unknown_places
from streamt_datahub.review.findings import project_in_id
from streamt_datahub.review.lineage import Lineage
from streamt_datahub.review.rules import RULES
from streamt_datahub.review.rules.data import UNKNOWN_PLACE
from streamt_datahub.workspace.policy import Accepted, Policy

_FIX_OF_STRICT = "fix the warnings, or leave out --strict"
# Over the longest valid URN, so only a broken one is cut.
_URN_LENGTH = 600


def check_outcome(
    results: list[Checked], strict: bool, policy: Policy, for_github: bool
) -> Outcome:
    findings = [each for result in results for each in result.findings]
    warnings = [each for each in findings if not each._is_error]
    errors = [each for each in findings if each._is_error]
    unused = _unused_entries(results, policy)
    lines = [line for result in results for line in _lines(result)]
    lines += (
        f"{_line_start(each.place.file)}:{each.place.line}: note: no fault has the id "
        f"{quote(each.id)}, so delete this entry once the change that added it is merged"
        for each in unused
    )
    for problem, is_slip in _unknown_places(results, policy):
        warnings += [problem] * is_slip
        kind = f"warning {problem.code}" if is_slip else "note"
        lines.append(f"{_line_start(problem.location)}: {kind}: {problem.message}")
    if strict and warnings and not errors:
        message = f"--strict fails on {count(len(warnings), 'warning')}"
        errors.append(Diagnostic("$", "strict-warnings", message, fix=_FIX_OF_STRICT))
        lines.append(f"error strict-warnings: {message}")
    if closing := lines_to_paste(_acceptable_ids(results, strict), policy, in_quotes):
        lines += "", closing[0], "", *closing[1]
    data = {
        "files": [_data(result) for result in results],
        "accepted": [
            _finding_data(each) | {"reason": entry.reason}
            for result in results
            for each, entry in result.accepted
        ],
        "ignored": [_finding_data(each) for result in results for each in result.ignored],
        "unused": [{"id": e.id, "file": e.place.file, "line": e.place.line} for e in unused],
    }
    text = "\n".join(lines) + "\n"
    if for_github:
        text = diagnostic_annotations("warning", warnings) + text
        text = diagnostic_annotations("error", errors) + text
    content = text.encode()
    return Outcome(content, lambda: data, warnings, errors, int(bool(errors)), is_report=True)


def _unused_entries(results: Sequence[Checked], policy: Policy) -> list[Accepted]:
    """The entries that cover nothing, of the projects that were checked."""
    if any(each.code == "invalid-project" for result in results for each in result.findings):
        return []
    used = {entry for result in results for _, entry in result.accepted}
    projects = {project_in_id(result.file.pipeline) for result in results}
    return [
        each for each in policy.accepted if each not in used and each.id.split("/")[1] in projects
    ]


def _unknown_places(
    results: Sequence[Checked], policy: Policy
) -> Iterator[tuple[Diagnostic, bool]]:
    """Each entry of `forbid` that names nothing, and whether it is probably misspelt.

    If it is not, its place may be in a project that was not given, or may not exist yet.
    """
    pipelines = [each.file.pipeline for each in results] if policy.forbidden else []
    for entry, meant, _ in find_unknown_places(Lineage(pipelines, policy.forbidden)):
        _, kind, name, place = entry
        hint = f"; did you mean {quote(meant)}?" if meant else ""
        message = f"forbid names the {kind} {quote(name)}, which these projects do not have{hint}"
        location = f"{place.file}:{place.line}"
        found = Diagnostic(
            location, UNKNOWN_PLACE.code, message, (place,), UNKNOWN_PLACE.fix, place.file
        )
        yield found, meant is not None


def _acceptable_ids(results: Sequence[Checked], strict: bool) -> list[str]:
    """The ids of what fails the command in a folder, and is a matter of judgement."""
    return [
        str(each.id)
        for result in results
        if result.file.pipeline.origin == "project"
        for each in result.findings
        if (bool(RULES[each.code].in_diff) if each._is_error else strict)
    ]


def _finding_data(finding: Diagnostic) -> Json:
    line = {"line": finding._places[0].line} if finding._places else {}
    about = {"id": finding.id, "code": finding.code, "message": finding.message}
    return about | {"file": finding.file} | line


def _data(result: Checked) -> Json:
    pipeline = result.file.pipeline
    return {
        "file": as_typed(pipeline.path),
        "valid": not any(map(result.is_error, result.findings)),
        "datasets": sum(not each.is_edge_only for each in pipeline.datasets.values()),
        "jobs": sum(not key.is_dashboard for key in pipeline.jobs),
        "against": result.comparison and comparison_data(result.comparison),
    }


def _line_start(path: str) -> str:
    """At the start of a line, "::" would begin a command to GitHub Actions."""
    return escape(f"./{path}" if path.lstrip().startswith("::") else path)


def _lines(result: Checked) -> Iterator[str]:
    data = _data(result)
    file = _line_start(data["file"])
    for finding in result.findings:
        yield _line(finding, "error" if finding._is_error else "warning")
        if (shown := escape(shorten(finding.urn or "", _URN_LENGTH))) not in finding.message:
            yield f"  in: {shown}"
        if finding.fix:
            yield f"  fix: {finding.fix}"
    for finding, entry in result.accepted:
        yield from (_line(finding, "accepted"), f"  reason: {in_quotes(entry.reason)}")
    yield from (_line(finding, "ignored") for finding in result.ignored)
    if result.comparison:
        yield from comparison_lines(file, result.comparison)
    errors = sum(each._is_error for each in result.findings)
    if errors:
        verdict = f"invalid: {count(errors, 'error')}"
    elif result.file.format == "retirement":
        verdict = "valid: a file of `retire`"
    else:
        verdict = f"valid: {count(data['datasets'], 'dataset')}, {count(data['jobs'], 'job')}"
    yield f"{file}: {verdict}, {count(len(result.findings) - errors, 'warning')}"


def _line(finding: Diagnostic, label: str) -> str:
    line = finding._places[0].line if finding._places else 0
    where = _line_start(finding.file or "") + (f":{line}" if line else "")
    return f"{where}: {label} {finding.code} at {escape(finding.location)}: {finding.message}"

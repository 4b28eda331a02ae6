"""The result of `check`, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import replace

from streamt_datahub.base.diagnostic import Diagnostic
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import escape, shorten
from streamt_datahub.base.wording import count
from streamt_datahub.review.against import Comparison
from streamt_datahub.review.artifact import Json
from streamt_datahub.review.check import Checked
from streamt_datahub.review.findings import is_warning, review_finding

# Over the longest valid URN, so only a broken one is cut.
_URN_LENGTH = 600


def check_outcome(results: list[Checked], strict: bool) -> Outcome:
    errors: list[Diagnostic] = []
    warnings: list[Diagnostic] = []
    for result in results:
        for finding, urn in result.findings:
            (warnings if is_warning(finding) else errors).append(
                replace(finding, file=result.file, urn=urn)
            )
    lines = [line for result in results for line in _file_lines(result)]
    if strict and warnings and not errors:
        message = f"--strict fails on {count(len(warnings), 'warning')}"
        errors.append(review_finding("strict-warnings", "$", message))
        lines.append(f"error strict-warnings: {message}")
    data = {"files": [_file_data(result) for result in results]}
    return Outcome(
        ("\n".join(lines) + "\n").encode(),
        lambda: data,
        warnings,
        errors,
        1 if errors else 0,
        is_report=True,
    )


def _file_data(result: Checked) -> Json:
    return {
        "file": result.file,
        "valid": all(is_warning(finding) for finding, _ in result.findings),
        "datasets": result.datasets,
        "jobs": result.jobs,
        "against": result.comparison and _comparison_data(result.comparison),
    }


def _comparison_data(comparison: Comparison) -> Json:
    return {
        "matched": len(comparison.matched),
        "near_misses": [
            {"urn": urn, "dump_urn": dump_urn, "differs": list(mends)}
            for urn, dump_urn, mends in comparison.near_misses
        ],
        "not_found": comparison.not_found,
        "overwrites": [
            {"urn": overwrite.urn, "erased": overwrite.erased, "replaced": overwrite.replaced}
            for overwrite in comparison.overwrites
        ],
    }


def _file_lines(result: Checked) -> Iterator[str]:
    file = escape(result.file)
    warnings = 0
    for finding, urn in result.findings:
        warnings += is_warning(finding)
        severity = "warning" if is_warning(finding) else "error"
        yield f"{file}: {severity} {finding.code} at {finding.location}: {finding.message}"
        if urn and (shown := escape(shorten(urn, _URN_LENGTH))) not in finding.message:
            yield f"  in: {shown}"
        yield f"  fix: {finding.fix}"
    if result.comparison:
        yield from _comparison_lines(file, result.comparison)
    if errors := len(result.findings) - warnings:
        verdict = f"invalid: {count(errors, 'error')}"
    else:
        verdict = f"valid: {count(result.datasets, 'dataset')}, {count(result.jobs, 'job')}"
    yield f"{file}: {verdict}, {count(warnings, 'warning')}"


def _comparison_lines(file: str, comparison: Comparison) -> Iterator[str]:
    matched, near_misses, not_found, _ = comparison
    total = count(len(matched) + len(near_misses) + len(not_found), "Kafka dataset")
    yield (
        f"{file}: against the dump: {len(matched):,} of {total} matched, "
        f"{count(len(near_misses), 'near miss', 'near misses')}, {len(not_found):,} not found"
    )
    for urn in not_found:
        yield f"  not found: {escape(urn)}"

"""The result of `check`, as text and as JSON."""

from collections.abc import Iterator

from streamt_datahub.artifact.records import Json
from streamt_datahub.base.outcome import Outcome
from streamt_datahub.base.text import count, escape, shorten
from streamt_datahub.review.check.against import Comparison
from streamt_datahub.review.check.findings import is_warning, review_finding
from streamt_datahub.review.check.run import Checked

# Over the longest valid URN, so only a broken one is cut.
_URN_LENGTH = 600


def check_outcome(results: list[Checked], strict: bool) -> Outcome:
    findings = [finding for result in results for finding in result.findings]
    warnings = [finding for finding in findings if is_warning(finding)]
    errors = [finding for finding in findings if not is_warning(finding)]
    lines = [line for result in results for line in _file_lines(result)]
    if strict and warnings and not errors:
        message = f"--strict fails on {count(len(warnings), 'warning')}"
        errors.append(review_finding("strict-warnings", "$", message))
        lines.append(f"error strict-warnings: {message}")
    data = {"files": [_file_data(result) for result in results]}
    content = ("\n".join(lines) + "\n").encode()
    return Outcome(content, lambda: data, warnings, errors, int(bool(errors)), is_report=True)


def _file_data(result: Checked) -> Json:
    return {
        "file": result.file,
        "valid": all(map(is_warning, result.findings)),
        "datasets": result.datasets,
        "jobs": result.jobs,
        "against": result.comparison and _comparison_data(result.comparison),
    }


def _comparison_data(comparison: Comparison) -> Json:
    return {
        "matched": len(comparison.matched),
        "near_misses": [
            {"urn": miss.dataset.urn, "dump_urn": miss.other.urn, "differs": miss.differs}
            for miss in comparison.near_misses
        ],
        "not_found": [dataset.urn for dataset in comparison.not_found],
        "overwrites": [
            {
                "urn": overwrite.dataset.urn,
                "erased": overwrite.erased,
                "replaced": overwrite.replaced,
            }
            for overwrite in comparison.overwrites
        ],
        "replaced_schemas": [dataset.urn for dataset in comparison.replaced_schemas],
        "undrawn_columns": [
            {"urn": dataset.urn, "columns": columns} for dataset, columns, _ in comparison.undrawn
        ],
    }


def _file_lines(result: Checked) -> Iterator[str]:
    # At the start of a line, "::" would begin a command to GitHub Actions.
    file = escape(f"./{result.file}" if result.file.lstrip().startswith("::") else result.file)
    warnings = sum(map(is_warning, result.findings))
    for finding in result.findings:
        severity = "warning" if is_warning(finding) else "error"
        yield f"{file}: {severity} {finding.code} at {finding.location}: {finding.message}"
        if (shown := escape(shorten(finding.urn or "", _URN_LENGTH))) not in finding.message:
            yield f"  in: {shown}"
        yield f"  fix: {finding.fix}"
    if result.comparison:
        yield from _comparison_lines(file, result.comparison)
    if errors := len(result.findings) - warnings:
        verdict = f"invalid: {count(errors, 'error')}"
    elif result.file_format == "retirement":
        verdict = "valid: a file of `retire`"
    else:
        verdict = f"valid: {count(result.datasets, 'dataset')}, {count(result.jobs, 'job')}"
    yield f"{file}: {verdict}, {count(warnings, 'warning')}"


def _comparison_lines(file: str, comparison: Comparison) -> Iterator[str]:
    matched, near_misses, not_found = comparison[:3]
    compared = [*matched, *(miss.dataset for miss in near_misses), *not_found]
    all_kafka = all(dataset.parts.platform == "kafka" for dataset in compared)
    total = count(len(compared), "Kafka dataset" if all_kafka else "dataset")
    yield (
        f"{file}: against the dump: {len(matched):,} of {total} matched, "
        f"{count(len(near_misses), 'near miss', 'near misses')}, {len(not_found):,} not found"
    )
    for dataset in not_found:
        yield f"  not found: {escape(dataset.urn)}"

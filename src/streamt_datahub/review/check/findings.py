"""What `check` finds beyond the validator. The codes are public."""

from streamt_datahub.base.diagnostic import Diagnostic

ERROR_FIXES = {
    "malformed-json": "export again with --output-file, and do not edit the file",
    "shared-catalog-id": "give each project and environment a --catalog-id of its own",
    "strict-warnings": "fix the warnings, or leave out --strict",
}
WARNING_FIXES = {
    "long-urn": "shorten the name; punctuation counts 3, and a non-ASCII character 6 to 12",
    "case-collision": "correct the misspelt one; if both are real, keep the Kafka source's "
    "convert_urns_to_lowercase off",
    "impossible-topic": "write the real topic in the project; ${VAR} in a topic stays as it is",
    "skipped-suffix": "rename the file to end in .json, in lower case",
    "not-canonical": "export again with --output-file, and keep editors and Git from converting it",
    "shared-dataset": "ingest a project that only reads it through "
    "`streamt datahub select --skip-inputs`; if both write it, give one another topic",
    "near-miss": "export with the Kafka source's env and platform_instance",
    "no-match": "check that the dump comes from this project's cluster, and not from a dry run",
    "overwrites-properties": "ingest the output of `streamt datahub select --jobs-only` instead",
}
_FIXES = ERROR_FIXES | WARNING_FIXES


def review_finding(code: str, place: str | int, message: str, fix: str = "") -> Diagnostic:
    """A `place` that is a number is a proposal's position in the array."""
    where = f"$[{place}]" if isinstance(place, int) else place
    return Diagnostic(where, code, message, fix=fix or _FIXES[code])


def is_warning(finding: Diagnostic) -> bool:
    return finding.code in WARNING_FIXES

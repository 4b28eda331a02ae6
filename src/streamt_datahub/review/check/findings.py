"""What `check` finds beyond the validator. The codes are public."""

from streamt_datahub.base.errors import Diagnostic

ERROR_FIXES = {
    "malformed-json": "write it again with --output-file, and do not edit the file",
    "shared-catalog-id": "give each project and environment a catalog ID of its own",
    "strict-warnings": "fix the warnings, or leave out --strict",
}
WARNING_FIXES = {
    "long-urn": "shorten the name; punctuation counts 3, and a non-ASCII character 6 to 12",
    "case-collision": "correct the misspelt one; if both are real, keep the Kafka source's "
    "convert_urns_to_lowercase off",
    "topic-collision": "correct the misspelt one, or rename one of the two",
    "impossible-topic": "write the real topic in the project; ${VAR} in a topic stays as it is",
    "skipped-suffix": "rename the file to end in .json, in lower case",
    "not-canonical": "export again with --output-file, and keep editors and Git from converting it",
    "shared-dataset": "ingest a project that only reads it through "
    "`streamt datahub select --skip-inputs`; if both write it, give one another topic",
    "shared-writer": "give one of the models another topic; if the model changed teams, remove "
    "it from the old project",
    "unlinked-topic": "if they are one topic, export both projects with that cluster's "
    "--kafka-platform-instance; a project that reads two clusters needs `streamt datahub build`",
    "near-miss": "export with the Kafka source's env and platform_instance",
    "no-match": "check that the dump comes from this project's cluster, and not from a dry run",
    "overwrites-properties": "ingest the output of `streamt datahub select --jobs-only` instead",
    "overwrites-schema": "to keep that schema, set `schemas` in datahub.yml to none or, if this "
    "is a source's topic, to models",
    "undrawn-columns": "register a schema with these columns or, if the topic has no other, let "
    "the project that writes it set `schemas: models` in datahub.yml (`all` covers sources too)",
    "hidden-edge": "use `select --skip-inputs`, which keeps virtual topics, or "
    "`streamt datahub build`",
}
# Where a build has a key of datahub.yml in place of an option or of `select`.
_BUILD_FIXES = {
    "shared-catalog-id": "give each project and environment a catalog_id of its own in datahub.yml",
    "shared-dataset": "let only the project that writes the topic describe it: in the other, make "
    "it a source, with neither `descriptions` nor `schemas` set to all in datahub.yml; if that "
    "one is a plain export, ingest it through `streamt datahub select --skip-inputs`",
    "unlinked-topic": "if they are one topic, correct kafka.instance in the datahub.yml that has "
    "it wrong; if only this source is on that cluster, give it a `cluster` in kafka.clusters",
    "overwrites-properties": "to keep that description, set `descriptions` in datahub.yml to "
    "none or, if this is a source's topic, to models",
}
_FIXES = ERROR_FIXES | WARNING_FIXES


def review_finding(code: str, place: str | int, message: str, fix: str = "") -> Diagnostic:
    """A `place` that is a number is a proposal's position in the array."""
    where = f"$[{place}]" if isinstance(place, int) else place
    return Diagnostic(where, code, message, fix=fix or _FIXES[code])


def fix_for_build(finding: Diagnostic) -> str | None:
    return _BUILD_FIXES.get(finding.code, finding.fix)


def is_warning(finding: Diagnostic) -> bool:
    return finding.code in WARNING_FIXES

"""Files and whole projects: what `check` finds wrong with one, or once several are in one DataHub.

These need more than a Lineage, so review/check.py, review/against.py and the validator find them,
and each message comes whole.
"""

from streamt_datahub.datahub import read
from streamt_datahub.datahub.validate import engine
from streamt_datahub.review.findings import Rule, Severity, Wording

_PROBLEM = Wording("{problem}")


def _of_files(code: str, severity: Severity, meaning: str, fix: str, in_build: str = "") -> Rule:
    variants = {"build": _PROBLEM._replace(fix=in_build)} if in_build else {}
    return Rule(code, meaning, fix, _PROBLEM, severity, variants=variants, is_of_files=True)


INVALID_PROJECT = Rule(
    "invalid-project",
    meaning="A project does not build. `check` goes on with the others, and `diff` stops.",
    fix="correct the project; until then, its topics are unknown to the others",
    wording=_PROBLEM,
    in_check="error",
)
SHARED_CATALOG_ID = Rule(
    "shared-catalog-id",
    meaning="Two projects or files share a catalog ID and a fabric, so each would overwrite the "
    "other's jobs.",
    fix="give one of them another name, or a catalog_id of its own in datahub.yml",
    wording=_PROBLEM,
    in_check="error",
    variants={
        "export": _PROBLEM._replace(
            fix="give each project and environment a catalog ID of its own"
        ),
        "build": _PROBLEM._replace(
            fix="give each project and environment a catalog_id of its own in datahub.yml"
        ),
    },
)
LONG_URN = Rule(
    "long-urn",
    meaning="A URN has more than 512 characters once it is URL-encoded, which the source code of "
    "DataHub's server refuses.",
    fix="shorten the name; punctuation counts 3, and a non-ASCII character 6 to 12",
    wording=_PROBLEM,
    in_check="warning",
)
MALFORMED_JSON = _of_files(
    "malformed-json",
    "error",
    "The file is not strict JSON.",
    "write it again with --output-file, and do not edit the file",
)
SKIPPED_SUFFIX = _of_files(
    "skipped-suffix",
    "warning",
    "DataHub skips a file whose name does not end in `.json`, and reports success.",
    "rename the file to end in .json, in lower case",
)
NOT_CANONICAL = _of_files(
    "not-canonical",
    "warning",
    "The file's encoding or layout is not the exporter's.",
    "export again with --output-file, and keep editors and Git from converting it",
)
SHARED_DATASET = _of_files(
    "shared-dataset",
    "warning",
    "Two files describe one dataset differently, and the last that is ingested wins.",
    "ingest a project that only reads it through `streamt-datahub select --skip-inputs`; if both "
    "write it, give one another topic",
    "let only the project that writes the topic describe it: in the other, make it a source, with "
    "neither `descriptions` nor `schemas` set to all in datahub.yml; if that one is a plain "
    "export, ingest it through `streamt-datahub select --skip-inputs`",
)
NEAR_MISS = _of_files(
    "near-miss",
    "warning",
    "A dump has the dataset under another fabric, instance or case.",
    "export with the Kafka source's env and platform_instance",
)
NO_MATCH = _of_files(
    "no-match",
    "warning",
    "A dump has none of the topics.",
    "check that the dump comes from this project's cluster, and not from a dry run",
)
OVERWRITES_PROPERTIES = _of_files(
    "overwrites-properties",
    "warning",
    "An ingest would replace the description or the properties that a dump has.",
    "ingest the output of `streamt-datahub select --jobs-only` instead",
    "to keep that description, set `descriptions` in datahub.yml to none or, if this is a "
    "source's topic, to models",
)
OVERWRITES_SCHEMA = _of_files(
    "overwrites-schema",
    "warning",
    "An ingest would replace the schema that a dump has.",
    "to keep that schema, set `schemas` in datahub.yml to none or, if this is a source's topic, "
    "to models",
)
UNDRAWN_COLUMNS = _of_files(
    "undrawn-columns",
    "warning",
    "DataHub will not draw these column edges, since no schema has their columns.",
    "register a schema with these columns or, if the topic has no other, let the project that "
    "writes it set `schemas: models` in datahub.yml (`all` covers sources too)",
)
HIDDEN_EDGE = _of_files(
    "hidden-edge",
    "warning",
    "DataHub hides the edges to a virtual topic that no dump or file has.",
    "use `select --skip-inputs`, which keeps virtual topics, or `streamt-datahub build`",
)

# The validator must need the standard library alone, so it holds the fixes of its own codes.
_MEANINGS_OF_FORMAT = {
    "not-an-array": "The file is not a JSON array.",
    "json-envelope": "The file is the output of `--output json`, and not a metadata file.",
    "not-an-export": "The file is a dump that one of DataHub's sources wrote.",
    "wrong-keys": "An object has a key that is not allowed, or lacks one.",
    "wrong-value": "A value is not allowed.",
    "invalid-urn": "A URN is malformed or too long.",
    "repeated-aspect": "An entity has an aspect twice.",
    "missing-aspect": "An entity lacks an aspect that it must have.",
    "wrong-order": "Proposals or edges are not sorted. The other commands tolerate this.",
    "flow-mismatch": "A job belongs to another flow than the file's.",
    "fabric-mismatch": "Two parts of the file have different fabrics.",
    "instance-mismatch": "Two parts of the file disagree on a platform or an instance.",
    "name-mismatch": "An entity's name is not the one in its URN.",
    "dangling-edge": "An edge leads to a dataset that the file does not have.",
    "invalid-edge": "An edge is repeated, or does not suit its job.",
}
OF_FORMAT = tuple(
    _of_files(code, "error", _MEANINGS_OF_FORMAT[code], fix)
    for code, fix in (read.FIXES | engine.FIXES).items()
)

IN_ONE_VERSION = ()
BETWEEN_VERSIONS = ()

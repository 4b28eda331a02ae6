"""Compares the fields that a build lists for an Avro schema with those of the SDK's converter."""

import json
from pathlib import Path

from datahub.ingestion.extractor.schema_util import avro_schema_to_mce_fields
from datahub.utilities.urns.field_paths import get_simple_field_path_from_v2_field_path

from oracle.sdk.problems import differences
from oracle.sdk.verdict import Verdict

_FEWEST_SCHEMAS = 300


def check_avro_paths(verdict: Verdict, answers: Path) -> None:
    """Each line has a `schema`, and our `paths` for it in order."""
    for number, line in enumerate(answers.read_bytes().splitlines(), 1):
        answer = json.loads(line)
        text = json.dumps(answer["schema"])
        fields = avro_schema_to_mce_fields(text, swallow_exceptions=False)
        # The SDK lists a union's field again for each branch, under the same simple path.
        paths = dict.fromkeys(get_simple_field_path_from_v2_field_path(f.fieldPath) for f in fields)
        verdict.add(
            f"{answers.name}:{number}", differences("avro", text, list(paths), answer["paths"])
        )
        verdict.counts.update({"Avro schemas": 1, "Avro fields": len(paths)})
    if (count := verdict.counts["Avro schemas"]) < _FEWEST_SCHEMAS:
        verdict.add(answers.name, [f"coverage: {count} Avro schemas of {_FEWEST_SCHEMAS}"])

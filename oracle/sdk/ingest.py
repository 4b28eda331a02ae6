"""Exports through `datahub ingest run`: the specified dry run, then a real one from file to file.

The file source reads a folder, so two processes serve any number of exports.
"""

import ast
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from oracle.sdk.judge import find_exports
from oracle.sdk.official import same_records
from oracle.sdk.problems import differences
from oracle.sdk.verdict import Verdict

_STRICT_AND_PLAIN = ("--strict-warnings", "--no-default-report", "--no-spinner", "--no-progress")
_SOURCE_REPORT = "Source (file) report:\n"


class _IngestError(Exception):
    """The official command failed."""


def ingest_exports(exports: Path) -> Verdict:
    verdict = Verdict()
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        source.mkdir()
        for case, export in find_exports(exports).items():
            shutil.copyfile(export, source / f"{case.replace('/', '.')}.json")
        # In the folder's own order, which is how the file source meets them.
        files = [json.loads(path.read_bytes()) for path in source.iterdir()]
        records = [record for file in files for record in file]
        verdict.counts.update(exports=len(files), proposals=len(records))
        for name, check in (("dry run", _dry_run), ("file to file", _file_to_file)):
            try:
                verdict.add(name, check(source, records))
            except _IngestError as error:
                verdict.add(name, [str(error)])
    return verdict


def _dry_run(source: Path, records: list[Any]) -> list[str]:
    stdout, written = _ingest(source, ("--dry-run",), {})
    report = ast.literal_eval(stdout.partition(_SOURCE_REPORT)[2].partition("\n\n")[0])
    aspects: dict[str, Counter[str]] = defaultdict(Counter)
    # The report counts every event, but no aspect of an entity that ends up soft-deleted.
    is_removed = {
        record["entityUrn"]: record["aspect"]["json"]["removed"]
        for record in records
        if record["aspectName"] == "status"
    }
    for record in records:
        if not is_removed.get(record["entityUrn"]):
            aspects[record["entityType"]][record["aspectName"]] += 1
    counted = {"events": report["events_produced"], "aspects": report["aspects"], "sink": written}
    expected = {"events": len(records), "aspects": aspects, "sink": []}
    return list(differences("dry-run", "count of", counted, expected))


def _file_to_file(source: Path, records: list[Any]) -> list[str]:
    _, written = _ingest(source, (), {"flags": {"set_system_metadata": False}})
    return same_records("file-to-file", written, records)


def _ingest(source: Path, flags: tuple[str, ...], settings: dict[str, Any]) -> tuple[str, Any]:
    """The command's stdout, and what its sink wrote."""
    recipe, sink = source.with_name("recipe.yml"), source.with_name("sink.json")
    sink.unlink(missing_ok=True)
    pipeline = {
        "source": {"type": "file", "config": {"path": str(source)}},
        "sink": {"type": "file", "config": {"filename": str(sink)}},
    }
    recipe.write_text(json.dumps(pipeline | settings), encoding="utf-8")
    command = ["datahub", "ingest", "run", *flags, *_STRICT_AND_PLAIN, "-c", str(recipe)]
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "oracle.sdk", *command],
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        check=False,
    )
    if done.returncode:
        output = f"{done.stderr[-2000:]}\n{done.stdout[-2000:]}"
        raise _IngestError(f"ingest: exit status {done.returncode}\n{output}")
    return done.stdout, json.loads(sink.read_bytes())

"""Writes the exporter's side of the comparison, afresh, as files for `python -m oracle.sdk`."""

import argparse
import json
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from streamt_datahub.datahub import urns
from tools.corpus import avro_schemas, identities
from tools.corpus.exports import CORPUS, ExportFailedError, export_case, valid_cases
from tools.corpus.identities import Identity


def write_exports(folder: Path) -> None:
    for case in valid_cases():
        path = folder / "exports" / f"{case.id}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.write_bytes(export_case(case))
        except ExportFailedError as error:
            # The oracle fails each case that has no export, and its other findings may say why.
            print(error, file=sys.stderr)


def write_answers(path: Path, questions: Iterable[Identity]) -> None:
    with path.open("w", encoding="ascii") as lines:
        for identity in questions:
            try:
                answer = {"urn": identities.our_urn(identity)}
            except urns.UrnError as error:
                answer = {"refused": error.reason}
            lines.write(json.dumps(identity | answer) + "\n")


def write_sweep(folder: Path) -> None:
    write_answers(folder / "sweep.jsonl", identities.sweep())


def write_random(folder: Path) -> None:
    write_answers(folder / "random.jsonl", identities.random_identities(sorted(urns.FABRICS)))


def write_avro(folder: Path) -> None:
    lines = (json.dumps(answer) + "\n" for answer in avro_schemas.answers())
    (folder / "avro.jsonl").write_text("".join(lines), encoding="ascii")


def vector_questions() -> list[Identity]:
    """The corpus's vectors without their expectations."""
    paths = sorted(CORPUS.glob("urns/*.json"))
    vectors = [vector for path in paths for vector in json.loads(path.read_bytes())]
    return [{key: v[key] for key in v if key not in ("urn", "refused")} for v in vectors]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where to write. It must not exist yet.")
    parser.add_argument("--no-sweeps", action="store_true", help="Only the corpus's identities.")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True)
    (folder / "fabrics.json").write_text(json.dumps(list(urns.FABRICS)), encoding="ascii")
    write_answers(folder / "vectors.jsonl", vector_questions())
    writers = [
        write_exports,
        *([] if options.no_sweeps else [write_sweep, write_random, write_avro]),
    ]
    with ProcessPoolExecutor(len(writers)) as pool:
        for writing in [pool.submit(write, folder) for write in writers]:
            writing.result()


if __name__ == "__main__":
    main()

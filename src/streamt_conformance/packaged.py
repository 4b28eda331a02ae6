"""The copy of the corpus that the package holds. hatch_build.py makes it."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamt_conformance.corpus import RULES_FILE, SuiteError

LOCAL_CORPUS = Path("fixtures")
ARCHIVE = Path(__file__).with_name("corpus.zip")


@contextmanager
def find_corpus(chosen: Path | None) -> Iterator[Path]:
    """The corpus that was chosen, else ./fixtures if that is one, else the package's."""
    if chosen or (LOCAL_CORPUS / RULES_FILE).is_file():
        yield chosen or LOCAL_CORPUS
        return
    with tempfile.TemporaryDirectory(prefix="streamt-corpus-") as scratch:
        extract_corpus(Path(scratch))
        yield Path(scratch)


def extract_corpus(folder: Path) -> None:
    if not ARCHIVE.is_file():
        raise SuiteError(
            "This installation holds no corpus, as is usual for an editable one. "
            "Use the clone's fixtures/ folder: run in the clone, or set --corpus."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SuiteError(f"{folder} exists already. Name a new or an empty folder.")
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(folder)

"""Packs fixtures/ into the package, so that `streamt-conformance` needs no clone."""

import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ARCHIVE = "corpus.zip"


class CorpusHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # the clone is at hand
        self._scratch = tempfile.TemporaryDirectory()
        corpus, archive = Path(self.root, "fixtures"), Path(self.root, ARCHIVE)
        if corpus.is_dir():  # else this is an unpacked sdist, which holds the archive
            archive = Path(self._scratch.name, ARCHIVE)
            pack(corpus, archive)
        target = ARCHIVE if self.target_name == "sdist" else f"streamt_conformance/{ARCHIVE}"
        build_data["force_include"][str(archive)] = target

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._scratch.cleanup()


def pack(corpus: Path, archive: Path) -> None:
    """The bytes depend on the files' names and contents alone: not on times, modes or zlib."""
    files = {path.relative_to(corpus).as_posix(): path for path in corpus.rglob("*")}
    # Not compressed: the wheel compresses it as a whole, which is smaller than file by file.
    with zipfile.ZipFile(archive, "w") as packed:
        for name, path in sorted(files.items()):
            if path.is_file():
                entry = zipfile.ZipInfo(name)
                entry.create_system = 0  # by default, the system that builds
                packed.writestr(entry, path.read_bytes())

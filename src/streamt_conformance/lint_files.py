"""Finds files that no case uses, and files that a clone would lose or change."""

import os
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamt_conformance.corpus import SuiteError

NAME = r"[a-z0-9]+(?:-[a-z0-9]+)*"
CASE_ID = rf"(?:valid|invalid)/{NAME}/{NAME}"
_CORPUS_FILE = re.compile(
    rf"rules\.json|urns/{NAME}\.json"
    rf"|{CASE_ID}/(?:case\.json|project/.+)|valid/{NAME}/{NAME}/expected\.jsonl?"
    rf"|review/{NAME}/{NAME}/(?:case\.json|flink\.json|expected\.txt|(?:old|new|project|others)/.+)"
)
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.IGNORECASE
)
_GIT_OWN_NAMES = (".git", ".gitattributes", ".gitignore")


def file_problems(corpus: Path) -> Iterator[str]:
    files = []
    spellings: dict[str, str] = {}
    for path in sorted(corpus.rglob("*")):
        name = path.relative_to(corpus).as_posix()
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            yield f"{name}: is neither a plain file nor a folder, so a clone may lose it"
        elif path.is_file():
            files.append(name)
            if not _CORPUS_FILE.fullmatch(name):
                yield f"{name}: is not part of the corpus format"
        elif not any(path.iterdir()):
            yield f"{name}: is an empty folder, which git drops; put a .keep file in it"
        if path.name in _GIT_OWN_NAMES or _NOT_ON_WINDOWS.search(path.name):
            yield f"{name}: this name means something else to git or to Windows"
        other = spellings.setdefault(unicodedata.normalize("NFC", name).casefold(), name)
        if other != name:
            yield f"{name}: is the same name as {other} on macOS or Windows"
    yield from _git_problems(corpus, files)


def _git_problems(corpus: Path, files: Sequence[str]) -> Iterator[str]:
    root = corpus.resolve()
    in_checkout = any((folder / ".git").exists() for folder in (root, *root.parents))
    if not in_checkout or not shutil.which("git"):
        return  # an unpacked archive, which git does not change
    if _git(root, ["check-ignore"], ["."]):
        return  # the same, unpacked in an ignored folder of some checkout
    for name in _git(root, ["check-ignore", "--no-index"], files):
        yield f"{name}: is ignored by git; rename it, or give it in hex_files"
    answers = _git(root, ["check-attr", "text"], files)
    for name, setting in zip(answers[::3], answers[2::3], strict=True):
        if setting != "unset":
            yield f"{name}: git may rewrite line endings; mark the corpus -text in .gitattributes"
            break  # one line of .gitattributes fixes them all


def _git(folder: Path, command: Sequence[str], files: Sequence[str]) -> list[str]:
    done = subprocess.run(
        ["git", *command, "--stdin", "-z"],
        input=b"".join(os.fsencode(name) + b"\0" for name in files),
        cwd=folder,
        capture_output=True,
        check=False,
    )
    if done.returncode not in (0, 1):  # check-ignore exits with 1 when nothing is ignored
        raise SuiteError(f"git {command[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return [os.fsdecode(field) for field in done.stdout.split(b"\0")[:-1]]

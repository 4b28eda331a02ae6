"""Asks Git about a repository, without changing it and without using the network."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from streamt_datahub.base.system import ReviewError, os_cause
from streamt_datahub.base.text import escape, quote

LINK, SUBMODULE = "120000", "160000"
# With these, Git would write into the repository, or leave files out.
_OPTIONS = ("core.fsmonitor", "core.sparseCheckout", "core.splitIndex", "index.sparse")
# A partial clone and Git LFS would fetch from the network. Messages are matched in English.
_ENVIRON = {"GIT_NO_LAZY_FETCH": "1", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
# Inside a hook, these would name the repository relative to another folder.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_FULL_HISTORY = "run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`"


class Entry(NamedTuple):
    """A file, a link or a submodule. Its path starts at its own repository's top."""

    path: str
    mode: str
    object_id: str
    # Whether a sparse checkout leaves it out.
    is_skipped: bool


class Repository(NamedTuple):
    """Where Git runs, and on what."""

    folder: Path
    # Replaces the repository's own index.
    index_file: Path | None = None
    # For a submodule's history, which outlives its working tree.
    git_dir: Path | None = None


def top_of(folder: str) -> Path | None:
    """The top of the working tree that holds the folder, if any does."""
    done = _git(Repository(Path(folder)), "rev-parse", "--show-toplevel")
    if b"dubious ownership" in done.stderr:
        problem = "Git refuses a repository of another user; add it to Git's safe.directory"
        raise ReviewError("no-base", folder, problem)
    return None if done.returncode else _as_path(done.stdout)


def superproject_of(top: Path) -> Path | None:
    """The top of the working tree that has this one as a submodule, if any does."""
    found = _required(Repository(top), "rev-parse", "--show-superproject-working-tree")
    return _as_path(found) if found else None


def git_dir_of(top: Path) -> Path:
    return _as_path(_required(Repository(top), "rev-parse", "--absolute-git-dir"))


def commit_named(repository: Repository, ref: str) -> str | None:
    arguments = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
    return _git(repository, *arguments).stdout.decode().strip() or None


def merge_base(top: Path, ref: str) -> str:
    """The commit at which HEAD left `ref`."""
    repository = Repository(top)
    commit = commit_named(repository, ref)
    if commit and (base := _git(repository, "merge-base", commit, "HEAD").stdout):
        return base.decode().strip()
    what = "no common history with" if commit else "no commit"
    if _required(repository, "rev-parse", "--is-shallow-repository").strip() == b"true":
        problem = (
            f"this shallow clone has {what} {quote(ref)}; fetch that branch and {_FULL_HISTORY}"
        )
    elif commit:
        problem = f"HEAD has {what} {quote(ref)}; give the branch that this one starts from"
    else:
        problem = f"Git knows no commit {quote(ref)}; check its spelling, or fetch it first"
    raise ReviewError("no-base", "base", problem)


def read_commit(repository: Repository, commit: str) -> None:
    """Fill a temporary index with the files of a commit."""
    assert repository.index_file
    _required(repository, "read-tree", "--no-recurse-submodules", commit)


def entries(repository: Repository) -> list[Entry]:
    """What the index holds."""
    found = []
    for line in _required(repository, "ls-files", "--stage", "-t", "-z").split(b"\0")[:-1]:
        facts, _, path = os.fsdecode(line).partition("\t")
        status, mode, object_id, _ = facts.split()
        found.append(Entry(path, mode, object_id, status == "S"))
    return found


def untracked(top: Path, names: Iterable[str]) -> list[str]:
    """The files of these names, in any folder, that Git neither tracks nor ignores."""
    patterns = [f":(glob)**/{name}" for name in names]
    arguments = "ls-files", "--others", "--exclude-standard", "-z", "--", *patterns
    return list(map(os.fsdecode, _required(Repository(top), *arguments).split(b"\0")[:-1]))


def check_out(repository: Repository, paths: Iterable[str], folder: Path) -> None:
    """Write files of the index beneath another folder."""
    arguments = "checkout-index", "--force", f"--prefix={folder.as_posix()}/", "-z", "--stdin"
    _required(repository, *arguments, stdin=b"\0".join(map(os.fsencode, paths)))


def _as_path(line: bytes) -> Path:
    return Path(os.path.realpath(os.fsdecode(line.removesuffix(b"\n"))))


def _required(repository: Repository, *arguments: str, stdin: bytes = b"") -> bytes:
    done = _git(repository, *arguments, stdin=stdin)
    if done.returncode:
        said = escape(done.stderr.decode(errors="replace").strip().partition("\n")[0][:200])
        problem = f"Git cannot read the base ({said}); a partial clone must fetch its files first"
        raise ReviewError("no-base", "base", problem)
    return done.stdout


def _git(
    repository: Repository, *arguments: str, stdin: bytes = b""
) -> "subprocess.CompletedProcess[bytes]":
    folder, index, git_dir = repository
    environ = {key: value for key, value in os.environ.items() if key not in _OF_A_HOOK} | _ENVIRON
    if index:
        environ["GIT_INDEX_FILE"] = str(index)
    if git_dir:
        environ |= {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(folder)}
    options = [word for option in _OPTIONS for word in ("-c", f"{option}=false")]
    # Older versions of Git ignore GIT_NO_LAZY_FETCH, and fetch nothing without a protocol.
    command = ["git", *options, "-c", "protocol.allow=never", *arguments]
    try:
        return subprocess.run(
            command, cwd=folder, env=environ, input=stdin, capture_output=True, check=False
        )
    except OSError as error:
        problem = f"cannot run git: {os_cause(error)}; install it, or compare two folders"
        raise ReviewError("no-base", "base", problem) from None

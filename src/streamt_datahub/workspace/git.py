"""Lays out a folder as it was at a merge base, without changing anything in its repository."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamt_datahub.base.system import ReviewError, os_cause
from streamt_datahub.base.text import escape, quote

# All that loading a project opens or warns of. Schemas and links may lie outside its folder.
_SUFFIXES = (b".yml", b".yaml", b".j2", b".avsc", b".sql")
_LINK_MODE = b"120000"
# With these, Git would write into the repository, or leave files out.
_OPTIONS = ("core.fsmonitor", "core.sparseCheckout", "core.splitIndex", "index.sparse")
# A partial clone and Git LFS would fetch from the network. Messages are matched in English.
_ENVIRON = {"GIT_NO_LAZY_FETCH": "1", "GIT_LFS_SKIP_SMUDGE": "1", "LC_ALL": "C"}
_FULL_HISTORY = "run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`"


@contextmanager
def base_of(folder: str, ref: str) -> Iterator[str]:
    """A temporary copy of `folder` at the merge base of `ref` and HEAD. It may be empty."""
    top, prefix = _place_in_repository(folder)
    commit = _merge_base(top, ref)
    with tempfile.TemporaryDirectory(prefix="streamt-base-") as scratch:
        tree, index = Path(scratch, "tree"), os.path.join(scratch, "index")
        _required(top, "read-tree", commit, index=index)
        wanted, folders = [], {prefix}
        for entry in _required(top, "ls-files", "--stage", "-z", index=index).split(b"\0"):
            path = entry.partition(b"\t")[2]
            if entry.startswith(_LINK_MODE) or path.lower().endswith(_SUFFIXES):
                wanted.append(path)
            elif path.startswith(prefix):
                folders.add(os.path.dirname(path))
        for each in folders:
            (tree / os.fsdecode(each)).mkdir(parents=True, exist_ok=True)
        arguments = "checkout-index", "--force", f"--prefix={tree.as_posix()}/", "-z", "--stdin"
        _required(top, *arguments, index=index, stdin=b"\0".join(wanted))
        yield str(tree / os.fsdecode(prefix))


def _place_in_repository(folder: str) -> tuple[str, bytes]:
    """The repository's top folder, and the path from there."""
    if not os.path.isdir(folder):
        raise ReviewError("cannot-read", folder, "--base needs a folder, and this is none")
    done = _git(folder, "rev-parse", "--show-toplevel")
    if b"dubious ownership" in done.stderr:
        problem = "Git refuses a repository of another user; add it to Git's safe.directory"
        raise ReviewError("no-base", folder, problem)
    if done.returncode:
        problem = "is in no Git working tree; run in a clone, or compare two folders with OLD NEW"
        raise ReviewError("no-base", folder, problem)
    prefix = _required(folder, "rev-parse", "--show-prefix")
    return os.fsdecode(done.stdout.removesuffix(b"\n")), prefix.removesuffix(b"\n")


def _merge_base(top: str, ref: str) -> str:
    found = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    base = (
        found
        if found.returncode
        else _git(top, "merge-base", found.stdout.decode().strip(), "HEAD")
    )
    if not base.returncode:
        return base.stdout.decode().strip()
    what = "no commit" if found.returncode else "no common history with"
    if _required(top, "rev-parse", "--is-shallow-repository").strip() == b"true":
        problem = (
            f"this shallow clone has {what} {quote(ref)}; fetch that branch and {_FULL_HISTORY}"
        )
    elif found.returncode:
        problem = f"Git knows no commit {quote(ref)}; check its spelling, or fetch it first"
    else:
        problem = f"HEAD has {what} {quote(ref)}; give the branch that this one starts from"
    raise ReviewError("no-base", "base", problem)


def _required(folder: str, *arguments: str, index: str | None = None, stdin: bytes = b"") -> bytes:
    done = _git(folder, *arguments, index=index, stdin=stdin)
    if done.returncode:
        said = escape(done.stderr.decode(errors="replace").strip().partition("\n")[0][:200])
        problem = f"Git cannot read the base ({said}); a partial clone must fetch its files first"
        raise ReviewError("no-base", "base", problem)
    return done.stdout


def _git(
    folder: str, *arguments: str, index: str | None = None, stdin: bytes = b""
) -> "subprocess.CompletedProcess[bytes]":
    # Inside a hook, Git's own variables would name the repository relative to another folder.
    environ = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    environ |= _ENVIRON | ({"GIT_INDEX_FILE": index} if index else {})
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

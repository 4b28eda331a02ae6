"""Runs both executables from a git URL through uvx and pipx, beside another `streamt`.

It needs uv and pipx in its own environment, and nothing of ours.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_CASE = ROOT / "fixtures/valid/examples/payments"
_EXPORT = (
    "streamt docs datahub --catalog-id payments --fabric PROD --kafka-platform-instance main "
    "--gateway-platform-id conduktor --gateway-platform-instance edge"
)


def _commit_working_tree(repository: Path) -> str:
    """Copy the working tree into a new repository, so that uncommitted changes count too."""
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    git += ["-c", "user.name=package", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-verify", "--message=Package"], check=True)
    return f"git+{repository.as_uri()}"


def _check(folder: Path) -> None:
    url = _commit_working_tree(folder / "repository")
    other = folder / "streamt"
    other.write_text("#!/bin/sh\nexit 99\n")
    other.chmod(0o755)
    path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PIPX_HOME": str(folder / "pipx")}
    if subprocess.call(["streamt"], env=environment) != 99:
        sys.exit("The other streamt is not first on the PATH.")

    golden = (_CASE / "expected.json").read_bytes()
    expected_starts = {
        "streamt-datahub --version": b"streamt-datahub ",
        "streamt-datahub diff --help": b"Usage: streamt-datahub diff ",
        "streamt-datahub build": b"[\n",
        _EXPORT: golden,
    }
    for runner in ["uvx", "--python", sys.executable, "--from"], ["pipx", "run", "--spec"]:
        for words, start in expected_starts.items():
            command = [*runner, url, *words.split()]
            done = subprocess.run(
                command, cwd=_CASE / "project", env=environment, capture_output=True, check=False
            )
            if done.returncode or not done.stdout.startswith(start):
                sys.exit(f"{' '.join(command)} failed:\n{done.stderr.decode()}")
        print(f"{runner[0]} runs both executables from a git URL.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _check(Path(scratch))

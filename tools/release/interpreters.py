"""Finds each supported Python. Run as a script, it installs those named, or all, if missing."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")

_INSTALLED = Path(__file__).resolve().parents[2] / ".nox" / "pythons"
_PROBE = (
    "import sys; print(sys.implementation.name, '%d.%d' % sys.version_info[:2], sys.executable)"
)


def find(version: str) -> Path | None:
    """Each candidate is run, since a pyenv shim is on PATH whether or not it works."""
    for candidate in _candidates(version):
        name, _, executable = _output(candidate, "-c", _PROBE).partition(f" {version} ")
        if name == "cpython":
            return Path(executable)
    return None


def _candidates(version: str) -> Iterator[str]:
    name = f"python{version}"
    yield sys.executable  # First, as in nox, so that the evidence names the Python that ran.
    yield name
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    yield from map(str, sorted(pyenv.glob(f"versions/{version}.*/bin/{name}")))
    yield str(_INSTALLED / version / "bin" / name)
    yield _output("uv", "python", "find", "--system", version)


def _output(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def _install(version: str) -> None:
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        channel = ["--override-channels", "--channel", "conda-forge"]
        prefix = ["--prefix", str(_INSTALLED / version)]
        command = [conda, "create", "--yes", "--quiet", *prefix, *channel, f"python={version}"]
        subprocess.run(command, check=False)
    elif shutil.which("uv"):
        subprocess.run(["uv", "python", "install", "--no-bin", version], check=False)


def main() -> int:
    for version in sys.argv[1:] or PYTHONS:
        if find(version) is None:
            _install(version)
        if (python := find(version)) is None:
            print(f"Python {version} is missing, and neither conda nor uv could install it.")
            return 1
        print(f"Python {version}: {python}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

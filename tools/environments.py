"""The virtual environments that nox sessions share, each built again only when its recipe changes.

It runs on nox's own interpreter, so it imports only the standard library and what nox has.
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path

import nox
from filelock import FileLock  # nox requires it, through virtualenv.

from tools.release import interpreters

_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


def develop(session: nox.Session, *extra_groups: str) -> str:
    """Enter the environment with the checkout, editable, and its tools. Returns its Python."""
    pyproject = nox.project.load_toml("pyproject.toml")
    tools = nox.project.dependency_groups(pyproject, "test", "lint", *extra_groups)
    name = "-".join(["dev", *extra_groups])
    python = _build(session, name, ["--editable", ".[conformance]", *tools], pyproject["project"])
    session.env["PATH"] = os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    return python


def pinned(session: nox.Session, requirements: str, *options: str) -> str:
    """The Python of an oracle's environment, which holds these pins and nothing of ours."""
    path = Path(requirements)
    name = path.parent.name + path.stem.removeprefix("requirements")
    return _build(session, name, ["--requirement", requirements, *options], _pins(path))


def _pins(path: Path) -> list[object]:
    """The lines of a requirements file, and of those that it includes."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [_pins(path.parent / line[3:]) if line.startswith("-r ") else line for line in lines]


def fresh(session: nox.Session, name: str, *packages: str) -> str:
    """The Python of a new environment, which holds these packages alone."""
    return _build(session, name, list(packages), recipe=os.urandom(16))


def install(session: nox.Session, python: str, *arguments: str) -> None:
    if uv := shutil.which("uv"):
        session.run_install(uv, "pip", "install", "--python", python, *arguments, silent=True)
    else:
        session.run_install(python, "-m", "pip", "install", *arguments, silent=True)


def _build(session: nox.Session, name: str, arguments: list[str], recipe: object) -> str:
    version = session.python or "{}.{}".format(*sys.version_info)
    base = interpreters.find(str(version)) if session.python else Path(sys.executable)
    if base is None:
        session.error(f"Python {version} is missing. Try: python -m tools.release.interpreters")
    folder = session.cache_dir.resolve().parent / f"{name}-{version}"
    python = str(folder / _SCRIPTS / ("python.exe" if sys.platform == "win32" else "python"))
    stamp = folder / "recipe.sha256"
    digest = hashlib.sha256(repr([base.resolve(), folder, arguments, recipe]).encode()).hexdigest()
    with FileLock(f"{folder}.lock"):  # Sessions that share it may start at the same time.
        if not stamp.is_file() or stamp.read_text() != digest:
            without_pip = ["--without-pip"] if shutil.which("uv") else []
            session.run_install(base, "-m", "venv", "--clear", *without_pip, folder)
            install(session, python, *arguments)
            stamp.write_text(digest)  # Last, so that an interrupted install does not count.
    return python

"""The project's checks and tools. A bare `nox` runs lint, tests and oracle on this Python."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.sessions = ["lint", "tests", "oracle"]
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True

# Without cached bytecode, each start of the SDK takes several times as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def install(session: nox.Session, *groups: str) -> None:
    """The checkout, editable, with these dependency groups."""
    tools = nox.project.dependency_groups(nox.project.load_toml("pyproject.toml"), *groups)
    session.install("--editable", ".[conformance]", *tools)


def sdk_python(session: nox.Session, pins: str = "oracle/sdk/requirements.txt") -> str:
    """Build a second venv, on the session's Python, with the SDK and nothing of ours."""
    interpreter = Path(session.bin, "python").resolve()
    recipe = [pins, interpreter, *map(Path.read_bytes, sorted(Path("oracle/sdk").glob("*.txt")))]
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    venv = session.cache_dir.resolve() / f"sdk-{digest[:12]}"
    python = str(venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
    if not venv.exists():
        session.run_install("python", "-m", "venv", "--without-pip", venv)
    session.install("-r", pins, env={"PIP_PYTHON": python, "UV_PYTHON": python})
    return python


def scratch(session: nox.Session, name: str) -> Path:
    """A path inside the session's venv that does not exist yet."""
    path = Path(session.virtualenv.location, name)
    shutil.rmtree(path, ignore_errors=True)
    return path


def evidence(session: nox.Session, name: str) -> Path:
    """Where a session records its counts, for `release` to collect."""
    return Path(os.environ.get("RELEASE_EVIDENCE", session.virtualenv.location), name)


def pytest(session: nox.Session, *arguments: str, sdk: str | None = None) -> None:
    report = f"--junitxml={evidence(session, 'pytest.xml')}"
    session.run("pytest", "-q", report, *arguments, env={"ORACLE_PYTHON": sdk})


def script(session: nox.Session, name: str, *arguments: str | Path) -> None:
    session.run("python", "-m", f"tools.{name}", *arguments)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types, layers, the corpus and its generated index."""
    install(session, "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy", "--strict", "src", "tools", "oracle", "noxfile.py")
    session.run("lint-imports")
    session.run("streamt-conformance", "lint")
    script(session, "corpus.rule_index", "--check")


@nox.session
def tests(session: nox.Session) -> None:
    """Run pytest. Arguments after -- go to it; `-m ""` adds the slow tests."""
    install(session, "test")
    pytest(session, "-n", "auto", "-m", "not slow", *session.posargs)


@nox.session
def oracle(session: nox.Session) -> None:
    """Have DataHub's SDK judge our URNs and every valid case; show that it can fail."""
    install(session, "test")
    sdk, inputs = sdk_python(session), scratch(session, "inputs")
    script(session, "corpus.oracle_inputs", inputs, *session.posargs)
    files = ["--corpus=fixtures", f"--inputs={inputs}"]
    report = f"--evidence={evidence(session, 'oracle.json')}"
    session.run(sdk, "-m", "oracle.sdk", "verify", *files, report, *session.posargs, external=True)
    pytest(session, "-n", "auto", "--dist=loadfile", "tests/oracle/sdk", sdk=sdk)


@nox.session(name="oracle-cli", python="3.11")
def oracle_cli(session: nox.Session) -> None:
    """Put every valid case through `datahub ingest run`, offline."""
    install(session, "test")
    sdk, inputs = sdk_python(session), scratch(session, "inputs")
    script(session, "corpus.oracle_inputs", inputs, "--no-sweeps")
    files = [f"--exports={inputs / 'exports'}", f"--evidence={evidence(session, 'oracle.json')}"]
    session.run(sdk, "-m", "oracle.sdk", "ingest", *files, external=True)
    pytest(session, "tests/oracle/cli", sdk=sdk)


@nox.session(python="3.11")
def interop(session: nox.Session) -> None:
    """Meet DataHub's Kafka source, on a loopback cluster, and DataHub Lite."""
    install(session, "test")
    sdk = sdk_python(session, "oracle/sdk/requirements-interop.txt")
    pytest(session, "tests/oracle/interop", *session.posargs, sdk=sdk)


@nox.session(reuse_venv=False)
def package(session: nox.Session) -> None:
    """Build into dist/ and test the installed wheel; `-- --whole-corpus` adds the runner."""
    built = scratch(session, "built")
    session.install("build")
    session.run("python", "-m", "build", "--outdir", built, silent=True)
    (wheel,), (sdist,) = built.glob("*.whl"), built.glob("*.tar.gz")
    session.install(str(wheel))
    script(
        session,
        "release.check_package",
        wheel,
        sdist,
        "--evidence",
        evidence(session, "package.json"),
    )
    if "--whole-corpus" in session.posargs:
        session.install(f"{wheel}[conformance]")
        report = evidence(session, "conformance.json")
        session.run("streamt-conformance", "run", "--command", "streamt", "--json-report", report)
    shutil.rmtree("dist", ignore_errors=True)
    shutil.copytree(built, "dist")


@nox.session(python=False)
def release(session: nox.Session) -> None:
    """Run every gate in fresh venvs, on Python 3.10 to 3.13; write dist/release-evidence.json."""
    session.run(sys.executable, "-m", "tools.release.gate")


@nox.session
def new(session: nox.Session) -> None:
    """Scaffold a case: `nox -s new -- valid/urns/my-case`."""
    install(session)
    script(session, "corpus.new_case", *session.posargs)


@nox.session
def bless(session: nox.Session) -> None:
    """Write the goldens that the claims and the SDK agree with: `nox -s bless -- ID...`."""
    install(session)
    script(session, "corpus.bless", "--oracle-python", sdk_python(session), *session.posargs)


@nox.session
def mutants(session: nox.Session) -> None:
    """Score the tests by mutation."""
    install(session, "test", "mutants")
    script(session, "measure.mutants", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz the reader and the URN parser."""
    install(session, "test", "fuzz")
    script(session, "measure.fuzz", *session.posargs)


@nox.session(reuse_venv=False)
def bench(session: nox.Session) -> None:
    """Time the installed package beside the SDK."""
    session.install(".[conformance]")
    script(session, "measure.bench", "--oracle-python", sdk_python(session), *session.posargs)

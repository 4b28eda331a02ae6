"""The project's checks and tools. A bare `nox` runs lint, oracle and tests on this Python.

With `--parallel auto`, lint and oracle run side by side, since each mostly uses one core.

A session with the tag "ci" is run by .ci/run and by `release`, and one with "release" by that.
They start in the order of this file, one on each core, so a long one belongs near the top.
"""

import itertools
import os
import shutil
import sys
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).parent))
from tools.environments import develop, fresh, install, pinned

nox.needs_version = ">=2026.8.10"
nox.options.sessions = ["lint", "oracle", "tests"]
nox.options.default_venv_backend = "none"  # Sessions share those of tools/environments.py.

# Without cached bytecode, each start of the SDK takes several times as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

SDK = "oracle/sdk/requirements.txt"
OPENLINEAGE = "oracle/openlineage/requirements.txt"
_PYTEST_RUNS = itertools.count(1)


def scratch(session: nox.Session) -> Path:
    """A path for this session that does not exist yet."""
    path = session.cache_dir.resolve() / session.name
    shutil.rmtree(path, ignore_errors=True)
    return path


def evidence(session: nox.Session, name: str) -> Path:
    """Create the file for a session's counts. CI and a release fail if it stays empty."""
    path = Path(os.environ.get("RELEASE_EVIDENCE", session.cache_dir), name).resolve()
    path.write_bytes(b"")
    return path


def pytest(
    session: nox.Session, *arguments: str, oracle: str | None = None, python: str | None = None
) -> None:
    name = "tests.xml" if (run := next(_PYTEST_RUNS)) == 1 else f"tests in run {run}.xml"
    options = ["-q", f"--junitxml={evidence(session, name)}", *arguments]
    session.run(python or develop(session), "-m", "pytest", *options, env={"ORACLE_PYTHON": oracle})


def tool(session: nox.Session, name: str, *arguments: str | Path) -> None:
    session.run(develop(session), "-m", f"tools.{name}", *arguments)


@nox.session(allow_parallel=True)
def lint(session: nox.Session) -> None:
    """Check style, types, layers, the corpus and its generated pages."""
    scripts = Path(develop(session)).parent
    session.run(scripts / "ruff", "check")
    session.run(scripts / "ruff", "format", "--check")
    session.run(
        scripts / "mypy", "--strict", "src", "tools", "oracle", "noxfile.py", "hatch_build.py"
    )
    session.run(scripts / "lint-imports")
    session.run(scripts / "streamt-conformance", "lint")
    tool(session, "corpus.rule_index", "--check")
    tool(session, "corpus.review_coverage")
    tool(session, "corpus.review_page", "--check")


@nox.session
def tests(session: nox.Session) -> None:
    """Run pytest. Arguments after -- go to it; `-m ""` adds the slow tests."""
    pytest(session, "-n", "auto", "-m", "not slow", *session.posargs)


@nox.session(allow_parallel=True)
def oracle(session: nox.Session) -> None:
    """Have DataHub's SDK judge our URNs and every valid case; show that it can fail."""
    sdk, inputs = pinned(session, SDK), scratch(session)
    tool(session, "corpus.oracle_inputs", inputs, *session.posargs)
    files = ["--corpus=fixtures", f"--inputs={inputs}"]
    report = f"--evidence={evidence(session, 'oracle.json')}"
    session.run(sdk, "-m", "oracle.sdk", "verify", *files, report, *session.posargs)
    if "--no-sweeps" not in session.posargs:  # One Python is enough to show that it can fail.
        pytest(session, "-n", "auto", "--dist=loadfile", "tests/oracle/sdk", oracle=sdk)


@nox.session(name="oracle-pipeline", python="3.11", tags=["ci"])
def oracle_pipeline(session: nox.Session) -> None:
    """Run projects on Kafka, Flink and Connect, and judge impact. Needs JDK, Maven, PostgreSQL."""
    servers = pinned(session, "oracle/pipeline/requirements.txt")
    pytest(session, "tests/oracle/pipeline", *session.posargs, oracle=servers)


@nox.session(name="oracle-cli", python="3.11", tags=["ci"])
def oracle_cli(session: nox.Session) -> None:
    """Put every valid case through `datahub ingest run`, offline."""
    sdk, inputs = pinned(session, SDK), scratch(session)
    tool(session, "corpus.oracle_inputs", inputs, "--no-sweeps")
    files = [f"--exports={inputs / 'exports'}", f"--evidence={evidence(session, 'oracle.json')}"]
    session.run(sdk, "-m", "oracle.sdk", "ingest", *files)
    pytest(session, "tests/oracle/cli", oracle=sdk)


@nox.session(name="oracle-deploy", python="3.11", tags=["ci"])
def oracle_deploy(session: nox.Session) -> None:
    """Have Flink plan the examples' jobs as streamt submits them. Needs a JDK and Maven."""
    flink = pinned(session, "oracle/flink/requirements.txt")
    pytest(session, "tests/oracle/deploy", *session.posargs, oracle=flink)


@nox.session(name="oracle-server", tags=["ci"])
def oracle_server(session: nox.Session) -> None:
    """Have DataHub's Java classes and patch engine judge files and publish. Needs JDK, Maven."""
    pytest(session, "tests/oracle/server", *session.posargs)


@nox.session(name="oracle-connect", tags=["ci"])
def oracle_connect(session: nox.Session) -> None:
    """Have Kafka Connect's transforms and connectors judge our sinks. Needs a JDK and Maven."""
    pytest(session, "tests/oracle/connect", *session.posargs)


@nox.session(name="oracle-flink", python="3.11", tags=["ci"])
def oracle_flink(session: nox.Session) -> None:
    """Have Flink's planner judge our column lineage. Needs Java."""
    flink = pinned(session, "oracle/flink/requirements.txt")
    pytest(session, "tests/oracle/flink", *session.posargs, oracle=flink)


@nox.session(python="3.11", tags=["ci"])
def interop(session: nox.Session) -> None:
    """Compare with DataHub's Kafka and Kafka Connect sources, REST clients and Lite."""
    sdk = pinned(session, "oracle/sdk/requirements-interop.txt")
    pytest(session, "tests/oracle/interop", *session.posargs, oracle=sdk)


@nox.session(name="oracle-marquez", tags=["ci"])
def oracle_marquez(session: nox.Session) -> None:
    """Send the example to a real Marquez, and read it back. Needs a JDK, Maven and PostgreSQL."""
    pytest(session, "tests/oracle/marquez", *session.posargs)


@nox.session(name="oracle-openmetadata", python="3.11", tags=["release"])
def oracle_openmetadata(session: nox.Session) -> None:
    """Have OpenMetadata's OpenLineage connector link the example's events. Needs kcat."""
    connector = pinned(session, "oracle/openlineage/requirements-connector.txt", "--no-deps")
    pytest(session, "tests/oracle/openmetadata", *session.posargs, oracle=connector)


@nox.session(name="oracle-openlineage", python="3.11", tags=["ci"])
def oracle_openlineage(session: nox.Session) -> None:
    """Have OpenLineage's client and OpenMetadata's models judge our events."""
    models = pinned(session, "oracle/openlineage/requirements-openmetadata.txt", "--no-deps")
    session.env["OPENMETADATA_PYTHON"] = models
    client = pinned(session, OPENLINEAGE)
    pytest(session, "tests/oracle/openlineage", *session.posargs, oracle=client)


@nox.session(tags=["ci"])
def page(session: nox.Session) -> None:
    """Lint the lineage page, and test it. Needs Node, Chromium, Firefox and geckodriver."""
    session.run("npx", "--yes", "@biomejs/biome@2.6.11", "check", "--error-on-warnings")
    pytest(session, "tests/page/browser", *session.posargs, python=develop(session, "page"))


@nox.session
def screenshot(session: nox.Session) -> None:
    """Take the README's picture of the lineage page. Needs Chromium."""
    session.run(develop(session, "page"), "-m", "tools.screenshot")


@nox.session(tags=["ci"])
def slow(session: nox.Session) -> None:
    """Run the slow tests, which `tests` leaves out."""
    pytest(session, "-n", "auto", "-m", "slow", *session.posargs)


@nox.session(tags=["ci"])
def package(session: nox.Session) -> None:
    """Build into dist/ and test the installed wheel; `-- --runner` starts it for each case."""
    python, built = fresh(session, "package", "build"), scratch(session)
    session.run(python, "-m", "build", "--outdir", built, silent=True)
    (wheel,), (sdist,) = built.glob("*.whl"), built.glob("*.tar.gz")
    install(session, python, f"{wheel}[conformance]")
    # The command under test has the wheel's own requirements, and no extra.
    streamt = f"--command={Path(fresh(session, 'wheel', str(wheel))).with_name('streamt')}"
    report = f"--evidence={evidence(session, 'package.json')}"
    arguments = [str(wheel), str(sdist), streamt, report, *session.posargs]
    session.run(python, "-m", "tools.release.check_package", *arguments)
    session.run(fresh(session, "from-git", "pipx", "uv"), "-m", "tools.release.from_git")
    if "--runner" in session.posargs:
        runner = Path(python).with_name("streamt-conformance")
        report = f"--json-report={evidence(session, 'conformance.json')}"
        with session.chdir(built):  # With no fixtures/ at hand, the wheel's own corpus runs.
            session.run(runner, "run", streamt, report)
            samples = "*/build-examples", "*/retire", "*/format-2", "*/openlineage"
            session.run(runner, "run", streamt, "--level=openlineage", *samples)
    shutil.rmtree("dist", ignore_errors=True)
    shutil.copytree(built, "dist")


@nox.session(tags=["ci"])
def actionlint(session: nox.Session) -> None:
    """Lint our GitHub workflow and the examples'. .ci/install installs actionlint."""
    program = shutil.which("actionlint") or ".nox/actionlint/bin/actionlint"
    workflows = sorted(Path("examples").rglob("workflows/*.yml"))
    session.run(program, ".github/workflows/ci.yml", *workflows)


@nox.session
def release(session: nox.Session) -> None:
    """Run every gate in fresh venvs, on Python 3.10 to 3.14; write dist/release-evidence.json."""
    session.run(sys.executable, "-m", "tools.release.gate", "release")


@nox.session
def new(session: nox.Session) -> None:
    """Start a case: `nox -s new -- valid/urns/my-case [--from ID]`, or one under review/."""
    tool(session, "corpus.new_case", *session.posargs)


@nox.session
def rules(session: nox.Session) -> None:
    """Find rules, and cases that cite them: `nox -s rules -- WORD...`."""
    tool(session, "corpus.find_rules", *session.posargs)


@nox.session
def bless(session: nox.Session) -> None:
    """Write the goldens that the claims and an oracle agree with: `nox -s bless -- ID...`."""
    command = develop(session), "-m", "tools.corpus.bless", *session.posargs
    needed = str(session.run(*command, "--list-oracles", silent=True, log=False)).split()
    oracles = {
        "sdk": ("--oracle-python", SDK),
        "openlineage": ("--openlineage-python", OPENLINEAGE),
        "flink": ("--flink-python", "oracle/flink/requirements.txt"),
    }
    options = [
        f"{option}={pinned(session, requirements)}"
        for name, (option, requirements) in oracles.items()
        if name in needed
    ]
    session.run(*command, *options)


@nox.session
def mutants(session: nox.Session) -> None:
    """Score the tests by mutation: `nox -s mutants -- renderer validator breaks`."""
    session.run(develop(session, "mutants"), "-m", "tools.measure.mutants", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz the readers and the URN parser."""
    session.run(develop(session, "fuzz"), "-m", "tools.measure.fuzz", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Time the installed package: `nox -s bench -- [--only NAME...] [--against REF]`."""
    python = fresh(session, "bench", ".[conformance]")
    sdk = pinned(session, "tools/measure/requirements-bench.txt")
    session.run(python, "-m", "tools.measure.bench", "--oracle-python", sdk, *session.posargs)

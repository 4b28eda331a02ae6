"""Starts a PostgreSQL server of its own on loopback, for the oracles that need a database."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from oracle.server.toolchain import ToolchainError, run

USER = "postgres"
_START_SECONDS = 120


class Postgres(NamedTuple):
    """A running server. It takes USER with any password."""

    programs: Path
    port: int

    def jdbc_url(self, database: str = "postgres") -> str:
        return f"jdbc:postgresql://127.0.0.1:{self.port}/{database}"

    def query(self, sql: str, database: str = "postgres") -> str:
        """Run SQL, and return its rows one a line, with `|` between columns."""
        address = f"postgresql://{USER}@127.0.0.1:{self.port}/{database}"
        options = "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"
        return run(self.programs / "psql", *options, f"--command={sql}", address)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running() -> Iterator[Postgres]:
    """Start a server with an empty database. It is stopped and deleted afterwards."""
    server, account = Postgres(_find_programs(), free_port()), _account()
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if account:
            shutil.chown(folder, account["user"])
        data, log = Path(folder, "data"), Path(folder, "log")
        create = [str(server.programs / "initdb"), f"--pgdata={data}", f"--username={USER}"]
        create += ["--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        start = [str(server.programs / "postgres"), "-D", str(data), f"--port={server.port}"]
        start += ["--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        with log.open("wb") as output:
            options = {"cwd": folder, "stdout": output, "stderr": output, **account}
            if subprocess.call(create, **options):
                raise ToolchainError(f"initdb failed:\n{log.read_text(errors='replace')}")
            process = subprocess.Popen(start, **options)
        try:
            _wait_until_ready(server, process, log)
            yield server
        finally:
            process.send_signal(signal.SIGINT)  # SIGTERM would wait for every client to leave.
            process.wait()


def _find_programs() -> Path:
    """The folder of initdb, postgres and psql. Debian keeps it off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if found := shutil.which("initdb") or (debian and debian[-1]):
        return Path(found).resolve().parent
    raise ToolchainError(
        "PostgreSQL is not installed. Install it, for example with `apt-get install postgresql` "
        "or `brew install postgresql`"
    )


def _account() -> dict[str, Any]:
    """Popen's options for the user that runs the server. PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _wait_until_ready(server: Postgres, process: subprocess.Popen[bytes], log: Path) -> None:
    ask = [str(server.programs / "pg_isready"), "--host=127.0.0.1", f"--port={server.port}"]
    deadline = time.monotonic() + _START_SECONDS
    while subprocess.call([*ask, f"--username={USER}", "--quiet"]):
        if process.poll() is not None or time.monotonic() > deadline:
            raise ToolchainError(f"PostgreSQL did not start:\n{log.read_text(errors='replace')}")
        time.sleep(0.1)

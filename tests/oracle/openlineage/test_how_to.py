"""The how-to's settings and commands, on the example project and against a loopback recorder."""

import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.oracle.support import ROOT

PAGE = (ROOT / "docs/how-to/other-catalogs.md").read_text(encoding="utf-8")
[SETTINGS] = re.findall("```yaml\n(.*?)```", PAGE, re.DOTALL)
BUILD, SEND, TO_MARQUEZ, TO_OPENMETADATA = re.findall("```sh\n(.*?)```", PAGE, re.DOTALL)


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = self.headers["Content-Type"], self.headers["Authorization"]
        self.server.requests.append((self.path, *headers, body))
        self.send_response(self.server.status)
        self.end_headers()


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.status = [], 201
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("how-to") / "checkout"
    shutil.copytree(ROOT / "examples/shop/checkout", folder)
    with (folder / "datahub.yml").open("a", encoding="utf-8") as file:
        file.write(SETTINGS)
    project = folder / "stream_project.yml"
    # Text that a shell might change on the way.
    odd = """  - {name: odd, topic: odd, description: 'a\\nb %s "$HOME"  * é'}\n"""
    text = project.read_text(encoding="utf-8")
    assert "\nsources:\n" in text
    project.write_text(text.replace("\nsources:\n", f"\nsources:\n{odd}"), encoding="utf-8")
    assert shell(folder, BUILD) == 0
    return folder


def shell(folder, script, server=None):
    # No proxy and no .curlrc, so that a request can reach only the recorder.
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder), "OPENMETADATA_TOKEN": "abc"}
    if server:
        url = f"http://127.0.0.1:{server.server_port}"
        environ |= {"MARQUEZ_URL": url, "OPENMETADATA_URL": url}
    done = subprocess.run(["sh", "-c", script], cwd=folder, env=environ, timeout=60, check=False)
    return done.returncode


def lines(folder):
    return (folder / "events.jsonl").read_bytes().splitlines()


def test_marquez_gets_each_event_unchanged_and_in_order(folder, server):
    assert shell(folder, SEND + TO_MARQUEZ, server) == 0
    assert any(b"$HOME" in line for line in lines(folder))
    head = "/api/v1/lineage", "application/json", None
    assert server.requests == [(*head, line) for line in lines(folder)]


def test_openmetadata_gets_only_run_events_and_its_model_takes_them(folder, server, openmetadata):
    assert shell(folder, SEND + TO_OPENMETADATA, server) == 0
    runs = [line for line in lines(folder) if b'"runId"' in line]
    head = "/api/v1/openlineage/lineage", "application/json", "Bearer abc"
    assert server.requests == [(*head, line) for line in runs]
    assert openmetadata({"sent": b"\n".join(runs)}) == {"sent": []}


@pytest.mark.parametrize("command", [TO_MARQUEZ, TO_OPENMETADATA], ids=["marquez", "openmetadata"])
def test_a_refused_event_stops_the_sending_and_fails(folder, server, command):
    server.status = 400
    assert shell(folder, SEND + command, server) != 0
    assert len(server.requests) == 1

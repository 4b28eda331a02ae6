"""The harness's own guards and its command."""

import json
import os
import subprocess
import sys

import pytest

from oracle.server import harness, toolchain
from oracle.server.toolchain import ToolchainError
from tests.oracle.server.support import patch, upsert
from tests.oracle.support import ROOT, write
from tests.support import posix_only

LISTENER = """
class Listener {
  public static void main(String[] arguments) throws Exception {
    new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress()).close();
  }
}
"""


def test_the_command_ingests_files_in_order_and_prints_the_catalog(tmp_path):
    topic = "urn:li:dataset:(urn:li:dataPlatform:kafka,注文,PROD)"
    rename = [{"op": "add", "path": "/name", "value": "new"}]
    as_text = {"aspect": {"contentType": "application/json", "value": '{"description": "kept"}'}}
    first = [upsert(topic, "datasetProperties", {}) | as_text]
    second = [patch(topic, "datasetProperties", rename), upsert(topic, "status", {"removed": 1})]
    files = [write(tmp_path / f"{n}.json", json.dumps(d)) for n, d in enumerate([first, second])]
    # Without site-packages, the exporter cannot be imported.
    command = [sys.executable, "-S", "-m", "oracle.server", *files]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
    catalog = json.loads(done.stdout)
    properties = {"description": "kept", "name": "new", "tags": []}
    assert catalog["aspects"] == {topic: {"datasetProperties": properties}}
    assert [refusal["aspect"] for refusal in catalog["refused"]] == ["status"]
    assert done.returncode == 1


def test_a_run_that_opens_a_socket_fails(tmp_path):
    source = write(tmp_path / "Listener.java", LISTENER)
    with pytest.raises(ToolchainError, match="the harness loaded"):
        harness.run_offline(toolchain.find_jdk() / "java", source, folder=tmp_path)


def test_a_lint_warning_fails_the_compilation(tmp_path):
    source = write(tmp_path / "Raw.java", "class Raw { java.util.List list; }")
    with pytest.raises(ToolchainError, match="rawtypes"):
        toolchain.compile_java(toolchain.find_jdk(), str(tmp_path), [source], tmp_path)


def test_a_jar_with_other_bytes_is_refused(tmp_path):
    write(tmp_path / "client-1.jar", "other bytes")
    with pytest.raises(ToolchainError, match="has the SHA-256"):
        toolchain.fetch_jar("example:client:1", "0" * 64, tmp_path)


def test_without_maven_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolchainError, match="install maven"):
        toolchain.fetch_jar("example:client:1", "0" * 64, tmp_path)


@posix_only
def test_the_first_jdk_that_is_recent_enough_is_taken(tmp_path, monkeypatch):
    scripts = {"old": "echo javac 1.8.0_402", "stub": "exit 1", "new": "echo javac 21.0.2"}
    for name, script in scripts.items():
        write(tmp_path / name / "bin/javac", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "old"))
    monkeypatch.setenv("PATH", str(tmp_path / "stub/bin"))
    with pytest.raises(ToolchainError, match="no JDK 17 or later"):
        toolchain.find_jdk()
    monkeypatch.setenv("PATH", str(tmp_path / "new/bin"), prepend=os.pathsep)
    assert toolchain.find_jdk() == (tmp_path / "new/bin").resolve()

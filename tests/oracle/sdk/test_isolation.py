"""The oracle's guards trip. Each has a control, which shows that the danger is real."""

import json
import socket

import pytest

from tests.oracle.support import ROOT, oracle, sdk_python, write

ISOLATE = "from oracle.sdk import isolation; isolation.isolate()\n"
ISOLATE_BUT_LOOPBACK = "from oracle.sdk import isolation; isolation.isolate(allow_loopback=True)\n"
PRINT_URN = (
    "from datahub.emitter.mce_builder import make_dataset_urn\n"
    "print(make_dataset_urn('kafka', 'Orders'))\n"
)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def connect(listener):
    return f"import socket; socket.socket().connect({listener.getsockname()})\n"


def was_reached(listener):
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


@pytest.mark.parametrize("prelude", ["", ISOLATE_BUT_LOOPBACK], ids=["unguarded", "loopback"])
def test_the_listener_can_be_reached(listener, prelude):
    assert sdk_python("-c", prelude + connect(listener)).returncode == 0
    assert was_reached(listener)


def test_the_guard_refuses_a_connection(listener):
    done = sdk_python("-c", ISOLATE + connect(listener))
    assert "the oracle refuses sockets: socket.connect" in done.stderr
    assert not was_reached(listener)


def test_the_guard_refuses_a_host_name_even_with_loopback_allowed(listener):
    by_name = f"import socket; socket.create_connection(('localhost', {listener.getsockname()[1]}))"
    done = sdk_python("-c", ISOLATE_BUT_LOOPBACK + by_name)
    assert "the oracle refuses sockets: socket.getaddrinfo" in done.stderr
    assert not was_reached(listener)


def test_a_swallowed_refusal_still_fails_the_run(listener):
    swallow = f"try: {connect(listener)}except Exception: print('swallowed')\n"
    done = sdk_python("-c", ISOLATE + swallow + "isolation.require_no_socket_was_refused()")
    assert done.stdout == "swallowed\n"
    assert "something reached for a socket" in done.stderr


def test_without_the_scrub_the_sdk_lowers_names():
    done = sdk_python("-c", PRINT_URN, DATAHUB_DATASET_URN_TO_LOWER="true")
    assert ",orders," in done.stdout


def test_the_scrub_keeps_case_and_drops_every_setting():
    settings = "{k: v for k, v in os.environ.items() if k.startswith('DATAHUB_')}"
    program = f"{ISOLATE}{PRINT_URN}import json, os; print(json.dumps({settings}))"
    done = sdk_python("-c", program, DATAHUB_DATASET_URN_TO_LOWER="true", DATAHUB_DEBUG="true")
    urn, left = done.stdout.splitlines()
    assert ",Orders," in urn
    assert json.loads(left) == {
        "DATAHUB_DATASET_URN_TO_LOWER": "false",
        "DATAHUB_TELEMETRY_ENABLED": "false",
    }


def test_a_scrub_after_the_import_is_refused():
    done = sdk_python("-c", "import datahub\n" + ISOLATE)
    assert "imported before the environment was scrubbed" in done.stderr


def judge_with_path(folder, path):
    options = ["--corpus", folder, "--exports", folder, "--report", folder / "report"]
    return oracle("judge", *options, PYTHONPATH=str(path))


def test_our_package_must_be_absent(tmp_path):
    done = judge_with_path(tmp_path, ROOT / "src")
    assert done.returncode == 2
    assert "streamt_datahub can be imported here" in done.stderr


def test_another_sdk_version_is_refused(tmp_path):
    write(
        tmp_path / "acryl_datahub-1.7.1.dist-info/METADATA", "Name: acryl-datahub\nVersion: 1.7.1"
    )
    done = judge_with_path(tmp_path, tmp_path)
    assert done.returncode == 2
    assert "1.7.0 is required; installed: 1.7.1" in done.stderr

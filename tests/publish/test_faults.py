"""Each fault gives one clear line, never the token, and a state that the next publish repairs."""

import json
import signal
import socket
import ssl
import subprocess
import threading
from email.utils import formatdate

import pytest
import trustme

from oracle.standin.catalog import Catalog
from oracle.standin.server import Reply, serving
from streamt_datahub.publish import server
from tests.publish.support import NEVER_RETIRED, TOKEN, model, topic
from tests.support import STREAMT, posix_only

PAGE = b"<!doctype html><html><title>Sign in</title></html>"
ECHO = {"message": f"bad header\n'Authorization: Bearer {TOKEN}'\x1b[2J"}
# A reply, and the code and the words of the line that it gives.
FAULTS = {
    "401": (Reply(401, ECHO), "bad-token", "refused the token (401); put a valid one in"),
    "403": (Reply(403, ECHO), "forbidden", "403 (bad header 'Authorization: Bearer ***'\\u001b"),
    "404": (Reply(404, PAGE), "bad-server", "with /api/gms added"),
    "400": (Reply(400, PAGE), "refused", "with 400; its log, or its proxy's, says why"),
    "422": (Reply(422, {"message": "Invalid urn"}), "refused", "with 422 (Invalid urn); correct"),
    "429": (Reply(429), "server-error", "answered 429, also to 4 retries"),
    "500": (Reply(500, ECHO), "server-error", "answered 500 (bad header"),
    "503": (Reply(503, PAGE), "server-error", "answered 503, also to 4 retries"),
    "long wait": (Reply(429, b"", {"Retry-After": "3600"}), "server-error", "wait 3,600 s"),
    "cut": (Reply(None), "unreachable", "the connection was cut"),
    "html": (Reply(200, PAGE, {"Content-Type": "text/html"}), "bad-server", "is a web page"),
}
# Which request is the first to fail.
STAGES = {
    "version": lambda request: True,
    "reading": lambda request: "/dataset/" in request.path,
    "sending": lambda request: any(each["entityType"] == "dataJob" for each in request.proposals),
}


@pytest.fixture
def changed(team):
    """A team that has published one version, and is about to publish another."""
    team.write(model("kept", tags=["pii"]), model("old", description="Text."))
    team.publish()
    team.before = team.facts()
    team.write(model("kept", tags=["gold"]), model("new", description="Text.", owner="pay"))
    return team


def fail_from(team, is_first, reply):
    """Answer every request from some point on with `reply()`. Gives the list of those requests."""
    fired = []

    def intercept(request):
        if fired or is_first(request):
            fired.append(request)
            return reply()
        return None

    team.server.intercept = intercept
    return fired


def hang(reached, released):
    reached.set()
    released.wait(300)
    return Reply(None)


def assert_repairs(team):
    """The next publish undoes whatever was sent, so the record must have covered it."""
    team.server.intercept = lambda request: None
    team.write(model("kept", tags=["pii"]), model("old", description="Text."))
    team.publish()
    assert {each[1] for each in team.facts() - team.before} <= NEVER_RETIRED
    assert not team.before - team.facts()
    team.publish("--check")


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gives_one_line_and_is_repaired(changed, name, stage):
    reply, code, words = FAULTS[name]
    fired = fail_from(changed, STAGES[stage], lambda: reply)
    line = changed.failure()
    assert line.startswith(f"ERROR: {code} DATAHUB_GMS_URL: ")
    assert words in line
    assert len(fired) == (5 if "retries" in line else 1)
    assert_repairs(changed)


def test_a_failure_in_json_keeps_the_plan(changed):
    fail_from(changed, STAGES["sending"], lambda: Reply(403, ECHO))
    result = changed.publish(status=1)
    assert (result["status"], result["errors"][0]["code"]) == ("error", "forbidden")
    assert result["data"]["create"]


@pytest.mark.parametrize(("token", "words"), [("wrong", "refused the"), (None, "wants a")])
def test_a_wrong_or_missing_token(changed, token, words):
    assert f"the server {words} token (401)" in changed.failure(DATAHUB_GMS_TOKEN=token)


def test_a_busy_server_is_retried_with_backoff_or_when_it_says(changed, waits):
    past = formatdate(0, usegmt=True)
    replies = [Reply(502), Reply(429, b"", {"Retry-After": "7"}), Reply(504)]
    replies += [Reply(503, b"", {"Retry-After": past}), None, Reply(500, b"", {"Retry-After": "?"})]
    changed.server.intercept = lambda request: replies.pop(0) if replies else None
    changed.publish()
    assert waits == [1, 7, 4, 0, 1]
    changed.publish("--check")


@pytest.mark.parametrize("version", ["v1.0.0", "v1.7.0"])
def test_a_batch_that_was_stored_and_answered_with_an_error_may_be_sent_again(team, version):
    team.server.catalog.version, repeated = version, []

    def fail_once(request):
        if request.proposals and request not in repeated:
            repeated.append(request)
            team.server.answer(request)
            return Reply(504)
        return None

    team.server.intercept = fail_once
    for labels in ({"tags": ["pii"], "owner": "pay", "description": "Text."}, {}):
        team.write(model("clean", **labels))
        team.publish()
    assert len(repeated) == 6
    assert not {"globalTags", "ownership", "datasetProperties"} & {each[1] for each in team.facts()}


def test_a_timeout(changed, monkeypatch):
    reached, released = threading.Event(), threading.Event()

    def shorten_the_next_wait(request):
        if request.proposals:
            monkeypatch.setattr(server, "TIMEOUT_SECONDS", 0.05)
        return "platformResource/" in request.path and server.TIMEOUT_SECONDS < 1

    fail_from(changed, shorten_the_next_wait, lambda: hang(reached, released))
    line = changed.failure()
    assert reached.wait(300)
    released.set()
    monkeypatch.setattr(server, "TIMEOUT_SECONDS", 60)
    assert line.startswith("ERROR: unreachable DATAHUB_GMS_URL: no answer came in 0.05 s")
    assert_repairs(changed)


def test_an_answer_that_is_cut_short(changed):
    reply = Reply(200, b"[", {"Content-Length": "99", "Connection": "close"})
    fired = fail_from(changed, STAGES["reading"], lambda: reply)
    assert ("the connection was cut" in changed.failure(), len(fired)) == (True, 1)


@pytest.mark.parametrize("answer", [{}, "ok", [1], {"noCode": "false"}])
@pytest.mark.parametrize("stage", ["version", "reading"])
def test_json_that_is_not_datahubs(changed, stage, answer):
    fired = fail_from(changed, STAGES[stage], lambda: Reply(200, answer))
    assert (changed.failure().startswith("ERROR: bad-server "), len(fired)) == (True, 1)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_the_token_follows_no_redirect(changed, status):
    with serving(Catalog()) as elsewhere:
        moved = Reply(status, b"", {"Location": f"{elsewhere.url}/config"})
        fired = fail_from(changed, STAGES["sending"], lambda: moved)
        assert f"the server redirects ({status})" in changed.failure()
    assert (len(fired), elsewhere.requests) == (1, [])
    assert_repairs(changed)


@pytest.mark.parametrize("aspect", ["globalTags", "datasetProperties", "platformResourceInfo"])
def test_a_proposal_that_is_skipped_in_silence_is_named(changed, aspect):
    skipped = []

    def skip(request):
        if not request.proposals:
            return None
        skipped.extend(each for each in request.proposals if each["aspectName"] == aspect)
        changed.server.catalog.ingest(each for each in request.proposals if each not in skipped)
        return Reply(200, {"value": "success"})

    changed.server.intercept = skip
    line = changed.failure()
    assert line.startswith("ERROR: not-arrived server: the server reported success, and ")
    assert skipped
    assert all(f"{aspect} of {each['entityUrn']}" in line for each in skipped)
    assert_repairs(changed)


def test_a_server_that_claims_a_newer_version_than_it_has_is_found_out(team):
    team.write(raw={"tags": ["pii"]})
    newer, team.server.catalog.version = Reply(200, Catalog().config()), "v1.0.0"
    team.server.intercept = lambda request: newer if request.path == "/config" else None
    assert f"1 aspect did not arrive: globalTags of {topic('raw')};" in team.failure()


@posix_only
def test_ctrl_c(changed):
    reached, released = threading.Event(), threading.Event()
    fail_from(changed, STAGES["sending"], lambda: hang(reached, released))
    with subprocess.Popen(
        [*STREAMT, "datahub", "publish", "--output=json"],
        cwd=changed.folder,
        env=changed.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell has background jobs ignore the signal, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert reached.wait(300)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=300)
    released.set()
    assert stderr == b"ERROR: interrupted server: stopped by Ctrl-C; publish again to finish\n"
    assert (process.returncode, json.loads(stdout)["status"]) == (1, "error")
    assert_repairs(changed)


def test_a_port_where_nothing_listens(changed):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        line = changed.failure(f"--server=http://127.0.0.1:{unused.getsockname()[1]}")
    assert line.startswith("ERROR: unreachable --server: cannot reach the server: ")


def test_https_to_a_port_that_does_not_speak_it(changed):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer_in_plain_text():
            with listener.accept()[0] as connection:
                connection.recv(2**16)
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        threading.Thread(target=answer_in_plain_text, daemon=True).start()
        line = changed.failure(f"--server=https://127.0.0.1:{listener.getsockname()[1]}")
    assert "TLS failed; check that this port speaks https" in line


def test_a_certificate_is_verified_and_a_private_authority_can_be_named(changed, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(bundle := str(tmp_path / "ca.pem"))
    with serving(Catalog(), TOKEN, context) as secure:
        option = f"--server={secure.url}"
        assert "certificate is not trusted" in changed.failure(option)
        assert "does not exist" in changed.failure(option, REQUESTS_CA_BUNDLE=bundle + "x")
        assert secure.requests == []
        changed.publish(option, REQUESTS_CA_BUNDLE=bundle)
        changed.publish(option, "--check", SSL_CERT_FILE=bundle)


def test_a_batch_keeps_to_the_limit_in_bytes(team, monkeypatch):
    monkeypatch.setattr(server, "BATCH_BYTES", 5_000)
    team.write(*(model(f"m{n}", description="é" * 200) for n in range(5)))
    team.publish()
    sizes = [len(each.body) for each in team.server.requests if each.proposals]
    assert len(sizes) > 5
    assert max(sizes) < 5_100


def test_a_403_names_the_privilege_that_is_needed(changed):
    fail_from(changed, lambda request: request.proposals, lambda: Reply(403))
    assert "the Admin role, or a policy with Edit Entity on all types" in changed.failure()


def limit_size(team, most):
    team.server.intercept = lambda request: Reply(413, PAGE) if len(request.body) > most else None


def test_after_a_413_reads_and_writes_go_in_smaller_batches(team):
    team.write(*(model(f"m{n}") for n in range(30)))
    limit_size(team, 4_000)
    team.publish()
    assert 0 < sum(len(each.body) > 4_000 for each in team.server.requests) < 10
    team.publish("--check")


def test_one_proposal_that_is_too_large_is_named(team):
    team.write(model("clean", description="x" * 5_000))
    limit_size(team, 4_000)
    assert f"413 to datasetProperties of {topic('clean')} alone" in team.failure()

"""Where the server and the token come from, and where the token may never go."""

import pytest

from oracle.standin.catalog import Catalog
from oracle.standin.server import Reply, serving
from streamt_datahub.publish.address import Address, address_warnings
from tests.publish.support import TOKEN

UNSET = {"DATAHUB_GMS_URL": None, "DATAHUB_GMS_TOKEN": None}


@pytest.fixture(autouse=True)
def project(team):
    team.write()


@pytest.fixture
def other():
    with serving(Catalog()) as stand_in:
        yield stand_in


def save(team, url, token=TOKEN):
    (team.home / ".datahubenv").write_text(f"gms:\n  server: {url}\n  token: {token}\n")


def tokens(stand_in):
    return {each.headers.get("authorization") for each in stand_in.requests}


@pytest.mark.parametrize("url", [None, ""])
def test_there_is_no_default_server(team, url):
    assert team.failure(DATAHUB_GMS_URL=url).startswith("ERROR: bad-server --server: no server")


def test_the_option_wins_over_the_environment_and_that_over_the_file(team, other):
    save(team, other.url, "stale")
    team.publish()
    team.publish(f"--server={team.server.url}/", DATAHUB_GMS_URL=other.url)
    assert (tokens(team.server), other.requests) == ({f"Bearer {TOKEN}"}, [])


def test_the_file_alone_is_enough(team):
    save(team, f"{team.server.url}/")
    team.publish(**UNSET)
    team.publish(f"--server={team.server.url}", **UNSET)


def test_the_files_token_goes_only_to_the_files_server(team, other):
    save(team, team.server.url)
    team.publish(f"--server={other.url}", **UNSET)
    team.publish(DATAHUB_GMS_URL=other.url, DATAHUB_GMS_TOKEN=None)
    assert tokens(other) == {None}


@pytest.mark.parametrize("text", ["gms: {token: %s", "%s", "gms: %s", "gms: {token: [%s]}", "\0%s"])
def test_a_broken_file_is_named_and_not_quoted(team, text):
    (team.home / ".datahubenv").write_text(text % TOKEN)
    assert team.failure(**UNSET).startswith("ERROR: bad-server ~/.datahubenv: this is not YAML")
    team.publish()  # It is not read unless it is needed.


def test_a_line_break_after_the_token_is_dropped(team):
    team.publish(DATAHUB_GMS_TOKEN=f"{TOKEN}\r\n")


@pytest.mark.parametrize("token", [f"{TOKEN}\nX-More: 1", f"Bearer {TOKEN}", f"{TOKEN}é"])
def test_a_token_that_cannot_be_a_header_is_refused(team, token):
    line = team.failure(DATAHUB_GMS_TOKEN=token)
    assert (line.startswith("ERROR: bad-token DATAHUB_GMS_TOKEN: "), team.server.requests) == (
        True,
        [],
    )


@pytest.mark.parametrize(
    "url",
    [
        f"http://ann:{TOKEN}@HOST",
        f"http://{TOKEN}@HOST",
        f"http://ann:{TOKEN}/x@HOST",
        f"ann:{TOKEN}@HOST",
        f"http://HOST?token={TOKEN}",
        f"http://HOST#{TOKEN}",
        "HOST",
        "ftp://HOST",
        "http://HOST/a b",
        "http://[HOST",
        "http://",
        "",
    ],
)
def test_a_url_with_a_secret_or_of_another_form_is_refused(team, url):
    line = team.failure("--server", url.replace("HOST", team.server.url.removeprefix("http://")))
    assert (line.startswith("ERROR: bad-server --server: "), team.server.requests) == (True, [])


def test_a_base_path_is_kept(team):
    fired = []

    def behind_the_frontend(request):
        fired.append(request.path.startswith("/api/gms/"))
        return team.server.answer(request._replace(path=request.path.removeprefix("/api/gms")))

    team.server.intercept = behind_the_frontend
    team.publish(f"--server={team.server.url}/api/gms")
    assert set(fired) == {True}


def test_netrc_is_not_read(team):
    (team.home / ".netrc").write_text("default login ann password other\n")
    team.publish(NETRC=str(team.home / ".netrc"))
    assert tokens(team.server) == {f"Bearer {TOKEN}"}


def test_plain_http_never_goes_through_a_proxy(team, other):
    team.publish(HTTP_PROXY=other.url, http_proxy=other.url, ALL_PROXY=other.url)
    assert other.requests == []


def test_https_goes_through_a_proxy_which_sees_no_token_and_whose_password_is_not_shown(
    team, other
):
    other.intercept = lambda request: Reply(407)
    proxy = other.url.replace("//", "//ann:hunter2@")
    line = team.failure(f"--server={team.server.url.replace('http', 'https')}", HTTPS_PROXY=proxy)
    assert ("correct HTTPS_PROXY" in line, "hunter2" in line) == (True, False)
    assert ([each.method for each in other.requests], tokens(other)) == (["CONNECT"], {None})


@pytest.mark.parametrize(
    ("url", "token", "warns"),
    [
        ("http://datahub.example", TOKEN, True),
        ("HTTP://192.0.2.1:8080", TOKEN, True),
        ("http://localhost.example", TOKEN, True),
        ("http://datahub.example", None, False),
        ("https://datahub.example", TOKEN, False),
        ("http://LocalHost:8080", TOKEN, False),
        ("http://[::1]:8080", TOKEN, False),
    ],
)
def test_a_token_over_plain_http_to_another_machine_gets_a_warning(url, token, warns):
    address = Address(url, token, "--server")  # Nothing connects to it.
    assert [each.code for each in address_warnings(address)] == ["unencrypted-token"] * warns
    assert TOKEN not in repr(address)

"""Finds the server and its token, and refuses those that could leak a secret.

No message quotes either. An error's location says where the value came from.
"""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import yaml

from streamt_datahub.base.errors import Diagnostic
from streamt_datahub.base.system import os_cause
from streamt_datahub.publish.errors import PublishError

_URL_VARIABLE = "DATAHUB_GMS_URL"
_TOKEN_VARIABLE = "DATAHUB_GMS_TOKEN"
_FILE = "~/.datahubenv"


@dataclass(frozen=True)
class Address:
    # Without a slash at the end.
    url: str
    token: str | None = field(repr=False)
    # The option, variable or file that gave the URL.
    origin: str


def find_address(option: str | None) -> Address:
    """Find the server and the token: in --server, else the environment, else ~/.datahubenv."""
    url, origin = option, "--server"
    if url is None:
        url, origin = os.environ.get(_URL_VARIABLE) or None, _URL_VARIABLE
    token = _checked_token(os.environ.get(_TOKEN_VARIABLE, ""), _TOKEN_VARIABLE)
    saved_url, saved_token = _read_file() if url is None or token is None else ("", "")
    if url is None:
        if not saved_url:
            problem = f"no server is set; give --server URL, or set {_URL_VARIABLE}"
            raise PublishError("bad-server", "--server", problem)
        url, origin = saved_url, _FILE
    url = _checked_url(url, origin)
    # The file's token is for the file's server, and must not go to another.
    if token is None and url == saved_url.strip().rstrip("/"):
        token = _checked_token(saved_token, _FILE)
    return Address(url, token, origin)


def _read_file() -> tuple[str, str]:
    """The server and the token that `datahub init` saved, with "" for one that is missing."""
    try:
        with open(os.path.expanduser(_FILE), "rb") as file:
            document = yaml.safe_load(file) or {}
        saved = document.get("gms") or {}
        url, token = saved.get("server") or "", saved.get("token") or ""
        if isinstance(url, str) and isinstance(token, str):
            return url, token
    except FileNotFoundError:
        return "", ""
    except OSError as error:
        raise PublishError("bad-server", _FILE, f"cannot read it: {os_cause(error)}") from None
    except (yaml.YAMLError, AttributeError, ValueError):
        pass
    problem = "this is not YAML of the form `gms: {server: URL, token: TOKEN}`"
    raise PublishError("bad-server", _FILE, f"{problem}; write it again with `datahub init`")


def _checked_url(text: str, origin: str) -> str:
    url = text.strip().rstrip("/")
    if "@" in url:
        problem = f"the URL holds a user or a password; put a token in {_TOKEN_VARIABLE} instead"
    elif not _is_base_url(url):
        problem = (
            "this must be a URL with no query, such as http://localhost:8080 or "
            "https://datahub.example.com/api/gms"
        )
    else:
        return url
    raise PublishError("bad-server", origin, problem)


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and not re.search(r"[\s?#\\]", url)


def _checked_token(text: str, origin: str) -> str | None:
    token = text.strip()  # A secret that is kept in a file usually ends in a line break.
    if re.search("[^!-~]", token):
        problem = "the token holds a space, a line break or a character that is not ASCII"
        raise PublishError("bad-token", origin, f"{problem}; give it alone, without `Bearer`")
    return token or None


def address_warnings(address: Address) -> list[Diagnostic]:
    parts = urlsplit(address.url)
    if not address.token or parts.scheme == "https" or _is_this_machine(parts.hostname or ""):
        return []
    message = "the token goes to another machine unencrypted; use an https URL"
    return [Diagnostic(address.origin, "unencrypted-token", message)]


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

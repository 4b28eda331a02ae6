"""The oracle's surroundings: a scrubbed environment, no sockets, the pinned SDK, nothing of ours.

This module imports the SDK only after the scrub, because the SDK reads its settings on import.
"""

import atexit
import importlib.metadata
import importlib.util
import ipaddress
import os
import shutil
import sys
import tempfile
from typing import Any

SDK_VERSION = "1.7.0"
OUR_PACKAGES = ("streamt_datahub", "streamt_conformance")

# Audit events that reach for a peer or a name server, and where their arguments hold the address.
_ADDRESS_ARGUMENT = {
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
    "socket.gethostbyaddr": 0,
    "socket.getnameinfo": 0,
}

# The SDK swallows many exceptions, so each refusal is also kept here and fails the run at its end.
_refused_sockets: list[str] = []


class IsolationError(Exception):
    """The oracle's verdict would not be worth trusting here."""


def isolate(*, allow_loopback: bool = False) -> None:
    """Prepare this process for the SDK. Call it once, before anything imports `datahub`."""
    if "datahub" in sys.modules:
        raise IsolationError("the SDK was imported before the environment was scrubbed")
    _scrub_environment()
    guard_sockets(allow_loopback)
    require_our_packages_absent()
    _require_pinned_sdk()


def require_no_socket_was_refused() -> None:
    if _refused_sockets:
        raise IsolationError(f"something reached for a socket: {_refused_sockets[0]}")


def _scrub_environment() -> None:
    for name in list(os.environ):
        if name.upper().startswith("DATAHUB_"):
            del os.environ[name]
    os.environ["DATAHUB_DATASET_URN_TO_LOWER"] = "false"
    os.environ["DATAHUB_TELEMETRY_ENABLED"] = "false"
    # A developer's ~/.datahubenv names a real server and holds its token.
    home = tempfile.mkdtemp(prefix="oracle-home-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    os.environ["HOME"] = os.environ["USERPROFILE"] = home


def guard_sockets(allow_loopback: bool) -> None:
    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _ADDRESS_ARGUMENT:
            return
        address = arguments[_ADDRESS_ARGUMENT[event]]
        if allow_loopback and is_loopback(address):
            return
        _refused_sockets.append(f"{event} {address!r}")
        raise IsolationError(f"the oracle refuses sockets: {_refused_sockets[-1]}")

    sys.addaudithook(refuse)


def is_loopback(address: Any) -> bool:
    """Whether a host, or a (host, port) pair, is a literal loopback address. Names never are."""
    host = address[0] if isinstance(address, tuple) else address
    try:
        return isinstance(host, str) and ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def require_our_packages_absent() -> None:
    for package in OUR_PACKAGES:
        if importlib.util.find_spec(package):
            raise IsolationError(f"{package} can be imported here; only files may cross")


def _require_pinned_sdk() -> None:
    try:
        version = importlib.metadata.version("acryl-datahub")
    except importlib.metadata.PackageNotFoundError:
        version = "none"
    if version != SDK_VERSION:
        raise IsolationError(f"acryl-datahub {SDK_VERSION} is required; installed: {version}")

    from datahub.emitter.mce_builder import make_dataset_urn_with_platform_instance

    urn = make_dataset_urn_with_platform_instance("kafka", "Orders", "Main", "PROD")
    if ",Main.Orders," not in urn:
        raise IsolationError(f"the SDK does not preserve case: {urn}")

"""Speaks DataHub's REST interface: asks for its version, reads aspects and sends proposals.

No message quotes an exception of the HTTP library, whose text may hold a URL or a header.
"""

import json
import os
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import requests
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from streamt_datahub.base.system import os_cause
from streamt_datahub.base.text import escape, quote, shorten
from streamt_datahub.datahub import ids
from streamt_datahub.datahub.plain import Json
from streamt_datahub.publish.address import Address
from streamt_datahub.publish.errors import PublishCode, PublishError
from streamt_datahub.version import __version__

TIMEOUT_SECONDS = 60.0
# The wait before each retry, unless the server names one.
BACKOFF_SECONDS = (1.0, 2.0, 4.0, 8.0)
# The limit of the official emitter, and less than the 10 MB that DataHub's frontend passes on.
BATCH_LENGTH = 200
BATCH_BYTES = 8 * 2**20

_LONGEST_WAIT_SECONDS = 300
_OLDEST_VERSION = (0, 15)
_FIRST_WITH_SLOTS = (1, 3)
_NO_RUN = "no-run-id-provided"
_PRIVILEGES = (
    "the token's user needs the Admin role, or a policy with Edit Entity on all types of entity; "
    "the Editor role may not write assertions, platforms or the record of a publish"
)
_WHICH_URL = "give the URL of DataHub's metadata service (GMS), or of its UI with /api/gms added"


class AspectKey(NamedTuple):
    urn: str
    aspect: str


class StoredAspect(NamedTuple):
    value: Json
    # What a conditional write must name, if the server says.
    version: str | None
    # Whether a run of DataHub's ingestion wrote it last, and not a person or a publish.
    is_from_ingest: bool


class Version(NamedTuple):
    name: str
    # Whether the server applies a patch that replaces one flow's tags or owners.
    has_slots: bool


class _Item(NamedTuple):
    """A question or a proposal, as JSON."""

    urn: str
    aspect: str
    text: str


class _TooLargeError(Exception):
    """The server, or a proxy before it, answered 413."""


class Server:
    """`progress` is given a line that says what is being waited for."""

    def __init__(self, address: Address, progress: Callable[[str], None]) -> None:
        self._address, self._progress = address, progress
        # It shrinks when a request is too large for the server.
        self._most_bytes = BATCH_BYTES
        self._session = session = requests.Session()
        # Otherwise .netrc would replace the token, and a proxy could read it from plain http.
        session.trust_env = False
        if address.url.lower().startswith("https:"):
            session.proxies = requests.utils.get_environ_proxies(address.url)
            bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
            if bundle and not os.path.exists(bundle):
                problem = "REQUESTS_CA_BUNDLE or SSL_CERT_FILE names a file that does not exist"
                raise self._error("unreachable", problem)
            session.verify = bundle or True
        session.headers["Content-Type"] = "application/json"
        session.headers["User-Agent"] = f"streamt-datahub/{__version__}"
        session.headers["X-RestLi-Protocol-Version"] = "2.0.0"
        if address.token:
            session.headers["Authorization"] = f"Bearer {address.token}"

    def close(self) -> None:
        self._session.close()

    def version(self, stated: str | None = None) -> Version:
        """Ask for the version, and refuse one that is too old. `stated` serves if it has none."""
        config = self._request("/config")
        if _member(config, "noCode") != "true":
            raise self._not_datahub()
        name = self._safe(str(_member(config, "versions", "acryldata/datahub", "version")), 40)
        # DataHub Cloud has numbers of its own.
        if _member(config, "datahub", "serverEnv") not in (None, "", "core"):
            return Version(name, has_slots=True)
        if stated and not version_numbers(name):
            name = stated
        if not (numbers := version_numbers(name)):
            problem = f"the server's version is {quote(name)}, so its patches cannot be chosen"
            fix = "say which release it was built from, as in --server-version 1.3"
            raise self._error("old-server", f"{problem}; {fix}")
        if numbers < _OLDEST_VERSION:
            problem = f"this is DataHub {name}, and publish needs 0.15 or later; upgrade it"
            raise self._error("old-server", problem)
        return Version(name, numbers >= _FIRST_WITH_SLOTS)

    def read(self, keys: Iterable[AspectKey]) -> dict[AspectKey, StoredAspect]:
        """Each aspect that the server has."""
        questions: dict[str, dict[str, Json]] = {}
        for urn, aspect in sorted(keys):
            entities = questions.setdefault(ids.entity_type(urn), {})
            entities.setdefault(urn, {"urn": urn})[aspect] = {}
        found: dict[AspectKey, StoredAspect] = {}
        done, total = 0, sum(map(len, questions.values()))
        for entity_type, entities in questions.items():
            path = f"/openapi/v3/entity/{entity_type}/batchGet?systemMetadata=true"
            items = [_Item(urn, "", json.dumps(each)) for urn, each in entities.items()]
            self._progress(f"Reading: {done:,} of {total:,} entities")
            for length, answer in self._post_batches(path, "[", items, "]"):
                found.update(self._aspects(answer))
                done += length
                self._progress(f"Reading: {done:,} of {total:,} entities")
        return found

    def _aspects(self, entities: Any) -> Iterator[tuple[AspectKey, StoredAspect]]:
        """An entity that the server lacks is left out of its answer, or is a bare URN."""
        if not isinstance(entities, list):
            raise self._not_datahub()
        for entity in entities:
            if not isinstance(urn := _member(entity, "urn"), str):
                raise self._not_datahub()
            for name in entity:
                if isinstance(value := _member(entity, name, "value"), dict):
                    version = _member(entity, name, "systemMetadata", "version")
                    run = _member(entity, name, "systemMetadata", "runId") or _NO_RUN
                    aspect = StoredAspect(value, str(version) if version else None, run != _NO_RUN)
                    yield AspectKey(urn, name), aspect

    def send(self, proposals: Sequence[Json]) -> None:
        """Send proposals in order. Each batch is stored before the server answers."""
        path, items = "/aspects?action=ingestProposalBatch", list(map(_as_item, proposals))
        self._progress(f"Sending: 0 of {len(items):,} proposals")
        done = 0
        for length, _ in self._post_batches(path, '{"proposals": [', items, '], "async": "false"}'):
            done += length
            self._progress(f"Sending: {done:,} of {len(items):,} proposals")

    def _post_batches(
        self, path: str, start: str, items: Sequence[_Item], end: str
    ) -> Iterator[tuple[int, Any]]:
        """Post items in order, and give the length of each batch with its answer."""
        done = 0
        while batch := _first_batch(items[done : done + BATCH_LENGTH], self._most_bytes):
            body = start + ", ".join(each.text for each in batch) + end
            try:
                answer = self._request(path, body)
            except _TooLargeError:
                if len(batch) == 1:
                    raise self._too_large(batch[0], len(body)) from None
                self._most_bytes = sum(len(each.text) for each in batch) // 2
            else:
                done += len(batch)
                yield len(batch), answer

    def _too_large(self, item: _Item, size: int) -> PublishError:
        what = f"{item.aspect or 'a read'} of {item.urn}"
        problem = f"the server answered 413 to {what} alone, a request of {size:,} bytes"
        fix = "raise the limit on a request's size in the proxy before DataHub"
        return self._error("refused", f"{problem}; {fix}")

    def _request(self, path: str, body: str | None = None) -> Any:
        """Every request can be repeated without harm, so a busy or failing server is retried."""
        response = self._exchange(path, body)
        for backoff in BACKOFF_SECONDS:
            if response.status_code != 429 and response.status_code < 500:
                break
            wait = _retry_after(response, backoff)
            if wait > _LONGEST_WAIT_SECONDS:
                problem = f"the server is busy, and asks to wait {wait:,.0f} s; publish again later"
                raise self._error("server-error", problem)
            self._progress(f"The server answered {response.status_code}; retrying in {wait:.0f} s")
            time.sleep(wait)
            response = self._exchange(path, body)
        try:
            answer = json.loads(response.content)
        except (ValueError, RecursionError):
            answer = None
        if response.status_code == 413 and body:
            raise _TooLargeError
        if response.status_code != 200:
            raise self._refusal(response.status_code, _member(answer, "message"))
        if answer is None:
            raise self._not_datahub()
        return answer

    def _exchange(self, path: str, body: str | None) -> requests.Response:
        try:
            return self._session.request(
                "GET" if body is None else "POST",
                self._address.url + path,
                data=body and body.encode(),
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except (OSError, HTTPError, ValueError) as error:
            raise self._error("unreachable", _connection_problem(error)) from None

    def _refusal(self, status: int, message: object) -> PublishError:
        said = f" ({self._safe(message, 400)})" if isinstance(message, str) and message else ""
        if status == 401:
            problem = "refused the token" if self._address.token else "wants a token"
            fix = "put a valid one in DATAHUB_GMS_TOKEN"
            return self._error("bad-token", f"the server {problem} (401); {fix}")
        if status == 403:
            return self._error("forbidden", f"the server answered 403{said}; {_PRIVILEGES}")
        if 300 <= status < 400:
            problem = f"the server redirects ({status}), and a redirect is never followed"
            return self._error("bad-server", f"{problem}; {_WHICH_URL}")
        if status == 429 or status >= 500:
            problem = f"the server answered {status}{said}, also to {len(BACKOFF_SECONDS)} retries"
            return self._error("server-error", f"{problem}; publish again when it is well")
        if status in (404, 405):
            return self._error("bad-server", f"the server answered {status}; {_WHICH_URL}")
        fix = "correct that, and publish again" if said else "its log, or its proxy's, says why"
        return self._error("refused", f"the server refused a request with {status}{said}; {fix}")

    def _not_datahub(self) -> PublishError:
        problem = "the answer is a web page, or other text that is not DataHub's"
        return self._error("bad-server", f"{problem}; {_WHICH_URL}")

    def _error(self, code: PublishCode, message: str) -> PublishError:
        return PublishError(code, self._address.origin, message)

    def _safe(self, text: str, length: int) -> str:
        """The server's own words on one line, without the token, which a proxy may echo."""
        if self._address.token:
            text = text.replace(self._address.token, "***")
        return escape(shorten(" ".join(text.split()), length))


def version_numbers(name: str) -> tuple[int, int] | None:
    found = re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})", name)
    return (int(found[1]), int(found[2])) if found else None


def _as_item(proposal: Json) -> _Item:
    """A proposal as Rest.li takes it."""
    aspect = proposal["aspect"]
    if "json" in aspect:
        aspect = {"contentType": "application/json", "value": json.dumps(aspect["json"])}
    text = json.dumps({**proposal, "aspect": aspect})
    return _Item(proposal["entityUrn"], proposal["aspectName"], text)


def _first_batch(items: Iterable[_Item], most_bytes: int) -> list[_Item]:
    """No batch changes one aspect twice, so nothing depends on the order inside a batch."""
    batch: dict[tuple[str, str], _Item] = {}
    for item in items:
        most_bytes -= len(item.text)
        if batch and (most_bytes < 0 or (item.urn, item.aspect) in batch):
            break
        batch[item.urn, item.aspect] = item
    return list(batch.values())


def _retry_after(response: requests.Response, default: float) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except (InvalidHeader, ValueError, OverflowError):
        return default


def _connection_problem(error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    root = causes[-1]
    if isinstance(error, requests.exceptions.ProxyError | requests.exceptions.InvalidSchema):
        return "the proxy did not connect; correct HTTPS_PROXY, or add the server to NO_PROXY"
    if isinstance(root, ssl.SSLCertVerificationError):
        fix = "for a private authority, name its certificate's file in REQUESTS_CA_BUNDLE"
        return f"the server's TLS certificate is not trusted, or is not for this host; {fix}"
    if isinstance(root, ssl.SSLError):
        return "TLS failed; check that this port speaks https, and any REQUESTS_CA_BUNDLE"
    if isinstance(root, TimeoutError):
        return f"no answer came in {TIMEOUT_SECONDS:g} s; check the server, and publish again"
    if isinstance(root, socket.gaierror):
        return "the server's name is not known; check the URL"
    if isinstance(error, ValueError):
        return "the server's URL, or the proxy's, is malformed; correct it"
    if isinstance(root, OSError) and root.errno and not isinstance(root, ConnectionResetError):
        return f"cannot reach the server: {os_cause(root)}; check the URL, and that DataHub runs"
    return "the connection was cut; check the server, and publish again"


def _member(value: Any, *keys: str) -> Any:
    """The value at a path of JSON objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value

"""Serves a Catalog over DataHub's REST interface on loopback, with any fault that a test wants."""

import json
import re
import socketserver
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple

from oracle.standin.catalog import Catalog
from oracle.standin.engines import Json, RefusedError

INGEST = "/aspects?action=ingestProposalBatch"
_READ = re.compile(r"/openapi/v3/entity/(\w+)/batchGet(\?systemMetadata=\w+)?")
_BATCH_LENGTH = 200
_BATCH_BYTES = 16 * 2**20


class Request(NamedTuple):
    method: str
    path: str
    # By name, in lower case.
    headers: Mapping[str, str]
    body: bytes

    @property
    def proposals(self) -> list[Json]:
        return list(json.loads(self.body)["proposals"]) if self.path == INGEST else []


class Reply(NamedTuple):
    """A body that is not bytes is sent as JSON. Without a status, the connection is cut."""

    status: int | None
    body: Any = b""
    headers: Mapping[str, str] = {}


@dataclass
class StandIn:
    catalog: Catalog
    token: str | None = None
    url: str = ""
    requests: list[Request] = field(default_factory=list)
    # Sees each request first. A reply that it gives is sent in place of the true one.
    intercept: Callable[[Request], Reply | None] = lambda request: None

    def answer(self, request: Request) -> Reply:
        try:
            return Reply(200, self._handle(request))
        except RefusedError as error:
            return Reply(error.status, {"message": str(error), "status": error.status})

    def _handle(self, request: Request) -> Any:
        if request[:2] == ("GET", "/config"):  # It needs no token.
            return self.catalog.config()
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            raise RefusedError(401, "Unauthorized to perform this action.")
        read = _READ.fullmatch(request.path)
        if request.method != "POST" or not (read or request.path == INGEST):
            raise RefusedError(404, "no such path")
        if request.headers.get("content-type") != "application/json":
            raise RefusedError(415, "the body must be JSON")
        body = json.loads(request.body)
        if read:
            return self.catalog.read(read[1], body, read[2] == "?systemMetadata=true")
        if request.headers.get("x-restli-protocol-version") != "2.0.0":
            raise RefusedError(400, "the protocol must be Rest.li 2.0.0")
        if body.keys() != {"proposals", "async"} or body["async"] != "false":
            raise RefusedError(400, "only synchronous batches are implemented")
        if len(body["proposals"]) > _BATCH_LENGTH or len(request.body) > _BATCH_BYTES:
            raise RefusedError(413, "the batch is too large")
        self.catalog.ingest(body["proposals"])
        return {"value": "success"}


@contextmanager
def serving(
    catalog: Catalog, token: str | None = None, tls: ssl.SSLContext | None = None
) -> Iterator[StandIn]:
    stand_in = StandIn(catalog, token)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def reply(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Request(self.command, self.path, headers, body)
            stand_in.requests.append(request)
            status, answer, more = stand_in.intercept(request) or stand_in.answer(request)
            if status is None:
                self.close_connection = True
                return
            content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": str(len(content))}
            for name, value in {**usual, **more}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_CONNECT = do_GET = do_POST = reply  # noqa: N815

        def log_message(self, *_: Any) -> None:
            pass

    # Not HTTPServer, which looks up its own host name.
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        stand_in.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield stand_in
        finally:
            server.shutdown()

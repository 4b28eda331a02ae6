"""A JSON server on loopback, which stands in for a service that DataHub's client talks to."""

import json
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler


@contextmanager
def serving(answer):
    """Yields the URL of a server that replies with `answer(method, path, body)`."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            content = json.dumps(answer(self.command, self.path, json.loads(body or "null")))
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content.encode())

        do_GET = do_POST = do_PATCH = reply  # noqa: N815

        def log_message(self, *_):
            pass

    # Not HTTPServer, which looks up its own host name.
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()

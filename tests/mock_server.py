"""A web server on 127.0.0.1 that answers as a test tells it to."""

import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def serving(answer):
    """`answer(request)` gives (status, body) or (status, body, headers). No status: the line goes dead."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urlsplit(self.path)
            request = SimpleNamespace(
                path=url.path,
                query=dict(parse_qsl(url.query)),
                headers=self.headers,
                body=json.loads(sent or "null"),
            )
            server.requests.append(request)
            status, body, *headers = answer(request)
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            with suppress(OSError):
                if status:
                    self.send_response(status)
                    for name, value in {"Content-Length": len(data), **dict(*headers)}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(b"" if self.command == "HEAD" else data)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

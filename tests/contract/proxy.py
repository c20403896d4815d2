"""A reverse proxy, as a team has in front of its Airflow. It notes each request."""

import contextlib
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

PREFIX = "/team/airflow"


@dataclass
class Proxy:
    url: str = ""
    requests: list = field(default_factory=list)  # the method, the path and the time
    # By a part of a path: the statuses with which to answer its next requests.
    overrides: dict = field(default_factory=dict)

    @property
    def writes(self):
        sent = [(method, path) for method, path, _ in self.requests if method != "GET"]
        return [(method, path) for method, path in sent if not path.endswith("/dry_run")]


@contextlib.contextmanager
def in_front_of(target):
    proxy, http = Proxy(), httpx.Client(base_url=target, trust_env=False, timeout=60)

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            path = self.path.removeprefix(PREFIX)
            proxy.requests.append((self.command, path, time.monotonic()))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            pending = [s for part, s in proxy.overrides.items() if part in path and s]
            if pending:
                reply = httpx.Response(pending[0].pop(0), json={"detail": "Forbidden"})
            elif path == self.path:
                reply = httpx.Response(404, html="<h1>Not Found</h1>")
            else:
                reply = http.request(self.command, path, content=body, headers=dict(self.headers))
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers.get("content-type", "text/plain"))
            self.send_header("Content-Length", str(len(reply.content)))
            self.send_header("Location", "https://sign-in.invalid/start?state=1")
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

        def log_message(self, *_):
            pass

    with http, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()

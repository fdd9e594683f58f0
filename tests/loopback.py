"""Real servers on loopback for the tests."""

import contextlib
import itertools
import ssl
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_numbers = itertools.count()


@dataclass
class Reply:
    body: bytes | str = b""
    type: str | None = "text/html; charset=utf-8"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def html(body, head=""):
    return Reply(
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Notice</title>{head}<body>{body}'
    )


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def in_turn(*replies):
    """Each reply once, and the last one from then on."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def raw(*pieces, pause=0.0, hang=False):
    """Writes these bytes to the socket as they are."""

    def write(request):
        request.close_connection = True
        for piece in pieces:
            request.wfile.write(piece)
            request.wfile.flush()
            time.sleep(pause)
        if hang:
            request.server.stopping.wait(60)

    return write


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.log.append((self.path, self.headers, time.monotonic()))
        reply = self.server.routes.get(self.path.partition("?")[0], Reply("Not found", status=404))
        reply = reply(self) if callable(reply) else reply
        if reply is None:
            return
        self.server.stopping.wait(reply.delay)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_POST = do_HEAD = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, address="127.0.0.1", certificate=None, handler=Handler):
        super().__init__((address, 0), handler)
        self.routes, self.log, self.stopping = {}, [], threading.Event()
        self.port = self.server_port
        self.origin = f"{'https' if certificate else 'http'}://{address}:{self.port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, reply, path=None):
        """Serves a reply, a function of the request, or the body of a page. Returns its URL."""
        path = path or f"/page-{next(_numbers)}"
        self.routes[path] = html(reply) if isinstance(reply, str) else reply
        return self.origin + path

    def requests(self, path):
        return [headers for asked, headers, _ in self.log if asked.partition("?")[0] == path]

    def handle_error(self, *_):
        pass

    def stop(self):
        self.stopping.set()
        self.shutdown()
        with contextlib.suppress(OSError):
            self.server_close()

    def __exit__(self, *_):
        self.stop()

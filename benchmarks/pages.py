"""The benchmarks' own pages, served on loopback. Each is built by a script, from data that it loads."""

import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = (
    "vessel berth harbour tide permit owner season charge notice length quay inspection waste fuel "
    "crew cargo pilot channel buoy anchor shall may before after within unless each every the of to"
).split()
SCRIPT = """fetch(location.pathname.replace("page", "data")).then((reply) => reply.json()).then((parts) => {
  for (const text of parts) document.body.appendChild(document.createElement("p")).textContent = text;
});"""


def sentence(rng: random.Random) -> str:
    return f"{' '.join(rng.choices(WORDS, k=rng.randint(8, 18))).capitalize()} {rng.randint(1, 9999)} times."


def paragraphs(seed: int, count: int) -> list[str]:
    rng = random.Random(seed)
    return [" ".join(sentence(rng) for _ in range(4)) for _ in range(count)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        kind, _, number = self.path.strip("/").partition("/")
        media, body = "text/html; charset=utf-8", self.server.documents.get(self.path.partition("?")[0], "")
        if kind == "page":
            body = f'<title>Notice {number}</title><h1>Notice {number}</h1><script src="/script"></script>'
        elif kind == "static":
            body = "".join(f"<p>{text}</p>" for text in paragraphs(int(number), 8))
        elif kind == "script":
            media, body = "text/javascript", SCRIPT
        elif kind == "data":
            time.sleep(0.1)
            media, body = "application/json", json.dumps(paragraphs(int(number), 25))
        is_known = kind == "static" and self.headers["If-None-Match"] == f'"{number}"'
        media, content = self.server.files.get(self.path.partition("?")[0], (media, body.encode()))
        content = b"" if is_known else content
        self.send_response(304 if is_known else 200)
        if kind == "static":
            self.send_header("ETag", f'"{number}"')
        self.send_header("Content-Type", media)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler: type[BaseHTTPRequestHandler] = Handler) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.documents: dict[str, str] = {}
        self.files: dict[str, tuple[str, bytes]] = {}
        """Each path's media type and bytes."""
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

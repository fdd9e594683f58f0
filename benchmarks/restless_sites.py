"""Slow and restless sites, each on a loopback port of its own, with the third parties that they load.

A page needs its HTML, then its script, then its settings, then its text, then a picture. Meanwhile a tag
manager loads an analytics script, which sets timers and sends beacons for as long as the page is open.
"""

import asyncio
import io
import json
import threading
from collections import Counter
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

from pages import paragraphs
from PIL import Image

ROUND_TRIP = 0.15
# TCP and TLS 1.3 take one round trip each.
ROUND_TRIPS_TO_CONNECT = 2
LONG_POLL_SECONDS = 25

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Notice {number}</title>
<link rel="stylesheet" href="/style.css"><script async src="{tags}/tags.js?kind={kind}"></script>
<header><nav><a href="/">Home</a> <a href="/notices">Notices</a> <a href="/contact">Contact</a></nav></header>
<main data-number="{number}"><h1>Notice {number}</h1></main><footer>Harbour office</footer>
<script src="/app.js"></script>"""
STYLE = """body { font: 17px/1.5 sans-serif; margin: 0 } main { max-width: 46em; margin: auto }
header, footer { background: #234; color: white; padding: 1em } a { color: inherit }
td, th { border-bottom: 1px solid #999; padding: .2em 2em .2em 0; text-align: left }"""
APP = """(async () => {
  const main = document.querySelector("main"), read = async (url) => (await fetch(url)).json();
  const add = (parent, name, textContent) =>
    parent.appendChild(Object.assign(document.createElement(name), { textContent }));
  const notice = await read((await read("/settings.json")).notices + main.dataset.number);
  for (const text of notice.paragraphs) add(main, "p", text);
  const table = add(main, "table");
  notice.rows.forEach((cells, n) => {
    const row = add(table, "tr");
    for (const cell of cells) add(row, n ? "td" : "th", cell);
  });
  Object.assign(add(main, "img"), { src: "/map.png", alt: "Map of the berths", width: 480, height: 240 });
})();"""
TAGS = """{
  const { search } = new URL(document.currentScript.src), script = document.createElement("script");
  script.src = "%s/analytics.js" + search;
  setTimeout(() => document.head.append(script), 100);
}"""
ANALYTICS = """{
  const { origin, searchParams } = new URL(document.currentScript.src), kind = searchParams.get("kind");
  const address = (path) => `${origin}/${path}?page=${location.pathname}&t=${Date.now()}&r=${Math.random()}`;
  let engaged = 0, depth = 0;
  navigator.sendBeacon(address("collect"), "view");
  setInterval(() => engaged++, 1000);
  setInterval(() => navigator.sendBeacon(address("collect"), `engaged ${engaged}`), 5000);
  addEventListener("scroll", () => (depth = Math.max(depth, scrollY)));
  addEventListener("pagehide", () => navigator.sendBeacon(address("collect"), `depth ${depth}`));
  if (kind === "pixel") setInterval(() => (new Image().src = address("pixel.gif")), 1000);
  if (kind === "beacon") setInterval(() => navigator.sendBeacon(address("collect"), "beat"), 500);
  if (kind === "heartbeat") (function beat() {
    fetch(address("heartbeat"), { method: "POST", body: "{}" }).finally(() => setTimeout(beat, 1000));
  })();
  if (kind === "long-poll") (function poll() { fetch(address("messages")).then(poll); })();
}"""
KINDS = ("timers", "pixel", "beacon", "heartbeat", "long-poll")


@cache
def picture(size: tuple[int, int], form: str) -> bytes:
    Image.linear_gradient("L").resize(size).save(file := io.BytesIO(), form)
    return file.getvalue()


def notice(number: int) -> str:
    rows = [[f"Class {row}", f"{100 + number + 7 * row} euros"] for row in range(12)]
    return json.dumps({"paragraphs": paragraphs(number, 15), "rows": [["Vessel", "Fee"], *rows]})


class RestlessSites:
    def __init__(self, hosts: int) -> None:
        self.requests: Counter[str] = Counter()
        """How often each first part of a path was asked for."""
        self._loop = asyncio.new_event_loop()
        self._servers = [
            self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
            for _ in range(hosts + 2)
        ]
        self._tags, self._analytics, *self._origins = (
            f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}" for server in self._servers
        )
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def url(self, number: int) -> str:
        return f"{self._origins[number % len(self._origins)]}/notice/{number}"

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(ROUND_TRIPS_TO_CONNECT * ROUND_TRIP)
        with suppress(OSError, asyncio.IncompleteReadError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().splitlines()
                headers = dict(line.split(": ", 1) for line in lines if ": " in line)
                await reader.readexactly(int(headers.get("content-length", 0)))
                name, _, number = urlsplit(first.split()[1]).path.strip("/").partition("/")
                self.requests[name] += 1
                await asyncio.sleep(LONG_POLL_SECONDS if name == "messages" else ROUND_TRIP)
                writer.write(self._response(name, int(number or 0)))
        writer.close()

    def _response(self, name: str, number: int) -> bytes:
        status, media_type, body = "200 OK", "text/plain", b""
        match name:
            case "notice":
                page = PAGE.format(number=number, tags=self._tags, kind=KINDS[number % len(KINDS)])
                media_type, body = "text/html", page.encode()
            case "style.css":
                media_type, body = "text/css", STYLE.encode()
            case "app.js":
                media_type, body = "text/javascript", APP.encode()
            case "tags.js":
                media_type, body = "text/javascript", (TAGS % self._analytics).encode()
            case "analytics.js":
                media_type, body = "text/javascript", ANALYTICS.encode()
            case "settings.json":
                media_type, body = "application/json", b'{"notices": "/data/"}'
            case "data":
                media_type, body = "application/json", notice(number).encode()
            case "heartbeat" | "messages":
                media_type, body = "application/json", b"{}"
            case "map.png":
                media_type, body = "image/png", picture((480, 240), "PNG")
            case "pixel.gif":
                media_type, body = "image/gif", picture((1, 1), "GIF")
            case "robots.txt":
                body = b"User-agent: *\nDisallow: /private\n"
            case "collect":
                status = "204 No Content"
            case _:
                status = "404 Not Found"
        head = f"HTTP/1.1 {status}\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\n"
        return f"{head}Access-Control-Allow-Origin: *\r\n\r\n".encode() + body

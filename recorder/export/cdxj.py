"""The index that replay tools find records by, in the form that pywb and ReplayWeb.page both read."""

import base64
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote_plus, unquote_to_bytes, urlencode, urlsplit

from recorder.store.warc import Stored

_KEPT_IN_KEYS = bytes(code for code in range(0x21, 0x7F) if chr(code) not in "#%")
_LONGEST_BODY_KEY = 4096


def _canonical(part: str) -> str:
    raw = part.encode()
    while (plainer := unquote_to_bytes(raw)) != raw:
        raw = plainer
    return quote(raw, safe=_KEPT_IN_KEYS).lower()


def surt(url: str) -> str:
    """pywb's sort key: host reversed, no www, no trailing slash, query sorted, all in lower case."""
    parts = urlsplit(url)
    pairs = _canonical(parts.query).split("&")
    query = "&".join("=".join(pair) for pair in sorted(pair.split("=", 1) for pair in pairs))
    if parts.scheme not in ("http", "https"):
        return f"{parts.scheme}:{_canonical(parts.path)}{'?' * bool(query)}{query}"
    host = re.sub(r"^www\d*\.", "", parts.hostname or "").strip(".")
    port = f":{parts.port}" if parts.port not in (None, 443 if parts.scheme == "https" else 80) else ""
    path = re.sub("/{2,}", "/", _canonical(parts.path)).rstrip("/") or "/"
    return f"{','.join(reversed(host.split('.')))}{port}){path}{'?' * bool(query)}{query}"


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _leaves(inner, key)
    elif name:
        yield name, value if isinstance(value, str) else json.dumps(value)


def body_as_query(content_type: str, body: bytes) -> str:
    """How replay tools tell requests to one URL apart by their bodies."""
    try:
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())
        if content_type.startswith(("application/json", "text/plain")):
            seen: Counter[str] = Counter()
            pairs = []
            for name, value in _leaves(json.loads(body)):
                seen[name] += 1
                pairs.append((name if seen[name] == 1 else f"{name}.{seen[name]}_", value))
            return urlencode(pairs)
    except (ValueError, RecursionError):
        pass
    return f"__wb_post_data={base64.b64encode(body).decode()}" if body else ""


def _http_header(record: Stored, name: str) -> str:
    found = re.search(rf"\r\n{name}: *([^\r]*)".encode(), record.block[: record.payload_start], re.I)
    return found[1].decode("latin-1") if found else ""


class ReplayIndex:
    """Sorted on disk, so that memory does not grow with the bundle."""

    def __init__(self, filename: str, read: Callable[[Stored], Stored]) -> None:
        """`read` gives a record with the beginning of its block."""
        self._filename, self._read = filename, read
        self.database = sqlite3.connect("")
        self.database.execute("CREATE TABLE lines (line, record_id, original_id, is_shadowed)")

    def add(self, records: list[Stored]) -> None:
        """One entry's records."""
        requests = {r.fields.get("warc-concurrent-to"): r for r in records if r.type == "request"}
        answers = [r for r in records if r.type in ("response", "revisit", "resource")]
        # Replay must show the document the browser got, so the plain fetch of the same URL steps back.
        in_browser = {
            r.uri for r in answers if r.fields.get("recorder-mode") == "browser" and r.id in requests
        }
        for record in answers:
            if not record.uri.startswith("urn:recorder:"):
                is_shadowed = record.fields.get("recorder-mode") == "http_fetch" and record.uri in in_browser
                row = (
                    self._line(record, requests.get(record.id)),
                    record.id,
                    record.fields.get("warc-refers-to"),
                )
                self.database.execute("INSERT INTO lines VALUES (?, ?, ?, ?)", (*row, is_shadowed))

    def _line(self, record: Stored, request: Stored | None) -> str:
        mime, key_url = record.fields.get("content-type", ""), record.uri
        about = {"url": record.uri, "digest": f"sha256:{record.payload_digest}"}
        if record.is_http:
            response = self._read(record)
            mime, about["status"] = (
                _http_header(response, "content-type"),
                response.block[9:12].decode("latin-1"),
            )
        if request and not (request := self._read(request)).block.startswith(b"GET "):
            about["method"] = request.block.partition(b" ")[0].decode("latin-1")
            query = body_as_query(_http_header(request, "content-type"), request.payload)
            about["requestBody"] = query[:_LONGEST_BODY_KEY]
            key_url += (
                f"{'&' if '?' in key_url else '?'}__wb_method={about['method']}{'&' * bool(query)}"
                f"{about['requestBody']}"
            )
        about["mime"] = "warc/revisit" if record.type == "revisit" else mime.partition(";")[0] or "unk"
        about |= {"length": str(record.length), "offset": str(record.offset), "filename": self._filename}
        timestamp = re.sub(r"\D", "", record.fields["warc-date"])[:14]
        return f"{surt(key_url)} {timestamp} {json.dumps(about)}\n"

    def lines(self) -> Iterator[bytes]:
        sql = (
            "SELECT line FROM lines WHERE NOT is_shadowed OR record_id IN "
            "(SELECT original_id FROM lines WHERE original_id IS NOT NULL AND NOT is_shadowed) ORDER BY line"
        )
        return (line.encode() for (line,) in self.database.execute(sql))

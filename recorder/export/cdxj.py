"""The index that replay tools find records by, in the form that pywb and ReplayWeb.page both read."""

import base64
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, unquote_plus, unquote_to_bytes, urlencode, urlsplit

from recorder.store.scratch import CdxjLines
from recorder.store.warc import Stored

_KEPT_IN_KEYS = bytes(code for code in range(0x21, 0x7F) if chr(code) not in "#%")
_LONGEST_BODY_KEY = 4096
BlockReader = Callable[[Stored], Stored]
"""Gives a record with the beginning of its block."""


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
    if query:
        query = f"?{query}"
    if parts.scheme not in ("http", "https"):
        return f"{parts.scheme}:{_canonical(parts.path)}{query}"
    host = re.sub(r"^www\d*\.", "", parts.hostname or "").strip(".")
    port = f":{parts.port}" if parts.port not in (None, 443 if parts.scheme == "https" else 80) else ""
    path = re.sub("/{2,}", "/", _canonical(parts.path)).rstrip("/") or "/"
    return f"{','.join(reversed(host.split('.')))}{port}){path}{query}"


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value in a JSON document, with the nearest key above it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    elif name:
        yield name, value if isinstance(value, str) else json.dumps(value)


def body_as_query(content_type: str, body: bytes) -> str:
    """A request's body as query parameters, by which replay tools tell requests to one URL apart."""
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


def index_entry(lines: CdxjLines, filename: str, read: BlockReader, records: list[Stored]) -> None:
    """Adds the lines for one entry's records."""
    requests = {
        record.fields.get("warc-concurrent-to"): record for record in records if record.type == "request"
    }
    # A check's 304 would be replayed as the plain fetch, in place of what the browser got.
    types = ("response", "resource") if records[-1].kind == "check" else ("response", "revisit", "resource")
    answers = [record for record in records if record.type in types]
    # Replay must show the document that the browser got, so it shadows the plain fetch of the same URL.
    from_browser = {
        record.uri
        for record in answers
        if record.fields.get("recorder-mode") == "browser" and record.id in requests
    }
    for record in answers:
        if not record.uri.startswith("urn:recorder:"):
            is_shadowed = record.fields.get("recorder-mode") == "http_fetch" and record.uri in from_browser
            line = _line(record, requests.get(record.id), filename, read)
            lines.add(line, record.id, record.fields.get("warc-refers-to"), is_shadowed)


def _line(record: Stored, request: Stored | None, filename: str, read: BlockReader) -> str:
    mime, key_url = record.fields.get("content-type", ""), record.uri
    fields = {"url": record.uri, "digest": f"sha256:{record.payload_digest}"}
    if record.is_http:
        response = read(record)
        mime = _http_header(response, "content-type")
        fields["status"] = response.block.partition(b" ")[2][:3].decode("latin-1")
    sent = read(request) if request else None
    if sent and not sent.block.startswith(b"GET "):
        method = sent.block.partition(b" ")[0].decode("latin-1")
        body = body_as_query(_http_header(sent, "content-type"), sent.payload)[:_LONGEST_BODY_KEY]
        fields.update(method=method, requestBody=body)
        separator = "&" if "?" in key_url else "?"
        key_url += f"{separator}__wb_method={method}"
        if body:
            key_url += f"&{body}"
    fields["mime"] = "warc/revisit" if record.type == "revisit" else mime.partition(";")[0] or "unk"
    fields.update(length=str(record.length), offset=str(record.offset), filename=filename)
    timestamp = re.sub(r"\D", "", record.fields["warc-date"])[:14]
    return f"{surt(key_url)} {timestamp} {json.dumps(fields)}\n"

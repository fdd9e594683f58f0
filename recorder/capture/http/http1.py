"""One request in HTTP/1. The response is read by Chromium's rules, since client libraries are stricter."""

import asyncio
import re
from collections.abc import AsyncGenerator
from urllib.parse import urldefrag

import h11

from recorder.capture.http.connection import Connection, HungUp, NotHttp
from recorder.capture.http.exchange import Exchange
from recorder.model.records import Headers
from recorder.model.urls import origin

MAX_HEAD_BYTES = 262_144
UNREADABLE_LINE = "X-Orig-Unreadable-Line"
"""The name under which a line that is no header is kept, so that replay tools can read the record."""
_PIECE = 1 << 20
_MOST_BYTES_BEFORE_STATUS = 4
_STATUS_LINE = re.compile(r"http(?:/(\d\.\d))?[^ ]* *(\d{0,9}) *(.*)", re.I | re.S | re.A)
_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;.*)?", re.S)


async def request(connection: Connection, exchange: Exchange) -> AsyncGenerator[bytes, None]:
    """Sends the request, and puts the response's head in `exchange`. Returns the pieces of the body."""
    connection.writer.write(_request_bytes(connection, exchange))
    reader = _Reader(connection.reader)
    await _read_head(reader, exchange)
    while 100 <= exchange.status < 200 and exchange.status != 101:
        await _read_head(reader, exchange)
    is_chunked = exchange.version != "1.0" and "chunked" in _values(exchange, "transfer-encoding")
    lengths = set(_values(exchange, "content-length"))
    # Chromium refuses these too: they are the mark of two responses spliced into one.
    if len(lengths) > 1 and not is_chunked:
        raise NotHttp("it states different lengths")
    if len({value for name, value in exchange.headers if name.lower() == "location"}) > 1:
        raise NotHttp("it states different locations")
    if exchange.status in (101, 204, 205, 304):
        return reader.pieces(0)
    if is_chunked:
        return _chunks(reader, exchange)
    length = lengths.pop() if lengths else ""
    return reader.pieces(int(length) if re.fullmatch(r"[0-9]{1,18}", length) else None)


def _request_bytes(connection: Connection, exchange: Exchange) -> bytes:
    target = urldefrag(exchange.url).url
    if connection.proxy_headers is None:
        target = target.removeprefix(origin(target))
    headers = exchange.request_headers + (connection.proxy_headers or ())
    encoded = [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers]
    try:
        return h11.Connection(h11.CLIENT).send(h11.Request(method="GET", target=target, headers=encoded))
    except h11.LocalProtocolError:  # its message would show the header, which may be a cookie
        raise ConnectionError("a header of the request holds a character that HTTP does not allow") from None


class _Reader:
    def __init__(self, stream: asyncio.StreamReader) -> None:
        self._stream, self._buffer = stream, bytearray()

    async def _fill(self) -> bool:
        self._buffer += (data := await self._stream.read(_PIECE))
        return bool(data)

    def take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken

    async def peek(self, count: int) -> bytes:
        while len(self._buffer) < count and await self._fill():
            pass
        return bytes(self._buffer[:count])

    async def line(self) -> bytes:
        """The next line without its ending, which may be a bare line feed."""
        while (end := self._buffer.find(b"\n")) < 0:
            if len(self._buffer) > MAX_HEAD_BYTES:
                raise NotHttp(f"a line is longer than {MAX_HEAD_BYTES:,} bytes")
            if not await self._fill():
                raise HungUp
        return self.take(end + 1)[:-1].removesuffix(b"\r")

    async def pieces(self, length: int | None) -> AsyncGenerator[bytes, None]:
        """Without a length, all up to the end of the connection."""
        while length != 0:
            if not self._buffer and not await self._fill():
                if length is None:
                    return
                raise HungUp
            piece = self.take(_PIECE if length is None else length)
            if length is not None:
                length -= len(piece)
            yield piece


async def _read_head(reader: _Reader, exchange: Exchange) -> None:
    if not (opening := await reader.peek(_MOST_BYTES_BEFORE_STATUS + len("http"))):
        raise HungUp
    if (start := opening.lower().find(b"http")) < 0:
        raise NotHttp("it has no status line")
    reader.take(start)
    version, status, reason = _STATUS_LINE.findall((await reader.line()).decode("latin-1"))[0]
    exchange.version = "1.1" if version >= "1.1" else "1.0"
    exchange.status, exchange.reason = int(status or 200), reason.strip()
    exchange.headers = await _read_fields(reader)


async def _read_fields(reader: _Reader) -> Headers:
    fields: list[tuple[str, str]] = []
    size = 0
    while line := (await reader.line()).decode("latin-1"):
        if (size := size + len(line)) > MAX_HEAD_BYTES:
            raise NotHttp(f"its headers are longer than {MAX_HEAD_BYTES:,} bytes")
        if "\0" in line:
            raise NotHttp("a header holds a null byte")
        for part in filter(None, line.split("\r")):
            name, colon, value = part.partition(":")
            if part[0] in " \t" and fields:  # a folded line
                fields[-1] = fields[-1][0], _trimmed(f"{fields[-1][1]} {_trimmed(part)}")
            elif colon:
                fields.append(field_of(name.rstrip(" \t"), value))
            else:
                fields.append((UNREADABLE_LINE, part))
    return tuple(fields)


def field_of(name: str, value: str) -> tuple[str, str]:
    return (name, _trimmed(value)) if _NAME.fullmatch(name) else (UNREADABLE_LINE, f"{name}:{value}")


async def _chunks(reader: _Reader, exchange: Exchange) -> AsyncGenerator[bytes, None]:
    while True:
        if not (stated := _CHUNK_SIZE.fullmatch(await reader.line())):
            raise NotHttp("a chunk has no size")
        if not (size := int(stated[1], 16)):
            break
        async for piece in reader.pieces(size):
            yield piece
        if await reader.line():
            raise NotHttp("a chunk is longer than it says")
    exchange.trailers = await _read_fields(reader)


def _values(exchange: Exchange, name: str) -> list[str]:
    header = exchange.header(name)
    return [] if header is None else [_trimmed(value) for value in header.lower().split(",")]


def _trimmed(text: str) -> str:
    return text.strip(" \t")

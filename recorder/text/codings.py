"""Removes a body's content coding, and notices a stream that stops before its end."""

import sys
import zlib
from collections.abc import Callable, Iterator

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PIECE = 1 << 14
_MOST_CODINGS = 5
_GZIP_START = b"\x1f\x8b"


def decompress(body: bytes, content_encoding: str | None, limit: int) -> tuple[bytes, str | None]:
    """The body without its content coding, as far as it goes, and why it stops short if it does."""
    named = [coding.strip() for coding in (content_encoding or "").lower().split(",")]
    codings = [coding for coding in named if coding in _DECODERS]  # browsers ignore those they do not know
    if not body:
        return body, None
    if len(codings) > _MOST_CODINGS:
        return b"", f"the body is compressed more than {_MOST_CODINGS} times over"
    fault = None
    for coding in reversed(codings):
        body, inner_fault = _decode(body, coding, limit)
        fault = fault or inner_fault
    return body, fault


def _decode(body: bytes, coding: str, limit: int) -> tuple[bytes, str | None]:
    decoded = bytearray()
    try:
        for piece in _DECODERS[coding](body):
            decoded += piece
            if len(decoded) > limit:
                return bytes(decoded[:limit]), f"the body decompresses to more than {limit:,} bytes"
    except EOFError:
        return bytes(decoded), f"the body was cut short: its {coding} stream has no end"
    except (zlib.error, brotli.error, zstd.ZstdError):
        return bytes(decoded), f"the body is not valid {coding}"
    return bytes(decoded), None


def _inflate(body: bytes, window: int) -> Iterator[bytes]:
    """Small pieces go in, so that none can swell past 17 MB. A gzip file may have several members."""
    position = 0
    while True:
        decoder = zlib.decompressobj(window)
        while not decoder.eof:
            if not (piece := body[position : position + _PIECE]):
                raise EOFError
            position += len(piece)
            yield decoder.decompress(piece)
        position -= len(decoder.unused_data)
        if window <= zlib.MAX_WBITS or not body.startswith(_GZIP_START, position):
            return


def _gzip(body: bytes) -> Iterator[bytes]:
    return _inflate(body, 16 + zlib.MAX_WBITS)


def _deflate(body: bytes) -> Iterator[bytes]:
    """Some servers leave out the zlib header that HTTP asks for."""
    has_header = int.from_bytes(body[:1]) & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    return _inflate(body, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _brotli(body: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    yield decoder.process(body, output_buffer_limit=_PIECE)
    while not decoder.is_finished():
        if not (piece := decoder.process(b"", output_buffer_limit=_PIECE)):
            raise EOFError
        yield piece


def _zstd(body: bytes) -> Iterator[bytes]:
    position = 0
    while position < len(body):
        decoder = zstd.ZstdDecompressor()
        while not decoder.eof:
            piece = body[position : position + _PIECE] if decoder.needs_input else b""
            if decoder.needs_input and not piece:
                raise EOFError
            position += len(piece)
            yield decoder.decompress(piece, _PIECE)
        position -= len(decoder.unused_data)


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}

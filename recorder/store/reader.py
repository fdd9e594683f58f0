"""A strict, streaming WARC reader. It reports damage, finds the next record, and reads on."""

import sys
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple, cast

from zlib_ng import zlib_ng

from recorder.model.base import sha256
from recorder.model.errors import LimitError
from recorder.store.warc import MAX_INFLATION, RECORD_END, Stored

MAX_HEADER_BYTES = 4_000_000
FREE_INFLATION = 64_000_000
MAX_DAMAGES = 1000
_GZIP_MAGIC = b"\x1f\x8b\x08"
_GZIP_ERROR = cast(type[Exception], zlib_ng.error)
_PIECE = 1 << 20
_FIRST_READ = 1 << 12

Watcher = Callable[[dict[str, str]], tuple[Callable[[bytes], None] | None, int]]
"""Given a record's fields, returns what to feed its block to, and about how many bytes of it to keep."""


class Damage(NamedTuple):
    offset: int
    problem: str
    fields: dict[str, str]
    """The fields of the damaged record's header, as far as they could be read."""
    head_digest: str | None
    """None if its header could not be read."""


class _Broken(Exception):
    pass


class WarcStream:
    """The file's WARC bytes. In a gzip file, `pull` never crosses from one member to the next."""

    def __init__(self, file: IO[bytes], start: int = 0, is_gzip: bool = False) -> None:
        self._file = file
        file.seek(start)
        self.is_gzip = is_gzip or file.read(2) == _GZIP_MAGIC[:2]
        self._start = start
        self.inflated = 0
        self.restart(start)

    def restart(self, offset: int) -> None:
        self._file.seek(offset)
        self._raw = self.buffer = b""
        self._raw_end = self._member_start = offset
        self._inflater = zlib_ng.decompressobj(31)
        self._in_member = False

    @property
    def offset(self) -> int:
        """Where the next record starts, or the member that holds it."""
        if not self.is_gzip:
            return self._raw_end - len(self.buffer)
        return self._member_start if self._in_member or self.buffer else self._raw_end

    @property
    def can_restart(self) -> bool:
        """Whether reading afresh from `offset` gives what reading on would. Not so inside a gzip member."""
        return not self.is_gzip or not (self._in_member or self.buffer)

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._raw_end += len(data)
        return data

    def pull(self, wanted: int, next_member: bool = True) -> bytes:
        """Up to about `wanted` more bytes; none at the end of the file, or of the member if so asked."""
        if not self.is_gzip:
            return self._read(wanted) if next_member else b""
        while self._in_member or next_member:
            # Unused input is read again for the next member, so small records get small reads.
            self._raw = self._raw or self._read(min(max(wanted, _FIRST_READ), _PIECE))
            if not self._raw:
                if self._in_member:
                    raise _Broken("the file is cut short inside a gzip member")
                break
            if not self._in_member:
                self._member_start, self._in_member = self._raw_end - len(self._raw), True
                self._inflater = zlib_ng.decompressobj(31)
            try:
                data: bytes = self._inflater.decompress(self._raw, _PIECE)
            except _GZIP_ERROR as error:
                raise _Broken(f"the gzip data is damaged ({str(error).rpartition(': ')[2]})") from None
            self._in_member = not self._inflater.eof
            self._raw = self._inflater.unconsumed_tail if self._in_member else b""
            if not self._in_member:
                # So a member's damage shows at the same point, wherever the scan began.
                self._raw_end -= len(self._inflater.unused_data)
                self._file.seek(self._raw_end)
            self.inflated += len(data)
            if self.inflated > FREE_INFLATION + MAX_INFLATION * (self._raw_end - self._start):
                raise LimitError(f"it expands to over {MAX_INFLATION} times its size, as a gzip bomb does")
            if data:
                return data
        return b""

    def take(self, size: int) -> bytes:
        self.buffer = self.buffer or self.pull(size + len(RECORD_END) + 16)
        piece, self.buffer = self.buffer[:size], self.buffer[size:]
        if not piece:
            raise _Broken("the file is cut short inside a record")
        return piece

    def take_head(self) -> bytes | None:
        while not (head_start := self.buffer.lstrip(b"\r\n")):
            self.buffer = self.pull(_FIRST_READ)
            if not self.buffer:
                return None
        self.buffer = head_start
        return self._rest_of_head()

    def _rest_of_head(self) -> bytes:
        while (end := self.buffer.find(RECORD_END)) < 0 and b"WARC/".startswith(self.buffer[:5]):
            if len(self.buffer) > MAX_HEADER_BYTES:
                raise LimitError(f"a WARC header is longer than {MAX_HEADER_BYTES:,} bytes")
            if not (more := self.pull(max(len(self.buffer), _FIRST_READ))):
                raise _Broken("the file is cut short inside a record's header")
            self.buffer += more
        if not self.buffer.startswith(b"WARC/"):
            raise _Broken("these bytes are not a WARC record")
        return self.take(end + len(RECORD_END))

    def finish_record(self) -> None:
        while len(self.buffer) <= len(RECORD_END) and (more := self.pull(_FIRST_READ, not self.is_gzip)):
            self.buffer += more
        # Heritrix ends a revisit that has no payload with one line break; its member is whole all the same.
        if self.is_gzip and self.buffer == b"\r\n":
            self.buffer = b""
        elif self.buffer.startswith(RECORD_END):
            self.buffer = self.buffer[len(RECORD_END) :]
        else:
            raise _Broken("the record does not end where its Content-Length says")

    def resume_after(self, offset: int, end: int = sys.maxsize) -> bool:
        """Goes to the next place that may start a record. It stops looking soon after `end`."""
        marks = (_GZIP_MAGIC,) if self.is_gzip else (b"WARC/1.0\r\n", b"WARC/1.1\r\n")
        position = offset + 1
        while position < end:
            self._file.seek(position)
            window = self._file.read(1 << 16)
            if found := [at for mark in marks if (at := window.find(mark)) >= 0]:
                self.restart(position + min(found))
                return True
            if len(window) < 1 << 16:
                return False
            position += len(window) - 16
        return False


def _fields(head: bytes) -> dict[str, str]:
    fields: dict[str, str] = {}
    name = ""
    for line in head.decode(errors="replace").split("\r\n")[1:-2]:
        if line[:1] in " \t" and name:
            fields[name] += f" {line.strip()}"
            continue
        name, colon, value = line.partition(":")
        if not colon:
            raise _Broken("a line of the WARC header is malformed")
        name = name.lower()
        fields[name] = value.strip()
    return fields


def scan(
    file: IO[bytes], watcher: Watcher, start: int = 0, is_gzip: bool = False
) -> Iterator[Stored | Damage]:
    """Yields each record or damaged place from offset `start` on. Raises LimitError on hostile files."""
    return scan_stream(WarcStream(file, start, is_gzip), watcher)


def scan_stream(stream: WarcStream, watcher: Watcher) -> Iterator[Stored | Damage]:
    damages, recovering = 0, False
    while True:
        offset, fields, head = stream.offset, {}, None
        try:
            if (head := stream.take_head()) is None:
                return
            fields = _fields(head)
            length = fields.get("content-length", "")
            if not (length.isascii() and length.isdigit() and len(length) < 20):
                raise _Broken("the record has no valid Content-Length")
            block = _read_block(stream, int(length), *watcher(fields))
            stream.finish_record()
        except _Broken as broken:
            if fields or not recovering:  # otherwise it is a false start inside the same damage
                yield Damage(offset, str(broken), fields, sha256(head) if head else None)
            damages, recovering = damages + 1, True
            if damages > MAX_DAMAGES:
                raise LimitError(f"it is damaged in more than {MAX_DAMAGES:,} places") from None
            if not stream.resume_after(offset):
                return
            continue
        recovering = False
        yield Stored(offset, stream.offset - offset, sha256(head), fields, block)


def _read_block(stream: WarcStream, length: int, feed: Callable[[bytes], None] | None, keep: int) -> bytes:
    kept = []
    while length:
        piece = stream.take(min(length, _PIECE))
        length -= len(piece)
        if feed:
            feed(piece)
        if keep > 0:
            kept.append(piece)
            keep -= len(piece)
    return b"".join(kept)


def block_start(file: IO[bytes], offset: int, length: int) -> bytes:
    """Enough of a record's block for its HTTP headers, from a gzip member known to be sound."""
    file.seek(offset)
    data: bytes = zlib_ng.decompressobj(31).decompress(file.read(min(length, 1 << 17)), 1 << 17)
    head, _, block = data.partition(RECORD_END)
    return block[: int(_fields(head + RECORD_END)["content-length"])]

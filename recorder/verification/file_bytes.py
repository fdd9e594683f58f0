"""A file's bytes as they lie on disk: a range of them as a file of its own, and their digests."""

import hashlib
import io
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

_PIECE = 1 << 18
READ_BUFFER = 1 << 16
"""With the usual buffer, nearly every small record costs a system call."""
# They reach back past the longest seal.
_STATES_KEPT = 128


class FileRange(NamedTuple):
    """Where a WARC file lies: alone, or stored in a ZIP. Another process can open it too."""

    path: Path
    start: int
    size: int

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb", READ_BUFFER) as file:
            yield self.within(file)

    def within(self, file: IO[bytes]) -> IO[bytes]:
        return cast(IO[bytes], _RangeReader(file, self.start, self.size))


class _RangeReader(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = file, start, size, 0

    def seek(self, offset: int, _whence: int = 0, /) -> int:
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        left = max(self._size - self._position, 0)
        self._file.seek(self._start + self._position)
        data = self._file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data


class PrefixDigests:
    """The SHA-256 of a file up to any offset.

    A timestamp, a seal and a manifest each cover a little more of the same file, so one pass serves them all.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._states = deque([(0, hashlib.sha256())], _STATES_KEPT)

    def read_ahead(self, length: int) -> None:
        if length > self._states[-1][0]:
            self.of_first(length)

    def of_first(self, length: int, feed: Callable[[bytes], None] | None = None) -> str:
        """`feed` gets the bytes that had to be read."""
        earlier = (state for state in reversed(self._states) if state[0] <= length)
        offset, digest = next(earlier, (0, hashlib.sha256()))
        digest = digest.copy()
        self._file.seek(offset)
        while offset < length and (piece := self._file.read(min(length - offset, _PIECE))):
            digest.update(piece)
            offset += len(piece)
            if feed:
                feed(piece)
            if offset > self._states[-1][0]:
                self._states.append((offset, digest.copy()))
        return digest.hexdigest()


def digest_of(file: IO[bytes], length: int) -> str:
    """The SHA-256 of a file's first `length` bytes."""
    return PrefixDigests(file).of_first(length)

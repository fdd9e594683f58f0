"""Opens a WACZ without unpacking it, and refuses hostile ones."""

import io
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, cast

from recorder.model.errors import LimitError
from recorder.store.reader import FREE_INFLATION
from recorder.store.warc import MAX_INFLATION

MAX_DIRECTORY_BYTES = 4_000_000
# What the zip module raises on damaged input.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OSError,
)


def is_package(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".wacz" or file.read(2) == b"PK"


@contextmanager
def open_package(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        # The module reads the whole directory into memory, so its size is looked at first.
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        if end and end[zipfile._ECD_SIZE] > MAX_DIRECTORY_BYTES:  # type: ignore[attr-defined]
            raise LimitError(f"its list of files is longer than {MAX_DIRECTORY_BYTES:,} bytes")
        with zipfile.ZipFile(file) as package:
            members = package.infolist()
            for member in members:
                name = member.filename.replace("\\", "/")
                if name.startswith("/") or PureWindowsPath(name).drive or ".." in PurePosixPath(name).parts:
                    raise LimitError(f"the path {member.filename!r} escapes the package")
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile(
                        f"{member.filename} is compressed in a way that WACZ does not allow"
                    )
            if (
                sum(member.file_size for member in members)
                > FREE_INFLATION + MAX_INFLATION * path.stat().st_size
            ):
                raise LimitError(f"it expands to over {MAX_INFLATION} times its size, as a zip bomb does")
            yield package


def warc_names(package: zipfile.ZipFile) -> list[str]:
    return [name for name in package.namelist() if name.endswith((".warc", ".warc.gz"))]


class _Window(io.RawIOBase):
    """A stored member read straight from the file, since the zip module seeks by reading from the start."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._position = file, start, size, 0

    def seek(self, offset: int, _whence: int = 0, /) -> int:
        self._position = offset
        return offset

    def read(self, size: int = -1, /) -> bytes:
        left = max(self._size - self._position, 0)
        self._file.seek(self._start + self._position)
        data = self._file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data


@contextmanager
def open_warc(package: zipfile.ZipFile, name: str, path: Path) -> Iterator[IO[bytes]]:
    member = package.getinfo(name)
    with path.open("rb") as file:
        if member.compress_type == zipfile.ZIP_STORED:
            file.seek(member.header_offset + 26)
            name_length, extra_length = struct.unpack("<HH", file.read(4).ljust(4))
            yield cast(IO[bytes], _Window(file, file.tell() + name_length + extra_length, member.file_size))
            return
    with package.open(name) as packed, tempfile.TemporaryFile() as unpacked:
        shutil.copyfileobj(packed, unpacked)
        # A gzip bomb inside a zip bomb would get past each limit alone.
        if name.endswith(".gz") and member.file_size > 1_000_000 + 4 * member.compress_size:
            raise LimitError(f"{name} is compressed twice over, as a nested bomb is")
        yield unpacked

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
from typing import IO

from recorder.model.errors import LimitError
from recorder.store.reader import FREE_INFLATION
from recorder.store.warc import MAX_INFLATION
from recorder.verification.file_bytes import FileRange

MAX_DIRECTORY_BYTES = 4_000_000
# The end record lies before a comment of up to 64 KB.
_END_RECORD_SEARCH = 66_000
# Where a member's local header gives the lengths of its name and its extra field, which its data follows.
_LOCAL_LENGTHS_AT = 26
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


class _RationedFile(io.BufferedReader):
    """Refuses to read more than `ration` bytes in all, while that is set."""

    ration: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        if self.ration is None:
            return super().read(size)
        most = self.ration + 1
        data = super().read(most if size is None or size < 0 else min(size, most))
        self.ration -= len(data)
        if self.ration < 0:
            raise LimitError(f"its list of files is longer than {MAX_DIRECTORY_BYTES:,} bytes")
        return data


@contextmanager
def open_package(path: Path) -> Iterator[zipfile.ZipFile]:
    with _RationedFile(io.FileIO(path)) as file:
        # Opening a ZIP reads its whole directory into memory, and little else.
        file.ration = MAX_DIRECTORY_BYTES + _END_RECORD_SEARCH
        with zipfile.ZipFile(file) as package:
            file.ration = None
            _refuse_hostile(package.infolist(), path.stat().st_size)
            yield package


def _refuse_hostile(members: list[zipfile.ZipInfo], package_size: int) -> None:
    for member in members:
        name = member.filename.replace("\\", "/")
        if name.startswith("/") or PureWindowsPath(name).drive or ".." in PurePosixPath(name).parts:
            raise LimitError(f"the path {member.filename!r} escapes the package")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{member.filename} is compressed in a way that WACZ does not allow")
    if sum(member.file_size for member in members) > FREE_INFLATION + MAX_INFLATION * package_size:
        raise LimitError(f"it expands to over {MAX_INFLATION} times its size, as a zip bomb does")


def is_warc(name: str) -> bool:
    return name.endswith((".warc", ".warc.gz"))


def warc_names(package: zipfile.ZipFile) -> list[str]:
    return list(filter(is_warc, package.namelist()))


def stored_range(package: zipfile.ZipFile, name: str, path: Path) -> FileRange | None:
    """None if it is compressed. We read it from there, since the zip module seeks by reading it all."""
    member = package.getinfo(name)
    if member.compress_type != zipfile.ZIP_STORED:
        return None
    with path.open("rb") as file:
        file.seek(member.header_offset + _LOCAL_LENGTHS_AT)
        name_length, extra_length = struct.unpack("<HH", file.read(4).ljust(4))
        return FileRange(path, file.tell() + name_length + extra_length, member.file_size)


@contextmanager
def open_warc(package: zipfile.ZipFile, name: str, path: Path) -> Iterator[IO[bytes]]:
    if on_disk := stored_range(package, name, path):
        with on_disk.open() as file:
            yield file
        return
    member = package.getinfo(name)
    with package.open(name) as packed, tempfile.TemporaryFile() as unpacked:
        shutil.copyfileobj(packed, unpacked)
        # A gzip bomb inside a zip bomb would get past each limit alone.
        if name.endswith(".gz") and member.file_size > 1_000_000 + 4 * member.compress_size:
            raise LimitError(f"{name} is compressed twice over, as a nested bomb is")
        yield unpacked

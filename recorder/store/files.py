"""The archive's folder: numbered commits that appear whole or not at all."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from recorder.model.errors import InputError, StorageError

SHARD_SIZE = 1000
_COMMIT_NAME = re.compile(r"(\d{8,})\.warc\.gz")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.commits = path / "commits"
        self.index = path / "index.db"
        self.lock = path / "write.lock"
        self.unfinished = path / "commit.tmp"

    def commit(self, number: int) -> Path:
        return self.commits / f"{number // SHARD_SIZE:05d}" / f"{number:08d}.warc.gz"

    def numbers(self, after: int = 0) -> list[int]:
        """The commits on disk, in order. Only the shards that can hold later ones are listed."""
        found = []
        for shard in os.listdir(self.commits) if self.commits.is_dir() else ():  # noqa: PTH208
            if shard.isdecimal() and int(shard) >= after // SHARD_SIZE and (self.commits / shard).is_dir():
                names = map(_COMMIT_NAME.fullmatch, os.listdir(self.commits / shard))  # noqa: PTH208
                found += [n for name in names if name and (n := int(name[1])) // SHARD_SIZE == int(shard)]
        return sorted({number for number in found if number > after})

    def refuse_as_output(self, target: Path) -> None:
        resolved = target.resolve()
        if resolved.is_relative_to(self.commits.resolve()) or resolved == self.index.resolve():
            raise InputError(f"{target} is among the archive's own files. Choose another place.")

    def require_usable_output(self, target: Path) -> None:
        """For a file that is written only at the end of long work."""
        self.refuse_as_output(target)
        if target.is_dir() or not os.access(target.parent, os.W_OK):
            raise InputError(f"Cannot write {target}: it must be a file in a folder that you can write to.")

    @contextmanager
    def new_commit(self, number: int) -> Iterator[BinaryIO]:
        """Call it under the lock, which makes the one temporary name ours."""
        target = self.commit(number)
        for folder in (self.commits, target.parent):
            if not folder.is_dir():
                folder.mkdir()
                _sync_folder(folder.parent)
        with _replacing(self.unfinished, target) as file:
            yield file


@contextmanager
def _replacing(temporary: Path, target: Path) -> Iterator[BinaryIO]:
    try:
        with temporary.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals the rename itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def new_file(target: Path) -> Iterator[BinaryIO]:
    """A file the user asked for. It appears only when it is whole."""
    try:
        with (
            tempfile.TemporaryDirectory(dir=target.parent, prefix=".recorder-") as scratch,
            _replacing(Path(scratch, target.name), target) as file,
        ):
            yield file
    except OSError as error:
        raise StorageError(f"Cannot write {target}: {error.strerror or error}.") from None

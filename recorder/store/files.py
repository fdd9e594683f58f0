"""The archive's folder: numbered commits that appear whole or not at all."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO

from recorder.model.errors import InputError, StorageError
from recorder.store.permissions import PRIVATE_FOLDER, Permissions

if TYPE_CHECKING:
    from filelock import BaseFileLock

SHARD_SIZE = 1000
_COMMIT_NAME = re.compile(r"(\d{8,})\.warc\.gz")
_STARTS_WITH_NUMBER = re.compile(r"\d{8,}")
_UNSUPPORTED = (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY)


@lru_cache(64)  # every read of the index first looks for the next commit
def _commit_path(commits: Path, number: int) -> Path:
    return commits / f"{number // SHARD_SIZE:05d}/{number:08d}.warc.gz"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.commits = path / "commits"
        self.index = path / "index.db"
        self.index_journals = (path / "index.db-wal", path / "index.db-shm")
        self.index_inode = path / "index.inode"
        self.lock = path / "write.lock"
        self.unfinished = path / "commit.tmp"

    def commit(self, number: int) -> Path:
        return _commit_path(self.commits, number)

    def is_archive(self) -> bool:
        return self.commits.is_dir() or self.index.exists()

    def numbers(self, after: int = 0) -> list[int]:
        """The numbers of the commits on disk, in order."""
        found = set()
        for shard, name in self._listing(after):
            if (match := _COMMIT_NAME.fullmatch(name)) and int(match[1]) // SHARD_SIZE == int(shard):
                found.add(int(match[1]))
        return sorted(number for number in found if number > after)

    def conflict_copies(self, first: int) -> Iterator[tuple[int, Path]]:
        """Files such as "00000007 (conflicted copy).warc.gz", with their numbers, from `first`'s shard on."""
        for shard, name in self._listing(first):
            if not _COMMIT_NAME.fullmatch(name) and (match := _STARTS_WITH_NUMBER.match(name)):
                yield int(match[0]), self.commits / shard / name

    def other_files(self) -> Iterator[Path]:
        """What lies in the folder and was not put there by the store, such as an export."""
        own = (self.index, *self.index_journals, self.index_inode, self.unfinished)
        for file in sorted(self.path.rglob("*")):
            is_commit = _COMMIT_NAME.fullmatch(file.name) and file == self.commit(
                int(file.name.partition(".")[0])
            )
            is_note = file.suffix == ".lock" or file.parent == self.path / "damage"
            if not (is_commit or is_note or file in own) and file.is_file():
                yield file

    def _listing(self, first: int) -> Iterator[tuple[str, str]]:
        """The shard and name of each file, from the shard that holds commit `first` on."""
        if not self.commits.is_dir():
            return
        for shard in self.commits.iterdir():
            if shard.name.isdecimal() and int(shard.name) >= first // SHARD_SIZE and shard.is_dir():
                # Every write lists a shard, and names cost much less than paths.
                yield from zip(repeat(shard.name), os.listdir(shard))  # noqa: PTH208

    def create(self) -> None:
        """Makes the folder and `commits` in it, if they are not there."""
        if self.commits.is_dir():
            return
        self.path.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            Permissions.for_new_archive(self.path).make_folder(self.commits)
        sync_folder(self.path)

    def permissions(self) -> Permissions:
        """New files follow `commits`, since the folder above it may be one that the user made."""
        return Permissions.of(self.commits)

    def file_lock(self, name: str) -> "BaseFileLock":
        """A lock in the archive's folder that everyone who may write to the archive can take."""
        from filelock import FileLock

        file = self.path / name
        with suppress(FileExistsError):
            self.permissions().make_file(file)
        # Without a mode, older releases of filelock set the file's to 644.
        return FileLock(file, mode=Permissions.of(file).mode, poll_interval=0.005)

    def share_index_journals(self) -> None:
        """SQLite gives its journal files the index's mode, but the group of whoever opened it."""
        if os.name == "posix":
            for journal in self.index_journals:
                with suppress(FileNotFoundError):
                    Permissions.of(self.index).set_group(journal)

    def refuse_as_output(self, target: Path) -> None:
        resolved = target.resolve()
        if resolved.is_relative_to(self.commits.resolve()) or resolved == self.index.resolve():
            raise InputError(f"{target} is among the archive's own files. Choose another place.")

    def require_usable_output(self, target: Path) -> None:
        """Raises before long work if its output could not be written at the end."""
        self.refuse_as_output(target)
        if target.is_dir() or not os.access(target.parent, os.W_OK):
            raise InputError(f"Cannot write {target}: it must be a file in a folder that you can write to.")

    @contextmanager
    def new_commit(self, number: int) -> Iterator[BinaryIO]:
        """Call it under the writer's lock, since all writers use the same temporary file."""
        target, permissions = self.commit(number), self.permissions()
        if not target.parent.is_dir():
            permissions.make_folder(target.parent)
            sync_folder(self.commits)
        permissions.make_file(self.unfinished)
        with _replacing(self.unfinished, target) as file:
            yield file


@contextmanager
def _replacing(temporary: Path, target: Path) -> Iterator[BinaryIO]:
    try:
        with temporary.open("w+b") as file:
            yield file
            sync_file(file)
        temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    sync_folder(target.parent)


def _sync(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache, where a power cut loses it."""
    if os.name == "posix":
        import fcntl

        if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
            try:
                fcntl.fcntl(descriptor, full_sync)
                return
            except OSError as error:
                if error.errno not in _UNSUPPORTED:  # network file systems have only fsync
                    raise
    os.fsync(descriptor)


def sync_file(file: IO[bytes]) -> None:
    file.flush()
    _sync(file.fileno())


def sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder, and journals the rename itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def new_file(target: Path) -> Iterator[BinaryIO]:
    """Writes a file that the user asked for. It appears only when it is whole."""
    try:
        with (
            tempfile.TemporaryDirectory(dir=target.parent, prefix=".recorder-") as scratch,
            _replacing(Path(scratch, target.name), target) as file,
        ):
            yield file
    except OSError as error:
        raise StorageError(f"Cannot write {target}: {error.strerror or error}.") from None

"""Who may use an archive's files, whatever the umask of the process that makes them."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

PRIVATE_FOLDER = 0o700
_READ_AND_WRITE = 0o666


class Permissions(NamedTuple):
    """The mode of an archive's folders, and their owner and group. Files get the same, less `x`."""

    mode: int
    owner: int
    group: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)

    @classmethod
    def for_new_archive(cls, folder: Path) -> Self:
        """Private, unless the folder was opened to a group on purpose. It is never open to everyone."""
        found = cls.of(folder)
        if os.name == "posix" and found._is_meant_for_group():
            return found._replace(mode=found.mode & ~stat.S_IRWXO)
        return found._replace(mode=PRIVATE_FOLDER)

    def _is_meant_for_group(self) -> bool:
        """The usual umasks give 755 and 775, so those modes alone do not show a choice."""
        if not self.mode & stat.S_IRWXO:
            return True
        is_chosen_group = bool(self.mode & stat.S_ISGID) or self.group != os.getegid()
        return is_chosen_group and bool(self.mode & stat.S_IWGRP)

    def make_folder(self, path: Path) -> None:
        """Raises FileExistsError rather than change a folder that is there."""
        path.mkdir(PRIVATE_FOLDER)
        self._apply(path, self.mode)

    def make_file(self, path: Path) -> None:
        """Makes an empty file. Raises FileExistsError rather than change one that is there."""
        path.touch(0o600, exist_ok=False)
        self._apply(path, self.mode & _READ_AND_WRITE)

    def set_group(self, path: Path) -> bool:
        """Returns whether the file now has the archive's group."""
        # What root writes, as from cron, must stay readable by the archive's owner.
        owner = self.owner if os.geteuid() == 0 else -1
        with suppress(OSError):
            os.chown(path, owner, self.group, follow_symlinks=False)
        return path.lstat().st_gid == self.group

    def _apply(self, path: Path, mode: int) -> None:
        if os.name != "posix":  # on Windows, files inherit their folder's access list
            return
        if not self.set_group(path):
            mode &= ~stat.S_IRWXG  # these rights were meant for another group
        with suppress(OSError):  # FAT and some network file systems have no modes
            path.chmod(mode)

"""Tells an index that was built in this folder from one that was copied into it.

A backup copies one file after another. If a commit is written meanwhile, the copy's index can be torn, or
ahead of the copy's commits. So `index.inode` notes the inode numbers of the folder and of the index that was
built in it. Renaming the folder keeps both numbers, and copying it does not.
"""

from contextlib import suppress

from recorder.store.files import Folder


def index_is_copied(folder: Folder) -> bool:
    """Whether index.db came from another folder. It writes nothing, and `verify` uses it.

    A copied index is no evidence about the commits, and is rebuilt before anything is read from it. If it
    is unreadable, ahead of the commits or at odds with them, `verify` should list that as unchecked and not
    as a fault. An index that is not copied and is ahead of the commits shows that commits were lost.
    """
    try:
        return folder.index_inode.read_bytes() != index_identity(folder)
    except FileNotFoundError:  # there is no index, or an earlier release built it
        return False


def index_identity(folder: Folder) -> bytes:
    """It leaves out the device number, which can change when the machine restarts."""
    return f"{folder.path.stat().st_ino} {folder.index.stat().st_ino}\n".encode()


def claim_index(folder: Folder) -> None:
    """Notes that the index belongs to this folder, and makes an empty one if there is none."""
    # The note comes first, so that no backup finds a new index without one.
    for file in (folder.index_inode, folder.index):
        with suppress(FileExistsError):
            folder.permissions().make_file(file)
    folder.index_inode.write_bytes(index_identity(folder))

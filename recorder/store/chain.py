"""Tells whether the commits on disk are one chain, or a mix of two copies that were written to separately."""

from collections.abc import Callable
from pathlib import Path

from recorder.model.base import sha256
from recorder.model.errors import DamageError
from recorder.store.commits import read_commit, seal_at_end
from recorder.store.files import Folder

# A write looks this far back for replaced commits. `verify` checks them all.
_RECENT_COMMITS = 250


def damage_id(number: int, file_digest: str | None) -> str:
    """Names a commit in one state of damage, so that acknowledging it does not cover any further damage."""
    return f"dmg_{sha256(f'{number} {file_digest}'.encode())[:20]}"


def link_is_broken(previous: str | None, seal_before: str | None) -> bool:
    """Whether a commit that names `previous` was sealed after another commit than the one before it.

    `verify` uses this too. `seal_before` is None if that commit's seal cannot be read, which is damage to
    that commit and not to the chain. `previous` is None if the seal was already lost when this commit was
    written. If the commit before has been restored since, the link cannot be checked, but is not broken.
    """
    return previous is not None and seal_before is not None and previous != seal_before


def replacement_id(number: int, known_seal: str | None) -> str:
    """Names the damage that another copy's commit has taken the place of the one with this seal."""
    return damage_id(number, f"replaced {known_seal}")


def diverged(folder: Folder, finding: str, replacement: str | None = None) -> DamageError:
    """`replacement` is the ID of the damage, if one of this archive's commits was overwritten."""
    command = f"acknowledge {replacement}" if replacement else "reindex"
    return DamageError(
        f"Two copies of the archive {folder.path} were written to separately, and their files are now mixed: "
        f"{finding}. Nothing was written. Stop the sync and back up both copies as they are. Then move the "
        "other copy's commits out of this folder, and put back any that they replaced, from a backup or the "
        "sync tool's earlier versions. Keep the other copy as an archive of its own. To go on with the files "
        f"that are here instead, run `recorder {command}`."
    )


def seal_on_disk(file: Path, number: int) -> str | None:
    """The digest of the file's seal, or None if it has no valid seal as commit `number`."""
    sealed = read_commit(file).sealed
    return sealed.digest if sealed and sealed.seal.commit == number else None


def is_replaced(file: Path, number: int, known_seal: str | None) -> bool:
    """Whether the file is validly sealed as commit `number` and is not the known one. Damage is not that."""
    if (last := seal_at_end(file)) and last.digest == known_seal:
        return False
    return seal_on_disk(file, number) not in (None, known_seal)


def require_commit(folder: Folder, number: int, seal: str | None) -> None:
    """Raises DamageError if a commit that was seen earlier is gone, or another has taken its place."""
    file = folder.commit(number)
    if number and not file.exists():
        raise DamageError(
            f"This archive had a commit {number}, but {file} is missing. Restore it from a backup. "
            f"To accept the loss instead, run `recorder acknowledge {damage_id(number, None)}`."
        )
    require_not_replaced(folder, number, seal)


def require_not_replaced(folder: Folder, number: int, seal: str | None) -> None:
    if seal and is_replaced(folder.commit(number), number, seal):
        finding = f"{folder.commit(number)} is not the commit {number} that was here before"
        raise diverged(folder, finding, replacement_id(number, seal))


def require_one_chain(folder: Folder, head: int, indexed_seal: Callable[[int], str | None]) -> None:
    """Raises DamageError if a recent commit was replaced, or a sync left a rival beside it."""
    require_commit(folder, head, indexed_seal(head))
    first = max(head - _RECENT_COMMITS, 1)
    # A copy with fewer commits replaces earlier ones and leaves the last alone.
    head_changed_at = _changed_at(folder.commit(head))
    for number in range(first, head):
        if _changed_at(folder.commit(number)) >= head_changed_at:
            require_commit(folder, number, indexed_seal(number))
    for number, file in folder.conflict_copies(first):
        if is_replaced(file, number, indexed_seal(number)):
            raise diverged(folder, f"{file} is a second commit {number}")


def _changed_at(file: Path) -> int:
    """Sync tools set a file's modification time back, but cannot set its change time."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return 0
    return max(status.st_ctime_ns, status.st_mtime_ns)

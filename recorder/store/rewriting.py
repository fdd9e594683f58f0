"""Takes erased records out of commit files.

A tombstone says exactly what each file must become. So whoever opens the archive can finish an erasure that
was interrupted, or repeat it on a file that came back from a backup, and needs no key for that.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from recorder.model.base import sha256
from recorder.model.erasure import Erasure, Rewrite
from recorder.model.errors import DamageError
from recorder.store.commits import Commit, read_commit
from recorder.store.differences import rebuild
from recorder.store.files import Folder
from recorder.store.rewrites import belongs_to, rewrite_member
from recorder.store.warc import RECORD_END, Stored, serialise, wrap


def tombstones_in(commit: Commit, number: int) -> Iterator[Erasure]:
    """Only those that are validly sealed in their place."""
    if commit.sealed and commit.sealed.seal.commit == number:
        for record in commit.records:
            if record.kind == "erasure":
                with suppress(ValueError):
                    yield Erasure.model_validate_json(record.block)


def last_rewrites(erasures: Iterable[Erasure]) -> dict[int, Rewrite]:
    """What each commit must be now, given the erasures in order."""
    return {rewrite.commit: rewrite for erasure in erasures for rewrite in erasure.rewrites}


def rewrite_files(folder: Folder, rewrites: Iterable[Rewrite]) -> None:
    """Call it under the writer's lock. A file that is damaged is left for `verify` to list."""
    # Records refer only to earlier ones, so in this order none is ever left without what it refers to.
    for rewrite in sorted(rewrites, key=lambda rewrite: -rewrite.commit):
        commit = read_commit(folder.commit(rewrite.commit))
        if not (commit.sealed and belongs_to(rewrite, commit.sealed)):
            continue
        with suppress(DamageError):
            if kept_digest(folder, rewrite.commit, commit, rewrite.erased, rewrite.rebuilt) == rewrite.sha256:
                with folder.new_commit(rewrite.commit) as output:
                    output.writelines(rewritten(folder, commit, rewrite))


def kept_digest(
    folder: Folder, number: int, commit: Commit, erased: Collection[int], rebuilt: Collection[int]
) -> str:
    return digest_of_pieces(_kept_members(folder, number, commit, erased, rebuilt))


def rebuilt_head(folder: Folder, number: int, difference: Stored) -> str:
    """The header digest that a difference has once it is made whole."""
    return sha256(_made_whole(folder, number, difference)[0])


def digest_of_pieces(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def rewritten(folder: Folder, commit: Commit, rewrite: Rewrite) -> Iterator[bytes]:
    """The file as it must become, a gzip member at a time."""
    yield from _kept_members(folder, rewrite.commit, commit, rewrite.erased, rewrite.rebuilt)
    yield rewrite_member(rewrite)
    yield commit.seal_member


def _kept_members(
    folder: Folder, number: int, commit: Commit, erased: Collection[int], rebuilt: Collection[int]
) -> Iterator[bytes]:
    """Bytes that cannot be read are not kept, since they could be anything."""
    gone, sound = set(erased), {record.head_digest: record for record in commit.records}
    with folder.commit(number).open("rb") as source:
        for position, head in enumerate(commit.heads()):
            if position in gone or (record := sound.get(head)) is None:
                continue
            if position in rebuilt and record.is_difference:
                yield wrap(b"".join((*_made_whole(folder, number, record), RECORD_END)))
            else:
                source.seek(record.offset)
                yield source.read(record.length)


def _made_whole(folder: Folder, number: int, difference: Stored) -> tuple[bytes, bytes]:
    """The WARC header and the block."""
    return serialise(rebuild(folder, folder.commit(number), difference))[1:]

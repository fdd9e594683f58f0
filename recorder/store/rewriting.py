"""Takes erased records out of commit files.

A tombstone says exactly what each file must become. So whoever opens the archive can finish an erasure that
was interrupted, or repeat it on a file that came back from a backup, and needs no key for that.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from recorder.model.erasure import Erasure, Rewrite
from recorder.store.commits import Commit, read_commit
from recorder.store.files import Folder
from recorder.store.rewrites import belongs_to, rewrite_member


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
        file = folder.commit(rewrite.commit)
        commit = read_commit(file)
        if not (commit.sealed and belongs_to(rewrite, commit.sealed)):
            continue
        if kept_digest(file, commit, rewrite.erased) == rewrite.sha256:
            with folder.new_commit(rewrite.commit) as output:
                output.writelines(rewritten(file, commit, rewrite))


def kept_digest(file: Path, commit: Commit, erased: Collection[int]) -> str:
    return digest_of_pieces(_kept_members(file, commit, erased))


def digest_of_pieces(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def rewritten(file: Path, commit: Commit, rewrite: Rewrite) -> Iterator[bytes]:
    """The file as it must become, a gzip member at a time."""
    yield from _kept_members(file, commit, rewrite.erased)
    yield rewrite_member(rewrite)
    yield commit.seal_member


def _kept_members(file: Path, commit: Commit, erased: Collection[int]) -> Iterator[bytes]:
    """Bytes that cannot be read are not kept, since they could be anything."""
    assert commit.sealed
    gone, sound = set(erased), {record.head_digest: record for record in commit.records}
    with file.open("rb") as source:
        for position, head in enumerate(commit.sealed.seal.records):
            if position not in gone and (record := sound.get(head)):
                source.seek(record.offset)
                yield source.read(record.length)

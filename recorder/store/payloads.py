"""Finds a payload's records through the index, and reads them against their digest."""

from collections.abc import Callable
from pathlib import Path

from recorder.model.base import Content, sha256
from recorder.model.errors import DamageError
from recorder.store.commits import damage_at, read_record
from recorder.store.differences import rebuild
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.warc import Stored

ALL_PLACES = -1
_HOLDERS = """
SELECT commit_number, offset, base_commit FROM payloads WHERE sha256 = ? AND uri = ?
ORDER BY commit_number DESC LIMIT 3
"""


def places_of(folder: Folder, index: Index, uri: str, digest: str, limit: int = 3) -> list[tuple[Path, int]]:
    """The files and offsets of records that hold a payload in full, newest first."""
    sql = """
    SELECT commit_number, offset FROM payloads INDEXED BY payloads_by_digest
    WHERE sha256 = ? AND uri = ? AND base_commit IS NULL ORDER BY 1 DESC LIMIT ?
    """
    rows = index.query(sql, (digest, uri, limit))
    return [(folder.commit(row["commit_number"]), row["offset"]) for row in rows]


def read_payload(
    folder: Folder, index: Index, content: Content, on_damage: Callable[[Path], None] | None = None
) -> bytes:
    failure = DamageError(f"The record of {content.uri} is missing. `recorder verify` lists every fault.")
    for row in index.query(_HOLDERS, (content.sha256, content.uri)):
        file, offset = folder.commit(row["commit_number"]), row["offset"]
        try:
            if sha256(payload := payload_at(folder, file, offset)) == content.sha256:
                return payload
            raise _unlike_digest(file, offset)
        except DamageError as error:
            failure = error
            if on_damage:
                for number in filter(None, (row["commit_number"], row["base_commit"])):
                    on_damage(folder.commit(number))
    raise failure


def payload_at(folder: Folder, file: Path, offset: int) -> bytes:
    """A record's payload, which is rebuilt if it is stored as a difference."""
    record = read_record(file, offset)
    return rebuild(folder, file, record).payload if record.is_difference else record.payload


def payload_record(file: Path, offset: int, digest: str) -> Stored:
    record = read_record(file, offset)
    if sha256(record.payload) != digest:
        raise _unlike_digest(file, offset)
    return record


def _unlike_digest(file: Path, offset: int) -> DamageError:
    return damage_at(file, offset, "the content does not match its digest")

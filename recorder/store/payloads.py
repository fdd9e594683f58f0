"""Finds a payload's records through the index, and reads them against their digest."""

from collections.abc import Callable
from pathlib import Path

from recorder.model.base import Content, sha256
from recorder.model.errors import DamageError
from recorder.store.commits import damage_at, read_record
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.warc import Stored

ALL_PLACES = -1


def places_of(folder: Folder, index: Index, uri: str, digest: str, limit: int = 3) -> list[tuple[Path, int]]:
    """The files and offsets of records that hold a payload in full, newest first."""
    sql = "SELECT commit_number, offset FROM payloads WHERE sha256 = ? AND uri = ? ORDER BY 1 DESC LIMIT ?"
    rows = index.query(sql, (digest, uri, limit))
    return [(folder.commit(row["commit_number"]), row["offset"]) for row in rows]


def read_payload(
    folder: Folder, index: Index, content: Content, on_damage: Callable[[Path], None] | None = None
) -> bytes:
    failure = DamageError(f"The record of {content.uri} is missing. `recorder verify` lists every fault.")
    for file, offset in places_of(folder, index, content.uri, content.sha256):
        try:
            return payload_record(file, offset, content.sha256).payload
        except DamageError as error:
            failure = error
            if on_damage:
                on_damage(file)
    raise failure


def payload_record(file: Path, offset: int, digest: str) -> Stored:
    record = read_record(file, offset)
    if sha256(record.payload) != digest:
        raise damage_at(file, offset, "the content does not match its digest")
    return record

"""Decides how a payload is stored: whole, as a revisit of an equal one, or as a difference."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.model.records import Draft, Record
from recorder.store.differences import MAX_BYTES, as_difference
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.payloads import payload_record, places_of
from recorder.store.png_rows import in_bands
from recorder.store.warc import IDENTICAL_PAYLOAD, Stored, as_revisit, encode

# A revisit record is itself about this long.
_WORTH_A_REVISIT = 600
_REMEMBERED_ORIGINALS = 5000
_CACHE_BUSTER = re.compile(r"(?<=[?&])(?:_|t|ts|cb|time|timestamp)=\d{10,13}(?=&|$)")
# Two, since the outlines of a page's raw and rendered text have one URI.
_BASES = """
SELECT commit_number, offset, sha256, size FROM payloads WHERE uri = ? AND base_commit IS NULL
ORDER BY commit_number DESC LIMIT 2
"""
_SPENT = "SELECT total(size) FROM payloads WHERE uri = ? AND base_commit = ?"
AnyDraft = TypeVar("AnyDraft", bound=Draft)


def with_banded_pictures(index: Index, draft: AnyDraft) -> AnyDraft:
    """Packs again each screenshot of a capture that differs from its page's earlier ones.

    The browser's own PNG changes in every byte after the first pixel that does, so no patch of it is small.
    """
    if not isinstance(draft.entry, Capture):
        return draft
    screenshots = [evidence for evidence in draft.entry.all_evidence() if evidence.mode == "screenshot"]
    tile_ids = {part.record_id for evidence in screenshots for part in evidence.parts}
    banded = {
        record: replace(record, payload=in_bands(record.payload))
        for record in draft.records
        if record.id in tile_ids and _is_new_version(index, record)
    }
    if not banded:
        return draft
    document = draft.entry.model_dump_json()
    for old, new in banded.items():
        document = document.replace(old.content.model_dump_json(), new.content.model_dump_json())
    records = tuple(banded.get(record, record) for record in draft.records)
    return replace(draft, entry=Capture.model_validate_json(document), records=records)


def _is_new_version(index: Index, record: Record) -> bool:
    if not index.value("SELECT 1 FROM payloads WHERE uri = ?", record.uri):
        return False
    return not index.value("SELECT 1 FROM payloads WHERE sha256 = ? AND uri = ?", record.digest, record.uri)


class Repeats:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._sound_originals: dict[tuple[Path, int, int], Stored] = {}

    def encode(
        self, index: Index, record: Record, in_commit: dict[tuple[str | None, str], Stored]
    ) -> tuple[bytes, Stored]:
        """`in_commit` has the whole payloads of the commit so far, and gains this one if it is stored so."""
        if record.type not in ("response", "resource") or len(record.payload) < _WORTH_A_REVISIT:
            return encode(record)
        key = record.uri, record.digest
        if original := in_commit.get(key) or self._original_for(index, record):
            return encode(as_revisit(record, original, IDENTICAL_PAYLOAD, record.digest))
        member, stored = encode(record)
        # What a server sent is never a difference, so that any replay tool can read it.
        if record.type == "resource" and (difference := self._difference(index, record, len(member))):
            return difference
        in_commit[key] = stored
        return member, stored

    def _difference(self, index: Index, record: Record, whole_size: int) -> tuple[bytes, Stored] | None:
        """None unless it halves the record. A base is given up once its patches add up to a whole record."""
        patches = []
        for row in index.query(_BASES, (record.uri,)):
            number = row["commit_number"]
            if max(row["size"], len(record.payload)) < MAX_BYTES:
                with suppress(DamageError):
                    base = payload_record(self._folder.commit(number), row["offset"], row["sha256"])
                    patches.append((as_difference(record, base, number), number))
        if not patches:
            return None
        difference, number = min(patches, key=lambda pair: len(pair[0].payload))
        member, stored = encode(difference)
        is_worthwhile = 2 * len(member) < whole_size and index.value(_SPENT, record.uri, number) < whole_size
        return (member, stored) if is_worthwhile else None

    def _original_for(self, index: Index, record: Record) -> Stored | None:
        """An earlier record with the same payload and URI, apart from a cache-busting timestamp.

        A revisit names its original's URI, so an original from another URI would leak into exports.
        """
        uri = record.uri or ""
        if ("Recorder-Mode", "browser") in record.fields and _CACHE_BUSTER.search(uri):
            sql = "SELECT uri FROM payloads WHERE sha256 = ?1 AND uri > ?2 AND uri < ?2 || '~' LIMIT 5"
            for row in index.query(sql, (record.digest, _CACHE_BUSTER.split(uri)[0])):
                if _CACHE_BUSTER.sub("", row["uri"]) == _CACHE_BUSTER.sub("", uri):
                    return self.sound_original(index, row["uri"], record.digest)
        return self.sound_original(index, uri, record.digest)

    def sound_original(self, index: Index, uri: str, digest: str) -> Stored | None:
        """New evidence must never lean on a damaged original, so each is read before its first use."""
        for file, offset in places_of(self._folder, index, uri, digest):
            with suppress(OSError, DamageError):
                state = file, offset, file.stat().st_mtime_ns
                if state not in self._sound_originals:
                    if len(self._sound_originals) > _REMEMBERED_ORIGINALS:
                        self._sound_originals.clear()
                    self._sound_originals[state] = payload_record(file, offset, digest).without_block()
                return self._sound_originals[state]
        return None

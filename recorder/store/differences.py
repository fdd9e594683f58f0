"""A resource stored as a Zstandard patch against one earlier, whole resource of the same URI: its base."""

import re
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from recorder.model.base import sha256
from recorder.model.errors import DamageError
from recorder.model.records import Record
from recorder.store.commits import damage_at, read_commit, read_record
from recorder.store.files import Folder
from recorder.store.warc import DIFFERENCE, Stored, as_revisit

MAX_BYTES = 1 << 26
"""Of a payload and of its base. Both then fit the window that every Zstandard decoder allows."""
_BASE = re.compile(r"([0-9]{1,12}) ([0-9]{1,15}) sha256:([0-9a-f]{64})")


class BaseAddress(NamedTuple):
    commit: int
    offset: int
    """Where it was written. An erasure in its commit moves it."""
    digest: str


def base_of(difference: Stored) -> BaseAddress:
    """Commit 0, which no archive has, if the record does not say."""
    found = _BASE.fullmatch(difference.fields.get("recorder-base", ""))
    return BaseAddress(int(found[1]), int(found[2]), found[3]) if found else BaseAddress(0, 0, "")


def as_difference(record: Record, base: Stored, base_commit: int) -> Record:
    zstd = _zstd()
    options = {
        zstd.CompressionParameter.window_log: max(10, (len(base.block) + len(record.payload)).bit_length()),
        zstd.CompressionParameter.enable_long_distance_matching: 1,
    }
    prefix = zstd.ZstdDict(base.block, is_raw=True).as_prefix
    revisit = as_revisit(record, base, DIFFERENCE, record.digest)
    fields = (
        ("Recorder-Base", f"{base_commit} {base.offset} sha256:{base.payload_digest}"),
        ("Recorder-Content-Type", record.content_type),
    )
    return replace(
        revisit,
        content_type="application/zstd",
        payload=zstd.compress(record.payload, options=options, zstd_dict=prefix),
        fields=(*revisit.fields, *fields),
    )


def rebuild(folder: Folder, file: Path, difference: Stored) -> Record:
    """The resource that a difference in `file` stands for, given its header. It needs no index."""
    zstd, patch = _zstd(), difference.block or read_record(file, difference.offset).block
    try:
        prefix = zstd.ZstdDict(_read_base(folder, difference), is_raw=True).as_prefix
        payload = zstd.ZstdDecompressor(zstd_dict=prefix).decompress(patch, MAX_BYTES)
        date = datetime.fromisoformat(difference.fields.get("warc-date", ""))
    except (ValueError, zstd.ZstdError):
        raise damage_at(file, difference.offset, "the difference cannot be read") from None
    concurrent = difference.fields.get("warc-concurrent-to")
    record = Record(
        "resource",
        difference.uri,
        date,
        difference.fields.get("recorder-content-type", ""),
        payload,
        fields=(("WARC-Concurrent-To", concurrent),) if concurrent else (),
        id=difference.id,
    )
    if record.digest != difference.payload_digest:
        raise damage_at(file, difference.offset, "the difference does not give the content that it names")
    return record


def _read_base(folder: Folder, difference: Stored) -> bytes:
    address, record_id = base_of(difference), difference.fields.get("warc-refers-to")
    file = folder.commit(address.commit)
    try:
        base: Stored | None = read_record(file, address.offset)
    except DamageError:
        base = None
    if base is None or base.id != record_id:
        moved = (record for record in read_commit(file).records if record.id == record_id)
        base = next((read_record(file, record.offset) for record in moved), None)
    if base is None or base.type != "resource" or sha256(base.block) != address.digest:
        raise damage_at(file, address.offset, f"the base of a later {difference.uri} is missing or altered")
    return base.block


def _zstd() -> ModuleType:
    """Loaded late, since a first capture needs none."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd

"""Reads records back from commit files, checking them against their digests."""

import hashlib
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from recorder.model.base import sha256
from recorder.model.erasure import Rewrite
from recorder.model.errors import DamageError, LimitError
from recorder.store.keys import signed_by
from recorder.store.reader import Damage, scan
from recorder.store.rewrites import as_rewritten, belongs_to, heads_by_position, read_rewrite
from recorder.store.seal import SIGNATURE_FIELD, Sealed, read_seal, seal_parts
from recorder.store.warc import GZIP_HEADER, Stored

MAX_ENTRY_BYTES = 64_000_000
_LONGEST_USUAL_SEAL = 1 << 17


def damage_at(file: Path | str, offset: int, problem: str) -> DamageError:
    return DamageError(f"{file} is damaged at byte {offset}: {problem}. `recorder verify` lists every fault.")


def record_at(stream: IO[bytes], name: Path | str, offset: int) -> Stored:
    """Reads one record. The caller must check it against the digest that it expects."""
    record = next(scan(stream, lambda _: (None, sys.maxsize), start=offset), None)
    if not isinstance(record, Stored):
        raise damage_at(name, offset, record.problem if record else "the file is cut short")
    return record


def read_record(file: Path, offset: int) -> Stored:
    try:
        with file.open("rb") as stream:
            return record_at(stream, file, offset)
    except OSError as error:
        raise damage_at(file, offset, error.strerror or str(error)) from None


def block_is_intact(record: Stored) -> bool:
    return record.fields.get("warc-block-digest") == f"sha256:{sha256(record.block)}"


def seal_at_end(file: Path) -> Sealed | None:
    """The seal that ends the file, from its last bytes alone. No signature is checked."""
    try:
        with file.open("rb") as stream:
            stream.seek(max(file.stat().st_size - _LONGEST_USUAL_SEAL, 0))
            tail = stream.read()
        record = record_at(io.BytesIO(tail), file, tail.rindex(GZIP_HEADER))
    except (OSError, ValueError, DamageError, LimitError):
        return None
    return read_seal(record)


class Commit(NamedTuple):
    records: list[Stored]
    """The records that match the seal. Only entries keep their blocks."""
    sealed: Sealed | None
    damaged: bool
    lacks_entries: bool
    """False only if the seal shows that every record that cannot be read is a payload."""
    rewrite: Rewrite | None = None
    """Which records the file says were erased. The caller must see that a tombstone says so too."""
    seal_member: bytes = b""

    def heads(self) -> list[str]:
        """The header digest for each position in the seal's list."""
        return heads_by_position(self.sealed.seal, self.rewrite) if self.sealed else []

    def owned_heads(self) -> list[str]:
        """The header digests of the entries and of their records, in order."""
        ownerless = {0, *self.rewrite.erased, *self.rewrite.shared} if self.rewrite else {0}  # 0: warcinfo
        return [head for position, head in enumerate(self.heads()) if position not in ownerless]

    def whole_entries(self) -> set[str]:
        """The IDs of the entries that are sealed and sound, together with all of their records."""
        sound, whole, is_whole = {record.head_digest: record for record in self.records}, set(), True
        for head in self.owned_heads():
            if (record := sound.get(head)) is None:
                is_whole = False
            elif record.entry_id:
                if is_whole:
                    whole.add(record.entry_id)
                is_whole = True
        return whole


def read_commit(file: Path) -> Commit:
    records: list[Stored] = []
    sealed, first_damage, digest = None, None, hashlib.sha256()
    rewrite, seal_member = None, b""
    damaged_payloads: set[str | None] = set()

    def watcher(fields: dict[str, str]) -> tuple[Callable[[bytes], None], int]:
        nonlocal digest
        digest = hashlib.sha256()
        return digest.update, MAX_ENTRY_BYTES if "recorder-kind" in fields else 0

    try:
        with file.open("rb") as stream:
            for item in scan(stream, watcher, is_gzip=True):
                if (
                    isinstance(item, Damage)
                    or item.fields.get("warc-block-digest") != f"sha256:{digest.hexdigest()}"
                ):
                    first_damage = len(records) if first_damage is None else first_damage
                    if "recorder-kind" not in item.fields:
                        damaged_payloads.add(item.head_digest)
                elif found := read_seal(item):
                    signature = item.fields.get(SIGNATURE_FIELD.lower(), "")
                    sealed = found if signed_by(found.seal.key, signature, item.block) else None
                    seal_member = seal_parts(found.seal, item.block, signature)[1]
                elif rewrite is None and (stated := read_rewrite(item)):
                    rewrite = stated
                else:
                    records.append(item)
    except (OSError, LimitError):
        first_damage = len(records) if first_damage is None else first_damage
    if sealed is None:
        # Past the damage, what looks like a record could be part of a captured file.
        return Commit(records[:first_damage], None, damaged=True, lacks_entries=True)
    is_misplaced = rewrite is not None and not belongs_to(rewrite, sealed)
    rewrite = None if is_misplaced else rewrite
    listed = as_rewritten(sealed.seal, rewrite).records
    vouched, heads = set(listed), [record.head_digest for record in records]
    sound = [record for record in records if record.head_digest in vouched]
    # The first record is always the warcinfo.
    unknown = vouched - {*heads, *damaged_payloads, *listed[:1]}
    return Commit(sound, sealed, is_misplaced or heads != [*listed], bool(unknown), rewrite, seal_member)

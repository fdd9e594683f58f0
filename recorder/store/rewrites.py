"""The record by which a commit says that some of its sealed records were erased.

It stands just before the seal, which stays as it was. It is not signed: it counts only if a later commit's
tombstone holds the same statement. Every byte of it follows from that statement.
"""

import json
import uuid

from recorder.model.base import sha256
from recorder.model.erasure import Rewrite
from recorder.model.records import Record
from recorder.store.seal import Seal, Sealed
from recorder.store.warc import KIND_FIELD, RECORD_END, Stored, serialise, wrap

REWRITE_KIND = "rewrite"


def _statement(rewrite: Rewrite) -> bytes:
    return json.dumps(rewrite.model_dump(mode="json"), sort_keys=True, separators=(",", ":")).encode()


def rewrite_digest(rewrite: Rewrite) -> str:
    return sha256(_statement(rewrite))


def rewrite_member(rewrite: Rewrite) -> bytes:
    record = Record(
        "metadata",
        "urn:recorder:rewrite",
        rewrite.erased_at,
        "application/json",
        _statement(rewrite),
        fields=((KIND_FIELD, REWRITE_KIND),),
        id=f"<urn:uuid:{uuid.UUID(rewrite_digest(rewrite)[:32], version=4)}>",
    )
    _, head, block = serialise(record)
    return wrap(head + block + RECORD_END)


def read_rewrite(record: Stored) -> Rewrite | None:
    try:
        return Rewrite.model_validate_json(record.block) if record.kind == REWRITE_KIND else None
    except ValueError:
        return None


def belongs_to(rewrite: Rewrite, sealed: Sealed) -> bool:
    return (rewrite.commit, rewrite.seal) == (sealed.seal.commit, sealed.digest)


def heads_by_position(seal: Seal, rewrite: Rewrite | None) -> list[str]:
    """The seal's list, in which each difference that was made whole has its new digest."""
    rebuilt = rewrite.rebuilt if rewrite else {}
    return [rebuilt.get(position, head) for position, head in enumerate(seal.records)]


def as_rewritten(seal: Seal, rewrite: Rewrite | None) -> Seal:
    """What the file must be held to: the seal, less the records that were erased."""
    if rewrite is None:
        return seal
    erased = set(rewrite.erased)
    listed = enumerate(heads_by_position(seal, rewrite))
    heads = tuple(head for position, head in listed if position not in erased)
    return seal.model_copy(
        update={"records": heads, "records_sha256": sha256("".join(heads).encode()), "sha256": rewrite.sha256}
    )

"""What a batch stores so that it can go on: with each capture, which page it was and what that led to.

A trail is committed together with its entry. The pages still to do are then always those found, less those
captured, wherever the batch was stopped.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from recorder.model.base import Content
from recorder.model.batch import Batch
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.model.records import Draft, Record
from recorder.store.store import Store

_URI = "urn:recorder:trail:"
_TRAILS = f"""
SELECT substr(uri, {len(_URI) + 1}) AS id, sha256 FROM payloads
WHERE uri GLOB '{_URI}*' AND commit_number IN (
    SELECT commit_number FROM captures WHERE batch_id = :id
    UNION SELECT commit_number FROM batches WHERE batch_id = :id
) ORDER BY commit_number, offset
"""


@dataclass(frozen=True)
class Checkpoint:
    page: int | str | None = None
    """A named page's position, which tells no password; a found page's URL; None for the batch itself."""
    found: dict[str, str] = field(default_factory=dict)
    """The new pages, each with the zone that it may reach."""
    problems: list[str] = field(default_factory=list)


def with_checkpoint(draft: Draft, trail: Checkpoint) -> Draft:
    entry, payload = draft.entry, json.dumps(vars(trail)).encode()
    record = Record("resource", _URI + entry.id, entry.created_at, "application/json", payload)
    return replace(draft, records=(*draft.records, record))


def checkpoints_of(store: Store, batch: Batch) -> Iterator[tuple[Capture | None, Checkpoint]]:
    """In the order they were made: the batch's own, then each capture's."""
    rows = store.index.query(_TRAILS, {"id": batch.id})
    captures = store.index.value("SELECT count(*) FROM captures WHERE batch_id = ?", batch.id)
    if len(rows) != captures + 1 or rows[0]["id"] != batch.id:
        raise DamageError(f"Records of batch {batch.id} are missing. `recorder verify` lists every fault.")
    for row in rows:
        content = Content(record_id="", uri=_URI + row["id"], sha256=row["sha256"], size=0)
        entry = store.entry(row["id"])
        yield entry if isinstance(entry, Capture) else None, Checkpoint(**json.loads(store.payload(content)))

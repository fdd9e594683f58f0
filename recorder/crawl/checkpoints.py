"""What a batch stores so that it can go on: with each capture, which page it was and what that led to.

A checkpoint is committed together with its entry. The pages still to do are then always those found, less
those captured, wherever the batch was stopped.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from recorder.model.base import Content
from recorder.model.batch import Batch
from recorder.model.errors import DamageError, ErasedError
from recorder.model.evidence import Capture
from recorder.model.records import Draft, Record
from recorder.store.queries.batches import checkpoint_rows, count_captures
from recorder.store.queries.erasures import touched_batch
from recorder.store.store import Store

_URI = "urn:recorder:trail:"


@dataclass(frozen=True)
class Checkpoint:
    page: int | str | None = None
    """A named page's position, which tells no password; a found page's URL; None for the batch itself."""
    found: dict[str, str] = field(default_factory=dict)
    """The new pages, each with the zone that it may reach."""
    problems: list[str] = field(default_factory=list)


def is_checkpoint(uri: str) -> bool:
    return uri.startswith(_URI)


def with_checkpoint(draft: Draft, checkpoint: Checkpoint) -> Draft:
    entry, payload = draft.entry, json.dumps(vars(checkpoint)).encode()
    record = Record("resource", _URI + entry.id, entry.created_at, "application/json", payload)
    return replace(draft, records=(*draft.records, record))


def checkpoints_of(store: Store, batch: Batch) -> Iterator[tuple[Capture | None, Checkpoint]]:
    """Yields the batch's own checkpoint, then each capture with its checkpoint, oldest first."""
    if touched_batch(store.index, batch.id):
        raise ErasedError(f"Pages of batch {batch.id} were erased, so it cannot go on. Start it anew.")
    rows = checkpoint_rows(store.index, batch.id, _URI)
    if len(rows) != count_captures(store.index, batch.id) + 1 or rows[0].uri != _URI + batch.id:
        raise DamageError(f"Records of batch {batch.id} are missing. `recorder verify` lists every fault.")
    for row in rows:
        entry = store.entry(row.uri.removeprefix(_URI))
        payload = store.payload(Content(record_id="", uri=row.uri, sha256=row.sha256, size=0))
        yield (entry if isinstance(entry, Capture) else None), Checkpoint(**json.loads(payload))

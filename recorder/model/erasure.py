"""The tombstone of an erasure, and what one would remove.

A tombstone holds IDs, numbers and times. It has no URL and no word of what was erased, nor a digest that
would confirm a guess at either.
"""

from datetime import datetime
from typing import Literal

from pydantic import Field

from recorder.model.audit import Export
from recorder.model.base import Entry, Frozen
from recorder.model.evidence import CaptureSummary


class ErasedEntry(Frozen):
    id: str
    kind: str
    created_at: datetime
    commit: int
    rested_on: str | None = None
    """The erased record that it went with. None for a capture that was chosen."""


class Gap(Frozen):
    """An erased capture or check came after one that stays, so that one is not the last word on its page."""

    erased_id: str
    after_id: str
    seen_at: datetime
    commit: int


class ErasedFact(Frozen):
    """Where a version of a fact stood, so that no other takes its place unnoticed."""

    fact_id: str
    field: str
    conditions: dict[str, str]
    source_id: str
    url_number: int
    """Its page's position among the source's URLs."""
    state: Literal["pending", "accepted", "rejected"]


class Rewrite(Frozen):
    """How one commit's file differs from what its seal lists. The file and the tombstone both hold it."""

    erasure_id: str
    erased_at: datetime
    commit: int
    seal: str
    erased: tuple[int, ...]
    """The positions in the seal's list of all the records that are gone, by any erasure so far."""
    shared: tuple[int, ...]
    """Those of records that stay without their entry, because other entries need their payloads."""
    rebuilt: dict[int, str] = Field(default_factory=dict)
    """By position, the new header digest of each difference that was made whole, since its base is gone."""
    sha256: str
    """Of all the file's bytes before this statement."""


class ExportedCopy(Frozen):
    export_id: str
    file: str
    exported_at: datetime
    exported_by: str | None

    @classmethod
    def of(cls, export: Export) -> "ExportedCopy":
        return cls(
            export_id=export.id, file=export.file, exported_at=export.created_at, exported_by=export.actor
        )


class Erasure(Entry):
    """The tombstone: who erased what, when and why."""

    kind: Literal["erasure"] = "erasure"
    erasure_id: str
    reason: str
    capture_ids: tuple[str, ...]
    entries: tuple[ErasedEntry, ...]
    """The captures, and all that went with them."""
    exports: tuple[ExportedCopy, ...] = ()
    """Those that hold copies, which an erasure cannot reach."""
    gaps: tuple[Gap, ...] = ()
    facts: tuple[ErasedFact, ...] = ()
    baseline_ids: tuple[str, ...] = ()
    """Captures that stay a source's baseline, although the check that said so is gone."""
    batch_ids: tuple[str, ...] = ()
    """Batches that lost a checkpoint, and cannot be resumed."""
    rewrites: tuple[Rewrite, ...]


class ErasurePlan(Frozen):
    """What an erasure would remove, and what it would leave."""

    captures: tuple[CaptureSummary, ...]
    held_ids: tuple[str, ...] = ()
    """The captures that match, and are skipped because a hold protects them."""
    dependents: dict[str, int] = Field(default_factory=dict)
    """How many other entries would go too, by kind."""
    exports: tuple[ExportedCopy, ...] = ()
    warnings: tuple[str, ...] = ()
    """What stays that the user may have meant to erase."""

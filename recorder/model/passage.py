"""A quote pinned to evidence, and how it stands in each mode of a capture."""

from datetime import datetime
from typing import Literal

from recorder.model.base import Entry, Frozen, Mode
from recorder.model.context import ContextChange, ContextPart
from recorder.model.evidence import Capture
from recorder.model.text import Box, Locator
from recorder.model.url_secrets import StoredUrl

State = Literal["exact", "moved", "context_changed", "changed", "ambiguous", "missing"]
Visibility = Literal["shown", "covered", "clipped", "hidden"]
HOLDING: tuple[State, ...] = ("exact", "moved")


class Edit(Frozen):
    """One stretch of a word-level difference."""

    op: Literal["same", "removed", "added"]
    text: str


class Attachment(Frozen):
    state: State
    evidence_id: str
    text_id: str | None = None
    start: int | None = None
    end: int | None = None
    """Where the quote stands; for `changed`, the sentences or rows that took its place."""
    locator: Locator | None = None
    old: str | None = None
    new: str | None = None
    difference: tuple[Edit, ...] = ()
    context_changes: tuple[ContextChange, ...] = ()
    candidates: tuple[tuple[int, int], ...] = ()
    visibility: Visibility | None = None
    boxes: tuple[Box, ...] = ()

    @property
    def holds(self) -> bool:
        return self.state in HOLDING


class Anchoring(Entry):
    """How a passage stands in one capture."""

    passage_id: str
    capture_id: str
    exact: str
    mode: Mode
    """The mode the quote was taken from, which decides whether it holds."""
    state: State | None
    """None when the capture cannot show it either way; `notes` says why."""
    holds: bool
    attachments: dict[Mode, Attachment]
    notes: tuple[str, ...]

    @property
    def is_conclusive(self) -> bool:
        """Whether comparing the texts again could only give the same verdict."""
        return self.state is not None


class Passage(Anchoring):
    kind: Literal["passage"] = "passage"
    url: StoredUrl
    evidence_id: str
    text_id: str
    prefix: str
    suffix: str
    start: int
    end: int
    locator: Locator
    script_only: bool | None
    """The words are in the rendered page but not in the served text. None without both."""
    context: tuple[ContextPart, ...] = ()
    """For reading. Comparisons work it out from the texts, so they need no stored copy."""


class Reattachment(Anchoring):
    kind: Literal["reattachment"] = "reattachment"
    reattachment_id: str
    compares_context: bool = False
    """False in format 1, where a quote held whatever became of its context."""

    @property
    def is_conclusive(self) -> bool:
        if self.received:  # it is only the sender's word
            return False
        return super().is_conclusive and (self.compares_context or not self.holds)


class QuotedCapture(Capture):
    """What `capture --quote` prints."""

    passages: tuple[Passage, ...]
    quote_errors: tuple[str, ...]


class Look(Frozen):
    capture_id: str
    captured_at: datetime
    state: State | None
    holds: bool
    gap_seconds: float | None
    """Since the last look that could be checked. Nothing is known about the page in between."""


class History(Frozen):
    passage_id: str
    exact: str
    first_held: datetime | None
    last_held: datetime | None
    looks: tuple[Look, ...]


class ChangedQuote(Frozen):
    passage_id: str
    exact: str
    state: State
    url: str
    capture_id: str
    """The newest capture that could tell."""
    captured_at: datetime


class ImportedAnnotation(Frozen):
    annotation: str
    """Its ID, or its number in the file."""
    passage: Passage | None
    error: str | None

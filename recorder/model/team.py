"""What people decide about an archive, on the record."""

from datetime import datetime
from typing import Literal

from recorder.model.base import Entry, Frozen

InboxKind = Literal[
    "damage",
    "change",
    "quote",
    "pending_fact",
    "withheld_fact",
    "stale_answer",
    "failing_source",
    "overdue_source",
    "never_checked",
]


class InboxItem(Frozen):
    """One occurrence of something that needs a person."""

    id: str
    """The subject's ID. Where a subject can need attention again, a hyphen and the occurrence follow."""
    kind: InboxKind
    subject_id: str
    title: str
    """The source's name, the quote, the fact or the claim."""
    summary: str
    """What happened. The words of the page are never in it."""
    details: str | None = None
    url: str | None = None
    since: datetime | None = None
    capture_id: str | None = None


class Acknowledgement(Entry):
    """A person has seen something that needed attention, and accepts it."""

    kind: Literal["acknowledgement"] = "acknowledgement"
    acknowledgement_id: str
    subject_id: str
    description: str
    """What they were told."""
    note: str | None = None


class Note(Entry):
    kind: Literal["note"] = "note"
    note_id: str
    subject_id: str
    """A capture, a passage or a check."""
    capture_id: str | None
    """The capture that the subject belongs to. None for a check that stored none."""
    text: str


class Label(Entry):
    """A capture joins a case, beside any that it is in already."""

    kind: Literal["label"] = "label"
    label_id: str
    capture_id: str
    case: str


class Hold(Entry):
    """Nothing of a held case can be erased. The latest of a case is in force."""

    kind: Literal["hold"] = "hold"
    hold_id: str
    case: str
    reason: str
    released: bool = False

"""What people decide about an archive, on the record."""

from typing import Literal

from recorder.model.base import Entry


class Acknowledgement(Entry):
    """A person has seen something that needed attention, and accepts it."""

    kind: Literal["acknowledgement"] = "acknowledgement"
    acknowledgement_id: str
    subject_id: str
    description: str
    """What they were told."""
    note: str | None = None

"""The methods for what people decide about an archive."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase, several

if TYPE_CHECKING:
    from recorder.model.moments import Moment
    from recorder.model.team import Acknowledgement, Hold, InboxItem, Label, Note


class TeamMethods(ArchiveBase):
    def inbox(self, now: Moment | None = None) -> list[InboxItem]:
        """Returns what needs a person and has not been acknowledged, each item with an `id`.

        :param now: The time to take as the present, when judging what is overdue or too old to serve.
        """
        from recorder.model.moments import moment
        from recorder.team.inbox import Inbox

        self._catalogue.store.require_archive()
        return Inbox(self._tracker, moment(now)).items()

    def acknowledge(self, id: str, note: str | None = None) -> Acknowledgement:
        """Records that a person has seen an item of the inbox, and takes that one occurrence off it.

        No verdict changes, except those that damage had ended.

        :param id: The item's ID, or a unique prefix of it.
        :param note: What was found or decided. It is stored with the record.
        """
        from recorder.team.acknowledging import acknowledge

        return acknowledge(self._tracker, id, note)

    def note(self, id: str, text: str) -> Note:
        """Adds a signed note to a capture, a passage or a change.

        :param id: The capture or its URL, the passage, or the check that found the change.
        :param text: What to say.
        """
        from recorder.team.notes import note

        return note(self._catalogue, id, text)

    def notes(self, id: str) -> list[Note]:
        """Returns the notes on something, oldest first.

        :param id: A passage, a check, or a capture, whose notes include those on its passages and its check.
        """
        from recorder.team.notes import notes

        return notes(self._catalogue, id)

    def label(self, ids: Iterable[str] | str, case: str) -> list[Label]:
        """Puts captures in a case, beside any that they are in. Returns a label for each that was not in it.

        :param ids: The captures, by ID or URL.
        :param case: The case's name.
        """
        from recorder.team.cases import label

        return label(self._catalogue, several(ids), case)

    def cases(self, id: str | None = None) -> list[str]:
        """Returns the names of the archive's cases.

        :param id: Only the cases that this capture is in.
        """
        from recorder.store.queries import cases

        index = self._catalogue.index
        return cases.names(index) if id is None else cases.of_capture(index, self._catalogue.capture(id).id)

    def hold(self, case: str, reason: str, release: bool = False) -> Hold:
        """Protects a case from erasure, with the captures that join it later, until it is released.

        :param case: The case's name.
        :param reason: Why it is held or released.
        :param release: End the hold.
        """
        from recorder.team.cases import hold

        return hold(self._catalogue.store, case, reason, release)

    def holds(self) -> list[Hold]:
        """Returns the holds in force, by case."""
        from recorder.team.cases import holds

        return holds(self._catalogue)

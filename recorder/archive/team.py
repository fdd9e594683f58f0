"""The methods for what people decide about an archive."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase

if TYPE_CHECKING:
    from recorder.model.team import Acknowledgement


class TeamMethods(ArchiveBase):
    def acknowledge(self, id: str, note: str | None = None) -> Acknowledgement:
        """Records that a person accepts known damage, which until then ends the verdicts it could affect.

        :param id: The damage's ID, which begins `dmg_` and is given wherever the damage is reported.
        :param note: What was found or decided. It is stored with the record.
        """
        from recorder.team.acknowledging import acknowledge

        return acknowledge(self._catalogue.store, id, note)

"""The method for reading a page's dates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase

if TYPE_CHECKING:
    from recorder.model.dates import Dates


class DatingMethods(ArchiveBase):
    def dates(self, capture_id: str) -> Dates:
        """When the page was published, updated and retrieved. A visible date is pinned as a passage, once."""
        from recorder.dating.captures import pinned

        dates, passages = pinned(self._attacher, self._catalogue.capture(capture_id))
        if passages:
            self._record(passages)
        return dates

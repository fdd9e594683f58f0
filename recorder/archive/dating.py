"""The method for reading a page's dates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase

if TYPE_CHECKING:
    from recorder.model.dates import Dates


class DatingMethods(ArchiveBase):
    def dates(self, capture_id: str) -> Dates:
        """Returns when a page was published, updated and retrieved. A visible date is stored as a passage,
        once.

        :param capture_id: A capture's ID, a unique prefix of it, or a URL, which means its latest capture.
        """
        from recorder.dating.captures import pinned

        dates, passages = pinned(self._attacher, self._catalogue.readable_capture(capture_id))
        if passages:
            self._record(passages)
        return dates

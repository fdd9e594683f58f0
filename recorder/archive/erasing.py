"""The methods for erasing captures."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase, selection_of, several

if TYPE_CHECKING:
    from recorder.model.erasure import Erasure, ErasurePlan
    from recorder.model.moments import Moment


class ErasingMethods(ArchiveBase):
    def plan_erasure(
        self,
        ids: Iterable[str] | str = (),
        *,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        skip_held: bool = False,
    ) -> ErasurePlan:
        """Returns what `erase` would remove and leave, given the same selection. It removes nothing.

        :param ids: Only these captures, each named by its ID, a prefix of that, or a URL for its latest.
        :param url: Only captures of this URL, in which * stands for any characters.
        :param site: Only captures of this host and its subdomains.
        :param since: Only captures made at or after this time.
        :param until: Only captures made at or before this time.
        :param case: Only captures in this case.
        :param skip_held: Leave out what a hold protects. Otherwise a hold is an error.
        """
        from recorder.team.erasing import plan_erasure

        selection = selection_of(several(ids), url, site, since, until, case)
        return plan_erasure(self._catalogue, selection, skip_held)

    def erase(
        self,
        ids: Iterable[str] | str = (),
        *,
        reason: str,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        skip_held: bool = False,
    ) -> Erasure:
        """Removes for good the captures that meet every condition given, and all that quotes them.

        It does not ask; `plan_erasure` shows what would go. At least one condition is needed.

        :param ids: Only these captures, each named by its ID, a prefix of that, or a URL for its latest.
        :param reason: Why. It stays in the archive for good, so leave out what is to be erased.
        :param url: Only captures of this URL, in which * stands for any characters.
        :param site: Only captures of this host and its subdomains.
        :param since: Only captures made at or after this time.
        :param until: Only captures made at or before this time.
        :param case: Only captures in this case.
        :param skip_held: Leave what a hold protects and erase the rest. Otherwise a hold stops it all.
        :return: The signed tombstone. Its `exports` still hold copies.
        """
        from recorder.team.erasing import erase

        selection = selection_of(several(ids), url, site, since, until, case)
        tombstone = erase(self._catalogue, selection, reason, skip_held)
        for name in ("_tracker", "_attacher"):  # they remember pages' words
            vars(self).pop(name, None)
        return tombstone

    def erasures(self) -> list[Erasure]:
        """Returns the tombstones, oldest first."""
        from recorder.model.erasure import Erasure
        from recorder.store.queries.erasures import erasure_ids

        return [*self._catalogue.sound(erasure_ids(self._catalogue.index), Erasure)]

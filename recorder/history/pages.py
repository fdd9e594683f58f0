"""The history of one page: its captures in order, the current version, and the one on record at a time.

Wherever `at` is None, the present is meant. It takes in every capture, also one stamped by a fast clock.
"""

import sys
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, takewhile

from recorder.history.clocks import TOLERANCE, in_time_order
from recorder.history.observations import Observation, observation_of
from recorder.history.shows import Shows
from recorder.model.base import now
from recorder.model.errors import DamageError, ErasedError, NotFoundError
from recorder.model.urls import page_address
from recorder.store.damage import DamagedCommit
from recorder.store.erased import how_erased
from recorder.store.queries import IndexRow, captures, erasures, sources
from recorder.store.store import Store


class PageHistory:
    def __init__(self, store: Store, url: str) -> None:
        self._index, self._damage = store.index, store.damage()
        self.page = page_address(url)

    def observations(self, at: datetime | None = None) -> Iterator[Observation]:
        """What was on record, newest first. Imports count only for the time before we first saw the page."""
        first_seen = None
        for seen in in_time_order(self._by_commit()):
            if seen.shows is not Shows.NOTHING:
                first_seen = seen.seen_at
            if at is None or seen.seen_at <= at:
                yield seen
        for seen in self.imports():
            if (first_seen is None or seen.seen_at < first_seen) and (at is None or seen.seen_at <= at):
                yield seen

    def imports(self) -> list[Observation]:
        """All of them, latest date first, whether or not they count."""
        return [self._observed(row) for row in captures.imports_of_page(self._index, self.page)]

    def _observed(self, row: IndexRow) -> Observation:
        return observation_of(row, self._damage)

    def _by_commit(self) -> Iterator[Observation]:
        """For as long as the page redirects to another, the captures of that one are among its own."""
        newer: dict[int, Observation] = {}
        next_version = sys.maxsize
        for seen in map(self._observed, captures.of_page(self._index, self.page)):
            newer[seen.position] = seen
            if not seen.is_version:
                continue
            if seen.redirected_to not in (None, self.page):
                rows = captures.of_page(self._index, str(seen.redirected_to), seen.position, next_version)
                newer |= {row["position"]: self._observed(row) for row in rows}
            yield from (newer[position] for position in sorted(newer, reverse=True))
            newer, next_version = {}, seen.position
        yield from newer.values()

    def is_direct(self, seen: Observation) -> bool:
        """False for a capture of the address that this page redirected to.

        It can show that words are gone, but not that this address still leads there.
        """
        return self.page in (seen.page, seen.redirected_to)

    def latest(self) -> Observation | None:
        """The newest capture, whatever it shows."""
        return next(self.observations(), None)

    def versions(self, at: datetime | None = None) -> Iterator[Observation]:
        return (seen for seen in self.observations(at) if seen.is_version)

    def current(self, at: datetime | None = None) -> Observation | None:
        """The newest version. Raises DamageError if damage may hide a newer one, or ErasedError."""
        version = next(self.versions(at), None)
        if version and (damage := self.damage_since(version, at)):
            raise DamageError(f"Which version of {self.page} was on record is not known. {damage.advice}")
        if version and (erasure := self.erased_since(version, at)):
            raise ErasedError(f"Which version of {self.page} was on record is not known. {erasure}")
        if version and at is not None:
            self._refuse_if_overtaken_by_fast_clock(version, at)
        return version

    def _refuse_if_overtaken_by_fast_clock(self, version: Observation, at: datetime) -> None:
        """A capture that is dated in the future was made at some unknown time, perhaps before `at`."""
        following = [seen for seen in self.newer_than(version) if seen.is_version][-1:]
        for seen in following:
            if seen.seen_at > now() + TOLERANCE and (seen.server_time or at) <= at and not seen.same_as:
                raise NotFoundError(
                    f"Which version of {self.page} was on record then is not known: {seen.capture_id} "
                    f"was dated {seen.seen_at:%Y-%m-%d %H:%M} UTC by a clock that was fast."
                )

    def damage_since(self, seen: Observation, at: datetime | None = None) -> DamagedCommit | None:
        """Unacknowledged damage to this capture, or that may hide what was seen after it."""
        later = (newer.capture_id for newer in self.newer_than(seen, at))
        return self._damage.affecting(chain([seen.capture_id, seen.holder_id], later), seen.commit, at)

    def erased_since(self, seen: Observation, at: datetime | None = None) -> str | None:
        """In a sentence, that a later capture was erased. What it showed is not known any more."""
        if not erasures.has_gaps(self._index):
            return None
        ids = [seen.capture_id, *(newer.capture_id for newer in self.newer_than(seen, at))]
        gap = erasures.open_gap(self._index, ids, seen.holder_id, at)
        return f"A later capture of the page {how_erased(gap)}." if gap else None

    def newer_than(self, other: Observation, at: datetime | None = None) -> Iterator[Observation]:
        return takewhile(lambda seen: seen.rank > other.rank, self.observations(at))

    def versions_before(self, other: Observation) -> Iterator[Observation]:
        return (seen for seen in self.versions() if seen.rank < other.rank)

    def recent(self, since: datetime) -> Observation | None:
        """The current version, if we saw it at this address since then and have seen nothing else after."""
        seen = next((seen for seen in self.observations() if seen.shows is not Shows.NOTHING), None)
        if seen is None or not seen.is_version or seen.imported_from or not self.is_direct(seen):
            return None
        if self.damage_since(seen) or self.erased_since(seen):
            return None
        return seen if since <= self.last_seen(seen) <= now() else None

    def last_seen(self, version: Observation, at: datetime | None = None) -> datetime:
        """When the page was last known to be this version. A 304, or the same bytes, moves that on."""
        confirmed = sources.last_confirmed_at(self._index, version.holder_id, at or now())
        return max(version.seen_at, confirmed or version.seen_at)

    def failure_since(self, seen: Observation, at: datetime | None = None) -> str | None:
        """Why the last check of the page failed, if it did and came after this capture."""
        check = sources.last_check_of_page(self._index, self.page, at)
        if check is None or check["result"] != "could_not_check":
            return None
        is_later = check["commit_number"] > seen.commit and check["new_capture_id"] != seen.capture_id
        return check["reason"] if is_later else None

"""One capture as its page's history sees it, and the order of captures."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from recorder.history.shows import Showing, Shows, classify
from recorder.model.errors import NotFoundError
from recorder.store.damage import KnownDamage
from recorder.store.queries import IndexRow, captures
from recorder.store.store import Store

Rank = tuple[bool, str, int]


@dataclass(frozen=True)
class Observation:
    capture_id: str
    url: str
    page: str
    redirected_to: str | None
    """The other page that the server answered with."""
    seen_at: datetime
    server_time: datetime | None
    showing: Showing
    modes: tuple[str, ...]
    same_as: str | None
    """If a recrawl only found the same bytes again, the capture that holds the picture and rendered text."""
    imported_from: str | None
    position: int
    commit: int
    rank: Rank
    """The higher rank is the newer capture."""

    @property
    def shows(self) -> Shows:
        return self.showing.shows

    @property
    def is_version(self) -> bool:
        return self.showing.is_version

    @property
    def holder_id(self) -> str:
        """The capture to read this version from."""
        return self.same_as or self.capture_id

    def id_for(self, mode: str) -> str:
        """The capture to read one mode from."""
        return self.capture_id if mode in self.modes else self.holder_id


def rank(row: IndexRow) -> Rank:
    """Our own captures go by commit, since clocks are corrected.

    An import's date is only another tool's word, so imports come before all of ours, by date.
    """
    is_own = row["imported_from"] is None
    return is_own, "" if is_own else row["captured_at"], row["position"]


def observation_of(row: IndexRow, damage: KnownDamage) -> Observation:
    showing = classify(row["outcome"], row["status"], row["has_content"], row["reasons"])
    is_checked_version = row["check_version_id"] == row["capture_id"]
    is_repeat = row["check_result"] == "unchanged" and not is_checked_version
    if showing.is_version and row["check_result"] == "could_not_check" and not is_checked_version:
        # It is not what its source expects, as when a web page comes in place of a PDF.
        showing = Showing(Shows.PART, row["check_reason"])
    if showing.shows is not Shows.NOTHING and damage.touches(row["capture_id"]):
        showing = Showing(Shows.PART, "the capture's records are damaged")
    return Observation(
        capture_id=row["capture_id"],
        url=row["url"],
        page=row["page"],
        redirected_to=row["redirected_to"],
        seen_at=datetime.fromisoformat(row["captured_at"]),
        server_time=datetime.fromisoformat(row["server_time"]) if row["server_time"] else None,
        showing=showing,
        modes=tuple(row["modes"].split()),
        same_as=row["check_version_id"] if is_repeat else None,
        imported_from=row["imported_from"],
        position=row["position"],
        commit=row["commit_number"],
        rank=rank(row),
    )


def observe(store: Store, capture_id: str) -> Observation:
    if (row := captures.observed(store.index, capture_id)) is None:
        raise NotFoundError(f"There is no capture with the ID {capture_id}.")
    return observation_of(row, store.damage())


def newest_first(rows: Iterable[IndexRow]) -> list[IndexRow]:
    """Captures of any pages by time, except that ours of one page keep the order of their commits."""
    earliest: dict[str, str] = {}
    timed = []
    for row in sorted(rows, key=rank, reverse=True):
        time: str = row["captured_at"]
        if row["imported_from"] is None:
            time = earliest[row["page"]] = min(time, earliest.get(row["page"], time))
        timed.append((time, row))
    return [row for _, row in sorted(timed, key=lambda pair: pair[0], reverse=True)]

"""What was on record for a page at a given time."""

from collections.abc import Sequence
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.history.usable import why_unusable
from recorder.model.base import Mode, iso
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture
from recorder.model.watch import AsOf

_CAPTURES = "SELECT capture_id FROM captures WHERE url = ? AND captured_at <= ? ORDER BY captured_at DESC"
_SINCE = (
    "SELECT capture_id FROM captures WHERE url = ? AND captured_at >= ? AND imported_from IS NULL "
    "ORDER BY captured_at DESC"
)
_LAST_LOOK = (
    "SELECT max(checked_at) FROM checks WHERE url = ? AND checked_at <= ? AND result != 'could_not_check'"
)


def as_of(catalogue: Catalogue, reference: str, at: datetime) -> AsOf:
    url = catalogue.capture(reference).url
    captures = (catalogue.one(capture_id, Capture) for capture_id in catalogue.ids(_CAPTURES, url, iso(at)))
    if (capture := next((each for each in captures if not why_unusable(each)), None)) is None:
        raise NotFoundError(f"No version of {url} was on record at {iso(at)}.")
    looked = catalogue.store.index.value(_LAST_LOOK, url, iso(at))
    last = max(capture.started_at, datetime.fromisoformat(looked)) if looked else capture.started_at
    return AsOf(at=at, capture=capture, last_look_at=last, last_look_age_seconds=(at - last).total_seconds())


def recent(catalogue: Catalogue, url: str, since: datetime, modes: Sequence[Mode]) -> Capture | None:
    """The newest capture since then that was made here, in those modes, and shows the page."""
    captures = (catalogue.one(each, Capture) for each in catalogue.ids(_SINCE, url, iso(since)))
    return next((each for each in captures if {*modes} <= {*each.modes} and not why_unusable(each)), None)

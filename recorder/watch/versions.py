"""Which version of a page was on record at a time, and which versions of watched pages are current."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from recorder.catalogue import UNREADABLE, Catalogue
from recorder.history.documents import would_have
from recorder.history.observations import Observation, observation_of
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model.base import iso, now
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture
from recorder.model.urls import is_allowed
from recorder.model.watch import AsOf, CurrentVersion, Source, SourceSettings
from recorder.store.queries import erasures, sources
from recorder.watch.schedule import INTERVALS_BEFORE_ALARM


def as_of(catalogue: Catalogue, reference: str, at: datetime) -> AsOf:
    history = catalogue.history(reference)
    if (version := history.current(at)) is None:
        raise NotFoundError(f"No version of {history.page} was on record at {iso(at)}.")
    last = history.last_seen(version, at)
    capture = catalogue.one(version.capture_id, Capture)
    return AsOf(at=at, capture=capture, last_look_at=last, last_look_age_seconds=(at - last).total_seconds())


def current_versions(catalogue: Catalogue) -> Iterator[CurrentVersion]:
    """For each watched page whose last check was good and recent, the version that is current now."""
    present, damage = now(), catalogue.store.damage()
    has_gaps = erasures.has_gaps(catalogue.index)
    for row in sources.watched_versions(catalogue.index):
        checked_at = datetime.fromisoformat(row["last_checked_at"])
        is_overdue = present - checked_at > INTERVALS_BEFORE_ALARM * timedelta(
            seconds=row["interval_seconds"]
        )
        if row["last_result"] == "could_not_check" or is_overdue:
            continue
        if damage.affecting([row["source_id"]], row["last_commit"], None):
            continue
        version: Observation | None = observation_of(row, damage)
        if version and row["has_later_capture"]:
            try:
                version = _after_later_captures(
                    catalogue, catalogue.one(row["source_id"], Source).settings, version
                )
            except UNREADABLE:
                continue
        if version and has_gaps and PageHistory(catalogue.store, version.url).erased_since(version):
            continue
        if version and version.shows is Shows.PAGE:
            yield CurrentVersion(
                source=row["name"],
                url=row["watched_url"],
                organisation=row["organisation"],
                tier=row["tier"],
                audience=row["audience"],
                capture_id=version.holder_id,
                checked_at=checked_at,
            )


def version_since(
    catalogue: Catalogue, source: SourceSettings, checked: Observation, before: Observation | None = None
) -> Observation | None:
    """The newest version after the `checked` one that was captured as a recrawl would capture it."""
    history = PageHistory(catalogue.store, checked.url)
    for seen in history.newer_than(checked):
        is_eligible = (
            seen.is_version and history.is_direct(seen) and (before is None or seen.rank < before.rank)
        )
        if is_eligible and seen.holder_id == checked.capture_id:
            break
        with suppress(*UNREADABLE):
            if is_eligible and _is_as_watched(catalogue, source, checked, seen):
                return seen
    return None


def _after_later_captures(
    catalogue: Catalogue, source: SourceSettings, checked: Observation
) -> Observation | None:
    """The current version, given that the page was captured outside a recrawl since it was `checked`."""
    version = version_since(catalogue, source, checked) or checked
    history = PageHistory(catalogue.store, checked.url)
    if history.damage_since(version):
        return None
    later = history.newer_than(version)
    other = next((seen for seen in later if seen.shows is not Shows.NOTHING), None)
    # A capture made in another way, as with a login, is not given out, but it can show a change.
    return None if other and _contradicts(catalogue, source, version, other) else version


def _is_as_watched(
    catalogue: Catalogue, source: SourceSettings, checked: Observation, seen: Observation
) -> bool:
    watched, other = catalogue.one(checked.capture_id, Capture), catalogue.one(seen.holder_id, Capture)
    document = watched.document
    return (
        _visitor(other) == _visitor(watched)
        and all(would_have(its_own, watched, other) for its_own in watched.documents)
        and (document is None or document.mode in other.evidence)
        and is_allowed(other.final_url or other.url, source.allowed_hosts)
    )


def _visitor(capture: Capture) -> list[object]:
    """The settings by which a site may show another page."""
    profile = capture.profile or {}
    settings = ("name", "locale", "mobile", "user_agent", "javascript", "interactive")
    return [capture.logged_in, *map(profile.get, settings)]


def _contradicts(
    catalogue: Catalogue, source: SourceSettings, version: Observation, later: Observation
) -> bool:
    from recorder.watch.diff import diff, shows_an_edit  # it is slow to load, and seldom needed

    if later.shows is Shows.PART:
        return shows_an_edit(catalogue, version, later, source)
    return diff(catalogue, version, later, source).content_changed is not False

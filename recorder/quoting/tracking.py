"""Whether a passage still stood at a given time, and when that was last seen."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from recorder.history.usable import WITHDRAWN
from recorder.model.base import Mode, iso
from recorder.model.evidence import Capture
from recorder.model.passage import Anchoring, Attachment, Passage
from recorder.quoting.anchoring import Attacher

_LOOKS_TRIED = 30
_NEWER = """
SELECT capture_id FROM captures WHERE url = ?1 AND captured_at > ?2 AND captured_at <= ?3
    AND outcome IN ('complete', 'partial') AND (coalesce(status, 200) < 300 OR status IN ({withdrawn}))
    AND EXISTS (SELECT 1 FROM evidence WHERE evidence.capture_id = captures.capture_id AND mode = ?4)
ORDER BY captured_at DESC LIMIT ?5
""".format(withdrawn=", ".join(map(str, WITHDRAWN)))
_RECORDED = "SELECT entry_id FROM anchorings WHERE capture_id = ? AND passage_id = ? LIMIT 1"
_HELD = """
SELECT capture_id FROM anchorings JOIN captures USING (capture_id)
WHERE passage_id = ? AND holds AND url = ? AND captured_at <= ? ORDER BY captured_at DESC LIMIT ?
"""
# A 304 is the server's word that an earlier capture still stands. The same bytes again are proof of it.
_CONFIRMED = """
SELECT version_id, checked_at FROM checks WHERE url = ?1 AND checked_at > ?2 AND checked_at <= ?3
    AND (result = 'unchanged' AND new_capture_id != version_id OR result = 'not_modified' AND ?4)
ORDER BY checked_at DESC LIMIT 1
"""
_LAST_CONFIRMED = """
SELECT max(checked_at) FROM checks WHERE version_id = ? AND checked_at <= ?
    AND result IN ('not_modified', 'unchanged') AND new_capture_id IS NOT version_id
"""
_LAST_CHECK = "SELECT * FROM checks WHERE url = ? AND checked_at <= ? ORDER BY checked_at DESC LIMIT 1"
Fits = Callable[[Attachment], bool]


class QuoteStatus(NamedTuple):
    loss: str | None
    """Why it no longer holds. The words of the page are never in it."""
    verified_at: datetime
    failure: str | None
    """Why the page could not be checked since."""


class QuoteTracker:
    def __init__(self, attacher: Attacher) -> None:
        self.attacher, self.catalogue = attacher, attacher.catalogue
        self.anchoring = lru_cache(1024)(self._anchoring)

    def _anchoring(self, passage_id: str, capture_id: str) -> Anchoring:
        catalogue = self.catalogue
        if recorded := catalogue.ids(_RECORDED, capture_id, passage_id):
            return catalogue.one(recorded[0], Anchoring)
        return self.attacher.reattachment(passage_id, capture_id)

    def present(self, passage: Passage, at: datetime, fits: Fits = lambda _: True) -> QuoteStatus:
        """`fits` may ask more of the place where the words stand than that they stand."""
        catalogue = self.catalogue
        own = catalogue.one(passage.capture_id, Capture)
        newest = next((each for each in self._newer(passage, passage.mode, own, at) if each.state), passage)
        seen = catalogue.one(newest.capture_id, Capture)
        loss, verified_at = _loss(newest, seen, fits), seen.started_at
        if not loss and (fetch := self._fetch_that_lacks_it(passage, seen, at)):
            seen, loss = fetch, f"The words no longer stand in the HTML fetched for {fetch.id}."
        for check in catalogue.store.index.query(
            _CONFIRMED, (passage.url, iso(seen.started_at), iso(at), not loss)
        ):
            if self._holds_in(passage, check["version_id"], fits):
                loss, verified_at = None, datetime.fromisoformat(check["checked_at"])
        if loss:
            verified_at = self._last_held(passage, at, fits)
        failure = None
        for check in catalogue.store.index.query(_LAST_CHECK, (passage.url, iso(at))):
            if check["result"] == "could_not_check" and check["checked_at"] > iso(verified_at):
                failure = f"The last check of the page failed: {check['reason']}."
        return QuoteStatus(loss, verified_at, failure)

    def _newer(self, passage: Passage, mode: Mode, than: Capture, at: datetime) -> Iterator[Anchoring]:
        for capture_id in self.catalogue.ids(
            _NEWER, passage.url, iso(than.started_at), iso(at), mode, _LOOKS_TRIED
        ):
            yield self.anchoring(passage.id, capture_id)

    def _fetch_that_lacks_it(self, passage: Passage, since: Capture, at: datetime) -> Capture | None:
        """A later fetch with no browser cannot confirm a rendered quote, but it can show it gone."""
        was = passage.attachments.get("http_fetch")
        if passage.mode == "http_fetch" or not (was and was.holds):
            return None
        newest = next(self._newer(passage, "http_fetch", since, at), None)
        now = newest.attachments.get("http_fetch") if newest else None
        return self.catalogue.one(newest.capture_id, Capture) if newest and now and not now.holds else None

    def _holds_in(self, passage: Passage, capture_id: str, fits: Fits) -> bool:
        return not _loss(
            self.anchoring(passage.id, capture_id), self.catalogue.one(capture_id, Capture), fits
        )

    def _last_held(self, passage: Passage, at: datetime, fits: Fits) -> datetime:
        held = self.catalogue.ids(_HELD, passage.id, passage.url, iso(at), _LOOKS_TRIED)
        last = next((each for each in held if self._holds_in(passage, each, fits)), passage.capture_id)
        confirmed = self.catalogue.store.index.value(_LAST_CONFIRMED, last, iso(at))
        return (
            datetime.fromisoformat(confirmed) if confirmed else self.catalogue.one(last, Capture).started_at
        )


def _loss(anchoring: Anchoring, capture: Capture, fits: Fits) -> str | None:
    where = f"the capture of {capture.started_at:%Y-%m-%d %H:%M} UTC ({capture.id})"
    if not anchoring.holds:
        return f"The words are {anchoring.state} in {where}."
    if is_replaced_by_scripts(anchoring.attachments):
        return f"The words are in the served HTML, but not on the rendered page, in {where}."
    if not fits(anchoring.attachments[anchoring.mode]):
        return f"The words stand under other headings or labels in {where}."
    return None


def is_replaced_by_scripts(attachments: Mapping[Mode, Attachment]) -> bool:
    shown = attachments.get("rendered_dom")
    return bool(shown and not shown.holds and shown.visibility != "hidden")


def is_hidden(passage: Passage) -> bool:
    return any(attachment.visibility == "hidden" for attachment in passage.attachments.values())

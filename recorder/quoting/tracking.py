"""Whether a passage still holds, by the history of its page, and when that was last seen."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from recorder.catalogue import UNREADABLE
from recorder.history import clocks
from recorder.history.observations import Observation, observe
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model import context
from recorder.model.base import Mode, now
from recorder.model.passage import Anchoring, Attachment, Passage, State
from recorder.quoting.anchoring import Attacher, unchecked
from recorder.store.queries import passages

_ANCHORINGS_KEPT = 1024

Fits = Callable[[Attachment], bool]
"""A further demand on the place where the words stand, such as that its headings are the same."""


class QuoteStatus(NamedTuple):
    state: State
    decided_in: Observation
    """The newest capture that shows the words or shows them gone."""
    loss: str | None
    """Why it cannot be relied on any more. The words of the page are never in it."""
    verified_at: datetime
    failure: str | None
    """Why it could not be checked since."""


class QuoteTracker:
    def __init__(self, attacher: Attacher) -> None:
        self.attacher, self.catalogue = attacher, attacher.catalogue
        self._anchorings: dict[tuple[str, str, Shows], Anchoring] = {}

    def recorded(self, passage: Passage, seen: Observation) -> Anchoring | None:
        """What a recrawl or `reattach` stored, which spares comparing the texts again."""
        capture_id = seen.id_for(passage.mode)
        if capture_id == passage.capture_id:
            return passage
        entry_id = seen.is_version and passages.recorded_anchoring(
            self.catalogue.index, passage.id, capture_id
        )
        return next(self.catalogue.sound([entry_id], Anchoring), None) if entry_id else None

    def anchoring(self, passage: Passage, seen: Observation) -> Anchoring:
        key = passage.id, seen.id_for(passage.mode), seen.shows
        if (anchoring := self._anchorings.get(key)) is None:
            try:
                anchoring = self.recorded(passage, seen) or self.attacher.reattach(passage, seen)
            except UNREADABLE as error:
                return unchecked(passage, seen, str(error))
            if len(self._anchorings) >= _ANCHORINGS_KEPT:
                self._anchorings = {}
            self._anchorings[key] = anchoring
        return anchoring

    def status(
        self, passage: Passage, at: datetime | None = None, fits: Fits = lambda _: True
    ) -> QuoteStatus:
        """By what was on record at a time, or at present."""
        store = self.catalogue.store
        own = observe(store, passage.capture_id)
        seen, state, loss = self._decide(
            passage, own, PageHistory(store, passage.url).newer_than(own, at), fits
        )
        if seen.imported_from and not loss:
            # The address that an import says it ended at is cited, so what we saw there counts too.
            ended_at = PageHistory(store, self.catalogue.capture(own.capture_id).final_url or passage.url)
            ours = (later for later in ended_at.newer_than(own, at) if not later.imported_from)
            if (there := self._decide(passage, own, ours, fits))[2]:
                seen, state, loss = there
        history = PageHistory(store, passage.url)  # comparing may have brought damage to light
        damage = store.damage().affecting([passage.id, own.capture_id], seen.commit, at)
        if not loss and (damage := damage or history.damage_since(seen, at)):
            loss = damage.advice
        loss = loss or history.erased_since(seen, at)
        held = (
            seen if not loss and history.is_direct(seen) else self._last_held(passage, history, own, at, fits)
        )
        verified_at = history.last_seen(held, at)
        failure = None
        if why := history.failure_since(held, at):
            failure = f"The last check of the page failed: {why}."
        elif at is None and verified_at > now() + clocks.TOLERANCE:
            failure = f"The page was last seen by a clock that was fast ({verified_at:%Y-%m-%d %H:%M} UTC)."
        return QuoteStatus(state, seen, loss, verified_at, failure)

    def _decide(
        self, passage: Passage, own: Observation, newer: Iterator[Observation], fits: Fits
    ) -> tuple[Observation, State, str | None]:
        # A fetch with no browser cannot confirm a rendered quote, but the newest such fetch can show it gone.
        served = passage.attachments.get("http_fetch")
        asks_fetch = bool(served and served.holds)
        for seen in newer:
            if seen.shows is Shows.NOTHING:
                continue
            has_mode = passage.mode in seen.modes or seen.same_as
            if has_mode and (anchoring := self.anchoring(passage, seen)).state:
                return seen, anchoring.state, _loss(anchoring, seen, fits)
            if has_mode and seen.is_version and not anchoring.attachments and self._is_damaged(own):
                loss = "The capture that it was quoted from is damaged, so it cannot be compared."
                return seen, "missing", loss
            if asks_fetch and (fetched := self.anchoring(passage, seen).attachments.get("http_fetch")):
                if fetched.holds:
                    asks_fetch = False
                elif seen.is_version or fetched.state not in ("missing", "context_changed"):
                    loss = f"The words no longer stand as they did in the HTML of {_named(seen)}."
                    return seen, fetched.state, loss
        return own, "exact", _loss(passage, own, fits)

    def _is_damaged(self, own: Observation) -> bool:
        return self.catalogue.store.damage().touches(own.capture_id)

    def _last_held(
        self, passage: Passage, history: PageHistory, own: Observation, at: datetime | None, fits: Fits
    ) -> Observation:
        """Only recorded comparisons count here, so that a long history is not compared again."""
        recorded = passages.captures_recorded_to_hold(self.catalogue.index, passage.id) - {passage.capture_id}
        for seen in history.newer_than(own, at) if recorded else ():
            is_known = seen.holder_id in recorded and history.is_direct(seen)
            if is_known and not _loss(self.anchoring(passage, seen), seen, fits):
                return seen
        return own


def words_lost(state: State | None, seen: Observation) -> str:
    return f"The words are {state} in {_named(seen)}."


def _named(seen: Observation) -> str:
    return f"the capture of {seen.seen_at:%Y-%m-%d %H:%M} UTC ({seen.capture_id})"


def _loss(anchoring: Anchoring, seen: Observation, fits: Fits) -> str | None:
    shown = anchoring.attachments.get("rendered_dom")
    deciding = shown if anchoring.holds else anchoring.attachments.get(anchoring.mode)
    if deciding and deciding.context_changes:
        parts = ", ".join(dict.fromkeys(context.named(change.kind) for change in deciding.context_changes))
        return f"The words stand, but their context ({parts}) has changed in {_named(seen)}."
    if not anchoring.holds:
        return words_lost(anchoring.state, seen)
    if is_replaced_by_scripts(anchoring.attachments):
        return f"The words are in the served HTML, but not on the rendered page, in {_named(seen)}."
    if not fits(anchoring.attachments[anchoring.mode]):
        return f"The words stand under other headings or labels in {_named(seen)}."
    return None


def is_replaced_by_scripts(attachments: Mapping[Mode, Attachment]) -> bool:
    shown = attachments.get("rendered_dom")
    return bool(shown and not shown.holds and shown.visibility != "hidden")


def is_hidden(passage: Passage) -> bool:
    return any(attachment.visibility == "hidden" for attachment in passage.attachments.values())

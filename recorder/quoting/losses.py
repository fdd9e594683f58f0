"""Which quotes have stopped holding, and since when."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from recorder.catalogue import UNREADABLE
from recorder.history.observations import Observation, observation_of, observe
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model.base import Mode
from recorder.model.passage import HOLDING, ChangedQuote, Passage, State
from recorder.model.urls import page_address
from recorder.quoting.tracking import QuoteTracker, words_lost
from recorder.store.queries import passages


class Loss(NamedTuple):
    """A passage that cannot be relied on any more."""

    quote: ChangedQuote
    first_at: datetime
    first_commit: int
    """Of the first capture that is known, without comparing again, to show this loss."""
    mark: str
    """Differs from that of any other time that the quote was lost."""


class Losses:
    """What the tracker says of many passages at one moment. The plain cases take one query in all."""

    def __init__(self, tracker: QuoteTracker) -> None:
        self._tracker, self._index = tracker, tracker.catalogue.index
        self._losses: dict[str, Loss | None] = {}
        self._reasons: dict[str, str | None] = {}
        damage = tracker.catalogue.store.damage()
        for row in () if damage else passages.recorded_losses(self._index):
            seen = observation_of(row, damage)
            has_mode = row["mode"] in seen.modes or seen.same_as
            if not (seen.is_version and has_mode and page_address(row["passage_url"]) == row["own_page"]):
                continue
            quote = _changed_quote(row["passage_id"], row["exact"], row["passage_url"], row["state"], seen)
            first_at = datetime.fromisoformat(row["first_at"])
            self._losses[quote.passage_id] = Loss(quote, first_at, row["first_commit"], row["before_id"])
            if quote.state != "context_changed":  # which parts changed is only in the record
                self._reasons[quote.passage_id] = words_lost(quote.state, seen)

    def of(self, passage_id: str) -> Loss | None:
        if passage_id not in self._losses:
            self._ask_tracker(passage_id)
        return self._losses[passage_id]

    def reason(self, passage_id: str) -> str | None:
        if passage_id not in self._reasons:
            self._ask_tracker(passage_id)
        return self._reasons[passage_id]

    def _ask_tracker(self, passage_id: str) -> None:
        passage = self._tracker.catalogue.passage(passage_id)
        status = self._tracker.status(passage)
        seen = status.decided_in
        quote = _changed_quote(passage.id, passage.exact, passage.url, status.state, seen)
        loss = Loss(quote, seen.seen_at, seen.commit, f"in {seen.capture_id}") if status.loss else None
        self._losses.setdefault(passage_id, loss)
        self._reasons[passage_id] = status.loss

    def changed(self) -> Iterator[Loss]:
        """Of the passages whose words no longer stand on their page, last quoted first."""
        for passage_id in passages.may_have_changed(self._index):
            try:
                loss = self.of(passage_id)
            except UNREADABLE:  # the store tells the user of the damage
                continue
            if loss and loss.quote.state not in HOLDING:
                yield loss

    def changed_quotes(self) -> Iterator[ChangedQuote]:
        return (loss.quote for loss in self.changed())

    def has_lasted_since(self, loss: Loss, commit: int) -> bool:
        """Whether the quote was lost in this same way at that commit, and in every capture since."""
        if loss.first_commit <= commit:
            return True
        catalogue = self._tracker.catalogue
        passage = catalogue.passage(loss.quote.passage_id)
        deciding = self._states(passage, observe(catalogue.store, loss.quote.capture_id))
        own = observe(catalogue.store, passage.capture_id)
        for seen in PageHistory(catalogue.store, passage.url).newer_than(own):
            states = {} if seen.shows is Shows.NOTHING else self._states(passage, seen)
            comparable = states.keys() & deciding.keys()
            if any(states[mode] != deciding[mode] for mode in comparable):
                return False
            if comparable and seen.commit <= commit:
                return True
        return False

    def _states(self, passage: Passage, seen: Observation) -> dict[Mode, str]:
        places = self._tracker.anchoring(passage, seen).attachments
        return {mode: "holds" if place.holds else place.state for mode, place in places.items()}


def _changed_quote(passage_id: str, exact: str, url: str, state: State, seen: Observation) -> ChangedQuote:
    return ChangedQuote(
        passage_id=passage_id,
        exact=exact,
        state=state,
        url=url,
        capture_id=seen.capture_id,
        captured_at=seen.seen_at,
    )

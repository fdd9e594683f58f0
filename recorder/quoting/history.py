"""A passage across all the captures of its page."""

from recorder.history.observations import observe
from recorder.history.pages import PageHistory
from recorder.model.passage import History, Look, Passage
from recorder.quoting.tracking import QuoteTracker


def history(tracker: QuoteTracker, passage: Passage) -> History:
    store, looks, last_checked = tracker.catalogue.store, list[Look](), None
    observations = {seen.capture_id: seen for seen in PageHistory(store, passage.url).observations()}
    # An import that is no part of the page's history is still part of the history of a quote from it.
    observations.setdefault(passage.capture_id, observe(store, passage.capture_id))
    for seen in sorted(observations.values(), key=lambda seen: seen.rank):
        anchoring = tracker.anchoring(passage, seen)
        looks.append(
            Look(
                capture_id=seen.capture_id,
                captured_at=seen.seen_at,
                state=anchoring.state,
                holds=anchoring.holds,
                gap_seconds=max((seen.seen_at - last_checked).total_seconds(), 0) if last_checked else None,
            )
        )
        if anchoring.state:
            last_checked = seen.seen_at
    held = [look.captured_at for look in looks if look.holds]
    return History(
        passage_id=passage.passage_id,
        exact=passage.exact,
        first_held=min(held, default=None),
        last_held=max(held, default=None),
        looks=tuple(looks),
    )

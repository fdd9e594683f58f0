"""Chooses among signals. Where they conflict and nothing settles it, it chooses none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from recorder.dating.signal import UNLABELLED, Signal, SignalSource, agree, day_of, earliest, instant, latest

# Each source counts once: three meta tags come from one database field.
_WEIGHTS = {
    SignalSource.METADATA: 3,
    SignalSource.LABELLED_LINE: 3,
    SignalSource.BYLINE: 2,
    SignalSource.LIBRARY: 1,
}
_UPDATE_ORDER = (
    SignalSource.LABELLED_LINE,
    SignalSource.METADATA,
    SignalSource.RELATIVE,
    SignalSource.HEADER,
)
_MOST_LISTED = 4


class ChosenSignal(NamedTuple):
    signal: Signal | None
    why_none: str | None = None


def _listed(signals: Sequence[Signal]) -> str:
    sayings = list(dict.fromkeys(f"{s.name} says {' or '.join(map(day_of, s.readings))}" for s in signals))
    more = len(sayings) - _MOST_LISTED
    return "; ".join(sayings[:_MOST_LISTED]) + (f"; and {more} more" if more > 0 else "")


def _nearest(signals: Sequence[Signal]) -> list[Signal]:
    """Where a kind of signal stands by the headline, drops the rest of that kind: they date other stories."""
    sources = {signal.source for signal in signals if signal.by_headline}
    return [signal for signal in signals if signal.by_headline or signal.source not in sources]


def _weigh(candidates: Sequence[Signal], witnesses: Sequence[Signal], what: str) -> ChosenSignal:
    def support(reading: str) -> int:
        return sum(_WEIGHTS.get(source, 0) for source in {s.source for s in witnesses if s.allows(reading)})

    scores = {reading: support(reading) for signal in candidates for reading in signal.readings}
    top = max(scores.values())
    best = [reading for reading, score in scores.items() if score == top]
    # Days can each agree with one time and yet not with each other, so all pairs are compared.
    if not all(agree(one, other) for one in best for other in best):
        return ChosenSignal(None, f"The {what} date is not settled: {_listed(candidates)}.")
    agreeing = [signal for signal in witnesses if signal.allows(best[0])]
    chosen = _representative([signal for signal in candidates if signal in agreeing], agreeing, best[0])
    if others := [signal for signal in witnesses if signal not in agreeing]:
        chosen = chosen.noting(f"other signals differ: {_listed(others)}")
    return ChosenSignal(chosen)


def _representative(candidates: Sequence[Signal], agreeing: Sequence[Signal], reading: str) -> Signal:
    """The weightiest signal, on the day that readers see, with the words that show it."""

    def settled(signal: Signal) -> Signal:
        if len(signal.readings) == 1:
            return signal
        own = next(own for own in signal.readings if agree(own, reading))
        return replace(signal, readings=(own,)).noting("the words are ambiguous; another signal settles them")

    def merit(signal: Signal) -> tuple[bool, ...]:
        moment = instant(signal.readings[0])
        is_local = not (moment and not moment.utcoffset())
        return signal.precision != "month", signal.source not in UNLABELLED, is_local

    ranked = sorted(
        map(settled, candidates),
        key=lambda s: (merit(s)[:2], _WEIGHTS.get(s.source, 0), merit(s)),
        reverse=True,
    )
    shown = next(
        (settled(s) for s in agreeing if s.span and s.source in _WEIGHTS and s.precision != "month"), None
    )
    chosen = ranked[0]
    if chosen.span or shown is None:
        return chosen
    if day_of(shown.readings[0]) != day_of(chosen.readings[0]):
        return shown.noting(f"{chosen.name} gives {chosen.readings[0]}, which is that day in another zone")
    return replace(chosen, span=shown.span).noting(f"the {shown.name} shows the same day")


def publication(signals: Sequence[Signal]) -> ChosenSignal:
    published = _nearest([signal for signal in signals if signal.role == "published"])
    stated = [signal for signal in published if signal.source not in (*UNLABELLED, SignalSource.RELATIVE)]
    updates = [
        signal for signal in signals if signal.role == "updated" and signal.source != SignalSource.HEADER
    ]

    def may_be_update(signal: Signal) -> bool:
        """Whether a signal gives an update's day, while an earlier day or no publication at all is stated."""
        same = [update for update in updates if any(map(update.allows, signal.readings))]
        if not same:
            return False
        rivals = [other for other in stated if not any(map(other.allows, signal.readings))]
        if any(min(other.readings) < min(signal.readings) for other in rivals):
            return True
        # A byline that shows both dates means the unlabelled one as the publication.
        is_beside_update = signal.by_headline and any(update.by_headline for update in same)
        return len(rivals) == len(stated) and not is_beside_update

    witnesses = [signal for signal in published if not may_be_update(signal)]
    if not witnesses:
        why = f"only an update is dated ({_listed(updates)})" if updates else "the page states none"
        return ChosenSignal(None, f"There is no publication date: {why}.")
    exact = [signal for signal in witnesses if signal.source != SignalSource.RELATIVE]
    choice = _weigh(exact or witnesses, exact or witnesses, "publication")
    if choice.signal and (set_aside := [signal for signal in published if may_be_update(signal)]):
        return ChosenSignal(choice.signal.noting(f"taken for the update date: {_listed(set_aside)}"))
    return choice


def update(signals: Sequence[Signal], published: Signal | None) -> ChosenSignal:
    updates = _nearest([signal for signal in signals if signal.role == "updated"])
    if not updates:
        return ChosenSignal(None, "There is no update date: the page states none.")
    source = min((signal.source for signal in updates), key=_UPDATE_ORDER.index)
    choice = _weigh([signal for signal in updates if signal.source == source], updates, "update")
    chosen = choice.signal
    if chosen and published and latest(chosen.readings[0]) < earliest(day_of(published.readings[0])):
        if source != SignalSource.LABELLED_LINE:
            return ChosenSignal(
                None, f"There is no update date: {_listed([chosen])}, before the publication."
            )
        return ChosenSignal(chosen.noting(f"it is before the publication date: {_listed([published])}"))
    return choice

"""From what the candidates say to an answer, or to why there is none. Pure."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from recorder.language.values import distinct, is_same
from recorder.model.base import new_id
from recorder.model.freshness import Candidate, Decision, Policy, Question, Retry

_TIERS = ("primary", "secondary")
_PER = {"yearly": "a year", "monthly": "a month", "weekly": "a week", "daily": "a day", "hourly": "an hour"}
_CHOOSE = "The wording is not fully understood. Read the candidates, and confirm one only if it is the value."


class Ruling(NamedTuple):
    action: Literal["answer", "confirm", "as_stated"] | None
    """None if the pages that were read cannot settle it."""
    reason: str
    basis: Sequence[Candidate] = ()
    """The answer's sources, or else the fallback's."""


def decide(candidates: Sequence[Candidate]) -> Ruling:
    """Answers with a value that fresh sources agree on. If they differ, the newer page does not win."""
    fresh = [candidate for candidate in candidates if candidate.status == "fresh"]
    if facts := [candidate for candidate in fresh if candidate.settled_by == "fact"]:
        if len(distinct(fact.value for fact in facts if fact.value)) == 1:
            return Ruling("answer", "An accepted fact states it.", facts[:1])
        return Ruling(None, "Accepted facts of that name disagree.")
    ruling = None
    for rank, tier in enumerate(_TIERS, 1):
        peers = [candidate for candidate in candidates if candidate.tier in _TIERS[:rank]]
        if withheld := next((one for one in peers if one.is_withheld and one.is_rival), None):
            return Ruling(None, withheld.reasons[-1])
        if ruling := _among(
            [one for one in fresh if one.tier == tier], [one for one in fresh if one in peers]
        ):
            break
    if ruling and ruling.action:
        return ruling
    if not ruling or ruling.basis:
        if any(_is_open(one) for one in fresh if one.tier in _TIERS):
            return Ruling("confirm", _CHOOSE)
        if as_stated := _as_stated(candidates, fresh):
            return as_stated
    return ruling or Ruling(None, _why_none(candidates, fresh), _newest(candidates))


def _is_open(candidate: Candidate) -> bool:
    return candidate.value is not None and candidate.settled_by is None


def _among(own: Sequence[Candidate], peers: Sequence[Candidate]) -> Ruling | None:
    """What the fresh candidates of one tier settle. `peers` are those of that tier or a higher one."""
    if not (settled := [candidate for candidate in own if candidate.settled_by]):
        return None
    tier = settled[0].tier
    if len(values := distinct(candidate.value for candidate in settled if candidate.value)) > 1:
        return Ruling(None, f"Fresh {tier} sources disagree: {', '.join(map(str, values))}.")
    if any(one.conditions != settled[0].conditions for one in settled) and tier != "primary":
        return Ruling(None, "The secondary sources state it under different conditions.")
    if _is_contested(settled, peers):
        return Ruling("confirm", "Another page may give another value. " + _CHOOSE)
    if tier == "primary":
        return Ruling("answer", "A fresh primary source states it.", [max(settled, key=_dated)])
    if len(independent := _independent(settled)) > 1:
        return Ruling("answer", "Fresh secondary sources on independent sites state it.", independent)
    return Ruling(None, "Only one secondary site states it.", independent)


def _is_contested(settled: Sequence[Candidate], peers: Sequence[Candidate]) -> bool:
    """Whoever made a choice has seen the values that were not understood, and has passed them over."""
    if any(candidate.settled_by == "choice" for candidate in settled):
        return False
    return any(
        one.is_rival and not one.settled_by and not is_same(one.value, settled[0].value) for one in peers
    )


def _as_stated(candidates: Sequence[Candidate], fresh: Sequence[Candidate]) -> Ruling | None:
    """A primary page that was checked just now, and fails only by its own date."""
    checked = [one for one in candidates if one.tier == "primary" and one.lacks_only_a_date]
    ruling = _among(checked, checked)
    if ruling is None or ruling.action == "confirm":
        return Ruling("confirm", _CHOOSE) if any(map(_is_open, checked)) else None
    others = (one for one in fresh if one.settled_by and one.tier in _TIERS)
    if ruling.action is None or any(not is_same(one.value, ruling.basis[0].value) for one in others):
        return None
    reason = "A primary source states it now, but its page does not show that the value is recent."
    return Ruling("as_stated", reason, ruling.basis)


def _why_none(candidates: Sequence[Candidate], fresh: Sequence[Candidate]) -> str:
    if any(candidate.is_withheld and len(candidate.values) > 1 for candidate in fresh):
        return "The fresh pages disagree with themselves."
    if any(candidate.value for candidate in fresh):
        return "Only sources that are neither primary nor secondary state it, and they never suffice."
    if any(candidate.value for candidate in candidates):
        return "No page that states it is fresh."
    withheld = next((candidate for candidate in candidates if candidate.is_withheld), None)
    return withheld.reasons[-1] if withheld else "No value for it could be read from these pages."


def _newest(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The latest dated value, unless the pages of that date differ."""
    stating = [one for one in candidates if one.settled_by and one.tier in _TIERS]
    newest = max(map(_dated, stating), default="")
    latest = [candidate for candidate in stating if newest and _dated(candidate) == newest]
    return latest[:1] if len(distinct(one.value for one in latest if one.value)) == 1 else []


def _dated(candidate: Candidate) -> str:
    return (candidate.dated or "")[:10]


def _independent(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The newest candidate of each site and organisation."""
    chosen: list[Candidate] = []
    for candidate in sorted(candidates, key=_dated, reverse=True):
        if not any(
            candidate.site == other.site or (candidate.agency and candidate.agency == other.agency)
            for other in chosen
        ):
            chosen.append(candidate)
    return chosen


def decision_from(
    ruling: Ruling,
    question: Question,
    policy: Policy,
    at: datetime,
    candidates: Sequence[Candidate],
    searches: Sequence[Retry],
    following: Retry | None,
) -> Decision:
    """`following` is what to search for next, if the caller has attempts left."""
    action, reason, basis = ruling
    is_answer, fallback = action == "answer", None
    if action == "as_stated":
        fallback = _as_checked(basis[0])
    elif basis and not is_answer:
        fallback = f"{_qualified(basis)} (not confirmed as current)"
    unstated = [
        f"The page does not say that it is for the {name} {value!r}."
        for name, value in question.conditions.items()
        if basis and name not in basis[0].conditions
    ]
    return Decision(
        decision_id=new_id("dec"),
        question=question,
        policy=policy,
        at=at,
        action=action or ("search_again" if following else "unknown"),
        value=basis[0].value if is_answer else None,
        conditions=basis[0].conditions if basis else {},
        answer=_qualified(basis) if is_answer else None,
        fallback=fallback,
        fallback_value=basis[0].value if fallback else None,
        reasons=(reason, *unstated),
        next=None if action in ("answer", "as_stated") else following,
        passage_ids=tuple(source.passage_id for source in basis if source.passage_id),
        fact_id=basis[0].fact_id if basis else None,
        searches=tuple(searches),
        candidates=tuple(candidates),
    )


def _described(candidate: Candidate) -> str:
    conditions = ", ".join(f"{name} {value}" for name, value in candidate.conditions.items())
    words = (str(candidate.value), _PER.get(candidate.interval or ""), conditions and f"({conditions})")
    return " ".join(filter(None, words))


def _source(candidate: Candidate) -> str:
    return f"{candidate.agency} ({candidate.url})" if candidate.agency else candidate.url


def _qualified(basis: Sequence[Candidate]) -> str:
    """The value with its sources and date. With several sources, the date is the earliest of theirs."""
    names = " and ".join(map(_source, basis))
    return f"{_described(basis[0])}, as of {min(map(_dated, basis))}, according to {names}"


def _as_checked(candidate: Candidate) -> str:
    dated = f"is dated {_dated(candidate)}" if candidate.dated else "has no reliable date"
    return (
        f"{_described(candidate)}, as {_source(candidate)} stated when it was checked on "
        f"{candidate.checked_at:%Y-%m-%d %H:%M} UTC. The page {dated}."
    )

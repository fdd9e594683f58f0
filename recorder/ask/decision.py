"""From what the candidates say to an answer, or to why there is none. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from recorder.language.values import distinct
from recorder.model.freshness import Candidate


class Ruling(NamedTuple):
    is_confirmed: bool
    reason: str
    basis: Sequence[Candidate] = ()
    """The answer's sources, or else the fallback's."""


def decide(candidates: Sequence[Candidate]) -> Ruling:
    """Confirms a value that fresh sources agree on. If they differ, the newer page does not win."""
    stating = [candidate for candidate in candidates if candidate.value and candidate.tier != "other"]
    for tier in ("primary", "secondary"):
        fresh = [candidate for candidate in stating if candidate.status == "fresh" and candidate.tier == tier]
        if len(values := distinct(candidate.value for candidate in fresh if candidate.value)) > 1:
            return Ruling(False, f"Fresh {tier} sources disagree: {', '.join(map(str, values))}.")
        if fresh and tier == "primary":
            return Ruling(True, "A fresh primary source states it.", [max(fresh, key=_dated)])
        if len(independent := _independent(fresh)) > 1:
            return Ruling(True, "Fresh secondary sources on independent sites state it.", independent)
        if fresh:
            return Ruling(False, "Only one secondary site states it.", independent)
    if any(candidate.status == "fresh" and len(candidate.values) > 1 for candidate in candidates):
        reason = "The fresh pages disagree with themselves."
    elif any(candidate.status == "fresh" and candidate.value for candidate in candidates):
        reason = "Only sources that are neither primary nor secondary state it, and they never suffice."
    elif any(candidate.value for candidate in candidates):
        reason = "No page that states it is fresh."
    else:
        reason = (
            "No page states one value for it."
            if any(candidate.values for candidate in candidates)
            else "No page states it."
        )
    newest = max(map(_dated, stating), default="")
    latest = [candidate for candidate in stating if newest and _dated(candidate) == newest]
    return Ruling(
        False,
        reason,
        latest[:1] if len(distinct(candidate.value for candidate in latest if candidate.value)) == 1 else (),
    )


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


def qualified(basis: Sequence[Candidate]) -> str:
    """The value with its sources and date. With several sources, the date is the earliest of theirs."""
    names = " and ".join(
        f"{candidate.agency} ({candidate.url})" if candidate.agency else candidate.url for candidate in basis
    )
    return f"{basis[0].value}, as of {min(map(_dated, basis))}, according to {names}"

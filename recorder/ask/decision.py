"""From what the candidates say to an answer, or to why there is none. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from recorder.language.values import distinct
from recorder.model.freshness import Candidate


class Outcome(NamedTuple):
    is_confirmed: bool
    reason: str
    basis: Sequence[Candidate] = ()
    """The answer's sources, or else the fallback's."""


def decide(candidates: Sequence[Candidate]) -> Outcome:
    """Age only rules pages out. Among those left, a newer one never beats an older."""
    stating = [each for each in candidates if each.value and each.tier != "other"]
    for tier in ("primary", "secondary"):
        fresh = [each for each in stating if each.status == "fresh" and each.tier == tier]
        if len(values := distinct(each.value for each in fresh if each.value)) > 1:
            return Outcome(False, f"Fresh {tier} sources disagree: {', '.join(map(str, values))}.")
        if fresh and tier == "primary":
            return Outcome(True, "A fresh primary source states it.", [max(fresh, key=_dated)])
        if len(independent := _independent(fresh)) > 1:
            return Outcome(True, "Fresh secondary sources on independent sites state it.", independent)
        if fresh:
            return Outcome(False, "Only one secondary site states it.", independent)
    if any(each.status == "fresh" and len(each.values) > 1 for each in candidates):
        reason = "The fresh pages disagree with themselves."
    elif any(each.status == "fresh" and each.value for each in candidates):
        reason = "Only sources that are neither primary nor secondary state it, and they never suffice."
    elif any(each.value for each in candidates):
        reason = "No page that states it is fresh."
    else:
        reason = (
            "No page states one value for it."
            if any(each.values for each in candidates)
            else "No page states it."
        )
    newest = max(map(_dated, stating), default="")
    latest = [each for each in stating if newest and _dated(each) == newest]
    return Outcome(
        False, reason, latest[:1] if len(distinct(each.value for each in latest if each.value)) == 1 else ()
    )


def _dated(candidate: Candidate) -> str:
    return (candidate.dated or "")[:10]


def _independent(candidates: Sequence[Candidate]) -> list[Candidate]:
    """One for each site and organisation."""
    chosen: list[Candidate] = []
    for each in sorted(candidates, key=_dated, reverse=True):
        if not any(
            each.site == other.site or (each.agency and each.agency == other.agency) for other in chosen
        ):
            chosen.append(each)
    return chosen


def qualified(basis: Sequence[Candidate]) -> str:
    """With several sources, as of the day that all of them vouch for."""
    names = " and ".join(f"{each.agency} ({each.url})" if each.agency else each.url for each in basis)
    return f"{basis[0].value}, as of {min(map(_dated, basis))}, according to {names}"

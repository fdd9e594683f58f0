"""Chooses among what the sources say, and decides whether it may be served. Pure."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from typing import NamedTuple, get_args

from recorder.facts.conditions import SOURCE_CONDITIONS, contradictions
from recorder.facts.windows import window_end
from recorder.language.values import is_same
from recorder.model.facts import Fact, FamilySettings, ServedFact
from recorder.model.moments import interval_of
from recorder.model.watch import SourceSettings, Tier
from recorder.quoting.tracking import QuoteStatus


class Offer(NamedTuple):
    """What one page has to say under one set of conditions."""

    url: str
    source: SourceSettings
    conditions: dict[str, str]
    accepted: Fact | None
    status: QuoteStatus | None
    pending: Sequence[Fact]
    why_empty: str
    erasure: str | None = None
    """That a later version than `accepted` was erased."""


def authority(family: FamilySettings, source: SourceSettings) -> tuple[float, float] | None:
    """A sort key that puts the highest authority first. None if the source has no say in this field."""
    if not family.hierarchy:
        return get_args(Tier).index(source.tier), source.authority_rank or float("inf")
    names = [name.casefold() for name in family.hierarchy]
    return (names.index(source.name.casefold()), 0) if source.name.casefold() in names else None


def resolve(
    family: FamilySettings, offers: Sequence[Offer], asked: Mapping[str, str], at: datetime
) -> ServedFact:
    def unknown(among: Sequence[Offer], *reasons: str) -> ServedFact:
        return unknown_fact(family, asked, at, (offer.url for offer in among), *reasons)

    def rank(offer: Offer) -> tuple[float, float]:
        return authority(family, offer.source) or (0, 0)

    fitting = sorted((offer for offer in offers if not contradictions(offer.conditions, asked)), key=rank)
    if question := _what_to_ask(family, fitting, asked):
        return unknown(fitting, question)
    if not fitting:
        given = "; ".join(f"{name} {value!r}" for name, value in asked.items())
        subject = f"{family.field} for {given}" if given else family.field
        return unknown((), f"No source has stated {subject}.")
    if not (accepted := [offer for offer in fitting if offer.accepted]):
        return unknown(fitting, *dict.fromkeys(offer.why_empty for offer in fitting))
    best = _most_specific(_latest([offer for offer in accepted if rank(offer) == rank(accepted[0])]))
    if any(not is_same(_fact(offer).value, _fact(best[0]).value) for offer in best):
        return unknown(best, "Sources of equal authority state different values, and nothing settles it.")
    chosen = min(best, key=lambda offer: (len(_doubts(family, offer, at)), at - _status(offer).verified_at))
    doubts = _doubts(family, chosen, at)
    for offer in (offer for offer in fitting if rank(offer) <= rank(chosen)):
        doubts += _objections(offer, chosen, at.date())
    overruled = [
        f"{offer.url} states another value, and gives way by authority, effective date or audience."
        for offer in accepted
        if not is_same(_fact(offer).value, _fact(chosen).value)
    ]
    return _served(family, chosen, at, doubts, overruled)


def unknown_fact(
    family: FamilySettings, asked: Mapping[str, str], at: datetime, urls: Iterable[str], *reasons: str
) -> ServedFact:
    return ServedFact(
        field=family.field,
        at=at,
        status="unknown",
        reasons=reasons,
        conditions={**asked},
        official_links=tuple(dict.fromkeys(filter(None, urls))),
    )


def _fact(offer: Offer) -> Fact:
    assert offer.accepted
    return offer.accepted


def _status(offer: Offer) -> QuoteStatus:
    assert offer.status
    return offer.status


def _what_to_ask(family: FamilySettings, offers: Sequence[Offer], asked: Mapping[str, str]) -> str | None:
    """One category's value is never served to someone who has not said that they are in it."""
    for name in sorted({name for offer in offers for name in offer.conditions} - {*asked}):
        values = {offer.conditions.get(name) for offer in offers}
        if name != "jurisdiction" or name in family.applicability or len(values) > 1:
            return f"It depends on the {name}. Say which: {', '.join(sorted(filter(None, values)))}."
    return None


def _latest(offers: list[Offer]) -> list[Offer]:
    """A later effective date replaces an earlier one, but only for the same people and place."""

    def is_replaced(offer: Offer) -> bool:
        since = _fact(offer).effective_from
        return bool(since) and any(
            other.conditions == offer.conditions
            and (_fact(other).effective_from or date.min) > (since or date.max)
            for other in offers
        )

    return [offer for offer in offers if not is_replaced(offer)]


def _most_specific(offers: list[Offer]) -> list[Offer]:
    for name in SOURCE_CONDITIONS:
        offers = [offer for offer in offers if name in offer.conditions] or offers
    return [one for one in offers if not any({*one.conditions} < {*other.conditions} for other in offers)]


def _fresh_until(family: FamilySettings, offer: Offer) -> datetime:
    ends = _fact(offer).effective_until
    until = window_end(family, _status(offer).verified_at)
    return min(until, datetime.combine(ends, time.min, UTC)) if ends else until


def _doubts(family: FamilySettings, offer: Offer, at: datetime) -> list[str]:
    """Why the value is not fresh. No reason quotes the value, since that may be withheld."""
    fact, status = _fact(offer), _status(offer)
    doubts = [why for why in (status.loss, status.failure) if why]
    if fact.effective_until and fact.effective_until <= at.date():
        doubts.append(f"The page says that it no longer applies from {fact.effective_until}.")
    elif (
        window_end(family, status.verified_at)
        < at
        <= status.verified_at + interval_of(family.freshness_window)
    ):
        doubts.append(
            f"Round an announcement it is fresh for {family.announcement_window}, and never across one. "
            "It has not been verified since."
        )
    elif at > _fresh_until(family, offer):
        doubts.append(
            f"It was last verified longer ago than its freshness window of {family.freshness_window}."
        )
    if family.deadline and str(fact.value) < at.date().isoformat():
        doubts.append("The deadline has passed.")
    return doubts


def _objections(offer: Offer, chosen: Offer, today: date) -> list[str]:
    awaiting = [
        f"A change on {offer.url} awaits review ({fact.id})."
        for fact in offer.pending
        if (fact.effective_from or today) <= today
        and (offer is chosen or not is_same(fact.value, _fact(chosen).value))
    ]
    return [*awaiting, offer.erasure] if offer.erasure else awaiting


def _served(
    family: FamilySettings, offer: Offer, at: datetime, doubts: list[str], notes: list[str]
) -> ServedFact:
    fact = _fact(offer)
    is_withheld = bool(doubts) and family.consequence == "high"
    if is_withheld:
        doubts = [*doubts, "A stale high-consequence value is withheld. See the official page."]
    return ServedFact(
        field=family.field,
        at=at,
        status="stale" if doubts else "fresh",
        reasons=(*doubts, *notes),
        value=None if is_withheld else fact.value,
        statement=None if is_withheld else fact.statement,
        section=None if is_withheld else fact.section,
        effective_from=None if is_withheld else fact.effective_from,
        passage_id=None if is_withheld else fact.passage_id,
        conditions=fact.conditions,
        official_links=(offer.url,),
        agency=offer.source.organisation or offer.source.name,
        url=fact.url,
        fact_id=fact.id,
        capture_id=fact.capture_id,
        verified_at=_status(offer).verified_at,
        page_date=fact.page_date,
        fresh_until=None if doubts else _fresh_until(family, offer),
    )

"""The answers whose evidence has been overtaken."""

from collections.abc import Iterator
from functools import cache

from recorder.catalogue import UNREADABLE
from recorder.facts.families import family_of
from recorder.facts.lineages import lineages
from recorder.facts.serving import serve
from recorder.facts.versions import fact_status
from recorder.language.values import is_same
from recorder.model.answers import Superseded
from recorder.model.base import now
from recorder.model.facts import Fact
from recorder.quoting.losses import Losses
from recorder.quoting.tracking import QuoteTracker
from recorder.store.erased import erasure_notice
from recorder.store.queries import answers, erasures


def superseded(
    tracker: QuoteTracker, answer_id: str | None = None, losses: Losses | None = None
) -> Iterator[Superseded]:
    """Of one answer or of all, newest first.

    A passage that an answer was only given is listed if no claim of that answer cites it. `losses` spares
    asking again of quotes that the caller has asked of.
    """
    catalogue, listed = tracker.catalogue, set[tuple[str, str]]()
    if losses is None and answer_id is None:
        losses = Losses(tracker)

    @cache
    def why(passage_id: str, fact_id: str | None) -> str | None:
        try:
            loss = losses.reason(passage_id) if losses else tracker.status(catalogue.passage(passage_id)).loss
            return loss or (_why_overtaken(tracker, catalogue.one(fact_id, Fact)) if fact_id else None)
        except UNREADABLE as error:
            return f"Its evidence cannot be read. {error}"

    index = catalogue.index
    is_all_at_risk = bool(catalogue.store.damage()) or erasures.has_gaps(index)
    for row in (
        answers.citations_of(index, answer_id)
        if answer_id
        else answers.citations_at_risk(index, is_all_at_risk)
    ):
        use = row["answer_id"], row["passage_id"]
        if row["claim_id"] is None and use in listed:
            continue
        if reason := why(row["passage_id"], row["fact_id"]):
            listed.add(use)
            yield Superseded(
                answer_id=row["answer_id"],
                claim_id=row["claim_id"],
                text=row["text"],
                passage_id=row["passage_id"],
                url=row["url"],
                reason=reason,
            )
    for row in erasures.answers(index):
        if row["rested_on"] and answer_id in (None, row["id"]):
            yield Superseded(
                answer_id=row["id"],
                claim_id=None,
                text="",
                passage_id=row["rested_on"],
                url="",
                reason=erasure_notice(row),
            )


def _why_overtaken(tracker: QuoteTracker, fact: Fact) -> str | None:
    """A fact that has merely not been checked for a while is stale, but nothing has overtaken it."""
    catalogue = tracker.catalogue
    if loss := fact_status(tracker, fact, family_of(catalogue, fact.field).settings).loss:
        return loss
    today = now().date()
    if fact.effective_until and fact.effective_until <= today:
        return f"The page says that the fact {fact.id} no longer applies from {fact.effective_until}."
    (own,) = (
        lineage
        for lineage in lineages(catalogue, fact.field)
        if (lineage.url, lineage.conditions) == (fact.url, fact.conditions)
    )
    if erasure := own.erasure:
        return erasure
    if (head := own.head) is None:
        return f"The fact {fact.id} was withdrawn."
    for pending in own.pending:
        if pending.origin != "proposal" and (pending.effective_from or today) <= today:
            return f"The page has changed since the fact {fact.id}, and {pending.id} awaits review."
    # A source of higher authority may have come to state another value.
    served_id = serve(tracker, fact.field, fact.conditions).fact_id
    for current in (head, catalogue.one(served_id, Fact) if served_id else head):
        if not is_same(current.value, fact.value):
            return f"The fact {fact.id} was replaced by {current.id}."
    return None

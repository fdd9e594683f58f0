"""A person's decision on a version."""

from recorder.facts.families import family_of
from recorder.facts.lineages import reviewed
from recorder.facts.versions import fact_status
from recorder.model.advice import advice
from recorder.model.base import current_actor, new_id
from recorder.model.errors import InputError
from recorder.model.facts import Fact, Review
from recorder.quoting.tracking import QuoteTracker


def review(tracker: QuoteTracker, fact: Fact, accept: bool, reason: str, reviewer: str | None) -> Review:
    reviewer = (reviewer or current_actor() or "").strip()
    if not reviewer or not reason.strip():
        raise InputError("A review says who made it and why: give a reviewer and a reason.")
    if fact.review_state == "rejected":
        raise InputError(f"{fact.id} failed validation, which no review overrules. {' '.join(fact.reasons)}")
    if accept:
        _require_acceptable(tracker, fact)
    return Review(
        review_id=new_id("rev"),
        fact_id=fact.id,
        decision="accepted" if accept else "rejected",
        reviewer=reviewer,
        reason=reason.strip(),
    )


def _require_acceptable(tracker: QuoteTracker, fact: Fact) -> None:
    if fact.change is None:
        raise InputError(
            f"{fact.id} has no value to accept. Mend the rule or propose the value, and reject this."
        )
    if reviewed(tracker.catalogue, fact).state == "superseded":
        raise InputError(
            f"The page has changed again since {fact.id}. "
            + advice(
                "`recorder fact review` lists the newer version.",
                for_agent="The newer version waits for a review of its own.",
            )
        )
    family = family_of(tracker.catalogue, fact.field).settings
    if fact.value and (loss := fact_status(tracker, fact, family).loss):
        raise InputError(f"{fact.id} is no longer what the page says. {loss}")

"""Looks up what an answer cites, has each claim weighed, and makes the record of it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from pydantic_core import from_json

from recorder.catalogue import UNREADABLE
from recorder.claims.citations import with_context
from recorder.claims.judge.judge import installed_judge
from recorder.claims.spellings import spelt
from recorder.claims.verdicts import Accepted, Excerpt, Verdict, weigh
from recorder.facts.families import family_of
from recorder.facts.serving import serve
from recorder.facts.statements import statements
from recorder.files.reading import read_text, read_text_file
from recorder.model.answers import Answer, Citation, Claim, SubmittedAnswer, SubmittedClaim
from recorder.model.base import Entry, new_id
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, ServedFact
from recorder.model.passage import Passage
from recorder.model.validation import validated
from recorder.quoting.pinning import Pins, why_not_the_page
from recorder.quoting.tracking import QuoteTracker, is_hidden
from recorder.store.queries import sources
from recorder.store.queries.facts import accepted_within
from recorder.text.markdown import without_fence
from recorder.watch.registry import source_of


class _Cited(NamedTuple):
    citation: Citation
    fault: str | None
    is_hidden: bool
    is_machine_read: bool
    excerpt: Excerpt
    facts: list[Fact]


def submitted(answer: Mapping[str, Any] | str | Path | BinaryIO) -> SubmittedAnswer:
    """From a dictionary, or a JSON file."""
    if isinstance(answer, str | Path):
        name, text = str(answer), read_text_file(Path(answer))
    elif hasattr(answer, "read"):
        name, text = "The answer", read_text(cast(BinaryIO, answer), "The answer")
    else:
        return validated(SubmittedAnswer, answer, "The answer")
    try:
        data = from_json(without_fence(text))
    except ValueError as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
    return validated(SubmittedAnswer, data, name)


class Checker:
    def __init__(self, tracker: QuoteTracker) -> None:
        self._tracker, self._catalogue = tracker, tracker.catalogue
        self._pins = Pins(tracker.attacher)
        self._passages: dict[str, _Cited] = {}
        self._served = cache(self._serve)

    def check(self, answer: SubmittedAnswer) -> tuple[Answer, list[Entry]]:
        """The answer, and all that is to be stored."""
        given = None if answer.passage_ids is None else [*map(self._given, answer.passage_ids)]
        answer_id = new_id("ans")
        claims = [self._claim(f"{answer_id}.{n}", claim, given) for n, claim in enumerate(answer.claims, 1)]
        record = Answer(
            answer_id=answer_id,
            **answer.model_dump(include={"question", "text", "model"}),
            passage_ids=None if given is None else tuple(dict.fromkeys(passage.id for passage in given)),
            claims=tuple(claims),
        )
        return record, [*self._pins.take_new(), record]

    def _given(self, reference: str) -> Passage:
        if passage := self._pins.cited(reference):
            return passage
        raise InputError(
            f"The answer says it was given {reference!r}, but there is no such passage or chunk."
        )

    def _claim(self, claim_id: str, claim: SubmittedClaim, given: list[Passage] | None) -> Claim:
        cited, invented, lapsed = dict[str, _Cited](), list[str](), list[str]()
        named: list[Fact] = []
        for reference in claim.passage_ids:
            try:
                if (passage := self._pins.cited(reference)) is None:
                    invented.append(f"There is no passage with the ID {reference!r}.")
                elif given is not None and not any(_covers(offered, passage) for offered in given):
                    invented.append(f"{reference} is not among the passages that the agent was given.")
                else:
                    cited[passage.id] = self._cited(passage)
            except UNREADABLE as error:
                lapsed.append(f"{reference} cannot be read. {error}")
        for reference in claim.fact_ids:
            try:
                if not isinstance(fact := self._pins.find(reference), Fact):
                    invented.append(f"There is no fact with the ID {reference!r}.")
                    continue
                named.append(fact)
                if self._is_fresh(fact):
                    cited[fact.passage_id or ""] = self._cited(self._catalogue.passage(fact.passage_id or ""))
                else:
                    lapsed.append(f"{fact.id} is not the fresh, accepted version of {fact.field}.")
            except UNREADABLE as error:
                lapsed.append(f"{reference} cannot be read. {error}")
        lapsed += [source.fault for source in cited.values() if source.fault]
        holding = [source for source in cited.values() if not source.fault]
        if invented or not holding:
            reasons = (*invented, *lapsed)
            verdict = (
                Verdict("unsupported", reasons) if reasons else Verdict("uncited", ("It cites no passage.",))
            )
        else:
            verdict = self._weigh(claim.text, holding)
            verdict = verdict._replace(reasons=(*verdict.reasons, *lapsed))
        used = {verdict.fact_id, *(fact.id for fact in named)}
        citations = (
            source.citation.model_copy(
                update={"fact_id": next((f.id for f in source.facts if f.id in used), None)}
            )
            for source in cited.values()
        )
        return Claim(
            claim_id=claim_id,
            **claim.model_dump(),
            support_status=verdict.status,
            reasons=verdict.reasons,
            decided_by=verdict.decided_by,
            score=verdict.score,
            citations=tuple(citations),
        )

    def _weigh(self, claim: str, holding: list[_Cited]) -> Verdict:
        facts = [
            Accepted(fact, family_of(self._catalogue, fact.field).settings, source.citation.agency)
            for source in holding
            for fact in source.facts
            if self._is_fresh(fact)
        ]
        verdict = weigh(claim, [source.excerpt for source in holding], facts, installed_judge)
        if verdict.status == "supported" and any(source.is_hidden for source in holding):
            reason = "A cited passage is hidden on the page: no reader saw it."
            return verdict._replace(status="partially_supported", reasons=(*verdict.reasons, reason))
        if any(source.is_machine_read for source in holding):
            reason = "A cited passage is machine-read from a picture: check it against the proof."
            is_unreviewed = any(source.is_machine_read and not source.facts for source in holding)
            if verdict.status == "supported" and is_unreviewed:
                verdict = verdict._replace(status="partially_supported")
            return verdict._replace(reasons=(*verdict.reasons, reason))
        return verdict

    def _serve(self, field: str, conditions: tuple[tuple[str, str], ...]) -> ServedFact:
        return serve(self._tracker, field, dict(conditions))

    def _is_fresh(self, fact: Fact) -> bool:
        if fact.value is None or fact.review_state == "rejected":
            return False
        served = self._served(fact.field, tuple(fact.conditions.items()))
        return served.status == "fresh" and served.fact_id == fact.id

    def _cited(self, passage: Passage) -> _Cited:
        if passage.id not in self._passages:
            self._passages[passage.id] = self._look_up(passage)
        return self._passages[passage.id]

    def _look_up(self, passage: Passage) -> _Cited:
        catalogue = self._catalogue
        capture, status = catalogue.one(passage.capture_id, Capture), self._tracker.status(passage)
        fault = why_not_the_page(capture, passage)
        if status.loss and not fault:
            fault = f"{passage.id} cannot be relied on. {status.loss}"
        text = catalogue.text_named(passage.text_id)
        page = catalogue.page(text)
        touched = [*statements(page, text.language, passage.start, passage.end)]
        if not page.asserted[passage.start : passage.end].strip():
            fault = fault or f"{passage.id} is struck out or hidden on the page."
        source = source_of(catalogue, passage.url)
        citation = Citation(
            **passage.model_dump(include={"passage_id", "capture_id", "exact"}),
            url=capture.final_url or passage.url,
            agency=source.settings.organisation if source else None,
            section=str(passage.locator),
            captured_at=capture.started_at,
            verified_at=status.verified_at,
            holds=not fault,
        )
        citation = with_context(citation, catalogue)
        fact_ids = accepted_within(catalogue.index, passage.text_id, passage.start, passage.end)
        audience = source.settings.audience if source else None
        others = sources.audiences(catalogue.index) if audience else []
        excerpt = Excerpt([*spelt(touched)], status.verified_at.year, audience, others)
        facts = [*catalogue.sound(fact_ids, Fact)]
        return _Cited(citation, fault, is_hidden(passage), passage.locator.machine_read, excerpt, facts)


def _covers(given: Passage, cited: Passage) -> bool:
    return given.text_id == cited.text_id and given.start <= cited.start and cited.end <= given.end

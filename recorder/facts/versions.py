"""Makes the next version of a fact from what one capture says."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from recorder.catalogue import UNREADABLE
from recorder.facts import decisions
from recorder.facts.accounting import Account
from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.lineages import Lineage, lineages
from recorder.facts.rules import EXTRACTION_VERSION, words_of
from recorder.facts.subjects import Subject
from recorder.language.values import is_same
from recorder.model.base import new_id, now
from recorder.model.context import ContextChange
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, FactChange, Family, ReviewState, Rule, Shape
from recorder.model.passage import Attachment, Passage
from recorder.model.text import Text
from recorder.model.watch import Source
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteStatus, QuoteTracker
from recorder.watch.registry import source_of

_CHANGES_NAMED = 3


class Derivation(NamedTuple):
    """How a version came about."""

    origin: Literal["rule", "followed", "proposal"]
    extraction_version: str
    other_passage_ids: tuple[str, ...] = ()
    rules: Sequence[Rule] = ()


def fact_status(tracker: QuoteTracker, fact: Fact, shape: Shape, at: datetime | None = None) -> QuoteStatus:
    """A fact holds while its passages do, and its value stands under the same labels."""
    catalogue = tracker.catalogue
    own = catalogue.text_named(fact.text_id or "")

    def says_the_same(place: Attachment) -> bool:
        text = catalogue.text_named(place.text_id or "")
        is_same_text = (text.identity, text.language) == (own.identity, own.language)
        if is_same_text or _restates(tracker, fact, shape, place):
            return True
        return _restates_on_same_terms(tracker, fact, shape, text)

    passage = catalogue.passage(fact.passage_id or "")
    chief = tracker.status(passage, at, says_the_same)
    if not chief.loss and _lacks_its_scale(tracker, fact, shape, passage):
        return chief._replace(loss='It was read without a note on its page such as "in thousands".')
    others = (tracker.status(catalogue.passage(passage_id), at) for passage_id in fact.other_passage_ids)
    return chief if chief.loss else next((status for status in others if status.loss), chief)


def _lacks_its_scale(tracker: QuoteTracker, fact: Fact, shape: Shape, passage: Passage) -> bool:
    """Release 0.1.0 took a number as it was written."""
    if fact.extraction_version == EXTRACTION_VERSION or shape.type not in ("money", "number", "range"):
        return False
    values = values_at(tracker, shape, passage.attachments[passage.mode])
    return any(found.unscaled and is_same(found.unscaled, fact.value) for found in values)


def values_at(tracker: QuoteTracker, shape: Shape, place: Attachment) -> list[FoundValue]:
    if place.text_id is None or place.start is None or place.end is None:
        return []
    text = tracker.catalogue.text_named(place.text_id)
    return [*found_values(tracker.catalogue.page(text), text.language, shape, place.start, place.end)]


def _restates(tracker: QuoteTracker, fact: Fact, shape: Shape, place: Attachment) -> bool:
    return any(not found.doubt and found.repeats(fact) for found in values_at(tracker, shape, place))


def _restates_on_same_terms(tracker: QuoteTracker, fact: Fact, shape: Shape, text: Text) -> bool:
    """A fact's digest of its wording is of one extractor's text. Another's is compared word by word."""
    passage, own = (
        tracker.catalogue.passage(fact.passage_id or ""),
        tracker.catalogue.text_named(fact.text_id or ""),
    )
    both = tracker.attacher.comparable(own, text)
    if not both.is_recast:
        return False
    if both.reads_the_same and own.language == text.language:
        return True
    before = both.old.from_stored((passage.start, passage.end))
    after = (matched := both.match((passage.start, passage.end)).span) and both.new.from_stored(matched)
    if not (before and after):
        return False
    wordings = {found.wording for found in found_values(both.old.page, own.language, shape, *before)}
    return any(
        not found.doubt and found.wording in wordings and is_same(found.value, fact.value)
        for found in found_values(both.new.page, text.language, shape, *after)
    )


class Drafter:
    """Drafts the versions of one family from one capture of a registered page."""

    def __init__(
        self, tracker: QuoteTracker, pins: Pins, family: Family, source: Source, capture: Capture, url: str
    ) -> None:
        """`url` is the one under which the page is registered."""
        self.tracker, self.family, self.source, self.capture = tracker, family, source, capture
        self._pins, self._catalogue = pins, tracker.catalogue
        self.url = url
        self.today: date = now().date()
        self.lineages = lineages(self._catalogue, family.settings.field)

    def lineage(self, conditions: dict[str, str]) -> Lineage:
        for lineage in self.lineages:
            if (lineage.url, lineage.conditions) == (self.url, conditions):
                return lineage
        return Lineage(self._catalogue, now(), self.url, conditions, [])

    def previous(self, conditions: dict[str, str]) -> Fact | None:
        """The last accepted version, even if its source has since been given another audience."""
        own = self.lineage(conditions)
        if accepted := own.head or next(reversed(own.announced), None):
            return accepted
        registered = conditions_of(self.source.settings)
        for lineage in self.lineages:
            if lineage.url == self.url and contradictions(lineage.conditions, registered) and lineage.head:
                return lineage.head
        return None

    @cached_property
    def known_conditions(self) -> dict[str, set[str]]:
        given = [rule.conditions for rule in self.family.settings.rules]
        given += [lineage.conditions for lineage in self.lineages if lineage.was_accepted]
        known = defaultdict(set)
        for conditions in given:
            for name, value in conditions.items():
                known[name].add(value)
        return known

    def holds(self, fact: Fact) -> bool:
        is_comparable = fact.value and fact.value.type == self.family.settings.type
        try:
            return bool(is_comparable and not fact_status(self.tracker, fact, self.family.settings).loss)
        except UNREADABLE:
            return False

    def _rivals(self, found: FoundValue, conditions: dict[str, str]) -> list[Fact]:
        others = (lineage for lineage in self.lineages if lineage.url != self.url)
        heads = (lineage.head for lineage in others if lineage.conditions == conditions)
        differing = (fact for fact in heads if fact and not is_same(fact.value, found.value))
        return [fact for fact in differing if source_of(self._catalogue, fact.url or "") and self.holds(fact)]

    def faults(self, found: FoundValue, conditions: dict[str, str]) -> list[str]:
        return [*decisions.faults(self.family.settings, found, conditions, self.known_conditions, self.today)]

    def _fact(self, conditions: dict[str, str], derivation: Derivation, **fields: Any) -> Fact:
        previous = self.previous(conditions)
        return Fact(
            fact_id=new_id("fct"),
            family_id=self.family.id,
            field=self.family.settings.field,
            conditions=conditions,
            source_id=self.source.id,
            url=self.url,
            capture_id=self.capture.id,
            predecessor_id=previous.id if previous else None,
            origin=derivation.origin,
            extraction_version=derivation.extraction_version,
            other_passage_ids=derivation.other_passage_ids,
            **fields,
        )

    def without_value(
        self,
        conditions: dict[str, str],
        derivation: Derivation,
        state: ReviewState,
        change: FactChange | None,
        reason: str,
    ) -> Fact:
        return self._fact(
            conditions,
            derivation,
            value=None,
            written=None,
            change=change,
            review_state=state,
            reasons=(reason,),
        )

    def version(
        self,
        text: Text,
        found: FoundValue,
        conditions: dict[str, str],
        rejections: Sequence[str],
        derivation: Derivation,
    ) -> Fact:
        change = decisions.change_from(
            self.previous(conditions), found, conditions, self._rivals(found, conditions)
        )
        moved = self._context_changes(self.previous(conditions), text, found)
        if moved and change in ("unchanged", "formatting_only"):
            change = "applicability_changed"
        why = decisions.why_review(
            self.family.settings, change, found, self._doubts(found, conditions, derivation)
        )
        if moved:
            why = " ".join(
                [why or "Its context has changed.", *(f"{part}." for part in moved[:_CHANGES_NAMED])]
            )
        if derivation.origin == "proposal":
            why = why or "A proposal is never accepted without review."
        elif derivation.origin == "followed" and change == "value_changed":
            why = why or "No rule says that these words are the new value."
        elif not why and self._was_refused(found, conditions):
            why = "A reviewer has rejected this value before."
        elif not why and self._follows_erased(found, conditions):
            why = "The version before it was erased, so what has changed is not known."
        passage = self._pins.at(text, found.start, found.end)
        return self._fact(
            conditions,
            derivation,
            value=found.value,
            written=found.written,
            effective_from=found.effective_from,
            effective_until=found.effective_until,
            passage_id=passage.id,
            statement=found.written if found.value.type in ("text", "list") else str(found.statement),
            wording_sha256=found.wording,
            section=str(passage.locator),
            text_id=text.text_id,
            page_date=self._page_date,
            change=None if rejections else change,
            review_state="rejected" if rejections else "pending" if why else "accepted",
            reasons=rejections or ([why] if why else []),
        )

    @property
    def _names(self) -> list[str]:
        return [*filter(None, (self.family.settings.field, self.family.settings.description))]

    def in_its_year(self, found: FoundValue) -> FoundValue:
        """What is given for this year ends with it, unless the fact is that year's by its name."""
        year = self.today.year
        if (
            found.period.years != {year}
            or found.effective_from
            or any(str(year) in name for name in self._names)
        ):
            return found
        return found.ending(date(year + 1, 1, 1))

    def _doubts(self, found: FoundValue, conditions: dict[str, str], derivation: Derivation) -> list[str]:
        rules = derivation.rules
        subject = Subject(
            self._names,
            [
                self.source.settings.name,
                *conditions.values(),
                *(word for rule in rules for word in words_of(rule)),
            ],
            is_ruled=True,
            is_selected=any(rule.selector for rule in rules),
        )
        return [doubt.reason for doubt in Account(found, subject, self.today).doubts]

    def _context_changes(
        self, previous: Fact | None, text: Text, found: FoundValue
    ) -> Sequence[ContextChange]:
        if previous is None or previous.passage_id is None:
            return ()
        attacher = self.tracker.attacher
        passage = self._catalogue.passage(previous.passage_id)
        mode = self._catalogue.evidence(text.evidence_id).mode
        origins = attacher.origins(passage)
        origin = next((place for place in origins.values() if place.mode == mode), origins[passage.mode])
        return attacher.context_changes(origin, text, (found.start, found.end))

    def _follows_erased(self, found: FoundValue, conditions: dict[str, str]) -> bool:
        """An erased version may have had another value, or this one may be what a reviewer rejected."""
        erased = self.lineage(conditions).erased_since_head
        if any(row["state"] != "accepted" for row in erased):
            return True
        return bool(erased and decisions.why_review(self.family.settings, "value_changed", found, ()))

    def _was_refused(self, found: FoundValue, conditions: dict[str, str]) -> bool:
        lineage = self.lineage(conditions)
        last = lineage.last_read
        return bool(last and is_same(last.value, found.value) and lineage.state(last) != "accepted")

    @cached_property
    def _page_date(self) -> str | None:
        from recorder.dating.captures import page_dates

        dates = page_dates(self._catalogue, self.capture)
        for stated in (dates.updated, dates.published):
            if stated and stated.reliable and not stated.approximate:
                return stated.value
        return None

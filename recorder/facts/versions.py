"""Makes the next version of a fact from what one capture says."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from recorder.facts import decisions
from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.lineages import Lineage, lineages
from recorder.language.values import is_same
from recorder.model.base import new_id
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, Family, Shape
from recorder.model.passage import Attachment, Passage
from recorder.model.text import Text
from recorder.model.watch import Source
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteStatus, QuoteTracker
from recorder.watch.registry import source_of


def present(tracker: QuoteTracker, fact: Fact, shape: Shape, at: datetime) -> QuoteStatus:
    """A fact stands while its passages do, and its value under the same labels."""
    catalogue = tracker.catalogue
    own = catalogue.text_named(fact.text_id or "")

    def says_the_same(place: Attachment) -> bool:
        text = catalogue.text_named(place.text_id or "")
        is_same_text = (text.identity, text.language) == (own.identity, own.language)
        return is_same_text or _restates(tracker, fact, shape, place)

    chief = tracker.present(catalogue.one(fact.passage_id or "", Passage), at, says_the_same)
    others = (tracker.present(catalogue.one(each, Passage), at) for each in fact.other_passage_ids)
    return chief if chief.loss else next((each for each in others if each.loss), chief)


def values_at(tracker: QuoteTracker, shape: Shape, place: Attachment) -> list[FoundValue]:
    if place.text_id is None or place.start is None or place.end is None:
        return []
    text = tracker.catalogue.text_named(place.text_id)
    return [*found_values(tracker.catalogue.page(text), text.language, shape, place.start, place.end)]


def _restates(tracker: QuoteTracker, fact: Fact, shape: Shape, place: Attachment) -> bool:
    return any(
        not each.doubt and each.wording == fact.wording_sha256 and is_same(each.value, fact.value)
        for each in values_at(tracker, shape, place)
    )


class Drafter:
    """For one family and one capture of a registered page."""

    def __init__(
        self,
        tracker: QuoteTracker,
        pins: Pins,
        family: Family,
        source: Source,
        capture: Capture,
        now: datetime,
    ) -> None:
        self.tracker, self.family, self.source, self.capture, self.now = tracker, family, source, capture, now
        self._pins, self._catalogue = pins, tracker.catalogue
        self.lines = lineages(self._catalogue, family.settings.field, now)

    def line(self, conditions: dict[str, str]) -> Lineage:
        own = (each for each in self.lines if (each.url, each.conditions) == (self.capture.url, conditions))
        return next(own, None) or Lineage(self._catalogue, self.now, self.capture.url, conditions, [])

    def previous(self, conditions: dict[str, str]) -> Fact | None:
        """The last accepted version, even if its source has since been given another audience."""
        registered = conditions_of(self.source.settings)
        orphans = (
            each
            for each in self.lines
            if each.url == self.capture.url and contradictions(each.conditions, registered)
        )
        line = self.line(conditions)
        return line.head or next(filter(None, (*line.announced[-1:], *(each.head for each in orphans))), None)

    @cached_property
    def known_conditions(self) -> dict[str, set[str]]:
        given = [rule.conditions for rule in self.family.settings.rules]
        given += [line.conditions for line in self.lines if line.was_accepted]
        known = defaultdict(set)
        for name, value in (pair for conditions in given for pair in conditions.items()):
            known[name].add(value)
        return known

    def stands(self, fact: Fact) -> bool:
        is_comparable = fact.value and fact.value.type == self.family.settings.type
        return bool(is_comparable and not present(self.tracker, fact, self.family.settings, self.now).loss)

    def _rivals(self, found: FoundValue, conditions: dict[str, str]) -> list[Fact]:
        heads = (
            each.head for each in self.lines if each.url != self.capture.url and each.conditions == conditions
        )
        differing = (fact for fact in heads if fact and not is_same(fact.value, found.value))
        return [
            fact
            for fact in differing
            if source_of(self._catalogue, fact.url or "", self.now) and self.stands(fact)
        ]

    def faults(self, found: FoundValue, conditions: dict[str, str]) -> list[str]:
        return [
            *decisions.faults(self.family.settings, found, conditions, self.known_conditions, self.now.date())
        ]

    def blank(self, conditions: dict[str, str], **fields: Any) -> Fact:
        """A version with no value."""
        previous = self.previous(conditions)
        about = {
            "fact_id": new_id("fct"),
            "family_id": self.family.id,
            "field": self.family.settings.field,
            "conditions": conditions,
            "source_id": self.source.id,
            "url": self.capture.url,
            "capture_id": self.capture.id,
            "predecessor_id": previous and previous.id,
        }
        return Fact.model_validate(about | dict.fromkeys(("value", "written", "change")) | fields)

    def version(
        self,
        text: Text,
        found: FoundValue,
        conditions: dict[str, str],
        rejections: Sequence[str],
        **fields: Any,
    ) -> Fact:
        change = decisions.change_from(
            self.previous(conditions), found, conditions, self._rivals(found, conditions)
        )
        why = decisions.why_review(self.family.settings, change, found)
        if fields["origin"] == "proposal":
            why = why or "A proposal is never accepted without review."
        elif fields["origin"] == "followed" and change == "value_changed":
            why = why or "No rule says that these words are the new value."
        elif not why and self._was_refused(found, conditions):
            why = "A reviewer has rejected this value before."
        passage = self._pins.at(text, found.start, found.end)
        return self.blank(
            conditions,
            value=found.value,
            written=found.written,
            effective_from=found.effective_from,
            effective_until=found.effective_until,
            passage_id=passage.id,
            statement=found.written if found.value.type == "text" else str(found.statement),
            wording_sha256=found.wording,
            section=str(passage.locator),
            text_id=text.text_id,
            page_date=self._page_date,
            change=None if rejections else change,
            review_state="rejected" if rejections else "pending" if why else "accepted",
            reasons=rejections or ([why] if why else []),
            **fields,
        )

    def _was_refused(self, found: FoundValue, conditions: dict[str, str]) -> bool:
        line = self.line(conditions)
        last = line.last_read
        return bool(last and is_same(last.value, found.value) and line.state(last) != "accepted")

    @cached_property
    def _page_date(self) -> str | None:
        from recorder.dating.captures import page_dates

        dates = page_dates(self._catalogue, self.capture)
        dated = (
            each
            for each in (dates.updated, dates.published)
            if each and each.reliable and not each.approximate
        )
        return next((each.value for each in dated), None)

"""Reads each field from the version of a page on record: by its rules, or where its passage leads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from recorder.catalogue import UNREADABLE
from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.families import families
from recorder.facts.found_values import FoundValue, found_values, in_force
from recorder.facts.lineages import Lineage
from recorder.facts.rules import EXTRACTION_VERSION, places
from recorder.facts.versions import Derivation, Drafter, values_at
from recorder.history.observations import Observation
from recorder.history.shows import Shows
from recorder.language.values import distinct, is_same
from recorder.model.errors import LimitError
from recorder.model.facts import Fact, FactComparison, Rule
from recorder.model.records import Draft
from recorder.model.text import Text
from recorder.model.url_secrets import without_secrets
from recorder.model.urls import normalise
from recorder.quoting.cite import Citer
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.quoting.views import document_texts
from recorder.store.queries import facts, sources
from recorder.store.rows import conditions_key
from recorder.watch.registry import source_of
from recorder.watch.versions import version_since


class _Read(NamedTuple):
    fact: Fact
    is_new: bool


class _Pointed(NamedTuple):
    """What some rules point to in one text."""

    text: Text | None
    values: list[FoundValue]
    doubt: str | None


def extract(tracker: QuoteTracker, urls: Iterable[str]) -> dict[str, list[FactComparison]]:
    """Stores a version only where there is something new, so it can be run again at any time."""
    catalogue, result = tracker.catalogue, dict[str, list[FactComparison]]()
    if not (defined := families(catalogue)):
        return result
    pins = Pins(tracker.attacher)
    for url in map(without_secrets, urls):
        source, check = source_of(catalogue, url), sources.last_check_of_url(catalogue.index, url)
        if not (source and check and check["version_id"]):
            continue
        name, fields, new = (
            source.settings.name.casefold(),
            facts.fields_of(catalogue.index, url),
            list[Fact](),
        )
        for family in defined:
            rules = [
                rule
                for rule in family.settings.rules
                if rule.source.casefold() == name and normalise(rule.url or url) == url
            ]
            if not rules and family.settings.field not in fields:
                continue
            with suppress(*UNREADABLE):  # damage costs only this field, and the store tells the user of it
                checked = catalogue.observation(check["version_id"])
                version = version_since(catalogue, source.settings, checked) or checked
                drafter = Drafter(tracker, pins, family, source, catalogue.capture(version.holder_id), url)
                for read in _FactReader(drafter, version).read(rules):
                    if read.is_new:
                        new.append(read.fact)
                    result.setdefault(url, []).append(_comparison(drafter, read))
        catalogue.store.commit([Draft(entry) for entry in (*pins.take_new(), *new)])
    return result


def _comparison(drafter: Drafter, read: _Read) -> FactComparison:
    fact = read.fact
    state = fact.review_state if read.is_new else drafter.lineage(fact.conditions).state(fact)
    is_settled = not read.is_new and state == "accepted"
    previous = fact if is_settled else drafter.previous(fact.conditions)
    return FactComparison(
        field=fact.field,
        conditions=fact.conditions,
        change="unchanged" if is_settled else fact.change,
        fact_id=fact.id,
        review_state=state,
        value=fact.value,
        previous_value=previous.value if previous else None,
        reasons=() if is_settled else fact.reasons,
    )


class _FactReader:
    def __init__(self, drafter: Drafter, version: Observation) -> None:
        self._drafter, self._version, self._catalogue = drafter, version, drafter.tracker.catalogue
        self._family, self._capture = drafter.family.settings, drafter.capture

    def read(self, rules: list[Rule]) -> Iterator[_Read]:
        """One version for each set of conditions: by the rules, or else by following the accepted passage."""
        drafter, registered = self._drafter, conditions_of(self._drafter.source.settings)
        groups: dict[str, list[Rule]] = {}
        for rule in rules:
            groups.setdefault(conditions_key(registered | rule.conditions), []).append(rule)
        for group in groups.values():
            yield from self._by_rules(group, registered | group[0].conditions)
        for lineage in drafter.lineages:
            is_own = lineage.url == drafter.url and not contradictions(lineage.conditions, registered)
            head = lineage.head if is_own and conditions_key(lineage.conditions) not in groups else None
            if head and head.value:
                yield from self._by_passage(head)

    def _by_rules(self, rules: list[Rule], conditions: dict[str, str]) -> Iterator[_Read]:
        text, values, doubt = self._in_text_of(self._capture.id, rules)
        if not (values or doubt):
            text, values, doubt = self._in_documents(rules) or (text, values, doubt)
        is_expected = rules[0].url or len(self._drafter.source.settings.urls) == 1
        if values or is_expected or self._drafter.lineage(conditions).rows:
            yield self._next(
                text, values, doubt, conditions, Derivation("rule", EXTRACTION_VERSION, rules=rules)
            )

    def _in_text_of(self, reference: str, rules: list[Rule]) -> _Pointed:
        citer = Citer(self._drafter.tracker.attacher, reference)
        mode, text = next(iter(citer.sources.items()), (None, None))
        if not (mode and text and self._version.shows is Shows.PAGE):
            return _Pointed(text, [], None)
        page, spans, doubt = self._catalogue.page(text), [], None
        try:
            for rule in rules:
                selected = citer.selected(rule.selector, mode, text) if rule.selector else None
                spans += places(rule, page, text.language, selected, self._family.type == "text")
        except LimitError as error:  # one slow pattern must not stop the other facts
            doubt = str(error).rstrip(".")
        found = (found_values(page, text.language, self._family, *span) for span in spans)
        values = [*{(value.start, value.end): value for group in found for value in group}.values()]
        if spans and not values:
            doubt = f"{page.text[slice(*spans[0])][:200]!r} is not of the type {self._family.type}"
        return _Pointed(text, values, doubt)

    def _in_documents(self, rules: list[Rule]) -> _Pointed | None:
        """For rules that find no place on the page itself. A selector means the page's own elements."""
        rules = [rule for rule in rules if not rule.selector]
        texts = document_texts(self._catalogue, self._capture) if rules else []
        read = [self._in_text_of(text.text_id, rules) for text in texts]
        if doubted := next((one for one in read if one.doubt), None):
            return doubted
        current = [(one, found) for one in read for found in in_force(one.values, self._drafter.today)]
        if not current:
            return next((one for one in read if one.values), None)
        first, different = current[0][0], distinct(found.value for _, found in current)
        if len(different) > 1 and current[-1][0] is not first:
            listed = ", ".join(map(str, different[:10]))
            return first._replace(doubt=f"the page's documents hold several: {listed}")
        return first

    def _by_passage(self, head: Fact) -> Iterator[_Read]:
        tracker, passage = self._drafter.tracker, self._catalogue.passage(head.passage_id or "")
        if self._catalogue.observation(passage.capture_id).rank >= self._version.rank:
            return
        anchoring = tracker.anchoring(passage, self._version)
        if anchoring.state is None:
            return
        place = anchoring.attachments[anchoring.mode]
        # A changed row is given whole, and only the same column is the same fact.
        values = [
            found
            for found in values_at(tracker, self._family, place)
            if place.state != "changed"
            or found.statement.locator.column_header == passage.locator.column_header
        ]
        values = [found for found in values if found.wording == head.wording_sha256] or values
        doubt = None if values or anchoring.state == "missing" else f"its passage is {anchoring.state}"
        others = map(self._catalogue.passage, head.other_passage_ids)
        if not all(tracker.anchoring(other, self._version).holds for other in others):
            doubt = "a passage cited for its conditions no longer holds"
        text = self._catalogue.text_named(place.text_id or "")
        derivation = Derivation("followed", EXTRACTION_VERSION, head.other_passage_ids)
        yield self._next(text, values, doubt, head.conditions, derivation)

    def _next(
        self,
        text: Text | None,
        values: list[FoundValue],
        doubt: str | None,
        conditions: dict[str, str],
        derivation: Derivation,
    ) -> _Read:
        drafter, lineage = self._drafter, self._drafter.lineage(conditions)
        values = [*map(drafter.in_its_year, in_force(values, drafter.today))]
        previous = drafter.previous(conditions)
        standing = text and (
            self._read_before(lineage, text, values) or self._standing_since_upgrade(lineage, text, values)
        )
        if standing and not lineage.must_be_read_anew:
            return _Read(standing, is_new=False)
        doubt = doubt or next((found.doubt for found in values if found.doubt), None)
        if not doubt and len(different := distinct(found.value for found in values)) > 1:
            doubt = f"the place holds several: {', '.join(map(str, different[:10]))}"
        if doubt or not values or text is None:
            return self._without_value(doubt, conditions, derivation)
        as_before = (found for found in values if previous and found.wording == previous.wording_sha256)
        chosen = next(as_before, values[0])
        # A return to the accepted value must also take any other out of the queue.
        last = lineage.last_read
        is_open = last is not None and lineage.state(last) != "accepted"
        for known in [last] if is_open else [lineage.head, *lineage.announced]:
            if known and not lineage.must_be_read_anew and self._is_repeated(known, chosen):
                return _Read(known, is_new=False)
        faults = drafter.faults(chosen, conditions)
        return _Read(drafter.version(text, chosen, conditions, faults, derivation), is_new=True)

    def _read_before(self, lineage: Lineage, text: Text, values: list[FoundValue]) -> Fact | None:
        """The accepted version, if the text and the rules are its own: then only our reading can differ."""
        head = lineage.head
        if not (head and head.value and head.text_id and head.family_id == self._drafter.family.id):
            return None
        if (lineage.last_read or head).id != head.id:
            return None
        own, passage = (
            self._catalogue.text_named(head.text_id),
            self._catalogue.passage(head.passage_id or ""),
        )
        is_same_text = (own.identity, own.language) == (text.identity, text.language)
        is_in_force = any(found.start < passage.end and passage.start < found.end for found in values)
        return head if is_same_text and is_in_force and self._drafter.holds(head) else None

    def _standing_since_upgrade(self, lineage: Lineage, text: Text, values: list[FoundValue]) -> Fact | None:
        """The last version, if it holds and only a later extractor or policy reads it otherwise."""
        last = lineage.last_read
        if not (last and last.value and last.text_id):
            return None
        both = self._drafter.tracker.attacher.comparable(self._catalogue.text_named(last.text_id), text)
        if not both.is_recast or not self._drafter.holds(last):
            return None
        comparable = (found for found in values if both.new.from_stored((found.start, found.end)))
        is_alone = both.reads_the_same or all(is_same(found.value, last.value) for found in comparable)
        return last if is_alone else None

    def _is_repeated(self, known: Fact, found: FoundValue) -> bool:
        # An earlier release read no period from notes.
        is_same_end = known.effective_until == found.effective_until or (
            known.extraction_version != EXTRACTION_VERSION
            and known.effective_until is None
            and not found.has_successor
        )
        is_same_wording = (known.wording_sha256, known.written) == (found.wording, found.written)
        is_said_again = is_same_wording and is_same_end and known.value == found.value
        return is_said_again and (known.capture_id == self._capture.id or self._drafter.holds(known))

    def _without_value(self, doubt: str | None, conditions: dict[str, str], derivation: Derivation) -> _Read:
        drafter = self._drafter
        if doubt:
            fact = drafter.without_value(
                conditions, derivation, "pending", None, f"No value could be read: {doubt}."
            )
        elif drafter.previous(conditions):
            fact = drafter.without_value(
                conditions, derivation, "pending", "removed", "The page no longer states it."
            )
        else:
            reason = "The rule finds no such place on the page."
            fact = drafter.without_value(conditions, derivation, "rejected", None, reason)
        last = drafter.lineage(conditions).last_read
        if last and last.value is None and last.reasons == fact.reasons:
            return _Read(last, is_new=False)
        return _Read(fact, is_new=True)

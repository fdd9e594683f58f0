"""Reads each field from the version of a page on record: by its rules, or where its passage leads."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.families import families
from recorder.facts.found_values import FoundValue, found_values, in_force
from recorder.facts.rules import EXTRACTION_VERSION, places
from recorder.facts.versions import Drafter, values_at
from recorder.history.usable import WITHDRAWN
from recorder.language.values import distinct
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, FactComparison, Rule
from recorder.model.records import Draft
from recorder.model.text import Text
from recorder.model.urls import normalise
from recorder.quoting.cite import Citer
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.store.rows import conditions_key
from recorder.watch.registry import source_of

_BASELINE = "SELECT version_id FROM checks WHERE url = ? ORDER BY rowid DESC LIMIT 1"
_FIELDS = "SELECT DISTINCT field FROM facts WHERE url = ?"


def extract(tracker: QuoteTracker, urls: Iterable[str], now: datetime) -> dict[str, list[FactComparison]]:
    """Stores a version only where there is something new, so it can be run again at any time."""
    catalogue, result = tracker.catalogue, dict[str, list[FactComparison]]()
    defined, pins = families(catalogue), Pins(tracker.attacher)
    for url in urls if defined else ():
        source, baseline = source_of(catalogue, url, now), catalogue.store.index.value(_BASELINE, url)
        if not (source and baseline):
            continue
        name, fields, new = source.settings.name.casefold(), catalogue.ids(_FIELDS, url), list[Fact]()
        for family in defined:
            rules = [
                rule
                for rule in family.settings.rules
                if rule.source.casefold() == name and normalise(rule.url or url) == url
            ]
            if rules or family.settings.field in fields:
                drafter = Drafter(tracker, pins, family, source, catalogue.one(baseline, Capture), now)
                for fact, is_new in _FactReader(drafter).read(rules):
                    new += [fact] * is_new
                    result.setdefault(url, []).append(_comparison(drafter, fact, is_new))
        catalogue.store.commit([Draft(entry) for entry in (*pins.take_new(), *new)])
    return result


def _comparison(drafter: Drafter, fact: Fact, is_new: bool) -> FactComparison:
    state = fact.review_state if is_new else drafter.line(fact.conditions).state(fact)
    is_settled = not is_new and state == "accepted"
    previous = fact if is_settled else drafter.previous(fact.conditions)
    fields = {
        name: getattr(fact, name) for name in ("field", "conditions", "change", "fact_id", "value", "reasons")
    }
    fields |= {"change": "unchanged", "reasons": ()} if is_settled else {}
    return FactComparison.model_validate(
        fields | {"review_state": state, "previous_value": previous and previous.value}
    )


class _FactReader:
    def __init__(self, drafter: Drafter) -> None:
        self._drafter, self._catalogue = drafter, drafter.tracker.catalogue
        self._family, self._capture = drafter.family.settings, drafter.capture

    def read(self, rules: list[Rule]) -> Iterator[tuple[Fact, bool]]:
        """Each line's version, and whether it is a new one."""
        drafter, registered = self._drafter, conditions_of(self._drafter.source.settings)
        groups: dict[str, list[Rule]] = {}
        for rule in rules:
            groups.setdefault(conditions_key(registered | rule.conditions), []).append(rule)
        for group in groups.values():
            yield from self._by_rules(group, registered | group[0].conditions)
        for line in drafter.lines:
            is_own = line.url == self._capture.url and not contradictions(line.conditions, registered)
            if (
                is_own
                and conditions_key(line.conditions) not in groups
                and (head := line.head)
                and head.value
            ):
                yield from self._by_passage(head)

    def _by_rules(self, rules: list[Rule], conditions: dict[str, str]) -> Iterator[tuple[Fact, bool]]:
        citer = Citer(self._drafter.tracker.attacher, self._capture.id)
        mode, text = next(iter(citer.sources.items()), (None, None))
        spans, found, doubt = [], list[FoundValue](), None
        if mode and text and self._capture.status not in WITHDRAWN:
            page = self._catalogue.page(text)
            try:
                for rule in rules:
                    selected = citer.selected(rule.selector, mode, text) if rule.selector else None
                    spans += places(rule, page, text.language, selected, self._family.type == "text")
            except LimitError as error:  # one slow pattern must not stop the other facts
                doubt = str(error).rstrip(".")
            found = [
                each for span in spans for each in found_values(page, text.language, self._family, *span)
            ]
            if spans and not found:
                doubt = f"{page.text[slice(*spans[0])][:200]!r} is not of the type {self._family.type}"
        is_expected = rules[0].url or len(self._drafter.source.settings.urls) == 1
        if found or is_expected or self._drafter.line(conditions).rows:
            yield self._next(text, found, doubt, conditions, origin="rule")

    def _by_passage(self, head: Fact) -> Iterator[tuple[Fact, bool]]:
        drafter = self._drafter
        is_newer = self._catalogue.one(head.capture_id or "", Capture).started_at >= self._capture.started_at
        anchoring = drafter.tracker.anchoring(head.passage_id or "", self._capture.id)
        if is_newer or anchoring.state is None:
            return
        place = anchoring.attachments[anchoring.mode]
        found = values_at(drafter.tracker, self._family, place)
        # A changed row is given whole, and only the same column is the same fact.
        column = self._catalogue.passage(head.passage_id or "").locator.column_header
        found = [each for each in found if each.statement.locator.column_header == column]
        found = [each for each in found if each.wording == head.wording_sha256] or found
        doubt = None if found or anchoring.state == "missing" else f"its passage is {anchoring.state}"
        if not all(
            drafter.tracker.anchoring(each, self._capture.id).holds for each in head.other_passage_ids
        ):
            doubt = "a passage cited for its conditions no longer holds"
        text = self._catalogue.text_named(place.text_id or "")
        yield self._next(
            text, found, doubt, head.conditions, origin="followed", other_passage_ids=head.other_passage_ids
        )

    def _next(
        self,
        text: Text | None,
        found: list[FoundValue],
        doubt: str | None,
        conditions: dict[str, str],
        **fields: Any,
    ) -> tuple[Fact, bool]:
        drafter, line = self._drafter, self._drafter.line(conditions)
        fields["extraction_version"] = EXTRACTION_VERSION
        found, previous = in_force(found, drafter.now.date()), drafter.previous(conditions)
        doubt = doubt or next((each.doubt for each in found if each.doubt), None)
        if not doubt and len(values := distinct(each.value for each in found)) > 1:
            doubt = f"the place holds several: {', '.join(map(str, values[:10]))}"
        if doubt or not found or text is None:
            return self._without_value(doubt, conditions, fields)
        chosen = next(
            (each for each in found if previous and each.wording == previous.wording_sha256), found[0]
        )
        # A return to the accepted value must also take any other out of the queue.
        last = line.last_read
        for known in (last,) if last and line.state(last) != "accepted" else (line.head, *line.announced):
            if known and self._is_repeated(known, chosen):
                return known, False
        return drafter.version(text, chosen, conditions, drafter.faults(chosen, conditions), **fields), True

    def _is_repeated(self, known: Fact, found: FoundValue) -> bool:
        said = known.wording_sha256, known.written, known.effective_until
        is_same = said == (found.wording, found.written, found.effective_until) and known.value == found.value
        return is_same and (known.capture_id == self._capture.id or self._drafter.stands(known))

    def _without_value(
        self, doubt: str | None, conditions: dict[str, str], fields: dict[str, Any]
    ) -> tuple[Fact, bool]:
        previous, last = self._drafter.previous(conditions), self._drafter.line(conditions).last_read
        if doubt:
            fields |= {"review_state": "pending", "reasons": (f"No value could be read: {doubt}.",)}
        elif previous:
            fields |= {
                "review_state": "pending",
                "change": "removed",
                "reasons": ("The page no longer states it.",),
            }
        else:
            fields |= {"review_state": "rejected", "reasons": ("The rule finds no such place on the page.",)}
        if last and last.value is None and last.reasons == fields["reasons"]:
            return last, False
        return self._drafter.blank(conditions, **fields), True

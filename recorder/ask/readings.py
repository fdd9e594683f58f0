"""The values on a page that may be the one asked for, and what speaks against each. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import islice

from recorder.ask.holders import is_a_name, text_spans
from recorder.facts.accounting import Account, ValueDoubt
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.patterns import matches
from recorder.facts.periods import days_of
from recorder.facts.statements import Statement, statements
from recorder.facts.subjects import Subject
from recorder.language.lexicon import lexicon
from recorder.language.tokens import keys_of, lowered, name_keys, tokens
from recorder.language.values import is_same
from recorder.model.facts import Value
from recorder.model.freshness import Question
from recorder.text.documents.plain import extract_plain
from recorder.text.html.markup import parse
from recorder.text.page import PageText

MOST_READINGS = 1000
_DESCRIPTIONS = 'meta[name="description" i], meta[property$=":description" i], meta[name$=":description" i]'


@dataclass
class Reading:
    found: FoundValue
    account: Account
    doubts: list[ValueDoubt]
    is_rival: bool
    """Whether it may well be the value, so that no other is answered while it stands."""


class PageReader:
    def __init__(self, question: Question, registered: Mapping[str, str], today: date) -> None:
        """`registered` holds the conditions of the page's source."""
        self._question, self._registered, self._today = question, registered, today
        known = [*question.conditions.values(), *registered.values()]
        self._subject = Subject(question.names, known, is_person=question.policy == "officeholder")

    def in_body(self, page: PageText, language: str | None) -> list[Reading]:
        """The best first. Those with part of the name are given only if none has all of it."""
        found = [*islice(self._found(page, language), MOST_READINGS + 1)]
        readings = [self.reading(one) for one in found if one.is_in_force(self._today)]
        # "It rose from €200 to €240" is understood whole, and its €200 is no candidate.
        understood = {one.found.statement.start for one in readings if one.account.form == "decision"}
        readings = [
            one for one in readings if one.account.form or one.found.statement.start not in understood
        ]
        named = [one for one in readings if one.account.share_of_name == 1 or one.is_rival]
        readings = _latest(named or [one for one in readings if one.account.share_of_name], self._today)
        for reading in readings:
            if len(found) > MOST_READINGS:
                reading.doubts.append(
                    ValueDoubt("reading", f"Only the page's first {MOST_READINGS:,} values were read.")
                )
        return sorted(
            readings, key=lambda one: (not one.is_rival, -one.account.share_of_name, len(one.doubts))
        )

    def reading(self, found: FoundValue) -> Reading:
        account = Account(found, self._subject, self._today)
        doubts, is_rival = [*account.doubts], account.is_about_the_subject and not account.is_for_another_year
        for name, value in self._question.conditions.items():
            if name not in self._registered and not account.mentions(value):
                doubts.append(ValueDoubt("name", f"It does not say that it is for the {name} {value!r}."))
                is_rival = False
        if not doubts and (later := account.later_words()):
            doubts.append(ValueDoubt("context", f'The page goes on: "{later[:300]}"'))
        if "audience" in self._registered and "audience" not in self._question.conditions:
            doubts.append(
                ValueDoubt("name", f"Its source is for the audience {self._registered['audience']!r}.")
            )
        if found.value.type == "text":
            if self._subject.is_person and not is_a_name(found.written, found.statement):
                doubts.append(ValueDoubt("reading", "It may not be a person's name."))
            elif not self._subject.is_person and not self._question.pattern:
                doubts.append(ValueDoubt("reading", "Nothing shows that these words are the value."))
        return Reading(found, account, doubts, is_rival)

    def _name_keys(self, language: str | None) -> frozenset[str]:
        return frozenset(key for name in self._question.names for key in name_keys(name, language))

    def _found(self, page: PageText, language: str | None) -> Iterator[FoundValue]:
        question, seen = self._question, set[int]()
        keys = self._name_keys(language)
        has_name: dict[str, bool] = {}

        def is_near_a_name(statement: Statement) -> bool:
            """A quick look, which spares working out the context of every sentence."""
            block, number = statement.block, statement.number
            before = (page.first_row(number) if statement.is_cell else number) - 1
            if statement.unit.lead_in is not None:
                before = statement.unit.lead_in
            near = [*block.headings, block.row_header, block.column_header, statement.unit_words]
            for text in filter(None, [*near, page.words(page.units[before]) if before >= 0 else None]):
                if text not in has_name:
                    has_name[text] = any(token.has("name") for token in tokens(text, language, keys))
                if has_name[text]:
                    return True
            return False

        for statement in statements(page, language):
            if not self._may_hold_one(statement) or not is_near_a_name(statement):
                continue
            if question.pattern:
                spans = matches(question.pattern, statement.words, statement.start)
            elif question.type == "text":
                spans = [*text_spans(statement, keys, self._subject.is_person)]
            else:
                spans = [(statement.start, statement.end)]
            for found in (one for span in spans for one in found_values(page, language, question, *span)):
                if found.start not in seen:
                    seen.add(found.start)
                    yield found

    def _may_hold_one(self, statement: Statement) -> bool:
        block = statement.block
        if self._question.type == "text":
            is_label = block.kind == "heading" or (
                statement.is_cell and (block.column == 1 or not block.row_header)
            )
            return not is_label or bool(self._question.pattern)
        if self._question.type in ("list", "vocabulary", "duration") or any(
            map(str.isnumeric, statement.words)
        ):
            return True
        return bool(lexicon(statement.language).free.search(lowered(statement.words)))

    def in_metadata(self, html: str, language: str | None) -> Iterator[tuple[list[Value], bool]]:
        """The values in each meta description that has a word of the name, and whether it plainly states one.

        Search engines show descriptions, and editors often forget them.
        """
        question = self._question
        keys = self._name_keys(language)
        nodes = parse(html).css(_DESCRIPTIONS)
        for description in dict.fromkeys(node.attributes.get("content") or "" for node in nodes):
            if not any(keys & keys_of(token, language) for token in tokens(description, language, keys)):
                continue
            page = PageText.of(extract_plain(description))
            if question.type == "text":
                found = [one.found for one in self.in_body(page, language) if one.is_rival]
            else:
                found = [*found_values(page, language, question, 0, len(page.text))]
            if found := [one for one in found if not one.doubt and one.is_in_force(self._today)]:
                forms = (Account(one, self._subject, self._today).form for one in found)
                yield [one.value for one in found], any(forms)


def _latest(readings: list[Reading], today: date) -> list[Reading]:
    """Leaves out the rows of a dated table but the latest, and values that a later "from" replaces."""

    def since(reading: Reading) -> date | None:
        is_understood = all(doubt.about == "time" for doubt in reading.doubts)
        event = reading.account.event if is_understood and reading.found.statement.is_cell else None
        days = event and days_of(event)
        return days[0] if days else reading.found.effective_from if is_understood else None

    days = [since(reading) for reading in readings]
    latest = max((day for day in days if day and day <= today), default=None)
    return [reading for reading, day in zip(readings, days, strict=True) if day in (None, latest)]


def rivals_of(reading: Reading, readings: list[Reading]) -> Iterator[Value]:
    others = (other for other in readings if other.is_rival or not other.doubts)
    return (other.found.value for other in others if not is_same(other.found.value, reading.found.value))

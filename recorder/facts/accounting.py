"""Whether the code understands all that a page says of a value. Pure.

Each word of the statement and of its context must be the name, the value, a date whose role is known, or
wording that the lexicon lists for that place. Whatever is left over is a doubt, for someone to settle.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from recorder.facts.forms import Form, form_of, states_one_amount
from recorder.facts.found_values import FoundValue
from recorder.facts.notes import IN_A_NOTE, LABELS, Notes
from recorder.facts.periods import days_of, labelled_dates
from recorder.facts.subjects import Naming, Subject, may_name
from recorder.language.tokens import INTERVALS, Token, name_keys
from recorder.model.context import named
from recorder.text.context.parts import Part

_OLDEST_NEWS = timedelta(days=366)
_STRETCHES_SHOWN = 6
_LATER_SENTENCES = 20


class ValueDoubt(NamedTuple):
    about: Literal["wording", "context", "name", "time", "reading"]
    reason: str


class Account:
    def __init__(self, found: FoundValue, subject: Subject, today: date) -> None:
        self._found, self._statement, self._subject, self._today = found, found.statement, subject, today
        self._naming = Naming(subject, found.statement)
        self._notes = Notes(found, self._naming, today, self.form == "decision")

    @cached_property
    def doubts(self) -> list[ValueDoubt]:
        """Empty if the value may be used on no one's say."""
        return [
            *self._of_reading(),
            *self._of_time(),
            *self._of_name(),
            *self._of_wording(),
            *self._of_context(),
        ]

    def _tokens_of(self, texts: Iterable[str]) -> list[Token]:
        return [token for text in texts for token in self._naming.tokens(text)]

    # The statement

    @cached_property
    def _clauses(self) -> list[list[Token]]:
        """Several only where each states a value of its own, as in "The fee is €5; the fine is €20"."""
        found, start = self._found, self._statement.start
        words = self._naming.tokens(self._statement.words, (max(found.start - start, 0), found.end - start))
        clauses = [
            [*group] for is_comma, group in groupby(words, lambda one: one.has("comma")) if not is_comma
        ]
        own, *others = sorted(clauses, key=lambda clause: not any(token.has("value") for token in clause))
        is_on_paying = own is clauses[0] and all(clause[0].has("due") for clause in others)
        return clauses if is_on_paying or all(map(states_one_amount, clauses)) else [words]

    @cached_property
    def _words(self) -> list[Token]:
        return next(clause for clause in self._clauses if any(token.has("value") for token in clause))

    @cached_property
    def _labels(self) -> list[Token]:
        return self._tokens_of(
            [*self._statement.own_labels, *(words for _, words in self._statement.remarks)]
        )

    @cached_property
    def form(self) -> Form | None:
        words = self._words
        if self._subject.is_selected:
            colon = next((number for number, token in enumerate(words) if token.has("colon")), 0)
            words = [*self._naming.as_subject(words[:colon]), *words[colon:]]
        if self._subject.is_ruled and self._found.value.type == "text":
            return "statement" if all(token.has("value", *IN_A_NOTE, "aside") for token in words) else None
        return form_of(words, self._subject.is_person)

    def _of_wording(self) -> Iterator[ValueDoubt]:
        if self.form is None:
            unknown = _shown(self._statement.words, [*filter(may_name, self._words)])
            yield ValueDoubt("wording", f"Its wording is not understood{unknown and f': {unknown}'}.")

    def _of_reading(self) -> Iterator[ValueDoubt]:
        if doubt := self._found.doubt or self._found.unclear_scale:
            yield ValueDoubt("reading", f"Its value cannot be relied on: {doubt}.")
        wanted = {interval for interval in INTERVALS if f"<{interval}>" in self._naming.keys}
        if len(self.intervals) > 1 or (wanted and self.intervals - wanted):
            yield ValueDoubt("context", f"It is given as {' and '.join(sorted(self.intervals))}.")

    @cached_property
    def intervals(self) -> set[str]:
        """How often it is due, as "yearly"."""
        parts = (part for part in self._statement.context if not self._notes.is_title(part))
        notes = (self._naming.tokens(part.text) for part in parts)
        # "The crane fee is €9 a day" says nothing of this fee.
        own = (token for words in notes if not states_one_amount(words) for token in words)
        return {role for token in (*self._words, *self._labels, *own) for role in token.roles} & {*INTERVALS}

    @property
    def has_only_plain_words(self) -> bool:
        """Whether the sentence is free of other numbers and of words of caution."""
        has_numbers = any(token.has("quantity", "date", "year") for token in self._words)
        return not has_numbers and not self._naming.needs_caution(self._words)

    # The context

    def _of_context(self) -> Iterator[ValueDoubt]:
        for clause in self._clauses:
            if clause is not self._words and not self._notes.is_harmless(clause):
                yield ValueDoubt(
                    "context", f"Its sentence also says {_shown(self._statement.words, clause)}."
                )
        for part in self._statement.context:
            if part.kind == "setting":
                yield ValueDoubt(
                    "context", f"It is set as {'an' if part.text == 'example' else 'a'} {part.text}."
                )
            elif left := self._notes.left_in(part):
                yield ValueDoubt(
                    "context", f"Its {named(part.kind)} is not understood: {_shown(part.text, left)}."
                )
        if corner := self._corner_of_caution():
            yield ValueDoubt("context", f'Its rows are headed "{corner}".')
        block = self._statement.block
        if not self._subject.is_ruled and (block.kind == "code" or not block.is_in_content):
            yield ValueDoubt("context", "It stands outside the page's main text.")
        for cell, words in self._statement.remarks:
            if left := self._notes.left_in_cell(cell.column_header, words):
                yield ValueDoubt("context", f"Its row also says {_shown(words, left)}.")

    def _corner_of_caution(self) -> str | None:
        """The header of the row labels may name any kind of thing, as a title may."""
        cells = self._statement.unit.cells
        corner = cells[0].column_header if cells and cells[0].start != self._statement.start else None
        words = self._naming.tokens(corner or "")
        return corner if self._notes.left_in_note(words) and self._naming.needs_caution(words) else None

    def later_words(self) -> str | None:
        """A later sentence of its section that comes back to it with a reservation or another amount.

        It is not part of the context, since a page may say much else of a fee. So it can only add a doubt.
        """
        page, statement = self._statement.page, self._statement
        for number in range(statement.number + 1, min(statement.number + _LATER_SENTENCES, len(page.units))):
            unit = page.units[number]
            if unit.section != statement.unit.section or unit.cells:
                continue
            words = self._naming.tokens(page.words(unit))
            has_amount = any(token.has("quantity") for token in words)
            points_back = number == statement.number + 1 and any(token.has("back") for token in words)
            names_it = self._naming.is_named_by(self._naming.keys_in(words)) and not has_amount
            is_reserved = self._naming.needs_caution(words) or any(token.has("changed") for token in words)
            if (
                (points_back or names_it)
                and (is_reserved or has_amount)
                and not self._notes.is_harmless(words)
            ):
                return page.words(unit)
        return None

    # The name

    @cached_property
    def _naming_parts(self) -> list[Part]:
        return self._statement.parts("heading", "label", "lead_in", "caption", "row_group")

    def _keys_with(self, parts: Iterable[Part]) -> set[str]:
        return self._naming.keys_in(
            [*self._words, *self._labels, *self._tokens_of(part.text for part in parts)]
        )

    @cached_property
    def _keys_around(self) -> set[str]:
        return self._keys_with(self._naming_parts)

    @property
    def share_of_name(self) -> float:
        """How much of a name stands in the statement or its labels and headings, from 0 to 1."""
        return max((len(name & self._keys_around) / len(name) for name in self._naming.names), default=0)

    def mentions(self, words: str) -> bool:
        return name_keys(words, self._naming.language) <= self._keys_around

    def _of_name(self) -> Iterator[ValueDoubt]:
        if self._subject.is_ruled:
            return
        # A title such as "Mooring and storage" does not say which of the two "the fee" is.
        parts = [
            part
            for part in self._naming_parts
            if not self._notes.left_in_note(self._naming.tokens(part.text))
        ]
        if self._statement.is_cell:  # "Harbour fees" does say that the row "Mooring" holds a fee
            keys = self._keys_with(parts) | ({"<price>"} & self._keys_around)
        else:
            keys = self._keys_with(parts if self.form != "bare" or self._follows_its_label() else [])
        if self._found.value.amount == 0 and self._found.value.type == "money":  # "free" is said of a price
            keys |= {"<price>"}
        if not self._naming.is_named_by(keys):
            yield ValueDoubt("name", f"It is not certain that this is the {self._subject.names[0]}.")

    def _follows_its_label(self) -> bool:
        page, before = self._statement.page, self._statement.number - 1
        if before > 0 and self._notes.is_dateline(page.words(page.units[before])):
            before -= 1
        is_heading = before >= 0 and page.block_at(page.units[before].start).kind == "heading"
        return is_heading or bool(self._statement.introduction)

    @cached_property
    def is_about_the_subject(self) -> bool:
        """Whether it may well be the value, so that it speaks against any other."""
        if any(token.has("other") and not token.has("name") for token in (*self._words, *self._labels)):
            return False
        near = [part for part in self._naming_parts if not self._notes.is_title(part)]
        if self._naming.is_named_by(self._keys_with(near)):
            return True
        # "From next spring the fee is €260" has only part of the name, but names nothing else.
        nouns = [number for number, token in enumerate(self._words) if token.has("name")]
        beside = [token for number in nouns[:1] for token in self._words[max(number - 1, 0) : number]]
        beside += [token for number in nouns[-1:] for token in self._words[number + 1 : number + 3]]
        labels = (part.text for part in near if not self._notes.is_dateline(part.text))
        others = filter(may_name, [*beside, *self._labels, *self._tokens_of(labels)])
        names_nothing_else = all(self._naming.lexicon.caution.match(token.text) for token in others)
        is_partly_named = any(name & self._keys_with([]) for name in self._naming.names)
        return is_partly_named and names_nothing_else and not [*self._of_reading()]

    # Time

    @cached_property
    def _dates(self) -> list[tuple[str, Token]]:
        """Those of its own sentence or row, each with its role."""
        statement = self._statement
        texts = [
            *(part.text for part in statement.parts(*LABELS)),
            *(words for _, words in statement.remarks),
        ]
        groups = [self._words, *map(self._naming.tokens, texts)]
        return [
            (dated.role, dated.when) for words in groups for dated in labelled_dates(words) if dated.when.date
        ]

    @property
    def dates_mentioned(self) -> list[Token]:
        """Those that are certain, and are not its end."""
        dates = ((when, days_of(when)) for role, when in self._dates if role != "until")
        return [when for when, days in dates if days and days[1] != self._found.period.until]

    @property
    def event(self) -> Token | None:
        """The date on which the value was set or began. It is known only if all around it is understood."""
        is_understood = self.form and not any(doubt.about == "context" for doubt in self.doubts)
        return self.dates_mentioned[0] if len(self.dates_mentioned) == 1 and is_understood else None

    @property
    def is_news(self) -> bool:
        """Whether it tells what was done when the page was written, which a later edit does not renew."""
        return self.form == "decision" or any(
            token.has("today") or (self.form is None and token.has("changed")) for token in self._words
        )

    @property
    def is_for_another_year(self) -> bool:
        own = {*re.findall(r"\d{4}", " ".join(self._subject.names))} or {str(self._today.year)}
        return any(str(year) not in own for year in self._found.period.years)

    def _of_time(self) -> Iterator[ValueDoubt]:
        period = self._found.period
        if period.doubt:
            yield ValueDoubt("time", f"Accept it only if it is in force now: {period.doubt}.")
        if self.form and not self._dates and any(token.has("past") for token in self._words):
            yield ValueDoubt("time", "It tells what the value was set to, but not when.")
        if self.is_for_another_year:
            yield ValueDoubt("time", f"It is given for {' and '.join(map(str, sorted(period.years)))}.")
        for when in (when for role, when in self._dates if role == "on"):
            days = days_of(when)
            if days and (days[0] == period.first or days[1] == period.until):  # as under "Valid from"
                continue
            if days is None or not self._today - _OLDEST_NEWS <= days[0] <= self._today:
                yield ValueDoubt("time", f"It is given for {when.text}, and may be another now.")


def _shown(text: str, left: Sequence[Token]) -> str:
    """The stretches of a text that these tokens make up."""
    spans: list[tuple[int, int]] = []
    for token in left:
        joins = spans and not text[spans[-1][1] : token.start].strip()
        spans.append((spans.pop()[0] if joins else token.start, token.end))
    return ", ".join(f'"{text[start:end][:80]}"' for start, end in spans[:_STRETCHES_SHOWN])

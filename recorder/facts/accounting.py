"""Whether the code understands all that a page says of a value. Pure.

Each word of the statement and of its context must be the name, the value, a date whose role is known, or
wording that the lexicon lists for that place. Whatever is left over is a doubt, for someone to settle.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from recorder.facts.forms import Form, form_of
from recorder.facts.found_values import FoundValue
from recorder.facts.periods import days_of, timings
from recorder.language.lexicon import lexicon
from recorder.language.scales import is_scale
from recorder.language.tokens import INTERVALS, Token, keys_of, name_keys, tokens
from recorder.language.volatile import volatile_line
from recorder.model.context import ContextKind, named
from recorder.text.context.parts import Part
from recorder.text.context.survey import page_title

_NAMING = ("name", "article", "of", "for", "price", "measure", *INTERVALS, "each")
_PUNCTUATION = ("comma", "stop", "colon", "dash", "bracket", "slash", "mark")
_IN_A_NOTE = (*_NAMING, *_PUNCTUATION, "note", "now", "unit", "body", "question")
_IN_AN_ASIDE = (*_NAMING, *_PUNCTUATION, "aside", "due", "date")
_IN_THE_BACKGROUND = ("article", "comma", "stop", "economy")
_LABELS: tuple[ContextKind, ...] = ("row_header", "column_header", "row_group")
_LONGEST_SUBJECT = 12
_OLDEST_NEWS = timedelta(days=366)
_WORDS_SHOWN = 6


@dataclass(frozen=True)
class Subject:
    """What the value is supposed to be."""

    names: Sequence[str]
    """The page must have all the words of one of these, unless a rule has pointed to the place."""
    known: Sequence[str] = ()
    """Other words that may stand with it: its conditions, and the labels and words of its rule."""
    is_ruled: bool = False
    is_selected: bool = False
    """The rule points to this very element, so its labels may be any."""
    is_person: bool = False


class Doubt(NamedTuple):
    about: Literal["wording", "neighbour", "context", "name", "time", "reading"]
    reason: str


class Account:
    def __init__(self, found: FoundValue, subject: Subject, today: date) -> None:
        self._found, self._subject, self._today = found, subject, today
        self._statement, self._language = found.statement, found.statement.language
        self._lexicon = lexicon(self._language)
        self._names = [keys for name in subject.names if (keys := name_keys(name, self._language))]
        self._keys = {
            key for name in (*subject.names, *subject.known) for key in name_keys(name, self._language)
        }
        if subject.is_ruled:
            self._keys |= self._topic()

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Empty if the value may be used with no one's say."""
        found = [*self._of_reading(), *self._of_time(), *self._of_name(), *self._of_wording()]
        for part in self._statement.context:
            if left := self._left_in(part):
                about: Literal["neighbour", "context"] = (
                    "neighbour" if part.kind == "paragraph" else "context"
                )
                found.append(
                    Doubt(about, f"Its {named(part.kind)} is not understood: {_shown(part.text, left)}.")
                )
            elif part.kind == "setting":
                found.append(
                    Doubt("context", f"It stands in {'an' if part.text == 'example' else 'a'} {part.text}.")
                )
        for cell in self._cells:
            if left := self._left_in_cell(cell):
                found.append(Doubt("context", f"Its row also says {_shown(cell[1], left)}."))
        return found

    # The statement itself

    def _tokens(self, text: str) -> list[Token]:
        return tokens(text, self._language, self._keys)

    @cached_property
    def _clauses(self) -> list[list[Token]]:
        """Several only where each states a value of its own, as in "Adults pay €5; the child fare is €2"."""
        found, start = self._found, self._statement.start
        value = max(found.start - start, 0), found.end - start
        words = tokens(self._statement.words, self._language, self._keys, value)
        clauses = [
            [*group] for is_comma, group in groupby(words, lambda token: token.has("comma")) if not is_comma
        ]
        return clauses if all(map(_states_one_amount, clauses)) else [words]

    @cached_property
    def _words(self) -> list[Token]:
        return next(clause for clause in self._clauses if any(token.has("value") for token in clause))

    @cached_property
    def form(self) -> Form | None:
        words = _essentials(self._words)
        if self._subject.is_selected:
            colon = next((number for number, token in enumerate(words) if token.has("colon")), 0)
            words = [*self._as_subject(words[:colon]), *words[colon:]]
        if self._subject.is_ruled and self._found.value.type == "text":
            is_plain = all(token.has("value", *_IN_A_NOTE, "aside") for token in words)
            return "statement" if is_plain else None
        return form_of(words, self._subject.is_person)

    def _of_wording(self) -> Iterator[Doubt]:
        if self.form is None:
            unknown = [token for token in self._words if _may_name(token)]
            words = f": {_shown(self._statement.words, unknown)}" if unknown else ""
            yield Doubt("wording", f"Its wording is not understood{words}.")
        for clause in self._clauses:
            if clause is not self._words and not self._is_harmless(clause):
                yield Doubt("neighbour", f"Its sentence also says {_shown(self._statement.words, clause)}.")

    def _of_reading(self) -> Iterator[Doubt]:
        found = self._found
        if found.doubt or found.unclear_scale:
            yield Doubt("reading", f"Its value cannot be relied on: {found.doubt or found.unclear_scale}.")
        wanted = {interval for interval in INTERVALS if f"<{interval}>" in self._keys}
        if len(self.intervals) > 1 or (wanted and self.intervals - wanted):
            yield Doubt("context", f"It is given as {' and '.join(sorted(self.intervals))}.")

    @cached_property
    def intervals(self) -> set[str]:
        """How often it is due, as "yearly"."""
        parts = [
            part for part in self._statement.context if part.kind != "paragraph" and not self._is_title(part)
        ]
        texts = [*(part.text for part in parts), *(words for _, words in self._cells)]
        words = [*self._words, *(token for text in texts for token in self._tokens(text))]
        return {role for token in words for role in token.roles if role in INTERVALS}

    @property
    def has_only_plain_words(self) -> bool:
        """Whether the sentence and its neighbours are free of other numbers and of words of caution."""
        neighbours = (self._tokens(part.text) for part in self._statement.parts("paragraph"))
        return all(
            not self._needs_caution(words)
            and not any(token.has("quantity", "date", "year") for token in words)
            for words in (self._words, *neighbours)
        )

    # The name

    def _keys_in(self, words: Sequence[Token]) -> set[str]:
        keys = {key for token in words if not token.has("value") for key in keys_of(token, self._language)}
        return keys | ({"<price>"} if any(token.has("pay") for token in words) else set())

    def _is_named_by(self, keys: set[str]) -> bool:
        return any(name <= keys for name in self._names)

    @cached_property
    def _own_keys(self) -> set[str]:
        labels = [*self._statement.own_labels, *(words for _, words in self._cells)]
        return self._keys_in([*self._words, *(token for label in labels for token in self._tokens(label))])

    @cached_property
    def _naming_parts(self) -> list[Part]:
        return self._statement.parts("heading", "label", "lead_in", "caption", "row_group")

    @cached_property
    def _keys_around(self) -> set[str]:
        return self._own_keys.union(*(self._keys_in(self._tokens(part.text)) for part in self._naming_parts))

    @property
    def share_of_name(self) -> float:
        """How much of a name stands in the statement or its labels and headings, from 0 to 1."""
        return max((len(name & self._keys_around) / len(name) for name in self._names), default=0)

    def mentions(self, words: str) -> bool:
        return name_keys(words, self._language) <= self._keys_around

    def _of_name(self) -> Iterator[Doubt]:
        if self._subject.is_ruled or self._is_named_by(self._own_keys):
            return
        # A title such as "Mooring and storage" does not say which of the two "the fee" is.
        parts = [part for part in self._naming_parts if not self._left_in_note(self._tokens(part.text))]
        if self.form == "bare" and not self._statement.is_cell and not self._follows_its_label():
            parts = []
        keys = self._own_keys.union(*(self._keys_in(self._tokens(part.text)) for part in parts))
        if self._statement.is_cell:  # "Harbour fees" does say that the row "Mooring" holds a fee
            keys |= {"<price>"} & self._keys_around
        if not self._is_named_by(keys):
            yield Doubt("name", f"It is not certain that this is the {self._subject.names[0]}.")

    def _follows_its_label(self) -> bool:
        statement, page = self._statement, self._statement.page
        before = statement.number - 1
        if before > 0 and self._is_dateline(page.words(page.units[before])):
            before -= 1
        if statement.introduction:
            return True
        return before >= 0 and page.blocks[page.block_index(page.units[before].start)].kind == "heading"

    @cached_property
    def is_about_the_subject(self) -> bool:
        """Whether it may well be the value, so that it speaks against any other."""
        labels = [
            self._tokens(label)
            for label in (*self._statement.own_labels, *(words for _, words in self._cells))
        ]
        if any(
            token.has("other") and not token.has("name")
            for words in (self._words, *labels)
            for token in words
        ):
            return False
        if self._is_named_by(self._own_keys):
            return True
        near = [part for part in self._naming_parts if not self._is_title(part)]
        if self._is_named_by(
            self._own_keys.union(*(self._keys_in(self._tokens(part.text)) for part in near))
        ):
            return True
        # "From 1 May the fee is €260" has only part of the name, but names nothing else.
        is_partly_named = any(name & self._own_keys for name in self._names)
        said = [*self._words, *(token for words in labels for token in words)]
        names_nothing_else = all(
            not _may_name(token) or self._lexicon.caution.match(token.text) for token in said
        )
        return is_partly_named and names_nothing_else and not [*self._of_reading()]

    def _topic(self) -> set[str]:
        """The subject that a heading and the statement share, as "Mooring" and "The mooring fee" do."""
        headings = [
            token for part in self._statement.parts("heading") for token in tokens(part.text, self._language)
        ]
        words = tokens(self._statement.words, self._language)
        shared = self._keys_in(words) & self._keys_in([token for token in headings if _may_name(token)])
        return shared if self._lexicon.is_known and not self._needs_caution(headings) else set()

    # Time

    @cached_property
    def _dates(self) -> list[tuple[str, Token]]:
        """Those of its own sentence or row, each with its role."""
        statement = self._statement
        texts = [*(part.text for part in statement.parts(*_LABELS)), *(words for _, words in self._cells)]
        groups = [self._words, *map(self._tokens, texts)]
        return [
            (timing.role, timing.when) for words in groups for timing in timings(words) if timing.when.date
        ]

    @property
    def event(self) -> Token | None:
        """The date on which the value was set or began. It is known only if all around it is understood."""
        dates = [when for role, when in self._dates if role != "until" and days_of(when)]
        is_understood = self.form and not any(doubt.about == "context" for doubt in self.doubts)
        return dates[0] if len(dates) == 1 and is_understood else None

    @property
    def dates_mentioned(self) -> list[Token]:
        return [when for role, when in self._dates if role != "until" and days_of(when)]

    @property
    def is_news(self) -> bool:
        """Whether it tells what was done when the page was written, which a later edit does not renew."""
        return self.form == "decision" or any(
            token.has("today") or (self.form is None and token.has("changed")) for token in self._words
        )

    @property
    def is_for_another_year(self) -> bool:
        return any(str(year) not in self._own_years for year in self._found.period.years)

    @cached_property
    def _own_years(self) -> set[str]:
        return {*re.findall(r"\d{4}", " ".join(self._subject.names))} or {str(self._today.year)}

    def _of_time(self) -> Iterator[Doubt]:
        period = self._found.period
        if period.doubt:
            yield Doubt("time", f"Accept it only if it is in force now: {period.doubt}.")
        if self.is_for_another_year:
            yield Doubt("time", f"It is given for {' and '.join(map(str, sorted(period.years)))}.")
        for when in (when for role, when in self._dates if role == "on"):
            days = days_of(when)
            if days is None or not self._today - _OLDEST_NEWS <= days[0] <= self._today:
                yield Doubt("time", f"It is given for {when.text}, and may be another now.")

    # The context

    @cached_property
    def _cells(self) -> list[tuple[str | None, str]]:
        """The header and words of the row's other cells that are more than an amount."""
        return [(cell.column_header, words) for cell, words in self._statement.remarks]

    def _left_in_cell(self, cell: tuple[str | None, str]) -> list[Token]:
        header, words = self._tokens(cell[0] or ""), self._tokens(cell[1])
        if any(token.has("date") for token in words):
            return self._left_in_dated(header, words)
        words = self._as_subject(words) if self._subject.is_selected else words
        return [token for token in self._left_in_note(words) if not token.has("free")]

    def _left_in_dated(self, header: list[Token], words: list[Token]) -> list[Token]:
        """A date in a row dates its value under "Date" or "From", but not under "Next review"."""
        is_understood = all(token.has(*_IN_A_NOTE, "from", "until", "dateline") for token in header)
        return self._left_in_note(words, dates=is_understood)

    def _left_in(self, part: Part) -> list[Token]:
        """The words of a part that are not understood."""
        words = self._tokens(part.text)
        if part.kind in ("setting", "list_label") or self._is_dateline(part.text):
            return []
        # A rule that finds one cell has no need to name the group that its row is in.
        is_any = self._subject.is_selected or (self._subject.is_ruled and self._is_outer_row_label(part))
        if self._is_title(part) or (part.kind in _LABELS and is_any):
            return self._left_in_note(self._as_subject(words))
        if part.kind == "row_header" and any(token.has("date") for token in words):
            return self._left_in_dated(self._tokens(self._statement.unit.cells[0].column_header or ""), words)
        title = page_title(self._statement.page)
        if part.kind in ("heading", "caption") and title and not self._needs_caution(self._tokens(title)):
            # A heading may repeat the subject that the title names.
            subject = self._keys_in([token for token in self._tokens(title) if _may_name(token)])
            words = [
                _as_name(token) if keys_of(token, self._language) <= subject else token for token in words
            ]
        if part.kind not in ("paragraph", "table_note", "footnote", "notice", "caption"):
            return self._left_in_note(words)
        is_sentence = part.kind != "caption" or words[-1].has("stop")
        if is_sentence and self._is_harmless(words):
            return []
        # A neighbour's dates are not read for the period, so they are not understood.
        return self._left_in_note(words, periods=part.kind != "paragraph")

    def _left_in_note(self, words: Sequence[Token], dates: bool = False, periods: bool = True) -> list[Token]:
        timed = {
            number
            for timing in timings(words)
            if periods and (dates or timing.role != "on" or timing.when.has("year"))
            for number in range(timing.first, timing.last + 1)
        }
        is_scaled = self._found.unscaled is not None
        return [
            token
            for number, token in enumerate(words)
            if number not in timed and not token.has(*_IN_A_NOTE) and not (is_scaled and is_scale(token))
        ]

    def _is_harmless(self, words: list[Token]) -> bool:
        """A sentence on how to pay, on the background to a decision, or on another thing's value."""
        if all(token.has(*_IN_AN_ASIDE) for token in words):
            return not any(timing.role != "on" for timing in timings(words))
        if self.form == "decision" and all(token.has(*_IN_THE_BACKGROUND) for token in words):
            return True
        amounts = [token for token in words if token.has("quantity")]
        if len(amounts) != 1 or not any(token.has("price", "measure") for token in words):
            return False
        own = [token for token in words if _may_name(token) or token.has("other")]
        if (
            not own
            or not self._lexicon.is_known
            or self._needs_caution([t for t in own if not t.has("other")])
        ):
            return False
        plain = [
            token._replace(roles=frozenset({"value"}))
            if token in amounts
            else _as_name(token)
            if token in own
            else token
            for token in words
        ]
        return (
            _states_one_amount(words) and not [*timings(words)] and form_of(_essentials(plain)) == "statement"
        )

    def _is_outer_row_label(self, part: Part) -> bool:
        is_named_further_in = any(
            all(token.has("name") for token in self._tokens(words)) for _, words in self._cells
        )
        return part.kind == "row_header" and is_named_further_in

    def _is_title(self, part: Part) -> bool:
        return part.kind == "heading" and part.text == page_title(self._statement.page)

    def _is_dateline(self, text: str) -> bool:
        words = [token for token in tokens(text, self._language) if not token.has(*_PUNCTUATION, "on")]
        is_labelled = len(words) == 2 and words[0].has("dateline") and words[1].has("date")
        return is_labelled or bool(volatile_line(text, self._language))

    def _as_subject(self, words: Sequence[Token]) -> list[Token]:
        """Where a page may name any subject, its words count as a name, unless one of them says more."""
        count = sum(not token.roles and len(token.text) > 1 for token in words)
        if not self._lexicon.is_known or count > _LONGEST_SUBJECT or self._needs_caution(words):
            return [*words]
        meaningful = ("value", "date", "year", "quantity", "tilde", "question")
        return [token if token.has(*meaningful) or is_scale(token) else _as_name(token) for token in words]

    def _needs_caution(self, words: Sequence[Token]) -> bool:
        text, end = "", 0
        for token in words:
            text += " " * (token.start > end) + (" " if token.has("name", "value") else token.text)
            end = token.end
        names_a_group = not self._subject.is_selected and self._lexicon.audience.search(text)
        return bool(names_a_group or self._lexicon.caution.search(text))


def _may_name(token: Token) -> bool:
    """Whether a word has no part in a statement's grammar, and so may name some other thing."""
    return token.roles <= {"note", "aside", "economy", "no_one"}


def _states_one_amount(words: Sequence[Token]) -> bool:
    amounts = [number for number, token in enumerate(words) if token.has("value", "quantity")]
    return len(amounts) == 1 and any(token.has("is", "colon") for token in words[: amounts[0]][-2:])


def _as_name(token: Token) -> Token:
    return token._replace(roles=token.roles | {"name"})


def _essentials(words: Sequence[Token]) -> list[Token]:
    """Without dates, which are judged on their own, and without what says nothing of the value."""
    timed = {number for timing in timings(words) for number in range(timing.first, timing.last + 1)}
    idle = ("comma", "stop", "mark", "now", "today")
    kept = [
        token
        for number, token in enumerate(words)
        if number not in timed and (token.has("name") or not token.has(*idle))
    ]
    # Brackets may hold "per year" or a name, but round an amount they make it negative.
    depth, plain = 0, []
    for number, token in enumerate(kept):
        if token.has("bracket"):
            depth += 1 if token.text == "(" else -1
        elif token.has("value") and depth:
            return kept
        elif not (
            token.has("dash")
            and 0 < number < len(kept) - 1
            and kept[number - 1].end == token.start
            and kept[number + 1].has("name")
        ):
            plain.append(token)
    return plain


def _shown(text: str, left: Sequence[Token]) -> str:
    """The stretches of a text that these tokens make up."""
    spans: list[tuple[int, int]] = []
    for token in left:
        joins = spans and not text[spans[-1][1] : token.start].strip()
        spans.append((spans.pop()[0] if joins else token.start, token.end))
    return ", ".join(f'"{text[start:end][:80]}"' for start, end in spans[:_WORDS_SHOWN])

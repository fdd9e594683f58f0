"""Which words of a value's headings, labels, notes and neighbours are not understood. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from recorder.facts.forms import form_of, states_one_amount
from recorder.facts.found_values import FoundValue
from recorder.facts.periods import days_of, labelled_dates
from recorder.facts.subjects import Naming, as_name, may_name
from recorder.language.scales import is_scale
from recorder.language.tokens import INTERVALS, Token, keys_of
from recorder.language.volatile import volatile_line
from recorder.model.context import ContextKind
from recorder.text.context.parts import Part
from recorder.text.context.survey import page_title

LABELS: tuple[ContextKind, ...] = ("row_header", "column_header", "row_group")
_NAMING = ("name", "article", "of", "for", "price", "measure", *INTERVALS, "each")
_PUNCTUATION = ("comma", "stop", "colon", "dash", "bracket", "slash", "mark")
IN_A_NOTE = (*_NAMING, *_PUNCTUATION, "note", "now", "unit", "body", "question")
_IN_AN_ASIDE = (*_NAMING, *_PUNCTUATION, "aside", "due", "date")
_IN_THE_BACKGROUND = ("article", "comma", "stop", "economy")


@dataclass(frozen=True)
class Notes:
    found: FoundValue
    naming: Naming
    today: date
    follows_a_decision: bool
    """Whether the statement tells of a decision, whose background may then stand beside it."""

    def left_in(self, part: Part) -> list[Token]:
        naming, statement = self.naming, self.found.statement
        words = naming.tokens(part.text)
        if part.kind in ("setting", "list_label") or self.is_dateline(part.text):
            return []
        if self.is_title(part) or self._may_be_any_label(part):
            return self.left_in_note(naming.as_subject(words))
        if part.kind == "row_header" and any(token.has("date") for token in words):
            return self._left_in_dated(statement.unit.cells[0].column_header, words)
        if part.kind in ("heading", "caption"):
            words = self._with_the_titles_subject(words)
        is_sentence = part.kind in ("paragraph", "table_note", "footnote", "notice") or (
            part.kind == "caption" and words[-1].has("stop")
        )
        if (is_sentence or (part.kind == "label" and states_one_amount(words))) and self.is_harmless(words):
            return []
        # A neighbour's dates are not read for the period, so they are not understood.
        left = self.left_in_note(words, periods=part.kind != "paragraph")
        # "The fees below" points to a table, but a column headed "Below" holds limits.
        return left if part.kind in LABELS else [token for token in left if not token.has("pointer")]

    def left_in_cell(self, header: str | None, text: str) -> list[Token]:
        """For another cell of the value's row."""
        words = self.naming.tokens(text)
        if any(token.has("date") for token in words):
            return self._left_in_dated(header, words)
        words = self.naming.as_subject(words) if self.naming.subject.is_selected else words
        return [token for token in self.left_in_note(words) if not token.has("free")]

    def left_in_note(self, words: Sequence[Token], dates: bool = False, periods: bool = True) -> list[Token]:
        timed = {
            number
            for dated in labelled_dates(words)
            if periods and (dates or dated.role != "on" or dated.when.has("year"))
            for number in range(dated.first, dated.last + 1)
        }
        is_scaled = self.found.unscaled is not None
        return [
            token
            for number, token in enumerate(words)
            if number not in timed and not token.has(*IN_A_NOTE) and not (is_scaled and is_scale(token))
        ]

    def _left_in_dated(self, header: str | None, words: list[Token]) -> list[Token]:
        """A date in a row dates its value under "Date" or "From", but not under "Next review"."""
        above = self.naming.tokens(header or "")
        return self.left_in_note(words, dates=all(token.has(*IN_A_NOTE, "from", "until") for token in above))

    def _may_be_any_label(self, part: Part) -> bool:
        """A rule that finds one cell by an inner label need not name the group that its row is in."""
        subject, remarks = self.naming.subject, self.found.statement.remarks
        if subject.is_selected or not subject.is_ruled:
            return subject.is_selected and part.kind in LABELS
        inner = (self.naming.tokens(words) for _, words in remarks)
        return part.kind == "row_header" and any(all(token.has("name") for token in words) for words in inner)

    def _with_the_titles_subject(self, words: list[Token]) -> list[Token]:
        """A heading may repeat what the title names."""
        title = self.naming.tokens(page_title(self.found.statement.page) or "")
        subject = set() if self.naming.needs_caution(title) else self.naming.keys_in(filter(may_name, title))
        return [
            as_name(token) if keys_of(token, self.naming.language) <= subject else token for token in words
        ]

    def is_harmless(self, words: list[Token]) -> bool:
        """A sentence on how to pay, on the background to a decision, or on another thing's value."""
        if all(token.has(*_IN_AN_ASIDE) for token in words):
            # "Pay by 1 May 2019" shows that the fee is that year's.
            days = (days_of(dated.when) for dated in labelled_dates(words))
            is_recent = all(span[0].year >= self.today.year - 1 for span in days if span)
            return is_recent and all(dated.role == "on" for dated in labelled_dates(words))
        if self.follows_a_decision and all(token.has(*_IN_THE_BACKGROUND) for token in words):
            return True
        own = [token for token in words if may_name(token) or token.has("other", "unit")]
        # Without a noun such as "fee" it may be part of a worked example, in which no rule would be placed.
        is_a_value = self.naming.subject.is_ruled or any(token.has("price", "measure") for token in words)
        if not (own and is_a_value and states_one_amount(words)):
            return False
        if not self.naming.lexicon.is_known or self.naming.needs_caution([*filter(may_name, own)]):
            return False
        plain = [as_name(token) if token in own else token for token in words]
        plain = [
            token._replace(roles=frozenset({"value"})) if token.has("quantity") else token for token in plain
        ]
        return not [*labelled_dates(words)] and form_of(plain) == "statement"

    def is_title(self, part: Part) -> bool:
        return part.kind == "heading" and part.text == page_title(self.found.statement.page)

    def is_dateline(self, text: str) -> bool:
        words = [token for token in self.naming.tokens(text) if not token.has(*_PUNCTUATION, "on")]
        is_labelled = len(words) == 2 and words[0].has("dateline") and words[1].has("date")
        return is_labelled or bool(volatile_line(text, self.naming.language))

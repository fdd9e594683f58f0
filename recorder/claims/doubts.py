"""What in a statement's context a claim leaves unaccounted for. Pure.

Standing on a page is not enough. Each heading and label above a statement must be a plain topic, be its
section's subject, or be repeated by the claim, so one in unknown words counts against it. The lists of words
such as "myth" only make a doubt graver, or add one where a sentence looks harmless.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recorder.claims.spellings import TITLES
from recorder.claims.subjects import is_slight, subjects
from recorder.facts.statements import Statement
from recorder.language import references
from recorder.language.characters import KANA_AND_HAN
from recorder.language.dates import dates_in
from recorder.language.framing import ALLEGED, SCOPE, SET_ASIDE, SUPPOSED, TRUE_LABEL, UNTRUE, distancing
from recorder.language.locales import declared_code
from recorder.language.negation import NEGATION, RESTRICTION
from recorder.language.notices import DISOWNS, HOW_TO_READ, NOT_IN_FORCE
from recorder.language.quotations import quotations
from recorder.language.topics import likely_language, names_a_topic, shared_words, unexplained, words_of
from recorder.model.context import ContextKind, named
from recorder.text.context.parts import Part, nearest_labels
from recorder.text.context.survey import first_block

_LABELS: tuple[ContextKind, ...] = (*TITLES, "row_header", "column_header")
_NUMBERING = re.compile(
    r"^\W*(?:\d{1,2}(?:\.\d{1,2})*[.)]|\d{1,2}(?:\.\d{1,2})+|(?:article|artikel|artículo|section|chapter|part"
    r"|step|table|rule|fact|§) ?#?\d{1,3}(?:\.\d+)*\b)",
    re.I,
)
_YEAR = re.compile(r"(?<![\d.,$€£])\b((?:19|20)\d\d)(?:[/–-](?:20)?(\d\d))?(?![\d,]\d|\d)")
_NAMES_A_SOURCE = re.compile(
    r"https?://|\b(?:ISBN|ISSN|doi)\b|[↑^]|^\W*\w{0,3}\W*(?:source|quelle|fuente)s? ?:", re.I
)
_REPORTS = re.compile(
    r"\b(?:said|says?|told|wrote|stated|according to|sagte?|laut|selon|según|dijo)\b|[\"“„«「]", re.I
)
_DENIES = re.compile(rf"{NEGATION.pattern}|{RESTRICTION.pattern}", re.I)
_TO_THE_READER = re.compile(r"\b(?:you|us|please|welcome|thanks|sie|vous|nous)\b|세요|ください|请", re.I)
_PAST = re.compile(r"\b(?:(?<!it )was|were|used to|war|galt|était|era)\b", re.I)
# In words.
_LONGEST_RETORT = 3
_LONGEST_REMARK = 12
_LONGEST_LABEL = 8
_OPENING = 6
_LONGEST_NOTICE = 25
# In characters.
_QUOTE_REACH = 3000


class Doubt(NamedTuple):
    reason: str
    is_grave: bool = False
    """The page is seen not to assert the words. Otherwise they may well hold, within their context."""


class ContextReader:
    """Reads one statement's context for one claim. `year` is the year in which the page was last seen."""

    def __init__(self, statement: Statement, claim: str, year: int) -> None:
        self._statement, self._claim, self._year = statement, claim, year
        self._language = statement.language
        self._titles = [
            part for part in statement.parts("heading") if part.text in subjects(statement.page).titles
        ]
        self._said = " ".join([claim, statement.words])
        self._subject = " ".join([self._said, *(part.text for part in self._titles)])

    def from_above(self, is_whole_row: bool = False) -> Iterator[Doubt]:
        """The doubts that headings, labels, notices and markup raise."""
        statement = self._statement
        for part in statement.parts("setting"):
            if not (part.text == "example" and SUPPOSED.search(self._claim)):
                article = "an" if part.text == "example" else "a"
                is_attributed = part.text != "example" and _REPORTS.search(self._claim)
                yield Doubt(
                    f"It stands in {article} {part.text}, not in the page's own words.", not is_attributed
                )
        block = first_block(statement.page, statement.unit)
        if block.kind == "code" and not subjects(statement.page).is_preformatted:
            yield Doubt("It stands in a block of code, which may be only a sample.")
        labels = statement.parts(*_LABELS)
        for position, part in enumerate(labels):
            is_set_right = any(TRUE_LABEL.fullmatch(inner.text) for inner in labels[position + 1 :])
            if part.kind == "caption" and part.text[-1] in ".。!":
                yield from self._of_lead_in(part)
            elif not (is_set_right and UNTRUE.search(part.text)):
                yield from self._of_label(part, is_whole_row)
        yield from (doubt for part in statement.parts("lead_in") for doubt in self._of_lead_in(part))
        yield from (doubt for part in statement.parts("notice") for doubt in self._of_notice(part))

    def from_beside(self) -> Iterator[Doubt]:
        """The doubts that quotation marks, neighbouring sentences and notes raise."""
        statement = self._statement
        if self._is_quoted():
            yield Doubt("It stands between quotation marks, and the claim does not say who speaks.", True)
        if statement.words.rstrip()[-1:] in "?？؟" and self._claim[-1:] not in "?？؟":
            yield Doubt("The page only asks it.", True)
        for part in statement.parts("paragraph", "table_note", "footnote"):
            if self._is_carried(part.text):
                continue
            if part.kind == "paragraph":
                yield from self._of_neighbour(part)
            elif self._qualifies(part):
                yield Doubt(f"It leaves out the {named(part.kind)} {_quoted(part.text)}.")

    def _of_label(self, part: Part, is_whole_row: bool) -> Iterator[Doubt]:
        text = _NUMBERING.sub("", part.text)
        under = f"It stands under the {named(part.kind)} {_quoted(part.text)}"
        is_title, is_header = part in self._titles, part.kind in ("row_header", "column_header")
        # A longer one is a headline, in which "past" or "false" may be said of anything.
        is_short = len(text.split()) <= _LONGEST_LABEL
        if "~~" in text:
            yield Doubt(f"{under}, which is struck out.", True)
        elif self._left_out([*distancing(text), *(SET_ASIDE.findall(text) if is_short else ())]):
            yield Doubt(f"{under}, so the page may not assert it.", is_short and not is_title)
        elif self._is_stray_line(part):
            return
        elif self._has_other_year(text):
            yield Doubt(f"{under}, and the claim does not name that year.")
        elif is_title or (is_whole_row and is_header):
            return  # A title names the page's subject, and a whole row keeps its columns' order.
        elif not (self._explains(text) or self._names_one_of(part, text) or self._is_subject(part)):
            yield Doubt(f"{under}, which the claim does not account for.")

    def _is_subject(self, part: Part) -> bool:
        """A heading that says whom its section is for must be in the claim, however often it comes up."""
        section = self._statement.unit.section
        if part.kind != "heading" or part.text not in section or self._left_out(SCOPE.findall(part.text)):
            return False
        own = section[: section.index(part.text) + 1]
        return subjects(self._statement.page).is_subject(own, self._language)

    def _explains(self, text: str) -> bool:
        return not unexplained(self._without_this_year(text), self._subject, self._language)

    def _is_stray_line(self, part: Part) -> bool:
        """Whether a label heads something else: another list, or nothing, as a byline or a credit does."""
        page, statement = self._statement.page, self._statement
        if part.kind != "label" or part.unit is None:
            return False
        if page.units[part.unit + 1].lead_in == part.unit:
            return True
        if first_block(page, page.units[part.unit]).setting or part.text[-1] in ":：":
            return False
        if SCOPE.search(part.text):
            return False
        is_just_above = page.block_index(statement.start) == page.block_index(page.units[part.unit].start) + 1
        is_byline = any(date.precision != "month" for date in dates_in(part.text, self._language))
        return (
            is_byline
            or "©" in part.text
            or not (is_just_above or statement.is_cell or statement.parts("lead_in"))
        )

    def _names_one_of(self, part: Part, text: str) -> bool:
        """A claim on sheds accounts for "Sheds and huts", and one on adults for the row "Adult (16+)"."""
        if part.kind == "row_header":
            return bool(shared_words(text, self._claim, self._language))
        return any(
            shared_words(one, self._said, self._language)
            and not unexplained(one, self._subject, self._language)
            for one in re.split(r" (?:and|&|und|et|y|e|en) ", text)
        )

    def _of_lead_in(self, part: Part) -> Iterator[Doubt]:
        reason = f"It is introduced by {_quoted(part.text)}"
        announces = part.text[-1] in ":：" or references.ANNOUNCING.search(part.text)
        if self._is_carried(part.text):
            return
        if self._left_out(distancing(part.text)):
            yield Doubt(f"{reason}, so the page may not assert it.", part.text[-1] in ":：")
        elif part.unit is not None and part.unit == self._statement.unit.lead_in:
            return  # It is a part of the statement, and is compared with the claim as that.
        elif announces and not self._explains(references.ANNOUNCING.sub("", part.text)):
            yield Doubt(f"{reason}, which the claim does not account for.")

    def _of_notice(self, part: Part) -> Iterator[Doubt]:
        """A notice is harmless only if it is plainly about something else, such as a holiday."""
        text, reason = part.text, f"The page has the notice {_quoted(part.text)}"
        if self._is_carried(text):
            return
        page = self._statement.page
        is_marked_up = part.unit is not None and first_block(page, page.units[part.unit]).setting == "notice"
        is_title_of_box = part.unit in nearest_labels(page, self._statement.number)[:1]
        if is_title_of_box and distancing(text):
            yield from self._of_label(part._replace(kind="label"), is_whole_row=False)
            return
        is_short = len(text.split()) <= _LONGEST_NOTICE
        is_about_the_page = is_short and (
            references.THIS.match(text) or references.ANNOUNCING.search(text) or DISOWNS.search(text)
        )
        shared = [word for word in shared_words(text, self._subject, self._language) if not is_slight(word)]
        is_related = is_about_the_page or (is_marked_up and is_short and shared)
        if NOT_IN_FORCE.search(text) and (is_short or is_marked_up or references.THIS.match(text)):
            yield Doubt(f"{reason}.", bool(is_about_the_page or NOT_IN_FORCE.match(text)))
        elif HOW_TO_READ.search(text):
            if any(map(str.isdigit, self._claim)):
                yield Doubt(f"{reason}, which the claim leaves out.")
        elif is_related or (is_marked_up and self._may_be_about_the_page(text)):
            yield Doubt(f"{reason}, which the claim does not account for.")

    def _may_be_about_the_page(self, notice: str) -> bool:
        """A box with a sentence or two in it is, unless it is seen to be about the office or the site."""
        if len(notice.split()) > _LONGEST_NOTICE:
            return False
        if references.ABOUT_THE_SERVICE.search(notice):
            return self._has_other_year(notice)
        signs = (references.THIS, SET_ASIDE, SUPPOSED)
        return (
            notice[-1] in ".。!" or self._has_other_year(notice) or any(sign.search(notice) for sign in signs)
        )

    def _of_neighbour(self, part: Part) -> Iterator[Doubt]:
        text, distance = part.text, (part.unit or 0) - self._statement.number
        if distance < 0:
            # A supposition, or someone else's view, lasts for its paragraph.
            words = ALLEGED.findall(text) + SUPPOSED.findall(" ".join(text.split()[:_OPENING]))
            if distance == -1:
                words += UNTRUE.findall(text) + NOT_IN_FORCE.findall(text)
            is_set_right = TRUE_LABEL.fullmatch(self._statement.words.partition(":")[0])
            announces = distance == -1 and (text[-1] in ":：" or references.disowns_what_follows(text))
            if not is_set_right and (self._left_out(words) or announces):
                yield Doubt(f"It follows {_quoted(text)}, so the page may not assert it.")
            elif distance == -1 and text[-1] in "?？" and not self._explains(text):
                yield Doubt(f"It answers {_quoted(text)}, which the claim does not account for.")
        elif distance == 1 and references.is_rebuttal(text):
            yield Doubt(f"The page goes on: {_quoted(text)}", True)
        elif (distance == 1 and self._is_remark(text)) or (distance == 2 and references.is_rebuttal(text)):
            yield Doubt(f"The page goes on, and the claim leaves that out: {_quoted(text)}")

    def _is_remark(self, sentence: str) -> bool:
        """Whether the next sentence may be about this one, and not a further statement of its own."""
        if references.CONTRAST.match(sentence) or self._is_unreadable(sentence):
            return True
        is_short = len(sentence.split()) <= _LONGEST_REMARK
        points = references.points_back(sentence) or references.ends_by_pointing(sentence)
        if distancing(sentence) and (points or is_short):
            return True
        if points and is_short and (_DENIES.search(sentence) or _PAST.search(sentence)):
            return True
        has_own_matter = (
            any(map(str.isdigit, sentence))
            or names_a_topic(sentence, self._language)
            or shared_words(sentence, self._subject, self._language)
        )
        words = len(words_of(sentence))
        is_retort = words <= _LONGEST_RETORT and not _TO_THE_READER.search(sentence)
        # "It" mostly stands for a thing, and "this" for what was said.
        is_about_it = points and is_short and (words <= _LONGEST_RETORT + 1 or not sentence.startswith("It "))
        return not has_own_matter and bool(is_retort or is_about_it)

    def _qualifies(self, note: Part) -> bool:
        if note.kind == "footnote":
            return not _NAMES_A_SOURCE.search(note.text)
        return bool(distancing(note.text) or HOW_TO_READ.search(note.text))

    def _is_quoted(self) -> bool:
        """Whether all that the claim takes from the statement stands in a quotation."""
        statement, page = self._statement, self._statement.page
        first = max(statement.block.start, statement.start - _QUOTE_REACH)
        last = min(
            max(page.block_at(statement.end - 1).end, statement.end),
            statement.end + _QUOTE_REACH,
        )
        outside = [*statement.words]
        for start, end in quotations(page.text[first:last]):
            for offset in range(max(start + first, statement.start), min(end + first, statement.end)):
                outside[offset - statement.start] = " "
        rest = "".join(outside)
        if rest == statement.words:
            return False
        if not words_of(rest):
            return not _REPORTS.search(self._claim.lstrip('"“„«「'))
        taken = shared_words(statement.words, self._claim, self._language)
        is_mostly_quoted = len(words_of(rest)) * 2 < len(words_of(statement.words)) or bool(taken)
        is_framed = shared_words(rest, self._claim, self._language) or _REPORTS.search(self._claim)
        return is_mostly_quoted and not is_framed

    def _is_unreadable(self, sentence: str) -> bool:
        """Whether it is in a language whose words for "this" and "but" are not known here."""
        if re.search(f"[{KANA_AND_HAN}]", sentence):
            return False
        declared = declared_code(self._language)
        if declared in references.LANGUAGES:
            return False
        # A few words say little, so they do not overrule what the page declares.
        text = f"{self._statement.words} {sentence}"
        is_guessed = not declared or len(text.split()) > _LONGEST_NOTICE
        guess = likely_language(text) if is_guessed else None
        return guess not in references.LANGUAGES or (guess == "en" and bool(declared))

    def _is_carried(self, text: str) -> bool:
        return {*words_of(text)} <= {*words_of(self._claim)}

    def _left_out(self, words: list[str]) -> bool:
        claim = self._claim.casefold()
        return any(unexplained(word, claim, self._language) for word in words)

    def _has_other_year(self, text: str) -> bool:
        years = _YEAR.findall(self._without_this_year(text))
        return bool(years) and not any(year in self._claim for year, _ in years)

    def _without_this_year(self, text: str) -> str:
        this = str(self._year)
        return _YEAR.sub(lambda year: "" if this in (year[1], f"20{year[2]}") else year[0], text)


def _quoted(text: str) -> str:
    return f"“{text[:200]}”"

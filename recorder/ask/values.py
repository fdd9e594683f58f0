"""Where a page states the value that a question asks for, in its body and in its metadata. Pure."""

import re
from collections.abc import Iterator
from datetime import date

from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.patterns import matches
from recorder.facts.statements import Statement, statements
from recorder.language.dates import WrittenDate, dates_in
from recorder.language.negation import NEGATION
from recorder.language.stems import content_words
from recorder.model.facts import Value
from recorder.model.freshness import Question
from recorder.text.documents.plain import extract_plain
from recorder.text.html.markup import parse
from recorder.text.page import PageText

_DESCRIPTIONS = 'meta[name="description" i], meta[property$=":description" i], meta[name$=":description" i]'
_NOT_NOW = re.compile(
    r"\b(?:was|were|had been|used to|previous(?:ly)?|former(?:ly)?|last "
    r"year|will|would|could|might|(?-i:may)|should|if"
    r"|expect\w*|forecast\w*|predict\w*|project(?:ed|s|ions?)"
    r"|propos\w*|preferred|war|waren|bisher|bislang|würde"
    r"|könnte|soll|était|sera|pourrait|será|podría)\b|\?",
    re.I,
)
_NOT_NOW_HEADING = re.compile(
    r"\b(?:previous|former|archived?|superseded|expired|withdrawn|proposed|draft"
    r"|(?:old|past) (?:fee|rate|price|year)s?|examples?(?= ?(?:\d|:|$)))\b",
    re.I,
)
_FOR_A_YEAR = re.compile(r"\b(?:for|in|für|pour|en) ((?:19|20)\d\d)\b(?![-–/,.]?\d)", re.I)
# Sums that go with a fee or a rate, and are not it.
_OTHER_SUMS = frozenset(
    content_words("fine penalty surcharge supplement discount rebate refund reduction late saving instalment")
)
_BARE = 12


def in_body(question: Question, page: PageText, language: str | None, today: date) -> list[FoundValue]:
    """Statements that name the value, and give it as it is now. A table of dated rows gives its latest."""
    wanted = [{*content_words(name)} for name in question.names]
    found = [
        finding
        for statement in statements(page, language)
        if (question.type in ("text", "vocabulary") or re.search(r"\d", statement.words))
        and any(name <= _subject(statement) for name in wanted)
        for finding in _current(question, page, statement, today)
    ]
    dated = [(event_date(finding), finding) for finding in found if finding.statement.is_cell]
    days = [when.readings[0][:10] for when, _ in dated if when]
    if dated and len(days) == len(dated):
        latest = max((day for day in days if day <= today.isoformat()), default=None)
        earlier = [finding for day, (_, finding) in zip(days, dated, strict=True) if day != latest]
        return [finding for finding in found if finding not in earlier]
    return found


def _subject(statement: Statement) -> set[str]:
    """The words that may name a statement's value. Headings count only for a cell or a bare value."""
    words = [statement.words, *statement.own_labels]
    if statement.is_cell or len(re.findall(r"[^\W\d]", statement.words)) <= _BARE:
        words += statement.headings
    return {*content_words(" ".join(words))}


def _is_about_something_else(question: Question, statement: Statement, today: date) -> bool:
    names = " ".join(question.names)
    if _OTHER_SUMS & {*content_words(" ".join([statement.words, *statement.own_labels]))} - {
        *content_words(names)
    }:
        return True
    if any(year != str(today.year) and year not in names for year in _FOR_A_YEAR.findall(statement.in_full)):
        return True
    return bool(
        _NOT_NOW.search(str(statement))
        or NEGATION.search(statement.words)
        or any(map(_NOT_NOW_HEADING.search, statement.headings))
    )


def _current(question: Question, page: PageText, statement: Statement, today: date) -> Iterator[FoundValue]:
    if _is_about_something_else(question, statement, today):
        return
    whole = [(statement.start, statement.end)]
    for span in matches(question.pattern, statement.words, statement.start) if question.pattern else whole:
        for finding in found_values(page, statement.language, question, *span):
            if not finding.is_bound and finding.is_in_force(today):
                yield finding


def event_date(finding: FoundValue) -> WrittenDate | None:
    """The one date that the value's own sentence or row gives."""
    if finding.value.type == "date" or finding.effective_until:
        return None
    dates = dates_in(str(finding.statement), finding.statement.language)
    return dates[0] if len(dates) == 1 and len(dates[0].readings) == 1 else None


def in_metadata(question: Question, html: str, language: str | None, today: date) -> list[Value]:
    """The values in a page's meta descriptions, which search engines show and editors often forget."""
    wanted, values = {word for name in question.names for word in content_words(name)}, list[Value]()
    for description in dict.fromkeys(
        node.attributes.get("content") or "" for node in parse(html).css(_DESCRIPTIONS)
    ):
        if wanted & {*content_words(description)}:
            extracted = extract_plain(description)
            page = PageText(extracted.text, extracted.blocks)
            found = (
                finding
                for statement in statements(page, language)
                for finding in _current(question, page, statement, today)
            )
            values += [finding.value for finding in found if not finding.doubt]
    return values

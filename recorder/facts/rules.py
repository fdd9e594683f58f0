"""The places on a page that a rule points to. Pure."""

import re
from collections.abc import Iterable, Sequence

from recorder.anchors.locate import Span
from recorder.facts.patterns import matches
from recorder.facts.statements import Statement, statements
from recorder.language.folding import fold_loosely
from recorder.language.normalise import normalise
from recorder.language.tokens import FOOTNOTE_MARK
from recorder.model.facts import Rule
from recorder.text.page import PageText

# Raise it when the same rule could read another value from the same text.
EXTRACTION_VERSION = "rules-2"
_TRAILING = re.compile(rf"(?:[\s:：]|{FOOTNOTE_MARK})+$")
_LEVELS = re.compile(" [/>] ")


def places(
    rule: Rule, page: PageText, language: str | None, selected: Sequence[Span] | None, is_text: bool
) -> list[Span]:
    """The spans that a rule points to. `selected` holds those of the elements that its selector matches."""
    # A row's own label comes first: "Adult" means that row, even if another cell says "Adult" too.
    own = _places(rule, page, language, selected, is_text, any_level=False)
    return own or _places(rule, page, language, selected, is_text, any_level=True)


def _places(
    rule: Rule,
    page: PageText,
    language: str | None,
    selected: Sequence[Span] | None,
    is_text: bool,
    any_level: bool,
) -> list[Span]:
    spans: list[Span] = []
    for start, end in [(0, len(page.text))] if selected is None else selected:
        previous = None
        for statement in statements(page, language, start, end):
            if not _is_labelled(rule, statement, any_level):
                previous = None
                continue
            first, last = max(start, statement.start), min(end, statement.end)
            if rule.pattern:
                spans += matches(rule.pattern, page.asserted[first:last], first)
            else:
                # Neighbouring sentences make one text.
                spans.append((spans.pop()[0] if is_text and previous else first, last))
            previous = statement
    return spans


def _is_labelled(rule: Rule, statement: Statement, any_level: bool) -> bool:
    at = statement.locator
    header = (at.column_header if at.row_header else None) or ""
    if rule.column and not _has_levels(rule.column, header.split(" / ")):
        return False
    if rule.row and not _has_levels(rule.row, _row_labels(statement, any_level)):
        return False
    if rule.heading and not _is_among(rule.heading, statement.headings):
        return False
    is_heading = statement.block.kind == "heading"
    return not (rule.heading and is_heading and not rule.pattern)


def _row_labels(statement: Statement, any_level: bool) -> list[str]:
    at = statement.locator
    if not statement.is_cell:
        return [statement.introduction or ""]
    if not any_level or at.column == 1:
        return [(at.row_header if at.column != 1 else None) or ""]
    to_the_left = (words for cell, words in statement.remarks if cell.start < statement.start)
    return [*(part.text for part in statement.parts("row_group", "row_header")), *to_the_left]


def _has_levels(label: str, levels: list[str]) -> bool:
    """Whether a label such as "Residents / Annual" is the whole header, or each of its parts is a level."""
    is_whole = _is_among(label, [" / ".join(levels), *levels])
    return is_whole or all(_is_among(part, levels) for part in _LEVELS.split(label))


def words_of(rule: Rule) -> list[str]:
    """The words that a rule's author has seen on the page: its labels, and what its pattern spells out."""
    spelled = re.sub(r"\\.|\[[^\]]*\]|\(\?[^:)]*:?|\{[^}]*\}|[\W\d]", " ", rule.pattern or "")
    return [*filter(None, (rule.heading, rule.row, rule.column)), *spelled.split()]


def _is_among(label: str, labels: Iterable[str]) -> bool:
    """Whether one of `labels` equals `label` as a whole: "Adult" is not "Young adult"."""
    return fold_loosely(_TRAILING.sub("", normalise(label))) in (
        fold_loosely(_TRAILING.sub("", other)) for other in labels
    )

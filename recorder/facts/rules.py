"""The places on a page that a rule points to. Pure."""

import re
from collections.abc import Iterable, Sequence

from recorder.anchors.locate import Span
from recorder.facts.patterns import matches
from recorder.facts.statements import Statement, statements
from recorder.language.folding import fold_loosely
from recorder.language.normalise import normalise
from recorder.model.facts import Rule
from recorder.text.page import PageText

# Raise it when the same rule could read another value from the same text.
EXTRACTION_VERSION = "rules-1"
_TRAILING = re.compile(r"[\s:：*†‡¹²³]+$")


def places(
    rule: Rule, page: PageText, language: str | None, selected: Sequence[Span] | None, is_text: bool
) -> list[Span]:
    """The spans that a rule points to. `selected` holds those of the elements that its selector matches."""
    spans: list[Span] = []
    for start, end in [(0, len(page.text))] if selected is None else selected:
        previous = None
        for statement in statements(page, language, start, end):
            if not _is_labelled(rule, statement, page):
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


def _is_labelled(rule: Rule, statement: Statement, page: PageText) -> bool:
    at = statement.locator
    if rule.heading and not _is_among(rule.heading, statement.headings):
        return False
    if rule.heading and not rule.pattern and page.blocks[page.block_index(statement.start)].kind == "heading":
        return False
    row = (at.row_header if at.column != 1 else None) if statement.is_cell else statement.introduction
    if rule.row and not _is_among(rule.row, [row or ""]):
        return False
    header = at.column_header if at.row_header else None
    return not rule.column or _is_among(rule.column, [header or "", *(header or "").split(" / ")])


def _is_among(label: str, labels: Iterable[str]) -> bool:
    """Whether one of `labels` equals `label` as a whole: "Adult" is not "Young adult"."""
    return fold_loosely(_TRAILING.sub("", normalise(label))) in (
        fold_loosely(_TRAILING.sub("", other)) for other in labels
    )

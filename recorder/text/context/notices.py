"""The sentences that qualify a whole page or section, such as "This guidance was withdrawn"."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from recorder.language.notices import (
    ABOUT_COOKIES,
    ABOUT_WHAT_IS_ABOVE,
    ABOUT_WHAT_IS_BELOW,
    DISOWNS,
    HOW_TO_READ,
    NOT_IN_FORCE,
)
from recorder.language.volatile import volatile_line
from recorder.model.text import Block
from recorder.text.context.survey import first_block, is_prose
from recorder.text.html.control_states import begins_with_a_state
from recorder.text.page import PageText, TextUnit, once_per_page

_LONGEST = 300
_SHORTEST_SENTENCE = 12
# With more than this before its title, a page simply has no title at its top.
_MOST_ABOVE_THE_TITLE = 12

_LONGEST_BADGE = 40
_MOST_BADGES = 8


class _Notice(NamedTuple):
    number: int
    section: tuple[str, ...]
    """It applies to all that stands in this section."""


@once_per_page
def _all_notices(page: PageText) -> list[_Notice]:
    found = [_Notice(number, page.units[number].section) for number in {*_find(page), *_badges(page)}]
    return sorted({*found, *_corrections(page)})


def notices(page: PageText, unit: TextUnit) -> list[int]:
    """Those that apply to a unit: they stand in its section, in one that holds it, or outside all."""
    numbers = (number for number, section in _all_notices(page) if section == unit.section[: len(section)])
    return [*dict.fromkeys(numbers)]


def _badges(page: PageText) -> list[int]:
    """A status right under the page's title, as a word or as fields such as "Status: In force"."""
    if (title := _title(page)) is None:
        return []
    first, badges = page.units_of(title, title + 1)[0] + 1, []
    for number, unit in enumerate(page.units[first : first + _MOST_BADGES], first):
        block, words = first_block(page, unit), page.words(unit)
        is_field = len(unit.cells) == 2 and not block.column_header and page.text[block.end - 1] in ":："
        is_word = block.kind == "paragraph" and page.is_fragment(unit) and len(words) <= _LONGEST_BADGE
        if begins_with_a_state(words):  # the label of a tab or a tick box is no status
            continue
        if not (is_field or is_word or volatile_line(words)):
            break
        if not any(map(str.isdigit, words)) and (is_field or is_prose(page, unit, block)):
            badges.append(number)
    return badges


def _corrections(page: PageText) -> Iterator[_Notice]:
    """Sentences that disown what stands below or above them. One in a subsection reaches its section."""
    for found in DISOWNS.finditer(page.text):
        number = page.units_of(*found.span())[0]
        unit = page.units[number]
        block, words = first_block(page, unit), page.words(unit)
        if block.kind != "paragraph" or not block.is_in_content or block.setting == "comment":
            continue
        if len(words) <= _LONGEST and ABOUT_WHAT_IS_ABOVE.search(words):
            yield _Notice(number, unit.section[:-1] or unit.section)
        elif len(words) <= _LONGEST and ABOUT_WHAT_IS_BELOW.search(words):
            yield _Notice(number, unit.section)


def applies(notice: TextUnit, unit: TextUnit) -> bool:
    return notice.section == unit.section[: len(notice.section)]


def _find(page: PageText) -> list[int]:
    """A notice is known by its markup, by its words, or by standing above the page's title."""
    found, above_title, title = [], [], _title(page)
    for number, unit in enumerate(page.units):
        if unit.cells:
            continue
        block, words = first_block(page, unit), page.words(unit)
        if block.region == "navigation" or block.kind == "code" or block.setting in ("comment", "example"):
            continue
        if len(words) <= _LONGEST and _is_worded_as_one(block, words):
            if block.setting == "notice" or is_prose(page, unit, block):
                found.append(number)
        elif block.region in ("footer", "dialog") or ABOUT_COOKIES.search(page.text, block.start, block.end):
            continue
        elif block.setting == "notice" or _is_a_bold_statement(page, block):
            if block.region != "aside" and is_prose(page, unit, block):
                found.append(number)
        elif _is_above(block, title) and _is_a_sentence(page, unit, block):
            above_title.append(number)
    if len(above_title) <= _MOST_ABOVE_THE_TITLE:
        found += above_title
    return sorted(found)


def _is_a_bold_statement(page: PageText, block: Block) -> bool:
    """A bold question or label heads only what follows it, and a long bold paragraph is a summary."""
    is_short = block.end - block.start <= _LONGEST
    return block.setting == "emphasis" and is_short and page.text[block.end - 1] in ".!。！।"


def _is_worded_as_one(block: Block, words: str) -> bool:
    # A heading speaks for its own section, and an item for its list.
    if block.kind in ("heading", "item") and block.setting != "notice":
        return False
    return _has_a_notices_words(words)


@lru_cache(20_000)  # the patterns are slow, and a page's texts and versions share most of their sentences
def _has_a_notices_words(sentence: str) -> bool:
    return bool(NOT_IN_FORCE.search(sentence) or HOW_TO_READ.search(sentence))


def _title(page: PageText) -> int | None:
    """Where the content's first heading starts. The site's name in its header is not that."""
    starts: dict[tuple[bool, bool], int] = {}
    for block in page.blocks:
        if block.kind == "heading" and block.is_in_content:
            starts.setdefault((block.level != 1, block.region != "main"), block.start)
            if block.level == 1 and block.region == "main":
                break
    return starts[min(starts)] if starts else None


def _is_above(block: Block, title: int | None) -> bool:
    if title is None:
        return block.region == "header"
    return block.start < title and block.region != "aside"


def _is_a_sentence(page: PageText, unit: TextUnit, block: Block) -> bool:
    is_whole = unit.end - unit.start >= _SHORTEST_SENTENCE and not page.is_fragment(unit)
    return block.kind == "paragraph" and (is_whole or block.region == "main") and is_prose(page, unit, block)

"""From a quote as someone pasted it to its place in the page's own words."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import regex
from rapidfuzz import fuzz, process

from recorder.language.folding import SPELLINGS, Spelling, spaceless
from recorder.language.normalise import normalise
from recorder.language.numerals import HAN_NUMERAL
from recorder.model.text import Mark
from recorder.text.marks import is_addition
from recorder.text.page import PageText

Span = tuple[int, int]
CONTEXT_LENGTH = 32
_FURNITURE_LENGTH = 300

# Scripts written without spaces have no word edges to respect.
_LETTER = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Line_Break=SA}]]"
_WORD_PART = rf"(?:{_LETTER}|\p{{N}})"
_INSIDE = regex.compile(
    rf"(?<={_WORD_PART}){_WORD_PART}"
    rf"|(?<=\d)[.,'’٫٬]\d|(?<=\d[.,'’٫٬])\d"  # 100 is not in 100.50 or 1,100
    rf"|(?<=(?:^|[\s(])[-−.])\d"  # nor 5 in -5 or .5
    rf"|(?<=\p{{L}}n)['’]t\b"  # nor "can" in "can't"
    rf"|(?<={HAN_NUMERAL}){HAN_NUMERAL}",
    regex.V1,
)
_SCRIPT = regex.compile(r"[⁰¹²³⁴-⁻₀-₋^]")
_GRAPHEME = regex.compile(r"\X")
_WRAPPED = regex.compile(r"""^["“„«'‘]\s*(.*?)\s*["”“»'’]$""", regex.S)


def character_edges(text: str, offset: int) -> Span:
    """The nearest offsets, before and after, that do not split a character as a reader sees it."""
    if text[max(offset - 1, 0) : offset + 1].isascii() or offset >= len(text):
        return offset, offset
    start = max(text.rfind(" ", max(offset - 400, 0), offset), offset - 400, 0)
    for character in _GRAPHEME.finditer(text, start):
        if character.end() > offset:
            return (offset, offset) if character.start() == offset else character.span()
    return offset, offset


def _is_edge(page: PageText, offset: int) -> bool:
    block = page.block_at(offset)
    if offset in (block.start, block.end):  # in "12,5" of a CSV file, the comma is no decimal point
        return True
    for mark in page.marks_within(offset - 1, offset + 1):
        if mark.kind == "footnote" and offset in (mark.start, mark.end):
            return True
        if mark.kind == "formula" and offset < mark.end and _is_glued(page.text, offset, mark):
            return False
    return not _INSIDE.match(page.text, offset) and character_edges(page.text, offset)[0] == offset


def _is_glued(text: str, offset: int, formula: Mark) -> bool:
    """Whether a cut would part a power from its base, or a fraction's 3 from its 4."""
    if offset == formula.start:
        return bool(_SCRIPT.match(text, offset)) and not text[offset - 1].isspace()
    return not (text[offset - 1].isspace() or text[offset].isspace())


def _as_copied(mark: Mark) -> str | None:
    """A power stays raised: copied, ten to the fifth would read 105."""
    return "" if is_addition(mark) else None


def _without_notes(mark: Mark) -> str | None:
    return "" if mark.kind == "footnote" else None


def _bare(mark: Mark) -> str | None:
    return "" if is_addition(mark) or mark.kind == "footnote" else None


def _labelled(mark: Mark) -> str | None:
    return "" if mark.kind in ("picture", "control", "footnote") else None


def _flattened(mark: Mark) -> str | None:
    """With the raised digits that follow a word on the line, as a clipboard has "m2" and "notice.1"."""
    earlier = mark.earlier or ""
    is_power = mark.kind == "formula" and earlier.isdecimal() and len(earlier) == mark.end - mark.start
    is_script = mark.kind == "footnote" or is_power
    return "" if is_addition(mark) else mark.earlier if is_script else None


def _occurrences(haystack: str, needle: str) -> Iterator[int]:
    found = haystack.find(needle) if needle else -1
    while found >= 0:
        yield found
        found = haystack.find(needle, found + 1)


def _spans(page: PageText, quote: str, respell: Callable[[str], Spelling]) -> Iterator[Span]:
    spelling, needle = page.spelling(respell), respell(quote).text
    for found in _occurrences(spelling.text, needle):
        start, end = spelling.original_span(found, found + len(needle))
        if page.text[end : end + 1] in ("\ufe0e", "\ufe0f"):  # an emoji's variation selector belongs to it
            end += 1
        if _is_edge(page, start) and _is_edge(page, end):
            yield start, end


def _spans_across_pages(page: PageText, quote: str) -> Iterator[Span]:
    """Finds a quote that skips a footer and header that were not recognised at a PDF's page break."""
    needle = spaceless(quote).text
    for last, following in pairwise(page.blocks):
        if last.page == following.page or last.region or following.region:
            continue
        foot, head = last.end, following.start
        nearby = max(foot - _FURNITURE_LENGTH, 0)
        line_ends = [i for i in range(nearby, head + _FURNITURE_LENGTH) if page.text[i : i + 1] == "\n"]
        reach = 2 * len(quote)
        for resume in (i + 1 for i in line_ends if i >= foot):
            after = spaceless(page.text[resume : resume + reach])
            for stop in (i for i in line_ends if i <= foot):
                begin = max(stop - reach, 0)
                before = spaceless(page.text[begin:stop].removesuffix("-"))
                for found in _occurrences(before.text + after.text, needle):
                    over = found + len(needle) - len(before.text)
                    if found < len(before.text) and over > 0:
                        start = begin + before.original_span(found, found + 1)[0]
                        end = resume + after.original_span(0, over)[1]
                        if _is_edge(page, start) and _is_edge(page, end):
                            yield start, end


def find(page: PageText, quote: str, prefix: str = "", suffix: str = "") -> list[Span]:
    """Every place where the quote stands, after `prefix` and before `suffix` if those are given.

    Typography is ignored. Case, and then spacing, are ignored only if nothing is found otherwise.
    So are list labels, pictures, controls and footnote marks that the quote leaves out.
    """
    quote, prefix, suffix = normalise(quote), normalise(prefix), normalise(suffix)
    spans = _find_as_stored(page, quote, prefix, suffix)
    # An alt text often repeats a caption or a heading, which is then what was copied.
    if in_prose := [span for span in spans if not _is_added(page, span)]:
        return in_prose
    for spell in (_as_copied, _without_notes, _bare, _labelled, _flattened):
        if any(spell(mark) is not None for mark in page.marks):
            copied, rewriting = page.rewritten(spell)
            found = [rewriting.back(span) for span in _find_as_stored(copied, quote, prefix, suffix)]
            if found := [span for span in found if not (spell is _flattened and _joins_digits(page, span))]:
                return found
    return spans


def _joins_digits(page: PageText, span: Span) -> bool:
    flattened = (mark for mark in page.marks_within(*span) if _flattened(mark))
    return any(page.text[mark.start - 1 : mark.start].isdigit() for mark in flattened)


def _is_added(page: PageText, span: Span) -> bool:
    marks = page.marks_within(*span)
    return any(is_addition(mark) and mark.start <= span[0] and span[1] <= mark.end for mark in marks)


def _find_as_stored(page: PageText, quote: str, prefix: str, suffix: str) -> list[Span]:
    def fitting(spans: Iterator[Span]) -> list[Span]:
        return sorted({span for span in spans if _has_context(page.text, span, prefix, suffix)})

    for respell in SPELLINGS:
        if spans := fitting(_spans(page, quote, respell)):
            return spans
    if spans := fitting(_spans_across_pages(page, quote)):
        return spans
    if (cells := page.without_separators) and (spans := find(cells, quote, prefix, suffix)):
        return spans
    wrapped = _WRAPPED.match(quote)
    return find(page, wrapped[1], prefix, suffix) if wrapped and wrapped[1] == wrapped[1].strip("\"'") else []


def _has_context(text: str, span: Span, prefix: str, suffix: str) -> bool:
    start, end = span
    if prefix:
        before = text[max(start - 2 * len(prefix) - 8, 0) : start].rstrip()
        if not spaceless(before).text.endswith(spaceless(prefix).text):
            return False
    after = text[end : end + 2 * len(suffix) + 8].lstrip()
    return not suffix or spaceless(after).text.startswith(spaceless(suffix).text)


def context(text: str, span: Span) -> tuple[str, str]:
    start, end = span
    first = character_edges(text, max(start - CONTEXT_LENGTH, 0))[0]
    return text[first:start], text[end : character_edges(text, end + CONTEXT_LENGTH)[1]]


def nearest(page: PageText, quote: str) -> str | None:
    """The stretch most like the quote, to show beside an error. It is never used as an anchor."""
    needle = normalise(quote)[:300].casefold()
    units = [page.words(unit)[:2000].casefold() for unit in page.units]
    long_enough = {i: words for i, words in enumerate(units) if 2 * len(words) >= min(len(needle), 60)}
    best = process.extractOne(needle, long_enough, scorer=fuzz.partial_ratio, score_cutoff=50)
    if best is None:
        return None
    unit = page.units[best[2]]
    alignment = fuzz.partial_ratio_alignment(needle, best[0])
    start = unit.start + (max(alignment.dest_start - 100, 0) if alignment else 0)
    return page.text[start : min(unit.end, start + 400)].replace("\n", " ")

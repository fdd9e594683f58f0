"""Superscripts and subscripts: powers, indices and footnote marks."""

import re
from dataclasses import dataclass

from recorder.text.html.elements import Element, inner_elements, text_of
from recorder.text.number_forms import ENDS_IN_NUMBER, SUPERSCRIPT_DIGITS

SUPERSCRIPTS = str.maketrans("0123456789+-−–()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾ⁿ")
SUBSCRIPTS = str.maketrans("0123456789+-−–()n", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₍₎ₙ")
WHOLE_NUMBER = re.compile(r"[-−–+]?[0-9]+")
_NOTE_MARK = re.compile(
    r"[\[(]?(?:(?:[^\W\d]{1,9}\.? ?)?\d{1,4}[a-z]?|[a-z]{1,2}|[ivx]{1,6}|[*†‡§¶]{1,4})[\])]?", re.I
)
_EXPONENT = re.compile(r"[-−–]?(?:[nxkty]|\d+[./]\d+|\(?\w{1,3} ?[-−–+/*] ?\w{1,3}\)?|\d[nxkty])")
_ENDS_A_WORD = re.compile(r"(?:[^\W\d]{4}|[.,;:!?”’\"»%。、])\Z")
_LONGEST = 40


@dataclass(eq=False, slots=True)
class Script:
    """How the text of one raised or lowered element is written."""

    words: str
    """As the page spells them."""
    characters: dict[int, int]
    opening: str = ""
    closing: str = ""
    target: str | None = None
    is_note: bool = False
    """It is a footnote's mark, whatever else the page holds."""
    may_be_note: bool = False
    """It is one if the page has a note that begins with the same mark."""
    begins_block: bool = False


def note_target(element: Element) -> str | None:
    """Where an element, or the link inside it, leads within a page."""
    hrefs = (inner.attributes.get("href") for inner in (element, *inner_elements(element)))
    return next((href for href in hrefs if href and "#" in href), None)


def script_of(element: Element, is_lowered: bool, before: str, href: str | None) -> Script | None:
    """`before` is the text that it follows with no gap, and `href` the link that it stands in.

    None if its words mean the same on the line, as those of "1st" and "H2O" do.
    """
    words = text_of(element)
    if not words or len(words) > _LONGEST:
        return None
    is_number, follows_number = bool(WHOLE_NUMBER.fullmatch(words)), before[-1:].isdigit()
    if is_lowered:
        return Script(words, SUBSCRIPTS) if is_number and follows_number else None
    characters = SUPERSCRIPTS if is_number else {}
    if ENDS_IN_NUMBER.search(before) and not is_number:  # or its digits would join the number's
        characters = SUPERSCRIPT_DIGITS
    is_mark = all(_NOTE_MARK.fullmatch(part.strip()) for part in re.split(r"[,–]|(?<=\])(?=\[)", words))
    # A link around a whole phrase, such as one in a table of contents, is not the mark's own.
    target = note_target(element) or (href if href and "#" in href else None)
    if is_mark and (target or element.attributes.get("role") == "doc-noteref"):
        return Script(words, characters, target=target, is_note=True)
    if is_number or (is_mark and not words.isalpha() and not _EXPONENT.fullmatch(words)):
        is_note = is_mark and (not is_number or bool(_ENDS_A_WORD.search(before)))
        is_power_of_ten = bool(re.search(r"(?<![\d.,])10\Z", before))
        return Script(words, characters, is_note=is_note, may_be_note=is_mark and not is_power_of_ten)
    if _EXPONENT.fullmatch(words) and before and not _ENDS_A_WORD.search(before):
        return Script(words, {}, "^") if len(words) == 1 else Script(words, {}, "^(", ")")
    return Script(words, {}, may_be_note=True) if is_mark and len(words) == 1 else None

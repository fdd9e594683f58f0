"""Finds the numbers in a text, each with its sign, magnitude and unit, and joins the ends of ranges."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from recorder.language.locales import language_code
from recorder.language.numerals import NUMERAL, readings
from recorder.language.patterns import lazy_pattern
from recorder.language.units import Unit, Vocabulary, could_be, vocabulary

_NUMERAL = lazy_pattern(rf"(?:(?<![\d.,])(?=[\d¼-¾⅐-⅞])|(?<![\w.,])(?! )){NUMERAL}")
_MINUS = lazy_pattern(r"(?:(?<![\w%€$£)] )(?<![\w%€$£)])[-–]|−|(?<=[^\W\d] )[-–]|\b(?i:minus|negative) )\Z")
_REPEATED_IN_DIGITS = lazy_pattern(r" \((\d+)\)")
_UP_TO = lazy_pattern(r" ?[-‐‑–—~〜] ?| (?i:to|through|bis|à|a|al|tot|até) ")
_BETWEEN = lazy_pattern(r"\b(?:between|zwischen|entre|tra|tussen) \Z", re.I)
_AND = lazy_pattern(r" (?:and|und|et|y|e|en) ", re.I)
# "Raised from 3% to 4%" names two values, and no range.
_A_MOVE = lazy_pattern(
    r"\b(?:rais|ris|rose|increas|decreas|reduc|lower|cut|fell|fall|drop|chang|mov|grew|up\b|down\b|hik|erhöh"
    r"|senk|steig|stieg|sink|pass|augment|baiss|sub[ie]|baj)\w*[^.;]{0,80}\b(?:from|von|de) \Z",
    re.I,
)
_JOINED_BEFORE = lazy_pattern(r"(?:[A-Za-z]-?|\d[:/'’])\Z")
_JOINED_AFTER = lazy_pattern(r"[A-Za-z]|[:/'’]\d")
_RAISED = lazy_pattern("[⁰¹²³⁴-⁹]+")
_LOOK_BACK = 100


class Quantity(NamedTuple):
    start: int
    end: int
    readings: tuple[Decimal, ...]
    """More than one if it is ambiguous, and none if it is not a number at all, as 1.2.3 is not."""
    unit: Unit | None
    upper: tuple[Decimal, ...] | None = None
    """The readings of a range's upper end."""
    is_part_of_name: bool = False
    """As in "form 12B", "A4" or "10:30"."""

    @property
    def ends(self) -> list[tuple[Decimal, ...]]:
        """Its readings, and for a range those of its upper end."""
        return [self.readings, self.upper] if self.upper else [self.readings]


class _Single(NamedTuple):
    start: int
    end: int
    written: str
    sign: int
    power: int
    unit: Unit | None
    is_part_of_name: bool


def quantities(text: str, language: str | None, skip: Sequence[tuple[int, int]] = ()) -> list[Quantity]:
    """The quantities of a text, in order. `skip` holds spans, such as dates, whose digits are not any."""
    pieces, position = [], 0
    for start, end in skip:
        pieces += [text[position:start], "\0" * (end - start)]
        position = end
    text = "".join([*pieces, text[position:]])
    if language_code(language) == "ja":  # elsewhere a triangle is an arrow
        text = re.sub(r"[▲△](?=[¥￥]?\d)", "−", text)
    singles = [*_singles(text, vocabulary(language))]
    found, index = [], 0
    while index < len(singles):
        low, high = singles[index], singles[index + 1 : index + 2]
        joined = _range(text, low, high[0], language) if high else None
        found.append(joined or _quantity(low, language))
        index += 2 if joined else 1
    return found


def _singles(text: str, words: Vocabulary) -> Iterator[_Single]:
    position, follows_magnitude = 0, False
    while numeral := _NUMERAL.search(text, position):
        start, sign, unit = _before(text, position, numeral.start(), words)
        marks = _RAISED.match(text, numeral.end())
        end, power, unit = _after(text, marks.end() if marks else _end_of(numeral), unit, words)
        is_attached = _JOINED_BEFORE.search(text, max(start - 2, 0), start) or (
            end == numeral.end() and _JOINED_AFTER.match(text, end)
        )
        # One raised digit on an amount is a footnote. Otherwise it may be a power, or cents.
        is_raised = marks and not (unit and len(marks[0]) == 1)
        # Neither half of "1万2000" is the amount.
        is_half = (power and text[end : end + 1].isdecimal()) or (start == position and follows_magnitude)
        yield _Single(start, end, numeral[0], sign, power, unit, bool(is_attached or is_raised or is_half))
        position, follows_magnitude = end, bool(power)


def _end_of(numeral: re.Match[str]) -> int:
    """Where a numeral ends, counting the digits that repeat it in "thirty (30)"."""
    repeated = _REPEATED_IN_DIGITS.match(numeral.string, numeral.end()) if numeral[0][0].isalpha() else None
    is_same = repeated and readings(repeated[1], None) == readings(numeral[0], None)
    return repeated.end() if repeated and is_same else numeral.end()


def _before(text: str, floor: int, start: int, words: Vocabulary) -> tuple[int, int, Unit | None]:
    """Where the quantity starts, its sign, and a leading currency. The sign stands on either side of that."""
    sign, unit = 1, None
    for _ in range(2):
        if sign > 0 and (minus := _MINUS.search(text, max(start - 12, floor), start)):
            start, sign = minus.start(), -1
        if not unit and (leading := words.leading_unit.search(text, max(start - 8, floor), start)):
            start, unit = leading.start(), words.unit(leading[1])
    return start, sign, unit


def _after(text: str, end: int, unit: Unit | None, words: Vocabulary) -> tuple[int, int, Unit | None]:
    """Where the quantity ends, its power of ten, and its unit."""
    power = 0
    if magnitude := words.magnitude.match(text, end + 1 if text.startswith(" ", end) else end):
        end, power = magnitude.end(), words.magnitudes.get(magnitude[0].lower(), 0)
    elif unit and re.match(r"[mM]\b", text[end : end + 2]):
        end, power = end + 1, 6
    gap = re.match(r" (?:de |d['’])|[ -]" if power else "[ -]", text[end : end + 4])
    if trailing := words.any_unit.match(text, end + (gap.end() if gap else 0)):
        # In "2027 €240" the sign is the next number's. In "240 euros1" the digit is a footnote.
        leads_next = text[trailing.end() : trailing.end() + 1].isdecimal() and words.leading_unit.fullmatch(
            trailing[0]
        )
        named = words.unit(trailing[0])
        if named and not leads_next and (unit is None or could_be(unit.name, named.name)):
            return trailing.end(), power, named
    return end, power, unit


def _quantity(single: _Single, language: str | None) -> Quantity:
    is_money = bool(single.unit and single.unit.kind == "money" and not single.power)
    if language == "es" and single.unit == Unit("money", "EUR"):  # of the two ways in Spanish, Spain's
        language = "es-ES"
    amounts = tuple(
        single.sign * number.scaleb(single.power) for number in readings(single.written, language, is_money)
    )
    return Quantity(single.start, single.end, amounts, single.unit, None, single.is_part_of_name)


def _range(text: str, low: _Single, high: _Single, language: str | None) -> Quantity | None:
    link, before = text[low.end : high.start], text[max(low.start - _LOOK_BACK, 0) : low.start]
    is_linked = _UP_TO.fullmatch(link) or (_AND.fullmatch(link) and _BETWEEN.search(before))
    if not is_linked or (low.unit and high.unit and low.unit != high.unit) or _A_MOVE.search(before):
        return None
    if low.unit and low.unit.kind == "other" and not high.unit:  # "by one point to 4"
        return None
    unit = low.unit or high.unit
    upper = _quantity(high._replace(unit=unit), language)
    # "2 to 3 million" shares its magnitude, and "500 to 3 million" does not.
    for power in (low.power or high.power, low.power):
        lower = _quantity(low._replace(unit=unit, power=power), language)
        if lower.readings and upper.readings and min(lower.readings) < max(upper.readings):
            is_name = low.is_part_of_name or high.is_part_of_name
            return Quantity(low.start, high.end, lower.readings, unit, upper.readings, is_name)
    return None

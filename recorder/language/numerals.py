"""Numbers as they are written. One that can be read in two ways gets both readings."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_decimal_symbol, get_group_symbol

from recorder.language.locales import locale_of

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL)} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS)
}
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])})\b)?|{'|'.join(_SMALL)})\b"
_BELOW_1000 = rf"{_BELOW_100}(?: hundred\b(?: (?:and )?{_BELOW_100})?)?"
_IN_WORDS = rf"(?i:{_BELOW_1000}(?: thousand\b(?: (?:and )?{_BELOW_1000})?)?)"
HAN_NUMERAL = "[〇一二三四五六七八九十百千万億兆两]"
_VULGAR = "[¼-¾⅐-⅞]"
_FRACTION = r"\d\d?[/⁄](?:2|3|4|5|8|10|16|32)(?![\d/⁄])"
_GROUPED = r"\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?"
NUMERAL = (
    rf"(?:\d{{1,6}}[- ]{_FRACTION}|{_FRACTION}|\d{{0,6}} ?{_VULGAR}|{_GROUPED}"
    rf"|\d+(?:[.,٫٬]\d+)*(?:[.,][-–—](?![\d€$£]))?|\.\d+|{_IN_WORDS})"
)
_MIXED = re.compile(rf"(?:(\d+)[- ])?(\d+)[/⁄](\d+)|(\d*) ?({_VULGAR})")
_LONGEST = 28  # what Decimal holds exactly


@lru_cache(64)
def _marks(language: str | None) -> tuple[str | None, str | None]:
    """The decimal and the group mark."""
    locale = locale_of(language)
    # Spain and Mexico write numbers in opposite ways, and pages of both declare plain "es".
    if locale is None or str(locale) == "es":
        return None, None
    return get_decimal_symbol(locale), get_group_symbol(locale)


def readings(written: str, language: str | None, is_money: bool = False) -> tuple[Decimal, ...]:
    """The numbers that `written` may mean. There are none for a version or a clause, such as 1.2.3."""
    if written[0].isalpha():
        return (Decimal(_from_words(written.lower())),)
    if len(written) > _LONGEST:
        return ()
    if mixed := _MIXED.fullmatch(written):
        if mixed[5]:
            return (int(mixed[4] or 0) + round(Decimal(unicodedata.numeric(mixed[5])), 6),)
        is_proper = 0 < int(mixed[2]) < int(mixed[3])
        return (int(mixed[1] or 0) + round(Decimal(mixed[2]) / int(mixed[3]), 6),) if is_proper else ()
    if "٫" in written or "٬" in written:
        return _with_decimal_mark(written.replace("٬", ","), "٫")
    digits = re.sub("[.,][-–—]$|['’]", "", written)
    decimal, group = _marks(language)
    if " " in digits:
        joined = _with_decimal_mark(digits.replace(" ", ""), "," if "," in digits else ".")
        last = digits.rpartition(" ")[2]
        # In English, "form 5 100 euros" is more likely two numbers.
        is_one = decimal == "," or "," in last or " 0" in digits or digits.count(" ") > 1
        return joined if is_one else (*joined, Decimal(last))
    marks = re.findall("[.,]", digits)
    if len(marks) != 1:
        return _with_decimal_mark(digits, marks[-1] if len({*marks}) == 2 else None)
    as_decimal, as_whole = _with_decimal_mark(digits, marks[0]), _with_decimal_mark(digits, None)
    if as_whole and marks[0] == group:
        return as_whole
    # A price with three decimals is more likely a page that declares the wrong language.
    return as_decimal if marks[0] == decimal and not is_money else (*as_whole, *as_decimal)


def _with_decimal_mark(digits: str, mark: str | None) -> tuple[Decimal, ...]:
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    # Groups of two are India's.
    if not re.fullmatch(r"\d*|(?!0)\d{1,3}(?:[.,]\d{3})+|(?!0)\d\d?(?:,\d\d)+,\d{3}", whole):
        return ()
    if fraction and not fraction.isdecimal():
        return ()
    return (Decimal(f"{re.sub('[.,]', '', whole) or 0}.{fraction or 0}"),)


def _from_words(words: str) -> int:
    thousands = rest = 0
    for word in re.split("[- ]", words):
        if word == "thousand":
            thousands, rest = rest * 1000, 0
        elif word == "hundred":
            rest *= 100
        else:
            rest += NUMBER_WORDS.get(word, 0)
    return thousands + rest


def plain(number: Decimal) -> str:
    spelled = f"{number:f}"
    return spelled.rstrip("0").rstrip(".") if "." in spelled else spelled

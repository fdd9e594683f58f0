"""Raised digits and Roman numerals, as the readers of every format write them."""

import re

SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
ENDS_IN_NUMBER = re.compile(r"\d[.,]?\Z")
"""After such a text, a raised digit that is written plainly would become a digit of the number."""
_ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


def roman(number: int) -> str:
    """In lower case, for a number from 1 to 3,999."""
    letters = ""
    for numeral, value in _ROMAN.items():
        count, number = divmod(number, value)
        letters += numeral * count
    return letters

"""What stands in columns without being a table: program code, formulas and lists of contents."""

import re
from itertools import pairwise

from recorder.text.documents.printed.lines import Row, joined

LEADER = re.compile(r"(?:\. ?){6}")
_CODE = re.compile(r"\w\([\w\"')]|[\w)\]\"] ?(?:=|<-|:=) ?[\w\"'(\[]|[{}]|\);|^(?:[+$>#]|//|>>>) ")
# One space parts two columns of a printout as it does two words, so the columns cannot be told.
_TWO_NUMBERS = re.compile(r"\d\.\d+ -?\d|\d -?\d+\.\d|\d{5} \d")
_RELATIONS = frozenset("=≈∼~≡∝⇒⇔")
_ACCENTS = "ˆ˜¯˙ˇ "
_PAGE = re.compile(r"(?<![\d,])(?<!\d\.)\d{1,4}$")


def is_no_table(rows: list[Row], has_rules: bool) -> bool:
    """`rows` have several lines each, which line up."""
    return _is_contents(rows) or (not has_rules and (_is_code(rows) or _is_formula(rows)))


def _is_code(rows: list[Row]) -> bool:
    if not all(word.face == "fixed" for row in rows for line in row for word in line.words):
        return False
    is_program = 2 * sum(bool(_CODE.search(joined(row).text)) for row in rows) >= len(rows)
    return is_program or any(_TWO_NUMBERS.search(line.text) for row in rows for line in row)


def _is_formula(rows: list[Row]) -> bool:
    if sum(sum(bool(line.text.strip(_ACCENTS)) for line in row) > 1 for row in rows) < 2:
        return True
    if 2 * sum(any(line.text in _RELATIONS for line in row) for row in rows) >= len(rows):
        return True
    words = [word for row in rows for line in row for word in line.words]
    # TeX takes the signs of a table's numbers from these fonts too.
    symbols = sum(word.face == "mathematical" and not any(map(str.isdecimal, word.text)) for word in words)
    amounts = sum(row[-1].text[-1].isdecimal() and len(row[-1].text) > 1 for row in rows)
    return 4 * symbols >= len(words) and 2 * amounts < len(rows)


def _is_contents(rows: list[Row]) -> bool:
    """Dots lead to numbers that never fall. A price list has a header, units, or prices in any order."""
    texts = [joined(row).text for row in rows]
    pages = [_PAGE.search(LEADER.split(text)[-1].strip(". ")) for text in texts]
    led = [LEADER.split(text)[-1] for text in texts if LEADER.search(text)]
    if len(rows) < 3 or 3 * len(led) < len(rows) or not all(rest.strip(". ").isdecimal() for rest in led):
        return False
    numbers = [int(page[0]) for page in pages if page]
    return len(numbers) == len(rows) and all(before <= after for before, after in pairwise(numbers))

"""The forms of sentence that give a thing's value and say nothing else. Pure.

A sentence is written as its tokens' roles, as in "<article><name><is><value>", and matched as a whole.
"""

import re
from collections.abc import Sequence
from typing import Literal

from recorder.facts.periods import labelled_dates
from recorder.language.tokens import INTERVALS, Token

Form = Literal["statement", "decision", "bare"]
_MOST_TOKENS = 40


def _one(*roles: str) -> str:
    return rf"(?:<(?=[^>]*\b(?:{'|'.join(roles)})\b)[^>]*+>)"


_VALUE, _IS, _ARTICLE, _CHANGED = _one("value"), _one("is", "colon", "dash"), _one("article"), _one("changed")
_NOUN = _one("name", "price", "measure")
_PER = rf"{_one(*INTERVALS, 'each')}*"
_OF_A_BODY = rf"(?:{_one('of')}{_ARTICLE}?{_one('body')})?"
# It ends in a noun, or the value could be the one in "the fee for €90,000".
_THING = rf"{_one('article', 'of', 'for', 'name', 'price', 'measure', *INTERVALS)}*{_NOUN}{_OF_A_BODY}{_PER}"
_AMOUNT = rf"{_PER}{_VALUE}{_PER}(?:{_one('for')}{_ARTICLE}?{_one('name')}+{_PER})?"
_MOVE = rf"(?:{_one('by', 'from')}{_one('quantity')}){{0,2}}{_one('to')}{_AMOUNT}{_CHANGED}*"
_BODY = rf"{_ARTICLE}?{_one('body')}+"

_FORMS: list[tuple[Form, str]] = [
    ("bare", rf"(?:{_one('it')}{_IS}|{_one('pay')})?{_AMOUNT}"),  # It costs €5.
    ("statement", rf"{_THING}{_IS}*{_AMOUNT}{_one('is')}*"),  # The fee is €5 a year.
    ("statement", rf"{_one('is')}{_THING}{_AMOUNT}"),  # (Ab Mai) beträgt die Gebühr 5 €.
    ("statement", rf"(?:{_THING})?{_one('pay')}(?:{_THING}{_one('of')})?{_AMOUNT}"),  # You pay a fee of €5.
    ("statement", rf"{_THING}{_one('of')}{_AMOUNT}{_one('due')}"),  # A fee of €5 applies.
    ("statement", rf"{_one('pay')}?{_ARTICLE}{_VALUE}{_NOUN}+{_one('due')}?"),  # There is a €5 fee.
    ("statement", rf"{_one('body')}{_one('name')}+{_AMOUNT}"),  # We reply within 5 days.
    ("decision", rf"{_BODY}{_CHANGED}+{_THING}{_CHANGED}*{_MOVE}"),  # The Bank kept the rate at 4%.
    ("decision", rf"{_THING}{_CHANGED}+{_MOVE}"),  # The rate rose from 3% to 4%.
]
_HOLDER = rf"{_VALUE}{_one('holds')}{_THING}"  # Ada Example is the Chair.


def form_of(words: Sequence[Token], is_person: bool = False) -> Form | None:
    words = _essentials(words)
    if len(words) > _MOST_TOKENS:
        return None
    roles = "".join(f"<{' '.join(token.roles)}>" for token in words)
    if is_person and re.fullmatch(_HOLDER, roles):
        return "statement"
    return next((form for form, pattern in _FORMS if re.fullmatch(pattern, roles)), None)


def states_one_amount(words: Sequence[Token]) -> bool:
    amounts = [number for number, token in enumerate(words) if token.has("value", "quantity")]
    return len(amounts) == 1 and any(token.has("is", "colon") for token in words[: amounts[0]][-2:])


def _essentials(words: Sequence[Token]) -> list[Token]:
    """Without dates, which are judged on their own, and without what says nothing of the value."""
    timed = {number for dated in labelled_dates(words) for number in range(dated.first, dated.last + 1)}
    kept, is_in_brackets = [], False
    for number, token in enumerate(words):
        is_in_brackets = token.text == "(" or (is_in_brackets and token.text != ")")
        if token.has("value") and is_in_brackets:  # in accounts, that makes it negative
            return []
        is_hyphen = token.has("dash") and 0 < number < len(words) - 1 and words[number + 1].has("name")
        is_idle = token.has("comma", "stop", "mark", "now", "today", "bracket") and not token.has("name")
        if not (number in timed or is_hyphen or is_idle):
            kept.append(token)
    return kept

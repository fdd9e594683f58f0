"""Cuts a sentence into phrases, dates and numbers, each with the roles that it may have."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from recorder.language.characters import LETTER, UNSPACED
from recorder.language.dates import WrittenDate
from recorder.language.figures import figures
from recorder.language.lexicon import lexicon
from recorder.language.locales import language_code
from recorder.language.patterns import lazy_pattern
from recorder.language.snowball import STEMMERS, snowball_stem
from recorder.language.stems import stem
from recorder.language.units import vocabulary

INTERVALS = ("yearly", "monthly", "weekly", "daily", "hourly")
_TYPOGRAPHY = str.maketrans("’‘ʼ‐‑–—\n\xa0（）：，、。．？／１", "'''----  ():,,..?/1")
_SIGNS = {
    ",": "comma",
    ";": "comma",
    ".": "stop",
    ":": "colon",
    "-": "dash",
    "~": "tilde",
    "〜": "through",
    "(": "bracket",
    ")": "bracket",
    "/": "slash",
    "&": "note",
    "?": "question",
    "¿": "question",
}
FOOTNOTE_MARK = r"[*＊†‡※]+|[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉ]+|\[\w{1,2}\]|[(（]注\d?[)）]"
_MARK = lazy_pattern(FOOTNOTE_MARK)
_WORD = lazy_pattern(rf"(?:{LETTER}|[\u0300-\u036f\u0900-\u0963])+|\d+|\S")
_YEAR = lazy_pattern(r"(?<![\d.,])(?:19|20)\d\d(?:年度?|년)?(?![\d%]|[.,]\d)")
_UNSPACED = lazy_pattern(f"[{UNSPACED}]")
_JOINING = frozenset({"article", "of", "for", "mark", *_SIGNS.values()} - {"note"})


class Token(NamedTuple):
    start: int
    end: int
    text: str
    """In lower case."""
    roles: frozenset[str]
    """Empty if it is not understood."""
    date: WrittenDate | None = None

    def has(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


def lowered(text: str) -> str:
    """In lower case and plain typography, at the same offsets."""
    return text.replace("İ", "i").lower().translate(_TYPOGRAPHY)


@lru_cache(20_000)
def _stem(word: str, code: str | None) -> str:
    if code == "en" or code not in STEMMERS:
        return stem(word)
    root = snowball_stem(word, code)
    # More than an ending makes another word of it.
    return root if len(word) - len(root) <= len("arna") else word


def keys_of(token: Token, language: str | None) -> set[str]:
    """What a token stands for in a name: "a year" is "annual", and "costs" is "fee"."""
    if shared := token.roles & {"price", *INTERVALS}:
        return {f"<{role}>" for role in shared}
    return (
        {_stem(word, language_code(language)) for word in _WORD.findall(token.text)}
        if not _UNSPACED.search(token.text)
        else {token.text}
    )


@lru_cache(1000)
def name_keys(name: str, language: str | None) -> frozenset[str]:
    """The keys of a name's words, without its articles and the like."""
    keys = {letter.lower() for letter in re.findall(r"(?<=\w )[A-Z]\b", name)}  # as in "band A"
    for piece in re.findall(rf"\S*[{UNSPACED}]\S*|[^{UNSPACED}]+(?!\S)", lowered(name.replace("_", " "))):
        if _UNSPACED.search(piece):
            for part in filter(None, re.split(r"[の的\W]", piece)):
                keys |= keys_of(Token(0, 0, part, lexicon(language).roles.get(part, frozenset())), language)
            continue
        for token in tokens(piece, language):
            # "Standard" says nothing in a sentence, but it does in the name "standard rate".
            is_joining = token.has(*_JOINING) and len(token.text) <= len("della") and token.text != "basic"
            keys |= set() if is_joining else keys_of(token, language)
    return frozenset(keys)


def tokens(
    text: str, language: str | None, names: Iterable[str] = (), value: tuple[int, int] | None = None
) -> list[Token]:
    """`names` are keys, whose words get the role `name`. The span `value` gets the role `value`."""
    if value is None:
        return [*_scanned(text, 0, language, frozenset(names))]
    start, end = value
    return [
        *_scanned(text[:start], 0, language, frozenset(names)),
        Token(start, end, lowered(text[start:end]), frozenset({"value"})),
        *_scanned(text[end:], end, language, frozenset(names)),
    ]


@lru_cache(256)  # every value of a table asks for the same headings and notes
def _scanned(text: str, offset: int, language: str | None, names: frozenset[str]) -> tuple[Token, ...]:
    return tuple(_scan(text, offset, language, names))


def _scan(text: str, offset: int, language: str | None, names: frozenset[str]) -> Iterator[Token]:
    """At each place the longest reading wins, and readings of one length share their roles."""
    low, words, units = lowered(text), lexicon(language), vocabulary(language)
    numbers, unspaced = _numbers(text, language), [name for name in names if _UNSPACED.search(name)]
    position = 0
    while word := _WORD.search(low, position):
        start = word.start()
        readings = [(word.end(), {_SIGNS[word[0]]} if word[0] in _SIGNS else set[str]())]
        readings += [(start + len(name), {"name"}) for name in unspaced if low.startswith(name, start)]
        if phrase := words.phrase.match(low, start):
            readings.append((phrase.end(), {*words.roles[phrase[0]]}))
        if mark := _MARK.match(low, start):
            readings.append((mark.end(), {"mark"}))
        if unit := units.any_unit.match(text, start):
            readings.append((unit.end(), {"unit"}))
        if number := numbers.get(start):
            readings.append((number.end, {*number.roles}))
        position = max(end for end, _ in readings)
        roles = frozenset(role for end, found in readings if end == position for role in found)
        token = Token(offset + start, offset + position, low[start:position], roles, number and number.date)
        if names and keys_of(token, language) <= names:
            token = token._replace(roles=roles | {"name"})
        yield token


def _numbers(text: str, language: str | None) -> dict[int, Token]:
    """Dates, years and other quantities, by where they start."""
    if not re.search(r"\d", text):
        return {}
    dates, amounts = figures(text, language)
    found = {date.start: Token(date.start, date.end, "", frozenset({"date"}), date) for date in dates}
    for amount in amounts:
        found[amount.start] = Token(amount.start, amount.end, "", frozenset({"quantity"}))
    for year in _YEAR.finditer(text):
        around = [amount for amount in amounts if amount.start <= year.start() < amount.end]
        if around and all(amount.unit is None or year[0][-1] in "年度년" for amount in around):
            found[year.start()] = Token(*year.span(), "", frozenset({"year"}))
    return found

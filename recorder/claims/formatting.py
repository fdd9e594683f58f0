"""Spellings that differ in form alone: Markdown, "310 euros" for "€310", "The page says". Pure."""

import re
from functools import lru_cache

from babel.numbers import get_territory_currencies

from recorder.language.figures import figures
from recorder.language.folding import fold
from recorder.language.normalise import normalise
from recorder.language.quantities import Quantity
from recorder.language.units import could_be

# A dash or ">" before a number may be its sign.
_BLOCK_MARK = re.compile(r"^\s*(?:#{1,6} |[-*+•>] (?![\d$€£¥])|\d{1,2}\) )+")
_RULE = re.compile(r"[\s|:]*-{3}[\s|:-]*")
_EMPHASIS = re.compile(
    r"(?<![\d*])(\*{1,3})(?=[^\s*])(.+?)(?<=[^\s*])\1(?![\d*])|(?<!\w)(_{1,3})(?=\S)(.+?)\3(?!\w)"
)
_CODE_OR_LINK = re.compile(r"`([^`]+)`|(?<!!)\[([^\[\]]+)\]\((?:https?://|[/#])[^\s()]*\)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_REFERENCES = re.compile(r"(?: ?\[\^?\d{1,3}\])+(?=\.?$)")
_DEEPEST_EMPHASIS = 3

_SOURCE = (
    r"(?:the|this) (?:cited |official )?(?:web ?)?(?:page|site|source|document|text|passage|table|guidance)"
)
_INTRODUCTIONS = {
    "en": rf"{_SOURCE} (?:says|states|reads|notes|explains|confirms|shows|indicates|mentions|reports)"
    rf"(?: that\b)?|(?:it says (?:on|in) {_SOURCE}|(?:on|in) {_SOURCE},? it says)(?: that\b)?"
    rf"|(?:according to|as (?:stated|written|shown) (?:on|in)|(?:as )?per|from|quoting) {_SOURCE}",
    "de": r"(?:laut|gemäß) (?:der |dem )?(?:web)?(?:seite|site|quelle|dokument)"
    r"|auf der (?:web)?seite (?:steht|heißt es)|die (?:web)?seite sagt",
    "fr": r"(?:selon|d['’]après) (?:la page|le site|la source|le document)"
    r"|(?:la page|le site) (?:indique|dit|précise)(?: que\b| qu['’])?",
    "es": r"según (?:la página(?: web)?|el sitio|la fuente|el documento)"
    r"|la página (?:dice|indica|afirma|señala)(?: que\b)?",
    "it": r"secondo (?:la pagina|il sito)|la pagina (?:dice|afferma|indica)(?: che\b)?",
    "pt": r"(?:segundo|de acordo com) (?:a página|o site)|a página (?:diz|indica)(?: que\b)?",
    "nl": r"volgens de (?:pagina|website|bron)|de pagina zegt",
    "ja": "ページによると|ページによれば",
    "zh": "根据该?[页网][面页]|[页网][面页]显示",
}
_INTRODUCTION = re.compile(
    rf"^(?:{'|'.join(_INTRODUCTIONS.values())})(?: ?[:,：，、] ?| |(?<=['’]))"
    rf"|, according to {_SOURCE}(?=\.?$)",
    re.I,
)
# Here capitals count: 5 mW is not 5 MW, and 5 Mb is not 5 MB.
_UNIT_SIGN = re.compile(r"(\d ?[mMkKgGtTpP](?:[WVAJLlBbgm]|Hz|Wh|Pa|Sv|bps))\b")
_ONE_COUNTRY = {"JA": "JP", "SV": "SE", "DA": "DK", "NB": "NO", "NO": "NO"}
_IN_QUOTES = re.compile(r"""" ?([^"]+?) ?"|'(.+)'|「(.+)」""")


def without_markdown(claim: str) -> str:
    """On one line. The cells of a row keep a pipe between them, and struck words keep their marks."""
    lines = []
    for line in claim.splitlines():
        if line := normalise(line):
            if "|" not in line:
                lines.append(_BLOCK_MARK.sub("", line))
            elif not _RULE.fullmatch(line):
                lines.append(" | ".join(cell.strip() for cell in line.strip("|").split("|")))
    text = _CODE_OR_LINK.sub(r"\1\2", " ".join(lines))
    for _ in range(_DEEPEST_EMPHASIS):
        text = _EMPHASIS.sub(r"\2\4", text)
    return _REFERENCES.sub("", _ESCAPE.sub(r"\1", text))


def without_introduction(claim: str) -> str:
    """Without "The page says" and the like, and without quotation marks around all of it."""
    rest = _INTRODUCTION.sub("", claim).strip()
    quoted = _IN_QUOTES.fullmatch(fold(rest).removesuffix("."))
    return "".join(quoted.groups("")) if quoted else rest


@lru_cache(10_000)
def key(words: str, language: str | None) -> str:
    """Equal for two texts that differ only in capitals, typography, and how figures are written."""
    words = " ".join(words.split())
    dates, quantities = figures(words, language)
    spelt = [(*date[:2], date.readings[0]) for date in dates if len(date.readings) == 1 and not date.until]
    spelt += [(*quantity[:2], amount) for quantity in quantities if (amount := _spelt(quantity, language))]
    for start, end, figure in sorted(spelt, reverse=True):
        words = f"{words[:start]}⟨{figure}⟩{words[end:]}"
    parts = _UNIT_SIGN.split(fold(words))
    return "".join(part if n % 2 else part.casefold() for n, part in enumerate(parts)).rstrip(".。 ")


def _spelt(quantity: Quantity, language: str | None) -> str | None:
    """A number with no unit may be a code or a version, so it stays as it is written."""
    if quantity.unit is None or quantity.is_part_of_name or any(len(end) != 1 for end in quantity.ends):
        return None
    unit = next((code for code in _currencies(language) if could_be(quantity.unit.name, code)), None)
    return " ".join([*(f"{end[0].normalize():f}" for end in quantity.ends), unit or quantity.unit.name])


@lru_cache(100)
def _currencies(language: str | None) -> list[str]:
    """Those of the country that a page declares: "$" is USD in en-US, and in plain "en" it is not guessed."""
    own, _, territory = (language or "").upper().partition("-")
    return [*get_territory_currencies(territory or _ONE_COUNTRY.get(own, ""))]

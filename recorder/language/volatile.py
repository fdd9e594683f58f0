"""Parts of a sentence that report on the page itself, and change while what it says does not.

Each needs a label that says what it is. A date or a number with no such label may be a deadline or an amount.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

from recorder.language.dates import dates_and_days_in, weekday_names
from recorder.language.folding import fold

Volatile = Literal["copyright_year", "render_time", "token", "last_updated"]

_LONGEST = 600
_BLANK = "\ue000"
# A label opens the sentence or follows a separator: "Fees will be updated on 1 May" has none.
_OPENING = r"(?:^\W*|[|·•(\[] ?|[.;,] | - )"
_THIS_PAGE = (
    r"(?:(?:this|the|these|cette|diese|esta|questa|deze) )?"
    r"(?:(?:web ?)?(?:page|site)|document|article|content|policy|notice|terms|seite|página|pagina) "
    r"(?:(?:was|were|a été|wurde|fue) )?"
)
_UPDATED = {
    "en": r"(?:date (?:of )?)?(?:last[ -])?(?:updated?|modified|revised|reviewed|edited|changed)"
    r"|(?:date of )?(?:last|latest) (?:revision|review|modification|change|update)",
    "fr": r"(?:date de (?:la )?)?(?:dernière )?(?:mise? à jour|modification|révision)|modifiée?|actualisée?",
    "de": r"(?:zuletzt )?(?:aktualisiert|geändert|bearbeitet)|letzte (?:aktualisierung|änderung)|stand",
    "es": r"(?:fecha de (?:la )?)?última (?:actualización|modificación|revisión)|actualizad[oa]",
    "it": r"ultim[oa] (?:aggiornamento|modifica)|aggiornat[oa]",
    "pt": r"última (?:atualização|modificação)|atualizad[oa]",
    "nl": r"(?:laatst )?(?:bijgewerkt|gewijzigd)|laatste (?:update|wijziging)",
    "pl": r"ostatnia (?:aktualizacja|modyfikacja)",
    "sv": r"senast (?:uppdaterad|ändrad)",
    "ru": r"обновлено|последнее обновление|дата обновления",
    "ja": r"最終更新日?|更新日",
    "zh": r"最[后後]更新(?:日期|时间|時間)?|更新(?:日期|时间|時間)",
    "ko": r"최종 ?(?:수정일?|업데이트)",
}
_RENDERED = {
    "en": r"generated|rendered|retrieved|accessed|cached|served|loaded|printed"
    r"|(?:server|current|local|render|load|generation) (?:date|time)|today is",
    "fr": r"générée?|consultée?|imprimée?|nous sommes",
    "de": r"erzeugt|generiert|abgerufen|gedruckt|serverzeit|heute ist",
    "es": r"generad[oa]|consultad[oa]|hoy es",
    "it": r"generat[oa]|oggi è",
    "pt": r"gerad[oa]",
    "nl": r"gegenereerd",
}
_JOINING_WORDS = r"on|at|in|as of|le|à|en|du|am|um|vom|el|a las|il|al|alle|em|às|op|om|uhr|den"
_ZONES = r"utc|gmt|z|cet|cest|bst|[ecmp][sd]t"
_CLOCK = r"\d\d?[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?(?: ?[+-]\d\d:?\d\d)?"
_DURATION = (
    r"\d+(?:[.,]\d+)? ?(?:[mµ]?s|secs?|(?:milli)?second[eio]?s?|sekunden|segundos)\b"
    r"|(?:(?:with|using) )?\d+ (?:\w+ )?queries\b"
)
_AGE = (
    r"(?:\d+|an?|one) (?:second|sec|minute|min|hour|day|week|month|year)s? ago|just now|yesterday|today"
    r"|il y a (?:\d+|une?) (?:seconde|minute|heure|jour|semaine|moi|an)s?"
    r"|vor (?:\d+|einer|einem) (?:sekunde|minute|stunde|tag|woche|monat|jahr)(?:e?n)?"
    r"|hace (?:\d+|una?) (?:segundo|minuto|hora|día|semana|mes|año)(?:e?s)?"
)
_YEARS = r"(?:19|20)\d\d(?: ?[-,/] ?(?:(?:19|20)?\d\d|present))*(?![\d%]|[.,]\d)"
_COPYRIGHT = r"(?:©|ⓒ|\bcopyright\b(?: \(c\))?)"
_TOKEN_LABEL = (
    r"\b(?:(?:request|trace|ray|session|correlation|visitor|debug|support)[ _-]?(?:id|token)"
    r"|csrf(?:[ _-]?token)?|nonce|build(?: id)?|commit|served by)\b"
)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I)


def _without_copyright_years(sentence: str, language: str | None) -> str:
    # The holder's name may stand between the sign and the year, but a clause may not.
    holder = r"(?:[\w&.,'-]+ ){0,6}?(?:[-|] )?"
    sentence = _pattern(rf"({_COPYRIGHT}:? ?|[©ⓒ] ?{holder}){_YEARS}").sub(rf"\1{_BLANK}", sentence)
    rights = r"all rights reserved|tous droits réservés|alle rechte vorbehalten"
    return _pattern(rf"\b{_YEARS}(?=[ .,-]*(?:[©ⓒ]|{rights}))").sub(_BLANK, sentence)


def _without_tokens(sentence: str, language: str | None) -> str:
    token = r"(?=[\w.+/=-]*\d)[a-z\d][\w.+/=-]{4,}[\w=]"
    return _pattern(rf"{_OPENING}(?:\w+ ){{0,3}}({_TOKEN_LABEL})[ :=#]+{token}").sub(
        lambda found: sentence[found.start() : found.end(1)] + _BLANK, sentence
    )


def _end_of_moment(sentence: str, start: int, language: str | None, may_be_duration: bool) -> int:
    """Where the date, time or age that begins at `start` ends. `start` if none begins there."""
    rest = sentence[start:]
    dates = {date.start: date.end for date in dates_and_days_in(rest, language)}
    weekdays = [*weekday_names("en"), *weekday_names("en", "abbreviated"), *weekday_names(language)]
    filler = _pattern(rf"[\s:：,@-]+|by{_BLANK}|(?:{_JOINING_WORDS}|{'|'.join(map(re.escape, weekdays))})\b")
    reading = _pattern(rf"{_CLOCK}|{_AGE}|(?:{_ZONES}|uhr)\b" + (f"|{_DURATION}" if may_be_duration else ""))
    position = end = 0
    while position < len(rest):
        if position in dates:
            position = end = dates[position]
        elif found := reading.match(rest, position):
            position = end = found.end()
        elif found := filler.match(rest, position):
            position = found.end()
        else:
            break
    return start + end


def _without_moments(sentence: str, label: str, language: str | None, may_be_duration: bool) -> str:
    """Blanks the moment after each label, if it ends its clause: "Updated 1 May fees apply" is kept."""
    for found in reversed([*_pattern(rf"{_OPENING}(?:{_THIS_PAGE})?(?:{label})").finditer(sentence)]):
        end = _end_of_moment(sentence, found.end(), language, may_be_duration)
        if end > found.end() and _pattern(r"\W*$| ?[|·•)\].;,]| - | (?:by|par|von|por) ").match(
            sentence, end
        ):
            sentence = sentence[: found.end()] + _BLANK + sentence[end:]
    return sentence


def _without_render_times(sentence: str, language: str | None) -> str:
    if _pattern(rf"\W*(?:(?:posted|published) )?(?:{_AGE})\W*").fullmatch(sentence):
        return _pattern(_AGE).sub(_BLANK, sentence)
    # "Served in 30 seconds" may be a promise, so these words need the page as their subject.
    if _pattern(r"\W*(?:served|loaded|printed)\b").match(sentence):
        return sentence
    return _without_moments(sentence, "|".join(_RENDERED.values()), language, may_be_duration=True)


def _without_update_dates(sentence: str, language: str | None) -> str:
    return _without_moments(sentence, "|".join(_UPDATED.values()), language, may_be_duration=False)


_BLANKERS: dict[Volatile, Callable[[str, str | None], str]] = {
    "copyright_year": _without_copyright_years,
    "token": _without_tokens,
    "render_time": _without_render_times,
    "last_updated": _without_update_dates,
}


def volatile_difference(old: str, new: str, language: str | None = None) -> Volatile | None:
    """The kind of volatile part in which alone two sentences differ. None for any other pair.

    Where several kinds differ, it is the one that says most: a last-updated date before any other.
    """
    old, new = (" ".join(fold(sentence).split()) for sentence in (old, new))
    if old == new or max(len(old), len(new)) > _LONGEST:
        return None
    for kind, blank in _BLANKERS.items():
        old, new = blank(old, language), blank(new, language)
        if old == new:
            return kind
    return None


def volatile_line(sentence: str, language: str | None = None) -> Volatile | None:
    """The kind of a sentence that is nothing but a label and its volatile value, as "Updated 1 May 2026"."""
    sentence = " ".join(fold(sentence).split())
    if len(sentence) > _LONGEST:
        return None
    labels: dict[Volatile, str] = {
        "token": rf"(?:\w+ ){{0,3}}{_TOKEN_LABEL}",
        "render_time": "|".join([*_RENDERED.values(), "(?:posted|published) ", ""]),
        "last_updated": "|".join(_UPDATED.values()),
    }
    for kind, label in labels.items():
        line = _pattern(rf"\W*(?:{_THIS_PAGE})?(?:{label}){_BLANK}\W*")
        if line.fullmatch(_BLANKERS[kind](sentence, language)):
            return kind
    return None

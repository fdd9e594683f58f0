"""Which differences are noise, and which matter most."""

import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

from recorder.language.dates import month_names, weekday_names
from recorder.language.negation import NEGATION, OBLIGATION, RESTRICTION
from recorder.language.numerals import HAN_NUMERAL, NUMBER_WORDS
from recorder.language.units import vocabulary
from recorder.model.passage import Edit
from recorder.model.url_secrets import without_secrets

_VOLATILE = re.compile(
    r"\b(?:generated|rendered|retrieved|accessed|cached|page "
    r"(?:served|loaded|printed)|générée|erzeugt|generiert)\b"
    r"|\b(?:server|current|render|load|generation) time\b|\btoday is\b|\b(?:request|trace|ray|session) id\b"
    r"|\bago\W*$|\b(?:views|likes|shares)\W*$",
    re.I,
)
# With any other word in it, the line may be saying something.
_AROUND_A_CLOCK = frozenset(
    "this the page was last on at in by of date time and s ms second seconds minute minutes hour hours days "
    "utc gmt cet cest bst est edt posted updated le à en seite am um uhr".split()
)
_DOCUMENT = re.compile(
    r"\.(?:pdf|docx?|xlsx?|od[tsp]|rtf|csv|zip)\b|\b(?:forms?|formulaire|formular\w*|download)\b", re.I
)
_ROTATING_NAME = re.compile(
    (
        r"utm_.*|.*(?:token|session|sid|nonce|csrf|signature|clid|hash|expires?|cache)"
        r".*|sig|ts?|_.*|cb|ref|x-amz-.*|itok|timestamp"
    ),
    re.I,
)


def _calendar_names() -> list[str]:
    months = [name for language in ("en", "fr", "de", "es") for name in month_names(language).values()]
    return [*months, *weekday_names("en")]


@cache
def _date_pattern() -> re.Pattern[str]:
    """Looser than `dates_in`, since "March" turned into "April" is a change of date too."""
    day_before = r"\b\d\d?(?:st|nd|rd|th|er|\.)? (?:de |of )?"
    day_after = r" \d\d?(?:st|nd|rd|th)?\b"
    year = r",? (?:de )?(?:19|20)\d\d\b"
    in_words = rf"(?:{day_before})?\b(?:{'|'.join(_calendar_names())})\b(?:{day_after})?(?:{year})?"
    return re.compile(rf"{in_words}|\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{2,4}}", re.I)


@cache
def _clock_reading_pattern() -> re.Pattern[str]:
    """The parts of a time or a counter that differ from one load of a page to the next."""
    beginnings = "|".join(name[:3] for name in _calendar_names())
    return re.compile(rf"[\w:.-]*\d[\w:.-]*|\b(?:{beginnings})[a-zé]*\b|\b[ap]m\b", re.I)


@cache
def _amount_pattern() -> re.Pattern[str]:
    """A digit, a number in words, a magnitude or a unit."""
    known = vocabulary("en")
    in_words = "|".join([*NUMBER_WORDS, "hundred", "half", "free"])
    named = rf"(?:(?<![^\W\d_])|(?!\w))(?:{known.any_unit.pattern}|{known.magnitude.pattern})"
    return re.compile(rf"\d|{HAN_NUMERAL}|\b(?i:{in_words})\b|{named}")


def is_clock_or_counter(old: str, new: str) -> bool:
    """Whether both lines report on the page's own rendering, and differ only in their figures."""
    if not (_VOLATILE.search(old) and _VOLATILE.search(new)):
        return False
    rest = _clock_reading_pattern().sub("", f"{_VOLATILE.sub('', old)} {_VOLATILE.sub('', new)}")
    return _AROUND_A_CLOCK.issuperset(re.findall(r"\w+", rest.lower()))


def _dates(sentence: str) -> list[str]:
    return [date for date in _date_pattern().findall(sentence) if date != "may"]


def _amounts(sentence: str) -> list[str]:
    return _amount_pattern().findall(_date_pattern().sub("", sentence))


def impact(difference: Sequence[Edit], old: str, new: str, is_row: bool) -> tuple[str, ...]:
    """The kinds of high-impact change that the edit from `old` to `new` is."""
    edited = " ".join(edit.text for edit in difference if edit.op != "same")
    kinds = {
        "amount": _amount_pattern().search(edited) and _amounts(old) != _amounts(new),
        "date": _dates(old) != _dates(new),
        "negation": any(words.search(edited) for words in (NEGATION, OBLIGATION, RESTRICTION)),
        "table cell": is_row,
    }
    return tuple(kind for kind, found in kinds.items() if found)


def document_link(words: str, href: str) -> str | None:
    """Where a link to a form or document leads, without the tokens that rotate. None for other links."""
    try:
        parts = urlsplit(without_secrets(href.strip()))
    except ValueError:
        return None
    if not (_DOCUMENT.search(parts.path) or _DOCUMENT.search(words)):
        return None
    query = sorted(pair for pair in parse_qsl(parts.query) if not _ROTATING_NAME.fullmatch(pair[0]))
    return parts._replace(path=parts.path.partition(";")[0], query=urlencode(query), fragment="").geturl()

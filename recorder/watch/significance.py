"""Which differences are noise, and which matter most."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode, urlsplit

from recorder.model.passage import Edit

_MONTHS = (
    "january february march april may june july august september october november december "
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre "
    "januar februar märz juni juli oktober dezember enero febrero marzo abril mayo junio julio agosto "
    "septiembre octubre noviembre diciembre monday tuesday wednesday thursday friday saturday sunday"
).split()
_DATE = re.compile(
    rf"(?:\b\d\d?(?:st|nd|rd|th|er|\.)? (?:de |of )?)?\b(?:{'|'.join(_MONTHS)})\b(?: "
    r"\d\d?(?:st|nd|rd|th)?\b)?"
    r"(?:,? (?:de )?(?:19|20)\d\d\b)?|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}",
    re.I,
)
_AMOUNT = re.compile(
    r"[\d%$€£¥₱₹〇一二三四五六七八九十百千万]|\b(?:free|zero|one|two|three|four|five|six|seven|eight|nine|ten|twelve"
    r"|\w+teen|twenty|thirty|forty|fifty|sixty|ninety|hundred|thousand|million|half|euros?|dollars?|pounds?"
    r"|hours?|days?|weeks?|months?|years?)\b",
    re.I,
)
_NEGATION = re.compile(
    r"\b(?:not?|never|none|nor|cannot|without|unless|except|only|must|may|shall|optional|required|ineligible"
    r"|ne|pas|jamais|aucune?|sans|nicht|kein\w*|nie|ohne|nunca|sin|não|non|niet|geen|не|нет)"
    r"\b|n['’]t\b|[不未無无]|ない|ません",
    re.I,
)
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
_VARYING = re.compile(
    rf"[\w:.-]*\d[\w:.-]*|\b(?:{'|'.join(month[:3] for month in _MONTHS)})[a-zé]*\b|\b[ap]m\b", re.I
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


def is_clock_or_counter(old: str, new: str) -> bool:
    """A line that reports on the page's own rendering, and differs only in its figures."""
    if not (_VOLATILE.search(old) and _VOLATILE.search(new)):
        return False
    return {
        *re.findall(
            r"\w+", _VARYING.sub("", " ".join(_VOLATILE.sub("", side) for side in (old, new))).lower()
        )
    } <= _AROUND_A_CLOCK


def _dates(sentence: str) -> list[str]:
    return [date for date in _DATE.findall(sentence) if date != "may"]


def impact(difference: Sequence[Edit], old: str, new: str, is_row: bool) -> tuple[str, ...]:
    words = " ".join(edit.text for edit in difference if edit.op != "same")
    old_rest, new_rest = (_AMOUNT.findall(_DATE.sub("", side)) for side in (old, new))
    kinds = {
        "amount": _AMOUNT.search(words) and old_rest != new_rest,
        "date": _dates(old) != _dates(new),
        "negation": _NEGATION.search(words),
        "table cell": is_row,
    }
    return tuple(kind for kind, found in kinds.items() if found)


def document_link(words: str, href: str) -> str | None:
    """Where a link to a form or document leads, without the tokens that rotate. None for other links."""
    try:
        parts = urlsplit(href.strip())
    except ValueError:
        return None
    if not (_DOCUMENT.search(parts.path) or _DOCUMENT.search(words)):
        return None
    query = sorted(pair for pair in parse_qsl(parts.query) if not _ROTATING_NAME.fullmatch(pair[0]))
    return parts._replace(path=parts.path.partition(";")[0], query=urlencode(query), fragment="").geturl()

"""The publication day that htmldate finds, held against what the page shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from recorder.dating.document import Document
from recorder.dating.signal import Signal, SignalSource, day_of

# htmldate falls back on a picture's folder and on the copyright year, neither of which dates the page.
_MISLEADING = "meta[property='og:image'], meta[itemprop='copyrightYear' i]"
_NO_MARKUP = "<html><head></head><body></body></html>"


def library_signals(
    document: Document | None, url: str, retrieved: datetime, others: Sequence[Signal]
) -> Iterator[Signal]:
    """`others` are all the dates that the page's metadata and text give, with its events."""
    day = _find(document, url, retrieved, extensive=False)
    datelines = {day_of(other.readings[0]) for other in others if other.is_dateline}
    # Its extensive search finds some date on any page, so that only confirms a page's one dateline.
    if not day and len(datelines) == 1 and all(other.role == "event" for other in others):
        day = _find(document, url, retrieved, extensive=True)
        day = day if day in datelines else None
    if not day:
        return
    same = [other for other in others if other.allows(day)]
    if any(other.source == SignalSource.METADATA or other.doubt for other in same):
        return  # it has only read what is listed already
    # It does not read labels, so it takes a deadline or the day of a meeting as readily as a byline.
    plain = [s for s in same if (s.role != "event" or s.is_dateline) and s.precision != "month"]
    is_declared = _is_declared(day, document, url)
    if same and not plain and not is_declared:
        return
    signal = Signal("published", SignalSource.LIBRARY, "htmldate", (day,), "day")
    if shown := next((other for other in plain if other.role != "updated"), None):
        # Where the page leaves open which is the day and which the month, it only guesses.
        readings = shown.readings if len(shown.readings) > 1 else (day,)
        signal = replace(signal, span=shown.span, readings=readings)
    elif not is_declared:
        signal = replace(signal, is_unconfirmed=True).noting("no line, meta tag or address gives this day")
    yield signal


def _is_declared(day: str, document: Document | None, url: str) -> bool:
    """Whether the day is in a meta tag, or opens a segment of the address. A slug tells of an event."""
    places = [url]
    if document:
        places += (value for values in document.meta.values() for value in values)
        places += (link.attributes.get("href") or "" for link in document.tree.css("link[rel=canonical]"))
    year, month, number = map(int, day.split("-"))
    return any(re.search(rf"(?:^|/){year}\D?0?{month}\D?0?{number}(?!\d)", place) for place in places)


def _find(document: Document | None, url: str, retrieved: datetime, extensive: bool) -> str | None:
    from htmldate import find_date

    for node in document.tree.css(_MISLEADING) if document else ():
        node.decompose()
    has_canonical_url = bool(document and document.tree.css_first("link[rel=canonical]"))
    # It must be given markup: htmldate downloads a text that is only an address.
    return find_date(
        (document and document.tree.html) or _NO_MARKUP,
        url=None if has_canonical_url else url.partition("?")[0],
        original_date=True,
        extensive_search=extensive,
        max_date=retrieved.replace(tzinfo=None) + timedelta(days=1),
    )

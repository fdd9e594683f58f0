"""From a page's text, markup, address and headers to its dates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from recorder.dating.document import Document
from recorder.dating.headers import ECHO, ECHOES, header_signals
from recorder.dating.headline import byline_area, opening
from recorder.dating.library import library_signals
from recorder.dating.metadata import announces_event, metadata_signals, time_elements
from recorder.dating.signal import UNLABELLED, Signal, SignalSource, day_of, earliest, instant, latest
from recorder.dating.visible import VisibleDates
from recorder.dating.weigh import ChosenSignal, publication, update
from recorder.language.locales import locale_of
from recorder.model.dates import Dates, PageDate
from recorder.model.records import Headers, header
from recorder.model.text import Block

MAX_EVENTS = 100
MAX_SIGNALS = 100
_FUTURE = "it is later than the retrieval"
_TODAY = "it is the day of the retrieval and has no label, as on a masthead"


@dataclass(frozen=True)
class Observed:
    capture_id: str
    url: str
    retrieved: datetime
    text: str = ""
    blocks: Sequence[Block] = ()
    text_id: str | None = None
    language: str | None = None
    html: str | None = None
    headers: Headers = ()


def _language(page: Observed, document: Document | None) -> str | None:
    in_meta = (
        document.first_meta("content-language", "og:locale", "dc.language", "language") if document else None
    )
    tags = (page.language, in_meta, header(page.headers, "content-language"))
    return next((tag for tag in tags if locale_of(tag) and "," not in str(tag)), None)


def _signals(page: Observed) -> list[Signal]:
    document = Document(page.html) if page.html else None
    own = [_doubted(signal, page.retrieved) for signal in _own_signals(page, document)]
    others = (*library_signals(document, page.url, page.retrieved, own), *header_signals(page.headers))
    return own + [_doubted(signal, page.retrieved) for signal in others]


def _own_signals(page: Observed, document: Document | None) -> Iterator[Signal]:
    language = _language(page, document)
    if document is None:
        visible = VisibleDates(page.text, page.blocks, language, opening(page.text), None, {})
        yield from visible.signals(page.retrieved)
        return
    yield from metadata_signals(document, language)
    byline, marked = byline_area(page.text, page.blocks, document.title), time_elements(document, language)
    visible = VisibleDates(page.text, page.blocks, language, byline, document, marked)
    for signal in visible.signals(page.retrieved):
        if (signal.source == SignalSource.BYLINE or signal.is_dateline) and announces_event(document, signal):
            signal = replace(
                signal, role="event", source=SignalSource.PROSE, name="main text", is_dateline=False
            )
        is_clock = document.prints_own_clock and _is_today(signal, page.retrieved)
        yield replace(signal, doubt=ECHOES) if is_clock else signal


def _is_today(signal: Signal, retrieved: datetime) -> bool:
    return any(
        earliest(day_of(reading)) <= retrieved <= latest(day_of(reading)) for reading in signal.readings
    )


def _doubted(signal: Signal, retrieved: datetime) -> Signal:
    # A time without a zone is compared as UTC here: a clock in another zone cannot be told from an edit.
    moments = (instant(r) or instant(f"{r}Z") for r in signal.readings if signal.precision == "minute")
    if signal.doubt:
        return signal
    if signal.role != "event" and any(moment and abs(moment - retrieved) <= ECHO for moment in moments):
        return replace(signal, doubt=ECHOES)
    if all(earliest(reading) > retrieved for reading in signal.readings):
        return replace(signal, doubt=_FUTURE)
    if signal.source in UNLABELLED and _is_today(signal, retrieved):
        return replace(signal, doubt=_TODAY)
    return signal


def _with_todays_byline(signals: list[Signal]) -> list[Signal]:
    """Trusts an unlabelled date of today, if the page also says outright that it was published today."""
    stated = [signal for signal in signals if signal.role == "published" and not signal.doubt]
    return [
        replace(signal, doubt=None)
        if signal.doubt == _TODAY and any(other.allows(signal.readings[0]) for other in stated)
        else signal
        for signal in signals
    ]


def _page_dates(signal: Signal, page: Observed) -> Iterator[PageDate]:
    """A signal as the dates that are reported, one for each of its readings."""
    notes = [*signal.notes, *filter(None, [signal.doubt])]
    if len(signal.readings) > 1:
        notes.append(f"it can be read as {' or '.join(signal.readings)}")
    if signal.source == SignalSource.RELATIVE:
        notes.append("it is counted back from the retrieval time")
    if signal.source in UNLABELLED:
        notes.append("the page does not say that this is when it was published")
    start, end = signal.span or (None, None)
    for reading in signal.readings:
        lacks_zone = signal.precision == "minute" and not instant(reading)
        zone_notes = ["no time zone is stated; UTC is assumed"] if lacks_zone else []
        yield PageDate(
            value=f"{reading}+00:00" if lacks_zone else reading,
            role=signal.role,
            signal=signal.name,
            precision=signal.precision,
            approximate=signal.source == SignalSource.RELATIVE,
            reliable=not (signal.doubt or signal.is_unconfirmed) and len(signal.readings) == 1,
            notes=(*notes, *zone_notes),
            text_id=page.text_id if signal.span else None,
            start=start,
            end=end,
            exact=page.text[start:end] if signal.span else None,
        )


def dates_of(page: Observed) -> Dates:
    found = _signals(page)
    signals = _with_todays_byline([signal for signal in found if signal.role != "event"])
    sound = [signal for signal in signals if not signal.doubt]
    # A future date is reported, as unreliable, only if the page says outright what it is and has no other.
    stated = (SignalSource.METADATA, SignalSource.LABELLED_LINE)
    future = [
        signal
        for signal in signals
        if signal.doubt == _FUTURE and signal.source in stated and all(s.role != signal.role for s in sound)
    ]
    published = publication(sound + future)
    updated = update(sound + future, published.signal if published.signal in sound or not future else None)

    def reported(choice: ChosenSignal) -> PageDate | None:
        return next(_page_dates(choice.signal, page)) if choice.signal else None

    events = [date for signal in found if signal.role == "event" for date in _page_dates(signal, page)]
    notes = [why for why in (published.why_none, updated.why_none) if why]
    if len(events) > MAX_EVENTS:
        notes.append(f"Only the first {MAX_EVENTS} dates of the text are listed.")
    return Dates(
        capture_id=page.capture_id,
        url=page.url,
        published=reported(published),
        updated=reported(updated),
        retrieved=page.retrieved,
        events=tuple(events[:MAX_EVENTS]),
        signals=tuple(date for signal in signals[:MAX_SIGNALS] for date in _page_dates(signal, page)),
        notes=tuple(notes),
    )

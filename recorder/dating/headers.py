"""The date in a server's Last-Modified header."""

import re
from collections.abc import Iterator
from datetime import timedelta

from recorder.dating.signal import Signal, SignalSource, instant
from recorder.language.dates import dates_in
from recorder.model.records import Headers, header

ECHO = timedelta(minutes=2)
ECHOES = "it only echoes the time of the response"


def header_signals(headers: Headers) -> Iterator[Signal]:
    sent = [instant(written.readings[0]) for written in dates_in(header(headers, "date") or "", "en")]
    age = re.fullmatch(r"[0-9]{1,9}", header(headers, "age") or "")
    if age:  # a cache may date its reply anew, long after the origin made the page
        sent += [moment - timedelta(seconds=int(age[0])) for moment in sent if moment]
    for written in dates_in(header(headers, "last-modified") or "", "en")[:1]:
        modified = instant(written.readings[0])
        if modified and modified.year > 1990:  # builds often reset file times
            echoes = any(moment and abs(moment - modified) <= ECHO for moment in sent)
            yield Signal(
                "updated",
                SignalSource.HEADER,
                "HTTP Last-Modified",
                written.readings,
                written.precision,
                doubt=ECHOES if echoes else None,
                notes=("a server also sets this when it rebuilds or copies a page",),
            )

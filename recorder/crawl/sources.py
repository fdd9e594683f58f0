"""Reads the lists and sitemaps that a batch is given: files, standard input and URLs."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from recorder.capture.http.guard import Zone
from recorder.capture.pool.engine import Engine
from recorder.capture.pool.workers import Captured
from recorder.capture.secrets.redaction import Redactor
from recorder.crawl.files import file_request, served_body, why_unread
from recorder.crawl.links import has_secret
from recorder.crawl.listing import MAX_PAGES, MAX_PROBLEMS, Listing
from recorder.crawl.lists import read_list, read_workbook_list
from recorder.crawl.logins import Logins
from recorder.crawl.sitemaps import is_markup, read_sitemap
from recorder.files.workbooks import is_packed
from recorder.model.errors import InputError, LimitError
from recorder.model.profile import Profile
from recorder.model.urls import normalise, without_userinfo
from recorder.text.served import decode

# As much as the sitemap protocol allows.
MAX_LIST_BYTES = 50 << 20
MAX_SITEMAPS = 1000
MAX_NESTING = 3
MAX_FETCHED_BYTES = 1_000_000_000
_FETCHED_AT_ONCE = 4


def listing_of(data: bytes, source: str, content_type: str | None = None) -> Listing:
    """Reads a list or a sitemap. The content tells its format, whatever its name."""
    return _read(_unpacked(data, source), source, content_type)


def _unpacked(data: bytes, source: str) -> bytes:
    if data.startswith(b"\x1f\x8b") and len(data) <= MAX_LIST_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_LIST_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{source} is a gzip file that is damaged or cut short.") from None
    if len(data) > MAX_LIST_BYTES:
        raise LimitError(f"{source} holds more than {MAX_LIST_BYTES:,} bytes.")
    return data


def _read(data: bytes, source: str, content_type: str | None) -> Listing:
    if is_packed(data):
        return read_workbook_list(data, source)
    text = decode(data, content_type).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise InputError(f"{source} is not plain text. Save it as text or CSV, in UTF-8.")
    return (read_sitemap if is_markup(text) else read_list)(text, source)


def read_local(sources: Iterable[str | Path]) -> Listing:
    """What the user's own files name. A source that is a URL is left among the sitemaps, to be fetched."""
    whole = Listing("The batch")
    for source in sources:
        if isinstance(source, str) and re.match(r"\s*https?://", source, re.I):
            normalise(source)
            whole.add(source, is_sitemap=True)
            continue
        name = "standard input" if source == "-" else str(source)
        try:
            if source == "-":
                data = sys.stdin.buffer.read(MAX_LIST_BYTES + 1)
            else:
                with Path(source).expanduser().open("rb") as file:
                    data = file.read(MAX_LIST_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        listing = listing_of(data, name)
        for url in listing.pages:
            whole.add(url)
        whole.sitemaps += listing.sitemaps
        whole.problems += listing.problems
    return whole


@dataclass
class SitemapPages:
    pages: dict[str, Zone] = field(default_factory=dict)
    """Each page, with the reach of the sitemap that named it."""
    problems: list[str] = field(default_factory=list)


class SitemapFetcher:
    """Reads lists from servers. What a server names gets no more reach than that server has."""

    def __init__(self, engine: Engine, profile: Profile, logins: Logins) -> None:
        self._engine, self._profile, self._logins = engine, profile, logins
        self._result, self._bytes = SitemapPages(), 0
        self._known: dict[str, Zone | None] = {}

    def run(self, sitemaps: Iterable[str]) -> SitemapPages:
        self._known = dict.fromkeys(map(normalise, sitemaps))
        read = 0
        for _ in range(MAX_NESTING + 1):
            if len(self._known) > MAX_SITEMAPS:
                raise LimitError(f"There are more than {MAX_SITEMAPS:,} sitemaps. Capture them in parts.")
            level, read = list(self._known)[read:], len(self._known)
            for start in range(0, len(level), _FETCHED_AT_ONCE):
                self._fetch(level[start : start + _FETCHED_AT_ONCE])
        for url in list(self._known)[read:]:
            self._report(f"{url} was not read: it is more than {MAX_NESTING} sitemap indexes deep.")
        return self._result

    def _report(self, problem: str) -> None:
        self._result.problems.append(Redactor().prose(problem))
        if len(self._result.problems) > 10 * MAX_PROBLEMS:
            raise LimitError(
                f"The sitemaps have over {10 * MAX_PROBLEMS:,} faults. {self._result.problems[0]}"
            )

    def _fetch(self, urls: list[str]) -> None:
        requests = [
            file_request(self._logins.applied(url), self._profile, self._known[url], MAX_LIST_BYTES)
            for url in urls
        ]
        drafts = {position: draft for batch in self._engine.run(requests) for position, draft in batch}
        for _, draft in sorted(drafts.items()):
            try:
                listing = self._listing(draft)
            except InputError as error:
                self._report(str(error))
            else:
                self._take(listing, draft.reach)
            if self._bytes > MAX_FETCHED_BYTES or len(self._result.pages) > MAX_PAGES:
                raise LimitError(
                    f"The sitemaps hold more than {MAX_PAGES:,} pages or {MAX_FETCHED_BYTES:,} bytes. "
                    "Capture them in parts."
                )

    def _listing(self, draft: Captured) -> Listing:
        fetch, source = draft.entry.evidence.get("http_fetch"), draft.entry.url
        self._bytes += sum(len(record.payload) for record in draft.records if record.type == "response")
        if not fetch or not fetch.http or fetch.http.status != 200 or fetch.truncated or fetch.blocked:
            raise InputError(f"Cannot read {source}: {why_unread(draft)}.")
        data = _unpacked(served_body(draft, MAX_LIST_BYTES), source)
        self._bytes += len(data)
        if not data.strip():
            raise InputError(f"{source} is empty.")
        return _read(data, source, fetch.http.content_type)

    def _take(self, listing: Listing, reach: Zone) -> None:
        for problem in listing.problems:
            self._report(problem)
        for urls, known in ((listing.pages, self._result.pages), (listing.sitemaps, self._known)):
            for url in (without_userinfo(normalise(typed)) for typed in urls):
                if has_secret(url):
                    shown = Redactor().url(url)[:200]
                    self._report(f"{listing.source} names {shown}, which holds a password or a token.")
                else:
                    known.setdefault(url, reach)

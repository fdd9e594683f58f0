"""Sitemaps and sitemap indexes, by the protocol of sitemaps.org."""

import re
from xml.parsers import expat

from recorder.crawl.listing import MAX_PAGES, Listing
from recorder.model.errors import InputError, LimitError
from recorder.model.urls import normalise

MAX_DEPTH = 20
MAX_ELEMENTS = 10 * MAX_PAGES
_ITEMS = {"urlset": "url", "sitemapindex": "sitemap"}
# Generators put blank lines before the declaration, and leave the & of a query as it is.
_DECLARATION = re.compile(r"\A(\s*+)<\?xml\s[^>]*>")
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\d+;|#x[\da-fA-F]+;|(?:amp|lt|gt|quot|apos);)", re.S
)


def is_markup(text: str) -> bool:
    return bool(re.match(r"\s*+<(?![a-z]+://)[?!a-z]", text, re.I))


def read_sitemap(text: str, source: str) -> Listing:
    if text.count("<") > 2 * MAX_ELEMENTS:
        raise LimitError(f"{source} has more than {MAX_ELEMENTS:,} elements.")
    if re.match(r"\s*+<!doctype html", text, re.I):  # in lower case, it is not even XML
        raise InputError(f"{source} is a web page, not a sitemap or a list of URLs.")
    text = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    reader = _SitemapParser(Listing(source))
    try:
        reader.parser.Parse(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text), True)
    except expat.ExpatError as error:
        problem = f"it is not valid XML ({expat.ErrorString(error.code)}), so nothing after this was read."
        reader.listing.report_line(error.lineno, problem)
    return reader.listing


class _SitemapParser:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.parser = parser = expat.ParserCreate()
        self._path: list[str] = []
        self._item = self._location = ""
        self._pieces: list[str] | None = None
        self._line, self._has_location = 0, False
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._text, self._doctype

    def _doctype(self, name: str, _system: str | None, _public: str | None, has_declarations: int) -> None:
        self._require_root(name)
        if has_declarations:  # entities could expand without bound, or name a file
            raise InputError(f"{self.listing.source} declares its own entities, which no sitemap may.")

    def _require_root(self, name: str) -> None:
        prefix, colon, local = name.rpartition(":")
        if local not in _ITEMS:
            raise InputError(f"{self.listing.source} starts with <{local[:40]}>, so it is not a sitemap.")
        # With the root's own prefix, which leaves out the <image:loc> of an extension.
        self._item, self._location = prefix + colon + _ITEMS[local], f"{prefix}{colon}loc"

    def _start(self, name: str, _attributes: object) -> None:
        self._path.append(name)
        if len(self._path) == 1:
            self._require_root(name)
        elif len(self._path) > MAX_DEPTH:
            raise LimitError(f"{self.listing.source} is nested more than {MAX_DEPTH} elements deep.")
        elif len(self._path) == 2:
            self._line, self._has_location = self.parser.CurrentLineNumber, False
        elif self._path[1:] == [self._item, self._location]:
            self._line, self._pieces, self._has_location = self.parser.CurrentLineNumber, [], True

    def _text(self, text: str) -> None:
        if self._pieces is not None:
            self._pieces.append(text)

    def _end(self, name: str) -> None:
        if len(self._path) == 3 and self._pieces is not None:
            self._add("".join(self._pieces).strip())
            self._pieces = None
        elif len(self._path) == 2 and not self._has_location:
            self.listing.report_line(self._line, f"<{name[:40]}> is not a <{self._item}> with a <loc>.")
        self._path.pop()

    def _add(self, location: str) -> None:
        try:
            normalise(location)
            if not re.match("https?://", location, re.I) or "\ufffd" in location:
                raise InputError(
                    "a sitemap's address must be valid text that starts with http:// or https://."
                )
        except InputError as error:
            self.listing.report_line(self._line, error)
        else:
            self.listing.add(location, is_sitemap=self._item.endswith("sitemap"))

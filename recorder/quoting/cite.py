"""From a quote, a chunk or a CSS selector to a passage."""

from collections.abc import Mapping
from dataclasses import dataclass

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import attach
from recorder.anchors.locate import Span, context, find, nearest
from recorder.history.shows import Shows, evidence_shows, what_stood_in
from recorder.language.normalise import normalise
from recorder.model.advice import advice
from recorder.model.base import Mode, new_id
from recorder.model.errors import AmbiguousQuoteError, InputError, LimitError, QuoteNotFoundError
from recorder.model.evidence import Capture, Evidence, EvidenceMode
from recorder.model.passage import HOLDING, Passage
from recorder.model.text import Chunk, Text
from recorder.quoting.anchoring import TEXT_MODES, Attacher, Place, view_of, visibility_notes
from recorder.quoting.content import markup
from recorder.text.context.parts import context_of
from recorder.text.html.markup import select
from recorder.text.page import PageText

MAX_QUOTE_LENGTH = 100_000
_PLACES_LISTED = 10


@dataclass(frozen=True)
class Wanted:
    quote: str | None = None
    prefix: str = ""
    suffix: str = ""
    selector: str | None = None
    occurrence: int | None = None


class Citer:
    """Cites from what a reference names: a capture, one evidence or text of it, or one chunk."""

    def __init__(self, attacher: Attacher, reference: str) -> None:
        self._attacher, self._catalogue = attacher, attacher.catalogue
        named = self._catalogue.readable(reference)
        self.capture = named if isinstance(named, Capture) else self._catalogue.capture(reference)
        evidence_id = named.evidence_id if isinstance(named, Evidence | Text | Chunk) else ""
        self._view: Mapping[EvidenceMode, Evidence] = view_of(self.capture, evidence_id)
        self._texts = attacher.texts(self._view)
        self._chunk = named if isinstance(named, Chunk) else None
        own = [mode for mode, text in self._texts.items() if text.evidence_id == evidence_id]
        exact_text = self._catalogue.get(named.text_id) if isinstance(named, Chunk) else named
        if own and isinstance(exact_text, Text):
            self._texts[own[0]] = exact_text
        self.sources = {mode: self._texts[mode] for mode in own or TEXT_MODES if mode in self._texts}
        """The texts a quote may be taken from, best first."""
        self._documents = () if evidence_id else self.capture.documents

    def cite(self, wanted: Wanted) -> Passage:
        if wanted.quote is None and not (wanted.selector or self._chunk):
            raise InputError("Say what to cite: a quote, a chunk's ID or a CSS selector.")
        if wanted.quote is not None and not normalise(wanted.quote):
            raise InputError("The quote is empty.")
        if len(wanted.quote or "") > MAX_QUOTE_LENGTH:
            raise LimitError(f"A quote may have at most {MAX_QUOTE_LENGTH:,} characters.")
        if self._may_be_a_viewers_copy(wanted) and (in_document := self._document_that_has(wanted)):
            return in_document.cite(wanted)
        for mode, text in self.sources.items():
            if spans := self._spans(wanted, mode, text):
                return self.passage(Place(mode, text, _choose(self._catalogue.page(text), spans, wanted)))
        if in_document := self._document_that_has(wanted):
            return in_document.cite(wanted)
        raise QuoteNotFoundError(self.why_absent(wanted))

    def _may_be_a_viewers_copy(self, wanted: Wanted) -> bool:
        """pdf.js lays a file's words over its drawing of them. The file itself is the better evidence."""
        if not self._documents or "rendered_dom" not in self._view:
            return False
        served = self.sources.get("http_fetch")
        if served and self._spans(wanted, "http_fetch", served):
            return False
        return "textLayer" in (markup(self._catalogue.store, self._view["rendered_dom"]) or "")

    def _document_that_has(self, wanted: Wanted) -> "Citer | None":
        """Words that the page itself lacks may be in a document that it embeds or links to."""
        holders = []
        for document in () if wanted.selector else self._documents:
            for evidence in document.view.values():
                citer = Citer(self._attacher, evidence.evidence_id)
                if any(citer._spans(wanted, mode, text) for mode, text in citer.sources.items()):
                    holders.append((citer, f"  {evidence.evidence_id}  {document.url}"))
        if len(holders) > 1:
            listed = "\n".join(line for _, line in holders)
            raise AmbiguousQuoteError(
                f"The quote is in {len(holders)} of the page's documents:\n{listed}\nCite from one by its ID."
            )
        return holders[0][0] if holders else None

    def _spans(self, wanted: Wanted, mode: Mode, text: Text) -> list[Span]:
        scopes = [(self._chunk.start, self._chunk.end)] if self._chunk else None
        if wanted.selector:
            scopes = self.selected(wanted.selector, mode, text)
        if wanted.quote is None:
            return scopes or []
        spans = find(self._catalogue.page(text), wanted.quote, wanted.prefix, wanted.suffix)
        return [s for s in spans if scopes is None or any(a <= s[0] and s[1] <= b for a, b in scopes)]

    def selected(self, selector: str, mode: Mode, text: Text) -> list[Span]:
        """Elements are found in the markup, whose text also holds what was hidden, and then carried over."""
        extracted, spans = select(markup(self._catalogue.store, self._view[mode]) or "", selector)
        written, page = PageText.of(extracted), self._catalogue.page(text)
        if written.text == page.text or not spans:
            return spans
        alignment, carried = Alignment(written, page, loose=True), []
        for start, end in spans:
            units = (written.units[index] for index in written.units_of(start, end))
            matches = (attach(alignment, (max(start, unit.start), min(end, unit.end))) for unit in units)
            if shown := [match.span for match in matches if match.state in HOLDING and match.span]:
                carried.append((min(shown)[0], max(shown)[1]))
        return carried

    def passage(self, place: Place) -> Passage:
        page, (start, end) = self._catalogue.page(place.text), place.span
        exact, (prefix, suffix) = page.text[start:end], context(page.text, place.span)
        attachments = self._attacher.attachments({place.mode: place}, place, self._view, self._texts)
        notes, script_only = visibility_notes(attachments), None
        if (
            len(self._texts) == len(TEXT_MODES)
            and evidence_shows(self._view["http_fetch"]) is not Shows.NOTHING
        ):
            raw = self._texts["http_fetch"]
            script_only = not attachments["http_fetch"].holds and not find(self._catalogue.page(raw), exact)
        if script_only:
            notes.append(
                "Only scripts (or a frame) put these words there: the served HTML's text lacks them."
            )
        elif (
            script_only is not None
            and place.mode == "http_fetch"
            and not notes
            and not attachments["rendered_dom"].holds
        ):
            notes.append("These words are in the served HTML, but the rendered page does not show them.")
        if stand_in := what_stood_in(self._view[place.mode]):
            notes.append(f"This quotes {stand_in}.")
        notes += _evidence_notes(self.capture, self._view[place.mode])
        if self.capture.imported_from:
            maker = "by another tool" if self.capture.is_by_another_tool else "in another archive"
            notes.append(f"The page was captured {maker}, and imported from {self.capture.imported_from}.")
        return Passage(
            passage_id=new_id("psg"),
            capture_id=self.capture.capture_id,
            evidence_id=place.text.evidence_id,
            text_id=place.text.text_id,
            url=self.capture.url,
            mode=place.mode,
            exact=exact,
            prefix=prefix,
            suffix=suffix,
            start=start,
            end=end,
            locator=page.locator(start),
            state="exact",
            holds=True,
            attachments=attachments,
            script_only=script_only,
            context=tuple(part.as_model() for part in context_of(page, start, end)),
            notes=tuple(notes),
        )

    def why_absent(self, wanted: Wanted) -> str:
        capture, quote = self.capture, wanted.quote
        of_documents = [
            text
            for document in (() if wanted.selector else self._documents)
            for text in self._attacher.texts(document.view).values()
        ]
        if not any(text.length for text in (*self.sources.values(), *of_documents)):
            notes = [note for text in self.sources.values() if (note := text.note_for_reader)]
            why = "; ".join(notes or capture.reasons) or "its evidence holds none"
            return f"{capture.capture_id} has no text to quote: {why}."
        if quote is None:
            return f"No element with text in {capture.capture_id} matches {wanted.selector!r}."
        pages = [self._catalogue.page(text) for text in (*self.sources.values(), *of_documents)]
        for page in pages:
            if spans := find(page, quote):
                limit = "prefix or suffix" if wanted.prefix or wanted.suffix else "chunk or element"
                return (
                    f"The quote is in {capture.capture_id}, but not with that "
                    f"{limit}:\n{_places(page, spans)}"
                )
        shown = self.sources.get("rendered_dom")
        if shown and self._attacher.is_hidden(quote, self._view["rendered_dom"], shown):
            return (
                f"The quote is only in hidden text of {capture.capture_id}: in the DOM, but no reader saw it."
            )
        near = next(filter(None, (nearest(page, quote) for page in pages)), None)
        shows = advice(
            f"`recorder text {capture.capture_id}` shows it.", for_agent="The tool `read` shows it."
        )
        hint = f" The nearest text is:\n  {near}" if near else f" {shows}"
        return f"The quote was not found in {capture.capture_id}.{hint}"


def cite_afresh(attacher: Attacher, passage: Passage) -> Passage:
    """The same words in the latest capture of their page, with the context that they have there."""
    latest = attacher.reattach_to_latest(passage)
    found = latest.attachments.get(latest.mode)
    stands = latest.holds or latest.state == "context_changed"
    if not (stands and found and found.text_id) or found.start is None or found.end is None:
        why = f"they are {latest.state}" if latest.state else " ".join(latest.notes).rstrip(".")
        raise QuoteNotFoundError(f"The words of {passage.id} cannot be cited in {latest.capture_id}: {why}.")
    place = Place(latest.mode, attacher.catalogue.text_named(found.text_id), (found.start, found.end))
    return Citer(attacher, found.text_id).passage(place)


def _evidence_notes(capture: Capture, evidence: Evidence) -> list[str]:
    """What a reader of the quote should know about how its evidence was got."""
    notes = []
    served = capture.evidence.get("http_fetch")
    if evidence.truncated or (served and served.truncated):
        notes.append("The evidence is cut short: what is missing may qualify these words.")
    for bad in capture.bad_certificates:
        notes.append(f"The certificate of {bad.server} was not trusted ({bad.fault}).")
    if document := capture.document_with(evidence.evidence_id):
        notes.append(f"These words are in the page's {document.relation} document {document.url}.")
    elif evidence.http and evidence.http.from_browser:
        notes.append("This is the browser's copy of the file, which the raw fetch could not get.")
    return notes


def _choose(page: PageText, spans: list[Span], wanted: Wanted) -> Span:
    if wanted.occurrence is not None and 1 <= wanted.occurrence <= len(spans):
        return spans[wanted.occurrence - 1]
    if wanted.occurrence is not None:
        raise QuoteNotFoundError(f"There is no occurrence {wanted.occurrence}, only:\n{_places(page, spans)}")
    if len(spans) > 1:
        ways = advice("--occurrence N, --prefix or --suffix", for_agent="`occurrence` or a chunk's ID")
        raise AmbiguousQuoteError(
            f"The quote occurs {len(spans)} times:\n{_places(page, spans)}\n"
            f"Choose one with {ways}, or quote more words."
        )
    return spans[0]


def _places(page: PageText, spans: list[Span]) -> str:
    lines = []
    for number, (start, end) in enumerate(spans[:_PLACES_LISTED], 1):
        before, after = context(page.text, (start, end))
        words = page.text[start:end] if end - start < 120 else f"{page.text[start : start + 100]}…"
        under = f"  ({where})" if (where := str(page.locator(start))) else ""
        lines.append(f"  {number}. …{before}[{words}]{after}…{under}".replace("\n", " "))
    more = len(spans) - _PLACES_LISTED
    return "\n".join([*lines, f"  and {more} more"] if more > 0 else lines)

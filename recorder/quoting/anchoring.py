"""How a quoted span stands in each mode of a capture."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import SpanMatch, difference
from recorder.anchors.boxes import place
from recorder.anchors.locate import Span, find
from recorder.catalogue import Catalogue
from recorder.history.documents import counterpart, would_have
from recorder.history.observations import Observation
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows, evidence_shows
from recorder.model.base import Mode, new_id
from recorder.model.context import ContextChange
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture, Evidence, EvidenceMode, PageDocument
from recorder.model.passage import HOLDING, Attachment, Passage, Reattachment, Visibility
from recorder.model.text import Box, Text
from recorder.model.urls import page_address
from recorder.quoting.comparable import Comparable, is_same_reading
from recorder.quoting.content import markup
from recorder.text.html.markup import extract_html
from recorder.text.page import PageText

TEXT_MODES: tuple[Mode, ...] = ("rendered_dom", "http_fetch")
_CHANGES_NOTED = 10
_VISIBILITY_NOTES = {
    "hidden": "These words are in the page's DOM, but were hidden in every view that was recorded.",
    "covered": "Something else is drawn over these words on the screenshot.",
    "clipped": (
        "These words are not, or not all, on the screenshot: they lie outside a scrolling box or the picture."
    ),
}


class Place(NamedTuple):
    """A span in one stored text."""

    mode: Mode
    text: Text
    span: Span


class Attacher:
    """Compares a quoted place with the texts and the picture of any capture."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.comparable = lru_cache(4)(partial(Comparable, catalogue, align=lru_cache(4)(Alignment)))
        self._dom_page = lru_cache(1)(self._read_dom)

    def texts(self, view: Mapping[EvidenceMode, Evidence]) -> dict[Mode, Text]:
        found = {mode: self.catalogue.texts(view[mode]) for mode in TEXT_MODES if mode in view}
        return {mode: texts[-1] for mode, texts in found.items() if texts}

    def match(self, origin: Place, text: Text) -> SpanMatch:
        if is_same_reading(origin.text, text):
            return SpanMatch("exact", origin.span)
        return self.comparable(origin.text, text).match(origin.span)

    def context_changes(self, origin: Place, text: Text, span: Span) -> tuple[ContextChange, ...]:
        if is_same_reading(origin.text, text) and span == origin.span:
            return ()
        return self.comparable(origin.text, text).context_changes(origin.span, span)

    def _match_in_context(self, origin: Place, text: Text) -> SpanMatch:
        match = self.match(origin, text)
        if match.state not in HOLDING or not match.span or origin.text.evidence_id == text.evidence_id:
            return match
        changes = self.context_changes(origin, text, match.span)
        return match._replace(state="context_changed", context_changes=changes) if changes else match

    def _read_dom(self, evidence_id: str) -> PageText:
        """All the text in a stored DOM, shown or not."""
        try:
            extracted = extract_html(markup(self.catalogue.store, self.catalogue.evidence(evidence_id)) or "")
        except LimitError:
            extracted = extract_html("")
        return PageText.of(extracted)

    def is_hidden(self, quote: str, dom: Evidence, text: Text) -> bool:
        return bool(find(self._dom_page(dom.evidence_id), quote)) and not find(
            self.catalogue.page(text), quote
        )

    def attachments(
        self,
        origins: Mapping[Mode, Place],
        chief: Place,
        view: Mapping[EvidenceMode, Evidence],
        texts: dict[Mode, Text],
    ) -> dict[Mode, Attachment]:
        """Each mode is compared with its own earlier text if the quote stood there, else with `chief`."""
        result: dict[Mode, Attachment] = {}
        for mode, text in texts.items():
            match = (
                self._match_in_context(origins[mode], text) if mode in origins else self.match(chief, text)
            )
            result[mode] = attachment = self._describe(match, text)
            if mode == "rendered_dom" and not attachment.holds:
                quote = self.catalogue.page(chief.text).text[slice(*chief.span)]
                if self.is_hidden(quote, view["rendered_dom"], text):
                    # In the capture it was taken from, a hidden quote was never edited into anything.
                    base = attachment if mode in origins else self._describe(SpanMatch("missing"), text)
                    result[mode] = base.model_copy(update={"visibility": "hidden"})
        if shown := result.get("rendered_dom"):
            if "screenshot" in view:
                result["screenshot"] = self._on_picture(shown, view["screenshot"])
            result["rendered_dom"] = shown.model_copy(update={"boxes": ()})
        return result

    def _on_picture(self, shown: Attachment, screenshot: Evidence) -> Attachment:
        boxes = shown.boxes
        if any(box.state for box in boxes):
            capture = self.catalogue.one(screenshot.capture_id, Capture)
            pictures = [capture.screenshot(box.state) for box in boxes]
            screenshot, boxes = pictures[0] or screenshot, boxes if all(pictures) else ()
        state = "missing" if shown.holds and not boxes else shown.state
        return Attachment(
            state=state, evidence_id=screenshot.evidence_id, visibility=shown.visibility, boxes=boxes
        )

    def _describe(self, match: SpanMatch, text: Text) -> Attachment:
        start, end = match.span or (None, None)
        locator, boxes = None, tuple[Box, ...]()
        visibility: Visibility | None = None
        if match.span:
            page = self.catalogue.page(text)
            locator, layout = page.locator(*match.span), self.catalogue.layout(text)
            if page.hides(*match.span):
                visibility = "hidden"
            elif layout:
                boxes, visibility = place(page.text, layout, *match.span)
        return Attachment(
            state=match.state,
            evidence_id=text.evidence_id,
            text_id=text.text_id,
            start=start,
            end=end,
            locator=locator,
            old=match.old,
            new=match.new,
            difference=difference(match.old, match.new) if match.old and match.new else (),
            context_changes=match.context_changes,
            candidates=match.candidates,
            visibility=visibility,
            boxes=boxes,
        )

    def origins(self, passage: Passage) -> dict[Mode, Place]:
        """Where the passage stood in its own capture, carried over to each evidence's newest text."""
        places = {}
        for mode in TEXT_MODES:
            was = passage.attachments.get(mode)
            if was and was.holds and was.start is not None and was.end is not None:
                texts = self.catalogue.texts(self.catalogue.evidence(was.evidence_id))
                first = Place(mode, next(t for t in texts if t.text_id == was.text_id), (was.start, was.end))
                carried = self.match(first, texts[-1])
                span = carried.span if carried.state in HOLDING else None
                places[mode] = Place(mode, texts[-1], span) if span else first
        return places

    def reattachments(self, passage_ids: Iterable[str], capture_id: str | None) -> list[Reattachment]:
        """In the capture named, or else in the latest of each passage's page."""
        passages = map(self.catalogue.passage, passage_ids)
        if not capture_id:
            return [self.reattach_to_latest(passage) for passage in passages]
        seen = self.catalogue.observation(capture_id)
        return [self.reattach(passage, seen) for passage in passages]

    def reattach_to_latest(self, passage: Passage) -> Reattachment:
        history = PageHistory(self.catalogue.store, passage.url)
        seen = history.latest() or self.catalogue.observation(passage.capture_id)
        if damage := history.damage_since(seen):
            return unchecked(passage, seen, damage.advice)
        if erasure := history.erased_since(seen):
            return unchecked(passage, seen, erasure)
        return self.reattach(passage, seen)

    def reattach(self, passage: Passage, seen: Observation) -> Reattachment:
        capture = self.catalogue.one(seen.id_for(passage.mode), Capture)
        view = view_of(capture, passage.evidence_id)
        own = self.catalogue.one(passage.capture_id, Capture)
        if quoted := own.document_with(passage.evidence_id):
            document = counterpart(quoted, own, capture)
            if document is None and _has_lost(quoted, own, capture, seen):
                return _without_document(passage, capture, quoted)
            view = document.view if document else {}
        if capture.id != passage.capture_id:
            view = {
                mode: evidence
                for mode, evidence in view.items()
                if Shows.NOTHING not in (seen.shows, evidence_shows(evidence))
            }
        origins = self.origins(passage)
        texts, exact = self.texts(view), passage.exact
        attachments = self.attachments(origins, origins[passage.mode], view, texts)
        if text := texts.get(passage.mode):
            exact = self.comparable(origins[passage.mode].text, text).without_secrets(exact)
        deciding, notes = attachments.get(passage.mode), visibility_notes(attachments)
        state = deciding.state if deciding else None
        why = seen.showing.reason or f"HTTP {capture.status}, modes {', '.join(capture.evidence)}"
        if deciding is None and quoted:
            notes.append(f"Could not check: the capture lacks the document {quoted.url} ({why}).")
        elif deciding is None:
            notes.append(f"Could not check: the capture has no usable {passage.mode} text ({why}).")
        elif state == "missing" and seen.shows is Shows.PART:
            state = None
            notes.append(f"Could not check: the words are not there, but {why}.")
        elif changes := deciding.context_changes:
            notes += (f"{change}." for change in changes[:_CHANGES_NOTED])
            if seen.shows is Shows.PART and all(change.new is None for change in changes):
                state = None
                notes.append(f"Could not check: the context may only be out of sight, since {why}.")
        if capture.id != seen.capture_id:
            notes.append(
                f"{seen.capture_id} found the same bytes as {capture.id}, which holds the rendered page."
            )
        if page_address(passage.url) not in (seen.page, seen.redirected_to):
            notes.append(f"This is another address than the one quoted, {passage.url}.")
        return Reattachment(
            reattachment_id=new_id("att"),
            passage_id=passage.id,
            capture_id=capture.id,
            exact=exact,
            mode=passage.mode,
            state=state,
            holds=state in HOLDING,
            attachments=attachments,
            notes=tuple(notes),
            compares_context=True,
        )


def _has_lost(document: PageDocument, own: Capture, later: Capture, seen: Observation) -> bool:
    return seen.shows is Shows.GONE or (seen.shows is Shows.PAGE and would_have(document, own, later))


def _without_document(passage: Passage, capture: Capture, document: PageDocument) -> Reattachment:
    page = capture.document or capture.all_evidence()[0]
    return Reattachment(
        reattachment_id=new_id("att"),
        passage_id=passage.id,
        capture_id=capture.id,
        exact=passage.exact,
        mode=passage.mode,
        state="missing",
        holds=False,
        attachments={passage.mode: Attachment(state="missing", evidence_id=page.evidence_id)},
        notes=(f"The page no longer has the {document.relation} document {document.url}.",),
    )


def unchecked(passage: Passage, seen: Observation, why: str) -> Reattachment:
    return Reattachment(
        reattachment_id=new_id("att"),
        passage_id=passage.id,
        capture_id=seen.capture_id,
        exact=passage.exact,
        mode=passage.mode,
        state=None,
        holds=False,
        attachments={},
        notes=(f"Could not check: {why}",),
    )


def view_of(capture: Capture, evidence_id: str) -> Mapping[EvidenceMode, Evidence]:
    """The capture's evidence, or that of the untouched view or the document that the given one belongs to."""
    if document := capture.document_with(evidence_id):
        return document.view
    is_untouched = any(evidence.evidence_id == evidence_id for evidence in capture.untouched.values())
    return capture.evidence | capture.untouched if is_untouched else capture.evidence


def visibility_notes(attachments: Mapping[Mode, Attachment]) -> list[str]:
    shown = attachments.get("rendered_dom")
    note = _VISIBILITY_NOTES.get(shown.visibility or "") if shown else None
    notes = [note] if note else []
    if (served := attachments.get("http_fetch")) and served.visibility == "hidden":
        notes.append("These words, or some of them, are in the file but hidden: no reader saw them.")
    if any(attachment.locator and attachment.locator.machine_read for attachment in attachments.values()):
        notes.append("These words are machine-read from a picture: check them against the proof.")
    return notes

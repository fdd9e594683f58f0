"""How a quoted span stands in each mode of a capture."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import SpanMatch, attach, difference
from recorder.anchors.boxes import place
from recorder.anchors.locate import Span, find
from recorder.catalogue import Catalogue
from recorder.model.base import Mode, new_id
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture, Evidence, EvidenceMode
from recorder.model.passage import Attachment, Passage, Reattachment
from recorder.model.text import Text
from recorder.quoting.content import markup
from recorder.text.html.markup import extract_html
from recorder.text.page import PageText

TEXT_MODES: tuple[Mode, ...] = ("rendered_dom", "http_fetch")
# A recrawl that finds a static page's bytes unchanged does not render them again.
_SAME_BYTES = "SELECT version_id FROM checks WHERE url = ? AND new_capture_id = ? AND result = 'unchanged'"
_VISIBILITY_NOTES = {
    "hidden": "These words are in the page's DOM but hidden: no reader saw them.",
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
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._alignment = lru_cache(4)(Alignment)
        self._dom_page = lru_cache(1)(self._read_dom)

    def texts(self, view: Mapping[EvidenceMode, Evidence]) -> dict[Mode, Text]:
        found = {mode: self.catalogue.texts(view[mode]) for mode in TEXT_MODES if mode in view}
        return {mode: texts[-1] for mode, texts in found.items() if texts}

    def verdict(self, origin: Place, mode: Mode, text: Text) -> SpanMatch:
        if origin.text.identity == text.identity:
            return SpanMatch("exact", origin.span)
        old, new = self.catalogue.page(origin.text), self.catalogue.page(text)
        return attach(self._alignment(old, new, origin.mode != mode), origin.span)

    def _read_dom(self, evidence_id: str) -> PageText:
        """All the text in a stored DOM, shown or not."""
        try:
            extracted = extract_html(markup(self.catalogue.store, self.catalogue.evidence(evidence_id)) or "")
        except LimitError:
            extracted = extract_html("")
        return PageText(extracted.text, extracted.blocks)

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
            verdict = self.verdict(origins.get(mode, chief), mode, text)
            result[mode] = attachment = self._describe(verdict, text)
            if mode == "rendered_dom" and not attachment.holds:
                quote = self.catalogue.page(chief.text).text[slice(*chief.span)]
                if self.is_hidden(quote, view["rendered_dom"], text):
                    # In the capture it was taken from, a hidden quote was never edited into anything.
                    base = attachment if mode in origins else self._describe(SpanMatch("missing"), text)
                    result[mode] = base.model_copy(update={"visibility": "hidden"})
        if shown := result.get("rendered_dom"):
            if "screenshot" in view:
                result["screenshot"] = _on_picture(shown, view["screenshot"])
            result["rendered_dom"] = shown.model_copy(update={"boxes": ()})
        return result

    def _describe(self, verdict: SpanMatch, text: Text) -> Attachment:
        details: dict[str, Any] = {"old": verdict.old, "new": verdict.new, "candidates": verdict.candidates}
        if verdict.old and verdict.new:
            details["difference"] = difference(verdict.old, verdict.new)
        if verdict.span:
            page, (start, end) = self.catalogue.page(text), verdict.span
            details |= {"start": start, "end": end, "locator": page.locator(start)}
            if layout := self.catalogue.layout(text):
                details["boxes"], details["visibility"] = place(page.text, layout, start, end)
        return Attachment(state=verdict.state, evidence_id=text.evidence_id, text_id=text.text_id, **details)

    def origins(self, passage: Passage) -> dict[Mode, Place]:
        """Where the passage stood in its own capture, carried over to each evidence's newest text."""
        places = {}
        for mode in TEXT_MODES:
            was = passage.attachments.get(mode)
            if was and was.holds and was.start is not None and was.end is not None:
                texts = self.catalogue.texts(self.catalogue.evidence(was.evidence_id))
                first = Place(mode, next(t for t in texts if t.text_id == was.text_id), (was.start, was.end))
                carried = self.verdict(first, mode, texts[-1])
                holds = carried.state in ("exact", "moved") and carried.span
                places[mode] = Place(mode, texts[-1], carried.span) if holds and carried.span else first
        return places

    def reattachment(self, passage_id: str, capture_id: str | None) -> Reattachment:
        passage = self.catalogue.one(passage_id, Passage)
        capture = self.catalogue.capture(capture_id or passage.url)
        if not capture_id and passage.mode not in capture.evidence:
            same_bytes = self.catalogue.ids(_SAME_BYTES, capture.url, capture.id)
            capture = self.catalogue.capture(same_bytes[0]) if same_bytes else capture
        anchoring = self.anchoring(passage, capture)
        return Reattachment(reattachment_id=new_id("att"), **anchoring)

    def anchoring(self, passage: Passage, capture: Capture) -> dict[str, Any]:
        """The fields of a Standing."""
        view = view_of(capture, passage.evidence_id)
        view = {mode: evidence for mode, evidence in view.items() if not _stands_in(evidence, passage)}
        origins = self.origins(passage)
        attachments = self.attachments(origins, origins[passage.mode], view, self.texts(view))
        deciding, notes = attachments.get(passage.mode), visibility_notes(attachments)
        state = deciding.state if deciding else None
        why = "; ".join(capture.reasons) or f"HTTP {capture.status}, modes {', '.join(capture.evidence)}"
        if deciding is None:
            notes.append(f"Could not check: the capture has no usable {passage.mode} text ({why}).")
        elif state == "missing" and capture.outcome == "partial":
            state = None
            notes.append(f"Could not check: the words are not there, but the capture is partial ({why}).")
        if capture.url != passage.url:
            notes.append(f"This is another address than the one quoted, {passage.url}.")
        about = passage.model_dump(include={"passage_id", "exact", "mode"})
        holds = bool(deciding and deciding.holds)
        return about | {
            "capture_id": capture.capture_id,
            "state": state,
            "holds": holds,
            "attachments": attachments,
            "notes": notes,
        }


def view_of(capture: Capture, evidence_id: str) -> Mapping[EvidenceMode, Evidence]:
    """The capture's evidence, or its untouched view if that is where the given evidence belongs."""
    is_untouched = any(evidence.evidence_id == evidence_id for evidence in capture.untouched.values())
    return capture.evidence | capture.untouched if is_untouched else capture.evidence


def _stands_in(evidence: Evidence, passage: Passage) -> bool:
    """A challenge or a server's error says nothing about the page."""
    source = evidence.http or evidence.browser
    is_error = bool(source and (source.status or 0) >= 500)
    return evidence.capture_id != passage.capture_id and (bool(evidence.blocked) or is_error)


def _on_picture(shown: Attachment, screenshot: Evidence) -> Attachment:
    state = "missing" if shown.holds and not shown.boxes else shown.state
    return Attachment(
        state=state, evidence_id=screenshot.evidence_id, visibility=shown.visibility, boxes=shown.boxes
    )


def visibility_notes(attachments: Mapping[Mode, Attachment]) -> list[str]:
    shown = attachments.get("rendered_dom")
    note = _VISIBILITY_NOTES.get(shown.visibility or "") if shown else None
    return [note] if note else []

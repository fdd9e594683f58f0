"""Finds what the user means by an ID, a prefix of one, a URL or a selection."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from recorder.history.observations import Observation, newest_first, observe
from recorder.history.pages import PageHistory
from recorder.model.advice import advice
from recorder.model.answers import Answer, Claim
from recorder.model.audit import Selection
from recorder.model.base import Entry
from recorder.model.errors import DamageError, InputError, NotFoundError
from recorder.model.evidence import Capture, CaptureSummary, Evidence, Extraction
from recorder.model.passage import Passage
from recorder.model.text import Chunk, Layout, Text
from recorder.model.url_secrets import without_secrets
from recorder.model.urls import normalise, without_userinfo
from recorder.store.entries import is_inert
from recorder.store.erased import refuse_if_erased
from recorder.store.index import Index
from recorder.store.queries import captures, passages
from recorder.store.store import Store
from recorder.text.outline import read_outline
from recorder.text.page import PageText

Found = Entry | Evidence | Text | Chunk | Claim
Kind = TypeVar("Kind", bound=Entry)
_ID = re.compile(r"([a-z]{2,3}_[0-9a-f]*|[0-9a-f]{4,})(?:\.(\d{1,9})(?:\.(\d{1,9}))?)?|[a-z]{2,3}_\w*")
UNREADABLE = (DamageError, NotFoundError)
"""What is raised for a record that another one names, and that is damaged or lost."""
_PAGES_KEPT = 8
_PREFIXES = ("cap", "ev", "psg", "fct", "ans", "dec")


def is_id(reference: str) -> bool:
    return bool(_ID.fullmatch(reference.strip().lower()))


class Catalogue:
    def __init__(self, store: Store) -> None:
        self.store = store
        # Stored things never change, so they can be kept.
        self.entry = lru_cache(256)(store.entry)
        self._pages: dict[tuple[str, str], PageText] = {}
        self.layout = lru_cache(4)(self._layout)

    @property
    def index(self) -> Index:
        return self.store.index

    def get(self, reference: str) -> Found:
        if not (parts := _ID.fullmatch(reference.strip().lower())):
            return self.entry(self._latest(reference).capture_id)
        full = self._complete(parts[1] or parts[0])
        if not full.startswith("ev_"):
            entry = self.entry(full)
            claims = entry.claims if isinstance(entry, Answer) and not parts[3] else ()
            if parts[2] and not 1 <= int(parts[2]) <= len(claims):
                raise NotFoundError(f"Nothing has the ID {reference}: {full} has no such part.")
            return claims[int(parts[2]) - 1] if parts[2] else entry
        evidence = self.evidence(full)
        if not parts[2]:
            return evidence
        text = self.text(evidence, int(parts[2]))
        if not parts[3]:
            return text
        if not 1 <= int(parts[3]) <= (count := len(self.page(text).blocks)):
            raise NotFoundError(f"There is no chunk {reference}: {text.text_id} has {count}.")
        return self.chunk(evidence.capture_id, text, int(parts[3]))

    def one(self, reference: str, kind: type[Kind]) -> Kind:
        found = self.get(reference)
        if not isinstance(found, kind):
            named, wanted = type(found).__name__.lower(), kind.__name__.lower()
            raise InputError(
                f"{reference} is the ID of this kind of record: {named}. Give that of a {wanted}."
            )
        if is_inert(found):
            hint = advice(
                f"`recorder show {found.id}` prints it, and a report of its captures lists it.",
                for_agent="Cite or check the words afresh.",
            )
            raise InputError(
                f"This {found.kind} came in {found.received[-1].file}, and decides nothing in this archive. "
                f"{hint}"
            )
        return found

    def sound(self, entry_ids: Iterable[str], kind: type[Kind]) -> Iterator[Kind]:
        """Those of the entries that can be read. The store tells the user of the others."""
        for entry_id in entry_ids:
            try:
                entry = self.one(entry_id, kind)
            except UNREADABLE:
                continue
            yield entry

    def if_sound(self, entry_id: str | None, kind: type[Kind]) -> Kind | None:
        """None if there is no ID, or if the entry cannot be read."""
        return next(self.sound([entry_id], kind), None) if entry_id else None

    def capture(self, reference: str) -> Capture:
        """The capture named, or the one that the named record belongs to."""
        found = self.get(reference)
        if isinstance(found, Text):
            found = self.evidence(found.evidence_id)
        return self.one(getattr(found, "capture_id", reference), Capture)

    def observation(self, reference: str) -> Observation:
        return observe(self.store, self.capture(reference).capture_id)

    def readable(self, reference: str) -> Found:
        """As `get`, but for a capture that only repeated another's bytes, the one with the picture."""
        found = self.get(reference)
        return self.readable_capture(found.id) if isinstance(found, Capture) else found

    def readable_capture(self, reference: str) -> Capture:
        capture = self.capture(reference)
        holder = self.one(observe(self.store, capture.id).holder_id, Capture)
        return holder if holder.evidence.keys() - capture.evidence.keys() else capture

    def history(self, reference: str) -> PageHistory:
        """Of the page at a URL, or of the page that the named record comes from."""
        if is_id(reference):
            return PageHistory(self.store, self.capture(reference).url)
        try:
            url = without_secrets(without_userinfo(normalise(reference)))
        except InputError:
            shown = without_secrets(without_userinfo(reference))
            raise NotFoundError(f"{shown!r} is neither a known ID nor a URL.") from None
        if (history := PageHistory(self.store, url)).latest():
            return history
        # A script may have moved a page to this address.
        if page := captures.page_that_ended_at(self.index, history.page):
            return PageHistory(self.store, page)
        hint = advice("Try `recorder capture`.", for_agent="The tools `read` and `capture` make one.")
        raise NotFoundError(f"{self.store.folder.path} has no capture of {url}. {hint}")

    def _latest(self, url: str) -> Observation:
        history = self.history(url)
        return next(filter(history.is_direct, history.observations()))

    def _complete(self, prefix: str) -> str:
        starts = [prefix] if "_" in prefix else [f"{kind}_{prefix}" for kind in _PREFIXES]
        ids = [full for start in starts for full in captures.ids_beginning(self.index, start)]
        if len(ids) > 1:
            raise NotFoundError(f"{prefix} begins more than one ID: {', '.join(ids)}. Give more of it.")
        if not ids:
            for start in starts:
                refuse_if_erased(self.index, start)
            where = self.store.folder.path
            hint = advice("`recorder list` shows the captures.", for_agent="Use an ID that a tool gave you.")
            raise NotFoundError(f"Nothing in {where} has the ID {prefix}. {hint}")
        return ids[0]

    def evidence(self, evidence_id: str) -> Evidence:
        capture_id = captures.capture_of_evidence(self.index, evidence_id)
        for evidence in self.one(capture_id, Capture).all_evidence():
            if evidence.evidence_id == evidence_id:
                return evidence
        hint = advice("Run `recorder verify`.", for_agent="Only the operator can mend that.")
        raise NotFoundError(f"The index is wrong about {evidence_id}. {hint}")

    def texts(self, evidence: Evidence) -> list[Text]:
        """Every extractor version's text, oldest first."""
        ids = captures.extractions_of(self.index, evidence.evidence_id, evidence.capture_id)
        later = [self.one(extraction_id, Extraction).text for extraction_id in ids]
        return [evidence.text, *later] if evidence.text else later

    def text(self, evidence: Evidence, version: int | None = None) -> Text:
        texts = [text for text in self.texts(evidence) if version in (None, text.number)]
        if not texts:
            what = f"text of version {version}" if version is not None else "text"
            raise NotFoundError(
                f"{evidence.evidence_id} ({evidence.mode}, {evidence.media_type}) has no {what}."
            )
        return texts[-1]

    def text_named(self, text_id: str) -> Text:
        evidence_id, _, version = text_id.partition(".")
        return self.text(self.evidence(evidence_id), int(version))

    def passage(self, reference: str) -> Passage:
        return self.one(reference, Passage)

    def page(self, text: Text) -> PageText:
        """Equal texts, such as a plain page's raw and rendered ones, share one."""
        if (page := self._pages.get(text.identity)) is None:
            blocks = read_outline(self.store.payload(text.outline))
            page = PageText(self.store.payload(text.content).decode(), blocks)
            self._pages = dict([*self._pages.items()][-_PAGES_KEPT:]) | {text.identity: page}
        return page

    def _layout(self, text: Text) -> Layout | None:
        return Layout.model_validate_json(self.store.payload(text.layout)) if text.layout else None

    def chunk(self, capture_id: str, text: Text, number: int) -> Chunk:
        page = self.page(text)
        block = page.blocks[number - 1]
        return Chunk(
            chunk_id=f"{text.text_id}.{number}",
            evidence_id=text.evidence_id,
            capture_id=capture_id,
            kind=block.kind,
            start=block.start,
            end=block.end,
            locator=block.locator,
            text=page.text[block.start : block.end],
        )

    def resolved(self, selection: Selection) -> Selection:
        """With whole capture IDs in place of the prefixes, URLs and other records that it names."""
        ids = tuple(self.capture(reference).capture_id for reference in selection.ids)
        return selection.model_copy(update={"ids": ids})

    def selected(self, selection: Selection) -> list[str]:
        """Capture IDs, oldest first. A named capture brings along the one that holds its picture."""
        named = self.resolved(selection).ids
        ids = (*named, *(self.readable_capture(capture_id).id for capture_id in named))
        return captures.selected_ids(self.index, selection.model_copy(update={"ids": ids}))

    def summaries(self, selection: Selection, limit: int | None = None) -> list[CaptureSummary]:
        """Newest first."""
        rows = newest_first(captures.newest(self.index, self.resolved(selection), limit))
        return [CaptureSummary.model_validate(row) for row in rows[:limit]]

    def passages(self, capture_id: str) -> list[Passage]:
        return [self.passage(passage_id) for passage_id in passages.of_capture(self.index, capture_id)]

"""Finds what the user means by an ID, a prefix of one, a URL or a selection."""

import json
import re
from functools import lru_cache
from typing import Any, TypeVar

from recorder.model.answers import Answer, Claim
from recorder.model.audit import Selection
from recorder.model.base import Entry, iso
from recorder.model.errors import InputError, NotFoundError
from recorder.model.evidence import Capture, CaptureSummary, Evidence, Extraction
from recorder.model.passage import Passage
from recorder.model.text import Chunk, Layout, Outline, Text
from recorder.model.urls import normalise, site_host, without_userinfo
from recorder.store.rows import texts_of
from recorder.store.store import Store
from recorder.text.page import PageText

Found = Entry | Evidence | Text | Chunk | Claim
Kind = TypeVar("Kind", bound=Entry)
_ID = re.compile(r"([a-z]{2,3}_[0-9a-f]*|[0-9a-f]{4,})(?:\.(\d{1,9})(?:\.(\d{1,9}))?)?|[a-z]{2,3}_\w*")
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

    def get(self, reference: str) -> Found:
        if not (parts := _ID.fullmatch(reference.strip().lower())):
            return self.entry(self._latest(reference))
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
        return found

    def capture(self, reference: str) -> Capture:
        """The capture named, or the one that the named record belongs to."""
        found = self.get(reference)
        if isinstance(found, Text):
            found = self.evidence(found.evidence_id)
        return self.one(getattr(found, "capture_id", reference), Capture)

    def _complete(self, prefix: str) -> str:
        sql = (
            "SELECT id FROM entries WHERE id >= :low AND id < :high UNION ALL "
            "SELECT evidence_id FROM evidence WHERE evidence_id >= :low AND evidence_id < :high LIMIT 4"
        )
        starts = [prefix] if "_" in prefix else [f"{kind}_{prefix}" for kind in _PREFIXES]
        index = self.store.index
        ids = [row["id"] for low in starts for row in index.query(sql, {"low": low, "high": f"{low}~"})]
        if len(ids) > 1:
            raise NotFoundError(f"{prefix} begins more than one ID: {', '.join(ids)}. Give more of it.")
        if not ids:
            where = self.store.folder.path
            raise NotFoundError(
                f"Nothing in {where} has the ID {prefix}. `recorder list` shows the captures."
            )
        return str(ids[0])

    def _latest(self, typed: str) -> str:
        try:
            url = without_userinfo(normalise(typed))
        except InputError:
            raise NotFoundError(f"{without_userinfo(typed)!r} is neither a known ID nor a URL.") from None
        for column in ("url", "final_url"):
            sql = f"SELECT capture_id FROM captures WHERE {column} = ? ORDER BY captured_at DESC LIMIT 1"
            if capture_id := self.store.index.value(sql, url):
                return str(capture_id)
        raise NotFoundError(f"{self.store.folder.path} has no capture of {url}. Try `recorder capture`.")

    def evidence(self, evidence_id: str) -> Evidence:
        capture_id = self.store.index.value(
            "SELECT capture_id FROM evidence WHERE evidence_id = ?", evidence_id
        )
        for evidence in self.one(capture_id, Capture).all_evidence():
            if evidence.evidence_id == evidence_id:
                return evidence
        raise NotFoundError(f"The index is wrong about {evidence_id}. Run `recorder verify`.")

    def texts(self, evidence: Evidence) -> list[Text]:
        """Every extractor version's text, oldest first."""
        sql = "SELECT entry_id FROM texts WHERE evidence_id = ? AND entry_id != ? ORDER BY extractor_version"
        rows = self.store.index.query(sql, (evidence.evidence_id, evidence.capture_id))
        later = [text for row in rows for text in texts_of(self.one(row["entry_id"], Extraction))]
        return [evidence.text, *later] if evidence.text else later

    def text(self, evidence: Evidence, version: int | None = None) -> Text:
        texts = [text for text in self.texts(evidence) if version in (None, text.extractor_version)]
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
            blocks = Outline.model_validate_json(self.store.payload(text.outline)).blocks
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

    def conditions(self, selection: Selection) -> tuple[str, dict[str, Any]]:
        """SQL over the captures table. What the user typed is only ever a parameter."""
        clauses, values = ["1"], dict[str, Any]()
        if selection.ids:
            clauses.append("captures.capture_id IN (SELECT value FROM json_each(:ids))")
            values["ids"] = json.dumps([self.capture(reference).capture_id for reference in selection.ids])
        if selection.url is not None:
            is_pattern = "*" in selection.url
            clauses.append(
                "(captures.url {0} :url OR captures.url {0} :url || '/')".format(
                    "GLOB" if is_pattern else "="
                )
            )
            values["url"] = re.sub(r"[?\[]", r"[\g<0>]", selection.url) if is_pattern else selection.url
        if selection.site is not None:
            clauses.append("(host = :site OR substr(host, -length(:site) - 1) = '.' || :site)")
            values["site"] = site_host(selection.site)
        if selection.since:
            clauses.append("captured_at >= :since")
            values["since"] = iso(selection.since)
        if selection.until:
            clauses.append("captured_at <= :until")
            values["until"] = iso(selection.until)
        if selection.case is not None:
            clauses.append("case_label = :case")
            values["case"] = selection.case
        return " AND ".join(clauses), values

    def summaries(self, selection: Selection, limit: int | None = None) -> list[CaptureSummary]:
        """Newest first."""
        where, values = self.conditions(selection)
        sql = (
            f'SELECT *, case_label AS "case" FROM captures WHERE {where} ORDER BY captured_at DESC LIMIT '
            ":limit"
        )
        rows = self.store.index.query(sql, values | {"limit": -1 if limit is None else limit})
        return [CaptureSummary.model_validate(row) for row in rows]

    def ids(self, sql: str, *parameters: object) -> list[str]:
        return [next(iter(row.values())) for row in self.store.index.query(sql, parameters)]

    def passages(self, capture_id: str) -> list[Passage]:
        ids = self.ids("SELECT passage_id FROM passages WHERE capture_id = ? ORDER BY rowid", capture_id)
        return [self.one(passage_id, Passage) for passage_id in ids]

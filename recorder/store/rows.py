"""The index rows that a record stands for. Live indexing, reindexing and verifying all use these."""

import json
import re
from collections.abc import Iterator
from typing import Any

from recorder.model.answers import Answer
from recorder.model.base import Entry, iso, sha256
from recorder.model.batch import Batch, BatchEnd
from recorder.model.evidence import Capture, Extraction
from recorder.model.facts import Fact, Family, Review
from recorder.model.freshness import Decision
from recorder.model.moments import interval_of
from recorder.model.passage import Anchoring, Passage
from recorder.model.text import Text
from recorder.model.urls import endpoint
from recorder.model.watch import Check, Delivery, Source
from recorder.store.keys import fingerprint
from recorder.store.seal import Sealed
from recorder.store.warc import Stored

# Raise it with any change to schema.sql, views.sql or this file; an older index is then rebuilt on opening.
INDEX_VERSION = 7
TABLES = (
    "payloads",
    "entries",
    "captures",
    "evidence",
    "texts",
    "passages",
    "anchorings",
    "sources",
    "checks",
    "deliveries",
    "batches",
    "source_urls",
    "families",
    "facts",
    "reviews",
    "answers",
    "claims",
    "citations",
)
Row = tuple[str, dict[str, Any]]
# Kana, Han, Hangul, Thai, Lao, Burmese and Khmer are searched by character, having no spaces to go by.
_UNSPACED = re.compile(
    "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u2190-\u2bff©®°\U0001f000-\U0003ffff]"
)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def searchable(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text.translate(_LIGATURES))


def body_number(text: Text) -> int:
    """Equal texts with equal blocks share their rows, under this number."""
    return int(sha256("".join(text.identity).encode())[:15], 16)


def texts_of(entry: Entry | None) -> list[Text]:
    if isinstance(entry, Capture):
        return [evidence.text for evidence in entry.all_evidence() if evidence.text]
    return [entry.text] if isinstance(entry, Extraction) else []


def commit_row(number: int, sealed: Sealed | None, damaged: bool) -> dict[str, Any]:
    return {
        "number": number,
        "seal": sealed and sealed.digest,
        "sealed_at": sealed and iso(sealed.seal.sealed_at),
        "signer": sealed and fingerprint(sealed.seal.key),
        "damaged": damaged,
    }


def rows_of(record: Stored, entry: Entry | None, commit: int) -> Iterator[Row]:
    if record.type in ("response", "resource"):
        payload = {"sha256": record.payload_digest, "uri": record.uri}
        yield "payloads", payload | {"commit_number": commit, "offset": record.offset}
    if entry:
        yield from entry_rows(entry, commit, record.offset, record.head_digest)


def entry_rows(entry: Entry, commit: int, offset: int, head_digest: str) -> Iterator[Row]:
    about = {"id": entry.id, "kind": entry.kind, "created_at": iso(entry.created_at), "actor": entry.actor}
    yield "entries", about | {"commit_number": commit, "offset": offset, "head_digest": head_digest}
    for table, row in _rows_by_kind(entry):
        yield table, row | {"commit_number": commit}


def _rows_by_kind(entry: Entry) -> Iterator[Row]:
    if isinstance(entry, Capture):
        yield from _capture_rows(entry)
    for text in texts_of(entry):
        row = text.model_dump(include={"text_id", "evidence_id", "extractor_version"})
        yield "texts", row | {"entry_id": entry.id, "sha256": text.content.sha256, "body": body_number(text)}
    if isinstance(entry, Passage):
        columns = {"passage_id", "capture_id", "evidence_id", "url", "exact", "start", "end", "script_only"}
        yield "passages", entry.model_dump(include={*columns, "text_id"}) | {"locator": str(entry.locator)}
    if isinstance(entry, Anchoring):
        row = entry.model_dump(include={"passage_id", "capture_id", "state", "holds"})
        yield "anchorings", row | {"entry_id": entry.id}
    elif isinstance(entry, Source):
        about = entry.settings
        row = {
            "name": about.name.casefold(),
            **about.model_dump(include={"organisation", "audience", "tier"}),
        }
        row["allowed_hosts"] = json.dumps(about.allowed_hosts)
        row["interval_seconds"] = int(interval_of(about.update_pattern).total_seconds())
        yield (
            "sources",
            row | {"source_id": entry.id, "urls": json.dumps(about.urls), "retired": entry.retired},
        )
        yield from (("source_urls", {"source_id": entry.id, "url": url}) for url in about.urls)
    elif isinstance(entry, Check):
        row = entry.model_dump(include={"check_id", "source", "url", "result", "reason", "new_capture_id"})
        row |= {"checked_at": iso(entry.checked_at), "has_alert": bool(entry.alert)}
        row |= {"version_id": entry.state.version_id}
        yield "checks", row | {"notify": json.dumps(entry.notify)}
    elif isinstance(entry, Delivery):
        yield "deliveries", entry.model_dump(include={"check_id", "target"})
    elif isinstance(entry, Batch):
        yield "batches", entry.model_dump(include={"batch_id", "request_sha256"}) | {"ended": False}
    elif isinstance(entry, BatchEnd):
        yield "batches", {"batch_id": entry.batch_id, "request_sha256": None, "ended": True}
    elif isinstance(entry, Family | Fact | Review):
        yield _fact_row(entry)
    elif isinstance(entry, Answer | Decision):
        yield from _answer_rows(entry)


def conditions_key(conditions: dict[str, str]) -> str:
    return json.dumps(conditions, sort_keys=True, ensure_ascii=False)


def _fact_row(entry: Family | Fact | Review) -> Row:
    row: dict[str, Any] = {"created_at": iso(entry.created_at)}
    if isinstance(entry, Family):
        columns = {"field", "type", "description", "consequence", "freshness_window"}
        return "families", row | entry.settings.model_dump(include=columns) | {"family_id": entry.id}
    if isinstance(entry, Review):
        return "reviews", row | entry.model_dump(
            include={"review_id", "fact_id", "decision", "reviewer", "reason"}
        )
    columns = {"fact_id", "field", "change", "review_state", "origin", "url", "effective_from"}
    columns |= {"passage_id", "capture_id", "source_id", "family_id", "predecessor_id"}
    row |= {"value": entry.value and entry.value.text, "conditions": conditions_key(entry.conditions)}
    return "facts", row | entry.model_dump(mode="json", include=columns)


def _answer_rows(entry: Answer | Decision) -> Iterator[Row]:
    """A decision is an answer with one claim, which the recorder made itself."""

    def cited(user: str, passage_id: str, fact_id: str | None = None) -> Row:
        return "citations", {"cited_by": user, "passage_id": passage_id, "fact_id": fact_id}

    row = {"answer_id": entry.id, "created_at": iso(entry.created_at)}
    if isinstance(entry, Decision):
        text = entry.answer or entry.fallback
        yield "answers", row | {"question": entry.question.names[0], "text": text, "action": entry.action}
        yield from (cited(entry.id, passage_id) for passage_id in entry.passage_ids)
        return
    yield "answers", row | {"question": entry.question, "text": entry.text, "action": None}
    yield from (cited(entry.id, passage_id) for passage_id in entry.passage_ids or ())
    for claim in entry.claims:
        about = claim.model_dump(include={"claim_id", "text", "support_status", "decided_by"})
        yield "claims", about | {"answer_id": entry.id, "reasons": " ".join(claim.reasons)}
        yield from (cited(claim.claim_id, each.passage_id, each.fact_id) for each in claim.citations)


def _capture_rows(capture: Capture) -> Iterator[Row]:
    row = capture.model_dump(
        include={"capture_id", "url", "final_url", "outcome", "status", "title", "imported_from", "batch_id"}
    )
    row |= {
        "host": endpoint(capture.url)[0],
        "captured_at": iso(capture.started_at),
        "reasons": "; ".join(capture.reasons),
        "case_label": capture.case,
        "profile": capture.profile and capture.profile.get("name"),
    }
    yield "captures", row
    for evidence in capture.all_evidence():
        row = evidence.model_dump(include={"evidence_id", "capture_id", "mode", "media_type"})
        row |= {
            "untouched": capture.evidence.get(evidence.mode) is not evidence,
            "size": sum(part.size for part in evidence.parts),
            "sha256": evidence.parts[0].sha256 if len(evidence.parts) == 1 else None,
        }
        yield "evidence", row

"""The index rows that a record stands for. Live indexing, reindexing and verifying all use these."""

import json
import re
from collections.abc import Iterator
from typing import Any

from recorder.model.base import Entry, iso, sha256
from recorder.model.batch import Batch, BatchEnd
from recorder.model.evidence import Capture, Extraction
from recorder.model.passage import Passage, Standing
from recorder.model.text import Text
from recorder.model.urls import endpoint
from recorder.model.watch import Check, Delivery, Source
from recorder.store.keys import fingerprint
from recorder.store.seal import Sealed
from recorder.store.warc import Stored

# Raise it with any change to schema.sql or this file; an older index is then rebuilt on opening.
INDEX_VERSION = 2
TABLES = (
    "payloads",
    "entries",
    "captures",
    "evidence",
    "texts",
    "passages",
    "standings",
    "sources",
    "checks",
    "deliveries",
    "batches",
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
    return int(sha256(f"{text.content.sha256}{text.outline.sha256}".encode())[:15], 16)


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
    if entry is None:
        return
    about = {"id": entry.id, "kind": entry.kind, "created_at": iso(entry.created_at), "actor": entry.actor}
    yield (
        "entries",
        about | {"commit_number": commit, "offset": record.offset, "head_digest": record.head_digest},
    )
    for table, row in _entry_rows(entry):
        yield table, row | {"commit_number": commit}


def _entry_rows(entry: Entry) -> Iterator[Row]:
    if isinstance(entry, Capture):
        yield from _capture_rows(entry)
    for text in texts_of(entry):
        row = text.model_dump(include={"text_id", "evidence_id", "extractor_version"})
        yield "texts", row | {"entry_id": entry.id, "sha256": text.content.sha256, "body": body_number(text)}
    if isinstance(entry, Passage):
        columns = {"passage_id", "capture_id", "evidence_id", "url", "exact", "start", "end", "script_only"}
        yield "passages", entry.model_dump(include=columns) | {"locator": str(entry.locator)}
    if isinstance(entry, Standing):
        row = entry.model_dump(include={"passage_id", "capture_id", "state", "holds"})
        yield "standings", row | {"entry_id": entry.id}
    elif isinstance(entry, Source):
        about = entry.settings
        row = {"name": about.name.casefold(), "organisation": about.organisation, "tier": about.tier}
        yield (
            "sources",
            row | {"source_id": entry.id, "urls": json.dumps(about.urls), "retired": entry.retired},
        )
    elif isinstance(entry, Check):
        row = entry.model_dump(include={"check_id", "source", "url", "result", "reason", "new_capture_id"})
        row |= {"checked_at": iso(entry.checked_at), "has_alert": bool(entry.alert)}
        yield "checks", row | {"notify": json.dumps(entry.notify)}
    elif isinstance(entry, Delivery):
        yield "deliveries", entry.model_dump(include={"check_id", "target"})
    elif isinstance(entry, Batch):
        yield "batches", entry.model_dump(include={"batch_id", "request_sha256"}) | {"ended": False}
    elif isinstance(entry, BatchEnd):
        yield "batches", {"batch_id": entry.batch_id, "request_sha256": None, "ended": True}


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

"""The index rows that a record stands for. Live indexing, reindexing and verifying all use these."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin

from recorder.model.answers import Answer
from recorder.model.base import Entry, iso, sha256
from recorder.model.batch import Batch, BatchEnd
from recorder.model.erasure import Erasure
from recorder.model.errors import InputError
from recorder.model.evidence import Capture, Extraction
from recorder.model.facts import Fact, Family, Review
from recorder.model.freshness import Decision
from recorder.model.moments import interval_of
from recorder.model.passage import Anchoring, Passage
from recorder.model.team import Acknowledgement, Hold, Label, Note
from recorder.model.text import Text
from recorder.model.url_secrets import PLACEHOLDER, without_secrets
from recorder.model.urls import endpoint, normalise, page_address
from recorder.model.watch import Check, Delivery, Source
from recorder.store.differences import base_of
from recorder.store.entries import is_inert, subjects_of
from recorder.store.keys import fingerprint
from recorder.store.rewrites import rewrite_digest
from recorder.store.seal import Sealed
from recorder.store.warc import Stored

# Raise it with any change to schema.sql, views.sql or this file; an older index is then rebuilt on opening.
INDEX_VERSION = 21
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
    "pages_asked",
    "acknowledgements",
    "notes",
    "labels",
    "holds",
    "erasures",
    "erased",
    "erased_facts",
    "gaps",
    "left_behind",
    "rewrites",
    "received_records",
)
Row = tuple[str, dict[str, Any]]
_LONGEST_TITLE = 200


def body_number(text: Text, title: str | None) -> int:
    """Texts that are equal in all that is searched share their rows, under this number."""
    return int(sha256(json.dumps([*text.identity, text.language, title]).encode())[:15], 16)


def title_of(entry: Entry | None, text: Text) -> str | None:
    """The title by which a search finds the text too. A page's documents do not share the page's."""
    if not isinstance(entry, Capture) or entry.document_with(text.evidence_id):
        return None
    return entry.title and entry.title[:_LONGEST_TITLE]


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
    if record.type in ("response", "resource") or record.is_difference:
        payload = {
            "sha256": record.payload_digest,
            "uri": record.uri,
            "size": int(record.fields["content-length"]),
            "base_commit": base_of(record).commit if record.is_difference else None,
        }
        yield "payloads", {"commit_number": commit, "offset": record.offset} | payload
    if entry:
        yield from entry_rows(entry, commit, record.offset, record.head_digest)


def entry_rows(entry: Entry, commit: int, offset: int, head_digest: str) -> Iterator[Row]:
    about = {"id": entry.id, "kind": entry.kind, "created_at": iso(entry.created_at), "actor": entry.actor}
    yield "entries", about | {"commit_number": commit, "offset": offset, "head_digest": head_digest}
    for table, row in _rows_by_kind(entry):
        yield table, row | {"commit_number": commit}


def _rows_by_kind(entry: Entry) -> Iterator[Row]:
    if is_inert(entry):
        for subject in subjects_of(entry):
            yield "received_records", {"entry_id": entry.id, "kind": entry.kind, "subject": subject}
        return
    if isinstance(entry, Capture):
        yield from _capture_rows(entry)
    for text in texts_of(entry):
        row = text.model_dump(include={"text_id", "evidence_id", "extractor_version", "awaits_ocr"})
        body = body_number(text, title_of(entry, text))
        yield "texts", row | {"entry_id": entry.id, "sha256": text.content.sha256, "body": body}
    if isinstance(entry, Passage):
        columns = {"passage_id", "capture_id", "evidence_id", "url", "exact", "start", "end", "script_only"}
        yield "passages", entry.model_dump(include={*columns, "text_id"}) | {"locator": str(entry.locator)}
    if isinstance(entry, Anchoring):
        rendered = entry.attachments.get("rendered_dom")
        row = entry.model_dump(include={"passage_id", "capture_id", "state", "holds"})
        row |= {"entry_id": entry.id, "holds_rendered": rendered and rendered.holds}
        yield "anchorings", row | {"is_conclusive": entry.is_conclusive}
    elif isinstance(entry, Source):
        yield from _source_rows(entry)
    elif isinstance(entry, Check):
        yield "checks", _check_row(entry)
    elif isinstance(entry, Acknowledgement):
        columns = {"acknowledgement_id", "subject_id", "description", "note"}
        yield "acknowledgements", entry.model_dump(include=columns)
    elif isinstance(entry, Note | Label | Hold):
        yield _case_row(entry)
    elif isinstance(entry, Erasure):
        yield from _erasure_rows(entry)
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


def _case_row(entry: Note | Label | Hold) -> Row:
    if isinstance(entry, Note):
        return "notes", entry.model_dump(include={"note_id", "subject_id", "capture_id", "text"})
    row = {"case_label": entry.case}
    if isinstance(entry, Label):
        return "labels", row | entry.model_dump(include={"label_id", "capture_id"})
    return "holds", row | entry.model_dump(include={"hold_id", "reason", "released"})


def _erasure_rows(erasure: Erasure) -> Iterator[Row]:
    yield "erasures", erasure.model_dump(include={"erasure_id", "reason"})
    for entry in erasure.entries:
        row = entry.model_dump(include={"id", "kind", "rested_on"}) | {"erasure_id": erasure.id}
        yield "erased", row | {"made_at": iso(entry.created_at), "made_in": entry.commit}
    for fact in erasure.facts:
        yield "erased_facts", fact.model_dump() | {"conditions": conditions_key(fact.conditions)}
    for gap in erasure.gaps:
        row = gap.model_dump(include={"erased_id", "after_id"})
        yield "gaps", row | {"seen_at": iso(gap.seen_at), "made_in": gap.commit}
    for subject_id in (*erasure.baseline_ids, *erasure.batch_ids):
        yield "left_behind", {"subject_id": subject_id}
    for rewrite in erasure.rewrites:
        yield "rewrites", {"rewritten": rewrite.commit, "digest": rewrite_digest(rewrite)}


def _source_rows(source: Source) -> Iterator[Row]:
    settings = source.settings
    urls = list(map(without_secrets, settings.urls))
    row = {
        "source_id": source.id,
        "name": settings.name.casefold(),
        "written_name": settings.name,
        "organisation": settings.organisation,
        "audience": settings.audience,
        "tier": settings.tier,
        "allowed_hosts": json.dumps(settings.allowed_hosts),
        "interval_seconds": int(interval_of(settings.update_pattern).total_seconds()),
        "urls": json.dumps(urls),
        "retired": source.retired,
        "case_label": settings.case,
    }
    yield "sources", row
    for url in urls:
        yield "source_urls", {"source_id": source.id, "url": url, "page": page_address(url)}


def _check_row(check: Check) -> dict[str, Any]:
    return {
        "check_id": check.id,
        "source": check.source,
        "url": check.url,
        "page": page_address(check.url),
        "checked_at": iso(check.checked_at),
        "result": check.result,
        "reason": check.reason,
        "new_capture_id": check.new_capture_id,
        "version_id": check.state.version_id,
        "compared_with": check.previous_id,
        "has_alert": bool(check.alert),
        "notify": json.dumps(check.notify),
    }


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
        yield from (cited(entry.id, passage_id, entry.fact_id) for passage_id in entry.passage_ids)
        for capture_id in dict.fromkeys(filter(None, (own.capture_id for own in entry.candidates))):
            yield "pages_asked", {"answer_id": entry.id, "capture_id": capture_id}
        return
    yield "answers", row | {"question": entry.question, "text": entry.text, "action": None}
    yield from (cited(entry.id, passage_id) for passage_id in entry.passage_ids or ())
    for claim in entry.claims:
        about = claim.model_dump(include={"claim_id", "text", "support_status", "decided_by"})
        yield "claims", about | {"answer_id": entry.id, "reasons": " ".join(claim.reasons)}
        yield from (cited(claim.claim_id, used.passage_id, used.fact_id) for used in claim.citations)


def _capture_rows(capture: Capture) -> Iterator[Row]:
    row = capture.model_dump(
        include={"capture_id", "url", "final_url", "outcome", "status", "title", "imported_from", "batch_id"}
    )
    row |= {
        "host": endpoint(capture.url)[0],
        "captured_at": iso(capture.started_at),
        "server_time": _server_time(capture),
        "reasons": "; ".join(capture.reasons),
        "case_label": capture.case,
        "profile": capture.profile and capture.profile.get("name"),
        "page": page_address(capture.url),
        "final_page": capture.final_url and page_address(capture.final_url),
        "final_host": capture.final_url and endpoint(capture.final_url)[0],
        "redirected_to": _redirected_to(capture) or _expanded_to(capture),
        "modes": " ".join(capture.evidence),
        "has_content": capture.has_content,
    }
    if capture.received:  # it belongs to no batch of ours, and to no other page's history
        row |= {"batch_id": None, "redirected_to": None}
    yield "captures", row
    for evidence in capture.all_evidence():
        row = evidence.model_dump(include={"evidence_id", "capture_id", "mode", "media_type"})
        row |= {
            "untouched": capture.untouched.get(evidence.mode) is evidence,
            "state": state.number if (state := capture.state_with(evidence.evidence_id)) else None,
            "size": sum(part.size for part in evidence.parts),
            "sha256": evidence.parts[0].sha256 if len(evidence.parts) == 1 else None,
        }
        yield "evidence", row


def _server_time(capture: Capture) -> str | None:
    fetch = capture.evidence.get("http_fetch")
    try:
        date = parsedate_to_datetime(fetch.http.date) if fetch and fetch.http and fetch.http.date else None
        return iso(date.replace(tzinfo=date.tzinfo or UTC)) if date else None
    except (ValueError, OverflowError):
        return None


def _expanded_to(capture: Capture) -> str | None:
    """A source's `?token=${NAME}` leads to the page that the variable names, as a redirect would."""
    requested = page_address(capture.requested_url)
    return requested if PLACEHOLDER.search(capture.url) and not PLACEHOLDER.search(requested) else None


def _redirected_to(capture: Capture) -> str | None:
    """The other page that the server redirected to. A script can show any address, so it does not count."""
    document = capture.document
    response = document and (document.http or document.browser)
    if not (document and response and response.redirects) or capture.outcome not in ("complete", "partial"):
        return None
    last, ended_at = response.redirects[-1], page_address(document.url)
    if last.location is None or ended_at == page_address(capture.url):
        return None
    # A browser carries the requested fragment over a redirect, so Location need not have it.
    with suppress(InputError, ValueError):
        if normalise(urljoin(last.url, last.location)).partition("#")[0] == ended_at.partition("#")[0]:
            return ended_at
    return None

"""What importing asks of the index."""

from datetime import datetime

from recorder.model.base import iso
from recorder.store.index import Index

_SAME_RESPONSE = """
SELECT 1 FROM captures JOIN evidence USING (capture_id) WHERE url = ? AND captured_at = ? AND sha256 = ?
"""


def has_response(index: Index, url: str, captured_at: datetime, sha256: str) -> bool:
    """Whether a capture of this URL, at this time and with this body, is stored already."""
    return bool(index.value(_SAME_RESPONSE, url, iso(captured_at), sha256))


def has_id(index: Index, record_id: str) -> bool:
    """Whether an entry or a piece of evidence has this ID."""
    sql = "SELECT 1 FROM entries WHERE id = ?1 UNION ALL SELECT 1 FROM evidence WHERE evidence_id = ?1"
    return bool(index.value(sql, record_id))


def entry_with_text(index: Index, text_id: str) -> str | None:
    entry_id: str | None = index.value("SELECT entry_id FROM texts WHERE text_id = ?", text_id)
    return entry_id


def text_belongs_to(index: Index, text_id: str, evidence_id: str) -> bool:
    return bool(
        index.value("SELECT 1 FROM texts WHERE text_id = ? AND evidence_id = ?", text_id, evidence_id)
    )

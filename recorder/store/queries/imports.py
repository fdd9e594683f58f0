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

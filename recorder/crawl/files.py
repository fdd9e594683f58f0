"""Fetches the files that steer a batch, robots.txt and sitemaps, past the same guard as a page."""

from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.text.served import decompress


def file_order(url: str, like: CaptureRequest, most_bytes: int) -> CaptureRequest:
    """With the profile and the reach of `like`."""
    limits = like.profile.limits.model_copy(update={"body_bytes": most_bytes, "decoded_bytes": most_bytes})
    profile = like.profile.model_copy(update={"limits": limits})
    return CaptureRequest(url, url, profile, ("http_fetch",), None, reach=like.reach)


def served_body(draft: Captured, most_bytes: int) -> bytes:
    """Without its content coding."""
    fetch = draft.entry.evidence["http_fetch"]
    assert fetch.http
    body = next(record.payload for record in draft.records if record.id == fetch.parts[0].record_id)
    return decompress(body, fetch.http.content_encoding, most_bytes)[0][:most_bytes]


def why_not(draft: Captured) -> str:
    return "; ".join(draft.entry.reasons) or f"HTTP {draft.entry.status}"

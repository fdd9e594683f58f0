"""Fetches the files that steer a batch, robots.txt and sitemaps, past the same guard as a page."""

from recorder.capture.http.guard import Zone
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.model.profile import Profile
from recorder.text.codings import decompress


def file_request(url: str, profile: Profile, reach: Zone | None, most_bytes: int) -> CaptureRequest:
    limits = profile.limits.model_copy(update={"body_bytes": most_bytes, "decoded_bytes": most_bytes})
    limited = profile.model_copy(update={"limits": limits})
    return CaptureRequest(url, url, limited, modes=("http_fetch",), case=None, reach=reach)


def served_body(draft: Captured, most_bytes: int) -> bytes:
    """The body of the raw response, without its content coding."""
    fetch = draft.entry.evidence["http_fetch"]
    assert fetch.http
    body = next(record.payload for record in draft.records if record.id == fetch.parts[0].record_id)
    return decompress(body, fetch.http.content_encoding, most_bytes)[0][:most_bytes]


def why_unread(draft: Captured) -> str:
    return "; ".join(draft.entry.reasons) or f"HTTP {draft.entry.status}"

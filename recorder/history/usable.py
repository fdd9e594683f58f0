"""Whether a capture can stand as a version of its page."""

from recorder.model.evidence import Capture

WITHDRAWN = (404, 410)


def why_unusable(capture: Capture) -> str | None:
    """Why a capture shows neither the page nor that it is gone."""
    if capture.outcome != "complete":
        return f"the capture is {capture.outcome}: {'; '.join(capture.reasons)}"
    if capture.status in WITHDRAWN:
        return None
    if capture.status and capture.status >= 300:
        return f"the server answered HTTP {capture.status}"
    chief = capture.evidence.get("rendered_dom") or capture.evidence.get("http_fetch")
    is_empty = (
        chief is None
        or not chief.parts[0].size
        or (chief.text and not chief.text.length and not chief.text.note)
    )
    return "the page has no text" if is_empty else None

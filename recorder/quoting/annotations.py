"""A passage as a W3C Web Annotation."""

from typing import Any

from recorder.catalogue import Catalogue
from recorder.model.base import iso
from recorder.model.passage import Passage
from recorder.quoting.pictures import picture_with
from recorder.quoting.views import text_of

_NEGOTIATING = ("accept", "accept-language", "user-agent")


def to_annotation(catalogue: Catalogue, passage: Passage) -> dict[str, Any]:
    evidence = catalogue.evidence(passage.evidence_id)
    sent = (
        evidence.http.request_headers
        if evidence.http
        else (("User-Agent", evidence.user_agent), ("Accept-Language", evidence.locale))
    )
    headers = "\r\n".join(
        f"{name}: {value}" for name, value in sent if value and name.lower() in _NEGOTIATING
    )

    def state(record_id: str) -> list[dict[str, str]]:
        time = {"type": "TimeState", "sourceDate": iso(evidence.captured_at), "cached": record_id.strip("<>")}
        return [time, *([{"type": "HttpRequestState", "value": headers}] if headers else [])]

    selectors = [
        {
            "type": "TextQuoteSelector",
            "exact": passage.exact,
            "prefix": passage.prefix,
            "suffix": passage.suffix,
        },
        {"type": "TextPositionSelector", "start": passage.start, "end": passage.end},
    ]
    text = text_of(catalogue, passage.text_id)
    targets = [{"source": evidence.url, "selector": selectors, "state": state(text.content.record_id)}]
    for attachment in passage.attachments.values():
        for box in attachment.boxes:
            pictured = picture_with(catalogue, catalogue.evidence(attachment.evidence_id), box).parts[0]
            area: dict[str, Any] = {
                "type": "FragmentSelector",
                "conformsTo": "http://www.w3.org/TR/media-frags/",
                "value": f"xywh={box.x},{box.y},{box.width},{box.height}",
            }
            if box.page:
                page = {"conformsTo": "http://tools.ietf.org/rfc/rfc3778", "value": f"page={box.page}"}
                area = {"type": "FragmentSelector", **page, "refinedBy": area}
            targets.append({"source": pictured.uri, "selector": [area], "state": state(pictured.record_id)})
    return {
        "@context": "http://www.w3.org/ns/anno.jsonld",
        "id": f"urn:recorder:passage:{passage.passage_id}",
        "type": "Annotation",
        "motivation": "highlighting",
        "created": iso(passage.created_at),
        "generator": {"type": "Software", "name": passage.software},
        "target": [{"type": "SpecificResource", **target} for target in targets],
    }

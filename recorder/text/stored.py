"""An extracted text as the records that keep it."""

from datetime import datetime

import recorder.text as extractor
from recorder.model.records import Headers, Record
from recorder.model.text import Extracted, Text
from recorder.text.limits import within_memory
from recorder.text.outline import compact_json, write_outline


@within_memory
def text_records(
    extracted: Extracted,
    evidence_id: str,
    mode: str,
    url: str,
    date: datetime,
    fields: Headers = (),
    after: int = 0,
) -> tuple[Text, list[Record]]:
    """`after` is the number of the evidence's last text. Raises LimitError if memory runs out."""

    def resource(uri: str, content_type: str, payload: bytes) -> Record:
        return Record("resource", f"{uri}:{url}", date, content_type, payload, fields=fields)

    # Replay tools know `urn:text:` as the text of the rendered page.
    text_uri = "urn:text" if mode == "rendered_dom" else "urn:recorder:raw-text"
    records = [
        resource(text_uri, "text/plain; charset=utf-8", extracted.text.encode()),
        resource("urn:recorder:outline", "application/json", write_outline(extracted.blocks)),
    ]
    if extracted.layout:
        records.append(
            resource("urn:recorder:layout", "application/json", compact_json(dict(extracted.layout)).encode())
        )
    text = Text(
        text_id=f"{evidence_id}.{max(extractor.EXTRACTOR_VERSION, after + 1)}",
        evidence_id=evidence_id,
        extractor_version=extractor.EXTRACTOR_VERSION,
        length=len(extracted.text),
        language=extracted.language,
        note=extracted.note,
        awaits_ocr=extracted.awaits_ocr,
        scans_sha256=extracted.scans_sha256,
        content=records[0].content,
        outline=records[1].content,
        layout=records[2].content if extracted.layout else None,
    )
    return text, records

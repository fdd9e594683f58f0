"""An extracted text as the records that keep it."""

from datetime import datetime

import recorder.text as extractor
from recorder.model.records import Headers, Record
from recorder.model.text import Extracted, Outline, Text


def text_records(
    extracted: Extracted, evidence_id: str, mode: str, url: str, date: datetime, fields: Headers = ()
) -> tuple[Text, list[Record]]:
    def resource(uri: str, content_type: str, payload: str) -> Record:
        return Record("resource", f"{uri}:{url}", date, content_type, payload.encode(), fields=fields)

    # Replay tools know `urn:text:` as the text of the rendered page.
    text_uri = "urn:text" if mode == "rendered_dom" else "urn:recorder:raw-text"
    outline = Outline(blocks=extracted.blocks).model_dump_json(exclude_defaults=True)
    records = [
        resource(text_uri, "text/plain; charset=utf-8", extracted.text),
        resource("urn:recorder:outline", "application/json", outline),
    ]
    if extracted.layout:
        records.append(
            resource("urn:recorder:layout", "application/json", extracted.layout.model_dump_json())
        )
    text = Text(
        text_id=f"{evidence_id}.{extractor.EXTRACTOR_VERSION}",
        evidence_id=evidence_id,
        extractor_version=extractor.EXTRACTOR_VERSION,
        length=len(extracted.text),
        language=extracted.language,
        note=extracted.note,
        content=records[0].content,
        outline=records[1].content,
        layout=records[2].content if extracted.layout else None,
    )
    return text, records

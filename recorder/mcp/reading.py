"""The reply of the tool `read`."""

from functools import partial
from typing import Any

from recorder.mcp.layout import marked_pieces, reply_pages
from recorder.mcp.replies import Reply, ReplyPager
from recorder.mcp.restricted import AgentArchive
from recorder.model.evidence import Capture, Evidence
from recorder.text.markdown import Marking

_IMPLIED = "A cell, item or paragraph with no marker has the number after that of the one before it."


def read_reply(
    archive: AgentArchive,
    pager: ReplyPager,
    capture: Capture,
    named: str | None,
    main: bool,
    about: dict[str, Any],
) -> Reply:
    """Reads the capture's page, unless the ID that was `named` is in one of its documents."""
    holder = archive.holder_of(capture.id)
    documents = [document.evidence for document in capture.documents or holder.documents if document.evidence]
    evidence_id = getattr(archive.get(named), "evidence_id", None) if named else None
    own = next((evidence for evidence in documents if evidence.evidence_id == evidence_id), None)
    text, page, blocks = archive.readable_text(own.evidence_id if own else capture.id, main)
    evidence = archive.get(text.evidence_id)
    pieces, marking = marked_pieces(
        page, blocks, evidence.url if isinstance(evidence, Evidence) else capture.url
    )
    result = about | {
        "text_id": text.text_id,
        "note": text.note_for_reader,
        "markers": None if marking is Marking.EVERY_CHUNK else _IMPLIED,
        "document_url": own and own.url,
        "documents": [{"id": other.evidence_id, "url": other.url} for other in documents if other is not own],
    }
    return pager.laid_out(result, partial(reply_pages, page, pieces))

"""A stored text as users read it: whole or main, plain or Markdown."""

from collections.abc import Sequence

from recorder.catalogue import Catalogue
from recorder.model.audit import FileHash
from recorder.model.base import sha256
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture, Evidence
from recorder.model.passage import Anchoring
from recorder.model.text import Block, Chunk, Text, TextView
from recorder.quoting import hashes
from recorder.quoting.content import content, markup


def text_of(catalogue: Catalogue, reference: str) -> Text:
    """For a capture, the rendered text if there is one."""
    found = catalogue.readable(reference)
    if isinstance(found, Text):
        return found
    if isinstance(found, Chunk):
        return text_of(catalogue, found.text_id)
    if isinstance(found, Evidence) and found.browser is None:
        return catalogue.text(found)
    capture = found if isinstance(found, Capture) else catalogue.capture(reference)
    view = capture.untouched if found in capture.untouched.values() else capture.evidence
    if evidence := view.get("rendered_dom") or view.get("http_fetch"):
        return catalogue.text(evidence)
    raise NotFoundError(
        f"{capture.capture_id} has no text: {'; '.join(capture.reasons) or 'it is only a picture'}."
    )


def document_texts(catalogue: Catalogue, capture: Capture) -> list[Text]:
    """Those of the documents that the page embeds or is watched with, as far as they are whole."""
    files = (document.evidence for document in capture.documents)
    return [catalogue.text(file) for file in files if file and file.text and not file.truncated]


def chunks(catalogue: Catalogue, reference: str) -> list[Chunk]:
    text = text_of(catalogue, reference)
    capture_id = catalogue.evidence(text.evidence_id).capture_id
    return [catalogue.chunk(capture_id, text, n + 1) for n in range(len(catalogue.page(text).blocks))]


def _with_file(catalogue: Catalogue, reference: str) -> Anchoring | Evidence | Text | Chunk:
    found = catalogue.readable(reference)
    if isinstance(found, Capture):  # what a reader saw, or else the file itself
        evidence = found.evidence.get("screenshot") or next(iter(found.evidence.values()), None)
        found = evidence or found
    if not isinstance(found, Anchoring | Evidence | Text | Chunk):
        raise NotFoundError(f"{reference} has no content to write. Name an evidence or a passage.")
    return found


def file_of(catalogue: Catalogue, reference: str) -> bytes:
    found = _with_file(catalogue, reference)
    if isinstance(found, Anchoring):
        from recorder.quoting.proof import proof_picture

        return proof_picture(catalogue, found)
    if isinstance(found, Evidence):
        return content(catalogue.store, found)
    return view(catalogue, reference, main=False, markdown=False).text.encode()


def file_hash(catalogue: Catalogue, reference: str, saved: bytes | None = None) -> FileHash:
    """The hash of what `file_of` gives. Pass that as `saved` if it is at hand already."""
    found = _with_file(catalogue, reference)
    if isinstance(found, Evidence):
        return hashes.saved_file_hash(catalogue.store, found, saved)
    if isinstance(found, Text):
        return hashes.text_hash(found)
    if saved is None:
        saved = file_of(catalogue, reference)
    if isinstance(found, Anchoring):
        return hashes.proof_hash(saved)
    return hashes.made_file_hash(saved, "one chunk of the extracted text, in UTF-8")


def view(
    catalogue: Catalogue, reference: str, main: bool, markdown: bool, numbered: bool = False
) -> TextView:
    text, named, selector = text_of(catalogue, reference), catalogue.get(reference), None
    page, evidence = catalogue.page(text), catalogue.evidence(text.evidence_id)
    blocks: Sequence[Block] = page.blocks
    if isinstance(named, Chunk):
        blocks = [page.block_at(named.start)]
    elif main and (html := markup(catalogue.store, evidence)):
        from recorder.text.html.main import SELECTOR, main_blocks

        blocks, selector = main_blocks(page.text, blocks, html), SELECTOR
    if markdown:
        from recorder.text.markdown import to_markdown

        numbers = {block.start: number for number, block in enumerate(page.blocks, 1)} if numbered else None
        words = to_markdown(page.text, blocks, evidence.url, numbers)
    elif blocks is page.blocks:
        words = page.text
    else:
        words = "\n".join(page.text[block.start : block.end] for block in blocks)
    spans = tuple((block.start, block.end) for block in blocks)
    return TextView(
        text_id=text.text_id,
        text=words,
        sha256=sha256(words.encode()),
        spans=spans,
        selector=selector,
        note=text.note,
    )

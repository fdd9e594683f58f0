"""The SHA-256 of each file that a user can save, with what it is the hash of."""

from zlib_ng import zlib_ng

from recorder.model.audit import FileHash
from recorder.model.base import sha256
from recorder.model.evidence import Evidence
from recorder.model.text import Text
from recorder.quoting.content import content
from recorder.store.store import Store

_AS_STORED = {
    "http_fetch": "the response's body, as stored",
    "rendered_dom": "the rendered page's HTML, as stored",
    "screenshot": "the PNG picture, as stored",
    "print_pdf": "the PDF, as stored",
}


def saved_file_hash(store: Store, evidence: Evidence, saved: bytes | None = None) -> FileHash:
    """The hash of the file that `content` gives. Pass that file as `saved` if it is at hand already."""
    stored = evidence.parts[0]
    encoding = evidence.http.content_encoding if evidence.http else None
    as_stored = FileHash(
        sha256=stored.sha256, size=stored.size, description=_AS_STORED[evidence.mode], is_sealed=True
    )
    if len(evidence.parts) == 1 and not encoding:
        return as_stored
    if saved is None:
        saved = content(store, evidence)
    digest = sha256(saved)
    if digest == stored.sha256:
        return as_stored
    if encoding:
        description = f"the stored body after undoing its {encoding} compression"
    else:
        encoder = _made_with(f"zlib-ng {zlib_ng.ZLIBNG_VERSION}")
        description = f"one PNG joined from the {len(evidence.parts)} stored tiles {encoder}"
    return FileHash(sha256=digest, size=len(saved), description=description, is_sealed=False)


def text_hash(text: Text) -> FileHash:
    """The hash of a whole plain text, as `show --output` saves it."""
    return FileHash(
        sha256=text.content.sha256,
        size=text.content.size,
        description="the extracted text in UTF-8, as stored",
        is_sealed=True,
    )


def proof_hash(png: bytes) -> FileHash:
    """The hash of a picture that `proof_picture` made."""
    import PIL

    encoder = _made_with(f"Pillow {PIL.__version__}")
    description = f"a PNG of the quote, cut from the stored evidence and highlighted {encoder}"
    return made_file_hash(png, description)


def made_file_hash(file: bytes, description: str) -> FileHash:
    """The hash of a file that is made from records each time it is saved."""
    return FileHash(sha256=sha256(file), size=len(file), description=description, is_sealed=False)


def _made_with(encoder: str) -> str:
    return f"with {encoder}; another build of it may write the same pixels as other bytes"

"""Which document of one capture is which of another. Pure."""

from collections.abc import Callable

from recorder.model.evidence import Capture, PageDocument

Pair = tuple[PageDocument | None, PageDocument | None]


def _digest(document: PageDocument) -> str:
    evidence = document.evidence
    if evidence is None:
        return document.url
    return (evidence.http and evidence.http.decoded_sha256) or evidence.parts[0].sha256


# From the surest sign to the weakest. A query often holds only a version number, and in the end a file that
# took the place of the only one to go is its new edition.
_SIGNS: tuple[Callable[[PageDocument], str], ...] = (
    lambda document: document.url,
    _digest,
    lambda document: document.url.partition("?")[0],
    lambda document: document.relation,
)


def paired_documents(old: Capture, new: Capture) -> list[Pair]:
    """Each document with its counterpart, or with None if the other capture has none."""
    before, after, pairs = list(old.documents), list(new.documents), list[Pair]()
    for sign in _SIGNS:
        for document in before.copy():
            rivals = [other for other in before if sign(other) == sign(document)]
            matches = [other for other in after if sign(other) == sign(document)]
            if len(rivals) == len(matches) == 1:
                pairs.append((document, matches[0]))
                before.remove(document)
                after.remove(matches[0])
    return [*pairs, *((document, None) for document in before), *((None, document) for document in after)]


def counterpart(document: PageDocument, own: Capture, other: Capture) -> PageDocument | None:
    return next(new for old, new in paired_documents(own, other) if old == document)


def would_have(document: PageDocument, own: Capture, other: Capture) -> bool:
    """Whether the other capture looked for such a document, so that its lack there means something."""
    ours, theirs = own.document_search, other.document_search
    if ours is None or theirs is None or (ours.in_browser and not theirs.in_browser):
        return False
    return document.relation == "embedded" or ours.links == theirs.links

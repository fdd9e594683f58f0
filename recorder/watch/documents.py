"""Which of a page's documents count when two of its versions are compared."""

from recorder.catalogue import Catalogue
from recorder.history.documents import Pair, paired_documents, would_have
from recorder.model.evidence import Capture
from recorder.model.url_secrets import without_secrets
from recorder.model.watch import SourceSettings
from recorder.quoting.content import markup


def watched_pairs(
    catalogue: Catalogue, old: Capture, new: Capture, source: SourceSettings | None
) -> list[Pair]:
    """A document that one capture never looked for has neither come nor gone."""
    left_out = _left_out(catalogue, old, source) | _left_out(catalogue, new, source)
    return [
        (before, after)
        for before, after in paired_documents(old, new)
        if (before and after)
        or (before and would_have(before, old, new))
        or (after and would_have(after, new, old))
        if any(document and document.url not in left_out for document in (before, after))
    ]


def _left_out(catalogue: Catalogue, capture: Capture, source: SourceSettings | None) -> set[str]:
    """The documents that are embedded only outside the region that the source watches."""
    page = capture.document
    if not (source and (source.include or source.ignore) and page and capture.documents):
        return set()
    from recorder.text.html.documents import Markup

    parsed = Markup(markup(catalogue.store, page) or "", page.url)
    anywhere, included, ignored = (
        {without_secrets(embed.url) for embed in parsed.embeds(region)} if region else set()
        for region in ("html", source.include or "html", source.ignore)
    )
    linked = (
        {without_secrets(url) for url in parsed.links(source.linked_documents)}
        if source.linked_documents
        else set()
    )
    return ((anywhere - included) | ignored) - linked

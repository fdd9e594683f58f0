"""Compares two captures: identical, different only in formatting or boilerplate, or changed in content."""

from typing import Any

from recorder.catalogue import Catalogue
from recorder.history.usable import WITHDRAWN, why_unusable
from recorder.model.base import iso, now, sha256
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture, Evidence
from recorder.model.text import Block
from recorder.model.watch import Diff, SourceSettings
from recorder.quoting.anchoring import TEXT_MODES
from recorder.quoting.content import markup
from recorder.text.html.main import blocks_inside, main_blocks
from recorder.text.page import PageText
from recorder.watch.changes import Version, changes
from recorder.watch.registry import source_of


def last_two(catalogue: Catalogue, reference: str) -> tuple[Capture, Capture]:
    """The capture named, and the last usable one of its page before it."""
    new = catalogue.capture(reference)
    sql = "SELECT capture_id FROM captures WHERE url = ? AND captured_at < ? ORDER BY captured_at DESC"
    earlier = (catalogue.one(each, Capture) for each in catalogue.ids(sql, new.url, iso(new.started_at)))
    if old := next((each for each in earlier if not why_unusable(each)), None):
        return old, new
    raise NotFoundError(f"There is no earlier usable capture of {new.url} to compare with.")


def compare(catalogue: Catalogue, first: str, second: str | None) -> Diff:
    """A watched page is compared by its source's regions."""
    old, new = (catalogue.capture(first), catalogue.capture(second)) if second else last_two(catalogue, first)
    source = source_of(catalogue, new.url, now())
    return diff(catalogue, old, new, source.settings if source else None)


def raw_digest(capture: Capture) -> str | None:
    fetch = capture.evidence.get("http_fetch")
    return fetch.http.decoded_sha256 if fetch and fetch.http else None


def diff(catalogue: Catalogue, old: Capture, new: Capture, source: SourceSettings | None = None) -> Diff:
    raw = raw_digest(old), raw_digest(new)

    def result(verdict: Any, **details: Any) -> Diff:
        changed = None if verdict == "could_not_check" else verdict == "content_changed"
        return Diff(
            old_id=old.id,
            new_id=new.id,
            url=new.url,
            verdict=verdict,
            content_changed=changed,
            raw_sha256=raw,
            **details,
        )

    if reason := why_unusable(new) or why_unusable(old):
        return result("could_not_check", reason=reason)
    if (old.status in WITHDRAWN) != (is_gone := new.status in WITHDRAWN):
        return result(
            "content_changed",
            reason=f"the page was withdrawn (HTTP {new.status})" if is_gone else "the page is back",
        )
    is_same_file = raw[0] is not None and raw[0] == raw[1]
    shared = [
        mode for mode in TEXT_MODES if all(mode in c.evidence and c.evidence[mode].text for c in (old, new))
    ]
    pair = [capture.evidence[shared[0]] for capture in (old, new)] if shared else []
    if is_gone or not pair or not any(catalogue.text(evidence).length for evidence in pair):
        if None in raw and not is_gone:
            return result("could_not_check", reason="the two captures have no mode with text in common")
        reason = None if is_same_file or is_gone else "the file differs, and has no text to compare"
        return result(
            "identical" if is_same_file else "formatting_only" if is_gone else "content_changed",
            reason=reason,
        )
    texts = [catalogue.text(evidence) for evidence in pair]
    if len({text.identity for text in texts}) == 1:
        return result("identical" if is_same_file else "formatting_only", mode=shared[0])
    pages = [catalogue.page(text) for text in texts]
    chosen = [_content(catalogue, evidence, page, source) for evidence, page in zip(pair, pages, strict=True)]
    if source and source.include and not chosen[1]:
        return result("could_not_check", reason=f"nothing on the page matches the region {source.include!r}")
    digests = [
        sha256("\n".join(_words(page, block) for block in blocks).encode())
        for page, blocks in zip(pages, chosen, strict=True)
    ]
    versions = [
        Version(
            texts[side].text_id, pages[side], _levelled(pages, chosen, side), catalogue.layout(texts[side])
        )
        for side in (0, 1)
    ]
    found = changes(*versions)
    if _is_only_rearranged(versions):
        found = [change for change in found if change.kind == "edited" and change.impact == ("linked form",)]
    return result(
        "content_changed" if found else "formatting_only", mode=shared[0], main_sha256=digests, changes=found
    )


def _words(page: PageText, block: Block) -> str:
    return page.marked(block.start, block.end)


def _content(
    catalogue: Catalogue, evidence: Evidence, page: PageText, source: SourceSettings | None
) -> list[Block]:
    if (html := markup(catalogue.store, evidence)) is None:
        return list(page.blocks)
    if source and source.include:
        blocks = blocks_inside(page.text, page.blocks, html, source.include)
    else:
        blocks = main_blocks(page.text, page.blocks, html)
    ignored = blocks_inside(page.text, page.blocks, html, source.ignore) if source and source.ignore else []
    starts = {block.start for block in ignored}
    return [block for block in blocks if block.start not in starts]


def _levelled(pages: list[PageText], chosen: list[list[Block]], side: int) -> PageText:
    """A block that stands in both versions must not seem to come or go because the selection wavered."""
    page, other = pages[side], pages[1 - side]
    own = {block.start for block in chosen[side]}
    theirs = {(_words(other, block), block.region) for block in chosen[1 - side]}
    their_starts = {block.start for block in chosen[1 - side]}
    # Words that are also in the other version's boilerplate, such as a menu's, prove nothing.
    theirs -= {
        (_words(other, block), block.region) for block in other.blocks if block.start not in their_starts
    }
    return PageText(
        page.text, [b for b in page.blocks if b.start in own or (_words(page, b), b.region) in theirs]
    )


def _is_only_rearranged(versions: list[Version]) -> bool:
    """The same words in the same order and cells, though broken into blocks differently."""
    return " ".join(versions[0].content.keys) == " ".join(versions[1].content.keys)

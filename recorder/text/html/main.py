"""Chooses the blocks that are a page's content. Dropping a real notice is worse than keeping a menu."""

import warnings
from bisect import bisect_left
from collections.abc import Sequence

from recorder.model.text import Block
from recorder.text.html.ancestry import letters
from recorder.text.html.markup import parse, select
from recorder.text.marks import as_written

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # about SOCKS support, for downloads that we never ask of it
    import trafilatura

SELECTOR = f"main-2, trafilatura {trafilatura.__version__}"


def _named(*words: str) -> str:
    parts = (f"[{attribute}*={word} i]" for word in words for attribute in ("class", "id"))
    return f":is({', '.join(parts)}):not(html, body, main)"


_CONSENT = _named("cookie", "consent", "tarteaucitron", "onetrust", "didomi", "gdpr")
_AROUND_CONTENT = _named(*"""
    comment footer sidebar related share social newsletter breadcrumb menu teaser widget advert promo author
    subscribe recommend modal popup caption tags
""".split()) + ", form, button, select, figcaption, noscript"  # fmt: skip
_NOTICES = (
    _named("alert", "warning", "notice", "notification", "announcement") + ", [role=alert], [role=status]"
)
_DISTINCTIVE = 25
_PARAGRAPH = 80
_REACH = 3


def _key(text: str, block: Block) -> str:
    """The same for a block in every mode. A block that is only a picture goes by the picture's words."""
    return letters(as_written(text, block) or text[block.start : block.end])


def _inside(html: str, selector: str, most: float) -> set[str]:
    """The blocks in matching elements, ignoring wrappers that hold more than `most` of the page."""
    if parse(html).css_first(selector) is None and "<template" not in html:
        return set()
    page, spans = select(html, selector)
    found, index, reach = set(), 0, 0
    spans = [span for span in spans if span[1] - span[0] <= max(most * len(page.text), 300)]
    for block in page.blocks:
        while index < len(spans) and spans[index][0] <= block.start:
            reach, index = max(reach, spans[index][1]), index + 1
        if block.end <= reach:
            found.add(_key(page.text, block))
    return found


def blocks_inside(text: str, blocks: Sequence[Block], html: str, selector: str) -> list[Block]:
    inside = _inside(html, selector, most=1)
    return [block for block in blocks if _key(text, block) in inside]


def consent_blocks(text: str, blocks: Sequence[Block], html: str) -> list[Block]:
    """Those of a consent manager's banner."""
    inside = _inside(html, _CONSENT, most=1)
    return [block for block in blocks if block.region != "main" and _key(text, block) in inside]


def link_share(block: Block) -> float:
    labels = sum(mark.end - mark.start + 1 for mark in block.marks if mark.kind == "label")
    return sum(link.end - link.start for link in block.links) / max(block.end - block.start - labels, 1)


def main_blocks(text: str, blocks: Sequence[Block], html: str) -> list[Block]:
    """What the library finds, and what it tends to miss: notices, tables, lists and side paragraphs."""
    article = trafilatura.extract(html, include_comments=False, fast=True) or ""
    lines = {letters(line) for line in article.splitlines()}
    whole = letters(article)
    consent, around, notices = (
        _inside(html, *rule) for rule in ((_CONSENT, 0.4), (_AROUND_CONTENT, 0.5), (_NOTICES, 0.3))
    )
    everything, blocks = blocks, [block for block in blocks if as_written(text, block)]
    keys = [_key(text, block) for block in blocks]
    extracted = [
        (key in lines or key in whole) if len(key) > _DISTINCTIVE else key in lines and block.is_in_content
        for block, key in zip(blocks, keys, strict=True)
    ]
    body = [i for i, key in enumerate(keys) if extracted[i] and len(key) > _PARAGRAPH and key not in consent]
    first, last = (body[0] - _REACH, body[-1] + 1) if body else (0, len(blocks))

    def is_content(index: int) -> bool:
        block, key = blocks[index], keys[index]
        is_prose = link_share(block) < 0.5
        if key in consent and block.region != "main":
            return False
        if (
            key in notices
            and is_prose
            and len(key) > _DISTINCTIVE
            and block.region not in ("footer", "dialog")
        ):
            return True
        if block.region == "main" and is_prose and any(mark.kind == "formula" for mark in block.marks):
            return True
        if block.region in ("navigation", "footer", "dialog"):
            return extracted[index] and len(key) > _PARAGRAPH
        if extracted[index] or (block.kind == "heading" and block.level == 1 and is_prose):
            return True
        if not block.is_in_content or key in around:
            return False
        is_near = first <= index <= last
        if not is_prose:  # a form or a document that the text points to
            return is_near and block.kind != "heading" and bool(body) and body[0] < index < body[-1]
        return is_near or block.kind == "cell" or len(key) > _PARAGRAPH

    # A row is kept or dropped whole.
    chosen = [is_content(index) for index in range(len(blocks))]
    rows = {(b.table, b.row) for b, kept in zip(blocks, chosen, strict=True) if kept and b.table}
    starts = [block.start for block, kept in zip(blocks, chosen, strict=True) if kept]
    set_aside, in_prose = around | consent, " ".join(keys)
    worded = [block.start for block in blocks]

    def is_content_picture(block: Block) -> bool:
        """A picture or control with no words beside it counts in `main`, else as the block before it."""
        before = bisect_left(worded, block.start) - 1
        is_apart = not block.is_in_content or block.links or _key(text, block) in set_aside
        words = letters(text[block.start : block.end].partition(": ")[2])[: 2 * _DISTINCTIVE]
        if len(words) > _DISTINCTIVE and words in in_prose:
            return False  # it repeats a caption or a heading, which is judged as any text is
        return not is_apart and (block.region == "main" or (before >= 0 and chosen[before]))

    kept = {*starts, *(b.start for b in everything if not as_written(text, b) and is_content_picture(b))}
    return [block for block in everything if block.start in kept or (block.table, block.row) in rows]

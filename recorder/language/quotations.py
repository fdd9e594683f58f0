"""The stretches of a paragraph that stand between quotation marks."""

import re

_MARK = re.compile("[\"“”„«»「」『』'‘’‚]")
_SINGLE = "'‘’‚"
_ALWAYS_OPENS = "„「『"
_ALWAYS_CLOSES = "」』"


def quotations(text: str) -> list[tuple[int, int]]:
    """Their spans, marks included. One that is never closed runs to the end, as a long speech does."""
    spans, opened = [], dict[bool, int]()
    for mark in _MARK.finditer(text):
        before, after = text[mark.start() - 1 : mark.start()], text[mark.end() : mark.end() + 1]
        is_single = mark[0] in _SINGLE
        if is_single and before.isalnum() and after.isalnum():  # an apostrophe
            continue
        if not _opens(mark[0], before, after, is_single in opened):
            if is_single in opened:
                spans.append((opened.pop(is_single), mark.end()))
        else:
            opened.setdefault(is_single, mark.start())
    # A lone single mark is an apostrophe, as in "the '90s".
    return sorted([*spans, *([(opened[False], len(text))] if False in opened else [])])


def _opens(mark: str, before: str, after: str, is_open: bool) -> bool:
    """Languages use the same marks at opposite ends, so the spaces around one decide."""
    if mark in _ALWAYS_OPENS + _ALWAYS_CLOSES:
        return mark in _ALWAYS_OPENS
    is_free_before, is_free_after = before.strip() in ("", "(", "["), not after.strip()
    if is_free_before != is_free_after:
        return is_free_before and not (is_open and not after.isalnum())
    # French sets its marks apart on both sides, and Chinese on neither.
    return mark in "«“‘" and not is_open

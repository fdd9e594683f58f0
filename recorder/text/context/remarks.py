"""Sentences of the paragraphs on either side that disown this one, such as "This is false."."""

from collections.abc import Iterator

from recorder.language.references import disowns_what_follows, is_rebuttal
from recorder.text.context.survey import first_block
from recorder.text.page import PageText


def remarks(page: PageText, number: int) -> Iterator[int]:
    """Only the nearest count, and only by their words, since most neighbours say nothing of it."""
    unit = page.units[number]
    block = first_block(page, unit)
    for other, is_remark in ((number - 1, disowns_what_follows), (number + 1, is_rebuttal)):
        if not 0 <= other < len(page.units) or page.units[other].section != unit.section:
            continue
        beside = first_block(page, page.units[other])
        is_apart = (
            beside.kind == "paragraph" and beside.start != block.start and beside.region == block.region
        )
        words = page.words(page.units[other])
        is_lead_in = other < number and (block.kind == "item" or words[-1] in ":：")
        if is_apart and not is_lead_in and is_remark(words):
            yield other

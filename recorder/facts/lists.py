"""Lists as values, such as the documents that an application needs. Pure."""

from collections.abc import Iterator

from recorder.facts.statements import Statement, statements
from recorder.language.values import Stated, listed
from recorder.model.text import Block
from recorder.text.page import PageText


def lists_at(
    page: PageText, language: str | None, start: int, end: int
) -> Iterator[tuple[Statement, Stated]]:
    """The whole of each list that a span touches, so that an item added at its end is seen.

    Each comes with its first item's statement. A cell of several lines is a list too.
    """
    reached = -1
    for statement in statements(page, language, start, end):
        if statement.start < reached:
            continue
        if statement.is_cell:
            first, last = statement.start, statement.end
            items = statement.words.splitlines()
            if len(items) < 2:
                continue
        elif blocks := _items_around(page, page.block_index(statement.start)):
            first, last = blocks[0].start, blocks[-1].end
            items = [page.asserted[block.start : block.end] for block in blocks]
        else:
            continue
        opening, reached = next(statements(page, language, first, last)), last
        yield opening, Stated(opening.start, last, (listed(items),))


def _items_around(page: PageText, index: int) -> list[Block]:
    own = page.blocks[index]

    def is_item(number: int) -> bool:
        if not 0 <= number < len(page.blocks):
            return False
        block = page.blocks[number]
        return block.kind == "item" and (block.headings, block.region) == (own.headings, own.region)

    if not is_item(index):
        return []
    first = last = index
    while is_item(first - 1):
        first -= 1
    while is_item(last + 1):
        last += 1
    return [page.blocks[number] for number in range(first, last + 1)]

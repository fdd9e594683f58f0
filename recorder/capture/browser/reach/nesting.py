"""Reads what is nested in the parts that a press has revealed."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.pieces import PlacedBlock

ReadNested = Callable[[list[PlacedBlock], list[PageElement]], Awaitable[list[PlacedBlock]]]
"""Takes a part of the page as it now is, and gives its pieces with all that can be reached within it."""


async def read_together(
    read: ReadNested, parts: Sequence[list[PlacedBlock]], elements: list[PageElement]
) -> list[list[PlacedBlock]]:
    """Reads several parts as one, so that a level of nesting costs one trial and not one for each part."""
    if not parts:
        return []
    around = [{element for piece in part for element in piece.lineage} for part in parts]
    counts = Counter(element for own in around for element in own)
    owners = {element: number for number, own in enumerate(around) for element in own if counts[element] == 1}
    known = {piece: number for number, part in enumerate(parts) for piece in part}
    found: list[list[PlacedBlock]] = [[] for _ in parts]
    number = 0
    for piece in await read([piece for part in parts for piece in part], elements):
        # A piece in no element that is one part's alone stays with the piece before it.
        number = known.get(piece, next((owners[outer] for outer in piece.lineage if outer in owners), number))
        found[number].append(piece)
    return found

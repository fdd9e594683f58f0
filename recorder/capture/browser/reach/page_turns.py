"""Works out what one press of a pager did to its list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.capture.browser.reach.lists import is_list, kind_of
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.pagers import Pager, in_carousel, next_control
from recorder.capture.browser.reach.pieces import PlacedBlock, within

_ITEM_ROLES = ("row", "listitem", "article")


@dataclass
class Turn:
    """What one press did to the list."""

    rows: list[PlacedBlock]
    holder: PageElement
    earlier_holder: PageElement | None
    has_grown: bool


def turn_between(
    pager: Pager, apart: Sequence[PageElement], before: MomentReading, after: MomentReading
) -> Turn | None:
    def content(reading: MomentReading, other: MomentReading) -> list[PlacedBlock]:
        holder = reading.tree.again(pager.holder) or pager.holder
        if pager.holder is pager.forward:  # whatever has taken a lone button's place is not the button
            holder = next_control(pager, reading.tree, 0) or pager.holder
        buttons = list(controls.controls_in(holder)) or [holder]
        counts = set() if in_carousel(holder) else {piece.wording for piece in within(other.pieces, holder)}

        def is_part_of_pager(piece: PlacedBlock) -> bool:
            """A short row can stand among the controls, where there is mostly only a count of the rows."""
            touches = any(piece.is_in(button) or piece.lineage[-1] in button.lineage for button in buttons)
            return touches or piece.wording in counts or holder.id not in other.tree.by_id

        return [
            piece
            for piece in reading.pieces
            if not (any(map(piece.is_in, apart)) or (piece.is_in(holder) and is_part_of_pager(piece)))
        ]

    old, new = content(before, after), content(after, before)
    gained, lost = _surplus(new, old), _surplus(old, new)
    if not gained or (holder := _rows_holder(gained, lost, before.tree, after.tree)) is None:
        return None
    earlier_holder = before.tree.again(holder)
    old_rows, new_rows = within(old, earlier_holder), within(new, holder)
    has_grown = not within(lost, earlier_holder)
    rows = _grown(old_rows, new_rows) if has_grown else without_header(old_rows, new_rows, after.tree)
    # Outside the rows, a line that differs only in its numbers is the pager's count of them.
    wordings = {piece.wording for piece in lost}
    beside = [piece for piece in gained if not piece.is_in(holder) and piece.wording not in wordings]
    rows += [piece for piece in beside if piece.block.region != "dialog" and not _is_status(piece, after)]
    return Turn(rows, holder, earlier_holder, has_grown) if rows else None


def _surplus(pieces: Sequence[PlacedBlock], others: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    """The pieces whose words `others` has less often."""
    left = Counter(piece.text for piece in others)
    keys = {piece.key for piece in others}
    found = set()
    for piece in sorted(pieces, key=lambda piece: piece.key not in keys):
        left[piece.text] -= 1
        if left[piece.text] < 0:
            found.add(piece)
    return [piece for piece in pieces if piece in found]


def _is_status(piece: PlacedBlock, reading: MomentReading) -> bool:
    element = reading.tree.by_id.get(piece.lineage[-1], reading.tree.root)
    return any(
        outer.role in ("status", "alert") or controls.is_control(outer) for outer in element.ancestry()
    )


def _rows_holder(
    gained: Sequence[PlacedBlock], lost: Sequence[PlacedBlock], before: Tree, after: Tree
) -> PageElement | None:
    """The innermost element that holds most of what changed, and is not just one of the rows."""
    changed = [
        tree.by_id[piece.lineage[-1]].address
        for pieces, tree in ((gained, after), (lost, before))
        for piece in pieces
        if piece.lineage[-1] in tree.by_id
    ]
    holder, depth = after.root, 1
    while counts := Counter(address[depth] for address in changed if len(address) > depth):
        index, count = counts.most_common(1)[0]
        if count * 2 <= len(changed) or index >= len(holder.children):
            break
        child = holder.children[index]
        rivals = [other for other, size in counts.items() if other != index and size * 4 > count]
        others = (holder.children[other] for other in rivals if other < len(holder.children))
        is_item = child.tag in ("tr", "li", "article") or child.role in _ITEM_ROLES
        if (
            count < len(changed)
            and any(kind_of(other) == kind_of(child) for other in others)
            and kind_of(child)[1:]
        ):
            break
        if is_item and not any(is_list(inner) for inner in child.children):
            break
        changed = [address for address in changed if address[depth : depth + 1] == (index,)]
        holder, depth = child, depth + 1
    return controls.grid_around(holder) or holder if holder.parent else None


def _grown(old: Sequence[PlacedBlock], new: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    same = 0
    while same < min(len(old), len(new)) and old[same].text == new[same].text:
        same += 1
    return _surplus(new[same:], old[same:])


def without_header(old: Sequence[PlacedBlock], new: Sequence[PlacedBlock], tree: Tree) -> list[PlacedBlock]:
    """Without the header rows and headings that each page repeats at its top."""
    earlier = [[piece.text for piece in row] for _, row in groupby(old, lambda piece: piece.row or id(piece))]
    rows = [list(row) for _, row in groupby(new, lambda piece: piece.row or id(piece))]
    for texts in earlier:
        if not rows or [piece.text for piece in rows[0]] != texts or not _is_header(rows[0][0], tree):
            break
        rows.pop(0)
    return [piece for row in rows for piece in row]


def _is_header(piece: PlacedBlock, tree: Tree) -> bool:
    around = list(tree.by_id.get(piece.lineage[-1], tree.root).ancestry())
    if any(outer.tag in ("thead", "caption") or outer.role == "columnheader" for outer in around):
        return True
    return piece.block.kind == "heading" or (piece.row is not None and piece.block.row_header is None)

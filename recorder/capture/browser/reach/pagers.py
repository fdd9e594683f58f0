"""Lists that show more at a press: pagers, which replace their rows, and "load more", which adds to them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby, pairwise

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.nesting import ReadNested
from recorder.capture.browser.reach.pieces import PlacedBlock, place_of, replaced, within
from recorder.capture.browser.reach.slides import declares_slides
from recorder.capture.browser.reach.trials import MomentReading, Trials
from recorder.capture.log import Cause

_LISTS = ("ul", "ol", "table", "dl")
_LIST_ROLES = ("list", "feed", "grid", "treegrid", "table")
_ITEM_ROLES = ("row", "listitem", "article")
_LONGEST_LABEL = 60
_LEVELS_AROUND = 4


@dataclass
class Pager:
    holder: PageElement
    """It holds the controls, and none of the rows."""
    forward: PageElement | None
    """The control that leads on, if the pages are not numbered."""
    is_guess: bool
    """Only its name and its place say that it turns a list."""

    @property
    def turns_slides(self) -> bool:
        return _in_carousel(self.holder)


def find_pagers(elements: Sequence[PageElement]) -> list[Pager]:
    found: list[Pager] = []
    buttons = [element for element in elements if is_button(element) and not controls.in_menu(element)]
    for find in (_numbered, _unnumbered):
        for button in buttons:
            if not any(pager.holder.holds(button) for pager in found) and (pager := find(button)):
                found.append(pager)
    return found


def is_button(element: PageElement) -> bool:
    if not controls.is_control(element) or element.tag == "summary" or element.role == "tab":
        return False
    if "aria-expanded" in element.attributes or len(element.words) > _LONGEST_LABEL:
        return False
    return not (controls.leads_elsewhere(element) or controls.acts_on_a_form(element))


def _number(control: PageElement) -> int | None:
    digits = re.sub(r"[,. ]", "", controls.label_of(control) if control.words else "")
    return int(digits) if digits.isdecimal() and len(digits) < 8 else None


def _numbered(button: PageElement) -> Pager | None:
    """A control called 2, with a 1 and nothing but other controls and numbers beside it."""
    if _number(button) != 2 or controls.row_around(button):
        return None
    holder = None
    for outer in list(button.ancestry())[1:_LEVELS_AROUND]:
        if _holds_more_than_controls(outer):
            break
        holder = outer
    if holder is None or "1" not in holder.words.split():
        return None
    return Pager(holder, None, is_guess=not _is_declared(holder))


def _holds_more_than_controls(element: PageElement) -> bool:
    own = sum(len(control.words) for control in controls.controls_in(element))
    has_list = any(inner.tag == "table" or inner.role in ("grid", "treegrid") for inner in element.subtree())
    return has_list or element.tag in ("main", "body") or len(element.words) - own > _LONGEST_LABEL


def _is_declared(holder: PageElement) -> bool:
    is_marked = any("aria-current" in inner.attributes for inner in holder.subtree())
    return is_marked or controls.in_navigation(holder)


def _unnumbered(button: PageElement) -> Pager | None:
    if not controls.may_be_tried(button) or controls.row_around(button) or button.parent is None:
        return None
    group = _group(button)
    beside = list(controls.controls_in(group))
    earlier = beside[: beside.index(button)] if button in beside else []
    is_named = controls.promises_more(button)
    # On the first page, the controls that lead back are disabled.
    leads_on = bool(earlier) and all(map(controls.is_disabled, earlier)) and len(beside) <= 4
    is_arrow = not controls.has_letters(button.words) or any(map(str.isdecimal, group.words))
    if leads_on and (is_named or _is_declared(group) or (is_arrow and follows_a_list(group))):
        return Pager(group, button, is_guess=not _is_declared(group))
    if controls.in_navigation(button):
        return Pager(group, button, is_guess=True) if is_named and list_before(group, 2) else None
    if is_named and (follows_a_list(button) or _in_carousel(button)):
        return Pager(group if len(beside) <= 4 else button, button, is_guess=True)
    panel = controls.panel_of(button)
    if panel and panel.is_drawn and len(beside) == 1 and panel is list_before(button, 2):
        return Pager(button, button, is_guess=True) if button.get("aria-controls") else None
    return None


def _group(button: PageElement) -> PageElement:
    """The smallest element that holds the button and the controls next to it, and little else."""
    for outer in list(button.ancestry())[1:3]:
        if _holds_more_than_controls(outer):
            break
        if len(list(controls.controls_in(outer))) > 1:
            return outer
    return button


def _in_carousel(button: PageElement) -> bool:
    around = list(button.ancestry())
    is_named = any(map(declares_slides, around[1:_LEVELS_AROUND]))
    return is_named or any("aria-roledescription" in outer.attributes for outer in around)


def follows_a_list(element: PageElement) -> bool:
    return list_before(element, _LEVELS_AROUND) is not None


def list_before(element: PageElement, levels: int) -> PageElement | None:
    """The list that ends just before an element, or that holds both it and the items before it."""
    for outer in list(element.ancestry())[: levels + 1]:
        siblings = outer.parent.children[: outer.index] if outer.parent else []
        earlier = [sibling for sibling in reversed(siblings) if sibling.words and _is_shown(sibling)]
        if len(earlier) > 1 and earlier[0].tag != "p" and _kind(earlier[0]) == _kind(earlier[1]):
            return outer.parent
        for sibling in earlier[:3]:
            if _is_list(sibling):
                return sibling
            if len(sibling.words) > _LONGEST_LABEL:  # more than a line that counts the rows
                return None
    return None


def _is_shown(element: PageElement) -> bool:
    return element.is_drawn or any(child.is_drawn for child in element.children)


def _kind(element: PageElement) -> tuple[str, ...]:
    return element.tag, *element.get("class").split()[:1]


def _is_list(element: PageElement) -> bool:
    if any(inner.tag in _LISTS or inner.role in _LIST_ROLES for inner in element.subtree()):
        return True
    while len(element.children) == 1:
        element = element.children[0]
    kinds = Counter(_kind(child) for child in element.children if child.words)
    return any(count > 1 for count in kinds.values())


def _next_control(pager: Pager, tree: Tree, page: int) -> PageElement | None:
    if pager.forward:
        found = controls.find_again(pager.forward, tree) or _same_name(pager.forward, tree)
        is_same = found is not None and controls.has_same_name(found, pager.forward)
        return found if found and is_same and not controls.is_disabled(found) else None
    holder = tree.again(pager.holder)
    buttons = [control for control in controls.controls_in(holder) if is_button(control)] if holder else []
    numbers = [_number(control) for control in buttons]
    if page + 1 in numbers:
        return buttons[numbers.index(page + 1)]
    last = max((index for index, number in enumerate(numbers) if number is not None), default=len(buttons))
    return next((control for control in buttons[last + 1 : last + 2] if controls.may_be_tried(control)), None)


def _same_name(button: PageElement, tree: Tree) -> PageElement | None:
    """A script may put a new button after the rows that it adds."""
    like = [
        element
        for element in tree.by_id.values()
        if element.tag == button.tag and element.is_drawn and element.id not in button.tree.by_id
    ]
    like = [element for element in like if controls.has_same_name(element, button) and is_button(element)]
    return like[0] if len(like) == 1 else None


def _current_page(pager: Pager, tree: Tree) -> int:
    holder = tree.again(pager.holder) or pager.holder
    marked = (inner for inner in holder.subtree() if inner.get("aria-current") not in ("", "false"))
    return next((number for inner in marked if (number := _number(inner))), 1)


@dataclass
class _Turn:
    """What one press did to the list."""

    rows: list[PlacedBlock]
    holder: PageElement
    earlier_holder: PageElement | None
    has_grown: bool


def _turn(
    pager: Pager, apart: Sequence[PageElement], before: MomentReading, after: MomentReading
) -> _Turn | None:
    def content(reading: MomentReading, other: MomentReading) -> list[PlacedBlock]:
        holder = reading.tree.again(pager.holder) or pager.holder
        if pager.holder is pager.forward:  # whatever has taken a lone button's place is not the button
            holder = _next_control(pager, reading.tree, 0) or pager.holder
        buttons = list(controls.controls_in(holder)) or [holder]
        counts = (
            set() if _in_carousel(holder) else {_wording(piece) for piece in within(other.pieces, holder)}
        )

        def is_part_of_pager(piece: PlacedBlock) -> bool:
            """A short row can stand among the controls, where there is mostly only a count of the rows."""
            touches = any(piece.is_in(button) or piece.lineage[-1] in button.lineage for button in buttons)
            return touches or _wording(piece) in counts or holder.id not in other.tree.by_id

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
    rows = _grown(old_rows, new_rows) if has_grown else _without_header(old_rows, new_rows, after.tree)
    # Outside the rows, a line that differs only in its numbers is the pager's count of them.
    wordings = {_wording(piece) for piece in lost}
    beside = [piece for piece in gained if not piece.is_in(holder) and _wording(piece) not in wordings]
    rows += [piece for piece in beside if piece.block.region != "dialog" and not _is_status(piece, after)]
    return _Turn(rows, holder, earlier_holder, has_grown) if rows else None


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


def _wording(piece: PlacedBlock) -> str:
    return re.sub(r"[\d,.]+", "", piece.text)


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
            and any(_kind(other) == _kind(child) for other in others)
            and _kind(child)[1:]
        ):
            break
        if is_item and not any(_is_list(inner) for inner in child.children):
            break
        changed = [address for address in changed if address[depth : depth + 1] == (index,)]
        holder, depth = child, depth + 1
    return controls.grid_around(holder) or holder if holder.parent else None


def _grown(old: Sequence[PlacedBlock], new: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    same = 0
    while same < min(len(old), len(new)) and old[same].text == new[same].text:
        same += 1
    return _surplus(new[same:], old[same:])


def _without_header(old: Sequence[PlacedBlock], new: Sequence[PlacedBlock], tree: Tree) -> list[PlacedBlock]:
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


async def read_pages(
    trials: Trials, pager: Pager, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    first_page = _current_page(pager, trials.current.tree) if not pager.forward else 1
    page = 0 if first_page > 1 else 1
    pieces, seen = list(pieces), set[tuple[str, ...]]()
    start = end = None
    lengths: list[int] = []
    name = trials.quoted(controls.label_of(pager.forward) if pager.forward else pager.holder.words)
    while control := _next_control(pager, trials.current.tree, page):
        before, page = trials.current, page + 1
        turn_to = partial(_turn, pager, trials.carousels, before)
        what = f"page {page} of the list turned by {name}"
        try:
            after = await trials.press([control], what, partial(_pick, pager, trials, before), pager.is_guess)
            if after.setback:
                raise after.setback
        except NotReached as error:
            trials.miss(f"{what} and any after it", error)
            break
        if (turn := turn_to(after)) is None:
            if _number(control) and not pager.is_guess and not _is_turned_to(pager, after, page):
                trials.miss(what, NotReached(Cause.PAGE_BEHAVIOUR, "choosing it showed nothing"))
            break
        if start is None or end is None:
            own = [] if turn.has_grown else within(pieces, turn.earlier_holder)
            start = pieces.index(own[0]) if own else place_of(pieces, after.pieces, turn.rows[0])
            end = pieces.index(own[-1]) + 1 if own else start
            seen.add(_texts(within(before.pieces, turn.earlier_holder)))
            lengths.append(end - start)
        texts = _texts(within(after.pieces, turn.holder))
        if page == first_page:
            continue
        if texts in seen:  # it has come round to its beginning
            if pager.turns_slides:
                pieces[start:end] = await _from_first_slide(trials, control, pieces[start:end], lengths)
            break
        seen.add(texts)
        rows = _without_repeats(await read(*_scope(turn, pager, before, after)), pieces[start:end], turn)
        at = start if page < first_page else end
        rows = _in_table_of(rows, pieces[max(end - 1, 0) : end])
        pieces[at:at] = rows
        lengths.append(len(rows))
        start, end = start + (len(rows) if page < first_page else 0), end + len(rows)
    return pieces


async def read_slides(
    trials: Trials, pager: Pager, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    """For a carousel that draws one slide at a time. It may have played on since `pieces` were read."""
    carousel = next(filter(declares_slides, list(pager.holder.ancestry())[1:]), pager.holder)
    own = within(pieces, carousel)

    def pick(reading: MomentReading) -> list[PlacedBlock]:
        shown = within(reading.pieces, carousel)
        return shown if _texts(shown) != _texts(own) else []

    with suppress(NotReached):  # the first press meets the same limit
        if (
            carousel not in trials.carousels
            and (now := await trials.record(carousel, "a slide", pick)).picked
        ):
            pieces = replaced(pieces, own, now.picked)
    pieces = await read_pages(trials, pager, pieces, read)
    trials.carousels.append(carousel)
    return pieces


async def _from_first_slide(
    trials: Trials, near: PageElement, pieces: list[PlacedBlock], lengths: Sequence[int]
) -> list[PlacedBlock]:
    """A carousel that plays had moved on before it was read. Its first slide is the first that it dropped."""
    counts = Counter(piece.text for piece in pieces)
    starts = [0, *accumulate(lengths)]
    for dropped in await trials.dropped_slides(near):
        found = [
            start
            for start, end in pairwise(starts)
            if _is_slide(dropped, [piece.text for piece in pieces[start:end] if counts[piece.text] == 1])
        ]
        if len(found) == 1:
            return pieces[found[0] :] + pieces[: found[0]]
    return pieces


def _is_slide(dropped: str, texts: Sequence[str]) -> bool:
    """What was dropped may be the whole slide or only one of its text nodes."""
    words = "".join(dropped.casefold().split())
    own = ("".join(text.casefold().split()) for text in texts)
    return any(text in words or words in text for text in own)


def _pick(pager: Pager, trials: Trials, before: MomentReading, after: MomentReading) -> list[PlacedBlock]:
    turn = _turn(pager, trials.carousels, before, after)
    return turn.rows if turn else []


def _texts(pieces: Sequence[PlacedBlock]) -> tuple[str, ...]:
    return tuple(piece.text for piece in pieces)


def _is_turned_to(pager: Pager, after: MomentReading, page: int) -> bool:
    """A second pager of one list is at its end once the first has been read."""
    return _current_page(pager, after.tree) >= page


def _scope(
    turn: _Turn, pager: Pager, before: MomentReading, after: MomentReading
) -> tuple[list[PlacedBlock], list[PageElement]]:
    """The new rows, and the elements in which more may be reached."""
    own = (
        _next_control(pager, after.tree, 0)
        if pager.holder is pager.forward
        else after.tree.again(pager.holder)
    )
    elements = [inner for inner in turn.holder.subtree() if not (own and own.holds(inner))]
    if turn.has_grown:
        elements = [inner for inner in elements if inner.id not in before.tree.by_id]
    return turn.rows, elements


def _without_repeats(
    rows: list[PlacedBlock], earlier: Sequence[PlacedBlock], turn: _Turn
) -> list[PlacedBlock]:
    """A grid that was scrolled through comes with its header again."""
    return rows if turn.has_grown else _without_header(earlier, rows, turn.holder.tree)


def _in_table_of(rows: list[PlacedBlock], last: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    """A script may build the table anew for each page. It is still one table."""
    if not (rows and last and last[0].table and rows[0].table):
        return rows
    return [replace(row, table=last[0].table) if row.table == rows[0].table else row for row in rows]

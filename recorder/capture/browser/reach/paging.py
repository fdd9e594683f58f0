"""Reads a list page by page."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from recorder.capture.browser.reach import controls, decks
from recorder.capture.browser.reach.deck_turning import read_deck
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.nesting import ReadNested
from recorder.capture.browser.reach.page_turns import Turn, turn_between, without_header
from recorder.capture.browser.reach.pagers import Pager, current_page, next_control, page_number
from recorder.capture.browser.reach.pieces import PlacedBlock, place_of, replaced, within
from recorder.capture.browser.reach.slides import declares_slides
from recorder.capture.browser.reach.trials import Trials
from recorder.capture.log import Cause


async def read_pages(
    trials: Trials, pager: Pager, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    if track := _deck_of(pager):
        return pieces if track in trials.carousels else await read_deck(trials, track, pieces, read)
    first_page = current_page(pager, trials.current.tree) if not pager.forward else 1
    page = 0 if first_page > 1 else 1
    pieces, seen = list(pieces), set[tuple[str, ...]]()
    start = end = None
    lengths: list[int] = []
    name = trials.quoted(controls.label_of(pager.forward) if pager.forward else pager.holder.words)
    while control := next_control(pager, trials.current.tree, page):
        before, page = trials.current, page + 1
        turns: list[Turn | None] = []
        what = f"page {page} of the list turned by {name}"
        try:
            after = await trials.press(
                [control], what, partial(_pick, pager, trials, before, turns), pager.is_guess
            )
            if after.setback:
                raise after.setback
        except NotReached as error:
            trials.miss(f"{what} and any after it", error)
            break
        if (turn := turns[-1]) is None:
            if page_number(control) and not pager.is_guess and not _is_turned_to(pager, after, page):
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
    if _deck_of(pager):
        return await read_pages(trials, pager, pieces, read)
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


def _deck_of(pager: Pager) -> PageElement | None:
    return decks.track_turned_by(pager.forward) if pager.forward else None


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


def _pick(
    pager: Pager, trials: Trials, before: MomentReading, turns: list[Turn | None], after: MomentReading
) -> list[PlacedBlock]:
    """Adds the turn to `turns`. A page that changes as it is read is read again, so the last one counts."""
    turns.append(turn := turn_between(pager, trials.carousels, before, after))
    return turn.rows if turn else []


def _texts(pieces: Sequence[PlacedBlock]) -> tuple[str, ...]:
    return tuple(piece.text for piece in pieces)


def _is_turned_to(pager: Pager, after: MomentReading, page: int) -> bool:
    """A second pager of one list is at its end once the first has been read."""
    return current_page(pager, after.tree) >= page


def _scope(
    turn: Turn, pager: Pager, before: MomentReading, after: MomentReading
) -> tuple[list[PlacedBlock], list[PageElement]]:
    """The new rows, and the elements in which more may be reached."""
    own = (
        next_control(pager, after.tree, 0)
        if pager.holder is pager.forward
        else after.tree.again(pager.holder)
    )
    elements = [inner for inner in turn.holder.subtree() if not (own and own.holds(inner))]
    if turn.has_grown:
        elements = [inner for inner in elements if inner.id not in before.tree.by_id]
    return turn.rows, elements


def _without_repeats(
    rows: list[PlacedBlock], earlier: Sequence[PlacedBlock], turn: Turn
) -> list[PlacedBlock]:
    """A grid that was scrolled through comes with its header again."""
    return rows if turn.has_grown else without_header(earlier, rows, turn.holder.tree)


def _in_table_of(rows: list[PlacedBlock], last: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    """A script may build the table anew for each page. It is still one table."""
    if not (rows and last and last[0].table and rows[0].table):
        return rows
    return [replace(row, table=last[0].table) if row.table == rows[0].table else row for row in rows]

"""Folded sections: details, accordions, and anything else that a press unfolds in its place."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.nesting import ReadNested, read_together
from recorder.capture.browser.reach.pieces import (
    PlacedBlock,
    Section,
    added,
    improved,
    in_section,
    place_of,
    replaced,
    within,
)
from recorder.capture.browser.reach.trials import MomentReading, Trials
from recorder.capture.log import Cause

_WORTH_A_BATCH = 2
_NOT_TOGGLES = ("tab", "row", "gridcell", "treeitem", "menuitem", "tabpanel", "region", "group")


@dataclass(eq=False)
class Fold:
    control: PageElement
    label: str
    is_guess: bool = False

    @property
    def is_open(self) -> bool:
        return _is_open(self.control)


def _is_open(control: PageElement) -> bool:
    details = _details_of(control)
    if details and "aria-expanded" not in control.attributes:
        return "open" in details.attributes
    return control.get("aria-expanded") == "true"


def _details_of(control: PageElement) -> PageElement | None:
    holder = control.parent if control.tag == "summary" else control
    return holder if holder and holder.tag == "details" else None


def find_folds(elements: Sequence[PageElement]) -> list[Fold]:
    folds = []
    for element in elements:
        if _declares_a_fold(element):
            is_guess = False
        elif _may_unfold(element):
            is_guess = True
        else:
            continue
        if not (controls.in_menu(element) or controls.in_navigation(element)):
            folds.append(
                Fold(element, "" if element.tag == "details" else controls.label_of(element), is_guess)
            )
    return folds


def _declares_a_fold(element: PageElement) -> bool:
    if element.tag == "details":
        return not any(child.tag == "summary" for child in element.children)
    if _details_of(element):
        return True
    if element.get("aria-expanded") not in ("true", "false") or element.tag in ("input", "select"):
        return False
    if element.role in _NOT_TOGGLES and not (element.role == "tab" and _heads_its_panel(element)):
        return False
    if controls.opens_a_popup(element) or controls.is_disabled(element):
        return False
    is_pressable = controls.is_control(element) or element.hears_clicks or "tabindex" in element.attributes
    return is_pressable and not (controls.leads_elsewhere(element) and controls.panel_of(element) is None)


def _heads_its_panel(tab: PageElement) -> bool:
    """Older accordions call their headers tabs."""
    panel = controls.panel_of(tab)
    return panel is not None and panel is tab.sibling(1)


def _may_unfold(element: PageElement) -> bool:
    """A control that declares nothing, and points at hidden words or stands just before them."""
    if element.tag == "label":
        if not _is_a_switch_for_styles(element):
            return False
    elif not (controls.is_control(element) or element.looks_pressable) or element.tag == "input":
        return False
    if "aria-expanded" in element.attributes or any(outer.role == "tab" for outer in element.ancestry()):
        return False
    panel = controls.panel_of(element) or _next_to(element)
    if panel is None or not panel.words or any(inner.is_drawn for inner in panel.subtree()):
        return False
    is_dialog = controls.in_menu(panel) or panel.get("tabindex") == "-1"
    # "Thank you" and "Copied" wait beside the buttons that they answer.
    is_reply = panel.role in ("status", "alert") or "aria-live" in panel.attributes
    return not (is_dialog or is_reply) and len(element.words) < 200 and controls.may_be_tried(element)


def _is_a_switch_for_styles(label: PageElement) -> bool:
    """Tabs and sections without scripts are labels of unseen boxes that belong to no form."""
    box = label.tree.named(label.get("for"), label)
    if (
        box is None
        or box.is_drawn
        or box.get("type") not in ("radio", "checkbox")
        or box.sibling(1) is not label
    ):
        return False
    return not any(outer.tag == "form" for outer in box.ancestry()) and "form" not in box.attributes


def _next_to(control: PageElement) -> PageElement | None:
    wrapper = control.parent
    is_all_it_holds = wrapper is not None and len(wrapper.children) == 1 and wrapper.words == control.words
    return control.sibling(1) or (wrapper.sibling(1) if wrapper and is_all_it_holds else None)


def content_of(fold: Fold) -> list[PageElement]:
    """The elements that an open section says it shows."""
    panel = _details_of(fold.control) or controls.panel_of(fold.control)
    return [inner for inner in panel.subtree() if not fold.control.holds(inner)] if panel else []


def _section(trials: Trials, fold: Fold) -> Section:
    return Section(fold.control.id, trials.masked(fold.label) or None)


def _plain_controls(pieces: list[PlacedBlock], folds: Sequence[Fold]) -> list[PlacedBlock]:
    """Only the first line of a control heads its section."""
    unseen, seen = {fold.control.id for fold in folds}, set[int]()
    result = []
    for piece in pieces:
        is_heading = piece.block.kind == "heading"
        if is_heading and not seen.isdisjoint(piece.lineage):
            piece = replace(piece, may_head=False)
        elif is_heading:
            seen |= unseen.intersection(piece.lineage)
        result.append(piece)
    return result


async def read_open(
    trials: Trials, fold: Fold, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    pieces = _plain_controls(pieces, [fold])
    panel = _details_of(fold.control) or controls.panel_of(fold.control)
    own = [piece for piece in within(pieces, panel) if panel is fold.control or not piece.is_in(fold.control)]
    if not own:
        return pieces
    return replaced(pieces, own, in_section(await read(own, content_of(fold)), _section(trials, fold)))


async def open_all(
    trials: Trials, folds: list[Fold], pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    """Opens the declared ones together, then one by one the guesses and those that closed each other."""
    opener = _Opener(trials, _plain_controls(pieces, folds), read)
    named = [fold for fold in folds if not fold.is_guess and _panel(fold.control)]
    for _, group in groupby(named, lambda fold: fold.control.document.frame_id):
        if len(together := list(group)) > 1:
            await opener.open_together(together)
    unnamed = [fold for fold in folds if not fold.is_guess and not _panel(fold.control)]
    for _, group in groupby(unnamed, lambda fold: fold.control.document.frame_id):
        if len(together := list(group)) >= _WORTH_A_BATCH:
            await opener.open_by_place(together)
    for fold in folds:
        if fold not in opener.done:
            await opener.open_alone(fold, folds)
    return opener.pieces


def _panel(control: PageElement) -> PageElement | None:
    return _details_of(control) or controls.panel_of(control)


class _Opener:
    def __init__(self, trials: Trials, pieces: list[PlacedBlock], read: ReadNested) -> None:
        self._trials, self.pieces, self._read = trials, pieces, read
        self.done: set[Fold] = set()
        self._panels_read: set[int] = set()
        self._before = trials.current
        self._known = {piece.key for piece in pieces}

    def _revealed(self, fold: Fold, before: MomentReading, after: MomentReading) -> list[PlacedBlock]:
        control = after.tree.again(fold.control)
        panel = control and _panel(control)
        if control and panel:
            found = [piece for piece in within(after.pieces, panel) if piece.key not in self._known]
            if panel.id in self._panels_read and found:
                found = added(before.pieces, found)
        else:
            found = [piece for piece in added(before.pieces, after.pieces) if piece.key not in self._known]
        apart = [*self._trials.carousels, *([control] if control and control is not panel else [])]
        found = [piece for piece in found if not any(map(piece.is_in, apart))]
        # A control with no panel of its own, such as "Show all", may have others say "Hide".
        return [piece for piece in found if panel or not _is_in_control(piece, after, before)]

    def _pick(self, folds: Sequence[Fold], before: MomentReading, after: MomentReading) -> list[PlacedBlock]:
        return self._wanted([self._revealed(fold, before, after) for fold in folds], before, after)

    def _wanted(
        self, found: Iterable[list[PlacedBlock]], before: MomentReading, after: MomentReading
    ) -> list[PlacedBlock]:
        faulty = {piece.key: piece for piece in self.pieces if piece.faults}
        clearer = [new for new in after.pieces if new.key in faulty and new.faults < faulty[new.key].faults]
        return [piece for own in found if not _is_popup(own, before, after) for piece in own] + clearer

    async def open_together(self, folds: list[Fold]) -> None:
        before = self._trials.current
        closed = [found for fold in folds if (found := controls.find_again(fold.control, before.tree))]
        if not closed:
            return
        what = f"{len(closed)} sections, from {self._trials.quoted(folds[0].label)}"
        try:
            after = await self._trials.press(closed, what, lambda after: self._pick(folds, before, after))
            if after.setback is None:
                await self._take({fold: self._revealed(fold, before, after) for fold in folds}, before, after)
        except NotReached:
            return  # each is tried again alone, and named if that fails too

    async def open_by_place(self, folds: list[Fold]) -> None:
        """For controls that name no panel. What appears after one, and before the next, is its own."""
        trials, before = self._trials, self._trials.current
        found = {fold: controls.find_again(fold.control, before.tree) for fold in folds}
        closed = {fold: control for fold, control in found.items() if control and not _is_open(control)}
        if len(closed) < _WORTH_A_BATCH:
            return
        what = f"{len(closed)} sections, from {trials.quoted(folds[0].label)}"
        revealed: dict[Fold, list[PlacedBlock]] = {}

        def pick(after: MomentReading) -> list[PlacedBlock]:
            revealed.clear()
            revealed.update(self._by_place(closed, before, after))
            return self._wanted(revealed.values(), before, after) if revealed else []

        with suppress(NotReached):  # each is tried again alone, and named if that fails too
            after = await trials.press(list(closed.values()), what, pick)
            if after.setback is None and revealed:
                await self._take(revealed, before, after)
                # Whatever these revealed has been read, if under the label of a control beside them.
                now = {fold: after.tree.again(control) for fold, control in closed.items()}
                self.done.update(fold for fold, control in now.items() if control and _is_open(control))

    def _by_place(
        self, closed: Mapping[Fold, PageElement], before: MomentReading, after: MomentReading
    ) -> dict[Fold, list[PlacedBlock]]:
        """Empty if their places do not tell whose the new words are."""
        passed = [control.id in self._trials.passed_over for control in closed.values()]
        if any(first and second for first, second in pairwise(passed)):
            return {}  # one of them was "Show all"
        # A control that was built anew has the place of what held it.
        pressed = [
            (fold, now)
            for (fold, control), is_passed in zip(closed.items(), passed, strict=True)
            if not is_passed and (now := next(filter(None, map(after.tree.again, control.ancestry())), None))
        ]
        pressed.sort(key=lambda pair: pair[1].address)
        places = [control.address for _, control in pressed]
        found: dict[Fold, list[PlacedBlock]] = {fold: [] for fold, _ in pressed}
        for piece in added(before.pieces, after.pieces):
            is_apart = any(map(piece.is_in, self._trials.carousels)) or _is_in_control(piece, after, before)
            if is_apart or piece.key in self._known:
                continue
            element = after.tree.by_id.get(piece.lineage[-1], after.tree.root)
            number = bisect_right(places, element.address)
            if number < len(pressed) and element.holds(pressed[number][1]):  # it shares the control's line
                number += 1
            if not number:
                return {}
            found[pressed[number - 1][0]].append(piece)
        for (first, control), (second, other) in pairwise(pressed):
            if found.get(first) == [] and _share_a_header(control, other, found[second]):
                found[first] = found.pop(second)
        empty = sum(_is_open(control) and found.get(fold) == [] for fold, control in pressed)
        return {} if 2 * empty >= len(found) else found

    async def open_alone(self, fold: Fold, others: Sequence[Fold]) -> None:
        trials, before = self._trials, self._trials.current
        what = f"the section {trials.quoted(fold.label)}"
        control = controls.find_again(fold.control, before.tree)
        panel = _panel(fold.control)
        if panel and panel.id in self._panels_read and (fold.is_guess or panel.words):
            now = before.tree.again(panel)
            if now and now.words == panel.words and now.words:
                return  # a second control of a section that has been read

        def pick(after: MomentReading) -> list[PlacedBlock]:
            return self._pick([fold], before, after)

        try:
            if control is None:
                raise NotReached(Cause.PAGE_BEHAVIOUR, "its control went away")
            if _is_open(control):  # along with others, so what is its own is not known
                before = await trials.press([control], f"{what}, to close it", lambda _: [])
            after = await trials.press([control], what, pick, fold.is_guess)
            if after.setback:
                raise after.setback
            along = _opened_along(fold, others, before, after)
            if panel is None and len(along) > 1:
                return  # "Show all": each section is read under its own label
            await self._take({fold: self._revealed(fold, before, after)}, before, after)
            if panel is None and fold in self.done:
                self.done.update(along)  # a second control of the same section
            if fold not in self.done and _holds_unread_words(fold, after):
                raise NotReached(Cause.PAGE_BEHAVIOUR, "it did not open")
        except NotReached as error:
            if not fold.is_guess or error.cause in (Cause.TIME_LIMIT, Cause.SIZE_LIMIT):
                trials.miss(what, error)

    async def _take(
        self, revealed: Mapping[Fold, list[PlacedBlock]], before: MomentReading, after: MomentReading
    ) -> None:
        self.pieces = improved(self.pieces, after.picked)
        popups, opened, scopes = [], {}, set()
        for fold, found in revealed.items():
            control = after.tree.again(fold.control)
            panel = control and _panel(control)
            if control and _is_popup(found, before, after):
                popups.append(control)
                self.done.add(fold)
            elif own := [piece for piece in found if piece.key not in self._known]:
                self.done.add(fold)
                self._known.update(piece.key for piece in own)
                self._panels_read.add(panel.id if panel else 0)
                opened[fold] = own
                scopes.add((panel or after.tree.root).id)
        drawn_before = {element.id for element in before.tree.by_id.values() if element.is_drawn}
        nested = [
            element
            for element in after.tree.by_id.values()
            if element.id not in drawn_before and not scopes.isdisjoint(element.lineage)
        ]
        contents = await read_together(self._read, list(opened.values()), nested)
        for (fold, own), content in zip(opened.items(), contents, strict=True):
            at = self._place(fold, own, after)
            self.pieces[at:at] = in_section(content, _section(self._trials, fold))
        for control in popups:  # or it would lie over the pictures still to come
            await self._trials.press([control], "a menu, to close it", lambda _: [])

    def _place(self, fold: Fold, own: Sequence[PlacedBlock], after: MomentReading) -> int:
        at = place_of(self.pieces, after.pieces, own[0])
        control = after.tree.again(fold.control)
        if control and control.address >= after.tree.by_id.get(own[-1].lineage[-1], control).address:
            return at
        return max([at, *(index for index, piece in enumerate(self.pieces, 1) if piece.is_in(fold.control))])


def _share_a_header(first: PageElement, second: PageElement, content: Sequence[PlacedBlock]) -> bool:
    """As a section's name and its arrow do."""
    return first.parent is second.parent and bool(content) and not within(content, first.parent)


def _opened_along(
    fold: Fold, folds: Sequence[Fold], before: MomentReading, after: MomentReading
) -> list[Fold]:
    def is_open(other: Fold, reading: MomentReading) -> bool:
        control = reading.tree.again(other.control)
        return control is not None and _is_open(control)

    others = (other for other in folds if other is not fold)
    return [other for other in others if is_open(other, after) and not is_open(other, before)]


def _is_in_control(piece: PlacedBlock, after: MomentReading, before: MomentReading) -> bool:
    element = after.tree.by_id.get(piece.lineage[-1])
    outer = element.ancestry() if element else ()
    earlier = (before.tree.by_id.get(control.id) for control in outer if controls.is_control(control))
    return any(control and control.is_drawn for control in earlier)


def _is_popup(pieces: Sequence[PlacedBlock], before: MomentReading, after: MomentReading) -> bool:
    """A dialog, or a floating list of links and buttons, is not the page's content."""
    elements = [after.tree.by_id.get(piece.lineage[-1], after.tree.root) for piece in pieces]
    if not elements:
        return False
    if all(controls.in_menu(element) or controls.in_navigation(element) for element in elements):
        return True
    positions = {
        outer.style.position
        for outer in elements[0].ancestry()
        if outer.style and not ((earlier := before.tree.by_id.get(outer.id)) and earlier.is_drawn)
    }
    in_controls = sum(any(map(controls.is_control, element.ancestry())) for element in elements)
    return "fixed" in positions or ("absolute" in positions and in_controls > len(elements) / 2)


def _holds_unread_words(fold: Fold, after: MomentReading) -> bool:
    control = after.tree.again(fold.control)
    panel = control and _panel(control)
    if control is None or panel is None or _details_of(control):
        return bool(control and _details_of(control) and not _is_open(control))
    return bool(panel.words) and not within(after.pieces, panel) and not controls.in_menu(panel)

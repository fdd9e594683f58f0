"""Opens folded sections, and puts what each reveals in its place."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.attribution import by_place, is_in_control, is_popup, opened_along
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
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
from recorder.capture.browser.reach.sections import Fold, content_of, details_of, is_unfolded, panel_of_fold
from recorder.capture.browser.reach.trials import Trials
from recorder.capture.log import Cause

_WORTH_A_BATCH = 2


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
    panel = panel_of_fold(fold.control)
    own = [piece for piece in within(pieces, panel) if panel is fold.control or not piece.is_in(fold.control)]
    if not own:
        return pieces
    return replaced(pieces, own, in_section(await read(own, content_of(fold)), _section(trials, fold)))


def with_branch_labels(
    trials: Trials, pieces: list[PlacedBlock], elements: Sequence[PageElement]
) -> list[PlacedBlock]:
    """Puts what each branch among the elements revealed in a section of that branch."""
    for control in reversed(elements):
        if control.id in trials.branches.opened and control.parent and is_unfolded(control):
            fold = Fold(control, controls.label_of(control))
            section = _section(trials, fold)
            own = [piece for piece in within(pieces, control.parent) if not piece.is_in(control)]
            if own := [piece for piece in own if section not in piece.sections]:
                pieces = replaced(pieces, own, in_section(own, section))
    return pieces


async def open_all(
    trials: Trials, folds: list[Fold], pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    """Opens the declared ones together, then one by one the guesses and those that closed each other."""
    opener = _Opener(trials, _plain_controls(pieces, folds), read)
    named = [fold for fold in folds if not fold.is_guess and panel_of_fold(fold.control)]
    for _, group in groupby(named, lambda fold: fold.control.document.frame_id):
        if len(together := list(group)) > 1:
            await opener.open_together(together)
    unnamed = [fold for fold in folds if not fold.is_guess and not panel_of_fold(fold.control)]
    for _, group in groupby(unnamed, lambda fold: fold.control.document.frame_id):
        if len(together := list(group)) >= _WORTH_A_BATCH:
            await opener.open_by_place(together)
    for fold in folds:
        if fold not in opener.done:
            await opener.open_alone(fold, folds)
    return opener.pieces


class _Opener:
    def __init__(self, trials: Trials, pieces: list[PlacedBlock], read: ReadNested) -> None:
        self._trials, self.pieces, self._read = trials, pieces, read
        self.done: set[Fold] = set()
        self._panels_read: set[int] = set()
        self._before = trials.current
        self._known = {piece.key for piece in pieces}

    def _revealed(self, fold: Fold, before: MomentReading, after: MomentReading) -> list[PlacedBlock]:
        control = after.tree.again(fold.control)
        panel = control and panel_of_fold(control)
        if control and panel:
            found = [piece for piece in within(after.pieces, panel) if piece.key not in self._known]
            if panel.id in self._panels_read and found:
                found = added(before.pieces, found)
        else:
            found = [piece for piece in added(before.pieces, after.pieces) if piece.key not in self._known]
        apart = [*self._trials.carousels, *([control] if control and control is not panel else [])]
        found = [piece for piece in found if not any(map(piece.is_in, apart))]
        # A control with no panel of its own, such as "Show all", may have others say "Hide".
        return [piece for piece in found if panel or not is_in_control(piece, after, before)]

    def _pick(self, folds: Sequence[Fold], before: MomentReading, after: MomentReading) -> list[PlacedBlock]:
        return self._wanted([self._revealed(fold, before, after) for fold in folds], before, after)

    def _wanted(
        self, found: Iterable[list[PlacedBlock]], before: MomentReading, after: MomentReading
    ) -> list[PlacedBlock]:
        faulty = {piece.key: piece for piece in self.pieces if piece.faults}
        clearer = [new for new in after.pieces if new.key in faulty and new.faults < faulty[new.key].faults]
        return [piece for own in found if not is_popup(own, before, after) for piece in own] + clearer

    async def open_together(self, folds: list[Fold]) -> None:
        before = self._trials.current
        closed = [found for fold in folds if (found := controls.find_again(fold.control, before.tree))]
        if not closed:
            return
        what = f"{len(closed)} sections, from {self._trials.quoted(folds[0].label)}"
        try:
            after = await self._trials.press(
                closed, what, lambda after: self._pick(folds, before, after), deep=True
            )
            if after.setback is None:
                await self._take({fold: self._revealed(fold, before, after) for fold in folds}, before, after)
        except NotReached:
            return  # each is tried again alone, and named if that fails too

    async def open_by_place(self, folds: list[Fold]) -> None:
        """For controls that name no panel."""
        trials, before = self._trials, self._trials.current
        found = {fold: controls.find_again(fold.control, before.tree) for fold in folds}
        closed = {fold: control for fold, control in found.items() if control and not is_unfolded(control)}
        if len(closed) < _WORTH_A_BATCH:
            return
        what = f"{len(closed)} sections, from {trials.quoted(folds[0].label)}"
        revealed: dict[Fold, list[PlacedBlock]] = {}

        def pick(after: MomentReading) -> list[PlacedBlock]:
            revealed.clear()
            revealed.update(by_place(trials, closed, self._known, before, after))
            return self._wanted(revealed.values(), before, after) if revealed else []

        with suppress(NotReached):  # each is tried again alone, and named if that fails too
            after = await trials.press(list(closed.values()), what, pick, deep=True)
            if after.setback is None and revealed:
                await self._take(revealed, before, after)
                # Whatever these revealed has been read, if under the label of a control beside them.
                now = {fold: after.tree.again(control) for fold, control in closed.items()}
                self.done.update(fold for fold, control in now.items() if control and is_unfolded(control))

    async def open_alone(self, fold: Fold, others: Sequence[Fold]) -> None:
        trials, before = self._trials, self._trials.current
        what = f"the section {trials.quoted(fold.label)}"
        control = controls.find_again(fold.control, before.tree)
        panel = panel_of_fold(fold.control)
        if panel and panel.id in self._panels_read and (fold.is_guess or panel.words):
            now = before.tree.again(panel)
            if now and now.words == panel.words and now.words:
                return  # a second control of a section that has been read

        def pick(after: MomentReading) -> list[PlacedBlock]:
            return self._pick([fold], before, after)

        try:
            if control is None:
                raise NotReached(Cause.PAGE_BEHAVIOUR, "its control went away")
            if is_unfolded(control):  # along with others, so what is its own is not known
                before = await trials.press([control], f"{what}, to close it", lambda _: [])
            after = await trials.press([control], what, pick, fold.is_guess, deep=True)
            if after.setback:
                raise after.setback
            along = opened_along(fold, others, before, after)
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
            panel = control and panel_of_fold(control)
            if control and is_popup(found, before, after):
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


def _holds_unread_words(fold: Fold, after: MomentReading) -> bool:
    control = after.tree.again(fold.control)
    panel = control and panel_of_fold(control)
    if control is None or panel is None or details_of(control):
        return bool(control and details_of(control) and not is_unfolded(control))
    return bool(panel.words) and not within(after.pieces, panel) and not controls.in_menu(panel)

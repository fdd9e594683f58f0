"""Writes a rendered page's words, and keeps where each stretch is drawn and what is drawn over it."""

from collections import defaultdict
from collections.abc import Callable

from recorder.model.text import MarkKind, Run
from recorder.text.geometry import NOWHERE, Area
from recorder.text.html.inherited import Inherited, can_be_seen
from recorder.text.html.structure import Structure

_BAND = 512


class RunWriter:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self.mask = mask
        self.structure = Structure()
        self.runs: list[tuple[Run, tuple[int, ...]]] = []
        """Each with its layer."""
        self.masked: list[Area] = []
        self._covers: dict[int, list[tuple[Area, tuple[int, ...]]]] = defaultdict(list)

    def finished_runs(self) -> tuple[Run, ...]:
        return tuple(self._with_cover(run, layer) for run, layer in self.runs)

    def prefix(self, words: str, kind: MarkKind, area: Area, at: Inherited, layer: tuple[int, ...]) -> None:
        self.structure.prefix(words, kind, lambda span: self.add_run(span, area, None, at, layer))

    def write_marked(
        self,
        words: str,
        kind: MarkKind,
        area: Area,
        at: Inherited,
        layer: tuple[int, ...],
        earlier: str = "",
    ) -> None:
        masked = self.mask(words)
        if span := self.structure.write_marked(masked, kind, self.mask(earlier)):
            self.add_run(span, area, None, at, layer)
        if masked != words:
            self.masked.append(area.within(at.clip.pictured))

    def write_run(
        self,
        piece: str,
        masked: bool,
        area: Area,
        font: int | None,
        inherited: Inherited,
        layer: tuple[int, ...],
    ) -> None:
        if (span := self.structure.write(piece)) is None:
            return
        if masked:
            self.masked.append(area.within(inherited.clip.pictured))
        # The box includes the spaces at its ends, so the run does too.
        start = span[0] - 1 if piece[0] == " " and span[0] > 0 else span[0]
        end = span[1] + 1 if piece[-1] == " " else span[1]
        self.add_run((start, end), area, font, inherited, layer)

    def add_run(
        self,
        span: tuple[int, int],
        area: Area,
        font: int | None,
        inherited: Inherited,
        layer: tuple[int, ...],
    ) -> None:
        shown = area.within(inherited.clip.pictured)
        clipped = shown.width < area.width - 2 or shown.height < 0.6 * area.height
        if not can_be_seen(shown):
            area = NOWHERE
        elif clipped:
            area, font = shown, None
        x, y, width, height = (round(number, 1) for number in (area.left, area.top, area.width, area.height))
        covered = (x, x + width) if inherited.is_blurred else None
        self.runs.append((Run(*span, x, y, width, height, font, clipped=clipped, covered=covered), layer))

    def add_cover(self, area: Area, layer: tuple[int, ...]) -> None:
        if can_be_seen(area):
            for band in range(int(area.top // _BAND), int(area.bottom // _BAND) + 1):
                self._covers[band].append((area, layer))

    def _with_cover(self, run: Run, layer: tuple[int, ...]) -> Run:
        line = Area(run.x, run.y, run.x + run.width, run.y + run.height)
        over = [
            shared
            for area, above in self._covers.get(int((run.y + run.height / 2) // _BAND), ())
            if above > layer and (shared := area.within(line)).width > 2 and shared.height > 0.4 * run.height
        ]
        if not over or run.covered:
            return run
        return run._replace(covered=(min(part.left for part in over), max(part.right for part in over)))

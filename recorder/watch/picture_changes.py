"""Sorts the pictures that differ between two captures into changes and noise."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from recorder.catalogue import Catalogue
from recorder.model.evidence import Capture, Evidence, Figure, PageState
from recorder.model.passage import Edit
from recorder.model.text import Box, Locator
from recorder.model.watch import Change, NoiseReason, SourceSettings
from recorder.quoting.content import markup
from recorder.text.html.ancestry import Ancestors
from recorder.text.page import PageText
from recorder.watch.changes import Findings, change_outside_text
from recorder.watch.furniture import BOXES, REASONS
from recorder.watch.pictures import PictureDifference, Screenshot, picture_differences, shows_the_same
from recorder.watch.regions import WatchedRegion
from recorder.watch.zones import Zones

_PICTURE_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg)\b", re.I)


class PicturedPage:
    """The view as loaded, or with `state` one that was reached from it."""

    def __init__(
        self,
        catalogue: Catalogue,
        capture: Capture,
        source: SourceSettings | None,
        state: PageState | None = None,
    ) -> None:
        self._catalogue, self._source, self._state = catalogue, source, state.number if state else None
        view, whole = (state or capture).evidence, capture.evidence.get("rendered_dom")
        self._dom, self._text = view.get("rendered_dom"), whole.text if whole else None
        self.screenshot = Screenshot(view["screenshot"], catalogue.store.payload)

    def boxes(self, figure: Figure | None) -> tuple[Box, ...]:
        return (figure.box.model_copy(update={"state": self._state}),) if figure else ()

    @cached_property
    def _page(self) -> PageText:
        return self._catalogue.page(self._text) if self._text else PageText("", [])

    @cached_property
    def _zones(self) -> Zones:
        return Zones(self._page, markup(self._catalogue.store, self._dom) if self._dom else None)

    @cached_property
    def figures(self) -> dict[NoiseReason | None, list[Figure]]:
        """By the reason why a change in them would be noise. The content's are under None."""
        sorted_figures = defaultdict(list)
        for figure in self.screenshot.figures:
            sorted_figures[self._reason(figure)].append(figure)
        return dict(sorted_figures)

    @cached_property
    def _region(self) -> WatchedRegion:
        return WatchedRegion(self._zones.ancestry.tree, self._source)

    def _reason(self, figure: Figure) -> NoiseReason | None:
        lineage = self._zones.ancestry.of_path(figure.path)
        if (reason := self._region.why_outside(lineage)) or self._region.is_chosen:
            return reason
        zone = self._zones.of_element(lineage).zone
        if zone in BOXES:
            return REASONS[zone]
        if zone in ("menu", "margin", "footer"):
            return "decoration"
        return "teaser" if self._is_teaser(figure, lineage, zone == "teasers") else None

    def _is_teaser(self, figure: Figure, lineage: Ancestors, is_among_teasers: bool) -> bool:
        """A map in a side box leads nowhere, or only to a larger copy of itself."""
        links = [node.attributes.get("href") or "" for node in lineage if node.tag == "a"]
        if any(_PICTURE_FILE.search(href) for href in links):
            return False
        if is_among_teasers:
            return bool(links or self._zones.of_element(lineage).card)
        above = self._words_above(figure) if links else None
        return above is not None and self._zones.of_offset(above).zone == "teasers"

    def _words_above(self, figure: Figure) -> int | None:
        layout = self._catalogue.layout(self._text) if self._text else None
        box = figure.box
        runs = [
            run
            for run in (layout.runs if layout else ())
            if layout and run.width and run.state == self._state
            if run.y * layout.scale <= box.y + 1 and run.x * layout.scale < box.x + box.width
        ]
        return max(runs, key=lambda run: run.y).start if runs else None

    def locator(self, figure: Figure) -> Locator:
        above = self._words_above(figure)
        return Locator() if above is None else Locator(headings=self._page.locator(above).headings)

    def name(self, figure: Figure) -> str:
        lineage = self._zones.ancestry.of_path(figure.path)
        attributes = lineage[0].attributes if lineage else {}
        words = " ".join((attributes.get("alt") or attributes.get("aria-label") or "").split())[:200]
        size = f"{figure.box.width} by {figure.box.height} px"
        return f"Picture, {size}: {words}" if words else f"Picture, {size}"


def has_figures(view: Capture | PageState) -> bool:
    """Whether it has a screenshot on which they were looked for."""
    screenshot = view.evidence.get("screenshot")
    return bool(screenshot and screenshot.picture and screenshot.picture.figures is not None)


def may_differ_in_pictures(old: Capture, new: Capture) -> bool:
    """A quick test that reads no pixels."""

    def pictured(capture: Capture) -> list[list[str]]:
        return [_digests(own) for own in capture.all_evidence() if own.picture and own.picture.figures]

    return pictured(old) != pictured(new)


def shows_content_pictures(catalogue: Catalogue, capture: Capture, source: SourceSettings) -> bool:
    states = [state for state in (None, *capture.states) if has_figures(state or capture)]
    return any(None in PicturedPage(catalogue, capture, source, state).figures for state in states)


def picture_changes(
    catalogue: Catalogue, old: Capture, new: Capture, source: SourceSettings | None, varying: tuple[str, ...]
) -> Findings:
    """`varying` has the paths of the new capture's figures that were seen to change by themselves."""
    findings = Findings()
    if not (has_figures(old) and has_figures(new)):
        return findings
    before, after = PicturedPage(catalogue, old, source), PicturedPage(catalogue, new, source)
    for found, reason in _differences(before, after):
        if reason is None and found.old and found.new and found.new.path in varying:
            reason = "changes_by_itself"
        findings.add(_change(before, after, found), reason)
    # A state's picture is a band around its words, so it shows an edit but not that a figure came or went.
    told = {figure.path for figure in after.screenshot.figures}  # those that were compared already
    for states in _paired_states(old, new):
        first, second = (
            PicturedPage(catalogue, own, source, state) for own, state in zip((old, new), states, strict=True)
        )
        for found, reason in _differences(first, second):
            if found.old and found.new and found.old.path == found.new.path not in told:
                told.add(found.new.path)
                findings.add(_change(first, second, found), reason)
    return findings


def _paired_states(old: Capture, new: Capture) -> Iterator[tuple[PageState, PageState]]:
    earlier = [state for state in old.states if has_figures(state)]
    for state in filter(has_figures, new.states):
        if same := next((other for other in earlier if other.label == state.label), None):
            earlier.remove(same)
            yield same, state


def _differences(
    before: PicturedPage, after: PicturedPage
) -> Iterator[tuple[PictureDifference, NoiseReason | None]]:
    if _digests(before.screenshot.evidence) == _digests(after.screenshot.evidence):
        return
    for reason in dict.fromkeys([None, *before.figures, *after.figures]):
        were, are = before.figures.get(reason, []), after.figures.get(reason, [])
        for found in picture_differences(before.screenshot, were, after.screenshot, are):
            yield found, reason or ("covered" if found.is_covered else None)


def varying_pictures(baseline: PicturedPage, first: PicturedPage, second: Screenshot) -> tuple[str, ...]:
    """The paths of the content's pictures that a second look shows as neither earlier capture did."""
    earlier = {figure.path: figure for figure in baseline.screenshot.figures}
    later = {figure.path: figure for figure in second.figures}
    return tuple(
        figure.path
        for figure in first.figures.get(None, [])
        if figure.path in earlier and (third := later.get(figure.path))
        if not shows_the_same(first.screenshot, figure, second, third)
        if not shows_the_same(baseline.screenshot, earlier[figure.path], second, third)
    )


def _digests(screenshot: Evidence) -> list[str]:
    return [part.sha256 for part in screenshot.parts]


def _change(before: PicturedPage, after: PicturedPage, found: PictureDifference) -> Change:
    old, new, _ = found
    was, now = before.name(old) if old else None, after.name(new) if new else None
    page, figure = (after, new) if new else (before, old)
    assert figure
    edit = Edit(op="added" if new else "removed", text=now or was or "")
    change = change_outside_text(was, now, page.locator(figure), ("picture",))
    return change.model_copy(
        update={
            "difference": () if old and new else (edit,),
            "old_boxes": before.boxes(old),
            "new_boxes": after.boxes(new),
        }
    )

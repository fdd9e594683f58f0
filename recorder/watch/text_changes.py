"""Sorts the differences between two texts into changes and noise."""

from collections.abc import Collection, Iterator

from recorder.anchors.attach import difference as word_edits
from recorder.catalogue import Catalogue
from recorder.language.folding import fold
from recorder.model.base import sha256
from recorder.model.text import Text
from recorder.model.watch import Change, NoiseReason, SourceSettings, Variation
from recorder.quoting.comparable import Comparable, Side
from recorder.quoting.content import markup
from recorder.text.page import PageText
from recorder.watch.abridging import abridged
from recorder.watch.arrangement import is_same_json
from recorder.watch.changes import Findings, change, unread_change
from recorder.watch.compared_text import Version
from recorder.watch.differences import Differences
from recorder.watch.furniture import BOXES, REASONS
from recorder.watch.noise import Noise, volatile_reason
from recorder.watch.significance import matters_anywhere
from recorder.watch.variations import SelfChanging
from recorder.watch.zones import Zones


class TextComparison:
    def __init__(
        self,
        catalogue: Catalogue,
        old: Text,
        new: Text,
        source: SourceSettings | None,
        seen_to_vary: tuple[Variation, ...],
    ) -> None:
        self.both = Comparable(catalogue, old, new)
        self._catalogue, self._source = catalogue, source
        self._is_chosen_region = bool(source and source.include)
        self._sides = self.both.old, self.both.new
        self._html = [markup(catalogue.store, side.evidence) for side in self._sides]
        self._zones = [Zones(side.page, html) for side, html in zip(self._sides, self._html, strict=True)]
        self._left_out = [
            self._unwatched(side, side.page, html) for side, html in zip(self._sides, self._html, strict=True)
        ]
        self.findings = Findings()
        watched = self._differences(None)
        self.watches_nothing = self._is_chosen_region and not watched.new.page.blocks
        self.digests = self._sort(watched, seen_to_vary)
        for reason in sorted({reason for left_out in self._left_out for reason in left_out.values()}):
            unwatched = self._differences(reason)
            for difference in unwatched.found:
                self._add(change(unwatched, difference, is_noise=True), reason)
        placed = {found.new_chunk_id for found in self.findings.changes} - {None}
        for found, why in self._unread(watched):
            if found.new_chunk_id not in placed:
                self._add(found, why)

    def _unwatched(self, side: Side, page: PageText, html: str | None) -> dict[int, NoiseReason]:
        """By its start, each block that the source's `include` or `ignore` leaves out."""
        source, left_out = self._source, dict[int, NoiseReason]()
        if not (source and html is not None and (source.include or source.ignore)):
            return left_out
        from recorder.text.html.main import blocks_inside

        # What a tab or a pager loaded is only in the DOM of that state.
        states = (state.evidence.get(side.evidence.mode) for state in side.capture.states)
        doms = [html, *(markup(self._catalogue.store, dom) or "" for dom in states if dom)]

        def starts(selector: str) -> set[int]:
            return {
                block.start for dom in doms for block in blocks_inside(page.text, page.blocks, dom, selector)
            }

        if source.include:
            left_out |= dict.fromkeys(set(page.blocks.starts) - starts(source.include), "not_included")
        if source.ignore:
            left_out |= dict.fromkeys(starts(source.ignore), "ignored")
        return left_out

    def _differences(self, reason: NoiseReason | None) -> Differences:
        """Between the blocks that are left out for this reason, or with None those that are watched."""
        old, new = (side.page for side in self._sides)
        before, after = (
            [block for block in page.blocks if left_out.get(block.start) == reason]
            if left_out or reason
            else page.blocks
            for page, left_out in zip((old, new), self._left_out, strict=True)
        )
        # One base for both, so that a page that has moved does not seem to have changed all its links.
        url, versions = self.both.new.evidence.url, []
        for side, zones, blocks in zip(
            self._sides, self._zones, abridged(old.text, before, new.text, after), strict=True
        ):
            page = side.page if len(blocks) == len(side.page.blocks) else PageText(side.page.text, blocks)
            versions.append(Version(self._catalogue, side, page, zones, url))
        return Differences(*versions)

    def _sort(self, differences: Differences, seen_to_vary: tuple[Variation, ...]) -> tuple[str, str]:
        """Returns a digest of each side's words without the noise."""
        old, new = differences.old, differences.new
        noise, varying = Noise(differences, self._is_chosen_region), SelfChanging(differences, seen_to_vary)
        is_sorted_json = (
            bool(differences.found) and not any(self._html) and is_same_json(old.page.text, new.page.text)
        )
        noisy = []
        for difference in differences.found:
            reason = "reordered" if is_sorted_json else noise.reason(difference)
            if reason is None and varying.explains(difference):
                reason = "changes_by_itself"
            self._add(change(differences, difference, is_noise=bool(reason)), reason)
            if reason:
                noisy.append(difference)
        return (
            _digest(old, [found.old for found in noisy], self._left_out[0]),
            _digest(new, [found.new for found in noisy], self._left_out[1]),
        )

    def _unread(self, differences: Differences) -> Iterator[tuple[Change, NoiseReason | None]]:
        """The edits to what only one of the two extractors read."""
        if not self.both.unread_edits:
            return
        later, is_new = self.both.later, self.both.later is self.both.new
        version = differences.new if is_new else differences.old
        left_out, zones = (
            self._unwatched(later, later.stored, self._html[is_new]),
            Zones(later.stored, self._html[is_new]),
        )
        for edit in self.both.unread_edits:
            was, now, start = edit.old or "", edit.new or "", edit.span[0]
            reason = left_out.get(later.stored.blocks.starts[later.stored.block_index(start)])
            reason = reason or volatile_reason(was, now, version.language, edit.is_row)
            zone = "content" if reason or self._is_chosen_region else zones.of_offset(start).zone
            has_links = bool(later.stored.blocks[later.stored.block_index(start)].links)
            is_furniture = zone == "menu" or zone in BOXES or (zone != "content" and has_links)
            if is_furniture and not matters_anywhere(was, now, version.language):
                reason = REASONS[zone]
            yield unread_change(edit, version, is_new), reason

    def _add(self, found: Change, reason: NoiseReason | None) -> None:
        was, now = (words and self.both.without_secrets(words) for words in (found.old, found.new))
        if (was, now) != (found.old, found.new):
            found = found.model_copy(
                update={"old": was, "new": now, "difference": word_edits(was or "", now or "")}
            )
        self.findings.add(found, reason)


def _digest(version: Version, noisy: list[int | None], unwatched: Collection[int]) -> str:
    whole, pieces, done = version.side.page, [], 0
    spans = [version.page.units[index][:2] for index in noisy if index is not None]
    spans += (
        span for span in zip(whole.blocks.starts, whole.blocks.ends, strict=True) if span[0] in unwatched
    )
    for start, end in [*sorted(spans), (len(whole.text), len(whole.text))]:
        pieces.append(whole.marked(done, max(start, done)).strip())
        done = end
    return sha256(fold(" ".join(filter(None, pieces))).encode())

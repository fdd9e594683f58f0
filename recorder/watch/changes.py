"""The sentences, rows and links that differ between two versions of a page's content."""

from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Prefix

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import difference
from recorder.anchors.boxes import place
from recorder.anchors.matching import match_unit
from recorder.model.passage import Edit
from recorder.model.text import Box, Layout
from recorder.model.watch import Change
from recorder.text.html.main import link_share
from recorder.text.page import PageText
from recorder.watch.significance import document_link, impact, is_clock_or_counter


@dataclass
class Version:
    text_id: str
    whole: PageText
    content: PageText
    """The same text, with only the blocks that count."""
    layout: Layout | None

    def words(self, index: int) -> str:
        return self.content.marked(*self.content.units[index][:2]).replace("\n", " ")

    def chunk_id(self, index: int) -> str:
        return f"{self.text_id}.{self.whole.block_index(self.content.units[index].start) + 1}"

    def boxes(self, index: int) -> tuple[Box, ...]:
        return place(self.whole.text, self.layout, *self.content.units[index][:2])[0] if self.layout else ()

    def documents(self, index: int) -> list[str]:
        (start, end), page = self.content.units[index][:2], self.content
        blocks = page.blocks[page.block_index(start) : page.block_index(end - 1) + 1]
        links = (link for block in blocks for link in block.links if start <= link.start < end)
        return [
            target for link in links if (target := document_link(page.text[link.start : link.end], link.href))
        ]

    def is_teaser(self, index: int) -> bool:
        """Whether a unit is a link, or the line of text that goes with one."""
        at = self.whole.block_index(self.content.units[index].start)
        nearby = self.whole.blocks[max(at - 1, 0) : at + 2]
        return not self.whole.blocks[at].ordered and any(link_share(block) >= 0.5 for block in nearby)


def changes(old: Version, new: Version) -> list[Change]:
    alignment = Alignment(old.content, new.content)
    found, accounted = [], set[int]()
    for before, after, moved in _pairs(alignment):
        if after is not None:
            accounted.add(after)
        if change := _change(old, new, before, after, moved):
            found.append(change)
    added = (index for index in range(len(alignment.new_keys)) if index not in accounted)
    return [*found, *filter(None, (_change(old, new, None, index) for index in added))]


def _pairs(alignment: Alignment) -> Iterator[tuple[int, int | None, bool]]:
    """Each old unit, what it became, and whether it moved."""
    spare = {
        key: [i for i in places if i not in alignment.backward] for key, places in alignment.places.items()
    }
    for before, key in enumerate(alignment.old_keys):
        state, units = match_unit(alignment, before)
        if state == "ambiguous":  # for a list of changes, any one of the copies will do
            yield before, spare[key].pop() if spare.get(key) else None, False
        else:
            yield before, units[0] if units else None, state == "moved"


def _first_difference(version: Version, index: int, was: str) -> int:
    """The offset where a unit first differs from what it `was`. In a row, it lies in the changed cell."""
    unit = version.content.units[index]
    return min(unit.start + Prefix.similarity(was, version.words(index)), unit.end - 1)


def _change(
    old: Version, new: Version, before: int | None, after: int | None, moved: bool = False
) -> Change | None:
    was, now = None if before is None else old.words(before), None if after is None else new.words(after)
    version, index = (new, after) if after is not None else (old, before or 0)
    unit = version.content.units[index]
    impacts: tuple[str, ...] | None = None
    if before is None or after is None:
        edits: tuple[Edit, ...] = (Edit(op="added" if now else "removed", text=now or was or ""),)
    elif old.content.keys[before] != new.content.keys[after]:
        if is_clock_or_counter(was or "", now or ""):
            return None
        edits, moved = difference(was or "", now or ""), False
    elif (links := (old.documents(before), new.documents(after)))[0] != links[1]:
        was, now = (f"{now} ({', '.join(targets) or 'no link'})" for targets in links)
        edits, impacts, moved = difference(was, now), ("linked form",), False
    elif moved and not (unit.cells or new.is_teaser(after)):
        edits, impacts = (), ()
    else:
        return None
    if impacts is None:
        is_form_change = (old.documents(before) if before is not None else []) != (
            new.documents(after) if after is not None else []
        )
        impacts = impact(edits, was or "", now or "", bool(unit.cells))
        if is_form_change:
            impacts = (*impacts, "linked form")
    return Change(
        kind="added" if before is None else "removed" if after is None else "moved" if moved else "edited",
        old=was,
        new=now,
        old_chunk_id=None if before is None else old.chunk_id(before),
        new_chunk_id=None if after is None else new.chunk_id(after),
        locator=version.content.locator(
            _first_difference(version, index, "" if before is None or after is None else was or "")
        ),
        difference=edits,
        high_impact=bool(impacts),
        impact=impacts,
        old_boxes=() if before is None else old.boxes(before),
        new_boxes=() if after is None else new.boxes(after),
    )

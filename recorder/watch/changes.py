"""The sentences, rows and links that differ between two versions of a page's content."""

from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Prefix

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import difference
from recorder.anchors.boxes import place
from recorder.anchors.locate import Span
from recorder.anchors.matching import match_unit
from recorder.anchors.unread import UnreadEdit
from recorder.model.passage import Edit
from recorder.model.text import Box, Layout
from recorder.model.watch import Change
from recorder.quoting.comparable import Side
from recorder.text.html.main import link_share
from recorder.text.page import PageText
from recorder.watch.significance import document_link, impact, is_clock_or_counter


@dataclass
class Version:
    side: Side
    content: PageText
    """The side's page, with only the blocks that count."""
    layout: Layout | None

    def words(self, index: int) -> str:
        return self.content.marked(*self.content.units[index][:2]).replace("\n", " ")

    def label(self, index: int) -> str:
        return self.content.label(self.content.units[index])

    def stored_span(self, index: int | None) -> Span | None:
        return None if index is None else self.side.to_stored(self.content.units[index][:2])

    def chunk_id(self, span: Span | None) -> str | None:
        return span and f"{self.side.text.text_id}.{self.side.stored.block_index(span[0]) + 1}"

    def boxes(self, span: Span | None) -> tuple[Box, ...]:
        return place(self.side.stored.text, self.layout, *span)[0] if self.layout and span else ()

    def documents(self, index: int) -> list[str]:
        (start, end), page = self.content.units[index][:2], self.content
        blocks = page.blocks[page.block_index(start) : page.block_index(end - 1) + 1]
        links = (link for block in blocks for link in block.links if start <= link.start < end)
        return [
            target for link in links if (target := document_link(page.text[link.start : link.end], link.href))
        ]

    def is_teaser(self, index: int) -> bool:
        """Whether a unit is a link, or the line of text that goes with one."""
        whole = self.side.page
        at = whole.block_index(self.content.units[index].start)
        nearby = whole.blocks[max(at - 1, 0) : at + 2]
        return not whole.blocks[at].ordered and any(link_share(block) >= 0.5 for block in nearby)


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


def unread_change(edit: UnreadEdit, later: Version, is_new: bool) -> Change | None:
    """`later` is the version whose extractor read the place, and `is_new` says which of the two that is."""
    was, now = edit.old or "", edit.new or ""
    if is_clock_or_counter(was, now):
        return None
    edits, span = difference(was, now), edit.span if (now if is_new else was) else None
    impacts = () if edit.is_renumbering else impact(edits, was, now, edit.is_row)
    return Change(
        kind="edited" if was and now else "added" if now else "removed",
        old=edit.old,
        new=edit.new,
        old_chunk_id=None if is_new else later.chunk_id(span),
        new_chunk_id=later.chunk_id(span) if is_new else None,
        locator=later.side.stored.locator(edit.span[0]),
        difference=edits,
        high_impact=bool(impacts),
        impact=impacts,
        old_boxes=() if is_new else later.boxes(span),
        new_boxes=later.boxes(span) if is_new else (),
    )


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
    elif old.label(before) != new.label(after) and not moved:
        was, now = f"{old.label(before)} {was}".lstrip(), f"{new.label(after)} {now}".lstrip()
        edits, impacts = difference(was, now), ()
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
    old_span, new_span = old.stored_span(before), new.stored_span(after)
    return Change(
        kind="added" if before is None else "removed" if after is None else "moved" if moved else "edited",
        old=was,
        new=now,
        old_chunk_id=old.chunk_id(old_span),
        new_chunk_id=new.chunk_id(new_span),
        locator=version.content.locator(
            _first_difference(version, index, "" if before is None or after is None else was or "")
        ),
        difference=edits,
        high_impact=bool(impacts),
        impact=impacts,
        old_boxes=old.boxes(old_span),
        new_boxes=new.boxes(new_span),
    )

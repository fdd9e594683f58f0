"""Describes a difference for a reader: its words, its place, and how much it matters."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rapidfuzz.distance import Prefix

from recorder.anchors.attach import difference as word_edits
from recorder.anchors.unread import UnreadEdit
from recorder.model.passage import Edit
from recorder.model.text import Locator
from recorder.model.watch import Change, NoiseReason, SetAside
from recorder.watch.compared_text import Version, with_targets
from recorder.watch.differences import Difference, Differences
from recorder.watch.significance import impact

_KINDS: dict[str, Literal["added", "removed", "moved", "edited"]] = {
    "added": "added",
    "removed": "removed",
    "moved": "moved",
    "regrouped": "moved",
}


@dataclass
class Findings:
    changes: list[Change] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)

    def add(self, found: Change, reason: NoiseReason | None) -> None:
        if reason is None:
            self.changes.append(found)
        else:
            fields: dict[str, Any] = {**dict(found), "high_impact": False, "impact": (), "reason": reason}
            self.set_aside.append(SetAside(**fields))


def change_outside_text(
    old: str | None, new: str | None, locator: Locator, impacts: tuple[str, ...]
) -> Change:
    """Of a picture or a tooltip, which no chunk holds. `old` and `new` describe it."""
    return Change(
        kind=_kind(old, new),
        old=old,
        new=new,
        old_chunk_id=None,
        new_chunk_id=None,
        locator=locator,
        difference=(),
        high_impact=bool(impacts),
        impact=impacts,
        old_boxes=(),
        new_boxes=(),
    )


def _kind(old: str | None, new: str | None) -> Literal["added", "removed", "edited"]:
    return "edited" if old and new else "added" if new else "removed"


def wording(differences: Differences, difference: Difference) -> tuple[str | None, str | None]:
    """The old and the new words, with the label, link or heading if that is what differs."""
    old, new, (kind, before, after) = differences.old, differences.new, difference
    was, now = None if before is None else old.words(before), None if after is None else new.words(after)
    if before is None or after is None:
        return was, now
    if kind == "renumbered":
        return f"{old.label(before)} {was}".lstrip(), f"{new.label(after)} {now}".lstrip()
    if kind == "relinked":
        return with_targets(was or "", old.targets(before)), with_targets(now or "", new.targets(after))
    if kind == "regrouped" and (holders := differences.holders(before, after)):
        return f"{old.words(holders[0])} > {was}", f"{new.words(holders[1])} > {now}"
    return was, now


def change(differences: Differences, difference: Difference, is_noise: bool = False) -> Change:
    old, new, (kind, before, after) = differences.old, differences.new, difference
    was, now = wording(differences, difference)
    version, index = (new, after) if after is not None else (old, before or 0)
    unit, offset = version.page.units[index], 0
    if was is None or now is None:
        edits: tuple[Edit, ...] = (Edit(op="added" if now else "removed", text=now or was or ""),)
    else:
        edits = () if was == now else word_edits(was, now)
        offset = Prefix.similarity(was, now) if kind == "edited" else 0  # in a row, it is in the changed cell
    impacts = () if is_noise else _impacts(differences, difference, edits, bool(unit.cells))
    old_span, new_span = old.stored_span(before), new.stored_span(after)
    return Change(
        kind=_KINDS.get(kind, "edited"),
        old=was,
        new=now,
        old_chunk_id=old.chunk_id(old_span),
        new_chunk_id=new.chunk_id(new_span),
        locator=version.page.locator(min(unit.start + offset, unit.end - 1)),
        difference=edits,
        high_impact=bool(impacts),
        impact=impacts,
        old_boxes=old.boxes(old_span),
        new_boxes=new.boxes(new_span),
    )


def _impacts(
    differences: Differences, difference: Difference, edits: tuple[Edit, ...], is_row: bool
) -> tuple[str, ...]:
    old, new, (kind, before, after) = differences.old, differences.new, difference
    if kind in ("moved", "renumbered", "regrouped"):
        return ("heading",) if kind == "regrouped" else ()
    was, now = wording(differences, difference)
    impacts = () if kind == "relinked" else impact(edits, was or "", now or "", is_row)
    documents = [] if before is None else old.documents(before), [] if after is None else new.documents(after)
    if documents[0] != documents[1]:
        return (*impacts, "linked form")
    if before is None or after is None:
        return impacts
    were, are = (
        {to.partition("/")[0] for to in links} for links in (old.targets(before), new.targets(after))
    )
    return (*impacts, "linked host") if were and are - were else impacts


def unread_change(edit: UnreadEdit, later: Version, is_new: bool) -> Change:
    """`later` is the version whose extractor read the place, and `is_new` says which of the two that is."""
    was, now = edit.old or "", edit.new or ""
    edits, span = word_edits(was, now), edit.span if (now if is_new else was) else None
    impacts = () if edit.is_renumbering else impact(edits, was, now, edit.is_row)
    return Change(
        kind=_kind(was, now),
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

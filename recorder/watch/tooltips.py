"""Compares tooltips. A reader sees them on hovering, but they are no part of a page's text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from recorder.anchors.attach import difference as word_edits
from recorder.language.folding import fold
from recorder.language.normalise import printable
from recorder.model.secrets import MASK
from recorder.model.text import Locator
from recorder.model.url_secrets import text_without_secrets
from recorder.model.watch import Change, NoiseReason, SourceSettings, Variation
from recorder.text.html.ancestry import Ancestry, letters
from recorder.text.page import PageText
from recorder.watch.changes import Findings, change_outside_text
from recorder.watch.furniture import REASONS
from recorder.watch.noise import volatile_reason
from recorder.watch.regions import WatchedRegion
from recorder.watch.significance import impact, is_sentence, matters_anywhere, matters_even_if_live
from recorder.watch.zones import Zones

# Tooltip libraries keep the words in an attribute of their own, or move them there from `title`.
_ATTRIBUTES = (
    "title",
    "data-bs-original-title",
    "data-original-title",
    "data-bs-title",
    "data-tippy-content",
    "data-tooltip",
)
_WRITTEN = re.compile(rf"""\s(?:{"|".join(_ATTRIBUTES)})\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_HAS_TOOLTIP = ", ".join(f"[{name}]" for name in _ATTRIBUTES)
# The title of a frame is not shown, and that of a time only spells it in another way.
_NOT_TOOLTIPS = ("iframe", "link", "meta", "time", "relative-time")
_LONGEST_SUBJECT = 200
_MOST_VARYING = 200


class _Tooltip(NamedTuple):
    words: str
    subject: str
    """The words that it is on. For an icon, those around it."""
    element: LexborNode

    def __str__(self) -> str:
        return f"{self.subject} [tooltip: {self.words}]".lstrip()


class HtmlPage(NamedTuple):
    html: str
    page: PageText


def _plain(words: str) -> str:
    return text_without_secrets(" ".join(printable(words).split()))


def _subject(element: LexborNode) -> str:
    node: LexborNode | None = element
    while node is not None and node.tag != "body":
        if letters(words := node.text()):
            return _plain(words)[:_LONGEST_SUBJECT]
        node = node.parent
    return ""


def _tooltips(ancestry: Ancestry) -> dict[str, list[_Tooltip]]:
    """By the letters of their subjects. One that only repeats its subject says nothing."""
    found = defaultdict(list)
    body = ancestry.tree.body
    for element in {node.mem_id: node for node in (body.css(_HAS_TOOLTIP) if body else ())}.values():
        words = _plain(next(filter(None, map(element.attributes.get, _ATTRIBUTES)), ""))
        if words and element.tag not in _NOT_TOOLTIPS:
            subject = _subject(element)
            if letters(words) != letters(subject):
                found[letters(subject)].append(_Tooltip(words, subject, element))
    return found


def _differing(old: Ancestry, new: Ancestry) -> Iterator[tuple[_Tooltip | None, _Tooltip | None]]:
    before, after = _tooltips(old), _tooltips(new)
    for subject in {**before, **after}:
        were, are = before.get(subject, []), after.get(subject, [])
        if len(were) != len(are):  # one that came or went has shifted the others
            kept = {tooltip.words for tooltip in were} & {tooltip.words for tooltip in are}
            were, are = ([tooltip for tooltip in side if tooltip.words not in kept] for side in (were, are))
        for was, now in zip_longest(were, are):
            if not (was and now and fold(was.words) == fold(now.words)):
                yield was, now


def may_differ_in_tooltips(old_html: str, new_html: str) -> bool:
    """A quick test that parses nothing."""
    return _WRITTEN.findall(old_html) != _WRITTEN.findall(new_html)


def varying_tooltips(first_html: str, second_html: str) -> tuple[Variation, ...]:
    if not may_differ_in_tooltips(first_html, second_html):
        return ()
    pairs = _differing(Ancestry(first_html), Ancestry(second_html))
    return tuple(Variation(first=str(was), second=str(now)) for was, now in pairs if was and now)[
        :_MOST_VARYING
    ]


def tooltip_changes(
    old: HtmlPage,
    new: HtmlPage,
    language: str | None,
    source: SourceSettings | None,
    seen_to_vary: tuple[Variation, ...],
) -> Findings:
    """Of words that both texts show. Where those came, went or were edited, the texts already differ."""
    findings = Findings()
    sides = _Side(old, source), _Side(new, source)
    later = {variation.first: variation.second for variation in seen_to_vary}
    for was, now in _differing(sides[0].zones.ancestry, sides[1].zones.ancestry):
        tooltip, side = (now, sides[1]) if now else (was, sides[0])
        assert tooltip
        before, after = was.words if was else "", now.words if now else ""
        subject = letters(tooltip.subject)
        copies = [own.letters.count(subject) for own in sides]
        if not copies[0] or copies[0] != copies[1] or MASK.search(before + after):
            continue
        reason = side.why_unwatched(tooltip) or volatile_reason(before, after, language, is_row=False)
        if not reason and not (was and now) and _only_names_a_control(tooltip, language):
            reason = "menu"
        has_third_value = str(now) in later and later[str(now)] != str(was)
        if not reason and has_third_value and not matters_even_if_live(before, after, language):
            reason = "changes_by_itself"
        findings.add(_change(was, now, side.locator(tooltip)), reason)
    return findings


def _only_names_a_control(tooltip: _Tooltip, language: str | None) -> bool:
    """As "Print" does on a button, and "Opens a new window" on a link."""
    is_control = any(
        node and node.tag in ("a", "button") for node in (tooltip.element, tooltip.element.parent)
    )
    return is_control and not (is_sentence(tooltip.words) or matters_anywhere("", tooltip.words, language))


class _Side:
    def __init__(self, version: HtmlPage, source: SourceSettings | None) -> None:
        self._page = version.page
        self.zones, self.letters = Zones(version.page, version.html), letters(version.page.text)
        self._region = WatchedRegion(self.zones.ancestry.tree, source)

    def why_unwatched(self, tooltip: _Tooltip) -> NoiseReason | None:
        lineage = self.zones.ancestry.lineage(tooltip.element)
        if (reason := self._region.why_outside(lineage)) or self._region.is_chosen:
            return reason
        return REASONS.get(self.zones.of_element(lineage).zone)

    def locator(self, tooltip: _Tooltip) -> Locator:
        """Its subject's, if the text has those words just once."""
        text, subject = self._page.text, tooltip.subject
        return self._page.locator(text.find(subject)) if text.count(subject) == 1 else Locator()


def _change(was: _Tooltip | None, now: _Tooltip | None, locator: Locator) -> Change:
    before, after = was.words if was else "", now.words if now else ""
    old, new = str(was) if was else None, str(now) if now else None
    impacts = impact(word_edits(before, after), before, after, is_row=False)
    change = change_outside_text(old, new, locator, impacts)
    return change.model_copy(update={"difference": word_edits(old or "", new or "")})

"""Differences in menus, teasers, adverts and banners.

A zone's name is not enough. The words must be what such a zone holds, and no amount, deadline, negation or
notice may have been put among them.
"""

import re
from functools import cached_property

from recorder.model.watch import NoiseReason
from recorder.watch.compared_text import Version
from recorder.watch.differences import Difference, Differences
from recorder.watch.links import target
from recorder.watch.significance import is_amendment, is_sentence, matters_anywhere
from recorder.watch.zones import Zone

REASONS: dict[Zone, NoiseReason] = {
    "menu": "menu",
    "margin": "menu",
    "footer": "menu",
    "teasers": "teaser",
    "advert": "advert",
    "consent": "consent",
    "site_dialog": "site_dialog",
}
BOXES = ("advert", "consent", "site_dialog")
"""The zones that come and go as a whole."""
# A consent banner counts its partners and their cookies, and the counts drift.
_PARTNER_COUNT = re.compile(r"\d+ (?=(?:\w+ )?(?:partn|parten|vendor|third|soci[oa]s|anbieter|cookie))", re.I)
_LONGEST_MENU_LABEL = 2
_MENU_REACH = 2
_CARD_REACH = 6


class Furniture:
    def __init__(self, differences: Differences) -> None:
        self._differences, self._old, self._new = differences, differences.old, differences.new

    def reason(self, difference: Difference) -> NoiseReason | None:
        (was, now), sides = self._differences.words(difference), self._differences.sides(difference)
        zones = [version.place(index).zone for version, index in sides]
        if "content" in zones:
            return None
        zone = zones[-1]
        if difference.kind == "edited" and was.casefold() == now.casefold():
            return "capitals"
        is_logo = zone in ("margin", "footer") and all(version.is_picture(index) for version, index in sides)
        if is_logo and not matters_anywhere(was, now, self._new.language):
            return "decoration"
        if all(self._came_with_new_link(*side) for side in sides) and self._rotates(zone):
            return REASONS[zone]
        if difference.kind not in ("added", "removed", "edited"):
            return REASONS[zone] if any(self._belongs(*side, difference) for side in sides) else None
        if not all(self._belongs(*side, difference) for side in sides):
            return None
        if zone == "consent":
            was, now = _PARTNER_COUNT.sub("", was), _PARTNER_COUNT.sub("", now)
        if not matters_anywhere(was, now, self._new.language):
            return REASONS[zone]
        return REASONS[zone] if zone in BOXES and self._is_box_replaced(difference) else None

    def _belongs(self, version: Version, index: int, difference: Difference) -> bool:
        """Whether a unit is what its zone is declared to hold, and not a statement that was put there."""
        place, is_statement = version.place(index), is_sentence(version.words(index))
        if place.zone in BOXES:
            return True
        if place.zone == "menu":
            is_short = len(version.words(index).split()) <= _LONGEST_MENU_LABEL
            is_label = not is_statement and (
                is_short or place.is_control or self._is_before_link(version, index)
            )
            nearby = version.around(index, _MENU_REACH)
            return is_label or version.is_link(index) or any(self._is_new_link(version, i) for i in nearby)
        if difference.kind == "moved":
            return version.is_link(index) or bool(place.card) or self._heads_links(version, index)
        if not version.links_only_to_pages(index):
            return False
        if place.zone == "teasers" and version.targets(index):
            # A list of links that only grew, shrank or was redirected has not rotated.
            is_replaced = difference.kind in ("added", "removed", "edited") and self._rotates("teasers")
            return is_replaced and version.is_link(index)
        return not is_statement and (
            version.is_link(index) or place.is_control or self._heads_links(version, index)
        )

    def _heads_links(self, version: Version, index: int) -> bool:
        return version.block(index).kind == "heading" and self._is_before_link(version, index)

    @staticmethod
    def _is_before_link(version: Version, index: int) -> bool:
        return index + 1 < len(version.page.units) and version.is_link(index + 1)

    def _other(self, version: Version) -> Version:
        return self._new if version is self._old else self._old

    def _leads_somewhere_new(self, version: Version, index: int) -> bool:
        return not self._other(version).all_targets.issuperset(version.targets(index))

    def _has_new_words(self, version: Version, index: int) -> bool:
        return version.page.keys[index] not in self._other(version).all_keys

    def _is_new_link(self, version: Version, index: int) -> bool:
        is_new = self._leads_somewhere_new(version, index) and self._has_new_words(version, index)
        return is_new and version.is_link(index)

    def _came_with_new_link(self, version: Version, index: int) -> bool:
        """Whether it is a link, or part of a teaser, whose title and target the other version lacks."""
        place = version.place(index)
        if not version.links_only_to_pages(index):
            return False
        if place.zone != "teasers":
            return self._is_new_link(version, index) and not is_sentence(version.words(index))
        title = version.linked_heading(index)
        if self._is_new_link(version, index) or (title is not None and self._is_new_link(version, title)):
            return True
        # A card's other links, as to its section or its author, may well recur.
        links = filter(None, (target(href, version.url) for href in place.card))
        return not self._other(version).all_targets.issuperset(links) and any(
            self._is_new_title(version, near)
            for near in version.around(index, _CARD_REACH)
            if version.place(near).card == place.card
        )

    def _is_new_title(self, version: Version, index: int) -> bool:
        if version.is_link(index) or version.block(index).kind == "heading":
            return self._has_new_words(version, index)
        opening = (words for words, _ in version.links(index) if version.words(index).startswith(words))
        return any(words not in self._other(version).page.text for words in opening)

    @cached_property
    def _zones_with_new_links(self) -> list[set[Zone]]:
        sides = [side for found in self._differences.found for side in self._differences.sides(found)]
        return [
            {own.place(i).zone for own, i in sides if own is version and self._leads_somewhere_new(own, i)}
            for version in (self._old, self._new)
        ]

    def _rotates(self, zone: Zone) -> bool:
        """Whether some links went and others came."""
        return all(zone in zones for zones in self._zones_with_new_links)

    def _is_box_replaced(self, difference: Difference) -> bool:
        """Whether an advert or a banner came, went or gave way to another, and was not just amended."""
        if difference.kind == "edited":
            return not is_amendment(*self._differences.words(difference))
        ((version, index),) = self._differences.sides(difference)
        other, place = self._other(version), version.place(index)
        own = [near for near in version.around(index, _CARD_REACH) if version.place(near) == place]
        stretches = self._differences.stretches(difference) or (range(0), range(0))
        theirs = [near for near in stretches[other is self._new] if other.place(near).zone == place.zone]
        if theirs:
            return not all(
                any(is_amendment(other.words(near), version.words(i)) for i in own) for near in theirs
            )
        paired = self._differences.became if version is self._old else self._differences.came_from
        return not any(near in paired for near in own)

"""Why a difference is noise. One for which no reason is found here is a change."""

import re

from recorder.language.volatile import volatile_difference, volatile_line
from recorder.model.watch import NoiseReason
from recorder.watch.compared_text import Version
from recorder.watch.differences import Difference, Differences
from recorder.watch.furniture import Furniture
from recorder.watch.significance import is_todays_date

_COUNTER = re.compile(
    r"\W*\d[\d.,\s]*[km]? (?:views?|likes?|followers?|vues|aufrufe|visualizaciones)\W*", re.I
)
_SOFTWARE_VERSION = re.compile(r"\b(v\.?|version:? |release:? |build:? )\d+(?:\.\d+)+(?:[-+][\w.]+)?", re.I)


def volatile_reason(was: str, now: str, language: str | None, is_row: bool) -> NoiseReason | None:
    """For words that report on the page's own rendering, wherever they stand."""
    if not is_row and _COUNTER.fullmatch(was) and _COUNTER.fullmatch(now):
        return "counter"
    kind = volatile_difference(was, now, language) if was and now else volatile_line(was or now, language)
    return None if kind == "last_updated" else kind


class Noise:
    def __init__(self, differences: Differences, is_chosen_region: bool) -> None:
        """In a region that the user chose to watch, a menu or a teaser is content too."""
        self._differences, self._old, self._new = differences, differences.old, differences.new
        self._furniture = None if is_chosen_region else Furniture(differences)
        self._reflowed: dict[tuple[range, range], bool] = {}

    def reason(self, difference: Difference) -> NoiseReason | None:
        kind, before, after = difference
        if before is not None and after is not None:
            if kind == "relinked" and self._old.targets(before) == self._new.targets(after):
                return "link_spelling"
            if kind == "moved" and self._is_sorted(before, after):
                return "reordered"
        if kind in ("added", "removed", "edited"):
            if self._is_reflowed(difference):
                return "layout"
            if reason := self._by_wording(difference):
                return reason
        return self._furniture.reason(difference) if self._furniture else None

    def _is_sorted(self, before: int, after: int) -> bool:
        if self._old.label(before) != self._new.label(after):
            return False
        teaser = _teaser(self._old, before)
        return self._differences.is_only_sorted(before, after) or (
            teaser is not None and teaser == _teaser(self._new, after)
        )

    def _is_reflowed(self, difference: Difference) -> bool:
        """Whether the same words, labels and links were only broken into blocks differently."""
        whole = range(len(self._old.page.units)), range(len(self._new.page.units))
        for stretches in filter(None, [whole, self._differences.stretches(difference)]):
            if stretches not in self._reflowed:
                self._reflowed[stretches] = all(
                    read(self._old, stretches[0]) == read(self._new, stretches[1])
                    for read in (_words, _labels, _targets)
                )
            if self._reflowed[stretches]:
                return True
        return False

    def _by_wording(self, difference: Difference) -> NoiseReason | None:
        (was, now), sides = self._differences.words(difference), self._differences.sides(difference)
        if len({tuple(version.targets(index)) for version, index in sides}) > 1:
            return None
        language, is_row = self._new.language, any(version.page.units[i].cells for version, i in sides)
        if (reason := volatile_reason(was, now, language, is_row)) or not (was and now):
            return reason
        if all(is_todays_date(own.words(i), own.side.evidence.captured_at, language) for own, i in sides):
            return "render_time"
        was, now = (_SOFTWARE_VERSION.sub(r"\1", words) for words in (was, now))
        rest = volatile_difference(was, now, language)
        # A document's version or date says that it changed. Those of the site, in its footer, do not.
        if (rest or was == now) and all("©" in was or own.place(i).zone == "footer" for own, i in sides):
            return "last_updated" if rest == "last_updated" else "software_version"
        return None


def _words(version: Version, units: range) -> str:
    return " ".join(version.page.keys[units.start : units.stop])


def _labels(version: Version, units: range) -> list[str]:
    return [label for index in units if (label := version.label(index))]


def _targets(version: Version, units: range) -> list[str]:
    return [*dict.fromkeys(address for index in units for address in version.targets(index))]


def _teaser(version: Version, index: int) -> tuple[tuple[str, ...], str] | None:
    """The section and the words of the teaser, made of a linked heading and one block, that a unit is in."""
    if (title := version.linked_heading(index)) is None:
        return None
    page = version.page
    first = page.block_index(page.units[title].start)
    last = page.blocks[min(first + 1, len(page.blocks) - 1)]
    return page.units[title].section, page.text[page.blocks[first].start : last.end]

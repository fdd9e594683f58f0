"""Whether an element lies in the region of its page that a source watches."""

from selectolax.lexbor import LexborHTMLParser

from recorder.model.watch import NoiseReason, SourceSettings
from recorder.text.html.ancestry import Ancestors


class WatchedRegion:
    def __init__(self, tree: LexborHTMLParser, source: SourceSettings | None) -> None:
        def selected(selector: str | None) -> set[int]:
            return {node.mem_id for node in tree.css(selector)} if selector else set()

        self.is_chosen = bool(source and source.include)
        """In a region that the user chose, a menu or a teaser is content too."""
        self._included = selected(source.include if source else None)
        self._ignored = selected(source.ignore if source else None)
        self._whole_page = selected("html, body")

    def why_outside(self, lineage: Ancestors) -> NoiseReason | None:
        around = self._whole_page | {node.mem_id for node in lineage}
        if around & self._ignored:
            return "ignored"
        return "not_included" if self.is_chosen and not around & self._included else None

"""The computed styles that decide whether a reader can see an element's text."""

import re
from collections.abc import Sequence

PROPERTIES = (
    "display",
    "visibility",
    "opacity",
    "overflow",
    "position",
    "font-size",
    "font-weight",
    "font-family",
    "color",
    "background-color",
    "background-image",
    "clip",
    "clip-path",
    "white-space-collapse",
    "content-visibility",
    "text-decoration-line",
)
_ALPHA = re.compile(r"(?:rgba\(.*,|/) *([\d.e-]+)\)$")
# The usual ways of keeping text for screen readers alone.
_CLIPPED_AWAY = re.compile(r"rect\((?:[01]px,? ?){4}\)|inset\((?:50|100)%\)|circle\(0(?:px)?[ )]")


def _alpha(colour: str) -> float:
    return float(found[1]) if (found := _ALPHA.search(colour)) else 1.0


class Style:
    def __init__(self, values: Sequence[str]) -> None:
        css = dict(zip(PROPERTIES, values, strict=True))
        self.display = css["display"]
        self.position = css["position"]
        self.visible = css["visibility"] == "visible"
        self.opacity = float(css["opacity"] or 1)
        self.inline = self.display in ("inline", "contents", "ruby", "ruby-text", "math")
        self.breaks = not self.inline and not self.display.startswith("inline")
        overflow = css["overflow"].split() or ["visible"]
        self.overflow_x, self.overflow_y = overflow[0], overflow[-1]
        self.clips = not self.inline and overflow != ["visible"]
        self.font = f"{css['font-weight']} {css['font-size']} {css['font-family']}"
        self.colour = css["color"]
        self.faint = _alpha(self.colour) < 0.05
        self.background = css["background-color"]
        self.opaque = _alpha(self.background) >= 0.85
        self.has_image = css["background-image"] != "none"
        self.keeps_lines = css["white-space-collapse"] != "collapse"
        self.strikes = "line-through" in css["text-decoration-line"]
        clip = css["clip"] if self.position in ("absolute", "fixed") else ""
        self.hides_content = bool(
            css["content-visibility"] == "hidden"
            or _CLIPPED_AWAY.match(clip)
            or _CLIPPED_AWAY.match(css["clip-path"])
        )

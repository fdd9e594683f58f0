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
    "content",
    "vertical-align",
    "filter",
    "backdrop-filter",
    "-webkit-text-security",
    "cursor",
)
_ALPHA = re.compile(r"(?:rgba\(.*,|/) *([\d.e-]+)\)$")
# The usual ways of keeping text for screen readers alone.
_CLIPPED_AWAY = re.compile(r"rect\((?:[01]px,? ?){4}\)|inset\((?:50|100)%\)|circle\(0(?:px)?[ )]")
_BLUR = re.compile(r"blur\(([\d.]+)px")
_BRIGHTNESS = re.compile(r"brightness\(([\d.]+)\)")
_COLOUR = re.compile(r"rgba?\([^()]*\)")
# Dialogs dim a page with a third of black or more. A tint that leaves it in plain view has less.
_DIMS = 0.3


def _blurs(filters: str) -> bool:
    return any(float(radius) >= 1 for radius in _BLUR.findall(filters))


def is_backdrop(background: str, filters: str, opacity: float) -> bool:
    """Whether a layer with this background and `backdrop-filter` dims or blurs what lies under it."""
    darkens = any(float(level) <= 1 - _DIMS for level in _BRIGHTNESS.findall(filters))
    return _alpha(background) * opacity >= _DIMS or (opacity >= 0.5 and (darkens or _blurs(filters)))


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
        self.has_picture = "url(" in css["background-image"]
        self.keeps_lines = css["white-space-collapse"] != "collapse"
        self.strikes = "line-through" in css["text-decoration-line"]
        self.counts = "counter" in css["content"]
        self.is_raised, self.is_lowered = css["vertical-align"] == "super", css["vertical-align"] == "sub"
        self.is_blurred = _blurs(css["filter"])
        self.backdrop_filter = css["backdrop-filter"]
        # A gradient veils a page as much as its clearest colour does.
        stops = _COLOUR.findall(css["background-image"])
        self.veil = max(self.background, min(stops, key=_alpha, default=self.background), key=_alpha)
        self.shows_dots = css["-webkit-text-security"] not in ("none", "")
        self.has_pointer = css["cursor"] == "pointer"
        clip = css["clip"] if self.position in ("absolute", "fixed") else ""
        self.hides_content = bool(
            css["content-visibility"] == "hidden"
            or _CLIPPED_AWAY.match(clip)
            or _CLIPPED_AWAY.match(css["clip-path"])
        )

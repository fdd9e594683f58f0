"""The styles of a workbook's cells, as far as they decide what a reader sees."""

from typing import NamedTuple

from recorder.text.documents.office.number_formats import BUILT_IN
from recorder.text.documents.office.package import Element, local_name, whole_number

TRUE = ("1", "true")


class CellStyle(NamedTuple):
    code: str = "General"
    stands_out: bool = False
    is_struck: bool = False
    is_blank: bool = False
    """Its letters have the colour of what is behind them."""


def is_set(font: Element | None, name: str) -> bool:
    flag = None if font is None else font.find(f"{{*}}{name}")
    return flag is not None and flag.get("val", "1") in TRUE


def _colour(element: Element | None) -> str | None:
    if element is None:
        return None
    is_white_of_theme = element.get("theme") == "0" and not float(element.get("tint", 0))
    if is_white_of_theme or element.get("indexed") in ("1", "9"):
        return "FFFFFF"
    return element.get("rgb", "")[-6:].upper() or None


def cell_styles(root: Element) -> dict[str, CellStyle]:
    codes = BUILT_IN | {
        whole_number(custom.get("numFmtId"), 0): custom.get("formatCode", "General")
        for custom in root.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts, fills = (dict(enumerate(root.iterfind(f"{{*}}{name}/*"))) for name in ("fonts", "fills"))
    styles = {}
    for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        font, fill = (
            fonts.get(whole_number(style.get("fontId"), 0)),
            fills.get(whole_number(style.get("fillId"), 0)),
        )
        paper: str | None = "FFFFFF"
        for pattern in () if fill is None else fill:
            if local_name(pattern) == "gradientFill" or pattern.get("patternType", "none") != "none":
                paper = _colour(pattern.find("{*}fgColor")) if pattern.get("patternType") == "solid" else None
        ink = None if font is None else _colour(font.find("{*}color"))
        styles[str(number)] = CellStyle(
            codes.get(whole_number(style.get("numFmtId"), 0), "General"),
            is_set(font, "b") or paper != "FFFFFF",
            is_set(font, "strike"),
            ink is not None and ink == paper,
        )
    return styles

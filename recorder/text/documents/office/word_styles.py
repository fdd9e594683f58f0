"""The styles and the list labels of a Word file. A label is not in the file: it is counted out."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from recorder.text.documents.office.numerals import Numerals
from recorder.text.documents.office.package import Element, attribute, local_name, whole_number

Properties = dict[str, str]
"""By the local name of the element that sets each. One that is only present has the value '1'."""

_LEVELS = 9
_LONGEST_INHERITANCE = 30
_LONGEST_LABEL = 200
_HEADING_NAME = re.compile(r"heading ([1-9])|title", re.I)
# Set by both the paragraph's style and the run's, these cancel out.
_TOGGLES = ("b", "caps", "strike", "vanish")


def value_of(parent: Element | None, path: str) -> str | None:
    """The `val` of the element at a path of local names."""
    return None if parent is None else attribute(parent.find("{*}" + path.replace("/", "/{*}")), "val")


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off")


def _is_coloured(shading: Element) -> bool:
    is_blank = (attribute(shading, "fill") or "auto").upper() in ("AUTO", "FFFFFF")
    return not is_blank or attribute(shading, "val") not in (None, "clear", "nil")


def properties_of(element: Element | None) -> Properties:
    found: Properties = {}
    for child in () if element is None else element:
        name = local_name(child)
        if name == "numPr":
            found |= properties_of(child)
        elif name == "shd":
            found[name] = "1" if _is_coloured(child) else "0"
        elif name == "rFonts":
            found[name] = attribute(child, "ascii") or ""
        else:
            found[name] = attribute(child, "val") or "1"
    return found


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._inherited: dict[tuple[str | None, str], Properties] = {}
        self._default_run = properties_of(root.find("{*}docDefaults/{*}rPrDefault/{*}rPr"))
        self.language = self._default_run.get("lang", "").strip("1") or None
        self._default = next(
            (
                name
                for name, style in self._styles.items()
                if attribute(style, "type") == "paragraph" and attribute(style, "default") in ("1", "true")
            ),
            None,
        )

    def _lineage(self, name: str | None) -> list[Element]:
        """A style and those it is based on, the most basic first."""
        styles: list[Element] = []
        while name and name in self._styles and len(styles) < _LONGEST_INHERITANCE:
            styles.insert(0, self._styles[name])
            name = value_of(styles[0], "basedOn")
        return styles

    def inherited(self, name: str | None, kind: str) -> Properties:
        if (name, kind) not in self._inherited:
            found: Properties = {}
            for style in self._lineage(name):
                if kind == "pPr" and (heading := _HEADING_NAME.fullmatch(value_of(style, "name") or "")):
                    found["outlineLvl"] = str(int(heading[1] or 1) - 1)
                found |= properties_of(style.find(f"{{*}}{kind}"))
            self._inherited[name, kind] = found
        return self._inherited[name, kind]

    def paragraph(self, element: Element | None) -> Properties:
        own = properties_of(element)
        name = own.get("pStyle") or self._default or ""
        return {**self.inherited(name, "pPr"), **own, "pStyle": name}

    def run(self, element: Element | None, paragraph: Properties) -> Properties:
        own = properties_of(element)
        outer, inner = (
            self.inherited(paragraph.get("pStyle"), "rPr"),
            self.inherited(own.get("rStyle"), "rPr"),
        )
        toggled = {
            name: str(int(is_on(outer, name) != is_on(inner, name))) for name in _TOGGLES if name in inner
        }
        return {**self._default_run, **outer, **inner, **toggled, **own}

    def shades_cells(self, table_style: str | None) -> bool:
        """Whether it fills any of a table's cells with a colour."""
        shadings = (shading for style in self._lineage(table_style) for shading in style.iter("{*}shd"))
        return any(map(_is_coloured, shadings))

    def draws_header_row(self, table_style: str | None) -> bool:
        parts = (part for style in self._lineage(table_style) for part in style.iterfind("{*}tblStylePr"))
        return any(attribute(part, "type") == "firstRow" for part in parts)


class ListLabel(NamedTuple):
    text: str
    """Empty for a bullet."""
    level: int
    number: int


@dataclass
class _Sequence:
    """The lists that share a definition go on counting from one another."""

    counts: dict[int, int] = field(default_factory=dict)
    begun: set[tuple[str, int]] = field(default_factory=set)


class Numbering:
    def __init__(self, root: Element, styles: Styles, numerals: Numerals) -> None:
        self._styles, self._numerals = styles, numerals
        self._lists = {attribute(entry, "numId"): entry for entry in root.iterfind("{*}num")}
        self._definitions = {
            attribute(entry, "abstractNumId"): entry for entry in root.iterfind("{*}abstractNum")
        }
        self._sequences: dict[str | None, _Sequence] = {}

    def _definition_id(self, list_id: str | None) -> str | None:
        own = value_of(self._lists.get(list_id), "abstractNumId")
        if style := value_of(self._definitions.get(own), "numStyleLink"):
            return value_of(
                self._lists.get(self._styles.inherited(style, "pPr").get("numId")), "abstractNumId"
            )
        return own

    def _levels(self, list_id: str) -> tuple[dict[int, Element], dict[int, int]]:
        """A list's levels, and the numbers that it starts any of them afresh with."""
        definition = self._definitions.get(self._definition_id(list_id))
        levels = {
            _level(level): level for level in (() if definition is None else definition.iterfind("{*}lvl"))
        }
        restarts = {}
        for override in self._lists[list_id].iterfind("{*}lvlOverride"):
            if (replacement := override.find("{*}lvl")) is not None:
                levels[_level(override)] = replacement
            if start := value_of(override, "startOverride"):
                restarts[_level(override)] = whole_number(start, 1)
        return levels, restarts

    def next_label(self, paragraph: Properties) -> ListLabel | None:
        """Counts a paragraph, if it is in a list."""
        if (list_id := paragraph.get("numId")) is None or list_id not in self._lists:
            return None
        levels, restarts = self._levels(list_id)
        linked = (
            depth for depth, level in levels.items() if value_of(level, "pStyle") == paragraph["pStyle"]
        )
        depth = whole_number(paragraph.get("ilvl"), next(linked, 0))
        if depth not in levels or depth >= _LEVELS:
            return None
        sequence = self._sequences.setdefault(self._definition_id(list_id), _Sequence())
        counts = sequence.counts

        def start(level: int) -> int:
            return restarts.get(level, whole_number(value_of(levels.get(level), "start"), 0))

        if depth in restarts and (list_id, depth) not in sequence.begun:
            sequence.begun.add((list_id, depth))
            counts.pop(depth, None)
        for outer in range(depth):
            counts.setdefault(outer, start(outer))
        counts[depth] = counts[depth] + 1 if depth in counts else start(depth)
        for inner in range(depth + 1, _LEVELS):
            if depth < whole_number(value_of(levels.get(inner), "lvlRestart"), inner):
                counts.pop(inner, None)
        return ListLabel(self._drawn(levels, depth, counts), depth + 1, counts[depth])

    def _drawn(self, levels: dict[int, Element], depth: int, counts: dict[int, int]) -> str:
        if _style(levels[depth]) == "bullet":
            return ""
        is_legal = is_on(properties_of(levels[depth]), "isLgl")

        def numeral(placeholder: re.Match[str]) -> str:
            level = int(placeholder[1]) - 1
            if level not in counts or level not in levels:
                return ""
            style = _style(levels[level])
            return self._numerals.draw(
                counts[level], "decimal" if is_legal and style != "decimalZero" else style
            )

        return re.sub(r"%([1-9])", numeral, (value_of(levels[depth], "lvlText") or "")[:_LONGEST_LABEL])


def _level(element: Element) -> int:
    return whole_number(attribute(element, "ilvl"), 0)


def _style(level: Element) -> str:
    style = level.find(".//{*}numFmt")
    custom = {"α": "greekLower", "Α": "greekUpper"}.get((attribute(style, "format") or "")[:1])
    return custom or attribute(style, "val") or "decimal"

"""The styles and the list labels of an OpenDocument file."""

from recorder.text.documents.office.numerals import Numerals
from recorder.text.documents.office.package import Element, attribute, local_name, whole_number

_LONGEST_INHERITANCE = 30
_LONGEST_LABEL = 200
# Each series is named by its first members.
_NUMERALS = {
    "": "none",
    "1": "decimal",
    "01": "decimalZero",
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "а": "russianLower",
    "А": "russianUpper",
    "α": "greekLower",
    "Α": "greekUpper",
    "①": "decimalEnclosedCircle",
    "一": "chineseCounting",
    "1st": "ordinal",
    "One": "cardinalText",
    "First": "ordinalText",
}


def numeral_style(element: Element | None) -> str:
    return _NUMERALS.get((attribute(element, "num-format") or "").partition(",")[0], "unknown")


class OpenStyles:
    def __init__(self) -> None:
        self._own: dict[tuple[str | None, str | None], dict[str, str]] = {}
        self._inherited: dict[tuple[str, str | None], dict[str, str]] = {}
        self.lists: dict[str | None, dict[int, Element]] = {}
        """The levels of each list style. Those of the headings are under None."""

    def add(self, root: Element) -> None:
        self._inherited.clear()
        for style in root.iter("{*}style", "{*}default-style"):
            properties = {
                key.rpartition("}")[2]: value
                for part in (style, *style)
                for key, value in part.items()
                if value != "transparent"
            }
            self._own[attribute(style, "family"), attribute(style, "name")] = properties
        for style in root.iter("{*}list-style", "{*}outline-style"):
            name = attribute(style, "name") if local_name(style) == "list-style" else None
            self.lists[name] = {whole_number(attribute(level, "level"), 1): level for level in style}

    def of(self, family: str, name: str | None) -> dict[str, str]:
        """A style's properties by their local names, with those it inherits."""
        if (family, name) not in self._inherited:
            found: dict[str, str] = {}
            parent = name
            for _ in range(_LONGEST_INHERITANCE):
                if parent is None or (own := self._own.get((family, parent))) is None:
                    break
                found, parent = own | found, own.get("parent-style-name")
            self._inherited[family, name] = found
        return self._inherited[family, name]

    @property
    def language(self) -> str | None:
        language = self._own.get(("paragraph", None), {}).get("language")
        return None if language in ("zxx", "none") else language


def count_item(counts: dict[int, int], levels: dict[int, Element], depth: int, start: str | None) -> None:
    def first(level: int) -> int:
        return whole_number(attribute(levels.get(level), "start-value"), 1)

    for outer in range(1, depth):
        counts.setdefault(outer, first(outer))
    counts[depth] = whole_number(start, counts[depth] + 1 if depth in counts else first(depth))
    for inner in [level for level in counts if level > depth]:
        del counts[inner]


def list_label(counts: dict[int, int], levels: dict[int, Element], depth: int, numerals: Numerals) -> str:
    """Empty for a bullet."""
    level = levels.get(depth)
    if attribute(level, "num-format") is None:
        return ""

    def drawn(number: int) -> str:
        return numerals.draw(counts[number], numeral_style(levels.get(number)))

    if pattern := attribute(level, "num-list-format"):
        pattern = pattern[:_LONGEST_LABEL]
        for number in counts:
            if f"%{number}%" in pattern:
                pattern = pattern.replace(f"%{number}%", drawn(number))
        return pattern
    first = max(depth - whole_number(attribute(level, "display-levels"), 1) + 1, 1)
    numbers = ".".join(filter(None, map(drawn, range(first, depth + 1))))
    before, after = ((attribute(level, name) or "")[:_LONGEST_LABEL] for name in ("num-prefix", "num-suffix"))
    return before + numbers + after

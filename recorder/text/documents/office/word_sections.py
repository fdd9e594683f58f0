"""What the sections of a Word file decide: the numbers of notes, and which headers and footers are drawn."""

from recorder.model.text import Region
from recorder.text.documents.office.content import note_mark
from recorder.text.documents.office.numerals import Numerals
from recorder.text.documents.office.package import Element, Relationship, attribute, whole_number
from recorder.text.documents.office.word_styles import is_on, properties_of, value_of

_MARGINS: tuple[Region, ...] = ("header", "footer")


class Sections:
    def __init__(self, document: Element, settings: Element, numerals: Numerals) -> None:
        self._settings, self._numerals = settings, numerals
        self._sections = [
            section
            for section in document.iterfind(".//{*}sectPr")
            if next(section.iterancestors("{*}sectPrChange"), None) is None
        ]
        self._current = 0
        self._note_counts: dict[str, int] = {}

    def next_section(self) -> None:
        self._current += 1
        for kind in ("footnote", "endnote"):
            if self._note_setting(kind, "numRestart") == "eachSect":
                self._note_counts.pop(kind, None)

    def next_note_mark(self, kind: str) -> str:
        """Counts a footnote or an endnote."""
        first = whole_number(self._note_setting(kind, "numStart"), 1)
        number = self._note_counts[kind] = self._note_counts.get(kind, first - 1) + 1
        style = self._note_setting(kind, "numFmt") or ("decimal" if kind == "footnote" else "lowerRoman")
        self._numerals.has_unknown |= self._note_setting(kind, "numRestart") == "eachPage"
        return note_mark(self._numerals.draw(number, style))

    def _note_setting(self, kind: str, name: str) -> str | None:
        places = [*self._sections[self._current : self._current + 1], self._settings]
        return next(filter(None, (value_of(place, f"{kind}Pr/{name}") for place in places)), None)

    def margin_parts(self, links: dict[str, Relationship]) -> dict[tuple[Region, str], bool]:
        """Whether each is drawn. One for first or even pages is drawn only if those are set apart."""
        is_drawn: dict[tuple[Region, str], bool] = {}
        current: dict[tuple[Region, str], str] = {}
        for section in self._sections:
            for region in _MARGINS:
                for reference in section.iterfind(f"{{*}}{region}Reference"):
                    if link := links.get(attribute(reference, "id") or ""):
                        current[region, attribute(reference, "type") or "default"] = link.target
            in_use = {
                "first": is_on(properties_of(section), "titlePg"),
                "even": is_on(properties_of(self._settings), "evenAndOddHeaders"),
            }
            for (region, pages), name in current.items():
                is_drawn[region, name] = is_drawn.get((region, name)) or in_use.get(pages, True)
        return is_drawn

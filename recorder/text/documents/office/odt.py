"""Reads OpenDocument text: the body of an .odt file, and what stands in the cells of an .ods file."""

import re
from dataclasses import dataclass, field, replace

from recorder.model.text import MarkKind, Region
from recorder.text.documents.office.content import (
    Grid,
    GridRow,
    Paragraph,
    StyledWords,
    cell_of,
    distinct_margins,
    has_words,
    note_mark,
    paragraphs_of,
    set_apart,
)
from recorder.text.documents.office.numerals import Numerals
from recorder.text.documents.office.odf_styles import OpenStyles, count_item, list_label
from recorder.text.documents.office.package import (
    PROTECTED,
    Element,
    Package,
    ProtectedError,
    attribute,
    local_name,
    whole_number,
)

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_NOT_DRAWN = frozenset(
    "number ruby-text title desc binary-data script forms object creator date date-string creator-initials "
    "hidden-paragraph".split()
)
_PAGE_FIELDS = ("page-number", "page-count", "sheet-name", "file-name", "date", "time")
_DEEPEST_LEVEL = 10
_RAISED = re.compile(r"super|0*[1-9]")


@dataclass(frozen=True)
class Surroundings:
    style: dict[str, str] = field(default_factory=dict)
    is_hidden: bool = False
    has_backdrop: bool = False
    """Something may be painted behind the words, so white ones may well be seen."""
    in_margin: bool = False
    href: str | None = None


@dataclass
class _OpenList:
    style: str | None
    counts: dict[int, int]
    depth: int = 1


def piece_of(text: str, around: Surroundings) -> StyledWords:
    style = around.style
    paper = style.get("background-color", None if around.has_backdrop else "#ffffff")
    is_blank = (
        style.get("color", "ink").lower() == (paper or "").lower()
        and style.get("use-window-font-color") != "true"
    )
    return StyledWords(
        text.upper() if style.get("text-transform") == "uppercase" else text,
        style.get("text-line-through-style", "none") != "none",
        around.is_hidden or is_blank or style.get("display") == "none",
        bool(_RAISED.match(style.get("text-position", ""))),
        style.get("font-weight") in ("bold", "600", "700", "800", "900"),
        around.href,
    )


class OpenTextReader:
    def __init__(self, package: Package) -> None:
        manifest = package.optional_tree("META-INF/manifest.xml")
        if next(manifest.iter("{*}encryption-data"), None) is not None:
            raise ProtectedError(PROTECTED)
        self._package, self._shared = package, package.optional_tree("styles.xml")
        self.styles = OpenStyles()
        self.styles.add(self._shared)
        self.language = self.styles.language
        self.numerals = Numerals(self.language)
        self._heading_counts: dict[int, int] = {}
        self._counts_by_style: dict[str | None, dict[int, int]] = {}
        self._counts_by_id: dict[str | None, dict[int, int]] = {}
        self._deletions: dict[str | None, Element] = {}
        self._open_deletions: set[str | None] = set()
        self._page_styles: set[str] = set()

    def body(self) -> list[Paragraph | Grid]:
        root = self._package.tree("content.xml")
        self.styles.add(root)
        if (body := root.find("{*}body/{*}text")) is None:
            raise ValueError("it has no body")
        for region in body.iterfind("{*}tracked-changes/{*}changed-region"):
            if (deletion := region.find("{*}deletion")) is not None:
                self._deletions[attribute(region, "id")] = deletion
        pages = self._shared.iter("{*}page-layout-properties", "{*}drawing-page-properties")
        is_painted = any(
            attribute(page, "background-color") or attribute(page, "fill-color") for page in pages
        )
        has_shapes = next(body.iter("{*}frame", "{*}custom-shape", "{*}rect"), None) is not None
        return self.content(body, Surroundings(has_backdrop=is_painted or has_shapes))

    def margins(self, page_styles: set[str] | None = None) -> list[Paragraph | Grid]:
        """Each header and footer of the page styles in use, once."""
        self.styles.add(self._shared)  # the body's automatic styles have the same names as theirs
        pages = {attribute(page, "name") or "": page for page in self._shared.iter("{*}master-page")}
        used = page_styles or {*self._page_styles}
        used |= {attribute(pages.get(name), "next-style-name") or name for name in used}
        margins: list[tuple[Region, list[Paragraph | Grid]]] = []
        for margin in (margin for name, page in pages.items() if name in used for margin in page):
            kind = local_name(margin)
            if kind.startswith(("header", "footer")) and attribute(margin, "display") != "false":
                content = self.content(margin, Surroundings(has_backdrop=True, in_margin=True))
                margins.append(("header" if kind.startswith("header") else "footer", content))
        return distinct_margins(margins)

    def content(
        self, parent: Element, around: Surroundings, within: _OpenList | None = None
    ) -> list[Paragraph | Grid]:
        content: list[Paragraph | Grid] = []
        for child in parent:
            match name := local_name(child):
                case "p" | "h":
                    content += self._paragraph(child, around, within is not None)
                case "list":
                    content += self._list(child, around, within)
                case "table":
                    content.append(self._table(child, around))
                case "annotation":
                    content.append(Paragraph([], notes=self._apart(child, around, "aside")))
                case "change":
                    content += self._deleted(child, around)
                case "change-start" | "change-end":
                    self._mark_change(child)
                case "section":
                    is_hidden = (
                        attribute(child, "display") == "none" or attribute(child, "is-hidden") == "true"
                    )
                    is_painted = "background-color" in self.styles.of(
                        "section", attribute(child, "style-name")
                    )
                    inside = replace(
                        around,
                        is_hidden=around.is_hidden or is_hidden,
                        has_backdrop=around.has_backdrop or is_painted,
                    )
                    content += self.content(child, inside)
                case _ if (
                    name not in _NOT_DRAWN and name != "tracked-changes" and not name.endswith("-source")
                ):
                    content += self.content(child, around)
        return content

    def _apart(
        self, parent: Element, around: Surroundings, region: Region | None = None
    ) -> list[Paragraph | Grid]:
        is_hidden = around.is_hidden or around.style.get("display") == "none" or bool(self._open_deletions)
        inside = Surroundings(is_hidden=is_hidden, has_backdrop=True, in_margin=around.in_margin)
        return set_apart(self.content(parent, inside), region)

    def _deleted(self, mark: Element, around: Surroundings) -> list[Paragraph | Grid]:
        deletion = self._deletions.pop(attribute(mark, "change-id"), None)
        if deletion is None:
            return []
        for about in deletion.findall("{*}change-info"):
            deletion.remove(about)
        return self._apart(deletion, replace(around, is_hidden=True))

    def _mark_change(self, mark: Element) -> None:
        """Newer files leave deleted words in their place, between two marks."""
        change = attribute(mark, "change-id")
        if local_name(mark) == "change-start" and change in self._deletions:
            self._open_deletions.add(change)
        else:
            self._open_deletions.discard(change)

    def _paragraph(self, element: Element, around: Surroundings, in_list: bool) -> list[Paragraph | Grid]:
        """The paragraph, and after it the text boxes that are anchored in it."""
        style = self.styles.of("paragraph", attribute(element, "style-name"))
        if style.get("master-page-name") or not self._page_styles:
            self._page_styles.add(style.get("master-page-name") or "Standard")
        is_hidden = any(
            attribute(mark, "is-hidden") == "true" for mark in element.iterfind("{*}hidden-paragraph")
        )
        around = replace(around, style=around.style | style, is_hidden=around.is_hidden or is_hidden)
        paragraph, boxes = Paragraph([]), list[Paragraph | Grid]()
        self._inline(element, paragraph, boxes, around)
        if local_name(element) == "h":
            level = min(max(whole_number(attribute(element, "outline-level"), 1), 1), _DEEPEST_LEVEL)
            paragraph.heading_level = level
            is_numbered = (
                attribute(element, "is-list-header") != "true" and style.get("list-style-name") != ""
            )
            if is_numbered and not in_list and paragraph.shown.strip():
                levels = self.styles.lists.get(None, {})
                count_item(self._heading_counts, levels, level, attribute(element, "start-value"))
                _label(paragraph, list_label(self._heading_counts, levels, level, self.numerals))
        elif "Title" in (style.get("name"), style.get("parent-style-name")):
            paragraph.heading_level = 1
        self._package.count_block(sum(len(piece.text) for piece in paragraph.pieces))
        return [paragraph, *boxes] if paragraph.pieces or paragraph.notes or in_list else boxes

    def _inline(
        self, parent: Element, paragraph: Paragraph, boxes: list[Paragraph | Grid], around: Surroundings
    ) -> None:
        def write(text: str | None, mark: MarkKind | None = None) -> None:
            if text:
                inside = replace(around, is_hidden=True) if self._open_deletions else around
                paragraph.pieces.append(piece_of(text, inside)._replace(mark=mark))

        write(parent.text and parent.text.replace("\n", " "))
        for child in parent:
            name = local_name(child)
            if name in _CHARACTERS:
                write(_CHARACTERS[name])
            elif name == "note":
                write(mark := note_mark(child.findtext("{*}note-citation", "")), "footnote")
                note = self._apart(child, around)
                for first in paragraphs_of(note)[:1]:
                    _label(first, mark)
                paragraph.notes += note
            elif name == "annotation":
                paragraph.notes += self._apart(child, around, "aside")
            elif name == "change":
                boxes += self._deleted(child, around)
            elif name in ("change-start", "change-end"):
                self._mark_change(child)
            elif ":drawing:" in str(child.tag):
                boxes += self._apart(child, around)
            elif name in _PAGE_FIELDS and around.in_margin and attribute(child, "fixed") != "true":
                pass  # what is stored is not what each page shows
            elif name not in _NOT_DRAWN or (name in ("date", "title") and ":text:" in str(child.tag)):
                style = self.styles.of("text", attribute(child, "style-name"))
                is_hidden = attribute(child, "is-hidden") == "true" or attribute(child, "display") == "none"
                href = attribute(child, "href") or around.href
                inside = replace(
                    around, style=around.style | style, is_hidden=around.is_hidden or is_hidden, href=href
                )
                self._inline(child, paragraph, boxes, inside)
            write(child.tail and child.tail.replace("\n", " "))

    def _list(
        self, element: Element, around: Surroundings, outer: _OpenList | None
    ) -> list[Paragraph | Grid]:
        style = attribute(element, "style-name")
        if outer:
            own = _OpenList(style or outer.style, outer.counts, min(outer.depth + 1, _DEEPEST_LEVEL))
        else:
            first = next(element.iter("{*}p", "{*}h"), None)
            style = style or self.styles.of("paragraph", attribute(first, "style-name")).get(
                "list-style-name", ""
            )
            own = _OpenList(style, {})
            if continued := attribute(element, "continue-list"):
                own.counts = self._counts_by_id.get(continued, {})
            elif attribute(element, "continue-numbering") == "true":
                own.counts = self._counts_by_style.get(style, {})
            self._counts_by_id[attribute(element, "id")] = own.counts
            if not around.is_hidden:  # deleted words are stored with a copy of the list around them
                self._counts_by_style[style] = own.counts
        content: list[Paragraph | Grid] = []
        for item in element:
            opening = next(
                (local_name(child) for child in item if local_name(child) in ("p", "h", "list")), None
            )
            is_counted = local_name(item) == "list-item" and opening in ("p", "h") and not around.is_hidden
            label, number = "", None
            if is_counted:
                name = attribute(item, "style-override") or own.style
                levels = self.styles.lists.get(name) or self.styles.lists.get(
                    None if name == "Outline" else "", {}
                )
                count_item(own.counts, levels, own.depth, attribute(item, "start-value"))
                label, number = (
                    list_label(own.counts, levels, own.depth, self.numerals),
                    own.counts[own.depth],
                )
            parts = self.content(item, around, own)
            for paragraph in paragraphs_of(parts[:1]) if is_counted else ():
                _label(paragraph, label)
            for part in parts:
                if isinstance(part, Paragraph) and part.list_level is None:
                    part.list_level, part.item = own.depth, number
            content += parts
        return content

    def _has_shading(self, table: Element) -> bool:
        """Whether any part of it has a colour behind it. A template's colours are not looked up."""
        parts = table.iter("{*}table", "{*}table-column", "{*}table-row", "{*}table-cell")
        return bool(attribute(table, "template-name")) or any(
            is_shaded(self.styles.of(local_name(part), attribute(part, "style-name")))
            or attribute(part, "default-cell-style-name")
            for part in parts
        )

    def _table(self, table: Element, around: Surroundings) -> Grid:
        rows: list[GridRow] = []
        is_hidden = self.styles.of("table", attribute(table, "style-name")).get("display") == "false"
        inside = replace(
            around,
            is_hidden=around.is_hidden or is_hidden,
            has_backdrop=around.has_backdrop or self._has_shading(table),
        )
        own_rows = (row for row in table.iter("{*}table-row") if next(row.iterancestors("{*}table")) is table)
        for number, row in enumerate(own_rows, 1):
            cells, column = [], 1
            for element in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
                is_covered = local_name(element) == "covered-table-cell"
                content = self.content(element, replace(inside, is_hidden=True) if is_covered else inside)
                style = self.styles.of("table-cell", attribute(element, "style-name"))
                if has_words(content):
                    cell = cell_of(column, content, is_shaded(style))
                    cell.columns, cell.rows = spans_of(element)
                    cell.is_hidden = not cell.text
                    cells.append(cell)
                column += whole_number(attribute(element, "number-columns-repeated"), 1)
            if cells:
                is_header = next(map(local_name, row.iterancestors())) == "table-header-rows"
                rows.append(GridRow(number, cells, is_header))
        return Grid(rows)


def is_shaded(style: dict[str, str]) -> bool:
    return style.get("background-color", "#ffffff").lower() != "#ffffff"


def spans_of(cell: Element) -> tuple[int, int]:
    """The columns and the rows that it covers."""
    columns, rows = attribute(cell, "number-columns-spanned"), attribute(cell, "number-rows-spanned")
    return max(whole_number(columns, 1), 1), max(whole_number(rows, 1), 1)


def _label(paragraph: Paragraph, label: str) -> None:
    shown = [piece for piece in paragraph.pieces if not piece.is_hidden]
    is_struck = bool(shown) and all(piece.is_struck for piece in shown)
    is_hidden = bool(paragraph.pieces) and not shown
    paragraph.pieces.insert(
        0,
        StyledWords(
            f"{label} ", is_struck, is_hidden, is_bold=bool(shown) and shown[0].is_bold, mark="label"
        ),
    )

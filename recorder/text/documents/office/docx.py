"""Reads a Word file as Word shows it with its tracked changes accepted."""

from dataclasses import dataclass, field, replace

from recorder.model.errors import InputError
from recorder.model.text import MarkKind
from recorder.text.documents.office.content import (
    Grid,
    GridCell,
    GridRow,
    Paragraph,
    StyledWords,
    cell_of,
    distinct_margins,
    has_words,
    set_apart,
)
from recorder.text.documents.office.drawings import drawing_paragraphs, symbol
from recorder.text.documents.office.numerals import Numerals
from recorder.text.documents.office.package import (
    Element,
    Package,
    Relationship,
    attribute,
    local_name,
    related,
    whole_number,
)
from recorder.text.documents.office.word_fields import OpenFields, form_field_words
from recorder.text.documents.office.word_sections import Sections
from recorder.text.documents.office.word_styles import (
    Numbering,
    Properties,
    Styles,
    is_on,
    properties_of,
    value_of,
)

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MARKS: dict[str, MarkKind] = {
    "footnoteReference": "footnote",
    "endnoteReference": "footnote",
    "footnoteRef": "label",
    "endnoteRef": "label",
}
_DELETIONS = ("del", "moveFrom")
# How the parts of an equation are written on one line: what goes before each, and what after.
_EQUATION_PARTS = {
    "num": ("(", ")/"),
    "den": ("(", ")"),
    "sup": ("^(", ")"),
    "sub": ("_(", ")"),
    "rad": ("√(", ")"),
}
_HEADER_ROW_FLAG = 0x20


@dataclass(frozen=True)
class _Surroundings:
    links: dict[str, Relationship]
    is_hidden: bool = False
    has_backdrop: bool = False
    """Something may be painted behind the words, so white ones may well be seen."""
    in_margin: bool = False
    href: str | None = None
    note_mark: str = ""


@dataclass
class _Line:
    """A paragraph while it is read."""

    properties: Properties
    paragraph: Paragraph
    boxes: list[Paragraph | Grid] = field(default_factory=list)


class WordReader:
    def __init__(self, package: Package) -> None:
        self._package = package
        main = related(package.relationships(""), "officeDocument") or "word/document.xml"
        self._root, self._links = package.tree(main), package.relationships(main)
        self._styles = Styles(self._part("styles"))
        self.language = self._styles.language
        self.numerals = Numerals(self.language)
        self._numbering = Numbering(self._part("numbering"), self._styles, self.numerals)
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in ("footnote", "endnote", "comment")
            for note in self._part(f"{kind}s")
        }
        self._note_links = {
            kind: package.relationships(related(self._links, f"{kind}s") or "none")
            for kind in ("footnote", "endnote", "comment")
        }
        self._sections = Sections(self._root, self._part("settings"), self.numerals)
        self._fields = OpenFields()

    def _part(self, kind: str) -> Element:
        return self._package.optional_tree(related(self._links, kind))

    def body(self) -> list[Paragraph | Grid]:
        if (body := self._root.find("{*}body")) is None:
            raise ValueError("it has no body")
        has_backdrop = next(self._root.iter("{*}background", "{*}anchor", "{*}pict"), None) is not None
        return self._content(body, _Surroundings(self._links, has_backdrop=has_backdrop))

    def margins(self) -> list[Paragraph | Grid]:
        """Each header and footer once."""
        margins = []
        for (region, name), is_drawn in self._sections.margin_parts(self._links).items():
            around = _Surroundings(self._package.relationships(name), not is_drawn, True, in_margin=True)
            margins.append((region, self._apart(self._package.tree(name), around)))
        return distinct_margins(margins)

    def _apart(self, parent: Element, around: _Surroundings) -> list[Paragraph | Grid]:
        """Text with a flow of its own, which the fields that are open around it do not reach into."""
        outer, self._fields = self._fields, OpenFields()
        content = self._content(parent, around)
        self._fields = outer
        return content

    def _content(self, parent: Element, around: _Surroundings) -> list[Paragraph | Grid]:
        content: list[Paragraph | Grid] = []
        runs_on: Paragraph | None = None
        for child in _children(parent, "p", "tbl", "altChunk"):
            if local_name(child) == "altChunk":
                raise InputError("part of its text is a file of another format inside it, which is not read")
            if local_name(child) == "tbl":
                content.append(self._table(child, around))
                runs_on = None
                continue
            line, is_ended = self._paragraph(child, around, is_labelled=not (runs_on and runs_on.shown))
            if runs_on and runs_on.shown:
                runs_on.pieces += line.paragraph.pieces
                runs_on.notes += line.paragraph.notes
            elif line.paragraph.pieces or line.paragraph.notes:
                content.append(runs_on := line.paragraph)
            content += line.boxes
            if is_ended:
                runs_on = None
        return content

    def _paragraph(self, element: Element, around: _Surroundings, is_labelled: bool) -> tuple[_Line, bool]:
        """Also says whether it ends here. If its mark is deleted or hidden, the next one runs on from it."""
        line = _Line(self._styles.paragraph(element.find("{*}pPr")), Paragraph([]))
        paragraph, mark = line.paragraph, self._styles.run(element.find("{*}pPr/{*}rPr"), line.properties)
        is_ended = not (is_on(mark, "vanish") or any(name in mark for name in _DELETIONS))
        self._inline(element, line, around)
        if (outline_level := whole_number(line.properties.get("outlineLvl"), 9)) < 9:
            paragraph.heading_level = outline_level + 1
        is_counted = is_labelled and not around.is_hidden and (is_ended or paragraph.shown.strip())
        if "sectPr" in line.properties:
            is_counted = is_counted and paragraph.shown.strip()
            self._sections.next_section()
        if is_counted and (label := self._numbering.next_label(line.properties)):
            paragraph.list_level, paragraph.item = label.level, label.number
            first = next((piece for piece in paragraph.pieces if not piece.is_hidden), StyledWords(""))
            paragraph.pieces.insert(
                0, StyledWords(f"{label.text} ", _is_struck(mark), is_bold=first.is_bold, mark="label")
            )
        self._package.count_block(sum(len(piece.text) for piece in paragraph.pieces))
        return line, is_ended

    def _inline(self, parent: Element, line: _Line, around: _Surroundings) -> None:
        for child in parent:
            name = local_name(child)
            if name == "r":
                self._run(child, line, around)
            elif name in _DELETIONS:
                self._inline(child, line, replace(around, is_hidden=True))
            elif name == "hyperlink":
                link = around.links.get(attribute(child, "id") or "")
                self._inline(child, line, replace(around, href=link.target if link else None))
            elif name == "fldSimple":
                self._fields.begin(attribute(child, "instr") or "", shows_result=True)
                self._inline(child, line, around)
                self._fields.end()
            elif name == "AlternateContent":
                self._inline(_alternative(child), line, around)
            elif (name in _EQUATION_PARTS or name == "d") and next(child.iter("{*}t"), None) is not None:
                before, after = _EQUATION_PARTS.get(name) or _brackets(child)
                line.paragraph.pieces.append(StyledWords(before, is_hidden=around.is_hidden))
                self._inline(child, line, around)
                line.paragraph.pieces.append(StyledWords(after, is_hidden=around.is_hidden))
            elif not name.endswith("Pr"):
                self._inline(child, line, around)

    def _run(self, run: Element, line: _Line, around: _Surroundings) -> None:
        style = self._styles.run(run.find("{*}rPr"), line.properties)
        has_backdrop = around.has_backdrop or is_on(line.properties, "shd") or is_on(style, "shd")
        is_white = style.get("color", "").upper() == "FFFFFF" and style.get("highlight", "none") == "none"
        if is_on(style, "vanish") or (is_white and not has_backdrop):
            around = replace(around, is_hidden=True)
        for child in run:
            words = self._run_part(child, line, around)
            if not words or self._fields.is_in_code:
                continue
            # The number stored for a header is that of whichever page was last in view.
            if around.in_margin and self._fields.is_page_number:
                continue
            if local_name(child) == "t" and style.get("rFonts") in ("Symbol", "Wingdings"):
                words = "".join(symbol(style["rFonts"], ord(character)) for character in words)
            elif is_on(style, "caps"):
                words = words.upper()
            is_raised = style.get("vertAlign") == "superscript" or whole_number(style.get("position"), 0) > 3
            piece = StyledWords(
                words,
                _is_struck(style),
                around.is_hidden,
                is_raised,
                is_on(style, "b"),
                self._fields.href or around.href,
                _MARKS.get(local_name(child)),
            )
            line.paragraph.pieces.append(piece)

    def _run_part(self, part: Element, line: _Line, around: _Surroundings) -> str | None:
        """The words that one child of a run stands for."""
        match name := local_name(part):
            case "t" | "delText":
                return (part.text or "").replace("\n", " ")
            case "sym":
                return symbol(attribute(part, "font") or "", int(attribute(part, "char") or "0", 16))
            case "fldChar":
                self._field_mark(part, line, around)
            case "instrText":
                self._fields.add_code(part.text or "")
            case "footnoteReference" | "endnoteReference" | "commentReference":
                return self._note(name.removesuffix("Reference"), part, line, around)
            case "footnoteRef" | "endnoteRef":
                return f"{around.note_mark} "
            case "ruby":
                for base in part.iterfind("{*}rubyBase"):
                    self._inline(base, line, around)
            case "drawing" | "pict" | "object" | "AlternateContent":
                self._boxes(part, line, replace(around, has_backdrop=True, href=None))
        return _CHARACTERS.get(name)

    def _field_mark(self, mark: Element, line: _Line, around: _Surroundings) -> None:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.begin()
            line.paragraph.pieces.append(StyledWords(form_field_words(mark), is_hidden=around.is_hidden))
        elif kind == "separate":
            self._fields.begin_result()
        elif kind == "end":
            self._fields.end()

    def _note(self, kind: str, reference: Element, line: _Line, around: _Surroundings) -> str:
        note, mark = self._notes.pop((kind, attribute(reference, "id")), None), ""
        if (
            kind != "comment"
            and not around.is_hidden
            and attribute(reference, "customMarkFollows") in (None, "0")
        ):
            mark = self._sections.next_note_mark(kind)
        if note is not None:
            inside = _Surroundings(self._note_links[kind], around.is_hidden, note_mark=mark)
            line.paragraph.notes += set_apart(
                self._apart(note, inside), "aside" if kind == "comment" else None
            )
        return mark

    def _boxes(self, element: Element, line: _Line, around: _Surroundings) -> None:
        """The text boxes, diagrams and watermarks in a drawing."""
        name = local_name(element)
        if name == "AlternateContent":
            element = _alternative(element)
        is_hidden = attribute(element.find("{*}docPr"), "hidden") in ("1", "true")
        if is_hidden or "visibility:hidden" in element.get("style", ""):
            around = replace(around, is_hidden=True)
        if name == "txbxContent":
            line.boxes += set_apart(self._apart(element, around))
        elif name == "textpath":
            line.boxes.append(Paragraph([StyledWords(element.get("string", ""), is_hidden=around.is_hidden)]))
        elif name == "relIds" and (link := around.links.get(attribute(element, "dm") or "")):
            line.boxes += drawing_paragraphs(self._package.tree(link.target), around.is_hidden)
        else:
            for child in element:
                self._boxes(child, line, around)

    def _table(self, table: Element, around: _Surroundings) -> Grid:
        look = table.find("{*}tblPr/{*}tblLook")
        asks_for_header = attribute(look, "firstRow") in ("1", "true") or bool(
            int(attribute(look, "val") or "0", 16) & _HEADER_ROW_FLAG
        )
        style = value_of(table, "tblPr/tblStyle")
        draws_header = asks_for_header and self._styles.draws_header_row(style)
        has_backdrop = around.has_backdrop or self._styles.shades_cells(style) or _is_shaded(table, "tblPr")
        rows: list[GridRow] = []
        above: dict[int, GridCell] = {}
        for number, row in enumerate(_children(table, "tr"), 1):
            properties = properties_of(row.find("{*}trPr"))
            is_hidden = around.is_hidden or "del" in properties or is_on(properties, "hidden")
            row_has_backdrop = has_backdrop or _is_shaded(row, "tblPrEx")
            column, cells = whole_number(properties.get("gridBefore"), 0) + 1, list[GridCell]()
            for element in _children(row, "tc"):
                own = properties_of(element.find("{*}tcPr"))
                columns = max(whole_number(own.get("gridSpan"), 1), 1)
                if own.get("vMerge", "restart") != "restart" and column in above:
                    above[column].rows += 1
                elif own.get("hMerge", "restart") != "restart" and cells:
                    cells[-1].columns += columns
                else:
                    inside = replace(
                        around,
                        is_hidden=is_hidden or "cellDel" in own,
                        has_backdrop=row_has_backdrop or is_on(own, "shd"),
                    )
                    cell = above[column] = cell_of(column, self._content(element, inside), is_on(own, "shd"))
                    cell.columns, cell.is_hidden = columns, not cell.text
                    cell.stands_out |= draws_header and number == 1
                    cells.append(cell)
                column += columns
            if filled := [cell for cell in cells if has_words(cell.content or [])]:
                rows.append(GridRow(number, filled, is_on(properties, "tblHeader")))
        return Grid(rows)


def _is_shaded(element: Element, properties: str) -> bool:
    return is_on(properties_of(element.find(f"{{*}}{properties}")), "shd")


def _is_struck(style: Properties) -> bool:
    return is_on(style, "strike") or is_on(style, "dstrike")


def _children(parent: Element, *names: str) -> list[Element]:
    """Also those wrapped in content controls and the like."""
    found = []
    for child in parent:
        name = local_name(child)
        if name in names:
            found.append(child)
        elif not name.endswith("Pr"):
            found += _children(_alternative(child) if name == "AlternateContent" else child, *names)
    return found


def _alternative(element: Element) -> Element:
    """Each child holds the same content, for programs of another age."""
    return next(iter(element), element)


def _brackets(delimiter: Element) -> tuple[str, str]:
    opening, closing = value_of(delimiter, "dPr/begChr"), value_of(delimiter, "dPr/endChr")
    return "(" if opening is None else opening, ")" if closing is None else closing

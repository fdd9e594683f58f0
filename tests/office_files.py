"""Small Word, Excel and OpenDocument files, made from XML."""

import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_WORD = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{_OFFICE}" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)
_SHEET = f'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="{_OFFICE}"'
_OPEN = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        **{name: name for name in ("office", "text", "table", "style")},
        "draw": "drawing",
        "fo": "xsl-fo-compatible",
    }.items()
)


def packed(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def relationships(*links):
    """Each link is an ID, a kind and a target."""
    written = "".join(
        f'<Relationship Id="{name}" Type="{_OFFICE}/{kind}" Target={quoteattr(target)}'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for name, kind, target in links
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{written}</Relationships>'


def run(words, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def docx(body, author="Records office", **parts):
    """`parts` are such as styles, numbering, footnotes and header. The ID of each is its name."""
    roots = {"header": "hdr", "footer": "ftr"}
    return packed(
        {
            "_rels/.rels": relationships(("main", "officeDocument", "word/document.xml")),
            "word/document.xml": f"<w:document {_WORD}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(*((kind, kind, f"{kind}.xml") for kind in parts)),
            "docProps/core.xml": f"<coreProperties><creator>{author}</creator></coreProperties>",
            **{
                f"word/{kind}.xml": f"<w:{roots.get(kind, kind)} {_WORD}>{xml}</w:{roots.get(kind, kind)}>"
                for kind, xml in parts.items()
            },
        }
    )


def sheet_data(rows, hidden=()):
    """A cell is None, words, a number, or a value with the number of its style."""

    def cell(value):
        value, style = value if isinstance(value, tuple) else (value, 0)
        if value is None:
            return "<c/>"
        if not isinstance(value, str):
            return f'<c s="{style}"><v>{value}</v></c>'
        if value.startswith("<c"):
            return value
        return f'<c s="{style}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'

    written = (
        f'<row r="{number}" hidden="{int(number in hidden)}">{"".join(map(cell, row))}</row>'
        for number, row in enumerate(rows, 1)
    )
    return f"<sheetData>{''.join(written)}</sheetData>"


def xlsx(sheets, formats=(), strings=(), hidden=(), links=()):
    """Each sheet is XML or rows. Styles count from 1: the formats, then bold, struck out and white."""
    codes = "".join(
        f'<numFmt numFmtId="{200 + n}" formatCode={quoteattr(c)}/>' for n, c in enumerate(formats)
    )
    styles = "".join(f'<xf numFmtId="{200 + n}"/>' for n in range(len(formats)))
    fonts = '<font/><font><b/></font><font><strike/></font><font><color theme="0"/></font>'
    entries = "".join(
        f'<sheet name="{name}" r:id="s{n}" state="{"hidden" if name in hidden else "visible"}"/>'
        for n, name in enumerate(sheets)
    )
    parts = {
        "_rels/.rels": relationships(("main", "officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f"<workbook {_SHEET}><sheets>{entries}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relationships(
            ("styles", "styles", "styles.xml"),
            ("strings", "sharedStrings", "strings.xml"),
            *((f"s{n}", "worksheet", f"worksheets/{n}.xml") for n in range(len(sheets))),
        ),
        "xl/styles.xml": f"<styleSheet {_SHEET}><numFmts>{codes}</numFmts><fonts>{fonts}</fonts><cellXfs>"
        f'<xf/>{styles}<xf fontId="1"/><xf fontId="2"/><xf fontId="3"/></cellXfs></styleSheet>',
        "xl/strings.xml": f"<sst {_SHEET}>{''.join(f'<si><t>{text}</t></si>' for text in strings)}</sst>",
        "xl/worksheets/_rels/0.xml.rels": relationships(
            *((f"l{n}", "hyperlink", u) for n, u in enumerate(links))
        ),
    }
    for n, sheet in enumerate(sheets.values()):
        xml = sheet if isinstance(sheet, str) else sheet_data(sheet)
        parts[f"xl/worksheets/{n}.xml"] = f"<worksheet {_SHEET}>{xml}</worksheet>"
    return packed(parts)


def _open_document(kind, body, styles, shared, more):
    return packed(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {_OPEN}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}></office:body>"
            "</office:document-content>",
            "styles.xml": f"<office:document-styles {_OPEN}>{shared}</office:document-styles>",
            **(more or {}),
        }
    )


def odt(body, styles="", shared="", more=None):
    return _open_document("text", body, styles, shared, more)


def open_row(cells, attributes=""):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        if str(value).startswith("<"):
            return value
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        words = f"<text:p>{escape(str(value))}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{words}</table:table-cell>"

    return f"<table:table-row {attributes}>{''.join(map(cell, cells))}</table:table-row>"


def ods(sheets, styles=""):
    """Each sheet is XML or rows, and has the style of its own name."""
    tables = (
        f'<table:table table:name="{name}" table:style-name="{name}">'
        f"{sheet if isinstance(sheet, str) else ''.join(map(open_row, sheet))}</table:table>"
        for name, sheet in sheets.items()
    )
    return _open_document("spreadsheet", "".join(tables), styles, "", None)

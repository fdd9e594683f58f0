"""Word and OpenDocument text, as a reader reads it."""

from office_files import docx, odt, paragraph, run

from recorder.text.served import extract_served


def read(data):
    return extract_served(data, (), "")


def shown(data):
    found = read(data)
    return [found.text[block.start : block.end] for block in found.blocks if not block.hidden]


def stretches(data, kind):
    found = read(data)
    return [found.text[start:end] for block in found.blocks for start, end in getattr(block, kind)]


def places(data):
    found = read(data)
    return {found.text[block.start : block.end]: str(block.locator) for block in found.blocks}


def level(depth, style, text, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/>{more}</w:lvl>'
    )


def item(words, depth, number=1, more=""):
    return paragraph(words, f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>{more}')


def table(*rows):
    def cell(content):
        words, properties = content if isinstance(content, tuple) else (content, "")
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{words if '<w:p>' in words else paragraph(words)}</w:tc>"

    return "<w:tbl>" + "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows) + "</w:tbl>"


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + level(0, "upperRoman", "Part %1", '<w:pStyle w:val="Kop1"/>')
    + level(1, "decimal", "%1.%2", "<w:isLgl/>")
    + level(2, "lowerLetter", "(%3)")
    + level(3, "bullet", "o")
    + level(4, "koreanLegal", "%5.")
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="2"><w:startOverride w:val="27"/></w:lvlOverride></w:num>'
)
STYLES = (
    '<w:style w:styleId="Kop1"><w:name w:val="heading 1"/>'
    '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    '<w:style w:styleId="Draft"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:styleId="Remark"><w:basedOn w:val="Draft"/></w:style>'
)
HEADING = '<w:pStyle w:val="Kop1"/>'


def test_clause_numbers_are_counted_as_word_draws_them():
    deleted = item("<w:del><w:r><w:delText>Gone</w:delText></w:r></w:del>", 1, more="<w:rPr><w:del/></w:rPr>")
    body = [paragraph("Scope", HEADING), item("Who", 1), item("ships", 2), item("barges", 2), deleted]
    body += [
        item("When", 1),
        item("by day", 2),
        item("in summer", 3),
        item("later", 2, 2),
        item("last", 2, 2),
    ]
    data = docx(
        "".join([*body, paragraph("Fees", HEADING), item("Dues", 1)]), numbering=NUMBERING, styles=STYLES
    )
    assert " | ".join(shown(data)) == (
        "Part I Scope | 1.1 Who | (a) ships | (b) barges | 1.2 When | (a) by day | in summer | (aa) later | "
        "(bb) last | Part II Fees | 2.1 Dues"
    )
    assert places(data)["2.1 Dues"] == "Part II Fees > item 1"
    assert read(data).note is None


def test_a_numeral_that_is_not_known_is_admitted():
    assert "plain digits" in read(docx(item("One", 4), numbering=NUMBERING)).note


def test_deleted_and_hidden_words_stay_out_of_the_sentence():
    sentence = (
        run("The fee is ")
        + "<w:del><w:r><w:delText>75</w:delText></w:r></w:del>"
        + f"<w:ins>{run('95')}</w:ins>{run(' euros')}"
        + run(" (ask Finance)", '<w:rStyle w:val="Remark"/>')
        + run(" in cash", "<w:strike/>")
        + run(".", '<w:strike w:val="0"/>')
    )
    white = run("White", '<w:color w:val="FFFFFF"/>')
    banner = paragraph(white.replace("White", "Banner"), '<w:shd w:val="clear" w:fill="003366"/>')
    joined = paragraph("Dogs are ", "<w:rPr><w:del/></w:rPr>") + paragraph("not allowed.")
    data = docx(paragraph(sentence) + paragraph(white) + banner + joined, styles=STYLES)
    assert shown(data) == ["The fee is 95 euros in cash.", "Banner", "Dogs are not allowed."]
    assert stretches(data, "hidden") == ["75", "(ask Finance)", "White"]
    assert stretches(data, "struck") == ["in cash"]


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{run(result)}{end}"


def test_notes_boxes_fields_headers_and_footers_are_read():
    box = f"<w:pict><v:shape><w:txbxContent>{paragraph('No cash.')}</w:txbxContent></v:shape></w:pict>"
    body = paragraph(
        run("The deposit is EUR 400")
        + '<w:r><w:footnoteReference w:id="7"/></w:r>'
        + f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        + "</mc:AlternateContent></w:r>"
        + run(" under clause ")
        + field("REF _Ref1 \\r", "4")
        + run("2", '<w:vertAlign w:val="superscript"/>')
        + '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>'
    )
    section = '<w:sectPr><w:headerReference r:id="header"/><w:footerReference w:type="first" r:id="footer"/>'
    note = paragraph(f"<w:r><w:footnoteRef/></w:r>{run('Kept apart.')}")
    data = docx(
        f"{body}{section}</w:sectPr>",
        footnotes=f'<w:footnote w:id="1">{paragraph("Unused")}</w:footnote>'
        f'<w:footnote w:id="7">{note}</w:footnote>',
        header=paragraph(run("Draft, page ") + field(" PAGE ", "3")),
        footer=paragraph("Never drawn"),
    )
    assert shown(data) == [
        "The deposit is EUR 400¹ under clause 4²☑",
        "No cash.",
        "¹ Kept apart.",
        "Draft, page",
    ]
    assert stretches(data, "hidden") == ["Never drawn"]


def test_merged_cells_give_their_headers():
    down, on = '<w:vMerge w:val="restart"/>', ("", "<w:vMerge/>")
    data = docx(
        table(
            [("Harbour dues", '<w:gridSpan w:val="3"/>')],
            [("Permit", down), ("Fee", '<w:gridSpan w:val="2"/>')],
            [on, "2026", "2027"],
            ["", "", ""],
            [("Crane", down), "365", "410"],
            [on, "20", "25"],
        )
    )
    assert places(data)["410"] == "row Crane, column Fee / 2027"
    assert places(data)["20"] == "row Crane, column Fee / 2026"


def test_names_with_their_values_get_no_header_and_a_frame_is_no_table():
    pairs = table(["Buyer", "Port of Aldmere"], ["Closing", "At noon"], ["Lots", "Three"])
    data = docx(table([paragraph("Notice") + pairs + paragraph("End")]))
    assert places(data)["At noon"] == "row Closing, column 2"
    assert places(data)["Notice"] == ""


def test_an_opendocument_text_is_read_alike():
    styles = (
        '<style:style style:name="S" style:family="text">'
        '<style:text-properties style:text-line-through-style="solid"/></style:style>'
        '<style:style style:name="H" style:family="text">'
        '<style:text-properties text:display="none"/></style:style>'
        '<text:list-style style:name="L">'
        '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>'
        '<text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2" '
        'style:num-suffix=")"/></text:list-style>'
    )
    shared = (
        '<text:outline-style><text:outline-level-style text:level="1" style:num-format="I" '
        'style:num-prefix="Part "/></text:outline-style><style:master-page style:name="Standard">'
        "<style:footer><text:p>Draft <text:page-number>3</text:page-number></text:p></style:footer>"
        "</style:master-page>"
    )
    body = """<text:tracked-changes><text:changed-region text:id="c"><text:deletion>
        <office:change-info><text:p>Why</text:p></office:change-info><text:list text:style-name="L">
        <text:list-item><text:p>75</text:p></text:list-item></text:list></text:deletion>
        </text:changed-region></text:tracked-changes><text:h text:outline-level="1">Fees</text:h>
        <text:list text:style-name="L"><text:list-item>
        <text:p>Pay <text:change text:change-id="c"/>95<text:note>
        <text:note-citation>1</text:note-citation>
        <text:note-body><text:p>Each year.</text:p></text:note-body>
        </text:note><text:s/><text:span text:style-name="S">in cash</text:span>
        <text:span text:style-name="H">or not</text:span></text:p>
        <text:list><text:list-item><text:p>by day</text:p></text:list-item></text:list>
        </text:list-item></text:list>
        <text:section text:display="none"><text:p>Old terms</text:p></text:section>
        <text:p><draw:frame><draw:text-box><text:p>Boxed</text:p></draw:text-box></draw:frame></text:p>
        <text:list text:style-name="L" text:continue-numbering="true">
        <text:list-item><text:p>Leave</text:p></text:list-item></text:list>"""
    data = odt(body, styles, shared)
    assert " | ".join(shown(data)) == (
        "Part I Fees | 1. Pay 95¹ in cash | 1.a) by day | Boxed | 2. Leave | ¹ Each year. | Draft"
    )
    assert stretches(data, "hidden") == ["or not", "75", "Old terms"]
    assert stretches(data, "struck") == ["in cash"]


def test_white_words_in_a_table_are_hidden_unless_it_is_shaded_behind_them():
    def white(words, table="", cell=""):
        content = paragraph(run(words, '<w:color w:val="FFFFFF"/>'))
        row = f"<w:tr><w:tc><w:tcPr>{cell}</w:tcPr>{content}</w:tc></w:tr>"
        return f"<w:tbl><w:tblPr>{table}</w:tblPr>{row}</w:tbl>"

    navy = '<w:shd w:val="clear" w:fill="003366"/>'
    banded = f'<w:style w:styleId="Banded"><w:tblStylePr><w:tcPr>{navy}</w:tcPr></w:tblStylePr></w:style>'
    body = white("Plain") + white("Cell", cell=navy) + white("Table", navy)
    data = docx(body + white("Style", '<w:tblStyle w:val="Banded"/>'), styles=banded)
    assert (shown(data), stretches(data, "hidden")) == (["Cell", "Table", "Style"], ["Plain"])

    def open_white(words, style):
        cell = f'<table:table-cell table:style-name="{style}"><text:p text:style-name="W">{words}</text:p>'
        return f"<table:table><table:table-row>{cell}</table:table-cell></table:table-row></table:table>"

    styles = (
        '<style:style style:name="W" style:family="paragraph"><style:text-properties fo:color="#ffffff"/>'
        '</style:style><style:style style:name="Navy" style:family="table-cell">'
        '<style:table-cell-properties fo:background-color="#003366"/></style:style>'
    )
    data = odt(open_white("Plain", "None") + open_white("Cell", "Navy"), styles)
    assert (shown(data), stretches(data, "hidden")) == (["Cell"], ["Plain"])

"""Excel and OpenDocument spreadsheets, as a reader reads them."""

import random
from decimal import Decimal

import pytest
from office_files import ods, open_row, sheet_data, xlsx

from recorder.text.documents.office.number_formats import format_number
from recorder.text.served import extract_served

BOLD, STRUCK, WHITE = 1, 2, 3


def cells(data, hidden=False):
    found = extract_served(data, (), "")
    chosen = (block for block in found.blocks if bool(block.hidden) == hidden)
    return {found.text[block.start : block.end]: str(block.locator) for block in chosen}


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.075, "0.0 %", "7.5 %"),
        (0.1 + 0.2, "General", "0.3"),
        (1 / 3, "General", "0.333333333"),
        (2.675, "0.00", "2.68"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-1234.5, '"£"#,##0', "-£1,235"),
        (-1234, "#,##0_);[Red](#,##0)", "(1,234)"),
        (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$ -"),
        (-0.001, "0.00", "0.00"),
        (1250000, '0.0,," m"', "1.3 m"),
        (1250000, "#,##0,", "1,250"),
        (0.5, "#.##", ".5"),
        (42, "00000", "00042"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (12345, "0.00E+00", "1.23E+04"),
        (2.75, "# ?/?", "2 3/4"),
        (12, 'General" days"', "12 days"),
        (46093, "d mmmm yyyy", "12 March 2026"),
        (46093, "[$-40C]dddd d mmmm yyyy", "jeudi 12 mars 2026"),
        (46093.5625, "dd/mm/yy h:mm AM/PM", "12/03/26 1:30 PM"),
        (1.5, "[h]:mm", "36:00"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (5, ";;;", ""),
    ],
)
def test_a_number_is_shown_as_formatted(value, code, shown):
    assert format_number(float(value), code) == shown


def test_any_format_gives_text_and_amounts_keep_their_value():
    chance = random.Random(3)
    parts = [*'0#?.,%/;"\\_*@[]-: Ee+ymdhs', "[h]", "[>5]", "[$€-407]", "AM/PM", "General", "E+", "/8"]
    for _ in range(4000):
        value = chance.choice([1, -1]) * chance.random() * 10 ** chance.choice([-300, -3, 0, 4, 6, 9, 300])
        assert isinstance(format_number(value, "".join(chance.choices(parts, k=chance.randint(0, 9)))), str)
        cents = chance.randint(-(10**12), 10**12)
        assert format_number(cents / 100, "#,##0.00") == f"{Decimal(cents) / 100:,.2f}"


@pytest.mark.parametrize("make", [xlsx, ods])
def test_titles_and_empty_rows_do_not_hide_the_header(make):
    rows = [["Harbour dues"], ["Updated:", "3 March"], [], [None], ["Permit", "Zone", "Fee", "Deposit"], []]
    rows += [
        ["Crane", "A", 365, 50],
        [],
        ["Barge", "B", "free", "none"],
        ["Skip", "C", 40, 5],
        ["Van", "C", 9, 1],
    ]
    found = cells(make({"Fees": rows}))
    assert found["365"] == "Fees > Harbour dues > row Crane, column Fee"
    assert found["5"] == "Fees > Harbour dues > row Skip, column Deposit"


def test_a_second_table_and_merged_headers_are_told_apart():
    rows = [["Permit", "Fee"], [None, 2026, 2027], ["Crane", 365, 410], [None, 20, 25], [], ["Berths"]]
    rows += [[("Quay", BOLD), ("Metres", BOLD)], ["North", 120]]
    merged = "".join(f'<mergeCell ref="{area}"/>' for area in ("A1:A2", "B1:C1", "A3:A4"))
    found = cells(xlsx({"Port": f"{sheet_data(rows)}<mergeCells>{merged}</mergeCells>"}))
    assert found["25"] == "Port > row Crane, column Fee / 2027"
    assert found["120"] == "Port > Berths > row North, column Metres"


def test_what_excel_hides_is_hidden():
    rows = [["Permit", "Cost", "Fee"], ["Crane", 1, 365], ["Old", 2, 77], ["Skip", (4, 1), (88, 1 + WHITE)]]
    rows += [["Van", None, (99, 1)], ["Cart", None, (12, 1 + STRUCK)]]
    sheet = f'<cols><col min="2" max="2" hidden="1"/></cols>{sheet_data(rows, hidden=[3])}'
    data = xlsx({"Fees": sheet, "Drafts": [["Raise it"]]}, formats=[";;;"], hidden=["Drafts"])
    assert list(cells(data)) == ["Fees", "Permit", "Fee", "Crane", "365", "Skip", "Van", "Cart", "12"]
    assert set(cells(data, hidden=True)) == {
        "Cost",
        "1",
        "Old",
        "2",
        "77",
        "4",
        "88",
        "99",
        "Drafts",
        "Raise it",
    }
    assert cells(data, hidden=True)["77"] == "Fees > row Old, column Fee"
    found = extract_served(data, (), "")
    assert [found.text[slice(*span)] for block in found.blocks for span in block.struck] == ["12"]


def test_what_an_opendocument_sheet_hides_is_hidden_and_repeats_are_counted():
    twice = '<table:table-cell table:number-columns-repeated="2"><text:p>7.5 %</text:p></table:table-cell>'
    sheet = (
        '<table:table-column/><table:table-column table:visibility="collapse"/>'
        + open_row(["Permit", "Cost", "Low", "High"])
        + open_row([None], 'table:number-rows-repeated="1000000"')
        + open_row(["Crane", 1, twice])
        + open_row(["Old"], 'table:visibility="filter"')
    )
    style = (
        '<style:style style:name="Drafts" style:family="table"><style:p table:display="false"/></style:style>'
    )
    data = ods({"Fees": sheet, "Drafts": [["Raise it"]]}, style)
    assert cells(data)["7.5 %"] == "Fees > row Crane, column High"
    assert set(cells(data, hidden=True)) == {"Cost", "1", "Old", "Drafts", "Raise it"}


def test_a_formula_is_read_by_its_stored_result():
    rows = [["Item", "Sum"], ["Total", "<c><f>1+2</f><v>3</v></c>"], ["Later", "<c><f>2+2</f><v/></c>"]]
    found = extract_served(xlsx({"Sums": rows}), (), "")
    assert found.text == "Sums\nItem\nSum\nTotal\n3\nLater"
    assert "no result for 1 of its formulas" in found.note

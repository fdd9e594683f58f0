"""Workbooks as lists of URLs and of sources."""

import pytest
from office_files import docx, ods, sheet_data, xlsx

from recorder.crawl.sources import listing_of
from recorder.model.errors import InputError
from recorder.watch.registry_input import read_registry

A, B = "https://port.example/fees", "https://port.example/a,b?c=1"


@pytest.mark.parametrize("make", [xlsx, ods])
@pytest.mark.parametrize(
    "sheets",
    [
        {"List": [[A], [B]]},
        {"List": [["Pages to keep"], [], [None, "Name", " URL "], [None, "Fees", A], [], [None, "Map", B]]},
        {"Read me": [["Filled in by Legal"]], "North": [["url"], [A]], "South": [["No.", "url"], [1, B]]},
        {"List": [["Page", "Address"], ["Fees", f" {A}\n"], ["# not yet"], ["Map", B]]},
    ],
)
def test_a_workbook_lists_the_same_as_its_csv(make, sheets):
    listing = listing_of(make(sheets), "pages")
    assert (listing.pages, listing.problems) == ([A, B], [])


def test_links_give_their_address_unless_one_is_typed_over_them():
    formula = f'<c t="str"><f>HYPERLINK("{A}/2","Two")</f><v>Two</v></c>'
    links = '<hyperlinks><hyperlink ref="A2" r:id="l0"/><hyperlink ref="A3" r:id="l0"/></hyperlinks>'
    sheets = {"List": sheet_data([["url"], ["Fees"], [B], [formula]]) + links, "Old": [["url"], [A + "/old"]]}
    assert listing_of(xlsx(sheets, links=[A], hidden=["Old"]), "pages").pages == [A, B, A + "/2"]


def test_what_is_left_out_is_reported_by_sheet_and_row():
    sheets = {"List": [["url"], [A], ["<c><f>A2</f></c>"]], "Notes": [["See"], [B]]}
    first, second = listing_of(xlsx(sheets), "pages").problems
    assert "sheet 'List', row 3: a formula has no stored result" in first
    assert "sheet 'Notes', row 2: its sheet was left out" in second


@pytest.mark.parametrize(
    ("data", "why"),
    [(docx(""), "not a workbook"), (xlsx({"A": [["x"]]}), "no URL"), (xlsx({"A": [[A]]})[:-99], "damaged")],
    ids=["word", "empty", "cut"],
)
def test_another_file_is_refused_with_its_cause(data, why):
    with pytest.raises(InputError, match=why):
        listing_of(data, "pages")


def test_sources_are_the_same_as_from_the_csv(tmp_path):
    (tmp_path / "clean.csv").write_text(f"name,organisation,urls,rank\nFees,Port,{A},1\nMap,Port,{A}/map,2\n")
    rows = [["Sources"], [], [None, "Name", "Organization", "URL", "Rank"], [None, "Fees", "Port", A, 1]]
    rows.append([None, "Map", None, f"{A}/map", 2])
    sheet = f'{sheet_data(rows)}<mergeCells><mergeCell ref="C4:C5"/></mergeCells>'
    (tmp_path / "saved.xlsx").write_bytes(xlsx({"Cover": [["Our sources"]], "Sources": sheet}))
    assert read_registry(tmp_path / "saved.xlsx") == read_registry(tmp_path / "clean.csv")

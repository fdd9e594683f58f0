"""The one CSV reader, held to the standard library's."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from recorder.text.documents.plain import extract_csv
from recorder.text.documents.sheets import read_rows

CELLS = st.text('ab1 ,;"\n', max_size=6)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=5), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(rows, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    tidied = [[" ".join(cell.split()) for cell in row] for row in rows]
    assert [row.cells for row in read_rows(file.getvalue(), separator)] == [row for row in tidied if any(row)]


def test_an_unclosed_quotation_mark_costs_only_its_line():
    assert list(read_rows('a,"two\nlines" \n"open,b\nc,d', ",")) == [
        (1, ["a", "two lines"], None),
        (3, [], "its quotation marks do not pair up"),
        (4, ["c", "d"], None),
    ]


def test_each_cell_is_a_block_at_its_own_offsets():
    extracted = extract_csv('Fees\r\n\r\nBoat;Fee;Note\r\n"Sloop; small";12,5;\r\n;;"A ""new"" rate"\r\n')
    cells = [(extracted.text[block.start : block.end], str(block.locator)) for block in extracted.blocks]
    assert cells == [
        ("Fees", ""),
        ("Boat", "row 1, column Boat"),
        ("Fee", "row 1, column Fee"),
        ("Note", "row 1, column Note"),
        ("Sloop; small", "row Sloop; small, column Boat"),
        ("12,5", "row Sloop; small, column Fee"),
        ('A ""new"" rate', "row 3, column Note"),
    ]

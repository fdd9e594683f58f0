"""Lists and sitemaps as people and generators save them."""

import gzip
import re
from contextlib import suppress

import pytest
from helpers import sitemap
from hypothesis import given
from hypothesis import strategies as st

from recorder import InputError, LimitError
from recorder.crawl.sources import MAX_LIST_BYTES, listing_of
from recorder.model.urls import normalise
from recorder.text.documents.sheets import find_sheet

A, B, COMMAS = "https://one.test/fees", "https://two.test/a?b=1", "https://one.test/map/1,2;z=3"


def read(text, encoding="utf-8"):
    return listing_of(text.encode(encoding), "list")


def bad_lines(listing):
    return [int(re.search(r"line (\d+)", problem)[1]) for problem in listing.problems]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{A}\r\n\r\n  {B}\xa0\r\n",
        f"Pages to keep, March\n\nURL\n{A}\r{B}  # the second\n# {COMMAS}\n",
        f"{A},\n{B},\n",
        f'"{A}"\n<{B}>',
        f"- [Fees]({A})\n2. {B}\u200b",
        f"{A}, {B}",
        f"{A} {B}",
        f'Name,URL,Source\n"Fees, all",{A},https://other.test/\n,,\n"Two\nlines", "{B}" ,\n',
        f"sep=;\nAudit 7;;\n;;\nNr;Url;Gebühr\n1;{A};3,50\nNr;Url;Gebühr\n2;{B};1.000,00\n",
        f"Behörde;Adresse;E-Mail;Datei\nAmt;{A};amt@one.test;a.pdf\nHafen;{B};b@two.test;b.pdf\n",
        f"{A}\tFees\n{B}\tOther\n",
        f"{A},Fees and charges\n{B},Other\n",
        f"{A};;\n{B};Note;\n",
        f"Page,Title\n{A},Fees\n{B},Other\n",
        f"#,URL\n1,{A}\n2,{B}\n",
        f"| url | note |\n| {A} | x |\n| {B} | y |\n",
        f'url,name\n"=HYPERLINK(""{A}"",""Fees"")",a\n{B},b\n',
    ],
)
def test_lists_as_saved(text):
    listing = read(text)
    assert (listing.pages, listing.problems) == ([A, B], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_missing_schemes(encoding):
    urls = ["www.one.test/gebühren", "two.test", "localhost:8000/a", "https://one.test/Übersicht März.pdf"]
    assert read("\n".join(["Übersicht", *urls]), encoding).pages == urls


def test_commas_in_urls_are_kept_and_never_guessed_at():
    assert read(f"{A}\n{COMMAS}\n{B}").pages == [A, COMMAS, B]
    assert read(f"url\n{COMMAS}\n{COMMAS}4").pages == [COMMAS, f"{COMMAS}4"]
    assert read(f'url,name\n"{COMMAS}",Map').pages == [COMMAS]
    with pytest.raises(InputError, match=r"line 1: it is not clear .* header row"):
        read(f"{A},Fees\n{B},Other")
    with pytest.raises(InputError, match="columns 1 and 2"):
        read(f"Old,New\n{A},{B}\n{B},{A}")


def test_each_bad_line_is_named_and_the_rest_is_read():
    bad = [
        "htp://x.test",
        "3.5",
        "ann@one.test",
        f"{A} Fees",
        f"{A},{B}",
        "ftp://ann:hunter22@x.test",
        "words",
    ]
    listing = read("\n".join([bad[0], A, *bad[1:], B]))
    assert (listing.pages, bad_lines(listing)) == ([A, B], [1, 3, 4, 5, 6, 7, 8])
    assert "hunter22" not in str(listing.problems)
    table = read(f'name,url\n"Open,{COMMAS}\nOne,{A}\nNone,\nMap,{COMMAS}\n"Two",{B}\n')
    assert (table.pages, bad_lines(table)) == ([A, B], [2, 4, 5])


def test_sheet_gives_line_numbers_below_titles():
    sheet = find_sheet('Title, long\n\na;b\n"1\n2"; 3 \n;\n4;5', lambda cells: cells == ["a", "b"])
    assert (sheet.header.line, [row[:2] for row in sheet.rows]) == (3, [(4, ["1 2", "3"]), (7, ["4", "5"])])


def test_sitemaps_as_generated():
    text = f"""\n\n<?xml version="1.0" encoding="ISO-8859-1"?><?xml-stylesheet href="a.xsl"?>
        <urlset><url><loc>\n {A}/ü </loc><image:image><image:loc>{A}.png</image:loc></image:image></url>
        <url><loc>{B}&c=2&amp;d</loc></url><url><loc><![CDATA[{B}&e]]></loc></url>
        <url><loc>/relative</loc></url>
        <url><lastmod>2020</lastmod></url>
        <url><loc>file:///etc/hosts</loc></url>
        <url><loc>{A}"""
    listing = listing_of(gzip.compress(text.encode("latin-1")), "map")
    assert (listing.pages, bad_lines(listing)) == ([f"{A}/ü", f"{B}&c=2&d", f"{B}&e"], [7, 8, 9, 10])
    index = read(sitemap(A, root="s:sitemapindex", item="s:sitemap").replace("loc>", "s:loc>"), "utf-16")
    assert (index.pages, index.sitemaps) == ([], [A])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: b'<!DOCTYPE urlset [<!ENTITY a "aa">]><urlset>&a;</urlset>', InputError, "entities"),
        (lambda: b"<!doctype html><html><p>Not found", InputError, "a web page"),
        (lambda: b"<rss><channel/></rss>", InputError, "<rss>"),
        (lambda: b"PK\x03\x04sheet", InputError, "as CSV"),
        (lambda: gzip.compress(f"{A}\n".encode() * 99)[:-9], InputError, "cut short"),
        (lambda: b"<urlset>" + b"<url>" * 100_000, LimitError, "nested"),
        (lambda: gzip.compress(b" " * (MAX_LIST_BYTES + 1), 1), LimitError, "holds more than"),
        (lambda: b"a.test\n" * 1_000_001, LimitError, "lines"),
        (lambda: b"a.test\n" + b"nonsense\n" * 1001, LimitError, "bad lines"),
    ],
)
def test_refused(make, error, message):
    with pytest.raises(error, match=message):
        listing_of(make(), "list")


urls = st.lists(
    st.text("ab1/?&=,;|%'.é", max_size=12).map(lambda path: f"https://one.test/{path}z"),
    min_size=1,
    max_size=5,
)
pieces = st.sampled_from(
    [
        *"\n\r\t,;|\"' #<>&\0\xff[(",
        A,
        "a.test",
        "url",
        "<urlset>",
        "<url>",
        "<loc>",
        "</loc>",
        "</url>",
        "]]>",
    ]
)


@given(urls, st.sampled_from(",;\t|"), st.text(st.characters(codec="utf-8", min_codepoint=32), max_size=9))
def test_any_urls_come_back_from_a_table_a_list_and_a_sitemap(urls, separator, note):
    note = note.replace('"', '""')
    table = "\r\n".join([f"note{separator}URL", *(f'"{note}"{separator}"{url}"' for url in urls)])
    assert read(table).pages == read("\n".join(["url", *urls])).pages == read(sitemap(*urls)).pages == urls


@given(st.lists(pieces | st.text(max_size=3), max_size=30).map("".join).map(str.encode) | st.binary())
def test_any_bytes_give_valid_urls_or_a_clear_error(data):
    for packed in (data, b"<urlset>" + data, gzip.compress(data), b"\x1f\x8b" + data):
        listing = None
        with suppress(InputError):
            listing = listing_of(packed, "list")
        if listing:
            assert all(normalise(url).startswith("http") for url in listing.pages + listing.sitemaps)
            assert all(line >= 1 for line in bad_lines(listing))

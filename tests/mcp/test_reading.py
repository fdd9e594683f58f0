"""The tool `read`, called in this process and with no browser."""

import json
import random
import re

import pytest
from helpers import FETCH, make_pdf
from loopback import Reply

from recorder.mcp.replies import PAGE_LENGTH
from recorder.mcp.restricted import AgentArchive
from recorder.mcp.tools import Tools


@pytest.fixture
def read(shared, site):
    """Gives the result and the text of each page of the reply."""

    def read(body):
        capture = shared.capture(site.add(body), FETCH)
        with AgentArchive(shared.path, frozenset()) as archive:
            tools = Tools(archive)
            replies = [tools.read(capture.id)]
            while replies[-1].cursor:
                replies.append(tools.more(replies[-1].cursor))
        assert all(len(json.dumps(r.model_dump(), ensure_ascii=False)) < 1.1 * PAGE_LENGTH for r in replies)
        return replies[0].result, ["\n".join(r.untrusted_text.split("\n")[1:-1]) for r in replies]

    return read


def test_it_gives_the_whole_page(read):
    _, [page] = read("<nav><a href=/>Home</a></nav><main><p>The fee is £9.</main><footer>Plus tax.</footer>")
    assert "Home" in page and "⟦3⟧ Plus tax." in page


def test_it_lists_a_pages_documents_and_reads_them(shared, site):
    url = site.add(Reply(make_pdf([(700, "Berths cost 90 euros.")]), "application/pdf"), "/terms.pdf")
    page = site.add("<h1>Terms</h1><embed src=/terms.pdf type=application/pdf>")
    shared.add_source("terms", page, render=False)
    shared.recrawl()
    with AgentArchive(shared.path, frozenset()) as archive:
        (document,) = Tools(archive).read(shared.get(page).id).result["documents"]
        reply = Tools(archive).read(document["id"])
    assert document["url"] == reply.result["document_url"] == url
    assert "⟦1⟧ Berths cost 90 euros." in reply.untrusted_text


def test_spanned_cells_are_filled_and_empty_ones_are_not(read):
    _, [page] = read(
        "<table><tr><th rowspan=2>Berth<th colspan=2>Fee<tr><th>Summer<th>Winter"
        "<tr><th>A<td rowspan=2>£5<td>£4<tr><th>B<td>£3<tr><th>C<td colspan=2>Free<tr><th>D<td><td>£1"
        "<tr><td colspan=3>Tax is included.</table>"
    )
    assert re.sub(r"⟦\d+⟧ ", "", page).splitlines() == [
        "| Berth | Fee | Fee |",
        "| --- | --- | --- |",
        "| Berth | Summer | Winter |",
        "| A | £5 | £4 |",
        "| B | £5 | £3 |",
        "| C | Free | Free |",
        "| D |  | £1 |",
        "| Tax is included. |  |  |",
    ]


def test_each_page_of_a_long_table_can_be_read_alone(read, shared):
    chance = random.Random(1)
    rows = "".join(
        f"<tr><th>Berth {n}"
        + "".join(f"<td>{chance.randrange(999) if chance.random() < 0.9 else ''}" for _ in "abc")
        for n in range(1500)
    )
    result, pages = read(
        "<p role=alert>This page has been withdrawn.<h1>Harbour</h1><h2>Old fees</h2><table><caption>In euros"
        f"</caption><tr><th rowspan=2>Berth<th colspan=3>Fee<tr><th>Day<th>Week<th>Year{rows}</table>"
    )
    assert len(pages) > 2 and result["markers"]
    for page in pages:
        for words in ("withdrawn", "Harbour", "Old fees", "In euros", "Week|Year"):
            assert words in page[:400]
    assert sum(map(len, pages)) < 1.2 * len(shared.text(result["capture_id"], markdown=True))
    chunks = [chunk.text for chunk in shared.chunks(result["capture_id"])]
    lines = re.findall(r"^\|⟦\d+⟧ Berth \d.*", "\n".join(pages), re.M)
    assert len(lines) == 1500
    number = 0
    for line in lines:
        for cell in filter(None, line.split("|")):
            marked = re.match(r"⟦(\d+)⟧ ", cell)
            number = int(marked[1]) if marked else number + 1
            assert chunks[number - 1] == cell.rpartition("⟧ ")[2]


def test_a_list_of_short_items_stays_short(read, shared):
    items = "".join(f"<li>Lane {n}" for n in range(3000))
    result, pages = read(f"<h1>Streets</h1><p>These are closed:<ul>{items}")
    assert sum(map(len, pages)) < 1.2 * len(shared.text(result["capture_id"], markdown=True))
    assert "These are closed:" in pages[1] and re.search(r"\n\n- ⟦\d+⟧ Lane", pages[1])
    for number, lane in re.findall(r"⟦(\d+)⟧ Lane (\d+)", "".join(pages)):
        assert int(number) == int(lane) + 3


@pytest.mark.parametrize(
    "body",
    [
        "<p>" + "zone " * 9000,
        "<p><del>" + "zone " * 9000 + "</del>",
        "<pre>" + "zone\n" * 9000 + "</pre>",
        "<p>" + "zone" * 9000,
    ],
    ids=["prose", "struck", "code", "no spaces"],
)
def test_a_long_chunk_goes_on_under_its_marker(read, body):
    _, pages = read(body)
    assert len(pages) > 1
    for page in pages:
        assert page.count("⟦1⟧") == page.count("⟦") == page.count("⟧") > 0
        assert page.count("<del>") == page.count("</del>") >= ("<del>" in body)
        assert page.count("```") % 2 == 0
    assert "".join(pages).count("z") == 9000

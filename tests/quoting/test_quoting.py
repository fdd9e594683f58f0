"""Passages, chunks, search and text views through the archive."""

import io
import json

import pytest
from helpers import FETCH, make_pdf, pixels
from loopback import Reply, html, in_turn
from PIL import Image

import recorder.text
from recorder import AmbiguousQuoteError, InputError, NotFoundError, QuoteNotFoundError

PAGE = """<nav><a href=/>Home</a> <a href=/about>About us</a></nav>
<div class="cookie-banner"><p>We use cookies to improve this site and to count its
visitors over time.</p></div>
<div role=alert><p>The office is closed until 4 March because of flooding.</p></div>
<main><h1>Permits</h1><h2>Fees</h2><p>Every resident who parks on the street
needs a permit, and must renew it every year before it runs out.</p>
<table><tr><th>Group<th>Fee<tr><th>Adult<td>240 euros<tr><th>Child<td>120 euros</table>
<h2>Steps</h2><ol><li>Fill in <a href="form.pdf">the form</a>.<li>Pay *now* &lt;b&gt;.</ol>
<p>年会費は三千円です。</p></main>
<footer><p>Copyright of the council. All rights reserved by their owners.</p></footer>"""


def versions(archive, site, *replies):
    url = site.add(in_turn(*(html(each) if isinstance(each, str) else each for each in replies)))
    return (archive.capture(url, FETCH, limits={"retries": 0}) for _ in replies)


@pytest.fixture(scope="module")
def capture(shared, site):
    return shared.capture(site.add(PAGE), FETCH)


def test_passage_names_its_place_in_the_stored_text(shared, capture):
    passage = shared.cite(capture.url, "240  EUROS")
    text = shared.text(passage.text_id)
    assert (passage.exact, text[passage.start : passage.end]) == ("240 euros", "240 euros")
    assert passage.prefix + passage.exact + passage.suffix in text
    assert str(passage.locator) == "Permits > Fees > row Adult, column Fee"
    assert (passage.script_only, shared.get(passage.passage_id[:10])) == (None, passage)


def test_absent_and_repeated_quotes_say_what_to_do(shared, capture):
    with pytest.raises(QuoteNotFoundError, match="nearest text is:\n  Every resident"):
        shared.cite(capture.capture_id, "must renew it every month")
    with pytest.raises(AmbiguousQuoteError, match=r"(?s)2 times.*1\. .*row Adult.*2\. .*row Child.*--prefix"):
        shared.cite(capture.capture_id, "euros")
    assert (
        shared.cite(capture.capture_id, "euros", prefix="120").start
        == shared.cite(capture.capture_id, "euros", occurrence=2).start
    )
    with pytest.raises(QuoteNotFoundError, match="not with that prefix"):
        shared.cite(capture.capture_id, "euros", prefix="999")
    with pytest.raises(InputError, match="empty"):
        shared.cite(capture.capture_id, " \u200b")


def test_chunks_and_elements_can_be_cited(shared, capture):
    chunk = next(chunk for chunk in shared.chunks(capture.capture_id) if chunk.text.startswith("2. Pay"))
    assert chunk.chunk_id.startswith(capture.evidence["http_fetch"].evidence_id)
    assert (shared.get(chunk.chunk_id), str(chunk.locator)) == (chunk, "Permits > Steps > item 2")
    assert shared.cite(chunk.chunk_id).exact == shared.text(chunk.chunk_id) == chunk.text
    assert shared.cite(capture.capture_id, selector="tr:last-child td").exact == "120 euros"
    with pytest.raises(AmbiguousQuoteError):
        shared.cite(capture.capture_id, selector="li")
    with pytest.raises(InputError, match="not a CSS selector"):
        shared.cite(capture.capture_id, selector="li[")


def test_search(shared, capture):
    def found(query, **filters):
        return [hit.text for hit in shared.search(query, url=capture.url, **filters)]

    assert found("adult 240")[0] == "240 euros"
    assert found("会費") == ["年会費は三千円です。"]
    assert found('RENEW" (permit* -year:') == found("renew permit year") != []
    assert found("flooding OR renew") == found("NEAR(a b)") == found('"') == []
    assert found(
        "flooding", site="127.0.0.1", since=capture.started_at.date(), until=str(capture.started_at.date())
    )
    assert found("flooding", site="example.org") == found("flooding", until="2001-01-01") == []
    with pytest.raises(InputError, match="not a date"):
        found("flooding", since="01/02/2027")


def test_main_text_keeps_notices_and_offsets(shared, capture):
    whole, main = shared.text(capture.capture_id), shared.text_view(capture.capture_id, main=True)
    assert all(words in main.text for words in ("flooding", "240 euros", "Fill in the form"))
    assert not any(words in main.text for words in ("About us", "cookies", "Copyright"))
    assert main.text == "\n".join(whole[start:end] for start, end in main.spans)
    assert (
        main.sha256
        != shared.text_view(capture.capture_id).sha256
        == capture.evidence["http_fetch"].text.content.sha256
    )


def test_markdown_keeps_structure_and_page_text_stays_text(shared, site, capture):
    markdown = shared.text(capture.capture_id, markdown=True)
    assert "## Fees" in markdown
    assert "| Group | Fee |\n| --- | --- |\n| Adult | 240 euros |" in markdown
    assert f"1. Fill in [the form]({site.origin}/form.pdf).\n2. Pay \\*now\\* \\<b>." in markdown


def test_history_never_counts_a_look_that_failed(archive, site):
    fee = "<p>Open daily.</p><p>The fee is %d euros.</p>"
    looks = versions(
        archive,
        site,
        fee % 240,
        Reply("Verify you are human", status=403),
        Reply("Oops", status=500),
        fee % 240,
        fee % 260,
        "<p>Open daily.</p>",
    )
    passage = archive.cite(next(looks).capture_id, "240 euros")
    later = [archive.reattach(passage.passage_id, capture.capture_id) for capture in looks]
    assert [(each.state, each.holds) for each in later] == [
        (None, False),
        (None, False),
        ("exact", True),
        ("changed", False),
        ("missing", False),
    ]
    assert archive.reattach(passage.passage_id).capture_id == later[-1].capture_id
    history = archive.history(passage.passage_id)
    assert (history.first_held, history.last_held) == (
        history.looks[0].captured_at,
        history.looks[3].captured_at,
    )
    assert history.looks[3].gap_seconds == (history.last_held - history.first_held).total_seconds()


@pytest.mark.browser
def test_script_built_quote_across_modes_and_captures(shared, site):
    site.add(in_turn(*(Reply(f"The fee is {fee} euros.", "text/plain") for fee in (240, 260))), "/fee")
    url = site.add(
        "<h1>Fees</h1><p id=o>Loading</p><script>"
        "fetch('/fee').then(r=>r.text()).then(t=>o.textContent=t)</script>"
    )
    passage = shared.cite(shared.capture(url).capture_id, "240 euros")
    assert (passage.script_only, {mode: each.state for mode, each in passage.attachments.items()}) == (
        True,
        {"rendered_dom": "exact", "http_fetch": "missing", "screenshot": "exact"},
    )
    annotation = shared.annotation(passage.passage_id)
    text, picture = annotation["target"]
    assert [selector["type"] for selector in text["selector"]] == [
        "TextQuoteSelector",
        "TextPositionSelector",
    ]
    assert ([state["type"] for state in text["state"]], picture["selector"][0]["value"][:5]) == (
        ["TimeState", "HttpRequestState"],
        "xywh=",
    )
    changed = shared.reattach(passage.passage_id, shared.capture(url).capture_id)
    assert (changed.state, changed.attachments["rendered_dom"].new) == ("changed", "The fee is 260 euros.")
    unseen = shared.reattach(passage.passage_id, shared.capture(url, FETCH).capture_id)
    assert (unseen.state, unseen.holds, "Could not check" in unseen.notes[0]) == (None, False, True)


def test_annotations_from_other_tools(shared, capture, tmp_path):
    def foreign(exact, **context):
        return {
            "uri": capture.url,
            "target": [
                {
                    "source": capture.url,
                    "selector": [{"type": "TextQuoteSelector", "exact": exact, **context}],
                }
            ],
        }

    own = shared.annotation(shared.cite(capture.capture_id, "the form").passage_id)
    rows = [
        own,
        foreign("euros", prefix="\n  Child120 "),
        foreign("240 euros", prefix="Senior"),
        foreign("absent words"),
        {"target": capture.url},
    ]
    (file := tmp_path / "notes.json").write_text(json.dumps({"rows": rows}), encoding="utf-16")
    results = shared.import_annotations(file)
    assert [each.passage and each.passage.exact for each in results] == [
        "the form",
        "euros",
        None,
        None,
        None,
    ]
    assert results[1].passage.locator.row_header == "Child"
    assert all(each.error for each in results[2:])


def test_pdf_quote_across_a_page_break_has_boxes_on_both_pages(shared, site):
    def pdf(verb):
        first = [
            (100, "Permits are needed. Residents who moved here during the"),
            (86, f"year {verb} pay the re-"),
            (72, "duced rate of"),
            (30, "Page 1"),
        ]
        return Reply(
            make_pdf(first, [(810, "Parking rules"), (760, "85 pounds in total. Others pay more.")]),
            "application/pdf",
        )

    old, new = versions(shared, site, pdf("must"), pdf("need not"))
    passage = shared.cite(old.capture_id, "the reduced rate of 85 pounds")
    assert {box.page for box in passage.attachments["http_fetch"].boxes} == {1, 2}
    last = passage.attachments["http_fetch"].boxes[-1]
    assert (last.x, last.y < 2 * (842 - 760) < last.y + last.height) == (144, True)
    assert pixels(Image.open(io.BytesIO(shared.content(passage.passage_id))), (255, 236, 130)) > 2000
    assert shared.link(passage.passage_id).endswith("#page=1")
    quotes = shared.cite_many(old.capture_id, ["85 pounds in total", "Others pay more"])
    assert [each.state for each in shared.reattach_many([q.passage_id for q in quotes], new.capture_id)] == [
        "changed",
        "context_changed",
    ]


def test_scan_says_it_has_no_text_layer(shared, site):
    scan = shared.capture(site.add(Reply(make_pdf([]), "application/pdf")), FETCH)
    assert scan.outcome == "complete"
    with pytest.raises(QuoteNotFoundError, match="no text layer"):
        shared.cite(scan.capture_id, "anything")


def test_new_extractor_adds_a_text_and_old_offsets_stay(archive, site, monkeypatch):
    capture = archive.capture(site.add("<p>Skip to content</p><p>The fee is 240 euros.</p>"), FETCH)
    passage = archive.cite(capture.capture_id, "240 euros")
    assert archive.reextract() == []
    monkeypatch.setattr(recorder.text, "EXTRACTOR_VERSION", 9)
    monkeypatch.setattr(
        "recorder.text.served.decode", lambda body, _: body.decode().replace("Skip to content", "")
    )
    (extraction,) = archive.reextract()
    assert (archive.text(capture.capture_id), extraction.text.text_id[-2:]) == ("The fee is 240 euros.", ".9")
    assert archive.text(passage.text_id)[passage.start : passage.end] == "240 euros"
    assert archive.reattach(passage.passage_id).attachments["http_fetch"].start == 11
    assert (archive.reextract(), archive.verify().faults) == ([], ())


def test_unknown_and_ambiguous_ids(shared, capture):
    for reference, message in (
        ("cap_0000000000", "has the ID"),
        ("ev_", "more than one"),
        ("http://127.0.0.1:1/x", "no capture of"),
        ("none", "neither"),
    ):
        with pytest.raises(NotFoundError, match=message):
            shared.get(reference)
    with pytest.raises(InputError, match="passage"):
        shared.reattach(capture.capture_id)

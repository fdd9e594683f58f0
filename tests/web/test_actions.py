"""What a person does from the pages, in a real browser, on one server and archive."""

import csv
import io
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from helpers import BIN, FETCH, commit_files, foreign_warc, serving
from itsdangerous import URLSafeSerializer
from loopback import Site, html
from playwright.sync_api import expect

import recorder

pytestmark = pytest.mark.browser

SELECT = """([first, start, last, end]) => {
  const blocks = [...document.querySelectorAll(".rendered_dom .pane span[id]")];
  const point = (words, offset) => {
    const texts = document.createTreeWalker(blocks.find((block) => block.textContent.startsWith(words)), 4);
    while (offset > texts.nextNode().length) offset -= texts.currentNode.length;
    return [texts.currentNode, offset];
  };
  getSelection().setBaseAndExtent(...point(first, start), ...point(last, end));
}"""


def fees(fee, heading):
    return html(
        f"<main><h1>Fees</h1><table><tr><th>Member<th>Fee<tr><td>Adult<td>{fee} euros</table>"
        f"<h2>{heading}</h2><p>Bring a passport.</p></main>"
    )


@pytest.fixture(scope="module")
def world(shared, site):
    url = site.add(fees(240, "Residents"), "/fees")
    shared.add_source("club", url)
    shared.define_fact("fee", "money", consequence="low", rules=[{"source": "club", "row": "Adult"}])
    shared.recrawl()
    shared.review_fact(shared.fact_versions("fee")[0].id, True, "First look")
    passport = shared.cite(url, "Bring a passport.")
    site.add(fees(260, "Visitors"), "/fees")
    (change,) = shared.recrawl(force=True)
    with serving(
        "env", "RECORDER_ACTOR=reviewer", BIN / "recorder", "browse", "--archive", shared.path
    ) as client:
        client.timeout = 60
        origin = str(client.base_url).rstrip("/")
        yield SimpleNamespace(**locals())


@pytest.fixture
def home(page, world):
    """Signed in by cookie, as a person is, so that the forms' tokens are checked."""
    expect.set_options(timeout=30_000)
    page.goto(f"{world.origin}/?token={world.client.headers['Authorization'].split()[1]}")
    yield page
    expect.set_options(timeout=5_000)


def test_a_change_is_seen_and_acknowledged_with_a_note(home, world):
    home.get_by_role("link", name="club").click()
    for side, words in (("before", "240 euros"), ("after", "260 euros")):
        expect(home.locator(f".{side} .picture rect").first).to_be_visible()
        expect(home.locator(f".{side} mark", has_text=words)).to_be_visible()
    home.get_by_label("What you found or decided").fill("Tariff <b>sheet</b> updated")
    home.get_by_role("button", name="Acknowledge").click()
    expect(home.get_by_role("heading", name="Inbox")).to_be_visible()
    assert "change" not in [item.kind for item in world.shared.inbox()]
    home.goto(f"{world.origin}/index/-/check/{world.change.id}")
    expect(home.locator("main")).to_contain_text("acknowledged by reviewer")
    expect(home.locator("main")).to_contain_text("Tariff <b>sheet</b> updated")


def test_a_fact_is_reviewed_with_both_proofs_in_view(home, world):
    home.get_by_role("link", name="fee: 260 EUR").click()
    expect(cards := home.locator(".sides .card:has(.proof)")).to_have_count(2)
    home.wait_for_load_state()
    home.wait_for_load_state()
    old, new = cards.evaluate_all("(cards) => cards.map((card) => card.getBoundingClientRect().toJSON())")
    assert old["y"] == new["y"] and old["x"] < new["x"]
    home.get_by_label("Reason").fill("As on the page")
    home.get_by_role("button", name="Accept").click()
    expect(home.locator("main")).to_contain_text("by reviewer: As on the page")
    assert str(world.shared.fact("fee").value) == "260 EUR"
    home.get_by_role("link", name="Facts").click()
    expect(home.locator("main .state")).to_have_text(["accepted", "accepted"])
    world.site.add(fees(2600, "Visitors"), "/fees")
    (report,) = world.shared.recrawl("club", force=True)
    home.goto(f"{world.origin}/index/-/fact/{report.facts[0].fact_id}")
    home.get_by_label("Reason").fill("A misprint")
    home.get_by_role("button", name="Reject").click()
    expect(home.locator("main")).to_contain_text("A misprint")
    assert world.shared.fact_versions("fee")[-1].state == "rejected"


def test_a_quote_whose_context_changed_is_cited_afresh(home, world):
    home.get_by_role("link", name="Bring a passport.").click()
    home.get_by_role("button", name="Cite afresh").click()
    expect(home.locator("main")).to_contain_text("by reviewer")
    afresh = world.shared.get(home.url.rpartition("/")[2])
    assert afresh.exact == world.passport.exact and afresh.capture_id != world.passport.capture_id


def test_from_a_url_to_a_cited_noted_labelled_and_downloaded_case(home, world, tmp_path):
    table = "<table><tr><th>Berth<th>Fee<tr><td>Small<td>310 euros</table>"
    url = world.site.add(html(f"<p>Pay the fee first, and the fee again later.</p><p>Then moor.</p>{table}"))
    home.locator("form[action$=capture]").get_by_label("URL").fill(url)
    home.get_by_role("button", name="Capture").click()
    expect(home.get_by_role("heading", name="Screenshot")).to_be_visible()
    home.wait_for_load_state()  # the heading shows before the script that hears a selection has run
    capture, address = world.shared.get(url), home.url
    assert capture.actor == "reviewer"
    for selection, start, exact in (
        (["Pay", 28, "Pay", 29], 27, "fee"),
        (["Pay", 37, "Then", 4], 37, "later. Then"),
        (["Small", 0, "310", 9], None, "Small 310 euros"),
    ):
        home.evaluate(SELECT, selection)
        expect(home.locator("[name=quote]")).to_have_value(exact)
        home.get_by_role("button", name="Cite", exact=True).click()
        expect(home.get_by_role("heading", name="Quote", exact=True)).to_be_visible()
        passage = world.shared.get(home.url.rpartition("/")[2])
        assert passage.exact.split() == exact.split() and start in (None, passage.start)
        home.goto(address)
    width = home.locator(".picture img").bounding_box()["width"]
    home.get_by_role("button", name="Zoom").click()
    assert width < home.locator(".picture img").bounding_box()["width"] == 1280
    home.get_by_label("New note").fill("Compare circular 12")
    home.get_by_role("button", name="Add the note").click()
    expect(home.locator("#notes li")).to_contain_text("reviewer")
    home.locator("#cases").get_by_label("Case").fill("Prüfung/7")
    home.get_by_role("button", name="Add to the case").click()
    home.get_by_role("link", name="Prüfung/7").click()
    for button, name in (("Download the bundle", "Prüfung-7.wacz"), ("Report as HTML", "Prüfung-7.html")):
        with home.expect_download() as download:
            home.get_by_role("button", name=button).click()
        assert download.value.suggested_filename == name
        download.value.save_as(tmp_path / name)
    assert (
        recorder.verify(tmp_path / "Prüfung-7.wacz").ok and url in (tmp_path / "Prüfung-7.html").read_text()
    )
    with serving(BIN / "recorder", "browse", tmp_path / "Prüfung-7.wacz") as bundle:
        assert "/act/" not in bundle.get("/", timeout=60).text
        assert bundle.post("/index/-/act/note", data={"id": capture.id, "note": "No"}).status_code == 403


def test_a_page_is_watched_and_has_a_timeline_before_its_first_check(home, world):
    form = home.locator("form[action$=watch]")
    form.get_by_label("URL", exact=True).fill(world.site.add("<p>Open at nine.", "/hours"))
    form.get_by_label("Name").fill("hours")
    form.get_by_role("button").click()
    expect(home.locator("main")).to_contain_text("never checked")
    home.get_by_role("link", name="Inbox").click()
    home.get_by_role("link", name="hours").click()
    expect(home.get_by_role("button", name="Acknowledge")).to_be_visible()
    assert world.shared.sources()[-1].actor == "reviewer"


def test_bad_input_and_other_sites_change_nothing(home, world):
    before, note = commit_files(world.shared.path), {"id": world.passport.id, "note": "Forged"}
    for action, form, words in (
        ("watch", {"name": "CLUB", "url": f"{world.site.origin}/other"}, "already"),
        ("watch", {"name": "leak", "url": world.site.origin + "/?a=${HOME}"}, "environment"),
        ("note", {"id": world.passport.id, "note": " "}, "cannot be empty"),
        ("cite", {"id": world.passport.capture_id, "quote": "Not there"}, "not"),
        ("export", {"case": "x", "format": "../x"}, "format"),
    ):
        reply = world.client.post(f"/index/-/act/{action}", data=form, headers={"Cookie": ""})
        assert reply.status_code == 400 and words in reply.text, action
    assert world.client.get("/index/-/act/note", params=note).status_code == 405
    assert world.client.post("/index/-/act/note", data=note, headers={"Origin": "null"}).status_code == 403
    # Another port of this host gets the browser's cookies, and so knows Datasette's token.
    fields = note | {"csrftoken": home.locator("[name=csrftoken]").first.input_value()}
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    with Site() as other:
        home.goto(other.add(f'<form method=post action="{world.origin}/index/-/act/note">{inputs}<button>Go'))
        home.get_by_role("button").click()
        expect(home.locator("body")).to_contain_text("Another site cannot act")
    assert commit_files(world.shared.path) == before


def test_under_datasette_only_a_permitted_actor_acts_and_never_on_a_dataset(world, tmp_path):
    world.shared.export(output=tmp_path / "case.db")
    settings = {"plugins": {"recorder": {"allow_actions": {"id": "auditor"}}}}
    (tmp_path / "metadata.json").write_text(json.dumps(settings))
    files = (world.shared.path / "index.db", tmp_path / "case.db")
    options = ("-m", tmp_path / "metadata.json", "--secret", "s", "--setting", "max_returned_rows", "2")
    with serving(BIN / "datasette", *files, *options) as client:
        client.timeout = 60
        for name, database, status in (
            (None, "index", 403),
            ("visitor", "index", 403),
            ("auditor", "case", 403),
            ("auditor", "index", 303),
        ):
            token = URLSafeSerializer("s", "csrftoken").dumps("t")
            client.cookies = {"ds_csrftoken": token}
            if name:
                client.cookies["ds_actor"] = URLSafeSerializer("s", "actor").dumps({"a": {"id": name}})
            form = {"id": world.passport.id, "note": "Seen", "csrftoken": token}
            assert client.post(f"/{database}/-/act/note", data=form).status_code == status
            assert ("/act/" in client.get(f"/{database}/-/home").text) == (status == 303)
        assert [note.actor for note in world.shared.notes(world.passport.id)] == ["auditor"]

        def rows(path):
            return [*csv.reader(io.StringIO(client.get(path).text))][1:]

        count = int(rows("/index.csv?sql=select+count(*)+from+evidence")[0][0])
        assert len(rows("/index/evidence.csv?_size=max")) == count > 2
        assert "more rows" in rows("/index.csv?sql=select+mode+from+evidence")[-1][0]
        assert "/case/-/tile/ev_" in client.get("/case/pictures").text
        assert rows("/case/pictures.csv")[0][0].startswith("cap_")


def test_imports_stand_apart_on_the_timeline(home, world, tmp_path):
    url = world.site.add("<p>The fee is 20 euros.")
    world.shared.capture(url, FETCH)
    then = datetime(2020, 1, 1, tzinfo=UTC)
    world.shared.import_archive(foreign_warc(tmp_path / "old.warc", url, "<p>The fee is 10 euros.", then))
    home.goto(f"{world.origin}/index/-/timeline?url={url}")
    expect(home.locator(".timeline tbody tr")).to_contain_text(["first", "Imported", "old.warc"])
    home.get_by_role("link", name="Compare with the imported version").click()
    expect(home.locator(".changes del")).to_have_text("10")


def test_a_wide_table_keeps_its_words_whole_and_a_chosen_quote_comes_into_view(home, world):
    row = "<tr>" + "<td>Administration office" * 7
    body = "<p>Filler.</p>" * 60 + f"<table>{row}<td>Free{row}<td>1,250 euros</table>"
    capture = world.shared.capture(world.site.add(html(body)), FETCH, quotes="1,250 euros")
    for width in (1280, 390):
        home.set_viewport_size({"width": width, "height": 500})
        home.goto(f"{world.origin}/index/-/capture/{capture.id}")
        assert home.locator(".grid td span").first.bounding_box()["height"] < 30
        home.get_by_role("button", name="1,250 euros").click()
        expect(home.locator("mark.found")).to_be_in_viewport(ratio=1)

"""The Datasette plugin, in a real browser and over HTTP."""

import csv
import hashlib
import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from email.utils import format_datetime
from html import unescape
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from helpers import BIN, FETCH, ROOT, commit_files, make_authority, run, serving
from loopback import Reply, Site, html, redirect
from PIL import Image
from playwright.sync_api import expect

from recorder import Archive

pytestmark = pytest.mark.browser

TRAP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>{{7*7}}"
FEES = """<h1>Fees</h1><p id=late>Loading</p>{space}
<table><tr><th>Member<th>Fee<tr><td>Adult<td>{fee} euros</table>
<p>Bring a passport to the {place}.<script>late.textContent = "Scripts say hello."</script>"""


def fees(fee=240, place="office"):
    return html(FEES.format(fee=fee, place=place, space="<p>Filler.</p>" * 80))


def browse(*arguments):
    return serving(BIN / "recorder", "browse", *arguments)


def log_in(page, client):
    page.set_extra_http_headers({"Authorization": client.headers["Authorization"]})


@pytest.fixture(scope="module")
def world(shared, site):
    with Site() as outside:
        url, down = site.add(fees(), "/fees"), site.add("<p>Opening hours", "/hours")
        shared.add_source("club", url, organisation=TRAP)
        shared.add_source(TRAP, down, render=False)
        shared.define_fact("fee", "money", consequence="low", rules=[{"source": "club", "row": "Adult"}])
        shared.recrawl()
        shared.review_fact(shared.fact_versions("fee")[0].id, True, "As on the page")
        old, fact, passport = shared.get(url), shared.fact("fee"), shared.cite(url, "Bring a passport")
        claims = [{"text": "The fee is €240.", "fact_ids": [fact.fact_id]}, {"text": TRAP}]
        answer = shared.check({"question": TRAP, "text": TRAP, "claims": claims})
        site.add(fees(260, "desk"), "/fees")
        site.add(Reply("Sorry", status=403), "/hours")
        shared.recrawl(force=True)
        live = (
            f'<link rel=preconnect href="{outside.origin}"><img src="{outside.origin}/pixel"><script>'
            f'fetch("{outside.origin}/x")</script>'
        )
        escaped = TRAP.replace("<", "&lt;")
        body = f"<title>=1+1 {escaped}</title><h1>{escaped}</h1><p>Trap {escaped} ends.</p>{live}"
        target = site.add(Reply(body, headers={"X-Trap": TRAP}), "/trap")
        trap = shared.capture(site.add(redirect(target), "/go") + f"?q={TRAP}#'\"", case=TRAP)
        trap_quote = shared.cite(trap.id, f"Trap {TRAP} ends.")
        drawing = shared.capture(
            site.add(Reply("<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>", "image/svg+xml")),
            FETCH,
        )
        decision = shared.ask(TRAP, "money", [trap.id])
        with browse("--archive", shared.path) as client:
            outside.log.clear()
            yield SimpleNamespace(new=shared.get(url), **locals())


@pytest.fixture
def visit(page, world):
    """Opens one of our pages, and afterwards makes sure that nothing of a captured page ran or loaded."""
    requests, faults, origin = [], [], str(world.client.base_url).rstrip("/")
    log_in(page, world.client)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))

    def go(path):
        assert page.goto(f"{origin}/{path}").ok
        assert page.title() != "run" and not page.locator("img[src=x]").count()
        return page

    yield go
    assert faults == world.outside.log == [] and all(url.startswith(origin) for url in requests)


def is_in_view(element):
    return element.evaluate(
        """(element) => {
          const inner = element.getBoundingClientRect();
          const outer = element.closest(".pane").getBoundingClientRect();
          return inner.top >= outer.top && inner.bottom <= outer.bottom;
        }"""
    )


def test_home_shows_what_needs_attention_and_searches(visit):
    page = visit("")
    for heading, words in (
        ("Changed quotes", "Bring a passport"),
        ("Sources that could not be checked", "403"),
        ("Facts awaiting review", "260 EUR"),
        ("Stale answers", "The fee is €240."),
    ):
        expect(page.locator("section", has=page.get_by_role("heading", name=heading))).to_contain_text(words)
    widths = "(all) => Promise.all(all.map((each) => each.decode().then(() => each.naturalWidth)))"
    assert page.locator(".gallery img").evaluate_all(widths) == [480] * 3
    page.get_by_role("searchbox").fill("passport desk")
    page.keyboard.press("Enter")
    page.locator("ol a").first.click()
    expect(page.locator(":target")).to_have_text("Bring a passport to the desk.")
    assert is_in_view(page.locator(":target"))


def test_a_quote_is_found_in_all_three_panes_by_keyboard(visit, world):
    page = visit(f"index/-/capture/{world.old.id}")
    expect(page.locator(".rendered_dom .pane .only")).to_have_text("Scripts say hello.")
    expect(page.locator(".http_fetch .pane .only")).to_have_text("Loading")
    marks = page.locator(f"[data-quotes='{world.passport.id}']")
    assert [*map(is_in_view, marks.all())] == [False] * 3
    page.get_by_role("button", name="Bring a passport").press("Enter")
    assert [*map(is_in_view, marks.all())] == [True] * 3
    picture, box, (stored,) = (
        page.locator(".picture img").bounding_box(),
        marks.first.locator("rect").bounding_box(),
        world.passport.attachments["screenshot"].boxes,
    )
    assert (box["y"] - picture["y"]) * 1280 / picture["width"] == pytest.approx(stored.y, abs=6)
    page.reload()
    expect(page.locator(".found")).to_have_count(3)
    expect(page.locator(".cards")).to_contain_text("intact")
    for words in ("1280 × 720", "en-US", "Chrome/", world.old.evidence["screenshot"].parts[0].sha256):
        expect(page.locator(".cards")).to_contain_text(words)


def test_each_artifact_downloads_as_it_was_stored(visit, world):
    page = visit(f"index/-/capture/{world.trap.id}")
    for name, mode, ending in (
        ("Raw fetch", "http_fetch", ".html.txt"),
        ("Rendered page", "rendered_dom", ".html.txt"),
        ("Screenshot", "screenshot", ".png"),
    ):
        with page.expect_download() as saved:
            page.get_by_role("link", name=name).click()
        assert saved.value.suggested_filename.endswith(ending)
        assert (
            hashlib.sha256(saved.value.path().read_bytes()).hexdigest()
            == world.trap.evidence[mode].parts[0].sha256
        )


def test_timeline_compares_any_two(visit, world):
    page = visit(f"index/-/capture/{world.new.id}")
    page.get_by_role("link", name=world.url).click()
    expect(page.get_by_text("See what changed")).to_be_visible()
    page.get_by_role("button", name="Compare the two").click()
    expect(page.locator(".changes del")).to_have_text(["240", "office"])
    expect(page.locator(".changes ins")).to_have_text(["260", "desk"])
    expect(page.locator(".after .text mark")).to_have_text(
        ["Adult", "260 euros", "Bring a passport to the desk."]
    )
    page.wait_for_load_state()
    assert all(is_in_view(page.locator(f".{side} rect").first) for side in ("before", "after"))


def test_from_an_answer_to_its_fact_passage_and_capture(visit, world):
    page = visit(f"index/-/answer/{world.answer.id}")
    expect(page.locator("#claim-1 .state")).to_have_text(["supported", "stale"])
    expect(page.locator("#claim-2 .state")).to_have_text("uncited")
    expect(page.locator(".chain .kind")).to_have_text(["Fact", "Passage", "Text", "Evidence", "Capture"])
    page.get_by_role("link", name="fee = 240 EUR").click()
    expect(page.locator("main .state")).to_have_text(
        ["stale", "accepted", "pending", "accepted", "supported"]
    )
    page.get_by_role("img").click()
    expect(page.locator(".warning")).to_contain_text("The words are changed")
    page.wait_for_load_state()
    page.wait_for_load_state()
    assert page.locator(".proof").evaluate("(image) => image.naturalWidth") > 100
    page.locator(".rows").first.get_by_role("link").last.click()
    expect(page.locator(".found")).to_have_count(3)


@pytest.mark.parametrize("width", [1300, 380])
def test_markup_from_pages_stays_text_and_every_page_fits(page, visit, world, width):
    page.set_viewport_size({"width": width, "height": 800})
    trap, address = world.trap.id, quote(world.trap.url, safe="")
    for path in (
        "home",
        f"search?q={quote(TRAP)}",
        f"capture/{trap}",
        f"passage/{world.trap_quote.id}",
        f"timeline?url={address}",
        f"compare?old={world.old.id}&new={trap}",
        f"answer/{world.answer.id}",
        f"answer/{world.decision.id}",
    ):
        expect(visit(f"index/-/{path}").locator("main")).to_contain_text("<img src=x")
        assert page.evaluate("document.documentElement.scrollWidth") == width, path
    for table in ("captures", "passages", "claims", "unchecked_sources"):
        expect(visit(f"index/{table}").locator("table.rows-and-columns")).to_contain_text("<img src=x")
    visit("index/captures").get_by_role("link", name=trap).click()
    expect(page.locator(".cards")).to_contain_text(f"302 {world.site.origin}/go")


def test_every_table_and_view_opens_and_is_described(world):
    listed = world.client.get("/index.json").json()
    for name in (each["name"] for each in (*listed["tables"], *listed["views"]) if not each.get("hidden")):
        assert "metadata-description" in world.client.get(f"/index/{name}").text, name
    assert world.client.get("/index/captures.json").json()["facet_results"]["outcome"]["results"]
    assert world.client.get("/index/blocks.json?_search=passport&_shape=array").json()
    assert (
        f'href="{world.url}'
        not in world.client.get("/index/anchorings").text + world.client.get("/index/captures").text
    )


def test_no_cell_of_a_csv_is_a_formula(world):
    for path in (
        "/index/captures.csv",
        "/index/captures.csv?_stream=on&_dl=1",
        "/index.csv?sql=select+title,-1+from+captures",
    ):
        cells = [cell for row in csv.reader(io.StringIO(world.client.get(path).text)) for cell in row]
        assert f"'{world.trap.title}" in cells and world.trap.title not in cells


def test_json_search_gives_only_current_versions_of_sources(world):
    (hit,) = world.client.get("/index/-/search.json?q=passport").json()
    assert (hit["snippet"], hit["uri"]) == ("Bring a passport to the desk.", world.url)
    assert world.shared.get(hit["chunk_id"]).capture_id == world.new.id
    assert world.client.post("/index/-/search.json", json={"query": "passport"}).json() == [hit]
    for words in ("office", "Trap", "Opening hours"):
        assert (
            world.shared.search(words)
            and world.client.get("/index/-/search.json", params={"q": words}).json() == []
        )
    for body in (b"{", b'{"query": ""}', b'{"query": "a", "limit": 0}'):
        assert world.client.post("/index/-/search.json", content=body).status_code == 400
    assert world.client.post("/index/-/search.json", content=b" " * 200_000).status_code == 413


def test_a_version_that_a_later_capture_contradicts_is_not_current(archive, site):
    archive.capture(site.add("<p>Another office is open on Monday."), FETCH)
    archive.add_source("notice", url := site.add("<p>Open on Monday.", "/notice"), render=False)
    archive.recrawl()
    archive.capture(url, FETCH)
    assert len(archive.search("Monday", current=True)) == 1
    archive.capture(site.add("<p>Closed on Monday.", "/notice"), FETCH)
    assert [hit.text for hit in archive.search("Monday", current=True)] == ["Closed on Monday."]


def test_memento(world):
    client, ids = world.client, [world.old.id, world.new.id]
    timemap = client.get(f"/index/-/timemap/{world.url}")
    assert timemap.headers["content-type"] == "application/link-format"
    assert re.findall(r'memento/(\w+)>; rel="(\w+) memento"; datetime="', timemap.text) == [
        *zip(ids, ("first", "last"), strict=True)
    ]
    for offset, wanted in ((timedelta(days=-9), ids[0]), (timedelta(days=9), ids[1])):
        asked = {"Accept-Datetime": format_datetime(world.old.started_at + offset, usegmt=True)}
        gate = client.get(f"/index/-/timegate/{world.url}", headers=asked)
        assert (gate.status_code, gate.headers["vary"].split(",")[0], gate.links["original"]["url"]) == (
            302,
            "accept-datetime",
            world.url,
        )
        assert gate.headers["location"].endswith(wanted)
    memento = client.get(gate.headers["location"])
    assert memento.headers["memento-datetime"] == format_datetime(world.new.started_at, usegmt=True)
    assert {*memento.links} == {"original", "timegate", "timemap", "memento"} and "260 euros" in memento.text
    assert (
        client.get(f"/index/-/timegate/{world.url}", headers={"Accept-Datetime": "soon"}).status_code == 400
    )
    assert client.get(f"/index/-/timegate/{world.url}?other").status_code == 404
    for capture in (world.trap, world.drawing):
        served = client.get(f"/index/-/memento/{capture.id}")
        assert served.headers["content-disposition"].startswith("attachment")
        assert served.headers["content-security-policy"].startswith("sandbox")
        assert capture.id in client.get(served.links["timemap"]["url"]).text


def test_it_answers_only_to_its_own_names_reads_no_other_file_and_writes_nothing(world):
    client, before = world.client, commit_files(world.shared.path)
    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 403
    assert (
        client.get("/index/captures.json", headers={"Host": "localhost.rebound.example"}).status_code == 403
    )
    for path in (
        "download/..%2F..%2Fwrite.lock",
        "assets/..%2Fplugin.py",
        "capture/cap_0000",
        f"download/{world.old.id}",
        "timeline?url=/etc/hosts",
    ):
        reply = client.get(f"/index/-/{path}", follow_redirects=True)
        assert reply.status_code == 404 and str(world.shared.path) not in reply.text, path
    assert client.get("/index/-/compare").status_code == 400
    assert client.post(f"/index/-/capture/{world.old.id}").status_code in (403, 405)
    assert client.get(f"/index/-/passage/{world.trap_quote.id}").is_success
    assert commit_files(world.shared.path) == before


def test_plain_datasette_gets_the_pages_and_its_permissions_hold(world, tmp_path):
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE captures (url)")
    world.shared.export(output=tmp_path / "secret.db")
    rules = {"index": {"tables": {"facts": {"allow": False}}}, "secret": {"allow": False}}
    (settings := tmp_path / "metadata.json").write_text(
        json.dumps({"databases": rules, "plugins": {"recorder": {"hosts": ["evidence.example"]}}})
    )
    with serving(
        BIN / "datasette", world.shared.path / "index.db", tmp_path / "secret.db", other, "-m", settings
    ) as client:
        home = client.get("/index/-/home", headers={"Host": "evidence.example"}).text
        assert "Changed quotes" in home and "awaiting review" not in home
        assert "/index/-/home" in client.get("/").text and "secret" not in client.get("/").text
        assert client.get(f"/index/-/fact/{world.fact.fact_id}").status_code == 403
        screenshot = world.old.evidence["screenshot"].evidence_id
        for path in (
            "home",
            f"capture/{world.old.id}",
            f"tile/{screenshot}/1",
            "search.json?q=a",
            f"timemap/{world.url}",
        ):
            assert [client.get(f"/{name}/-/{path}").status_code for name in ("index", "secret")] == [200, 403]
        assert client.get("/other/-/home").is_client_error and client.get("/other/captures").is_success


def test_every_kind_of_record_has_a_page_and_every_link_leads_somewhere(tmp_path):
    folder = shutil.copytree(ROOT / "tests/format-1/archive", tmp_path / "archive")
    certificate = make_authority(tmp_path, "harbour", "subjectAltName=IP:127.0.0.1")
    with Site(certificate=certificate) as secure, Archive(folder) as archive:
        signed = archive.capture(secure.add("<p>Signed"), FETCH, ca_file=str(tmp_path / "ca.pem"))
        ids = [each.capture_id for each in archive.list()]
    waiting = [
        "/",
        "/index/facts",
        "/index/answers",
        *(f"/index/-/compare?old={ids[-1]}&new={each}" for each in ids),
    ]
    with browse("--archive", folder) as client:
        for path in waiting:
            reply = client.get(path, follow_redirects=True)
            assert reply.is_success, path
            if reply.headers["content-type"].startswith("text/html"):
                links = re.findall(r'(?:href|src)="(/index/(?:-|facts|answers)/[^"#]+)', reply.text)
                waiting += {unescape(link) for link in links} - {*waiting}
        assert "CN=harbour" in client.get(f"/index/-/capture/{signed.id}").text
    assert all(
        any(f"/{kind}_" in path for path in waiting) for kind in ("cap", "psg", "fct", "ans", "dec", "ev")
    )


def test_a_long_timeline_is_paged_and_keeps_the_choice(page, archive, site):
    first, *_, last = (archive.capture(site.add(f"<p>Version {n}.", "/long"), FETCH) for n in range(52))
    with browse("--archive", archive.path) as client:
        log_in(page, client)
        page.goto(f"{str(client.base_url).rstrip('/')}/index/-/timeline?url={first.url}")
        page.get_by_role("button", name="Show older").click()
        page.locator(f"[name=old][value={first.id}]").check()
        page.get_by_role("button", name="Compare the two").click()
        expect(page.locator(".pane.text")).to_have_text(["Version 0.", "Version 51."])
        assert last.id in page.url


def test_an_empty_archive_says_how_to_begin_and_a_new_capture_appears(site, tmp_path):
    with browse("--archive", tmp_path / "new") as client:
        assert "recorder capture" in client.get("/").text
        with Archive(tmp_path / "new") as archive:
            capture = archive.capture(site.add("<p>First"), FETCH)
            assert capture.id in client.get("/").text and capture.id in client.get("/index/captures").text
            (file,) = commit_files(archive.path)
            file.write_bytes(file.read_bytes()[:-30])
        assert "damaged" in client.get(f"/index/-/capture/{capture.id}").text


def test_an_exported_dataset_stands_alone(page, world, tmp_path):
    world.shared.export(url=world.url, output=(file := tmp_path / "case.db"))
    assert [*tmp_path.iterdir()] == [file] and b"/trap" not in file.read_bytes()
    with closing(sqlite3.connect(file)) as database:
        pictures = database.execute("SELECT png FROM pictures").fetchall()
    assert [Image.open(io.BytesIO(png)).width for (png,) in pictures] == [1280, 1280]
    for is_from_another_release in (False, True):
        with closing(sqlite3.connect(file)) as database:
            database.executescript(
                "PRAGMA user_version = 1000; DROP TABLE anchorings" * is_from_another_release
            )
        with browse(file) as client:
            log_in(page, client)
            page.goto(
                f"{str(client.base_url).rstrip('/')}/case/-/capture/{world.old.id}?quote={world.passport.id}"
            )
            expect(page.locator(".found")).to_have_count(3)
            expect(page.locator(".cards")).to_contain_text("unsigned")
            for path in (
                "home",
                f"passage/{world.passport.id}",
                f"proof/{world.passport.id}",
                "search?q=passport",
                f"compare?old={world.old.id}&new={world.new.id}",
            ):
                assert client.get(f"/case/-/{path}").is_success, path
    for command in (
        ["verify", file],
        ["head", "--archive", file],
        ["trace", "--superseded", "--archive", file],
    ):
        assert (refusal := run(*command)).returncode == 2 and "no seals" in refusal.stderr
    (stranger := tmp_path / "notes.db").write_text("not a database")
    assert "neither an archive" in run("browse", stranger).stderr

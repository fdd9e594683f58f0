"""Documents that a page embeds or links to: stored with it, quoted from it, and watched with it."""

import base64
import io
import json
import socket
from datetime import UTC, datetime, timedelta

import pytest
from helpers import FEE, FETCH, commit_files, everything_in, make_pdf, records, run
from loopback import Reply, Site, html, raw, redirect
from office_files import docx, paragraph
from PIL import Image

from recorder import AmbiguousQuoteError, Archive, InputError
from recorder.capture.documents.cookies import cookies_for
from recorder.capture.http.guard import Network, Zone, zone_of
from recorder.capture.pool.engine import Engine

INTRO = "<h1>Kiosk fees</h1><p>The schedule below applies to all who hold a current licence.</p>"
PUBLIC = "127.0.0.2"


def pdf(words, type="application/pdf", **headers):
    return Reply(make_pdf([(700, "Schedule of fees")], [(700, words)]), type, headers=headers)


def look(archive):
    (report,) = archive.recrawl(force=True)
    return report


@pytest.mark.browser
def test_every_way_of_embedding_is_stored_quoted_and_exported(shared, site, tmp_path):
    ways = "embed object frame download script blob shadow nested inline".split()
    files = {way: pdf(f"The {way} fee is 75 euros.") for way in ways}
    files["download"].type = "application/octet-stream"
    url = {way: site.add(file) for way, file in files.items()}
    inline = base64.b64encode(files["inline"].body).decode()
    page = f"""{INTRO}<embed src="{url["embed"]}#page=2" type=application/pdf>
        <object data="{url["object"]}"><embed src="{url["object"]}"></object>
        <iframe src="{site.add(redirect(url["frame"]))}"></iframe><iframe src="{url["download"]}"></iframe>
        <iframe src="{site.add(f"<embed src={url['nested']} type=application/pdf>")}"></iframe>
        <div><template shadowrootmode=open><embed src="{url["shadow"]}" type=application/pdf></template></div>
        <embed src="data:application/pdf;base64,{inline}"><embed id=e type=application/pdf>
        <div class=textLayer></div>
        <script>document.querySelector(".textLayer").append("The script fee", " is 75 euros.")</script>
        <script>fetch("{url["script"]}").then(r => r.arrayBuffer());
        fetch("{url["blob"]}").then(r => r.blob()).then(b => e.src = URL.createObjectURL(b))</script>"""
    capture = shared.capture(site.add(page))
    assert (capture.outcome, capture.reasons, len(capture.documents)) == ("complete", (), len(ways))
    for way in ways:
        passage = shared.cite(capture.capture_id, f"The {way} fee is 75 euros.")
        assert (passage.locator.page, "embedded document" in passage.notes[-1]) == (2, True)
    assert Image.open(io.BytesIO(shared.content(passage.passage_id))).width > 500
    with pytest.raises(AmbiguousQuoteError, match="9 of the page's documents"):
        shared.cite(capture.capture_id, "Schedule of fees")
    assert [hit.capture_id for hit in shared.search("shadow fee")] == [capture.capture_id]
    stored = [head["WARC-Target-URI"] for head, http, _ in records(*commit_files(shared.path)) if http]
    assert stored.count(url["script"]) == 2  # one request and its response
    bundle = tmp_path / "case.wacz"
    shared.export(capture.capture_id, output=bundle)
    assert shared.verify().ok and run("verify", bundle).returncode == 0


@pytest.mark.browser
def test_only_a_document_that_is_lacking_makes_a_capture_partial(shared, site):
    cut = raw(b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\nContent-Length: 9999\r\n\r\n%PDF-1.4")
    drawing = Reply("<svg xmlns='http://www.w3.org/2000/svg'/>", "image/svg+xml")
    lacking = [
        "<embed src=/absent.pdf>",
        f"<iframe src={site.add(redirect(site.add('Moved')), '/walled.pdf')}></iframe>",
        f"<object data={site.add(cut)} type=application/pdf></object>",
        "<script>fetch('/absent.pdf')</script>",
        "<div class=pdfViewer><div class=page></div></div>",
    ]
    harmless = f"""<iframe src={site.add(FEE)}></iframe><object data={site.add(drawing)}></object>
        <embed src=/absent.swf><a href=/absent.pdf>Fees</a><img src={site.add(drawing, "/thumb.pdf")}>
        <link rel=prefetch href={site.add(pdf(FEE))}>
        <script>fetch('/absent.pdf', {{method: 'HEAD'}})</script>"""
    urls = [site.add(INTRO + body) for body in (*lacking, harmless)]
    *partial, whole = shared.capture_many(urls, limits={"retries": 0})
    assert [capture.outcome for capture in partial] == ["partial"] * len(lacking)
    assert partial[0].reasons == (
        f"the embedded document {site.origin}/absent.pdf: the server answered HTTP 404",
    )
    assert (whole.outcome, whole.documents) == ("complete", ())


@pytest.mark.browser
def test_a_document_gets_the_pages_cookies_and_no_more_reach(tmp_path):
    async def resolve(host):
        raise socket.gaierror(socket.EAI_NONAME, "Name not known")

    def members_only(request):
        is_member = "seen=Hk29xq" in (request.headers["Cookie"] or "") and request.headers["Referer"]
        return pdf(FEE) if is_member else Reply("No", status=403)

    with Site(PUBLIC) as public, Site() as inside, Archive(tmp_path) as archive:
        archive._engine = Engine(Network(resolve, lambda ip: Zone.PUBLIC if ip == PUBLIC else zone_of(ip)))
        secret = inside.add(pdf("Internal"), "/internal.pdf")
        page = public.add(
            f"<script>document.cookie = 'seen=' + 'Hk29' + 'xq'</script>"
            f"<embed src={public.add(members_only)} type=application/pdf><embed src={secret}>"
            f"<embed src={public.add(redirect(secret))} type=application/pdf>"
        )
        for url in (page, inside.add(redirect(page), "/out")):
            capture = archive.capture(url)
            assert [bool(document.evidence) for document in capture.documents] == [True, False, False]
            assert capture.outcome == "partial" and archive.cite(capture.capture_id, FEE).holds
        assert inside.requests("/internal.pdf") == []
    assert b"Hk29xq" not in everything_in(tmp_path)


@pytest.mark.browser
def test_a_file_that_pdf_js_gets_within_a_reply(shared, site):
    worker = site.add(
        Reply("self.pdfjsWorker = 'startxref'; postMessage(1)", "text/javascript"), "/worker.js"
    )
    reply = json.dumps({"file": base64.b64encode(pdf(FEE).body).decode()}).replace("/", "\\/")
    data = site.add(Reply(reply, "application/json"))
    pages = [
        f"<script>new Worker('{worker}'); fetch('{data}').then(r => r.json())</script>",
        f"<script>new Worker('{worker}')</script>",
        f"<script src={worker}></script>",
    ]
    opened, lacking, idle = shared.capture_many(
        [site.add(f"{INTRO}<canvas></canvas>{page}") for page in pages]
    )
    assert [opened.outcome, lacking.outcome, idle.outcome] == ["complete", "partial", "complete"]
    assert shared.cite(opened.capture_id, FEE).locator.page == 2


@pytest.mark.browser
def test_a_signed_address_is_followed_and_not_stored(archive, site):
    signatures = ["a81Kq93ZxT7bbW02mmQe55Lp", "Zc40Hh71PqW9dd38nnRt62Vy"]
    files = {signature: pdf(f"Schedule {number}") for number, signature in enumerate(signatures)}
    signed = site.add(lambda request: files.get(request.path.partition("=")[2], Reply(status=403)))
    embeds = "".join(f'<embed src="{signed}?X-Amz-Signature={key}" type=application/pdf>' for key in files)
    archive.add_source("kiosk", url := site.add(INTRO + embeds), render=False)
    for capture in (archive.capture(url), archive.get(look(archive).new_capture_id)):
        assert (capture.outcome, len(capture.documents)) == ("complete", 2)
    assert not any(signature.encode() in everything_in(archive.path) for signature in signatures)


@pytest.mark.browser
def test_a_watched_file_is_got_by_the_browser_once_the_raw_fetch_is_refused(archive, site):
    archive.add_source("fees", site.add(pdf(FEE), "/guarded.pdf"))
    look(archive)
    site.add(
        lambda r: pdf(FEE) if r.headers["Sec-Fetch-Mode"] else Reply("No", "text/plain", 403), "/guarded.pdf"
    )
    assert [look(archive).result for _ in range(2)] == ["unchanged", "unchanged"]


def test_another_sites_login_is_not_lent_to_a_page():
    cookies = [
        {"name": rule, "value": "1", "domain": ".bank.example", "sameSite": rule}
        for rule in ("Strict", "Lax", "None")
    ]

    def sent(page, relation):
        ((_, value),) = cookies_for(cookies, page, relation).headers_for("https://www.bank.example/a.pdf")
        return sorted(value.replace("=1", "").split("; "))

    assert sent("https://other.example/", "embedded") == ["None"]
    assert sent("https://other.example/", "linked") == ["Lax", "None"]
    assert sent("https://news.bank.example/", "embedded") == ["Lax", "None", "Strict"]


@pytest.mark.browser
def test_an_embedded_document_is_watched_with_its_quotes(archive, site):
    def show(document):
        return site.add(f"<main>{INTRO}{document and f'<iframe src={document}></iframe>'}</main>", "/kiosk")

    site.add(pdf(f"{FEE}."), "/fees.pdf")
    archive.add_source("kiosk", show("/fees.pdf?v=1"))
    passage = archive.cite(look(archive).new_capture_id, FEE)
    show("/fees.pdf?v=2")
    site.routes["/fees.pdf"].body += b"\n% saved again"
    assert (look(archive).result, archive.reattach(passage.passage_id).holds) == ("unchanged", True)
    site.add(Reply("Oops", status=500), "/fees.pdf")
    assert (look(archive).result, archive.reattach(passage.passage_id).state) == ("could_not_check", None)
    site.add(pdf(f"{FEE.replace('85', '95')}."), "/fees.pdf")
    report = look(archive)
    (change,) = report.diff.changes
    assert (report.result, report.broken_quotes[0].state) == ("changed", "changed")
    assert (change.document, change.locator.page) == (f"{site.origin}/fees.pdf?v=2", 2)
    show("")
    assert "no longer on the page" in look(archive).alert
    assert archive.reattach(passage.passage_id).state == "missing"


def test_a_baseline_from_before_documents_raises_no_alert(archive, site, monkeypatch):
    from recorder.capture.documents.collecting import Documents

    async def none(*_):
        return Documents()

    file = site.add(pdf(FEE), "/old.pdf")
    page = Reply(f"{INTRO}<embed src={file}>", headers={"ETag": '"1"'})
    archive.add_source(
        "kiosk", site.add(lambda r: Reply(status=304) if r.headers["If-None-Match"] else page), render=False
    )
    with monkeypatch.context() as earlier:
        earlier.setattr("recorder.capture.page.collect_documents", none)
        look(archive)
    report = look(archive)
    assert (report.result, report.alert, "not compared" in report.reason) == ("unchanged", None, True)
    site.add(pdf("The permit is free"), "/old.pdf")
    assert look(archive).result == "changed"


def test_linked_files_are_watched_while_the_page_stays_the_same(archive, tmp_path):
    with Site() as site:
        site.add(pdf(f"{FEE}."), "/fees.pdf")
        site.add(Reply(b"PK\0\1", "application/zip"), "/forms.zip")
        links = f"<a href=fees.pdf>Fees</a> <a href=forms.zip>Forms</a> <a href={site.add(FEE)}>Help</a>"
        page = html(f"{INTRO}<p id=files>{links} <a href=#top>Top</a></p><a href=other.pdf>Other</a>")
        page.headers = {"ETag": '"1"', "Set-Cookie": "seen=1"}
        url = site.add(lambda request: Reply(status=304) if request.headers["If-None-Match"] else page)
        (registry := tmp_path / "sources.csv").write_text(
            f"Name,URL,Render,Linked documents\nkiosk,{url},no,#files\n"
        )
        archive.import_sources(registry)
        passage = archive.cite(look(archive).new_capture_id, FEE)
        assert (look(archive).result, site.requests("/other.pdf")) == ("unchanged", [])
        assert site.requests("/fees.pdf")[0]["Cookie"] == "seen=1"
        site.add(pdf("The permit costs 95 pounds."), "/fees.pdf")
        assert look(archive).broken_passages == (passage.passage_id,)
        site.add(Reply(b"PK\0\2", "application/zip"), "/forms.zip")
        assert "forms.zip: the file differs" in look(archive).alert
        site.add(Reply("User-agent: *\nDisallow: /forms", "text/plain"), "/robots.txt")
        assert "robots.txt does not allow it" in look(archive).reason
        assert archive.capture(url, FETCH).documents == ()


def test_a_selector_must_be_valid_and_find_a_file(archive, site):
    url = site.add(INTRO)
    with pytest.raises(InputError, match="selector"):
        archive.add_source("kiosk", url, linked_documents="a[")
    added = run(
        "source",
        "add",
        "kiosk",
        url,
        "--no-render",
        "--linked-documents",
        "a.fees",
        "--json",
        "--archive",
        archive.path,
    )
    assert json.loads(added.stdout)["settings"]["linked_documents"] == "a.fees"
    assert look(archive).reason == "no link to a file matches 'a.fees'"


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("documents = 2", "only the first 2"), ("document_bytes = 900", "larger than 900 bytes")],
)
def test_limits_on_documents(archive, site, tmp_path, limit, reason):
    (profile := tmp_path / "tight.toml").write_text(f"[limits]\n{limit}")
    url = site.add(INTRO + "".join(f"<a href={site.add(pdf(FEE))}>Fees</a>" for _ in range(3)))
    archive.add_source("kiosk", url, render=False, linked_documents="a", profile=str(profile))
    report = look(archive)
    assert (report.result, reason in report.reason) == ("could_not_check", True)


def test_a_document_in_an_ignored_region_raises_no_alert(archive, site):
    url = site.add(f"<main>{INTRO}<embed src=/own.pdf></main><aside><embed src=/news.pdf></aside>")
    results = []
    archive.add_source("kiosk", url, render=False, ignore="aside")
    for own, news in (("Fees", "May"), ("Fees", "June"), ("Dues", "June")):
        site.add(pdf(own), "/own.pdf"), site.add(pdf(news), "/news.pdf")
        results.append(look(archive).result)
    assert results == ["first", "unchanged", "changed"]


@pytest.mark.browser
def test_a_document_behind_a_tab_is_stored_and_its_place_is_explained(shared, site, tmp_path):
    file = site.add(pdf("The winter fee is 75 euros."))
    page = f"""{INTRO}<div role=tablist><button role=tab aria-selected=true aria-controls=p>Summer</button>
        <button role=tab aria-selected=false aria-controls=p>Winter</button>
        <button role=tab aria-selected=false aria-controls=p>Contact</button></div>
        <div role=tabpanel id=p>Free in summer.</div><script>
        const tabs = [...document.querySelectorAll("[role=tab]")];
        const panels = ["Free in summer.", "<em" + "bed src={file} type=application/pdf>", "Call us."];
        tabs.forEach((tab, n) => tab.onclick = () => {{
            tabs.forEach(other => other.ariaSelected = other === tab); p.innerHTML = panels[n] }})</script>"""
    capture = shared.capture(site.add(page))
    assert (capture.outcome, [document.url for document in capture.documents]) == ("complete", [file])
    assert shared.cite(capture.capture_id, "winter fee is 75 euros").locator.page == 2
    stored = capture.documents[0].evidence.evidence_id
    assert any(stored in action.detail and "load plugin" in action.detail for action in capture.actions)
    shared.export(capture.capture_id, output=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert f'href="#file-{stored}"' in report and f'id="file-{stored}"' in report


def test_a_linked_file_on_another_origin_needs_the_leave_of_that_one(archive, site):
    with Site() as other:
        url = site.add(f"{INTRO}<a href={other.add(pdf(FEE), '/files/fees.pdf')}>Fees</a>")
        hosts = [f"127.0.0.1:{server.port}" for server in (site, other)]
        archive.add_source("kiosk", url, render=False, linked_documents="a", allowed_hosts=hosts)
        other.add(Reply("User-agent: *\nDisallow: /files", "text/plain"), "/robots.txt")
        assert "robots.txt does not allow it" in look(archive).reason
        other.add(Reply(status=500), "/robots.txt")
        assert "robots.txt could not be read" in look(archive).reason
        assert other.requests("/files/fees.pdf") == []
        other.add(Reply(status=404), "/robots.txt")
        assert look(archive).result == "first"


def test_a_file_that_was_complete_without_text_before_the_upgrade_raises_no_alert(archive, site):
    broken = docx(paragraph("<w:r>"))
    archive.add_source("kiosk", site.add(Reply(broken, "application/octet-stream"), "/broken.docx"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("recorder.capture.evidence.served.extract_served", lambda *_: None)
        assert look(archive).result == "first"
    for days in (1, 30):
        (report,) = archive.recrawl(force=True, now=datetime.now(UTC) + timedelta(days))
        assert (report.result, report.alert) == ("unchanged", None)
    assert archive.get(report.new_capture_id).outcome == "partial"
    site.add(Reply(docx(paragraph("<w:t>")), "application/octet-stream"), "/broken.docx")
    assert look(archive).result == "could_not_check"

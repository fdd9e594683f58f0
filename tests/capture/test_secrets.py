"""Secrets in URLs and tokens in bodies are sent and not kept. Ordinary values are kept."""

import json
import string
from html import escape
from urllib.parse import quote

import pytest
from helpers import FEE, FETCH, commit_files, everything_in, picture_of, pixels, records, text_of
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply, html, redirect

from recorder import InputError, NotFoundError
from recorder.capture.secrets.redaction import Redactor
from recorder.mcp.restricted import AgentArchive
from recorder.model.base import new_id
from recorder.model.url_secrets import without_secrets
from recorder.model.urls import page_address
from recorder.model.watch import Source, SourceSettings

KEY, OTHER = "q7Zk29xWm4Rt8LpB3vNc", "h5Yd81sJe6Ug0AoF7iXw"
HASH = "9f86d081884c7d659a2f"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJlLW9mLWFubg"
IN_URLS = [
    *(
        f"?page=2&{name}=%s&q=fee"
        for name in """api_key apiKey x-api-key key token share_token auth%%5Btoken%%5D access_token password
        client_secret X-Amz-Signature X-Amz-Security-Token X-Goog-Signature sig Signature code PHPSESSID
        subscription-key""".split()
    ),
    ";jsessionid=%s?page=2",
    "#access_token=%s&token_type=Bearer",
    "#/reset?token=%s",
    "?next=/file?token=%s",
    "?next=https%%3A%%2F%%2Fexample.org%%2F%%3Fa%%3D1%%26api_key%%3D%s%%26b%%3D2",
    "?a=%%2Fb%%3Fc%%3D%%252Fd%%253Ftoken%%253D%s",
]
ORDINARY = f"""page=2 id=7 q=password key=name sort_key={HASH} id=3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d
v={HASH} cursor={HASH} pageToken={HASH} next_token={HASH} author=AnnSmith1984 keyword=annualreport2026
token=ETH token=wrapped-bitcoin token=0x6B175474E89094C44Da98b954EedeAC495271d0F code=GB
session=2026-spring-plenary-sitting session_id=42 key=reports/2026/annual-report.pdf signature=required
show_password=true design={HASH} monkey={HASH} token_type=Bearer pin=560001
code=SKU-2026-000123-BLUE""".split()


def assert_not_kept(archive, *secrets):
    stored = everything_in(archive.path)
    assert [secret for secret in secrets if secret.encode() in stored] == []


@pytest.mark.parametrize("rest", IN_URLS)
def test_only_the_secret_of_a_url_is_masked(rest):
    before, after = f"https://example.org/a{rest % KEY}".split(KEY)
    masked = without_secrets(before + KEY + after)
    assert masked.startswith(f"{before}[redacted") and masked.endswith(f"]{after}") and KEY not in masked
    assert Redactor().prose(f"at {before}{KEY}{after}: refused") == f"at {masked}: refused"


@pytest.mark.parametrize("query", ORDINARY)
def test_ordinary_parameters_stay(query):
    assert without_secrets(url := f"https://example.org/a?{query}") == url


@given(
    st.sampled_from(IN_URLS),
    st.text(string.ascii_letters + string.digits + "+/=-_", max_size=40),
    st.sampled_from(ORDINARY),
)
def test_typed_and_stored_urls_are_one_page_and_a_link_gets_the_same_mask(rest, tail, ordinary):
    typed = f"https://example.org/a{rest % (KEY + quote(tail, safe=''))}&{ordinary}"
    redactor = Redactor()
    redactor.learn_address(typed)
    stored = redactor.url(typed)
    assert KEY not in stored and stored.endswith(ordinary)
    assert (without_secrets(stored), page_address(stored)) == (stored, page_address(typed))
    assert redactor.text(escape(typed)) == escape(stored)


@pytest.mark.parametrize(
    "body",
    [
        '{"data": {"accessToken": "%s"}}',
        '{"tokens": {"refresh": "%s"}}',
        '{"token": {"expires": 5, "value": "%s"}}',
        '{"api_keys": ["%s"]}',
        '[{"name": "session_id", "value": "%s"}]',
        '{"state": "{\\"id_token\\":\\"%s\\"}"}',
        "access_token=%s&token_type=bearer",
        "<script>window.auth = {apiKey: '%s'}</script>",
        "<script>localStorage.setItem('token', '%s')</script>",
        '<div data-state="{&quot;refresh_token&quot;:&quot;%s&quot;}">',
        '<input type="hidden" name="csrf_token" value="%s">',
        '--b\r\nContent-Disposition: form-data; name="refresh_token"\r\n\r\n%s\r\n--b--',
        "<a:SessionToken>%s</a:SessionToken>",
    ],
)
def test_tokens_in_a_private_visit(body):
    sent, received = Redactor(), Redactor()
    sent.learn_request((body % KEY).encode())
    received.is_private = True
    received.learn_response(body % KEY, None)
    assert KEY not in sent.text(body % KEY) + received.text(body % KEY)


def test_other_json_is_kept_and_masked_json_is_json():
    kept = {"id": OTHER, "key": OTHER, "sha256": OTHER, "nextPageToken": OTHER, "token": "ETH"}
    body = json.dumps({"kept": kept, "anything": JWT, "number": 912345})
    redactor = Redactor()
    redactor.is_private = True
    redactor.learn("1234")
    redactor.learn_response(body, "application/json")
    masked = json.loads(redactor.body(body.encode(), "application/json"))
    assert (masked["kept"], masked["anything"][:9], masked["number"]) == (kept, "[redacted", "9[redacted]5")


def test_what_a_public_page_shows_is_evidence(archive, site):
    words = f'Call /v1?api_key={KEY} to get {{"access_token": "{JWT}"}}'
    capture = archive.capture(site.add(f"<p>{escape(words)}</p>"), FETCH)
    assert (text_of(archive, capture, "http_fetch"), capture.evidence["http_fetch"].masked) == (words, False)


@pytest.mark.browser
def test_a_token_issued_in_the_visit_is_masked_wherever_it_is_echoed(archive, site):
    site.add(Reply(json.dumps({"accessToken": KEY, "berth": "C-17"}), "application/json"), "/oauth")
    site.add(Reply(json.dumps({"apiKey": OTHER}), "application/json"), "/me")
    script = (
        "fetch('/oauth').then(r=>r.json())"
        ".then(j=>{o.textContent=j.accessToken;fetch('/me?u='+j.accessToken)})"
    )
    capture = archive.capture(site.add(f"<p>{FEE}</p><p id=o></p><!-- {KEY} --><script>{script}</script>"))
    assert (capture.outcome, text_of(archive, capture)) == ("complete", f"{FEE}\n{'█' * len(KEY)}")
    assert pixels(picture_of(archive, capture), (0, 0, 0)) > 1500
    assert_not_kept(archive, KEY, OTHER)
    assert b'"berth": "C-17"' in everything_in(archive.path) and archive.verify().ok


@pytest.mark.browser
def test_a_signed_subresource_can_be_replayed_and_its_page_is_not_rendered_again(archive, site):
    site.add(Reply("p{color:red}", "text/css"), "/signed.css")
    sheet = f'<link rel=stylesheet href="/signed.css?v=1&amp;token={KEY}">'
    url = site.add(f'{sheet}<p data-a="{KEY}"><a href="/form?api_key={OTHER}">{FEE}</a></p>')
    archive.add_source("fees", url)
    archive.recrawl()
    (second,) = archive.recrawl(force=True)
    assert (second.result, len(site.requests("/signed.css"))) == ("unchanged", 1)
    stored = {head["WARC-Target-URI"]: body for head, _, body in records(*commit_files(archive.path)) if body}
    (address,) = (uri for uri in stored if uri and "signed.css" in uri)
    assert escape(address.removeprefix(site.origin)).encode() in stored[url]
    assert_not_kept(archive, KEY, OTHER)


def test_share_links_stay_different_pages_and_keys_do_not(archive, site):
    url = site.add(lambda request: html(f"<p>Document {'one' if KEY in request.path else 'two'}</p>"))
    first, second = (archive.capture(f"{url}?token={token}", FETCH) for token in (KEY, OTHER))
    assert [archive.get(f"{url}?token={KEY}").id, archive.get(second.url).id] == [first.id, second.id]
    with pytest.raises(NotFoundError):
        archive.diff(second.url)
    assert page_address(f"{url}?api_key={KEY}") == page_address(f"{url}?api_key={OTHER}")
    assert archive.capture(second.url, FETCH).outcome == "failed"


def test_typed_urls_are_masked_in_entries_and_errors(archive, site, tmp_path):
    url = site.add(redirect(f"{site.add(FEE)}?sig={OTHER}")) + f"?api_key={KEY}"
    archive.capture_batch([url, site.add(FEE)], FETCH, exclude=f"/x?token={KEY}")
    archive.export(output=tmp_path / "one.wacz", url=url, site=url)
    for wrong in (f"ftp://example.org/?token={KEY}", f"https://example.org/?token={KEY}"):
        with pytest.raises(NotFoundError) as error:
            archive.get(wrong)
        assert KEY not in str(error.value)
    assert_not_kept(archive, KEY, OTHER)


def test_a_crawl_drops_session_ids_and_reports_links_with_tokens(archive, site):
    inner = site.add(FEE)
    start = site.add(f'<a href="{inner}?PHPSESSID={KEY}">a</a><a href="/private?token={OTHER}">b</a>')
    summary = archive.capture_batch(start, FETCH, depth=1)
    assert ([page.url for page in summary.pages], summary.is_complete) == ([start, inner], False)
    assert_not_kept(archive, KEY, OTHER)


@pytest.mark.parametrize("name", ["api_key", "token", "k"])
def test_a_source_takes_its_secret_from_the_environment(archive, site, tmp_path, monkeypatch, name):
    fee = [85]
    url = site.add(
        lambda request: html(f'<p>It costs {fee[0]} pounds.</p><a href="{request.path}">Again</a>')
    )
    registered = f"{url}?{name}=${{FEES_KEY}}"
    archive.add_source("fees", registered, render=False)
    archive.add_source("other", site.add(FEE), render=False)
    rule = {"source": "fees", "url": registered, "pattern": r"costs (\d+)"}
    archive.define_fact("fee", type="number", rules=[rule])
    failed, other = archive.recrawl()
    assert (failed.result, "FEES_KEY" in failed.reason, other.result) == ("could_not_check", True, "first")
    monkeypatch.setenv("FEES_KEY", KEY)
    (first,) = archive.recrawl("fees", force=True)
    assert site.log[-1][0].endswith(f"?{name}={KEY}") and first.facts
    passage = archive.cite(registered, "It costs 85 pounds.")
    monkeypatch.setenv("FEES_KEY", OTHER)
    assert archive.recrawl("fees", force=True)[0].result == "unchanged"
    fee[0] = 90
    (last,) = archive.recrawl("fees", force=True, feed=tmp_path / "feed.xml")
    assert (last.result, last.broken_passages) == ("changed", (passage.id,))
    for spelling in (registered, last.url, *([f"{url}?{name}={OTHER}"] if name != "k" else [])):
        assert archive.get(spelling).id == archive.list(url=spelling)[0].capture_id == last.new_capture_id
        assert archive.diff(spelling).content_changed
    assert OTHER not in (tmp_path / "feed.xml").read_text()
    assert_not_kept(archive, KEY, OTHER)


def test_a_literal_secret_is_not_registered(archive):
    with pytest.raises(InputError, match=r"\$\{NAME\}") as error:
        archive.add_source("fees", f"https://example.org/?api_key={KEY}")
    assert KEY not in str(error.value)


def test_only_the_registry_reads_the_environment(archive, site, monkeypatch):
    monkeypatch.setenv("FEES_KEY", KEY)
    url = site.add(FEE) + "?a=${FEES_KEY}"
    archive.add_source("moved", site.add(redirect(url)), render=False)
    archive.recrawl()
    archive.capture(url, FETCH)
    assert [path for path, *_ in site.log[-2:] if KEY in path] == []
    with (
        AgentArchive(archive.path, frozenset({"sources"})) as agent,
        pytest.raises(InputError, match="operator"),
    ):
        agent.add_source("mine", [url])


def test_a_source_stored_with_its_secret_is_watched_without_another_copy(archive, site):
    url = site.add(FEE) + f"?api_key={KEY}"
    settings = SourceSettings(name="fees", urls=[url], render=False)
    archive._record([Source(source_id=new_id("src"), replaces=None, settings=settings)])
    before = everything_in(archive.path).count(KEY.encode())
    assert [archive.recrawl(force=True)[0].result for _ in range(2)] == ["first", "unchanged"]
    archive.retire_source("fees")
    assert site.log[-1][0].endswith(KEY) and everything_in(archive.path).count(KEY.encode()) == before


def test_a_new_mask_is_no_change_and_a_token_can_move_to_the_environment(archive, site, monkeypatch):
    url = site.add(lambda request: html(f"<p>{FEE}.</p><p>You asked for {request.path} today.</p>"))
    settings = SourceSettings(name="fees", urls=[f"{url}?token={KEY}"], render=False)
    archive._record([Source(source_id=new_id("src"), replaces=None, settings=settings)])
    with monkeypatch.context() as earlier_policy:
        earlier_policy.setattr("recorder.capture.evidence.assembly.POLICY_VERSION", 1)
        earlier_policy.setattr(Redactor, "learn", lambda *_: None)
        assert KEY in archive.text(archive.recrawl()[0].new_capture_id)
    monkeypatch.setenv("FEES_KEY", KEY)
    archive.add_source("fees", f"{url}?token=${{FEES_KEY}}", render=False)
    assert archive.recrawl(force=True)[0].result == "unchanged"


@pytest.mark.browser
def test_a_secret_revealed_by_a_later_step_leaves_the_untouched_view(archive, site):
    site.add(Reply("{}", "application/json"), "/use")
    send = "fetch('/use',{method:'POST',body:JSON.stringify({refresh_token:o.textContent})})"
    url = site.add(f'<h1 id=o>{KEY}</h1><p>{FEE}</p><button onclick="{send}">Go</button>')
    capture = archive.capture(url, steps=[{"action": "click", "selector": "button"}])
    assert (capture.outcome, list(capture.untouched)) == ("partial", ["rendered_dom"])
    assert_not_kept(archive, KEY)
    assert archive.verify().ok


@pytest.mark.parametrize(
    "name", ["jeton", "clave_api", "cl%C3%A9", "apiSchluessel", "mot_de_passe", "chave-de-acesso"]
)
def test_a_secret_is_known_by_its_name_in_other_languages(name):
    secret = "9f86d081884c7d659a2feaa0c55ad015"
    assert secret not in without_secrets(f"https://example.org/?{name}={secret}")
    assert without_secrets("https://example.org/?clave=tasas&jeton=2").endswith("?clave=tasas&jeton=2")

"""The `http_fetch` mode against real servers."""

import base64
import gzip
import hashlib
import socket
import threading
import time

import pytest
from helpers import FEE, FETCH, commit_files, make_pdf, records, text_of
from loopback import Reply, Site, html, in_turn, raw, redirect

from recorder import InputError

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def fetched(archive, site, reply, **settings):
    return archive.capture(site.add(reply), FETCH, **settings)


def test_body_is_stored_as_served_with_every_hop(archive, site):
    body = gzip.compress(f"<p>{FEE}</p>".encode())
    headers = {
        "Content-Encoding": "gzip",
        "ETag": 'W/"1"',
        "Last-Modified": "Fri, 01 Jan 2027 10:00:00 GMT",
        "Cache-Control": "max-age=5",
        "Vary": "Accept",
    }
    site.add(Reply(body, headers=headers), "/%C3%A9nd")
    hop = site.add(redirect("/énd".encode().decode("latin-1"), 308))
    capture = archive.capture(start := site.add(redirect(hop, 301)), FETCH)
    evidence = capture.evidence["http_fetch"]
    http = evidence.http
    assert [(step.url, step.status) for step in http.redirects] == [(start, 301), (hop, 308)]
    assert (capture.final_url, http.etag, http.cache_control, http.peer_address) == (
        f"{site.origin}/%C3%A9nd",
        'W/"1"',
        "max-age=5",
        "127.0.0.1",
    )
    assert (http.tls, evidence.browser, evidence.locale, text_of(archive, capture, "http_fetch")) == (
        None,
        None,
        "en-US",
        FEE,
    )
    stored = [(head["WARC-Type"], payload) for head, _, payload in records(*commit_files(archive.path))]
    assert [kind for kind, _ in stored].count("response") == 3
    assert ("response", body) in stored
    assert evidence.parts[0].sha256 == hashlib.sha256(body).hexdigest()


def test_cookie_set_by_a_redirect_is_sent_on_and_then_forgotten(shared, site):
    url = site.add(
        lambda r: html(FEE) if r.headers["Cookie"] else redirect("/gate", **{"Set-Cookie": "g=1"}), "/gate"
    )
    assert [shared.capture(url, FETCH).status for _ in range(2)] == [200, 200]
    assert [headers["Cookie"] for headers in site.requests("/gate")] == [None, "g=1"] * 2


def test_stated_digests_are_checked(shared, site):
    right = f"sha-256=:{base64.b64encode(hashlib.sha256(b'hello').digest()).decode()}:"
    good = fetched(
        shared, site, Reply(b"hello", headers={"Content-Digest": right, "Repr-Digest": "md5=:AA==:"})
    )
    assert (good.outcome, good.evidence["http_fetch"].http.digest_checks) == (
        "complete",
        {"content-digest": "match", "repr-digest": "unchecked"},
    )
    in_trailer = raw(
        OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nhullo\r\n0\r\nRepr-Digest: %s\r\n\r\n" % right.encode()
    )
    bad = fetched(shared, site, in_trailer)
    assert (bad.outcome, bad.reasons) == (
        "partial",
        ("http_fetch: the body does not match its repr-digest header",),
    )


@pytest.mark.parametrize(
    ("words", "encoding", "header", "meta"),
    [
        ("Gebühr: 85 €", "cp1252", "text/html; charset=iso-8859-1", ""),
        ("年会費は三千円です①", "cp932", "text/html", "<meta charset=shift_jis>"),
        ("Годовой взнос составляет двести сорок евро в год.", "cp1251", "text/html", ""),
        ("Gebühr", "utf-16", "text/html; charset=utf-8", ""),
        ("Gebühr", "utf-8", "text/html; charset=utf-8", "<meta charset=windows-1252>"),
        ("Gebühr", "utf-8", None, ""),
    ],
)
def test_raw_text_is_decoded_as_a_browser_would(shared, site, words, encoding, header, meta):
    capture = fetched(shared, site, Reply(f"{meta}<p>{words}</p>".encode(encoding), header))
    assert text_of(shared, capture, "http_fetch") == words


def test_failures_are_recorded_and_the_batch_goes_on(archive, site):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        urls = [
            down,
            site.add(redirect("/loop"), "/loop"),
            site.origin.replace("http", "https"),
            site.add(raw(b"nonsense\r\n\r\n")),
            site.add(FEE),
        ]
        *failed, good = archive.capture_many(urls, FETCH)
    assert [(page.outcome, page.evidence, page.final_url) for page in failed] == [("failed", {}, None)] * 4
    for capture, cause in zip(failed, ("refused", "redirect loop", "TLS failed", "not HTTP"), strict=True):
        assert cause in capture.reasons[0]
    assert (good.outcome, len(archive.list()), archive.verify().ok) == ("complete", 5, True)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ftp://example.org/",
        "file:///etc/hosts",
        "javascript:alert(1)",
        "http://",
        "http://a b/",
        "http://h:99999/",
        "two words",
        "http://x/\r\nY: z",
    ],
)
def test_malformed_url_is_refused_before_anything_is_stored(archive, site, url):
    with pytest.raises(InputError):
        archive.capture_many([site.add(FEE), url], FETCH)
    assert not archive.path.exists()


@pytest.mark.parametrize(
    ("reply", "limits", "cut"),
    [
        (html(f"<p>{FEE}</p>{' ' * 5000}"), {"body_bytes": 1000}, "length"),
        (
            Reply(gzip.compress(FEE.encode() + b" " * 9_000_000), headers={"Content-Encoding": "gzip"}),
            {"decoded_bytes": 100_000},
            "length",
        ),
        (raw(OK + b"\r\n" + FEE.encode(), hang=True), {"seconds": 1}, "time"),
        (raw(OK + b"Content-Length: 999\r\n\r\n" + FEE.encode()), {"retries": 0}, "disconnect"),
    ],
)
def test_cut_body_is_partial_and_kept(shared, site, reply, limits, cut):
    capture = fetched(shared, site, reply, limits=limits)
    assert (
        capture.outcome,
        capture.evidence["http_fetch"].truncated,
        text_of(shared, capture, "http_fetch"),
    ) == ("partial", cut, FEE)


def test_html_past_the_limits_is_kept_without_text(shared, site):
    capture = fetched(shared, site, Reply("<div>" * 200_000))
    assert (capture.outcome, capture.evidence["http_fetch"].text, "nested" in capture.reasons[0]) == (
        "partial",
        None,
        True,
    )


def test_fault_of_our_own_costs_that_page_only(archive, site, monkeypatch):
    monkeypatch.setattr("recorder.text.served.extract_json", lambda _: 1 / 0)
    bad, good = archive.capture_many([site.add(Reply("{}", "application/json")), site.add(FEE)], FETCH)
    assert (bad.outcome, "ZeroDivisionError" in bad.reasons[0], good.outcome) == ("failed", True, "complete")


def test_passing_faults_are_retried_and_retry_after_is_honoured(shared):
    with Site() as site:
        capture = fetched(
            shared, site, in_turn(raw(b""), Reply(status=503, headers={"Retry-After": "1"}), html(FEE))
        )
        assert (capture.outcome, [action.action for action in capture.actions]) == (
            "complete",
            ["retry", "retry"],
        )
        assert site.log[2][2] - site.log[1][2] >= 1


def test_long_retry_after_blocks_the_host_without_more_requests(shared):
    with Site() as site:
        first = fetched(shared, site, Reply(status=429, headers={"Retry-After": "3600"}))
        second = fetched(shared, site, FEE)
        assert (first.outcome, second.outcome, len(site.log)) == ("blocked", "blocked", 1)


def test_load_on_one_host_is_limited(shared, site):
    lock, active = threading.Lock(), [0, 0]

    def page(_):
        with lock:
            active[0] += 1
            active[1] = max(active)
        time.sleep(0.05)
        with lock:
            active[0] -= 1
        return html(FEE)

    shared.capture_many([site.add(page) for _ in range(12)], FETCH, limits={"pages_per_host": 2})
    assert active[1] == 2


ESSAY = "<p>" + "This guide explains the rules at some length. " * 30


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply("x", status=403, headers={"cf-mitigated": "challenge"}), "blocked"),
        (Reply("<title>Just a moment...</title>Checking your browser"), "blocked"),
        (Reply("<p>Please verify you are a human.</p>"), "blocked"),
        (Reply('<div class="g-recaptcha"></div>'), "blocked"),
        (Reply("No", status=401), "blocked"),
        (Reply("<h1>Members</h1><p>Please log in to continue.</p><input type=password>"), "blocked"),
        (Reply(f"{ESSAY} Sites ask you to verify you are human.</p>"), "complete"),
        (Reply(f"<header><input type=password></header>{ESSAY}"), "complete"),
        (Reply("Gone", status=410), "complete"),
    ],
)
def test_what_stands_in_for_a_page(shared, site, reply, outcome):
    assert fetched(shared, site, reply).outcome == outcome


def test_login_page_asked_for_by_name_is_the_page(shared, site):
    assert shared.capture(site.add("<input type=password>", "/login"), FETCH).outcome == "complete"


@pytest.mark.parametrize(
    ("reply", "quote", "place"),
    [
        (Reply("Fees\n\nThe permit\ncosts 85.", "text/plain"), "permit costs 85", ""),
        (
            Reply('{"a":[{"name":"Geb\\u00fchr","fee":85}]}', "application/json"),
            '"name":"Gebühr","fee":85',
            "",
        ),
        (Reply('Group,Fee\r\nAdult,"85,00"\r\n', "text/csv"), "85,00", "row Adult, column Fee"),
        (
            Reply("\ufeffFees 2027\n\nGroup;Fee\nAdult;85,00\n;\n", "text/csv"),
            "Adult;85,00",
            "row Adult, column Group",
        ),
        (Reply('"Year","Fee"\n2027,85\n', "text/csv"), "2027\t85", "row 2027, column Year"),
        (Reply("Year,Fee\n2027,85\n", "text/csv"), "85", "row 2027, column Fee"),
        (
            Reply(make_pdf([(700, "One.")], [(700, "The fee is 85.")]), "application/octet-stream"),
            "fee is 85",
            "page 2",
        ),
    ],
)
def test_files_are_quotable(shared, site, reply, quote, place):
    assert str(shared.cite(fetched(shared, site, reply).capture_id, quote).locator) == place

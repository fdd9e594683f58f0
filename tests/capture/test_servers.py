"""Servers with bad habits, odd statuses, cut bodies and proxies."""

import asyncio
import gzip
import random
import select
import socket
import socketserver
import threading
import zlib

import brotli
import pytest
from helpers import FEE, FETCH, commit_files, everything_in, in_own_thread, make_pdf, records, text_of
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply, Site, html, raw, redirect

from recorder import Archive
from recorder.capture.http import http1
from recorder.capture.http.connection import Connection
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.guard import Network, Zone, zone_of
from recorder.capture.pool.engine import Engine
from recorder.text.codings import decompress, zstd
from recorder.text.content_type import parse_content_type

BODY = f"<p>{FEE}</p>".encode()
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
CHUNKS = b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)
HABITS = [
    OK + b"Cache-Control : no-cache\r\nServed By: quay\r\nnosniff\r\n: empty\r\n\r\n" + BODY,
    b"\r\n" + OK + b"\r\n" + BODY,
    b"http/1.1  200\nContent-Type:\n text/html\n\n" + BODY,
    b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\n" + BODY,
    OK + CHUNKED + CHUNKED + b"Content-Length: 3\r\n\r\n" + CHUNKS,
    OK + CHUNKED + b"\r\n%x ;a=b\n%s\n0\n\n" % (len(BODY), BODY),
    OK.replace(b"1.1", b"1.0") + CHUNKED + b"\r\n" + BODY,
    OK + b"Transfer-Encoding: identity\r\nContent-Length: unknown\r\n\r\n" + BODY,
    OK + b"Content-Length: %d\r\n" % len(BODY) * 2 + b"\r\n" + BODY + b"left over",
]
PUBLIC = "127.0.0.2"


def test_sloppy_responses_are_stored_in_a_form_that_others_read(archive, site):
    captures = archive.capture_many([site.add(raw(answer)) for answer in HABITS], FETCH)
    assert {(capture.outcome, text_of(archive, capture, "http_fetch")) for capture in captures} == {
        ("complete", FEE)
    }
    first = captures[0].evidence["http_fetch"].http
    assert first.cache_control == "no-cache"
    assert [name for name, _ in first.response_headers].count(http1.UNREADABLE_LINE) == 3
    stored = [
        (http.get_statuscode(), http["Content-Length"], http["Transfer-Encoding"])
        for head, http, _ in records(*commit_files(archive.path))
        if head["WARC-Type"] in ("response", "revisit") and http
    ]
    assert stored == [("200", str(len(BODY)), None)] * len(HABITS)
    assert archive.verify().ok


def test_a_broken_cookie_line_is_not_stored(archive, site):
    archive.capture(site.add(raw(OK + b"Set Cookie: id=Zq81hhT0\r\nkey=Yw72ggS9\r\n\r\n" + BODY)), FETCH)
    assert b"Zq81hhT0" not in everything_in(archive.path) and b"Yw72ggS9" not in everything_in(archive.path)


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (OK + b"Content-Length: 5\r\nContent-Length: 9\r\n\r\n" + BODY, "failed"),
        (b"HTTP/1.1 302 Found\r\nLocation: /a\r\nLocation: /b\r\n\r\n", "failed"),
        (OK + b"Server: x\r\n" * 40_000, "failed"),
        (OK + b"Server: cut he", "failed"),
        (OK + CHUNKED + b"\r\n" + CHUNKS[:-5], "partial"),
        (OK + CHUNKED + b"\r\n5\r\n" + BODY + b"\r\n0\r\n\r\n", "partial"),
        (OK.replace(b"200", b"999") + b"\r\n" + BODY, "partial"),
        (OK.replace(b"200", b"42") + b"\r\n" + BODY, "partial"),
        (OK.replace(b"200", b"206") + b"\r\n" + BODY, "partial"),
        (OK.replace(b"200", b"206") + b"Content-Range: bytes 0-4/900\r\n\r\nwords", "partial"),
        (OK.replace(b"200", b"206") + b"Content-Range: bytes 0-8/9\r\n\r\nwords", "partial"),
        (OK.replace(b"200", b"206") + b"Content-Range: bytes 0-4/5\r\n\r\nwords", "complete"),
    ],
    ids=range(12),
)
def test_only_a_whole_answer_is_complete(shared, site, answer, outcome):
    assert shared.capture(site.add(raw(answer)), FETCH, limits={"retries": 0}).outcome == outcome


@settings(max_examples=150)
@given(st.sampled_from(HABITS), st.data())
def test_damaged_responses_fail_only_as_connections_do(answer, data):
    place = data.draw(st.integers(0, len(answer)))
    damaged = answer[:place] + data.draw(st.binary(max_size=4)) + answer[place + 1 :]

    class Writer:
        def write(self, _):
            pass

    async def read():
        reader = asyncio.StreamReader()
        reader.feed_data(damaged)
        reader.feed_eof()
        exchange = Exchange("http://site.test/", request_headers=(("Host", "site.test"),))
        try:
            pieces = await http1.request(Connection(reader, Writer(), None), exchange)
            return b"".join([piece async for piece in pieces])
        except OSError:
            return b""

    assert in_own_thread(asyncio.run, read()) in damaged


CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", brotli.compress),
    ("zstd", zstd.compress),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
]


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_a_compressed_stream_is_whole_only_with_its_end(coding, compress):
    chance = random.Random(1)
    text = " ".join(str(chance.random()) for _ in range(9000)).encode()
    body = compress(text)
    assert decompress(body, coding, len(text)) == (text, None)
    for length in (1, len(body) - 1, *chance.sample(range(1, len(body)), 30)):
        decoded, fault = decompress(body[:length], coding, len(text))
        assert fault and text.startswith(decoded)
    decoded, fault = decompress(compress(bytes(3_000_000)), coding, 100_000)
    assert (len(decoded), "more than" in fault) == (100_000, True)


def test_members_are_joined_and_padding_is_ignored():
    assert decompress(gzip.compress(b"a") + gzip.compress(b"b") + b"\n\0", "gzip", 9) == (b"ab", None)
    assert decompress(zstd.compress(b"a") + zstd.compress(b"b"), "zstd", 9) == (b"ab", None)


def test_a_quote_from_cut_evidence_says_so(shared, site):
    body = gzip.compress(BODY + random.Random(1).randbytes(900).hex().encode())
    results = []
    for sent in (body, body[:500]):
        capture = shared.capture(site.add(raw(OK + b"Content-Encoding: gzip\r\n\r\n" + sent)), FETCH)
        results.append((capture.outcome, "cut short" in " ".join(shared.cite(capture.capture_id, FEE).notes)))
    assert results == [("complete", False), ("partial", True)]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("text/html, charset=utf-8", ("text/html", None)),
        ("Text/HTML charset=utf-8", ("text/html", None)),
        ("text/html; charset=gbk, text/html", ("text/html", "gbk")),
        ("text/plain; charset=gbk, text/html, */*", ("text/html", None)),
        ('application/pdf; name="a, b/c; charset=x"; charset="gbk"', ("application/pdf", "gbk")),
        ("html", (None, None)),
        ("unknown/unknown", (None, None)),
    ],
)
def test_content_type_is_read_as_chromium_reads_it(header, expected):
    assert parse_content_type(header) == expected


def test_location_is_resolved_as_browsers_resolve_it(shared, site):
    target, host = site.add(FEE, "/a/fees"), site.origin.removeprefix("http://")
    for location in (
        "\\a\\fees",
        f"///{host}/a/fees",
        "http:a/fees",
        "/a/b/%2e%2e/fees",
        f"HTTP:\\\\{host}/a/fees",
    ):
        assert shared.capture(site.add(redirect(location)), FETCH).final_url == target, location
    twice = raw(b"HTTP/1.1 302 Found\r\n" + b"Location: /a/fees\r\n" * 2 + b"\r\n")
    assert shared.capture(site.add(twice), FETCH).final_url == target
    assert shared.capture(site.add(redirect("")), FETCH).status == 302


@pytest.mark.browser
def test_the_browsers_copy_of_a_file_is_kept_and_named(shared, site):
    file = Reply(make_pdf([(700, FEE)]), "application/pdf")
    refusals = [Reply("No", "text/plain", 403), raw(b"nonsense\r\n\r\n")]
    urls = [
        site.add(lambda r, no=no: file if r.headers["Sec-Fetch-Mode"] else _answer(no, r)) for no in refusals
    ]
    *copies, refused = shared.capture_many([*urls, site.add(refusals[0])])
    for capture in copies:
        assert (capture.outcome, capture.evidence["http_fetch"].http.from_browser) == ("complete", True)
        assert "browser's copy" in shared.cite(capture.capture_id, FEE).notes[0]
    assert (refused.outcome, refused.evidence["http_fetch"].http.from_browser) == ("blocked", False)


def _answer(reply, request):
    return reply(request) if callable(reply) else reply


@pytest.mark.browser
def test_the_browser_alone_calls_no_doubtful_answer_complete(shared, site):
    cut = raw(OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(BODY * 50)[:-12])
    whole = Reply(gzip.compress(BODY), headers={"Content-Encoding": "gzip"})
    urls = [site.add(reply) for reply in (Reply(BODY, status=999), Reply(BODY, status=206), cut, whole)]
    outcomes = [capture.outcome for capture in shared.capture_many(urls, ["rendered_dom"])]
    assert outcomes == ["partial", "partial", "partial", "complete"]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """127.0.0.2 and 127.0.0.3 count as public."""
    answers = {
        "inside.test": ["127.0.0.1"],
        "public.test": [PUBLIC],
        "two.test": ["127.0.0.1", "127.0.0.3", PUBLIC],
    }

    async def resolve(host):
        if host not in answers:
            raise socket.gaierror(socket.EAI_NONAME, "Name not known")
        return answers[host]

    def zone(address):
        return Zone.PUBLIC if address in (PUBLIC, "127.0.0.3") else zone_of(address)

    with Archive(tmp_path_factory.mktemp("guarded")) as archive:
        archive._engine = Engine(Network(resolve, zone))
        yield archive


def test_allowed_addresses_are_raced(guarded):
    with (
        Site(PUBLIC) as site,
        socket.create_server(("127.0.0.3", site.port), backlog=0) as silent,
        socket.create_connection(silent.getsockname()),  # fills its queue, so the next one gets no answer
        socket.create_server(("127.0.0.1", site.port)) as inside,
    ):
        capture = guarded.capture(site.add(FEE).replace(PUBLIC, "two.test"), FETCH, limits={"seconds": 2.5})
        assert capture.evidence["http_fetch"].http.peer_address == PUBLIC
        assert not select.select([inside], [], [], 0)[0]


class Socks5(socketserver.StreamRequestHandler):
    """Wants a login, and reaches every name at 127.0.0.2."""

    rbufsize = 0

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self):
        self.rfile.read(1), self.counted()
        self.wfile.write(b"\x05\x02")
        self.rfile.read(1)
        is_known = (self.counted(), self.counted()) == (b"staff", b"Vq7-harbour-key")
        self.wfile.write(b"\x01\x00" if is_known else b"\x01\x01")
        if not is_known:
            return
        self.rfile.read(4)
        self.server.asked.append(self.counted().decode())
        with socket.create_connection((PUBLIC, int.from_bytes(self.rfile.read(2)))) as server:
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            while (ready := select.select([server, self.request], [], [], 5)[0]) and (
                data := ready[0].recv(65536)
            ):
                (self.request if ready[0] is server else server).sendall(data)


@pytest.mark.browser
def test_a_socks_proxy_carries_every_mode_within_the_guard(guarded, monkeypatch):
    with Site(PUBLIC) as site, socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.asked, proxy.daemon_threads = [], True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        address, inside = f"127.0.0.1:{proxy.server_address[1]}", f"http://inside.test:{site.port}/"
        url = site.add(html(f"{FEE}<img src={inside}>")).replace(PUBLIC, "only-via-proxy.test")
        monkeypatch.setenv("ALL_PROXY", f"socks5h://staff:Vq7-harbour-key@{address}")
        capture = guarded.capture(url)
        assert (capture.outcome, capture.evidence["http_fetch"].http.proxy) == ("complete", address)
        bounced = guarded.capture(site.add(redirect(inside)).replace(PUBLIC, "public.test"), FETCH)
        assert (bounced.outcome, set(proxy.asked)) == ("failed", {"only-via-proxy.test", "public.test"})
        monkeypatch.setenv("ALL_PROXY", f"socks5://staff:wrong-key@{address}")
        assert f"the proxy {address} refused" in guarded.capture(url, FETCH).reasons[0]
        proxy.shutdown()
    assert b"Vq7-harbour-key" not in everything_in(guarded.path)

"""Other tools' archives, brought in."""

import gzip
import io

import pytest
from helpers import FEE
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from recorder import DamageError, verify
from recorder.importing import foreign

PAGE = f"<p>{FEE}.</p>".encode()
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
CHUNKS = b"3;x=1\r\n%s\r\n%x\r\n%s\r\n" % (PAGE[:3], len(PAGE) - 3, PAGE[3:])


def record(block, kind="response", year=2020, more=""):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:uuid:{year}>\r\n"
        f"WARC-Date: {year}-05-01T10:00:00Z\r\nWARC-Target-URI: <http://example.org/>\r\n{more}"
        f"Content-Type: application/http;msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def imported(archive, content):
    file = archive.path.with_name("other.warc")
    file.write_bytes(content)
    result = archive.import_archive(file)
    return [archive.get(capture_id) for capture_id in result.capture_ids], result.skipped


def test_import_marks_pages_and_leaves_unknowns_null(archive, tmp_path):
    file = tmp_path / "crawl.warc.gz"
    with file.open("wb") as stream:
        writer = WARCWriter(stream)
        for name, kind in (("fees", "text/html"), ("app.js", "text/javascript")):
            head = StatusAndHeaders("200 OK", [("Content-Type", kind)], protocol="HTTP/1.1")
            url = f"http://example.org/{name}"
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(PAGE), http_headers=head)
            )
        url = "http://example.org/old"
        writer.write_record(writer.create_revisit_record(url, "sha1:AAAA", url, "2019-01-01T00:00:00Z"))
    checked = verify(file)
    assert (checked.ok, any("not in this file" in note.problem for note in checked.unchecked)) == (True, True)
    result = archive.import_archive(file, case="old")
    (fees,) = map(archive.get, result.capture_ids)
    assert result.skipped == (f"{url}: a revisit whose original is not in this file",)
    assert fees.imported_from.startswith("crawl.warc.gz")
    assert (fees.case, fees.evidence["http_fetch"].user_agent, fees.profile) == ("old", None, None)
    assert "imported" in archive.cite(archive.search("permit")[0].chunk_id).notes[0]
    assert (archive.import_archive(file).capture_ids, archive.verify().faults) == ((), ())
    file.write_bytes(file.read_bytes()[:-5])
    with pytest.raises(DamageError, match="not imported"):
        archive.import_archive(file)


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(HEAD + b"\r\n" + PAGE, id="plain"),
        pytest.param(HEAD.replace(b"\r", b"") + b"\n" + PAGE, id="bare line feeds"),
        pytest.param(HEAD.replace(b"1.1 200 OK", b"2 200") + b"\r\n" + PAGE, id="HTTP/2"),
        pytest.param(HEAD + "X-Name: Łódź\r\n\r\n".encode() + PAGE, id="UTF-8 in a header"),
        pytest.param(CHUNKED + CHUNKS + b"0\r\n\r\n", id="chunked"),
        pytest.param(CHUNKED + CHUNKS + b"0\r\nServer-Timing: 3\r\n\r\n", id="chunked, with a trailer"),
        pytest.param(CHUNKED + PAGE, id="dechunked already"),
    ],
)
def test_the_body_is_the_servers(archive, block):
    (capture,), skipped = imported(archive, record(block))
    assert (archive.content(capture.id), capture.status, capture.started_at.year, skipped) == (
        PAGE,
        200,
        2020,
        (),
    )


@pytest.mark.parametrize(
    "pack",
    [
        pytest.param(b"".join, id="plain"),
        pytest.param(lambda records: b"".join(map(gzip.compress, records)), id="gzip by record"),
        pytest.param(lambda records: gzip.compress(b"".join(records)), id="gzip as a whole"),
    ],
)
def test_a_revisit_gets_its_originals_body_and_its_own_date(archive, pack):
    digest = "WARC-Payload-Digest: unknown:1\r\n"
    records = [
        record(HEAD + b"\r\n<p>Another page.</p>", year=2019),
        record(HEAD + b"\r\n" + PAGE, more=digest),
        record(b"", "revisit", 2021, digest),
    ]
    captures, _ = imported(archive, pack(records))
    assert [(capture.started_at.year, archive.content(capture.id)) for capture in captures[1:]] == [
        (2020, PAGE),
        (2021, PAGE),
    ]


def test_a_revisit_without_a_digest_is_not_given_some_other_page(archive):
    captures, skipped = imported(archive, record(HEAD + b"\r\n" + PAGE) + record(b"", "revisit", 2021))
    assert (len(captures), len(skipped)) == (1, 1)


def test_limits(archive, monkeypatch):
    monkeypatch.setattr(foreign, "MAX_IMPORTED_BYTES", 200)
    captures, skipped = imported(archive, record(HEAD + b"\r\n" + PAGE * 9) + record(HEAD + b"\r\n" + PAGE))
    assert (len(captures), skipped) == (1, ("http://example.org/: larger than 200 bytes",))
    bomb = (
        gzip.compress(b"WARC/1.1\r\nContent-Length: 9999999999\r\n\r\n") + gzip.compress(bytes(10**7)) * 100
    )
    with pytest.raises(DamageError, match="gzip bomb"):
        imported(archive, bomb)

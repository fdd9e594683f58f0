"""Bundles, reports and listings."""

import csv
import gzip
import hashlib
import json
import os
import subprocess
import zipfile

import pypdfium2
import pytest
from click.testing import CliRunner
from helpers import BIN, FEE, FETCH, commit_files, records, spacer
from loopback import Reply, html

from recorder import Archive, DamageError, InputError, NotFoundError, StorageError, verify
from recorder.cli.auditing import export as export_command
from recorder.export import export as exporting
from recorder.export.cdxj import body_as_query, surt

HOSTILE = '=HYPERLINK("x") <img src=x onerror="window.hit=1"><script>window.hit=1</script>'


@pytest.fixture(scope="module")
def captures(shared, site):
    site.add(Reply("/* shared library */" * 200, "text/javascript"), "/lib.js")
    library = "<script src=/lib.js></script>"
    private = shared.capture(
        site.add(f"<p>Confidential matter.</p>{library}", "/confidential"), case="other-matter"
    )
    escaped = HOSTILE.replace("<", "&lt;")
    chosen = shared.capture(
        site.add(Reply(f"<title>{escaped}</title><p>{FEE}.</p><p>{escaped}</p>{library}"), "/fees/adult"),
        case="permits",
    )
    shared.cite_many(chosen.capture_id, ["85 pounds", HOSTILE])
    shared.reattach(shared.cite(private.capture_id, "Confidential").passage_id, chosen.capture_id)
    return private, chosen


def unpacked(file):
    if file.suffix == ".wacz":
        with zipfile.ZipFile(file) as package:
            return b"".join(
                gzip.decompress(package.read(n)) if n.endswith(".gz") else package.read(n)
                for n in package.namelist()
            )
    return gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()


@pytest.mark.parametrize("name", ["b.wacz", "b.warc.gz", "b.html", "b.csv", "b.jsonl"])
@pytest.mark.browser
def test_nothing_outside_the_selection_leaks(shared, captures, tmp_path, name):
    private, chosen = captures
    export = shared.export(output=tmp_path / name, case="permits")
    content = unpacked(tmp_path / name)
    assert chosen.capture_id.encode() in content
    assert not any(
        secret.encode() in content for secret in ("onfidential", "other-matter", private.capture_id)
    )
    assert (shared.get(export.export_id), export.capture_ids) == (export, (chosen.capture_id,))


@pytest.mark.browser
def test_bundle_stands_alone_with_the_originals_of_its_revisits(shared, captures, tmp_path):
    shared.export([captures[1].capture_id[:12]], file := tmp_path / "b.warc.gz")
    library = [
        head["WARC-Type"]
        for head, *_ in records(file)
        if (head.get_header("WARC-Target-URI") or "").endswith("/lib.js")
    ]
    assert (library, verify(file).faults) == (["response", "revisit", "request"], ())
    subprocess.run([BIN / "warcio", "check", file], check=True)
    subprocess.run([BIN / "fastwarc", "check", "-p", "-q", file], check=True)


@pytest.mark.browser
def test_selections(shared, site, captures, tmp_path):
    private, chosen = captures

    def selected(**selection):
        return shared.export(output=tmp_path / "list.jsonl", force=True, **selection).capture_ids

    assert (
        selected()
        == selected(site=site.origin, since="2020-01-01")
        == (private.capture_id, chosen.capture_id)
    )
    assert (
        selected(url="*/fees/*")
        == selected(since=chosen.started_at)
        == selected(ids=[chosen.url])
        == (chosen.capture_id,)
    )
    for nothing in ({"site": "0.0.1.example"}, {"case": ""}, {"url": "*' OR 1 --"}, {"until": "2020-01-01"}):
        with pytest.raises(NotFoundError, match="nothing to export"):
            selected(**nothing)
    for output in (tmp_path / "b.zip", commit_files(shared.path)[0]):
        with pytest.raises(InputError):
            shared.export(output=output)


@pytest.mark.browser
def test_page_text_never_becomes_a_formula(shared, captures, tmp_path):
    shared.export(output=tmp_path / "list.csv", case="permits")
    (row,) = csv.DictReader((tmp_path / "list.csv").read_text("utf-8-sig").splitlines(keepends=True))
    assert (row["title"], row["quotes"]) == (f"'{HOSTILE}", f"85 pounds\n'{HOSTILE}")


@pytest.mark.browser
def test_report_shows_page_text_as_text_and_its_own_check_works(shared, captures, tmp_path, page):
    export = shared.export(output=tmp_path / "bundle.wacz", case="permits")
    with zipfile.ZipFile(tmp_path / "bundle.wacz") as package:
        report = package.extract("evidence/report.html", tmp_path / "unpacked")
        assert (
            len([json.loads(line) for line in package.read("evidence/annotations.jsonl").splitlines()]) == 2
        )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"file://{report}")
    text = page.inner_text("body")
    assert all(
        words in text
        for words in (
            HOSTILE,
            "do not prove",
            "Chain of custody",
            "Draft declaration",
            captures[1].evidence["screenshot"].parts[0].sha256,
        )
    )
    assert (page.evaluate("window.hit"), len(requests), page.locator(".quote img").count()) == (None, 1, 2)
    by_hand = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", page.inner_text("#by-hand")],
        cwd=tmp_path,
        check=True,
        capture_output=True,
        text=True,
    )
    assert ("Verified OK" in by_hand.stdout, export.key.removeprefix("sha256:") in by_hand.stdout) == (
        True,
        True,
    )


@pytest.mark.browser
def test_pdf_report(shared, captures, tmp_path):
    shared.export(output=tmp_path / "report.PDF", case="permits")
    text = " ".join(
        sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(tmp_path / "report.PDF")
    )
    assert all(words in text for words in ("85 pounds", "Draft declaration", "Page 1 of"))


def test_altered_records_are_never_given_a_fresh_seal(archive, site, tmp_path):
    damaged, sound = (archive.capture(site.add(html(FEE)), FETCH) for _ in range(2))
    data = bytearray((file := commit_files(archive.path)[0]).read_bytes())
    data[500] ^= 1
    file.write_bytes(data)
    for name in ("b.wacz", "b.html"):
        with pytest.raises(DamageError):
            archive.export([damaged.capture_id], tmp_path / name)
        assert not (tmp_path / name).exists()
    archive.export([sound.capture_id], tmp_path / "b.wacz")
    assert verify(tmp_path / "b.wacz").ok


def test_a_report_says_only_what_is_true_of_its_own_file(archive, site, tmp_path):
    archive.capture(site.add(FEE), FETCH)
    archive.export(output=tmp_path / "report.html")
    key = archive.export(output=tmp_path / "b.wacz").key
    alone = (tmp_path / "report.html").read_text()
    inside = zipfile.ZipFile(tmp_path / "b.wacz").read("evidence/report.html").decode()
    for words in ("signs the bundle", "in the signed bundle", "verified the bundle", "datapackage.json"):
        assert (words in inside, words in alone) == (True, False), words
    for words in ("This report is not signed", "No bundle was made"):
        assert (words in inside, words in alone) == (False, True), words
    assert (key in alone, f"--trust {key}" in inside) == (True, False)


@pytest.mark.browser
def test_every_file_that_can_be_saved_has_its_hash_listed(archive, site, tmp_path):
    body = gzip.compress(f"<p>{FEE}.</p>{spacer(20_000)}<p>The end.</p>".encode())
    capture = archive.capture(site.add(Reply(body, headers={"Content-Encoding": "gzip"})))
    passage = archive.cite(capture.id, FEE)
    for ending in ("html", "csv", "jsonl"):
        archive.export(output=tmp_path / f"a.{ending}")
    report = (tmp_path / "a.html").read_text()
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    files = json.loads((tmp_path / "a.jsonl").read_text())["files"]

    def saved(reference):
        return hashlib.sha256(archive.content(reference)).hexdigest()

    for mode, words in (
        ("http_fetch", "undoing its gzip"),
        ("rendered_dom", "as stored"),
        ("screenshot", "zlib-ng"),
    ):
        evidence = capture.evidence[mode]
        listed, digest = files[evidence.evidence_id], saved(evidence.evidence_id)
        assert (listed["sha256"], row[f"{mode}_file_sha256"], digest in report) == (digest, digest, True)
        assert words in listed["description"] == row[f"{mode}_file_sha256_of"]
        assert listed["is_sealed"] == (digest in [part.sha256 for part in evidence.parts])
        assert all(part.sha256 in report for part in evidence.parts)
    assert (saved(passage.id) in report, saved(passage.text_id) in report) == (True, True)


def test_a_file_is_replaced_only_by_force(archive, site, tmp_path):
    archive.capture(site.add(FEE), FETCH)
    head, file = archive.head(), tmp_path / "b.wacz"
    file.write_text("handed over last week")
    with pytest.raises(InputError, match="--force"):
        archive.export(output=file)
    assert (file.read_text(), archive.head()) == ("handed over last week", head)
    archive.export(output=file, force=True)
    assert verify(file).ok


def test_a_file_that_appears_during_the_export_is_kept(archive, site, tmp_path, monkeypatch):
    archive.capture(site.add(FEE), FETCH)
    head, file, write = archive.head(), tmp_path / "b.wacz", exporting._write
    monkeypatch.setattr(exporting, "_write", lambda *given: (write(*given), file.write_text("another's")))
    with pytest.raises(InputError, match="exists already"):
        archive.export(output=file)
    assert (file.read_text(), archive.head()) == ("another's", head)


def test_an_export_that_fails_at_its_last_step_leaves_no_file(archive, site, tmp_path, monkeypatch):
    def full_disk(_drafts):
        raise StorageError("The disk is full.")

    archive.capture(site.add(FEE), FETCH)
    monkeypatch.setattr(archive._catalogue.store, "commit", full_disk)
    with pytest.raises(StorageError, match="full"):
        archive.export(output=tmp_path / "b.wacz")
    assert [*tmp_path.iterdir()] == [archive.path]


def test_a_read_only_archive_is_exported_and_left_as_it_was(archive, site, tmp_path, monkeypatch):
    archive.capture(site.add(FEE), FETCH)
    archive.close()
    before = {file: file.stat().st_mtime_ns for file in archive.path.rglob("*")}
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, _mode: not str(path).startswith(str(archive.path)))
    with Archive(archive.path) as read_only:
        assert not read_only.export(output=tmp_path / "a.wacz").recorded
    result = CliRunner().invoke(
        export_command, ["-o", str(tmp_path / "b.db"), "--archive", str(archive.path)]
    )
    assert (result.exit_code, "could not be recorded" in result.stderr) == (0, True)
    assert verify(tmp_path / "a.wacz").ok
    assert {file: file.stat().st_mtime_ns for file in archive.path.rglob("*")} == before


def test_index_keys():
    assert surt("https://www.Example.org:443/A/?b=2&a=1#f") == "org,example)/a?a=1&b=2"
    assert body_as_query("application/json", b'{"a":{"id":1},"b":[{"id":"x y"}]}') == "id=1&id.2_=x+y"
    assert body_as_query("application/octet-stream", b"\xff") == "__wb_post_data=/w=="

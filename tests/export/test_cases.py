"""A case's checks, notes, facts and answers in its export, and nothing of other cases."""

import gzip
import json
import zipfile
from datetime import UTC, date, datetime, timedelta

import pytest
from helpers import FETCH, commit_files, records
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply, html
from lxml.html import fromstring

from recorder import Archive, DamageError, InputError, verify
from recorder.export.monitoring import days_in_words

START = datetime.now(UTC).replace(hour=12) - timedelta(days=20)


def fee(amount, other="Zorblat pays nothing"):
    return html(f"<main><h1>Permits</h1><p>The annual fee is {amount} euros.</p><p>{other}.</p></main>")


def day(number):
    return str((START + timedelta(days=number)).date())


def look(archive, number, name="permits"):
    return archive.recrawl(name, force=True, now=START + timedelta(days=number))[0]


def entries(file):
    return [
        json.loads(body)
        for head, _, body in records(file)
        if head.get("Recorder-Kind") not in (None, "seal", "origin")
    ]


def words(report, section=None):
    page = fromstring(report.read_text())
    return " ".join((page.get_element_by_id(section) if section else page).text_content().split())


@pytest.fixture(scope="module")
def watched(tmp_path_factory, site):
    """The case `audit` watches a page that the case `dismissal` quotes too."""
    with Archive(tmp_path_factory.mktemp("watched")) as archive:
        url = site.add(fee(310, "Confidential remark"), "/watched")
        private = archive.capture(url, FETCH, case="dismissal")
        secret = archive.cite(private.id, "The annual fee is 310 euros. Confidential remark")
        archive.note(private.id, "Confidential note")
        site.add(fee(310), "/watched")
        archive.add_source("permits", url, render=False, case="audit", notes="Confidential setting")
        first = look(archive, 0)
        archive.define_fact("fee", "money", rules=[{"source": "permits", "pattern": r"\d+ euros"}])
        archive.review_fact(archive.fact_versions()[0].id, True, "Matches the <circular>")
        passage = archive.cite(first.new_capture_id, "The annual fee is 310 euros")
        claim = {"text": "The annual fee is 310 euros.", "passage_ids": [passage.id]}
        archive.check({"question": "What is the fee?", "claims": [claim]})
        archive.check({"question": "Confidential?", "claims": [claim, claim | {"passage_ids": [secret.id]}]})
        for number in (1, 2, 5):
            look(archive, number)
        site.add(Reply("Down", status=503), "/watched")
        look(archive, 6)
        site.add(fee(340), "/watched")
        changed = look(archive, 7)
        archive.note(changed.id, "Compare <b>circular 12</b>")
        archive.note(passage.id, "Quoted in the letter")
        archive.acknowledge(changed.id, "Tariff sheet updated")
        archive.acknowledge(passage.id, "Letter corrected")
        archive.acknowledge(secret.id, "Confidential reply")
        archive.label(first.new_capture_id, "dismissal")
        look(archive, 8)
        yield archive, private, secret, first, changed


@pytest.mark.parametrize("ending", ["warc.gz", "html", "csv", "jsonl", "db"])
def test_nothing_of_another_case_goes_along(watched, tmp_path, ending):
    archive, private, secret, *_ = watched
    archive.export(output=(file := tmp_path / f"audit.{ending}"), case="audit")
    content = gzip.decompress(file.read_bytes()) if ending == "warc.gz" else file.read_bytes()
    assert [
        word for word in ("onfidential", "dismissal", private.id, secret.id) if word.encode() in content
    ] == []


@pytest.mark.parametrize("ending", ["warc.gz", "html", "csv", "jsonl", "db"])
def test_a_capture_that_joined_a_case_does_not_name_its_first(watched, tmp_path, ending):
    archive = watched[0]
    archive.export(output=(file := tmp_path / f"other.{ending}"), case="dismissal")
    content = gzip.decompress(file.read_bytes()) if ending == "warc.gz" else file.read_bytes()
    assert watched[3].new_capture_id.encode() in content
    assert b'"audit"' not in content and b">audit" not in content and b"340 euros" not in content


def test_a_bundle_holds_the_case_and_comes_back(watched, tmp_path, archive):
    sender, *_, changed = watched
    sender.export(output=(file := tmp_path / "audit.warc.gz"), case="audit")
    kinds = [entry["kind"] for entry in entries(file)]
    counts = {"check": 7, "fact": 2, "review": 1, "answer": 1, "note": 2, "acknowledgement": 2, "source": 0}
    assert ({kind: kinds.count(kind) for kind in counts}, verify(file).faults) == (counts, ())
    assert sender.import_archive(file).entries == 0
    assert (archive.import_archive(file).entries, archive.verify().faults) == (len(kinds), ())
    assert [note.text for note in archive.notes(changed.id)] == ["Compare <b>circular 12</b>"]
    assert (archive.sources(), archive.fact_versions()) == ([], [])
    with pytest.raises(InputError, match="decides nothing"):
        archive.review_fact(sender.fact_versions()[-1].id, True, "No")
    archive.export(output=(again := tmp_path / "again.warc.gz"), case="audit")
    assert ([entry["kind"] for entry in entries(again)], verify(again).faults) == (kinds, ())
    archive.export(output=tmp_path / "report.html", case="audit")
    assert f"Found changed on {day(0)}, {day(7)}" in (
        log := words(tmp_path / "report.html", "monitoring-log")
    )
    assert "Another archive made these checks" in log and "missing" not in log


def test_a_withheld_case_arrives_with_its_own_bundle(watched, tmp_path, archive):
    for case in ("dismissal", "audit"):
        watched[0].export(output=tmp_path / f"{case}.wacz", case=case)
        archive.import_archive(tmp_path / f"{case}.wacz")
    assert archive.cases(watched[3].new_capture_id) == ["audit", "dismissal"]


def test_a_whole_archive_is_exported_unabridged(watched, tmp_path):
    watched[0].export(output=(file := tmp_path / "all.warc.gz"))
    assert [entry for entry in entries(file) if "withheld" in entry] == []
    assert [entry["kind"] for entry in entries(file)].count("answer") == 2


def test_the_report_has_the_log_and_the_notes(watched, tmp_path):
    watched[0].export(output=(report := tmp_path / "report.html"), case="audit")
    log = words(report, "monitoring-log")
    assert (
        f"7 times, on {day(0)} to {day(2)}, {day(5)} to {day(8)}. Found changed on {day(0)}, {day(7)}." in log
    )
    for expected in (
        "time given for 7 of these checks is not",
        "failed once",
        "HTTP 503",
        "Compare <b>circular 12</b>",
        "Tariff sheet updated",
    ):
        assert expected in log
    for expected in (
        "Quoted in the letter",
        "Letter corrected",
        "Matches the <circular>",
        "What is the fee?",
        "this export: 1.",
    ):
        assert expected in words(report)


def test_the_log_admits_the_checks_that_it_lacks(archive, site, tmp_path):
    archive.add_source("permits", site.add(fee(310), "/gaps"), render=False)
    made = []
    for amount in (310, 340, 340):
        site.add(fee(amount), "/gaps")
        made.append(archive.recrawl(force=True)[0].new_capture_id)
    archive.export([made[0], made[2]], report := tmp_path / "report.html")
    assert "also checked once in between" in (log := words(report, "monitoring-log"))
    assert "time given" not in log
    archive.export([made[0], made[2]], tmp_path / "b.wacz")
    with Archive(tmp_path / "received") as received:
        received.import_archive(tmp_path / "b.wacz")
        received.export(output=report, force=True)
    assert "Checks are missing from this log" in words(report, "monitoring-log")


def test_the_log_does_not_pass_over_an_erased_change(archive, site, tmp_path):
    archive.add_source("permits", site.add(fee(310), "/erased"), render=False, case="audit")
    made = []
    for amount in (310, 320, 340, 340):
        site.add(fee(amount), "/erased")
        made.append(archive.recrawl(force=True)[0].new_capture_id)
    archive.erase([made[1]], reason="Request 17")
    archive.export(output=(report := tmp_path / "report.html"), case="audit")
    archive.export(output=tmp_path / "b.wacz", case="audit")
    assert "also checked 2 times in between" in words(report, "monitoring-log")
    assert verify(tmp_path / "b.wacz").ok and "320 euros" not in words(report)


def test_a_decision_goes_along_only_with_all_its_pages(archive, site, tmp_path):
    ours, theirs = (archive.capture(site.add(fee(310)), FETCH, case=case).id for case in ("audit", "other"))
    within, _ = (archive.ask("annual fee", "money", pages) for pages in ([ours], [ours, theirs]))
    archive.export(output=(file := tmp_path / "b.warc.gz"), case="audit")
    archive.export(output=tmp_path / "report.html", case="audit")
    assert [entry["decision_id"] for entry in entries(file) if entry["kind"] == "decision"] == [within.id]
    assert within.id in words(tmp_path / "report.html")
    with Archive(tmp_path / "received") as received:
        assert received.import_archive(file).skipped == () and received.get(within.id).received


def test_a_source_that_failed_from_the_start_is_in_its_cases_log(archive, site, tmp_path):
    archive.capture(site.add(fee(310)), FETCH, case="audit")
    for name in ("audit", "dismissal"):
        archive.add_source(name, site.add(Reply("Down", status=503)), render=False, case=name)
    archive.recrawl()
    for item in archive.inbox():
        archive.acknowledge(item.id, f"Told the owner of {item.title}")
    archive.export(output=(report := tmp_path / "report.html"), case="audit")
    assert "Told the owner of audit" in words(report, "monitoring-log") and "dismissal" not in words(report)


def test_checks_that_stored_no_capture_go_along_and_are_not_replayed(archive, site, tmp_path):
    def answer(request):
        is_same = request.headers.get("If-None-Match") == '"1"'
        return (
            Reply(b"", status=304)
            if is_same
            else Reply("fee,310\n" * 200, "text/csv", headers={"ETag": '"1"'})
        )

    archive.add_source("permits", site.add(answer), render=False, case="audit")
    assert [look(archive, number).result for number in range(3)] == ["first", *["not_modified"] * 2]
    archive.export(output=tmp_path / "b.wacz", case="audit")
    with zipfile.ZipFile(tmp_path / "b.wacz") as package:
        assert b"warc/revisit" not in package.read("indexes/index.cdx")
        assert b"Checked 3 times" in package.read("evidence/report.html")
    with Archive(tmp_path / "received") as received:
        assert (received.import_archive(tmp_path / "b.wacz").entries, received.verify().faults) == (4, ())


def test_a_damaged_note_stops_the_export_until_it_is_acknowledged(archive, site, tmp_path):
    capture = archive.capture(site.add(fee(310)), FETCH)
    archive.note(capture.id, "Lost")
    archive.note(capture.id, "Kept")
    data = bytearray((file := commit_files(archive.path)[1]).read_bytes())
    data[500] ^= 1
    file.write_bytes(data)
    with pytest.raises(DamageError, match="note") as refusal:
        archive.export(output=tmp_path / "b.warc.gz")
    archive.acknowledge(str(refusal.value).rpartition(" ")[2].strip("`."))
    export = archive.export(output=tmp_path / "b.warc.gz")
    assert export.losses and verify(tmp_path / "b.warc.gz").ok
    assert [entry.get("text") for entry in entries(tmp_path / "b.warc.gz")] == [None, "Kept"]


@given(st.sets(st.dates(date(2026, 12, 20), date(2027, 1, 10))))
def test_the_days_in_words_are_exactly_the_days(days):
    named = set()
    for span in filter(None, days_in_words(days).split(", ")):
        first, last = (date.fromisoformat(end) for end in (span[:10], span[-10:]))
        named |= {first + timedelta(days=n) for n in range((last - first).days + 1)}
    assert named == days

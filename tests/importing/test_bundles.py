"""Our own bundles, brought in."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from bundles import resealed, with_entries, with_fields
from click.testing import CliRunner
from helpers import FETCH, ROOT, commit_files
from loopback import Reply, html, redirect

from recorder import Archive, DamageError, InputError, verify
from recorder.cli import main
from recorder.importing import bundles
from recorder.importing.viewing import as_archive
from recorder.model.base import new_id
from recorder.model.team import Hold, Label

SAMPLE = ROOT / "tests/format-1"
SAMPLE_SIGNER = "sha256:9df0cf5730d2ef36b30ee0469403aba66c6be4b27c9c1dd08af16b93504d2796"


def fee(amount):
    return html(f"<h1>Permits</h1><p>The annual fee is {amount} euros.</p><!--{'.' * 900}-->")


def as_it_left(entry):
    return entry.model_dump(exclude={"received", "imported_from"})


@pytest.fixture
def sender(tmp_path):
    with Archive(tmp_path / "sender") as opened:
        yield opened


@pytest.fixture
def sent(sender, site, tmp_path):
    """A bundle of one quoted capture, whose body was first stored for another case."""
    url = site.add(fee(310))
    sender.capture(url, FETCH, case="other-matter")
    capture = sender.capture(url, FETCH, case="audit")
    passage = sender.cite(capture.id, "310 euros")
    export = sender.export(output=tmp_path / "audit.warc.gz", case="audit")
    return tmp_path / "audit.warc.gz", capture, passage, export


@pytest.mark.browser
def test_a_rendered_page_comes_back_whole(sender, archive, site, tmp_path):
    table = site.add(Reply(b"kind,fee\nadult,310\n", "text/csv"), "/fees.csv")
    tabs = (
        "<div role=tablist><button role=tab aria-selected=true>One</button><button role=tab "
        "onclick=\"panel.textContent='The late fee is 12 euros.'\">Two</button></div>"
        "<div role=tabpanel id=panel>The fee is 310 euros.</div>"
    )
    url = site.add(html(f"{tabs}<a href={table}>Fees</a>"))
    sender.add_source("fees", url, linked_documents="a")
    capture = sender.get(sender.recrawl()[0].new_capture_id)
    passage = sender.cite(capture.id, "12 euros")
    assert capture.states and capture.documents
    sender.export(output=tmp_path / "b.wacz")
    assert archive.import_archive(tmp_path / "b.wacz").capture_ids == (capture.id,)
    assert as_it_left(archive.get(capture.id)) == as_it_left(capture)
    for part in (*(evidence.evidence_id for evidence in capture.all_evidence()), passage.id):
        assert archive.content(part) == sender.content(part)
    assert archive.reattach(passage.id, capture.id).holds and archive.verify().ok


@pytest.mark.parametrize("name", ["bundle.wacz", "bundle.warc.gz"])
def test_a_bundle_of_format_1(archive, name, tmp_path):
    result = archive.import_archive(SAMPLE / name, trust=SAMPLE_SIGNER)
    assert (result.signer, result.first_signers, result.skipped) == (SAMPLE_SIGNER, (SAMPLE_SIGNER,), ())
    with Archive(shutil.copytree(SAMPLE / "archive", tmp_path / "first")) as first:
        (capture_id,) = result.capture_ids
        assert as_it_left(archive.get(capture_id)) == as_it_left(first.get(capture_id))
        assert archive.text(capture_id) == first.text(capture_id)
        assert first.import_archive(SAMPLE / name).entries == 0
    assert (result.entries, archive.verify().faults) == (3, ())


def test_every_kind_of_format_1_can_be_handed_over(archive, tmp_path):
    with Archive(shutil.copytree(SAMPLE / "archive", tmp_path / "first")) as first:
        export = first.export(output=tmp_path / "all.wacz")
        result = archive.import_archive(tmp_path / "all.wacz")
        assert ({*result.capture_ids}, result.skipped) == ({*export.capture_ids}, ())
        for capture_id in export.capture_ids:
            assert as_it_left(archive.get(capture_id)) == as_it_left(first.get(capture_id))
    archive.export(output=tmp_path / "again.wacz")
    assert (archive.verify().faults, verify(tmp_path / "again.wacz").faults) == ((), ())


def test_it_is_marked_and_comes_once(archive, sent, tmp_path):
    file, capture, passage, export = sent
    assert archive.import_archive(file).capture_ids == (capture.id,)
    head, copy = archive.head(), tmp_path / "unpacked.warc"
    copy.write_bytes(gzip.decompress(file.read_bytes()))
    assert [archive.import_archive(again).present for again in (file, copy)] == [2, 2]
    archive.reindex()
    (listed,) = archive.list()
    assert (archive.head(), listed.imported_from.split()[0], listed.case) == (head, file.name, "audit")
    (receipt,) = archive.get(passage.id).received
    assert (receipt.signer, receipt.sealed.signer, receipt.export_id) == (export.key, export.key, export.id)
    assert export.key in CliRunner().invoke(main, ["show", capture.id, "--archive", str(archive.path)]).output
    archive.import_archive(file, case="ours")
    assert archive.cases(capture.id) == ["audit", "ours"]


def test_a_decompressed_copy_is_imported_too(archive, sent, tmp_path):
    (copy := tmp_path / "unpacked.warc").write_bytes(gzip.decompress(sent[0].read_bytes()))
    assert (archive.import_archive(copy).entries, archive.verify().faults) == (2, ())


def test_custody_follows_it_through_a_second_export(archive, sent, tmp_path, monkeypatch):
    file, capture, _, first = sent
    monkeypatch.setenv("RECORDER_HOME", str(tmp_path / "colleague"))
    assert not archive.import_archive(file).is_trusted
    second = archive.export(output=tmp_path / "again.wacz")
    archive.export(output=tmp_path / "report.html")
    assert first.key != second.key and first.key in (tmp_path / "report.html").read_text()
    with Archive(tmp_path / "third") as third:
        assert third.import_archive(tmp_path / "again.wacz").first_signers == (first.key,)
        assert [receipt.signer for receipt in third.get(capture.id).received] == [first.key, second.key]
        assert (third.import_archive(file).entries, third.verify().faults) == (0, ())


def test_an_interrupted_import_is_finished_by_the_next(archive, sender, site, tmp_path, monkeypatch):
    url = site.add(fee(310))
    ids = [sender.capture(url, FETCH).id for _ in range(3)]
    sender.export(output=tmp_path / "b.wacz")
    whole = bundles._commits

    def interrupted(*arguments):
        yield next(whole(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bundles, "_ENTRIES_IN_ONE_COMMIT", 1)
        patch.setattr(bundles, "_commits", interrupted)
        archive.import_archive(tmp_path / "b.wacz")
    assert archive.import_archive(tmp_path / "b.wacz").capture_ids == tuple(ids[1:])
    archive.export([ids[2]], tmp_path / "last.wacz")
    assert (archive.verify().faults, verify(tmp_path / "last.wacz").faults) == ((), ())


def test_what_cannot_be_verified_is_refused(archive, sender, sent):
    with pytest.raises(DamageError, match="did not name"):
        archive.import_archive(sent[0], trust=SAMPLE_SIGNER)
    with pytest.raises(InputError, match="one commit"):
        archive.import_archive(commit_files(sender.path)[0])
    sent[0].write_bytes(sent[0].read_bytes()[:-1])
    with pytest.raises(DamageError, match="not imported"):
        archive.import_archive(sent[0])
    assert not archive.path.exists() or not commit_files(archive.path)


def test_a_clash_refuses_the_whole_bundle(sender, sent, tmp_path):
    file, capture, passage, _ = sent
    head = sender.head()

    def under_other_ids(entry):
        text = json.dumps(entry).replace(capture.id, "cap_" + "1" * 20).replace(passage.id, "psg_" + "1" * 20)
        return [json.loads(text)]

    for change in (
        with_fields("capture", outcome="partial"),
        with_fields("passage", notes=["x"]),
        under_other_ids,
    ):
        forged = resealed(file, tmp_path / "forged.warc.gz", change)
        assert verify(forged).ok
        with pytest.raises(DamageError, match="differs from what is stored"):
            sender.import_archive(forged)
    assert sender.head() == head


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (with_fields("capture", status=10**30), "malformed"),
        (with_fields("capture", url="http://[broken"), "malformed"),
        (with_fields("passage", url="http://example.org/"), "another page"),
        (with_fields("passage", evidence_id="ev_" + "0" * 20), "another capture's evidence"),
        (with_fields("passage", passage_id="psg_1"), "not the ID of a passage"),
        (lambda entry: [entry] * (2 if entry["kind"] == "passage" else 1), "twice"),
        (lambda entry: [{key: entry[key] for key in entry.keys() - {"actor"}}], "who made it"),
        (lambda entry: [] if entry["kind"] == "origin" else [entry], "which export"),
    ],
)
def test_a_well_signed_but_unfit_bundle_stores_nothing(archive, sent, tmp_path, change, problem):
    with pytest.raises(DamageError, match=problem):
        archive.import_archive(resealed(sent[0], tmp_path / "forged.warc.gz", change))
    assert not commit_files(archive.path)


def test_a_stranger_decides_nothing_here(archive, sender, site, tmp_path):
    """The stranger saw the old fee last, and says all that can be said for it."""
    url, rule = site.add(fee(310), "/contested"), {"source": "permits", "pattern": r"\d+ euros"}
    for own in (archive, sender):
        source = own.add_source("permits", url, render=False)
        own.recrawl()
        family = own.define_fact("fee", "money", rules=[rule])
        (fact,) = own.fact_versions()
        own.review_fact(fact.id, True, "Read it")
    passage = archive.cite(url, "The annual fee is 310 euros")
    sender.capture(site.add(redirect(url)), FETCH)
    (check,) = sender.recrawl(force=True)
    site.add(fee(340), "/contested")
    (ours,) = archive.recrawl(force=True)
    later = datetime.now(UTC) + timedelta(days=30)

    def verdicts():
        return (
            archive.fact("fee").status,
            archive.fact("fee", at=later).status,
            archive.as_of(url, later).capture.id,
            archive.get(url).id,
            archive._tracker.status(passage).state,
            [own.id for own in archive.fact_versions()],
            archive.sources(),
            archive.holds(),
        )

    before, broken = verdicts(), archive.reattach(passage.id)
    archive.export(output=tmp_path / "ours.warc.gz")
    sender.import_archive(tmp_path / "ours.warc.gz")
    lies = [
        source,
        family,
        Hold(hold_id=new_id("hld"), case="audit", reason="None"),
        Label(label_id=new_id("lbl"), capture_id=ours.new_capture_id, case="audit"),
        broken.model_copy(update={"reattachment_id": new_id("att"), "state": "exact", "holds": True}),
    ]
    confirming = sender.get(check.id).model_copy(
        update={"check_id": new_id("chk"), "checked_at": later, "state": archive.get(ours.id).state}
    )
    sender.export(output=tmp_path / "theirs.warc.gz")
    change = with_entries(
        *lies, confirming, sender.get(fact.id).model_copy(update={"fact_id": new_id("fct")})
    )
    result = archive.import_archive(
        resealed(tmp_path / "theirs.warc.gz", tmp_path / "forged.warc.gz", change)
    )
    assert [reason.partition(":")[0] for reason in result.skipped] == [lie.id for lie in lies]
    assert (verdicts(), before[0] != "fresh", before[4]) == (before, True, "changed")
    archive.reindex()
    assert (verdicts(), archive.verify().faults, archive.list(case="audit")) == (before, (), [])
    assert archive.get(confirming.id).received


def test_a_bundle_alone_makes_no_fact_fresh(archive, sender, sent):
    file, capture, passage, _ = sent
    archive.add_source("permits", capture.url, render=False)
    archive.import_archive(file)
    archive.define_fact("fee", "money", rules=[{"source": "permits", "pattern": r"\d+ euros"}])
    assert archive.propose_fact("fee", "310 euros", [passage.id]).state == "rejected"
    decision = archive.ask("annual fee", "money", capture.id, primary="127.0.0.1")
    assert (decision.action != "answer", decision.candidates[0].status != "fresh") == (True, True)
    assert (archive.fact("fee").status, archive.recrawl()[0].result) == ("unknown", "first")


def test_a_quote_does_not_escape_our_captures_behind_a_redirect(archive, sender, site, tmp_path):
    url = site.add(fee(310), "/moved-here")
    passage = sender.cite(sender.capture(site.add(redirect(url)), FETCH).id, "The annual fee is 310 euros")
    sender.export(output=tmp_path / "b.wacz")
    archive.import_archive(tmp_path / "b.wacz")
    for amount, holds in ((310, True), (340, False)):
        archive.capture(site.add(fee(amount), "/moved-here"), FETCH)
        assert (archive._tracker.status(archive.get(passage.id)).loss is None) == holds


def test_a_bundle_is_opened_for_reading_without_a_key(sent, tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDER_HOME", str(tmp_path / "recipient"))
    with as_archive(sent[0]) as (folder, opened), Archive(folder) as archive:
        assert (opened.signer, "310 euros" in archive.text(sent[1].id)) == (sent[3].key, True)
    assert not folder.exists() and not (tmp_path / "recipient").exists()


def test_browse_opens_a_bundle(sender, sent, tmp_path):
    _, capture, _, export = sent
    sender.note(capture.id, "Sent to counsel")
    sender.export(output=(file := tmp_path / "noted.wacz"), case="audit")
    command = [sys.executable, "-m", "recorder", "browse", file, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert export.key in server.stderr.readline()
            address = httpx.URL(re.search(r"http\S+", server.stderr.readline())[0])
            with httpx.Client(follow_redirects=True, timeout=60) as client:
                page = client.get(address.copy_with(path=f"/index/-/capture/{capture.id}")).text
        finally:
            server.terminate()
    for words in ("310 euros", export.key, "Sent to counsel", "from the bundle <bdi>noted.wacz"):
        assert words in page
    assert 'method="post"' not in page

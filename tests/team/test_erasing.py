"""An erasure leaves no trace of what it takes, and no harm to the rest."""

import gzip
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from helpers import FETCH, ROOT, commit_files, everything_in, json_lines, run, sitemap
from loopback import Reply, html

from recorder import Archive, DamageError, ErasedError, InputError, NotFoundError, StorageError, verify
from recorder.mcp.restricted import AgentArchive
from recorder.model.records import Draft
from recorder.store.rows import TABLES

NAME = "Qzvelmorax"
FILLER = "<p>Some more of the rules.</p>" * 40
# For the nth archive, a process dies as by a kill, just before the nth step that makes something last.
DYING = """
import os, sys
import recorder.team.erasing
from recorder import Archive
from recorder.store import files, index

def counted(step):
    def run(*arguments):
        global left
        if (left := left - 1) == 0:
            os._exit(9)
        return step(*arguments)
    return run

files.sync_file, files.sync_folder = counted(files.sync_file), counted(files.sync_folder)
for name in ("await_scrubbing", "scrub"):
    setattr(index.Index, name, counted(getattr(index.Index, name)))
for left, folder in enumerate(sys.argv[2:], 1):
    if os.fork() == 0:
        Archive(folder).erase(sys.argv[1], reason="Request 17")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def has_name(folder):
    return NAME.lower().encode() in everything_in(folder).lower()


def index_rows(folder):
    with closing(sqlite3.connect(folder / "index.db")) as index:
        return {table: index.execute(f"SELECT * FROM {table}").fetchall() for table in (*TABLES, "blocks")}


def flip(file, at):
    content = file.read_bytes()
    file.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])


@pytest.fixture(scope="module")
def original(site, tmp_path_factory):
    """A page that names someone, in a batch, quoted, noted, labelled, answered from and exported."""
    folder = tmp_path_factory.mktemp("original")
    url = site.add(f"<h1>{NAME}</h1><p>The licence of {NAME} was revoked.</p>{FILLER}", f"/people/{NAME}")
    others = [site.add(f"<p>Entry number {n} stands.</p>{FILLER}", f"/entries/{n}") for n in range(3)]
    listing = site.add(Reply(sitemap(others[0], url, *others[1:]), "application/xml"), "/sitemap.xml")
    with Archive(folder / "archive") as archive:
        batch = archive.capture_batch([], FETCH, lists=[listing], case="register")
        ids = {page.url: page.capture_id for page in batch.pages}
        passage = archive.cite(ids[url], f"The licence of {NAME} was revoked.")
        archive.note(passage.id, f"{NAME} has objected")
        archive.label(ids[url], case="complaint")
        answer = archive.check({"claims": [{"text": passage.exact, "passage_ids": [passage.id]}]})
        archive.export(output=folder / "sent.warc.gz", url=f"*/{NAME}")
        archive.export(ids[others[0]], folder / "unrelated.csv")
        head = archive.head()
    return SimpleNamespace(
        path=archive.path, id=ids.pop(url), others=[*ids.values()], passage=passage, answer=answer, head=head
    )


@pytest.fixture
def copy(original, tmp_path):
    with Archive(shutil.copytree(original.path, tmp_path / "copy")) as archive:
        archive.list()
        yield archive


def test_nothing_of_it_is_left_and_the_rest_verifies(original, copy, tmp_path):
    copy.reindex()  # which leaves free pages in the index
    with Archive(copy.path) as reader:
        assert reader.search("revoked") and reader.text(original.id)
        tombstone = copy.erase(original.id, reason="Request 17")
        assert not has_name(copy.path)
        assert not reader.search("revoked")
        with pytest.raises(ErasedError, match=tombstone.id):
            reader.text(original.id)
        assert all("stands" in reader.text(capture_id) for capture_id in original.others)
    result = copy.verify(head=original.head)
    assert (result.trusted, result.unchecked, result.captures) == (True, (), 3)
    assert [(found.reason, found.capture_ids) for found in result.erasures] == [
        ("Request 17", (original.id,))
    ]
    assert [export.file for export in tombstone.exports] == ["sent.warc.gz"]
    assert copy.erasures() == [tombstone] and copy.get(tombstone.exports[0].export_id).selection.url is None
    rows = index_rows(copy.path)
    assert copy.reindex().damaged == () and index_rows(copy.path) == rows
    for name in ("rest.warc.gz", "rest.wacz"):
        copy.export(output=tmp_path / name)
        assert verify(tmp_path / name).captures == 3 and verify(tmp_path / name).ok


def test_an_answer_says_that_its_evidence_was_erased(original, copy):
    copy.erase(case="complaint", reason="Request 17")
    (listed,) = copy.superseded()
    assert listed.answer_id == original.answer.id and "erased" in listed.reason
    assert "erased" in copy.trace(original.answer.id).nodes[0].label
    with pytest.raises(ErasedError, match="evidence that it rested on"):
        copy.render(original.answer.id)
    (claim,) = copy.check({"claims": [{"text": "It was.", "passage_ids": [original.passage.id]}]}).claims
    assert claim.support_status == "unsupported" and "erased" in claim.reasons[0]


def test_what_was_read_before_an_erasure_cannot_be_stored_after_it(original, copy, tmp_path):
    copy.erase(original.id, reason="Request 17")
    late = original.passage.model_copy(update={"passage_id": f"psg_{'0' * 20}"})
    with pytest.raises(ErasedError):
        copy._catalogue.store.commit([Draft(late)])
    imported = copy.import_archive(original.path.with_name("sent.warc.gz"))
    assert imported.capture_ids == () and "erased" in imported.skipped[0]
    assert not has_name(copy.path)


def test_a_shared_payload_stays_until_its_last_capture_goes(site, archive, tmp_path):
    url, beside = site.add(f"<p>{NAME}</p>{FILLER}"), site.add("<p>Another page.</p>")
    first, neighbour = archive.capture_many([url, beside], FETCH)
    second, third = (archive.capture(url, FETCH) for _ in range(2))
    for erased in (first, third):
        archive.erase(erased.id, reason="Retention")
        assert NAME in archive.text(second.id) and archive.verify().ok
    archive.export(second.id, tmp_path / "second.warc.gz")
    archive.export(neighbour.id, tmp_path / "neighbour.warc.gz")
    assert verify(tmp_path / "second.warc.gz").ok
    assert NAME.encode() not in gzip.decompress((tmp_path / "neighbour.warc.gz").read_bytes())
    archive.erase(second.id, reason="Retention")
    assert not has_name(archive.path) and len(archive.verify().erasures) == 3 and archive.verify().ok


def test_a_capture_that_waited_for_an_erasure_does_not_lean_on_what_went(site, archive, monkeypatch):
    url = site.add(f"<p>{NAME}</p>{FILLER}")
    first, store = archive.capture(url, FETCH), archive._catalogue.store
    prepare = store._prepare

    def prepare_then_erase(drafts):
        monkeypatch.setattr(store, "_prepare", prepare)
        prepared = prepare(drafts)
        with Archive(archive.path) as other:
            other.erase(first.id, reason="Retention")
        return prepared

    monkeypatch.setattr(store, "_prepare", prepare_then_erase)
    assert NAME in archive.text(archive.capture(url, FETCH).id) and archive.verify().ok


def test_it_is_all_or_nothing_wherever_the_process_dies(original, tmp_path):
    folders = [shutil.copytree(original.path, tmp_path / str(step)) for step in range(22)]
    for folder in folders:
        with Archive(folder) as archive:
            archive.list()
    statuses = subprocess.check_output([sys.executable, "-c", DYING, original.id, *folders]).split()
    assert set(statuses[:15]) == {b"9"} and statuses[-1] == b"0"
    for folder in folders[: statuses.index(b"0") + 1]:
        assert verify(folder, head=original.head).ok, folder
        with Archive(folder) as archive:
            is_untouched = folder == folders[0]
            assert (len(archive.list()), has_name(folder)) == (3 + is_untouched, is_untouched), folder
            result = archive.verify()
            assert (result.ok, result.unchecked) == (True, ()), folder


def test_a_file_from_a_backup_is_reported_and_erased_again(original, copy):
    rewrite = copy.erase(original.id, reason="Request 17").rewrites[0]
    file = commit_files(copy.path)[rewrite.commit - 1]
    shutil.copyfile(commit_files(original.path)[rewrite.commit - 1], file)
    assert any("from a backup" in fault.problem for fault in verify(copy.path).faults)
    copy.reindex()
    assert not has_name(copy.path) and copy.verify().ok


def test_records_that_are_gone_without_a_tombstone_are_damage(original, copy, tmp_path):
    copy.erase(original.id, reason="Request 17")
    copy.close()
    rewritten = commit_files(copy.path)[copy.erasures()[0].rewrites[0].commit - 1]
    copy.close()
    for file in (commit_files(copy.path)[-1], *copy.path.glob("index.*")):
        file.unlink()
    assert "no tombstone" in verify(copy.path).faults[0].problem
    assert not verify(rewritten).ok
    assert str(rewritten) in copy.reindex().damaged
    with pytest.raises(DamageError):
        copy.export(output=tmp_path / "rest.warc.gz")


def test_a_strangers_tombstone_is_damage_to_those_who_name_their_keys(original, copy, tmp_path):
    (ours,) = verify(copy.path).signers
    erase = ("erase", original.id, "--reason", "Mine", "--yes", "--archive", copy.path)
    assert run(*erase, env={"RECORDER_HOME": tmp_path / "stranger"}).returncode == 0
    assert (verify(copy.path).ok, verify(copy.path).trusted) == (True, False)
    assert not verify(copy.path, trust=ours.fingerprint).intact
    assert verify(copy.path, trust=[signer.fingerprint for signer in verify(copy.path).signers]).trusted


def test_an_erasure_covers_up_no_damage(original, copy):
    file = next(
        own for own in commit_files(copy.path) if b"has objected" in gzip.decompress(own.read_bytes())
    )
    flip(file, 4)  # in a gzip header, where only the seal's digest shows it
    with pytest.raises(DamageError, match="Nothing was erased"):
        copy.erase(original.id, reason="Request 17")
    assert NAME in copy.text(original.id)


def test_acknowledged_damage_does_not_stand_in_the_way_and_stays_damage(original, copy):
    file = next(
        own for own in commit_files(copy.path) if b"has objected" in gzip.decompress(own.read_bytes())
    )
    (inflater := zlib.decompressobj(31)).decompress(content := file.read_bytes())
    flip(file, len(content) - len(inflater.unused_data) - 20)
    assert not copy.verify().ok
    copy.acknowledge(copy._catalogue.store.damage()[0].id)
    copy.erase(original.id, reason="Request 17")
    assert not has_name(copy.path) and not copy.verify().ok and not copy._catalogue.store.damage().open


def test_nothing_is_erased_by_default_or_by_mistake(original, copy):
    for selection in ({}, {"ids": []}, {"url": ""}, {"case": ""}, {"ids": original.passage.id}):
        with pytest.raises(InputError):
            copy.erase(reason="Request 17", **selection)
    for selection in ({"case": "none"}, {"ids": [original.id, "cap_0000000000"]}, {"until": "2001-01-01"}):
        with pytest.raises(NotFoundError):
            copy.erase(reason="Request 17", **selection)
    with pytest.raises(InputError, match="reason"):
        copy.erase(original.id, reason=" ")
    with copy._catalogue.store.folder.file_lock("recrawl.lock"), pytest.raises(StorageError, match="recrawl"):
        copy.erase(original.id, reason="Request 17")
    with AgentArchive(copy.path, frozenset({"review", "export"})) as agent, pytest.raises(InputError):
        agent.erase(original.id, reason="Request 17")
    assert copy.head() == original.head


def test_a_hold_stops_a_retention_rule_unless_it_skips_what_is_held(original, copy):
    copy.hold("complaint", reason="Pending appeal")
    with pytest.raises(InputError, match=r"'complaint' is held \(Pending appeal\)"):
        copy.erase(until=datetime.now(UTC), reason="Retention")
    copy.erase(until=datetime.now(UTC), reason="Retention", skip_held=True)
    assert [capture.capture_id for capture in copy.list()] == [original.id] and copy.verify().ok


def test_the_command_lists_asks_and_reports(original, copy):
    erase = ("erase", "--case", "complaint", "--reason", "Request 17", "--archive", copy.path)
    (plan,) = json_lines(run(*erase, "--dry-run", "--json"))
    assert plan["dependents"] == {"passage": 1, "note": 1, "label": 1, "answer": 1}
    refused = run(*erase, input="")
    assert refused.returncode == 1 and original.id in refused.stdout and "sent.warc.gz" in refused.stderr
    assert copy.head() == original.head
    confirmed = run(*erase, input="y\n")
    assert (confirmed.stderr + confirmed.stdout).count("sent.warc.gz") == 1
    assert "Request 17" in run("verify", copy.path).stdout and not has_name(copy.path)


def test_a_batch_that_lost_pages_is_not_resumed(site, archive):
    urls = [site.add(f"<p>Entry number {n} stands.</p>") for n in range(2)]
    batch = archive.capture_batch(urls, FETCH)
    archive.close()
    for file in (commit_files(archive.path)[-1], *archive.path.glob("index.*")):
        file.unlink()  # as if it had been stopped before its end
    archive.erase(batch.pages[0].capture_id, reason="Request 17")
    with pytest.raises(ErasedError, match="anew"):
        archive.capture_batch(urls, FETCH, resume=True)


def test_a_retired_source_goes_with_its_pages_and_a_watched_one_is_named(site, archive, capsys):
    url = site.add(html("<p>The licence was revoked.</p>"), f"/watched/{NAME}")
    archive.add_source(NAME, url, render=False)
    archive.recrawl()
    assert "unless it is retired" in archive.plan_erasure(url=url).warnings[0]
    site.add(Reply(status=503), f"/watched/{NAME}")
    archive.recrawl(force=True)
    archive.retire_source(NAME)
    archive.erase(url=url, reason="Request 17")
    assert not has_name(archive.path) and "Warning" not in capsys.readouterr().err


def test_format_1_is_erased_capture_by_capture_and_keeps_its_timestamp(tmp_path):
    sample = ROOT / "tests/format-1"
    with Archive(shutil.copytree(sample / "archive", tmp_path / "archive")) as archive:
        kept = {"head": archive.head(), "timestamp_roots": [sample / "timestamp-root.pem"]}
        for capture in reversed(archive.list()):
            archive.erase(capture.capture_id, reason="Retention")
            assert archive.verify(**kept).faults == ()
            assert all(archive.content(own.evidence_id) for own in _evidence(archive))
            assert archive.fact("fee", {"audience": "adult"}).status != "fresh"
        left = everything_in(archive.path)
        assert [
            word
            for word in (b"\x89PNG", b"%PDF", b"0 euros", "café".encode(), b"0 EUR", b"/busy")
            if word in left
        ] == []


def _evidence(archive):
    return [own for capture in archive.list() for own in archive.get(capture.capture_id).all_evidence()]

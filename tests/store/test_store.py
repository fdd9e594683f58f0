"""Commits, the index, concurrent writers and crashes."""

import asyncio
import errno
import os
import random
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from helpers import BIN, FEE, FETCH, commit_files, json_lines, records, run, spacer
from loopback import Reply

from recorder import Archive, DamageError, StorageError, verify

LONG = f"<p>{FEE}.</p>" + "".join(f"<p>Paragraph {n} of the rules.</p>" for n in range(60))


def rows(folder):
    with closing(sqlite3.connect(folder / "index.db")) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        found = {
            name: database.execute(f"SELECT * FROM {name}").fetchall()
            for name in tables
            if "_fts" not in name
        }
        return found, database.execute("SELECT rowid, rank FROM blocks_fts('rules')").fetchall()


@pytest.mark.browser
def test_other_tools_accept_the_files_and_reindexing_gives_the_same_rows(archive, site):
    site.add(Reply("/* library */" * 500, "text/javascript"), "/lib.js")
    url = site.add(f"{LONG}{spacer(2000)}<script src=/lib.js></script>")
    first = archive.capture(url)
    size = sum(file.stat().st_size for file in commit_files(archive.path))
    second = archive.capture(url)
    assert sum(file.stat().st_size for file in commit_files(archive.path)) - size < 15_000
    assert archive.content(second.evidence["screenshot"].evidence_id) == archive.content(
        first.evidence["screenshot"].evidence_id
    )
    archive.reattach(archive.cite(first.capture_id, FEE).passage_id)
    archive.capture("http://127.0.0.1:1/", FETCH, limits={"retries": 0})
    files = commit_files(archive.path)
    assert {head["WARC-Type"] for head, *_ in records(*files)} == {
        "warcinfo",
        "request",
        "response",
        "resource",
        "revisit",
        "metadata",
    }
    subprocess.run([BIN / "warcio", "check", *files], check=True)
    for file in files:
        subprocess.run([BIN / "fastwarc", "check", "-p", "-q", file], check=True)
    archive.close()
    before = rows(archive.path)
    (archive.path / "index.db").unlink()
    assert run("reindex", "--archive", archive.path).returncode == 0
    assert rows(archive.path) == before
    assert (archive.reindex().captures, rows(archive.path)) == (3, before)


def test_what_a_crash_leaves_mends_on_opening(archive, site, tmp_path):
    archive.capture(site.add(FEE), FETCH)
    archive.close()
    shutil.copy(archive.path / "index.db", tmp_path / "older.db")
    archive.capture(site.add(FEE), FETCH)
    archive.close()
    shutil.copy(tmp_path / "older.db", archive.path / "index.db")
    (archive.path / "commit.tmp").write_bytes(b"half a commit")
    assert archive.verify().ok
    assert (len(archive.list()), (archive.path / "commit.tmp").exists()) == (2, False)


def test_index_ahead_of_the_files_is_never_mended_silently(archive, site):
    for _ in range(2):
        archive.capture(site.add(FEE), FETCH)
    commit_files(archive.path)[-1].unlink()
    for attempt in (archive.reindex, lambda: archive.capture(site.add(FEE), FETCH)):
        with pytest.raises(DamageError, match="commit 2"):
            attempt()
    assert not archive.verify().ok


def test_unreadable_index_is_rebuilt_by_reindex(archive, site):
    archive.capture(site.add(FEE), FETCH)
    archive.close()
    (archive.path / "index.db").write_bytes(b"not a database" * 100)
    with pytest.raises(DamageError, match="reindex"):
        archive.list()
    assert archive.reindex().captures == 1


def test_rest_of_a_damaged_archive_stays_readable_and_new_evidence_does_not_lean_on_it(archive, site):
    url, other = site.add(LONG), site.add("<p>Another page.</p>")
    damaged, sound = archive.capture(url, FETCH), archive.capture(other, FETCH)
    file = commit_files(archive.path)[0]
    data = bytearray(file.read_bytes())
    data[600] ^= 1
    file.write_bytes(data)
    with pytest.raises(DamageError):
        archive.content(damaged.evidence["http_fetch"].evidence_id)
    assert archive.reindex().damaged == (str(file),)
    assert archive.text(sound.capture_id) == "Another page."
    assert FEE.encode() in archive.content(archive.capture(url, FETCH).evidence["http_fetch"].evidence_id)


def test_full_disk_loses_nothing_stored(archive, site, monkeypatch):
    archive.capture(site.add(FEE), FETCH)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
        patch.setattr(os, "fsync", full)
        archive.capture(site.add(FEE), FETCH)
    archive.capture(site.add(FEE), FETCH)
    assert (len(archive.list()), archive.verify().faults) == (2, ())


def test_archive_that_cannot_be_written_is_refused_before_any_request(site, tmp_path):
    (tmp_path / "file").touch()
    result = run(
        "capture", site.add(FEE, "/unasked"), "--mode", "http_fetch", "--archive", tmp_path / "file" / "a"
    )
    assert (result.returncode, "Cannot write to the archive" in result.stderr, site.requests("/unasked")) == (
        2,
        True,
        [],
    )


def test_read_only_archive_can_be_read(archive, site, monkeypatch):
    capture = archive.capture(site.add(FEE), FETCH)
    archive.close()
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    for _ in range(2):
        before = sorted(archive.path.iterdir())
        assert (archive.text(capture.capture_id), sorted(archive.path.iterdir())) == (FEE, before)
        archive.close()
        (archive.path / "index.db").unlink(missing_ok=True)


def test_two_writers_killed_at_random_moments_lose_nothing_they_reported(site, tmp_path):
    (listing := tmp_path / "urls.txt").write_text("\n".join(site.add(LONG) for _ in range(300)))
    command = [
        BIN / "recorder",
        "capture",
        "--from",
        listing,
        "--mode",
        "http_fetch",
        "--json",
        "--archive",
        tmp_path / "a",
    ]
    rng, reported = random.Random(2), set()
    for _ in range(4):
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
        firsts = [writer.stdout.readline() for writer in writers]
        for writer, first in zip(writers, firsts, strict=True):
            time.sleep(rng.uniform(0, 0.1))
            writer.kill()
            lines = (first + writer.communicate()[0]).splitlines()
            reported |= {line.split('"capture_id":"')[1][:24] for line in lines if line.endswith("}")}
        assert verify(tmp_path / "a").faults == ()
    assert len(reported) >= 8
    assert reported <= {
        row["capture_id"] for row in json_lines(run("list", "--json", "--archive", tmp_path / "a"))
    }


def test_one_archive_sees_what_another_writes(archive, site):
    assert archive.list() == []
    with Archive(archive.path) as other:
        for count in (1, 2):
            other.capture(site.add(FEE), FETCH)
            assert len(archive.list()) == count


@pytest.mark.browser
def test_works_inside_a_running_event_loop(archive, site):
    async def agent():
        return archive.text(archive.capture(site.add(FEE)).capture_id)

    with ThreadPoolExecutor(1) as thread:  # pytest-playwright may have a loop on this one
        assert thread.submit(asyncio.run, agent()).result() == FEE

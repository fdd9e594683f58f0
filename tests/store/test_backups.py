"""Copies of an archive, taken at any moment."""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from helpers import commit_files

from recorder import Archive, DamageError, verify
from recorder.store.copies import index_is_copied
from recorder.store.files import Folder

WRITER = """
import itertools, sys, recorder
with recorder.Archive(sys.argv[1]) as archive:
    for number in itertools.count():
        archive.add_source(f"source{number}", f"https://example.org/source{number}")
        if number == 0:
            print(flush=True)
        if number % 7 == 6:
            archive.close()  # which moves the journal into index.db
"""


def copy_slowly(source, target, rng):
    """As `cp -r` does, but in any order, and with pauses in which commits are made."""
    target.mkdir()
    files = sorted(source.iterdir())
    rng.shuffle(files)
    for file in files:
        if file.is_dir():
            copy_slowly(file, target / file.name, rng)
            continue
        with suppress(FileNotFoundError), file.open("rb", 0) as reading:
            data = reading.read(100_000)
            if file.name.startswith("index"):
                time.sleep(rng.uniform(0, 0.02))
            (target / file.name).write_bytes(data + reading.read())


def test_copies_taken_while_a_writer_commits_open_and_verify(tmp_path):
    source, rng = tmp_path / "archive", random.Random(1)
    copies = [tmp_path / f"copy{number}" for number in range(8)]
    with subprocess.Popen([sys.executable, "-c", WRITER, source], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            for copy in copies[:-2]:
                copy_slowly(source, copy, rng)
            for copy in copies[-2:]:
                subprocess.run(["cp", "-r", source, copy], capture_output=True)  # commit.tmp may vanish
            assert writer.poll() is None
        finally:
            writer.kill()
    assert len(commit_files(copies[0])) < len(commit_files(copies[-1]))
    for copy in copies:
        assert verify(copy).faults == ()
        with Archive(copy) as archive:
            assert len(archive.sources()) == len(commit_files(copy))
            archive.add_source("later", "https://example.org/later")
        assert verify(copy).faults == ()


@pytest.fixture
def original(archive):
    for name in ("first", "second"):
        archive.add_source(name, f"https://example.org/{name}")
    archive.close()
    return archive.path


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_copy_whose_index_is_ahead_opens_and_says_so(original, tmp_path, capsys, monkeypatch, is_writable):
    copy = shutil.copytree(original, tmp_path / "copy")
    commit_files(copy)[-1].unlink()
    monkeypatch.setattr(os, "access", lambda *_: is_writable)  # permissions do not bind root
    assert index_is_copied(Folder(copy))
    with Archive(copy) as archive:
        assert [source.settings.name for source in archive.sources()] == ["first"]
    assert (
        "ends at commit 1, while the archive it was copied from had reached commit 2"
        in capsys.readouterr().err
    )
    assert index_is_copied(Folder(copy)) is not is_writable


def test_a_copy_whose_index_is_torn_opens(original, tmp_path):
    copy = shutil.copytree(original, tmp_path / "copy")
    os.truncate(copy / "index.db", 5000)
    (copy / "index.db-wal").write_bytes(b"torn" * 3000)
    (copy / "commit.tmp").write_bytes(b"half a commit")
    with Archive(copy) as archive:
        assert len(archive.sources()) == 2
    assert verify(copy).faults == ()


@pytest.mark.parametrize("history", ["renamed", "copied and opened", "from an earlier release"])
def test_a_real_loss_of_the_last_commit_still_shows(original, tmp_path, history):
    folder = tmp_path / "elsewhere"
    if history == "copied and opened":
        with Archive(shutil.copytree(original, folder)) as archive:
            archive.sources()
    else:
        original.rename(folder)
    if history == "from an earlier release":
        (folder / "index.inode").unlink()
    commit_files(folder)[-1].unlink()
    assert "commit 2 is missing" in [fault.problem for fault in verify(folder).faults]
    with Archive(folder) as archive, pytest.raises(DamageError, match="commit 2"):
        archive.add_source("later", "https://example.org/later")

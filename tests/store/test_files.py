"""Who may read an archive's files, and how they reach the disk."""

import errno
import fcntl
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import commit_files

from recorder import Archive, StorageError, verify

TEAM, ADA, BEN = 61000, 61001, 61002
FULL_SYNC = 51
MEMBER = """
import os, sys, recorder
folder, user, group = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
with recorder.Archive(f"{folder}-{user}") as archive:  # loads the code, which the user may not reach
    archive.add_source("rehearsal", "https://example.org/rehearsal")
os.environ["RECORDER_HOME"] = f"{folder}-home-{user}"
os.setgroups([group]), os.setgid(user), os.setuid(user), os.umask(0o077)
with recorder.Archive(folder) as archive:
    archive.add_source(f"source{user}", f"https://example.org/source{user}")
    print("written", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(params=[0o000, 0o022, 0o077], ids=oct)
def any_umask(request, monkeypatch):
    monkeypatch.setattr("recorder.store.files.SHARD_SIZE", 2)
    before = os.umask(request.param)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes_of_new_files(folder):
    """Writes into a new shard, and looks while the index's journals are there."""
    before = set(folder.rglob("*"))
    with Archive(folder) as archive:
        for number in range(2):
            archive.add_source(
                f"source{len(before)}-{number}", f"https://example.org/source{len(before)}-{number}"
            )
        made = set(folder.rglob("*")) - before
        assert {"index.db-wal", "index.db-shm"} <= {path.name for path in made}
        return {mode(path) & 0o777 for path in made}


def test_a_new_archive_is_private(tmp_path, any_umask):
    assert modes_of_new_files(tmp_path / "new") == {0o700, 0o600}
    assert mode(tmp_path / "new") == 0o700


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (0o755, {0o700, 0o600}),
        (0o775, {0o700, 0o600}),
        (0o777, {0o700, 0o600}),
        (0o750, {0o750, 0o640}),
        (0o770, {0o770, 0o660}),
        (0o2775, {0o770, 0o660}),
    ],
)
def test_an_empty_folder_is_filled_privately_unless_it_was_opened_to_a_group(
    tmp_path, any_umask, given, expected
):
    tmp_path.chmod(given)
    assert (modes_of_new_files(tmp_path), mode(tmp_path)) == (expected, given)


@pytest.mark.parametrize(("folders", "files"), [(0o755, 0o644), (0o770, 0o660)])
def test_an_existing_archive_keeps_its_modes(tmp_path, any_umask, folders, files):
    modes_of_new_files(tmp_path)
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(folders if path.is_dir() else files)
    for name in ("index.db", "write.lock"):
        (tmp_path / name).unlink(missing_ok=True)
    modes_of_new_files(tmp_path)
    assert {mode(path) for path in (tmp_path, *tmp_path.rglob("*"))} == {folders, files}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")
def test_two_members_of_a_group_write_side_by_side():
    def member(user):
        command = [sys.executable, "-c", MEMBER, folder, str(user), str(TEAM)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with tempfile.TemporaryDirectory() as scratch:  # pytest's own folders are closed to other users
        Path(scratch).chmod(0o777)
        (folder := Path(scratch, "archive")).mkdir()
        os.chown(folder, ADA, TEAM)
        folder.chmod(0o770)
        with member(ADA) as ada:
            assert ada.stdout.readline() == "written\n"
            with member(BEN) as ben:
                assert ben.stdout.readline() == "written\n"
                found = {(path.stat().st_gid, mode(path)) for path in folder.rglob("*")}
        assert found == {(TEAM, 0o770), (TEAM, 0o660)}
        assert [file.stat().st_uid for file in commit_files(folder)] == [ADA, BEN]
        assert verify(folder).faults == ()


@pytest.fixture
def as_on_macos(monkeypatch):
    def imitate(full_sync):
        monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", full_sync)

    return imitate


def test_macos_flushes_the_drives_cache_for_files_and_folders(archive, as_on_macos):
    synced = set()
    as_on_macos(lambda descriptor, command: synced.add((os.fstat(descriptor).st_ino, command)))
    archive.add_source("first", "https://example.org/first")
    (commit,) = commit_files(archive.path)
    assert {(path.stat().st_ino, FULL_SYNC) for path in (commit, *commit.parents[:3])} <= synced


def test_macos_falls_back_to_fsync_only_where_the_full_sync_is_not_supported(
    archive, as_on_macos, monkeypatch
):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    synced, code = [], errno.ENOTSUP
    as_on_macos(fail)
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    archive.add_source("first", "https://example.org/first")
    assert commit_files(archive.path)[0].stat().st_ino in synced
    code = errno.EIO
    with pytest.raises(StorageError, match=os.strerror(code)):
        archive.add_source("second", "https://example.org/second")
    assert len(commit_files(archive.path)) == 1

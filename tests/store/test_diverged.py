"""Two copies of an archive that were written to separately, and then mixed by a sync."""

import shutil

import pytest
from helpers import commit_files

from recorder import Archive, DamageError, verify


def write(folder, *names):
    with Archive(folder) as archive:
        for name in names:
            archive.add_source(name, f"https://example.org/{name}")


def diverge(tmp_path, ours=1, theirs=1):
    """Gives two folders that share commit 1, and then have so many commits of their own."""
    write(here := tmp_path / "here", "shared")
    there = shutil.copytree(here, tmp_path / "there")
    write(here, *(f"ours{number}" for number in range(ours)))
    write(there, *(f"theirs{number}" for number in range(theirs)))
    return here, there


def sync(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True)


def contents(folder):
    return {file: file.read_bytes() for file in commit_files(folder)}


def assert_refused(folder):
    before = contents(folder)
    for _ in range(2):
        with pytest.raises(DamageError, match=r"written to separately.*back up both copies"):
            write(folder, "later")
    assert contents(folder) == before


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, 3), (3, 1)], ids=["as long", "longer", "shorter"])
def test_overwritten_commits_are_refused_until_they_are_put_back(tmp_path, ours, theirs):
    here, there = diverge(tmp_path, ours, theirs)
    backup = shutil.copytree(here / "commits", tmp_path / "backup")
    sync(there / "commits", here / "commits")
    assert_refused(here)
    shutil.rmtree(here / "commits")
    sync(backup, here / "commits")
    write(here, "later")
    assert verify(here).faults == ()


def test_reindex_does_not_forget_the_overwritten_commit_unasked(tmp_path):
    here, there = diverge(tmp_path)
    sync(there / "commits", here / "commits")
    with Archive(here) as archive:
        with pytest.raises(DamageError, match="written to separately"):
            archive.reindex()
        (here / "index.db").unlink()
        assert archive.reindex().damaged == ()
    write(here, "later")
    assert verify(here).faults == ()


def test_later_commits_of_the_other_copy_are_not_indexed(tmp_path):
    here, there = diverge(tmp_path, theirs=2)
    shutil.copy(commit_files(there)[-1], here / "commits/00000")
    with Archive(here) as archive:
        for _ in range(2):
            with pytest.raises(DamageError, match="sealed after another commit 2"):
                archive.sources()


@pytest.mark.parametrize("index", ["overwritten", "overwritten alone", "deleted"])
def test_the_seals_show_it_without_our_index(tmp_path, index):
    here, there = diverge(tmp_path, ours=3)
    sync(there / "commits", here / "commits")
    if index == "overwritten":
        sync(there, here)
    elif index == "overwritten alone":
        shutil.copy(there / "index.db", here)
    else:
        (here / "index.db").unlink()
    assert_refused(here)


def test_a_chain_that_stays_broken_can_be_reindexed_and_is_reported(tmp_path):
    here, there = diverge(tmp_path, ours=2)
    sync(there / "commits", here / "commits")
    (here / "index.db").unlink()
    with Archive(here) as archive:
        assert archive.reindex().damaged == (str(commit_files(here)[2]),)
    write(here, "later")
    assert any("chain is broken" in fault.problem for fault in verify(here).faults)


def test_the_other_copys_index_arriving_first(tmp_path):
    here, there = diverge(tmp_path)
    (there / "index.db").replace(here / "index.db")
    assert_refused(here)


@pytest.mark.parametrize(
    "name",
    [
        "00000002 (conflicted copy).warc.gz",
        "00000002.warc (Ada's conflicted copy 2027-01-02).gz",
        "00000002.warc.sync-conflict-20270102-101500-ABCDEFG.gz",
    ],
)
def test_a_conflict_copy_stops_writes_and_a_mere_duplicate_does_not(tmp_path, name):
    here, there = diverge(tmp_path)
    rival = shutil.copy(commit_files(there)[-1], here / "commits/00000" / name)
    assert_refused(here)
    shutil.copy(here / "commits/00000/00000002.warc.gz", rival)
    write(here, "later")


@pytest.mark.parametrize("part", ["commits", "."], ids=["commits", "index too"])
@pytest.mark.parametrize("theirs", [1, 3])
def test_a_process_that_stays_open_refuses(tmp_path, part, theirs):
    here, there = diverge(tmp_path, ours=0, theirs=theirs)
    with Archive(here) as archive:
        archive.add_source("ours", "https://example.org/ours")
        sync(there / part, here / part)
        with pytest.raises(DamageError, match="written to separately"):
            archive.add_source("later", "https://example.org/later")
    assert len(commit_files(here)) == 1 + theirs


def test_a_copy_that_only_went_ahead_is_taken_in(tmp_path):
    here, there = diverge(tmp_path, ours=0, theirs=2)
    with Archive(here) as archive:
        assert len(archive.sources()) == 1
        sync(there, here)
        archive.add_source("later", "https://example.org/later")
        assert len(archive.sources()) == 4
    assert verify(here).faults == ()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


DAMAGES = {
    "cut": lambda data: data[: len(data) // 2],
    "emptied": lambda _: b"",
    "a byte of a record": lambda data: flipped(data, 400),
    "a byte of the seal": lambda data: flipped(data, len(data) - 100),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_chain_goes_on_after_a_damaged_commit_and_is_whole_once_it_is_restored(tmp_path, damage):
    write(tmp_path, "first", "second")
    file = commit_files(tmp_path)[-1]
    sound = file.read_bytes()
    file.write_bytes(DAMAGES[damage](sound))
    write(tmp_path, "later")
    assert {fault.file for fault in verify(tmp_path).faults} == {f"commits/00000/{file.name}"}
    file.write_bytes(sound)
    assert verify(tmp_path).faults == ()


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_chain_goes_on_when_no_index_remembers_the_damaged_commit(tmp_path, damage):
    write(tmp_path, "first", "second")
    file = commit_files(tmp_path)[-1]
    sound = file.read_bytes()
    file.write_bytes(DAMAGES[damage](sound))
    (tmp_path / "index.db").unlink()
    write(tmp_path, "later")
    assert {fault.file for fault in verify(tmp_path).faults} == {f"commits/00000/{file.name}"}
    file.write_bytes(sound)
    with Archive(tmp_path) as archive:
        assert archive.reindex().damaged == ()
    assert verify(tmp_path).faults == ()

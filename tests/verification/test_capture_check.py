"""A capture's own check, its export and `verify` give one verdict, and damage costs only what it touches."""

import gzip
import io
import random
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from helpers import FEE, FETCH, commit_files
from warcio.archiveiterator import ArchiveIterator

from recorder import Archive, DamageError, verify
from recorder.store.commits import read_commit
from recorder.store.keys import SigningKey, fingerprint
from recorder.store.seal import SealedWriter
from recorder.verification.capture_check import check_capture

LONG = f"<p>{FEE}.</p>" + "<p>Some more of the rules.</p>" * 40
# The captures that rest on each commit. `again` revisits `first`, and has its passage re-attached.
RESTING_ON = {
    1: {"first", "again"},
    2: {"first", "again"},
    3: {"again"},
    4: {"first", "again"},
    5: {"left", "middle", "right"},
    6: {"last"},
    7: set(),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("original")
    with Archive(folder / "archive") as archive, Archive(folder / "elsewhere") as elsewhere:
        url = site.add(LONG)
        first = archive.capture(url, FETCH)
        passage = archive.cite(first.id, FEE)
        again = archive.capture(url, FETCH)
        archive.reattach(passage.id, again.id)
        # An import puts several captures in one commit.
        for name in ("one", "two", "three"):
            elsewhere.capture(site.add(f"<p>The {name} page.</p>"), FETCH)
        elsewhere.export(output=folder / "three.warc.gz")
        imported = map(archive.get, archive.import_archive(folder / "three.warc.gz").capture_ids)
        # The tests name them by their place in the commit, which an import does not promise.
        uris = [uri for *_, uri in spans(commit_files(archive.path)[-1].read_bytes())]
        left, middle, right = sorted(imported, key=lambda capture: uris.index(capture.url))
        last = archive.capture(site.add("<p>The last page.</p>"), FETCH)
        archive.export([last.id], folder / "last.csv")
    assert len(commit_files(folder / "archive")) == len(RESTING_ON)
    captures = {"first": first, "again": again, "left": left, "middle": middle, "right": right, "last": last}
    return folder / "archive", captures


@pytest.fixture
def world(original, tmp_path):
    folder = shutil.copytree(original[0], tmp_path / "archive")
    with Archive(folder) as archive:
        archive.list()
        files = dict(enumerate(commit_files(folder), 1))
        yield SimpleNamespace(archive=archive, captures=dict(original[1]), files=files)


def touched(world):
    """The captures that `verify` names. Each capture's own check must agree."""
    named = {capture_id for fault in verify(world.archive.path).faults for capture_id in fault.capture_ids}
    by_verify = {name for name, capture in world.captures.items() if capture.id in named}
    catalogue = world.archive._catalogue
    assert {
        name for name, capture in world.captures.items() if not check_capture(catalogue, capture).ok
    } == by_verify
    return by_verify


def spans(data):
    """Each record's start, end and URI, as an independent reader finds them."""
    found, reader = [], ArchiveIterator(io.BytesIO(data))
    for record in reader:
        start = reader.get_record_offset()
        found.append((start, start + reader.get_record_length(), record.rec_headers["WARC-Target-URI"]))
    return found


def first_of_each(data, prefix):
    """The span of the first record with each such URI. For a page that is its response, not its request."""
    found = {}
    for span in spans(data):
        if (span[2] or "").startswith(prefix):
            found.setdefault(span[2], span)
    return [*found.values()]


def flip(file, at, bit=0):
    data = bytearray(file.read_bytes())
    data[at] ^= 1 << bit
    file.write_bytes(data)


def really_affected(world, number, sound, at):
    """The captures that lose something if this byte is changed, from how the archive was built."""
    records = spans(sound)
    position = next(n for n, (start, end, _) in enumerate(records) if start <= at < end)
    uri = records[position][2]
    if uri in (None, "urn:recorder:seal"):
        return RESTING_ON[number]
    if number == 5:
        entry = next(later for *_, later in records[position:] if later.startswith("urn:recorder:capture:"))
        return {name for name, capture in world.captures.items() if entry.endswith(capture.id)}
    if number == 1 and position != 1:  # of the other records, `again` revisits only the longer ones
        return {"first"}
    return RESTING_ON[number]


def test_a_sound_capture(world):
    assert touched(world) == set()
    check = check_capture(world.archive._catalogue, world.captures["first"])
    assert (check.is_own_key, check.is_trusted, [held.commit for held in check.custody][:2]) == (
        True,
        True,
        [1, 2],
    )


@pytest.mark.parametrize("number", RESTING_ON)
def test_a_byte_changed_anywhere(world, number):
    file, rng = world.files[number], random.Random(number)
    sound = file.read_bytes()
    places = rng.sample(range(len(sound)), 4)
    for start, end, _ in spans(sound):
        places += [start + rng.randrange(10), rng.randrange(start, end), end - 1 - rng.randrange(10)]
    for at in places:
        flip(file, at, rng.randrange(8))
        assert not verify(file).ok, at
        assert really_affected(world, number, sound, at) <= touched(world) <= RESTING_ON[number], at
        file.write_bytes(sound)
    assert touched(world) == set()


@pytest.mark.parametrize("number", RESTING_ON)
def test_the_two_still_agree_once_the_index_is_rebuilt_over_the_damage(world, number):
    file, rng, everyone = world.files[number], random.Random(number), world.captures
    sound = file.read_bytes()
    for start, end, _ in spans(sound):
        flip(file, rng.randrange(start, end))
        world.archive.reindex()
        indexed = {found.capture_id for found in world.archive.list()}
        world.captures = {name: capture for name, capture in everyone.items() if capture.id in indexed}
        assert touched(world) <= RESTING_ON[number], start
        for name in everyone.keys() - world.captures.keys():
            assert not check_capture(world.archive._catalogue, everyone[name]).ok
        file.write_bytes(sound)


@pytest.mark.parametrize("record", ["http://", "urn:recorder:capture:"])
def test_the_other_captures_of_a_damaged_commit_can_be_exported(world, record, tmp_path):
    file = world.files[5]
    start, end, _ = first_of_each(file.read_bytes(), record)[1]
    flip(file, (start + end) // 2)
    assert touched(world) == {"middle"}
    world.archive.export([world.captures[name].id for name in ("left", "right")], tmp_path / "b.wacz")
    assert (verify(tmp_path / "b.wacz").ok, verify(tmp_path / "b.wacz").captures) == (True, 2)


def test_a_removed_record_is_not_hidden_by_other_damage(world):
    data = world.files[5].read_bytes()
    left, _, right = first_of_each(data, "http://")
    world.files[5].write_bytes(data[: right[0]] + data[right[1] :])
    flip(world.files[5], left[0] + 100)
    problems = [fault.problem for fault in verify(world.archive.path).faults]
    assert "1 sealed record(s) were removed before this one" in problems
    assert touched(world) == {"left", "right"}


@pytest.mark.parametrize("number", RESTING_ON)
@pytest.mark.parametrize("loss", ["cut", "removed"])
def test_a_lost_commit_does_not_spread_to_its_neighbours(world, number, loss):
    file = world.files[number]
    if loss == "cut":
        file.write_bytes(file.read_bytes()[:-700])
    else:
        file.unlink()
    assert touched(world) == RESTING_ON[number]


@pytest.mark.parametrize("number", [1, 2, 5])
def test_restoring_a_commit_as_the_manual_says(world, number):
    sound = world.files[number].read_bytes()
    world.files[number].write_bytes(sound[:500])
    world.archive.reindex()
    world.files[number].write_bytes(sound)
    world.archive.reindex()
    assert (verify(world.archive.path).faults, touched(world)) == ((), set())


def test_an_original_whose_date_was_edited_touches_its_revisit(world):
    data = world.files[1].read_bytes()
    start, end, _ = spans(data)[1]
    edited = gzip.decompress(data[start:end]).replace(b"WARC-Date: 2", b"WARC-Date: 1")
    world.files[1].write_bytes(data[:start] + gzip.compress(edited) + data[end:])
    assert touched(world) == {"first", "again"}


def reseal(file, key):
    """Writes the commit again with a valid seal, as someone with a key of their own could."""
    (records, sealed, *_), data = read_commit(file), file.read_bytes()
    with file.open("wb") as output:
        writer = SealedWriter(output)
        for record in records[1:]:
            writer.add_member(data[record.offset : record.offset + record.length], record)
        writer.seal(key, sealed.seal.commit, sealed.seal.previous)


@pytest.mark.parametrize("is_reindexed", [False, True])
def test_a_resealed_commit_breaks_its_link(world, is_reindexed):
    reseal(world.files[5], world.archive._catalogue.store.key)
    if is_reindexed:
        world.archive.reindex()
    assert touched(world) == {"left", "middle", "right", "last"}


def test_damage_does_not_hide_that_the_last_commit_was_resealed(world):
    for number in (6, 7):
        world.files[number].unlink()
    world.archive.close()
    (world.archive.path / "index.db").unlink()
    del world.captures["last"]
    world.archive.list()
    stranger = SigningKey(ec.generate_private_key(ec.SECP384R1()))
    reseal(world.files[5], stranger)
    flip(world.files[5], spans(world.files[5].read_bytes())[1][0] + 100)
    assert fingerprint(stranger.public) in [
        signer.fingerprint for signer in verify(world.archive.path).signers
    ]
    assert touched(world) == {"left", "middle", "right"}


@pytest.mark.parametrize(
    "change",
    ["UPDATE captures SET title = 'Forged'", "UPDATE captures SET commit_number = 7", "DELETE FROM evidence"],
)
def test_an_edited_index_row(world, change):
    with closing(sqlite3.connect(world.archive.path / "index.db")) as database, database:
        database.execute(f"{change} WHERE commit_number = 6")
    assert touched(world) == {"last"}


@pytest.mark.parametrize("name", ["b.wacz", "b.warc.gz", "b.html", "b.db", "b.csv", "b.jsonl"])
@pytest.mark.parametrize(("number", "at"), [(1, 30), (1, 4), (2, 400), (4, 400)])
def test_no_export_passes_over_a_fault(world, tmp_path, name, number, at):
    flip(world.files[number], at)
    with pytest.raises(DamageError, match=f"damage touches {world.captures['again'].id}"):
        world.archive.export([world.captures["again"].id, world.captures["last"].id], tmp_path / name)
    assert not (tmp_path / name).exists()

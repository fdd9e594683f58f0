"""A file that is checked in sections, on several cores, gives exactly the findings of a single reader."""

import gzip
import hashlib
import random
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import pytest
from helpers import FEE, FETCH
from hypothesis import given, settings
from hypothesis import strategies as st

from recorder import Archive, verify
from recorder.model.base import now
from recorder.model.records import Draft, Record
from recorder.store.warc import GZIP_HEADER, encode
from recorder.verification import file_bytes, record_walk, sections, wacz_check, workers
from recorder.verification.file_bytes import PrefixDigests

NAMES = ("ours.warc.gz", "ours.wacz", "ours.warc", "other.warc.gz", "other.warc", "pairs.warc.gz")


def resource(payload):
    return Record("resource", "http://example.org/", now(), "application/octet-stream", payload)


@pytest.fixture(scope="module")
def files(tmp_path_factory, site):
    folder, rng = tmp_path_factory.mktemp("sections"), random.Random(1)
    with Archive(folder / "archive") as archive:
        urls = [site.add(f"<p>{FEE}.</p><p>{rng.randbytes(900).hex()}</p>") for _ in range(4)]
        for url in urls * 2:
            archive.cite(archive.capture(url, FETCH).capture_id, FEE)
        for name in NAMES[:2]:
            archive.export(output=folder / name)
    (folder / "ours.warc").write_bytes(gzip.decompress((folder / "ours.warc.gz").read_bytes()))
    members = [encode(resource(rng.randbytes(rng.randrange(3000))))[0] for _ in range(30)]
    records = list(map(gzip.decompress, members))
    (folder / "other.warc.gz").write_bytes(b"".join(members))
    (folder / "other.warc").write_bytes(b"".join(records))
    pairs = (gzip.compress(b"".join(records[at : at + 2])) for at in range(0, 30, 2))
    (folder / "pairs.warc.gz").write_bytes(b"".join(pairs))
    return folder


@contextmanager
def shared(step, is_in_processes=False):
    """Any file is then large enough to share."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers.os, "cpu_count", lambda: 2)
        patch.setattr(workers, "_BYTES_WORTH_WORKERS", 1)
        patch.setattr(workers, "_BYTES_WORTH_FORKING", 1)
        patch.setattr(wacz_check, "_BYTES_WORTH_SHARING", 1)
        patch.setattr(sections, "_LONGEST_STEP", step)
        if not is_in_processes:
            patch.setattr(workers, "results_of", lambda work, tasks: (work(*task) for task in tasks))
        yield


def test_workers_do_nearly_all_of_a_sound_bundle(files, monkeypatch):
    bundle = files / "ours.wacz"
    alone, here, check = verify(bundle), [], record_walk.RecordWalk.check
    monkeypatch.setattr(record_walk.RecordWalk, "check", lambda *call: here.append(1) or check(*call))
    with shared(5000, is_in_processes=True):
        assert verify(bundle) == alone
    assert alone.ok
    assert len(here) < 10 < alone.records / 4


FORKED = """
from recorder.cli import main
from recorder.verification import workers

workers._BYTES_WORTH_FORKING, workers.os.cpu_count = 1, lambda: 2
main()
"""


@pytest.mark.parametrize("name", ["archive", "ours.wacz"])
def test_the_commands_own_workers_find_the_same(files, name):
    command = [sys.executable, "-W", "error", "-c", FORKED, "verify", files / name, "--json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (result.stderr, result.stdout.strip()) == ("", verify(files / name).model_dump_json())


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=20)
@given(seed=st.integers(), step=st.integers(300, 5000))
def test_any_damage_gives_the_same_findings(files, tmp_path, name, seed, step):
    data, rng = (files / name).read_bytes(), random.Random(seed)
    starts = [found.start() for found in re.finditer(GZIP_HEADER[:3] + b"|WARC/1.1", data)]
    for _ in range(rng.randrange(3)):
        at, (first, last) = rng.randrange(len(data)), sorted(rng.sample(starts, 2))
        data = rng.choice(
            [
                data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :],
                data[: at + 1],
                data[:first] + data[last:] + b"\n",
                data[:last] + data[first:],
                data + data,
            ]
        )
    (tmp_path / name).write_bytes(data)
    alone = verify(tmp_path / name)
    with shared(step):
        assert verify(tmp_path / name) == alone


@pytest.mark.parametrize("name", ["ours.warc.gz", "other.warc.gz"])
def test_records_inside_a_captured_file_are_not_taken_for_records(files, tmp_path, name):
    nested = encode(resource((files / name).read_bytes()))[0]
    plain = encode(resource(b"Some words."))[0]
    (tmp_path / name).write_bytes((plain + nested) * 3)
    with shared(2000):
        result = verify(tmp_path / name)
    assert (result.ok, result.records, result.captures) == (True, 6, 0)


def test_a_bomb_is_refused_although_no_section_of_it_is_one(tmp_path, monkeypatch):
    monkeypatch.setattr("recorder.store.reader.FREE_INFLATION", 3_000_000)
    small, large = (gzip.decompress(encode(resource(bytes(size)))[0]) for size in (1, 1_000_000))
    (tmp_path / "bomb.warc.gz").write_bytes(gzip.compress(small) + gzip.compress(large) * 40)
    with shared(1000):
        assert "gzip bomb" in verify(tmp_path / "bomb.warc.gz").faults[0].problem


def test_a_digest_that_was_wrong_when_it_was_sealed(files, tmp_path, site):
    with Archive(tmp_path / "archive") as archive:
        capture = archive.get(archive.capture(site.add(FEE), FETCH).capture_id)
        record = resource(b"Some words.")
        vars(record)["digest"] = "0" * 64
        archive._catalogue.store.commit(
            [Draft(capture.model_copy(update={"capture_id": "cap_0"}), (record,))]
        )
    assert "does not match its digest" in verify(tmp_path / "archive").faults[0].problem


def test_a_wrong_zip_checksum_shows_when_the_hashing_is_shared(files, tmp_path):
    with zipfile.ZipFile(files / "ours.wacz") as package:
        checksum = package.getinfo("archive/data.warc.gz").CRC.to_bytes(4, "little")
    (tmp_path / "a.wacz").write_bytes((files / "ours.wacz").read_bytes().replace(checksum, bytes(4)))
    with shared(5000):
        assert "does not match its hash" in verify(tmp_path / "a.wacz").faults[0].problem


@given(st.lists(st.integers(0, 1100), max_size=6))
def test_prefix_digests_in_any_order(tmp_path, monkeypatch, lengths):
    monkeypatch.setattr(file_bytes, "_PIECE", 3)
    (tmp_path / "file").write_bytes(data := random.Random(1).randbytes(1000))
    with (tmp_path / "file").open("rb") as file:
        digests = PrefixDigests(file)
        for length in lengths:
            assert digests.of_first(length) == hashlib.sha256(data[:length]).hexdigest()

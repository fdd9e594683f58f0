"""Damage of every kind, signatures, timestamps, other tools' files and hostile ones."""

import base64
import gzip
import hashlib
import json
import os
import random
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
import zipfile
import zlib
from contextlib import closing

import psutil
import pytest
from helpers import FEE, FETCH, commit_files, run
from hypothesis import example, given, settings
from hypothesis import strategies as st

from recorder import Archive, InputError, StorageError, verify
from recorder.model.records import Draft
from recorder.model.version import ARCHIVE_FORMAT
from recorder.store.commits import read_commit
from recorder.store.files import Folder
from recorder.store.keys import key_path
from recorder.store.rewriting import kept_digest, rewritten
from recorder.verification import commit_check, workers
from recorder.verification.commit_check import check_commit
from recorder.verification.events import Fault

LONG = f"<p>{FEE}.</p>" + "<p>Some more of the rules.</p>" * 40


def members(data):
    found = []
    while data:
        (inflater := zlib.decompressobj(31)).decompress(data)
        found.append(data[: len(data) - len(inflater.unused_data)])
        data = inflater.unused_data
    return found


def problems(path, **options):
    return " | ".join(fault.problem for fault in verify(path, **options).faults)


@pytest.fixture(scope="module")
def original(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("original")
    with Archive(folder / "archive") as archive:
        url = site.add(LONG)
        archive.cite(archive.capture(url, FETCH).capture_id, FEE)
        archive.capture(url, FETCH)
        for name in ("bundle.warc.gz", "bundle.wacz"):
            archive.export(output=folder / name)
    return folder


@pytest.fixture
def copy(original, tmp_path):
    """Opened once, so that its index is its own and no longer a backup's."""
    folder = shutil.copytree(original / "archive", tmp_path / "copy")
    with Archive(folder) as archive:
        archive.list()
    return folder


def test_sound_files_verify_and_are_left_untouched(original, tmp_path):
    before = {file: file.stat().st_mtime_ns for file in original.rglob("*")}
    for name in ("archive", "bundle.warc.gz", "bundle.wacz"):
        result = verify(original / name)
        assert (result.ok, result.trusted, result.captures, result.unchecked) == (True, True, 2, ())
    assert {file: file.stat().st_mtime_ns for file in original.rglob("*")} == before
    assert verify(commit_files(original / "archive")[2]).ok
    plain = gzip.decompress((original / "bundle.warc.gz").read_bytes())
    (tmp_path / "a.warc").write_bytes(plain)
    (tmp_path / "b.warc").write_bytes(plain.replace(b"WARC-Date: 2", b"WARC-Date: 1", 2))
    assert (verify(tmp_path / "a.warc").ok, verify(tmp_path / "b.warc").ok) == (True, False)


@st.composite
def damaged(draw, data, is_zip):
    kind = draw(
        st.sampled_from(
            ["flip", "cut", "append", "insert"] + ["drop", "swap", "repeat", "recompress"] * (not is_zip)
        )
    )
    at = draw(st.integers(0, len(data) - 1))
    at = len(data) - 1 - at % 400 if draw(st.booleans()) else at
    parts = [] if is_zip else members(data)
    one = at % max(len(parts) - 1, 1)
    match kind:
        case "flip":
            return data[:at] + bytes([data[at] ^ 1 << draw(st.integers(0, 7))]) + data[at + 1 :]
        case "cut":
            return data[:at]
        case "append":
            return data + draw(st.sampled_from([b"\0", b"\r\n", gzip.compress(b""), data]))
        case "insert":
            return data[:at] + b"\0" + data[at:]
        case "drop":
            del parts[at % len(parts)]
        case "swap":
            parts[one : one + 2] = parts[one + 1], parts[one]
        case "repeat":
            parts.insert(one, parts[one])
        case "recompress":
            parts[at % len(parts)] = gzip.compress(gzip.decompress(parts[at % len(parts)]), mtime=5)
    return b"".join(parts)


@pytest.mark.parametrize("name", ["bundle.warc.gz", "bundle.wacz"])
@settings(max_examples=300)
@given(data=st.data())
def test_any_damage_to_a_bundle_is_noticed(original, tmp_path, name, data):
    (tmp_path / name).write_bytes(data.draw(damaged((original / name).read_bytes(), name.endswith("wacz"))))
    assert not verify(tmp_path / name).ok


@settings(max_examples=200)
@given(data=st.data())
def test_any_damage_to_a_commit_is_noticed_without_the_index(copy, data):
    (copy / "index.db").unlink(missing_ok=True)
    file = data.draw(st.sampled_from(commit_files(copy)))
    sound = file.read_bytes()
    try:
        file.write_bytes(data.draw(damaged(sound, is_zip=False)))
        assert any(file.name in fault.file for fault in verify(copy).faults)
    finally:
        file.write_bytes(sound)


@pytest.fixture(scope="module")
def erased(tmp_path_factory, site):
    """Two erasures. One commit lost records to both, and keeps a payload that a later capture shares."""
    with Archive(tmp_path_factory.mktemp("erased")) as archive:
        urls = [site.add(f"{LONG}<p>{number}</p>") for number in range(3)]
        batch = archive.capture_batch(urls, FETCH)
        archive.cite(batch.pages[0].capture_id, FEE)
        archive.capture(urls[0], FETCH)
        for page in batch.pages[:2]:
            archive.erase(page.capture_id, reason="Retention")
    for file in archive.path.glob("index.*"):
        file.unlink()
    assert verify(archive.path).ok
    return archive.path


@settings(max_examples=120)
@given(data=st.data())
def test_any_damage_is_noticed_after_erasures(erased, data):
    file = data.draw(st.sampled_from(commit_files(erased)))
    sound = file.read_bytes()
    try:
        file.write_bytes(data.draw(damaged(sound, is_zip=False)))
        assert any(file.name in fault.file for fault in verify(erased).faults)
    finally:
        file.write_bytes(sound)


def test_every_byte_of_what_a_commit_says_was_erased_counts(erased):
    file = next(file for file in commit_files(erased) if read_commit(file).rewrite)
    sound = file.read_bytes()
    *_, statement, seal = members(sound)
    try:
        for at in range(len(sound) - len(seal) - len(statement), len(sound) - len(seal)):
            file.write_bytes(sound[:at] + bytes([sound[at] ^ 2]) + sound[at + 1 :])
            assert any(
                isinstance(event, Fault) for event in check_commit(Folder(erased), int(file.name[:8]), None)
            ), at
    finally:
        file.write_bytes(sound)


def test_a_real_tombstone_covers_no_other_record(erased, tmp_path):
    folder = shutil.copytree(erased, tmp_path / "copy")
    with Archive(folder) as archive:
        oldest, tombstone = archive.list()[-1].capture_id, archive.erasures()[0]
        file = next(own for own in commit_files(folder) if oldest in read_commit(own).whole_entries())
        commit = read_commit(file)
        everything = range(1, len(commit.sealed.seal.records))
        forged = {"commit": commit.sealed.seal.commit, "seal": commit.sealed.digest, "erased": (*everything,)}
        forged["sha256"] = kept_digest(Folder(folder), forged["commit"], commit, everything, ())
        rewrite = tombstone.rewrites[0].model_copy(update=forged)
        file.write_bytes(b"".join(rewritten(Folder(folder), commit, rewrite)))
        assert any("no tombstone" in fault.problem for fault in archive.verify().faults)
        assert archive._catalogue.store.damage().touches(oldest)
        assert str(file) in archive.reindex().damaged


def test_every_byte_of_the_last_seal_counts(copy):
    file = commit_files(copy)[-1]
    sound = file.read_bytes()
    for at in range(len(sound) - len(members(sound)[-1]), len(sound)):
        file.write_bytes(sound[:at] + bytes([sound[at] ^ 2]) + sound[at + 1 :])
        assert not verify(file).ok, at


def rewrite(file, number, old, new):
    parts = members(file.read_bytes())
    record = gzip.decompress(parts[number])
    assert old in record
    parts[number] = gzip.compress(record.replace(old, new))
    file.write_bytes(b"".join(parts))
    return len(b"".join(parts[:number]))


def test_fault_names_its_file_offset_and_captures(copy):
    with Archive(copy) as archive:
        second, first = (found.capture_id for found in archive.list())
    offset = rewrite(commit_files(copy)[0], 1, b"85 pounds", b"95 pounds")
    faults = verify(copy).faults
    assert (faults[0].file, faults[0].offset, faults[0].capture_ids) == (
        "commits/00000/00000001.warc.gz",
        offset,
        (first,),
    )
    assert any(
        "original of the revisit" in fault.problem and fault.capture_ids == (second,) for fault in faults
    )


def test_edited_date_and_stripped_signature(copy):
    offset = rewrite(commit_files(copy)[0], 2, b"WARC-Date: 2", b"WARC-Date: 1")
    rewrite(commit_files(copy)[-1], -1, b"Recorder-Signature:", b"Recorder-Was-Here:")
    assert [fault.offset for fault in verify(copy).faults if "header changed" in fault.problem] == [offset]
    assert "signature is missing" in problems(copy)


def test_missing_added_and_swapped_files(copy):
    head, files = verify(copy).head, commit_files(copy)
    files[-1].rename(files[-1].with_name("spare.warc.gz"))
    assert "commit 5 is missing" in problems(copy)
    assert "was added" in problems(copy)
    files[-1].with_name("spare.warc.gz").unlink()
    (copy / "index.db").unlink()
    assert (verify(copy).ok, "rolled back" in problems(copy, head=head)) == (True, True)
    files[0].replace(files[1])
    assert all(words in problems(copy) for words in ("commit 1 is missing", "sealed as commit 1"))


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE captures SET outcome = 'failed'",
        "DELETE FROM passages",
        "UPDATE run_blocks SET text = 'The permit is free.' WHERE place = 0",
        "INSERT INTO run_blocks VALUES (9999, 1, 1, 'Planted.')",
        "UPDATE evidence SET commit_number = 77",
        "DROP TABLE anchorings",
        "DROP TABLE holds",
        "INSERT INTO left_behind (subject_id, commit_number) VALUES ('cap_0', 1)",
    ],
)
def test_index_that_disagrees(copy, change):
    with closing(sqlite3.connect(copy / "index.db")) as database, database:
        database.execute(change)
    assert {fault.file for fault in verify(copy).faults} == {"index.db"}


def test_validly_sealed_passage_that_is_not_in_its_evidence(copy):
    with Archive(copy) as archive:
        passage = archive.cite(archive.list()[0].capture_id, FEE)
        forged = passage.model_copy(
            update={"passage_id": "psg_" + "0" * 20, "exact": FEE.replace("85", "15")}
        )
        archive._catalogue.store.commit([Draft(forged)])
    assert problems(copy) == "a passage is not in its evidence"


def test_records_beyond_those_a_large_bundle_lists_still_count(copy, tmp_path, monkeypatch):
    for module in ("export.bundle", "verification.record_list"):
        monkeypatch.setattr(f"recorder.{module}.MOST_LISTED_IN_BUNDLES", 3)
    with Archive(copy) as archive:
        archive.export(output=(file := tmp_path / "b.warc.gz"))
    assert verify(file).ok
    rewrite(file, 6, b"WARC-Date: 2", b"WARC-Date: 1")
    file.write_bytes(gzip.decompress(file.read_bytes()))
    assert problems(file) == "its records are not the ones that were sealed"


def test_worker_processes_find_the_same(copy, monkeypatch):
    rewrite(commit_files(copy)[0], 1, b"85 pounds", b"95 pounds")
    alone = verify(copy)
    monkeypatch.setattr(workers, "_BYTES_WORTH_WORKERS", 1)
    monkeypatch.setattr(workers.os, "cpu_count", lambda: 2)
    assert verify(copy) == alone


SCRIPT = """
import psutil, recorder
from recorder.verification import workers

print("started")
workers._BYTES_WORTH_WORKERS, workers.os.cpu_count = 1, lambda: 2
assert recorder.verify(".").ok
print(*(child.pid for child in psutil.Process().children(recursive=True)))
"""


def test_workers_run_no_other_code_and_leave_nothing_behind(copy, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    for module in ("loky", "signal", "multiprocessing"):
        (copy / f"{module}.py").write_text("open('planted code ran', 'w')")
    command = [sys.executable, "-W", "error", tmp_path / "script.py"]
    result = subprocess.run(command, cwd=copy, capture_output=True, text=True, timeout=100)
    assert (result.returncode, result.stderr, result.stdout.count("started")) == (0, "", 1)
    assert not (copy / "planted code ran").exists()
    deadline = time.monotonic() + 30
    while any(is_running(int(child)) for child in result.stdout.split()[1:]):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_worker_that_dies_is_an_error_not_a_verdict(copy, monkeypatch):
    monkeypatch.setattr(workers, "_BYTES_WORTH_WORKERS", 1)
    monkeypatch.setattr(workers.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(commit_check, "_run_task", lambda *_: os._exit(1))
    with pytest.raises(StorageError, match="ended early"):
        verify(copy)


def test_files_that_a_desktop_leaves_are_no_damage(copy):
    commit = commit_files(copy)[0]
    for folder in (copy, copy / "commits", commit.parent):
        for name in (f"._{commit.name}", "._00000", ".DS_Store", "Thumbs.db", "desktop.ini"):
            (folder / name).write_bytes(b"\0\5\x16\7")
    result = verify(copy)
    assert (result.faults, result.unchecked, result.captures) == ((), (), 2)


def unchecked(path):
    return " | ".join(note.problem for note in verify(path).unchecked)


def test_a_backup_whose_index_is_ahead_says_what_cannot_be_told_apart(copy, tmp_path):
    head, backup = verify(copy).head, shutil.copytree(copy, tmp_path / "backup")
    for file in commit_files(backup)[2:]:
        file.unlink()
    (backup / "commit.tmp").write_bytes(b"half a commit")
    result = verify(backup)
    (note,) = result.unchecked
    assert (result.ok, len(note.capture_ids)) == (True, 1)
    assert "ends at commit 2, but the archive had reached commit 5" in note.problem
    assert "rolled back" in problems(backup, head=head)
    commit_files(backup)[0].unlink()
    assert "commit 1 is missing" in problems(backup)


def test_a_backup_whose_index_is_torn_or_behind(copy, site, tmp_path):
    earlier, rng = (copy / "index.db").read_bytes(), random.Random(1)
    with Archive(copy) as archive:
        archive.capture(site.add(LONG), FETCH)
    later, backup = (copy / "index.db").read_bytes(), shutil.copytree(copy, tmp_path / "backup")
    (backup / "index.db").write_bytes(earlier)
    assert (problems(backup), "lags behind" in unchecked(backup)) == ("", True)
    for _ in range(40):
        pages = (
            rng.choice([earlier, later, later, later])[at : at + 4096] for at in range(0, len(later), 4096)
        )
        (backup / "index.db").write_bytes(b"".join(pages))
        assert problems(backup) == ""
    (backup / "index.db").write_bytes(later[:5000])
    assert (problems(backup), "copied here" in unchecked(backup)) == ("", True)


def test_a_backup_does_not_excuse_a_rewritten_commit(copy, site, tmp_path):
    other = shutil.copytree(copy, tmp_path / "other")
    for folder in (copy, other):
        with Archive(folder) as archive:
            archive.capture(site.add(FEE), FETCH)
    shutil.copy(commit_files(other)[-1], commit_files(copy)[-1])
    assert "not the commit 6 that the index knows" in problems(shutil.copytree(copy, tmp_path / "backup"))


def test_a_key_in_the_trusted_folder_needs_no_flag(original, tmp_path):
    def trusted(*options):
        result = run("verify", original / "bundle.wacz", "--json", *options, env={"RECORDER_HOME": tmp_path})
        return json.loads(result.stdout)["trusted"]

    assert not trusted()
    (tmp_path / "trusted").mkdir()
    (tmp_path / "trusted/sender.pem").write_text(run("key").stdout)
    assert (trusted(), trusted("--trust", "0" * 64)) == (True, False)


def test_intact_is_not_trusted(copy, site, tmp_path):
    mine = json.loads(run("key", "--json").stdout)
    assert stat.S_IMODE(key_path().stat().st_mode) == 0o600
    colleague = {"RECORDER_KEY": tmp_path / "other.pem", "RECORDER_ACTOR": "second-writer"}
    run("key", "--new", env=colleague)
    run("capture", site.add(FEE), "--mode", "http_fetch", "--archive", copy, env=colleague)
    (tmp_path / "other.pub").write_text(run("key", env=colleague).stdout)
    result = verify(copy)
    assert (result.ok, result.trusted, [signer.trusted for signer in result.signers]) == (
        True,
        False,
        [True, False],
    )
    strict = verify(copy, trust=[mine["fingerprint"]])
    assert (strict.ok, strict.intact) == (False, True)
    assert verify(copy, trust=[mine["fingerprint"], tmp_path / "other.pub"]).trusted
    inside = run(
        "capture",
        site.add(FEE),
        "--mode",
        "http_fetch",
        "--archive",
        copy,
        env={"RECORDER_KEY": copy / "key.pem"},
    )
    assert (inside.returncode, (copy / "key.pem").exists()) == (2, False)


def test_later_format_is_refused_not_misread(copy):
    statement = gzip.decompress(members(commit_files(copy)[-1].read_bytes())[-1]).partition(b"\r\n\r\n")[2][
        :-4
    ]
    later = statement.replace(b'"format":%d' % ARCHIVE_FORMAT, b'"format":9')
    rewrite(commit_files(copy)[-1], -1, statement, later)
    rewrite(
        commit_files(copy)[-1],
        -1,
        hashlib.sha256(statement).hexdigest().encode(),
        hashlib.sha256(later).hexdigest().encode(),
    )
    with Archive(copy) as archive, pytest.raises(StorageError, match="format 9"):
        archive.reindex()


def foreign_record(block, **fields):
    head = {
        "WARC-Type": "response",
        "WARC-Record-ID": "<urn:uuid:1>",
        "WARC-Date": "2020-05-01T10:00:00Z",
        "WARC-Target-URI": "<http://example.org/>",
        "Content-Type": "application/http;msgtype=response",
    }
    head |= {name.replace("_", "-"): value for name, value in fields.items()} | {"Content-Length": len(block)}
    return (
        "".join(["WARC/1.0\r\n", *(f"{name}: {value}\r\n" for name, value in head.items()), "\r\n"]).encode()
        + block
        + b"\r\n\r\n"
    )


CHUNKS = b"5\r\nHello\r\n7;x=1\r\n there.\r\n0\r\n\r\n"
CHUNKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKS


@pytest.mark.parametrize("payload", [CHUNKS, b"Hello there."])
@pytest.mark.parametrize(
    ("label", "spell"),
    [
        ("sha1", base64.b32encode),
        ("SHA-256", base64.b16encode),
        ("sha256", lambda d: base64.b32encode(d).rstrip(b"=")),
        ("md5", base64.b64encode),
    ],
)
def test_other_tools_digests(tmp_path, payload, label, spell):
    digest = f"{label}:{spell(hashlib.new(label.lower().replace('-', ''), payload).digest()).decode()}"
    record = foreign_record(CHUNKED, WARC_Payload_Digest=digest)
    for content, is_sound in (
        (record, True),
        (gzip.compress(record * 2), True),
        (record.replace(b"Hello", b"Jello"), False),
        (record[:-9], False),
    ):
        (tmp_path / "other.warc").write_bytes(content)
        result = verify(tmp_path / "other.warc")
        assert (result.ok, result.trusted) == (is_sound, False)
    assert "trusted signature is required" in problems(tmp_path / "other.warc", trust="0" * 64)


def repack(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        files = {name: old.read(name) for name in old.namelist()}
        change(files)
        for name, data in files.items():
            new.writestr(name, data)
    return target


def with_signature(value):
    def change(files):
        digest = json.loads(files["datapackage-digest.json"])
        digest["signedData"] = value and digest["signedData"] | {"signature": value}
        files["datapackage-digest.json"] = json.dumps(digest)

    return change


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda files: None, "not byte for byte"),
        (with_signature(None), "signature has been removed"),
        (with_signature("Z2FyYmFnZQ=="), "signature is not valid"),
        (lambda files: files.pop("datapackage-digest.json"), "signature has been removed"),
        (lambda files: files.update({"extra": b""}), "was added"),
        (lambda files: files.pop("pages/pages.jsonl"), "listed but missing"),
        (lambda files: files.update({"evidence/report.html": b"Forged"}), "does not match its hash"),
        (lambda files: files.update({"datapackage.json": b"[" * 100_000}), "not a JSON object"),
        (lambda files: files.update({"../outside": b""}), "escapes"),
        (lambda files: files.update({"archive/big.warc": bytes(150_000_000)}), "zip bomb"),
        (lambda files: files.update({f"{n:060000}": b"" for n in range(70)}), "list of files is longer"),
    ],
)
def test_changed_and_hostile_packages(original, tmp_path, change, problem):
    assert problem in problems(repack(original / "bundle.wacz", tmp_path / "changed.wacz", change))


@pytest.mark.parametrize(
    ("others", "lacking"),
    [
        ((), ["indexes/", "pages/pages.jsonl"]),
        (("indexes/index.cdxj",), ["pages/pages.jsonl"]),
        (("indexes/readme.txt", "pages/pages.jsonl"), ["indexes/"]),
        (("indexes/index.cdx.gz", "pages/pages.jsonl"), []),
    ],
)
def test_a_package_is_told_what_it_lacks(tmp_path, others, lacking):
    files = {"archive/a.warc": foreign_record(CHUNKED), **dict.fromkeys(others, b"")}
    listed = [{"path": name, "hash": f"md5:{hashlib.md5(data).hexdigest()}"} for name, data in files.items()]
    with zipfile.ZipFile(tmp_path / "a.wacz", "w") as package:
        for name, data in {**files, "datapackage.json": json.dumps({"resources": listed})}.items():
            package.writestr(name, data)
    result = verify(tmp_path / "a.wacz")
    assert (result.ok, [note.file for note in result.unchecked if "lacks" in note.problem]) == (True, lacking)


@pytest.mark.parametrize(
    ("start", "filler", "problem"),
    [
        (b"WARC/1.1\r\nContent-Length: 99999999999\r\n\r\n", b"\0", "gzip bomb"),
        (b"WARC/1.1\r\nX: ", b"x", "header is longer"),
        (b"", b"\n", "gzip bomb"),
    ],
)
def test_hostile_warcs_are_refused(tmp_path, start, filler, problem):
    (tmp_path / "bomb.warc.gz").write_bytes(gzip.compress(start) + gzip.compress(filler * 10_000_000) * 1000)
    assert problem in problems(tmp_path / "bomb.warc.gz")


@given(st.binary(max_size=300), st.sampled_from([b"", b"WARC/1.1\r\n", b"\x1f\x8b\x08", b"PK\x03\x04"]))
@example(b"SQLite format 3\0", b"")
def test_nonsense_is_a_fault_never_a_crash(tmp_path, data, start):
    (tmp_path / "junk").write_bytes(start + data)
    if (start + data).startswith(b"SQLite format 3\0"):
        with pytest.raises(InputError, match="is a database"):
            verify(tmp_path / "junk")
    else:
        assert not verify(tmp_path / "junk").ok

"""What was stored in each format opens, whole. Every later version must pass this, on the same files."""

import gzip
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import FETCH, ROOT, commit_files, records
from loopback import Reply
from samples import answers_of

from recorder import Archive, verify
from recorder.model.version import ARCHIVE_FORMAT
from recorder.store.commits import read_commit
from recorder.store.entries import KINDS


class Sample(NamedTuple):
    folder: Path
    signer: str
    head: str
    captures: int
    kinds: set[str]


EXPECTED_OF_2 = json.loads((ROOT / "tests/format-2/expected.json").read_text())
KINDS_OF_1 = {
    *("answer", "batch", "batch_end", "capture", "check", "decision", "delivery", "export", "extraction"),
    *("fact", "family", "passage", "reattachment", "review", "source", "timestamp"),
}
SAMPLES = {
    1: Sample(
        ROOT / "tests/format-1",
        "sha256:9df0cf5730d2ef36b30ee0469403aba66c6be4b27c9c1dd08af16b93504d2796",
        "sha256:810e0aa4745769fc90ed3ff4add7400e21758bfa0fce260213298a6cc2818b2a",
        10,
        KINDS_OF_1,
    ),
    2: Sample(
        ROOT / "tests/format-2",
        EXPECTED_OF_2["signer"],
        EXPECTED_OF_2["head"],
        len(EXPECTED_OF_2["answers"]["captures"]),
        KINDS_OF_1 | {"acknowledgement", "erasure", "hold", "label", "note"},
    ),
}


@pytest.fixture(params=SAMPLES)
def about(request):
    return SAMPLES[request.param]


@pytest.fixture
def sample(about, tmp_path):
    with Archive(shutil.copytree(about.folder / "archive", tmp_path / "archive")) as opened:
        yield opened


def only_format(number):
    return pytest.mark.parametrize("about", [number], indirect=True)


def stored_entries(*files):
    return [
        json.loads(body)
        for head, _, body in records(*files)
        if head.get("Recorder-Kind") not in (None, "seal", "rewrite")
    ]


def is_within(stored, read):
    """Later versions may add fields, and never lose one."""
    if isinstance(stored, dict):
        return all(key in read and is_within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(is_within, stored, read))
    return stored == read


def test_it_reindexes_and_verifies(sample, about):
    assert (sample.reindex().captures, sample.reindex().damaged) == (about.captures, ())
    result = sample.verify(
        trust=about.signer, head=about.head, timestamp_roots=[about.folder / "timestamp-root.pem"]
    )
    assert (result.ok, result.faults, len(result.timestamps)) == (True, (), 1)


def test_every_record_reads_back_whole(sample, about):
    entries = stored_entries(*commit_files(sample.path))
    assert {entry["kind"] for entry in entries} == about.kinds
    for entry in entries:
        assert is_within(entry, sample.get(entry[f"{entry['kind']}_id"]).model_dump(mode="json"))
    for summary in sample.list():
        for evidence in sample.get(summary.capture_id).all_evidence():
            assert sample.content(evidence.evidence_id)


@only_format(1)
def test_format_1_answers_as_it_did(sample):
    (hit,) = sample.search("café")
    first, refused, changed = sample.fact_versions("fee")
    assert [version.state for version in (first, changed, refused)] == ["accepted", "pending", "rejected"]
    then = sample.fact("fee", {"audience": "adult"}, at=first.reviews[0].created_at)
    assert (then.status, then.value.text, then.url) == ("fresh", "240 EUR", hit.url)
    assert sample.fact("fee", {"audience": "adult"}).status == "stale"
    assert [change.new for change in sample.diff(hit.url).changes] == ["Adult 260 euros"]
    assert sample.reattach(then.passage_id).state == "changed"
    assert sample.content(then.passage_id).startswith(b"\x89PNG")
    assert {answer.answer_id[:3] for answer in sample.superseded()} == {"ans", "dec"}


@only_format(2)
def test_format_2_answers_as_it_did(sample):
    for _ in range(2):
        assert answers_of(sample, EXPECTED_OF_2["made_at"]) == EXPECTED_OF_2["answers"]
        sample.reindex()


@only_format(ARCHIVE_FORMAT)
def test_the_latest_sample_has_all_that_is_written_today(sample, about):
    assert about.kinds == KINDS.keys() - {"origin"}
    files = commit_files(sample.path)
    heads = [head for head, _, _ in records(*files)]
    profiles = {head["WARC-Profile"].rpartition("/")[2] for head in heads if head["WARC-Type"] == "revisit"}
    assert profiles == {"identical-payload-digest", "server-not-modified", "urn:recorder:difference"}
    patched = [head["WARC-Target-URI"] for head in heads if head.get("Recorder-Base")]
    assert any(uri.startswith("urn:fullPage:") for uri in patched)
    uris = " ".join(head.get("WARC-Target-URI", "") for head in heads)
    for (
        name
    ) in "dom fullPage document state-1-dom state-1-picture pdf text raw-text outline layout trail".split():
        assert f":{name}:" in uris
    rewrites = [rewrite for file in files if (rewrite := read_commit(file).rewrite)]
    assert all(any(getattr(own, part) for own in rewrites) for part in ("erased", "shared", "rebuilt"))
    assert any(entry.get("received") for entry in stored_entries(*files))


def test_the_same_bytes_read_today_raise_no_alert(sample, site):
    compared = 0
    for summary in sample.list():
        capture = sample.get(summary.capture_id)
        served = capture.evidence.get("http_fetch")
        is_page = served and served.media_type == "text/html" and not capture.documents
        if capture.outcome == "complete" and is_page:
            today = sample.capture(site.add(Reply(sample.content(served.evidence_id))), FETCH)
            assert not sample.diff(capture.id, today.id).changes
            compared += 1
    assert compared


def test_it_can_be_added_to(sample, about, site):
    sample.capture(site.add("<p>A later page."), FETCH)
    assert sample.verify(head=about.head).ok


def test_its_exports_open(about, tmp_path):
    assert all(
        verify(about.folder / name, trust=about.signer).ok for name in ("bundle.warc.gz", "bundle.wacz")
    )
    assert "origin" in {entry["kind"] for entry in stored_entries(about.folder / "bundle.warc.gz")}
    (file := tmp_path / "dataset.db").write_bytes(
        gzip.decompress((about.folder / "dataset.db.gz").read_bytes())
    )
    with Archive(file) as dataset:
        (hit,) = dataset.search("café")
        assert dataset.content(hit.capture_id).startswith(b"\x89PNG")

"""What was stored in format 1 opens, whole. Every later version must pass this, on the same files."""

import gzip
import json
import shutil

import pytest
from helpers import FETCH, ROOT, commit_files, records

from recorder import Archive, verify

SAMPLE = ROOT / "tests/format-1"
SIGNER = "sha256:9df0cf5730d2ef36b30ee0469403aba66c6be4b27c9c1dd08af16b93504d2796"
HEAD = "sha256:810e0aa4745769fc90ed3ff4add7400e21758bfa0fce260213298a6cc2818b2a"
KINDS = (
    "answer batch batch_end capture check decision delivery export extraction fact family passage "
    "reattachment review source timestamp"
).split()


@pytest.fixture
def sample(tmp_path):
    with Archive(shutil.copytree(SAMPLE / "archive", tmp_path / "archive")) as opened:
        yield opened


def stored_entries(*files):
    return [
        json.loads(body)
        for head, _, body in records(*files)
        if head.get("Recorder-Kind") not in (None, "seal")
    ]


def is_within(stored, read):
    """Later versions may add fields, and never lose one."""
    if isinstance(stored, dict):
        return all(key in read and is_within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(is_within, stored, read))
    return stored == read


def test_it_reindexes_and_verifies(sample):
    assert (sample.reindex().captures, sample.reindex().damaged) == (10, ())
    result = sample.verify(trust=SIGNER, head=HEAD, timestamp_roots=[SAMPLE / "timestamp-root.pem"])
    assert (result.ok, result.faults, len(result.timestamps)) == (True, (), 1)


def test_every_record_reads_back_whole(sample):
    entries = stored_entries(*commit_files(sample.path))
    assert sorted({entry["kind"] for entry in entries}) == KINDS
    for entry in entries:
        assert is_within(entry, sample.get(entry[f"{entry['kind']}_id"]).model_dump(mode="json"))
    for summary in sample.list():
        for evidence in sample.get(summary.capture_id).all_evidence():
            assert sample.content(evidence.evidence_id)


def test_it_answers_as_it_did(sample):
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


def test_it_can_be_added_to(sample, site):
    sample.capture(site.add("<p>A later page."), FETCH)
    assert sample.verify(head=HEAD).ok


def test_its_exports_open(tmp_path):
    assert all(verify(SAMPLE / name, trust=SIGNER).ok for name in ("bundle.warc.gz", "bundle.wacz"))
    assert "origin" in {entry["kind"] for entry in stored_entries(SAMPLE / "bundle.warc.gz")}
    (file := tmp_path / "dataset.db").write_bytes(gzip.decompress((SAMPLE / "dataset.db.gz").read_bytes()))
    with Archive(file) as dataset:
        (hit,) = dataset.search("café")
        assert dataset.content(hit.capture_id).startswith(b"\x89PNG")

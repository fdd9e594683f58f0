"""An upgrade raises no alert and breaks no quote, and still lets no edit through.

`format-1/texts.json` has a page and a PDF, with the texts and outlines that version 0.1.0 stored of them.
"""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from helpers import ROOT, page_of
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply

from recorder.anchors.earlier import as_version_1, relocated
from recorder.history.pages import PageHistory
from recorder.model.text import Extracted, Outline
from recorder.text.outline import read_outline
from recorder.text.stored import text_records
from recorder.watch.timeline import timeline_entry

SAMPLES = json.loads((ROOT / "tests/format-1/texts.json").read_text())
SECRET = "sk9Xq2Lm8Zr4Tw7Vb3Nc"
QUOTES = {
    "page": [
        "deposit of 40 euros", "Sweep it daily.", "Cooking", "Music", "EUR 250¹ for", "Hot food",
        "Zone Corn only", "in all cases", "trade for 7 days", f"api_key={SECRET} before",
        "Stall S1", "Appeal within 28 days.",
    ],
    "pdf": ["fee is 310 euros", "inner harbour", "late fee is 20 euros", "Page 2"],
}  # fmt: skip
RULES = {"page": {"row": "Music", "column": "Fee"}, "pdf": {"pattern": r"late fee is (\d+ euros)"}}


@contextmanager
def as_released(sample):
    """Captures made meanwhile get the texts that the released extractor made."""

    def records(extracted, evidence_id, mode, *others):
        stored = sample["texts"][mode]
        blocks = Outline(read_outline(stored["outline"].encode()))
        return text_records(
            Extracted(stored["text"], blocks, language=extracted.language), evidence_id, mode, *others
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("recorder.text.EXTRACTOR_VERSION", 1)
        patch.setattr("recorder.capture.evidence.assembly.POLICY_VERSION", 1)
        for module in ("served", "rendered"):
            patch.setattr(f"recorder.capture.evidence.{module}.text_records", records)
        yield


def watched_before_the_upgrade(archive, site, name):
    sample = SAMPLES[name]

    def serve(*edits):
        body = "\n".join(sample["served"])
        for old, new in edits:
            assert old in body
            body = body.replace(old, new)
        site.add(Reply(body, sample["type"]), f"/{name}")

    def look(*edits):
        serve(*edits)
        return archive.recrawl(name, force=True)[0]

    archive.add_source(name, f"{site.origin}/{name}", render=name == "page")
    archive.define_fact(f"{name}_fee", "money", rules=[{"source": name} | RULES[name]])
    with as_released(sample):
        first = look().new_capture_id
    for fact in archive.fact_versions(pending=True):
        archive.review_fact(fact.id, True, "Read it", "Reviewer")
    passages = {quote: archive.cite(first, quote).passage_id for quote in QUOTES[name]}

    def broken():
        return [quote for quote, passage_id in passages.items() if not archive.reattach(passage_id).holds]

    return SimpleNamespace(first=first, look=look, passages=passages, broken=broken)


def differences(diff):
    return {(change.old, change.new) for change in diff.changes}


@pytest.mark.browser
def test_a_rendered_page_is_unchanged_until_it_is_edited(archive, site):
    page = watched_before_the_upgrade(archive, site, "page")
    report = page.look(("<title>", "<!-- built again --><title>"))
    text = archive.text(report.new_capture_id)
    assert all(words in text for words in ("c. pay", "[image: Yes]", "[x] Alcohol", "x/2", "214 partners"))
    assert all(words in text for words in ("Stall S3", "An appeal is free"))
    assert (report.result, report.alert, page.broken()) == ("unchanged", None, [])
    assert ([fact.change for fact in report.facts], archive.fact("page_fee").status) == (
        ["unchanged"],
        "fresh",
    )
    assert archive.diff(page.first, report.new_capture_id).content_changed is False
    history = PageHistory(archive._catalogue.store, report.url)
    assert timeline_entry(archive._catalogue, history, history.latest()).result == "unchanged"
    claim = {"text": "Sweep it daily.", "passage_ids": [page.passages["Sweep it daily."]]}
    assert archive.check({"claims": [claim]}).claims[0].support_status == "supported"

    report = page.look(
        ("alt='Yes'", "alt='No'"),
        ("zone 4", "zone 5"),
        ("checkbox checked", "checkbox"),
        ("<mfrac><mi>x</mi><mn>2</mn></mfrac>", "<msup><mi>x</mi><mn>2</mn></msup>"),
        ("28 days", "14 days"),
        ("<p>An appeal is free of charge.</p>", ""),
        ("'reserved'", "'revoked'"),
        ("start=3", "start=4"),
        ("for 7 days", "for 9 days"),
        ("<h2>Duties", "<p>This notice is withdrawn.</p><h2>Duties"),
    )
    diff = archive.diff(page.first, report.new_capture_id)
    assert differences(diff) == {
        ("[image: Icon 5] Cooking [image: Yes] 12 euros", "[image: Icon 5] Cooking [image: No] 12 euros"),
        ("[image: Map of zone 4]", "[image: Map of zone 5]"),
        ("[x] Hot food [ ] Alcohol", "[ ] Hot food [ ] Alcohol"),
        ("The rebate is x/2 in all cases.", "The rebate is x² in all cases."),
        ("Appeal within 28 days.", "Appeal within 14 days."),
        ("An appeal is free of charge.", None),
        ("Stall S3 reserved", "Stall S3 revoked"),
        ("c. pay the deposit of 40 euros", "d. pay the deposit of 40 euros"),
        ("d. Keep the pitch clean.", "e. Keep the pitch clean."),
        tuple(f"Get /form?api_key=[redacted] before you trade for {days} days." for days in (7, 9)),
        (None, "This notice is withdrawn."),
    }
    reattached = {quote: archive.reattach(passage_id) for quote, passage_id in page.passages.items()}
    assert [quote for quote, found in reattached.items() if found.state == "changed"] == [
        "Cooking", "Hot food", "in all cases", "trade for 7 days", f"api_key={SECRET} before",
        "Appeal within 28 days.",
    ]  # fmt: skip
    assert SECRET not in "".join(found.model_dump_json() for found in (diff, *reattached.values()))


@pytest.mark.parametrize("is_reextracted", [False, True])
def test_a_document_is_read_again_and_so_compared_in_full(archive, site, is_reextracted):
    pdf = watched_before_the_upgrade(archive, site, "pdf")
    assert not is_reextracted or archive.reextract()
    report = pdf.look(("%%EOF", "%%EOF\n%saved again"))
    assert (report.result, pdf.broken(), [fact.change for fact in report.facts]) == (
        "unchanged",
        [],
        ["unchanged"],
    )
    report = pdf.look(("28 days", "14 days"))
    assert differences(archive.diff(pdf.first, report.new_capture_id)) == {
        ("Appeals take 28 days.", "Appeals take 14 days.")
    }
    assert (archive.reattach(pdf.passages["Page 2"]).holds, archive.fact("pdf_fee").status) == (True, "fresh")
    pdf.look(("is 20 euros", "is 90 euros"))
    assert ("late fee is 20 euros" in pdf.broken(), archive.fact("pdf_fee").status) == (True, "stale")


def test_served_html_cut_down_to_version_1_is_what_version_1_read():
    sample = SAMPLES["page"]
    page = page_of("\n".join(sample["served"]))
    assert (
        as_version_1(page, page_of(""), ()).page.text.split() == sample["texts"]["http_fetch"]["text"].split()
    )


@given(st.lists(st.sampled_from(["fee", "due", "10", "pay-able"]), min_size=1, max_size=30), st.data())
def test_a_span_keeps_its_own_copy_when_the_lines_are_broken_otherwise(words, data):
    source, target = page_of(" ".join(words)), page_of("<p>".join(words))
    number = data.draw(st.integers(0, len(words) - 1))
    span = target.blocks[number][:2]
    assert relocated(source, span, target) == span

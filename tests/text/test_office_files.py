"""Office files as evidence: however they are served, and whatever is wrong with them."""

import io
import random
import zipfile

import pytest
from loopback import Reply
from office_files import docx, ods, odt, open_row, packed, paragraph, run, xlsx

from recorder.capture.evidence import served
from recorder.model.errors import InputError
from recorder.text import limits
from recorder.text.documents.office import package
from recorder.text.documents.office.formats import COMPOUND_FILE
from recorder.text.served import extract_served

TENDER = paragraph("Bids close on 12 March at noon.")
FILES = [
    docx(TENDER),
    odt("<text:p>Bids close on 12 March at noon.</text:p>"),
    xlsx({"Dates": [["Bids close on 12 March at noon."]]}),
    ods({"Dates": [["Bids close on 12 March at noon."]]}),
]
BINARY = "application/octet-stream"


def capture(archive, site, data, label=BINARY, path=None):
    return archive.capture(site.add(Reply(data, label), path), ["http_fetch"])


def with_part(data, name, change):
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        parts = {each: file.read(each) for each in file.namelist()}
    return packed({**parts, name: change(parts[name])})


@pytest.mark.parametrize("label", [BINARY, "application/zip", "application/msword", "text/html", "text/csv"])
def test_the_label_does_not_matter(shared, site, label):
    for data in FILES:
        made = shared.capture(site.add(Reply(data, label)), ["http_fetch"])
        assert made.outcome == "complete", made.reasons
        assert shared.cite(made.capture_id, "close on 12 March").holds
        assert made.capture_id in [hit.capture_id for hit in shared.search("bids", limit=100)]


def test_another_zip_file_has_no_text():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as stored:
        stored.writestr("tender.docx", FILES[0])
    assert extract_served(file.getvalue(), (), "") is None


def test_a_deleted_sentence_is_quoted_as_hidden(shared, site):
    made = capture(shared, site, docx(TENDER + paragraph(f"<w:del>{run('Late bids count.')}</w:del>")))
    assert shared.cite(made.capture_id, "Late bids count.").attachments["http_fetch"].visibility == "hidden"
    assert shared.cite(made.capture_id, "Bids close").attachments["http_fetch"].visibility != "hidden"


@pytest.mark.parametrize("had_text", [True, False])
def test_only_content_is_a_change_even_since_a_capture_without_text(shared, site, monkeypatch, had_text):
    path = f"/tender-{had_text}"
    with monkeypatch.context() as patch:
        if not had_text:
            patch.setattr(served, "extract_served", lambda *_: None)
        first = capture(shared, site, docx(TENDER), path=path)
    later = [docx(TENDER), docx(TENDER, author="Web team"), docx(TENDER.replace("12", "19"))]
    diffs = [
        shared.diff(first.capture_id, capture(shared, site, data, path=path).capture_id) for data in later
    ]
    assert [diff.content_changed for diff in diffs] == [False, False, True]


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (COMPOUND_FILE + "EncryptedPackage\0".encode("utf-16-le"), "password"),
        (odt("", more={"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}), "password"),
        (COMPOUND_FILE + "WordDocument\0".encode("utf-16-le"), "old binary format"),
        (COMPOUND_FILE + "Workbook\0".encode("utf-16-le"), "old binary format"),
    ],
    ids=["docx", "odt", "doc", "xls"],
)
def test_a_sound_file_that_is_not_read_says_why_and_is_compared_by_its_bytes(shared, site, data, why):
    first, second = (capture(shared, site, body, path=f"/{len(data)}") for body in (data, data + b" "))
    assert why in first.evidence["http_fetch"].text.note
    assert shared.diff(first.capture_id, second.capture_id).content_changed


ENTITIES = '<!DOCTYPE d [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><d>&b;</d>'
ENDLESS = open_row(
    ['<table:table-cell table:number-columns-repeated="99999"><text:p>x</text:p></table:table-cell>'],
    'table:number-rows-repeated="999999999"',
)


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: FILES[0][:-200], "damaged or cut short"),
        (lambda: docx("<w:p>"), "damaged or cut short"),
        (lambda: docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "damaged or cut short"),
        (lambda: with_part(FILES[0], "word/document.xml", lambda _: ENTITIES), "entities"),
        (lambda: with_part(FILES[0], "word/document.xml", lambda _: ENTITIES.encode("utf-16")), "entities"),
        (lambda: docx(" " * 3_000_000), "unpacks to more than"),
        (lambda: docx("<w:p/>" * 60_000), "tags and attributes"),
        (lambda: xlsx({"A": f"<row>{'<c/>' * 90_000}</row>"}), "tags and attributes"),
        (lambda: ods({"A": ENDLESS}), "more than 20,000 paragraphs"),
        (lambda: xlsx({"A": [['<c t="s"><v>0</v></c>'] * 40]}, strings=["x" * 1_000_000]), "longer than"),
    ],
)
def test_a_broken_or_oversized_file_keeps_its_bytes(shared, site, monkeypatch, make, why):
    monkeypatch.setattr(package, "MAX_XML_BYTES", 2_000_000)
    monkeypatch.setattr(package, "MAX_HELD_MARKUP", 50_000)
    monkeypatch.setattr(limits, "MAX_BLOCKS", 20_000)
    made = capture(shared, site, data := make())
    assert made.outcome == "partial" and why in " ".join(made.reasons)
    assert made.evidence["http_fetch"].parts[0].size == len(data)


def test_reading_stops_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(package, "MAX_CPU_SECONDS", -1)
    with pytest.raises(InputError, match="seconds"):
        extract_served(FILES[3], (), "")


def test_a_sheet_longer_than_what_may_be_held_is_still_read(monkeypatch):
    monkeypatch.setattr(package, "MAX_HELD_MARKUP", 30_000)
    assert extract_served(xlsx({"A": [[n, n] for n in range(6000)]}), (), "").text.endswith("5999\n5999")


def test_damage_anywhere_gives_text_or_a_plain_error():
    chance, outcomes = random.Random(5), set()
    for _ in range(600):
        data = bytearray(chance.choice(FILES))
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(4, len(data))] = chance.randrange(256)
        try:
            found = extract_served(bytes(data), (), "")
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("no text" if not (found and found.text) else "Bids close" in found.text)
    assert {True, "refused"} <= outcomes and False not in outcomes


def lease(deposit="Kept apart.", law="Under the Rent Act.", start=1):
    """A numbered clause with a footnote and an endnote."""
    level = f'<w:lvl w:ilvl="0"><w:start w:val="{start}"/><w:lvlText w:val="%1."/></w:lvl>'
    marks = '<w:r><w:footnoteReference w:id="1"/></w:r>' + run(" a flat.")
    marks += '<w:r><w:endnoteReference w:id="1"/></w:r>'
    notes = {
        f"{kind}s": f'<w:{kind} w:id="1">{paragraph(f"<w:r><w:{kind}Ref/></w:r>{run(words)}")}</w:{kind}>'
        for kind, words in (("footnote", deposit), ("endnote", law))
    }
    return docx(
        paragraph(run("The deposit is EUR 400") + marks, '<w:numPr><w:numId w:val="1"/></w:numPr>') + TENDER,
        numbering=f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
        **notes,
    )


@pytest.mark.parametrize("edit", [{"deposit": "Never returned."}, {"law": "For now."}, {"start": 4}])
def test_a_clause_stands_with_its_number_and_its_notes(shared, site, edit):
    path = f"/lease-{next(iter(edit))}"
    first = capture(shared, site, lease(), path=path)
    passage = shared.cite(first.capture_id, "The deposit is EUR 400 a flat.")
    second = capture(shared, site, lease(**edit), path=path)
    assert shared.diff(first.capture_id, second.capture_id).content_changed
    if "start" not in edit:
        assert shared.reattach(passage.passage_id, second.capture_id).state == "context_changed"

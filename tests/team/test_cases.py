"""Cases, notes and holds."""

import pytest
from loopback import Reply

from recorder import InputError, NotFoundError

FETCH = ["http_fetch"]


@pytest.fixture
def two(site, archive):
    urls = [site.add(Reply(f"<p>The fee is {fee} euros.</p>".encode())) for fee in (310, 340)]
    return [
        archive.capture(url, FETCH, case=case).id for url, case in zip(urls, ["first", None], strict=True)
    ]


def test_selections_follow_labels(archive, two, tmp_path):
    assert len(archive.label(two, case="audit")) == 2
    assert archive.label(two, case="audit") == archive.label(two[0], case="first") == []
    archive.reindex()
    assert len(archive.list(case="audit")) == len(archive.search("fee", case="audit")) == 2
    assert archive.export([], tmp_path / "first.csv", case="first").capture_ids == (two[0],)
    assert archive.cases(two[0]) == archive.cases() == ["audit", "first"]
    assert archive.verify().ok


def test_a_label_for_an_unknown_capture_labels_none(archive, two):
    with pytest.raises(NotFoundError):
        archive.label([two[1], "cap_0000000000"], case="audit")
    for ids, case in (([], "audit"), (two, " ")):
        with pytest.raises(InputError):
            archive.label(ids, case=case)
    assert archive.cases() == ["first"]


def test_a_source_brings_its_earlier_and_later_captures_into_its_case(site, archive):
    url = site.add(Reply(b"<p>The fee is 310 euros.</p>"), "/watched")
    archive.add_source("permits", url, render=False)
    archive.recrawl()
    archive.add_source("permits", url, render=False, case="audit")
    site.add(Reply(b"<p>The fee is 340 euros.</p>"), "/watched")
    archive.recrawl(force=True)
    assert len(archive.list(case="audit")) == 2


def test_notes_are_found_from_their_subject_and_its_capture(archive, two):
    passage = archive.cite(two[0], "310 euros")
    first = archive.note(two[0], "See https://example.org/?access_token=abcdef0123456789abcdef")
    second = archive.note(passage.id, "Compare circular 12")
    assert "abcdef0123456789" not in first.text
    assert archive.notes(two[0]) == [first, second] and archive.notes(passage.id) == [second]
    assert archive.notes(two[1]) == []
    for subject, text in ((two[0], ""), (two[0], "x" * 20_001), (archive.hold("first", "Appeal").id, "Why?")):
        with pytest.raises(InputError):
            archive.note(subject, text)


def test_a_hold_lasts_until_it_is_released(archive, two, capsys):
    held = archive.hold("first", reason="Pending appeal")
    assert archive.holds() == [held] and not capsys.readouterr().err
    archive.hold("first", reason="Appeal ended", release=True)
    assert archive.holds() == []
    with pytest.raises(NotFoundError, match="not held"):
        archive.hold("first", reason="Again", release=True)
    archive.hold("frist", reason="Mistyped")
    assert "nothing is in the case 'frist'" in capsys.readouterr().err

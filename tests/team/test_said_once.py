"""A person is told each thing once, and in the words that they chose."""

import pytest
from helpers import FETCH, run
from loopback import html

from recorder import Archive, NotFoundError
from recorder.model.advice import addressing_an_agent


def permits(heading, fee=310):
    return html(f"<main><h1>{heading}</h1><p>The annual fee is {fee} euros.</p></main>")


def lost_quotes(archive):
    return [item.subject_id for item in archive.inbox() if item.kind == "quote"]


def test_citing_afresh_takes_the_old_quote_off_the_inbox_unless_an_agent_does_it(archive, site):
    url = site.add(permits("Residents"), "/afresh")
    old = archive.cite(archive.capture(url, FETCH).id, "310 euros")
    site.add(permits("Visitors"), "/afresh")
    archive.capture(url, FETCH)
    with addressing_an_agent():
        archive.cite(old.id)
    assert lost_quotes(archive) == [old.id]
    new = archive.cite(old.id)
    archive.capture(url, FETCH)
    assert lost_quotes(archive) == [] and not archive.reattach(old.id).holds
    site.add(permits("Visitors", 340), "/afresh")
    archive.capture(url, FETCH)
    assert new.id in lost_quotes(archive)


def test_a_source_keeps_its_name_and_words_quoted_twice_are_told_once(archive, site):
    url = site.add(permits("Residents"), "/named")
    archive.add_source("Straßen-Permits", url, render=False)
    assert [item.title for item in archive.inbox()] == ["Straßen-Permits"]
    archive.recrawl()
    archive.cite_many(url, ["310 euros", "310 euros"])
    site.add(permits("Residents", 340), "/named")
    (report,) = archive.recrawl(force=True)
    assert report.alert.count("Quote no longer holds") == 1


@pytest.mark.parametrize("options", [(), ("--yes",)])
def test_erasing_warns_once(archive, site, options):
    url = site.add(permits("Residents"))
    first, _ = archive.capture(url, FETCH), archive.capture(url, FETCH)
    result = run("erase", first.id, "--reason", "Asked", "--archive", archive.path, *options, input="y\n")
    assert result.returncode == 0 and result.stderr.count("Other captures of these pages stay") == 1


def test_the_passage_of_a_fact_from_a_bundle_is_no_lost_quote(archive, site, tmp_path):
    archive.add_source("permits", site.add(permits("Fees"), "/sent"), render=False)
    archive.define_fact("fee", "money", rules=[{"source": "permits", "pattern": r"\d+ euros"}])
    (first,) = archive.recrawl()
    quoted = archive.cite(first.new_capture_id, "annual fee")
    site.add(permits("Fees", 340), "/sent")
    archive.recrawl(force=True)
    archive.export(output=tmp_path / "sent.wacz")
    with Archive(tmp_path / "received") as received:
        received.import_archive(tmp_path / "sent.wacz")
        assert lost_quotes(received) == lost_quotes(archive) == [quoted.id]
    for typed, advice in (("chk_", "one digit"), ("chk_...", "one digit"), (first.id, "found a change")):
        with pytest.raises(NotFoundError, match=advice):
            archive.acknowledge(typed)

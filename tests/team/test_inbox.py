"""What the inbox lists, and how far an acknowledgement reaches."""

from datetime import UTC, datetime, timedelta

import pytest
from helpers import FETCH, commit_files, everything_in, json_lines, run
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply, html

from recorder import Archive
from recorder.model.errors import NotFoundError
from recorder.quoting.losses import Losses

LATER = datetime.now(UTC) + timedelta(days=5)


def fee(amount):
    return html(f"<main><h1>Permits</h1><p>The annual fee is {amount} euros.</p><p>Apply in May.</p></main>")


def kinds(archive, now=None):
    return [item.kind for item in archive.inbox(now)]


def sign_off(archive, now=None):
    for item in archive.inbox(now):
        archive.acknowledge(item.id)


@pytest.fixture
def show(archive, site):
    """Watches a page that says 310 euros. Call it to serve something else and check again."""
    archive.add_source("permits", site.add(fee(310), "/fee"), render=False)
    archive.recrawl()

    def check(reply):
        site.add(reply, "/fee")
        archive.recrawl(force=True)

    check.url = archive.sources()[0].settings.urls[0]
    return check


def test_each_change_waits_until_it_is_acknowledged(archive, show):
    assert run("inbox", "--archive", archive.path).returncode == 0
    for amount in (340, 340, 360):
        show(fee(amount))
    result = run("inbox", "--json", "--archive", archive.path)
    newer, older = json_lines(result)
    assert result.returncode == 1 and "360" in newer["details"]
    assert older["id"] in run("inbox", "--archive", archive.path).stdout
    record = archive.acknowledge(older["id"][:12], "See https://example.org/?access_token=Zq81hunter2secret")
    assert archive.acknowledge(older["id"]) == record
    assert b"Zq81hunter2secret" not in everything_in(archive.path)
    archive.reindex()
    assert [item.id for item in archive.inbox()] == [newer["id"]]
    for unknown in ("", "chk_", "chk_zz", "cap_00"):
        with pytest.raises(NotFoundError):
            archive.acknowledge(unknown)


@settings(max_examples=4)
@given(st.lists(st.sampled_from([310, 340]), min_size=4, max_size=6), st.booleans())
def test_a_lost_quote_and_its_answer_come_back_only_when_lost_anew(
    tmp_path_factory, site, amounts, is_watched
):
    with Archive(tmp_path_factory.mktemp("quotes")) as archive:
        url = site.add(fee(310), "/quoted")
        if is_watched:
            archive.add_source("permits", url, render=False)
        look = (lambda: archive.recrawl(force=True)) if is_watched else (lambda: archive.capture(url, FETCH))
        look()
        passage = archive.cite(url, "The annual fee is 310 euros.")
        archive.check({"claims": [{"text": passage.exact, "passage_ids": [passage.id]}] * 2})
        for before, amount in zip([310, *amounts], amounts, strict=False):
            site.add(fee(amount), "/quoted")
            look()
            listed = [kind for kind in kinds(archive) if kind != "change"]
            assert listed == (["quote", "stale_answer"] if (before, amount) == (310, 340) else [])
            sign_off(archive)
            assert bool(archive.superseded()) == (amount == 340)


def test_a_quote_that_came_back_and_went_while_nobody_looked_is_listed_again(archive, show):
    archive.cite(show.url, "310 euros")
    show(fee(340))
    sign_off(archive)
    show(fee(310))
    show(fee(340))
    assert kinds(archive) == ["change", "change", "quote"]
    archive.retire_source("permits")
    assert kinds(archive, LATER) == []


def test_sources_that_fail_are_overdue_or_were_never_checked(archive, show, site):
    archive.add_source("hours", site.add("<p>Open at nine."), render=False)
    assert kinds(archive) == ["never_checked"]
    archive.retire_source("hours")
    show(Reply("No", status=403))
    assert kinds(archive) == ["failing_source"]
    sign_off(archive)
    show(Reply("No", status=403))
    assert kinds(archive) == [] and kinds(archive, LATER) == ["overdue_source"]
    sign_off(archive, LATER)
    assert kinds(archive, LATER) == []
    show(fee(310))
    assert kinds(archive) == [] and kinds(archive, LATER) == ["overdue_source"]
    show(Reply("No", status=403))
    assert kinds(archive) == ["failing_source"]


def test_acknowledging_a_fact_neither_accepts_nor_serves_it(archive, show):
    archive.define_fact("fee", "money", rules=[{"source": "permits", "heading": "Permits"}])
    (item,) = archive.inbox()
    archive.acknowledge(item.id)
    assert item.kind == "pending_fact" and archive.fact("fee").value is None
    archive.review_fact(item.subject_id, True, "As on the page")
    assert kinds(archive) == [] and kinds(archive, LATER) == ["withheld_fact", "overdue_source"]
    for _ in range(2):
        show(Reply("No", status=403))
        assert kinds(archive) == ["withheld_fact", "failing_source"]
        sign_off(archive)
        show(Reply("No", status=403))
        assert kinds(archive) == [] and archive.fact("fee").value is None
        show(fee(310))
    show(fee(340))
    assert kinds(archive) == ["change", "pending_fact"]


def test_damage_is_listed(archive, show):
    archive.capture(show.url, FETCH)
    archive.capture(show.url, FETCH)
    commit_files(archive.path)[-2].unlink()
    archive.reindex()
    assert kinds(archive) == ["damage"]
    sign_off(archive)
    assert kinds(archive) == []


def test_losses_read_from_the_index_agree_with_the_tracker(archive, show):
    passages = [archive.cite(show.url, words) for words in ("310 euros", "Apply in May", "Permits")]
    gone, other = Reply("Gone", status=404), html("<main><h1>Licences</h1><p>Apply in May.</p></main>")
    for reply in (fee(340), fee(340), Reply("No", status=403), other, fee(310), gone):
        show(reply)
        losses = Losses(archive._tracker)
        for passage in passages:
            status, loss = archive._tracker.status(passage), losses.of(passage.id)
            assert losses.reason(passage.id) == status.loss
            if loss:
                assert loss.quote.state == status.state
                assert loss.quote.capture_id == status.decided_in.capture_id


def test_what_rested_on_erased_evidence_is_listed(archive, show):
    rules = [{"source": "permits", "heading": "Permits"}]
    archive.define_fact("fee", "money", rules=rules)
    archive.review_fact(archive.fact_versions()[0].id, True, "As on the page")
    archive.check({"claims": [{"text": "The fee is 310 euros.", "fact_ids": [archive.fact("fee").fact_id]}]})
    archive.erase([show.url], reason="Request 17")
    assert kinds(archive) == ["withheld_fact", "stale_answer", "never_checked"]
    sign_off(archive)
    assert kinds(archive) == []

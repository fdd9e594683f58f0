"""Which captures belong to a page, which of them show it, and their order."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from helpers import FETCH, foreign_warc, make_pdf
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply, html, raw, redirect

from recorder import NotFoundError
from recorder.history.observations import newest_first
from recorder.history.shows import Shows, classify
from recorder.model.urls import page_address


def fee(amount, heading="Residents"):
    return html(f"<h1>{heading}</h1><p>The annual fee is {amount} euros.</p>")


def quote(archive, url):
    return archive.cite(archive.capture(url, FETCH).id, "The annual fee is 240 euros.")


def is_supported(archive, passage):
    answer = archive.check({"claims": [{"text": passage.exact, "passage_ids": [passage.id]}]})
    return answer.claims[0].support_status == "supported"


def watch_fee(archive, url):
    archive.add_source("permits", url, render=False)
    archive.define_fact(
        "fee", "money", consequence="low", rules=[{"source": "permits", "pattern": r"\d+ euros"}]
    )
    archive.recrawl()
    served = archive.fact("fee")
    assert served.status == "fresh"
    return served


@given(st.sampled_from(["complete", "partial", "blocked", "failed"]), st.integers(0, 999), st.booleans())
def test_only_a_complete_success_or_a_complete_notice_of_removal_is_a_version(outcome, status, has_content):
    showing = classify(outcome, status, has_content, "why")
    is_page = outcome == "complete" and status // 100 == 2 and has_content
    assert (showing.shows is Shows.PAGE) == is_page
    assert showing.is_version == (is_page or (outcome == "complete" and status in (404, 410)))
    assert showing.is_version != bool(showing.reason)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(10, 99))))
def test_a_list_keeps_the_order_of_each_pages_commits_whatever_the_clock_said(captures):
    rows = [
        {"position": position, "page": page, "captured_at": str(time), "imported_from": None}
        for position, (page, time) in enumerate(captures)
    ]
    listed = newest_first(rows)
    for page in "ab":
        assert [row for row in listed if row["page"] == page] == [
            row for row in rows[::-1] if row["page"] == page
        ]


def test_a_redirected_page_is_found_by_either_address(archive, site, tmp_path):
    new = site.add(fee(240))
    old = site.add(redirect(new, 301))
    capture = archive.capture(old, FETCH)
    for number, url in enumerate((old, new, f"{new}#fees", f"{new}*")):
        assert [summary.capture_id for summary in archive.list(url=url)] == [capture.id]
        assert [hit.capture_id for hit in archive.search("annual fee", url=url)] == [capture.id]
        assert archive.export(url=url, output=tmp_path / f"{number}.csv").capture_ids == (capture.id,)
    assert archive.get(new).id == archive.as_of(new, datetime.now(UTC)).capture.id == capture.id


@pytest.mark.parametrize("quoted_at", ["old", "new"])
def test_a_quote_follows_its_page_through_a_redirect(archive, site, quoted_at):
    urls = {"new": site.add(fee(240), "/moved-here")}
    urls["old"] = site.add(redirect(urls["new"]))
    passage = quote(archive, urls.pop(quoted_at))
    site.add(fee(260), "/moved-here")
    archive.capture(*urls.values(), FETCH)
    assert archive.reattach(passage.id).state == "changed"
    assert not is_supported(archive, passage)


def test_the_page_that_an_address_used_to_lead_to_says_nothing_of_it(archive, site, clock):
    last_year, this_year = site.add(fee(240)), site.add(fee(260))
    latest = site.add(redirect(last_year), "/latest")
    verified_at = watch_fee(archive, latest).verified_at
    clock.error = timedelta(hours=1)
    archive.capture(last_year, FETCH)
    assert archive.fact("fee").verified_at == verified_at
    site.add(redirect(this_year), "/latest")
    archive.capture(latest, FETCH)
    archive.capture(last_year, FETCH)
    assert archive.fact("fee").status == "stale"


def test_a_partial_capture_can_show_an_edit_but_not_an_absence(archive, site):
    def cut_after(words):
        body = f"<h1>Residents</h1><p>{words}</p>".encode()
        return raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 9999\r\n\r\n" + body)

    url = site.add(fee(240), "/cut")
    passage = archive.get(watch_fee(archive, url).passage_id)
    for words, state in (("", None), ("The annual fee is 260 euros.", "changed")):
        site.add(cut_after(words), "/cut")
        assert archive.capture(url, FETCH, limits={"retries": 0}).outcome == "partial"
        assert archive.reattach(passage.id).state == state
        assert (archive.fact("fee").status == "fresh") == (state is None)
        assert bool(archive.search("240", current=True)) == (state is None)


def test_what_a_recrawl_refuses_is_no_version_anywhere(archive, site):
    url = site.add(Reply(make_pdf([(700, "The annual fee is 240 euros.")]), "application/pdf"), "/schedule")
    archive.add_source("schedule", url, preferred_format="pdf", render=False)
    (first,) = archive.recrawl()
    passage = archive.cite(url, "240 euros")
    site.add("<p>We are updating our site.", "/schedule")
    assert archive.recrawl(force=True)[0].result == archive.diff(url).verdict == "could_not_check"
    assert archive.reattach(passage.id).state is None
    assert archive.as_of(url, datetime.now(UTC)).capture.id == first.new_capture_id


def test_an_import_counts_only_for_the_time_before_our_own_captures(archive, site, tmp_path):
    url, now = site.add(fee(260)), datetime.now(UTC)
    ids = {}
    for name, days in (("earlier", -400), ("later", 400)):
        file = foreign_warc(tmp_path / f"{name}.warc", url, fee(240).body, now + timedelta(days=days))
        (ids[name],) = archive.import_archive(file).capture_ids
    own = archive.capture(url, FETCH)
    assert archive.as_of(url, now - timedelta(days=1)).capture.id == ids["earlier"]
    assert archive.as_of(url, now + timedelta(days=500)).capture.id == archive.get(url).id == own.id
    passage = archive.cite(ids["later"], "The annual fee is 240 euros.")
    assert archive.reattach(passage.id).state == "changed"
    assert not is_supported(archive, passage)


def test_ask_answers_neither_from_an_import_nor_from_an_overtaken_capture(archive, site, tmp_path):
    def dated(amount):
        today = f'<meta property="article:modified_time" content="{datetime.now(UTC):%Y-%m-%d}">'
        return html(f"<p>The annual fee is {amount} euros.</p>", today)

    def ask(page):
        return archive.ask("annual fee", "money", page, primary=site.origin)

    url = site.add(dated(240), "/asked")
    file = foreign_warc(tmp_path / "other.warc", url, dated(240).body, datetime.now(UTC))
    assert ask(archive.import_archive(file).capture_ids[0]).action != "answer"
    old = archive.capture(url, FETCH)
    assert ask(old.id).action == "answer"
    site.add(dated(260), "/asked")
    archive.capture(url, FETCH)
    assert ask(old.id).candidates[0].status == "stale"


def test_what_a_fast_clock_stamped_can_end_a_verdict_but_not_earn_one(archive, site, clock):
    url = site.add(fee(240), "/clock")
    served = watch_fee(archive, url)
    clock.error = timedelta(days=300)
    archive.capture(url, FETCH)
    clock.error = timedelta(0)
    assert "clock" in archive.fact("fee").reasons[0]
    right = archive.capture(url, FETCH)
    assert archive.fact("fee").status == "fresh"
    assert archive.list(url=url, limit=1)[0].capture_id == right.id
    clock.error = timedelta(hours=1)
    archive.review_fact(served.fact_id, accept=False, reason="Read wrongly")
    clock.error = timedelta(0)
    assert archive.fact("fee").status == "unknown"


@pytest.mark.parametrize("event", ["another heading", "another heading, by hand", "rejected"])
def test_an_answer_is_superseded_when_its_fact_is_overtaken(archive, site, event):
    url = site.add(fee(240), "/cited")
    served = watch_fee(archive, url)
    answer = archive.check({"claims": [{"text": "The fee is €240.", "fact_ids": [served.fact_id]}]})
    archive.recrawl(force=True)
    assert archive.superseded() == []
    if event == "rejected":
        archive.review_fact(served.fact_id, accept=False, reason="Read wrongly")
    else:
        site.add(fee(240, "Visitors"), "/cited")
        archive.capture(url, FETCH) if "hand" in event else archive.recrawl(force=True)
    assert [lost.answer_id for lost in archive.superseded()] == [answer.id]


def test_a_proposal_from_a_fragment_belongs_to_the_watched_page(archive, site):
    url = site.add(fee(240), "/proposed")
    archive.add_source("permits", url, render=False)
    archive.define_fact("fee", "money")
    proposal = archive.propose_fact("fee", "240 euros", quote(archive, f"{url}#fees").id)
    archive.review_fact(proposal.id, accept=True, reason="As on the page")
    site.add(fee(260), "/proposed")
    assert [fact.change for fact in archive.recrawl()[0].facts] == ["value_changed"]


def test_a_capture_with_a_login_is_not_given_out_as_current(archive, site, monkeypatch):
    def personal(request):
        return html(
            "<p>The annual fee is 240 euros.</p>" + "<p>You owe 17 euros." * ("X-Key" in request.headers)
        )

    url = site.add(personal)
    watch_fee(archive, url)
    monkeypatch.setenv("MEMBER_KEY", "a-long-enough-key")
    archive.capture(url, FETCH, login={"origin": site.origin, "headers_env": {"X-Key": "MEMBER_KEY"}})
    assert archive.search("owe") and archive.search("owe", current=True) == []


@pytest.mark.browser
def test_a_check_that_found_the_same_bytes_has_its_versions_picture(archive, site, tmp_path):
    url = site.add(fee(240))
    archive.add_source("permits", url)
    rendered, repeated = (archive.recrawl(force=True)[0].new_capture_id for _ in range(2))
    assert [*archive.get(repeated).evidence] == FETCH
    assert archive.content(repeated) == archive.content(rendered)
    assert archive.cite(url, "240 euros").attachments["screenshot"].boxes
    assert archive.export(url, tmp_path / "page.csv").capture_ids == (rendered, repeated)


@pytest.mark.browser
def test_a_fetch_in_between_does_not_hide_a_change_that_scripts_show(archive, site):
    data = site.add(Reply(json.dumps("The annual fee is 240 euros."), "application/json"), "/fee.json")
    url = site.add(
        f"<p id=fee></p><script>fetch('{data}').then(r => r.json()).then(t => fee.append(t))</script>"
    )
    archive.capture(url)
    archive.capture(url, FETCH)
    site.add(Reply(json.dumps("The annual fee is 260 euros."), "application/json"), "/fee.json")
    archive.capture(url)
    assert archive.diff(url).content_changed


def test_a_slow_clock_backdates_nothing(archive, site, clock):
    passage = quote(archive, url := site.add(fee(240), "/slow"))
    site.add(fee(260), "/slow")
    clock.error = timedelta(days=-1800)
    archive.capture(url, FETCH)
    clock.error = timedelta(0)
    assert datetime.now(UTC) - archive.history(passage.id).first_held < timedelta(minutes=1)
    assert archive.reattach(passage.id).state == "changed"
    with pytest.raises(NotFoundError, match="No version"):
        archive.as_of(url, datetime.now(UTC) - timedelta(days=1))


def test_no_older_version_is_given_for_a_time_that_a_fast_clock_hides(archive, site, clock):
    archive.capture(url := site.add(fee(240), "/fast"), FETCH)
    site.add(fee(260), "/fast")
    clock.error = timedelta(hours=3)
    archive.capture(url, FETCH)
    clock.error = timedelta(0)
    with pytest.raises(NotFoundError, match="clock that was fast"):
        archive.as_of(url, datetime.now(UTC))


def test_the_spelling_of_escapes_does_not_split_a_page():
    assert (
        page_address("https://example.org/tasaci%c3%b3n/%7Ea%2fb")
        == "https://example.org/tasaci%C3%B3n/~a%2Fb"
    )


def test_diff_by_an_address_that_redirects_sees_a_capture_of_its_target(archive, site):
    target = site.add(fee(240), "/diff-target")
    archive.capture(old := site.add(redirect(target), "/diff-old"), FETCH)
    site.add(fee(260), "/diff-target")
    edited = archive.capture(target, FETCH)
    assert (archive.diff(old).new_id, archive.diff(old).content_changed) == (edited.id, True)

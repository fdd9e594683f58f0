"""Nothing old passes for current because something newer was erased, and watching goes on."""

from datetime import UTC, datetime

import pytest
from helpers import FETCH, everything_in
from loopback import Reply, html

from recorder import ErasedError, InputError
from recorder.watch.versions import current_versions


@pytest.fixture
def look(site, archive):
    """A watched page. Calling it sets the fee, checks the page and gives the report."""

    def check(fee=None):
        if fee:
            site.add(html(f"<h1>Permits</h1><p>The annual fee is {fee} euros.</p>"), "/fees")
        (report,) = archive.recrawl("permits", force=True)
        return report

    check.url = site.origin + "/fees"
    archive.add_source("permits", check.url, render=False)
    return check


def define(archive, *sources):
    rules = [{"source": source, "pattern": r"\d+ euros"} for source in sources]
    archive.define_fact("fee", "money", consequence="low", rules=rules, hierarchy=sources)


def accept(archive):
    (pending,) = archive.fact_versions("fee", pending=True)
    archive.review_fact(pending.id, accept=True, reason="As published")


def is_supported(archive, passage):
    (claim,) = archive.check({"claims": [{"text": passage.exact, "passage_ids": [passage.id]}]}).claims
    return claim.support_status == "supported"


def test_an_old_quote_and_value_stay_out_until_the_page_is_seen_again(archive, look):
    define(archive, "permits")
    old = look(31017).new_capture_id
    quote = archive.cite(old, "The annual fee is 31017 euros.")
    assert is_supported(archive, quote)
    before = datetime.now(UTC)
    new = look(34019).new_capture_id
    accept(archive)
    archive.erase(new, reason="Request 17")
    assert b"34019 e" not in everything_in(archive.path).lower()
    for _ in range(2):
        served = archive.fact("fee")
        assert served.status != "fresh" and "erased" in " ".join(served.reasons)
        assert not archive.reattach(quote.id).holds and not is_supported(archive, quote)
        assert "erased" in archive.superseded()[-1].reason and not [*current_versions(archive._catalogue)]
        with pytest.raises(ErasedError):
            archive.as_of(look.url, datetime.now(UTC))
        assert archive.as_of(look.url, before).capture.id == old
        assert archive.fact("fee", at=before).status == "fresh"
        archive.reindex()
    assert look(31017).result == "unchanged" and is_supported(archive, quote)
    assert archive.fact("fee").status != "fresh"
    accept(archive)
    assert archive.fact("fee").status == "fresh" and [*current_versions(archive._catalogue)]


def test_a_gap_outlasts_the_erasure_of_the_capture_before_it(site, archive):
    url = site.add("<p>The annual fee is 310 euros.</p>", "/gap")
    quote = archive.cite(archive.capture(url, FETCH).id, "The annual fee is 310 euros.")
    site.add(Reply(status=503), "/gap")
    failed, alone = archive.capture(url, FETCH), archive.capture(url, FETCH)
    archive.erase(alone.id, reason="It shows nothing")
    assert is_supported(archive, quote)
    site.add("<p>The annual fee is 340 euros.</p>", "/gap")
    for capture in (archive.capture(url, FETCH), failed):
        archive.erase(capture.id, reason="Request 17")
        assert not is_supported(archive, quote)


def test_retention_costs_a_newer_version_nothing(archive, look):
    define(archive, "permits")
    look(31017)
    cutoff = datetime.now(UTC)
    new = look(34019).new_capture_id
    accept(archive)
    quote = archive.cite(new, "The annual fee is 34019 euros.")
    archive.erase(until=cutoff, reason="Retention")
    assert b"31017 e" not in everything_in(archive.path).lower()
    served = archive.fact("fee")
    assert served.status == "fresh" and is_supported(archive, quote) and archive.superseded() == []
    assert any("erased" in node.label for node in archive.trace(served.fact_id).nodes)
    report = look(350)
    assert (report.result, report.previous_id) == ("changed", new)


def test_a_source_whose_baseline_was_erased_starts_afresh_at_once(archive, look):
    define(archive, "permits")
    baseline = look(310).new_capture_id
    repeat = look().new_capture_id
    archive.erase(baseline, reason="Retention")
    assert "310 euros" in archive.text(repeat)
    served = archive.fact("fee")
    assert served.status == "unknown" and "erased" in served.reasons[0]
    assert [report.result for report in archive.recrawl()] == ["first"]
    accept(archive)
    assert look().result == "unchanged" and archive.fact("fee").status == "fresh"
    assert archive.recrawl() == [] and archive.verify().ok


def test_a_rejection_is_not_undone_by_erasing_it(archive, look):
    rules = [{"source": "permits", "pattern": r"\d+ euros"}]
    archive.define_fact("fee", "text", consequence="low", rules=rules)
    capture_id = look(310).new_capture_id
    archive.review_fact(archive.fact("fee").fact_id, accept=False, reason="Withdrawn by the office")
    archive.erase(capture_id, reason="Request 17")
    look()
    assert archive.fact("fee").status == "unknown"


def test_asking_does_not_go_round_an_erased_rejection(archive, look):
    define(archive, "permits")
    capture_id = look(310).new_capture_id
    archive.review_fact(archive.fact("fee").fact_id, accept=False, reason="Withdrawn by the office")
    archive.erase(capture_id, reason="Request 17")
    archive.capture(look.url, FETCH)
    for name in ("fee", "annual fee"):
        decision = archive.ask(name, "money", pages=[look.url], at=datetime.now(UTC))
        assert decision.value is None and all(candidate.is_withheld for candidate in decision.candidates)


def test_a_lesser_source_does_not_take_over(site, archive, look):
    archive.add_source("blog", site.add("<h1>Permits</h1><p>The annual fee is 250 euros.</p>"), render=False)
    define(archive, "permits", "blog")
    archive.recrawl("blog")
    capture_id = look(310).new_capture_id
    accept(archive)
    assert archive.fact("fee").value.text == "310 EUR"
    archive.erase(capture_id, reason="Request 17")
    assert archive.fact("fee").status == "stale"


def test_erasing_a_failed_check_does_not_make_a_value_fresh(site, archive, look):
    define(archive, "permits")
    look(310)
    site.add(Reply(status=503), "/fees")
    archive.erase(look().new_capture_id, reason="Request 17")
    assert archive.fact("fee").status == "stale"
    look(310)
    assert archive.fact("fee").status == "fresh"


def test_a_hold_protects_both_sides_of_a_change(archive, look):
    old = look(310).new_capture_id
    archive.label(look(340).new_capture_id, case="dispute")
    archive.hold("dispute", reason="Pending appeal")
    with pytest.raises(InputError, match="dispute"):
        archive.erase(old, reason="Retention")


def test_a_later_version_goes_only_if_its_reason_quotes_the_erased_page(site, archive, look):
    define(archive, "permits")
    site.add(html("<h1>Permits of Qzvelmorax</h1><p>The annual fee is 310 euros.</p>"), "/fees")
    old = look().new_capture_id
    look(310)
    assert "Qzvelmorax" in archive.fact_versions("fee", pending=True)[0].reasons[0]
    archive.erase(old, reason="Request 17")
    assert b"qzvelmorax" not in everything_in(archive.path).lower()
    assert archive.fact("fee").status == "unknown"


def test_the_monitoring_log_admits_that_checks_are_missing(archive, look, tmp_path):
    look(310)
    changed, back = look(340).new_capture_id, look(310).new_capture_id
    look()
    archive.erase(changed, reason="Request 17")
    archive.export(output=tmp_path / "report.html")
    assert back in (report := (tmp_path / "report.html").read_text())
    assert "also checked 2 times in between" in report


def test_the_inbox_lists_what_rested_on_erased_evidence_until_it_is_acknowledged(archive, look):
    define(archive, "permits")
    capture_id = look(310).new_capture_id
    assert is_supported(archive, archive.cite(capture_id, "The annual fee is 310 euros."))
    archive.erase(capture_id, reason="Request 17")
    items = [item for item in archive.inbox() if "erased" in (item.details or "")]
    assert [item.kind for item in items] == ["withheld_fact", "stale_answer"]
    for item in items:
        archive.acknowledge(item.id)
    assert [item.kind for item in archive.inbox()] == ["never_checked"]

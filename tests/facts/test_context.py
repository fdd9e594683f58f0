"""Scale, sign and period from a value's context; the reach of rules; lists; announcements; upgrades."""

from datetime import UTC, datetime, timedelta

import pytest
from loopback import Reply

from recorder import InputError
from recorder.facts import found_values
from recorder.facts.periods import Period
from recorder.facts.statements import statements
from recorder.facts.windows import window_end
from recorder.facts.wording import wording
from recorder.model.base import sha256
from recorder.model.facts import FamilySettings
from recorder.text.html.markup import extract_html
from recorder.text.page import PageText

YEAR = datetime.now(UTC).year
LEVELS = (
    "<table><thead><tr><th rowspan=2>Boat<th rowspan=2>Berth<th colspan=2>Members<th colspan=2>Visitors"
    "<tr><th>Monthly<th>Annual<th>Monthly<th>Annual<tbody>"
    "<tr><th rowspan=2>Yacht<td>Quay<td>€1<td>€2<td>€3<td>€4"
    "<tr><td>Buoy<td>€5<td>€6<td>€7<td>€8</table>"
)


def table(cell, header="Amount", label="Grant", corner="Item", last=""):
    return f"<table><tr><th>{corner}<th>{header}<tr><th>{label}<td>{cell}<tr><th>Other<td>€9{last}</table>"


@pytest.fixture
def watch(archive, site):
    def serve(body, language="en"):
        page = f'<html lang="{language}"><meta charset="utf-8"><h1>Accounts</h1>{body}'
        url = site.add(Reply(page.encode()), "/page")
        if not archive.sources():
            archive.add_source("office", url, render=False)
        return [(each.change, each.review_state) for each in archive.recrawl(force=True)[0].facts]

    return serve


def define(archive, type="money", field="grant", **rule):
    rules = [{"source": "office"} | (rule or {"row": "Grant"})]
    archive.define_fact(field, type, consequence="medium", rules=rules)


def fresh(archive, field="grant", **options):
    fact = archive.fact(field, **options)
    return fact.value.text if fact.status == "fresh" else None


def test_scale_sign_period_and_reach(archive, watch):
    cases = [
        (table("€45") + "<p>Figures are in thousands.", {}, "45000 EUR"),
        (table("45", "€m"), {}, "45000000 EUR"),
        (table("€45", corner="€000"), {}, "45000 EUR"),
        (table("€45", last="<tr><td colspan=2>All figures in millions"), {}, "45000000 EUR"),
        (table("€45") + "<p>The last three digits are left off.", {}, None),
        (table("(€45)"), {}, None),
        (table("▲ €45"), {}, None),
        ("<p>These rates took effect on 1 April 2020.</p>" + table("€45"), {}, "45 EUR"),
        (f"<p>These rates take effect on 1 April {YEAR + 1}.</p>" + table("€45"), {}, None),
        (table("€45", f"Amount {YEAR - 1}"), {}, None),
        (table("€40<td>€45", f"{YEAR - 1}<th>{YEAR}"), {}, "45 EUR"),
        (table("Free"), {}, "0 EUR"),
        (table("Not free"), {}, None),
        (table("€45", label="Grant<sup>4</sup>"), {}, "45 EUR"),
        (LEVELS, {"row": "Yacht / Buoy", "column": "Annual / Members"}, "6 EUR"),
        (LEVELS, {"row": "Buoy", "column": "Visitors / Monthly"}, "7 EUR"),
        (LEVELS, {"row": "Buoy", "column": "Annual"}, None),
    ]
    watch("".join(f"<h2>Part {chr(97 + n)}x</h2>{body}" for n, (body, _, _) in enumerate(cases)))
    for n, (_, rule, _) in enumerate(cases):
        define(archive, field=f"grant{n}", heading=f"Part {chr(97 + n)}x", **rule or {"row": "Grant"})
    assert [fresh(archive, f"grant{n}") for n in range(len(cases))] == [value for _, _, value in cases]
    assert archive.fact_versions("grant10")[0].effective_until.isoformat() == f"{YEAR + 1}-01-01"
    assert "digits" in archive.fact_versions("grant4", pending=True)[0].reasons[0]


def test_a_proposal_must_give_the_scaled_amount(archive, watch):
    watch("<p>Figures are in thousands.</p>" + table("€45"))
    archive.define_fact("grant", "money")
    (hit,) = archive.search("45")
    bare, whole = (archive.propose_fact("grant", amount, hit.chunk_id) for amount in ("€45", "€45,000"))
    assert (bare.state, whole.state) == ("rejected", "pending") and "scale" in bare.reasons[0]


def test_japanese_scale_and_sign(archive, watch):
    watch(
        "<h2>予算</h2><p>（単位：千円）</p>"
        + table("4,500", "金額")
        + "<h2>率</h2>"
        + table("▲0.1％", "利率"),
        "ja",
    )
    define(archive, heading="予算", row="Grant")
    define(archive, "percentage", "rate", heading="率", row="Grant")
    assert (fresh(archive), fresh(archive, "rate")) == ("4500000 JPY", "-0.1%")


def test_a_list_is_compared_as_a_set_and_any_new_item_is_reviewed(archive, watch):
    def body(*items):
        return f"<h2>Documents</h2><p>You must bring:<ul>{''.join(f'<li>{item}' for item in items)}</ul>"

    watch(body("A passport", "A photo"))
    define(archive, "list", heading="Documents")
    assert archive.fact("grant").value.items == ("A passport", "A photo")
    passage = archive.fact("grant").passage_id
    assert archive.propose_fact("grant", ["A passport"], passage).state == "rejected"
    assert archive.propose_fact("grant", ["a photo", "a passport"], passage).state == "accepted"
    assert watch(body("A photo", "A passport")) == [("formatting_only", "accepted")]
    assert watch(body("A photo", "A passport", "A permit")) == [("value_changed", "pending")]
    assert fresh(archive) is None


def test_a_capture_alone_shows_that_a_list_has_grown(archive, site, watch):
    watch(body := "<h2>Documents</h2><ul><li>A passport<li>A photo")
    define(archive, "list", heading="Documents")
    url = site.add(Reply(f'<html lang="en"><h1>Accounts</h1>{body}<li>A permit'.encode()), "/page")
    archive.capture(url, modes=["http_fetch"])
    assert fresh(archive) is None


@pytest.mark.parametrize(
    ("verified", "end"),
    [
        ("01T00", "03T00"),
        ("08T00", "09T18"),
        ("10T09", "10T10"),
        ("10T17:30", "10T18"),
        ("10T19", "10T20"),
        ("11T19", "13T19"),
    ],
)
def test_the_window_shortens_round_an_announcement(verified, end):
    family = FamilySettings(field="rate", type="percentage", announcements="2027-03-10T18:00Z")
    verified, end = (datetime.fromisoformat(f"2027-03-{moment}+00:00") for moment in (verified, end))
    assert window_end(family, verified) == end


def test_a_fact_goes_stale_sooner_on_the_day_of_an_announcement(archive, watch):
    watch(table("€45"))
    now, rules = datetime.now(UTC), [{"source": "office", "row": "Grant"}]
    archive.define_fact("grant", "money", consequence="low", rules=rules, announcements=[now.date()])
    later = archive.fact("grant", at=now + timedelta(hours=2))
    assert (fresh(archive), later.status) == ("45 EUR", "stale") and "announcement" in later.reasons[0]
    with pytest.raises(InputError, match="not a date"):
        archive.define_fact("grant", "money", announcements=["soon"])


def test_the_digest_of_the_wording_is_that_of_the_first_release():
    text = extract_html(
        "<h1>Fees</h1><p>Boats:</p><table><tr><th>Kind<th>Fee<th>Note<tr><td>Yacht<td>€5<td>Net</table>"
    )
    (cell,) = (one for one in statements(PageText.of(text), "en") if one.words == "€5")
    assert wording(cell, cell.start, cell.end) == sha256(b"fees\nboats\nyacht\nfee\n\0\nnote:net")


def test_a_fact_accepted_before_notes_were_read_stays_fresh(archive, watch, monkeypatch):
    body = f"<p>These rates apply until 1 May {YEAR + 2}.</p>" + table("€45")
    with monkeypatch.context() as earlier:
        earlier.setattr(found_values, "period_of", lambda *_: Period())
        earlier.setattr("recorder.facts.extraction.EXTRACTION_VERSION", "rules-1")
        watch(body)
        define(archive)
    for page in (body, body + "<h2>News</h2><p>Welcome."):
        assert (watch(page), fresh(archive)) == ([("unchanged", "accepted")], "45 EUR")


@pytest.mark.parametrize("is_reviewed", [False, True])
def test_a_fact_accepted_without_its_scale_is_read_anew(archive, watch, monkeypatch, is_reviewed):
    body = "<p>Figures are in thousands.</p>" + table("€45")
    with monkeypatch.context() as earlier:
        earlier.setattr(found_values, "scales", lambda *_: [])
        earlier.setattr("recorder.facts.extraction.EXTRACTION_VERSION", "rules-1")
        earlier.setattr("recorder.facts.decisions.why_review", lambda *_: "First." if is_reviewed else None)
        watch(body)
        define(archive)
        for version in archive.fact_versions(pending=True):
            archive.review_fact(version.fact_id, accept=True, reason="Read the row")
        assert fresh(archive) == "45 EUR"
    assert fresh(archive) is None and "in thousands" in archive.fact("grant").reasons[0]
    assert watch(body) == [("value_changed", "pending")]
    archive.review_fact(archive.fact_versions(pending=True)[0].fact_id, accept=True, reason="Read the note")
    assert fresh(archive) == "45000 EUR"

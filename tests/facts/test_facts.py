"""Facts: rules, proposals, review and serving, against real pages on loopback."""

import json
from datetime import UTC, datetime, timedelta

import llm
import pytest
from helpers import FETCH
from loopback import Reply, html

import recorder
from recorder import InputError, NotFoundError

TABLE = """<h1>Membership</h1><h2>Fees</h2><table><tr><th>Member<th>Annual fee<th>Late fee<th>Notes
<tr><td>Adult<td>{adult}<td>{late}<td>{note}<tr><td>Child<td>100 euros<td>5 euros<td>Under 18</table>"""
ADULT = {"audience": "adult"}
RULE = {"source": "club", "row": "Adult", "column": "Annual fee", "conditions": ADULT}


def table(adult="240 euros", late="10 euros", note="Per year"):
    return TABLE.format(adult=adult, late=late, note=note)


def day(offset):
    return (datetime.now(UTC) + timedelta(days=offset)).date()


class Watched:
    """One registered page that a test rewrites."""

    def __init__(self, archive, site, body, name="club", language="en", **settings):
        self.archive, self.site, self.language, self.name = archive, site, language, name
        self.url = site.add(self.reply(body))
        archive.add_source(name, self.url, **{"render": False, "organisation": name.title()} | settings)
        archive.recrawl(name)

    def reply(self, body):
        return Reply(f'<!doctype html><html lang="{self.language}"><meta charset="utf-8">{body}'.encode())

    def serve(self, body):
        self.site.add(
            body if isinstance(body, Reply) else self.reply(body), self.url.removeprefix(self.site.origin)
        )

    def becomes(self, body):
        self.serve(body)
        return [
            (each.change, each.review_state) for each in self.archive.recrawl(self.name, force=True)[0].facts
        ]

    def cite(self, quote, **options):
        return self.archive.cite(self.url, quote, **options).passage_id


def accept_all(archive):
    return [
        archive.review_fact(each.id, True, "Read it", "Reviewer")
        for each in archive.fact_versions(pending=True)
    ]


def served(archive, conditions=None, field="fee", **options):
    fact = archive.fact(field, conditions, **options)
    return fact.status, fact.value and fact.value.text


@pytest.fixture
def club(archive, site):
    watched = Watched(archive, site, table())
    child = RULE | {"row": "child", "conditions": {"audience": "Child"}}
    archive.define_fact("fee", "money", applicability=["audience"], rules=[RULE, child])
    accept_all(archive)
    return watched


def test_a_served_fact_carries_its_whole_citation(archive, club):
    fact = archive.fact("Fee", {"Audience": " ADULT "})
    assert (fact.status, fact.value.amount, fact.value.unit) == ("fresh", 240, "EUR")
    assert (fact.agency, fact.url, fact.section) == (
        "Club",
        club.url,
        "Membership > Fees > row Adult, column Annual fee",
    )
    assert fact.statement == "Adult, Annual fee: 240 euros; Notes: Per year"
    assert archive.get(fact.passage_id).exact == "240 euros"
    assert fact.verified_at == archive.get(fact.capture_id).started_at == fact.fresh_until - timedelta(days=2)
    assert archive.verify().ok


def test_audiences_never_blend(archive, club):
    assert served(archive, {"audience": "child"}) == ("fresh", "100 EUR")
    assert served(archive, {"audience": "student"}) == served(archive) == ("unknown", None)
    assert archive.fact("fee").reasons == ("It depends on the audience. Say which: adult, child.",)
    with pytest.raises(InputError, match="Did you mean 'audience'"):
        archive.fact("fee", {"audiance": "adult"})
    with pytest.raises(NotFoundError, match="Did you mean 'fee'"):
        archive.fact("fees")


@pytest.mark.parametrize(
    ("page", "change", "state", "status"),
    [
        (table() + "<h2>News</h2><p>Welcome.", "unchanged", "accepted", "fresh"),
        (table(late="12 euros"), "unchanged", "accepted", "fresh"),
        (table("€240.00"), "formatting_only", "accepted", "fresh"),
        (table("260 euros"), "value_changed", "pending", "stale"),
        (table("£240"), "value_changed", "pending", "stale"),
        (table("from 240 euros"), "applicability_changed", "pending", "stale"),
        (table(note="Per month"), "applicability_changed", "pending", "stale"),
        (table().replace(">Fees<", ">Former fees<"), "applicability_changed", "pending", "stale"),
        (table().replace("Adult", "Young adult"), "removed", "pending", "stale"),
        (Reply(b"<p>Gone", status=404), "removed", "pending", "stale"),
        (table("On request"), None, "pending", "stale"),
        (table("240 or 260 euros, or €280"), None, "pending", "stale"),
        (table(note="From 1 March"), "applicability_changed", "pending", "stale"),
        (table("€1.240"), None, "pending", "stale"),
    ],
)
def test_each_kind_of_change(archive, club, page, change, state, status):
    assert club.becomes(page)[0] == (change, state)
    assert served(archive, ADULT) == (status, "240 EUR" if status == "fresh" else None)
    versions = archive.fact_versions("fee")
    club.becomes(page)
    assert archive.fact_versions("fee") == versions


def test_a_changed_value_waits_for_review_and_the_past_is_kept(archive, club):
    before = datetime.now(UTC)
    club.becomes(table("260 euros"))
    stale, waiting = archive.fact("fee", ADULT), datetime.now(UTC)
    assert stale.official_links == (club.url,) and stale.verified_at < before
    assert not any(number in stale.model_dump_json() for number in ("240 ", "260 ", '"240"'))
    (version,) = accept_all(archive)
    assert (version.previous_value.text, version.predecessor_id) == ("240 EUR", stale.fact_id)
    assert [(each.reviewer, each.reason) for each in version.reviews] == [("Reviewer", "Read it")]
    expected = [("fresh", "240 EUR"), ("stale", None), ("fresh", "260 EUR"), ("unknown", None)]
    for _ in range(2):
        assert [served(archive, ADULT, at=at) for at in (before, waiting, day(0), "2020-01-01")] == expected
        archive.reindex()


def test_a_rejected_change_stays_rejected_and_the_old_value_stale(archive, club):
    club.becomes(table("2400 euros"))
    archive.review_fact(archive.fact_versions(pending=True)[0].id, False, "A misprint")
    assert club.becomes(table("2400 euros"))[0] == ("value_changed", "rejected")
    assert served(archive, ADULT) == ("stale", None)
    assert club.becomes(table())[0] == ("unchanged", "accepted")
    assert served(archive, ADULT) == ("fresh", "240 EUR")


def test_a_second_change_takes_the_first_out_of_the_queue(archive, club):
    club.becomes(table("260 euros"))
    (first,) = archive.fact_versions(pending=True)
    club.becomes(table("280 euros"))
    assert [each.value.text for each in archive.fact_versions(pending=True)] == ["280 EUR"]
    with pytest.raises(InputError, match="changed again"):
        archive.review_fact(first.id, True, "Too late")
    club.becomes(table())
    assert (archive.fact_versions(pending=True), served(archive, ADULT)) == ([], ("fresh", "240 EUR"))


def test_a_withdrawn_value_does_not_come_back_by_a_change_of_format(archive, club):
    club.becomes(table("€240"))
    archive.review_fact(archive.fact("fee", ADULT).fact_id, False, "It is the wrong column")
    assert club.becomes(table("EUR 240"))[0] == ("formatting_only", "pending")
    assert served(archive, ADULT) == ("stale", None)


def test_an_accepted_removal_is_unknown_and_a_return_is_new(archive, club):
    club.becomes(table().replace("Adult", "Senior"))
    accept_all(archive)
    assert archive.fact("fee", ADULT).reasons == (f"{club.url} no longer states it.",)
    assert club.becomes(table())[0] == ("new", "pending")


def test_any_later_capture_that_shows_a_change_ends_freshness(archive, club):
    for page in (table("260 euros"), table().replace("Annual fee<th>Late fee", "Late fee<th>Annual fee")):
        club.serve(page)
        archive.capture(club.url, FETCH)
        assert served(archive, ADULT) == ("stale", None)


def test_a_failed_check_or_a_lapsed_window_is_stale_and_refresh_mends_it(archive, club):
    assert served(archive, ADULT, at=day(3)) == ("stale", None)
    club.becomes(Reply(b"<p>Forbidden", status=403))
    assert "The last check of the page failed" in archive.fact("fee", ADULT).reasons[0]
    club.serve(table())
    assert served(archive, ADULT, refresh=True) == ("fresh", "240 EUR")


def test_a_304_renews_the_verified_time_but_not_the_version(archive, site):
    def conditional(request):
        is_known = request.headers.get("If-None-Match")
        return Reply(b"", status=304) if is_known else Reply(table().encode(), headers={"ETag": '"1"'})

    archive.add_source("club", site.add(conditional), render=False)
    archive.define_fact("fee", "money", consequence="low", rules=[RULE])
    archive.recrawl()
    first = archive.fact("fee", ADULT)
    assert archive.recrawl(force=True)[0].result == "not_modified"
    second = archive.fact("fee", ADULT)
    assert second.capture_id == first.capture_id and second.verified_at > first.verified_at
    assert served(archive, ADULT, at=day(3)) == ("stale", "240 EUR")
    between = archive.capture(first.url, FETCH)
    archive.recrawl(force=True)
    assert archive.fact("fee", ADULT).verified_at > between.started_at


def test_a_server_that_answers_304_to_everything_cannot_hide_a_change_that_was_captured(archive, site):
    state = {"fee": "240 euros", "is_conditional": True}

    def page(request):
        if state["is_conditional"] and request.headers.get("If-None-Match"):
            return Reply(b"", status=304)
        return Reply(table(state["fee"]), headers={"ETag": '"1"'})

    archive.add_source("club", url := site.add(page), render=False)
    archive.define_fact("fee", "money", consequence="low", rules=[RULE])
    archive.recrawl()
    state["fee"] = "260 euros"
    archive.capture(url, FETCH)
    assert served(archive, ADULT, refresh=True)[0] == "stale"
    assert archive.fact_versions(pending=True)[0].value.text == "260 EUR"
    state.update(fee="240 euros", is_conditional=False)
    assert served(archive, ADULT, refresh=True)[0] == "fresh"


def test_a_retired_source_or_another_audience_ends_its_facts(archive, site):
    page = Watched(archive, site, "<p>The fee is 240 euros.", audience="adult")
    archive.define_fact(
        "fee", "money", consequence="low", rules=[{"source": "club", "pattern": "fee is (.*)"}]
    )
    archive.add_source("club", page.url, render=False, audience="senior")
    assert served(archive, ADULT) == ("unknown", None)
    assert page.becomes("<p>The fee is 240 euros.") == [("applicability_changed", "pending")]
    accept_all(archive)
    assert served(archive, {"audience": "senior"}) == ("fresh", "240 EUR")
    archive.retire_source("club")
    assert served(archive, {"audience": "senior"}) == ("unknown", None)


@pytest.mark.parametrize(
    ("body", "kind", "rule", "value"),
    [
        (
            "<h2>Time</h2><p>It takes 10 working days.<h2>Other</h2><p>3 days",
            "duration",
            {"heading": "time"},
            "10 business days",
        ),
        (
            "<h2>Bring</h2><ul><li>A passport.<li>A photo.</ul><h2>Next</h2><p>Go.",
            "text",
            {"heading": "Bring"},
            "A passport. A photo.",
        ),
        ("<p>VAT: 20%<p>Duty: <b id=d>5%</b>", "percentage", {"selector": "#d"}, "5%"),
        ("<p>Ring 0800 123 or write.", "text", {"pattern": r"ring ([\d ]+\d)"}, "0800 123"),
        ("<dl><dt>Places:<dd>1,200<dt>Rooms<dd>4</dl>", "number", {"row": "Places"}, "1200"),
        ("<div>Fee</div><div>€5</div><div>Fine</div><div>€9</div>", "money", {"row": "Fine"}, "9 EUR"),
        (
            "<table><tr><th>Date<th>Level (%)<tr><td>Now<td>3.75-4.00</table>",
            "range",
            {"column": "Level (%)"},
            "3.75% to 4%",
        ),
        (
            (
                "<table><caption>Old</caption><tr><td>Fee<td>€5</table><table><caption>New</caption><tr><td>"
                "Fee<td>€6</table>"
            ),
            "money",
            {"heading": "New", "row": "Fee"},
            "6 EUR",
        ),
    ],
)
def test_rules(archive, site, body, kind, rule, value):
    page = Watched(archive, site, body)
    archive.define_fact("fee", kind, consequence="medium", rules=[{"source": "club"} | rule])
    assert served(archive) == ("fresh", value)
    assert page.becomes("<aside><p>News first.</p></aside>" + body) == [("unchanged", "accepted")]
    assert served(archive) == ("fresh", value)


@pytest.mark.browser
def test_rules_read_the_rendered_page_in_its_language(archive, site):
    body = (
        "<p id=fee>Die Gebühr beträgt 0 €.</p><script>"
        "fee.textContent = 'Die Gebühr beträgt 1.234,50 €.'</script>"
    )
    page = Watched(archive, site, body, language="de", render=True)
    archive.define_fact("fee", "money", consequence="low", rules=[{"source": "club", "selector": "#fee"}])
    assert served(archive) == ("fresh", "1234.50 EUR")
    assert "not on the rendered page" in archive.propose_fact("fee", "0 €", page.cite("0 €")).reasons[0]


def test_a_rule_that_finds_nothing_says_so(archive, site):
    Watched(archive, site, table())
    archive.define_fact("fee", "money", rules=[{"source": "club", "row": "Pensioner"}])
    assert "The rule finds no such place" in archive.fact("fee").reasons[0]


def test_an_announced_value_is_served_only_from_its_day(archive, site):
    page = Watched(archive, site, f"<p>The fee is 240 euros.<p>From {day(1):%d %B %Y} the fee is 260 euros.")
    archive.define_fact(
        "fee",
        "money",
        consequence="low",
        freshness_window="9d",
        rules=[{"source": "club", "pattern": "fee is.*"}],
    )
    assert [served(archive), served(archive, at=day(1))] == [("fresh", "240 EUR"), ("stale", "240 EUR")]
    assert archive.propose_fact("fee", "€260", page.cite("260 euros")).effective_from == day(1)
    assert served(archive) == ("fresh", "240 EUR")
    accept_all(archive)
    assert [served(archive), served(archive, at=day(1))] == [("fresh", "240 EUR"), ("fresh", "260 EUR")]


def test_a_start_with_no_year_is_left_to_the_reviewer(archive, site):
    Watched(archive, site, "<p>From 1 March the fee is 260 euros.")
    archive.define_fact("fee", "money", consequence="low", rules=[{"source": "club", "pattern": "fee is.*"}])
    assert served(archive) == ("unknown", None)
    assert "only if it is in force now" in accept_all(archive)[0].reasons[0]


def test_deadlines(archive, site):
    page = Watched(
        archive, site, f"<p>Apply by {day(1):%d %B %Y}.<p>It was {day(-1):%d %B %Y}.<p>Or 03/04/2099."
    )
    archive.define_fact("due", "date", deadline=True, freshness_window="9d")
    past = archive.propose_fact("due", day(-1), page.cite(f"It was {day(-1):%d %B %Y}"))
    assert (past.state, past.reasons) == ("rejected", (f"The deadline {day(-1)} is already past.",))
    assert "ambiguous" in archive.propose_fact("due", "2099-04-03", page.cite("03/04/2099")).reasons[0]
    archive.propose_fact("due", day(1), page.cite(f"{day(1):%d %B %Y}"))
    accept_all(archive)
    assert [served(archive, field="due", at=day(n))[0] for n in (1, 2)] == ["fresh", "stale"]


def two_sources(archive, site, first, second, ranks=(1, 1), audiences=(None, None), **family):
    pages = [
        Watched(archive, site, f"<p>{words}", name, authority_rank=rank, audience=audience)
        for name, words, rank, audience in zip("ab", (first, second), ranks, audiences, strict=True)
    ]
    archive.define_fact(
        "fee", "money", rules=[{"source": name, "pattern": "fee is.*"} for name in "ab"], **family
    )
    return pages


@pytest.mark.parametrize(
    ("second", "options", "expected"),
    [
        ("The fee is €260.", {}, None),
        ("The fee is €240.00.", {}, "240 EUR"),
        ("The fee is €260.", {"ranks": (2, 1)}, "260 EUR"),
        ("The fee is €260.", {"ranks": (2, 1), "hierarchy": ["A", "B"]}, "240 EUR"),
        ("From 1 May 2021 the fee is €260.", {}, "260 EUR"),
        ("From 1 May 2019 the fee is €260.", {}, "240 EUR"),
        ("From 1 May 2019 the fee is €260.", {"audiences": (None, "adult")}, "260 EUR"),
        ("From 2090, the fee is €260.", {"ranks": (2, 1)}, "240 EUR"),
        ("From 1 May 2150 the fee is €260.", {"ranks": (2, 1)}, "240 EUR"),
    ],
)
def test_conflicts(archive, site, second, options, expected):
    pages = two_sources(archive, site, "From 1 May 2020 the fee is 240 euros.", second, **options)
    accept_all(archive)
    assert served(archive, ADULT) == ("fresh" if expected else "unknown", expected)
    assert expected or {*archive.fact("fee").official_links} == {page.url for page in pages}


def test_a_conflict_is_reviewed_and_only_an_equal_or_higher_source_holds_up_the_value(archive, site):
    high, low = two_sources(archive, site, "The fee is €240.", "The fee is €240.", ranks=(1, 2))
    accept_all(archive)
    assert low.becomes("<p>The fee is €260.") == [("source_conflict", "pending")]
    assert served(archive) == ("fresh", "240 EUR")
    low.becomes("<p>The fee is €240.")
    high.becomes("<p>The fee is €260.")
    assert served(archive) == ("stale", None)


@pytest.mark.parametrize(
    ("value", "quotes", "conditions", "reason"),
    [
        ("240 euros", [], ADULT, "cites no passage"),
        ("240 euros", ["psg_0123456789abcdef"], ADULT, "no passage or chunk"),
        ("260 euros", ["240 euros"], ADULT, "does not state '260 euros'. It states 240 EUR"),
        ("240 dollars", ["240 euros"], ADULT, "does not state"),
        ("soon", ["240 euros"], ADULT, "not of the type money"),
        ("240 euros", ["240 euros"], {}, "which audience"),
        ("240 euros", ["240 euros"], {"audience": "student"}, "do not state the audience 'student'"),
        ("100 euros", ["100 euros"], ADULT, "for the audience 'child', not 'adult'"),
        ("100 euros", ["100 euros", "Adult"], ADULT, "another row"),
        ("100 euros", ["Adult 240 euros 10 euros Per year Child 100 euros"], ADULT, "mixed"),
    ],
)
def test_validation_rejects(archive, club, value, quotes, conditions, reason):
    cited = [quote if quote.startswith("psg_") else club.cite(quote) for quote in quotes]
    fact = archive.propose_fact("fee", value, cited, conditions)
    assert fact.state == "rejected" and reason in " ".join(fact.reasons)
    with pytest.raises(InputError, match="failed validation"):
        archive.review_fact(fact.id, True, "Anyway")
    assert served(archive, ADULT) == ("fresh", "240 EUR")


def test_proposals_from_old_versions_or_strange_pages_are_rejected(archive, site, club):
    old, old_label = club.cite("240 euros"), club.cite("Adult")
    club.becomes(table("260 euros"))
    stranger = archive.cite(archive.capture(site.add(html("<p>Adults pay 1 euro.")), FETCH).id, "1 euro").id
    for value, cited, reason in (
        ("240 euros", [old], "does not hold"),
        ("260 euros", [club.cite("260 euros"), old_label], "different pages or versions"),
        ("1 euro", [stranger], "not a URL of a registered source"),
    ):
        assert reason in archive.propose_fact("fee", value, cited, ADULT).reasons[0]


def test_the_self_employed_are_not_the_employed(archive, site):
    page = Watched(archive, site, "<p>Self-employed members pay €300.<p>Those not employed pay €5.")
    archive.define_fact("fee", "money")
    for value in ("€300", "€5"):
        assert (
            archive.propose_fact("fee", value, page.cite(value), {"audience": "employed"}).state == "rejected"
        )


def test_a_proposal_waits_is_made_once_and_is_then_followed(archive, site):
    page = Watched(archive, site, table())
    archive.define_fact("fee", "money", unit="EUR", consequence="low")
    (hit,) = archive.search("240")
    fact = archive.propose_fact("fee", "240", hit.chunk_id, ADULT)
    assert (fact.state, fact.change, served(archive, ADULT)) == ("pending", "new", ("unknown", None))
    assert archive.propose_fact("fee", "€240.00", hit.chunk_id, ADULT).id == fact.id
    accept_all(archive)
    assert page.becomes(table(late="12 euros")) == [("unchanged", "accepted")]
    assert page.becomes(table("260 euros", late="240 euros")) == [("value_changed", "pending")]
    assert served(archive, ADULT) == ("stale", "240 EUR")
    assert accept_all(archive)[0].value.text == "260 EUR"


def test_a_model_sees_only_chunks_and_its_proposals_are_validated(archive, site):
    page, prompts = Watched(archive, site, table()), []

    class Scripted(llm.Model):
        model_id = "scripted"

        def execute(self, prompt, stream, response, conversation):
            prompts.append(given := json.loads(prompt.prompt))
            chunk = next(each["chunk_id"] for each in given["chunks"] if each["text"] == "240 euros")
            adult = [{"name": "audience", "value": "Adult"}]
            cases = (("240 euros", chunk), ("999 euros", chunk), ("240 euros", page.cite("240 euros")))
            yield (
                "```json\n"
                + json.dumps(
                    {"proposals": [{"value": v, "chunk_id": c, "conditions": adult} for v, c in cases]}
                )
                + "```"
            )

    class Plugin:
        @llm.hookimpl
        def register_models(self, register):
            register(Scripted())

    archive.define_fact("fee", "money", consequence="low")
    llm.plugins.pm.register(Plugin(), name="scripted")
    try:
        facts = archive.propose_facts_with("scripted", "fee", page.url)
        with pytest.raises(InputError, match="gave no reply"):
            archive.propose_facts_with("no-such-model", "fee", page.url)
    finally:
        llm.plugins.pm.unregister(name="scripted")
    assert [each.state for each in facts] == ["pending", "rejected", "rejected"]
    assert facts[0].extraction_version.startswith("llm scripted") and {*prompts[0]} == {"schema", "chunks"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('type = "cash"', "type: Input should be 'money'"),
        ('type = "money"\nfreshnes_window = "1d"', "Did you mean 'freshness_window'"),
        ('type = "money"\nunit = "days"', "no unit for the type money"),
        ('type = "vocabulary"', "needs a list of terms"),
        ('type = "money"\nhierarchy = ["clb"]', "Did you mean 'club'"),
        ('type = "money"\n[[fact.rule]]\nsource = "club"', "a rule needs"),
        ('type = "money"\n[[fact.rule]]\nsource = "club"\npattern = "("', "not a regular expression"),
        ('type = "money"\napplicability = "region"\n[fact.rule]\nsource = "club"\nrow = "A"', "which region"),
    ],
)
def test_a_bad_family_registers_nothing(archive, tmp_path, lines, message):
    (file := tmp_path / "registry.toml").write_text(
        f'[[source]]\nname = "club"\nurl = "http://127.0.0.1:1/"\n[[fact]]\nfield = "fee"\n{lines}'
    )
    with pytest.raises(recorder.InputError, match=message):
        archive.import_sources(file)
    assert archive.sources() == archive.families() == []


def test_a_followed_text_and_its_conditions_are_never_changed_without_review(archive, site):
    body = "<h2>Joining</h2><p>{who} may join.<p>Go to the {place} on Monday."
    page = Watched(archive, site, body.format(who="Adults", place="office"))
    archive.define_fact("fee", "text", consequence="low")
    archive.propose_fact("fee", "the office", [page.cite("the office"), page.cite("Adults")], ADULT)
    accept_all(archive)
    assert page.becomes(body.format(who="Adults", place="desk")) == [("value_changed", "pending")]
    for _ in range(2):
        assert page.becomes(body.format(who="Seniors", place="office")) == [(None, "pending")]
    assert (len(archive.fact_versions("fee")), served(archive, ADULT)[0]) == (3, "stale")


def test_a_value_is_not_served_once_its_family_asks_for_a_condition_that_it_lacks(archive, club):
    archive.define_fact("fee", "money", applicability=["audience", "region"])
    assert served(archive, ADULT | {"region": "north"}) == ("unknown", None)


@pytest.mark.browser
def test_a_capture_that_hides_the_value_is_outweighed_by_the_next_check(archive, site):
    body = "<style>@media (max-width: 500px) { table { display: none } }</style>" + table()
    url = site.add(
        lambda request: (
            Reply(status=304)
            if request.headers.get("If-None-Match")
            else Reply(body, headers={"ETag": '"1"'})
        )
    )
    archive.add_source("club", url)
    archive.define_fact("fee", "money", consequence="low", rules=[RULE])
    archive.recrawl()
    archive.capture(url, viewport={"width": 300})
    assert [served(archive, ADULT, refresh=refresh)[0] for refresh in (False, True)] == ["stale", "fresh"]


@pytest.mark.parametrize(
    "cell", ["up to 240 euros", "&lt; 240 euros", "240 euros or more", "about 240 euros"]
)
def test_a_bound_is_not_accepted_as_the_value_without_review(archive, site, cell):
    archive.add_source("club", site.add(table(cell)), render=False)
    archive.define_fact("fee", "money", consequence="low", rules=[RULE])
    archive.recrawl()
    assert served(archive, ADULT) == ("unknown", None)
    assert "not understood" in archive.fact_versions(pending=True)[0].reasons[0]

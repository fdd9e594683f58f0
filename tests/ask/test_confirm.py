"""Choosing among candidates, conditions, old pages, and facts that a question must not go round."""

from datetime import UTC, datetime, timedelta

import pytest
from helpers import FETCH
from loopback import Reply

from recorder import InputError

UNCLEAR = "<p>Students hand over a fee of €40.<p>All others hand over a fee of €240."


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date()


def page(body, age=1):
    line = f"<p>Last updated: {ago(age):%d %B %Y}</p>" if age is not None else ""
    return Reply(f'<html lang="en"><meta charset="utf-8"><h1>Club</h1>{line}{body}'.encode())


@pytest.fixture
def source(archive, site):
    def add(body, age=1, name="club", **settings):
        url = site.add(page(body, age), f"/{name}").replace("127.0.0.1", f"{name}.localhost")
        archive.add_source(name, url, render=False, **{"tier": "primary"} | settings)
        return url

    return add


def offered(decision):
    return {each.value.text: each for each in decision.candidates if each.value}


def test_a_choice_is_validated_recorded_and_traceable(archive, source):
    asked = archive.ask("fee", "money", url := source(UNCLEAR))
    assert (asked.action, asked.value, asked.fallback) == ("confirm", None, None)
    students, others = offered(asked)["40 EUR"], offered(asked)["240 EUR"]
    assert students.doubts and students.statement and [part.text for part in students.context] == ["Club"]
    for passage, options, message in (
        (others.passage_id, {"value": "€250"}, "does not state"),
        (others.passage_id, {"conditions": {"audience": "students"}}, "do not state the audience"),
        ("psg_0123456789abcdef", {}, "no passage or chunk"),
        (archive.cite(url, "Club").id, {}, "No value of the type"),
    ):
        with pytest.raises(InputError, match=message):
            archive.confirm(asked.id, passage, **options)
    chosen = archive.confirm(
        asked.id, students.passage_id, conditions={"audience": "Students"}, chosen_by="Ada"
    )
    assert chosen.answer == f"40 EUR (audience students), as of {ago(1)}, according to {url}"
    assert (chosen.confirms, archive.get(chosen.id).choices[0].chosen_by) == (asked.id, "Ada")
    assert chosen.id in {edge.id for edge in archive.trace(url).uses} and archive.verify().ok


def test_any_passage_of_a_page_that_was_read_may_be_chosen_and_no_other(archive, site, source):
    asked = archive.ask("fee", "money", url := source("<p>Members give €40 or €50."))
    assert "could be read" in asked.reasons[0]
    passage = archive.cite(url, "Members give €40 or €50.").id
    with pytest.raises(InputError, match="Say which"):
        archive.confirm(asked.id, passage)
    assert archive.confirm(asked.id, passage, "50 euros").value.text == "50 EUR"
    stranger = archive.capture(site.add(page("<p>It is €1.")), FETCH)
    with pytest.raises(InputError, match="not from a capture"):
        archive.confirm(asked.id, archive.cite(stranger.id, "€1").id)


def test_a_choice_is_held_to_freshness_and_to_the_latest_capture(archive, site, source):
    url = source(UNCLEAR, age=30)
    old = archive.ask("fee", "money", url, "scheduled_value", ago(5))
    assert archive.confirm(old.id, offered(old)["240 EUR"].passage_id).action == "search_again"
    site.add(page(UNCLEAR.replace("240", "260")), "/club")
    archive.capture(url, FETCH)
    with pytest.raises(InputError, match="does not hold"):
        archive.confirm(old.id, offered(old)["240 EUR"].passage_id)


def test_choices_on_two_secondary_sites_corroborate(archive, source):
    urls = [source(UNCLEAR, name=name, tier="secondary") for name in ("post", "times")]
    decision, actions = archive.ask("fee", "money", urls), []
    for candidate in [each for each in decision.candidates if each.value.text == "240 EUR"]:
        decision = archive.confirm(decision.id, candidate.passage_id)
        actions.append(decision.action)
    assert actions == ["confirm", "answer"] and len(decision.choices) == 2


def test_a_date_that_does_not_date_the_value_makes_no_page_current(archive, source):
    url = source(f"<p>The board kept the rate at 4% and meets again on {ago(5):%d %B %Y}.", age=40)
    asked = archive.ask("rate", "percentage", url, "scheduled_value", ago(5))
    assert [each.status for each in asked.candidates] == ["stale"]
    assert archive.confirm(asked.id, asked.candidates[0].passage_id).value is None


@pytest.mark.parametrize(("age", "said"), [(400, f"is dated {ago(400)}"), (None, "has no reliable date")])
def test_an_old_or_undated_primary_page_is_reported_as_just_that(archive, source, age, said):
    decision = archive.ask("fee", "money", url := source("<p>The fee is €240 a year.", age))
    assert (decision.action, decision.value, decision.fallback_value.text) == ("as_stated", None, "240 EUR")
    assert decision.fallback.startswith(f"240 EUR a year, as {url} stated when it was checked on")
    assert decision.fallback.endswith(f"The page {said}.")


def test_audience_and_jurisdiction(archive, source):
    url = source("<p>The fee is €240.<p>For students, the fee is €40.")
    assert archive.ask("fee", "money", url, audience="students").value.text == "40 EUR"
    assert archive.ask("fee", "money", url, audience="seniors").action == "confirm"
    url = source("<p>The levy is €9.", name="wales", audience="employed", jurisdiction="Wales")
    actions = [archive.ask("levy", "money", url, audience=who).action for who in (None, "retired")]
    assert actions == ["confirm", "search_again"]
    kept = archive.ask("levy", "money", url, audience="employed").conditions
    assert kept == {"audience": "employed", "jurisdiction": "wales"}


@pytest.mark.parametrize("field", ["annual_fee", "dues"])
def test_asking_never_goes_round_a_review(archive, site, source, field):
    url = source("<p>The annual fee is €240.")
    archive.define_fact(field, "money", rules=[{"source": "club", "pattern": r"€\d+"}])
    archive.recrawl()

    def review(accept):
        archive.review_fact(archive.fact_versions(pending=True)[0].id, accept, "Read it", "Reviewer")

    def ask():
        return archive.ask("annual fee", "money", url)

    assert ask().value is None
    review(True)
    assert (ask().value.text, bool(ask().fact_id)) == ("240 EUR", field == "annual_fee")
    site.add(page("<p>The annual fee is €2400."), "/club")
    archive.capture(url, FETCH)
    for step in (lambda: None, lambda: archive.recrawl(force=True), lambda: review(False)):
        step()
        decision = ask()
        assert not offered(decision) and decision.fallback is None
        with pytest.raises(InputError, match="refused"):
            archive.confirm(decision.id, archive.cite(url, "€2400").id)


def test_an_accepted_fact_answers_whatever_its_wording_and_with_no_page_given(archive, source):
    source("<p>We ask members to hand over €240.", age=None)
    archive.define_fact("annual_fee", "money", rules=[{"source": "club", "pattern": r"€\d+"}])
    archive.recrawl()
    archive.review_fact(archive.fact_versions()[0].id, True, "Read it", "Reviewer")
    assert archive.ask("Annual fee", "money").value.text == "240 EUR"

"""Whether pages are fresh and reliable enough to state a current value."""

from datetime import UTC, date, datetime, timedelta

import pytest
from helpers import FETCH
from loopback import Reply, redirect

from recorder import InputError
from recorder.ask import policies
from recorder.ask.freshness import assess
from recorder.ask.trust import Trust, site_of
from recorder.model.dates import PageDate

RATE = "The policy rate is 3.75% to 4.00%."
OLD_RATE = "The policy rate is 3.50% to 3.75%."
NOW = datetime(2026, 11, 10, 1, 29, tzinfo=UTC)
MEETING = datetime(2026, 10, 28, 18, 0, tzinfo=UTC)


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date()


@pytest.mark.parametrize(
    ("policy", "value", "last_change", "checked", "status"),
    [
        ("live_value", "2026-11-03", None, 0, "fresh"),
        ("live_value", "2026-11-02", None, 0, "stale"),
        ("live_value", "2026-11-09", None, 2, "stale"),
        ("live_value", None, None, 0, "unknown"),
        ("live_value", "2026-12-01", None, 0, "unknown"),
        ("live_value", "~2026-11-09", None, 0, "unknown"),
        ("live_value", "~2026-10-09", None, 0, "stale"),
        ("officeholder", "2026-10-15", None, 0, "fresh"),
        ("officeholder", "2026-10-15", MEETING, 0, "stale"),
        ("officeholder", "2026-10", None, 0, "stale"),
        ("stable_fact", "2024-01-01", None, 100, "fresh"),
        ("scheduled_value", "2026-10-28", MEETING, 0, "fresh"),
        ("scheduled_value", "2026-10-28T07:00+00:00", MEETING, 0, "stale"),
        ("scheduled_value", "2026-10-28T14:00-04:00", MEETING, 0, "fresh"),
        ("scheduled_value", "2026-10-28T07:00+00:00", date(2026, 10, 28), 0, "fresh"),
        ("scheduled_value", "2026-09-16", MEETING, 0, "stale"),
        ("scheduled_value", "2026-11-09", None, 0, "unknown"),
        ("scheduled_value", "2026-11-10", NOW - timedelta(hours=1), 2, "stale"),
    ],
)
def test_policies(policy, value, last_change, checked, status):
    day = value and value.lstrip("~")
    precision = day and {7: "month", 10: "day"}.get(len(day), "minute")
    dated = day and PageDate(
        value=day, role="updated", signal="a line", precision=precision, approximate=day != value
    )
    found = assess(
        {"updated": dated},
        NOW - timedelta(hours=checked),
        policies.load(None).policy[policy],
        last_change,
        NOW,
    )
    assert found.status == status and found.reasons


def test_a_site_is_a_registered_domain():
    urls = ("https://www.a.co.uk/", "https://news.a.co.uk:8443/x", "https://b.co.uk/", "http://[::1]/")
    assert [*map(site_of, urls)] == ["a.co.uk", "a.co.uk", "b.co.uk", "::1"]


def test_a_tier_reaches_no_further_than_the_host_given():
    trust = Trust([], ["https://WWW.gov.example/rates"], ["news.example"])
    hosts = ("www.gov.example", "gov.example", "blog.gov.example", "money.news.example", "fakenews.example")
    assert [trust.of(f"https://{host}/")[0] for host in hosts] == [
        "primary",
        "primary",
        "other",
        "secondary",
        "other",
    ]


@pytest.fixture
def page(site):
    def add(host, words=RATE, age=1, description=""):
        line = f"<p>Last updated: {ago(age):%d %B %Y}</p>" if age is not None else ""
        body = (
            f'<html lang="en"><meta name="description" content="{description}"><h1>News</h1>{line}<p>'
            f"{words}<footer>© {ago(0).year}</footer>"
        )
        return site.add(Reply(body.encode())).replace("127.0.0.1", f"{host}.localhost")

    return add


@pytest.fixture
def ask(archive, site):
    port = site.origin.rpartition(":")[2]

    def call(*urls, names="policy rate", type="range", **options):
        # Fetched beforehand and given by ID, which spares the test a browser.
        ids = [archive.capture(url, FETCH).id for url in urls]
        tiers = {
            "primary": f"bank.localhost:{port}",
            "secondary": [f"{name}.localhost:{port}" for name in ("post", "times", "mail")],
        }
        defaults = {"policy": "scheduled_value", "last_change": ago(10), "search": lambda *_: []}
        return archive.ask(names, type, ids, **defaults | tiers | options)

    return call


@pytest.mark.parametrize(
    ("pages", "value", "reason"),
    [
        ([("bank",)], "3.75% to 4%", "primary"),
        ([("bank",), ("post", OLD_RATE, 0), ("times", OLD_RATE, 0)], "3.75% to 4%", "primary"),
        ([("bank",), ("www.bank", OLD_RATE, 0)], None, "primary sources disagree"),
        ([("bank", RATE, 11)], None, "No page that states it is fresh"),
        ([("bank", RATE, None)], None, "No page that states it is fresh"),
        ([("bank", RATE, 1, OLD_RATE)], None, "disagree with themselves"),
        ([("bank", RATE, 1, "Our policy rate: 3-3/4 to 4 percent")], "3.75% to 4%", "primary"),
        (
            [("post",), ("times", "A policy rate of 3-3/4 to 4 percent applies.")],
            "3.75% to 4%",
            "independent",
        ),
        ([("post",), ("money.post",)], None, "Only one secondary site"),
        ([("post",), ("times", RATE, 11)], None, "Only one secondary site"),
        ([("post",), ("times",), ("mail", OLD_RATE)], None, "secondary sources disagree"),
        ([("blog",), ("forum",), ("wiki",)], None, "never suffice"),
        ([("bank", "Mortgages cost 6% to 7%.")], None, "could be read"),
        ([("bank", "From 1 May 2150 the policy rate is 1% to 2%.")], None, "could be read"),
        ([("bank", f"On {ago(40):%d %B %Y} we set the policy rate at 1% to 2%.")], None, "is fresh"),
        (
            [("bank", f"On {ago(10):%d %B %Y} we set the policy rate at 1% to 2%.", None)],
            "1% to 2%",
            "primary",
        ),
    ],
)
def test_decisions(page, ask, pages, value, reason):
    decision = ask(*(page(*each) for each in pages))
    assert (decision.action, decision.value and decision.value.text) == (
        "answer" if value else "unknown",
        value,
    )
    assert reason in decision.reasons[0]


def test_an_answer_is_dated_attributed_and_traceable(archive, page, ask):
    decision = ask(url := page("bank", age=3))
    assert decision.answer == f"3.75% to 4%, as of {ago(3)}, according to {url}"
    assert archive.get(decision.passage_ids[0]).exact == "3.75% to 4.00%"
    assert decision.id in {edge.id for edge in archive.trace(url).uses}


def test_a_dated_table_gives_its_latest_row_and_only_a_fallback_if_that_is_old(page, ask):
    rows = "".join(
        f"<tr><td>{ago(age):%d %B %Y}<td>{level}"
        for age, level in ((-9, "9-10"), (50, "3.75-4.00"), (200, "3.50-3.75"))
    )
    decision = ask(
        url := page("bank", f"<h2>Policy rate</h2><table><tr><th>Date<th>Level (%){rows}</table>", 50)
    )
    assert (decision.action, decision.value) == ("unknown", None)
    assert decision.fallback == f"3.75% to 4%, as of {ago(50)}, according to {url} (not confirmed as current)"


def test_a_tier_belongs_to_the_site_that_answered(site, page, ask):
    moved = site.add(redirect(page("blog"))).replace("127.0.0.1", "bank.localhost")
    assert [each.tier for each in ask(moved).candidates] == ["other"]


def test_one_organisation_is_one_voice(archive, page, ask):
    urls = [page("post"), page("times")]
    for number, url in enumerate(urls):
        archive.add_source(f"paper {number}", url, organisation="One Press", tier="secondary")
    assert ask(*urls, secondary=()).reasons == ("Only one secondary site states it.",)


@pytest.mark.browser
def test_retries_are_bounded_and_tighten(site, page, ask):
    asked, statement, stray = [], page("bank"), page("blog")

    def search(query, after, domains):
        asked.append((query, after, domains))
        return ["not a url", stray, *[statement] * bool(domains)]

    decision = ask(page("post"), search=search)
    assert asked == [("policy rate", ago(10), ()), ("policy rate", ago(10), (statement.split("/")[2],))]
    assert decision.action == "answer"
    # A stranger's search result may not lead to this machine.
    assert (
        "could not be read" in decision.candidates[1].reasons[0]
        and "may not reach" in decision.candidates[1].reasons[0]
    )


@pytest.mark.browser
def test_without_a_search_function_it_tries_the_archive_and_then_says_what_to_try(archive, page, ask):
    first = ask(lonely := page("post"), search=None)
    assert (first.action, first.next.after, first.next.domains) == ("search_again", ago(10), ())
    assert ask(lonely, search=None, attempt=2).next.domains
    assert ask(lonely, search=None, attempt=3).action == "unknown"
    archive.capture(page("bank"), FETCH)
    assert ask(lonely, search=None).action == "answer"


def test_as_of_a_time_nothing_is_captured_and_old_looks_are_stale(archive, page, ask):
    archive.capture(page("bank"), FETCH)
    assert ask(search=None, at=datetime.now(UTC)).action == "answer"
    later = ask(search=None, at=ago(-3))
    assert "last checked" in later.candidates[0].reasons[-1] and later.fallback
    assert len(archive.list()) == 1


def test_an_officeholder_by_pattern_and_an_edited_policy(page, ask, tmp_path):
    url = page("bank", "The governor is A. N. Example.", 40)
    question = {
        "names": "governor",
        "type": "text",
        "pattern": "governor is (.+)[.]",
        "policy": "Officeholder",
        "last_change": None,
    }
    assert ask(url, **question).action == "as_stated"
    (file := tmp_path / "policies.toml").write_text('[policy.officeholder]\ndated_within = "60 days"')
    assert ask(url, **question, policies=file).value.text == "A. N. Example"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "live"}, "no policy"),
        ({"last_change": None}, "needs the last change point"),
        ({"last_change": "soon"}, "not a date"),
        ({"last_change": "2999-01-01"}, "future"),
        ({"names": " "}, "names"),
    ],
)
def test_bad_questions(ask, options, message):
    with pytest.raises(InputError, match=message):
        ask(**options)

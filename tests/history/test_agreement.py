"""One page through a life of events. At each step, every interface must tell the same story."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from typing import NamedTuple

import pytest
from helpers import BIN, foreign_warc, serving
from loopback import Reply, html
from memento_client import MementoClient


def page(fee, banner="Welcome", heading="Residents"):
    article = f"<h1>Permits</h1><h2>{heading}</h2><p>The annual fee is {fee} euros.</p>"
    return html(f"<nav><a href=/>{banner}</a></nav><main>{article}</main>")


def error(status):
    return Reply("<p>Something went wrong.", status=status)


class Step(NamedTuple):
    name: str
    served: Reply
    how: str
    label: str
    """What the timeline calls the newest capture."""
    verdict: str
    quote: str | None
    """How the quote of 240 euros stands in the newest capture."""
    fee: int | None
    """On the current version; None once the page is gone."""
    is_checked: bool = True
    """Whether the last recrawl succeeded."""


SAME, NOISE, CHANGED, UNKNOWN = "identical", "formatting_only", "content_changed", "could_not_check"
STEPS = [
    Step("the same bytes", page(240), "recrawl", "unchanged", SAME, "exact", 240),
    Step("the same bytes again", page(240), "recrawl", "unchanged", SAME, "exact", 240),
    Step("a banner, captured by hand", page(240, "Sale"), "capture", "unchanged", NOISE, "exact", 240),
    Step("a banner, recrawled", page(240, "News"), "recrawl", "unchanged", NOISE, "exact", 240),
    Step("a bad request", error(400), "capture", UNKNOWN, UNKNOWN, None, 240),
    Step("a new fee at a fragment", page(260), "fragment", "changed", CHANGED, "changed", 260),
    Step("a later import of the old fee", page(240), "import", "changed", CHANGED, "changed", 260),
    Step("the old fee is back", page(240, "News"), "recrawl", "changed", CHANGED, "exact", 240),
    Step("a fast clock", page(240, "Offer"), "fast clock", "unchanged", NOISE, "exact", 240),
    Step("a new fee on the right clock", page(380), "recrawl", "changed", CHANGED, "changed", 380),
    Step("an outage", error(503), "recrawl", UNKNOWN, UNKNOWN, None, 380, is_checked=False),
    Step("a new fee after the outage", page(420), "recrawl", "changed", CHANGED, "changed", 420),
    Step("withdrawn", error(410), "recrawl", "changed", CHANGED, "missing", None),
    Step("back with the old fee", page(240), "recrawl", "changed", CHANGED, "exact", 240),
]


def fee_in(text):
    found = re.search(r"fee is (\d+) euros", text)
    return int(found[1]) if found else None


@pytest.mark.browser
def test_every_interface_agrees_at_each_step(archive, site, clock, tmp_path):
    url = site.add(page(240), "/agreement")
    archive.add_source("permits", url)
    archive.define_fact("fee", "money", rules=[{"source": "permits", "pattern": r"\d+ euros"}])
    archive.recrawl()
    (accepted,) = archive.fact_versions("fee")
    archive.review_fact(accepted.id, accept=True, reason="As on the page")
    quote = archive.cite(url, "The annual fee is 240 euros.")
    claim = {"claims": [{"text": f"Residents: {quote.exact}", "passage_ids": [quote.id]}]}
    first_answer = archive.check(claim)

    def act(step):
        site.add(step.served, "/agreement")
        if step.how == "import":
            archive.import_archive(
                foreign_warc(tmp_path / "other.warc", url, step.served.body, datetime.now(UTC))
            )
        elif step.how in ("capture", "fragment"):
            archive.capture(url + ("#fees" if step.how == "fragment" else ""))
        else:
            clock.error = timedelta(hours=step.how == "fast clock")
            assert archive.recrawl(force=True)[0].result == step.label

    with serving(BIN / "datasette", archive.path / "index.db") as web:
        for step in STEPS:
            act(step)
            holds, diff = step.fee == 240, archive.diff(url)
            version = archive.as_of(url, clock.now(UTC)).capture
            gate = web.get(f"/index/-/timegate/{url}")
            timeline = web.get("/index/-/timeline", params={"url": url}).text
            label, compared = re.search(
                r'<tr><td><span class="state \w+">([^<]+)(.*?)</tr>', timeline, re.S
            ).groups()
            compared = re.search(r"old=(\w+)&amp;new=(\w+)", compared)
            in_view = {
                view: web.get(f"/index/{view}.json?_shape=array").json()
                for view in ("changed_quotes", "stale_answers", "current_versions")
            }
            is_current = step.is_checked and step.fee is not None
            told = {
                "reattach": archive.reattach(quote.id).state,
                "history": archive.history(quote.id).looks[-1].state,
                "diff": diff.verdict,
                "fact is fresh": archive.fact("fee").status == "fresh",
                "claim is supported": archive.check(claim).claims[0].support_status == "supported",
                "search": [fee_in(hit.text) for hit in archive.search("annual fee", current=True)],
                "show --at": fee_in(archive.text(version.id)),
                "timeline": label.replace(" ", "_"),
                "timeline compares": compared and compared.groups(),
                "timegate": gate.headers["location"].rpartition("/")[2],
                "memento": fee_in(web.get(gate.headers["location"]).text),
                "superseded": first_answer.id in {lost.answer_id for lost in archive.superseded()},
                "stale_answers": first_answer.id in {row["answer_id"] for row in in_view["stale_answers"]},
                "changed_quotes": quote.id in {row["passage_id"] for row in in_view["changed_quotes"]},
                "current_versions": [
                    fee_in(archive.text(row["capture_id"])) for row in in_view["current_versions"]
                ],
                "home": quote.id in web.get("/index/-/home").text,
                "passage page": "no longer holds" in web.get(f"/index/-/passage/{quote.id}").text,
            }
            assert told == {
                "reattach": step.quote,
                "history": step.quote,
                "diff": step.verdict,
                "fact is fresh": holds,
                "claim is supported": holds,
                "search": [step.fee] if is_current else [],
                "show --at": step.fee,
                "timeline": step.label,
                "timeline compares": None if step.label == UNKNOWN else (diff.old_id, diff.new_id),
                "timegate": version.id,
                "memento": step.fee,
                "superseded": not holds,
                "stale_answers": not holds,
                "changed_quotes": not holds,
                "current_versions": [step.fee] if is_current else [],
                "home": not holds,
                "passage page": not holds,
            }, step.name
            for change in diff.changes:
                assert change.old_boxes and change.new_boxes, step.name
            clock.error = timedelta(0)


def test_another_memento_client_gets_the_version_on_record_and_never_an_outage(archive, site, clock):
    url, days, ids = site.add(page(380), "/memento"), {}, []
    for ago, served in ((30, page(380)), (20, error(503)), (10, page(420))):
        clock.error = timedelta(days=-ago)
        site.add(served, "/memento")
        ids.append(archive.capture(url, ["http_fetch"]).id)
        days[ago - 1] = clock.now(UTC) + timedelta(days=1)
    clock.error = timedelta(0)
    with serving(BIN / "datasette", archive.path / "index.db") as web:
        gate = f"{str(web.base_url).rstrip('/')}/index/-/timegate/"
        with MementoClient(timegate_uri=gate, check_native_timegate=False) as client:
            for day, wanted in zip(days.values(), (ids[0], ids[0], ids[2]), strict=True):
                closest = client.get_memento_info(url, day.replace(tzinfo=None))["mementos"]["closest"]
                version = archive.as_of(url, day).capture
                assert closest["uri"][0].rpartition("/")[2] == version.id == wanted
                assert closest["datetime"] == version.started_at.replace(microsecond=0, tzinfo=None)
            links = client.parse_link_header(web.get(f"/index/-/timemap/{url}").text.replace("\n", " "))
        mementos = {
            uri.rpartition("/")[2]: link["datetime"]
            for uri, link in links.items()
            if "memento" in link["rel"]
        }
        assert mementos == {
            capture_id: [format_datetime(archive.get(capture_id).started_at, usegmt=True)]
            for capture_id in ids[::2]
        }
        assert web.get(f"/index/-/memento/{ids[1]}").status_code == 404

"""A change of context reaches quotes, facts, claims, answers, alerts and reports alike."""

import pytest
from helpers import FETCH, json_lines, run
from loopback import html

from recorder import QuoteNotFoundError
from recorder.model.records import Draft
from recorder.quoting.losses import Losses

FEE = "A plot costs 48 euros."
NOTICE = "Denne siden gjelder ikke lenger."


def rules(notice=""):
    return html(f"<main><div role=alert>{notice}</div><h1>Allotments</h1><h2>Rents</h2><p>{FEE}</p></main>")


def test_a_new_notice_ends_every_verdict_until_a_person_has_read_it(archive, site, tmp_path):
    archive.add_source("plots", url := site.add(rules(), "/plots"), render=False)
    archive.define_fact(
        "rent", "money", consequence="low", rules=[{"source": "plots", "pattern": r"\d+ euros"}]
    )
    archive.recrawl()
    passage = archive.cite(url, FEE)
    claims = {"claims": [{"text": FEE, "passage_ids": [passage.id]}]}
    answer = archive.check(claims)
    assert [part.text for part in passage.context] == ["Allotments", "Rents"]
    assert (answer.claims[0].support_status, archive.fact("rent").status) == ("supported", "fresh")

    site.add(rules(NOTICE), "/plots")
    (report,) = archive.recrawl(force=True)
    assert report.result == "changed" and f'New notice: "{NOTICE}"' in report.alert
    later = archive.reattach(passage.id)
    (change,) = later.attachments["http_fetch"].context_changes
    assert (later.state, later.holds, change.kind, change.new) == ("context_changed", False, "notice", NOTICE)
    assert archive.check(claims).claims[0].support_status == "unsupported"
    assert answer.id in [item.answer_id for item in archive.superseded()]
    (pending,) = archive.fact_versions("rent", pending=True)
    assert archive.fact("rent").status == "stale" and NOTICE in pending.reasons[0]
    archive.export(url=url, output=tmp_path / "report.html")
    assert "New notice" in (tmp_path / "report.html").read_text()

    (afresh,) = json_lines(run("cite", passage.id, "--json", "--archive", archive.path))
    assert afresh["exact"] == FEE and afresh["context"][0] == {"kind": "notice", "text": NOTICE}
    archive.review_fact(pending.fact_id, accept=True, reason="The notice is about another page")
    assert archive.recrawl(force=True)[0].result == "unchanged"
    assert archive.reattach(afresh["passage_id"]).holds and archive.fact("rent").status == "fresh"


def test_words_that_changed_cannot_be_cited_afresh(archive, site):
    passage = archive.cite(archive.capture(url := site.add(rules(), "/edited"), FETCH).id, FEE)
    site.add(html("<p>A plot costs 52 euros.</p>"), "/edited")
    archive.capture(url, FETCH)
    with pytest.raises(QuoteNotFoundError, match="they are changed"):
        archive.cite(passage.id)


def test_a_verdict_that_was_stored_without_a_look_at_the_context_is_not_relied_on(archive, site):
    passage = archive.cite(archive.capture(url := site.add(rules(), "/earlier"), FETCH).id, FEE)
    site.add(rules(NOTICE), "/earlier")
    archive.capture(url, FETCH)
    as_in_format_1 = {
        "state": "exact",
        "holds": True,
        "compares_context": False,
        "attachments": passage.attachments,
    }
    stored = archive._attacher.reattach_to_latest(passage).model_copy(update=as_in_format_1)
    archive._catalogue.store.commit([Draft(stored)])
    assert [quote.state for quote in Losses(archive._tracker).changed_quotes()] == ["context_changed"]

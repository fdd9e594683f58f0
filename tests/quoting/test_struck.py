"""Words that a page strikes out are kept, but say nothing."""

from datetime import UTC, datetime

import pytest
from helpers import FETCH, page_of

from recorder.text.panes import pane

WAYS = ["<del>{}</del>", "<s>{}</s>", '<span style="text-decoration: line-through"><b>{}</b></span>']
RENDERED = ["rendered_dom"]
CASES = [
    *((way, FETCH) for way in WAYS),
    (WAYS[0], RENDERED),
    ("<span class=old>{}</span>", [*FETCH, *RENDERED]),
    ("<span class=old><b>{}</b></span>", RENDERED),
]
HEAD = "<html lang=en><style>.old {{ text-decoration: line-through }}</style><h1>Fees</h1>"


def status(archive, claim, passage):
    return archive.check({"claims": [{"text": claim, "passage_ids": [passage.id]}]}).claims[0].support_status


@pytest.mark.parametrize(("way", "modes"), CASES)
@pytest.mark.browser
def test_striking_a_sentence_out_is_an_edit(archive, site, way, modes):
    body = HEAD + "<p>Dogs are welcome. {} Pay at the quay."
    sentence = "The fee is 240 euros."
    old = archive.capture(site.add(body.format(sentence), "/struck"), modes)
    fee, neighbour = (archive.cite(old.id, words) for words in ("240 euros", "Pay at the quay."))
    new = archive.capture(site.add(body.format(way.format(sentence)), "/struck"), modes)
    anchoring = archive.reattach(fee.id, new.id)
    assert (anchoring.state, anchoring.holds) == ("changed", False)
    assert archive.reattach(neighbour.id, new.id).state == "context_changed"
    assert [change.new for change in archive.diff(old.id, new.id).changes] == [f"~~{sentence}~~"]
    for passage in (fee, archive.cite(new.id, sentence), archive.cite(new.id, f"welcome. {sentence}")):
        assert status(archive, sentence, passage) == "unsupported"
    assert f"<del>{sentence}</del>" in archive.text(new.id, markdown=True)


def test_only_the_words_that_stand_support_a_claim(archive, site):
    capture = archive.capture(site.add(HEAD + "<p>The fee is <del>240</del> 260 euros."), FETCH)
    passage = archive.cite(capture.id, "260 euros")
    assert status(archive, "The fee is 260 euros.", passage) == "supported"
    assert status(archive, "The fee is 240 euros.", passage) == "unsupported"
    assert archive.search("fee euros")[0].snippet == "The fee is ~~240~~ 260 euros."
    shown = pane(page_of("<p>Was <s>240 <b>euros</b></s>, now <s>1</s>2<s>3</s>"), [])
    assert [each.text for each in shown.lines[0].parts[0][1] if each.is_struck] == ["240 euros", "1", "3"]


@pytest.mark.parametrize("kind", ["money", "text"])
@pytest.mark.parametrize("rule", [{"row": "Adult", "column": "Fee"}, {"selector": "#fee"}])
def test_a_struck_value_is_no_fact(archive, site, kind, rule):
    body = HEAD + "<table><tr><th>Member<th>Fee<tr><td>Adult<td id=fee>{}</table>"
    archive.add_source(
        "club", site.add(body.format("<s>240 euros</s> 260 euros"), "/struck-fee"), render=False
    )
    archive.define_fact("fee", kind, consequence="low", rules=[rule | {"source": "club"}])
    archive.recrawl()
    assert [each.value.text[:3] for each in archive.fact_versions("fee")] == ["260"]
    site.add(body.format("<s>240 euros</s> <s>260 euros</s>"), "/struck-fee")
    archive.recrawl(force=True)
    assert archive.fact("fee").status != "fresh"


def test_a_struck_value_cannot_be_proposed(archive, site):
    archive.add_source("club", url := site.add(HEAD + "<p>The fee is <s>240 euros</s> 260 euros."))
    passage = archive.cite(archive.capture(url, FETCH).id, "The fee is 240 euros 260 euros.")
    archive.define_fact("fee", "money")
    states = [archive.propose_fact("fee", value, [passage.id]).state for value in ("240 euros", "260 euros")]
    assert states == ["rejected", "pending"]


@pytest.mark.browser
def test_ask_never_answers_with_a_struck_value(archive, site):
    today = f"{datetime.now(UTC):%d %B %Y}"
    url = site.add(HEAD + f"<p>Updated {today}<p>The mooring fee is <s>240 euros</s> 260 euros.")
    archive.add_source("port", url, tier="primary")
    assert "260" in archive.ask("mooring fee", "money", [url]).answer

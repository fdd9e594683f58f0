"""Checked claims, the rendered answer, and provenance."""

import json

import pytest
import rdflib
from helpers import FETCH
from loopback import Reply, html
from markdown_it import MarkdownIt
from rdflib.namespace import PROV

from recorder import InputError, NotFoundError
from recorder.claims import checking
from recorder.claims.judge.weighing import Weighing

PAGE = """<html lang="en"><meta charset="utf-8"><h1>Permits 2027</h1>
<p>The permit costs 85 pounds for residents. Visitors are not eligible for support. Apply by 31 March 2027.
<p>The rate is 3-3/4 to 4 percent. A decision takes two weeks. It is free.
<p>You may not:<ul><li>Park overnight.</ul>
<table><tr><th>Member<th>Annual fee<tr><td>Adult<td>240 euros<tr><td>Child<td>100 euros</table>"""


@pytest.fixture(scope="module")
def permits(shared, site):
    return shared.capture(site.add(Reply(PAGE.encode())), FETCH).id


class Credulous:
    name = "credulous"

    def weigh(self, claim, passages):
        return Weighing("supported", 1.0, ())


@pytest.fixture
def credulous(monkeypatch):
    monkeypatch.setattr(checking, "installed_judge", lambda language: Credulous())


def verdict(archive, text, *passage_ids, **answer):
    return archive.check({"claims": [{"text": text, "passage_ids": passage_ids}], **answer}).claims[0]


@pytest.mark.parametrize(
    ("claim", "quote", "status"),
    [
        ("The permit costs 85 pounds for residents.", "85 pounds", "supported"),
        (
            "the permit  costs 85 pounds for residents",
            "The permit costs 85 pounds for residents.",
            "supported",
        ),
        ("“Apply by 31 March 2027.”", "Apply", "supported"),
        ("A decision takes two weeks. It is free.", "weeks. It is", "supported"),
        ("You may not: park overnight.", "Park overnight.", "supported"),
        ("Adult, Annual fee: 240 euros", "240 euros", "supported"),
        ("Adult 240 euros", "Adult 240 euros", "supported"),
        ("The permit costs 85 pounds.", "The permit costs 85 pounds", "partially_supported"),
        ("Apply by 31 March 2027. Dogs are welcome.", "Apply", "partially_supported"),
        (
            "The rate is 3-3/4 to 4 percent. It is free.",
            "percent. A decision takes two weeks. It",
            "partially_supported",
        ),
        ("Residents pay 85 pounds for the permit.", "85 pounds", "unsupported"),
        ("The residents costs 85 pounds for permit.", "85 pounds", "unsupported"),
        ("eligible for support", "eligible for support", "unsupported"),
        ("Park overnight.", "Park overnight.", "unsupported"),
        ("...", "Apply", "unsupported"),
        ('""', "Apply", "unsupported"),
        ("Adult 100 euros", "Adult 240 euros Child 100 euros", "unsupported"),
        ("Apply by 31 March 2027.", "85 pounds", "unsupported"),
    ],
)
def test_with_no_judge_only_whole_statements_are_supported(shared, permits, claim, quote, status):
    assert verdict(shared, claim, shared.cite(permits, quote).id).support_status == status


@pytest.mark.parametrize(
    ("claim", "quote", "reason"),
    [
        ("Residents pay £85 for a permit in 2027.", "85 pounds", None),
        ("The rate stands at 3.75%-4.00%.", "The rate", None),
        ("You will hear within 14 days.", "two weeks", None),
        ("Applications close on 2027-03-31.", "Apply", None),
        ("Applications close in March 2027.", "Apply", None),
        ("Visitors aren't eligible.", "Visitors", None),
        ("Residents pay £58.", "85 pounds", "number '£58'"),
        ("Residents pay 85 euros.", "85 pounds", "number '85 euros'"),
        ("Residents pay 85\xa0euros.", "85 pounds", "number '85 euros'"),
        ("Residents pay 85 million pounds.", "85 pounds", "number"),
        ("The rate is 4%.", "The rate", "number '4%'"),
        ("A decision takes two days.", "two weeks", "number 'two days'"),
        ("Apply by 30 March 2027.", "Apply", "date '30 March 2027'"),
        ("Apply by 31 May.", "Apply", "date"),
        ("Visitors are eligible for support.", "eligible for support", "passage negates"),
        ("You may park overnight.", "Park overnight.", "passage negates"),
        ("The permit doesn't cost 85 pounds for residents.", "85 pounds", "claim negates"),
        ("It is never free.", "It is free.", "claim negates"),
    ],
)
def test_no_judge_overrules_numbers_dates_or_negations(shared, permits, credulous, claim, quote, reason):
    found = verdict(shared, claim, shared.cite(permits, quote).id)
    assert (found.support_status, found.decided_by) == (
        ("unsupported", "checks") if reason else ("supported", "credulous")
    )
    assert reason is None or reason in found.reasons[0]


def test_capitals_count_in_a_unit(archive, site):
    passage = archive.cite(archive.capture(site.add("<p>The limit is 5 mW."), FETCH).id, "limit").id
    assert verdict(archive, "the limit is 5 mW", passage).support_status == "supported"
    assert verdict(archive, "The limit is 5 MW.", passage).support_status == "unsupported"


def test_no_judge_carries_one_audiences_page_over_to_another(archive, site, credulous):
    for audience in ("employed", "self-employed"):
        archive.add_source(audience, url := site.add("<p>The fee is 240 euros."), audience=audience)
    passage = archive.cite(archive.capture(url, FETCH).id, "240 euros").id
    found = [verdict(archive, f"{who} members pay €240.", passage) for who in ("Self-employed", "Employed")]
    assert [each.support_status for each in found] == ["supported", "unsupported"]


def test_no_judge_makes_one_row_the_rule_for_all(shared, permits, credulous):
    cell = shared.cite(permits, "100 euros").id
    found = [
        verdict(shared, claim, cell) for claim in ("Children pay €100 a year.", "The annual fee is €100.")
    ]
    assert [each.support_status for each in found] == ["supported", "partially_supported"]


def test_citations_must_exist_and_have_been_given(shared, permits, credulous):
    real, other = shared.cite(permits, "It is free.").id, shared.cite(permits, "Apply").id
    assert verdict(shared, "It is free.").support_status == "uncited"
    for invented in ("psg_0123456789abcdef0123", real[:6], permits, shared.get(permits).url, "", "1"):
        assert verdict(shared, "It is free.", real, invented).support_status == "unsupported"
    assert "not among" in verdict(shared, "It is free.", real, passage_ids=[other]).reasons[0]
    (hit,) = shared.search("decision takes")
    assert verdict(shared, "It is free.", real, passage_ids=[hit.chunk_id]).support_status == "supported"
    assert verdict(shared, "It is free.", hit.chunk_id).support_status == "supported"


@pytest.mark.browser
def test_error_pages_and_words_that_no_reader_saw_do_not_support(shared, site):
    gone = shared.capture(site.add(Reply(b"<p>There is no such permit.", status=404)), FETCH)
    assert (
        verdict(shared, "There is no such permit.", shared.cite(gone.id, "permit").id).support_status
        == "unsupported"
    )
    body = (
        "<p id=a>The fee is 0 euros.<p hidden>Dogs go free.</p><script>"
        "a.textContent = 'The fee is 9 euros.'</script>"
    )
    page = shared.capture(site.add(html(body)))
    for claim, status in (("The fee is 0 euros.", "unsupported"), ("Dogs go free.", "partially_supported")):
        assert verdict(shared, claim, shared.cite(page.id, claim).id).support_status == status


@pytest.fixture
def fee(archive, site):
    url = site.add(Reply(PAGE.encode()), "/fees")
    archive.add_source("club", url, render=False, organisation="The Club")
    rule = {"source": "club", "row": "Adult", "conditions": {"audience": "adult"}}
    archive.define_fact(
        "annual_fee", "money", description="yearly subscription", consequence="low", rules=[rule]
    )
    archive.recrawl()
    archive.review_fact(archive.fact_versions()[0].id, True, "Read on the page", "clerk")
    return archive.fact("annual_fee", {"audience": "adult"})


def test_a_claim_that_states_an_accepted_fact_and_no_more(archive, fee):
    good = [
        "The annual fee for adults is €240.",
        "Adult members pay a yearly subscription of EUR 240.00 to The Club.",
    ]
    bad = [
        "The annual fee is €240.",
        "The late fee for adults is €240.",
        "The annual fee for adults and children is €240.",
        "The annual fee for adults is not €240.",
        "The annual fee for adults is at most €240.",
        "The annual fee for adults was €240.",
        "The annual fee for adults is €260.",
        *(
            f"The annual fee for adults is {sum}."
            for sum in ("< €240", "≥€240", "~€240", "€240+", "≠ €240", "-€240", "- €240", "€240 ❌")
        ),
    ]
    for cites in ({"passage_ids": [fee.passage_id]}, {"fact_ids": [fee.fact_id]}):
        claims = archive.check({"claims": [{"text": text} | cites for text in good + bad]}).claims
        assert [each.text for each in claims if each.support_status == "supported"] == good
        assert (claims[0].decided_by, claims[0].citations[0].fact_id) == ("fact", fee.fact_id)


def test_a_text_fact_supports_a_claim_only_with_its_field_and_conditions(archive, site):
    archive.add_source("club", url := site.add("<p>For adults, entry is free on Mondays only."))
    passage = archive.cite(archive.capture(url, FETCH).id, "For adults, entry is free on Mondays").id
    archive.define_fact("open_day", "text")
    fact = archive.propose_fact("open_day", "free on Mondays", [passage], {"audience": "adults"})
    archive.review_fact(fact.id, True, "Read on the page", "clerk")
    assert verdict(archive, "The open day for adults is free on Mondays.", passage).decided_by == "fact"
    for claim in (
        "Free on Mondays",
        "The open day is free on Mondays.",
        "The open day for adults is not free on Mondays.",
    ):
        assert verdict(archive, claim, passage).support_status != "supported"


def test_provenance_runs_both_ways_and_finds_what_is_superseded(archive, site, fee):
    free = archive.cite(fee.url, "It is free.").id
    claims = [
        {"text": "The annual fee for adults is €240.", "fact_ids": fee.fact_id},
        {"text": "It is free.", "passage_ids": free},
    ]
    answer = archive.check({"question": "How much?", "claims": claims})
    kinds = {"answer", "claim", "fact", "family", "source", "passage", "text", "evidence", "capture"}
    assert {node.kind for node in archive.trace(answer.id).nodes} == kinds
    assert {answer.id, fee.fact_id} <= {edge.id for edge in archive.trace(fee.url).uses}
    graph = rdflib.Graph().parse(data=json.dumps(archive.prov(answer.id)), format="json-ld")
    path = (
        PROV.hadMember / PROV.wasDerivedFrom / PROV.wasQuotedFrom / PROV.wasDerivedFrom / PROV.wasGeneratedBy
    )
    assert {str(each) for each in graph.objects(rdflib.URIRef(f"urn:recorder:record:{answer.id}"), path)} == {
        f"urn:recorder:record:{fee.capture_id}"
    }
    assert all(term in PROV for triple in graph for term in triple if term.startswith(str(PROV)))
    assert archive.superseded() == []
    site.add(Reply(PAGE.replace("240", "260").encode()), "/fees")
    archive.recrawl(force=True)
    assert [each.claim_id for each in archive.superseded()] == [f"{answer.id}.1"]
    again = archive.check(
        {"claims": [*claims, {"text": "Adult 240 euros", "passage_ids": fee.passage_id}]}
    ).claims
    assert [each.support_status for each in again] == ["unsupported", "supported", "unsupported"]
    assert "cannot be relied on" in again[2].reasons[0]
    assert archive.get(answer.id) == answer and archive.verify().ok


def test_a_mistyped_archive_gives_no_good_news(archive):
    for ask in (archive.superseded, lambda: archive.fact_versions(pending=True)):
        with pytest.raises(NotFoundError, match="no archive"):
            ask()


def test_the_rendered_answer_drops_and_qualifies_and_keeps_text_as_text(shared, site):
    trap = "Click <img src=x onerror=alert(1)> [here](javascript:alert(1)) *now*."
    page = shared.capture(site.add(html(f"<p>{trap.replace('<', '&lt;')}<p>It costs 5 euros a day.")), FETCH)
    cited = [shared.cite(page.id, words).id for words in ("Click", "5 euros")]
    texts = [
        (trap, cited[:1]),
        ("It costs 5 euros", cited[1:]),
        ("It costs 6 euros.", cited[1:]),
        ("Pigs fly.", []),
    ]
    answer = shared.check(
        {
            "question": "<b>Q</b>",
            "answer": "Unchecked prose.",
            "claims": [{"text": t, "passage_ids": p} for t, p in texts],
        }
    )
    for written in (shared.render(answer.id, "html"), MarkdownIt().render(shared.render(answer.id))):
        assert not any(
            words in written
            for words in ("<img", "<b>", 'href="javascript', "<em>now", "6 euros", "Pigs", "Unchecked")
        )
        assert all(
            words in written for words in ("Only partly supported", "2 of 4 claims", page.url, page.id, "[2]")
        )
    assert shared.render(answer.id) == shared.render(answer.id)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"claims": []}', "at least 1"),
        ('{"claims": [{"text": " "}]}', "claims.1.text"),
        ('{"claims": [{"text": "a", "pasage_ids": []}]}', "Did you mean 'passage_ids'"),
        ('{"claims": [{"text": "a"}], "passage_ids": ["psg_00000000"]}', "no such passage"),
    ],
    ids=range(6),
)
def test_a_bad_answer_file_is_named_for_what_it_is(shared, tmp_path, text, message):
    (file := tmp_path / "answer.json").write_text(text)
    with pytest.raises(InputError, match=message):
        shared.check(file)


def test_an_answer_file_as_it_is_really_saved(shared, permits, tmp_path):
    claim = {
        "Text": "It is free.",
        "Passage ID": shared.cite(permits, "free").id.upper(),
        "support_status": "x",
        "fact_ids": None,
    }
    (file := tmp_path / "answer.json").write_text(
        f"```json\r\n{json.dumps({'Claims': [claim]})}\r\n```\r\n", "utf-16"
    )
    assert shared.check(file).claims[0].support_status == "supported"

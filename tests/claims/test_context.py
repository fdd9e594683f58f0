"""What stands around a sentence decides whether repeating it is supported."""

import random
from datetime import UTC, datetime

import pytest
from helpers import FETCH
from loopback import Reply
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from recorder.claims import checking
from recorder.claims.judge.weighing import Weighing
from recorder.language.quotations import quotations

YEAR = datetime.now(UTC).year
FEE = "A berth costs €310."
PARTLY = "partially_supported"
BERTHS = "<p>Berths are let by the season, and the harbour master keeps a waiting list of boats.</p>" * 3
TABLE = "<table><tr><th>Plan<th>Price<tr><td>Day<td>£19<tr><td>Full<td>£35</table>"


class Credulous:
    name = "credulous"

    def __init__(self, score=1.0):
        self.score, self.read = score, []

    def weigh(self, claim, passages):
        self.read += passages
        return Weighing("supported", self.score, ())


def page(main, language="en"):
    return Reply(
        f'<html lang="{language}"><meta charset="utf-8"><main><h1>Harbour</h1>{main}</main>'.encode()
    )


@pytest.fixture
def check(shared, site):
    def checked(main, claim=FEE, quotes=None, language="en"):
        capture = shared.capture(site.add(page(main.replace("@", FEE), language)), FETCH)
        cited = [shared.cite(capture.id, quote).id for quote in quotes or [FEE if "@" in main else claim]]
        return shared.check({"claims": [{"text": claim, "passage_ids": cited}]}).claims[0]

    return checked


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.setattr(checking, "installed_judge", lambda language: found)
    return (found := Credulous())


@pytest.mark.parametrize(
    ("main", "status"),
    [
        ("<h2>Myth</h2><p>@", "unsupported"),
        ("<h2>Repealed rules</h2><p>@", "unsupported"),
        ("<p><b>Fiction</b><p>@", "unsupported"),
        ("<blockquote>@</blockquote>", "unsupported"),
        ("<p>The caller said: “Listen. @ Pay now.”", "unsupported"),
        ("<p>One leaflet is blunt. <q>@</q>", "unsupported"),
        ("<p>@ This is false.", "unsupported"),
        ("<p>@<p>This is false. Ask us.", "unsupported"),
        ("<p>This scheme ended in the spring.<p>@", "unsupported"),
        ("<p>Fake messages read like this.<p>@", PARTLY),
        ("<div role=alert>This page was withdrawn.</div><p>@", "unsupported"),
        ("<h2>Tall stories</h2><p>@", PARTLY),
        (f"<h2>Tall stories</h2>{BERTHS}<p>@", PARTLY),
        ("<h2>What we charged</h2><p>@", PARTLY),
        (f"<h2>Fees for {YEAR - 3}</h2><p>@", PARTLY),
        (f"<h2>Visitors</h2>{BERTHS}<p>Visitors are welcome. @", PARTLY),
        ("<div class=banner>Kept for the record.</div><p>@", PARTLY),
        ("<p>Imagine a small yacht. @", PARTLY),
        ("<p>Do you fish for a living? @", PARTLY),
        ("<p>@ That is poppycock.", PARTLY),
        ("<p>@ This applies only to members.", PARTLY),
        ("<pre>@</pre><p>The office has the details of every berth.", PARTLY),
        ("<h2>Current fees</h2><p>@<h2>Previous fees</h2><p>It was less.", "supported"),
        (f"<h2>3. What you pay in {YEAR}</h2><p>@ It is due in March.", "supported"),
        ("<h2>Berths and buoys</h2><p>We have 200 boats. @ There is no car park.", "supported"),
        (f"<h2>The waiting list</h2>{BERTHS}<p>@", "supported"),
        ("<h2>Myths</h2><p>It is free.<h3>The facts</h3><p>@", "supported"),
        ("<div role=alert>Our phone lines are busy.</div><p>@", "supported"),
        ("<p>Ask for the “Blue Pass”. @ Call us.", "supported"),
    ],
)
def test_a_sentence_is_not_supported_by_standing_there_whatever_the_judge_says(check, judge, main, status):
    assert check(main).support_status == status


@pytest.mark.parametrize(
    ("language", "main", "claim", "status"),
    [
        ("de", "<h2>Gebühren</h2><p>{}", "Der Ausweis kostet 37 Euro.", "supported"),
        ("de", "<p>{} Das ist Quatsch.", "Der Ausweis kostet 37 Euro.", PARTLY),
        ("ja", "<h2>手数料について</h2><p>{}", "住民票は300円です。", "supported"),
        ("ja", "<h2>よくある誤解</h2><p>{}", "住民票は300円です。", "unsupported"),
        ("fi", "<h2>Kumotut määräykset</h2><p>{}", "Lupa maksaa 40 euroa.", PARTLY),
        ("sw", "<p>{} Habari hizo hazina ukweli wowote.", "Kibali ni bure kwa wote.", PARTLY),
        ("fil", "<p>{} Hindi po totoo ang sinabing iyan.", "Libre ang permiso sa lahat.", PARTLY),
        ("deu", "<h2>Gebühren</h2><p>{} Der Antrag dauert 3 Tage.", "Ein Pass kostet 70 Euro.", "supported"),
    ],
)
def test_other_languages_and_unknown_ones(check, language, main, claim, status):
    assert check(main.format(claim), claim, language=language).support_status == status


def test_a_heading_of_unknown_words_never_passes_unless_the_claim_repeats_it(check):
    letters = random.Random(7)
    for _ in range(3):
        heading = "Fees " + "".join(letters.choices("bdgklmnpruvz", k=7))
        assert check(f"<h2>{heading}</h2><p>@").support_status == PARTLY
        assert check(f"<h2>{heading}</h2><p>@", f"{heading}: {FEE}").support_status == "supported"


def test_a_footnote_belongs_to_its_sentence(check):
    found = check("<p>@*<p>Come soon.<p>* Members only.")
    assert found.support_status == PARTLY and "Members only" in found.reasons[0]


def test_formatting_is_no_difference_and_nothing_else_passes_for_it(shared, site):
    capture = shared.capture(site.add(page(f"<p>{FEE}<p>The dues are $1,200.{TABLE}", "en-US")), FETCH)
    cited = [shared.cite(capture.id, words).id for words in (FEE, "dues", "£35")]
    same = [
        "A berth costs 310 euros.",
        "- A berth costs **EUR 310.00**. [1]",
        "A [berth](https://example.org/) costs `€310`",
        "The page says: “A berth costs €310.”",
        "According to the website, a berth costs _€310_.",
        "The dues are USD 1200.",
        "| Full | 35 pounds |",
        "| Plan | Price |\n|---|---|\n| **Full** | £35 |",
        "Full: £35",
    ]
    different = [
        "A berth costs 310 pounds.",
        "A berth costs €3*1*0.",
        "A berth costs -€310.",
        "~~A berth costs €310.~~",
        "The page denies that a berth costs €310.",
        "A rival page says that a berth costs €310.",
        "The dues are CAD 1200.",
        "| Day | £35 |",
    ]
    claims = shared.check(
        {"claims": [{"text": text, "passage_ids": cited} for text in same + different]}
    ).claims
    assert [claim.text for claim in claims if claim.support_status == "supported"] == same


@pytest.mark.parametrize(
    ("sentence", "claim", "status"),
    [
        ("It is not true that berths are free.", "Berths cost nothing.", "unsupported"),
        ("Opponents allege that the quay is unsafe.", "The quay is unsafe.", "unsupported"),
        ("She dismissed talk that the quay will shut.", "The quay is going to shut.", PARTLY),
        ("Berths are free in winter.", "Berths are free.", PARTLY),
        ("The grant is up to €500.", "The grant is worth €500.", PARTLY),
        ("The annual fee is €310.", "The fee is €310 a month.", "unsupported"),
        ("Please note that the quay shuts in May.", "The quay closes in May.", "supported"),
        ("The fee is €310, and bills go out in May.", "The fee is €310.", "supported"),
        ("“The quay is safe,” the mayor said.", "The mayor said the quay is safe.", "supported"),
    ],
)
def test_a_judge_does_not_excuse_what_is_cut_from_a_sentence(check, judge, sentence, claim, status):
    assert check(f"<p>{sentence}", claim, [sentence]).support_status == status


def test_a_judge_does_not_join_sentences_that_stand_apart(check, judge):
    quotes = ["Adults pay €18.", "This includes lunch."]
    found = check("<p>Adults pay €18.<p>Groups pay €30. This includes lunch.", " ".join(quotes), quotes)
    assert found.support_status == PARTLY


def test_a_myth_that_is_cited_beside_the_facts_lends_nothing_and_costs_nothing(check, judge):
    main = "<h2>Myth</h2><p>Dogs swim free.<h2>Fact</h2><p>Dogs need a paid ticket."
    quotes = ["Dogs swim free.", "Dogs need a paid ticket."]
    assert check(main, "A paid ticket is needed for dogs.", quotes).support_status == "supported"
    assert "swim" not in judge.read[0]
    assert check(main, "Swimming is free for dogs.", quotes).support_status == "unsupported"


def test_the_judge_reads_the_context_of_a_verbatim_claim_and_can_object(check, judge):
    main = "<h2>Fees</h2><p>@ Bills go out in May."
    assert (check(main).support_status, check(main).decided_by) == ("supported", "verbatim")
    assert judge.read[0] == f"Harbour:\nFees:\n{FEE}\nBills go out in May."
    judge.score = 0.01
    assert (check(main).support_status, check(main).decided_by) == (PARTLY, "credulous")


def test_the_judge_is_chosen_by_the_language_of_both_page_and_claim(check, monkeypatch):
    asked = []
    monkeypatch.setattr(checking, "installed_judge", asked.append)
    check("<p>@")
    check("<p>@", "Der Preis für einen Liegeplatz ist 310 Euro.")
    check("<p>Die Gebühr ist im Mai fällig.", "The fee is due in May.", ["Gebühr"], language="en")
    assert asked == ["en", "de", "de"]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("He said \"no\" and 'go'.", ['"no"', "'go'"]),
        ("Er sagt: „Nein.“ Sie: »Ja.«", ["„Nein.“", "»Ja.«"]),
        ("Il dit : « Non. » Puis rien.", ["« Non. »"]),
        ("他说“不行”。彼は「はい」と言う。", ["“不行”", "「はい」"]),
        ("The owners' boats don't date from the '90s.", []),
        ("She began: “It goes on.", ["“It goes on."]),
    ],
)
def test_quotation_marks_of_several_languages(text, quoted):
    assert [text[start:end] for start, end in quotations(text)] == quoted


def test_the_rendered_answer_shows_context_and_says_when_it_is_stale(archive, site, tmp_path):
    url = site.add(page(f"<h2>Fees</h2>{TABLE}"), "/stale")
    cited = archive.cite(archive.capture(url, FETCH).id, "£35").id
    answer = archive.check({"claims": [{"text": "| **Full** | £35 |", "passage_ids": [cited]}]})

    def shown():
        archive.save(answer.id, file := tmp_path / f"{len([*tmp_path.iterdir()])}.html")
        pages = [file.read_text(), MarkdownIt().render(archive.render(answer.id))]
        return [" ".join(LexborHTMLParser(each).body.text().split()) for each in pages]

    for text in shown():
        assert "Full | £35 [1] (supported)" in text and "Stale" not in text
        assert "Heading: Harbour › Fees Row header: Full Column header: Price" in text
    site.add(page(f"<h2>Old fees</h2>{TABLE}"), "/stale")
    archive.capture(url, FETCH)
    for text in shown():
        assert "Stale: Full | £35 [1] (supported when checked)" in text and "superseded since" in text


def test_an_answer_that_stored_no_context_is_shown_with_it(shared, site):
    cited = shared.cite(shared.capture(site.add(page(f"<h2>Fees</h2><p>{FEE}")), FETCH).id, "€310").id
    answer = shared.check({"claims": [{"text": FEE, "passage_ids": [cited]}]})
    earlier = answer.model_dump(exclude={"claims": {0: {"citations": {0: {"statement", "context"}}}}})
    assert shared._rendered(type(answer).model_validate(earlier), "md") == shared.render(answer.id)


def test_an_accepted_fact_settles_the_heading_above_its_sentence(archive, site):
    archive.add_source("dues", url := site.add(page(f"<h2>Yachts</h2><p>{FEE}")), render=False)
    archive.recrawl()
    claims = {"claims": [{"text": FEE, "passage_ids": [passage := archive.cite(url, FEE).id]}]}
    archive.define_fact("dues", "money")
    fact = archive.propose_fact("dues", "€310", [passage])
    assert archive.check(claims).claims[0].support_status == PARTLY
    archive.review_fact(fact.id, True, "Read on the page")
    assert archive.check(claims).claims[0].support_status == "supported"

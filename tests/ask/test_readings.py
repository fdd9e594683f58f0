"""What is understood of a statement and its context, and what is left in doubt."""

import random
from datetime import date

import pytest
from helpers import page_of

from recorder.ask.judging import is_settled_by
from recorder.ask.readings import PageReader, rivals_of
from recorder.model.freshness import Question

FEE = "<p>The mooring fee is €240."


def read(body, names="mooring fee", type="money", language="en", title="Harbour", **question):
    page = page_of(f"<main><h1>{title}</h1>{body}</main>")
    asked = Question(names=names, type=type, **{"policy": "live_value"} | question)
    return PageReader(asked, {}, date(2027, 1, 4)).in_body(page, language)


def settled(*arguments, **options):
    found = read(*arguments, **options)
    return [one.found.value.text for one in found if not one.doubts and not any(rivals_of(one, found))]


def table(header, *rows):
    cells = "".join(f"<tr><td>{row.replace('|', '<td>')}" for row in rows)
    return f"<table><tr><th>{header.replace('|', '<th>')}{cells}</table>"


@pytest.mark.parametrize(
    "body",
    [
        FEE,
        "<p>Mooring currently costs €240 a year. You can pay online or by card.",
        "<p>There is a €240 mooring fee.",
        "<p>The mooring fee is €240 a year, payable in advance.",
        FEE + "<p>It is collected each spring by the harbour staff.",
        "<p>You must pay a mooring fee of 240 euros.",
        "<p>The mooring fee for 2027 is €240.",
        "<p>Since 2019 the mooring fee is €240.",
        "<p>The mooring fee rose from €200 to €240 on 1 April 2026.",
        "<p>The mooring fee is €240; the crane fee is €90.",
        "<h2>Harbour charges</h2>" + FEE + " The crane fee is €90.",
        "<h2>How much does mooring cost?</h2><p>It costs €240.",
        "<ul><li>Mooring fee: €240<li>Late mooring fee: €300</ul>",
        FEE + "<p>From 1 May 2027 the mooring fee is €260.",
        "<p>From 1 May 2020 the mooring fee is €200.<p>From 1 May 2026 the mooring fee is €240.",
        table("Service|Fee", "Mooring|€240", "Storage|€90"),
        table("Item|2026|2027", "Mooring fee|€200|€240"),
        table("Date|Mooring fee", "1 May 2027|€260", "1 May 2026|€240", "1 May 2020|€200"),
    ],
)
def test_a_plain_statement_is_settled(body):
    assert settled(body) == ["240 EUR"]


@pytest.mark.parametrize(
    "body",
    [
        "<p>The mooring fee is about €240.",
        "<p>The mooring fee is &lt; €240.",
        "<p>The mooring fee is now €240 higher.",
        "<p>The mooring fee rose by €240.",
        "<p>The mooring fee was €240.",
        "<p>The mooring fee is €240?",
        "<p>The mooring fee is (€240).",
        "<p>The mooring fee for €240.",
        "<p>“The mooring fee is €240.”",
        "<p>Boats worth €240 pay the mooring fee.",
        "<p>The mooring fee discount is €240.",
        "<p>The mooring fee for 2019 is €240.",
        "<p>On 1 May 2019 the board set the mooring fee at €240.",
        "<p>From 1 May the mooring fee is €240.",
        FEE + " That is a lie.",
        FEE + " This fee applies to boats of €9,000.",
        FEE + "*<p>* Members only.",
        FEE + "<p>From next spring the fee is €260.",
        FEE + "<p>Visitors pay a mooring fee of €500.",
        "<h2>Fees in 2019</h2>" + FEE,
        "<h2>Dinghies</h2>" + FEE,
        "<p>Imagine this:<ul><li>The mooring fee is €240.</ul>",
        f"<blockquote>{FEE}</blockquote>",
        "<h2>Mooring fee</h2><p>There is a locker too.<p>It costs €240.",
        "<p>The mooring fee was set at €240.",
        FEE + " Pay by 1 May 2019.",
        FEE + "<p>That is untrue.",
        FEE + "<p>The mooring fee has been scrapped.",
        FEE + "<p>From 1 January 2027 it is €260.",
        f"<aside>{FEE}</aside>",
        table("Item|Below", "Mooring fee|€240"),
        table("Item|Fee|Year", "Mooring|€240|2019"),
        table("Old fees|Amount", "Mooring fee|€240"),
        table("Item|Increase", "Mooring fee|€240"),
        table("Item|Fee|Status", "Mooring|€240|Mooted"),
        table("Fees 2019|Amount", "Mooring fee|€240"),
        table("Next review|Mooring fee", "1 May 2026|€240"),
    ],
)
def test_anything_else_is_offered_with_a_doubt(body):
    assert settled(body) == []
    assert "240 EUR" in [one.found.value.text for one in read(body)]


@pytest.mark.parametrize("title", ["Proposed harbour fees", "Harbour fees 2019", "Student moorings"])
def test_a_title_may_name_a_subject_and_no_more(title):
    assert settled(FEE, title=title) == []


@pytest.mark.parametrize(
    ("language", "name", "plain", "trap", "value"),
    [
        (
            "de",
            "Liegegebühr",
            "Die Liegegebühr beträgt 240 Euro.",
            "Die Liegegebühr betrug 240 Euro.",
            "240 EUR",
        ),
        ("fr", "visa", "Le visa coûte 240 €.", "Le visa augmente de 240 €.", "240 EUR"),
        ("es", "visado", "El visado cuesta 1.240 euros.", "El visado costaba 1.240 euros.", "1240 EUR"),
        ("sv", "båtplats", "En båtplats kostar 240 kr.", "En båtplats kostade 240 kr.", "240 kr"),
        ("ja", "係留料", "係留料は240円です。", "旧係留料は240円です。", "240 JPY"),
        ("zh", "停泊费", "停泊费为240元，仓储费为90元。", "停泊费上调240元。", "240 ¥"),
        ("fi", "Satama maksu", "Satama maksu: 240 €", "Satama maksu oli 240 €", "240 EUR"),
    ],
)
def test_other_languages(language, name, plain, trap, value):
    assert settled(f"<p>{plain}", name, language=language, title=name) == [value]
    assert settled(f"<p>{trap}", name, language=language, title=name) == []


def test_a_word_that_is_not_listed_is_a_doubt_wherever_it_stands():
    chance = random.Random(1)
    for _ in range(60):
        parts = [["Fees"], "The mooring fee is €240 a year".split(), "Payment is due in advance".split()]
        words = chance.choice(parts)
        words.insert(chance.randrange(len(words) + 1), "".join(chance.choices("bcdfgkqvxz", k=6)).title())
        assert settled("<h2>{}</h2><p>{}. {}.".format(*map(" ".join, parts))) == [], parts


def test_how_often_it_is_due_must_fit_the_name():
    assert settled("<p>The mooring fee is €240 a year.", "annual mooring fee") == ["240 EUR"]
    assert settled("<p>The annual mooring fee is €20 a month.", "annual mooring fee") == []


@pytest.mark.parametrize(
    ("body", "holder"),
    [
        ("<p>The harbour master is Ada van Example.", "Ada van Example"),
        ("<p>Ada Example has served as Harbour Master since May 2020.", "Ada Example"),
        ("<dl><dt>Harbour master<dd>Ada Example<dt>Deputy harbour master<dd>Bea Sample</dl>", "Ada Example"),
        ("<p>The deputy harbour master is Bea Sample.", None),
        ("<p>The harbour master is appointed by the Port Council.", None),
        ("<dl><dt>Harbour master<dd>To Be Confirmed</dl>", None),
        ("<dl><dt>Harbour master<dd>Vacant</dl>", None),
    ],
)
def test_an_office_holder_needs_no_pattern(body, holder):
    assert settled(body, "harbour master", "text", policy="officeholder") == ([holder] if holder else [])


def test_every_item_of_a_list_is_a_rival_when_its_lead_in_opens_the_page():
    body = "<p>Mooring fee:<ul><li>€240<li>€300</ul>"
    assert len(read(body, title="")) == 2 and not settled(body, title="")


def test_a_list_is_read_whole():
    body = "<h2>Required documents</h2><ul><li>A passport<li>A photo</ul><h2>Berths</h2><ul><li>North</ul>"
    assert settled(body, "required documents", "list") == ["A passport; A photo"]


def test_the_judge_settles_only_wording_and_must_agree_both_ways():
    def judged(body, entails=lambda claim, passages: True):
        return is_settled_by(entails, read(body)[0], "mooring fee")

    unusual = "<p>The mooring fee works out at €240."
    assert judged(unusual)
    assert not judged(unusual, lambda claim, passages: "works out" in passages[0])
    assert not judged("<h2>Dinghies</h2>" + unusual)
    assert not judged("<p>The mooring fee would work out at €240.")

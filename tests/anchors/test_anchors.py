"""Finding quotes and attaching them again, with no archive."""

import random
import unicodedata

import pytest
import regex
from helpers import page_of
from hypothesis import given
from hypothesis import strategies as st

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import attach, difference
from recorder.anchors.locate import context, find
from recorder.language.sentences import sentences

HOLDS = ("exact", "moved")


def paragraphs(*texts):
    return "".join(text if text.startswith("<") else f"<p>{text}</p>" for text in texts)


def table(*rows):
    return (
        "<table>"
        + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row.split("|")) for row in rows)
        + "</table>"
    )


def verdict(old, new, quote, occurrence=0):
    before, after = page_of(old), page_of(new)
    result = attach(Alignment(before, after), find(before, quote)[occurrence])
    return result, after.text[slice(*result.span)] if result.span else None


A, B, C = "Offices open at nine.", "Bring proof of address.", "Dogs must stay outside."
FEE, DEARER = "The fee is 240 euros.", "The fee is 260 euros."
ADULTS, CHILDREN = "<h2>Adults</h2>", "<h2>Children</h2>"
P = paragraphs


@pytest.mark.parametrize(
    ("old", "new", "quote", "state"),
    [
        (P(A, FEE, B), P(C, A, FEE, B), "240 euros", "exact"),
        (P(f"{A} {FEE} {B}"), P(f"Offices open at ten. {FEE} Bring nothing."), "240 euros", "exact"),
        (P(f"{A} {FEE}"), P(A, "The <b>fee</b>\n is&nbsp;240 euros."), "fee is 240", "exact"),
        (P("It's 5-6 days."), P("It’s 5–6 days."), "5-6 days", "exact"),
        (P(FEE, A, B, C), P(A, B, C, FEE), "240 euros", "moved"),
        (P(FEE, A, B, C), P(A, B, C, FEE), "proof of address", "exact"),
        (P(A, FEE, B), P(A, DEARER, B), "The fee is", "changed"),
        (
            P(A, "You are eligible for support."),
            P(A, "You are not eligible for support."),
            "eligible for support",
            "changed",
        ),
        (
            P("Pay 5 euros."),
            P("Pay 5 euros unless you are a student or retired, or live abroad."),
            "Pay 5 euros",
            "changed",
        ),
        (P("Dr. Weiss approves claims."), P("Mr. Weiss approves claims."), "approves claims", "changed"),
        (P("Under Art. 5 you may appeal."), P("Under Sec. 5 you may appeal."), "may appeal", "changed"),
        (P("Ab dem 1. Januar gilt das."), P("Ab dem 2. Januar gilt das."), "gilt das", "changed"),
        (P("You are<br>eligible."), P("You are not<br>eligible."), "eligible", "changed"),
        (P("The area is 10² m."), P("The area is 102 m."), "The area", "changed"),
        (P("Ask the US office."), P("Ask the us office."), "office", "changed"),
        (P(A, FEE, B), P(A, DEARER, B, C, FEE), "240 euros", "changed"),
        (P(A, FEE), P(A, DEARER, "<h2>Last year</h2>", FEE), "240 euros", "changed"),
        (
            P(ADULTS, FEE, CHILDREN, "The fee is 120 euros."),
            P(ADULTS, DEARER, CHILDREN, FEE),
            "240 euros",
            "changed",
        ),
        (P(ADULTS, FEE, CHILDREN, DEARER), P(ADULTS, DEARER, CHILDREN, FEE), "240 euros", "changed"),
        (P(ADULTS, FEE, CHILDREN, FEE), P(ADULTS, DEARER, CHILDREN, FEE), "240 euros", "changed"),
        (P(ADULTS, FEE, CHILDREN, FEE), P(ADULTS, FEE, CHILDREN, DEARER), "240 euros", "exact"),
        (P(ADULTS, FEE, CHILDREN, FEE), P(CHILDREN, FEE), "240 euros", "missing"),
        (
            P("Adult", "240 euros", "Child", "120 euros"),
            P("Adult", "120 euros", "Child", "240 euros"),
            "240 euros",
            "changed",
        ),
        (
            table("Adult|240 euros", "Child|120 euros"),
            table("Adult|260 euros", "Child|240 euros"),
            "240 euros",
            "changed",
        ),
        (
            table("Adult|240 euros", "Child|120 euros"),
            table("Senior|240 euros", "Child|120 euros"),
            "240 euros",
            "changed",
        ),
        (table("Adult|240|"), table("Adult||240"), "240", "changed"),
        (
            table("Adult|240", "Child|120"),
            table("Student|240", "Adult|240", "Child|130"),
            "Adult 240",
            "exact",
        ),
        (
            table("Adult|240", "Child|120", "Baby|0"),
            table("Child|120", "Baby|0", "Adult|240"),
            "240",
            "moved",
        ),
        ("<dl><dt>Adult<dd>240 euros</dl>", "<dl><dt>Child<dd>240 euros</dl>", "240 euros", "changed"),
        (P(A, FEE, B), P(A, "The fee is 240 euros a month.", FEE, B), "240 euros", "exact"),
        (P(A, B), P(A, C, B), "at nine. Bring proof", "changed"),
        (P(A, FEE, B), P(A, B), "240 euros", "missing"),
        (P(A, FEE, B), P(A, C, B), "240 euros", "missing"),
        (
            P("Adults pay 240 euros.", "Seniors pay 240 euros."),
            P("Seniors pay 240 euros."),
            "pay 240 euros",
            "missing",
        ),
        (P(A, FEE, FEE, B), P(A, FEE, B), "240 euros", "ambiguous"),
        (P(FEE, A, B, C), P(A, FEE, B, FEE, C), "240 euros", "ambiguous"),
        (
            P("年会費は三千円です。窓口は九時からです。"),
            P("年会費は五千円です。窓口は九時からです。"),
            "年会費は",
            "changed",
        ),
        (
            P("年会費は三千円です。窓口は九時からです。"),
            P("年会費は三千円です。窓口は十時からです。"),
            "年会費は",
            "exact",
        ),
    ],
)
def test_states(old, new, quote, state):
    assert verdict(old, new, quote)[0].state == state


def test_change_gives_old_new_and_the_words_that_differ():
    result, _ = verdict(P(A, FEE), P(A, DEARER), "240")
    assert (result.old, result.new) == (FEE, DEARER)
    assert [(edit.op, edit.text) for edit in difference(FEE, DEARER)] == [
        ("same", "The fee is"),
        ("removed", " 240"),
        ("added", " 260"),
        ("same", " euros."),
    ]


def test_places_that_differ_only_in_what_follows():
    old = P("The fee is 240 euros for adults.", "The fee is 240 euros for firms.")
    assert find(page_of(old), "fee is 240", suffix="euros for firms") == find(page_of(old), "fee is 240")[1:]
    new = old.replace("240 euros for firms", "900 euros for firms")
    assert [verdict(old, new, "fee is 240", n)[0].state for n in (0, 1)] == ["exact", "changed"]


@pytest.mark.parametrize(
    ("markup", "quote", "exact"),
    [
        ("It’s “final” — 5–6 days…", 'It\'s "final" - 5-6 days...', "It’s “final” — 5–6 days…"),
        ("The ﬁnal oﬃce", "final office", "ﬁnal oﬃce"),
        ("The final office", "ﬁnal  oﬃce\r\n", "final office"),
        ("Caf&eacute; re&#x301;sum<b>e</b>&#x301;", "Cafe\u0301 résumé", "Café résumé"),
        ("Ver&shy;sicherung&nbsp;zahlt", "Versicherung zahlt", "Versicherung zahlt"),
        ("<p>Ends here.</p><p>Goes on.</p>", "here. Goes", "here.\nGoes"),
        ("<table><tr><td>Adult<td>240</table>", "Adult\t240", "Adult\n240"),
        ("The regulation applies", "regu-\nlation applies", "regulation applies"),
        ("DIE STRASSE İST FREI", "Straße ist", "STRASSE İST"),
        ("He said the fee is due.", "“the fee is due”", "the fee is due"),
        ("年会费是三百元。", "会费是\n三百元", "会费是三百元"),
        ("ค่าธรรมเนียมรายปีสองร้อย", "รายปี", "รายปี"),
        ("&rlm;الرسوم&rlm; السنوية 240", "الرسوم السنوية", "الرسوم\u200f السنوية"),
        ("דמי החבר הם 240", "החבר הם", "החבר הם"),
        ("We ❤️ 👩‍👩‍👧 a lot", "❤ 👩‍👩‍👧", "❤️ 👩‍👩‍👧"),
    ],
)
def test_pasted_quote_finds_the_page_s_own_words(markup, quote, exact):
    page = page_of(markup)
    assert [page.text[start:end] for start, end in find(page, quote)] == [exact]


@pytest.mark.parametrize(
    ("markup", "quote"),
    [
        ("the fee is 900", "the fee is 100"),
        ("the fee is 1000", "the fee is 100"),
        ("the fee is 100.50", "the fee is 100"),
        ("it is 1,240 euros", "240 euros"),
        ("it is -5 degrees", "5 degrees"),
        ("rooms 1 2", "rooms 12"),
        ("pages 1-2", "pages 12"),
        ("you are ineligible", "eligible"),
        ("you can't park", "you can"),
        ("三十五元", "五元"),
        ("👩‍👩‍👧", "👩"),
        ("🇩🇪🇸🇪", "🇪🇸"),
        ("ปี", "ป"),
    ],
)
def test_part_of_a_word_number_or_character_is_no_match(markup, quote):
    assert find(page_of(markup), quote) == []


@pytest.mark.parametrize(
    "text",
    [
        "It costs approx. 240 euros.",
        "See No. 5 below.",
        "U.S. Citizens pay 3.5% more.",
        "J. Smith, Esq. Signed it.",
        "1. Apply online.",
        "Use e.g. Form B.",
    ],
)
def test_abbreviations_do_not_end_a_sentence(text):
    whole = f"{text} Then wait."
    assert whole[slice(*next(sentences(whole, 0, len(whole))))].startswith(text.removesuffix("."))


WORDS = "fee claim adult child must may pay apply within days office permit form twelve".split()
sentence = st.lists(st.sampled_from(WORDS), min_size=3, max_size=7).map(
    lambda words: " ".join(words).capitalize() + " today."
)
# Few distinct sentences, so that repeats and near twins are the rule.
document = st.lists(sentence, min_size=1, max_size=4).flatmap(
    lambda pool: st.lists(st.sampled_from(pool), min_size=1, max_size=12)
)


@given(document, st.data())
def test_an_edit_inside_the_sentence_never_holds(texts, data):
    target = data.draw(st.integers(0, len(texts) - 1))
    words = texts[target].split()
    words.insert(
        data.draw(st.integers(1, len(words) - 1)), data.draw(st.sampled_from(["not", "900", "Smith"]))
    )
    old, new = page_of(P(*texts)), page_of(P(*texts[:target], " ".join(words), *texts[target + 1 :]))
    alignment = Alignment(old, new)
    states = [attach(alignment, (unit.end - 6, unit.end - 1)).state for unit in old.units]
    assert states == ["exact"] * target + ["changed"] + ["exact"] * (len(texts) - target - 1)


@given(
    st.lists(
        st.text(st.characters(exclude_categories=["C"], exclude_characters="<&"), min_size=1),
        min_size=1,
        max_size=6,
    ),
    st.data(),
)
def test_describe_then_attach(texts, data):
    markup = "".join(f"<p>{text}</p>" for text in texts)
    old, new = page_of(markup), page_of(f"<p>A new opening line, unlike the rest.</p>{markup}")
    assert unicodedata.is_normalized("NFC", old.text)
    words = [word.span() for word in regex.finditer(r"\S+", old.text)]
    if not words:
        return
    first = data.draw(st.integers(0, len(words) - 1))
    span = words[first][0], words[data.draw(st.integers(first, len(words) - 1))][1]
    exact, (prefix, suffix) = old.text[slice(*span)], context(old.text, span)
    assert old.text[span[0] - len(prefix) : span[1] + len(suffix)] == prefix + exact + suffix
    result = attach(Alignment(old, new), span)
    assert result.state == "exact"
    assert new.text[slice(*result.span)] == exact


def test_many_edits_in_repetitive_text_are_each_told_apart():
    edited = set(random.Random(1).sample(range(3000), 300))
    old, new = page_of(P(*[FEE] * 3000)), page_of(P(*(DEARER if n in edited else FEE for n in range(3000))))
    alignment = Alignment(old, new)
    assert {n for n, unit in enumerate(old.units) if attach(alignment, unit[:2]).state not in HOLDS} == edited


def test_an_edit_that_moved_is_found_in_a_long_text_that_is_otherwise_new():
    old = page_of("<p>The mooring fee is 85 pounds.<p>Welcome to the harbour.")
    filler = "".join(f"<p>Notice {number}." for number in range(2500))
    new = page_of(f"<p>Welcome to the harbour.<p>The mooring fee is 95 pounds.{filler}")
    match = attach(Alignment(old, new), old.units[0][:2])
    assert (match.state, match.new) == ("changed", "The mooring fee is 95 pounds.")

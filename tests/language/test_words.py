"""Stems, negations, sentence ends and the words that make a change high impact."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import product

import pytest

from recorder.anchors.attach import difference
from recorder.claims.mismatches import Words, mismatches
from recorder.dating.relative import relative_date
from recorder.language.sentences import split_sentences
from recorder.language.stems import stem
from recorder.watch.significance import impact


@pytest.mark.parametrize(
    "forms",
    [
        "fee fees",
        "penalty penalties",
        "activity activities",
        "process processes processed processing",
        "permit permits permitted",
        "apply applies applied applying",
        "rate rates rated",
        "register registers registered",
        "business businesses",
        "child children",
    ],
)
def test_forms_of_one_word_share_a_stem(forms):
    assert len({stem(word) for word in forms.split()}) == 1


@pytest.mark.parametrize(
    "words",
    [
        "application applicant applicable",
        "employer employee employed employment",
        "instalment installation",
        "refund refundable",
        "new news",
        "rat rate",
    ],
)
def test_different_words_do_not(words):
    assert len({stem(word) for word in words.split()}) == len(words.split())


def test_threads_can_stem_at_once():
    roots = ["".join(letters) + "ork" for letters in product("bcdfgklmnprst", repeat=3)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(stem, [f"{root}ing" for root in roots])) == roots


@pytest.mark.parametrize(
    ("text", "count"),
    [("Frist: 3. März 2027.", 1), ("Frist: 3. Mai 2027.", 1), ("The fee is 3. Mail it today.", 2)],
)
def test_a_german_day_does_not_end_a_sentence(text, count):
    assert len(split_sentences(text)) == count


@pytest.mark.parametrize("joint", [". Dogs", "; dogs"])
def test_each_sentence_of_a_claim_is_held_to_its_own_evidence(joint):
    evidence = [Words("Dr. Lane issues the permits for the harbour.", "en"), Words("Dogs are allowed.", "en")]
    claim = f"Dr. Lane issues the permits for the harbour{joint} are"
    assert mismatches(f"{claim} allowed.", evidence, []) == []
    assert mismatches(f"{claim} not allowed.", evidence, []) == [
        "The claim negates what the passage affirms: 'Dogs are allowed.'"
    ]


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("Up to seventy boats.", "Up to eighty boats.", ("amount",)),
        ("It costs 5 euros.", "It costs 5 yen.", ("amount",)),
        ("It costs €5.", "It costs £5.", ("amount",)),
        ("Ouvert en août.", "Ouvert en février.", ("date",)),
        ("Somebody is liable.", "Nobody is liable.", ("negation",)),
        ("You can apply.", "You must apply.", ("negation",)),
        ("Ask in the canteen.", "Ask in the office.", ()),
    ],
)
def test_impact(old, new, kinds):
    assert impact(difference(old, new), old, new, is_row=False) == kinds


@pytest.mark.parametrize(
    ("line", "language", "day"),
    [
        ("Updated an hour ago", "en", "2027-03-20"),
        ("Updated yesterday", None, "2027-03-19"),
        ("vor 3 Tagen", "de", "2027-03-17"),
        ("hier", "fr", "2027-03-19"),
        ("5 дней назад", "ru", "2027-03-15"),
        ("قبل يومين", "ar", "2027-03-18"),
    ],
)
def test_relative_dates(line, language, day):
    assert relative_date(line, language, datetime(2027, 3, 20, 12, tzinfo=UTC)).readings == (day,)

"""Amounts, dates and terms are read as written, and never guessed."""

from decimal import Decimal

import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from recorder.language.values import is_same, stated
from recorder.model.facts import Shape

TYPES = ("money", "number", "range", "percentage", "date", "duration")


def read(kind, words, language="en", labels=(), **shape):
    found = stated(Shape(type=kind, **shape), words, language, [labels])
    return ["?" if value.doubt else value.readings[0].text for value in found]


@pytest.mark.parametrize(
    ("kind", "words", "language", "expected"),
    [
        ("range", "at 3-3/4 to 4 percent.", "en", ["3.75% to 4%"]),
        ("range", "3.75%-4.00%", "en", ["3.75% to 4%"]),
        ("range", "3¾–4 %", None, ["3.75% to 4%"]),
        ("range", "between 3,75 and 4 Prozent", "de", ["3.75% to 4%"]),
        ("range", "€10 - €20", "en", ["10 EUR to 20 EUR"]),
        ("range", "$2 to 3 million", "en", ["2000000 $ to 3000000 $"]),
        ("range", "-0.5% to 0.25%", "en", ["-0.5% to 0.25%"]),
        ("range", "5-10 business days", "en", ["5 business days to 10 business days"]),
        ("range", "by 1/4 percentage point to 3-3/4 to 4 percent", "en", ["3.75% to 4%"]),
        ("range", "It was raised from 3.5% to 3.75%.", "en", []),
        ("percentage", "It was raised from 3.5% to 3.75%.", "en", ["3.5%", "3.75%"]),
        ("percentage", "3-3/4 to 4 percent", "en", []),
        ("percentage", "up 2 percentage points", "en", []),
        ("percentage", "a rate of −0.5 %", "en", ["-0.5%"]),
        ("percentage", "a rate of -0.5%", "en", ["-0.5%"]),
        ("percentage", "VAT - 20%", "en", ["20%"]),
        ("percentage", "about .5%", "en", ["0.5%"]),
        ("money", "1.234,50 €", "de", ["1234.50 EUR"]),
        ("money", "1 234,50 euros", "fr", ["1234.50 EUR"]),
        ("money", "CHF 1'234.50", "de-CH", ["1234.50 CHF"]),
        ("money", "1.234 Euro", "de", ["1234 EUR"]),
        ("money", "240,- €", "de", ["240 EUR"]),
        ("money", "£1,234", "en", ["1234 GBP"]),
        ("money", "₹1,23,456", "en-IN", ["123456 INR"]),
        ("money", "PHP 500.00 monthly", "en", ["500 PHP"]),
        ("money", "$25 USD", "en", ["25 USD"]),
        ("money", "$25", "en-US", ["25 $"]),
        ("money", "£2.5m", "en", ["2500000 GBP"]),
        ("money", "1,5 Mio. Euro", "de", ["1500000 EUR"]),
        ("money", "2 millions d'euros", "fr", ["2000000 EUR"]),
        ("money", "手数料は3,000円です", "ja", ["3000 JPY"]),
        ("money", "two hundred and forty euros", "en", ["240 EUR"]),
        ("money", "in 2027 €240", "en", ["240 EUR"]),
        ("money", "€240², or 250³ euros, or 260 euros1", "en", ["240 EUR", "250 EUR", "260 EUR"]),
        ("money", "€19⁹⁹", "en", []),
        ("number", "10³", "en", []),
        ("money", "-€5", "en", ["-5 EUR"]),
        ("money", "240 Europeans", "en", []),
        ("money", "€1.234", "en", ["?"]),
        ("money", "$1,234", "es", ["?"]),
        ("money", "1,234 euros", None, ["?"]),
        ("money", "form 5 100 euros", "en", ["?"]),
        ("money", "1万2000円", "ja", []),
        ("money", "5 euros 50 cents", "en", ["5 EUR", "50 cents"]),
        ("number", "1.234", "en", ["1.234"]),
        ("number", "1.234", "de", ["1234"]),
        ("number", "1.234", None, ["?"]),
        ("number", "1.234", "fr", ["?"]),
        ("number", "0,125", None, ["0.125"]),
        ("number", "1.234,50", None, ["1234.5"]),
        ("number", "٢٤٠", "ar", ["240"]),
        ("number", "form 12B, size A4, at 10:30, version 1.2.3, on 3 March 2027", "en", []),
        ("duration", "within thirty (30) days", "en", ["30 days"]),
        ("duration", "a 14-day period", "en", ["14 days"]),
        ("duration", "binnen 30 Tagen", "de", ["30 days"]),
        ("duration", "10 working days", "en", ["10 business days"]),
        ("duration", "sous 3 mois", "fr", ["3 months"]),
        ("date", "by 31 March 2027", "en", ["2027-03-31"]),
        ("date", "03/04/2027", "en-GB", ["2027-04-03"]),
        ("date", "03/04/2027", "en", ["?"]),
    ],
)
def test_reads(kind, words, language, expected):
    assert read(kind, words, language) == expected


def test_a_column_gives_a_bare_number_its_unit():
    assert read("range", "3.75-4.00", labels=["Level (%)"]) == ["3.75% to 4%"]
    assert read("money", "240", labels=["Adult", "Fee per year (EUR)"]) == ["240 EUR"]
    assert read("money", "240", labels=["Fee"]) == []


def test_a_family_settles_which_dollar_and_refuses_other_currencies():
    assert read("money", "$25 or €20", unit="cad") == ["25 CAD"]


def test_terms_are_whole_and_not_negated():
    terms = {"vocabulary": ["required", "not required", "open"]}
    assert read("vocabulary", "A visa is not required.", **terms) == ["not required"]
    assert read("vocabulary", "It is no longer open.", **terms) == ["?"]
    assert read("vocabulary", "It reopened.", **terms) == []


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("2 weeks", "14 days", True),
        ("1 year", "12 months", True),
        ("30 days", "1 month", False),
        ("10 days", "10 business days", False),
    ],
)
def test_durations_compare_by_meaning(one, other, expected):
    values = [stated(Shape(type="duration"), words, "en")[0].readings[0] for words in (one, other)]
    assert is_same(*values) is expected


@given(st.integers(1, 10**11), st.sampled_from(["en", "de", "fr", "en_IN", "pt_BR", "sv", "it", "nl", "pl"]))
def test_whatever_a_locale_writes_is_read_back(cents, locale):
    amount = Decimal(cents) / 100
    for kind, words in (
        ("money", format_currency(amount, "EUR", locale=locale)),
        ("number", format_decimal(amount, locale=locale)),
    ):
        (found,) = stated(Shape(type=kind), " ".join(words.split()), locale)
        assert [value.amount for value in found.readings] == [amount]


PIECES = [
    *"0123456789.,-–/ %€$½'()٣²",
    " to ",
    "million",
    "days",
    "one",
    " hundred",
    "March",
    "K",
    "İ",
    "ſix",
    "9" * 30,
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14),
    st.sampled_from([None, "en", "de", "x y", "zh-Hant", ""]),
)
def test_any_text_is_read_without_error_and_spans_are_in_order(pieces, language):
    words = "".join(pieces)
    for kind in TYPES:
        edges = [edge for value in stated(Shape(type=kind), words, language) for edge in value[:2]]
        assert edges == sorted(edges) and all(0 <= edge <= len(words) for edge in edges)

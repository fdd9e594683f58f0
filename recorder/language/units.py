"""Currencies, percentages, spans of time and magnitudes, by the names that pages give them."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from babel.core import get_global
from babel.units import format_unit

from recorder.language.characters import LETTER
from recorder.language.locales import locale_of

UnitKind = Literal["money", "percentage", "duration", "other"]


class Unit(NamedTuple):
    kind: UnitKind
    name: str


_CURRENCIES = {
    "EUR": "€|euro|euros|eur|евро",
    "GBP": "£|pound|pounds|pounds sterling",
    "USD": "US$|U.S.$|US dollar|US dollars|U.S. dollar|U.S. dollars",
    "CAD": "C$|CA$|Canadian dollar|Canadian dollars",
    "AUD": "A$|AU$|Australian dollar|Australian dollars",
    "NZD": "NZ$|New Zealand dollars",
    "HKD": "HK$|Hong Kong dollars",
    "SGD": "S$|Singapore dollars",
    "MXN": "MX$|Mexican pesos",
    "BRL": "R$|reais",
    "PHP": "₱|Php|Philippine peso|Philippine pesos",
    "CHF": "Franken|Swiss francs|francs suisses",
    "JPY": "円|yen",
    "CNY": "yuan|RMB",
    "INR": "₹|Indian rupees",
    "KRW": "₩|원",
    "PLN": "zł",
    "CZK": "Kč",
    "RUB": "₽|руб",
    "UAH": "₴|грн",
    "ILS": "₪",
    "NGN": "₦|naira",
    "TRY": "₺",
    "VND": "₫",
    "THB": "฿|baht",
    # These name several currencies, and which one is not guessed.
    "$": "$|dollar|dollars",
    "pesos": "peso|pesos",
    "¥": "¥|￥|元",
    "kr": "kr|kr.|kroner|kronor",
    "francs": "franc|francs|Fr.",
    "rupees": "Rs|Rs.|rupee|rupees",
    "cents": "¢|cent|cents|pence",
}
_COULD_BE = {
    "$": "USD CAD AUD NZD HKD SGD MXN ARS CLP COP TWD",
    "pesos": "PHP MXN ARS CLP COP",
    "¥": "JPY CNY",
    "kr": "DKK NOK SEK ISK",
    "francs": "CHF XAF XOF XPF",
    "rupees": "INR PKR LKR NPR MUR",
}
_CODES_THAT_ARE_WORDS = {"ALL", "TOP", "CUP", "SOS"}
_PERCENT = "%|％|٪|percent|per cent|pct|Prozent|pour cent|por ciento|por cento|per cento|procent"
_OTHER = {
    "percentage points": "percentage point|percentage points|Prozentpunkt|Prozentpunkte|pp",
    "basis points": "basis point|basis points|Basispunkte|bps",
}
_DURATIONS = {
    "business day": "business day|business days|working day|working days|Werktag|Werktage|Werktagen"
    "|Arbeitstage|Arbeitstagen|jour ouvré|jours ouvrés|jours ouvrables|días hábiles|dias úteis"
    "|giorni lavorativi|werkdagen",
    "day": "calendar day|calendar days|Kalendertage|Kalendertagen",
    "hour": "hr|hrs",
    "minute": "min|mins",
}
_IN_SMALLER_UNITS = {
    "week": (7, "day"),
    "year": (12, "month"),
    "hour": (3600, "second"),
    "minute": (60, "second"),
}
# "Billion" means a million million in German and French, so only English has it.
_MAGNITUDES = {
    3: "thousand|k|tausend|tsd.|mille|千",
    4: "万",
    5: "lakh|lakhs",
    6: "million|millions|mn|millionen|mio.|mio|millones|millón|milioni|milhões|miljoen",
    7: "crore|crores",
    8: "億|亿",
    9: "bn|milliard|milliards|milliarde|milliarden|mrd.|mrd|miliardi|miljard",
}
_ENGLISH_MAGNITUDES = {9: "billion", 12: "trillion|tn"}
_WORD_ENDS = rf"(?!{LETTER})"


class Vocabulary(NamedTuple):
    units: dict[str, Unit]
    magnitudes: dict[str, int]
    any_unit: re.Pattern[str]
    leading_unit: re.Pattern[str]
    """A currency that ends where a number is about to begin."""
    magnitude: re.Pattern[str]

    def unit(self, written: str) -> Unit | None:
        return self.units.get(written) or self.units.get(written.lower())


def _choice(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


@lru_cache(16)
def vocabulary(language: str | None) -> Vocabulary:
    own = locale_of(language)
    units: dict[str, Unit] = {}
    for code in {"en", own.language if own else "en"}:
        for name in ("second", "minute", "hour", "day", "week", "month", "year"):
            for count in (1, 2, 5):
                word = re.sub(r"[\d\s]+", " ", format_unit(count, f"duration-{name}", "long", locale=code))
                endings = ("", "n") if code == "de" else ("",)  # as in "binnen 30 Tagen"
                units |= {word.strip().lower() + ending: Unit("duration", name) for ending in endings}
    tables: dict[UnitKind, dict[str, str]] = {
        "money": _CURRENCIES,
        "percentage": {"%": _PERCENT},
        "duration": _DURATIONS,
        "other": _OTHER,
    }
    for kind, table in tables.items():
        units |= {
            word.lower(): Unit(kind, name) for name, words in table.items() for word in words.split("|")
        }
    units.pop("", None)
    in_use = (
        row for rows in get_global("territory_currencies").values() for row in rows if not row[2] and row[3]
    )
    codes = sorted({row[0] for row in in_use} - _CODES_THAT_ARE_WORDS)
    money = [word for word, unit in units.items() if unit.kind == "money" and (len(word) <= 3 or "$" in word)]
    powers = [*_MAGNITUDES.items(), *(_ENGLISH_MAGNITUDES.items() if not own or own.language == "en" else ())]
    magnitudes = {word: power for power, words in powers for word in words.split("|")}
    return Vocabulary(
        units | {code: Unit("money", code) for code in codes},
        magnitudes,
        re.compile(rf"(?:(?i:{_choice([*units])})|{_choice(codes)})(?:(?<=[%％])|{_WORD_ENDS})"),
        re.compile(rf"(?<![^\W\d_])((?i:{_choice(money)})|{_choice(codes)}) ?\Z"),
        re.compile(rf"(?i:{_choice([*magnitudes])}){_WORD_ENDS}"),
    )


def could_be(written: str, meant: str) -> bool:
    """Whether one unit's name may stand for another's, as $ may for CAD."""
    return written == meant or meant in _COULD_BE.get(written, "").split()


def in_smallest_unit(amount: Decimal, unit: str | None) -> tuple[Decimal, str | None]:
    """Converts only where that is exact: two weeks are 14 days, but a month is no fixed number of days."""
    factor, smaller = _IN_SMALLER_UNITS.get(unit or "", (1, unit))
    return amount * factor, smaller

"""All the dates and quantities of a text, so that a date's digits are not taken for a number."""

from typing import NamedTuple

from recorder.language.dates import WrittenDate, dates_and_days_in
from recorder.language.quantities import Quantity, quantities


class Figures(NamedTuple):
    dates: list[WrittenDate]
    quantities: list[Quantity]


def figures(text: str, language: str | None) -> Figures:
    dates = dates_and_days_in(text, language)
    return Figures(dates, quantities(text, language, [date[:2] for date in dates]))

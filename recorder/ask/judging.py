"""Lets the judge settle a statement whose only fault is wording that the lexicon lacks."""

from collections.abc import Callable, Sequence

from recorder.ask.readings import Reading
from recorder.language.locales import language_code

Entails = Callable[[str, Sequence[str]], bool]
"""Whether the judge finds a claim supported by some passages."""


def is_settled_by(entails: Entails, reading: Reading, name: str) -> bool:
    """The sentence and "The NAME is VALUE" must each follow from the other.

    One way is not enough: models let "For members the fee is €5" support "The fee is €5".
    """
    statement, kinds = reading.found.statement, {doubt.about for doubt in reading.doubts}
    if kinds != {"wording"} or statement.is_cell or language_code(statement.language) != "en":
        return False
    if not reading.account.has_only_plain_words:
        return False
    interval = "".join(f" {interval}" for interval in reading.account.intervals if interval not in name)
    claim = f"The {name} is {reading.found.written}{interval}."
    return entails(claim, [statement.words]) and entails(statement.words, [claim])

"""The wording that the code understands: one file for each language, which lists phrases by their role.

A phrase that is not listed is not understood, and a value beside it is neither answered nor served until
someone has looked. So a missing phrase costs a review, and a phrase belongs here only if it cannot change
what a value means in its role.

| Role | Example |
|---|---|
| article, of, for | the, current; of; for |
| price, measure | fee, costs; amount, rate |
| is, now, today, it | amounts to; currently; at today's meeting; it |
| yearly, monthly, weekly, daily, hourly, each | a year; per person |
| pay, due | you must pay; is payable |
| body, changed, by, to | the committee; raised; by; to |
| holds | has served as |
| from, until, through, on | since; until; to; on. With `_after`, the phrase follows its date. |
| past, pointer, back | was; below; that |
| dateline | published |
| note | What headings and notes are made of: these, following, how much |
| aside | What a harmless neighbouring sentence is made of: payment, online |
| economy | The background to a decision: inflation, eased |
| other | It makes a name another thing's: deputy |
| no_one | It may stand in capitals where a person's name would: vacant |
| free, thousands, millions... | no charge; £000 |

`caution` and `audience` are different. They are regular expressions for the beginnings of words that do more
than name a subject, and they narrow the few places where any subject may be named, such as a page's title.
"""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from recorder.language.characters import LETTER
from recorder.language.locales import language_code

# Their scripts are their own, so their words cannot be mistaken for English ones.
_FOR_UNDECLARED = ("ja", "zh", "ko", "ru")


class Lexicon(NamedTuple):
    roles: dict[str, frozenset[str]]
    phrase: re.Pattern[str]
    """Matches the longest phrase, in lower case."""
    free: re.Pattern[str]
    caution: re.Pattern[str]
    audience: re.Pattern[str]
    is_known: bool
    """Whether the language has a file."""


def lexicon(language: str | None) -> Lexicon:
    """That of a language, together with English, which pages in all languages borrow from."""
    return _lexicon(language_code(language))


@cache
def _lexicon(code: str | None) -> Lexicon:
    files = {
        name: Path(__file__).with_name(f"{name}.toml")
        for name in ("en", *([code] if code else _FOR_UNDECLARED))
    }
    roles, cautions, audiences = defaultdict[str, set[str]](set), [], []
    for file in filter(Path.exists, files.values()):
        table = tomllib.loads(file.read_text(encoding="utf-8"))
        cautions.append(table.pop("caution"))
        audiences.append(table.pop("audience"))
        for role, phrases in table.items():
            for phrase in phrases.split("|"):
                roles[phrase].add(role)
    choice = "|".join(map(re.escape, sorted(roles, key=len, reverse=True)))
    return Lexicon(
        {phrase: frozenset(found) for phrase, found in roles.items()},
        re.compile(rf"(?:{choice})(?:(?<!{LETTER})|(?!{LETTER}))"),
        re.compile("|".join(re.escape(phrase) for phrase in roles if "free" in roles[phrase])),
        _beginnings(cautions),
        _beginnings(audiences),
        files[code or "en"].exists(),
    )


def _beginnings(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<!{LETTER})|(?!{LETTER}))(?:{'|'.join(patterns)})", re.I)

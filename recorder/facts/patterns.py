"""Regular expressions that users write, run within a time limit."""

import regex

from recorder.model.errors import InputError, LimitError

MAX_PATTERN_LENGTH = 1000
_SECONDS = 1


def compiled(pattern: str) -> regex.Pattern[str]:
    if len(pattern) > MAX_PATTERN_LENGTH or regex.search(r"\{\d*,?\d{4}", pattern):
        raise LimitError(f"A pattern has at most {MAX_PATTERN_LENGTH:,} characters, and counts to 999.")
    try:
        return regex.compile(pattern, regex.I)
    except (regex.error, RecursionError) as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}.") from None


def matches(pattern: str, text: str, offset: int) -> list[tuple[int, int]]:
    """The spans that a pattern's first group matches, or the whole pattern if it has none, plus `offset`."""
    expression = compiled(pattern)
    try:
        spans = [
            found.span(min(expression.groups, 1)) for found in expression.finditer(text, timeout=_SECONDS)
        ]
    except TimeoutError:
        raise LimitError(f"The pattern {pattern!r} takes more than {_SECONDS} s on one sentence.") from None
    return [(offset + start, offset + end) for start, end in spans if start < end]

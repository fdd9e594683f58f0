"""Finds a text, such as an office holder's name, without a pattern. Pure."""

from collections.abc import Iterator

import regex

from recorder.facts.statements import Statement
from recorder.language.lexicon import lexicon
from recorder.language.numerals import NUMBER_WORDS
from recorder.language.tokens import tokens

_CAPITALISED = r"(?:\p{Lu}\.|(?:Dr|Prof|Mr|Mrs|Ms)\.|\p{Lu}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]+)*)"
_PARTICLE = r"(?:van|von|der|den|de|del|della|la|le|da|dos|di|du|bin|al|el|ter|zu)"
_NAME = regex.compile(rf"(?<![\p{{L}}-]){_CAPITALISED}(?: (?:{_PARTICLE} ){{0,2}}{_CAPITALISED}){{1,4}}")
_LONGEST = 200


def text_spans(statement: Statement, names: frozenset[str], is_person: bool) -> Iterator[tuple[int, int]]:
    """People's names if it has any, or else what follows "is" or a label. `names` are the office's keys."""
    words, text = tokens(statement.words, statement.language, names), statement.words
    for token in words:  # "Governor Ada Example" and "The Governor" begin with words that name no one
        if token.has("name", "body") or (token.has("article") and len(token.text) > 2):
            text = text[: token.start] + "|" * (token.end - token.start) + text[token.end :]
    spans = [found.span() for found in _NAME.finditer(text)] if is_person else []
    if not spans:
        said = [token for token in words if not token.has("stop", "mark")]
        named = [number for number, token in enumerate(said) if token.has("name")]
        if named:
            links = [n for n, token in enumerate(said) if n > named[-1] and token.has("is", "colon")]
            said = said[links[0] + 1 :] if links else []
        elif not (statement.own_labels or statement.page.is_fragment(statement.unit)):
            said = []
        if said and said[-1].has("is"):  # です
            said.pop()
        spans = [(said[0].start, said[-1].end)] if said and said[-1].end - said[0].start <= _LONGEST else []
    return ((statement.start + start, statement.start + end) for start, end in spans)


def is_a_name(written: str, statement: Statement) -> bool:
    """Whether words look like a person's name, as "Vacant" and "To Be Confirmed" do not."""
    words = lexicon(statement.language)
    if not _NAME.fullmatch(written):
        return False
    capitalised = [word.lower() for word in regex.findall(r"\p{Lu}\p{L}+", written)]
    return not any(
        word in words.roles
        or word in NUMBER_WORDS
        or regex.search(rf"(?<!\S){word}[ ,]", statement.page.text)
        for word in capitalised
        if not regex.fullmatch(_PARTICLE, word)
    )

"""Where a claim or its evidence can be cut, so that the pieces are weighed apart. Pure."""

import re

from recorder.language.sentences import split_sentences

_JOINT = re.compile(
    r"(?:\n|;\s|,\s+(?=(?:which|who|where)\s)|,?\s(?=(?:and|but|while|whereas|because)\s))\s*"
    r"(?:(?:and|but|while|whereas)\s+)?"
)
_FEWEST_WORDS = 3


def sentences_of(text: str) -> list[str]:
    """A line break ends a sentence too: it stands between table rows, list items and headings."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return [sentence for line in lines for sentence in split_sentences(line)]


def cuts(claim: str) -> list[tuple[str, str]]:
    """The opening and the rest at each joint between clauses, shortest opening first.

    Only openings are fit to be weighed: a later clause has often lost its subject, and "takes three days"
    would hold for any row of a table.
    """
    text = "\n".join(sentences_of(claim))
    halves = [(text[: joint.start()].split(), text[joint.end() :].split()) for joint in _JOINT.finditer(text)]
    return [
        (" ".join(opening), " ".join(rest))
        for opening, rest in halves
        if min(len(opening), len(rest)) >= _FEWEST_WORDS
    ]

"""The parts of a claim that can be weighed one at a time.

A part is only ever a further hurdle for the whole claim, so a bad cut never wins an acceptance.
"""

import re

from recorder.anchors.sentences import sentences

_JOINT = re.compile(
    r"(?:[,;]|\s[–—])\s+(?:(?:and|but|while|whereas)\s+)?(?!\d{4}\b)|\s(?:and|but|while|whereas)\s+"
)
_FEWEST_WORDS = 4


def sentences_of(text: str) -> list[str]:
    """A line break ends a sentence too: it stands between table rows, list items and headings."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return [line[start:end] for line in lines for start, end in sentences(line, 0, len(line))]


def clauses(claim: str) -> list[str]:
    return [clause for sentence in sentences_of(claim) for clause in _clauses(sentence)]


def _clauses(sentence: str) -> list[str]:
    found, start = [], 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if min(len(before.split()), len(after.split())) >= _FEWEST_WORDS:
            found.append(before)
            start = joint.end()
    return [*found, sentence[start:]]

"""The texts against which a statement is weighed, for a model that reads only so much at once. Pure."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from recorder.language.stems import content_words

_KEY_SENTENCES = 3
_ALWAYS_READ = 2
_WORTH_OF_A_REPEAT = 0.3
# Each reading takes about a second. Evidence that needs more is a page, not a citation.
_MOST_READINGS = 16


def readings(statement: str, evidence: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """The texts to show the model. The list is empty if any sentence would go unread.

    Evidence that fits is read once. Otherwise the key sentences are read with each stretch of the others, in
    their order, so that they meet every heading and exception that limits them.
    """
    if fits(whole := "\n".join(evidence)):
        return [whole]
    key = key_sentences(statement, evidence)

    def amid(stretch: Iterable[int]) -> str:
        return "\n".join(evidence[index] for index in sorted({*key, *stretch}))

    stretches: list[list[int]] = [[]]
    for index in range(len(evidence)):
        if not fits(amid([*stretches[-1], index])):
            if len(stretches) == _MOST_READINGS or not fits(amid([index])):
                return []
            stretches.append([])
        stretches[-1].append(index)
    return list(dict.fromkeys(map(amid, stretches)))


def key_sentences(statement: str, evidence: Sequence[str]) -> set[int]:
    """The numbers of the few sentences that together hold most of the statement's words, rare ones first."""
    wanted = _roots(statement)
    shared = {index: wanted & _roots(text) for index, text in enumerate(evidence)}
    counts = Counter(word for words in shared.values() for word in words)
    worth = {word: math.log(1 + len(evidence) / count) for word, count in counts.items()}
    chosen, covered = set[int](), set[str]()
    for _ in range(min(_KEY_SENTENCES, len(evidence))):
        # fsum does not depend on a set's order, so a tie falls the same way in every process.
        best = max(shared, key=lambda index: math.fsum(worth[word] for word in shared[index]))
        if len(chosen) >= _ALWAYS_READ and shared[best] <= covered:
            break
        chosen.add(best)
        covered |= shared[best]
        for word in shared.pop(best):
            worth[word] *= _WORTH_OF_A_REPEAT
    return chosen


def _roots(text: str) -> set[str]:
    """The beginnings of a text's words, short enough for "transfer" to find "transferable"."""
    return {word[:5] for word in content_words(text)}

"""The texts against which a statement is weighed, for a model that reads only so much at once. Pure."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from recorder.language.stems import content_words

_KEY_SENTENCES = 3
_WORTH_OF_A_REPEAT = 0.3
# Each reading takes seconds. Evidence that needs more is a page, not a citation.
_MOST_READINGS = 16


def readings(statement: str, evidence: Sequence[str], fits: Callable[[str], bool]) -> list[str]:
    """The texts to show the model: the key sentences alone, then with each stretch of the other sentences.

    Alone, they expose a model that related words elsewhere would sway. With the others, in their order, they
    meet every heading and exception that limits them. The list is empty if any sentence would go unread.
    """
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
    return list(dict.fromkeys(map(amid, [[], *stretches])))


def key_sentences(statement: str, evidence: Sequence[str]) -> set[int]:
    """The numbers of the few sentences that together hold most of the statement's words, rare ones first."""
    wanted = _roots(statement)
    shared = {index: wanted & _roots(text) for index, text in enumerate(evidence)}
    counts = Counter(word for words in shared.values() for word in words)
    worth = {word: math.log(1 + len(evidence) / count) for word, count in counts.items()}
    chosen = set()
    for _ in range(min(_KEY_SENTENCES, len(evidence))):
        # fsum does not depend on a set's order, so a tie falls the same way in every process.
        best = max(shared, key=lambda index: math.fsum(worth[word] for word in shared[index]))
        chosen.add(best)
        for word in shared.pop(best):
            worth[word] *= _WORTH_OF_A_REPEAT
    return chosen


def _roots(text: str) -> set[str]:
    """The beginnings of a text's words, short enough for "transfer" to find "transferable"."""
    return {word[:5] for word in content_words(text)}

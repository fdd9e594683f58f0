"""Conditions that the evidence sets and a claim leaves out. English only. Pure.

An entailment model reads "students may apply" as "some students may", and so finds it in "students who are
enrolled full time may apply". A reader takes it for the rule.
"""

import re
from collections.abc import Sequence

from recorder.language.stems import content_words

# After a comma, "who" only describes. Without one it narrows, up to the sentence's own verb.
_CONDITION = re.compile(
    r"\b(?:(?<!even )(?<!\bas )if|unless|except|provided(?: that| you)|providing that|(?:as|so) long as"
    r"|on condition that|subject to|only (?:when|where|after)|when you|(?<!, )(?:who|whose))\s"
    r"(?P<terms>(?:(?!\b(?-i:may|must|can|shall|will|should)\b)[^,;()]|,(?=\d))+)",
    re.I,
)


def dropped_conditions(claim: str, evidence: Sequence[str]) -> list[str]:
    """The conditions of the evidence's most similar sentence that share no word with the claim."""
    claimed = set(content_words(claim))
    source = max(evidence, key=lambda sentence: len(claimed.intersection(content_words(sentence))))
    # A word that the rule itself uses does not show that its condition was kept.
    of_the_rule = set(content_words(_CONDITION.sub(" ", source)))
    dropped = []
    for condition in _CONDITION.finditer(source):
        terms = [set(content_words(term)) - of_the_rule for term in condition["terms"].split(" and ")]
        if any(words and words.isdisjoint(claimed) for words in terms):
            dropped.append(condition[0].rstrip(" ."))
    return dropped

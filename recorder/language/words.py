"""Whether a text mentions a phrase, and whether it affirms it."""

import re
from collections.abc import Iterator

from recorder.language.characters import KANA_AND_HAN
from recorder.language.folding import fold
from recorder.language.negation import is_negated


def mentions(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    """The spans where a phrase stands as whole words, in any case, singular or plural.

    "Self-employed" does not mention "employed".
    """
    words = r"[\s_‐‑-]+".join(
        re.escape(word).replace("'", "['’]") for word in re.split(r"[\s_-]+", fold(phrase).strip())
    )
    edge = rf"[^\W{KANA_AND_HAN}]"
    pattern = rf"(?<!{edge})(?<!\w[‐‑-]){words}(?:e?s|ren)?(?!{edge})"
    return (found.span() for found in re.finditer(pattern, text, re.I))


def affirms(text: str, phrase: str) -> bool:
    return any(not is_negated(text, start) for start, _ in mentions(text, phrase))

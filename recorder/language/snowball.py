"""Snowball's stemmers, by language code."""

import threading
from functools import cache
from typing import Any

STEMMERS = dict(
    pair.split(":")
    for pair in """
    ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto es:spanish et:estonian
    eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi hu:hungarian hy:armenian id:indonesian
    it:italian lt:lithuanian nb:norwegian ne:nepali nl:dutch nn:norwegian no:norwegian pl:polish
    pt:portuguese ro:romanian ru:russian sr:serbian sv:swedish ta:tamil tr:turkish yi:yiddish
    """.split()
)
_stemming = threading.Lock()


@cache
def _stemmer(code: str) -> Any:
    import snowballstemmer

    return snowballstemmer.stemmer(STEMMERS[code])


def snowball_stem(word: str, code: str) -> str:
    with _stemming:  # a stemmer keeps the word that it is working on
        return str(_stemmer(code).stemWord(word))

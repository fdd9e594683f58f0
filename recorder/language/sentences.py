"""Where sentences end.

When in doubt, the sentence goes on. Missing an end only raises a false alarm when a neighbour is edited.
Cutting too early would hide an edit to the rest of a quote's own sentence.
"""

import re
from collections.abc import Iterator
from functools import cache

from recorder.language.dates import month_names

_END = re.compile(r"""[.!?…؟।։።]+["'’”»)\]]*(?:\[\d+\])*\s+|[。！？]+[」』）”’]*\s*""")
_OPENERS = "\"'‘“„«([¿¡ "
_ABBREVIATIONS = frozenset(
    "abs abschn acc adm al anm app approx apr art assn aug av ave avda bd bldg bzw ca cap capt cf ch chap "
    "cit co col corp dec dep dept dez dir dott dra ed eg esp esq est etc evtl ex exc excl ext feb fed fig "
    "figs gem gen ggf gov hon ie inc incl inkl insb jan jul jun lit maj mar max messrs mgr min mio mlle mme "
    "mon no nos nov núm num oct okt op ord pág par para paras pres prof rec ref reg regs rep resp rev sec "
    "sect sen sep sept seq sig sog sra sres stat subd subpara subsec supp tab tel tue ud uds univ usw ver "
    "vgl viz vol vols wed ziff zzgl г гг д им ст стр ул руб тыс млн".split()
)
_BEFORE_ORDINALS = frozenset("ab am bis das dem den der des die im jeden vom zum zur".split())
_LATIN_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]+")


@cache
def _german_month() -> re.Pattern[str]:
    """German writes a day as "3. Mai". The names of months 1, 2 and 5 also begin English words, as "Mail"."""
    names = (rf"{name}\b" if number in (1, 2, 5) else name for number, name in month_names("de").items())
    return re.compile("|".join(names))


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentences(text, 0, len(text))]


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span of each sentence of `text[start:end]`, as offsets in `text`."""
    for mark in _END.finditer(text, start, end):
        if mark.end() < end and _ends_sentence(text, start, mark):
            yield start, mark.start() + len(mark[0].rstrip())
            start = mark.end()
    yield start, end


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    if mark[0][0] in "。！？":
        return not mark[0].rstrip().endswith(("」", "』", "）"))
    following = text[mark.end() : mark.end() + 12].lstrip(_OPENERS)
    if not following[:1].isalnum() or following[0].islower() or mark[0].startswith(("..", "…")):
        return False
    if mark[0][0] != ".":
        return True
    *earlier, last = ["", *text[max(start, mark.start() - 40) : mark.start()].split()]
    word = last.lstrip(_OPENERS)
    lower = word.lower()
    if word[-1:].isdigit():
        is_ordinal = len(word) <= 2 and (
            earlier[-1].lower() in _BEFORE_ORDINALS or _german_month().match(following)
        )
        is_numbering = not earlier[-1] and len(word) <= 8
        return not (is_ordinal or is_numbering or following[0].isdigit())
    if lower in _ABBREVIATIONS or (len(word) == 1 and word.isalpha()) or re.search(r"\.\w{1,2}$", word):
        return False
    if _LATIN_CONSONANTS.fullmatch(lower) and not word.isupper():
        return False
    # An unknown short word before a number is more likely "Nr. 5" than a sentence's end.
    return not (following[0].isdigit() and (len(word) <= 4 or word[0].isupper()))

"""The closed classes of words by which one sentence speaks of another: "this", "however", "as follows"."""

import re

from recorder.language.framing import UNTRUE
from recorder.language.negation import NEGATION, RESTRICTION
from recorder.language.patterns import lazy_pattern
from recorder.language.word_lists import any_of

_POINTING = {
    "en": "this|that|these|those|it|such|so|the above|none of|neither",
    "de": r"das(?= (?:ist|war|stimmt|gilt|galt|trifft|wäre|hat|sind)\b)|dies\w*|es|dem ist|so",
    "fr": "ce|c|ceci|cela|ça|cet|cette|ces|il n",
    "es": "est[oae]s?|es[oae]s?|ello|no es|es|era",
    "it": "ciò|quest[oaie]|non è|è|era",
    "pt": "ist?s?o|es[st][ae]s?|não é|é",
    "nl": "d[ai]t|deze|het (?:is|was)",
    "pl": "to|ten|ta|te|tak",
    "sv": "det|detta|dessa|denna",
    "ru": r"эт\w{1,3}|так",
    "da": "dette",
    "nb": "slik",
    "no": "slik",
    "fi": "tämä|näin|se ei",
    "cs": "toto|tohle",
    "tr": "bu|böyle",
    "ko": "이는|이것은|그것은|이(?= )",
}
_POINTING_INSIDE_WORDS = "これ|それ|この|その|上記|这|這|此|上述"
_CONTRAST = {
    "en": "but|however|yet|in (?:fact|reality|truth|practice)|actually|or so|except|only|unless|not|no(?!\\s)"
    "|nope|nothing",
    "de": "aber|doch|jedoch|allerdings|tatsächlich|in wahrheit|in wirklichkeit|von wegen|nein|nur|außer",
    "fr": "mais|or(?=,)|pourtant|cependant|toutefois|en (?:fait|réalité)|non|sauf|rien",
    "es": "pero|sin embargo|en realidad|salvo|solo|nada",
    "it": "ma|però|tuttavia|in realtà|niente|nulla",
    "pt": "mas|porém|contudo|na verdade",
    "nl": "maar|echter|in werkelijkheid|nee|niets|alleen",
    "pl": "ale|jednak|w rzeczywistości|nic",
    "sv": "men|dock|nej",
    "fi": "mutta|kuitenkin|ei(?!\\s)",
    "cs": "avšak|ve skutečnosti",
    "tr": "ama|ancak|fakat|oysa|aslında|hayır",
    "ko": "그러나|하지만|다만|사실",
    "ru": "но|однако|на самом деле|нет",
}
_CONTRAST_INSIDE_WORDS = "しかし|ただし|実際は|いいえ|但|然而|其实|事实上"
_ANNOUNCING = {
    "en": "following|follows|below|like (?:this|these)|here (?:is|are)",
    "de": r"folgende\w*",
    "fr": "suivante?s?|ci-dessous|voici",
    "es": "siguientes?",
    "it": "seguent[ei]",
    "pt": "seguintes?",
    "nl": "volgende|onderstaande",
    "pl": r"poniższ\w+",
    "sv": "följande",
    "ru": r"следующ\w+",
}
_OPENING_WORDS = 2
_LONGEST_REMARK = 80

LANGUAGES = frozenset({*_POINTING, "ja", "zh"})
"""Those in which a sentence that points at another can be told from one that does not."""
POINTING = any_of(_POINTING, _POINTING_INSIDE_WORDS)
THIS = lazy_pattern(
    r"\b(?:this|these|dies\w+|ce|cet|cette|ces|est[ae]s?|estos|quest[oaie]|dit|deze|t[ae]n?|de[nt][nt]a"
    r"|эт\w{1,3})\b"
    "|この|本ページ|本页|此",
    re.I,
)
"""In a notice, "this" is the page that it stands on."""
ABOUT_THE_SERVICE = lazy_pattern(
    r"\b(?:offices?|phones?|lines|holidays?|maintenance|browser|newsletter|sign (?:in|up)|log ?in|survey"
    r"|feedback|beta|welcome|delays?|busy|weather|strike|scams?|fraud\w*|language|field|subscribe|app"
    r"|büro|telefon\w*|wartung\w*|feiertag\w*|willkommen"
    r"|bureaux?|navigateur|bienvenue|oficinas?|navegador|mantenimiento)\b"
    "|メンテナンス|年末年始|混雑",
    re.I,
)
"""A notice with one of these tells of the office or the site, and not of what the page says."""
ANNOUNCING = any_of(_ANNOUNCING, "以下|次の|如下")
"""A sentence with one of these introduces the next sentence or list."""
CONTRAST = lazy_pattern(rf"\W*(?:(?:{'|'.join(_CONTRAST.values())})\b|{_CONTRAST_INSIDE_WORDS})", re.I)
"""Matches at the start of a sentence."""


def points_back(sentence: str) -> bool:
    """Whether it opens with a word such as "this", and so speaks of what was just said."""
    found = POINTING.search(sentence)
    return bool(found and len(sentence[: found.start()].split()) < _OPENING_WORDS)


def ends_by_pointing(sentence: str) -> bool:
    """As "We never said that." does."""
    return bool(POINTING.fullmatch(sentence.rstrip(".! ").rpartition(" ")[2]))


def is_rebuttal(sentence: str) -> bool:
    """Whether it calls what was just said untrue, as "This is false." and "Wrong!" do."""
    is_about_it = points_back(sentence) or len(sentence.split()) <= _OPENING_WORDS
    is_label = sentence.rstrip()[-1:] not in ".!。！"
    return is_about_it and not is_label and len(sentence) <= _LONGEST_REMARK and bool(UNTRUE.search(sentence))


def qualifies(sentence: str) -> bool:
    """Whether it may limit what stands beside it, as "This is for members." and "Not for visitors." do."""
    limits = NEGATION.search(sentence) or RESTRICTION.search(sentence) or CONTRAST.match(sentence)
    return bool(limits or THIS.match(sentence))


def disowns_what_follows(sentence: str) -> bool:
    """As "Scam messages look like this." and "The following are not in force." do."""
    return bool(ANNOUNCING.search(sentence) and (UNTRUE.search(sentence) or NEGATION.search(sentence)))

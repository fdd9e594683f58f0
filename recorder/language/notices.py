"""Words by which a page says that it no longer counts, or says how and when its figures are to be read.

They only add a doubt: a notice is also known by its markup and its place. All languages are searched at once.
"""

import re

from recorder.language.patterns import lazy_pattern

_ENDED = (
    "withdrawn|archived|repealed|revoked|rescinded|superseded|abolished|discontinued|suspended|cancell?ed"
    "|deprecated|obsolete|outdated|out of date|expired|retired|retracted"
)
_NOT_IN_FORCE = {
    "en": rf"(?:^\W*|[\[(]|\b(?:is|are|was|were|has|have|been|now) )(?:{_ENDED})\b"
    r"|\b(?:no longer|not yet|not) (?:be(?:ing)? )?(?:appl(?:y|ies|icable)(?=\W*$)|valid|current"
    r"|in (?:force|effect|use)|maintained|updated|accurate|up to date)"
    r"|\bno longer (?:appl|charged)"
    r"|^\W*(?:this|these) (?:\w+ ){1,2}?(?:has |have )?(?:now )?(?:ended|ceased|lapsed)\b"
    r"|^\W*draft\b|\bis a draft\b|\b(?:for|as a) historical (?:reference|record|purposes)"
    r"|\b(?:page|guidance|document|version) (?:has been|was) replaced|\bdo not rely on\b",
    "de": r"\b(?:zurückgezogen|archiviert|aufgehoben|abgeschafft|veraltet|außer kraft|ungültig)"
    r"|nicht mehr (?:gültig|aktuell|aktualisiert|gepflegt|in kraft)|\b(?:gilt|gelten) nicht mehr"
    r"|^\W*entwurf\b",
    "fr": r"\b(?:archivée?s?|abrogée?s?|obsolètes?|périmée?s?|caduc|caduque)\b|\bété (?:retiré|supprimé)"
    r"|plus (?:en vigueur|valables?|à jour|mise? à jour|applicables?)|ne s['’]appliquen?t? plus",
    "es": r"\b(?:archivad|derogad|obsolet|desactualizad)[oa]s?\b|\bsido (?:retirad|suprimid|anulad)"
    r"|ya no (?:está|es|se aplica|tiene)|\bsin vigencia|\bno vigente",
    "it": r"\b(?:archiviat|abrogat|revocat)[oaie]\b|non (?:è |sono )?più (?:in vigore|valid|aggiornat)",
    "pt": r"\b(?:arquivad|revogad|desatualizad)[oa]s?\b|(?:já não|não está mais) (?:está )?em vigor",
    "nl": r"\b(?:gearchiveerd|ingetrokken|vervallen|verouderd)\b"
    r"|niet (?:meer|langer) (?:geldig|actueel|van kracht)",
    "pl": r"\b(?:archiwaln|uchylon|wycofan|nieaktualn)|nie obowiązuje",
    "sv": r"\b(?:arkiverad|upphävd|inaktuell)|gäller inte längre",
    "ru": r"утратил[аио]? силу|\bархивн|\bотмен[её]н|\bустарел|не действует",
    "ja": "廃止|失効|アーカイブ|撤回|終了しました",
    "zh": "废止|廢止|失效|已归档|已歸檔|撤销|撤銷",
    "ko": "폐지|만료된|보관된",
    "ar": "ملغ[اىي]|مؤرشف|لم يعد ساري",
}
_HOW_TO_READ = {
    "en": r"\bin (?:[$€£¥] ?)?(?:thousands|millions|billions|['’]?000s?)\b"
    r"|\b(?:in force|effective|valid|appl(?:y|ies|ied)) (?:from|until|to(?= \d)|as of|on(?= \d))"
    r"|\b(?:takes?|took|comes? into|enters? into) (?:effect|force)"
    r"|\b(?:fees|prices|figures|amounts|rates|charges|values|sums) (?:\w+ )?(?:below|above|on this page)\b"
    r"|^\W*(?:all|these|the following) (?:\w+ )?(?:fees|prices|figures|amounts|rates|charges|values)\b",
    "de": r"\bin (?:tausend|tsd|millionen|mio)\b|\bgültig (?:ab|bis)|\b(?:gilt|gelten) (?:ab|bis)"
    r"|\bin kraft\b|^\W*alle (?:preise|gebühren|beträge|angaben)\b",
    "fr": r"\ben (?:milliers|millions|milliards)\b|\ben vigueur (?:le|à|depuis|jusqu)"
    r"|^\W*tous les (?:prix|tarifs|montants)\b",
    "es": r"\ben (?:miles|millones)\b|\ben vigor\b|\bvigentes? (?:desde|hasta|a partir)"
    r"|^\W*tod[oa]s l[oa]s (?:precios|tasas|importes|cifras)\b",
    "it": r"\bin (?:migliaia|milioni)\b|\bin vigore\b",
    "pt": r"\bem (?:milhares|milhões|vigor)\b",
    "nl": r"\bin (?:duizenden|miljoenen)\b|\bx ?1[ .]?000\b|\bgeldig (?:vanaf|tot)|\bin werking\b",
    "ja": "単位[:：]|施行|から適用",
    "zh": "单位[:：]|單位[:：]|起生效",
}

NOT_IN_FORCE = lazy_pattern("|".join(_NOT_IN_FORCE.values()), re.I)
HOW_TO_READ = lazy_pattern("|".join(_HOW_TO_READ.values()), re.I)
# "Below €5" and "above sea level" are no places on the page.
_ELSEWHERE = r"(?! (?:[\d€£$]|(?:the|an?|sea|ground)\b))"
_BELOW = (
    rf"\bbelow\b{_ELSEWHERE}|\bthis (?:page|article|guidance|document|notice|report)\b"
    r"|\bunten\w*|\bnachstehend|\bdiese[rsn]? (?:seite|artikel|dokument)"
    r"|ci-dessous|\bcette page|\bcet article|a continuación|\besta página"
)
_ABOVE = rf"\babove\b{_ELSEWHERE}|\boben\w*|\bobige|ci-dessus|\barriba\b|上記"
ABOUT_WHAT_IS_BELOW, ABOUT_WHAT_IS_ABOVE = lazy_pattern(_BELOW, re.I), lazy_pattern(_ABOVE, re.I)
"""A sentence with one of these speaks of a whole stretch of its page, and not only of its neighbour."""
DISOWNS = lazy_pattern(
    r"\b(?:retract|withdr[ae]w|reject|voted down|misprint|mistake|erro(?:r|neous)|incorrect|wrong"
    r"|correct(?:ed|ion)|any ?more|no longer|abgelehnt|fehler|falsch|nicht mehr|rejeté|erreur|erroné"
    r"|rechaz|errata|erróne)|誤り|訂正",
    re.I,
)
ABOUT_COOKIES = lazy_pattern(r"cookie|クッキー|куки|çerez|ciastecz|\bjavascript\b", re.I)
ADVERT_LABEL = lazy_pattern(
    r"\W*(?:ad|advert\w*|sponsored|publici\w+|pubblicità|werbung|anzeige|広告|广告)\W*", re.I
)

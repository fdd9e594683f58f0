"""Words by which a page holds a sentence at a distance: as untrue, past, supposed or someone else's.

They only add a doubt.
"""

import re

from recorder.language.notices import NOT_IN_FORCE
from recorder.language.patterns import lazy_pattern
from recorder.language.word_lists import any_of

_UNTRUE = {
    "en": r"myths?|mythbust\w*|misconceptions?|misinformation|disinformation|fallac\w+|fiction"
    r"|false(?:ly|hoods?)?|untrue|not (?:true|so|the case|correct)"
    r"|incorrect(?:ly)?|wrong(?:ly)?|mistaken(?:ly)?|misleading"
    r"|rumou?r(?:s|ed)?|hoax(?:es)?|scam(?:s|mers?)?|fraud(?:ulent|sters?)|fake|phishing|lies|a lie|nonsense"
    r"|unfounded|baseless|debunk\w*|misunderstandings?|misprint|in error|from the truth"
    r"|den(?:y|ies|ied) that",
    "de": r"myth(?:os|en)|irrt[uü]m\w*|irrglaube\w*|falsch\w*|unwahr\w*|gerücht\w*|märchen|unsinn|betrüger\w*"
    r"|missverständnis\w*|stimm(?:t|en) (?:so )?nicht|trifft nicht zu|nicht (?:wahr|richtig)|vorurteil\w*",
    "fr": r"mythes?|idées? (?:reçues?|fausses?)|faux|fausses?|rumeurs?|intox|infox|arnaques?|frauduleu\w+"
    r"|erronée?s?|inexacte?s?|pas (?:vrai|le cas)|à tort",
    "es": r"mitos?|bulos?|fals[oa]s?|rumor(?:es)?|estafas?|mentiras?|erróne[oa]s?"
    r"|no es (?:cierto|verdad|así)",
    "it": r"miti|bufal[ae]|fals[ie]|truff[ae]|sbagliat[oaie]|non è (?:vero|così)|luoghi comuni",
    "pt": r"boatos?|golpes?|não é verdade|errad[oa]s?",
    "nl": r"mythen?|fabels?|fabeltjes?|misverstand\w*|onjuist\w*|onwaar|niet waar|klopt niet|gerucht\w*",
    "pl": r"mity|nieprawd\w+|fałsz\w*|plotk\w+|oszust\w+",
    "sv": r"myt(?:er)?|falsk[ta]?|rykten?|stämmer inte|missuppfattning\w*",
    "ru": r"миф\w*|заблуждени\w+|ложн\w+|неправда|неверн\w+|слухи|фейк\w*|мошенни\w+",
}
_UNTRUE_INSIDE_WORDS = (
    "誤解|誤り|間違|デマ|迷信|詐欺|噂|うわさ|误区|误解|谣言|謠言|虚假|不实|诈骗|오해|거짓|루머|خراف|شائع[اة]"
)
_SUPPOSED = {
    "en": "examples?|suppose|supposing|imagine|hypothetical(?:ly)?|let['’]s say|scenarios?|case study"
    r"|fictional|assume|(?-i:(?:Take|Consider|Meet) [A-Z][a-z]+,)",
    "de": r"\w*beispiele?|beispielrechnung|angenommen,|stellen sie sich vor",
    "fr": "exemples?|supposons|imaginons|imaginez",
    "es": "ejemplos?|supongamos|imagin[ae]",
    "it": "esempio?|supponiamo",
    "pt": "exemplos?|suponha",
    "nl": r"\w*voorbeeld(?:en)?|stel dat",
    "pl": r"przykład\w*|załóżmy",
    "sv": r"\w*exempel",
    "ru": r"пример\w?|например|предположим",
}
_SUPPOSED_INSIDE_WORDS = "例えば|計算例|事例|例如|示例|举例|假设|예시"
_ALLEGED = {
    "en": r"alleg(?:e|es|ed|edly|ations?)|supposedly|reportedly|purport\w+|critics|opponents"
    r"|(?:some|many|people|they|websites?|posts?|callers?) (?:\w+ )?(?:say|think|believe|claim|assume)s?"
    r"|claim(?:s|ed|ing)? that|may have (?:heard|read|seen)|used to (?:be|say)",
    "de": r"angeblich\w*|behaupt\w+|viele (?:\w+ )?(?:glauben|denken|meinen)",
    "fr": r"prétend\w*|soi-disant|on (?:dit|entend)|certains (?:\w+ )?(?:disent|pensent|croient|affirment)",
    "es": r"supuestamente|se dice|(?:algunos|muchos) (?:\w+ )?(?:dicen|creen|piensan|afirman)",
    "it": r"si dice|molti (?:credono|pensano)",
    "nl": r"beweer\w+|beweren|zogenaamd",
}
# These say little inside a sentence, as in "18 years old". In a heading they name what stands under it.
_SET_ASIDE = {
    "en": r"previous(?:ly)?|former(?:ly)?|old|earlier|past|historic(?:al)?|archives?|repealed|revoked"
    r"|withdrawn|superseded|abolished|expired|obsolete|rejected|scrapped|propos(?:ed|als?)|drafts?|comments",
    "de": r"früher\w*|bisherig\w*|alte[nrs]?|ehemalig\w*|archiv|aufgehoben\w*|abgelehnt\w*|\w*entwurf"
    r"|vorschl[aä]g\w*|kommentare",
    "fr": r"anciens?|anciennes?|précédente?s?|rejetée?s?|propositions?|commentaires",
    "es": r"anterior(?:es)?|antigu[oa]s?|rechazad[oa]s?|propuestas?|borrador|comentarios",
    "it": r"precedenti|vecchi[eo]?|propost[ae]|bozza|commenti",
    "nl": r"oude|vorige|voormalige?|voorstel\w*|reacties",
}
_SCOPE = {
    "en": "if|unless|only|except|before|after|until|outside|abroad|aged|residents?|visitors?|citizens?"
    "|nationals|students?|children|adults?|pensioners?|seniors|members?"
    "|businesses|employe[er]s|tenants|landlords",
    "de": "wenn|falls|nur|außer|bis|ausland|studierende|kinder|rentner|unternehmen|mitglieder",
    "fr": "si|sauf|avant|après|étranger|résidents|étudiants|mineurs?|majeurs?|enfants|retraités|entreprises",
    "es": "solo|salvo|antes|hasta|extranjeros?|residentes|estudiantes|menores|jubilados|empresas",
}
_TRUE = (
    r"(?:the |die |la |les |de )?(?:facts?|truth|reality|true|fakt(?:en|y)?|tatsachen?|wahrheit"
    r"|richtig(?: ist)?|faits?|vrai|réalité|vérité"
    r"|hechos?|realidad|verdad|fatt[oi]|realtà|verità|feit(?:en)?|факты?|事実|事实)"
)


UNTRUE = any_of(_UNTRUE, _UNTRUE_INSIDE_WORDS)
SUPPOSED = any_of(_SUPPOSED, _SUPPOSED_INSIDE_WORDS)
ALLEGED = any_of(_ALLEGED)
SET_ASIDE = any_of(_SET_ASIDE, "旧|改正前|過去の")
SCOPE = any_of(_SCOPE, "場合|の方|のみ|仅限")
"""A condition, or a group of people."""
TRUE_LABEL = lazy_pattern(rf"\W*{_TRUE}(?: ?#?\d+)?\W*", re.I)
"""Matches in full a label such as "The facts", which sets right what a heading above it calls untrue."""


def distancing(sentence: str) -> list[str]:
    """The words of a sentence that may disown what stands in it or beside it."""
    patterns = (UNTRUE, SUPPOSED, ALLEGED, NOT_IN_FORCE)
    return [found[0].strip() for pattern in patterns for found in pattern.finditer(sentence)]

"""Words by which a page says that what was asked for is missing, or cannot be shown just now."""

import re

_MISSING = {
    "en": r"(?:page|file|document|article|content|resource|url) (?:\w+ ){0,5}?"
    r"(?:not (?:be )?found|(?:can['’]t|couldn['’]t|cannot) be found|(?:does not|doesn['’]t) exist)"
    r"|^\W*(?:not|nothing) found\W*$|\bno such page"
    r"|(?:not|n['’]t|cannot) (?:seem to )?find (?:that|the|this) page",
    "fr": r"page (?:\w+ ){0,3}?(?:introuvable|non trouvée|n['’]existe pas|inexistante)",
    "de": r"seite (?:\w+ ){0,4}?(?:nicht gefunden|existiert nicht)",
    "es": r"página (?:\w+ ){0,3}?no (?:encontrada|existe|se (?:ha )?encontr)",
    "it": r"pagina (?:\w+ ){0,3}?non (?:è stata )?(?:trovata|esiste)",
    "pt": r"página (?:\w+ ){0,3}?não (?:foi )?(?:encontrada|existe)",
    "nl": r"pagina (?:\w+ ){0,3}?(?:niet (?:worden )?gevonden|bestaat niet)",
    "pl": r"nie znaleziono strony|strona nie (?:istnieje|została znaleziona)",
    "cs": r"stránka (?:nenalezena|nebyla nalezena)",
    "sv": r"sidan (?:kunde inte hittas|hittades inte|finns inte)",
    "da": r"siden (?:blev ikke fundet|ble ikke funnet|findes ikke)",
    "fi": r"sivua ei löy",
    "tr": r"sayfa bulunamadı",
    "ru": r"страница не найдена|сторінку не знайдено",
    "ar": r"الصفحة غير موجودة",
    "ja": r"ページが見つかりません",
    "zh": r"页面不存在|找不到[页頁网網]|页面未找到",
    "ko": r"페이지를 찾을 수 없",
}
_TRY_LATER = {
    "en": r"try (?:again )?(?:later|shortly|in a (?:few|moment|while))|^\W*something went wrong"
    r"|(?:site|website|page|server) is (?:\w+ )?(?:down for|under(?:going)?) (?:\w+ )?maintenance"
    r"|^\W*(?:(?:service|page) )?(?:temporarily )?unavailable\W*$|^\W*(?:down for|under) maintenance\W*$"
    r"|(?:site|website|page) is (?:temporarily|currently) unavailable"
    r"|we['’]ll be (?:right )?back (?:soon|shortly)"
    r"|^\W*(?:internal server error|bad gateway)|error establishing a database connection",
    "fr": r"r[ée]{1,2}ssaye[rz] (?:plus tard|ultérieurement)|site (?:est )?(?:actuellement )?en maintenance",
    "de": r"später (?:noch einmal|erneut|wieder|nochmal)\W*$|seite ist (?:vorübergehend|derzeit) nicht",
    "es": r"(?:inténtelo|inténtalo|intentarlo) (?:de nuevo |nuevamente )?más tarde|sitio en mantenimiento",
    "it": r"riprova(?:re)? più tardi|sito in manutenzione",
    "pt": r"tente (?:novamente )?mais tarde",
    "nl": r"probeer het later",
    "pl": r"spróbuj (?:ponownie )?później",
    "sv": r"försök igen senare",
    "ru": r"(?:попробуйте|повторите попытку) позже",
    "ja": r"しばらく.{0,15}(?:お試し|アクセス)",
    "zh": r"稍[后後](?:再|重)[试試]",
    "ko": r"잠시 후 다시 시도",
}
_CODES = "(?:404|410|50[0234])"
_STATUS = rf"^\W*{_CODES}\W*$|^\W*404 ?[-–—:|]|[-–—:|(] ?404\W*$|\b(?:err\w+|fehler|http)\W+{_CODES}\b"

SAYS_ERROR = re.compile("|".join([*_MISSING.values(), *_TRY_LATER.values(), _STATUS]), re.I | re.M)

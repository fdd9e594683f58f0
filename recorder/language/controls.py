"""What the label of a button says that it does."""

import re

_ACTS = re.compile(
    r"\b(delete|remove|clear|reset|sign ?(out|in|up)|log ?(out|off|in)|(un)?subscribe|newsletter|buy|pay"
    r"|order|submit|send|save|accept|approve|reject|confirm|cancel|withdraw|print|export|download|add|share"
    r"|copy|request|apply|löschen|entfernen|abmelden|anmelden|kaufen|senden|speichern|drucken|teilen|kopieren"
    r"|hinzufügen|anfordern|abonnieren|supprimer|déconnexion|acheter|envoyer|enregistrer|imprimer|partager"
    r"|ajouter|eliminar|borrar|comprar|enviar|guardar|imprimir|compartir|añadir|elimina|acquista|invia|stampa"
    r"|condividi|aggiungi|verwijder\w*|uitloggen|excluir|usuń|drukuj|удалить|выйти)\b"
    r"|削除|删除|退出|印刷|打印|삭제|حذف",
    re.I,
)
_MORE = re.compile(
    r"(?<![^\W_])(more|older|(show|view|see|load) (all|\d+)|mehr|weitere[ns]?|ältere|alle (an)?zeigen|plus"
    r"|davantage|la suite|tout (voir|afficher)|(voir|afficher) tou\w+|más|(ver|mostrar) t[ou]d[oa]s?|més"
    r"|altr[ieo]|di più|mostra tutt\w|meer|toon alle\w*|mais|więcej|fler|flere|mer|mere|meira|fleiri"
    r"|(näytä|lataa|katso|hae) lisää|rohkem|veel|vairāk|daugiau|více|další|viac|ďalšie|több\w*|tovább\w+"
    r"|mai mult\w*|više|več|още|повече|више|ещё|еще|больше|більше|ще|περισσότερ\w+|daha fazla\w*|mwy|rhagor"
    r"|tuilleadh|gehiago|aktar|lainnya|lebih banyak|selengkapnya|(xem|tải) thêm|zaidi|עוד|بیشتر)\b"
    r"|もっと|さらに|続きを|更多|더 ?보기|المزيد|เพิ่มเติม|और (देखें|दिखाएं|लोड)|আরও",
    re.I,
)
_NEXT = re.compile(
    r"(?<![^\W_])(next|weiter|vor|vorwärts|nächste[rs]?|suivante?s?|siguientes?|següent|successiv[aoie]|avanti"
    r"|volgende|próxim[ao]|seguinte|następn\w+|dalej|nästa|neste|næste|næsta|seuraava\w*|järgmine|nākam\w+"
    r"|kitas|následující|nasledujúc\w+|következő|următo\w+|sljedeć\w+|naslednj\w+|следващ\w+|далее|вперёд"
    r"|следующ\w+|далі|наступн\w+|επόμεν\w+|sonraki|nesaf|berikutnya|selanjutnya|tiếp|הבא|بعدی)\b"
    r"|次へ|次の|下一|다음|التالي|ถัดไป|अगला",
    re.I,
)
_PREVIOUS = re.compile(
    r"(?<![^\W_])(prev(ious)?|back|zurück|vorherige[rs]?|précédente?|anterior|precedente|indietro|vorige"
    r"|poprzedni\w*|förra|föregående|forrige|edellinen|předchozí|előző|önceki|назад)\b|前へ|上一|이전|السابق",
    re.I,
)


def names_an_act(label: str) -> bool:
    return bool(_ACTS.search(label))


def says_more(label: str) -> bool:
    return bool(_MORE.search(label))


def says_next(label: str) -> bool:
    return bool(_NEXT.search(label))


def says_previous(label: str) -> bool:
    return bool(_PREVIOUS.search(label))

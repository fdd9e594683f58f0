"""What the words before a date say that it is."""

import re
from functools import lru_cache
from typing import Literal

from recorder.language.dates import weekday_names

Label = Literal["published", "updated", "date", "none", "other"]
"""`date` is the bare word; `other` is any sign that the date belongs to something else than the page."""


def _any_of(words: str) -> str:
    """A choice among patterns that are separated by white space. An underscore in one stands for a space."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


_UPDATED = _any_of(r"""
    updated? modified edited revised revision changed amended modification_date date_(?:modified|updated)
    (?:update|revision)_date date_of_(?:last_)?(?:update|revision)
    reviewed_(?:and_|or_)updated reviewed/updated
    aktualisiert aktualisierung geändert änderung bearbeitet überarbeitet stand
    mise?_à_jour modifiée? modification actualisée? màj
    date_de_(?:dernière_)?(?:modification|mise_à_jour)
    actualizad[oa] actualización modificad[oa] modificación fecha_de_(?:actualización|modificación)
    atualizad[oa] atualização aggiornat[oa] aggiornamento modificat[oa] modifica
    bijgewerkt gewijzigd aangepast uppdaterad ändrad opdateret oppdatert endret päivitetty muokattu
    aktualizacj[ai] zaktualizowano data_(?:aktualizacji|modyfikacji) aktualizováno aktualizace aktualizované
    frissítve módosítva actualizat güncelleme güncellendi güncelleme_tarihi diperbarui cập_nhật ažurirano
    обновлено обновление изменено дата_(?:обновления|изменения) оновлено ενημέρωση تحديث עודכן अपडेट
""")
_PUBLISHED = _any_of(r"""
    published posted issued submitted written created publication publication_date publish(?:ed)?_date
    date_(?:published|posted|issued|of_publication) release_date for_(?:immediate_)?release
    veröffentlicht veröffentlichung veröffentlichungsdatum erschienen publiziert erstellt geschrieben verfasst
    gepostet gespeichert eingestellt
    publiée? postée? mise?_en_ligne date_de_publication parue?
    publicad[oa] publicación publicação postado fecha_de_publicación pubblicat[oa] pubblicazione
    gepubliceerd geplaatst publicatiedatum publicerad publiceret udgivet publisert julkaistu
    opublikowan[oe] publikacja data_publikacji dodano
    publikováno vydáno zveřejněno közzétéve megjelent publicat
    yayınlanma yayın_tarihi yayınlanma_tarihi diterbitkan ngày_đăng objavljeno
    опубликовано дата_публикации опубліковано δημοσιεύθηκε δημοσίευση
    نشر تم_نشره نشر_في نشر_بتاريخ تاريخ_النشر פורסם प्रकाशित
""")
# These scripts put no space before a label.
_UPDATED_UNSPACED = _any_of(
    "(?:最終|最后|最後)?更新(?:日期|日時|日|时间|時間|于)? (?:최종_?)?(?:수정|업데이트)일?"
)
_PUBLISHED_UNSPACED = _any_of(
    "(?:公開|掲載|投稿|配信)(?:日時|日)? (?:发布|發布|發佈|发表)(?:日期|时间|時間|于)? "
    "(?:기사)?(?:입력|등록|작성)일?"
)
_DATE = _any_of("date datum fecha data dato дата tarih 日期 时间")
# What may stand before a label without making it about something else: "This page was last ...".
_ABOUT_THE_PAGE = _any_of(r"""
    this the page article entry post story content document policy notice was is first last
    originally most recently latest
    diese[rs]? seite artikel beitrag eintrag wurde zuletzt letzter? erstmals
    cette cet la le a été dernière première esta este página se fue última último ultim[oa] questa pagina
    laatste? senast sidst sist viimeksi ostatnia poslední utolsó son последнее последняя τελευταία آخر
""")
_BY = _any_of("by von par por da di door av af przez")
_LINKING = _any_of("on at am um vom den le du à el em en il op dne dnia as of in the a las às alle kl uhr")
_OF_SOMETHING_ELSE = _any_of(r"""
    effective valid expires? deadline due closes? closing opens? starts? begins? ends? from until since before
    after through when born died retrieved accessed today event copyright © reviewed review
    checked verified approved adopted signed
    gültig frist ab bis seit termin wann beginn ende abgerufen heute vigueur depuis jusqu'au desde hasta hoy
""")
_PUNCTUATION = r"\s:：,.\-–—|·•/()\[\]"
_CLAUSE_END = re.compile(r"[|·•/(\[,;]|[.!?]\s|\s[-–—:]\s|\d")
_OTHER = re.compile(rf"(?<!\w){_OF_SOMETHING_ELSE}(?: {_DATE})?\Z", re.I)
_PAGE_WORDS = re.compile(rf"(?:\W*+{_ABOUT_THE_PAGE}\b)*+\W*", re.I)
_BEFORE_VERB = re.compile(r" ?\(?(?:(?:von|in|unter) [^|·•\d]{2,60} )?(?:zuletzt |last )?", re.I)
_ON = re.compile(r" (?:on|am|le|el|em|il|op) ")
_AUTHOR = re.compile(rf"(?<!\w){_BY}\b", re.I)


def _label(spaced: str, unspaced: str) -> re.Pattern[str]:
    return re.compile(rf"(?P<label>(?<![^\W\d]){spaced}|{unspaced})(?::? {_BY}:? [^|·•\d]{{2,40}})?\Z", re.I)


_LABELS: dict[Label, re.Pattern[str]] = {
    "updated": _label(_UPDATED, _UPDATED_UNSPACED),
    "published": _label(_PUBLISHED, _PUBLISHED_UNSPACED),
    "date": re.compile(rf"(?P<label>(?<!\w){_DATE})\Z", re.I),
}


@lru_cache(64)
def _filler(language: str | None) -> re.Pattern[str]:
    """What stands between a label and its date: "on Monday, ", "at 2:30 pm EST"."""
    weekdays = "|".join(
        re.escape(name.rstrip("."))
        for code in (language, "en", "de", "fr", "es")
        for name in (*weekday_names(code), *weekday_names(code, "abbreviated"))
    )
    clock = r"\d\d?[:.h]\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?(?: (?-i:[A-Z]{1,3}T|UTC))?"
    word = rf"(?<!\w)(?:{weekdays}|{_LINKING}|{clock})(?!\w)"
    return re.compile(rf"(?:[{_PUNCTUATION}]|{word})*+\Z", re.I)


def without_filler(before: str, language: str | None) -> str:
    filler = _filler(language).search(before)
    return before[: filler.start()] if filler else before


def label_after(before: str, after: str, language: str | None) -> Label | None:
    """A label that ends the line, as in "Zuletzt am ... geändert" or "... 更新"."""
    for label in ("updated", "published"):
        match = _LABELS[label].search(after.rstrip(" .)"))
        if match and match.end("label") == match.end() and _BEFORE_VERB.fullmatch(after[: match.start()]):
            return label if _PAGE_WORDS.fullmatch(without_filler(before, language)) else None
    return None


def label_above(line: str, language: str | None) -> Label:
    """The label that a line gives the date below it. Unknown words there are taken for a kicker or a menu."""
    label = label_of(line, language)
    names_it = line.endswith((":", "：")) or _OTHER.search(without_filler(line, language))
    has_verb = any(pattern.search(without_filler(line, language)) for pattern in _LABELS.values())
    return "none" if label == "other" and not (names_it or has_verb) else label


def label_of(before: str, language: str | None) -> Label:
    """The label that a date has in its own line. `before` is what precedes it, back to the last date."""
    words = without_filler(before, language)
    for label, pattern in _LABELS.items():
        if match := pattern.search(words):
            subject = _CLAUSE_END.split(words[: match.start()])[-1]
            # In "By Ada Lane Updated ..." only the layout parts the author from the label.
            follows_author = label != "date" and match["label"][0].isupper() and _AUTHOR.search(subject)
            return label if follows_author or _PAGE_WORDS.fullmatch(subject) else "other"
    gap, clause = before[len(words) :], _CLAUSE_END.split(words)[-1]
    if _OTHER.search(words) or (gap.lstrip().startswith((":", "：")) and words):
        return "other"
    if len(clause.split()) == 1 and _ON.match(gap):  # an unknown verb: "Checked on", "Vérifié le"
        return "other"
    is_prose = len(re.findall(r"\b[a-zà-ÿа-я]{2,}", clause)) > 1 and not _AUTHOR.match(clause.strip())
    return "other" if is_prose and not _CLAUSE_END.search(gap) else "none"

"""Words that only say what a passage is about, such as "Fees" or "How to apply", and take nothing from it.

A heading is harmless only if each of its words is here, or in the sentence under it. So a word that names a
group of people, a time, a place or a degree of truth must never be added.
"""

import re

TOPICS = {
    "en": """a an the is are be do does of for to in on at by as and or its s with from about how what
    when where who why which much many long often can must should i you your we our us my me it this these
    that there get need know make take use find give go bring work happen mean cover include send ask see have
    has one fee cost price pricing charge rate tariff amount pay payment total sum value level fare tax due
    bill rule regulation law byelaw bylaw policy term condition requirement required needed guidance guide
    instruction overview summary introduction background general information info detail description note key
    main basic important good useful practical more further other additional point fact truth reality true
    answer question faq frequently asked help support advice tip contact address phone email location
    direction visit office open opening hour time date deadline duration period validity valid processing
    process procedure step apply application eligibility eligible qualify entitlement register registration
    renew renewal book booking order document form service product item type category name route method way
    permit licence license ticket certificate current currently today now latest new standard official section
    article chapter part paragraph schedule table list page content result decision news announcement update
    glance brief scope purpose definition right duty responsibility limit size access delivery refund return
    appeal complaint safety privacy feature usage installation setting start force effect applicable actual
    present correct really entry admission membership subscription parking travel transport arrival collection
    facility building equipment insurance account data benefit allowance grant scheme invoice penalty fine
    rent toll levy premium deposit wage salary interest reference""",
    "de": """der die das den dem des ein eine einen ist sind und oder für zu zur zum im in am an auf von
    mit bei über wie was wann wo wer welche viel hoch lange ich sie ihr ihre wir uns unser kann muss brauche
    gilt es gebühr kosten kostet preis betrag höhe beitrag tarif satz entgelt zahlung auszahlung regel
    regelung vorschrift bedingung voraussetzung anspruch allgemein allgemeines überblick übersicht einleitung
    hinweis information informationen details wichtig wichtigste wissen gut fakt fakten tatsache wahrheit
    richtig frage antwort häufig hilfe kontakt adresse anfahrt öffnungszeiten zeit termin frist dauer
    gültigkeit bearbeitung verfahren ablauf antrag antragstellung beantragen anmeldung unterlagen erforderlich
    benötigt dokument formular leistung dienstleistung art aktuell derzeit heute neu abschnitt artikel kapitel
    weitere rechtsgrundlage zuständig stelle genehmigung erlaubnis""",
    "fr": """le la les l un une des du de d et ou pour à au aux en sur est sont ce que qu quel quelle
    quels qui comment combien quand où je vous votre vos nous notre faire faut il tarif prix coût coûte frais
    montant taux paiement redevance règle règlement condition général présentation résumé introduction
    information détail important essentiel savoir bon pratique fait réalité vérité vrai question réponse
    fréquent aide contact adresse accès horaire ouverture date délai durée validité démarche procédure étape
    demande inscription pièce fournir document formulaire service prestation type actuel actuellement vigueur
    aujourd hui nouveau article chapitre section permis autorisation""",
    "es": """el la los las un una de del y o para a al en por sobre es son qué cómo cuánto cuándo dónde
    quién su tu tasa tarifa precio coste costo cuesta importe cuantía pago norma regla condición requisito
    general resumen introducción información detalle importante saber hecho realidad verdad pregunta respuesta
    frecuente ayuda contacto dirección horario atención fecha plazo duración validez trámite procedimiento
    paso solicitud solicitar inscripción documento documentación necesario servicio tipo actual vigente hoy
    nuevo artículo capítulo sección permiso licencia""",
    "it": """il lo la i gli le l un una di del della dei e o per a al in su è sono che cosa come quanto
    quando dove chi tariffa prezzo costo costi costa importo pagamento regola norma condizione requisito
    generale sintesi introduzione informazione dettaglio importante sapere fatto realtà verità domanda
    risposta frequente aiuto contatto indirizzo orario apertura data scadenza tempo durata validità procedura
    richiesta documento serve servizio tipo attuale vigore oggi nuovo articolo permesso""",
    "pt": """o a os as um uma de do da dos das e ou para em no na é são que como quanto quando onde
    quem taxa tarifa preço custo custa valor pagamento regra condição requisito geral resumo informação
    informações importante facto fato verdade pergunta resposta frequente ajuda contacto contato horário data
    prazo validade pedido documento necessário serviço tipo atual vigor hoje novo artigo licença""",
    "nl": """de het een en of voor van in op bij over is zijn wat hoe hoeveel wanneer waar wie u uw ik je
    kosten kost prijs prijzen tarief tarieven bedrag betalen betaling leges regel voorwaarde algemeen
    overzicht samenvatting informatie belangrijk goed om te weten feit vraag vragen antwoord veelgestelde hulp
    contact adres openingstijden datum termijn duur geldigheid aanvraag aanvragen nodig meenemen document
    dienst soort huidig actueel nu nieuw artikel vergunning""",
    "pl": """i lub w na do o z dla co jak ile kiedy gdzie kto jest opłata opłaty koszt koszty cena ceny
    cennik kwota stawka stawki zasady warunki wymagania wymagane informacje ogólne ważne fakt fakty pytania
    odpowiedzi pomoc kontakt adres godziny otwarcia termin terminy wniosek dokumenty usługa usługi aktualne
    obowiązujące""",
    "sv": """och eller i på för om av att en ett är vad hur när var vem det du avgift kostnad kostar pris
    belopp betalning regel regler villkor krav allmänt information viktigt fakta fråga svar vanliga hjälp
    kontakt adress öppettider ansökan ansök tjänst aktuell tillstånd""",
    "ru": """и или в на для о по что как сколько когда где кто стоимость цена тариф плата оплата пошлина
    размер сумма правила условия требования общие информация сведения важно факт вопрос ответ помощь контакты
    адрес часы режим работы срок заявление документы необходимые услуга действующие текущие статья""",
    "da": """og eller i på for om af hvad hvor gebyr gebyrer pris priser takst betaling regler vilkår krav
    information fakta spørgsmål svar kontakt åbningstider ansøgning""",
    "no": """og eller i på for om av hva hvor gebyr avgift pris priser koster betaling regler vilkår
    krav informasjon fakta spørsmål svar kontakt åpningstider søknad""",
    "fi": """ja tai maksu maksut hinta hinnat hinnasto säännöt ehdot yleistä tietoa ohjeet yhteystiedot
    aukioloajat hakeminen hakemus palvelut""",
    "cs": """a nebo v na pro o kolik jak poplatek poplatky správní cena ceny ceník platba pravidla podmínky
    informace kontakt úřední hodiny otevírací doba lhůta žádost doklady služby""",
    "tr": """ve veya ücret ücretler ücreti harç harçlar fiyat fiyatlar ödeme kurallar koşullar şartlar
    genel bilgi iletişim çalışma saatleri başvuru gerekli belgeler""",
    "hu": """a az és díj díjak ár árak fizetés szabályok feltételek tudnivalók kapcsolat
    nyitvatartás""",
    "ro": """și sau de taxă taxe tarif tarife preț plată reguli condiții informații contact program acte
    necesare""",
    "el": """και τέλη κόστος τιμές πληρωμή όροι πληροφορίες επικοινωνία ωράριο αίτηση δικαιολογητικά""",
    "id": """dan atau biaya tarif harga pembayaran aturan syarat persyaratan informasi kontak jam
    layanan""",
    "ar": """و الرسوم التكلفة الأسعار الدفع الشروط المتطلبات معلومات الخدمة المستندات المطلوبة ساعات
    العمل""",
}
# These scripts have no spaces, so their terms are found inside the text.
UNSPACED_TOPICS = re.compile(
    "手数料|料金|費用|金額|価格|概要|案内|申請|申込|方法|手続|必要|書類|受付|窓口|時間|期間|期限|問い?合わ?せ|質問|回答|注意|事項|内容"
    "|現在|現行|事実|利用|支払|条件|要件|费用|收费|价格|金额|标准|概述|简介|申请|办理|流程|材料|所需|时间|联系|方式|常见|问题|事项|现行"
    "|事实|须知|指南|수수료|요금|비용|안내|개요|신청|방법|서류|시간|문의|[\u3040-\u309f的和及与]"
)
# A sentence that has only these may be a remark on another sentence: "That is what many will have asked."
OF_WORDS_THEMSELVES = frozenset(
    """this these that there what when where which much many must should your have does from with about
    know mean make good more other fact truth reality true answer question information advice right rule
    rules time today sind eine richtig wahrheit regel heute sont fait vrai vérité règle
    verdad hecho regla""".split()
)
# These are said of things and never of sentences, so "It is free." is no remark on the one before it.
OF_THINGS = frozenset(
    """free due payable paid available optional compulsory mandatory included issued sent collected refundable
    kostenlos fällig gratuit gratuite gratuito gratuita gratis""".split()
)

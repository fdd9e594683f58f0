"""The words of a search that say nothing of its topic, by language.

A word that is missing here only makes a search stricter: it is looked for like any other.
"""

from typing import NamedTuple


class QueryWords(NamedTuple):
    asking: str
    """Words that make a query a question."""
    grammar: str
    """Articles, pronouns, auxiliaries and prepositions."""
    general: str
    """Words that any question may use, such as "cost" and "need". Alone, they do not make a page relevant."""


QUERY_WORDS = {
    "en": QueryWords(
        "what how when where which who whom whose why",
        "a an the is are was were be been being am do does did has have had of for to in on at by as and "
        "or that this these those it its s t with from i me my we our you your he she his her they their "
        "there if can could may might must shall should will would about into any some much many please "
        "after before during within per than so",
        "cost costs price prices fee fees charge charges pay amount long often soon time times take takes "
        "need needs get make go find know tell want use happens possible allowed current currently",
    ),
    "de": QueryWords(
        "was wie wann wo wer wen wem welche welcher welches welchen warum wohin woher wieviel",
        "der die das den dem des ein eine einen einem einer eines ist sind wird werden wurde hat haben habe "
        "und oder für von vom zu zum zur in im an am auf aus bei beim mit nach um ich mich mir mein meine "
        "meinen meinem meiner man wir sie es sich kann können muss müssen darf dürfen soll gibt viel viele "
        "wenn bis vor über pro",
        "kostet kosten preis preise gebühr gebühren hoch teuer lange oft dauert beträgt zahlen brauche "
        "braucht bekomme bekommt finde erlaubt",
    ),
    "fr": QueryWords(
        "quel quelle quels quelles combien comment quand où pourquoi quoi",
        "le la les l un une des du de d est sont a ai ont et ou pour à au aux en dans sur par avec je j me m "
        "mon ma mes on il elle ils nous vous se s ce c cette ces que qu qui y t si peut peux puis dois doit "
        "faut après avant",
        "coûte coûtent coût prix tarif tarifs frais montant temps délai payer faire obtenir avoir trouver "
        "trouve besoin",
    ),
    "es": QueryWords(
        "qué cuál cuáles cuánto cuánta cuántos cuántas cómo cuándo dónde quién",
        "el la los las un una unos es son está están hay y o para por de del a al en con se me mi mis su sus "
        "lo le que si puedo puede pueden debo debe tengo tiene después antes",
        "cuesta cuestan vale precio precios coste tasa tarifa importe tiempo tarda pagar hacer obtener "
        "necesito",
    ),
    "it": QueryWords(
        "quale qual quali quanto quanta quanti quante come quando dove chi perché cosa",
        "il lo la i gli le l un uno una è sono ha ho e o per di d del della dei delle dell a al alla all in "
        "nel nella con da su sul si mi mio mia che c ci se posso può devo deve",
        "costa costano costo prezzo tariffa importo tempo pagare fare ottenere serve servono",
    ),
    "pt": QueryWords(
        "qual quais quanto quanta quantos quantas como quando onde quem",
        "o a os as um uma é são está há e ou para por de do da dos das em no na nos nas ao à com se eu meu "
        "minha que posso pode devo deve tenho tem",
        "custa custam custo preço taxa valor tempo demora pagar fazer obter preciso",
    ),
    "ca": QueryWords(
        "què quin quina quins quines quant quants com quan",
        "el la els les l un una és són hi ha i o per de d del a al en amb es em meu meva que puc pot",
        "costa preu taxa temps pagar fer",
    ),
    "ro": QueryWords(
        "ce cât câte câți cum când unde cine",
        "un o este sunt și sau pentru de la în pe cu din se eu al a care pot poate trebuie",
        "costă prețul taxa timp durează",
    ),
    "nl": QueryWords(
        "wat hoe hoeveel wanneer waar wie welk welke waarom",
        "de het een is zijn wordt worden heb heeft en of voor van naar in op aan bij met om te ik mijn je u "
        "we er dat als kan mag moet",
        "kost kosten prijs tarief hoog lang vaak duurt betalen nodig krijg",
    ),
    "sv": QueryWords(
        "vad hur när var vem vilken vilka vilket varför",
        "en ett den det är har och eller för av till i på med om att jag min mitt man kan får måste ska "
        "mycket många",
        "kostar pris avgift avgiften lång länge tid tar betala behöver",
    ),
    "da": QueryWords(
        "hvad hvordan hvornår hvor hvem hvilken hvilke hvorfor",
        "en et den det er har og eller for af til i på med om at jeg min mit man kan må skal meget mange",
        "koster pris gebyr lang længe tid tager betale",
    ),
    "no": QueryWords(
        "hva hvordan når hvor hvem hvilken hvilke hvorfor",
        "en et ei den det er har og eller for av til i på med om å jeg min mitt man kan må skal mye mange",
        "koster pris gebyr lang lenge tid tar betale",
    ),
    "fi": QueryWords(
        "mikä mitä miten kuinka milloin missä mistä mihin kuka miksi paljonko montako",
        "on ovat onko ja tai että se minä minun voin voi voiko voinko saa saako pitää täytyy paljon monta",
        "maksaa hinta maksu kauan kestää tarvitsen",
    ),
    "pl": QueryWords(
        "co ile jak jaki jaka jakie kiedy gdzie kto który która które dlaczego czy",
        "i lub w we na z ze za do od o po dla się jest są to że mój moje mogę można trzeba muszę",
        "kosztuje koszt cena opłata wynosi długo trwa zapłacić",
    ),
    "cs": QueryWords(
        "co kolik jak jaký jaká jaké kdy kde kdo proč",
        "a nebo v ve na z za do od o po pro s se si je jsou to že můj mohu lze musím",
        "stojí cena poplatek dlouho trvá zaplatit",
    ),
    "hu": QueryWords(
        "mi mit mennyi mennyibe hány hogyan mikor hol melyik miért",
        "a az egy és vagy van hogy lehet kell",
        "kerül ára díja ideig tart",
    ),
    "tr": QueryWords(
        "ne nedir kaç nasıl nerede nereden kim hangi neden mi mı mu mü",
        "bir ve veya ile için bu da de kadar var",
        "ücreti fiyatı zaman sürer",
    ),
    "id": QueryWords(
        "apa apakah berapa bagaimana kapan mana siapa mengapa",
        "yang dan atau untuk di ke dari dengan ini itu saya adalah bisa harus",
        "biaya harga lama cara",
    ),
    "ru": QueryWords(
        "что сколько как какой какая какие каков какова когда где куда кто почему ли",
        "и или в во на с со за к от о по для из у я мне мой это можно нужно могу есть",
        "стоит стоимость цена плата долго времени получить",
    ),
    "el": QueryWords(
        "τι πόσο πόσα πώς πότε πού ποιος ποια ποιο γιατί",
        "ο η το οι τα του της των τον την ένα μια και ή για σε στο στη στην με από να είναι μου μπορώ",
        "κοστίζει τιμή κόστος",
    ),
    "ar": QueryWords("ما ماذا كم كيف متى أين هل لماذا", "في من على إلى عن مع هو هي أن أو و يمكن يمكنني", ""),
}

# These scripts put no space between words, so the words below are cut out wherever they stand.
UNSPACED_ASKING = (
    "いくら いつ どこ どう どの どれ だれ なぜ ですか ますか 誰 何時 "
    "多少钱 多少錢 多少 多久 多长时间 什么时候 什麼時候 "
    "什么 什麼 怎么样 怎么 怎麼 怎样 如何 哪里 哪裡 哪儿 哪些 "
    "是否 几点 几天 吗 嗎 呢 谁 "
    "얼마인가요 얼마입니까 얼마예요 얼마나 얼마 언제인가요 언제 어디에서 어디서 "
    "어디 어떻게 무엇인가요 무엇 누가 "
    "เท่าไหร่ เท่าไร อย่างไร ที่ไหน เมื่อไหร่ อะไร ไหม"
).split()
UNSPACED_GRAMMAR = "请问 請問 可以 需要 我们 我 的 是 在 何".split()
UNSPACED_GENERAL = (
    "料金 手数料 費用 値段 価格 方法 時間 必要 费用 价格 时间 요금 비용 수수료 가격 방법".split()
)

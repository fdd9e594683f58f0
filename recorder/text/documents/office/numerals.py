"""The numerals of lists and notes, by the names that Word gives them."""

from recorder.language.numerals import NUMBER_WORDS
from recorder.text.number_forms import roman

_LARGEST_SPELLED = 4000
# After the last letter comes the first one twice.
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "greekLower": "αβγδεζηθικλμνξοπρστυφχψω",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ"
    "ハヒフヘホマミムメモヤユヨラリルレロワヲン",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマ"
    "ケフコエテアサキユメミシヱヒモセス",
    "chicago": "*†‡§",
}
_CAPITALS = {
    "upperLetter": "lowerLetter",
    "upperRoman": "lowerRoman",
    "russianUpper": "russianLower",
    "greekUpper": "greekLower",
}
_DIGITS = {
    "decimal": "0123456789",
    "decimalHalfWidth": "0123456789",
    "decimalFullWidth": "０１２３４５６７８９",
    "hindiNumbers": "०१२३४५६७८९",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "ideographDigital": "〇一二三四五六七八九",
}
_SHORT_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "hebrew1": "אבגדהוזחטי",
    "cardinalText": [word.title() for word, number in NUMBER_WORDS.items() if 1 <= number <= 20],
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth".split(),
}
_COUNTING = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand")
# These depend on the language of the text, and only the English ones are known.
_IN_WORDS = ("cardinalText", "ordinalText", "ordinal")


def numeral(number: int, style: str) -> str | None:
    """None if it is not known how this number is drawn."""
    if style == "none":
        return ""
    if style in _DIGITS:
        return str(number).translate(str.maketrans(_DIGITS["decimal"], _DIGITS[style]))
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number < _LARGEST_SPELLED:
        return None
    if style in _CAPITALS:
        return (numeral(number, _CAPITALS[style]) or "").upper()
    if style in _ALPHABETS:
        rounds, index = divmod(number - 1, len(_ALPHABETS[style]))
        return _ALPHABETS[style][index] * (rounds + 1)
    if style == "lowerRoman":
        return roman(number)
    if style == "ordinal":
        ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"{number}{ending}"
    if style in _COUNTING and number < 100:
        tens, units = (_DIGITS["ideographDigital"][digit] for digit in divmod(number, 10))
        return units if number < 10 else f"{tens.strip('一')}十{units.strip('〇')}"
    series = _SHORT_SERIES.get(style, "")
    return series[number - 1] if number <= len(series) else None


class Numerals:
    """Draws numerals, and remembers whether one had to be given in plain digits."""

    def __init__(self, language: str | None) -> None:
        self._is_english = (language or "en").startswith("en")
        self.has_unknown = False

    def draw(self, number: int, style: str) -> str:
        drawn = numeral(number, style) if self._is_english or style not in _IN_WORDS else None
        self.has_unknown |= drawn is None
        return str(number) if drawn is None else drawn

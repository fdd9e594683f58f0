"""A number as a spreadsheet's format code shows it (ECMA-376 part 1, 18.8.31).

Excel takes the separators and the short date from the reader's system. Here they are `1,234.5` and ISO 8601.
"""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from locale import windows_locale
from typing import NamedTuple

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
}
_LONGEST_CODE = 255
_TOKEN = re.compile(r'"[^"]*"?|[\\_*].?|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|e+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|e+|am/pm|a/p|\[(?:h+|m+|s+)\]")
_PLACES = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_LAST_DAY = 2_958_465


class _Token(NamedTuple):
    code: str
    """In lower case. Empty for words that are shown as they are."""
    text: str


class _NumberLayout(NamedTuple):
    whole: tuple[_Token, ...]
    fraction: tuple[_Token, ...]
    """From the decimal point on."""
    exponent: tuple[_Token, ...]
    decimals: int
    scale: int
    """The power of ten that percent signs and trailing commas stand for."""
    is_grouped: bool
    has_places: bool
    slash: int | None


class _Section(NamedTuple):
    tokens: tuple[_Token, ...]
    condition: tuple[str, float] | None
    locale: str
    is_date: bool
    layout: _NumberLayout


@lru_cache(1024)
def _sections(code: str) -> list[_Section]:
    written: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST_CODE] or "General"):
        if token == ";":
            written.append([])
        else:
            written[-1].append(token)
    return [_section(tokens) for tokens in written]


@lru_cache(1024)
def _number_sections(code: str) -> list[_Section]:
    return [section for section in _sections(code)[:3] if all(token.code != "@" for token in section.tokens)]


def _section(written: list[str]) -> _Section:
    tokens, condition, locale = [], None, "en"
    for token in written:
        if found := _CONDITION.fullmatch(token):
            condition = found[1], float(found[2])
        elif token.startswith("[$"):
            currency, _, language = token[2:-1].partition("-")
            is_code = re.fullmatch(r"[0-9a-fA-F]+", language)
            locale = windows_locale.get(int(language, 16) & 0xFFFF, "en") if is_code else language or locale
            tokens.append(_Token("", currency))
        elif token[0] in '"\\':
            tokens.append(_Token("", token[1:].removesuffix('"') if token[0] == '"' else token[1:]))
        elif token[0] in "_*":  # padding
            tokens.append(_Token("", " " if token[0] == "_" or token == "* " else ""))
        elif token[0] != "[" or _DATE_PART.fullmatch(token.lower()):
            tokens.append(_Token(token.lower(), token))
    codes = {token.code for token in tokens}
    has_date_part = any(_DATE_PART.fullmatch(code) and code[0] != "e" for code in codes)
    is_date = has_date_part and codes.isdisjoint(("#", "general"))
    return _Section(tuple(tokens), condition, locale, is_date, _layout(tuple(tokens)))


def format_text(text: str, code: str) -> str:
    sections = _sections(code)
    section = sections[-1]
    if len(sections) < 4 and not any(token.code == "@" for token in section.tokens):
        return text
    # Once only, or a short code could repeat a long text hundreds of times.
    before, at, after = "".join("\0" if t.code == "@" else t.text for t in section.tokens).partition("\0")
    return before + (text if at else "") + after.replace("\0", "")


def format_number(value: float, code: str, is_1904: bool = False) -> str:
    if code == "General":
        return _general(value)
    section, is_signed = _chosen(_number_sections(code), value)
    if section is None:
        return _general(value)
    if section.is_date:
        return _date(value, section, is_1904) if 0 <= value <= _LAST_DAY - 1462 * is_1904 else _general(value)
    shown = " ".join(_number(abs(value), section.tokens, section.layout).split())
    return f"-{shown}" if is_signed and value < 0 and re.search("[1-9]", shown) else shown


def _chosen(sections: list[_Section], value: float) -> tuple[_Section | None, bool]:
    """The section for a value, and whether a minus sign must be added to what it shows."""
    if not any(section.condition for section in sections):
        index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
        return (sections[index] if sections else None), index == 0
    for index, section in enumerate(sections):
        sign, bound = section.condition or (("<", 0) if index == 1 and len(sections) > 2 else ("", 0))
        if not sign or _COMPARISONS[sign](value, bound):
            is_for_negatives = (sign == "<" and bound <= 0) or (sign in ("<=", "=") and bound < 0)
            return section, not is_for_negatives
    return None, True


def _general(value: float) -> str:
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    # However wide its column, Excel shows eleven characters of a fraction. Cents are kept here all the same.
    if abs(value) < 1e15 and (abs(value) >= 1e-4 or round(value, 9) == value):
        decimals = max(10 - len(str(int(abs(value)))), 2)
        return format(_rounded(Decimal(f"{value:.15g}"), decimals), "f").rstrip("0").rstrip(".")
    mantissa, _, exponent = f"{value:.5E}".partition("E")
    return f"{mantissa.rstrip('0').rstrip('.')}E{exponent}"


def _number(value: float, tokens: tuple[_Token, ...], layout: _NumberLayout) -> str:
    if not layout.has_places:
        return "".join(_general(value) if token.code == "general" else token.text for token in tokens)
    exact = Decimal(f"{value:.15g}").scaleb(layout.scale)
    if layout.slash is not None:
        return _fraction(exact, tokens, layout.slash)
    power = ""
    if layout.exponent:
        step = max(sum(token.code in _PLACES for token in layout.whole), 1)
        exponent = exact.adjusted() // step * step if exact else 0
        if _rounded(exact.scaleb(-exponent), layout.decimals) >= 10**step:
            exponent += step
        exact, mark = exact.scaleb(-exponent), layout.exponent[0].text
        sign = "-" if exponent < 0 else mark[1].strip("-")
        power = mark[0] + sign + _filled(str(abs(exponent)), layout.exponent[1:])
    whole, _, decimals = format(_rounded(exact, layout.decimals), "f").partition(".")
    shown, digits = _filled(whole.lstrip("0"), layout.whole, layout.is_grouped), iter(decimals.rstrip("0"))
    for token in layout.fraction:
        shown += next(digits, "0" if token.code == "0" else "") if token.code in _PLACES else token.text
    return shown + power


def _layout(tokens: tuple[_Token, ...]) -> _NumberLayout:
    codes = [token.code for token in tokens]
    end = next((index for index, code in enumerate(codes) if code in ("e+", "e-")), len(codes))
    point = codes.index(".") if "." in codes[:end] else end
    scale, is_grouped, commas = 2 * codes.count("%"), False, set()
    for index, code in enumerate(codes[:end]):
        if code == "," and index and (codes[index - 1] in _PLACES or index - 1 in commas):
            commas.add(index)
            if any(later in _PLACES for later in codes[index:point]):
                is_grouped = True
            elif not any(later in _PLACES for later in codes[max(index, point) : end] if index > point):
                scale -= 3
    whole, fraction = (
        tuple(tokens[index] for index in part if index not in commas)
        for part in (range(point), range(point, end))
    )
    slashes = (i for i in range(1, len(codes) - 1) if codes[i] == "/" and codes[i - 1] in _PLACES)
    slash = next((i for i in slashes if codes[i + 1] in ("#", "?", *"123456789")), None)
    decimals, has_places = sum(token.code in _PLACES for token in fraction), any(c in _PLACES for c in codes)
    return _NumberLayout(whole, fraction, tokens[end:], decimals, scale, is_grouped, has_places, slash)


def _rounded(value: Decimal, decimals: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)


@lru_cache(1024)
def _places(tokens: tuple[_Token, ...]) -> tuple[list[int], int, list[str]]:
    """Which tokens take a digit, how many digits there are at least, and each token's text."""
    places = [index for index, token in enumerate(tokens) if token.code in _PLACES]
    zeroes = next((len(places) - n for n, index in enumerate(places) if tokens[index].code == "0"), 0)
    return places, zeroes, [token.text for token in tokens]


def _filled(digits: str, tokens: tuple[_Token, ...], is_grouped: bool = False) -> str:
    """Puts digits in their places from the right. The leftmost place takes all that are left over."""
    places, zeroes, texts = _places(tokens)
    shown = [*texts]
    if not places:
        return "".join(shown) + digits
    drawn = list(digits.rjust(zeroes, "0"))
    if is_grouped:
        for index in range(len(drawn) - 4, -1, -3):
            drawn[index] += ","
    for index in reversed(places[1:]):
        shown[index] = drawn.pop() if drawn else ""
    shown[places[0]] = "".join(drawn)
    return "".join(shown)


def _fraction(value: Decimal, tokens: tuple[_Token, ...], slash: int) -> str:
    start, end = slash, slash + 1
    while start and tokens[start - 1].code in _PLACES:
        start -= 1
    while end < len(tokens) and tokens[end].code in (*_PLACES, *"123456789"):
        end += 1
    below = "".join(token.code for token in tokens[slash + 1 : end])[:9]
    if below.isdecimal():
        numerator, denominator = int(_rounded(value * int(below), 0)), int(below)
    else:
        numerator, denominator = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    before, after = "".join(t.text for t in tokens[:start]), "".join(t.text for t in tokens[end:])
    if any(token.code in _PLACES for token in tokens[:start]):
        whole, numerator = divmod(numerator, denominator)
        before = _filled(str(whole) if whole or not numerator else "", tokens[:start])
        if not numerator:
            return before + after
    return f"{before}{numerator}/{denominator}{after}"


def _date(value: float, section: _Section, is_1904: bool) -> str:
    codes = [token.code for token in section.tokens]
    decimals = min(codes.count("0"), 3) if "." in codes else 0
    seconds, part = divmod(round(value * 86400 * 10**decimals), 10**decimals)
    # Excel counts a 29 February 1900, so the days before it are one off.
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 if value >= 60 else 31)  # noqa: DTZ001
    moment, subsecond = epoch + timedelta(seconds=seconds), iter(f"{part:0{decimals}}")
    hour = (moment.hour % 12 or 12) if "am/pm" in codes or "a/p" in codes else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    parts = [index for index, code in enumerate(codes) if _DATE_PART.fullmatch(code)]
    shown = [next(subsecond, "0") if t.code == "0" and decimals else t.text for t in section.tokens]
    for position, index in enumerate(parts):
        code, letter = codes[index], codes[index].strip("[")[0]
        before = codes[parts[position - 1]] if position else ""
        after = codes[parts[position + 1]] if position + 1 < len(parts) else ""
        if code[0] == "[":
            shown[index] = f"{seconds // {'h': 3600, 'm': 60, 's': 1}[letter]:0{len(code) - 2}}"
        elif letter == "a":
            shown[index] = shown[index].split("/")[moment.hour >= 12]
        elif letter in "ye":
            shown[index] = f"{moment.year % 100:02}" if code in ("y", "yy") else str(moment.year)
        elif code in ("m", "mm") and ("h" in before or "s" in after):
            shown[index] = f"{moment.minute:0{len(code)}}"
        elif len(code) > 2 and letter in "dm":
            shown[index] = _name(code, moment.weekday() if letter == "d" else moment.month, section.locale)
        else:
            shown[index] = f"{numbers[letter]:0{min(len(code), 2)}}"
    return "".join(shown).strip()


@lru_cache(1024)
def _name(code: str, number: int, language: str) -> str:
    """Of a month or a day of the week."""
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale.parse(re.split("[-_,]", language)[0])
    except (ValueError, UnknownLocaleError):
        locale = Locale("en")
    names = (locale.days if code[0] == "d" else locale.months)["format"]
    name = str(names["abbreviated" if len(code) == 3 else "wide"][number])
    return name[0] if code == "mmmmm" else name

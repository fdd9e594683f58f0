"""A formula on one line, with its meaning kept: `(a+b)/2`, `10⁶`, `√(x+1)`.

It is read from MathML where a page has that, and else from the elements that MathJax or KaTeX draw it with.
"""

import re
import unicodedata
from collections.abc import Sequence

from recorder.language.normalise import normalise
from recorder.text.html.elements import Attributes, Element, child_elements, classes, descendants
from recorder.text.html.raised import SUBSCRIPTS, SUPERSCRIPTS, WHOLE_NUMBER

FORMULA_TAGS = frozenset(["math", "mjx-container", "span"])
_DEEPEST = 60
_MOST_NODES = 20_000
_CONTAINER_CLASSES = frozenset(["katex", "MathJax", "MathJax_CHTML", "MathJax_SVG"])
_TOKENS = frozenset(["mi", "mn", "mo", "mtext", "ms"])
_UNSEEN = frozenset("annotation annotation-xml mphantom none defs title speech surd".split())
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ffℎ]")
_SIMPLE = re.compile(r"(?:\d+(?:[.,]\d+)*|[^\W\d]|\S)[⁰¹²³⁴-⁹⁺⁻₀-₉′]*|[^\W\d]+")
_RELATIONS = frozenset("=<>≤≥≠≈≡→⇒")
_ACCENTS = dict(
    zip(
        "^ˆ~˜¯‾―ˉ˙¨→⃗", "\u0302\u0302\u0303\u0303\u0304\u0304\u0304\u0304\u0307\u0308\u20d7\u20d7", strict=True
    )
)
_TRANSLATION = re.compile(r"translate\([^,)]*, ?(-?[0-9]+)")
_DRAWN_CHARACTER = re.compile(r"mjx-c([0-9A-F]{2,5})")


def is_formula(tag: str, attributes: Attributes) -> bool:
    if tag in ("math", "mjx-container"):
        return True
    return tag == "span" and not _CONTAINER_CLASSES.isdisjoint(classes(attributes))


def formula_text(element: Element) -> str:
    """Empty if the element is not one formula after all, and is to be read as any other."""
    if any(isinstance(child, str) and child.strip() for child in element.children()):
        return ""
    inner = (node for node in descendants(element, _MOST_NODES) if not isinstance(node, str))
    mathml = [element] if element.tag == "math" else [node for node in inner if node.tag == "math"]
    if len(mathml) == 1 or element.tag == "mjx-container":
        text = _read(mathml[0] if mathml else element, 0)
    else:
        text = _katex(element, 0) if not mathml and "katex" in classes(element.attributes) else ""
    plain = _STYLED_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    return normalise(_INVISIBLE_OPERATORS.sub("", plain.replace("\u2061", " ")))


def _name(element: Element) -> str:
    """Its name in MathML, which MathJax keeps in a tag or an attribute."""
    return (element.attributes.get("data-mml-node") or element.tag.removeprefix("mjx-")).lower()


def _characters(element: Element) -> str:
    """A token's characters. MathJax may draw each as a shape, and give only its code."""
    nodes = [*descendants(element, None)]
    if written := "".join(node for node in nodes if isinstance(node, str)):
        return written
    codes = (
        _DRAWN_CHARACTER.search(f"{node.attributes.get('class')} mjx-c{node.attributes.get('data-c')}")
        for node in nodes
        if not isinstance(node, str)
    )
    return "".join(chr(int(code[1], 16)) for code in codes if code)


def _operands(element: Element) -> list[Element]:
    """The MathML children, from within the boxes that MathJax lays them out in."""
    found, stack = [], [*reversed(child_elements(element))]
    while stack:
        name = _name(child := stack.pop())
        if name in _UNSEEN and name != "none":
            continue
        is_box = (child.tag.startswith("mjx-") or child.tag in ("g", "svg")) and not (
            name.startswith("m") or name == "texatom"
        )
        if is_box:
            stack.extend(reversed(child_elements(child)))
        elif child.tag not in ("rect", "line", "path", "use", "mjx-mark"):
            found.append(child)
    return found


def _read(element: Element, depth: int) -> str:
    name = _name(element)
    if name in _UNSEEN:
        return ""
    if name in _TOKENS or depth > _DEEPEST:
        words = _characters(element)
        if name == "mo" and words.strip() in _RELATIONS:
            return f" {words.strip()} "
        return words if name == "mtext" else words.strip() or words[:1]
    operands = _operands(element)
    parts = [_read(operand, depth + 1) for operand in operands]
    if not element.tag.startswith("m") or element.tag.startswith("mjx-"):
        parts = _in_mathml_order(element, name, parts)
    match name, parts:
        case "mfrac", [above, below] if re.fullmatch(r"0\D*", element.attributes.get("linethickness") or ""):
            return f"{_grouped(above)} choose {_grouped(below)}"
        case "mfrac", [above, below]:
            return _fraction(above, below)
        case "msqrt", _:
            return _root(_joined(parts), "")
        case "mroot", [radicand, index]:
            return _root(radicand, index)
        case "mover", [base, accent] if accent.strip() in _ACCENTS:
            return _grouped(base) + _ACCENTS[accent.strip()]
        case "msup" | "mover", [base, above]:
            return _scripted(base, "", above)
        case "msub" | "munder", [base, below]:
            return _scripted(base, below, "")
        case "msubsup" | "munderover", [base, below, above]:
            return _scripted(base, below, above)
        case "mmultiscripts", [base, *scripts]:
            cut = next(
                (i for i, part in enumerate(operands[1:]) if _name(part) == "mprescripts"), len(scripts)
            )
            after, before = (
                _scripted("", "".join(side[::2]), "".join(side[1::2]))
                for side in (scripts[:cut], scripts[cut + 1 :])
            )
            return before + base + after
        case "mfenced", _:
            fences = {"open": "(", "close": ")", **element.attributes}
            return f"{fences['open'] or ''}{', '.join(parts)}{fences['close'] or ''}"
        case "mtable", _:
            return "; ".join(parts)
        case "mtr" | "mlabeledtr", _:
            return ", ".join(part for part in parts if part.strip()).replace(",  ", " ")
        case "semantics" | "maction", [shown, *_]:
            return shown
        case "mspace", _:
            return " "
        case "menclose", _ if "strike" in (element.attributes.get("notation") or ""):
            return f"cancel({_joined(parts)})"
        case _, []:
            return _characters(element) if not child_elements(element) else ""
    return _joined(parts)


def _in_mathml_order(element: Element, name: str, parts: list[str]) -> list[str]:
    """MathJax puts the parts in the order in which it draws them."""
    is_svg = element.tag == "g"
    if is_svg and name in ("msqrt", "mroot"):
        kept = [part for part in parts if part != "√"]  # version 3 draws the sign last, and version 4 not
        return kept if name == "msqrt" or parts[-1] == "√" else kept[::-1]
    if is_svg and name in ("msubsup", "munderover") and len(parts) == 3:
        return [
            parts[0],
            *sorted(parts[1:], key=lambda part: _height(_operands(element)[parts.index(part, 1)])),
        ]
    if is_svg:
        return parts
    if name in ("mroot", "mover"):
        return parts[::-1]
    if name == "msubsup" and len(parts) == 3:
        return [parts[0], parts[2], parts[1]]
    if name == "munderover" and len(parts) == 3 and _name(child_elements(element)[0]) == "over":
        return [parts[1], parts[2], parts[0]]
    if name == "munderover" and len(parts) == 3:
        return [parts[0], parts[2], parts[1]]
    return parts


def _height(shape: Element) -> float:
    """How far above the line a part of an SVG is drawn."""
    found = _TRANSLATION.search(shape.attributes.get("transform") or "")
    return float(found[1]) if found else 0


def _is_enclosed(words: str) -> bool:
    depth = 0
    for character in words[:-1]:
        depth += (character in "([{") - (character in ")]}")
        if depth <= 0:
            return False
    return words[-1:] in (")", "]", "}")


def _grouped(words: str) -> str:
    words = words.strip()
    return words if not words or _SIMPLE.fullmatch(words) or _is_enclosed(words) else f"({words})"


def _operand(words: str) -> str:
    """Like `_grouped`, where two letters would be taken for a product of which only one is meant."""
    words = words.strip()
    return f"({words})" if len(words) > 1 and words.isalpha() else _grouped(words)


def _fraction(above: str, below: str) -> str:
    return f"{_grouped(above)}/{_operand(below)}"


def _root(radicand: str, index: str) -> str:
    sign = {"": "√", "2": "√", "3": "∛", "4": "∜"}.get(index.strip()) or f"√[{index.strip()}]"
    return sign + _operand(radicand)


def _scripted(base: str, below: str, above: str) -> str:
    return _grouped(base) + _script(below, "_", SUBSCRIPTS) + _script(above, "^", SUPERSCRIPTS)


def _script(words: str, sign: str, characters: dict[int, int]) -> str:
    words = words.strip()
    if WHOLE_NUMBER.fullmatch(words):
        return words.translate(characters)
    if not words.strip("′″‴°∘*"):
        return words.replace("∘", "°")
    return sign + _operand(words.replace(" ", ""))


def _joined(parts: Sequence[str]) -> str:
    """Keeps apart what would run together: two and a half is not `21/2`, and half of x is not `1/2x`."""
    parts = [part for part in parts if part]
    joined = ""
    for index, part in enumerate(parts):
        following = parts[index + 1][0] if index + 1 < len(parts) else ""
        is_fraction = "/" in part[1:] and not _is_enclosed(part) and bool(re.fullmatch(r"\S+/\S+", part))
        is_open = re.search(r"[\^_√∛∜][^\W_]+\Z", part[-40:])
        if is_fraction and (following.isalnum() or following in ("(", "√", "/") or joined[-1:] in ("/", "÷")):
            part = f"({part})"
        elif is_fraction and joined[-1:].isalnum():
            part = f" {part}"
        elif is_open and following.isalnum():
            part += " "
        joined += part
    return joined


def _katex(element: Element, depth: int) -> str:
    """KaTeX's HTML alone. It stacks the parts of a fraction or a script from the bottom up."""
    if depth > _DEEPEST:
        return _characters(element)
    names = classes(element.attributes)
    if "mfrac" in names and len(stack := _stacked(element, depth)) == 2:
        return _fraction(stack[1], stack[0])
    if "sqrt" in names:
        *index, radicand = [_joined(_stacked(part, depth)) for part in child_elements(element)] or [""]
        return _root(radicand, "".join(index))
    if (
        {"accent", "katex-accent"} & {*names}
        and len(stack := _stacked(element, depth)) == 2
        and stack[1].strip() in _ACCENTS
    ):
        return _grouped(stack[0]) + _ACCENTS[stack[1].strip()]
    if "msupsub" in names:
        stack = _stacked(element, depth)
        has_lower = any("vlist-t2" in classes(part.attributes) for part in child_elements(element))
        return (
            _scripted("", "".join(stack[:1]), "".join(stack[1:]))
            if has_lower
            else _scripted("", "", "".join(stack))
        )
    parts = [child if isinstance(child, str) else _katex(child, depth + 1) for child in element.children()]
    words = _joined([part.replace("\u200b", "") for part in parts])
    return f" {words} " if words in _RELATIONS else words


def _stacked(element: Element, depth: int) -> list[str]:
    inner = (node for node in descendants(element, None) if not isinstance(node, str))
    stack = next((node for node in inner if "vlist" in classes(node.attributes)), None)
    layers = (_katex(layer, depth + 1) for layer in (child_elements(stack) if stack else ()))
    return [layer for layer in layers if layer.strip()]

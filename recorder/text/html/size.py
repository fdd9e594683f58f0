"""Refuses HTML whose tree would be too large. The parser cannot be stopped, so this is estimated first."""

import re
from collections import Counter

from recorder.model.errors import LimitError
from recorder.text.limits import MAX_CHARACTERS

MAX_ELEMENTS = 2_000_000
MAX_DEPTH = 5000
MAX_REPEATED_FORMATTING = 5_000_000

# Elements that are void or close themselves, and so cannot pile up when left open.
_NEVER_NEST = frozenset(
    "a area base body br col colgroup dd dt embed form head hr html img input li link meta option p param "
    "source tbody td tfoot th thead tr track wbr".split()
)
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+>")
_CODE = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)", re.S | re.I)
_FOREIGN = frozenset(["svg", "math"])
_FORMATTING = frozenset("b big code em font i s small strike strong tt u".split())
_OPENS_FORMATTING = re.compile(rf"<(?:{'|'.join(sorted(_FORMATTING))})[\s/>]", re.I)


def check_size(html: str) -> None:
    """Raises LimitError unless the HTML is fit to be parsed."""
    if len(html) > MAX_CHARACTERS:
        raise LimitError(f"the HTML is longer than {MAX_CHARACTERS:,} characters")
    tags = html.count("<")
    if tags - html.count("</") > MAX_ELEMENTS:
        raise LimitError(f"the HTML has more than {MAX_ELEMENTS:,} elements")
    if tags > MAX_DEPTH:
        _refuse_deep_nesting(html)
    if tags * sum(1 for _ in _OPENS_FORMATTING.finditer(html)) > MAX_REPEATED_FORMATTING:
        _refuse_repeated_formatting(html)


def _refuse_deep_nesting(html: str) -> None:
    """The parser takes quadratic time on depth."""
    stack: list[str] = []
    open_count: Counter[str] = Counter()
    for match in _TAG.finditer(_CODE.sub("", html)):
        name = match[2].lower()
        if name in _NEVER_NEST:
            continue
        if match[1]:
            while open_count[name]:
                open_count[closed := stack.pop()] -= 1
                if closed == name:
                    break
        elif not (match[0].endswith("/>") and (open_count["svg"] or open_count["math"] or name in _FOREIGN)):
            stack.append(name)
            open_count[name] += 1
            if len(stack) > MAX_DEPTH:
                raise LimitError(f"the HTML is nested more than {MAX_DEPTH:,} elements deep")


def _refuse_repeated_formatting(html: str) -> None:
    """The parser copies each unclosed <b>, <font> and the like into every later paragraph of its cell."""
    unclosed: list[tuple[str, str]] = []
    outside_tables: list[list[tuple[str, str]]] = []
    copies = 0
    for match in _TAG.finditer(_CODE.sub("", html)):
        is_end, name = bool(match[1]), match[2].lower()
        if name in _FORMATTING and is_end:
            if same_name := [tag for tag in unclosed if tag[0] == name]:
                unclosed.remove(same_name[-1])
        elif name in _FORMATTING:
            if unclosed.count((name, match[0])) < 3:  # the parser keeps no more of one kind
                unclosed.append((name, match[0]))
        elif name == "table" and not is_end:
            outside_tables.append(unclosed)
        elif name == "table" and outside_tables:
            unclosed = outside_tables.pop()
        elif name in ("td", "th") and outside_tables:
            unclosed = []
        copies += len(unclosed)
        if copies > MAX_REPEATED_FORMATTING:
            raise LimitError(f"the HTML repeats unclosed formatting over {MAX_REPEATED_FORMATTING:,} times")

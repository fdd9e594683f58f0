"""What markup declares some text to be: a quotation, a comment, an example, a notice or a title."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from recorder.model.text import Setting

_BY_TAG: dict[str, Setting] = {"blockquote": "quotation", "summary": "title", "legend": "title"}
_BY_ROLE: dict[str, Setting] = {
    "blockquote": "quotation",
    "comment": "comment",
    "doc-example": "example",
    "alert": "notice",
    "note": "notice",
    "doc-notice": "notice",
}
_BY_NAME: dict[Setting, re.Pattern[str]] = {
    "comment": re.compile(
        r"(?:^|\s)(?:user[-_])?(?:comment|kommentar|commentaire|comentario)|/Comment$", re.I
    ),
    "example": re.compile(r"(?:^|[\s_-])(?:example|beispiel|exemple|ejemplo)s?(?:$|[\s_-])", re.I),
    "notice": re.compile(
        r"(?:^|[\s_-])(?:notice|alert|warning|banner|callout|admonition|notification|withdrawn|deprecat\w+"
        r"|versionchanged|versionremoved)(?:$|[\s_-])",
        re.I,
    ),
}
_LONGEST_NOTICE = 1000
# Each block costs a step for every declaration around it.
_DEEPEST = 12


@dataclass(slots=True)
class Declared:
    """An element that declares a setting."""

    setting: Setting
    outer: "Declared | None"
    depth: int
    length: int = 0
    holds_page_title: bool = False

    def add(self, length: int, is_page_title: bool) -> None:
        declared: Declared | None = self
        while declared:
            declared.length += length
            declared.holds_page_title |= is_page_title
            declared = declared.outer


def declare(tag: str, attributes: Mapping[str, str | None], outer: Declared | None) -> Declared | None:
    """The innermost declaration that holds inside this element."""
    setting = _BY_ROLE.get(attributes.get("role") or "") or _BY_TAG.get(tag)
    for name in ("class", "id", "itemtype"):
        if not setting and (value := attributes.get(name)):
            setting = _by_name(value)
    is_new = setting and (outer is None or outer.depth < _DEEPEST)
    return Declared(setting, outer, outer.depth + 1 if outer else 1) if setting and is_new else outer


@lru_cache(4096)
def _by_name(names: str) -> Setting | None:
    return next((setting for setting, pattern in _BY_NAME.items() if pattern.search(names)), None)


def setting_of(declared: Declared | None) -> Setting | None:
    """Someone else's words stay theirs throughout. A wrapper of the whole page declares nothing."""
    settings = []
    while declared:
        is_too_long = declared.setting == "notice" and declared.length > _LONGEST_NOTICE
        if not declared.holds_page_title and not is_too_long:
            settings.append(declared.setting)
        declared = declared.outer
    foreign = [setting for setting in settings if setting in ("quotation", "comment", "example")]
    return foreign[-1] if foreign else next(iter(settings), None)

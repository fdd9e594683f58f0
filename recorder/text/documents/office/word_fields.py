"""The fields of a Word file. Each has a code, which is not drawn, and then its stored result, which is."""

import re
from dataclasses import dataclass

from recorder.text.documents.office.package import Element, attribute, whole_number
from recorder.text.documents.office.word_styles import is_on, properties_of, value_of

_PAGE_NUMBER = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.I)
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_DEEPEST = 100
_LONGEST_CODE = 2000


@dataclass
class _Field:
    code: str
    shows_result: bool


class OpenFields:
    """The fields that have begun and not yet ended, outermost first."""

    def __init__(self) -> None:
        self._fields: list[_Field] = []

    def begin(self, code: str = "", shows_result: bool = False) -> None:
        if len(self._fields) > _DEEPEST:
            raise ValueError("its fields are never closed")
        self._fields.append(_Field(code, shows_result))

    def add_code(self, code: str) -> None:
        for field in self._fields[-1:]:
            field.code = (field.code + code)[:_LONGEST_CODE]

    def begin_result(self) -> None:
        for field in self._fields[-1:]:
            field.shows_result = True

    def end(self) -> None:
        del self._fields[-1:]

    @property
    def is_in_code(self) -> bool:
        return not all(field.shows_result for field in self._fields)

    @property
    def is_page_number(self) -> bool:
        return any(_PAGE_NUMBER.match(field.code) for field in self._fields)

    @property
    def href(self) -> str | None:
        return next((link[1] for field in self._fields if (link := _HYPERLINK.match(field.code))), None)


def form_field_words(mark: Element) -> str:
    """What a check box or a drop-down list shows."""
    if (box := mark.find("{*}ffData/{*}checkBox")) is not None:
        state = properties_of(box)
        return "☒" if is_on(state, "checked" if "checked" in state else "default") else "☐"
    if (choices := mark.find("{*}ffData/{*}ddList")) is not None:
        chosen = whole_number(value_of(choices, "result") or value_of(choices, "default"), 0)
        return "".join(
            attribute(entry, "val") or "" for entry in choices.findall("{*}listEntry")[chosen : chosen + 1]
        )
    return ""

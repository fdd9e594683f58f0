"""What stands around some words and gives them their meaning."""

from typing import Literal

from recorder.model.base import Frozen

ContextKind = Literal[
    "notice",
    "heading",
    "label",
    "lead_in",
    "list_label",
    "caption",
    "row_group",
    "row_header",
    "column_header",
    "paragraph",
    "table_note",
    "footnote",
    "setting",
]


class ContextPart(Frozen):
    kind: ContextKind
    text: str
    """The page's words. For a `setting`, it is `quotation`, `comment` or `example`."""

    def __str__(self) -> str:
        return f"{named(self.kind).capitalize()}: {self.text}"


class ContextChange(Frozen):
    """A part that was edited, or that only one of two versions has."""

    kind: ContextKind
    old: str | None
    new: str | None

    def __str__(self) -> str:
        if self.old is None:
            return f'New {named(self.kind)}: "{self.new}"'
        if self.new is None:
            return f'The {named(self.kind)} "{self.old}" is gone'
        return f'The {named(self.kind)} "{self.old}" is now "{self.new}"'


def named(kind: ContextKind) -> str:
    return {"lead_in": "lead-in", "paragraph": "neighbouring sentence"}.get(kind, kind.replace("_", " "))

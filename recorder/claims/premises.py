"""The text that the judge reads: some statements, with their context. Pure."""

from collections.abc import Sequence

from recorder.claims.spellings import SpeltStatement

_ABOVE = ("notice", "heading", "label", "caption", "row_group", "lead_in")
_BELOW = ("footnote", "table_note")
# A model's time grows with its text. Neighbours are added while the text stays this short, in characters.
_ROOM_FOR_NEIGHBOURS = 350
_ROOM_FOR_NOTES = 1200


def premise(sources: Sequence[SpeltStatement]) -> str:
    """A line for each part, in the page's order. Headings and labels are always in it."""
    room = sum(len(source.text) for source in sources)
    own = {(id(source.statement.page), source.statement.number) for source in sources}
    lines, seen = list[str](), set[str]()
    for source in sources:
        statement, before, after = source.statement, list[str](), list[str]()
        for part in statement.context:
            distance = (part.unit or 0) - statement.number
            if (id(statement.page), part.unit) in own or part.text in seen:
                continue
            seen.add(part.text)
            if part.kind == "paragraph":
                limit = _ROOM_FOR_NEIGHBOURS if abs(distance) == 1 else 0
            elif part.kind in ("notice", *_BELOW):
                limit = _ROOM_FOR_NOTES
            elif part.kind in _ABOVE and part.text.rstrip(":： ") not in _opening(source):
                before.append(_ended(part.text, ":"))
                continue
            else:
                continue
            if room + len(part.text) <= limit:
                room += len(part.text)
                is_after = part.kind in _BELOW or (part.kind == "paragraph" and distance > 0)
                (after if is_after else before).append(_ended(part.text, "."))
        lines += [*before, _ended(source.text, "."), *after]
    return "\n".join(lines)


def _ended(line: str, mark: str) -> str:
    """A tokenizer reads a line break as a space, so a heading would run into its sentence."""
    return line + mark if line[-1:].isalnum() else line


def _opening(source: SpeltStatement) -> list[str]:
    """The labels that its spelling already begins with."""
    return [label.rstrip(":： ") for label in source.statement.own_labels]

"""The text of plain text, JSON, XML and CSV files."""

import re
from collections.abc import Iterator

from recorder.language.normalise import printable
from recorder.model.text import Block, BlockKind, Extracted, Locator
from recorder.text.documents.sheets import scan_cells, separators
from recorder.text.tables import cell_label
from recorder.text.writer import TextWriter

_NOWHERE = Locator()
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_SPACES = re.compile(r"[^\S\t]+")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]', re.S)
_ESCAPED_LETTERS = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


def _blocks(pieces: list[str], kind: BlockKind) -> Extracted:
    writer, blocks = TextWriter(), []
    for piece in pieces:
        writer.write_lines(piece)
        if span := writer.end_block():
            blocks.append(Block(start=span[0], end=span[1], kind=kind, locator=_NOWHERE))
    return Extracted(writer.text(), tuple(blocks))


def extract_plain(source: str) -> Extracted:
    return _blocks(_BLANK_LINE.split(source), "paragraph")


def extract_json(source: str) -> Extracted:
    """The file's own characters, one block for each object: its members are read together, as a row is."""
    source = _ESCAPED_LETTERS.sub(_unescape, source)
    cuts = [0]
    for token in _JSON_TOKEN.finditer(source):
        if token[0] == "{":
            cuts.append(token.start())
    return _blocks([source[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)], "line")


def _unescape(match: re.Match[str]) -> str:
    if match[0] == "\\\\":
        return match[0]
    return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", errors="replace")


def extract_csv(source: str) -> Extracted:
    """The file's own characters, separators included, with a block for each cell."""
    lines = (_SPACES.sub(" ", printable(line).strip(" ")) for line in source.splitlines())
    with_tabs = "\n".join(line for line in lines if line)
    text = with_tabs.replace("\t", " ")
    return Extracted(text, tuple(_csv_blocks(text, _filled_cells(with_tabs))))


def _filled_cells(text: str) -> Iterator[dict[int, tuple[int, int]]]:
    """For each row that is not blank, the spans of its cells that are not, by column number."""
    spans, column = {}, 1
    for start, end, _, next_row in scan_cells(text, separators(text)[0], 0, len(text)):
        if length := len(text[start:end].rstrip()):
            spans[column] = start, start + length
        column += 1
        if next_row is not None:
            if spans:
                yield spans
            spans, column = {}, 1


def _csv_blocks(text: str, rows: Iterator[dict[int, tuple[int, int]]]) -> Iterator[Block]:
    number, headers = 0, dict[int, str]()
    for spans in rows:
        if not number and len(spans) == 1:  # a title above the header
            ((start, end),) = spans.values()
            yield Block(start=start, end=end, locator=_NOWHERE)
            continue
        number += 1
        if number == 1:
            headers = {column: cell_label(text, *span) for column, span in spans.items()}
        row_header = cell_label(text, *spans[1]) if number > 1 and 1 in spans else None
        for column, (start, end) in spans.items():
            locator = Locator(
                table=1, row=number, column=column, row_header=row_header, column_header=headers.get(column)
            )
            yield Block(start=start, end=end, kind="cell", locator=locator)

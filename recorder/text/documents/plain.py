"""The text of plain text, JSON, XML and CSV files."""

import re

from recorder.language.normalise import printable
from recorder.model.text import Block, BlockKind, Extracted, Locator
from recorder.text.documents.sheets import separators
from recorder.text.tables import Cell, Table
from recorder.text.writer import TextWriter

_NOWHERE = Locator()
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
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
    text = "\n".join(
        filter(
            None,
            (" ".join(re.split("[^\\S\t]+", printable(line).strip(" "))) for line in source.splitlines()),
        )
    )
    separator = re.escape(separators(text)[0])
    field = re.compile(rf' ?(?:"((?:[^"]|"")*+)" ?|([^{separator}\n]*))({separator}|\n|\Z)')
    table, cells, spans = Table(), list[Cell | tuple[int, int]](), list[tuple[int, int]]()
    for match in field.finditer(text):
        start, end = match.span(1 if match[1] is not None else 2)
        spans.append((start, start + len(text[start:end].rstrip())))
        if match[3] not in ("\n", ""):
            continue
        filled = [span for span in spans if span[0] < span[1]]
        if len(filled) == 1 and not table.rows:  # a title above the header
            cells.append(filled[0])
        elif filled:
            row = table.add_row()
            for span in spans:
                cell = row.add_cell(row.number == 1, 1, 1)
                if span[0] < span[1]:
                    cell.add(*span)
                    cells.append(cell)
        spans = []
    text = text.replace("\t", " ")
    return Extracted(text, tuple(_csv_block(text, cell) for cell in cells))


def _csv_block(text: str, cell: Cell | tuple[int, int]) -> Block:
    if not isinstance(cell, Cell):
        return Block(start=cell[0], end=cell[1], locator=_NOWHERE)
    assert cell.span
    locator = Locator.model_validate(cell.locate(text) | {"table": 1})
    return Block(start=cell.span[0], end=cell.span[1], kind="cell", locator=locator)

"""The text of plain text, JSON, XML and CSV files."""

import csv
import io
import re

from recorder.model.text import Block, BlockKind, Extracted, Locator
from recorder.text.structure import Structure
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
    # The separator is the one that most lines hold most of, which a title row cannot sway.
    lines = [line for line in source[:20_000].splitlines()[:50] if line.strip()] or [""]
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    separator = max("\t;,|", key=lambda mark: sum(mark in line for line in bare))
    structure, has_header = Structure(), False
    structure.open("table", {}, True)
    try:
        for row in csv.reader(io.StringIO(source, newline=""), delimiter=separator):
            filled = sum(bool(value.strip()) for value in row)
            if not filled:
                continue
            if filled == 1 and not has_header:  # a title above the header
                structure.open("caption", {}, True)
                structure.write("".join(row))
                structure.close()
                continue
            structure.open("tr", {}, True)
            for value in row:
                structure.open("td" if has_header else "th", {}, True)
                structure.write(value)
                structure.close()
            structure.close()
            has_header = True
    except csv.Error:  # an unclosed quotation mark: the words are still there to be quoted
        return _blocks(source.splitlines(), "line")
    return Extracted(*structure.finish())

"""The text of plain text, JSON, XML and CSV files."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from recorder.language.normalise import printable
from recorder.model.text import Block, BlockKind, Extracted, Outline
from recorder.text.documents.sheets import scan_cells, separators
from recorder.text.limits import check_block_count, within_limits
from recorder.text.tables import cell_label
from recorder.text.writer import TextWriter, batches_of_lines

_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_ODD_SPACES = re.compile(r"[^\S\t]{2,}|[^\S\t ]")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|\{', re.S)
_ESCAPED_LETTERS = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})++")


def _cut_at(source: str, cuts: Iterable[int], kind: BlockKind) -> Extracted:
    """A block for each stretch between two cuts that is not blank."""
    writer = TextWriter()

    def blocks() -> Iterator[Block]:
        for start, end in pairwise(chain([0], cuts, [len(source)])):
            writer.write_lines(source[start:end])
            if span := writer.end_block():
                yield Block(*span, kind)

    outline = Outline(within_limits(blocks()))
    return Extracted(writer.text(), outline)


def extract_plain(source: str) -> Extracted:
    return _cut_at(source, (blank.start() for blank in _BLANK_LINE.finditer(source)), "paragraph")


def extract_json(source: str) -> Extracted:
    """The file's own characters, one block for each object: its members are read together, as a row is."""
    source = _ESCAPED_LETTERS.sub(_unescape, source)
    return _cut_at(
        source, (token.start() for token in _JSON_TOKEN.finditer(source) if token[0] == "{"), "line"
    )


def _unescape(match: re.Match[str]) -> str:
    if match[0] == "\\\\":
        return match[0]
    return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", errors="replace")


def extract_csv(source: str) -> Extracted:
    """The file's own characters, separators included, with a block for each cell."""
    with_tabs = "\n".join(filter(None, map(_tidied, batches_of_lines(source))))
    text = with_tabs.replace("\t", " ")
    return Extracted(text, Outline(within_limits(_csv_blocks(text, _filled_cells(with_tabs)))))


def _tidied(lines: list[str]) -> str:
    """Without blank lines and runs of spaces. Tabs stay, since they may be the separator."""
    tidied = (_ODD_SPACES.sub(" ", printable(line.splitlines()[0]).strip(" ")) for line in lines)
    return "\n".join(line for line in tidied if line)


def _filled_cells(text: str) -> Iterator[dict[int, tuple[int, int]]]:
    """For each row that is not blank, the spans of its cells that are not, by column number."""
    spans, column = {}, 1
    for start, end, _, next_row in scan_cells(text, separators(text)[0], 0, len(text)):
        if length := len(text[start:end].rstrip()):
            spans[column] = start, start + length
            check_block_count(len(spans))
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
            yield Block(start, end)
            continue
        number += 1
        if number == 1:
            headers = {column: cell_label(text, *span) for column, span in spans.items()}
        row_header = cell_label(text, *spans[1]) if number > 1 and 1 in spans else None
        for column, (start, end) in spans.items():
            header = headers.get(column)
            yield Block(
                start,
                end,
                "cell",
                table=1,
                row=number,
                column=column,
                row_header=row_header,
                column_header=header,
            )

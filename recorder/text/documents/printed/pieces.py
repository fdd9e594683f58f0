"""A page as its paragraphs and cells, in the order in which they are read."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, pairwise, takewhile
from statistics import median
from typing import Literal, NamedTuple

from recorder.text.documents.printed.columns import regions
from recorder.text.documents.printed.grids import (
    PrintedTable,
    ruled_grids,
    straight,
    tagged_grids,
    unruled_grid,
)
from recorder.text.documents.printed.lines import (
    GAP,
    LIST_MARK,
    RIGHT_TO_LEFT,
    Line,
    Row,
    channels,
    ends_sentence,
    in_reading_order,
    is_right_to_left,
    joined,
    rows_of,
    starts_in_lower_case,
    with_brackets_facing,
)
from recorder.text.documents.printed.lookalikes import LEADER
from recorder.text.documents.printed.words import DrawnRule, Word, upright_area, upright_rule
from recorder.text.geometry import Area

RAISED, STRUCK, HIDDEN = 1, 2, 4
WORD_END = "\0"
PagePart = Literal["body", "top", "bottom", "side", "apart"]
_MARGIN = 0.12
_LEAST_NUMBERED_LINES = 12
BREAKS_WORD = re.compile(r"[^\W\d]-\Z")


class CellPlace(NamedTuple):
    """Numbers count from 0, and tables from the top of the page."""

    table: int
    columns: int
    row: int
    column: int
    last_column: int
    is_header: bool
    shares_label: bool
    """The first cell of the row above reaches down into this row."""


class Piece(NamedTuple):
    """A paragraph or a cell, in plain values that the reader can send to the recorder."""

    words: str
    """Each with the space or line break before it, and WORD_END between them."""
    boxes: bytes
    """The left, top, right and bottom of each word, as an array of floats."""
    flags: bytes
    size: float
    bold: bool
    machine_read: bool
    place: PagePart = "body"
    """In the body, in a margin, or `apart` from the flow of the text, as a watermark is."""
    heading: int | None = None
    is_item: bool = False
    cell: CellPlace | None = None

    @property
    def text(self) -> str:
        return self.words.replace(WORD_END, "")

    def cut_after_first_word(self) -> tuple["Piece", "Piece"]:
        first, _, others = self.words.partition(WORD_END)
        box = len(self.boxes) // len(self.flags)
        return (
            self._replace(words=first, boxes=self.boxes[:box], flags=self.flags[:1]),
            self._replace(words=others, boxes=self.boxes[box:], flags=self.flags[1:]),
        )


def pieces_of(words: list[Word], rules: list[DrawnRule], page: Area) -> list[Piece]:
    layers = defaultdict(list)
    for word in words:
        layers[word.angle].append(word)
    pieces: list[Piece] = []
    apart: list[list[Word]] = []
    for number, (angle, layer) in enumerate(sorted(layers.items(), key=lambda pair: -len(pair[1]))):
        layer, hidden = _without_loose_hidden_words(layer)
        apart += [hidden] if hidden else []
        if number and (angle % 90 or sum(len(word.text) for word in layer) < 40):
            apart += [layer] if layer else []
        elif layer:
            turned = [upright_rule(rule, angle) for rule in rules]
            tables = len({piece.cell.table for piece in pieces if piece.cell})
            pieces += _Layer(layer, tables).pieces(turned, upright_area(page, angle))
    for layer in apart:
        paragraphs = _paragraphs([joined(row) for row in rows_of(layer)], right_to_left=False)
        pieces += [_piece(lines, False)._replace(place="apart") for lines in paragraphs]
    return pieces


def _without_loose_hidden_words(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """A hidden word keeps its place only where it leaves a gap in a line. Others would break up the text."""
    if not any(word.hidden for word in words):
        return words, []
    kept = [word for word in words if not word.hidden]
    loose: list[Word] = []
    for line in (line for row in rows_of(words) for line in row):
        shown = [word for word in line.words if not word.hidden]
        for is_hidden, group in groupby(_in_drawing_order(line.words), lambda word: word.hidden):
            if is_hidden:
                stretch = [*group]
                (kept if shown and all(_leaves_gap(word, shown) for word in stretch) else loose).extend(
                    stretch
                )
    return kept, loose


def _in_drawing_order(words: list[Word]) -> list[Word]:
    return sorted(words, key=lambda word: word.token)


def _leaves_gap(word: Word, shown: list[Word]) -> bool:
    overlap = max(min(word.right, other.right) - max(word.left, other.left) for other in shown)
    return word.size > shown[0].size / 2 and overlap < word.size / 4


class _Layer:
    """The words of a page that run in one direction."""

    def __init__(self, words: list[Word], tables_before: int) -> None:
        self._words, self._tables = words, tables_before
        self._right_to_left = is_right_to_left("".join([word.text for word in words]))
        self._grids: dict[Word, PrintedTable] = {}

    def pieces(self, rules: list[DrawnRule], page: Area) -> Iterator[Piece]:
        level, upright = straight(rules)
        self._take_out([*tagged_grids(self._words)], is_tagged=True)
        self._take_out([*ruled_grids(self._words, level, upright)], is_tagged=False)
        rows = rows_of(self._words) + [[Line([word])] for word in self._grids]
        rows.sort(key=lambda row: row[0].baseline)
        top = self._margin_rows(rows, page.top, page)
        bottom = len(rows) - self._margin_rows(rows[top:][::-1], page.bottom, page)
        body, numbers = _without_line_numbers(rows[top:bottom])
        for row in rows[:top]:
            yield _piece([joined(row)], self._right_to_left)._replace(place="top")
        for region in regions(body, self._right_to_left):
            yield from self._region(region, level)
        for row in rows[bottom:]:
            yield _piece([joined(row)], self._right_to_left)._replace(place="bottom")
        if numbers:
            yield _piece(numbers, False)._replace(place="side")

    def _take_out(self, grids: list[PrintedTable], is_tagged: bool) -> None:
        """Leaves one wide word in the place of each table, so that it is read in its column."""
        for grid in grids:
            if not is_tagged:
                _mirror(grid)
            taken = {*grid.words}
            first = min(grid.words, key=lambda word: word.baseline)
            left, right = min(word.left for word in taken), max(word.right for word in taken)
            self._grids[Word("table", first.box, left, right, first.baseline, first.size)] = grid
            self._words = [word for word in self._words if word not in taken]

    def _margin_rows(self, rows: list[Row], edge: float, page: Area) -> int:
        """How many of the first rows stand near that edge of the page, apart from the rest."""
        count = 0
        for number, row in enumerate(rows[:4], 1):
            line = row[0]
            is_number = len(row) == 1 and line.text.strip("-– ").isdecimal()
            margin = _MARGIN if number > 1 else 2 * _MARGIN if is_number else 1.3 * _MARGIN
            if abs(line.baseline - edge) > margin * page.height or line.words[0] in self._grids:
                break
            if number == len(rows):
                return count or int(number == 1)
            following = rows[number][0]
            step = abs(following.baseline - line.baseline)
            usual = abs(rows[number + 1][0].baseline - following.baseline) if number + 1 < len(rows) else 0
            is_apart = step > 1.7 * min(line.size, following.size) and step > min(1.2 * usual, 3 * line.size)
            is_like_body = count and not is_number and line.size >= following.size
            if is_like_body or _is_in_table(row, rows[number : number + 4]):
                break
            if is_apart:
                count = number
        return count

    def _region(self, rows: list[Row], level: list[Area]) -> Iterator[Piece]:
        lines: list[Line] = []
        number = 0
        ends = [n for n, row in enumerate(rows) if row[0].words[0] in self._grids] + [len(rows)]
        while number < len(rows):
            row, stop = rows[number], number + 1
            grid = self._grids.get(row[0].words[0])
            end = next(end for end in ends if end >= number)
            if len(row) > 1 and (found := unruled_grid(rows[:end], number, level)):
                grid, stop = found
                if grid:
                    _mirror(grid)
            if grid:
                yield from self._prose(lines)
                yield from self._cells(grid)
                lines = []
            else:
                lines += map(joined, rows[number:stop])
            number = stop
        yield from self._prose(lines)

    def _prose(self, lines: list[Line]) -> Iterator[Piece]:
        for paragraph in _paragraphs(lines, self._right_to_left):
            piece = _piece(paragraph, self._right_to_left)
            mark, _, rest = piece.text.partition(" ")
            yield piece._replace(is_item=bool(rest and LIST_MARK.fullmatch(mark)))

    def _cells(self, grid: PrintedTable) -> Iterator[Piece]:
        captions = len([*takewhile(lambda row: len(row) == 1 and row[0].column == 0, grid.rows[:-2])])
        for number, row in enumerate(grid.rows):
            if number < captions:
                yield from self._prose([joined(lines) for lines in rows_of(row[0].words)])
                continue
            at, shares_label = (self._tables, grid.columns, number), number in grid.spanned_rows
            for cell in row:
                is_header = all(word.tag and word.tag.is_header for word in cell.words)
                place = CellPlace(*at, cell.column, cell.last_column, is_header, shares_label)
                lines = [joined(row) for row in rows_of(cell.words)]
                yield _piece(lines, self._right_to_left)._replace(cell=place, heading=None)
        self._tables += 1


def _is_in_table(row: Row, nearby: list[Row]) -> bool:
    """Whether a row has the columns of those near it, as a table's repeated header has."""
    alike = [other for other in nearby if len(other) == len(row) > 1]
    if not alike or abs(alike[0][0].baseline - row[0].baseline) > 3.5 * row[0].size:
        return False
    gaps = channels([line for other in (row, *alike) for line in other], GAP * row[0].size)
    return len(gaps) == len(row) - 1 and any(len(line.words) < 5 for line in alike[0])


def _mirror(grid: PrintedTable) -> None:
    """Numbers the columns of a table in Arabic or Hebrew from the right."""
    if not is_right_to_left("".join([word.text for word in grid.words])):
        return
    grid.spanned_rows.clear()
    for row in grid.rows:
        row.reverse()
        for cell in row:
            cell.column, cell.last_column = (
                grid.columns - 1 - cell.last_column,
                grid.columns - 1 - cell.column,
            )


def _without_line_numbers(rows: list[Row]) -> tuple[list[Row], list[Line]]:
    """Transcripts and bills count their lines in the margin."""
    numbered = [row for row in rows if row[0].text.isdecimal() and len(row[0].text) < 5]
    counts = all(int(after[0].text) == int(before[0].text) + 1 for before, after in pairwise(numbered))
    if len(numbered) < _LEAST_NUMBERED_LINES or not counts:
        return rows, []
    wordy = sum(len(row) == 1 or (len(row) == 2 and len(row[1].words) > 3) for row in numbered)
    if 2 * wordy < len(numbered):
        return rows, []
    numbers = [row[0] for row in numbered]
    return [rest for row in rows if (rest := row[1:] if row[0] in numbers else row)], numbers


def _paragraphs(lines: list[Line], right_to_left: bool) -> Iterator[list[Line]]:
    if not lines:
        return
    steps = Counter(
        round((after.baseline - before.baseline) / after.size, 1)
        for before, after in pairwise(lines)
        if starts_in_lower_case(after)
    )
    leading = min(steps.most_common(1)[0][0], 2.6) if steps else 1.4
    column = min(line.left for line in lines), max(line.right for line in lines)
    paragraph = [lines[0]]
    for line in lines[1:]:
        if _starts_paragraph(paragraph, line, max(leading, 1.1), column, right_to_left):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _starts_paragraph(
    paragraph: list[Line], line: Line, leading: float, column: tuple[float, float], right_to_left: bool
) -> bool:
    last, first_word = paragraph[-1], line.words[-1 if right_to_left else 0]
    step = (line.baseline - last.baseline) / max(line.size, last.size)
    tolerance = 0.3 if first_word.machine_read else 0.08
    is_resized = abs(line.size - last.size) > tolerance * line.size
    if step > 1.25 * leading or (is_resized and _sizes(line).isdisjoint(_sizes(last))):
        return True
    if _heading_level(line) != _heading_level(last) or first_word.machine_read != last.words[0].machine_read:
        return True
    if LEADER.search(last.text):
        return True
    if starts_in_lower_case(line) or BREAKS_WORD.search(last.text[-2:]):
        return False
    room = last.left - column[0] if right_to_left else column[1] - last.right
    is_short = room > first_word.right - first_word.left + 2 * line.size
    is_ended = ends_sentence(last.words[0].text if right_to_left else last.text)
    if line.bold != last.bold and (is_short or is_ended):
        return True
    if len(line.words) > 1 and LIST_MARK.fullmatch(first_word.text):
        in_list = LIST_MARK.fullmatch(paragraph[0].words[-1 if right_to_left else 0].text)
        return bool(is_short or is_ended or in_list or last.text[-1] in ";," or len(first_word.text) == 1)
    is_indented = (last.right - line.right if right_to_left else line.left - last.left) > 0.7 * line.size
    return is_ended and (is_short or first_word.raised or (is_indented and len(paragraph) > 1))


def _sizes(line: Line) -> set[float]:
    return {word.size for word in line.words if word.text[0].isalpha() and not word.raised}


def _heading_level(line: Line) -> int | None:
    tag = line.words[-1].tag
    return tag.heading if tag else None


def _piece(lines: list[Line], right_to_left: bool) -> Piece:
    """`right_to_left` is the direction of the page, which a paragraph in another script does not share."""
    text = "".join([line.text for line in lines])
    right_to_left = is_right_to_left(text) or (right_to_left and not any(map(str.isalpha, text)))
    words, ordered = list[str](), list[Word]()
    for line in lines:
        spaces, in_order = in_reading_order(line, right_to_left)
        spaces[0] = "\n" if words else ""
        if not words and in_order[1:] and in_order[0].raised and not in_order[1].raised:
            spaces[1] = " "  # a footnote's own mark is no part of its first word
        words += [space + word.text for space, word in zip(spaces, in_order, strict=True)]
        ordered += in_order
    flags = [RAISED * word.raised + STRUCK * word.struck + HIDDEN * word.hidden for word in ordered]
    boxes = array("f", chain.from_iterable([word.box for word in ordered]))
    if RIGHT_TO_LEFT.search(text):
        words = with_brackets_facing(words)
    machine_read = any(word.machine_read for word in ordered)
    bold = all(line.bold for line in lines)
    size = median(line.size for line in lines)
    packed = WORD_END.join(words), boxes.tobytes(), bytes(flags)
    return Piece(*packed, round(size, 1), bold, machine_read, heading=_heading_level(lines[0]))

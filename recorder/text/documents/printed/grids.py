"""Finds tables: by the tags of a tagged PDF, by drawn lines, or by blank paper between columns."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from recorder.text.documents.printed.lines import (
    GAP,
    Line,
    Row,
    channels,
    joined,
    rows_of,
    starts_in_lower_case,
)
from recorder.text.documents.printed.lookalikes import is_no_table
from recorder.text.documents.printed.words import DrawnRule, Word
from recorder.text.geometry import Area

# A cell longer than this is a page laid out with a table.
_LONGEST_CELL = 300
_TOUCHING = 2.5
_MOST_RULES = 400
_NUMBERING = re.compile(r"\(?\d{1,3}(?:\.\d{1,2})*[.)]?|\(?\w[.)]|\W")
_AMOUNT = re.compile(r"\W{0,3}(?:\w{1,3} )?\d[\d\W]*(?:\w{1,8}\W?)?")


@dataclass
class PrintedCell:
    column: int
    last_column: int
    words: list[Word] = field(default_factory=list)


@dataclass
class PrintedTable:
    rows: list[list[PrintedCell]]
    columns: int
    spanned_rows: set[int] = field(default_factory=set)
    """Those that the first cell of a row above reaches into."""

    @property
    def words(self) -> list[Word]:
        return [word for row in self.rows for cell in row for word in cell.words]

    @property
    def is_table(self) -> bool:
        longest = max((len(cell.words) for row in self.rows for cell in row), default=0)
        return len(self.rows) > 1 and any(len(row) > 1 for row in self.rows) and longest <= _LONGEST_CELL


def tagged_grids(words: list[Word]) -> Iterator[PrintedTable]:
    tables: dict[int, dict[int, dict[int, PrintedCell]]] = defaultdict(lambda: defaultdict(dict))
    for word in words:
        if word.tag and word.tag.cell:
            table, row, column = word.tag.cell
            tables[table][row].setdefault(column, PrintedCell(column, column)).words.append(word)
    for rows in tables.values():
        cells = [[row[column] for column in sorted(row)] for _, row in sorted(rows.items())]
        grid = PrintedTable(cells, 1 + max(row[-1].column for row in cells))
        if grid.is_table:
            yield grid


def straight(rules: list[DrawnRule]) -> tuple[list[Area], list[Area]]:
    """The level and the upright rules, with those that continue each other made one."""
    level = _merged((rule.y0, rule.x0, rule.x1) for rule in rules if abs(rule.y1 - rule.y0) < 1)
    upright = _merged(
        (rule.x0, min(rule.y0, rule.y1), max(rule.y0, rule.y1)) for rule in rules if rule.x1 - rule.x0 < 1
    )
    return [Area(a, y, b, y) for y, a, b in level], [Area(x, a, x, b) for x, a, b in upright]


def _merged(stretches: Iterable[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    tracks: list[tuple[float, list[tuple[float, float]]]] = []
    for place, start, end in sorted(stretches):
        if not tracks or place - tracks[-1][0] > _TOUCHING:
            tracks.append((place, []))
        tracks[-1][1].append((start, end))
    merged: list[tuple[float, float, float]] = []
    for place, parts in tracks:
        for start, end in sorted(parts):
            if merged and merged[-1][0] == place and start <= merged[-1][2] + _TOUCHING:
                merged[-1] = place, merged[-1][1], max(end, merged[-1][2])
            else:
                merged.append((place, start, end))
    return [stretch for stretch in merged if stretch[2] - stretch[1] > 6]


def ruled_grids(words: list[Word], level: list[Area], upright: list[Area]) -> Iterator[PrintedTable]:
    """The tables that have lines between their columns."""
    if len(level) > _MOST_RULES or len(upright) > _MOST_RULES:
        return
    for across, down in sorted(_networks(level, upright), key=lambda network: _extent(*network).height):
        area = _extent(across, down)
        inner = [rule for rule in down if area.left + 5 < rule.left < area.right - 5]
        if len(across) < 2 or not inner:
            continue
        across = _rules_above(area, level, words) + across
        area = _extent(across, down)
        borders = sorted({rule.left for rule in inner})
        uncut = rows_of(word for word in words if _holds(area, word))
        inner += _implied_rules(uncut, borders, across, inner, area)
        rows = [_cut_by_rules(row, inner) for row in uncut]
        if sum(len(row) > 1 for row in rows) > 1 and (grid := _grid(rows, borders, across, inner)).is_table:
            words = [word for word in words if not _holds(area, word)]
            yield grid


def _rules_above(area: Area, level: list[Area], words: list[Word]) -> list[Area]:
    """Those of a table's first rows, if these have lines only above and below them."""
    found, top = [], area.top
    for rule in sorted(level, key=lambda rule: -rule.top):
        is_as_wide = max(abs(rule.left - area.left), abs(rule.right - area.right)) <= _TOUCHING
        if rule.top >= top - _TOUCHING or not is_as_wide:
            continue
        between = rows_of(word for word in words if _holds(area._replace(top=rule.top, bottom=top), word))
        if not 0 < len(between) <= 3 or len(between[0]) < 2 or top - rule.top > 5 * between[0][0].size:
            break
        found.append(rule)
        top = rule.top
    return found


def _implied_rules(
    rows: list[Row], borders: list[float], across: list[Area], down: list[Area], area: Area
) -> list[Area]:
    """A row may lack the lines between its columns, and still have words in several and none across two."""
    heights = sorted(rule.top for rule in across)

    def surroundings(row: Row) -> tuple[int, list[float]]:
        return bisect(heights, row[0].baseline - row[0].size / 3), _crossing(down, row[0])

    implied = []
    for (_, drawn), group in groupby(rows, surroundings):
        if len(drawn) == len(borders):
            continue
        own = [*group]
        top, bottom = own[0][0].baseline - own[0][0].size / 2, own[-1][0].baseline
        for left, right in pairwise([area.left, *drawn, area.right]):
            lacking = [x for x in borders if left < x < right]
            inside = [[line for line in row if line.right > left and line.left < right] for row in own]
            is_crossed = any(line.left < x < line.right for row in inside for line in row for x in lacking)
            if not is_crossed and any(len(row) > 1 for row in inside):
                implied += [Area(x, top, x, bottom) for x in lacking]
    return implied


def _holds(area: Area, word: Word) -> bool:
    return area.top < word.baseline - word.size / 3 < area.bottom and area.left < word.left + 1 < area.right


def _extent(across: list[Area], down: list[Area]) -> Area:
    lefts, tops, rights, bottoms = zip(*across, *down, strict=True)
    return Area(min(lefts), min(tops), max(rights), max(bottoms))


def _networks(level: list[Area], upright: list[Area]) -> list[tuple[list[Area], list[Area]]]:
    """The sets of rules that touch each other."""
    networks: list[tuple[set[Area], list[Area]]] = []
    for rule in upright:
        across = {
            other
            for other in level
            if rule.top - _TOUCHING <= other.top <= rule.bottom + _TOUCHING
            and other.left - _TOUCHING <= rule.left <= other.right + _TOUCHING
        }
        touched = [network for network in networks if network[0] & across]
        networks = [network for network in networks if not network[0] & across]
        down = [rule, *(other for network in touched for other in network[1])]
        networks.append((across.union(*(network[0] for network in touched)), down))
    return [(sorted(across), down) for across, down in networks if across]


def _crossing(rules: list[Area], line: Line) -> list[float]:
    return sorted({rule.left for rule in rules if rule.top < line.baseline - line.size / 3 < rule.bottom})


def _cut_by_rules(row: Row, rules: list[Area]) -> Row:
    borders, parts = _crossing(rules, row[0]), defaultdict(list)
    for word in joined(row).words:
        parts[bisect(borders, (word.left + word.right) / 2)].append(word)
    return [Line(words) for words in parts.values()]


def unruled_grid(rows: list[Row], start: int, level: list[Area]) -> tuple[PrintedTable | None, int] | None:
    """The table that begins at a row, if one does, and the row after it. A look-alike has no grid."""
    size, stop, lines = rows[start][0].size, start, list[Line]()
    for number in range(start, len(rows)):
        row, above = rows[number], rows[max(number - 1, start)]
        step = row[0].baseline - above[0].baseline
        if step > 4 * size or (len(row) == 1 and (number - stop > 5 or row[0].size > 1.15 * size)):
            break
        gaps = channels([*lines, *row], GAP * size)
        if lines and (not gaps or (len(row) == 1 and len(gaps) < len(channels(lines, GAP * size)))):
            break
        if len(row) > 1 or (stop == number and step < 1.45 * size and _is_rest_of_cell(row[0], rows[start])):
            stop = number + 1
        lines = _outline([*lines, *row])
    several = [row for row in rows[start:stop] if len(row) > 1]
    is_list = all(len(row) == 2 and _NUMBERING.fullmatch(row[0].text) for row in several)
    if len(several) < 2 or (is_list and any(len(row[1].words) > 3 for row in several)):
        return None
    # Headers may span columns, so the columns are those of the fullest rows.
    usual = max(Counter(map(len, several)).items(), key=lambda pair: (pair[1] * pair[0], pair[0]))[0]
    gaps = channels((line for row in several if len(row) >= usual for line in row), GAP * size)
    if not gaps or (len(several) < 3 and max(right - left for left, right in gaps) < 1.5 * size):
        return None
    left, right = min(row[0].left for row in several), max(row[-1].right for row in several)
    across = [rule for rule in level if min(rule.right, right) - max(rule.left, left) > 0.7 * (right - left)]
    top, bottom = rows[start][0].baseline - 2 * size, rows[stop - 1][0].baseline + size
    if is_no_table(several, has_rules=sum(top < rule.top < bottom for rule in across) > 1):
        return None, stop
    grid = _grid(rows[start:stop], [(left + right) / 2 for left, right in gaps], across, [])
    return (grid, stop) if grid.is_table else None


def _outline(lines: list[Line]) -> list[Line]:
    """Without the lines that another one spans, which change no channel."""
    kept: list[Line] = []
    for line in sorted(lines, key=lambda line: (line.left, -line.right)):
        if not kept or line.right > kept[-1].right:
            kept.append(line)
    return kept


def _is_rest_of_cell(line: Line, first_row: Row) -> bool:
    return starts_in_lower_case(line) or line.left > first_row[0].right


def _grid(rows: list[Row], borders: list[float], across: list[Area], down: list[Area]) -> PrintedTable:
    def columns(line: Line) -> tuple[int, int]:
        middle = (line.left + line.right) / 2
        if down:
            own = _crossing(down, line)
            after = bisect(own, middle)
            last = borders.index(own[after]) if after < len(own) else len(borders)
            return borders.index(own[after - 1]) + 1 if after else 0, last
        first, last = bisect(borders, line.left + line.size), bisect(borders, line.right - line.size)
        return (first, last) if first < last else (bisect(borders, middle),) * 2

    placed = [[(*columns(line), line) for line in row] for row in rows]
    grid = PrintedTable([], len(borders) + 1)
    labelled: dict[int, PrintedCell] = {}
    table: list[dict[int, PrintedCell]] = []
    for start, stop in pairwise([0, *_row_starts(placed, across), len(rows)]):
        cells: dict[int, PrintedCell] = {}
        table.append(cells)
        if start and down and _skips_first_column(across, rows[start - 1][0], rows[start][0], borders[0]):
            grid.spanned_rows.add(len(table) - 1)
        else:
            labelled = cells
        for first, last, line in (place for row in placed[start:stop] for place in row):
            (cells if first else labelled).setdefault(first, PrintedCell(first, last)).words += line.words
    grid.rows = [[cells[column] for column in sorted(cells)] for cells in table]
    return grid


def _skips_first_column(across: list[Area], above: Line, below: Line, border: float) -> bool:
    between = [rule for rule in across if above.baseline - above.size / 3 < rule.top < below.baseline]
    return bool(between) and all(rule.left > border - 2 * _TOUCHING for rule in between)


_Placed = list[tuple[int, int, Line]]


def _row_starts(rows: list[_Placed], across: list[Area]) -> list[int]:
    """The lines of text, after the first, with which a row of the table begins."""
    heights = sorted(rule.top for rule in across)
    baselines = [row[0][2].baseline for row in rows]
    size = median(row[0][2].size for row in rows)
    bands = [bisect(heights, baseline - size / 3) for baseline in baselines]
    ruled = [n for n in range(1, len(rows)) if bands[n] != bands[n - 1]]
    steps = [after - before for before, after in pairwise(baselines)]
    by_column = sorted((column, line.baseline) for row in rows for column, _, line in row)
    within_columns = (below[1] - above[1] for above, below in pairwise(by_column) if above[0] == below[0])
    leading = min((step for step in within_columns if step > 0.95 * size), default=size)
    starts = [n for n in range(1, min(len(rows), 6)) if _is_below_span(rows[n], rows[n - 1])]
    for start, stop in pairwise([0, *ruled, len(rows)]):
        starts.append(start)
        if len(ruled) > 1 and not _are_records(rows[start:stop]):
            continue
        if start == 0 and ruled and stop <= 3 and not _are_records(rows[:stop]):
            continue
        spaced = [n for n in range(start + 1, stop) if steps[n - 1] > leading + 0.12 * size]
        for first, end in pairwise([start, *spaced, stop]):
            starts.append(first)
            if len(spaced) < 2 or _stacks_amounts(rows[first:end]):
                starts += [n for n in range(first + 1, end) if _begins_row(rows[n], rows[n - 1], size)]
    return sorted({*starts} - {0})


def _is_below_span(row: _Placed, above: _Placed) -> bool:
    return any(
        sum(first <= column <= last for column, _, _ in row) > 1 for first, last, _ in above if first < last
    )


def _are_records(rows: list[_Placed]) -> bool:
    """Whether several lines each have a label and an amount, so that they cannot be one row."""
    first_column = min(row[0][0] for row in rows)
    return (
        sum(
            row[0][0] == first_column
            and not starts_in_lower_case(row[0][2])
            and any(_AMOUNT.fullmatch(line.text) for _, _, line in row[1:])
            for row in rows
        )
        > 1
    )


def _stacks_amounts(rows: list[_Placed]) -> bool:
    amounts = [column for row in rows for column, _, line in row if column and _AMOUNT.fullmatch(line.text)]
    return len(amounts) > len({*amounts})


def _begins_row(row: _Placed, above: _Placed, size: float) -> bool:
    if row[0][2].baseline - above[0][2].baseline < 0.9 * size:
        return False
    amounts = {column for column, _, line in above if _AMOUNT.fullmatch(line.text)}
    if any(column in amounts and _AMOUNT.fullmatch(line.text) for column, _, line in row):
        return True
    if starts_in_lower_case(row[0][2]):
        return len(row) > 1 and starts_in_lower_case(above[0][2]) and len(row) >= len(above) > 1
    return row[0][0] == 0 or len(row) > 1

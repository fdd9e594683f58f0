"""Cuts a page into the regions that are read one after another: columns, and what is above and below."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from statistics import median

from recorder.text.documents.printed.lines import (
    GAP,
    Line,
    Row,
    channels,
    ends_sentence,
    joined,
    starts_in_lower_case,
)

_LEAST_LINES = 3
_DEEPEST = 30


def regions(rows: list[Row], right_to_left: bool, depth: int = 0) -> Iterator[list[Row]]:
    """Only running text is cut into columns. A table stays whole, to be read across."""
    found = _gutter(rows) if depth < _DEEPEST else None
    if found is None:
        if rows:
            yield rows
        return
    start, stop, x = found
    start, stop = _trimmed(rows, start, stop, lambda line: (line.left < x) != right_to_left)
    left = [kept for row in rows[start:stop] if (kept := [line for line in row if line.left < x])]
    right = [kept for row in rows[start:stop] if (kept := [line for line in row if line.left >= x])]
    sides = (right, left) if right_to_left else (left, right)
    for part in (rows[:start], *sides, rows[stop:]):
        yield from regions(part, right_to_left, depth + 1)


def _trimmed(rows: list[Row], start: int, stop: int, is_first: Callable[[Line], bool]) -> tuple[int, int]:
    """Without short lines above and below the columns that only happen to keep clear of the gutter."""

    def follows_gap(number: int) -> bool:
        line = rows[number][0]
        return line.baseline - rows[number - 1][0].baseline > 1.7 * line.size

    first, second = (
        [n for n in range(start, stop) if side in map(is_first, rows[n])] for side in (True, False)
    )
    start = max(
        (n for n in range(start + 1, first[0] + 1) if follows_gap(n) and n < second[-1]), default=start
    )
    gap = next((n for n in range(second[-1] + 1, stop) if follows_gap(n)), None)
    if gap is None or starts_in_lower_case(rows[gap][0]):
        return start, stop

    def runs_on(number: int) -> bool:
        return any(
            is_first(line) and _is_long(line) and not ends_sentence(line.text) for line in rows[number]
        )

    are_balanced = gap - second[-1] <= 4
    return start, gap if runs_on(gap - 1) or (are_balanced and not runs_on(stop - 1)) else stop


def _gutter(rows: list[Row]) -> tuple[int, int, float] | None:
    """The tallest gutter between columns: its first row, the row after its last, and its x."""
    lines = [line for row in rows for line in row]
    if sum(map(_is_long, lines)) < _LEAST_LINES:
        return None
    size = median(line.size for line in lines)
    edges = Counter(round(x) for line in lines for x in (line.left - size / 3, line.right + size / 3))
    leftmost, rightmost = min(line.right for line in lines), max(line.left for line in lines)
    stretches: set[tuple[int, int]] = set()
    for x, count in edges.most_common(60):
        if count >= 2 and leftmost < x < rightmost:
            stretches.update(_clear_stretches(rows, x, size))
    for start, stop in sorted(stretches, key=lambda stretch: (stretch[0] - stretch[1], stretch))[:40]:
        if (middle := _between_columns(rows[start:stop], size)) is not None:
            return start, stop, middle
    return None


def _is_long(line: Line) -> bool:
    return line.right - line.left > 7 * line.size and (len(line.words) > 2 or not line.text.isascii())


def _clear_stretches(rows: list[Row], x: float, size: float) -> Iterator[tuple[int, int]]:
    """The stretches of rows that do not cross x, and those between the wide blank bands within them."""
    is_clear = [not any(line.left < x < line.right for line in row) for row in rows]
    for clear, group in groupby(range(len(rows)), is_clear.__getitem__):
        numbers = [*group]
        if not clear or len(numbers) < 2:
            continue
        breaks = [n for n in numbers[1:] if rows[n][0].baseline - rows[n - 1][0].baseline > 2.6 * size]
        bands = [*pairwise([numbers[0], *breaks, numbers[-1] + 1])]
        two_sided = [
            (start, stop)
            for start, stop in bands
            if sum(row[0].left < x for row in rows[start:stop]) >= 2
            and sum(row[-1].left > x for row in rows[start:stop]) >= 2
        ]
        if two_sided:
            start, stop = two_sided[0][0], two_sided[-1][1]
            # A column may go on below the end of its neighbour, and have a heading of its own above.
            for _, end in (band for band in bands if band[0] >= stop):
                if len({line.left < x for row in rows[stop:end] for line in row}) > 1:
                    break
                stop = end
            yield start, stop
            yield from two_sided


def _between_columns(rows: list[Row], size: float) -> float | None:
    gaps = channels((line for row in rows for line in row), GAP * size)
    middles = [(left + right) / 2 for left, right in gaps]
    strips: list[list[Line]] = [[] for _ in range(len(middles) + 1)]
    for row in rows:
        for number, lines in groupby(row, lambda line: bisect(middles, line.left)):
            strips[number].append(joined(lines))
    for middle, (left, right) in zip(middles, pairwise(strips), strict=True):
        if _are_columns(left, right, is_last_pair=len(strips) == 2):
            return middle
    return None


def _are_columns(left: list[Line], right: list[Line], is_last_pair: bool) -> bool:
    flows = _is_running_text(left), _is_running_text(right)
    if not any(flows) or min(len(left), len(right)) < 2:
        return False
    text, other = (left, right) if flows[0] else (right, left)
    starts = _paragraph_starts(text)
    # The cells of a table's row start together, and paragraphs in columns do so only by chance.
    own = _paragraph_starts(other)
    shared = [line for line in own if any(_is_level(line, start) for start in starts)]
    if all(flows):
        return len(shared) < 3 or len(shared) < 0.8 * max(len(own), len(starts))
    if len(shared) >= 2 and len(shared) >= 0.6 * len(starts):
        return False
    if _is_margin_note(other, text):
        return True
    is_wide = _width(other) > 0.6 * _width(text)
    beside = sum(any(_is_level(line, start) for start in starts) for line in other)
    is_independent = len(text) >= 4 * len(starts) and beside < 0.4 * len(other)
    return is_independent and (is_wide or (not is_last_pair and len(text) >= 15 and len(other) >= 4))


def _is_margin_note(lines: list[Line], text: list[Line]) -> bool:
    """Smaller print beside running text, on lines of its own. A table's cells share their size or lines."""
    apart = [line for line in lines if not any(abs(line.baseline - other.baseline) < 0.5 for other in text)]
    is_smaller = median(line.size for line in lines) < 0.95 * median(line.size for line in text)
    return is_smaller and len(apart) >= max(3, len(lines) / 2) and len(text) >= 2 * len(lines)


def _is_level(one: Line, other: Line) -> bool:
    return abs(one.baseline - other.baseline) < 0.3 * one.size


def _width(lines: list[Line]) -> float:
    return max(line.right for line in lines) - min(line.left for line in lines)


def _paragraph_starts(lines: list[Line]) -> list[Line]:
    steps = [after.baseline - before.baseline for before, after in pairwise(lines)]
    leading = min(sorted(steps)[len(steps) // 4], 1.7 * lines[0].size)
    return [lines[0], *(line for line, step in zip(lines[1:], steps, strict=True) if step > 1.15 * leading)]


def _is_running_text(lines: list[Line]) -> bool:
    """Whether sentences run on from line to line."""
    if len(lines) < 2 or 2 * sum(map(_is_long, lines)) < len(lines):
        return False
    width = _width(lines)
    has_case = 2 * sum(line.text.lower() != line.text.upper() for line in lines) > len(lines)
    running = sum(
        before.right - before.left > (0.65 if has_case else 0.75) * width
        and after.baseline - before.baseline < 2.5 * after.size
        and not ends_sentence(before.text)
        and (starts_in_lower_case(after) or not has_case)
        for before, after in pairwise(lines)
    )
    return running >= (0.3 if has_case else 0.5) * (len(lines) - 1)

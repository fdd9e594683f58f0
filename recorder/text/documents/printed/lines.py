"""Words gathered into lines, and the order in which a line is read."""

import re
from collections.abc import Iterable
from itertools import groupby, pairwise
from operator import attrgetter

from recorder.text.documents.printed.words import Word

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
LIST_MARK = re.compile(
    r"[•◦▪■□●○‣⁃∙·*–—➢➤►✓☐☒o\ue000-\uf8ff-]|\(?(?:\d{1,3}|[^\W\d]|[ivxIVX]{1,5})[.)]|\d{1,2}(?:\.\d{1,2}){1,4}\."
)
# In multiples of the font's size: a space is narrower than this, unless the line is justified.
GAP = 0.7
_LEFT_TO_RIGHT = re.compile(r"[^\W\d_]")
_left = attrgetter("left")


class Line:
    """Words on one baseline, from left to right."""

    __slots__ = ("baseline", "left", "right", "size", "text", "words")

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        texts = [word.text for word in words]
        self.left, self.right = words[0].left, max(words[-1].right, words[-2:][0].right)
        longest = words[texts.index(max(texts[:8], key=len))]
        self.size, self.baseline = longest.size, longest.baseline
        self.text = " ".join(texts)

    @property
    def bold(self) -> bool:
        return all(word.bold or not word.text[0].isalpha() for word in self.words) and any(
            word.bold for word in self.words
        )


Row = list[Line]
"""The lines that stand side by side across a page or a column."""


def joined(lines: Iterable[Line]) -> Line:
    first, *others = lines
    return Line([word for line in (first, *others) for word in line.words]) if others else first


def rows_of(words: Iterable[Word]) -> list[Row]:
    """From top to bottom."""
    groups: list[list[Word]] = []
    first = None
    for word in sorted(words, key=attrgetter("baseline")):
        if first is None or word.baseline - first.baseline > 0.3 * min(word.size, first.size):
            first = word
            groups.append([])
        groups[-1].append(word)
    return [_cut_at_gaps(sorted(group, key=_left)) for group in groups]


def _cut_at_gaps(words: list[Word]) -> Row:
    gaps = [after.left - before.right for before, after in pairwise(words)]
    cuts = [n for n, gap in enumerate(gaps, 1) if gap > GAP * words[n].size and gap > GAP * words[n - 1].size]
    if not cuts:
        return [Line(words)]
    cuts = [n for n in cuts if not _is_stretched_space(words, gaps, n)]
    row: Row = []
    for start, end in pairwise([0, *cuts, len(words)]):
        line = Line(words[start:end])
        follows_mark = row and LIST_MARK.fullmatch(row[-1].text) and line.left - row[-1].right < 3 * line.size
        if follows_mark and _LEFT_TO_RIGHT.search(line.text):
            row[-1] = joined([row[-1], line])
        else:
            row.append(line)
    return row


def _is_stretched_space(words: list[Word], gaps: list[float], after: int) -> bool:
    """A justified line has the same wide gap between all its words."""
    gap, size = gaps[after - 1], words[after].size
    if gap > 2.5 * size or words[after].token != words[after - 1].token + 1:
        return False
    near = range(max(after - 3, 0), min(after + 2, len(gaps)))
    equal = [n for n in near if abs(gaps[n] - gap) < 0.06 * size]
    return len(equal) >= 3 and sum(words[n].text[0].isalpha() for n in equal) >= 2


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > len(_LEFT_TO_RIGHT.findall(text))


def in_reading_order(line: Line, right_to_left: bool) -> tuple[list[str], list[Word]]:
    """The words, and the space or the nothing that comes before each."""
    words = line.words
    if not (right_to_left or RIGHT_TO_LEFT.search(line.text)):
        return [
            "",
            *(" " if b.token == a.token + 1 else _space_between(a, b) for a, b in pairwise(words)),
        ], words
    # PDFium misplaces the spaces of such a line, so only the distances count.
    spaces = [
        " " if after.left - before.right > 0.15 * max(before.size, after.size) or before.token < 0 else ""
        for before, after in pairwise(words)
    ]
    # The gaps are put in order along with the words, at the odd places.
    order = _bidirectional_order([part for word in words for part in (word.text, "")][:-1], right_to_left)
    return ["", *(spaces[gap // 2] for gap in order[1::2])], [words[place // 2] for place in order[::2]]


def _space_between(left: Word, right: Word) -> str:
    if left.token == right.token != -1:
        return ""
    if abs(left.token - right.token) == 1 or min(left.token, right.token) < 0:
        return " "
    return " " if right.left - left.right > 0.1 * min(left.size, right.size) else ""


def _runs_against(text: str, right_to_left: bool) -> bool:
    if RIGHT_TO_LEFT.search(text):
        return not right_to_left
    return right_to_left and bool(_LEFT_TO_RIGHT.search(text))


def _bidirectional_order(parts: list[str], right_to_left: bool) -> list[int]:
    """The line's own direction, but for stretches in the other script, with the numbers inside them."""
    order = [*range(len(parts))][:: -1 if right_to_left else 1]
    against = [_runs_against(parts[index], right_to_left) for index in order]
    lettered = [n for n, index in enumerate(order) if _LEFT_TO_RIGHT.search(parts[index])]
    for before, after in pairwise(lettered):
        if against[before] and against[after]:
            against[before:after] = [True] * (after - before)
    result: list[int] = []
    for is_against, group in groupby(zip(against, order, strict=True), lambda pair: pair[0]):
        result += [index for _, index in group][:: -1 if is_against else 1]
    return result


def with_brackets_facing(words: list[str]) -> list[str]:
    """In right-to-left text, some files name a bracket by its shape and others by its meaning."""
    text = "".join(words)
    for opening, closing in ("()", "[]", "«»"):
        if 0 <= text.find(closing) < text.find(opening) and text.count(opening) == text.count(closing):
            words = [word.translate(str.maketrans(opening + closing, closing + opening)) for word in words]
    return words


def turn_vertical_writing(words: list[Word]) -> None:
    """Chinese and Japanese may run down the page in upright letters. Such words are measured as if turned."""

    def is_below(before: Word, after: Word) -> bool:
        is_next = 0.3 < (after.baseline - before.baseline) / after.size < 1.7
        return (
            is_next
            and abs(after.left - before.left) < 0.7 * after.size
            and len(after.text + before.text) == 2
        )

    wide = [word for word in words if not word.angle and word.text[0] >= "\u3000"]
    vertical = {word for word in wide if word.box.height > 1.9 * max(word.size, word.box.width)}
    for stacked, group in groupby(pairwise(wide), lambda pair: is_below(*pair)):
        pairs = [*group]
        steps = sorted((after.baseline - before.baseline) / after.size for before, after in pairs)
        if stacked and steps[len(steps) // 2] < 1.15 and len(pairs) > 1:
            vertical.update(word for pair in pairs for word in pair)
    last = None
    for word in (word for word in wide if word in vertical):
        word.angle, word.baseline = 90, -word.box.left
        word.left, word.right = word.box.top, word.box.bottom
        if last and abs(word.baseline - last.baseline) < 0.8 * word.size and word.left > last.left:
            word.baseline, word.token, last.right = last.baseline, last.token, max(last.right, word.left)
        last = word


def raise_marks(words: list[Word]) -> None:
    """Puts small words above or below the baseline on the line of the word they touch, in drawing order."""
    for before, after in pairwise(words):
        if before.baseline == after.baseline or before.angle != after.angle:
            continue
        small, host = (after, before) if after.size <= before.size else (before, after)
        rise = (host.baseline - small.baseline) / host.size
        gap = max(small.left - host.right, host.left - small.right) / host.size
        is_smaller = small.size < 0.9 * host.size
        if -0.3 < gap < 0.6 and len(small.text) <= 8 and (is_smaller or gap < 0.15):
            if 0.15 < rise < 0.7 and (is_smaller or len(small.text) < len(host.text)):
                small.baseline, small.raised = host.baseline, True
            elif -0.4 < rise < 0 and is_smaller:
                small.baseline = host.baseline


def starts_in_lower_case(line: Line) -> bool:
    return line.text[0].islower() and not LIST_MARK.fullmatch(line.words[0].text)


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"'’”») ")[-1:] in (*".!?:。！？؟",)


def channels(lines: Iterable[Line], least: float) -> list[tuple[float, float]]:
    """The upright strips of blank paper between the lines that are at least so wide."""
    found, edge = [], None
    for line in sorted(lines, key=_left):
        if edge is not None and line.left - edge >= least:
            found.append((edge, line.left))
        edge = line.right if edge is None else max(edge, line.right)
    return found

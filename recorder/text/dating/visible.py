"""The dates a reader sees: labelled lines, bylines, and those that the text tells of."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from recorder.model.text import Block
from recorder.text.datewords import WrittenDate, dates_in
from recorder.text.dating.document import Document
from recorder.text.dating.labels import Label, label_of, without_filler
from recorder.text.dating.relative import relative_date
from recorder.text.dating.signal import Signal, Source

_LONGEST_LINE = 200
_LONGEST_BYLINE = 110
_LONGEST_LABEL = 90
# Each date costs a search of the page. Dates in a long page's middle are events, and its foot has labels.
_FIRST_DATES, _LAST_DATES = 400, 50
_SHORT_LINE = re.compile(rf"^.{{3,{_LONGEST_BYLINE}}}$", re.M)
_RUNS_ON = re.compile(r",? (?:[a-zà-ÿа-я]+,? ){3}")


class Reader:
    def __init__(
        self,
        text: str,
        blocks: Sequence[Block],
        language: str | None,
        byline: range,
        document: Document | None,
    ) -> None:
        self._text, self._blocks, self._language = text, blocks, language
        self._byline, self._document = byline, document
        self._starts = [block.start for block in blocks]

    def signals(self, marked: Mapping[str, WrittenDate], retrieved: datetime) -> Iterator[Signal]:
        """`marked` is what time elements say that their words mean."""
        written = dates_in(self._text, self._language)
        del written[_FIRST_DATES:-_LAST_DATES]
        last_end = 0
        for date in written:
            if signal := self._signal(date, last_end):
                yield signal
            last_end = date.end
        yield from self._undated_lines(marked, retrieved)

    def _undated_lines(self, marked: Mapping[str, WrittenDate], retrieved: datetime) -> Iterator[Signal]:
        """Lines such as "Updated Tuesday", whose date is in the markup or counts back from now."""
        looked_at = 0
        for line in _SHORT_LINE.finditer(self._text):
            words = next((words for words in marked if words in line[0]), None)
            if words:
                at = line[0].index(words)
                date: WrittenDate | None = marked[words]._replace(start=at, end=at + len(words))
            else:
                date = relative_date(line[0], self._language, retrieved)
            if date is None or dates_in(line[0], self._language):
                continue
            signal = self._signal(
                date._replace(start=line.start() + date.start, end=line.start() + date.end), 0
            )
            if signal and signal.role != "event":
                yield (
                    signal.noting("the date is its time element's")
                    if words
                    else replace(signal, source=Source.RELATIVE)
                )
            if (looked_at := looked_at + 1) > _FIRST_DATES:
                return

    def _block(self, offset: int) -> Block:
        return self._blocks[max(bisect_right(self._starts, offset) - 1, 0)]

    def _line(self, start: int, end: int) -> tuple[int, int]:
        """The line around a span, cut a little beyond the length at which it counts as prose."""
        floor, ceiling = max(start - _LONGEST_LINE, 0), min(end + _LONGEST_LINE, len(self._text))
        line_end = self._text.find("\n", end, ceiling)
        return max(self._text.rfind("\n", floor, start) + 1, floor), ceiling if line_end < 0 else line_end

    def _label(self, date: WrittenDate, line_start: int, last_end: int) -> Label:
        before = self._text[max(line_start, last_end, date.start - _LONGEST_LABEL) : date.start]
        if line_start <= last_end or without_filler(before, self._language):
            return label_of(before, self._language)
        # The label may have a line or a cell of its own.
        above_start, _ = self._line(line_start - 1, line_start - 1)
        above, own, other = (
            self._text[above_start : line_start - 1],
            self._block(date.start),
            self._block(above_start),
        )
        if own.locator.table and (own.locator.table, own.locator.row) != (
            other.locator.table,
            other.locator.row,
        ):
            return "other"
        is_label = (
            len(above) < 40 and above_start >= last_end and (other.kind != "heading" or other.level != 1)
        )
        label = label_of(above, self._language) if is_label else "none"
        return "other" if label == "none" and own.kind == "cell" else label

    def _signal(self, date: WrittenDate, last_end: int) -> Signal | None:
        block, (start, end) = self._block(date.start), self._line(date.start, date.end)
        if block.region in ("navigation", "aside", "dialog") and date.start not in self._byline:
            return None
        if self._document and self._document.stands_aside(self._text[start:end]):
            return None
        is_line = end - start <= _LONGEST_LINE and not date.until and block.kind != "code"
        label = self._label(date, start, last_end) if is_line else "other"
        runs_on = _RUNS_ON.match(self._text, date.end, end)
        event = Signal(
            "event", Source.PROSE, "main text", date.readings, date.precision, (date.start, date.end)
        )
        event = replace(event, by_headline=date.start in self._byline)
        if label in ("published", "updated") and not (runs_on and end - date.end > _LONGEST_BYLINE):
            return replace(
                event, role=label, source=Source.LABELLED_LINE, name=f"visible {label.title()} line"
            )
        if date.precision == "month":
            return None
        stands_alone = end - start <= _LONGEST_BYLINE and not runs_on and label != "other"
        is_in_heading = block.kind == "heading" and (end - start) - (date.end - date.start) > 15
        if stands_alone and not is_in_heading and (event.by_headline or label == "date"):
            return replace(event, role="published", source=Source.BYLINE, name="visible byline")
        if block.region not in (None, "main"):
            return None
        return (
            event.noting(f"it is the first day of a range that ends on {date.until}") if date.until else event
        )

"""The dates a reader sees: labelled lines, bylines, and those that the text tells of."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice, pairwise

from recorder.dating.document import Document
from recorder.dating.labels import Label, label_above, label_after, label_of, without_filler
from recorder.dating.relative import relative_date
from recorder.dating.signal import Signal, SignalSource, agree
from recorder.language.dates import WrittenDate, dates_in
from recorder.language.locales import language_code
from recorder.language.search_terms import language_of
from recorder.model.text import Block
from recorder.text.page import PageText

_LONGEST_LINE = 200
_LONGEST_BYLINE = 110
_LONGEST_LABEL = 90
# Each date costs a search of the page. Dates in a long page's middle are events, and its foot has labels.
_FIRST_DATES, _LAST_DATES = 400, 50
_SHORT_LINE = re.compile(rf"^.{{3,{_LONGEST_BYLINE}}}$", re.M)
_RUNS_ON = re.compile(r",? (?:[a-zà-ÿа-я]+,? ){3}|.*。")
_DOTTED = re.compile(r"\d+\. ?\d+\. ?\d{4}")
_SCHEDULE = re.compile(
    r"[ ,]*(?:[-–]|to|bis) ?\d\d?[:.]\d\d|\n(?:time|venue|where|uhrzeit|lieu|hora)\b", re.I
)


@dataclass
class VisibleDates:
    text: str
    blocks: Sequence[Block]
    language: str | None
    byline: range
    document: Document | None
    marked: Mapping[str, WrittenDate]
    """What time elements say that their words mean."""

    def signals(self, retrieved: datetime) -> Iterator[Signal]:
        written = dates_in(self.text, self.language)
        written = written[:_FIRST_DATES] + written[_FIRST_DATES:][-_LAST_DATES:]
        for last, date in pairwise([None, *written]):
            if date and (signal := self._signal(date, last.end if last else 0)):
                yield self._explained(signal) if len(signal.readings) > 1 else signal
        yield from self._undated_lines(retrieved)

    def _explained(self, signal: Signal) -> Signal:
        """Narrows an ambiguous date to one reading, if something on the page says how to read it."""
        words = self.text[slice(*signal.span or (0, 0))]
        if meant := self.marked.get(words):
            fitting = [reading for reading in signal.readings if agree(reading, meant.readings[0])]
            why = "its time element tells the day from the month"
        elif _DOTTED.match(words) and self._is_not_english:
            fitting = [*dates_in(words, "de")[0].readings]
            why = "outside English, a dotted date begins with its day"
        else:
            return signal
        return replace(signal, readings=(fitting[0],)).noting(why) if fitting else signal

    @cached_property
    def _is_not_english(self) -> bool:
        return language_code(self.language) not in (None, "en") or language_of(self.text, None) != "en"

    def _undated_lines(self, retrieved: datetime) -> Iterator[Signal]:
        """Lines such as "Updated Tuesday", whose date is in the markup or counts back from now."""
        lines = ((line, self._implied(line[0], retrieved)) for line in _SHORT_LINE.finditer(self.text))
        for line, date in islice(((line, date) for line, date in lines if date), _FIRST_DATES):
            if any(written.precision != "month" for written in dates_in(line[0], self.language)):
                continue
            start, end = line.start() + date.start, line.start() + date.end
            signal = self._signal(date._replace(start=start, end=end), 0)
            if signal is None or signal.role == "event":
                continue
            if self.text[start:end] in self.marked:
                yield signal.noting("the date is that of its time element")
            else:
                yield replace(signal, source=SignalSource.RELATIVE)

    def _implied(self, line: str, retrieved: datetime) -> WrittenDate | None:
        for words, date in self.marked.items():
            if (at := line.find(words)) >= 0:
                return date._replace(start=at, end=at + len(words))
        return relative_date(line, self.language, retrieved)

    @cached_property
    def _page(self) -> PageText:
        return PageText(self.text, self.blocks)

    def _line(self, start: int, end: int) -> tuple[int, int]:
        """The line around a span, cut a little beyond the length at which it counts as prose."""
        floor, ceiling = max(start - _LONGEST_LINE, 0), min(end + _LONGEST_LINE, len(self.text))
        line_end = self.text.find("\n", end, ceiling)
        return max(self.text.rfind("\n", floor, start) + 1, floor), ceiling if line_end < 0 else line_end

    def _label(self, date: WrittenDate, line: tuple[int, int], last_end: int) -> Label:
        (start, end), block = line, self._page.block_at(date.start)
        is_wrapped = block.page and start > block.start and self.text[start].islower()
        if end - start > _LONGEST_LINE or date.until or block.kind == "code" or is_wrapped:
            return "other"
        before = self.text[max(start, last_end, date.start - _LONGEST_LABEL) : date.start]
        if label := label_after(before, self.text[date.end : end], self.language):
            return label
        if start < last_end:  # a line's second date needs a label of its own
            label = label_of(before, self.language)
            return "other" if label == "none" else label
        if start == 0 or without_filler(before, self.language):
            return label_of(before, self.language)
        # The label may have a line or a cell of its own.
        above_start = self._line(start - 1, start - 1)[0]
        above = self._page.block_at(above_start)
        if block.table and (block.table, block.row) != (above.table, above.row):
            return "other"
        is_label = start - above_start < 40 and above_start >= last_end and above.level != 1
        label = label_above(self.text[above_start : start - 1], self.language) if is_label else "none"
        return "other" if label == "none" and block.kind == "cell" else label

    def _is_dateline(self, date: WrittenDate, line: tuple[int, int], label: Label) -> bool:
        """Whether the date stands apart from any sentence."""
        (start, end), block = line, self._page.block_at(date.start)
        # A heading tells of what happened on a day.
        is_in_heading = block.kind == "heading" and (end - start) - (date.end - date.start) > 15
        is_in_paragraph = block.page and block.end - block.start > _LONGEST_LINE
        return not (
            label == "other"
            or is_in_heading
            or is_in_paragraph
            or end - start > _LONGEST_BYLINE
            or _RUNS_ON.match(self.text, date.end, end)
            or _SCHEDULE.match(self.text, date.end)
        )

    def _signal(self, date: WrittenDate, last_end: int) -> Signal | None:
        block, line = self._page.block_at(date.start), self._line(date.start, date.end)
        by_headline = date.start in self.byline
        if block.region in ("navigation", "aside", "dialog", "header") and not by_headline:
            return None
        if self.document and self.document.stands_aside(self.text[slice(*line)]):
            return None
        label, span = self._label(date, line, last_end), (date.start, date.end)
        event = Signal(
            "event", SignalSource.PROSE, "main text", date.readings, date.precision, span, by_headline
        )
        is_prose = line[1] - date.end > _LONGEST_BYLINE and _RUNS_ON.match(self.text, date.end, line[1])
        if (label == "published" or label == "updated") and not is_prose:
            return replace(
                event, role=label, source=SignalSource.LABELLED_LINE, name=f"visible {label.title()} line"
            )
        if date.precision == "month":
            return None
        is_dateline = self._is_dateline(date, line, label)
        if is_dateline and by_headline:
            return replace(event, role="published", source=SignalSource.BYLINE, name="visible byline")
        if not block.is_in_content:
            return None
        event = replace(event, is_dateline=is_dateline)
        return event.noting(f"it opens a range that ends on {date.until}") if date.until else event

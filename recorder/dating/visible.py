"""The dates a reader sees: labelled lines, bylines, and those that the text tells of."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice, pairwise

from recorder.dating.document import Document
from recorder.dating.labels import (
    Label,
    label_above,
    label_after,
    label_of,
    names_publication,
    without_filler,
)
from recorder.dating.relative import relative_date
from recorder.dating.signal import DATE_LINE, Signal, SignalSource, agree, day_of
from recorder.language.dates import WrittenDate, dates_in, days_in, locale_of
from recorder.model.text import Block

_LONGEST_LINE = 200
_LONGEST_BYLINE = 110
_LONGEST_LABEL = 90
# Each date costs a search of the page. Dates in a long page's middle are events, and its foot has labels.
_FIRST_DATES, _LAST_DATES = 400, 50
_SHORT_LINE = re.compile(rf"^.{{3,{_LONGEST_BYLINE}}}$", re.M)
_RUNS_ON = re.compile(r",? (?:[a-zà-ÿа-я]+,? ){3}|.*。")
# "Bern, 17.08.2007 - " and "WASHINGTON (Wire), May 3, 2020 --" open a report.
_PLACE = re.compile(r"(?:[^\W\d_a-z][^\s,\d]*,? ){0,3}[^\W\d_a-z][^\s,\d]*(?:, | \()(?:den |le )?")
_DATELINE_END = re.compile(r"\)?(?: ?[/(][^/()]{2,30}[/)])? ?(?:[-–—]{1,2}|[.:]) ?[^\W\d_a-z]")
_SCHEDULE = re.compile(
    r"[ ,]*(?:[-–]|to|bis) ?\d\d?[:.]\d\d|\n(?:time|venue|where|uhrzeit|lieu|hora)\b", re.I
)
_ENGLISH = re.compile(r" (?:the|and|with|that|of) ")
_SAMPLE = 20_000
_LONE = "the only dateline"
_SIGNED = re.compile(r"(?:(?:posted |written )?by|von|par|por|door) [^|·•\d]{2,40}|", re.I)
_SETS_OFF = re.compile(r"\Z| ?[|·•]")
_SHORTEST_HEADLINE = 15
_YEARLESS = 3


@dataclass
class Reader:
    text: str
    blocks: Sequence[Block]
    language: str | None
    byline: range
    document: Document | None
    marked: Mapping[str, WrittenDate]
    """What time elements say that their words mean."""
    headline: str | None = None

    def signals(self, retrieved: datetime) -> Iterator[Signal]:
        written = sorted([*dates_in(self.text, self.language), *self._completed_bylines()])
        del written[_FIRST_DATES:-_LAST_DATES]
        found = (
            self._signal(date, last.end if last else 0) for last, date in pairwise([None, *written]) if date
        )
        signals = [
            self._explained(signal) if len(signal.readings) > 1 else signal for signal in found if signal
        ]
        # Further down, a line that is only a date or a signature counts if the page has no second one.
        lone = [signal for signal in signals if signal.name == _LONE]
        is_one_day = len({day_of(signal.readings[0]) for signal in lone}) == 1
        for signal in signals:
            if signal.name == _LONE and not is_one_day:
                yield replace(signal, role="event", source=SignalSource.PROSE, name="main text")
            else:
                yield signal
        yield from self._undated_lines(retrieved)

    def _completed_bylines(self) -> Iterator[WrittenDate]:
        """A byline with no year, if the markup has that very day in exactly one year."""
        if self.document is None:
            return
        offset = self.byline.start
        for day in days_in(self.text[offset : self.byline.stop], self.language)[:_YEARLESS]:
            if len(day.readings) == 1 and len(years := self.document.years_of(day.readings[0])) == 1:
                reading = years.pop() + day.readings[0][1:]
                yield WrittenDate(offset + day.start, offset + day.end, (reading,), "day")

    def _explained(self, signal: Signal) -> Signal:
        """Narrows an ambiguous date to one reading, if something on the page says how to read it."""
        words = self.text[slice(*signal.span or (0, 0))]
        if meant := self.marked.get(words):
            fitting, why = (
                [r for r in signal.readings if agree(r, meant.readings[0])],
                "its time element tells the day from the month",
            )
        elif re.match(r"\d+\. ?\d+\. ?\d{4}", words) and self._is_not_english:
            fitting, why = (
                list(dates_in(words, "de")[0].readings),
                "outside English, a dotted date begins with its day",
            )
        else:
            return signal
        return replace(signal, readings=(fitting[0],)).noting(why) if fitting else signal

    @cached_property
    def _is_not_english(self) -> bool:
        """Templates declare English for pages in any language, so common English words are counted too."""
        sample, locale = self.text[:_SAMPLE], locale_of(self.language)
        is_declared = locale is not None and locale.language != "en"
        return is_declared or len(_ENGLISH.findall(sample)) < (sample.count(" ") - 100) / 200

    def _undated_lines(self, retrieved: datetime) -> Iterator[Signal]:
        """Lines such as "Updated Tuesday", whose date is in the markup or counts back from now."""
        lines = ((line, self._implied(line[0], retrieved)) for line in _SHORT_LINE.finditer(self.text))
        for line, date in islice(((line, date) for line, date in lines if date), _FIRST_DATES):
            if any(written.precision != "month" for written in dates_in(line[0], self.language)):
                continue
            start, end = line.start() + date.start, line.start() + date.end
            signal = self._signal(date._replace(start=start, end=end), 0)
            if signal is None or signal.role == "event" or signal.name == _LONE:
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
    def _starts(self) -> list[int]:
        return [block.start for block in self.blocks]

    def _block(self, offset: int) -> Block:
        return self.blocks[max(bisect_right(self._starts, offset) - 1, 0)]

    def _line(self, start: int, end: int) -> tuple[int, int]:
        """The line around a span, cut a little beyond the length at which it counts as prose."""
        floor, ceiling = max(start - _LONGEST_LINE, 0), min(end + _LONGEST_LINE, len(self.text))
        line_end = self.text.find("\n", end, ceiling)
        return max(self.text.rfind("\n", floor, start) + 1, floor), ceiling if line_end < 0 else line_end

    def _label(self, date: WrittenDate, line: tuple[int, int], last_end: int) -> Label:
        (start, end), block = line, self._block(date.start)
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
        above = self._block(above_start)
        if block.table and (block.table, block.row) != (above.table, above.row):
            return "other"
        is_label = start - above_start < 40 and above_start >= last_end and above.level != 1
        label = label_above(self.text[above_start : start - 1], self.language) if is_label else "none"
        return "other" if label == "none" and block.kind == "cell" else label

    def _is_dateline(self, date: WrittenDate, line: tuple[int, int], label: Label) -> bool:
        """Whether the date stands apart from any sentence."""
        (start, end), block = line, self._block(date.start)
        if _SCHEDULE.match(self.text, date.end):
            return False
        if (
            block.kind == "paragraph"
            and start == block.start
            and _PLACE.fullmatch(self.text, start, date.start)
        ):
            place_is_label = label_of(self.text[start : date.start], self.language) != "none"
            if not place_is_label and not date.until and _DATELINE_END.match(self.text, date.end, end):
                return True
        # A heading tells of what happened on a day, and seldom at what minute.
        is_in_heading = block.kind == "heading" and (end - start) - (date.end - date.start) > 15
        is_in_heading &= date.precision != "minute" or self.text[block.start : block.end] == self.headline
        is_in_paragraph = block.page and block.end - block.start > _LONGEST_LINE
        return not (
            label == "other"
            or is_in_heading
            or is_in_paragraph
            or end - start > _LONGEST_BYLINE
            or _RUNS_ON.match(self.text, date.end, end)
        )

    def _follows_own_title(self, date: WrittenDate, line: tuple[int, int]) -> bool:
        """Whether a date follows the page's own headline elsewhere, as in a list of the site's stories."""
        if len(self.headline or "") < _SHORTEST_HEADLINE or date.precision == "month" or not line[0]:
            return False
        before, after = self.text[line[0] : date.start], self.text[date.end : line[1]]
        if before.startswith(f"{self.headline} "):
            return names_publication(before.removeprefix(self.headline or "") + after[:20])
        above = self._block(line[0] - 1)
        return (
            not before
            and not after
            and above.kind == "heading"
            and self.text[above.start : above.end] == self.headline
        )

    def _stands_alone(self, date: WrittenDate, line: tuple[int, int]) -> bool:
        before = without_filler(self.text[line[0] : date.start], self.language)
        is_listed = self._block(date.start).kind in ("item", "cell")
        return not is_listed and bool(
            _SIGNED.fullmatch(before) and _SETS_OFF.match(self.text[date.end : line[1]])
        )

    def _signal(self, date: WrittenDate, last_end: int) -> Signal | None:
        block, line = self._block(date.start), self._line(date.start, date.end)
        by_headline = date.start in self.byline
        if not by_headline and self._follows_own_title(date, line):
            return Signal(
                "published",
                SignalSource.HINT,
                "beside its own title",
                date.readings,
                date.precision,
                date[:2],
            )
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
        if label == "date" and by_headline and not _SCHEDULE.match(self.text, date.end):
            return replace(event, role="published", source=SignalSource.BYLINE, name=DATE_LINE)
        if is_dateline:
            if by_headline or label == "date":
                byline = replace(event, role="published", source=SignalSource.BYLINE, name="visible byline")
                return replace(byline, is_whole_line=self._stands_alone(date, line))
            if len(self.marked) == 1 and self.text[date.start : date.end] in self.marked:
                return replace(
                    event, role="published", source=SignalSource.HINT, name="the only time element"
                )
            if block.region in (None, "main") and self._stands_alone(date, line):
                return replace(event, role="published", source=SignalSource.HINT, name=_LONE)
        if block.region not in (None, "main"):
            return None
        return event.noting(f"it opens a range that ends on {date.until}") if date.until else event

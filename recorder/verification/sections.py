"""Checks one large WARC file on every core, a section at a time.

A worker can only guess where a record starts, since a captured file may itself hold records. So a section
counts only if it starts exactly where the one before it ended, and it ends before any fault. After the last
one that counts, the caller reads on alone. The findings are therefore those of a single reader.
"""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import IO, NamedTuple

from recorder.model.errors import RecorderError
from recorder.store.entries import KINDS
from recorder.store.reader import MAX_DAMAGES, Damage, WarcStream, scan_stream
from recorder.store.warc import MAX_INFLATION, Stored
from recorder.verification import workers
from recorder.verification.events import CheckEvent
from recorder.verification.file_bytes import FileRange
from recorder.verification.record_list import RecordPlace
from recorder.verification.record_walk import RecordWalk, WalkNotes

_LONGEST_STEP = 16_000_000
# A section's findings are held in memory.
_MOST_RECORDS = 100_000


class CheckedSection(NamedTuple):
    start: int
    end: int
    inflated: int
    """The bytes that it expands to."""
    events: list[CheckEvent]
    records: list[RecordPlace]
    notes: WalkNotes


def ends_section(item: Stored | Damage, stream: WarcStream, is_ours: bool) -> bool:
    """Whether a check can start afresh after this record. Ours belong to the entry that follows them."""
    return isinstance(item, Stored) and stream.can_restart and (not is_ours or item.kind in KINDS)


def check_sections(
    name: str, on_disk: FileRange, is_ours: bool, stream: WarcStream
) -> Iterator[CheckedSection]:
    """The sound sections that follow on from the stream's place without a gap. A small file gets none."""
    start = stream.offset
    if not workers.are_worthwhile(on_disk.size - start) or stream.inflated > MAX_INFLATION * start:
        return
    step = workers.task_size(on_disk.size - start, _LONGEST_STEP)
    tasks = ((name, on_disk, is_ours, at, at + step, at == start) for at in range(start, on_disk.size, step))
    end = start
    with closing(workers.results_of(_check_section, tasks)) as sections:
        for section in filter(None, sections):
            # A section that expands more than this may be part of a bomb, which only the whole file shows.
            if section.start != end or section.inflated > MAX_INFLATION * (section.end - end):
                return
            end = section.end
            yield section


def _check_section(
    name: str, on_disk: FileRange, is_ours: bool, first: int, last: int, is_start_known: bool
) -> CheckedSection | None:
    """Checks from the first place after `first` where a section can end, to the first after `last`.

    Returns None if there is no such place between the two.
    """
    with on_disk.open() as file, suppress(RecorderError):  # the caller meets the error when it reads on
        start = first if is_start_known else _find_start(_stream_at(file, first), is_ours, last)
        if start is not None:
            return _walk(name, _stream_at(file, start), is_ours, last)
    return None


def _stream_at(file: IO[bytes], offset: int) -> WarcStream:
    is_gzip = WarcStream(file).is_gzip
    stream = WarcStream(file, offset)
    stream.is_gzip = is_gzip  # the bytes at a guessed offset say nothing of it
    return stream


def _find_start(stream: WarcStream, is_ours: bool, last: int) -> int | None:
    tried = stream.offset - 1
    for _ in range(MAX_DAMAGES):
        if not stream.resume_after(tried, last):
            break
        for item in scan_stream(stream, lambda _: (None, 0)):
            if item.offset >= last:
                return None
            tried = max(tried, item.offset)
            if ends_section(item, stream, is_ours):
                return stream.offset
            if isinstance(item, Damage):
                break
    return None


def _walk(name: str, stream: WarcStream, is_ours: bool, last: int) -> CheckedSection:
    start = end = stream.offset
    events, records, notes = list[CheckEvent](), list[RecordPlace](), WalkNotes()
    walk = RecordWalk(name, is_ours, records.append)
    inflated = sound_events = sound_records = 0
    for item in scan_stream(stream, walk.watch):
        events += walk.check(item)
        if not walk.is_uneventful or walk.is_ours != is_ours or len(records) > _MOST_RECORDS:
            break
        if ends_section(item, stream, is_ours):
            end, inflated = stream.offset, stream.inflated
            sound_events, sound_records = len(events), len(records)
            notes.extend(walk.notes)
            walk.notes = WalkNotes()
            if item.offset >= last:
                break
    return CheckedSection(start, end, inflated, events[:sound_events], records[:sound_records], notes)

"""Works out which captures a fault in one of our files touches."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

from recorder.verification.record_list import RecordList


class Impact:
    """The records between two entries are the later entry's own, so damage to one touches its captures.

    It goes by the seal's list of records, since damage may shift offsets and hide an entry.
    """

    def __init__(
        self, sealed: Sequence[str], found: RecordList, captures_by_entry: Mapping[str, Sequence[str]]
    ) -> None:
        """`sealed` and `captures_by_entry` name records by the digests of their WARC headers."""
        positions = {head: position for position, head in enumerate(sealed)}
        pairs = zip(found.heads, found.offsets, strict=True)
        listed = [(positions[head], offset) for head, offset in pairs if head in positions]
        self._positions = [position for position, _ in listed]
        self._offsets = [offset for _, offset in listed]
        self._is_in_order = self._positions == sorted(set(self._positions))
        self._sealed_count = len(sealed)
        self._entry_positions = [
            position for head, position in positions.items() if head in captures_by_entry
        ]
        self._captures = [captures_by_entry[sealed[position]] for position in self._entry_positions]

    def captures_at(self, offset: int) -> list[str] | None:
        """None if the fault cannot be pinned on particular entries, and so touches the whole file."""
        after = bisect_left(self._offsets, offset)
        if not self._is_in_order or after == 0:
            return None
        first = self._positions[after - 1] + 1
        if after == len(self._offsets):
            last = self._sealed_count - 1
        elif self._offsets[after] == offset:
            last = self._positions[after]
        else:
            last = self._positions[after] - 1
        if last < first:
            return None
        first_entry, last_entry = (bisect_left(self._entry_positions, end) for end in (first, last))
        return [capture for captures in self._captures[first_entry : last_entry + 1] for capture in captures]

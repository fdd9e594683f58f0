"""The records found in a file, set against those that its seal lists."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recorder.store.seal import MOST_LISTED_IN_BUNDLES, Seal

RecordPlace = tuple[int, str]
"""A record's offset, and the digest of its WARC header."""


class FileProblem(NamedTuple):
    offset: int | None
    """None if it concerns the file as a whole."""
    text: str


class RecordList:
    def __init__(self) -> None:
        self.count = 0
        self.offsets: list[int] = []
        self.heads: list[str] = []
        """The digests of the records' WARC headers, which is how a seal lists them."""
        self._all_heads = hashlib.sha256()

    def add(self, record: RecordPlace) -> None:
        offset, head = record
        self.count += 1
        self._all_heads.update(head.encode())
        if self.count <= MOST_LISTED_IN_BUNDLES:
            self.heads.append(head)
            self.offsets.append(offset)

    def differences(self, seal: Seal, seal_offset: int, unreadable: Sequence[int]) -> list[FileProblem]:
        """`unreadable` has the offsets, in order, of damage that is reported already."""
        if self._all_heads.hexdigest() == seal.records_sha256:
            return []
        found = list(self._locate(seal.records[:MOST_LISTED_IN_BUNDLES], seal_offset, unreadable))
        if found or (unreadable and self.count <= MOST_LISTED_IN_BUNDLES):
            return found
        return [FileProblem(None, "its records are not the ones that were sealed")]

    def _locate(
        self, sealed: tuple[str, ...], seal_offset: int, unreadable: Sequence[int]
    ) -> Iterator[FileProblem]:
        positions = {head: position for position, head in enumerate(sealed)}
        present, seen = set(self.heads), set[str]()
        expected, previous_offset = 0, 0
        for head, offset in [*zip(self.heads, self.offsets, strict=True), ("", seal_offset)]:
            position = positions.get(head) if head else len(sealed)
            if position is None or head in seen:
                problem = "the seal does not list this record: it was added, or its header changed"
                yield FileProblem(offset, problem)
                if expected < len(sealed) and sealed[expected] not in present:
                    expected += 1  # it stands in that record's place
                continue
            seen.add(head)
            removed = sum(other not in present for other in sealed[expected:position])
            follows_damage = bisect_left(unreadable, previous_offset) < bisect_left(unreadable, offset)
            if position < expected - 1:
                yield FileProblem(offset, "the records are not in the order they were sealed in")
            elif removed and not follows_damage:
                yield FileProblem(offset, f"{removed} sealed record(s) were removed before this one")
            expected, previous_offset = position + 1, offset

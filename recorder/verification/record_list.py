"""The records found in a file, set against those that its seal lists."""

import hashlib
from collections.abc import Iterator

from recorder.store.seal import MOST_LISTED_IN_BUNDLES, Seal
from recorder.store.warc import Stored


class RecordList:
    def __init__(self) -> None:
        self.count = 0
        self.offsets: list[int] = []
        self._heads: list[str] = []
        self._all_heads = hashlib.sha256()

    def add(self, record: Stored) -> None:
        self.count += 1
        self._all_heads.update(record.head_digest.encode())
        if self.count <= MOST_LISTED_IN_BUNDLES:
            self._heads.append(record.head_digest)
            self.offsets.append(record.offset)

    def differences(
        self, seal: Seal, seal_offset: int, some_unreadable: bool
    ) -> list[tuple[int | None, str]]:
        if self._all_heads.hexdigest() == seal.records_sha256:
            return []
        found = list(self._locate(seal.records[:MOST_LISTED_IN_BUNDLES], seal_offset, some_unreadable))
        return (
            found if found or some_unreadable else [(None, "its records are not the ones that were sealed")]
        )

    def _locate(
        self, sealed: tuple[str, ...], seal_offset: int, some_unreadable: bool
    ) -> Iterator[tuple[int | None, str]]:
        position = {head: number for number, head in enumerate(sealed)}
        present, seen, previous = set(self._heads), set[str](), -1
        for head, offset in [*zip(self._heads, self.offsets, strict=True), ("", seal_offset)]:
            number = position.get(head) if head else len(sealed)
            if number is None or head in seen:
                yield offset, "the seal does not list this record: it was added, or its header changed"
                previous += previous + 1 < len(sealed) and sealed[previous + 1] not in present
                continue
            seen.add(head)
            gone = sum(other not in present for other in sealed[previous + 1 : number])
            if number < previous:
                yield offset, "the records are not in the order they were sealed in"
            elif gone and not some_unreadable:
                yield offset, f"{gone} sealed record(s) were removed before this one"
            previous = number

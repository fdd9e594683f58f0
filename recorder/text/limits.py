"""How much text is extracted from one file. Past a limit, its bytes are still recorded, without a text."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from recorder.model.errors import LimitError
from recorder.model.text import Block

MAX_CHARACTERS = 30_000_000
MAX_BLOCKS = 2_000_000
# Each block is stored with its headings, table headers and links, so a small file can ask for a huge outline.
MAX_LABEL_CHARACTERS = 200_000_000
OUT_OF_MEMORY = "there was not enough memory"
_SPARE_BYTES = 40_000_000
_BLOCKS_BETWEEN_CHECKS = 1000

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")


def check_spare_memory() -> None:
    """Raises MemoryError while some is still left. With none, other threads and the clean-up fail too."""
    bytes(_SPARE_BYTES)  # zeroes are only promised by the system, so this takes no time


def check_block_count(count: int) -> None:
    """To be called for each block as it is made."""
    if count % _BLOCKS_BETWEEN_CHECKS == 0:
        check_spare_memory()
    if count > MAX_BLOCKS:
        raise LimitError(f"it has more than {MAX_BLOCKS:,} paragraphs, cells and other blocks")


def within_limits(blocks: Iterable[Block]) -> Iterator[Block]:
    """Passes blocks on, and raises LimitError as soon as they are too many to store."""
    label_characters = 0
    for count, block in enumerate(blocks, 1):
        check_block_count(count)
        label_characters += len(block.row_header or "") + len(block.column_header or "")
        for heading in block.headings:
            label_characters += len(heading)
        for link in block.links:
            label_characters += len(link.href)
        if label_characters > MAX_LABEL_CHARACTERS:
            raise LimitError(
                f"the headings, headers and links of its blocks exceed {MAX_LABEL_CHARACTERS:,} characters"
            )
        yield block


def within_memory(work: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """Makes a function raise LimitError when memory runs out, once what it had built is freed."""

    @wraps(work)
    def guarded(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Returned:
        # Raised from inside a handler, the new error would keep the old one's frames and all their data.
        with suppress(MemoryError):
            return work(*arguments, **keywords)
        gc.collect()
        raise LimitError(OUT_OF_MEMORY)

    return guarded

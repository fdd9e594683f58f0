"""A text's blocks as the JSON that is stored, written and read a piece at a time.

The digest of these bytes is part of a text's identity, so the same blocks must always give the same bytes.
"""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from json.encoder import encode_basestring
from operator import attrgetter
from typing import Any

from pydantic import TypeAdapter

from recorder.model.text import Block, BlockKind, Link, Mark, Region, Setting

_OPENING, _CLOSING = b'{"blocks":[', b"]}"
# A quotation mark inside a string is escaped, so this can only stand between two blocks.
_BETWEEN_BLOCKS = b'},{"start":'
_BYTES_READ_AT_ONCE = 50_000
_SHARED_FIELDS = attrgetter(
    *"kind level ordered region headings item table column column_header page machine_read".split()
)
_RARE_FIELDS = Block._fields.index("links")
_NOTHING_RARE = Block(0, 0)[_RARE_FIELDS:]
# Unlike pydantic's encoder, this one raises MemoryError when memory runs out, and does not abort.
compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def write_outline(blocks: Iterable[Block]) -> bytes:
    written, comma = io.BytesIO(), ""  # unlike a bytearray, it gives its bytes away without a copy
    written.write(_OPENING)
    for block in blocks:
        written.write(f"{comma}{_block_json(block)}".encode())
        comma = ","
    written.write(_CLOSING)
    return written.getvalue()


def _block_json(block: Block) -> str:
    """Fields that have their default value are left out."""
    style, before_row, column, after_row = _shared_members(_SHARED_FIELDS(block))
    row = "" if block.row is None else f',"row":{block.row}'
    row_header = "" if block.row_header is None else f',"row_header":{encode_basestring(block.row_header)}'
    locator = f"{before_row}{row}{column}{row_header}{after_row}".removeprefix(",")
    if block[_RARE_FIELDS:] == _NOTHING_RARE:
        return f'{{"start":{block.start},"end":{block.end}{style},"locator":{{{locator}}}}}'
    links = f',"links":{compact_json(block.links)}' if block.links else ""
    struck = f',"struck":{compact_json(block.struck)}' if block.struck else ""
    hidden = f',"hidden":{compact_json(block.hidden)}' if block.hidden else ""
    marks = f',"marks":{compact_json(block.marks)}' if block.marks else ""
    rest = (
        links
        + struck
        + _members(state=block.state, setting=block.setting, extent=block.extent)
        + hidden
        + marks
    )
    return f'{{"start":{block.start},"end":{block.end}{style},"locator":{{{locator}}}{rest}}}'


@lru_cache(1024)
def _shared_members(fields: tuple[Any, ...]) -> tuple[str, str, str, str]:
    """What the blocks of a column have in common, in the four places where it is written."""
    kind, level, ordered, region, headings, item, table, column, column_header, page, machine_read = fields
    return (
        _members(
            kind=None if kind == "paragraph" else kind, level=level, ordered=ordered or None, region=region
        ),
        _members(headings=headings or None, item=item, table=table),
        _members(column=column),
        _members(column_header=column_header, page=page, machine_read=machine_read or None),
    )


@lru_cache(1024)
def _members(**fields: object) -> str:
    """Each field that is not None, after a comma. Neighbouring blocks ask for the same ones."""
    return "".join(f',"{name}":{compact_json(value)}' for name, value in fields.items() if value is not None)


@dataclass(slots=True)
class _StoredLocator:
    headings: tuple[str, ...] = ()
    item: int | None = None
    table: int | None = None
    row: int | None = None
    column: int | None = None
    row_header: str | None = None
    column_header: str | None = None
    page: int | None = None
    machine_read: bool = False


@dataclass(slots=True)
class _StoredBlock:
    start: int
    end: int
    locator: _StoredLocator
    kind: BlockKind = "paragraph"
    level: int | None = None
    ordered: bool = False
    region: Region | None = None
    links: tuple[Link, ...] = ()
    struck: tuple[tuple[int, int], ...] = ()
    state: int | None = None
    hidden: tuple[tuple[int, int], ...] = ()
    marks: tuple[Mark, ...] = ()
    setting: Setting | None = None
    extent: tuple[int, int] | None = None


@cache
def _batch_reader() -> TypeAdapter[list[_StoredBlock]]:
    return TypeAdapter(list[_StoredBlock])


def read_outline(outline: bytes) -> Iterator[Block]:
    """The blocks of a stored outline. Raises ValueError on reaching a part that is malformed."""
    if not (outline.startswith(_OPENING) and outline.endswith(_CLOSING)):
        raise ValueError("This is not an outline.")
    start, last = len(_OPENING), len(outline) - len(_CLOSING)
    while start < last:
        cut = outline.find(_BETWEEN_BLOCKS, start + _BYTES_READ_AT_ONCE)
        end = last if cut < 0 else cut + 1
        yield from map(_from_stored, _batch_reader().validate_json(b"[%b]" % outline[start:end]))
        start = end + 1


def _from_stored(stored: _StoredBlock) -> Block:
    at = stored.locator
    return Block(
        stored.start,
        stored.end,
        stored.kind,
        stored.level,
        stored.ordered,
        stored.region,
        at.headings,
        at.page,
        at.table,
        at.column,
        at.column_header,
        at.row,
        at.row_header,
        at.item,
        stored.links,
        stored.struck,
        state=stored.state,
        hidden=stored.hidden,
        marks=stored.marks,
        setting=stored.setting,
        extent=stored.extent,
        machine_read=at.machine_read,
    )

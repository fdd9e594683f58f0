"""Headings and table cells, from the structure tree of a tagged PDF."""

import ctypes
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from pypdfium2 import raw

from recorder.text.documents.printed.words import Tag

_DEEPEST = 60


def tags_of(page: Any) -> dict[int, Tag]:
    """By the number of the marked content."""
    if not (tree := raw.FPDF_StructTree_GetForPage(page)):
        return {}
    tags: dict[int, Tag] = {}
    tables = count()

    def visit(element: Any, tag: Tag, depth: int) -> None:
        kind = _kind(element)
        if heading := re.fullmatch(r"H([1-6])", kind):
            tag = tag._replace(heading=int(heading[1]))
        for index in range(raw.FPDF_StructElement_CountChildren(element)):
            if (content_id := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
                tags[content_id] = tag
        inner = [(child, tag) for _, child in _children(element)]
        rows = [*_rows(element)] if kind == "Table" else []
        # Where cells span others, the rows differ in length, and the places of the words say more.
        if len({raw.FPDF_StructElement_CountChildren(row) for row in rows}) == 1:
            table = next(tables)
            inner = [
                (cell, Tag(cell=(table, number, column), is_header=_kind(cell) == "TH"))
                for number, row in enumerate(rows)
                for column, cell in _children(row)
            ]
        for child, child_tag in inner if depth < _DEEPEST else ():
            visit(child, child_tag, depth + 1)

    for index in range(raw.FPDF_StructTree_CountChildren(tree)):
        if root := raw.FPDF_StructTree_GetChildAtIndex(tree, index):
            visit(root, Tag(), 0)
    raw.FPDF_StructTree_Close(tree)
    return tags


def _kind(element: Any) -> str:
    raw.FPDF_StructElement_GetType(element, name := ctypes.create_string_buffer(64), 64)
    return name.raw.decode("utf-16-le", "replace").rstrip("\0")


def _children(element: Any) -> Iterator[tuple[int, Any]]:
    """Those that are on this page, with their places among all."""
    for index in range(raw.FPDF_StructElement_CountChildren(element)):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
            yield index, child


def _rows(table: Any) -> Iterator[Any]:
    for _, child in _children(table):
        inner = [child] if _kind(child) == "TR" else [row for _, row in _children(child)]
        yield from (row for row in inner if _kind(row) == "TR")

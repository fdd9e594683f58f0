"""What the elements around a piece of text make of it: a heading, an item, a cell, a link and so on."""

import re
from dataclasses import dataclass, replace

from recorder.model.text import BlockKind, Region
from recorder.text.html import lists
from recorder.text.html.elements import Attributes
from recorder.text.html.raised import Script
from recorder.text.html.settings import Declared, declare
from recorder.text.tables import Cell, Table, TableRow

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_REGIONS: dict[str, Region] = {
    "main": "main",
    "nav": "navigation",
    "navigation": "navigation",
    "menubar": "navigation",
    "search": "navigation",
    "header": "header",
    "banner": "header",
    "footer": "footer",
    "contentinfo": "footer",
    "aside": "aside",
    "complementary": "aside",
    "dialog": "dialog",
    "alertdialog": "dialog",
}
# ARIA roles and CSS displays that make other elements act as these tags.
_ACTS_AS = {
    "table": "table",
    "inline-table": "table",
    "grid": "table",
    "treegrid": "table",
    "row": "tr",
    "table-row": "tr",
    "cell": "td",
    "gridcell": "td",
    "table-cell": "td",
    "columnheader": "th",
    "rowheader": "th",
    "list": "ul",
    "listitem": "li",
}
_TAGS_WITH_MEANING = frozenset(
    [*_HEADINGS, *_REGIONS, *_ACTS_AS.values(), "ol", "dl", "dt", "dd", "pre", "a", "article", "sup"]
)


@dataclass(slots=True)
class _List:
    ordered: bool
    depth: int
    count: int = 0
    step: int = 1
    style: str | None = None


@dataclass(frozen=True, slots=True)
class Enclosing:
    kind: BlockKind = "paragraph"
    level: int | None = None
    region: Region | None = None
    in_article: bool = False
    list: _List | None = None
    item: int | None = None
    table: Table | None = None
    row: TableRow | None = None
    cell: Cell | None = None
    href: str | None = None
    is_raised: bool = False
    is_struck: bool = False
    script: Script | None = None
    in_counter: bool = False
    declared: Declared | None = None
    is_bold: bool = False
    is_quoted: bool = False


def acting_as(tag: str, attributes: Attributes, display: str, breaks: bool) -> tuple[str, bool]:
    """The tag that an element acts as, by its role or its CSS display, and whether it then begins a block."""
    if (role := attributes.get("role") or "") in _ACTS_AS and tag != "th":
        return _ACTS_AS[role], True
    if tag not in _TAGS_WITH_MEANING and display.startswith("table"):
        return _ACTS_AS.get(display, tag), breaks
    return tag, breaks


def enter(context: Enclosing, tag: str, attributes: Attributes, breaks: bool, strikes: bool) -> Enclosing:
    """What holds inside an element, given what holds around it."""
    role = attributes.get("role") or ""
    if role or tag in _TAGS_WITH_MEANING:
        context = _enter_table(_enter_by_tag(context, tag, role, attributes), tag, role, attributes)
    if strikes or tag in ("del", "s", "strike") or role == "deletion":
        context = replace(context, is_struck=True)
    if tag in ("b", "strong"):
        context = replace(context, is_bold=True)
    elif tag == "q":
        context = replace(context, is_quoted=True)
    if breaks and (declared := declare(tag, attributes, context.declared)) is not context.declared:
        context = replace(context, declared=declared)
    return context


def _number(attributes: Attributes, name: str, default: int) -> int:
    value = (attributes.get(name) or "").strip()
    return int(value) if re.fullmatch(r"-?[0-9]{1,6}", value) else default


def _enter_by_tag(context: Enclosing, tag: str, role: str, attributes: Attributes) -> Enclosing:
    region = _REGIONS.get(role) or _REGIONS.get(tag)
    # An article's own header and footer are content, not the site's.
    if region and not (tag in ("header", "footer") and (context.in_article or context.region)):
        context = replace(context, region=region)
    if tag in _HEADINGS or role == "heading":
        return replace(
            context, kind="heading", level=_HEADINGS.get(tag) or max(_number(attributes, "aria-level", 2), 0)
        )
    match tag:
        case "a":
            return replace(context, href=attributes.get("href"))
        case "article":
            return replace(context, in_article=True)
        case "sup":
            return replace(context, is_raised=True)
        case "pre":
            return replace(context, kind="code")
        case "ul" | "ol":
            depth = context.list.depth + 1 if context.list else 1
            step = -1 if tag == "ol" and "reversed" in attributes else 1
            style = lists.declared_style(attributes, "decimal" if tag == "ol" else None)
            first = _number(attributes, "start", 1)
            return replace(context, list=_List(tag == "ol", depth, first - step, step, style))
        case "li" if context.list:
            context.list.count = _number(attributes, "value", context.list.count + context.list.step)
            return replace(context, kind="item", level=context.list.depth, item=context.list.count)
    return context


def _enter_table(context: Enclosing, tag: str, role: str, attributes: Attributes) -> Enclosing:
    table = context.table
    if tag in ("table", "dl"):
        if context.cell and tag == "table":
            context.cell.row.holds_table = True
        return replace(context, table=Table(for_layout=role in ("presentation", "none")), row=None)
    if table is None:
        return context
    if tag == "tr":
        return replace(context, row=table.add_row())
    if tag in ("td", "th"):
        row = context.row or (table.rows[-1] if table.rows else table.add_row())
        spans = _number(attributes, "colspan", 1), _number(attributes, "rowspan", 1)
        return replace(context, cell=row.add_cell(tag == "th", *spans))
    if tag in ("dt", "dd") and not context.cell:
        # A term and its descriptions are read together, as a row is.
        if not table.rows or (tag == "dt" and not table.rows[-1].cells[-1].is_header):
            table.add_row()
        return replace(context, cell=table.rows[-1].add_cell(tag == "dt", 1, 1))
    return context

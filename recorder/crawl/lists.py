"""Lists of URLs as people save them: one to a line, or a column of a spreadsheet's CSV."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from recorder.capture.secrets.redaction import Redactor
from recorder.crawl.listing import MAX_PAGES, Listing
from recorder.model.errors import InputError, LimitError
from recorder.model.urls import MAX_URL_LENGTH, normalise
from recorder.text.documents.sheets import SEPARATORS, Row, find_sheet, read_rows, separators

MAX_LINES = 2 * MAX_PAGES
_SAMPLE = 200
_HEADING = re.compile(r"\W*urls?\W*", re.I)
_WITH_SCHEME = re.compile(r"https?://", re.I)
# Stricter than a typed URL, since a number, a date or an e-mail address would pass for a host.
_WITHOUT_SCHEME = re.compile(
    r"(?:(?:[\w-]++\.)++[^\W\d][\w-]++\.?|localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:.]++\]"
    r"|[^\W\d][\w-]*+(?=:\d))(?::\d++)?(?:[/?#]|$)",
    re.I,
)
_MEANT_AS_URL = re.compile(r":/|//|\bwww\.|^\S*\w\.\w\w\S*$|^ht+ps?\b", re.I)
_WRAPPINGS = re.compile(
    r"(?:[-*•] |\d{1,6}[.)] )?"
    r"""(?:=HYPERLINK\("([^"]+)".*|\[[^\]]*\]\((\S+)\)|<(\S+)>|["'“‘„](.+)["'”’“]|(.*))""",
    re.I | re.S,
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\xad\x1a"))
_FILE_NAME_WITH_SPACES = re.compile(r"(?:https?://)?+[^ ?#/]++/[^?#]*\.[a-z][a-z0-9]{1,4}", re.I)


def read_list(text: str, source: str) -> Listing:
    if text.count("\n") > MAX_LINES:
        raise LimitError(f"{source} has more than {MAX_LINES:,} lines.")
    text = re.sub(r"(?m)^(?:[ \t]*+#(?![,;\t|] ?\w).*|sep=.$)", "", text.translate(_INVISIBLE))
    listing = Listing(source)
    if sheet := find_sheet(text, _is_header):
        for row in sheet.above:
            if any(map(_WITH_SCHEME.match, row.cells)):
                listing.report_line(row.line, "it stands above the header row.")
        columns = [number for number, cell in enumerate(sheet.header.cells) if _HEADING.fullmatch(cell)]
        _take(listing, sheet.rows, columns, len(sheet.header.cells))
    elif separator := _separator(text, source):
        titles, rows = _below_titles(read_rows(text, separator))
        sample = list(islice(rows, _SAMPLE))
        width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
        columns = _columns_of_urls(sample, titles, source)
        rows = (row for row in chain(sample, rows) if not titles or row.cells != titles[-1].cells)
        _take(listing, rows, columns, max(width, columns[-1] + 1, *(len(row.cells) for row in titles[-1:])))
    else:
        _take(listing, _below_titles(_lines(text))[1], [0], 1)
    return listing


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(_HEADING.fullmatch, cells)) and not any(map(_WITH_SCHEME.match, cells))


def _unwrapped(cell: str) -> str:
    parts = _WRAPPINGS.fullmatch(cell) if len(cell) < 2 * MAX_URL_LENGTH else None
    return next(filter(None, parts.groups()), "").strip() if parts else cell


def _is_url(cell: str) -> bool:
    cell = _unwrapped(cell)
    return bool(_WITH_SCHEME.match(cell) or _WITHOUT_SCHEME.match(cell))


def _lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        cell = " ".join(line.split()).partition(" # ")[0].strip(SEPARATORS + " ")
        if cell and not _HEADING.fullmatch(cell):
            yield Row(number, [cell])


def _below_titles(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """Rows above the first URL are titles and headings, unless one was meant to be a URL."""
    titles: list[Row] = []
    for row in rows:
        if row.fault or any(_is_url(cell) or _MEANT_AS_URL.search(cell[:300]) for cell in row.cells):
            return titles, chain([row], rows)
        titles.append(row)
        if len(titles) > _SAMPLE:
            break
    return [], chain(titles, rows)


def _separator(text: str, source: str) -> str | None:
    """The separator of the columns, or None if each line is one URL, whatever commas it holds."""
    separator = separators(text)[0]
    titles, below = _below_titles(read_rows(text, separator))
    rows = list(islice(below, _SAMPLE))
    sample, headings = [row.cells for row in rows if row.cells], titles[-1].cells if titles else []
    split = [cells for cells in sample if len(cells) > 1]
    if 2 * len(split) <= len(sample) or (len(headings) == 1 and _HEADING.fullmatch(headings[0])):
        return None
    is_even = len({len(cells) for cells in sample}) == 1
    if (
        separator == "\t"
        or any(map(_cannot_be_one_url, split))
        or (is_even and (len(headings) == len(split[0]) or not all(map(all, split))))
        or re.search(rf'(?m)^ *"[^"\n]*" *\{separator}|\{separator}[ "]', text[:20_000])
    ):
        return separator
    if is_even and len(sample) > 1:
        raise InputError(
            f"{source}, line {rows[0].line}: it is not clear whether {separator!r} is part of each URL or "
            f"starts another column. Put a header row on top: url if it is part, url{separator}notes if not."
        )
    return None


def _cannot_be_one_url(cells: list[str]) -> bool:
    ends_in_host = "/" not in _WITH_SCHEME.sub("", cells[0])
    has_more = any(" " in cell or _WITH_SCHEME.match(cell) for cell in cells[1:])
    return any(cells[1:]) and (not _is_url(cells[0]) or ends_in_host or has_more)


def _columns_of_urls(rows: list[Row], titles: list[Row], source: str) -> list[int]:
    columns: dict[int, list[str]] = {}
    for row in rows:
        for number, cell in enumerate(row.cells):
            filled = columns.setdefault(number, [])
            if cell:
                filled.append(cell)
    likely = [number for number, cells in columns.items() if 2 * sum(map(_is_url, cells)) >= len(cells) > 0]
    # A bare host may as well be a file's or a firm's name.
    found = [number for number in likely if any("/" in cell for cell in columns[number])] or likely
    if not found:
        raise InputError(f"{source} has no column of URLs. Head the one that holds them: url")
    if len(found) > 1 and (titles or len(found) < sum(map(bool, columns.values()))):
        numbers = " and ".join(str(number + 1) for number in found[:10])
        raise InputError(f"{source} has URLs in columns {numbers}. Head the one to capture: url")
    return sorted(found)


def _take(listing: Listing, rows: Iterable[Row], columns: list[int], width: int) -> None:
    wanted = set(columns)
    for row in rows:
        cells = [cell for number, cell in enumerate(row.cells) if cell and number in wanted]
        if row.fault:
            listing.report_line(row.line, f"{row.fault}.")
        elif any(row.cells[width:]):
            listing.report_line(
                row.line, "it has more cells than the others. Put its URL in quotation marks."
            )
        elif not cells:
            listing.report_line(row.line, "its cell for the URL is empty.")
        else:
            for typed in (typed for cell in cells for typed in _urls_in(_unwrapped(cell))):
                try:
                    listing.add(_checked(typed))
                except LimitError:
                    raise
                except InputError as error:
                    listing.report_line(row.line, error)


def _urls_in(cell: str) -> list[str]:
    words = [word.rstrip(",;") for word in cell.split(" ")]
    return words if len(words) > 1 and all(map(_WITH_SCHEME.match, words)) else [cell]


def _checked(typed: str) -> str:
    normalise(typed)
    if "\ufffd" in typed:
        problem = "holds bytes that are not valid text. Save the file as UTF-8"
    elif not (_WITH_SCHEME.match(typed) or _WITHOUT_SCHEME.match(typed)):
        problem = "is not a URL. Start it with https:// or http://"
    elif re.match(r"(?:https?://)?(?:[^/?#]*@)?[^/?#@]*[,;|]|[^?#]*[,;|]https?://", typed, re.I):
        problem = "seems to be several cells. Put each URL on a line of its own"
    elif " " in typed and not _FILE_NAME_WITH_SPACES.fullmatch(typed):
        problem = "holds a space. Write %20 if it is part of the URL, and start a remark with #"
    else:
        return typed
    raise InputError(f"{Redactor().url(typed)[:200]!r} {problem}.")

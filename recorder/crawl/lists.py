"""Lists of URLs as people save them: one to a line, or a column of a workbook or of its CSV."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from recorder.capture.secrets.redaction import Redactor
from recorder.crawl.listing import MAX_PAGES, Listing
from recorder.files.workbooks import read_workbook
from recorder.model.errors import InputError, LimitError
from recorder.model.urls import MAX_URL_LENGTH, normalise
from recorder.text.documents.sheets import (
    SEPARATORS,
    Sheet,
    SheetRow,
    find_sheet,
    read_rows,
    separators,
    under_header,
)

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
        _take_headed(listing, sheet)
    elif separator := _separator(text, source):
        _take_unheaded(listing, read_rows(text, separator))
    else:
        _take(listing, _below_titles(_lines(text))[1], [0], 1)
    return listing


def read_workbook_list(data: bytes, source: str) -> Listing:
    """The sheets that have a column headed url. If none has, those that hold URLs."""
    whole = Listing(source)
    sheets = {
        place: [row for row in rows if not _is_remark(row)]
        for place, rows in read_workbook(data, source, lambda cell: bool(_HEADING.fullmatch(cell))).items()
    }
    headed = {place: under_header(iter(rows), _heads_urls) for place, rows in sheets.items()}
    for place, rows in sheets.items():
        listing = Listing(place, whole.pages, problems=whole.problems, line_name="row")
        first = next((row for row in rows if any(map(_is_url, row.cells))), None)
        if sheet := headed[place]:
            _take_headed(listing, sheet)
        elif first and any(headed.values()):
            listing.report_line(first.line, "its sheet was left out, since it has no column headed url.")
        elif first:
            _take_unheaded(listing, iter(rows))
    if not (whole.pages or whole.problems):
        raise InputError(f"{source} has no URL on any sheet that is not hidden.")
    return whole


def _is_remark(row: SheetRow) -> bool:
    return bool(re.match(r"#.", next(filter(None, row.cells), "")))


def _take_headed(listing: Listing, sheet: Sheet) -> None:
    for row in sheet.above:
        if any(map(_WITH_SCHEME.match, row.cells)):
            listing.report_line(row.line, "it stands above the header row.")
    columns = [number for number, cell in enumerate(sheet.header.cells) if _HEADING.fullmatch(cell)]
    _take(listing, sheet.rows, columns, len(sheet.header.cells))


def _take_unheaded(listing: Listing, all_rows: Iterator[SheetRow]) -> None:
    titles, rows = _below_titles(all_rows)
    sample = list(islice(rows, _SAMPLE))
    width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
    columns = _columns_of_urls(sample, titles, listing.source)
    rows = (row for row in chain(sample, rows) if not titles or row.cells != titles[-1].cells)
    _take(listing, rows, columns, max(width, columns[-1] + 1, *(len(row.cells) for row in titles[-1:])))


def _heads_urls(cells: list[str]) -> bool:
    return any(map(_HEADING.fullmatch, cells)) and not any(map(_WITH_SCHEME.match, cells))


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and _heads_urls(cells)


def _unwrapped(cell: str) -> str:
    parts = _WRAPPINGS.fullmatch(cell) if len(cell) < 2 * MAX_URL_LENGTH else None
    return next(filter(None, parts.groups()), "").strip() if parts else cell


def _is_url(cell: str) -> bool:
    cell = _unwrapped(cell)
    return bool(_WITH_SCHEME.match(cell) or _WITHOUT_SCHEME.match(cell))


def _lines(text: str) -> Iterator[SheetRow]:
    for number, line in enumerate(text.split("\n"), 1):
        cell = " ".join(line.split()).partition(" # ")[0].strip(SEPARATORS + " ")
        if cell and not _HEADING.fullmatch(cell):
            yield SheetRow(number, [cell])


def _below_titles(rows: Iterator[SheetRow]) -> tuple[list[SheetRow], Iterator[SheetRow]]:
    """Rows above the first URL are titles and headings, unless one was meant to be a URL."""
    titles: list[SheetRow] = []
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


def _columns_of_urls(rows: list[SheetRow], titles: list[SheetRow], source: str) -> list[int]:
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


def _take(listing: Listing, rows: Iterable[SheetRow], columns: list[int], width: int) -> None:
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

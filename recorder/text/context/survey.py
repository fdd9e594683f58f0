"""One pass over a text that notes what introduces each unit, so that a context is then quick to find."""

import re
from array import array

from recorder.language.notices import ADVERT_LABEL
from recorder.language.volatile import volatile_line
from recorder.model.text import Block
from recorder.text.marks import without_additions
from recorder.text.page import PageText, TextUnit, once_per_page

NONE = -1
_LONGEST_LABEL = 100
_LETTERS = re.compile(r"[^\W\d_]{2}")
_MOSTLY = 0.6


class Survey:
    """Each array has a value for each unit: the number of another unit, or NONE."""

    def __init__(self, page: PageText) -> None:
        self.label = array("q")
        """The nearest earlier line in its section that heads what follows without being a heading."""
        self.list_opener = array("q")
        """The sentence or item before its list. Unlike `TextUnit.lead_in`, it need not end in a colon."""
        self.row_group = array("q")
        self.stretch = array("q")
        """This counts paragraphs, whole lists and whole tables, to tell how far apart two units are."""
        self.last_rows: dict[int | None, int] = {}
        self.struck_headings: set[tuple[str, ...]] = set()
        self.top_headings: set[str] = set()
        self._read(page)

    def _read(self, page: PageText) -> None:
        label = row_group = NONE
        stretch = 0
        previous: Block | None = None
        open_lists: list[tuple[int, int]] = []  # the depth and opener of each
        for number, unit in enumerate(page.units):
            block = first_block(page, unit)
            if previous is None or (block.headings, block.region) != (previous.headings, previous.region):
                label = NONE
            is_new_block = previous is None or block.start != previous.start
            goes_on = (
                previous and block.kind == previous.kind in ("item", "cell") and block.table == previous.table
            )
            stretch += is_new_block and not goes_on
            if block.kind != "item":
                open_lists = []
            elif is_new_block:
                depth = block.level or 1
                open_lists = [opened for opened in open_lists if opened[0] <= depth]
                if not open_lists or open_lists[-1][0] < depth:
                    is_introduced = (
                        previous
                        and previous.kind in ("paragraph", "item")
                        and previous.region == block.region
                    )
                    open_lists.append((depth, number - 1 if is_introduced else NONE))
            if not (unit.cells and goes_on):
                row_group = NONE
            self.label.append(label)
            self.list_opener.append(open_lists[-1][1] if open_lists else NONE)
            self.row_group.append(row_group)
            self.stretch.append(stretch)
            if unit.cells:
                self.last_rows[block.table] = number
                if unit.cells[-1].column == 1:
                    row_group = number
            elif block.kind == "heading":
                label = NONE
                if block.is_in_content:
                    self.top_headings.update(block.headings[:1])
                if block.struck:
                    self.struck_headings.add(block.headings)
            elif _is_label(page, unit, block):
                label = number
            previous = block


survey = once_per_page(Survey)


def page_title(page: PageText) -> str | None:
    """The heading that all of the content's other headings stand under."""
    tops = survey(page).top_headings
    return next(iter(tops)) if len(tops) == 1 else None


def first_block(page: PageText, unit: TextUnit) -> Block:
    return unit.cells[0] if unit.cells else page.block_at(unit.start)


def is_prose(page: PageText, unit: TextUnit, block: Block) -> bool:
    """False for a link, a picture, a bare number, an advert's label and a line such as "Updated 1 May"."""
    linked = sum(max(min(link.end, unit.end) - max(link.start, unit.start), 0) for link in block.links)
    if linked > _MOSTLY * (unit.end - unit.start):
        return False
    words = without_additions(page.text, unit.start, unit.end, block.marks)
    is_noise = len(words) <= _LONGEST_LABEL and (ADVERT_LABEL.fullmatch(words) or volatile_line(words))
    return bool(_LETTERS.search(words)) and not is_noise


def _is_label(page: PageText, unit: TextUnit, block: Block) -> bool:
    if block.kind != "paragraph" or (unit.start, unit.end) != (block.start, block.end):
        return False
    if block.setting == "title":
        return True
    is_open_ended = page.is_fragment(unit) or page.text[unit.end - 1] in ":："
    is_short = unit.end - unit.start <= _LONGEST_LABEL
    return is_short and (is_open_ended or block.setting == "emphasis") and is_prose(page, unit, block)

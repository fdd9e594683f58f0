"""Which headings only name what their text is about, as the page itself shows. Pure.

A subject comes up again in its section. A heading such as "Old wives' tales" or "What we decided against"
speaks of its section, whose sentences do not repeat it.
"""

from collections import defaultdict

from recorder.language.topics import unexplained
from recorder.text.context.survey import first_block
from recorder.text.page import PageText, once_per_page

# In characters. A shorter section proves nothing by repeating a word, and a longer one is read this far.
_SHORTEST_SECTION = 250
_LONGEST_SECTION = 10_000
_SHORTEST_WORD = 4
_NEARLY_ALL = 0.8
_ENOUGH_OF_A_HEADLINE = 4


class Subjects:
    def __init__(self, page: PageText) -> None:
        self._texts: dict[tuple[str, ...], str] = defaultdict(str)
        self._known: dict[tuple[str, ...], bool] = {}
        for unit in page.units:
            if first_block(page, unit).kind != "heading":
                for depth in range(1, len(unit.section) + 1):
                    if len(self._texts[unit.section[:depth]]) < _LONGEST_SECTION:
                        self._texts[unit.section[:depth]] += f" {page.words(unit)}"
        self.titles = _titles(page)
        code = sum(block.end - block.start for block in page.blocks if block.kind == "code")
        self.is_preformatted = code > len(page.text) * _NEARLY_ALL
        """Some pages set all their prose as code."""

    def is_subject(self, section: tuple[str, ...], language: str | None) -> bool:
        """Whether a section repeats most of its heading's own words."""
        if section not in self._known:
            text = self._texts[section]
            own, strange = (
                [word for word in unexplained(section[-1], said, language) if not is_slight(word)]
                for said in ("", " ".join([*section[:-1], text]))
            )
            repeated = len(own) - len(strange)
            is_repeated = repeated > len(strange) or repeated >= _ENOUGH_OF_A_HEADLINE
            self._known[section] = len(text) >= _SHORTEST_SECTION and is_repeated
        return self._known[section]


def is_slight(word: str) -> bool:
    """Short words are mostly articles and the like, in any language."""
    return len(word) < _SHORTEST_WORD and word.isascii()


def _titles(page: PageText) -> set[str]:
    """The headings of the page's header and menus, and its content's one heading of the first rank."""
    headings = [block for block in page.blocks if block.kind == "heading" and block.headings]
    own = [block for block in headings if block.is_in_content]
    titles = [block for block in headings if block.region in ("header", "navigation")]
    first_rank = [block for block in own if block.level == 1]
    in_main = [block for block in first_rank if block.region == "main"] or first_rank
    titles += in_main if len({block.headings[-1] for block in in_main}) == 1 else []
    return {block.headings[-1] for block in titles}


subjects = once_per_page(Subjects)

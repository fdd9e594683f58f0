"""Links that scroll a browser to a passage on the live page. They are a convenience, not evidence."""

from urllib.parse import quote

from recorder.catalogue import Catalogue
from recorder.language.folding import caseless
from recorder.model.passage import Passage
from recorder.model.text import Mark
from recorder.quoting.views import text_of
from recorder.text.marks import is_addition

_LONGEST_TERM = 300


def to_link(catalogue: Catalogue, passage: Passage) -> str:
    url = catalogue.evidence(passage.evidence_id).url
    if passage.locator.page:
        return f"{url.partition('#')[0]}#page={passage.locator.page}"
    page, rewriting = catalogue.page(text_of(catalogue, passage.text_id)).rewritten(_as_the_browser_searches)
    start, end = rewriting.forward((passage.start, passage.end))
    if start == end:  # a browser does not search the words of pictures
        return url
    directive = _directive(page.text, start, end)
    return f"{url.partition(':~:')[0]}{'' if '#' in url else '#'}:~:text={directive}"


def _as_the_browser_searches(mark: Mark) -> str | None:
    return "" if is_addition(mark) else mark.earlier


def _directive(text: str, start: int, end: int) -> str:
    # A term cannot cross a block, and the browser takes the first match, so context grows until that is ours.
    lines = text[start:end].split("\n")
    terms = lines
    if len(lines) > 1 or len(lines[0]) > _LONGEST_TERM:
        first, last = lines[0].split(" "), lines[-1].split(" ")
        count = 12 if len(lines) > 1 else min(12, len(first) // 2)
        terms = [" ".join(first[:count]), " ".join(last[-count:])] if count else lines
    line_before = text[max(start - 2000, 0) : start].rstrip().rpartition("\n")[2].split(" ")
    line_after = text[end : end + 2000].lstrip().partition("\n")[0].split(" ")
    earlier = "".join(caseless(text[: end + 2000]).text.split())
    own = len("".join(caseless(text[:start]).text.split()))
    prefix = suffix = ""
    for words in (0, 3, 8, 30):
        prefix, suffix = (
            " ".join(line_before[len(line_before) - min(words, len(line_before)) :]),
            " ".join(line_after[:words]),
        )
        lead = "".join(caseless(prefix).text.split())
        sought = lead + "".join(caseless(terms[0] + (suffix if len(terms) == 1 else "")).text.split())
        if earlier.find(sought) == own - len(lead):
            break

    def encoded(term: str) -> str:
        return quote(term, safe="").replace("-", "%2D")

    parts = [prefix and f"{encoded(prefix)}-", *map(encoded, terms), suffix and f"-{encoded(suffix)}"]
    return ",".join(filter(None, parts))

"""A page's markup, without the comments, teasers and sidebars whose dates are not the page's."""

import re

from selectolax.lexbor import LexborNode

from recorder.language.normalise import printable
from recorder.text.html.markup import parse

_OTHER_VOICES = re.compile(r"comment(?!ary)|kommentar|caption", re.I)
_OTHER_STORIES = re.compile(r"related|sidebar|teaser|recommend|popular|trending|recent|latest", re.I)
_SHORTEST_TITLE = 18


def _squeezed(words: str) -> str:
    return "".join(printable(words).split())


def _is_aside(node: LexborNode) -> bool:
    names = f"{node.attrs.get('class')} {node.attrs.get('id')}"
    if node.tag in ("nav", "figcaption") or _OTHER_VOICES.search(names):
        return True
    # A "teaser" that names no story may hold the page's own byline.
    is_named_so = node.tag == "aside" or _OTHER_STORIES.search(names)
    titles = node.css("a, h2, h3, h4") if is_named_so else ()
    return any(len(_squeezed(title.text())) > _SHORTEST_TITLE for title in titles)


class Document:
    def __init__(self, html: str) -> None:
        self.tree = parse(html)
        self.json_ld = [script.text() for script in self.tree.css("script[type*='ld+json' i]")]
        self.prints_own_clock = "document.lastModified" in html
        self.meta: dict[str, list[str]] = {}
        for tag in self.tree.css("meta[content]"):
            attributes = tag.attributes
            if name := attributes.get("property") or attributes.get("name") or attributes.get("http-equiv"):
                self.meta.setdefault(name.lower(), []).append(attributes["content"] or "")
        title = self.tree.css_first("title")
        self.title = " ".join(filter(None, (self.first_meta("og:title"), title.text() if title else None)))
        self._aside = "|".join(self._remove_asides())
        self._own = _squeezed(self.tree.body.text()) if self.tree.body else ""

    def _remove_asides(self) -> list[str]:
        """Returns their words. An element that holds the headline or the article is never one."""
        around_article = set()
        title = _squeezed(self.title)
        headings = ((node, _squeezed(node.text())) for node in self.tree.css("h1, h2, h3")[:200])
        headlines = [node for node, words in headings if node.tag == "h1" or (words and words in title)]
        for inner in (*headlines[:3], self.tree.css_first("main"), self.tree.css_first("article")):
            while inner is not None:
                around_article.add(inner.mem_id)
                inner = inner.parent
        words, waiting = [], [*self.tree.body.iter()] if self.tree.body else []
        while waiting:
            if not (node := waiting.pop()).is_element_node:
                continue
            if node.mem_id not in around_article and _is_aside(node):
                words.append(_squeezed(node.text()))
                node.decompose()
            else:
                waiting += node.iter()
        return words

    def first_meta(self, *names: str) -> str | None:
        return next((self.meta[name][0] for name in names if name in self.meta), None)

    def stands_aside(self, line: str) -> bool:
        """Whether a line stands only in asides. It is found by its words, having no offsets in the markup."""
        words = _squeezed(line)
        return words in self._aside and words not in self._own

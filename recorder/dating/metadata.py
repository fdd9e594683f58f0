"""Dates that markup names outright. htmldate gives neither their time and zone, nor which is the update."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from recorder.dating.document import Document
from recorder.dating.signal import Signal, SignalSource, day_of
from recorder.language.dates import WrittenDate, dates_in
from recorder.language.normalise import normalise
from recorder.model.dates import Role

_MOST_ELEMENTS = 200
_LONGEST_VALUE = 80

# Matched against a name's letters, so that a vendor's prefix and punctuation do not matter.
_NAMES: dict[Role, re.Pattern[str]] = {
    "updated": re.compile(r"(modified|updated?|revised|lastmod|modification)(time|date|at|on)?$"),
    "published": re.compile(r"(publish(ed)?|publication|pub|issued)(time|date|datetime|at|on)?$"),
}
_PROPERTIES: dict[str, Role] = {"datePublished": "published", "dateModified": "updated"}
# Things on or around a page, whose dates are their own.
_OTHER_THING = re.compile(
    r"Comment|Answer|ImageObject|ItemList|ListItem|WebSite|Organization|Person|Event|Book|Movie|Product|Music"
)
_WRITING = re.compile(r"Article|Posting|Report|Recipe")
_EVENT_START = re.compile(r'"startDate"\s{0,3}:\s{0,3}"(\d{4}-\d\d-\d\d)')


def _value(words: object, language: str | None) -> WrittenDate | None:
    value = str(words).strip()
    if not isinstance(words, str | int) or len(value) > _LONGEST_VALUE:
        return None
    if re.fullmatch(r"1[0-9]{9}([0-9]{3})?", value):  # seconds or milliseconds since 1970
        value = datetime.fromtimestamp(int(value[:10]), UTC).isoformat()
    value = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4,6}Z?)?$", r"\1-\2-\3", value)
    # A program that writes slashes follows its own locale, not the page's.
    found = dates_in(value, None if "/" in value else language)
    is_placeholder = found and found[0].readings[0].startswith(("1970-01-01", "1969-12-31", "1900-01-01"))
    return found[0] if len(found) == 1 and not is_placeholder else None


def _signals(name: str, role: Role, words: object, language: str | None) -> Iterator[Signal]:
    if written := _value(words, language):
        yield Signal(role, SignalSource.METADATA, name, written.readings, written.precision)


def _entities(data: Any) -> Iterator[dict[str, Any]]:
    """What a JSON-LD script says the page is, but not what that cites, reviews or lists."""
    waiting = [data]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, dict):
            waiting += [item.get("@graph"), item.get("mainEntity")]
            if not _OTHER_THING.search(str(item.get("@type"))) and _PROPERTIES.keys() & item.keys():
                yield item


def _json_ld(document: Document, language: str | None) -> Iterator[Signal]:
    entities: list[dict[str, Any]] = []
    for script in document.json_ld:
        try:
            entities += _entities(json.loads(script, strict=False))
        except (ValueError, RecursionError):  # templates often leave a quotation mark or a comma astray
            pairs = re.findall(rf'"({"|".join(_PROPERTIES)})"\s*:\s*"([^"]*)"', script)
            entities += [{name: value} for name, value in pairs]
    writings = [entity for entity in entities if _WRITING.search(str(entity.get("@type")))]
    named = [entity for entity in writings if str(entity.get("headline") or "\0") in document.title]
    for entity in (named or writings or entities)[:_MOST_ELEMENTS]:
        for name, role in _PROPERTIES.items():
            yield from _signals(f"json-ld {name}", role, entity.get(name), language)


def _meta_tags(document: Document, language: str | None) -> Iterator[Signal]:
    for name, content in islice(document.meta.items(), 5 * _MOST_ELEMENTS):
        letters = re.sub("[^a-z]", "", name[:_LONGEST_VALUE])
        role = next((role for role, pattern in _NAMES.items() if pattern.search(letters)), None)
        if role and not re.search("video|image|book|music", letters):
            for value in content[:_MOST_ELEMENTS]:
                yield from _signals(f"meta {name}", role, value, language)


def _stated(node: LexborNode) -> str:
    return node.attributes.get("content") or node.attributes.get("datetime") or normalise(node.text())


def _is_of_other_thing(node: LexborNode) -> bool:
    owner = node.parent
    while owner is not None and not (owner.is_element_node and "itemtype" in owner.attributes):
        owner = owner.parent
    return owner is not None and bool(_OTHER_THING.search(owner.attributes["itemtype"] or ""))


def _microdata(document: Document, language: str | None) -> Iterator[Signal]:
    for name, role in _PROPERTIES.items():
        nodes = document.tree.css(f"[itemprop~={name} i]")[:_MOST_ELEMENTS]
        values = (_stated(node) for node in nodes if not _is_of_other_thing(node))
        found = [
            signal for value in values for signal in _signals(f"microdata {name}", role, value, language)
        ]
        if all(signal.allows(found[0].readings[0]) for signal in found):  # or some date other stories
            yield from found[:1]


def announces_event(document: Document, signal: Signal) -> bool:
    """Whether JSON-LD gives the signal's day as the start of an event, so that it does not date the page."""
    starts = (start for script in document.json_ld for start in _EVENT_START.findall(script))
    return any(day_of(reading) == start for start in starts for reading in signal.readings)


def metadata_signals(document: Document, language: str | None) -> list[Signal]:
    readers = (_json_ld, _meta_tags, _microdata)
    found = dict.fromkeys(signal for read in readers for signal in read(document, language))
    return list(found)[:_MOST_ELEMENTS]


def time_elements(document: Document, language: str | None) -> dict[str, WrittenDate]:
    """The date that markup gives for words such as "Tuesday", unless the same words stand for several."""
    meanings: dict[str, set[WrittenDate]] = {}
    for node in document.tree.css("time[datetime]")[:_MOST_ELEMENTS]:
        words = normalise(node.text())
        if 2 < len(words) <= _LONGEST_VALUE and (written := _value(_stated(node), language)):
            meanings.setdefault(words, set()).add(written)
    return {words: dates.pop() for words, dates in meanings.items() if len(dates) == 1}

"""Attaches the quote selectors of other tools' annotations."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from recorder.anchors.locate import Span, find
from recorder.files.reading import read_text_file
from recorder.language.folding import spaceless
from recorder.language.normalise import normalise
from recorder.model.errors import (
    AmbiguousQuoteError,
    InputError,
    NotFoundError,
    QuoteError,
    QuoteNotFoundError,
)
from recorder.model.passage import ImportedAnnotation, Passage
from recorder.quoting.anchoring import Attacher, Place
from recorder.quoting.cite import Citer, Wanted
from recorder.text.page import PageText


class ForeignAnnotation(NamedTuple):
    """Another tool's annotation. `exact` is None if it has no quote selector."""

    name: str
    source: str | None
    exact: str | None = None
    prefix: str = ""
    suffix: str = ""


def read_annotations(file: Path) -> list[ForeignAnnotation]:
    """One annotation, a list, JSON Lines, a W3C page or collection, or a Hypothesis export."""
    source, documents, position, decoder = read_text_file(file).strip(), [], 0, json.JSONDecoder()
    try:
        while position < len(source):
            document, position = decoder.raw_decode(source, position)
            documents.append(document)
            while source[position : position + 1].isspace():
                position += 1
        annotations = list(_objects_with("target", documents))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None
    if not annotations:
        raise InputError(f'{file} holds no annotation: nothing in it has a "target".')
    return [_foreign(annotation, number) for number, annotation in enumerate(annotations, 1)]


def _objects_with(key: str, value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and key in value:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _objects_with(key, inner)


def _foreign(annotation: dict[str, Any], number: int) -> ForeignAnnotation:
    name = str(annotation.get("id") or number)
    for target in _objects_with("selector", annotation["target"]):
        source = target.get("source") or annotation.get("uri")
        source = source.get("id") if isinstance(source, dict) else source
        for selector in _objects_with("exact", target["selector"]):
            words = (str(selector.get(key) or "") for key in ("exact", "prefix", "suffix"))
            return ForeignAnnotation(name, source if isinstance(source, str) else None, *words)
    return ForeignAnnotation(name, None)


def locate_foreign(page: PageText, annotation: ForeignAnnotation) -> Span | None:
    """Other tools extract other text around a sentence, so only the context inside it has to agree."""
    spans = find(page, annotation.exact or "")
    before, after = (spaceless(normalise(words)).text for words in (annotation.prefix, annotation.suffix))

    def agrees(span: Span) -> bool:
        units = page.units_of(*span)
        lead = spaceless(page.text[page.units[units[0]].start : span[0]].strip()).text
        tail = spaceless(page.text[span[1] : page.units[units[-1]].end].strip()).text
        return (lead.endswith(before) or before.endswith(lead)) and (
            tail.startswith(after) or after.startswith(tail)
        )

    fitting = list(filter(agrees, spans))
    if spans and not fitting:
        raise QuoteNotFoundError(
            "The words are there, but the sentence around them is not the annotated one."
        )
    if len(fitting) > 1:
        fitting = find(page, annotation.exact or "", annotation.prefix, annotation.suffix)
        if len(fitting) != 1:
            raise AmbiguousQuoteError("The quote occurs several times, and its context does not pick one.")
    return fitting[0] if fitting else None


def _attach(attacher: Attacher, annotation: ForeignAnnotation, capture_id: str | None) -> Passage:
    if not annotation.exact or not (reference := capture_id or annotation.source):
        raise InputError("It has no quote selector, or names no page.")
    citer = Citer(attacher, reference)
    for mode, text in citer.sources.items():
        if span := locate_foreign(attacher.catalogue.page(text), annotation):
            return citer.passage(Place(mode, text, span))
    raise QuoteNotFoundError(citer.why_absent(Wanted(annotation.exact)))


def attach_annotations(attacher: Attacher, file: Path, capture_id: str | None) -> list[ImportedAnnotation]:
    """One result for each annotation; none is dropped."""
    results = []
    for annotation in read_annotations(file):
        try:
            passage, problem = _attach(attacher, annotation, capture_id), None
        except (QuoteError, NotFoundError, InputError) as error:
            passage, problem = None, str(error)
        results.append(ImportedAnnotation(annotation=annotation.name, passage=passage, error=problem))
    return results

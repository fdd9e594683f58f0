"""Writes a checked answer for its reader. The bytes change only when its evidence is superseded."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from recorder.claims.formatting import without_markdown
from recorder.files.templates import template
from recorder.model.answers import Answer, Citation, Claim
from recorder.model.context import ContextPart
from recorder.model.errors import InputError
from recorder.text.markdown import escape

_LONGEST_QUOTE = 1000
_STALE = "Some of its evidence has been superseded since this answer was checked. Check it again."
_FORMATS = {"md": "markdown", "markdown": "markdown", "htm": "html", "html": "html"}


class _Source(NamedTuple):
    number: int
    url: str
    words: str
    context: list[str]
    provenance: str
    why_stale: str | None


class _Kept(NamedTuple):
    text: str
    qualification: str | None
    """Why it is only partly supported."""
    sources: list[_Source]

    @property
    def is_stale(self) -> bool:
        return any(source.why_stale for source in self.sources)


def render(answer: Answer, format: str, stale: Mapping[str, str]) -> str:
    """An answer's supported claims, as Markdown or HTML. Its free text is unchecked, and so left out.

    `stale` says, by passage ID, why a citation can no longer be relied on.
    """
    if (chosen := _FORMATS.get(format.lower().lstrip("."))) is None:
        raise InputError(f"An answer is written as Markdown (.md) or HTML (.html), not as {format!r}.")
    by_passage = dict[str, _Source]()
    kept = [
        _kept(claim, by_passage, stale)
        for claim in answer.claims
        if claim.support_status in ("supported", "partially_supported")
    ]
    sources, removed = [*by_passage.values()], len(answer.claims) - len(kept)
    warning = _STALE if any(claim.is_stale for claim in kept) else None
    footer = f"Checked {answer.created_at:%Y-%m-%d %H:%M} UTC as {answer.id}."
    if removed:
        footer += (
            f" {removed} of {len(answer.claims)} claims had no support and "
            f"{'was' if removed == 1 else 'were'} removed."
        )
    if chosen == "html":
        page = template(Path(__file__).with_name("answer.html"))
        return page.render(answer=answer, warning=warning, kept=kept, sources=sources, footer=footer)
    parts = [f"# {_line(answer.question)}"] if answer.question else []
    parts += [f"**{warning}**"] if warning else []
    parts += [*map(_paragraph, kept)] or ["No claim of this answer is supported."]
    parts += ["## Sources", *map(_list_item, sources)] if sources else []
    return "\n\n".join([*parts, _line(footer)]) + "\n"


def _kept(claim: Claim, sources: dict[str, _Source], stale: Mapping[str, str]) -> _Kept:
    """Adds the claim's new citations to `sources`."""
    holding = [citation for citation in claim.citations if citation.holds]
    for citation in holding:
        if citation.passage_id not in sources:
            sources[citation.passage_id] = _source(len(sources) + 1, citation, stale.get(citation.passage_id))
    qualification = None if claim.support_status == "supported" else " ".join(claim.reasons)
    return _Kept(without_markdown(claim.text), qualification, [sources[own.passage_id] for own in holding])


def _source(number: int, citation: Citation, why_stale: str | None) -> _Source:
    words = citation.statement or citation.exact
    shown = f"{words[:_LONGEST_QUOTE]}…" if len(words) > _LONGEST_QUOTE else words
    times = (
        f"Captured {citation.captured_at:%Y-%m-%d %H:%M} UTC ({citation.capture_id}), "
        f"last verified {citation.verified_at:%Y-%m-%d %H:%M} UTC."
    )
    provenance = ". ".join(filter(None, (citation.agency, citation.section, times)))
    return _Source(number, citation.url, shown, _context_lines(citation.context or ()), provenance, why_stale)


def _context_lines(context: Sequence[ContextPart]) -> list[str]:
    """Parts of one kind that follow one another share a line."""
    lines = []
    for kind, parts in groupby(context, lambda part: part.kind):
        joint = " › " if kind == "heading" else " … " if kind == "paragraph" else " "
        lines.append(str(ContextPart(kind=kind, text=joint.join(part.text for part in parts))))
    return lines


def _line(words: str) -> str:
    return escape(" ".join(words.split()))


def _paragraph(claim: _Kept) -> str:
    marks = "".join(f"\\[{source.number}\\]" for source in claim.sources)
    text = f"{_line(claim.text)} {marks}"
    if claim.qualification is not None:
        text = f"**Only partly supported:** {text} ({_line(claim.qualification)})"
    else:
        text += " *(supported when checked)*" if claim.is_stale else " *(supported)*"
    return f"**Stale:** {text}" if claim.is_stale else text


def _list_item(source: _Source) -> str:
    marker, link = f"{source.number}. ", quote(source.url, safe=":/?#&=%@+,;~[]")
    details = [f"**Stale:** {_line(source.why_stale)}"] if source.why_stale else []
    details += map(_line, source.context)
    first = f"{marker}“{_line(source.words)}” <{link}> {_line(source.provenance)}"
    return "\n".join([first, *(f"{' ' * len(marker)}- {detail}" for detail in details)])

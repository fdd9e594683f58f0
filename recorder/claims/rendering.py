"""Writes a checked answer for its reader. The same record always gives the same bytes."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from recorder.files.templates import template
from recorder.model.answers import Answer, Citation, Claim
from recorder.model.errors import InputError
from recorder.text.markdown import escape

_LONGEST_QUOTE = 300
_FORMATS = {"md": "markdown", "markdown": "markdown", "htm": "html", "html": "html"}


class _Kept(NamedTuple):
    claim: Claim
    numbers: list[int]


def render(answer: Answer, format: str) -> str:
    """An answer's supported claims, as Markdown or HTML. Its free text is unchecked, and so left out."""
    if (chosen := _FORMATS.get(format.lower().lstrip("."))) is None:
        raise InputError(f"An answer is written as Markdown (.md) or HTML (.html), not as {format!r}.")
    kept, citations = list[_Kept](), dict[str, tuple[int, Citation]]()
    for claim in answer.claims:
        if claim.support_status in ("supported", "partially_supported"):
            numbers = []
            for citation in claim.citations:
                if citation.holds:
                    number, _ = citations.setdefault(citation.passage_id, (len(citations) + 1, citation))
                    numbers.append(number)
            kept.append(_Kept(claim, numbers))
    removed = len(answer.claims) - len(kept)
    footer = f"Checked {answer.created_at:%Y-%m-%d %H:%M} UTC as {answer.id}."
    if removed:
        footer += (
            f" {removed} of {len(answer.claims)} claims had no support and "
            f"{'was' if removed == 1 else 'were'} removed."
        )
    sources = [
        (number, citation, _excerpt(citation), _provenance(citation))
        for number, citation in citations.values()
    ]
    if chosen == "html":
        page = template(Path(__file__).with_name("answer.html"))
        return page.render(answer=answer, kept=kept, sources=sources, footer=footer)
    parts = [f"# {_line(answer.question)}"] if answer.question else []
    parts += [_paragraph(claim, numbers) for claim, numbers in kept] or [
        "No claim of this answer is supported."
    ]
    if sources:
        parts.append("## Sources")
    for number, citation, excerpt, provenance in sources:
        link = quote(citation.url, safe=":/?#&=%@+,;~[]")
        parts.append(f"{number}. “{_line(excerpt)}” <{link}> {_line(provenance)}")
    return "\n\n".join([*parts, _line(footer)]) + "\n"


def _line(words: str) -> str:
    return escape(" ".join(words.split()))


def _paragraph(claim: Claim, numbers: list[int]) -> str:
    marks = "".join(f"\\[{number}\\]" for number in numbers)
    if claim.support_status == "supported":
        return f"{_line(claim.text)} {marks} *(supported)*"
    return f"**Only partly supported:** {_line(claim.text)} {marks} ({_line(' '.join(claim.reasons))})"


def _excerpt(citation: Citation) -> str:
    words = citation.exact
    return f"{words[:_LONGEST_QUOTE]}…" if len(words) > _LONGEST_QUOTE else words


def _provenance(citation: Citation) -> str:
    times = (
        f"Captured {citation.captured_at:%Y-%m-%d %H:%M} UTC ({citation.capture_id}), "
        f"last verified {citation.verified_at:%Y-%m-%d %H:%M} UTC."
    )
    return ". ".join(filter(None, (citation.agency, citation.section, times)))

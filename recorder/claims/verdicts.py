"""The verdict on one claim, given the evidence that still holds. Pure but for the judge."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from recorder.claims.judge.judge import Judge
from recorder.claims.matching import states_fact, verbatim
from recorder.claims.mismatches import Words, figures, is_among, mismatches
from recorder.language.stems import content_words
from recorder.language.words import affirms
from recorder.model.answers import Support
from recorder.model.facts import Fact, FamilySettings


class Excerpt(NamedTuple):
    """A cited passage, widened to whole sentences and rows."""

    statements: Sequence[Sequence[str]]
    """The spellings of each, the fullest first."""
    context: Sequence[str]
    language: str | None
    audience: str | None = None
    other_audiences: Sequence[str] = ()
    cells: Sequence[tuple[str, str]] = ()
    """The words of each table cell, after its row's label."""


class Accepted(NamedTuple):
    fact: Fact
    family: FamilySettings
    agency: str | None


class Verdict(NamedTuple):
    status: Support
    reasons: tuple[str, ...]
    decided_by: str = "checks"
    score: float | None = None
    fact_id: str | None = None


def weigh(
    claim: str, excerpts: Sequence[Excerpt], facts: Sequence[Accepted], find_judge: Callable[[], Judge | None]
) -> Verdict:
    if not any(map(str.isalnum, claim)):
        return Verdict("unsupported", ("It holds no words.",))
    for fact, family, agency in facts:
        if states_fact(claim, fact, family, agency):
            return Verdict("supported", (f"It states the accepted fact {fact.id}.",), "fact", fact_id=fact.id)
    # An empty statement between two passages keeps them from being read as one run.
    words = verbatim(claim, [spellings for excerpt in excerpts for spellings in (*excerpt.statements, [""])])
    if words.is_whole:
        return Verdict("supported", ("The cited passage says so word for word.",), "verbatim")
    evidence = [
        Words(spellings[0], excerpt.language) for excerpt in excerpts for spellings in excerpt.statements
    ]
    context = [Words(text, excerpt.language) for excerpt in excerpts for text in excerpt.context]
    if faults := mismatches(claim, evidence, context) or [*_other_audience(claim, excerpts)]:
        return Verdict("unsupported", tuple(faults))
    if judge := find_judge():
        return _judged(judge, claim, excerpts)
    if words.longer:
        reason = f"The page says more than the claim does: {words.longer[:500]!r}"
        return Verdict("partially_supported", (reason,), "verbatim")
    if words.has_some:
        reasons = [f"No cited passage says: {part[:200]!r}" for part in words.missing]
        reasons = reasons or ["Its sentences stand apart on the page, and may mean something else together."]
        return Verdict("partially_supported", tuple(reasons), "verbatim")
    return Verdict(
        "unsupported",
        ("It is neither a cited statement word for word nor an accepted fact, and no judge is installed.",),
    )


def _other_audience(claim: str, excerpts: Sequence[Excerpt]) -> Iterator[str]:
    """Faults a claim about one audience that cites only pages for another, which do not name it."""
    if not all(excerpt.audience for excerpt in excerpts):
        return
    cited = [
        words
        for excerpt in excerpts
        for words in (excerpt.audience or "", *(spellings[0] for spellings in excerpt.statements))
    ]
    for other in dict.fromkeys(name for excerpt in excerpts for name in excerpt.other_audiences):
        if affirms(claim, other) and not any(affirms(words, other) for words in cited):
            own = excerpts[0].audience
            yield f"The claim is about the audience {other!r}, and its source is for {own!r}."


def _row_left_out(claim: str, excerpts: Sequence[Excerpt]) -> str | None:
    """The label of the row that a claim takes its figure from without naming it.

    A judge finds "the fee is 50 euros" in the row for small firms, but a reader applies it to everyone.
    """
    named = {*content_words(claim)}
    cells = [(label, words, excerpt.language) for excerpt in excerpts for label, words in excerpt.cells]
    for claimed in figures(claim, None).quantities:
        labels = [
            label
            for label, words, language in cells
            if is_among(claimed, figures(words, language).quantities)
        ]
        if labels and not any(named & {*content_words(label)} for label in labels):
            return labels[0]
    return None


def _judged(judge: Judge, claim: str, excerpts: Sequence[Excerpt]) -> Verdict:
    passages = [
        "\n".join([*excerpt.context, *(spellings[0] for spellings in excerpt.statements)])
        for excerpt in excerpts
    ]
    status, score, parts = judge.weigh(claim, passages)
    if status == "supported" and (label := _row_left_out(claim, excerpts)):
        return Verdict(
            "partially_supported", (f"The page states it only in the row {label!r}.",), "checks", score
        )
    reasons = [f"The judge finds no support for: {part[:200]!r}" for part in parts]
    if status == "supported" or not reasons:
        reasons = [
            f"The judge finds that the cited passages {'' if status == 'supported' else 'do not '}entail it."
        ]
    return Verdict(status, tuple(reasons), judge.name, score)

"""The verdict on one claim, given the evidence that still holds. Pure but for the judge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from recorder.claims.doubts import ContextReader, Doubt
from recorder.claims.formatting import without_introduction, without_markdown
from recorder.claims.judge.judge import Judge
from recorder.claims.judge.readings import key_sentences
from recorder.claims.matching import Match, Verbatim, gives_value, states_fact, verbatim
from recorder.claims.mismatches import Words, mismatches
from recorder.claims.omissions import omissions, says_more
from recorder.claims.premises import premise
from recorder.claims.spellings import TITLES, SpeltStatement
from recorder.language.normalise import normalise
from recorder.language.references import points_back
from recorder.language.sentences import split_sentences
from recorder.language.stems import content_words
from recorder.language.topics import likely_language
from recorder.language.words import affirms
from recorder.model.answers import Support
from recorder.model.facts import Fact, FamilySettings

FindJudge = Callable[[str | None], Judge | None]
# A claim that is word for word needs no proof of entailment. The judge only has to find none in the context.
_VETOED_BELOW = 0.3
_MOST_DOUBTS = 3


class Excerpt(NamedTuple):
    """A cited passage, widened to whole sentences and rows."""

    statements: Sequence[SpeltStatement]
    year: int
    """In which the page was last seen to say so."""
    audience: str | None = None
    other_audiences: Sequence[str] = ()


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
    written: str, excerpts: Sequence[Excerpt], facts: Sequence[Accepted], find_judge: FindJudge
) -> Verdict:
    claim = without_introduction(without_markdown(written))
    if not any(map(str.isalnum, claim)):
        return Verdict("unsupported", ("It holds no words.",))
    for fact, family, agency in facts:
        if states_fact(claim, fact, family, agency):
            return Verdict("supported", (f"It states the accepted fact {fact.id}.",), "fact", fact_id=fact.id)
    passages, year = [excerpt.statements for excerpt in excerpts], max(excerpt.year for excerpt in excerpts)
    # What looks like formatting may be the page's own words.
    for spelling in dict.fromkeys((normalise(written), without_markdown(written), claim)):
        if (words := verbatim(spelling, passages)).runs:
            is_reviewed = sum(map(len, passages)) == 1 and any(
                gives_value(spelling, fact, family) for fact, family, _ in facts
            )
            return _word_for_word(spelling, words.runs, year, is_reviewed, find_judge)
    if "~~" in claim:
        return Verdict("unsupported", ("Some of its words are struck out.",))
    sources = [source for passage in passages for source in passage]
    evidence = [Words(source.text, source.statement.language) for source in sources]
    context = [
        Words(part.text, source.statement.language)
        for source in sources
        for part in source.statement.parts(*TITLES)
    ]
    if faults := mismatches(claim, evidence, context) or [*_other_audience(claim, excerpts)]:
        return Verdict("unsupported", tuple(faults))
    if sources and not _is_spliced(words) and (judge := find_judge(_language(claim, sources))):
        return _judged(judge, claim, sources, year)
    return _in_part(claim, words, year)


def _word_for_word(
    claim: str, runs: list[list[Match]], year: int, is_reviewed: bool, find_judge: FindJudge
) -> Verdict:
    """The same words may stand in two places, as a myth and as a fact. The better one counts.

    `is_reviewed` says that they state an accepted fact, whose conditions then settle the lesser doubts.
    """
    read = [([doubt for match in run for doubt in _doubts(claim, year, *match)], run) for run in runs]
    doubts, run = min(read, key=lambda pair: (any(doubt.is_grave for doubt in pair[0]), len(pair[0])))
    if any(doubt.is_grave or not is_reviewed for doubt in doubts):
        return _doubted(doubts)
    sources, reason = [match.source for match in run], "The cited passage says so word for word."
    if not (judge := find_judge(_language(claim, sources))):
        return Verdict("supported", (reason,), "verbatim")
    scores = [judge.weigh(source.text, [premise([source])]).score for source in sources]
    if min(scores) < _VETOED_BELOW:
        reason = "The words stand on the page, but the judge finds that their context does not assert them."
        return Verdict("partially_supported", (reason,), judge.name, min(scores))
    return Verdict(
        "supported", (reason, f"The judge, {judge.name}, read its context."), "verbatim", min(scores)
    )


def _in_part(claim: str, words: Verbatim, year: int) -> Verdict:
    if words.longer:
        doubts = [
            *omissions(claim, words.longer),
            says_more(words.longer),
            *_doubts(claim, year, words.longer),
        ]
        return _doubted(doubts, "verbatim")
    if words.found:
        reasons = [f"No cited passage says: {part[:200]!r}" for part in words.missing]
        # Two sentences from different places may say something else together, as "It is free." does.
        reasons = reasons or ["Its sentences stand apart on the page, and may mean something else together."]
        doubts = [doubt for source in words.found for doubt in _doubts(claim, year, source)]
        return _doubted([*map(Doubt, reasons), *doubts], "verbatim")
    return Verdict(
        "unsupported",
        ("It is neither a cited statement word for word nor an accepted fact, and no judge is installed.",),
    )


def _is_spliced(words: Verbatim) -> bool:
    """Whether a sentence such as "This includes lunch." is set after another than the one it follows."""
    return any(
        points_back(second.text) and second.statement.number != first.statement.number + 1
        for first, second in pairwise(words.found)
    )


def _grounds(
    claim: str, sources: list[SpeltStatement], year: int
) -> tuple[list[SpeltStatement], list[Doubt]]:
    """The statements that are most like a claim, and the doubts about those on which it chiefly rests.

    Any other statement that is in doubt is left out, so that it lends the claim nothing.
    """
    indexes = key_sentences(claim, [source.text for source in sources])
    key = {index: sources[index] for index in sorted(indexes)}
    readers = {index: ContextReader(source.statement, claim, year) for index, source in key.items()}
    above = {index: [*reader.from_above()] for index, reader in readers.items()}
    beside = {index: [*readers[index].from_beside(), *omissions(claim, key[index])] for index in key}
    chief = {
        max(key, key=lambda index: (_likeness(sentence, key[index]), not above[index], not beside[index]))
        for sentence in split_sentences(claim)
    }
    doubts = [doubt for index in sorted(chief) for doubt in (*above[index], *beside[index])]
    kept = [
        source
        for index, source in key.items()
        if index in chief or not (above[index] or any(doubt.is_grave for doubt in beside[index]))
    ]
    return kept, doubts


def _likeness(sentence: str, source: SpeltStatement) -> int:
    return len({*content_words(sentence)} & {*content_words(source.text)})


def _judged(judge: Judge, claim: str, sources: list[SpeltStatement], year: int) -> Verdict:
    """The judge can add a doubt, and never lifts one."""
    key, doubts = _grounds(claim, sources, year)
    if any(doubt.is_grave for doubt in doubts):
        return _doubted(doubts)
    status, score, parts = judge.weigh(claim, [premise(key)])
    reasons = [f"The judge finds no support for: {part[:200]!r}" for part in parts]
    if status == "supported" and doubts:
        return _doubted(doubts)._replace(score=score)
    if status == "supported" or not reasons:
        finding = "entail" if status == "supported" else "do not entail"
        reasons = [f"The judge finds that the cited passages {finding} it."]
    return Verdict(status, tuple(reasons), judge.name, score)


def _doubts(claim: str, year: int, source: SpeltStatement, is_whole_row: bool = False) -> list[Doubt]:
    reader = ContextReader(source.statement, claim, year)
    return [*reader.from_above(is_whole_row), *reader.from_beside()]


def _doubted(doubts: Iterable[Doubt], decided_by: str = "context") -> Verdict:
    gravest, *others = sorted(doubts, key=lambda doubt: not doubt.is_grave)
    reasons = [*dict.fromkeys(doubt.reason for doubt in (gravest, *others))][:_MOST_DOUBTS]
    if gravest.is_grave:
        return Verdict("unsupported", tuple(reasons), "context")
    return Verdict("partially_supported", tuple(reasons), decided_by)


def _language(claim: str, sources: Sequence[SpeltStatement]) -> str | None:
    """English only if the claim and its evidence both are. Pages often declare their template's language."""
    evidence = " ".join(source.text for source in sources)
    declared = [source.statement.language for source in sources if source.statement.language]
    languages = [*declared, likely_language(evidence), likely_language(claim)]
    return next((tag or "und" for tag in languages if not (tag or "").lower().startswith("en")), "en")


def _other_audience(claim: str, excerpts: Sequence[Excerpt]) -> Iterator[str]:
    """Faults a claim about one audience that cites only pages for another, which do not name it."""
    if not all(excerpt.audience for excerpt in excerpts):
        return
    cited = [
        words
        for excerpt in excerpts
        for words in (excerpt.audience or "", *(source.text for source in excerpt.statements))
    ]
    for other in dict.fromkeys(name for excerpt in excerpts for name in excerpt.other_audiences):
        if affirms(claim, other) and not any(affirms(words, other) for words in cited):
            own = excerpts[0].audience
            yield f"The claim is about the audience {other!r}, and its source is for {own!r}."

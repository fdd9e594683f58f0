"""Compares two captures: identical, different only in formatting or boilerplate, or changed in content."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recorder.anchors.attach import difference
from recorder.catalogue import Catalogue
from recorder.history.documents import Pair, paired_documents
from recorder.history.observations import Observation
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model.base import Mode, sha256
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture, Evidence, PageDocument
from recorder.model.text import Block
from recorder.model.watch import Change, Diff, DiffVerdict, SourceSettings
from recorder.quoting.anchoring import TEXT_MODES
from recorder.quoting.comparable import Comparable, is_same_reading
from recorder.quoting.content import markup
from recorder.text.html.main import blocks_inside, main_blocks
from recorder.text.page import PageText
from recorder.watch.changes import Version, changes, unread_change
from recorder.watch.documents import watched_pairs
from recorder.watch.registry import source_of

_GRAVEST_FIRST = ("content_changed", "could_not_check", "formatting_only", "identical")
_NEWLY_REACHED = (
    "the earlier capture did not open the page's sections, "
    "so they were compared only as far as its HTML holds them"
)


class _Comparison(NamedTuple):
    verdict: DiffVerdict
    reason: str | None = None
    mode: Mode | None = None
    main_sha256: tuple[str | None, str | None] = (None, None)
    changes: tuple[Change, ...] = ()


def compare(catalogue: Catalogue, first: str, second: str | None) -> Diff:
    """Two captures, or one and the version before it. A watched page is compared by its source's regions."""
    new = catalogue.observation(second or first)
    history = catalogue.history(second or first)
    source = source_of(catalogue, history.page)
    settings = source.settings if source else None
    if second:
        return diff(catalogue, catalogue.observation(first), new, settings)
    if (result := diff_from_previous(catalogue, history, new, settings)) is None:
        raise NotFoundError(f"There is no earlier usable capture of {history.page} to compare with.")
    return result


def diff_from_previous(
    catalogue: Catalogue, history: PageHistory, new: Observation, source: SourceSettings | None
) -> Diff | None:
    earlier = history.versions_before(new)
    if (old := next(earlier, None)) is None:
        return None
    result = diff(catalogue, catalogue.observation(old.holder_id), new, source)
    # A fetch with no browser in between must not hide a change in what scripts show.
    if not result.content_changed and "rendered_dom" in new.modes and result.mode != "rendered_dom":
        rendered = next((seen for seen in earlier if "rendered_dom" in seen.modes), None)
        if (
            rendered
            and old.shows is Shows.PAGE
            and (deeper := diff(catalogue, rendered, new, source)).content_changed
        ):
            return deeper
    return result


def raw_digest(capture: Capture) -> str | None:
    fetch = capture.evidence.get("http_fetch")
    if fetch is None:
        return None
    return fetch.http.decoded_sha256 if fetch.http else fetch.parts[0].sha256  # a document held inline


def diff(catalogue: Catalogue, old: Observation, new: Observation, source: SourceSettings | None) -> Diff:
    before, after = catalogue.one(old.holder_id, Capture), catalogue.one(new.holder_id, Capture)
    if reason := new.showing.reason or old.showing.reason:
        found = _Comparison("could_not_check", reason)
    elif old.shows is not new.shows:
        is_gone = new.shows is Shows.GONE
        reason = f"the page was withdrawn (HTTP {after.status})" if is_gone else "the page is back"
        found = _Comparison("content_changed", reason)
    elif new.shows is Shows.GONE:
        found = _Comparison("identical" if _is_same_file(before, after) else "formatting_only")
    else:
        found = _compare_whole(catalogue, before, after, source)
    return Diff(
        old_id=old.capture_id,
        new_id=new.capture_id,
        url=new.url,
        verdict=found.verdict,
        content_changed=None if found.verdict == "could_not_check" else found.verdict == "content_changed",
        reason=found.reason,
        mode=found.mode,
        raw_sha256=(raw_digest(before), raw_digest(after)),
        main_sha256=found.main_sha256,
        changes=found.changes,
    )


def shows_an_edit(catalogue: Catalogue, old: Observation, part: Observation, source: SourceSettings) -> bool:
    """Whether a capture of part of a page has other words in the place of a version's."""
    before, after = catalogue.one(old.holder_id, Capture), catalogue.one(part.capture_id, Capture)
    return any(change.kind == "edited" for change in _compare_whole(catalogue, before, after, source).changes)


def verdict_if_unchanged(old: Capture, new: Capture) -> DiffVerdict:
    """For two captures whose content is known to be the same."""
    mode = _shared_mode(old, new)
    texts = (capture.evidence[mode].text for capture in (old, new) if mode)
    is_same_text = len({text.identity for text in texts if text}) <= 1
    is_same_text &= all(
        _is_same_file(_alone(old, before), _alone(new, after))
        for before, after in paired_documents(old, new)
        if before and after
    )
    return "identical" if _is_same_file(old, new) and is_same_text else "formatting_only"


def _is_same_file(old: Capture, new: Capture) -> bool:
    return raw_digest(old) is not None and raw_digest(old) == raw_digest(new)


def _shared_mode(old: Capture, new: Capture) -> Mode | None:
    """The best mode in which both captures have a text."""
    for mode in TEXT_MODES:
        if all(mode in capture.evidence and capture.evidence[mode].text for capture in (old, new)):
            return mode
    return None


def _alone(capture: Capture, document: PageDocument) -> Capture:
    """The capture as it would be of this document only, which is then compared as any file is."""
    return capture.model_copy(
        update={"evidence": document.view, "untouched": {}, "states": (), "documents": ()}
    )


def _compare_whole(
    catalogue: Catalogue, old: Capture, new: Capture, source: SourceSettings | None
) -> _Comparison:
    """The page and its documents. A change in any is a change, and without one a doubt about any decides."""
    page = _compare_content(catalogue, old, new, source)
    pairs = watched_pairs(catalogue, old, new, source)
    parts = [page, *(_compare_document(catalogue, old, new, pair) for pair in pairs)]
    verdict = min((part.verdict for part in parts), key=_GRAVEST_FIRST.index)
    reasons = [part.reason for part in parts if part.reason]
    if (old.documents or new.documents) and _search(old) != _search(new):
        reasons.append("documents that only one of the captures looked for were not compared")
    found = tuple(change for part in parts for change in part.changes)
    return page._replace(verdict=verdict, reason="; ".join(reasons) or None, changes=found)


def _search(capture: Capture) -> tuple[bool, str | None] | None:
    search = capture.document_search
    return (search.in_browser, search.links) if search else None


def _compare_document(catalogue: Catalogue, old: Capture, new: Capture, pair: Pair) -> _Comparison:
    before, after = pair
    document = after or before
    assert document
    name = f"the {document.relation} document {document.url}"
    if not (before and after):
        return _Comparison("content_changed", f"{name} is {'new' if after else 'no longer on the page'}")
    found = _compare_content(catalogue, _alone(old, before), _alone(new, after), None)
    reason = found.reason and f"{name}: {found.reason}"
    if found.changes:
        reason = f"{name} has changed"
    in_document = tuple(change.model_copy(update={"document": after.url}) for change in found.changes)
    return _Comparison(found.verdict, reason, changes=in_document)


def _compare_content(
    catalogue: Catalogue, old: Capture, new: Capture, source: SourceSettings | None
) -> _Comparison:
    mode = _shared_mode(old, new)
    pair = [old.evidence[mode], new.evidence[mode]] if mode else []
    texts = [catalogue.text(evidence) for evidence in pair]
    if not any(text.length for text in texts):
        if raw_digest(old) is None or raw_digest(new) is None:
            return _Comparison("could_not_check", "the two captures have no mode with text in common")
        if _is_same_file(old, new):
            return _Comparison("identical")
        return _Comparison("content_changed", "the file differs, and has no text to compare")
    if is_same_reading(*texts):
        return _Comparison(verdict_if_unchanged(old, new), mode=mode)
    both = Comparable(catalogue, *texts)
    sides = both.old, both.new
    pages = [side.page for side in sides]
    chosen = [_content(catalogue, evidence, page, source) for evidence, page in zip(pair, pages, strict=True)]
    if source and source.include and not chosen[1]:
        return _Comparison("could_not_check", f"nothing on the page matches the region {source.include!r}")
    old_digest, new_digest = (
        sha256("\n".join(_words(page, block) for block in blocks).encode())
        for page, blocks in zip(pages, chosen, strict=True)
    )
    versions = [
        Version(sides[side], _levelled(pages, chosen, side), catalogue.layout(texts[side])) for side in (0, 1)
    ]
    found = changes(*versions)
    if _is_only_rearranged(versions):
        found = [change for change in found if change.kind == "edited" and change.impact == ("linked form",)]
    placed = {change.new_chunk_id for change in found} - {None}
    unread = _unread_changes(catalogue, both, versions, source)
    found += [change for change in unread if change.new_chunk_id not in placed]
    found = [_without_secrets(change, both) for change in found]
    verdict: DiffVerdict = "content_changed" if found else "formatting_only"
    if not found and both.is_across_versions:
        verdict = verdict_if_unchanged(old, new)
    return _Comparison(
        verdict,
        _NEWLY_REACHED if both.unread and not found else None,
        mode,
        (old_digest, new_digest),
        tuple(found),
    )


def _unread_changes(
    catalogue: Catalogue, both: Comparable, versions: list[Version], source: SourceSettings | None
) -> Iterator[Change]:
    """The edits to content that only one of the two extractors read."""
    if not both.unread_edits:
        return
    later, is_new = both.later, both.later is both.new
    content = {block.start for block in _content(catalogue, later.evidence, later.stored, source)}
    for edit in both.unread_edits:
        is_content = later.stored.blocks.starts[later.stored.block_index(edit.span[0])] in content
        if is_content and (change := unread_change(edit, versions[is_new], is_new)):
            yield change


def _without_secrets(change: Change, both: Comparable) -> Change:
    was, now = (words and both.without_secrets(words) for words in (change.old, change.new))
    if (was, now) == (change.old, change.new):
        return change
    return change.model_copy(update={"old": was, "new": now, "difference": difference(was or "", now or "")})


def _words(page: PageText, block: Block) -> str:
    return page.marked(block.start, block.end)


def _content(
    catalogue: Catalogue, evidence: Evidence, page: PageText, source: SourceSettings | None
) -> Sequence[Block]:
    if (html := markup(catalogue.store, evidence)) is None:
        return page.blocks
    if source and source.include:
        blocks = blocks_inside(page.text, page.blocks, html, source.include)
    else:
        blocks = main_blocks(page.text, page.blocks, html)
    ignored = blocks_inside(page.text, page.blocks, html, source.ignore) if source and source.ignore else []
    starts = {block.start for block in ignored}
    return [block for block in blocks if block.start not in starts]


def _levelled(pages: list[PageText], chosen: list[Sequence[Block]], side: int) -> PageText:
    """A block that stands in both versions must not seem to come or go because the selection wavered."""
    page, other = pages[side], pages[1 - side]
    if len(chosen[side]) == len(page.blocks):
        return page
    own = {block.start for block in chosen[side]}
    theirs = {(_words(other, block), block.region) for block in chosen[1 - side]}
    their_starts = {block.start for block in chosen[1 - side]}
    # Words that are also in the other version's boilerplate, such as a menu's, prove nothing.
    theirs -= {
        (_words(other, block), block.region) for block in other.blocks if block.start not in their_starts
    }
    return PageText(
        page.text, [b for b in page.blocks if b.start in own or (_words(page, b), b.region) in theirs]
    )


def _is_only_rearranged(versions: list[Version]) -> bool:
    """The same words in the same order and cells, though broken into blocks differently."""
    old, new = (version.content for version in versions)
    labels = [[page.label(unit) for unit in page.units if unit.label] for page in (old, new)]
    return " ".join(old.keys) == " ".join(new.keys) and labels[0] == labels[1]

"""Compares two captures: identical, different only in formatting or boilerplate, or changed in content."""

from typing import NamedTuple

from recorder.catalogue import Catalogue, is_id
from recorder.history.documents import Pair, paired_documents
from recorder.history.observations import Observation
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.model.base import Mode
from recorder.model.errors import InputError, NotFoundError
from recorder.model.evidence import Capture, PageDocument
from recorder.model.watch import Change, Check, Diff, DiffVerdict, SecondLook, SetAside, SourceSettings
from recorder.quoting.anchoring import TEXT_MODES
from recorder.quoting.comparable import is_same_reading
from recorder.quoting.content import markup
from recorder.quoting.reextract import reads_alike
from recorder.store.queries import sources
from recorder.watch.changes import Findings
from recorder.watch.documents import watched_pairs
from recorder.watch.picture_changes import picture_changes
from recorder.watch.registry import source_of
from recorder.watch.text_changes import TextComparison
from recorder.watch.tooltips import HtmlPage, may_differ_in_tooltips, tooltip_changes

_GRAVEST_FIRST = ("content_changed", "could_not_check", "formatting_only", "identical")
_RESCANNED = "the picture of a scanned page differs, though no other words were read in it"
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
    set_aside: tuple[SetAside, ...] = ()


def compare(catalogue: Catalogue, first: str, second: str | None) -> Diff:
    """Two captures in either order, or one and the version before it. A watched page goes by its regions."""
    new = catalogue.observation(second or first)
    old = catalogue.observation(first) if second else None
    if old and _is_later(old, new):
        old, new = new, old
    history = catalogue.history(new.capture_id if old else first)
    source = source_of(catalogue, history.page)
    settings = source.settings if source else None
    if old:
        return diff(catalogue, old, new, settings)
    if not is_id(first):  # the newest capture may be of the address that this one redirects to
        new = history.latest() or new
    if (result := diff_from_previous(catalogue, history, new, settings)) is None:
        raise NotFoundError(f"There is no earlier usable capture of {history.page} to compare with.")
    return result


def _is_later(one: Observation, other: Observation) -> bool:
    """Our own captures go by their order in the archive, since clocks are corrected."""
    if one.imported_from is None and other.imported_from is None:
        return one.rank > other.rank
    return one.seen_at > other.seen_at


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


def _recorded_second_look(catalogue: Catalogue, capture: Capture) -> SecondLook | None:
    check_id = sources.check_that_made(catalogue.index, capture.id)
    check = catalogue.if_sound(check_id, Check)
    return check.second_look if check else None


def diff(
    catalogue: Catalogue,
    old: Observation,
    new: Observation,
    source: SourceSettings | None,
    second_look: SecondLook | None = None,
) -> Diff:
    """`second_look` is for a check that is not stored yet. That of a stored one is looked up."""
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
        second_look = second_look or _recorded_second_look(catalogue, after)
        found = _compare_whole(catalogue, before, after, source, second_look)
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
        set_aside=found.set_aside,
    )


def changes_between(
    catalogue: Catalogue, old: Capture, new: Capture, source: SourceSettings
) -> tuple[Change, ...]:
    """For captures that need not be versions of the page."""
    return _compare_whole(catalogue, old, new, source, None).changes


def shows_an_edit(catalogue: Catalogue, old: Observation, part: Observation, source: SourceSettings) -> bool:
    """Whether a capture of part of a page has other words in the place of a version's."""
    before, after = catalogue.one(old.holder_id, Capture), catalogue.one(part.capture_id, Capture)
    changes = changes_between(catalogue, before, after, source)
    # A picture may not have loaded.
    return any(change.kind == "edited" and "picture" not in change.impact for change in changes)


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
    catalogue: Catalogue,
    old: Capture,
    new: Capture,
    source: SourceSettings | None,
    second_look: SecondLook | None,
) -> _Comparison:
    """The words, tooltips, pictures and documents. Without a change in any of them, a doubt decides."""
    page = _or_file_pictures(catalogue, old, new, _compare_content(catalogue, old, new, source, second_look))
    pictures = picture_changes(catalogue, old, new, source, second_look.pictures if second_look else ())
    tooltips = _compare_tooltips(catalogue, old, new, source, second_look)
    pairs = watched_pairs(catalogue, old, new, source)
    parts = [page, _judged(tooltips), _judged(pictures)]
    parts += (_compare_document(catalogue, old, new, pair) for pair in pairs)
    verdict = min((part.verdict for part in parts), key=_GRAVEST_FIRST.index)
    reasons = [part.reason for part in parts if part.reason]
    if (old.documents or new.documents) and _search(old) != _search(new):
        reasons.append("documents that only one of the captures looked for were not compared")
    found = tuple(change for part in parts for change in part.changes)
    noise = tuple(piece for part in parts for piece in part.set_aside)
    return page._replace(verdict=verdict, reason="; ".join(reasons) or None, changes=found, set_aside=noise)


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
    old, new = _alone(old, before), _alone(new, after)
    found = _or_file_pictures(catalogue, old, new, _compare_content(catalogue, old, new, None, None))
    reason = found.reason and f"{name}: {found.reason}"
    if found.changes:
        reason = f"{name} has changed"
    in_document = tuple(change.model_copy(update={"document": after.url}) for change in found.changes)
    noise = tuple(piece.model_copy(update={"document": after.url}) for piece in found.set_aside)
    return _Comparison(found.verdict, reason, changes=in_document, set_aside=noise)


def _compare_content(
    catalogue: Catalogue,
    old: Capture,
    new: Capture,
    source: SourceSettings | None,
    second_look: SecondLook | None,
) -> _Comparison:
    mode = _shared_mode(old, new)
    pair = [old.evidence[mode], new.evidence[mode]] if mode else []
    texts = [catalogue.text(evidence) for evidence in pair]
    if not any(text.length for text in texts):
        if raw_digest(old) is None or raw_digest(new) is None:
            return _Comparison("could_not_check", "the two captures have no mode with text in common")
        if _is_same_file(old, new):
            return _Comparison("identical")
        if reads_alike(catalogue.store, old.evidence.get("http_fetch"), new.evidence.get("http_fetch")):
            return _Comparison("formatting_only")
        return _Comparison("content_changed", "the file differs, and has no text to compare")
    is_rescanned = (
        texts[0].scans_sha256 != texts[1].scans_sha256
        and texts[0].extractor_version == texts[1].extractor_version
        and not _is_same_file(old, new)
    )
    if is_same_reading(*texts):
        if is_rescanned:
            return _Comparison("content_changed", _RESCANNED, mode)
        return _Comparison(verdict_if_unchanged(old, new), mode=mode)
    compared = TextComparison(catalogue, texts[0], texts[1], source, second_look.words if second_look else ())
    if source and compared.watches_nothing:
        return _Comparison("could_not_check", f"nothing on the page matches the region {source.include!r}")
    found, reason = compared.findings, None
    verdict: DiffVerdict = "content_changed" if found.changes else "formatting_only"
    if not found.changes and is_rescanned:
        verdict, reason = "content_changed", _RESCANNED
    elif not found.changes and compared.both.is_across_versions:
        verdict, reason = verdict_if_unchanged(old, new), _NEWLY_REACHED if compared.both.unread else None
    return _Comparison(verdict, reason, mode, compared.digests, tuple(found.changes), tuple(found.set_aside))


def _or_file_pictures(catalogue: Catalogue, old: Capture, new: Capture, words: _Comparison) -> _Comparison:
    """Two editions of a file with the same words are alike only if their pictures and charts are."""
    before, after = old.evidence.get("http_fetch"), new.evidence.get("http_fetch")
    if words.verdict != "formatting_only" or not (before and after) or _is_same_file(old, new):
        return words
    if words.mode == "rendered_dom":
        return words
    # Imported here, since most watched pages have no such files.
    from recorder.watch.file_pictures import first_picture_change

    try:
        change = first_picture_change(catalogue.store, before, after)
    except InputError as error:
        return words._replace(verdict="could_not_check", reason=f"its pictures were not compared: {error}")
    return words._replace(verdict="content_changed", changes=(change,)) if change else words


def _compare_tooltips(
    catalogue: Catalogue,
    old: Capture,
    new: Capture,
    source: SourceSettings | None,
    second_look: SecondLook | None,
) -> Findings:
    if (mode := _shared_mode(old, new)) is None:
        return Findings()
    before, after = old.evidence[mode], new.evidence[mode]
    if before.parts[0].sha256 == after.parts[0].sha256:
        return Findings()
    old_html, new_html = markup(catalogue.store, before), markup(catalogue.store, after)
    if not (old_html and new_html and may_differ_in_tooltips(old_html, new_html)):
        return Findings()
    old_text, new_text = catalogue.text(before), catalogue.text(after)
    return tooltip_changes(
        HtmlPage(old_html, catalogue.page(old_text)),
        HtmlPage(new_html, catalogue.page(new_text)),
        new_text.language,
        source,
        second_look.words if second_look else (),
    )


def _judged(found: Findings) -> _Comparison:
    verdict: DiffVerdict = (
        "content_changed" if found.changes else "formatting_only" if found.set_aside else "identical"
    )
    return _Comparison(verdict, changes=tuple(found.changes), set_aside=tuple(found.set_aside))

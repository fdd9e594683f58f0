"""The tools that an agent gets. Their docstrings are what it reads."""

import io
import re
from datetime import timedelta
from typing import Annotated, Any

from mcp.server.mcpserver import Image
from PIL import Image as Pillow
from pydantic import Field

from recorder.catalogue import is_id
from recorder.mcp.reading import read_reply
from recorder.mcp.replies import Reply, ReplyPager
from recorder.mcp.restricted import AgentArchive
from recorder.model.answers import SubmittedClaim
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.facts import ValueType
from recorder.model.freshness import Decision
from recorder.model.passage import Anchoring

MAX_URLS = 20
_LARGEST_PICTURE = (1568, 1568)
Ids = Annotated[list[str], Field(description="IDs of passages, or of chunks from `read` or `search`.")]
Conditions = Annotated[dict[str, str] | None, Field(description='As in {"audience": "self-employed"}.')]


def _summary(capture: Capture) -> dict[str, Any]:
    about = capture.model_dump(
        mode="json", include={"capture_id", "url", "final_url", "outcome", "reasons", "status", "title"}
    )
    return about | {"captured_at": capture.started_at.isoformat()}


class Tools:
    def __init__(self, archive: AgentArchive) -> None:
        self._archive, self._pager = archive, ReplyPager()

    def capture(
        self,
        urls: Annotated[list[str], Field(min_length=1, max_length=MAX_URLS)],
        profile: str | None = None,
        open_sections: Annotated[
            bool | None, Field(description="False records only the view as loaded.")
        ] = None,
    ) -> Reply:
        """Record pages now, in a real browser.

        Only the outcome `complete` means that all of a page was seen.
        """
        return self._pager.reply({}, map(_summary, self._archive.capture_now(urls, profile, open_sections)))

    def read(
        self,
        page: Annotated[
            str, Field(description="A URL, or the ID of a capture or of one of its `documents`.")
        ],
        max_age_seconds: Annotated[
            int, Field(ge=0, le=10**9, description="A URL with no capture this recent is captured now.")
        ] = 3600,
        main: Annotated[
            bool, Field(description="Leave out menus, footers and banners, though one may qualify the page.")
        ] = False,
    ) -> Reply:
        """Read a whole page as Markdown, with its folded sections and tabs.

        A chunk follows a marker such as ⟦12⟧; its ID is `text_id`, a dot and that number.
        """
        archive, max_age = self._archive, timedelta(seconds=max_age_seconds)
        capture = archive.capture_of(page) if is_id(page) else archive.no_older_than(page, max_age)
        return read_reply(
            archive, self._pager, capture, page if is_id(page) else None, main, _summary(capture)
        )

    def search(
        self,
        words: Annotated[str, Field(description="Keywords or a question, in the language of the pages.")],
        site: str | None = None,
        since: str | None = None,
        limit: Annotated[int, Field(ge=1, le=200)] = 20,
        current: Annotated[bool, Field(description="Only the current versions of approved sources.")] = False,
        offset: Annotated[int, Field(ge=0, le=100_000, description="A reply's `next_offset`.")] = 0,
    ) -> Reply:
        """Find chunks in the pages recorded so far, old versions too. It does not search the web.

        A hit may be about something else if it has `missing_words`, and is not the page's own words if it has
        a `warning`.
        """
        found = self._archive.search_page(
            words, site=site, since=since, limit=limit, current=current, offset=offset
        )
        fields = {"chunk_id", "capture_id", "url", "title", "captured_at", "snippet"}
        fields |= {"warning", "missing_words"}
        return self._pager.reply(
            found.model_dump(exclude={"hits"}),
            (
                hit.model_dump(mode="json", include=fields) | {"section": str(hit.locator)}
                for hit in found.hits
            ),
        )

    def cite(
        self,
        id: Annotated[str, Field(description="The ID of a capture or chunk, or a captured URL.")],
        quote: Annotated[str | None, Field(description="The exact words. Left out, the whole chunk.")] = None,
        occurrence: Annotated[
            int | None, Field(description="Which, if the words occur more than once.")
        ] = None,
    ) -> Reply:
        """Pin a quote to the evidence, and get the passage ID to cite it by."""
        passage = self._archive.cite(id, quote, occurrence=occurrence)
        fields = {"passage_id", "capture_id", "url", "exact", "prefix", "suffix", "notes"}
        return self._pager.reply(
            passage.model_dump(mode="json", include=fields) | {"section": str(passage.locator)}
        )

    def proof(self, passage_id: str) -> list[str | Image]:
        """See a passage highlighted on the screenshot of its page."""
        if not isinstance(self._archive.get(passage_id), Anchoring):
            raise InputError(f"{passage_id} is not a passage. Get one with `cite`.")
        picture = Pillow.open(io.BytesIO(self._archive.content(passage_id)))
        picture.thumbnail(_LARGEST_PICTURE)
        picture.save(png := io.BytesIO(), "PNG", compress_level=3)
        return [Reply().notice, Image(data=png.getvalue(), format="png")]

    def diff(self, old: str, new: str | None = None) -> Reply:
        """What changed between two captures, or between the last two of a URL.

        Items with a `reason` come last. They were set aside as noise, and are no change of content.
        """
        result = self._archive.diff(old, new)
        head = result.model_dump(mode="json", exclude={"changes", "set_aside", "raw_sha256", "main_sha256"})
        left_out = {"difference", "old_boxes", "new_boxes"}
        changes = (
            change.model_dump(mode="json", exclude=left_out) | {"locator": str(change.locator)}
            for change in (*result.changes, *result.set_aside)
        )
        return self._pager.reply(head, changes)

    def get_fact(
        self, field: str | None = None, conditions: Conditions = None, at: str | None = None
    ) -> Reply:
        """Get a reviewed fact with its citation, or with no field the list of fields.

        State only a `fresh` value as current. Otherwise give the user the reasons and the official links.
        """
        if field is None:
            families = self._archive.families()
            fields = [family.settings.model_dump(mode="json", exclude={"rules"}) for family in families]
            return self._pager.reply({}, fields)
        return self._pager.reply(self._archive.fact(field, conditions, at))

    def propose_fact(self, field: str, value: str, passage_ids: Ids, conditions: Conditions = None) -> Reply:
        """Put a value forward, citing the passage that states it.

        It is served only once a person accepts it.
        """
        return self._pager.reply(self._archive.propose_fact(field, value, passage_ids, conditions))

    def ask(
        self,
        names: Annotated[
            list[str], Field(description='What pages call the value, as in ["policy rate", "target range"].')
        ],
        type: ValueType,
        pages: Annotated[list[str], Field(description="Candidate URLs, from your own search.")],
        policy: Annotated[
            str, Field(description="live_value, scheduled_value, officeholder or stable_fact.")
        ] = "live_value",
        last_change: Annotated[
            str | None, Field(description="For a scheduled value, when it could last change, in ISO 8601.")
        ] = None,
        attempt: Annotated[
            int, Field(ge=1, description="Count up each time you are told to search again.")
        ] = 1,
        unit: str | None = None,
        vocabulary: list[str] | None = None,
        pattern: Annotated[
            str | None,
            Field(description="A regular expression whose group matches the value. Rarely needed."),
        ] = None,
        audience: Annotated[str | None, Field(description="Whom the value is for.")] = None,
        jurisdiction: Annotated[str | None, Field(description="Where it is to apply.")] = None,
    ) -> Reply:
        """Decide whether pages are fresh and reliable enough to state a current value.

        The action is `answer` (use its words), `confirm` (read the items, and `confirm` one if it is the
        value), `as_stated` (the page is old or undated: use the words of `fallback`), `search_again` (see
        `next`) or `unknown` (see `fallback`).
        """
        decision = self._archive.ask(
            names,
            type,
            pages,
            policy,
            last_change,
            attempt=attempt,
            unit=unit,
            vocabulary=vocabulary or (),
            pattern=pattern,
            audience=audience,
            jurisdiction=jurisdiction,
        )
        return self._decided(decision)

    def confirm(
        self,
        decision_id: str,
        passage_ids: Ids,
        reason: Annotated[str, Field(description="Why this is the value. It is recorded with your choice.")],
        value: Annotated[str | None, Field(description="Which value, if the passage has several.")] = None,
        conditions: Conditions = None,
    ) -> Reply:
        """Choose the value that `ask` was not sure of, by its passage or by a chunk of the same capture.

        Read its statement, context and doubts first, and give any conditions that they state. Choose none
        that is a step, a limit, an example, or for another time or other people. The reply is as for `ask`.
        """
        return self._decided(self._archive.confirm(decision_id, passage_ids, value, conditions, reason))

    def _decided(self, decision: Decision) -> Reply:
        left_out = {"kind", "created_at", "actor", "software", "question", "policy", "searches", "candidates"}
        candidates = (
            candidate.model_dump(mode="json", exclude={"is_rival", "lacks_only_a_date"})
            for candidate in decision.candidates
        )
        return self._pager.reply(decision.model_dump(mode="json", exclude=left_out), candidates)

    def check(
        self,
        claims: list[SubmittedClaim],
        question: str | None = None,
        passage_ids: Annotated[
            list[str] | None, Field(description="All that you were given to answer from.")
        ] = None,
    ) -> Reply:
        """Check each claim of your answer against what it cites, before you give it.

        Drop those not supported.
        """
        answer = self._archive.check({"claims": claims, "question": question, "passage_ids": passage_ids})
        fields = {"claim_id", "text", "support_status", "reasons", "decided_by"}
        verdicts = [claim.model_dump(mode="json", include=fields) for claim in answer.claims]
        return self._pager.reply({"answer_id": answer.id}, verdicts)

    def render(self, answer_id: str) -> Reply:
        """A checked answer as Markdown for the user, with citations, and without its unsupported claims."""
        return self._pager.text({}, self._archive.render(answer_id).split("\n\n"))

    def more(self, cursor: str) -> Reply:
        """The next page of a long reply."""
        return self._pager.more(cursor)

    def review_fact(self, fact_id: str, accept: bool, reason: str) -> Reply:
        """Accept or reject a version of a fact."""
        return self._pager.reply(self._archive.review_fact(fact_id, accept, reason))

    def add_source(
        self,
        name: str,
        urls: list[str],
        organisation: str | None = None,
        tier: str = "other",
        audience: str | None = None,
    ) -> Reply:
        """Register pages as an approved source, to be watched."""
        if any(name.casefold() == source.settings.name.casefold() for source in self._archive.sources()):
            raise InputError(f"There is a source named {name!r} already.")
        return self._pager.reply(
            self._archive.add_source(name, urls, organisation=organisation, tier=tier, audience=audience)
        )

    def export(
        self, ids: list[str], name: Annotated[str, Field(description="A new file's name, as in case.wacz.")]
    ) -> Reply:
        """Write captures as a signed bundle or a report, into the folder `exports` beside the archive."""
        file = self._archive.path.resolve().with_name("exports") / name
        if not re.fullmatch(r"\w[\w.-]{0,100}", name) or file.exists():
            raise InputError(f"{name!r} must be a plain file name that is not in use.")
        file.parent.mkdir(exist_ok=True)
        return self._pager.reply({"file": str(file), "export_id": self._archive.export(ids, file).id})

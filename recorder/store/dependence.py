"""Which records an entry rests on. It may hold their words, so it cannot outlive their erasure."""

import re

from recorder.model.answers import Answer
from recorder.model.audit import Export, Origin, Timestamp
from recorder.model.base import Entry
from recorder.model.batch import Batch, BatchEnd
from recorder.model.erasure import Erasure
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, Family, Review
from recorder.model.freshness import Decision
from recorder.model.passage import Anchoring
from recorder.model.team import Acknowledgement, Hold, Note
from recorder.model.watch import Check, Source

_ID = re.compile(r"\b[a-z]{3}_[0-9a-f]{20}\b")
_STANDING_ALONE = (Capture, Source, Family, Batch, BatchEnd, Export, Origin, Timestamp, Hold, Erasure)


def rests_on(entry: Entry) -> list[str]:
    """The records whose words it holds or vouches for."""
    ids: list[str | None]
    if isinstance(entry, Note):
        ids = [entry.subject_id, entry.capture_id]
    elif isinstance(entry, Check):
        ids = _of_check(entry)
    elif isinstance(entry, Fact):
        ids = [entry.passage_id, entry.capture_id, *entry.other_passage_ids]
    elif isinstance(entry, Answer):
        cited = [citation for claim in entry.claims for citation in claim.citations]
        ids = [
            *(own.passage_id for own in cited),
            *(entry.passage_ids or ()),
            *(own.fact_id for own in cited),
        ]
    elif isinstance(entry, Decision):
        ids = [*entry.passage_ids, *(candidate.capture_id for candidate in entry.candidates)]
    else:
        ids = [getattr(entry, name, None) for name in ("passage_id", "capture_id", "fact_id", "check_id")]
    return [name for name in dict.fromkeys(ids) if name and name != entry.id]


def goes_with(entry: Entry) -> list[str]:
    """The records whose erasure takes it too. One of a kind with no rule here goes with any that it names."""
    is_about_damage = isinstance(entry, Acknowledgement) and entry.subject_id.startswith("dmg_")
    if is_about_damage or isinstance(entry, _STANDING_ALONE):
        return []
    if isinstance(entry, Answer):  # an agent may have repeated the words of what it cited in vain
        named = [name for claim in entry.claims for name in (*claim.passage_ids, *claim.fact_ids)]
    elif isinstance(entry, Anchoring | Note | Check | Fact | Review):
        named = []
    else:
        named = _ID.findall(entry.model_dump_json())
    return [*rests_on(entry), *named]


def _of_check(check: Check) -> list[str | None]:
    ids = [check.new_capture_id]
    if check.result != "could_not_check":
        ids.append(check.state.version_id)  # the capture that it confirmed
    if check.alert:
        ids += (check.previous_id, *check.broken_passages)
    return ids

"""Times for captures that keep the order of their commits, although a clock was wrong. Pure."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta

from recorder.history.observations import Observation

# A cluster's workers stamp their own captures, and their clocks differ a little.
TOLERANCE = timedelta(minutes=5)
# A server's own clock may always be ahead, so the search for a slow spell's start has an end.
_LONGEST_SLOW_SPELL = 200


def in_time_order(newest_first: Iterable[Observation]) -> Iterator[Observation]:
    """A capture was made no later than those committed after it, whatever its clock said."""
    earliest = None
    for seen in _without_slow_clocks(newest_first):
        if earliest and seen.seen_at > earliest:
            seen = replace(seen, seen_at=earliest)
        earliest = seen.seen_at
        yield seen


def _without_slow_clocks(newest_first: Iterable[Observation]) -> Iterator[Observation]:
    """A capture that is dated before an earlier commit, and before its server's time, takes the server's.

    Otherwise one slow clock would backdate everything that was captured before it.
    """
    behind: list[Observation] = []
    for seen in newest_first:
        if (
            seen.server_time
            and seen.server_time - seen.seen_at > TOLERANCE
            and len(behind) < _LONGEST_SLOW_SPELL
        ):
            behind.append(seen)
            continue
        is_inverted = any(later.seen_at < seen.seen_at for later in behind)
        for later in behind:
            yield replace(later, seen_at=later.server_time) if is_inverted and later.server_time else later
        behind = []
        yield seen
    yield from behind

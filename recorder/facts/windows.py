"""How long a value stays fresh after its page was verified. Pure."""

from datetime import datetime, timedelta

from recorder.model.facts import FamilySettings
from recorder.model.moments import interval_of, moment

_MARGIN = timedelta(days=1)


def window_end(family: FamilySettings, verified_at: datetime) -> datetime:
    """The window is short near an announcement, since a page may change early or late, and spans none."""
    ends = [verified_at + interval_of(family.freshness_window)]
    for announcement in family.announcements:
        first, last = moment(announcement), moment(announcement, end_of_day=True)
        assert first and last
        if verified_at < last + _MARGIN:
            ends.append(max(verified_at + interval_of(family.announcement_window), first - _MARGIN))
        if verified_at < first:
            ends.append(first)
    return min(ends)

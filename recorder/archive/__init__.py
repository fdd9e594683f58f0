"""The public face of an archive. Each method loads only the modules that do its work."""

from recorder.archive.answering import AnsweringMethods
from recorder.archive.auditing import AuditingMethods
from recorder.archive.capturing import CapturingMethods
from recorder.archive.dating import DatingMethods
from recorder.archive.erasing import ErasingMethods
from recorder.archive.facts import FactMethods
from recorder.archive.quoting import QuotingMethods
from recorder.archive.reading import ReadingMethods
from recorder.archive.team import TeamMethods


class Archive(
    CapturingMethods,
    ReadingMethods,
    QuotingMethods,
    DatingMethods,
    FactMethods,
    AnsweringMethods,
    AuditingMethods,
    TeamMethods,
    ErasingMethods,
):
    """A folder of evidence. Use it in a `with` block, or call `close`, to end its browser."""

"""The public face of an archive. Each method loads only the modules that do its work."""

from recorder.archive.answering import Answering
from recorder.archive.auditing import Auditing
from recorder.archive.capturing import Capturing
from recorder.archive.dating import Dating
from recorder.archive.facts import Facts
from recorder.archive.quoting import Quoting
from recorder.archive.reading import Reading


class Archive(Capturing, Reading, Quoting, Dating, Facts, Answering, Auditing):
    """A folder of evidence. Use it in a `with` block, or call `close`, to end its browser."""

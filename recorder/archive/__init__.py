"""The public face of an archive. Each method loads only the modules that do its work."""

from recorder.archive.auditing import Auditing
from recorder.archive.capturing import Capturing
from recorder.archive.quoting import Quoting
from recorder.archive.reading import Reading
from recorder.archive.watching import Watching


class Archive(Capturing, Reading, Quoting, Watching, Auditing):
    """A folder of evidence. Use it in a `with` block, or call `close`, to end its browser."""

"""Everything `recorder` raises on purpose. Each message names the cause."""


class RecorderError(Exception):
    """The base of every error below."""


class InputError(RecorderError):
    """A URL, profile, option or file that cannot be used as given."""


class LimitError(InputError):
    """Input past a stated limit of size or nesting."""


class NotFoundError(RecorderError):
    """An ID or URL that names no record, or more than one."""


class ErasedError(NotFoundError):
    """What was asked for was erased. The message says when and by whom."""

    record_id: str = ""
    """Empty unless one record was asked for."""


class QuoteError(RecorderError):
    """A quote that does not name exactly one place in the evidence."""


class QuoteNotFoundError(QuoteError):
    """The quote is not in the evidence."""


class AmbiguousQuoteError(QuoteError):
    """The quote stands in several places."""


class StorageError(RecorderError):
    """The archive, or a file asked for, cannot be read or written."""


class DamageError(StorageError):
    """Stored bytes are not what was sealed."""


class BrowserError(RecorderError):
    """No browser could be found or started."""


class TimestampError(RecorderError):
    """The time-stamping authority gave no usable token."""

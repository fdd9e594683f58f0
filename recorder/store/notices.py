"""What the user must be told even though nothing failed."""

import sys


def notify(message: str) -> None:
    """Prints to standard error, since logging and warnings may be off and standard output may be JSON."""
    if sys.stderr is not None:  # without one, `print` would fall back to standard output
        print(message, file=sys.stderr, flush=True)

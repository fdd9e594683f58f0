"""Keeps a page's words from being taken for a formula in a spreadsheet."""

_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r")


def inert(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    text = "" if value is None else str(value)
    return (
        f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
    )

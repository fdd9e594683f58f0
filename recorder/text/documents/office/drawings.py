"""The words in the shapes of Word and Excel files, and the signs of their symbol fonts."""

from recorder.text.documents.office.content import Grid, Paragraph, StyledWords
from recorder.text.documents.office.package import Element, local_name

_LATIN = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_SYMBOLS = {
    "Symbol": {
        **{ord(sign): sign for sign in " !#%&()+,./0123456789:;<=>?[]_{|}°±"},
        **dict(zip(map(ord, _LATIN), "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
        **dict(zip(b"\x2d\xa3\xb3\xb4\xb7\xb8\xb9\xbb\xae\xa5\xd2\xd3\xd4", "−≤≥×•÷≠≈→∞®©™", strict=True)),
    },
    "Wingdings": dict(
        zip(b" \x6f\x71\xa8\x78\xfd\xfe\xfb\xfc\x6c\xa7\xe0\x4a\x28", " ☐☐☐☒☒☑✗✓●▪→☺☎", strict=True)
    ),
}


def symbol(font: str, code: int) -> str:
    """A sign that is not known keeps a private-use code, so that a change of it is still a change."""
    if font not in _SYMBOLS or 0xFF < code < 0xF000:
        return chr(code) if not 0xD800 <= code < 0xE000 else "\ufffd"
    return _SYMBOLS[font].get(code & 0xFF, chr(0xF000 | code & 0xFF))


def drawing_paragraphs(element: Element, is_hidden: bool = False) -> list[Paragraph | Grid]:
    name = local_name(element)
    if name == "p":
        return [
            Paragraph([_piece(run, is_hidden) for run in element if local_name(run) in ("r", "fld", "br")])
        ]
    if name == "Fallback":
        return []
    own = element.find("*/{*}cNvPr")
    is_hidden |= name in ("sp", "grpSp") and own is not None and own.get("hidden") in ("1", "true")
    return [paragraph for child in element for paragraph in drawing_paragraphs(child, is_hidden)]


def _piece(run: Element, is_hidden: bool) -> StyledWords:
    style = run.find("{*}rPr")
    is_struck = style is not None and style.get("strike", "noStrike") != "noStrike"
    is_raised = style is not None and style.get("baseline", "0")[:1] not in "0-"
    return StyledWords(
        "\n" if local_name(run) == "br" else run.findtext("{*}t", ""), is_struck, is_hidden, is_raised
    )

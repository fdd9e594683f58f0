"""Small PDFs, written operator by operator. The page is A4, and /F and /B are Helvetica and its bold."""

import zlib


def line(x, y, words, size=12, font="F"):
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET"


def lines(x, y, *texts, step=15):
    return "\n".join(line(x, y - step * n, words) for n, words in enumerate(texts) if words)


def table(xs, y, *rows, step=15):
    """Drawn row by row."""
    cells = ((x, y - step * n, words) for n, row in enumerate(rows) for x, words in zip(xs, row, strict=True))
    return "\n".join(line(*cell) for cell in cells if cell[2])


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def image(picture):
    """To be the first of the `extras`, and drawn as /I."""
    pixels = zlib.compress(picture.convert("L").tobytes()).decode("latin-1")
    size = f"/Width {picture.width}/Height {picture.height}"
    return stream(pixels, f"/Subtype/Image{size}/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/FlateDecode")


def pdf(*pages, extras=(), page="", catalog="", trailer=""):
    """The `extras` are the objects from number 5 on. The first is also the XObject /I and the layer /L."""
    first = 5 + len(extras)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    named = "/XObject<</I 5 0 R>>/Properties<</L 5 0 R>>" if extras else ""
    resources = f"/Resources<</Font<</F 3 0 R/B 4 0 R>>/ExtGState<</Clear<</ca 0>>>>{named}>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 595 842]{resources}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold/Encoding/WinAnsiEncoding>>",
        *extras,
    ]
    for n, operators in enumerate(pages):
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {first + 1 + 2 * n} 0 R{page}>>")
        objects.append(stream("\n".join(operators)))
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.5\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode("latin-1")

"""Whether two pictures show the same, though one was encoded again, scaled or drawn a pixel further on."""

from collections.abc import Sequence

from PIL import Image, ImageChops, ImageFilter

Rectangle = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of a picture's width and height."""

# A blur's radius, and how far brightness and colour may then differ, out of 255. Compression leaves errors
# that cancel out over a few pixels. A new line or digit shows at the first scale, a new shade at the last.
_SCALES = ((1, 30, 255), (2, 24, 36), (6, 9, 12))
_SAME_SHAPE = 0.03
_SHIFTS = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
_EDGE = 2


def look_alike(old: Image.Image, new: Image.Image, hidden: Sequence[Rectangle] = ()) -> bool:
    """`hidden` are the parts that something covers in either."""
    if old.size == new.size and old.tobytes() == new.tobytes():
        return True
    size = min(old.width, new.width), min(old.height, new.height)
    if max(abs(old.width - new.width), abs(old.height - new.height)) > 1:
        if abs(old.width * new.height / (old.height * new.width) - 1) > _SAME_SHAPE:
            return False
        # Two scalings agree only on what is coarser than their pixels.
        size = max(size[0] // 2, 3 * _EDGE), max(size[1] // 2, 3 * _EDGE)
        old, new = (image.resize(size, Image.Resampling.LANCZOS) for image in (old, new))
    width, height = size
    # Brightness and colour go into the bands of an RGB image, since Pillow blurs no YCbCr.
    old, new = (Image.merge("RGB", image.convert("YCbCr").split()) for image in (old, new))
    for image in (old, new):
        for left, top, right, bottom in hidden:
            corners = (
                left * width - _EDGE,
                top * height - _EDGE,
                right * width + _EDGE,
                bottom * height + _EDGE,
            )
            image.paste((0, 0, 0), tuple(map(round, corners)))  # type: ignore[arg-type]
    # The edge is left out, since what lies around a picture shows through a fraction of a pixel there.
    inner = old.crop((_EDGE, _EDGE, width - _EDGE, height - _EDGE))
    return any(
        _agree(inner, new.crop((_EDGE + x, _EDGE + y, width - _EDGE + x, height - _EDGE + y)))
        for x, y in _SHIFTS
    )


def _agree(old: Image.Image, new: Image.Image) -> bool:
    for radius, brightness, colour in _SCALES:
        blurred = (image.filter(ImageFilter.BoxBlur(radius)) for image in (old, new))
        bands = ImageChops.difference(*blurred).split()
        for band, limit in zip(bands, (brightness, colour, colour), strict=True):
            if any(band.histogram()[limit + 1 :]):
                return False
    return True

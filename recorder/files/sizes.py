"""Numbers of bytes, for a reader."""


def size(number: int) -> str:
    if number >= 1e6:
        return f"{number / 1e6:.1f} MB"
    return f"{number / 1e3:.0f} KB" if number >= 1e3 else f"{number} bytes"

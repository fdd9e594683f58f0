"""Sets of characters, for use in regular expressions."""

KANA_AND_HAN = "\u3040-\u9fff"
UNSPACED = f"{KANA_AND_HAN}\uac00-\ud7af"
"""With Hangul: the scripts in which a word does not end at a space."""
LETTER = rf"[^\W\d_⁰¹²³⁴-⁹{UNSPACED}]"
"""A letter of any other script."""

"""Bytes or browser layout to text and blocks. Pure."""

# Raise it with any change that can alter a text or its blocks.
EXTRACTOR_VERSION = 2

"""Reaches the parts of a page that a reader has to open, choose, turn or scroll to."""

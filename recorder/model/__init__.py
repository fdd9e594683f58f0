"""Frozen records and results. Nothing here does I/O."""

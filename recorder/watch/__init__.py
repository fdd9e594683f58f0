"""Approved sources, recrawls, differences and alerts."""

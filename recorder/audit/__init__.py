"""Verifying, timestamping, exporting and reporting."""

"""Writes captures as a signed bundle, a report, a listing or a dataset."""

"""Brings our own bundles and other tools' archives in."""

"""Brings other tools' archives in."""

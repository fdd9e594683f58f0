"""Stored evidence put to use: passages, main text, proof pictures and annotations."""

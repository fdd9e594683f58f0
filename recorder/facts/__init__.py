"""Versioned facts: their schemas, extraction, review and serving."""

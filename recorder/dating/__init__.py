"""Finds when a page was published and updated. Only `captures` reads the archive."""

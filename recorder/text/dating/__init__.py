"""Finds when a page was published and updated. Pure: the retrieval time is passed in."""

"""Credentials: where they come from, where they may go, and how they are kept out of the archive."""

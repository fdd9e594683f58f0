"""The documents that a page embeds or links to, which are stored with it."""

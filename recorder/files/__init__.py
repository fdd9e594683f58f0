"""Reads the files that users write, and fills the files that we write for them."""

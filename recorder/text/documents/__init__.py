"""The text of files that are not web pages: PDF, CSV, JSON and plain text."""

"""Whether pages are fresh and reliable enough to answer a question about a current value."""

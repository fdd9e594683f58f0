"""Records to WARC and back: commits, seals, the index and its queries."""

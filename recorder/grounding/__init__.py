"""Facts, freshness and checked claims, on top of the evidence."""

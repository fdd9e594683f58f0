"""Many pages as one batch: lists, sitemaps, links, robots.txt and resuming."""

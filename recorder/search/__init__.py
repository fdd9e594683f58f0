"""Full-text search of the stored texts."""

"""URL and profile to records. It never touches the store."""

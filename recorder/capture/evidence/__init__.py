"""Makes evidence and its records from a response, a browser's view or an import."""

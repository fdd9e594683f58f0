"""Find a quote in a text, and attach it again to a later one. Pure."""

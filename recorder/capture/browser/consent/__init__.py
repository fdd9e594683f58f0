"""Declines or hides a consent banner, with the rules of DuckDuckGo's autoconsent."""

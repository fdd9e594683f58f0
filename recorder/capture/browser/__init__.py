"""Loads a page in Chromium, waits for it, and takes its DOM, text and screenshot."""

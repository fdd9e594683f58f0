"""The raw fetch, and the guarded connections that it shares with the browser."""

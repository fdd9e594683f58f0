"""Word and Excel files, and their OpenDocument twins."""

"""Checks that an archive or a bundle is as it was sealed, signed and timestamped."""

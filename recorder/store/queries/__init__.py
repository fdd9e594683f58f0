"""The SQL that reads the index, by subject. Queries fetch rows; what a row means is decided elsewhere."""

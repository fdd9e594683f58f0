"""The text of a web page, from its markup or from the browser's layout."""

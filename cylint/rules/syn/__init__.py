"""Files that cannot be parsed."""

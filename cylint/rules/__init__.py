"""The rules, one folder per family, and the walk that runs them."""

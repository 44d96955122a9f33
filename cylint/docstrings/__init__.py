"""Docstrings: from the literal in the source to the faults that a Sphinx build would report."""

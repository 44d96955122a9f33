"""Exceptions at the C boundary."""

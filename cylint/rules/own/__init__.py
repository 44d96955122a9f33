"""Owners, lifetimes and leaks."""

"""A static analyzer for Cython."""

__version__ = "0.1.0"

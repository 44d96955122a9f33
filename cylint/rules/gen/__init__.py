"""General Python and Cython mistakes."""

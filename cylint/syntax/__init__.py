"""Source text, positions and typed nodes. The only package that imports Cython."""

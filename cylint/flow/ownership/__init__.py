"""Who owns which memory, along each path of a function and across calls."""

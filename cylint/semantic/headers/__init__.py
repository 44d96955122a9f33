"""What the C headers behind `cdef extern from` say about structs, unions and enums."""

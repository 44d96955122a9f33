"""Every construct that the parser has a node for. It parses, but it is not meant to compile."""
import os.path, sys as system
from os import path as where, sep
from . import *
cimport libc.math as m
from libc.stdlib cimport malloc, free as release
include "part.pxi"
DEF SIZE = 4
IF SIZE > 2:
    wide = 1
ELIF SIZE:
    wide = 2
ELSE:
    wide = 3

cdef extern from "shapes.h" namespace "shapes" nogil:
    """#define SIDES 4"""
    cdef cppclass Grid[T, Alloc=*](Base):
        cppclass iterator:
            T& operator*()
        ctypedef int size_type
        Grid(T&& first) except +
        T at(size_t) except +failure const
        @staticmethod
        Grid[T] make[U](U, ...)
    enum class Mode(unsigned char):
        FAST "fast" = 1, SLOW
    ctypedef class shapes.Shape [object ShapeObject]:
        pass

ctypedef packed struct Point:
    int x, *y[2]
    void (*visit)(const char *const name) noexcept
cdef union Value:
    volatile long long number
    double complex wave
cpdef enum Colour:
    RED = 1 << 2
ctypedef (int, double) Pair
ctypedef fused Real:
    float
    double
cdef:
    Grid[int].iterator cursor
    double[:, ::1] matrix = None
    object[int, ndim=2] buffer
    int[3] triple

@cython.final
cdef class Box(Base):
    """A box."""
    cdef readonly int size
    cpdef inline int grow(self, Box other, int by=1) except? -1:
        return <int>self.size + sizeof(int*) + sizeof(by)
    property area:
        def __set__(self, Box other not None):
            self.size = (<Box?>other).size

cdef void *run(char *data, int count) except * with gil:
    cdef Grid[int] *grid = new Grid[int]()
    view = <char[:count]>data
    for i from 0 <= i < count by 2:
        data[i] = c'x'
    with nogil(count > 1), gil:
        del grid
    return &data[0] if count else NULL

class Plain(Base, *mixins, metaclass=Meta, **options):
    limit: int = 3
    label: str

@decorate(1)
async def everything(a, /, b: int = 1, *rest: str, c, **more: int) -> list:
    global wide
    def inner():
        nonlocal a
        yield
        yield from b
    a = b = -a + ~b * +c ** 2 - -1
    a += not a and b or c
    first, *others = (a, 1.5, 2j, True, None, ..., b"x", "y", f"{a!r:>{b}} z")
    items = [a < b <= c, a is not b, {a, *b}, {a}, {a: b, **c}, {a: b}, (n := a)]
    parts = a[b], a[b:c], a[b:c:2, ...], a.b(c), a(b, *c, d=1, **more), lambda x=1, *y: x
    made = [x for x in a if x], {x for x in a}, {x: y for x in a for y in x}, (x for x in a)
    async for x in a:
        await x
    async with a as x, b:
        assert x, "message"
    for x in a:
        continue
    else:
        pass
    while a:
        break
    else:
        raise Error from cause
    try:
        if a:
            raise
        elif b:
            return
        else:
            return c
    except (KeyError, OSError) as error:
        pass
    else:
        a()
    finally:
        b()
    match a:
        case 1 | -2 | 3 + 4j | "s" | None as constant:
            pass
        case [head, *tail] if head:
            pass
        case {"key": value, **others}:
            pass
        case Point(1, y=Colour.RED) | _:
            pass

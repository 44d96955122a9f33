"""What functions of libc, CPython and NumPy do with memory, by their C names."""

from msgspec import Struct


class Acquires(Struct, frozen=True):
    """Gives a resource as its result, or through the argument `out`.

    `releaser` is the function that must release it. Unless `certain`, the resource may belong to
    something else, and counts as ours only in a function that goes on to release it.
    """

    releaser: str
    out: int | None = None
    certain: bool = True
    # The argument whose block it takes the place of, as with `realloc`.
    replaces: int | None = None
    # The argument that it answers for from now on.
    adopts: int | None = None


class Releases(Struct, frozen=True):
    """Unless it `frees`, the pointer may stay valid, as after a `close` or an `unref`."""

    releaser: str
    argument: int = 0
    frees: bool = True
    # Whether the contents live on elsewhere, as after a `realloc`.
    moves: bool = False


class Borrows(Struct, frozen=True):
    """The result, or what the argument `out` is given, points into an argument."""

    argument: int = 0
    out: int | None = None


class Views(Struct, frozen=True):
    """The result is a new object over the memory that an argument points to."""

    argument: int = 0


class Keeps(Struct, frozen=True):
    """The first argument keeps the second alive."""


class Retains(Struct, frozen=True):
    """Holds on to the pointers it is given."""


class Copies(Struct, frozen=True):
    """Reads or writes through its arguments and holds on to none."""

    returns_target: bool = False


class Resizes(Struct, frozen=True):
    """May move the contents of its first argument."""


class TakesOver(Struct, frozen=True):
    """From here on something else answers for the arguments, and for what they point to."""


Role = Acquires | Releases | Borrows | Views | Keeps | Retains | Copies | Resizes | TakesOver

DELETE = "del"
GET_BUFFER, RELEASE_BUFFER = "PyObject_GetBuffer", "PyBuffer_Release"

# Each releaser, with its other spellings, and the functions whose results it takes.
_ALLOCATORS = {
    "free": "malloc calloc realloc strdup strndup aligned_alloc wcsdup",
    "PyMem_Free PyMem_Del": """PyMem_Malloc PyMem_Calloc PyMem_Realloc
        PyUnicode_AsWideCharString PyUnicode_AsUCS4Copy""",
    "PyMem_RawFree": "PyMem_RawMalloc PyMem_RawCalloc PyMem_RawRealloc",
    "PyObject_Free": "PyObject_Malloc PyObject_Calloc PyObject_Realloc",
    "PyDataMem_FREE": "PyDataMem_NEW PyDataMem_NEW_ZEROED",
    "PyThread_free_lock": "PyThread_allocate_lock",
    "fclose": "fopen tmpfile",
    "closedir": "opendir",
}
_ROLES: dict[Role, str] = {
    Acquires("free", out=0): "posix_memalign asprintf",
    Acquires("fclose", adopts=0): "fdopen",
    Acquires(RELEASE_BUFFER, out=1): GET_BUFFER,
    Releases(RELEASE_BUFFER, frees=False): RELEASE_BUFFER,
    Borrows(): """PyBytes_AsString PyBytes_AS_STRING PyByteArray_AsString PyByteArray_AS_STRING
        PyUnicode_AsUTF8 PyUnicode_AsUTF8AndSize PyUnicode_DATA PyArray_DATA PyArray_BYTES
        PyArray_GETPTR1 PyArray_GETPTR2 PyArray_DIMS PyArray_SHAPE PyArray_STRIDES
        PyUnicode_1BYTE_DATA PyUnicode_2BYTE_DATA PyUnicode_4BYTE_DATA PyLong_FromVoidPtr""",
    Borrows(out=1): "PyBytes_AsStringAndSize",
    Views(): "PyMemoryView_FromMemory",
    Views(3): "PyArray_SimpleNewFromData",
    Views(5): "PyArray_New PyArray_NewFromDescr",
    Keeps(): "PyArray_SetBaseObject set_array_base",
    Copies(returns_target=True): "memcpy memmove memset strcpy strncpy strcat strncat",
    Copies(): """memcmp strlen strnlen strcmp strncmp PyBuffer_ToContiguous PyBuffer_IsContiguous
        printf fprintf sprintf snprintf sscanf puts fputs fgets fread fwrite fflush fseek
        ftell feof ferror fileno read write qsort atoi atof strtol strtoul strtod readdir
        strchr strrchr strstr memchr
        PyBytes_FromString PyBytes_FromStringAndSize PyByteArray_FromStringAndSize
        PyUnicode_FromString PyUnicode_FromStringAndSize PyUnicode_DecodeUTF8 PyUnicode_Decode
        PyUnicode_FromWideChar PyObject_CheckBuffer PyBytes_Size PyBytes_GET_SIZE""",
    Resizes(): "PyByteArray_Resize",
    TakesOver(): """Py_INCREF Py_XINCREF Py_NewRef PyArray_ENABLEFLAGS PyArray_UpdateFlags
        PyCapsule_New PyCapsule_SetContext""",
}
KNOWN_ROLES: dict[str, Role] = {
    name: role for role, names in _ROLES.items() for name in names.split()
}
for _releasers, _allocators in _ALLOCATORS.items():
    _releaser = _releasers.split()[0]
    KNOWN_ROLES |= dict.fromkeys(_releasers.split(), Releases(_releaser))
    for _name in _allocators.split():
        KNOWN_ROLES[_name] = Acquires(_releaser, replaces=0 if "realloc" in _name.lower() else None)

# Releasing with one of these what another one should release is undefined behaviour.
STANDARD_RELEASERS = {DELETE, *(names.split()[0] for names in _ALLOCATORS)}
STREAM_RELEASERS = {"fclose", "closedir"}
INCREFS = {"Py_INCREF", "Py_XINCREF", "Py_IncRef", "Py_NewRef"}
DECREFS = {"Py_DECREF", "Py_XDECREF", "Py_DecRef"}
# Functions that take over a reference, with the position of that argument.
STEALERS = {
    "PyList_SET_ITEM": 2,
    "PyList_SetItem": 2,
    "PyTuple_SET_ITEM": 2,
    "PyTuple_SetItem": 2,
    "PyModule_AddObject": 2,
    "PyArray_SetBaseObject": 1,
    "PyException_SetCause": 1,
    "PyException_SetContext": 1,
}

# Python callables, by qualified name or by method name.
PURE_BUILTINS = {
    *("abs", "all", "any", "bool", "callable", "float", "format", "hasattr", "hash", "hex", "id"),
    *("int", "isinstance", "issubclass", "len", "max", "min", "print", "range", "repr", "sum"),
    "type",
}
NEW_OBJECT_FUNCTIONS = {
    *("bytes", "bytearray", "str", "array.array", "os.fsencode", "struct.pack"),
    *("PyBytes_FromString", "PyBytes_FromStringAndSize"),
    *("PyUnicode_AsUTF8String", "PyUnicode_AsEncodedString"),
    *(f"numpy.{name}" for name in ("array", "arange", "copy", "empty", "full", "ones", "zeros")),
    *(f"numpy.{name}_like" for name in ("empty", "full", "ones", "zeros")),
}
NEW_OBJECT_METHODS = {
    *("encode", "tobytes", "copy", "astype"),
    *("lower", "upper", "strip", "join", "format", "replace"),
}
SAME_MEMORY_FUNCTIONS = {
    "memoryview",
    *(f"numpy.{name}" for name in ("asarray", "ascontiguousarray", "asfortranarray", "frombuffer")),
    "numpy.ndarray",
}
COPYING_IF_NEEDED = {"numpy.ascontiguousarray", "numpy.asfortranarray", "numpy.require"}
BYTEARRAY_MOVERS = {"append", "extend", "insert", "resize", "clear"}
ADDRESS_OF = "ctypes.addressof"
CYTHON_ARRAY = "cython.view.array"
SAME_MEMORY_METHODS = {"view", "reshape", "ravel", "cast", "transpose", "squeeze", "toreadonly"}
# Standard C++ classes that own their contents, and their methods that point into those.
OWNING_CPP_CLASSES = {"vector", "string", "unique_ptr", "array", "deque", "list", "map", "set"}
CPP_POINTER_METHODS = {"data", "c_str", "get", "const_data"}
CPP_MOVERS = {
    "vector": ("push_back", "emplace_back", "insert", "resize"),
    "string": ("push_back", "append", "insert", "resize", "assign"),
    "unique_ptr": ("reset",),
}
CPP_ELEMENT_METHODS = {"front", "back", "at"}
# Methods that add their argument to a container, and functions that take an object's contents away.
ADDERS = {"append", "add", "insert", "push_back", "emplace_back"}
OWNERSHIP_MOVERS = {"move", "swap", "release"}

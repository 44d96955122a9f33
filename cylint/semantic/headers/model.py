"""The types that a header defines. Numbers, pointers and arrays are those of `semantic.types`."""

from dataclasses import dataclass, field

from cylint.findings import Span
from cylint.semantic.types import Type


@dataclass(frozen=True)
class Named(Type):
    """A type that is defined elsewhere: `point_t`, `struct point`, `shapes::point`."""

    name: str
    # Where the name was used, which is where C++ starts to look for it.
    namespace: str = ""


@dataclass(frozen=True)
class Field:
    """The name is empty for an anonymous struct or union."""

    name: str
    type: Type | None
    is_bit_field: bool = False
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Record(Type):
    """A struct or a union whose every member was understood."""

    is_union: bool
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Enumerator:
    """`value` is the C text after the `=`, if there is one."""

    name: str
    value: str
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Enumeration(Type):
    members: tuple[Enumerator, ...]


@dataclass(frozen=True)
class CppRecord(Type):
    """A struct with constructors, methods, bases or default values: C++ initialises it."""


# A name with each of its definitions; None stands for one that was not understood.
Definitions = dict[str, list[Type | None]]

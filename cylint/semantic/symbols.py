"""What a name can stand for. Everything that needs another lookup is worked out on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cylint.caching import cached, lazy
from cylint.findings import Span
from cylint.semantic.types import PyType, Signature, Type
from cylint.syntax import nodes
from cylint.syntax.limits import check_chain
from cylint.syntax.ranges import name_span
from cylint.syntax.source import SourceFile
from cylint.syntax.walk import last_name

if TYPE_CHECKING:
    from cylint.semantic.scopes import ClassScope, FunctionScope, Module, Scope


class Symbol:
    """`extern` is the `cdef extern from` block that holds the declaration."""

    def __init__(
        self,
        name: str,
        node: nodes.Node,
        source: SourceFile,
        scope: Scope,
        extern: nodes.ExternBlock | None = None,
    ) -> None:
        self.name = name
        self.node = node
        self.source = source
        self.scope = scope
        self.extern = extern

    @property
    def span(self) -> Span:
        return name_span(self.source, self.node)

    @property
    def c_name(self) -> str:
        return getattr(self.node, "c_name", None) or self.name

    def __str__(self) -> str:
        return self.name


class Ambiguous(Symbol):
    """A type that different `IF` branches declare, so its contents are unknown."""


class Variable(Symbol):
    """A local, a parameter, a global, a field or a struct member."""

    visibility: nodes.Visibility = "private"

    @cached
    def values(self) -> list[nodes.Expr | None]:
        """What its own scope assigns to it; None for a loop, an unpacking and the like."""
        return []

    @lazy
    def type(self) -> Type | None:
        return self.scope.variable_type(self)


class Function(Symbol):
    """A definition or a prototype. `overloads` lists all C++ declarations of the name."""

    decorators: list[nodes.Expr]
    is_cpdef = False

    @cached
    def overloads(self) -> list[Function]:
        return [self]

    @cached
    def signature(self) -> Signature:
        return self.scope.function_signature(self)

    @property
    def is_def(self) -> bool:
        return isinstance(self.node, nodes.FunctionDef) and self.node.kind == "def"

    def has_decorator(self, name: str) -> bool:
        return has_decorator(self.decorators, name)

    @cached
    def definition(self) -> FunctionScope | None:
        """The body. For a prototype in a .pxd, this parses the .pyx beside it."""
        if isinstance(self.node, nodes.FunctionDef):
            return self.scope.function_scope(self.node, self.source)
        implementation = None if self.extern else self.scope.implementation
        found = implementation and implementation.names.get(self.name)
        return found.definition if isinstance(found, Function) and found is not self else None


class Property(Symbol):
    getter: FunctionScope | None = None
    setter: FunctionScope | None = None


class TypeAlias(Symbol):
    """A `ctypedef`, a fused type or a template parameter."""

    @lazy
    def type(self) -> Type | None:
        return self.scope.alias_type(self)


class Struct(Symbol, Type):
    """A struct or a union."""

    node: nodes.StructDef

    @property
    def is_union(self) -> bool:
        return self.node.is_union

    @cached
    def members(self) -> dict[str, Variable]:
        """In order. Empty for an opaque struct, and an extern one need not list them all."""
        return {
            each.name: Variable(each.name, each, self.source, self.scope, self.extern)
            for declaration in self.node.members or ()
            for each in declaration.variables
        }


class EnumMember(Symbol):
    node: nodes.EnumItem
    enum: Enum


class Enum(Symbol, Type):
    """The name is empty for an anonymous enum."""

    node: nodes.EnumDef

    @cached
    def members(self) -> dict[str, EnumMember]:
        members = {}
        for item in self.node.items:
            members[item.name] = EnumMember(item.name, item, self.source, self.scope, self.extern)
            members[item.name].enum = self
        return members


class CppClass(Symbol):
    node: nodes.CppClassDef

    @property
    def body(self) -> Scope:
        return self.scope.child(self.node, self.source, self.extern)


class Class(Symbol, Type):
    """A cdef class or a Python class; as a type, an instance of it."""

    node: nodes.ClassDef

    @cached
    def declaration(self) -> ClassScope:
        """The body that declares the C fields: the .pxd's, if it has one."""
        return self.scope.class_scope(self.node, self.source)

    @cached
    def implementation(self) -> ClassScope | None:
        """The body with the methods. For a class from a .pxd, this parses the .pyx beside it."""
        module = None if self.node.is_extern else self.scope.implementation
        return module.class_bodies.get(self.name) if module else None

    @cached
    def bases(self) -> list[Type | None]:
        declaration = self.declaration
        return [self.scope.annotation_type(base) for base in declaration.node.bases]

    @cached
    def lineage(self) -> list[Class]:
        """The class, then those of its ancestors that are resolved."""
        found = [self]
        for cls in found:
            found += [base for base in cls.bases if isinstance(base, Class) and base not in found]
            check_chain(self.name, len(found))
        return found

    @cached
    def fields(self) -> dict[str, Variable]:
        """The C fields, inherited ones included."""
        return {
            name: symbol
            for cls in reversed(self.lineage)
            for name, symbol in cls.declaration.names.items()
            if isinstance(symbol, Variable) and symbol in cls.declaration.fields
        }

    def declared_member(self, name: str) -> Symbol | None:
        """A field or a method that is known without parsing another .pyx."""
        found = (cls.declaration.names.get(name) for cls in self.lineage)
        return next(filter(None, found), None)

    def member(self, name: str) -> Symbol | None:
        """Any member, `def` methods and properties included."""
        for cls in self.lineage:
            if found := cls.declaration.names.get(name):
                return found
            if cls.implementation and (found := cls.implementation.names.get(name)):
                return found
        return None

    def has_decorator(self, name: str) -> bool:
        bodies = (self.declaration, self.implementation)
        return any(body and has_decorator(body.node.decorators, name) for body in bodies)


class Imported(Symbol):
    """A name bound by `import` or `cimport`. `dotted` is the full name of what it stands for."""

    dotted: str
    is_cimport: bool
    level = 0

    def module(self, dotted: str) -> Module | None:
        return self.scope.module.cimport(dotted, self.level, self.source.path)

    @lazy
    def target(self) -> Symbol | None:
        """The symbol that is cimported; None for a module, and for what cannot be found."""
        owner, _, name = self.dotted.rpartition(".")
        module = self.module(owner) if self.is_cimport and (owner or self.level) else None
        return module.lookup(name) if module else None

    @cached
    def _members(self) -> dict[str, Symbol]:
        return {}

    def member(self, name: str) -> Symbol:
        """`module.name`: a declaration if there is one, otherwise a longer dotted name."""
        if name not in self._members:
            longer = Imported(name, self.node, self.source, self.scope)
            longer.dotted, longer.is_cimport = f"{self.dotted}.{name}", self.is_cimport
            longer.level = self.level
            self._members[name] = longer.target or longer
        return self._members[name]


def has_decorator(decorators: list[nodes.Expr], name: str) -> bool:
    """Whether a decorator's last word is `name`. One given `False` does not count."""
    for decorator in decorators:
        match decorator:
            case nodes.Call(args=[nodes.Constant(value="False")]):
                continue
            case nodes.Call(function=function):
                decorator = function
        if last_name(decorator) == name:
            return True
    return False


def takes_instance(name: str, decorators: list[nodes.Expr]) -> bool:
    """Whether a method's first parameter is the instance."""
    if name in ("__new__", "__init_subclass__", "__class_getitem__"):
        return False
    return not any(has_decorator(decorators, each) for each in ("staticmethod", "classmethod"))


def is_python_object(kind: Type | None) -> bool:
    return isinstance(kind, PyType | Class)

"""Modules, classes and functions: where names are looked up and expressions get their types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from cylint.caching import cached
from cylint.semantic import expressions, search, written_types
from cylint.semantic.declarations import Declarer
from cylint.semantic.symbols import (
    Class,
    Function,
    Imported,
    Symbol,
    TypeAlias,
    Variable,
    takes_instance,
)
from cylint.semantic.types import Signature, Type
from cylint.syntax import nodes
from cylint.syntax.source import SourceFile, cython_suffix
from cylint.syntax.walk import NodeIndex

if TYPE_CHECKING:
    from cylint.semantic.project import ParsedFile, Project

AnyScope = TypeVar("AnyScope", bound="Scope")


class Scope:
    """Also serves as it is for the body of a C++ class."""

    def __init__(
        self,
        node: nodes.Module | nodes.ClassDef | nodes.FunctionDef | nodes.CppClassDef,
        source: SourceFile,
        parent: Scope | None,
        extern: nodes.ExternBlock | None = None,
    ) -> None:
        self.node = node
        self.source = source
        self.parent = parent
        self.extern = extern
        if parent is not None:
            self.module: Module = parent.module
        self.outer_names: set[str] = set()
        self.complete_types: set[str] = set()
        self.star_imports: list[Imported] = []
        self.class_bodies: dict[str, ClassScope] = {}
        self.definitions: list[tuple[nodes.FunctionDef, SourceFile]] = []
        self._children: dict[nodes.Node, Scope] = {}
        self._types: dict[nodes.Node, Type | None] = {}
        self._resolved: dict[nodes.Node, Symbol | None] = {}
        self._found: dict[str, Symbol | None] = {}
        self._named_types: dict[str, Type | None] = {}

    @cached
    def index(self) -> NodeIndex:
        return NodeIndex(self.node)

    @cached
    def names(self) -> dict[str, Symbol]:
        """What this scope itself declares, with imports not followed."""
        self.names = {}
        self._declare(Declarer(self, self.source, self.extern))
        return self.names

    def _declare(self, declarer: Declarer) -> None:
        for name in getattr(self.node, "template_parameters", ()):
            self.names[name] = TypeAlias(name, self.node, self.source, self)
        declarer.declare_all(self.node.body)

    @cached
    def functions(self) -> list[FunctionScope]:
        """The functions, methods and property accessors that are defined here."""
        return [self.function_scope(*each) for each in self.definitions] if self.names else []

    @cached
    def all_functions(self) -> list[FunctionScope]:
        """With the methods of the classes that are defined here."""
        own, bodies = self.functions, self.class_bodies.values()
        return [*own, *(each for body in bodies for each in body.all_functions)]

    @property
    def implementation(self) -> Scope | None:
        """The scope with the bodies of what this one declares."""
        return self

    def binds_by_assignment(self, name: str) -> bool:
        return name not in self.outer_names and not self.is_declared_in_pxd(name)

    def is_declared_in_pxd(self, name: str) -> bool:
        return False

    def child(
        self, node: nodes.CppClassDef, source: SourceFile, extern: nodes.ExternBlock | None = None
    ) -> Scope:
        return self._child(Scope, node, source, extern)

    def class_scope(self, node: nodes.ClassDef, source: SourceFile) -> ClassScope:
        return self._child(ClassScope, node, source)

    def function_scope(self, node: nodes.FunctionDef, source: SourceFile) -> FunctionScope:
        return self._child(FunctionScope, node, source)

    def _child(
        self,
        kind: type[AnyScope],
        node: Any,
        source: SourceFile,
        extern: nodes.ExternBlock | None = None,
    ) -> AnyScope:
        if node not in self._children:
            self._children[node] = kind(node, source, self, extern)
        return cast(AnyScope, self._children[node])

    def binding(self, name: str) -> Symbol | None:
        """The declaration or the import that a name refers to."""
        if found := self.names.get(name):
            return found
        return self._outer.binding(name) if self.parent else None

    @cached
    def _outer(self) -> Scope:
        """The next scope to search: a class body is not visible from within its methods."""
        outer = self.parent or self
        return outer._outer if isinstance(outer, ClassScope) else outer

    def lookup(self, name: str) -> Symbol | None:
        """What a name stands for, through cimports. None for a builtin or an unknown name."""
        if name not in self._found:
            if self.parent is not None and name not in self.names:
                return self._outer.lookup(name)
            self._found[name] = None
            found = self.binding(name)
            self._found[name] = (isinstance(found, Imported) and found.target) or found
        return self._found[name]

    def resolve(self, expr: nodes.Node) -> Symbol | None:
        """What a name or an attribute stands for: `mod.func`, `Enum.MEMBER`, `self.field`."""
        if type(expr) is nodes.Name:
            return self.lookup(expr.id)
        if expr not in self._resolved:
            self._resolved[expr] = expressions.resolve(self, expr)
        return self._resolved[expr]

    def callee(self, call: nodes.Call) -> Function | None:
        """The function or method that is called, with the overload picked by argument count."""
        return expressions.callee(self, call)

    def qualified_name(self, expr: nodes.Node) -> str | None:
        """`numpy.frombuffer` for an imported name whatever its alias, `len` for a builtin."""
        match expr:
            case nodes.Name(id=name):
                found = self.binding(name)
                return found.dotted if isinstance(found, Imported) else None if found else name
            case nodes.Attribute(value=value, name=name) if owner := self.qualified_name(value):
                return f"{owner}.{name}"
        return None

    def type_of(self, expr: nodes.Expr) -> Type | None:
        if expr not in self._types:
            self._types[expr] = expressions.type_of(self, expr)
        return self._types[expr]

    def resolve_type(self, written: nodes.TypeExpr | nodes.Expr | None) -> Type | None:
        """The type that is written in a declaration, a cast or `sizeof`."""
        return written_types.resolve_type(self, written)

    def named_type(self, name: str) -> Type | None:
        if self.parent is not None and name.partition(".")[0] not in self.names:
            return self._outer.named_type(name)
        if name not in self._named_types:
            self._named_types[name] = written_types.named_type(self, name)
        return self._named_types[name]

    def annotation_type(self, annotation: nodes.Expr) -> Type | None:
        return written_types.annotation_type(self, annotation)

    def alias_type(self, alias: TypeAlias) -> Type | None:
        return written_types.alias_type(alias)

    def function_signature(self, function: Function) -> Signature:
        return written_types.function_signature(function)

    def variable_type(self, variable: Variable) -> Type | None:
        return written_types.variable_type(variable, infer=isinstance(self, FunctionScope))


class Module(Scope):
    """A .pyx or .pxd with all that it includes. `interface` is the .pxd of the same name."""

    node: nodes.Module

    def __init__(self, project: Project, file: ParsedFile) -> None:
        super().__init__(file.tree, file.source, None)
        self.module = self
        self.project = project
        self.path = file.source.path
        self.is_interface = cython_suffix(self.path) == ".pxd"
        self.extern_blocks: list[tuple[nodes.ExternBlock, SourceFile]] = []
        # The scope that each file's statements land in.
        self.files: dict[Path, Scope] = {self.path: self}
        self.has_missing_include = False
        # For the cache: the files looked for, and the modules used, on this module's behalf.
        self.consulted: set[Path] = {self.path}
        self.used: set[Module] = set()

    def _use(self, paths: Iterable[Path]) -> Module | None:
        """The module in the first of the paths that exists."""
        path = self.find_file(paths)
        module = self.project.module(path) if path else None
        if module is not None:
            self.used.add(module)
        return module

    def find_file(self, paths: Iterable[Path]) -> Path | None:
        """The first of the paths that exists. Each one tried is recorded for the cache."""
        for path in paths:
            self.consulted.add(path)
            if self.project.exists(path):
                return path
        return None

    def files_in(self, folder: Path) -> list[Path]:
        """The listing is recorded for the cache, so that a new file is noticed."""
        self.consulted.add(folder)
        return [folder / name for name in self.project.shared(search.listing, folder)]

    @cached
    def interface(self) -> Module | None:
        return None if self.is_interface else self._use(search.companions(self.path, ".pxd"))

    @cached
    def implementation(self) -> Module | None:
        # A wheel may ship a fragment and its declarations without the module that includes both.
        paths = (*search.companions(self.path, ".pyx"), *search.companions(self.path, ".pxi"))
        module = self._use(paths) if self.is_interface else self
        return module if module and module.names is not None else None

    def cimport(self, dotted: str, level: int, importer: Path) -> Module | None:
        key = (dotted, level, importer.parent)
        if key not in self._cimports:
            self._cimports[key] = self._use(search.module_paths(*key, self.project.include_dirs))
        return self._cimports[key]

    @cached
    def _cimports(self) -> dict[tuple[str, int, Path], Module | None]:
        return {}

    def include(self, node: nodes.Include, source: SourceFile, scope: Scope) -> ParsedFile | None:
        """The file to splice in, unless it is missing, broken or included already."""
        path = self.find_file(
            search.include_paths(node.filename, source.path, self.project.include_dirs)
        )
        if path in self.files:
            return None
        file = self.project.try_parse(path) if path else None
        if file is None:
            self.has_missing_include = True
        else:
            self.files[file.source.path] = scope
        return file

    def is_declared_in_pxd(self, name: str) -> bool:
        found = self.interface and self.interface.names.get(name)
        return found is not None and (not isinstance(found, Imported) or found.is_cimport)

    def binding(self, name: str) -> Symbol | None:
        if found := self.names.get(name) or (self.interface and self.interface.binding(name)):
            return found
        for star in self.star_imports:
            module = star.module(star.dotted[:-2]) if star.is_cimport else None
            if found := module and module.lookup(name):
                return found
        return None

    def directive(self, name: str) -> str | None:
        """The value given in a `# cython:` comment."""
        return self.node.directives.get(name)


class ClassScope(Scope):
    """One body of a class: the declaration in a .pxd, or the implementation."""

    node: nodes.ClassDef
    parent: Scope

    @cached
    def symbol(self) -> Class:
        found = self.parent.lookup(self.node.name)
        if isinstance(found, Class) and self in (
            found.declaration,
            self.parent.class_bodies.get(found.name),
        ):
            return found
        # One of several classes with this name.
        own = Class(self.node.name, self.node, self.source, self.parent)
        own.implementation = self
        return own

    @property
    def implementation(self) -> ClassScope | None:
        return self.symbol.implementation

    @cached
    def fields(self) -> set[Symbol]:
        declared = (nodes.CVariable, nodes.AnnotatedAssign) if self.node.is_cdef else ()
        variables = (each for each in self.names.values() if isinstance(each, Variable))
        return {each for each in variables if isinstance(each.node, declared)}


class FunctionScope(Scope):
    """Names bound by comprehensions and lambdas count as locals of unknown type."""

    node: nodes.FunctionDef
    parent: Scope

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def owner(self) -> Class | None:
        """The class that this is a method of."""
        return self.parent.symbol if isinstance(self.parent, ClassScope) else None

    @cached
    def parameters(self) -> list[Variable]:
        return [Variable(each.name, each, self.source, self) for each in self.node.parameters]

    @cached
    def self_parameter(self) -> Variable | None:
        is_bound = self.owner and takes_instance(self.node.name, self.node.decorators)
        first = self.node.parameters[:1]
        return self.parameters[0] if is_bound and first and first[0].kind == "positional" else None

    @cached
    def signature(self) -> Signature:
        function = Function(self.name, self.node, self.source, self.parent)
        return function.signature

    def variable_type(self, variable: Variable) -> Type | None:
        return self.owner if variable is self.self_parameter else super().variable_type(variable)

    def _declare(self, declarer: Declarer) -> None:
        self.names.update((each.name, each) for each in self.parameters)
        declarer.declare_all(self.node.body)
        for target in self._expression_targets():
            declarer.bind(target)

    def _expression_targets(self) -> Iterator[nodes.Expr]:
        index = self.index
        yield from (each.target for each in index.all(nodes.ForClause))
        yield from (each.target for each in index.all(nodes.Walrus))
        for pattern in index.all(nodes.Pattern):
            yield from pattern.captures
        for function in index.all(nodes.Lambda):
            yield from (nodes.Name(each.at, each.name) for each in function.parameters)

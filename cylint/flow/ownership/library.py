"""A C library's create and release pairs, inferred from their names and their use in a module."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cache

from cylint.caching import cached
from cylint.flow.options import OwnershipOptions
from cylint.flow.ownership import knowledge
from cylint.flow.ownership.knowledge import Acquires, Borrows, Releases, Retains, Role
from cylint.semantic import types
from cylint.semantic.scopes import FunctionScope, Module, Scope
from cylint.semantic.symbols import Enum, Function, Imported, Struct, is_python_object
from cylint.syntax import nodes
from cylint.syntax.walk import without_casts

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FREES = re.compile(r"\w*free|free(?!z|d\b)\w+|destroy|delete|del|dealloc|deallocate|dispose")
_CLOSES = re.compile(
    r"(?!is|en)\w*close|release|unref|unload|unmap|finali[sz]e|fini|cleanup|deinit|uninit"
)
_CREATES = re.compile(
    r"new|create|\w*alloc|allocate|\w*open|init|initiali[sz]e|\w*dup|copy|clone|make"
)
_QUERIES = re.compile(r"get|is|has|can|set|on|should|num|from")
_QUANTITIES = re.compile(r"(?:_count|_info|_size|Count|Info|Size)$")
_RETAINS = re.compile(
    r"set\w*|add|register|push|append|prepend|insert|attach|put|init|bind|link|replace|start|submit"
    r"|enqueue|post|async|adopt|own\w*|wrap|reset|emplace|assign|store|install|subscribe"
)
_OPENS, _CLOSES_OPENED = re.compile(r"\w*open"), re.compile(r"\w*close")
_OPPOSITE_VERBS = {
    **dict.fromkeys(("create", "new", "alloc"), ("destroy", "free", "delete")),
    "open": ("close",),
}
_SHARES = re.compile(r"ref|reference|retain|incref|addref|acquire")


@cache
def _says(verbs: re.Pattern[str], name: str) -> bool:
    return any(verbs.fullmatch(word.lower()) for word in _WORD.findall(name))


def may_retain(name: str) -> bool:
    """Whether a function's name suggests that it keeps what it is given."""
    return _says(_RETAINS, name)


def may_create(name: str) -> bool:
    return _says(_CREATES, name)


def may_share(name: str) -> bool:
    """Whether a function's name suggests that it adds a reference to a handle."""
    return _says(_SHARES, name)


@cache
def may_release(name: str) -> bool:
    is_query = _says(_QUERIES, name) or _QUANTITIES.search(name)
    return (_says(_FREES, name) or _says(_CLOSES, name)) and not is_query


def called_name(call: nodes.Call) -> str:
    """The last word of what is called."""
    function = call.function
    return function.id if type(function) is nodes.Name else getattr(function, "name", "")


def c_function_name(scope: Scope, call: nodes.Call) -> str | None:
    """The name of a C function that is declared outside the module, whatever its alias."""
    symbol = scope.resolve(call.function)
    if isinstance(symbol, Imported):
        return symbol.dotted.rpartition(".")[2] if symbol.is_cimport else None
    if not isinstance(symbol, Function) or not isinstance(symbol.scope, Module):
        return None
    is_local = symbol.scope in (scope.module, scope.module.interface)
    # A project's own `free` or `malloc` is not libc's.
    is_namesake = isinstance(knowledge.KNOWN_ROLES.get(symbol.name), Acquires | Releases)
    if not symbol.extern and (is_local or is_namesake):
        return None
    return symbol.c_name if symbol.c_name in knowledge.KNOWN_ROLES else symbol.name


def all_functions(scope: Scope) -> Iterator[FunctionScope]:
    yield from scope.functions
    for body in scope.class_bodies.values():
        yield from all_functions(body)


def place_key(function: FunctionScope, expr: nodes.Node) -> Hashable | None:
    """A variable or a field, whichever object it is a field of."""
    if isinstance(expr, nodes.Expr):
        expr = without_casts(expr)
    match expr:
        case nodes.AddressOf(operand=operand):
            return place_key(function, operand)
        case nodes.Name(id=name) | nodes.CVariable(name=name):
            return (function, name) if name in function.names else name
        case nodes.Attribute(name=name):
            return function.resolve(expr) or f".{name}"
    return None


def assignments(scope: Scope) -> Iterator[tuple[nodes.Node, nodes.Expr]]:
    """Each target or declarator in a scope, with the value it is given."""
    for assign in scope.index.all(nodes.Assign):
        for target in assign.targets:
            yield target, assign.value
    for variable in scope.index.all(nodes.CVariable):
        if variable.value is not None:
            yield variable, variable.value


def target_type(scope: Scope, target: nodes.Node) -> types.Type | None:
    """The type of what `assignments` gives as a target."""
    if isinstance(target, nodes.CVariable):
        return scope.resolve_type(target.type)
    return scope.type_of(target) if isinstance(target, nodes.Expr) else None


class Library:
    """The roles of the C functions that one module calls."""

    def __init__(self, module: Module, options: OwnershipOptions) -> None:
        self.module = module
        self._declared: dict[str, Role] = {
            **knowledge.KNOWN_ROLES,
            **{
                name: Releases(name)
                for name in (*options.allocators.values(), *options.releasers)
                if name not in knowledge.KNOWN_ROLES
            },
            **{name: Borrows() for name in options.borrowers},
            **{name: Retains() for name in options.retainers},
        }
        self._allocators = options.allocators
        self._roles: dict[nodes.Call, Role | None] = {}

    def role(self, scope: Scope, call: nodes.Call) -> Role | None:
        name = called_name(call)
        if (
            name
            and name not in self._notable_names
            and name not in self._pairs[0]
            and not may_release(name)
            and not may_create(name)
        ):
            return None
        if call not in self._roles:
            self._roles[call] = self._role(scope, call)
        return self._roles[call]

    @cached
    def _notable_names(self) -> set[str]:
        """The functions with a declared role, and the module's aliases for them."""
        symbols = (
            each
            for module in (self.module, self.module.interface)
            if module
            for each in module.names.values()
        )
        original = {
            each.name: getattr(each, "dotted", each.c_name).rpartition(".")[2] for each in symbols
        }
        return {*self._declared, *(name for name, real in original.items() if real != name)}

    @cached
    def project_functions(self) -> set[str]:
        """The names under which the module may call functions that have a body."""
        cimported = (
            name
            for name, each in self.module.names.items()
            if isinstance(each, Imported) and each.is_cimport
        )
        return {*cimported, *(each.name for each in all_functions(self.module))}

    def _role(self, scope: Scope, call: nodes.Call) -> Role | None:
        if type(call.function) is nodes.New:
            return Acquires(knowledge.DELETE)
        name = c_function_name(scope, call)
        if name is None:
            return None
        if name in self._allocators:
            outs = [
                index
                for index, each in enumerate(call.args)
                if isinstance(without_casts(each), nodes.AddressOf)
            ]
            returns_it = isinstance(scope.type_of(call), types.Pointer) or not outs
            return Acquires(self._allocators[name], None if returns_it else outs[0])
        if name in self._declared:
            return self._declared[name]
        if release := self._guessed_release(scope, call, name):
            frees = name in self._closers or (release.frees and name not in self._pairs[1])
            return Releases(name, release.argument, frees)
        return self._pairs[0].get(name) or self._declared_pair(scope, call, name)

    def _declared_pair(self, scope: Scope, call: nodes.Call, name: str) -> Acquires | None:
        """A `thing_create` whose header has a `thing_destroy` for the type that it gives."""
        creator = scope.callee(call) if may_create(name) else None
        if creator is None or creator.extern is None:
            return None
        kinds = [each.type for each in creator.signature.parameters]
        for releaser in filter(None, map(creator.scope.names.get, _releaser_names(name))):
            taken = releaser.signature.parameters if isinstance(releaser, Function) else ()
            handle = taken[0].type if len(taken) == 1 else None
            if (
                handle is None
                or not may_release(releaser.name)
                or any(_is_handle(each) for each in kinds if each != types.Pointer(handle))
            ):
                continue
            if isinstance(handle, types.Pointer) and creator.signature.result == handle:
                return Acquires(releaser.name)
            if kinds.count(types.Pointer(handle)) == 1:
                return Acquires(releaser.name, kinds.index(types.Pointer(handle)))
        return None

    def lends_result(self, callee: Function) -> bool:
        """Whether a C function gives a part of its subject: a pointer that nobody releases."""
        result, name = callee.signature.result, callee.name
        if (
            not callee.extern
            or may_create(name)
            or may_share(name)
            or may_retain(name)
            or may_release(name)
        ):
            return False
        if isinstance(result, types.Reference):
            return True
        if not isinstance(result, types.Pointer) or name in self._pairs[0]:
            return False
        is_handle = result.typedef and result.target is types.VOID
        if not is_handle and not isinstance(result.target, Struct | types.CppObject):
            return False  # A string may be a constant.
        return str(result).removeprefix("const ") not in self._released_types(callee.scope.module)

    def _released_types(self, declaring: Module) -> set[str]:
        return self.module.project.shared(_taken_by_releasers, declaring) | self._deleted_types

    @cached
    def _deleted_types(self) -> set[str]:
        return {
            str(function.type_of(target))
            for function in all_functions(self.module)
            for statement in function.index.all(nodes.Delete)
            for target in statement.targets
        }

    def _guessed_release(self, scope: Scope, call: nodes.Call, name: str) -> Releases | None:
        function = scope.callee(call) if may_release(name) and not name.startswith("Py") else None
        if function is None or isinstance(function.signature.result, types.Pointer):
            return None
        kinds = [each.type for each in function.signature.parameters]
        handles = [index for index, kind in enumerate(kinds) if isinstance(kind, types.Pointer)]
        if len(kinds) == 1 and (handles or types.is_integer(kinds[0])):
            return Releases(name, 0, _says(_FREES, name))
        # With several arguments it is less clear which one goes, and when.
        if len(kinds) != 2 or any(isinstance(each, Enum) for each in kinds):
            return None
        untyped = [index for index, kind in enumerate(kinds) if kind == types.Pointer(types.VOID)]
        is_address_first = (
            types.is_integer(kinds[0])
            and _says(_FREES, name)
            and str(kinds[0]) not in ("int", "size_t")
        )
        candidates = untyped or ([0] if is_address_first else handles)
        return Releases(name, candidates[0], frees=False) if len(candidates) == 1 else None

    @cached
    def releases(self) -> dict[Hashable, list[tuple[Releases, FunctionScope, nodes.Node]]]:
        """For each place that the module releases: how, in which function, and where."""
        found: dict[Hashable, list[tuple[Releases, FunctionScope, nodes.Node]]] = defaultdict(list)
        for function in all_functions(self.module):
            for call in function.index.all(nodes.Call):
                if called_name(call) not in self._notable_names and not may_release(
                    called_name(call)
                ):
                    continue
                name = c_function_name(function, call) or ""
                role = self._declared.get(name) or self._guessed_release(function, call, name)
                if isinstance(role, Releases) and role.argument < len(call.args):
                    for place in _released_places(function, call.args[role.argument]):
                        found[place].append((role, function, call))
            for statement in function.index.all(nodes.Delete):
                for target in statement.targets:
                    if isinstance(function.type_of(target), types.Pointer):
                        for place in _released_places(function, target):
                            found[place].append((Releases(knowledge.DELETE), function, statement))
        return dict(found)

    @cached
    def fills(self) -> list[tuple[Hashable, FunctionScope, nodes.Call, int | None]]:
        """The C calls that fill those places, with the argument they do it through, if any."""
        found: list[tuple[Hashable, FunctionScope, nodes.Call, int | None]] = []
        names = {
            place[1] if isinstance(place, tuple) else str(place).lstrip(".")
            for place in self.releases
        }

        def is_released(function: FunctionScope, expr: nodes.Node) -> bool:
            while isinstance(expr, nodes.Cast | nodes.AddressOf):
                expr = expr.operand
            return (
                getattr(expr, "id", getattr(expr, "name", None)) in names
                and place_key(function, expr) in self.releases
            )

        for function in all_functions(self.module) if self.releases else ():
            for target, value in assignments(function):
                call = without_casts(value)
                if type(call) is nodes.Call and is_released(function, target):
                    place = place_key(function, target)
                    # In `list = append(list, x)` the call passes on what it is given.
                    if all(place_key(function, each) != place for each in call.args):
                        found.append((place, function, call, None))
            for call in (
                function.index.all(nodes.Call) if function.index.all(nodes.AddressOf) else ()
            ):
                for position, argument in enumerate(call.args):
                    is_address = type(without_casts(argument)) is nodes.AddressOf
                    if is_address and is_released(function, argument):
                        place = place_key(function, argument)
                        found.append((place, function, call, position))
        return found

    def made_with_new(self, pointer: types.Pointer) -> tuple[nodes.Call, FunctionScope] | None:
        """A `new` of a class, unless the module also puts that class in memory from elsewhere."""
        made = None
        for function in all_functions(self.module):
            for cast in function.index.all(nodes.Cast):
                source = without_casts(cast)
                if (
                    type(source) is nodes.Call
                    and function.type_of(cast) == pointer
                    and isinstance(self.role(function, source), Acquires)
                    and type(source.function) is not nodes.New
                    and called_name(source).endswith("lloc")
                ):
                    return None
            for call in function.index.all(nodes.Call):
                if type(call.function) is nodes.New and function.type_of(call) == pointer:
                    made = made or (call, function)
        return made

    @cached
    def _pairs(self) -> tuple[dict[str, Acquires], set[str]]:
        """The creators, and the releasers that may only empty a block for another to free."""
        creators: dict[str, Acquires] = {}
        emptiers: set[str] = set()
        for releases in self.releases.values():
            names = {role.releaser for role, _, _ in releases}
            freeing = {role.releaser for role, _, _ in releases if role.frees}
            if len(freeing) > 1 and not names & knowledge.STANDARD_RELEASERS:
                emptiers |= freeing
            elif names & knowledge.STANDARD_RELEASERS:
                emptiers |= names
        fillers = Counter(place for place, *_ in self.fills)
        for place, function, call, out in self.fills:
            name = c_function_name(function, call)
            creator = function.callee(call)
            if name is None or creator is None or name in self._declared or may_release(name):
                continue
            is_named = may_create(name)
            if out is not None and not is_named and _is_struct(function, call.args[out]):
                continue
            others = [
                each.type for index, each in enumerate(creator.signature.parameters) if index != out
            ]
            has_parent = any(_is_handle(each) for each in others)
            role = max(self.releases[place], key=lambda each: each[0].frees)[0]
            if role.releaser == knowledge.RELEASE_BUFFER:
                continue
            releaser = self._own_deallocator(creator, out) if role.releaser == "free" else None
            # Nobody frees a string that a getter only lends.
            is_string = role.frees and fillers[place] == 1 and _gives_own_string(creator)
            is_certain = is_string or (is_named and not has_parent)
            creators.setdefault(name, Acquires(releaser or role.releaser, out, is_certain))
        return creators, emptiers

    @cached
    def _closers(self) -> set[str]:
        """The `close` functions that are all that is ever called to end an opened pointer."""
        opened, otherwise = set[str](), set[str]()
        for place, function, call, _ in self.fills:
            names = {role.releaser for role, _, _ in self.releases[place]}
            is_pointer = isinstance(function.type_of(call), types.Pointer)
            if len(names) > 1:
                otherwise |= names
            elif is_pointer and _says(_OPENS, called_name(call)):
                opened |= {each for each in names if _says(_CLOSES_OPENED, each)}
        return opened - otherwise

    def _own_deallocator(self, creator: Function, out: int | None) -> str | None:
        """The `lib_free(void*)` that the module uses for the same type from the same header."""
        for place, function, call, other_out in self.fills if out is None else ():
            sibling = function.callee(call)
            if (
                sibling
                and other_out is None
                and sibling.extern is creator.extern
                and sibling.signature.result == creator.signature.result
            ):
                for role, releasing, node in self.releases[place]:
                    releaser = releasing.callee(node) if isinstance(node, nodes.Call) else None
                    takes_any = releaser and [
                        each.type for each in releaser.signature.parameters
                    ] == [types.Pointer(types.VOID)]
                    if (
                        releaser
                        and takes_any
                        and releaser.extern is creator.extern
                        and role.releaser != "free"
                    ):
                        return role.releaser
        return None


def _taken_by_releasers(module: Module) -> set[str]:
    """The pointer types that the module declares a function to release, or to share."""
    functions = (each for each in module.names.values() if isinstance(each, Function))
    return {
        str(kind).removeprefix("const ")
        for function in functions
        if may_release(function.name) or may_share(function.name)
        for parameter in function.signature.parameters
        for kind in (parameter.type, getattr(parameter.type, "target", None))
    }


def _releaser_names(creator: str) -> Iterator[str]:
    """The creator's name with each opposite of its verb."""
    for word in _WORD.finditer(creator):
        for verb in _OPPOSITE_VERBS.get(word[0].lower(), ()):
            spelt = verb.capitalize() if word[0][0].isupper() else verb
            yield creator[: word.start()] + spelt + creator[word.end() :]


def _released_places(function: FunctionScope, expr: nodes.Expr) -> list[Hashable]:
    """The place itself, and the field that a local was copied from, as in `p = self.p; free(p)`."""
    local = function.names.get(getattr(without_casts(expr), "id", ""))
    sources = [
        each
        for each in getattr(local, "values", ())
        if each and type(without_casts(each)) is nodes.Attribute
    ]
    return [place for each in (expr, *sources) if (place := place_key(function, each))]


def _gives_own_string(function: Function) -> bool:
    """Whether it gives a mutable string that is not the contents of a Python object."""
    result, kinds = function.signature.result, (each.type for each in function.signature.parameters)
    is_mutable = isinstance(result, types.Pointer) and not result.to_const
    return is_mutable and types.is_c_string(result) and not any(map(is_python_object, kinds))


def _is_struct(scope: Scope, address: nodes.Expr) -> bool:
    kind = scope.type_of(without_casts(address))
    return isinstance(kind, types.Pointer) and isinstance(kind.target, Struct)


def _is_handle(kind: types.Type | None) -> bool:
    return isinstance(kind, types.Pointer) and not kind.to_const and not types.is_c_string(kind)

"""A quick look at a function, to skip the many in which nothing can go wrong."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

from cylint.flow.ownership import knowledge
from cylint.flow.ownership.calls import constructed_class, is_followed
from cylint.flow.ownership.classes import CONSTRUCTORS
from cylint.flow.ownership.library import assignments, called_name, may_retain
from cylint.flow.ownership.machine import holds_reference
from cylint.semantic import types
from cylint.semantic.scopes import FunctionScope
from cylint.semantic.symbols import Class, Function, Property, Struct, Variable
from cylint.syntax import nodes
from cylint.syntax.walk import without_casts

if TYPE_CHECKING:
    from cylint.flow.ownership.analysis import Ownership

_CARRY_POINTERS = (types.Pointer, Struct, types.CppObject)
_HARMLESS = {nodes.Number, nodes.Constant, nodes.String, nodes.SizeOf, nodes.Compare}


class Source(IntEnum):
    """What an expression may point into, from the longest lived to the shortest."""

    NOTHING = 0  # Or memory that a C caller or a C library answers for.
    SELF = 1
    ARGUMENT = 2
    LOCAL = 3


class Events:
    def __init__(self, ownership: Ownership) -> None:
        self._ownership = ownership
        self._manages: dict[FunctionScope, bool] = {}

    def has_any(self, function: FunctionScope) -> bool:
        return self.manages_resources(function) or _Borrows(function).may_dangle()

    def manages_resources(self, function: FunctionScope) -> bool:
        """Whether it acquires or releases anything, itself or through the module's functions."""
        if function not in self._manages:
            self._manages[function] = False
            library, index = self._ownership.library(function.module), function.index
            self._manages[function] = any(
                isinstance(function.type_of(target), types.Pointer)
                for statement in index.all(nodes.Delete)
                for target in statement.targets
            ) or any(
                isinstance(
                    role := library.role(function, call),
                    knowledge.Acquires | knowledge.Releases | knowledge.Retains,
                )
                or (role is None and self._passes_on_resources(function, call))
                for call in index.all(nodes.Call)
            )
        return self._manages[function]

    def _passes_on_resources(self, function: FunctionScope, call: nodes.Call) -> bool:
        if called_name(call) not in self._ownership.library(function.module).project_functions:
            return False
        callee = function.callee(call)
        if callee is None or not is_followed(function, callee):
            return False
        kinds = [callee.signature.result, *(each.type for each in callee.signature.parameters)]
        is_method = isinstance(callee.scope.node, nodes.ClassDef) and callee.scope.module in (
            function.module,
            function.module.interface,
        )
        is_involved = (is_method and not callee.has_decorator("staticmethod")) or any(
            isinstance(each, types.Pointer) for each in kinds
        )
        return (
            is_involved
            and callee.definition is not None
            and self.manages_resources(callee.definition)
        )


class _Borrows:
    """Looks for a pointer that goes somewhere longer lived than what it points into."""

    def __init__(self, function: FunctionScope) -> None:
        self.function = function
        self._locals: dict[Variable, Source] = {}

    def may_dangle(self) -> bool:
        function, index = self.function, self.function.index
        result = function.node.signature and function.signature.result
        returned = (
            each.value
            for each in index.all(nodes.Return)
            if each.value and type(each.value) not in _HARMLESS
        )
        return (
            any(self._is_risky_store(target, value) for target, value in assignments(function))
            or any(
                self._is_risky_call(each)
                for each in index.all(nodes.Call)
                if each.args or each.keywords
            )
            or any(
                self._source(each, result if isinstance(result, _CARRY_POINTERS) else None)
                is Source.LOCAL
                for each in returned
            )
            or any(type(each.type) is nodes.MemoryViewType for each in index.all(nodes.Cast))
        )

    def _is_risky_store(self, target: nodes.Node, value: nodes.Expr) -> bool:
        function = self.function
        is_field = type(target) is nodes.Attribute
        if type(value) in _HARMLESS and not (is_field and type(value) is nodes.Constant):
            return False
        if isinstance(target, nodes.CVariable):
            target = nodes.Name(target.at, target.name)
        assert isinstance(target, nodes.Expr)
        kind = function.type_of(target)
        if not isinstance(kind, _CARRY_POINTERS) and not (
            type(value) is nodes.Cast and types.is_integer(kind)
        ):
            return False
        source, root = self._source(value, kind), _root(target)
        variable = function.resolve(root)
        if variable is function.self_parameter and variable is not None:
            is_own_field = (
                is_field
                and getattr(target, "value", None) is root
                and isinstance(kind, types.Pointer)
            )
            may_overwrite = (
                is_own_field and function.node.kind != "cdef" and function.name not in CONSTRUCTORS
            )
            return source > Source.SELF or may_overwrite
        is_local = (
            isinstance(variable, Variable)
            and variable.scope is function
            and not isinstance(variable.node, nodes.Parameter)
            and not holds_reference(variable.type)
        )
        return source > (
            Source.NOTHING
            if not is_local
            else Source.ARGUMENT
            if not self._rebinds_fields()
            else Source.NOTHING
        ) and (not is_local or self._may_die_early(value))

    def _rebinds_fields(self) -> bool:
        """Whether the function replaces an object that `self` holds."""
        function = self.function
        return (
            function.name not in CONSTRUCTORS
            and any(
                type(target) is nodes.Attribute and holds_reference(function.type_of(target))
                for target, _ in assignments(function)
            )
            if function.self_parameter
            else False
        )

    def _may_die_early(self, value: nodes.Expr) -> bool:
        """A local pointer is safe while its owner is a variable that is assigned once."""
        owner = self.function.resolve(_root(value))
        return (
            not isinstance(owner, Variable)
            or owner is self.function.self_parameter
            or (
                holds_reference(owner.type)
                and (
                    len(owner.values) != 1
                    or any(
                        self.function.index.all(each)
                        for each in (nodes.For, nodes.While, nodes.Delete)
                    )
                )
            )
        )

    def _is_risky_call(self, call: nodes.Call) -> bool:
        function = self.function
        arguments = [
            each
            for each in (*call.args, *(each.value for each in call.keywords))
            if type(each) not in _HARMLESS
        ]
        if not arguments or called_name(call) in knowledge.PURE_BUILTINS:
            return False
        callee = function.callee(call)
        if callee is not None and not is_followed(function, callee):
            is_view = isinstance(knowledge.KNOWN_ROLES.get(callee.c_name), knowledge.Views)
            may_keep = is_view or may_retain(callee.name)
            parameters = callee.signature.parameters
            for parameter, argument in zip(parameters, call.args, strict=False):
                inner = without_casts(argument)
                if isinstance(parameter.type, _CARRY_POINTERS) and type(inner) not in _HARMLESS:
                    is_temporary = type(_root(inner)) is nodes.Call and (
                        inner is not _root(inner) or not holds_reference(function.type_of(inner))
                    )
                    is_object = (
                        holds_reference(function.type_of(inner))
                        or is_view
                        or isinstance(function.resolve(inner), Function)
                    )
                    if ((may_keep and is_object) or is_temporary) and (
                        self._source(argument, parameter.type) or not is_temporary
                    ):
                        return True
                    if may_keep and type(inner) is nodes.AddressOf and self._has_callbacks():
                        return True
            return False
        is_view = isinstance(knowledge.KNOWN_ROLES.get(called_name(call)), knowledge.Views)
        owner = (
            function.resolve(call.function.value)
            if type(call.function) is nodes.Attribute
            else None
        )
        if (
            callee is None
            and not is_view
            and not isinstance(owner, Class)
            and not constructed_class(function, call)
        ):
            return False
        takes_pointers = (
            callee is not None
            and not callee.is_def
            and any(
                types.is_c_string(each.type) or isinstance(each.type, Class)
                for each in callee.signature.parameters[bool(callee.scope.parent) :]
            )
        )
        return any(
            self._source(each, None) or (takes_pointers and self._may_keep_argument(callee, each))
            for each in arguments
        )

    def _may_keep_argument(self, callee: Function | None, argument: nodes.Expr) -> bool:
        """Whether a `cdef` callee stores a pointer, which may be one into this argument."""
        definition = (
            callee.definition
            if callee and holds_reference(self.function.type_of(argument))
            else None
        )
        return definition is not None and any(
            type(target) is nodes.Attribute
            and isinstance(definition.type_of(target), types.Pointer)
            for target, _ in assignments(definition)
        )

    def _has_callbacks(self) -> bool:
        return any(
            isinstance(self.function.resolve(without_casts(value)), Function)
            for _, value in assignments(self.function)
        )

    def _source(self, expr: nodes.Expr, wanted: types.Type | None) -> Source:
        """What an expression points into, once it is converted to the wanted type."""
        function = self.function
        while type(expr) is nodes.Cast:
            if (
                wanted is None
                or not types.is_integer(function.type_of(expr))
                or isinstance(function.type_of(expr.operand), types.Pointer)
            ):
                wanted = function.type_of(expr)
            else:
                wanted = None
            expr = expr.operand
        match expr:
            case nodes.Name(id=name):
                variable = function.lookup(name)
                if not isinstance(variable, Variable) or variable.scope is not function:
                    return Source.NOTHING
                if (
                    holds_reference(variable.type) and isinstance(wanted, _CARRY_POINTERS)
                ) or isinstance(variable.type, types.Array):
                    return self._owner(expr)
                return self._local(variable)
            case nodes.AddressOf(operand=operand):
                return self._owner(operand)
            case nodes.BinOp(left=left, right=right) | nodes.Conditional(body=left, orelse=right):
                return max(self._source(left, wanted), self._source(right, wanted))
            case nodes.Attribute() | nodes.Index():
                kind = function.type_of(expr)
                is_pointer = isinstance(kind, (*_CARRY_POINTERS, types.Array)) or isinstance(
                    wanted, _CARRY_POINTERS
                )
                is_address = (
                    is_pointer
                    or getattr(expr, "name", "") == "data"
                    or isinstance(function.resolve(expr), Property)
                )
                root = function.resolve(_root(expr))
                if (
                    isinstance(root, Variable)
                    and not holds_reference(root.type)
                    and not isinstance(kind, types.Array)
                ):
                    return (
                        self._local(root)
                        if is_pointer and root.type is not types.PY_BUFFER
                        else Source.NOTHING
                    )
                return self._owner(expr) if is_address else Source.NOTHING
            case nodes.Call(function=called, args=args):
                kind = function.type_of(expr)
                if holds_reference(kind):
                    return (
                        Source.LOCAL
                        if isinstance(wanted, types.Pointer) and types.is_c_string(wanted)
                        else Source.NOTHING
                    )
                if not isinstance(kind, _CARRY_POINTERS):
                    return Source.NOTHING
                instance = (
                    [called.value]
                    if type(called) is nodes.Attribute
                    and isinstance(function.type_of(called.value), Class | types.CppObject)
                    else []
                )
                return max(
                    (*(self._source(each, kind) for each in args), *map(self._owner, instance)),
                    default=Source.NOTHING,
                )
            case nodes.Comprehension(element=nodes.Expr() as element):
                return self._source(element, None)
        return Source.NOTHING

    def _owner(self, place: nodes.Expr) -> Source:
        root = _root(place)
        variable = self.function.resolve(root)
        if not isinstance(variable, Variable) or variable.scope is not self.function:
            return Source.LOCAL if type(root) is nodes.Call else Source.NOTHING
        if variable is self.function.self_parameter:
            return Source.SELF
        if isinstance(variable.type, types.Pointer) and root is not place:
            return self._local(variable)
        is_argument = isinstance(variable.node, nodes.Parameter) and holds_reference(variable.type)
        return Source.ARGUMENT if is_argument and not variable.values else Source.LOCAL

    def _local(self, variable: Variable) -> Source:
        if variable not in self._locals:
            function, kind = self.function, variable.type
            self._locals[variable] = Source.NOTHING
            values = [each for each in variable.values if each]
            if None in variable.values:
                values += [each.iterable for each in function.index.all(nodes.ForClause)]
            if isinstance(kind, Struct):
                values += [
                    value
                    for target, value in assignments(function)
                    if isinstance(target, nodes.Attribute)
                    and function.resolve(_root(target)) is variable
                ]
            sources = [
                self._source(each, kind) for each in values[:20] if type(each) not in _HARMLESS
            ]
            if (
                isinstance(variable.node, nodes.Parameter)
                and function.node.kind == "def"
                and types.is_c_string(kind)
            ):
                sources.append(Source.ARGUMENT)
            self._locals[variable] = max(sources, default=Source.NOTHING)
        return self._locals[variable]


def _root(expr: nodes.Expr) -> nodes.Expr:
    """The name or the call that a chain of casts, members and subscripts starts from."""
    while True:
        if type(expr) is nodes.Attribute or type(expr) is nodes.Index:
            expr = expr.value
        elif type(expr) is nodes.Cast or type(expr) is nodes.AddressOf:
            expr = expr.operand
        else:
            return expr

"""A quick look for a pointer that goes somewhere longer lived than what it points into."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cylint.caching import cached
from cylint.flow.ownership import knowledge
from cylint.flow.ownership.classes import CONSTRUCTORS, is_owning_container, may_move_elements
from cylint.flow.ownership.lookups import (
    assignments,
    called_name,
    constructed_class,
    is_followed,
    target_type,
)
from cylint.flow.ownership.machine import holds_reference
from cylint.flow.ownership.pointer_sources import (
    NEVER_POINTERS,
    PointerSources,
    Source,
    carries_pointers,
    root_of,
)
from cylint.flow.ownership.verbs import may_retain
from cylint.semantic import types
from cylint.semantic.scopes import FunctionScope
from cylint.semantic.symbols import Class, Function
from cylint.syntax import nodes
from cylint.syntax.walk import without_casts

if TYPE_CHECKING:
    from cylint.flow.ownership.analysis import Ownership
    from cylint.flow.ownership.events import Events


class BorrowRisks:
    """Looks for a pointer that goes somewhere longer lived than what it points into."""

    def __init__(self, function: FunctionScope, events: Events, ownership: Ownership) -> None:
        self.function = function
        self.events = events
        self.sources = PointerSources(function, ownership)

    def may_dangle(self) -> bool:
        index = self.function.index
        return (
            any(self._is_risky_store(*each) for each in assignments(self.function))
            or any(map(self._is_risky_call, index.all(nodes.Call)))
            or any(map(self._is_risky_return, index.all(nodes.Return)))
            or any(type(each.type) is nodes.MemoryViewType for each in index.all(nodes.Cast))
        )

    def _is_risky_return(self, statement: nodes.Return) -> bool:
        function, value = self.function, statement.value
        if value is None or type(value) in NEVER_POINTERS:
            return False
        as_pointer = function.node.kind != "def" and carries_pointers(function.signature.result)
        return (as_pointer or type(value) is nodes.Cast) and self.sources.of(
            value, as_pointer
        ) is Source.LOCAL

    def _is_risky_store(self, target: nodes.Node, value: nodes.Expr) -> bool:
        function, is_field = self.function, type(target) is nodes.Attribute
        if type(value) in NEVER_POINTERS and not (is_field and type(value) is nodes.Constant):
            return False
        kind = target_type(function, target)
        if isinstance(kind, types.MemoryView):
            return isinstance(function.type_of(value), types.Array)
        as_pointer = carries_pointers(kind)
        may_be_address = getattr(value, "name", None) == "data" or (
            is_field and type(value) is not nodes.Name
        )
        if not as_pointer and not (may_be_address and types.is_integer(kind)):
            return False
        source, variable = self.sources.of(value, as_pointer), self.sources.local(target)
        if variable is not None and variable is function.self_parameter:
            is_own_field = as_pointer and type(getattr(target, "value", None)) is nodes.Name
            may_lose_block = (
                is_own_field and function.node.kind != "cdef" and function.name not in CONSTRUCTORS
            )
            return source > Source.SELF or may_lose_block
        if (
            variable is None
            or isinstance(variable.node, nodes.Parameter)
            or holds_reference(variable.type)
        ):
            return source > Source.NOTHING
        if source and self._moves_elements:
            return True
        return (
            self._may_die_early(value)
            if source is Source.LOCAL
            else bool(source and self._rebinds_fields)
        )

    @cached
    def _moves_elements(self) -> bool:
        function = self.function
        targets = (target for target, _ in assignments(function) if isinstance(target, nodes.Expr))
        return any(is_owning_container(function.type_of(each)) for each in targets) or any(
            type(each.function) is nodes.Attribute
            and may_move_elements(function, each, each.function.value)
            for each in function.index.all(nodes.Call)
        )

    def _may_die_early(self, value: nodes.Expr) -> bool:
        """A local pointer is safe while its owner is a variable that is assigned only once."""
        owner, index = self.sources.local(value), self.function.index
        if owner is None or not holds_reference(owner.type):
            return owner is None or owner.type is None
        if len(owner.values) + isinstance(owner.node, nodes.Parameter) > 1 or index.all(
            nodes.Delete
        ):
            return True
        loops = (*index.all(nodes.For), *index.all(nodes.While))
        return any(value is None or loop.at < value.at for value in owner.values for loop in loops)

    @cached
    def _rebinds_fields(self) -> bool:
        fields = (
            target for target, _ in assignments(self.function) if type(target) is nodes.Attribute
        )
        return self.function.name not in CONSTRUCTORS and any(
            holds_reference(self.function.type_of(each)) for each in fields
        )

    def _is_risky_call(self, call: nodes.Call) -> bool:
        function, name = self.function, called_name(call)
        arguments = call.arguments
        if name in knowledge.PURE_BUILTINS or all(
            type(each) in NEVER_POINTERS for each in arguments
        ):
            return False
        role = knowledge.KNOWN_ROLES.get(name)
        if isinstance(role, knowledge.Views) or role == knowledge.Borrows(out=1):
            return True
        callee = function.callee(call)
        if callee is not None and not is_followed(function, callee):
            return self._is_risky_c_call(call, name)
        owner = (
            function.resolve(call.function.value)
            if type(call.function) is nodes.Attribute
            else None
        )
        if (
            callee is None
            and not isinstance(owner, Class)
            and not constructed_class(function, call)
        ):
            return False
        if any(self.sources.of(each, as_pointer=False) for each in arguments):
            definition = callee.definition if callee else None
            return (
                definition is None
                or any(type(root_of(each)) is nodes.Call for each in arguments)
                or self.events.may_keep_pointers(definition)
            )
        return (
            callee is not None
            and not callee.is_def
            and any(holds_reference(function.type_of(each)) for each in arguments)
            and callee.definition is not None
            and _stores_pointers(callee.definition)
        )

    def _is_risky_c_call(self, call: nodes.Call, name: str) -> bool:
        """One that may keep a pointer to an object, or that is given one into a temporary."""
        function = self.function
        for argument in map(without_casts, call.args):
            if type(argument) in NEVER_POINTERS:
                continue
            if type(root_of(argument)) is nodes.Call and self.sources.of(
                argument, as_pointer=type(argument) is not nodes.Call
            ):
                return True
            if may_retain(name) and (
                holds_reference(function.type_of(argument))
                or isinstance(function.resolve(argument), Function)
                or (type(argument) is nodes.AddressOf and self._stores_callbacks)
            ):
                return True
        return False

    @cached
    def _stores_callbacks(self) -> bool:
        values = (without_casts(value) for _, value in assignments(self.function))
        return any(isinstance(self.function.resolve(each), Function) for each in values)


def _stores_pointers(function: FunctionScope) -> bool:
    fields = (target for target, _ in assignments(function) if type(target) is nodes.Attribute)
    return any(isinstance(function.type_of(each), types.Pointer) for each in fields)

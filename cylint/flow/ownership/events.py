"""A quick look at a function, to skip the many in which nothing can go wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cylint.flow.ownership import knowledge
from cylint.flow.ownership.borrow_risks import BorrowRisks
from cylint.flow.ownership.lookups import (
    assignments,
    called_name,
    constructed_class,
    is_followed,
    target_type,
)
from cylint.flow.ownership.machine import holds_reference
from cylint.flow.ownership.pointer_sources import (
    carries_pointers,
)
from cylint.flow.ownership.verbs import may_retain
from cylint.semantic import types
from cylint.semantic.scopes import FunctionScope
from cylint.syntax import nodes

if TYPE_CHECKING:
    from cylint.flow.ownership.analysis import Ownership


class Events:
    def __init__(self, ownership: Ownership) -> None:
        self._ownership = ownership
        self._manages: dict[FunctionScope, bool] = {}
        self._keeps: dict[FunctionScope, bool] = {}

    def has_any(self, function: FunctionScope) -> bool:
        return (
            self.manages_resources(function)
            or BorrowRisks(function, self, self._ownership).may_dangle()
        )

    def may_keep_pointers(self, function: FunctionScope) -> bool:
        """Whether a pointer that it is given may outlast the call, other than as its result."""
        if function not in self._keeps:
            self._keeps[function] = False
            self._keeps[function] = (
                (
                    holds_reference(function.signature.result)
                    and any(each.value for each in function.index.all(nodes.Return))
                )
                or any(
                    (
                        type(target) is not nodes.CVariable
                        and getattr(target, "id", "") not in function.names
                    )
                    and (
                        carries_pointers(target_type(function, target)) or type(value) is nodes.Cast
                    )
                    for target, value in assignments(function)
                )
                or any(
                    self._call_may_keep(function, each) for each in function.index.all(nodes.Call)
                )
            )
        return self._keeps[function]

    def _call_may_keep(self, function: FunctionScope, call: nodes.Call) -> bool:
        callee = function.callee(call)
        if callee and is_followed(function, callee) and callee.definition:
            return self.may_keep_pointers(callee.definition)
        return may_retain(called_name(call)) or constructed_class(function, call) is not None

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

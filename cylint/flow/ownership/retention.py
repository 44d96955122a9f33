"""Pointers that a C library keeps after the call that it is given them in."""

from cylint.caching import cached
from cylint.flow.conditions import constant_truth
from cylint.flow.ownership import facts
from cylint.flow.ownership.lookups import assignments
from cylint.flow.ownership.memory import (
    NULL,
    Kind,
    Memory,
    Resource,
    Value,
    join,
)
from cylint.flow.ownership.part import Part
from cylint.flow.ownership.verbs import may_retain
from cylint.semantic import types
from cylint.semantic.symbols import Function
from cylint.syntax import nodes
from cylint.syntax.walk import called_name, dotted_name, without_casts

CALLBACK = "callback"


class Retention(Part):
    def check_retained(
        self, call: nodes.Call, callee: Function | None, values: list[Value], state: Memory
    ) -> None:
        name = called_name(call)
        self._check_earlier(name, values, state)
        if callee is None or not callee.extern or not may_retain(name):
            return
        if not (any(map(self._is_callback, call.args)) or self._passes_hooks(call)):
            kept = {index: each for index, each in enumerate(values) if self._is_reset(call, index)}
            self.retain(call, kept, name, state)
        # Data for a handle that ends with this call does not outlast it either.
        elif not any(each and each.kind in (Kind.ACQUIRED, Kind.OPAQUE) for each in values):
            self.retain(
                call, self._callback_data(callee, values, state), join(CALLBACK, name), state
            )

    def _check_earlier(self, name: str, values: list[Value], state: Memory) -> None:
        """Any call into the library may use what it has been given to keep."""
        for place, held in list(state.contents(self.machine.retained)):
            owner, step = state.owner_of(held), state.stores[place].step
            if owner.is_object and not self.machine.is_alive(owner, state):
                is_callback_data = place[1].startswith(CALLBACK)
                self.machine.report(facts.RetainedPointerDies(step, held, owner, is_callback_data))
            # The library may have made its last use of it now, or been told to forget it.
            if not may_retain(name) or name in place[1] or NULL in values:
                del state.slots[place]

    def _callback_data(
        self, callee: Function, values: list[Value], state: Memory
    ) -> dict[int, Value]:
        structs = (each for each in values if each and not each.is_object)
        inner = [held for each in structs for _, held in state.contents(each)]
        return {
            index: each
            for index, each in enumerate([*values, *inner])
            if each
            and each.kind is Kind.POINTER
            and (each.parent is not self.machine.frame or self._is_local_data(each, callee, index))
        }

    def retain(self, call: nodes.Call, values: dict[int, Value], label: str, state: Memory) -> None:
        for position, value in values.items():
            self.machine.put(
                (self.machine.retained, f"{label}.{position}"),
                value if value and value.kind is Kind.POINTER else None,
                call,
                state,
            )

    def _is_callback(self, argument: nodes.Expr) -> bool:
        argument = without_casts(argument)
        symbol = self.function.resolve(getattr(argument, "operand", argument))
        return isinstance(symbol, Function) and not symbol.extern

    def _passes_hooks(self, call: nodes.Call) -> bool:
        """Whether an argument is a local struct in which this function has put a callback."""
        return any(
            dotted_name(getattr(each, "operand", each)) in self._hook_structs for each in call.args
        )

    @cached
    def _hook_structs(self) -> set[str]:
        return {
            target.value.id
            for target, value in assignments(self.function)
            if isinstance(target, nodes.Attribute)
            and isinstance(target.value, nodes.Name)
            and self._is_callback(value)
        }

    def _is_local_data(self, address: Resource, callee: Function, position: int) -> bool:
        """A local that is passed as `void*`, unless it is a pointer that is passed to be filled."""
        kinds = [each.type for each in callee.signature.parameters[position : position + 1]]
        local = getattr(self.function.names.get(address.path), "type", None)
        return kinds == [types.Pointer(types.VOID)] and not isinstance(local, types.Pointer)

    @cached
    def _resets(self) -> dict[str, list[nodes.Call]]:
        """The last few calls of each function that pass a NULL."""
        found: dict[str, list[nodes.Call]] = {}
        for call in self.function.index.all(nodes.Call):
            if any(isinstance(each, nodes.Constant) for each in call.args):
                found[called_name(call)] = [*found.get(called_name(call), [])[-3:], call]
        return found

    def _is_reset(self, call: nodes.Call, position: int) -> bool:
        """A later call of the same function with NULL shows that the library kept the pointer."""
        return any(
            other.at > call.at
            and position < len(other.args) == len(call.args)
            and constant_truth(other.args[position]) is False
            for other in self._resets.get(called_name(call), ())
        )

"""Calls to Python callables whose bodies are not in sight."""

from cylint.flow.ownership import knowledge
from cylint.flow.ownership.classes import may_move_elements
from cylint.flow.ownership.failures import may_fail_to_decode
from cylint.flow.ownership.lookups import c_function_name
from cylint.flow.ownership.memory import ELEMENT, Kind, Memory, Resource, Value
from cylint.flow.ownership.part import Part
from cylint.semantic import types
from cylint.semantic.symbols import (
    is_python_object,
)
from cylint.syntax import nodes
from cylint.syntax.walk import called_name

_CONVERTERS = {"int", "float"}


class PythonCalls(Part):
    def evaluate(self, call: nodes.Call, instance: nodes.Expr | None, state: Memory) -> Value:
        interpreter, qualified = self.interpreter, self.function.qualified_name(call.function)
        target = None if qualified else interpreter.evaluate(instance or call.function, state)
        values = [interpreter.argument(each, types.OBJECT, state) for each in call.arguments]
        if not (target and target.is_view and called_name(call) == "release"):
            self.machine.use(target, instance or call, state)
        self.machine.mark_used([target, *values], state)
        if target is not None and not target.is_object:
            state.note_read(target)
        suspects = filter(None, values if qualified in _CONVERTERS else [target])
        if may_fail_to_decode(call) or any(map(interpreter.is_callers_object, suspects)):
            interpreter.may_throw(call, state)
        if qualified == knowledge.ADDRESS_OF and values and values[0]:
            return values[0].pointer()
        if qualified in knowledge.PURE_BUILTINS:
            address = values[0] if qualified == "int" and values else None
            return address if address and not address.is_object else None
        for value, expr in zip(values, call.arguments, strict=True):
            if value is not None and value.is_object:
                self.machine.use(value, expr, state)
        if qualified in knowledge.SAME_MEMORY_FUNCTIONS or qualified in knowledge.COPYING_IF_NEEDED:
            return self._array(qualified, call, list(filter(None, values)), state)
        if target is not None and target.is_object and instance is not None:
            if may_move_elements(self.function, call, instance):
                self.machine.invalidate((target, ""), call, state)
            if called_name(call) in knowledge.SAME_MEMORY_METHODS:
                return target
            if called_name(call) in knowledge.ADDERS and target.kind is Kind.CREATED and values:
                self.machine.put((target, ELEMENT), values[-1], call, state)
                return None
        if made := self.new_object(call, state):
            return made
        for value in values:
            state.escape(value)
            state.forget_released_fields(value)
        state.forget_released_fields(target)
        interpreter.failures.confirm_checked(values, state)
        return None

    def _array(self, name: str, call: nodes.Call, values: list[Resource], state: Memory) -> Value:
        """It is a copy if NumPy is asked for a layout or a type that the argument may not have."""
        is_converted = name == "numpy.asarray" and len(call.arguments) > 1
        may_be_copy = is_converted or name in knowledge.COPYING_IF_NEEDED
        if may_be_copy and all(each.kind is not Kind.CREATED for each in values):
            return self.machine.make(Kind.CREATED, call, state, types.OBJECT)
        for value in values:
            is_builtin = isinstance(value.type, types.PyType) and value.type is not types.OBJECT
            if value.is_object and not is_builtin:
                return value
        return None

    def new_object(self, call: nodes.Call, state: Memory) -> Value:
        """The result of a call that is known to make an object which nothing else holds."""
        function, kind = self.function, self.function.type_of(call)
        if kind is not None and not is_python_object(kind):
            return None
        name = c_function_name(function, call) or function.qualified_name(call.function)
        if name is None and type(call.function) is nodes.Attribute and not function.callee(call):
            owner = function.type_of(call.function.value)
            is_in_c = isinstance(owner, types.Pointer) and not types.is_c_string(owner)
            is_new = call.function.name in knowledge.NEW_OBJECT_METHODS and not is_in_c
        else:
            is_new = name in knowledge.NEW_OBJECT_FUNCTIONS
        return (
            self.machine.make(Kind.CREATED, call, state, kind or types.OBJECT) if is_new else None
        )

"""Calls to the project's own functions and classes, to Python, and to C++ containers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cylint.flow.ownership import knowledge
from cylint.flow.ownership.application import Application
from cylint.flow.ownership.classes import is_owning_container, may_move_elements
from cylint.flow.ownership.library import c_function_name, called_name
from cylint.flow.ownership.memory import ELEMENT, NULL, Kind, Memory, Resource, Store, Value
from cylint.flow.raising import raised_by_call, raised_in
from cylint.semantic import types
from cylint.semantic.expressions import bound_arguments, match_arguments, receiver
from cylint.semantic.scopes import FunctionScope, Scope
from cylint.semantic.search import bundled_directory
from cylint.semantic.symbols import (
    Class,
    CppClass,
    Function,
    Struct,
    TypeAlias,
    has_decorator,
    is_python_object,
)
from cylint.syntax import nodes
from cylint.syntax.walk import dotted_name

if TYPE_CHECKING:
    from cylint.flow.ownership.interpreter import Interpreter

_CONVERTERS = {"int", "float"}
_ADDERS = {"append", "add", "insert", "push_back", "emplace_back"}
_LENIENT_DECODING = {
    *("replace", "ignore", "surrogateescape", "backslashreplace"),
    *("latin-1", "latin1", "iso-8859-1"),
}
_MOVERS = {"move", "swap", "release"}


def constructed_class(scope: Scope, call: nodes.Call) -> Class | None:
    """The class of `Cls(...)`, `cls(...)` or `Cls.__new__(...)`."""
    named = call.function
    if isinstance(named, nodes.Attribute) and named.name == "__new__":
        named = named.value
    symbol = scope.resolve(named)
    if isinstance(scope, FunctionScope) and scope.parameters and symbol is scope.parameters[0]:
        return scope.owner if has_decorator(scope.node.decorators, "classmethod") else None
    return symbol if isinstance(symbol, Class) and not symbol.node.is_extern else None


def is_followed(scope: Scope, callee: Function) -> bool:
    """Whether a call is worth the callee's summary, which may mean parsing another module.

    A function from elsewhere that takes C values and returns a number is like one from a C library.
    """
    if callee.extern:
        return False
    if isinstance(callee.node, nodes.FunctionDef) or callee.scope.module is scope.module.interface:
        return True
    kinds = [callee.signature.result, *(each.type for each in callee.signature.parameters)]
    return isinstance(kinds[0], types.Pointer | Struct) or any(map(is_python_object, kinds))


class Calls:
    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.machine = interpreter.machine
        self.function = interpreter.function

    def evaluate(self, call: nodes.Call, state: Memory) -> Value:
        depth = len(self.machine.temporaries)
        result = self._call(call, state)
        self.drop_temporaries(depth, result)
        return result

    def drop_temporaries(self, depth: int, result: Value) -> None:
        """Cython lets go of an operand as soon as the operation that takes it is done."""
        self.machine.temporaries[depth:] = [result] if result and result.is_object else []

    def _call(self, call: nodes.Call, state: Memory) -> Value:
        function, c_calls = self.function, self.interpreter.c_calls
        if role := self.machine.library.role(function, call):
            return c_calls.with_role(call, role, state)
        if called_name(call) in _MOVERS:
            operands = [*call.args, getattr(call.function, "value", None)]
            self.machine.moved.update(each.id for each in operands if isinstance(each, nodes.Name))
        if cls := constructed_class(function, call):
            return self._construct(cls, call, state)
        instance = receiver(function, call)
        if instance and is_owning_container(function.type_of(instance)):
            return self._container_method(call, instance, state)
        callee = function.callee(call) or self._method_from_elsewhere(call)
        if callee and is_followed(function, callee) and callee.definition:
            arguments = self._arguments(
                callee.definition, bound_arguments(function, call, callee), call, state
            )
            return self._invoke(callee.definition, call, arguments, state) or self.new_object(
                call, state
            )
        symbol = function.resolve(call.function)
        if isinstance(symbol, Struct | CppClass | TypeAlias):
            return self._c_value(call, state)
        if (
            callee
            or c_function_name(function, call)
            or isinstance(function.type_of(call.function), types.Pointer)
        ):
            subject = self.interpreter.evaluate(instance, state) if instance else None
            self.machine.use(subject, instance or call, state)
            return c_calls.unknown(call, callee, subject, state)
        return self._python_call(call, instance, state)

    def _method_from_elsewhere(self, call: nodes.Call) -> Function | None:
        """A `def` factory of a cimported class, which its .pxd does not declare."""
        owner = (
            self.function.resolve(call.function.value)
            if isinstance(call.function, nodes.Attribute)
            else None
        )
        member = owner.member(called_name(call)) if isinstance(owner, Class) and call.args else None
        return member if isinstance(member, Function) else None

    # The project's own code

    def _arguments(
        self, callee: FunctionScope, bound: dict[int, nodes.Expr], call: nodes.Call, state: Memory
    ) -> dict[int, Value]:
        interpreter = self.interpreter
        arguments: dict[int, Value] = {}
        for position, parameter in enumerate(callee.node.parameters):
            default = parameter.default
            if expr := bound.get(position):
                kind = (
                    callee.signature.parameters[position].type
                    if position or not callee.self_parameter
                    else None
                )
                # A `def` function converts `bytes` to `char*` itself.
                takes_bytes = callee.node.kind == "def" and types.is_c_string(kind)
                arguments[position] = value = interpreter.argument(
                    expr, None if takes_bytes else kind, state
                )
                if value is not None and (value.is_object or self._follows(callee, position)):
                    self.machine.use(value, expr, state)
                    self.machine.use_contents(value, expr, state)
            elif isinstance(default, nodes.Constant | nodes.Number) and not _has_unpacking(call):
                arguments[position] = interpreter.evaluate(default, state)
        for expr in (*call.args, *(each.value for each in call.keywords)):
            if expr not in bound.values():
                state.escape(interpreter.evaluate(expr, state))
        return arguments

    def _follows(self, callee: FunctionScope, position: int) -> bool:
        summary = self.machine.ownership.summary(callee)
        return summary is not None and position in summary.uses

    def _invoke(
        self, callee: FunctionScope, node: nodes.Node, arguments: dict[int, Value], state: Memory
    ) -> Value:
        values = list(arguments.values())
        self.machine.mark_used(values, state)
        summary = self.machine.ownership.summary(callee)
        if self._can_fail_here(values, state) and self._raises(callee, node):
            raised = state.fork()
            for position, value in arguments.items():
                if summary is None or position in summary.taken_on_raise:
                    raised.escape(value)
                    self._forget_released_fields(value, raised)
            self.interpreter.throw(node, raised)
        self._confirm_checked(values, state)
        if summary is not None:
            return Application(self.machine, node, arguments, state).apply(summary)
        for value in filter(None, values):
            state.escape(value)
            self._forget_released_fields(value, state)
        return None

    def _can_fail_here(self, values: list[Value], state: Memory) -> bool:
        """The failure of a release itself leaves nothing that could be put right."""
        is_release_check = any(
            self.interpreter.c_calls.is_release_status(each, state) for each in values
        )
        return self.interpreter.is_at_stake(state) and not is_release_check

    def _raises(self, callee: FunctionScope, node: nodes.Node) -> bool:
        if isinstance(node, nodes.Call) and self.function.callee(node):
            origin = raised_by_call(self.function, node)
        else:
            origin = self.function.module.project.shared(raised_in, callee)
        if origin is None:
            return self.function.module.project.shared(_decodes, callee)
        raised = origin.statement.exception
        # Nearly any call can end in a failed allocation, if it is followed far enough.
        is_memory_error = (
            raised is not None and dotted_name(getattr(raised, "function", raised)) == "MemoryError"
        )
        return origin.function is callee or not is_memory_error

    def _forget_released_fields(self, holder: Value, state: Memory) -> None:
        for resource in state.released if holder and holder.is_object else ():
            if resource.parent and resource.keeper is holder:
                place = resource.parent, resource.path
                if state.slots.get(place, resource) is resource:
                    state.slots[place] = None

    def _confirm_checked(self, values: list[Value], state: Memory) -> None:
        """A status that a checking function lets pass means success."""
        for value in () if self.interpreter.is_raising else values:
            resource = self.interpreter.c_calls.statuses.get(value) if value else None
            if resource in state.duties:
                self.machine.confirm(resource, state)

    def may_raise(
        self, call: nodes.Call, callee: Function | None, values: list[Value], state: Memory
    ) -> None:
        """For a C function whose body is not followed."""
        if not (state.duties or state.released):
            return
        if callee is None or callee.extern:
            raises = _declares_exception(self.function, call, callee)
        else:
            raises = raised_by_call(self.function, call, depth=1) is not None
        if raises:
            self.interpreter.throw(call, state)
            self._confirm_checked(values, state)

    def accessor(
        self, callee: FunctionScope | None, node: nodes.Node, values: list[Value], state: Memory
    ) -> Value:
        """A property's getter or setter."""
        if callee is None or values[0] is None:
            for value in values:
                state.escape(value)
            return None
        self.machine.use(values[0], node, state)
        return self._invoke(callee, node, dict(enumerate(values)), state)

    def _construct(self, cls: Class, call: nodes.Call, state: Memory) -> Value:
        is_bare = called_name(call) == "__new__"
        positional = [call.function, *call.args[is_bare:]]
        bodies = [each.implementation for each in cls.lineage]
        steps = [body.names.get("__cinit__") for body in reversed(bodies) if body]
        steps += [] if is_bare else [cls.member("__init__")]
        constructors = [
            each.definition for each in steps if isinstance(each, Function) and each.definition
        ]
        values = {
            each: self.interpreter.evaluate(each, state)
            for each in (*positional[1:], *(each.value for each in call.keywords))
        }
        instance = self.machine.make(Kind.CREATED, call, state, cls)
        instance.is_blank = cls.node.is_cdef and all(bodies) and not constructors
        passed: set[nodes.Expr] = set()
        for constructor in constructors:
            bound = match_arguments(constructor.signature, positional, call.keywords)
            arguments: dict[int, Value] = {0: instance}
            for position, parameter in enumerate(constructor.parameters[1:], 1):
                default = constructor.node.parameters[position].default
                if expr := bound.get(position):
                    kind = None if types.is_c_string(parameter.type) else parameter.type
                    arguments[position] = self.interpreter.convert(values[expr], expr, kind, state)
                    passed.add(expr)
                elif isinstance(default, nodes.Constant | nodes.Number) and not _has_unpacking(
                    call
                ):
                    arguments[position] = self.interpreter.evaluate(default, state)
            self._invoke(constructor, call, arguments, state)
        is_understood = all(bodies) and not any(
            base is None for each in cls.lineage for base in each.bases
        )
        for expr, value in values.items():
            if expr not in passed or not is_understood:
                state.escape(value)
        return instance

    def view_of(self, memory: Resource, node: nodes.Node, state: Memory) -> Resource:
        view, step = self.machine.make(Kind.CREATED, node, state), self.machine.step(node)
        self.machine.store((view, "data"), memory, Store(step, step), state)
        return view

    # C++ and Python

    def _c_value(self, call: nodes.Call, state: Memory) -> Value:
        """A struct is followed as the pointer it carries; a C++ object may own what it gets."""
        kind = self.function.type_of(call)
        values = [
            each
            for each in self.interpreter.c_calls.arguments(call, None, state)
            if each and each.kind is not Kind.CONSTANT
        ]
        carried = (
            next((each for each in values if each.kind is Kind.POINTER), None)
            if isinstance(kind, Struct)
            else None
        )
        for value in values:
            if isinstance(kind, types.CppObject) and kind.cls.name == "string":
                self.machine.use(value, call, state)
            elif value is not carried:
                state.escape(value)
        return carried

    def _container_method(self, call: nodes.Call, instance: nodes.Expr, state: Memory) -> Value:
        name, interpreter = called_name(call), self.interpreter
        if isinstance(instance, nodes.Call) and not _returns_reference(self.function, instance):
            interpreter.evaluate(instance, state)
            place = self.machine.make(Kind.CREATED, instance, state), ""
            # A C++ temporary lasts to the end of the statement.
            self.machine.lasting_temporaries.append(place[0])
        elif (found := interpreter.place(instance, state)) is None:
            return interpreter.c_calls.unknown(call, None, None, state)
        else:
            place = found
        elements = place[0].pointer(place[1]).pointer()
        if name in knowledge.CPP_POINTER_METHODS:
            return elements
        kind = self.function.type_of(instance)
        if may_move_elements(self.function, call, instance):
            self.machine.invalidate(place, call, state)
        element_type = kind.args[0] if isinstance(kind, types.CppObject) and kind.args else None
        step = self.machine.step(call)
        for value, expr in zip(
            interpreter.c_calls.arguments(call, None, state), call.args, strict=False
        ):
            value = interpreter.convert(value, expr, element_type or kind, state)
            if name in _ADDERS and isinstance(element_type, types.Pointer):
                self.machine.store(elements.place(), value, Store(step, step), state)
            else:
                state.escape(value)
        return None

    def _python_call(self, call: nodes.Call, instance: nodes.Expr | None, state: Memory) -> Value:
        interpreter, name = self.interpreter, called_name(call)
        qualified = self.function.qualified_name(call.function)
        target = (
            interpreter.evaluate(instance or call.function, state) if qualified is None else None
        )
        expressions = [*call.args, *(each.value for each in call.keywords)]
        values = [
            interpreter.convert(interpreter.evaluate(each, state), each, types.OBJECT, state)
            for each in expressions
        ]
        self.machine.use(target, instance or call, state)
        self.machine.mark_used([target, *values], state)
        if target is not None and not target.is_object:
            interpreter.c_calls.note_read(target, state)
        suspects = values if qualified in _CONVERTERS else [target]
        if _may_fail_to_decode(call) or any(
            each and interpreter.is_callers_object(each) for each in suspects
        ):
            interpreter.may_throw(call, state)
        if qualified in knowledge.PURE_BUILTINS:
            return (
                values[0]
                if qualified == "int" and values and values[0] and not values[0].is_object
                else None
            )
        for value, expr in zip(values, expressions, strict=True):
            if value is not None and value.is_object:
                self.machine.use(value, expr, state)
        if _may_copy_array(qualified, call) and not any(
            each and each.kind is Kind.CREATED for each in values
        ):
            return self.machine.make(Kind.CREATED, call, state, types.OBJECT)
        if qualified in knowledge.SAME_MEMORY_FUNCTIONS:
            return next(
                (
                    each
                    for each in values
                    if (each and each.is_object and each.type not in types.PY_TYPES.values())
                    or (each and each.type is types.OBJECT)
                ),
                None,
            )
        if target is not None and target.is_object and instance is not None:
            if name in knowledge.SAME_MEMORY_METHODS:
                return target
            if name in _ADDERS and target.kind is Kind.CREATED and values:
                step = self.machine.step(call)
                self.machine.store((target, ELEMENT), values[-1], Store(step, step), state)
                return None
        if made := self.new_object(call, state):
            return made
        for value in values:
            if value is not None and value is not NULL:
                state.escape(value)
                self._forget_released_fields(value, state)
        self._forget_released_fields(target, state)
        self._confirm_checked(values, state)
        return None

    def new_object(self, call: nodes.Call, state: Memory) -> Value:
        """The result of a call that is known to make an object which nothing else holds."""
        name, qualified = called_name(call), self.function.qualified_name(call.function)
        is_method = (
            qualified is None
            and isinstance(call.function, nodes.Attribute)
            and self.function.callee(call) is None
        )
        is_new = (
            name in knowledge.NEW_OBJECT_METHODS
            if is_method
            else (c_function_name(self.function, call) or qualified)
            in knowledge.NEW_OBJECT_FUNCTIONS
        )
        kind = self.function.type_of(call)
        return (
            self.machine.make(Kind.CREATED, call, state, kind or types.OBJECT)
            if is_new and (kind is None or is_python_object(kind))
            else None
        )


def _declares_exception(scope: Scope, call: nodes.Call, callee: Function | None) -> bool:
    """Those of libcpp and CPython are left out: most can fail only for lack of memory."""
    if callee is not None and callee.source.path.is_relative_to(bundled_directory()):
        return False
    called = callee.signature if callee else getattr(scope.type_of(call.function), "target", None)
    clause = called.node.exception if isinstance(called, types.Signature) and called.node else ""
    is_method = callee is not None and isinstance(callee.scope.node, nodes.CppClassDef)
    # C++ accessors are declared `except +` as a matter of course.
    return clause not in ("", "noexcept") and not (is_method and not call.args)


def _decodes(function: FunctionScope) -> bool:
    """Whether it turns C text into a `str`, and lets the error for invalid text through."""
    index = function.index
    return (
        is_python_object(function.signature.result)
        and not index.all(nodes.Handler)
        and any(map(_may_fail_to_decode, index.all(nodes.Call)))
    )


def _may_fail_to_decode(call: nodes.Call) -> bool:
    if called_name(call) != "decode":
        return False
    arguments = [*call.args, *(each.value for each in call.keywords)]
    words = {each.value.lower() for each in arguments if isinstance(each, nodes.String)}
    return words.isdisjoint(_LENIENT_DECODING)


def _may_copy_array(qualified: str | None, call: nodes.Call) -> bool:
    """Whether NumPy is asked for a layout or a type that the argument may not have."""
    is_converting = qualified == "numpy.asarray" and len(call.args) + len(call.keywords) > 1
    return is_converting or qualified in knowledge.COPYING_IF_NEEDED


def _has_unpacking(call: nodes.Call) -> bool:
    return any(isinstance(each, nodes.Starred) for each in call.args) or any(
        each.name is None for each in call.keywords
    )


def _returns_reference(scope: Scope, call: nodes.Call) -> bool:
    """An extern declaration may leave out the `&`, so only a definition is trusted."""
    callee = scope.callee(call)
    return (
        callee is None
        or bool(callee.extern)
        or isinstance(callee.signature.result, types.Reference)
    )

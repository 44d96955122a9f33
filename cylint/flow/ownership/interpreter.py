"""What statements and expressions do to the state."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any

from cylint.caching import cached
from cylint.flow.conditions import constant_truth, tested_operand
from cylint.flow.ownership import knowledge
from cylint.flow.ownership.c_calls import CCalls
from cylint.flow.ownership.calls import Calls
from cylint.flow.ownership.classes import is_owning_container
from cylint.flow.ownership.library import assignments, called_name, target_type
from cylint.flow.ownership.machine import Machine, holds_reference
from cylint.flow.ownership.memory import (
    ELEMENT,
    NULL,
    RESULT,
    TRUE,
    Duty,
    Kind,
    Memory,
    Place,
    Resource,
    Store,
    Value,
    as_number,
    join,
    truth_of,
)
from cylint.flow.ownership.pointer_sources import borrows_bytes
from cylint.flow.paths import PathWalker
from cylint.semantic import types
from cylint.semantic.symbols import Class, Property, Struct, Variable, is_python_object
from cylint.syntax import nodes
from cylint.syntax.ranges import span_of
from cylint.syntax.walk import children, walk

_INLINE_TYPES = (Struct, types.Array, types.CppObject, types.CTuple)


class Interpreter(PathWalker[Memory]):
    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self.machine = machine
        self.function = machine.function
        self.type_of = machine.function.type_of
        self.calls = Calls(self)
        self.c_calls = CCalls(self)
        self.is_raising = False
        self._furthest_read = 0
        # Where each object from the caller is first converted: only there can that fail.
        self._first_conversions: dict[Resource, nodes.Node] = {}

    def entry_state(self) -> Memory:
        memory, machine = Memory(), self.machine
        for position, parameter in enumerate(self.function.parameters):
            kind = parameter.type
            from_bytes = self.function.node.kind == "def" and types.is_c_string(kind)
            value = Resource(
                Kind.GIVEN, machine.step(parameter.node), kind, from_bytes or holds_reference(kind)
            )
            value.position = position
            value.is_blank = (
                parameter is self.function.self_parameter
                and self.function.name == "__cinit__"
                and not _has_bases(kind)
            )
            memory.slots[machine.frame, parameter.name] = value.pointer() if from_bytes else value
        return memory

    def key(self, state: Memory) -> Hashable:
        """Paths merge if they differ only in locals that are not used again."""
        frontier = self.loops[0].at if self.loops else self._furthest_read + 1
        frame, last = self.machine.frame, self._last_mentions
        idle = {
            place
            for place in state.slots
            if place[0].kind is Kind.CREATED
            or (place[0] is frame and last.get(place[1], frontier) < frontier)
        }
        if not idle:
            return state.key()
        needed = {
            each
            for place, value in state.slots.items()
            if value and not (place in idle and place[0] is frame)
            for each in value.enclosing
        }
        return state.key(
            {
                each
                for each in idle
                if (state.slots[each] if each[0] is frame else each[0]) not in needed
            }
        )

    def interrupt(self, state: Memory) -> None:
        """A local that holds something released may have been given a new value since."""
        for place, value in list(state.slots.items()):
            if place[0] is self.machine.frame and value in state.released:
                del state.slots[place]

    @cached
    def _last_mentions(self) -> dict[str, int]:
        names = sorted(self.function.index.all(nodes.Name), key=attrgetter("at"))
        return {each.id: each.at for each in names}

    # Statements

    def execute(self, statement: nodes.Stmt, state: Memory) -> None:
        machine = self.machine
        match statement:
            case nodes.Assign(targets=targets, value=value):
                self._assign_all(targets, value, statement, state)
            case nodes.ExprStatement(value=value):
                self.evaluate(value, state)
            case nodes.CDeclaration(variables=variables):
                for each in variables:
                    if each.value is not None:
                        self._assign_all([nodes.Name(each.at, each.name)], each.value, each, state)
            case nodes.Return(value=nodes.Expr() as value):
                self._return(value, statement, state)
            case nodes.AnnotatedAssign(target=target, value=nodes.Expr() as value):
                self._assign_all([target], value, statement, state)
            case nodes.AugAssign(target=target, value=value):
                self._assign_all(
                    [target],
                    nodes.BinOp(statement.at, statement.op, target, value),
                    statement,
                    state,
                )
            case nodes.Delete(targets=targets):
                for target in targets:
                    self._delete(target, statement, state)
            case nodes.FunctionDef() | nodes.ClassDef():
                self._capture(statement, state)
            case nodes.Raise() | nodes.Assert():
                self.is_raising = type(statement) is nodes.Raise
                self._evaluate_children(statement, state)
                self.is_raising = False
        machine.temporaries.clear()
        machine.lasting_temporaries.clear()
        state.stay_small()

    def _assign_all(
        self, targets: list[nodes.Expr], source: nodes.Expr, statement: nodes.Node, state: Memory
    ) -> None:
        match targets, source:
            case [nodes.Tuple(items=left)], nodes.Tuple(items=right) if len(left) == len(right):
                pairs = [
                    (target, item, self.evaluate(item, state))
                    for target, item in zip(left, right, strict=True)
                ]
            case _:
                value = self.evaluate(source, state) or self._new_bytes(targets[0], source, state)
                pairs = [(target, source, value) for target in targets]
        for target, item, value in pairs:
            self.assign(
                target, self.convert(value, item, self.type_of(target), state), statement, state
            )

    def _new_bytes(self, target: nodes.Expr, source: nodes.Expr, state: Memory) -> Value:
        """What a Python function makes of its arguments for use as a C string is taken as new."""
        if (
            type(source) is nodes.Call
            and source.args
            and type(target) is nodes.Name
            and self.type_of(source) is types.OBJECT
        ):
            is_function = self.function.qualified_name(source.function) not in (
                None,
                "getattr",
                "next",
            )
            if is_function and target.id in self._c_string_sources:
                return self.machine.make(Kind.CREATED, source, state, types.BYTES)
        return None

    @cached
    def _c_string_sources(self) -> set[str]:
        converted = [(cast, cast.operand) for cast in self.function.index.all(nodes.Cast)]
        pairs = (*converted, *assignments(self.function))
        return {
            value.id
            for target, value in pairs
            if type(value) is nodes.Name and types.is_c_string(target_type(self.function, target))
        }

    def assign(
        self, target: nodes.Expr, value: Value, statement: nodes.Node, state: Memory
    ) -> None:
        if isinstance(target, nodes.Tuple | nodes.List):
            state.escape(value)
            for item in target.items:
                self.assign(item, None, statement, state)
            return
        if type(target) is nodes.Attribute and isinstance(
            setter := self.function.resolve(target), Property
        ):
            self.calls.accessor(
                setter.setter, target, [self.evaluate(target.value, state), value], state
            )
            return
        place = self.place(target, state)
        if (
            place
            and place[0] is self.machine.frame
            and value
            and value.kind is Kind.CONSTANT
            and not isinstance(self.type_of(target), types.Pointer)
        ):
            value = (
                None  # The walker follows local flags, and merges the paths that differ in them.
            )
        if place and is_owning_container(self.type_of(target)):
            self.machine.invalidate(place, statement, state)
        if place and place[0].is_view:
            self.c_calls.take_over([place[0]], state)  # As with `array.callback_free_data = free`.
        if place and self._is_link(target):
            state.escape(place[0])
            state.escape(value)
            value = None
        if place and isinstance(self.type_of(target), Struct):
            self.machine.clobber(place[0].pointer(place[1]), state)
        step = self.machine.step(statement)
        self.c_calls.note_overwrite(place, value, state)
        self.machine.store(place, value, Store(step, step, target), state)

    def _is_link(self, target: nodes.Expr) -> bool:
        """Whether it is the `node.next` of a list or a tree. Those are not followed."""
        if type(target) is not nodes.Attribute:
            return False
        kind = self.type_of(target)
        return isinstance(kind, types.Pointer) and kind == self.type_of(target.value)

    def _return(self, expr: nodes.Expr, statement: nodes.Return, state: Memory) -> None:
        value = self.convert(
            self.evaluate(expr, state), expr, self.function.signature.result, state
        )
        state.slots[self.machine.frame, RESULT] = value

    def _delete(self, target: nodes.Expr, statement: nodes.Delete, state: Memory) -> None:
        if isinstance(self.type_of(target), types.Pointer):
            self.c_calls.release(knowledge.Releases(knowledge.DELETE), statement, target, state)
        elif not isinstance(target, nodes.Index):
            self.assign(target, None, statement, state)

    def _capture(self, closure: nodes.Node, state: Memory) -> None:
        for node in walk(closure):
            if type(node) is nodes.Name:
                state.escape(state.slots.get((self.machine.frame, node.id)))

    def bind(self, target: nodes.Expr, origin: nodes.Expr | None, state: Memory) -> None:
        match origin:
            case nodes.Call(function=nodes.Name(id="enumerate"), args=[inner]) if (
                isinstance(target, nodes.Tuple) and len(target.items) == 2
            ):
                self.assign(target.items[0], None, target, state)
                self.bind(target.items[1], inner, state)
                return
        element = self._element(self.evaluate(origin, state), origin, state) if origin else None
        if element is not None and not isinstance(target, nodes.Tuple):
            element = self.convert(element, target, self.type_of(target), state, types.OBJECT)
        self.assign(target, element, target, state)
        self.machine.temporaries.clear()

    def test(self, test: nodes.Expr, state: Memory) -> tuple[Memory | None, Memory | None]:
        operand, sense = tested_operand(test)
        if type(operand) is nodes.Compare:
            value = self.evaluate(operand.left, state)
            other = self.evaluate(operand.right, state)
            if (
                value
                and other
                and (same := _are_same(value, other)) is not None
                and operand.op in ("is", "==", "is not", "!=")
            ):
                return (
                    (state, None)
                    if (same == (operand.op in ("is", "=="))) == sense
                    else (None, state)
                )
        else:
            value = self.evaluate(operand, state)
        self.machine.temporaries.clear()
        when_true, when_false = state, state.fork()
        if value is not None and value in self.c_calls.statuses:
            self.c_calls.settle(value, test, when_true, when_false)
            return when_true, when_false
        if value is None or type(operand) is nodes.Compare:
            if value in state.duties and not isinstance(
                self.type_of(getattr(operand, "left", operand)), types.Pointer
            ):
                when_true.duties[value] = when_false.duties[value] = Duty.UNCONFIRMED
            return when_true, when_false
        outcomes: list[Memory | None] = [when_true, when_false]
        if value is NULL or value in state.null:
            outcomes[0] = None
        elif value.kind is Kind.ACQUIRED:
            self.c_calls.fail(value, when_false)
        elif value.is_owned_field:
            when_false.null |= {value}
        elif truth_of(value) and (value.kind is not Kind.CREATED or operand is not test):
            outcomes[1] = None
        return (outcomes[0], outcomes[1]) if sense else (outcomes[1], outcomes[0])

    # Places

    def place(self, expr: nodes.Expr, state: Memory) -> Place | None:
        """Where an expression's value is kept. The pointers on the way there count as used."""
        machine = self.machine
        match expr:
            case nodes.Name(id=name):
                self._furthest_read = max(self._furthest_read, expr.at)
                symbol = self.function.lookup(name)
                if not isinstance(symbol, Variable):
                    return None
                if isinstance(getattr(symbol.node, "type", None), nodes.ReferenceType):
                    referent = state.slots.get((machine.frame, name))
                    return (
                        referent.place()
                        if referent and referent.kind is not Kind.CONSTANT
                        else None
                    )
                return (machine.frame if symbol.scope is self.function else machine.globals), name
            case nodes.Attribute(value=owner, name=member):
                pass
            case nodes.Index(value=owner, index=index):
                self.evaluate(index, state)
                is_first = constant_truth(index) is False and isinstance(
                    self.type_of(owner), types.Pointer
                )
                member = "" if is_first else ELEMENT
            case nodes.Call(function=nodes.Attribute(value=owner, name=name)) if (
                name in knowledge.CPP_ELEMENT_METHODS
            ):
                member = ELEMENT
            case nodes.Call(args=[owner]) if (
                self.function.qualified_name(expr.function) == "cython.operator.dereference"
            ):
                member = "" if isinstance(self.type_of(owner), types.Pointer) else ELEMENT
            case _:
                state.escape(self.evaluate(expr, state))
                return None
        kind = self.type_of(owner)
        if isinstance(kind, _INLINE_TYPES) or kind is types.PY_BUFFER:
            if (
                isinstance(kind, types.CppObject)
                and not is_owning_container(kind)
                and (member == ELEMENT or kind.args)
            ):
                self.evaluate(owner, state)
                return None
            outer = self.place(owner, state)
            return outer and (outer[0], join(outer[1], member))
        base = self.evaluate(owner, state)
        if base is None or base.kind in (Kind.CONSTANT, Kind.NUMBER):
            return None
        if base.is_object and isinstance(kind, Class) and not isinstance(base.type, Class):
            base.type = kind
        if not base.is_object or member == ELEMENT:
            machine.use(base, expr, state)
        return base.place(member)

    # Expressions

    def evaluate(self, expr: nodes.Expr, state: Memory) -> Value:
        method = _EVALUATORS.get(type(expr))
        return method(self, expr, state) if method else None

    def argument(self, expr: nodes.Expr, kind: types.Type | None, state: Memory) -> Value:
        """A C++ reference is followed as the address that it is."""
        is_place = isinstance(expr, nodes.Name | nodes.Attribute | nodes.Index)
        if (
            isinstance(kind, types.Reference)
            and is_place
            and not holds_reference(self.type_of(expr))
            and not (kind.to_const and isinstance(self.type_of(expr), types.Pointer))
        ):
            return self._address(nodes.AddressOf(expr.at, expr), state)
        return self.convert(self.evaluate(expr, state), expr, kind, state)

    def _evaluate_children(self, node: nodes.Node, state: Memory) -> None:
        for child in children(node):
            if isinstance(child, nodes.Expr):
                self.evaluate(child, state)

    def _constant(self, expr: nodes.Expr, state: Memory) -> Value:
        truth = constant_truth(expr)
        return None if truth is None else TRUE if truth else NULL

    def _load(self, expr: nodes.Expr, state: Memory) -> Value:
        place, kind = self.place(expr, state), self.type_of(expr)
        if place is None:
            return None
        if isinstance(kind, types.Array):
            return place[0].pointer(place[1])
        if isinstance(kind, Struct | types.CppObject):
            # A struct is followed as the pointer that it carries.
            held = [
                value
                for _, value in state.contents(place[0].pointer(place[1]))
                if value.kind is not Kind.CONSTANT
            ]
            for other in held[1:]:
                state.escape(other if other in state.duties else None)
            return held[0] if held else None
        if place[0].kind is Kind.ACQUIRED:
            self.c_calls.note_read(place[0], state)
        if (
            ELEMENT in place[1]
            and isinstance(kind, types.Pointer)
            and self._is_after_filling(expr, place, state)
        ):
            self.machine.use_contents(place[0].pointer(place[1]), expr, state)
        return self.machine.load(place, kind, expr, state)

    def _is_after_filling(self, element: nodes.Expr, place: Place, state: Memory) -> bool:
        """Whether an element is read after the loop that fills its array, and so may be any."""
        stores = [
            state.stores[each]
            for each, _ in state.contents(place[0].pointer(place[1]))
            if each in state.stores
        ]
        loops = self.function.index.all(nodes.For) if stores else ()
        return any(
            each.at < stores[-1].step.node.at < span_of(self.function.source, each).end < element.at
            for each in loops
        )

    def _attribute(self, expr: nodes.Attribute, state: Memory) -> Value:
        symbol, owner_type = self.function.resolve(expr), self.type_of(expr.value)
        depth = len(self.machine.temporaries)
        if isinstance(symbol, Property) and isinstance(owner_type, Class):
            value = self.calls.accessor(
                symbol.getter, expr, [self.evaluate(expr.value, state)], state
            )
        elif expr.name == "buf" and types.PY_BUFFER in (
            owner_type,
            getattr(owner_type, "target", None),
        ):
            place = self.place(expr, state)
            exporter = state.slots.get((place[0], f"{place[1][:-3]}obj")) if place else None
            value = (
                exporter.pointer()
                if exporter
                else self.machine.load(place, self.type_of(expr), expr, state)
                if place
                else None
            )
        elif expr.name == "data" and (array := self._array_behind(expr)):
            value = self.evaluate(array, state)
            value = value.pointer() if value and value.is_object else None
        elif (
            isinstance(symbol, Variable)
            or isinstance(owner_type, _INLINE_TYPES)
            or owner_type is types.PY_BUFFER
        ):
            value = self._load(expr, state)
            if not holds_reference(self.type_of(expr)):
                return value  # A C field is read in place, so its object lasts as long.
        elif expr.name == "base" and isinstance(owner_type, types.MemoryView):
            value = self.evaluate(expr.value, state)
        else:
            owner = self.evaluate(expr.value, state)
            if owner is not None and not owner.is_object and isinstance(owner_type, types.Pointer):
                self.machine.use(owner, expr, state)
            value = state.slots.get((owner, expr.name)) if owner else None
        self.calls.drop_temporaries(depth, value)
        return value

    def _array_behind(self, expr: nodes.Attribute) -> nodes.Expr | None:
        """The array of `array.ctypes.data`, or of a typed array's `data`."""
        owner = expr.value
        if isinstance(owner, nodes.Attribute) and owner.name == "ctypes":
            return owner.value
        kind = self.type_of(owner)
        variable = self.function.resolve(owner)
        written = getattr(variable.node, "type", None) if isinstance(variable, Variable) else None
        names = (
            (each.name for each in walk(written) if isinstance(each, nodes.NamedType))
            if written
            else ()
        )
        return (
            owner
            if not isinstance(kind, Struct | types.Pointer)
            and any(each.endswith("ndarray") for each in names)
            else None
        )

    def _index(self, expr: nodes.Index, state: Memory) -> Value:
        kind = self.type_of(expr.value)
        if isinstance(kind, (types.Pointer, *_INLINE_TYPES)) and not isinstance(
            expr.index, nodes.Slice
        ):
            return self._load(expr, state)
        base = self.evaluate(expr.value, state)
        self.evaluate(expr.index, state)
        self.machine.use(base, expr, state)
        if base is not None and not base.is_object:
            self.c_calls.note_read(base, state)
        if isinstance(expr.index, nodes.Slice) or isinstance(self.type_of(expr), types.MemoryView):
            if self.type_of(expr) in (types.BYTES, types.STR):
                return self.machine.make(Kind.CREATED, expr, state, self.type_of(expr))
            return base if base and base.is_object else None
        return self._element(base, expr, state) if not isinstance(kind, types.MemoryView) else None

    def _element(self, container: Value, node: nodes.Node, state: Memory) -> Value:
        if (
            container is None
            or not container.is_object
            or isinstance(container.type, types.MemoryView)
            or container.type in (types.BYTES, types.STR)
        ):
            return None
        if container.kind is Kind.GIVEN:
            if not isinstance(container.type, types.PyType):
                return None  # It may be a buffer of C numbers.
            return self.machine.load((container, ELEMENT), types.OBJECT, node, state)
        held = [value for place, value in state.contents(container) if place[1].startswith(ELEMENT)]
        return held[-1] if held and container.type is types.PY_TYPES["list"] else None

    def _address(self, expr: nodes.AddressOf, state: Memory) -> Value:
        operand = expr.operand
        self.forget(operand, state)
        if (
            isinstance(operand, nodes.Call)
            and called_name(operand) not in knowledge.CPP_ELEMENT_METHODS
            and self.function.callee(operand)
        ):
            return self.evaluate(operand, state)
        if isinstance(operand, nodes.Index) and holds_reference(self.type_of(operand.value)):
            base = self.evaluate(operand.value, state)
            return base.pointer() if base else None
        place = self.place(operand, state)
        if place is None:
            return None
        return place[0].pointer(place[1]) if place[1] else place[0]

    def _cast(self, expr: nodes.Cast, state: Memory) -> Value:
        value, kind = self.evaluate(expr.operand, state), self.type_of(expr)
        if isinstance(kind, types.MemoryView) and value is not None and not value.is_object:
            return self.calls.view_of(value, expr, state)
        if kind is None and value is not None and value.is_object:
            state.escape(value if value.kind is Kind.CREATED else None)
            return None
        return self.convert(value, expr.operand, kind, state)

    def convert(
        self,
        value: Value,
        source: nodes.Expr,
        to: types.Type | None,
        state: Memory,
        given: types.Type | None = None,
    ) -> Value:
        """Cython's conversions between Python objects and C values."""
        if value is None or value.kind is Kind.CONSTANT:
            return value
        given = given or self.type_of(source)
        to = types.without_reference(to)
        if value.is_object:
            if to is None or holds_reference(to):
                return value
            if types.is_c_string(to) or not isinstance(to, types.Pointer):
                self._conversion_may_fail(value, source, to, state)
            if isinstance(to, types.Pointer) or borrows_bytes(to):
                return value.pointer()
            return as_number(value) if types.is_integer(to) and to is not types.BINT else None
        if isinstance(to, types.MemoryView) and isinstance(given, types.Array):
            return self.calls.view_of(value, source, state)
        is_copied = is_python_object(to) or (is_owning_container(to) and to != given)
        if is_copied and (types.is_c_string(given) or isinstance(given, types.Array)):
            self.machine.use(value, source, state)
            self.c_calls.note_read(value, state)
            return None
        if is_python_object(to) and isinstance(given, types.Pointer):
            owner = value.within if value.kind is Kind.POINTER else None
            if owner and owner.is_object:
                return owner
            state.escape(value)
            return None
        return (
            None if is_python_object(to) and isinstance(given, Struct | types.CppObject) else value
        )

    def _conversion_may_fail(
        self, value: Resource, source: nodes.Node, to: types.Type, state: Memory
    ) -> None:
        if (
            to is not types.BINT
            and self.is_callers_object(value)
            and self._first_conversions.setdefault(value, source) is source
        ):
            self.may_throw(source, state)

    def is_callers_object(self, value: Resource) -> bool:
        """Whether Python code chose the value, and so could have passed anything."""
        return (
            value.type is types.OBJECT
            and self.function.node.kind != "cdef"
            and value.ancestry[-1].position is not None
            and all(each.path in ("", ELEMENT) for each in value.ancestry)
        )

    def is_at_stake(self, state: Memory) -> bool:
        """Whether an exception here could matter."""
        return bool(state.duties or state.released or self.try_depth)

    def may_throw(self, node: nodes.Node, state: Memory) -> None:
        if self.is_at_stake(state):
            self.throw(node, state)

    def _binary(self, expr: nodes.BinOp, state: Memory) -> Value:
        left, right = self.evaluate(expr.left, state), self.evaluate(expr.right, state)
        kind = self.type_of(expr)
        if kind in (types.BYTES, types.STR):
            return self.machine.make(Kind.CREATED, expr, state, kind)
        addresses = [each for each in (left, right) if each and _is_address(each)]
        if not addresses and left and left.kind is Kind.GIVEN and _is_pointer_sized(left.type):
            addresses = [left]
        return (
            addresses[0].pointer()
            if len(addresses) == 1 and expr.op in ("+", "-", "&", "|")
            else None
        )

    def _either(self, expr: nodes.Conditional | nodes.BoolOp, state: Memory) -> Value:
        """Only one side runs, so neither may leave a lasting effect."""
        options = expr.values if isinstance(expr, nodes.BoolOp) else [expr.body, expr.orelse]
        if isinstance(expr, nodes.Conditional):
            self.evaluate(expr.test, state)
        before = set(state.released)
        values = [
            self.convert(self.evaluate(each, state), each, self.type_of(expr), state)
            for each in options
        ]
        for resource in state.released.keys() - before:
            del state.released[resource]
            state.escape(resource)
        known = [each for each in values if each is not None and each.kind is not Kind.CONSTANT]
        for other in known[1:]:
            state.escape(other)
        if known and (len(known) > 1 or None in values) and known[0] in state.duties:
            state.lend(known[0])
        return known[0] if known else None

    def _container(
        self, expr: nodes.Tuple | nodes.List | nodes.Set | nodes.Dict, state: Memory
    ) -> Value:
        items = [each.value for each in expr.items] if isinstance(expr, nodes.Dict) else expr.items
        return self._holding(expr, items, state)

    def _comprehension(self, expr: nodes.Comprehension, state: Memory) -> Value:
        for clause in expr.clauses:
            self.bind(clause.target, clause.iterable, state)
        element = expr.element
        return self._holding(
            expr, [element.value if isinstance(element, nodes.DictItem) else element], state
        )

    def _holding(self, expr: nodes.Expr, items: list[nodes.Expr], state: Memory) -> Value:
        values = [
            self.convert(self.evaluate(each, state), each, types.OBJECT, state) for each in items
        ]
        held = [each for each in values if each is not None and each.kind is not Kind.CONSTANT]
        if not held and items:
            return None
        container = self.machine.make(Kind.CREATED, expr, state, self.type_of(expr))
        step = self.machine.step(expr)
        for value in held:
            self.machine.store((container, ELEMENT), value, Store(step, step), state)
        return container

    def _walrus(self, expr: nodes.Walrus, state: Memory) -> Value:
        self.forget(expr.target, state)
        self._assign_all([expr.target], expr.value, expr, state)
        return self.evaluate(expr.target, state)

    def _given_away(self, expr: nodes.Yield | nodes.Await | nodes.Starred, state: Memory) -> Value:
        value = self.evaluate(expr.value, state) if expr.value else None
        if type(expr) is nodes.Yield and value and value.kind is Kind.CREATED:
            self.machine.yields.append(paused := state.fork())
            paused.slots[self.machine.frame, RESULT] = value
        state.escape(value)
        return None


def _are_same(first: Resource, second: Resource) -> bool | None:
    """Whether two pointers are equal, where that follows from where they come from."""
    if Kind.CONSTANT in (first.kind, second.kind) or first.is_object or second.is_object:
        return None
    if first is second:
        return True if ELEMENT not in first.path else None
    is_fresh = Kind.ACQUIRED in (first.kind, second.kind)
    return False if is_fresh and first.enclosing[-1] is not second.enclosing[-1] else None


def _has_bases(kind: types.Type | None) -> bool:
    return not isinstance(kind, Class) or any(each is not types.OBJECT for each in kind.bases)


def _is_address(value: Resource) -> bool:
    return (
        value.kind in (Kind.POINTER, Kind.ACQUIRED)
        or value.is_owned_field
        or (isinstance(value.type, types.Pointer) and not value.is_object)
    )


def _is_pointer_sized(kind: types.Type | None) -> bool:
    return isinstance(kind, types.Primitive) and (
        kind.name.endswith("ptr_t") or kind.name == "unsigned long long"
    )


_EVALUATORS: dict[type[nodes.Expr], Callable[[Interpreter, Any, Memory], Value]] = {
    nodes.Name: Interpreter._load,
    nodes.Attribute: Interpreter._attribute,
    nodes.Index: Interpreter._index,
    nodes.Call: lambda self, call, state: self.calls.evaluate(call, state),
    nodes.AddressOf: Interpreter._address,
    nodes.Cast: Interpreter._cast,
    nodes.BinOp: Interpreter._binary,
    nodes.Comprehension: Interpreter._comprehension,
    nodes.Walrus: Interpreter._walrus,
    nodes.Lambda: Interpreter._capture,
    **dict.fromkeys((nodes.Constant, nodes.Number), Interpreter._constant),
    **dict.fromkeys((nodes.Conditional, nodes.BoolOp), Interpreter._either),
    **dict.fromkeys((nodes.Tuple, nodes.List, nodes.Set, nodes.Dict), Interpreter._container),
    **dict.fromkeys((nodes.Yield, nodes.Await, nodes.Starred), Interpreter._given_away),
    **dict.fromkeys(
        (
            nodes.Compare,
            nodes.CompareChain,
            nodes.UnaryOp,
            nodes.Slice,
            nodes.FString,
            nodes.CRange,
        ),
        Interpreter._evaluate_children,
    ),
}

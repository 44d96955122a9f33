"""What statements do to the state."""

from collections.abc import Hashable
from operator import attrgetter

from cylint.caching import cached
from cylint.flow.conditions import tested_operand
from cylint.flow.ownership import knowledge
from cylint.flow.ownership.classes import is_owning_container
from cylint.flow.ownership.expressions import Expressions
from cylint.flow.ownership.lookups import assignments, target_type
from cylint.flow.ownership.machine import holds_reference
from cylint.flow.ownership.memory import (
    ELEMENT,
    NULL,
    RESULT,
    Duty,
    Kind,
    Memory,
    Place,
    Resource,
    Store,
    Value,
    truth_of,
)
from cylint.semantic import types
from cylint.semantic.symbols import Class, Property, Struct
from cylint.syntax import nodes

_COUNT_TYPES = {"Py_ssize_t", "npy_intp", "bint", "short", "char", "unsigned char"}


class Interpreter(Expressions):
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
        """Paths merge if they differ only in numbers, and in locals that are not used again."""
        frontier = self.loops[0].at if self.loops else self.furthest_read + 1
        frame, last = self.machine.frame, self._last_mentions
        telling: list[tuple[Place, Resource]] = []
        idle: list[tuple[Resource, tuple[Place, Resource]]] = []
        needed: set[Resource] = set()
        for place, value in state.slots.items():
            holder, path = place
            if value is None or (value.position is not None and _is_quantity(value, value.type)):
                continue
            if holder is frame and last.get(path, frontier) < frontier:
                idle.append((value, (place, value)))
                continue
            if value.within is not holder:
                needed.update(value.enclosing)
            if holder.kind is Kind.CREATED:
                idle.append((holder, (place, value)))
            else:
                telling.append((place, value))
        telling += [slot for subject, slot in idle if subject in needed]
        return frozenset(telling), state.key()

    def interrupt(self, state: Memory) -> None:
        """A local that holds something released may have been given a new value since."""
        for place, value in list(state.slots.items()):
            if place[0] is self.machine.frame and value in state.released:
                del state.slots[place]

    @cached
    def _last_mentions(self) -> dict[str, int]:
        names = sorted(self.function.index.all(nodes.Name), key=attrgetter("at"))
        return {each.id: each.at for each in names}

    def execute(self, statement: nodes.Stmt, state: Memory) -> None:
        machine = self.machine
        match statement:
            case nodes.Assign(targets=targets, value=value):
                self.assign_all(targets, value, statement, state)
            case nodes.ExprStatement(value=value):
                self.evaluate(value, state)
            case nodes.CDeclaration(variables=variables):
                for each in variables:
                    if each.value is not None:
                        self.assign_all([nodes.Name(each.at, each.name)], each.value, each, state)
            case nodes.Return(value=nodes.Expr() as value):
                self._return(value, statement, state)
            case nodes.AnnotatedAssign(target=target, value=nodes.Expr() as value):
                self.assign_all([target], value, statement, state)
            case nodes.AugAssign(target=target, value=value):
                self.assign_all(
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

    def assign_all(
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
        if type(source) is not nodes.Call or type(target) is not nodes.Name or not source.args:
            return None
        if self.type_of(source) is not types.OBJECT or target.id not in self._c_string_sources:
            return None
        is_lookup = self.function.qualified_name(source.function) in (None, "getattr", "next")
        return None if is_lookup else self.machine.make(Kind.CREATED, source, state, types.BYTES)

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
        if type(target) is nodes.Tuple or type(target) is nodes.List:
            state.escape(value)
            for item in target.items:
                self.assign(item, None, statement, state)
        elif (
            type(target) is nodes.Attribute
            and type(member := self.function.resolve(target)) is Property
        ):
            instance = self.evaluate(target.value, state)
            self.calls.accessor(member.setter, target, [instance, value], state)
        elif type(target) is nodes.Index and type(target.index) is nodes.Slice:
            self.evaluate(target, state)  # The elements are copied.
            state.escape(value if value and value.is_object else None)
        elif place := self.place(target, state):
            self._store(place, target, value, statement, state)
        else:
            state.escape(value)

    def _store(
        self, place: Place, target: nodes.Expr, value: Value, statement: nodes.Node, state: Memory
    ) -> None:
        machine, holder, kind = self.machine, place[0], self.type_of(target)
        if isinstance(kind, types.Pointer):
            # Lists and trees, as in `node.next = other`, are not followed.
            if type(target) is nodes.Attribute and kind == self.type_of(target.value):
                state.escape(holder)
                state.escape(value)
                value = None
        elif (
            holder is machine.frame
            and value
            and (value.kind is Kind.CONSTANT or _is_quantity(value, kind))
        ):
            value = None  # Or paths that differ only in flags and counts would not merge.
        elif isinstance(kind, Struct):
            machine.clobber(holder.pointer(place[1]), state)
        elif is_owning_container(kind):
            machine.invalidate(place, statement, state)
        if holder.is_view and place[1] != "data":  # As in `array.callback_free_data = free`.
            self.c_calls.take_over([holder], state)
        step = machine.step(statement)
        self.acquisitions.note_overwrite(place, value, state)
        machine.store(place, value, Store(step, step, target), state)

    def _return(self, expr: nodes.Expr, statement: nodes.Return, state: Memory) -> None:
        kind = self.function.signature.result
        value = self.convert(self.evaluate(expr, state), expr, kind, state)
        # What becomes of a Python integer, or of one member of a struct, is not followed.
        if value and value in state.duties and (holds_reference(kind) or isinstance(kind, Struct)):
            state.duties[value] = Duty.LENT
        state.slots[self.machine.frame, RESULT] = value

    def _delete(self, target: nodes.Expr, statement: nodes.Delete, state: Memory) -> None:
        if isinstance(self.type_of(target), types.Pointer):
            self.acquisitions.release(
                knowledge.Releases(knowledge.DELETE), statement, target, state
            )
        elif not isinstance(target, nodes.Index):
            self.assign(target, None, statement, state)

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
        subject = operand.left if type(operand) is nodes.Compare else operand
        value = self.evaluate(subject, state)
        if type(operand) is nodes.Compare:
            truth = _outcome(operand.op, value, self.evaluate(operand.right, state))
            if truth is not None:
                return (state, None) if truth == sense else (None, state)
        self.machine.temporaries.clear()
        if value is None:
            return state, state.fork()
        if value in self.acquisitions.statuses:
            self.acquisitions.settle(value, test, state, when_false := state.fork())
            return state, when_false
        if subject is not operand:
            # An integer handle, such as a file descriptor, is compared with its failure value.
            if value in state.duties and not isinstance(self.type_of(subject), types.Pointer):
                state.duties[value] = Duty.UNCONFIRMED
            return state, state.fork()
        when_set, when_null = self._split(value, operand is test, state)
        return (when_set, when_null) if sense else (when_null, when_set)

    def _split(
        self, value: Resource, is_bare: bool, state: Memory
    ) -> tuple[Memory | None, Memory | None]:
        """The states in which a value is set, and is not. A new object may be empty."""
        if value is NULL or value in state.null:
            return None, state
        if (
            value.kind is not Kind.ACQUIRED
            and truth_of(value)
            and not (is_bare and value.is_object)
        ):
            return state, None
        when_null = state.fork()
        if value.kind is Kind.ACQUIRED:
            self.acquisitions.fail(value, when_null)
            self.acquisitions.succeed(value, state)
        elif value.is_owned_field:
            when_null.null |= {value}
        return state, when_null


def _outcome(op: str, first: Value, second: Value) -> bool | None:
    """The result of comparing two pointers, where that follows from where they come from."""
    if first is None or second is None or op not in ("is", "==", "is not", "!="):
        return None
    if Kind.CONSTANT in (first.kind, second.kind) or first.is_object or second.is_object:
        return None
    if first is second:
        return op in ("is", "==") if ELEMENT not in first.path else None
    is_fresh = Kind.ACQUIRED in (first.kind, second.kind)
    is_apart = is_fresh and first.enclosing[-1] is not second.enclosing[-1]
    return op in ("is not", "!=") if is_apart else None


def _is_quantity(value: Resource, kind: types.Type | None) -> bool:
    """Whether it is a number from the caller that is neither a handle nor an address."""
    is_plain = value.kind in (Kind.GIVEN, Kind.NUMBER) and not value.is_owned_field
    return is_plain and (types.is_float(kind) or getattr(kind, "name", "") in _COUNT_TYPES)


def _has_bases(kind: types.Type | None) -> bool:
    return not isinstance(kind, Class) or any(each is not types.OBJECT for each in kind.bases)
